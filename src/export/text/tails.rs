//! The fast path: all of a row after its time depends only on its value, and a converter yields few
//! distinct values. So each tail is formatted once, and a row is a handful of fixed-size copies.

use std::sync::OnceLock;

use multiversion::multiversion;

use super::clock::{self, Clock, Ending, Second};
use super::{Buffer, CellWriter, Syntax};
use crate::export::table::Rows;
use crate::model::{Batch, Channel, Run, Samples, Values};

/// The row's tail for each entry in the dictionary of one batch, made by the first chunk to ask.
pub(in crate::export) struct Tails(OnceLock<Option<Table>>);

/// Copying a size that the compiler knows is several times faster than copying the exact length.
enum Table {
    Short(Vec<Tail<64>>),
    Medium(Vec<Tail<128>>),
    Long(Vec<Tail<256>>),
}

/// The text, then padding, and in the last byte the length of the text.
#[repr(align(64))]
struct Tail<const N: usize>([u8; N]);

impl Tails {
    pub fn new(batch: &Batch) -> Self {
        match batch.samples.values() {
            Values::Coded { dictionary, codes } if codes.len() >= 2 * dictionary.len() => {
                Self(OnceLock::new())
            }
            _ => Self(OnceLock::from(None)),
        }
    }

    /// Appends the rows of `batch`, or returns `false` if they are for the general path.
    pub(super) fn write(
        &self,
        syntax: &Syntax,
        channel: Channel,
        batch: &Batch,
        out: &mut Buffer,
    ) -> bool {
        let (Values::Coded { dictionary, codes }, Some((first, _))) =
            (batch.samples.values(), batch.samples.first())
        else {
            return false;
        };
        let table = self.0.get_or_init(|| {
            let (values, unused_times) = (Values::Plain(dictionary), vec![0; dictionary.len()]);
            Table::new(syntax, &Rows::of_samples(channel, values, &batch.calibration, unused_times))
        });
        let (clock, samples) = (syntax.clock.clone(), &batch.samples);
        match table.as_ref().filter(|_| clock.is_regular_from(first)) {
            Some(Table::Short(tails)) => write_rows(tails, clock, samples, codes, out),
            Some(Table::Medium(tails)) => write_rows(tails, clock, samples, codes, out),
            Some(Table::Long(tails)) => write_rows(tails, clock, samples, codes, out),
            None => return false,
        }
        true
    }
}

impl Table {
    fn new(syntax: &Syntax, entries: &Rows) -> Option<Self> {
        let short = || tails(syntax, entries).map(Self::Short);
        let medium = || tails(syntax, entries).map(Self::Medium);
        short().or_else(medium).or_else(|| tails(syntax, entries).map(Self::Long))
    }
}

/// `None` if one does not fit.
fn tails<const N: usize>(syntax: &Syntax, entries: &Rows) -> Option<Vec<Tail<N>>> {
    let (mut cells, mut text) = (CellWriter::new(syntax, entries), Vec::new());
    let tail = |row| {
        text.clear();
        cells.push(row, &mut text);
        let mut tail = [text.len() as u8; N];
        tail[..N - 1].get_mut(..text.len())?.copy_from_slice(&text);
        Some(Tail(tail))
    };
    (0..entries.times.len()).map(tail).collect()
}

fn write_rows<const N: usize>(
    tails: &[Tail<N>],
    mut clock: Clock,
    samples: &Samples,
    mut codes: &[u16],
    out: &mut Buffer,
) {
    for run in samples.runs() {
        let mut rest = Some(run);
        while let Some(run) = rest {
            let second = clock.second_of(run.first).expect("the times were seen to be regular");
            let count = run.rows_before(second.range.end);
            out.make_room(count * (clock::ROOM + N));
            let endings = out.endings.of(second, Run { count, ..run });
            let codes = codes.split_off(..count).expect("a code for each time");
            out.filled += write_second(second, endings, tails, codes, &mut out.bytes[out.filled..]);
            rest = run.skip(count);
        }
    }
}

/// Returns the length of the rows. An export spends most of its time on these stores, and AVX2
/// nearly halves their number.
#[multiversion(targets("x86_64+avx2"))]
fn write_second<const N: usize>(
    second: &Second,
    endings: &[Ending],
    tails: &[Tail<N>],
    codes: &[u16],
    out: &mut [u8],
) -> usize {
    let mut filled = 0;
    for (ending, &code) in endings.iter().zip(codes) {
        let (row, Tail(tail)) = (&mut out[filled..][..clock::ROOM + N], &tails[usize::from(code)]);
        let time = second.write(ending, row.first_chunk_mut().expect("room for a time"));
        row[time..][..N].copy_from_slice(tail);
        filled += time + usize::from(tail[N - 1]);
    }
    filled
}
