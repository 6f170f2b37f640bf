//! Parquet's varints, bit packing, and its hybrid of bit packing and run lengths.

use multiversion::multiversion;

use super::Fault;

/// Indices are handed on in blocks that stay in the nearest cache.
const BLOCK: usize = 1024;

pub(super) fn cut_short() -> Fault {
    Fault::damaged("a page ends before its values do")
}

pub(crate) fn read_varint(input: &mut &[u8]) -> Result<u64, Fault> {
    let mut value = 0;
    for shift in (0..64).step_by(7) {
        let byte = input.split_off_first().ok_or_else(cut_short)?;
        value |= u64::from(byte & 0x7f) << shift;
        if byte & 0x80 == 0 {
            return Ok(value);
        }
    }
    Err(Fault::damaged("a page holds an overlong number"))
}

pub(super) fn write_varint(mut value: u64, out: &mut Vec<u8>) {
    while value >= 0x80 {
        out.push(value as u8 | 0x80);
        value >>= 7;
    }
    out.push(value as u8);
}

/// How many bits `value` needs.
pub(super) fn width_of(value: u64) -> usize {
    (u64::BITS - value.leading_zeros()) as usize
}

/// Appends `values` at `width` bits each, low bits first, padded to a whole byte.
pub(super) fn pack(values: impl Iterator<Item = u64>, width: usize, out: &mut Vec<u8>) {
    let (mut pending, mut bits) = (0_u128, 0);
    for value in values {
        pending |= u128::from(value) << bits;
        bits += width;
        if bits >= 64 {
            out.extend((pending as u64).to_le_bytes());
            (pending, bits) = (pending >> 64, bits - 64);
        }
    }
    out.extend(&pending.to_le_bytes()[..bits.div_ceil(8)]);
}

/// The value at `index` among values of `width` bits, up to 64. Bits past the end are zeros.
pub(super) fn unpack_one(packed: &[u8], width: usize, index: usize) -> u64 {
    let rest = packed.get(index * width / 8..).unwrap_or_default();
    let word = rest.first_chunk().copied().unwrap_or_else(|| {
        let mut padded = [0; 16];
        padded[..rest.len()].copy_from_slice(rest);
        padded
    });
    (u128::from_le_bytes(word) >> (index * width % 8) & ((1 << width) - 1)) as u64
}

/// Appends the body of a dictionary-encoded data page: the width, then one bit-packed run.
pub(super) fn encode(indices: &[u32], width: usize, out: &mut Vec<u8>) {
    let groups = indices.len().div_ceil(8);
    out.push(width as u8);
    write_varint((groups as u64) << 1 | 1, out);
    let end = out.len() + groups * width;
    match width {
        8 => out.extend(indices.iter().map(|&index| index as u8)),
        _ => pack(indices.iter().copied().map(u64::from), width, out),
    }
    out.resize(end, 0);
}

/// Hands `emit` the first `count` values of `input`, block by block.
#[multiversion(targets("x86_64+avx2"))]
pub(super) fn decode(
    mut input: &[u8],
    width: usize,
    mut count: usize,
    mut emit: impl FnMut(&[u32]) -> Result<(), Fault>,
) -> Result<(), Fault> {
    if width > 32 {
        return Err(Fault::damaged("a page's indices are too wide"));
    }
    let mut block = [0; BLOCK];
    while count > 0 {
        let header = read_varint(&mut input)?;
        let length = usize::try_from(header >> 1).unwrap_or(usize::MAX);
        let packed = header & 1 == 1;
        let run = count.min(if packed { length.saturating_mul(8) } else { length });
        let bytes = if packed { run * width } else { width }.div_ceil(8);
        if bytes > input.len() {
            return Err(cut_short());
        }
        for done in (0..run).step_by(BLOCK) {
            let length = BLOCK.min(run - done);
            if packed {
                let groups = &mut block.as_chunks_mut().0[..length.div_ceil(8)];
                unpack(&input[done / 8 * width..], width, groups);
            } else {
                block[..length].fill(unpack_one(&input[..bytes], 32, 0) as u32);
            }
            emit(&block[..length])?;
        }
        input = &input[bytes..];
        count -= run;
    }
    Ok(())
}

