//! Numbers as text: in CSV exactly what Rust's `Display` prints, only faster.

use std::io::Write;

/// How many bytes [`write`] may touch.
pub(super) const ROOM: usize = 56;
/// The longest text that is remembered. Any measurement is shorter.
const SLOT: usize = 23;

/// Aligned, so that none lies across two of the cache's lines.
#[derive(Clone, Copy, Default)]
#[repr(align(32))]
struct CachedNumber {
    bits: u64,
    length: u8,
    text: [u8; SLOT],
}

/// Remembers recent numbers, as a channel has few distinct ones.
#[derive(Default)]
pub(super) struct NumberWriter {
    json: bool,
    /// As many as a power of two, each for the numbers with one hash.
    recent: Vec<CachedNumber>,
}

impl NumberWriter {
    /// For about `count` more numbers. `json` must be the same each time.
    pub fn prepare(&mut self, json: bool, count: usize) {
        let slots = (count / 4).min(4096).next_power_of_two();
        self.recent.resize(slots.max(self.recent.len()), CachedNumber::default());
        self.json = json;
    }

    #[inline(always)]
    pub fn push(&mut self, number: f64, out: &mut Vec<u8>) {
        let (bits, start) = (number.to_bits(), out.len());
        let hash = ((bits ^ bits >> 32).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 48) as usize;
        let mask = self.recent.len() - 1;
        let slot = &mut self.recent[hash & mask];
        if slot.bits != bits || slot.length == 0 {
            return slot.push_and_keep(number, self.json, out);
        }
        out.extend_from_slice(&slot.text);
        out.truncate(start + usize::from(slot.length));
    }
}

impl CachedNumber {
    #[inline(never)]
    fn push_and_keep(&mut self, number: f64, json: bool, out: &mut Vec<u8>) {
        let (mut text, start) = ([0; ROOM], out.len());
        let Some(length) = write(number, json, &mut text) else {
            return write!(out, "{number}").expect("writing to memory does not fail");
        };
        out.extend_from_slice(&text);
        out.truncate(start + length);
        if length <= SLOT {
            self.text.copy_from_slice(&text[..SLOT]);
            (self.bits, self.length) = (number.to_bits(), length as u8);
        }
    }
}

/// Returns the length, or `None` if that is more than [`ROOM`].
#[inline(always)]
pub(super) fn write(number: f64, json: bool, out: &mut [u8]) -> Option<usize> {
    Digits::of(number, &mut zmij::Buffer::new()).write(json, out)
}

/// The shortest digits that read back as a number.
///
/// Reading them right after they were made stalls the processor, so it pays to make two at once.
#[derive(Clone, Copy)]
pub(super) struct Digits<'a> {
    number: f64,
    /// Always with a point or an exponent, so that a reader of JSON never takes it for an integer.
    json: &'a [u8],
}

impl<'a> Digits<'a> {
    #[inline(always)]
    pub fn of(number: f64, buffer: &'a mut zmij::Buffer) -> Self {
        let json = if number.is_finite() { buffer.format_finite(number) } else { "null" };
        Self { number, json: json.as_bytes() }
    }

    /// See [`write`].
    #[inline(always)]
    pub fn write(self, json: bool, out: &mut [u8]) -> Option<usize> {
        let (Self { number, json: text }, out) = (self, out.first_chunk_mut()?);
        if json {
            return Some(copy(text, out));
        }
        // `Display` has no `.0` and no exponent, and rounds a final 5 differently.
        let exact_decimals = usize::try_from(exact_decimals(number)).unwrap_or(0);
        if !(1e-30..1e15).contains(&number.abs()) || exact_decimals == 0 {
            return write_slowly(number, out);
        }
        if number.abs() < 1e-5 {
            return write_without_exponent(number, text, exact_decimals, out);
        }
        // One digit short of exact, the digit left out is a 5.
        let is_one_short =
            exact_decimals <= text.len() && text[text.len() - exact_decimals] == b'.';
        if is_one_short { write_slowly(number, out) } else { Some(copy(text, out)) }
    }
}

#[inline(always)]
fn copy(text: &[u8], out: &mut [u8; ROOM]) -> usize {
    // Two copies of a size that the compiler knows, which overlap, spare a call.
    match text.first_chunk::<16>().zip(text.last_chunk::<16>()) {
        Some((first, last)) => {
            out[..16].copy_from_slice(first);
            out[text.len() - 16..text.len()].copy_from_slice(last);
        }
        None => out[..text.len()].copy_from_slice(text),
    }
    text.len()
}

/// `text` is such as `-1.25e-7`, which a high-pass filter gives many of.
fn write_without_exponent(
    number: f64,
    text: &[u8],
    exact_decimals: usize,
    out: &mut [u8; ROOM],
) -> Option<usize> {
    let Some(e) = text.iter().rposition(|&byte| byte == b'e') else {
        return write_slowly(number, out);
    };
    let zeros = text[e + 2..].iter().fold(0, |n, digit| 10 * n + usize::from(digit - b'0')) - 1;
    let sign = usize::from(number < 0.0);
    let (first, others) = (text[sign], text[..e].get(sign + 2..).unwrap_or_default());
    if zeros + others.len() + 2 == exact_decimals {
        return write_slowly(number, out);
    }
    out.fill(b'0');
    out[0] = if number < 0.0 { b'-' } else { b'0' };
    out[sign + 1] = b'.';
    let start = sign + 2 + zeros;
    out[start] = first;
    out[start + 1..][..others.len()].copy_from_slice(others);
    Some(start + 1 + others.len())
}

#[cold]
fn write_slowly(number: f64, out: &mut [u8; ROOM]) -> Option<usize> {
    let mut rest = &mut out[..];
    write!(rest, "{number}").ok()?;
    Some(ROOM - rest.len())
}

/// How many decimals it takes to write a normal number exactly: one for each binary place.
fn exact_decimals(number: f64) -> i32 {
    let bits = number.to_bits();
    let (exponent, mantissa) = ((bits >> 52 & 0x7ff) as i32, bits | 1 << 52);
    1075 - exponent - mantissa.trailing_zeros() as i32
}

#[test]
fn numbers_are_spelled_as_display_spells_them() {
    let mut rng = fastrand::Rng::with_seed(1);
    let awkward = [0.0, -0.0, 3.0, 1e-7, 1e15, 1e21, f64::NAN, f64::INFINITY, f64::MAX, 5e-324];
    let random = (0..100_000).flat_map(|_| {
        let (fraction, scale) = (rng.f64() - 0.5, 10_f64.powi(rng.i32(-33..18)));
        let few_bits = rng.i64(..) as f64 % 2_f64.powi(rng.i32(1..53)) / 2_f64.powi(rng.i32(0..40));
        let ties = rng.u32(..) as f64 / 2_f64.powi(rng.i32(1..64));
        let from_converter = f64::from(rng.i16(..) as f32 * 0.000_315_805_78);
        [f64::from_bits(rng.u64(..)), fraction * scale, few_bits, ties, from_converter]
    });
    let (mut numbers, mut text) = (NumberWriter::default(), Vec::new());
    numbers.prepare(false, 1000);
    for number in awkward.into_iter().chain(random).flat_map(|number| [number; 2]) {
        text.clear();
        numbers.push(number, &mut text);
        assert_eq!(str::from_utf8(&text), Ok(&*number.to_string()));
    }
}
