//! `DELTA_BINARY_PACKED` times, coded run by run: evenly spaced rows cost nothing each.

use super::Fault;
use super::hybrid::{cut_short, pack, read_varint, unpack_one, width_of, write_varint};
use crate::model::{Nanos, Run, Samples, TimeRange, TimesBuilder};

/// The sizes that every writer uses, and so the ones that every reader has been tried with.
const BLOCK: usize = 128;
const MINIBLOCKS: usize = 4;
const MINIBLOCK: usize = BLOCK / MINIBLOCKS;

/// fastparquet silently misreads steps that are packed at more than 28 bits.
const MAX_STEP_SPREAD: Nanos = (1 << 28) - 1;

/// Cuts `samples` into pages at their gaps: a page's first time is stored whole, not as a step.
pub(super) fn pages(mut samples: Samples) -> impl Iterator<Item = Samples> {
    std::iter::from_fn(move || {
        let (mut least, mut most) = (Nanos::MAX, 0);
        let alike = samples.steps().take_while(|&(step, _)| {
            (least, most) = (least.min(step), most.max(step));
            most - least <= MAX_STEP_SPREAD
        });
        let rows = 1 + alike.map(|(_, repeats)| repeats).sum::<usize>();
        (!samples.is_empty()).then(|| samples.take_front(rows))
    })
}

/// Appends the body of a page that holds the times of `samples`.
pub(super) fn encode(samples: &Samples, out: &mut Vec<u8>) {
    for field in [BLOCK, MINIBLOCKS, samples.len()] {
        write_varint(field as u64, out);
    }
    write_zigzag(samples.first().map_or(0, |(time, _)| time), out);
    let mut block = Vec::with_capacity(BLOCK);
    for (step, mut repeats) in samples.steps() {
        while repeats > 0 {
            let taken = repeats.min(BLOCK - block.len());
            repeats -= taken;
            if taken == BLOCK {
                write_zigzag(step, out);
                out.extend([0; MINIBLOCKS]);
                continue;
            }
            block.resize(block.len() + taken, step);
            if block.len() == BLOCK {
                encode_block(&mut block, out);
            }
        }
    }
    encode_block(&mut block, out);
}

fn encode_block(steps: &mut Vec<Nanos>, out: &mut Vec<u8>) {
    let Some(&least) = steps.iter().min() else { return };
    steps.resize(steps.len().next_multiple_of(MINIBLOCK), least);
    write_zigzag(least, out);
    let widths = out.len();
    out.extend([0; MINIBLOCKS]);
    for (index, miniblock) in steps.chunks(MINIBLOCK).enumerate() {
        let excess = || miniblock.iter().map(|step| step.abs_diff(least));
        let width = width_of(excess().max().unwrap_or(0));
        out[widths + index] = width as u8;
        pack(excess(), width, out);
    }
    steps.clear();
}

/// Adds the `count` times in the body of a page to `times`.
pub(super) fn decode(
    mut input: &[u8],
    count: usize,
    times: &mut TimesBuilder,
) -> Result<(), Fault> {
    let input = &mut input;
    let (block, miniblocks, stated) =
        (read_varint(input)?, read_varint(input)?, read_varint(input)?);
    let miniblock = block.checked_div(miniblocks).unwrap_or(0) as usize;
    if stated != count as u64 || miniblock == 0 || !miniblock.is_multiple_of(8) || block > 1 << 24 {
        return Err(Fault::damaged("a page of times contradicts its header"));
    }
    let Some(mut left) = count.checked_sub(1) else { return Ok(()) };
    let mut time = checked_time(read_zigzag(input)?)?;
    times.push(time);
    while left > 0 {
        let least = read_zigzag(input)?;
        let widths = input.split_off(..miniblocks as usize).ok_or_else(cut_short)?;
        // A block of equal steps, which nearly all are, is taken as one.
        let even = widths.iter().all(|&width| width == 0);
        let (widths, length) =
            if even { (&widths[..1], miniblock * widths.len()) } else { (widths, miniblock) };
        for width in widths.iter().map(|&width| usize::from(width)) {
            let count = left.min(length);
            if count == 0 {
                break;
            } else if width == 0 {
                let last = i128::from(time) + i128::from(least) * count as i128;
                let last = checked_time(last.try_into().unwrap_or(-1))?;
                times.push_run(Run { first: time + least, step: least, count });
                time = last;
            } else if width <= 64 && count * width <= input.len() * 8 {
                for excess in (0..count).map(|index| unpack_one(input, width, index)) {
                    time = checked_time(time.wrapping_add(least).wrapping_add_unsigned(excess))?;
                    times.push(time);
                }
                *input = input.get(length * width / 8..).unwrap_or_default();
            } else {
                return Err(cut_short());
            }
            left -= count;
        }
    }
    Ok(())
}

#[inline]
pub(super) fn checked_time(time: i64) -> Result<Nanos, Fault> {
    if TimeRange::ALL.contains(time) {
        Ok(time)
    } else {
        Err(Fault::damaged("it holds a time outside the years 1970 to 2262"))
    }
}

fn write_zigzag(value: i64, out: &mut Vec<u8>) {
    write_varint((value << 1 ^ value >> 63).cast_unsigned(), out);
}

fn read_zigzag(input: &mut &[u8]) -> Result<i64, Fault> {
    read_varint(input).map(|coded| (coded >> 1).cast_signed() ^ -(coded & 1).cast_signed())
}
