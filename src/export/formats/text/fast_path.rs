//! The fast path: all of a row after its time depends only on its value, and a converter yields few
//! distinct values. So each row end is formatted once, and a row is a handful of fixed-size copies.

use multiversion::multiversion;

use super::buffer::TextBuffer;
use super::clock::{self, FormattedSecond, TimeEnding, TimeWriter};
use super::syntax::{CellWriter, Syntax};
use crate::export::row_ends::{RowEnd, RowEndTable, RowEnds};
use crate::export::table::Rows;
use crate::model::{Batch, Channel, Run, Samples, Values};

/// Appends the rows of `batch`, or returns `false` if they are for the general path.
pub(super) fn write(
    row_ends: &RowEnds,
    syntax: &Syntax,
    channel: Channel,
    batch: &Batch,
    out: &mut TextBuffer,
) -> bool {
    let (Values::Coded { dictionary, codes }, Some((first, _))) =
        (batch.samples.values(), batch.samples.first())
    else {
        return false;
    };
    let table = row_ends.0.get_or_init(|| {
        let (values, unused_times) = (Values::Plain(dictionary), vec![0; dictionary.len()]);
        row_end_table(syntax, &Rows::of_samples(channel, values, &batch.calibration, unused_times))
    });
    let (clock, samples) = (syntax.clock.clone(), &batch.samples);
    match table.as_ref().filter(|_| clock.is_regular_from(first)) {
        Some(RowEndTable::Short(row_ends)) => write_rows(row_ends, clock, samples, codes, out),
        Some(RowEndTable::Medium(row_ends)) => write_rows(row_ends, clock, samples, codes, out),
        Some(RowEndTable::Long(row_ends)) => write_rows(row_ends, clock, samples, codes, out),
        None => return false,
    }
    true
}

fn row_end_table(syntax: &Syntax, entries: &Rows) -> Option<RowEndTable> {
    let short = || row_ends(syntax, entries).map(RowEndTable::Short);
    let medium = || row_ends(syntax, entries).map(RowEndTable::Medium);
    short().or_else(medium).or_else(|| row_ends(syntax, entries).map(RowEndTable::Long))
}

/// `None` if one does not fit.
fn row_ends<const N: usize>(syntax: &Syntax, entries: &Rows) -> Option<Vec<RowEnd<N>>> {
    let (mut cells, mut text) = (CellWriter::new(syntax, entries), Vec::new());
    let row_end = |row| {
        text.clear();
        cells.push(row, &mut text);
        let mut row_end = [text.len() as u8; N];
        row_end[..N - 1].get_mut(..text.len())?.copy_from_slice(&text);
        Some(RowEnd(row_end))
    };
    (0..entries.times.len()).map(row_end).collect()
}

fn write_rows<const N: usize>(
    row_ends: &[RowEnd<N>],
    mut clock: TimeWriter,
    samples: &Samples,
    mut codes: &[u16],
    out: &mut TextBuffer,
) {
    for run in samples.runs() {
        let mut rest = Some(run);
        while let Some(run) = rest {
            let second = clock.second_of(run.first).expect("the times were seen to be regular");
            let count = run.rows_before(second.range.end);
            out.make_room(count * (clock::ROOM + N));
            let endings = out.endings.of(second, Run { count, ..run });
            let codes = codes.split_off(..count).expect("a code for each time");
            out.filled +=
                write_second(second, endings, row_ends, codes, &mut out.bytes[out.filled..]);
            rest = run.skip(count);
        }
    }
}

/// Returns the length of the rows. An export spends most of its time on these stores, and AVX2
/// nearly halves their number.
#[multiversion(targets("x86_64+avx2"))]
fn write_second<const N: usize>(
    second: &FormattedSecond,
    endings: &[TimeEnding],
    row_ends: &[RowEnd<N>],
    codes: &[u16],
    out: &mut [u8],
) -> usize {
    let mut filled = 0;
    for (ending, &code) in endings.iter().zip(codes) {
        let row = &mut out[filled..][..clock::ROOM + N];
        let RowEnd(row_end) = &row_ends[usize::from(code)];
        let time = second.write(ending, row.first_chunk_mut().expect("room for a time"));
        row[time..][..N].copy_from_slice(row_end);
        filled += time + usize::from(row_end[N - 1]);
    }
    filled
}