/// Whether the first `count` one-bit values of `input` are all 1.
pub(super) fn are_all_ones(input: &[u8], count: usize) -> bool {
    // Writers nearly always say so in one run.
    let mut value = input;
    if read_varint(&mut value).is_ok_and(|header| header == (count as u64) << 1) {
        return value.first() == Some(&1);
    }
    let mut all = 1;
    let meet = |block: &[u32]| {
        all = block.iter().fold(all, |all, bit| all & bit);
        Ok(())
    };
    decode(input, 1, count, meet).is_ok() && all == 1
}

#[multiversion(targets("x86_64+avx2"))]
fn unpack(packed: &[u8], width: usize, groups: &mut [[u32; 8]]) {
    // With the width known, the compiler turns a group into eight loads, shifts and masks.
    macro_rules! by_width {
        ($($known:literal)*) => {
            match width {
                8 => unpack_bytes(packed, groups),
                $($known => unpack_inner::<$known>(packed, groups),)*
                _ => 0,
            }
        };
    }
    let done = by_width!(1 2 3 4 5 6 7 9 10 11 12 13 14 15 16);
    for (index, value) in groups.as_flattened_mut().iter_mut().enumerate().skip(done * 8) {
        *value = unpack_one(packed, width, index) as u32;
    }
}

#[inline(always)] // Into each version of `unpack`.
fn unpack_bytes(packed: &[u8], groups: &mut [[u32; 8]]) -> usize {
    groups
        .as_flattened_mut()
        .iter_mut()
        .zip(packed)
        .for_each(|(value, &byte)| *value = byte.into());
    groups.len().min(packed.len() / 8)
}

/// Fills the groups that lie far enough from the end for whole words to be loaded. Says how many.
#[inline(always)] // Into each version of `unpack`.
fn unpack_inner<const WIDTH: usize>(packed: &[u8], groups: &mut [[u32; 8]]) -> usize {
    for (done, group) in groups.iter_mut().enumerate() {
        let Some(bytes) = packed.get(done * WIDTH..done * WIDTH + WIDTH + 4) else { return done };
        *group = std::array::from_fn(|index| {
            let (at, shift) = (index * WIDTH / 8, index * WIDTH % 8);
            let word = u32::from_le_bytes([bytes[at], bytes[at + 1], bytes[at + 2], bytes[at + 3]]);
            word >> shift & ((1 << WIDTH) - 1)
        });
    }
    groups.len()
}

#[test]
fn every_width_and_length_comes_back() {
    let mut rng = fastrand::Rng::with_seed(1);
    for width in 0..=32 {
        for count in [1, 7, 8, 9, 1024, 2500] {
            let indices: Vec<_> = (0..count).map(|_| rng.u64(..1 << width) as u32).collect();
            let (mut page, mut decoded) = (Vec::new(), Vec::new());
            encode(&indices, width, &mut page);
            let collect = |block: &[u32]| {
                decoded.extend_from_slice(block);
                Ok(())
            };
            decode(&page[1..], width, count, collect).unwrap();
            assert_eq!(decoded, indices, "{count} of {width} bits");
        }
    }
}

#[test]
fn ones_are_recognised_in_runs_and_packed() {
    let (run_of_ten, run_of_two, eight_packed) = (10 << 1, 2 << 1, 1 << 1 | 1);
    assert!(are_all_ones(&[run_of_ten, 1], 10));
    assert!(are_all_ones(&[eight_packed, 0xff, run_of_two, 1], 10));
    assert!(!are_all_ones(&[run_of_ten, 0], 10));
    assert!(!are_all_ones(&[eight_packed, 0xef, run_of_two, 1], 10));
    assert!(!are_all_ones(&[run_of_ten], 10));
    assert!(!are_all_ones(&[run_of_two, 1], 10));
}
