//! Numbers as text: in CSV exactly what Rust's `Display` prints, only faster.

use std::io::Write;

/// The longest text that is remembered. Any measurement is shorter.
const SLOT: usize = 23;

#[derive(Clone, Copy, Default)]
struct CachedNumber {
    bits: u64,
    length: u8,
    text: [u8; SLOT],
}

/// Remembers recent numbers, as a channel has few distinct ones.
pub(super) struct NumberWriter {
    json: bool,
    /// As many as a power of two, each for the numbers with one hash.
    recent: Vec<CachedNumber>,
}

impl NumberWriter {
    /// For about `count` numbers.
    pub fn new(json: bool, count: usize) -> Self {
        Self {
            json,
            recent: vec![CachedNumber::default(); (count / 16).min(2048).next_power_of_two()],
        }
    }

    pub fn push(&mut self, number: f64, out: &mut Vec<u8>) {
        let (bits, start) = (number.to_bits(), out.len());
        let hash = ((bits ^ bits >> 32).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 48) as usize;
        let mask = self.recent.len() - 1;
        let slot = &mut self.recent[hash & mask];
        if slot.bits == bits && slot.length > 0 {
            out.extend_from_slice(&slot.text);
            return out.truncate(start + usize::from(slot.length));
        }
        if self.json {
            push_json(number, out);
        } else {
            push_display(number, out);
        }
        let text = &out[start..];
        if let Some(room) = slot.text.get_mut(..text.len()) {
            room.copy_from_slice(text);
            (slot.bits, slot.length) = (bits, text.len() as u8);
        }
    }
}

/// Always with a point or an exponent, so that a reader never takes a column for integers.
fn push_json(number: f64, out: &mut Vec<u8>) {
    let mut digits = zmij::Buffer::new();
    out.extend(if number.is_finite() { digits.format_finite(number) } else { "null" }.as_bytes());
}

fn push_display(number: f64, out: &mut Vec<u8>) {
    // Both print the shortest digits that read back as the number. But outside this range zmij
    // uses an exponent, and it ends a whole number with `.0`.
    let exact_decimals = exact_decimals(number);
    if (1e-4..1e15).contains(&number.abs()) && exact_decimals > 0 {
        let mut digits = zmij::Buffer::new();
        let text = digits.format_finite(number).as_bytes();
        let point = text.iter().position(|&byte| byte == b'.').unwrap_or(0);
        // One digit short of exact, the digit left out is a 5, and the two round that differently.
        if (text.len() - point) as i32 != exact_decimals {
            return out.extend_from_slice(text);
        }
    }
    write!(out, "{number}").expect("writing to memory does not fail");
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
        let (fraction, scale) = (rng.f64() - 0.5, 10_f64.powi(rng.i32(-7..18)));
        let few_bits = rng.i64(..) as f64 % 2_f64.powi(rng.i32(1..53)) / 2_f64.powi(rng.i32(0..40));
        let ties = rng.u32(..) as f64 / 2_f64.powi(rng.i32(1..36));
        let from_converter = f64::from(rng.i16(..) as f32 * 0.000_315_805_78);
        [f64::from_bits(rng.u64(..)), fraction * scale, few_bits, ties, from_converter]
    });
    let (mut numbers, mut text) = (NumberWriter::new(false, 1000), Vec::new());
    for number in awkward.into_iter().chain(random).flat_map(|number| [number; 2]) {
        text.clear();
        numbers.push(number, &mut text);
        assert_eq!(str::from_utf8(&text), Ok(&*number.to_string()));
    }
}
