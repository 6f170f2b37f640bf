//! Channels side by side: a row for each time.

use std::collections::BTreeMap;

use super::block::{Block, Content};
use super::head::STATISTICS;
use super::options::{ExportOptions, Shape};
use super::outline::Outline;
use super::table::{Cells, Rows, rows_in_chunk};
use crate::model::{Batch, Channel, Nanos};
use crate::signal::{Bucket, calibrate_in_place};

/// The rows of one channel that wait for the other channels to catch up.
#[derive(Default)]
struct Column {
    times: Vec<Nanos>,
    values: Vec<f64>,
    buckets: Vec<Bucket>,
    /// How many at the front are in rows already.
    taken: usize,
}

impl Column {
    fn add(&mut self, content: Content, raw: bool) {
        let taken = std::mem::take(&mut self.taken);
        self.times.drain(..taken);
        self.values.drain(..taken.min(self.values.len()));
        self.buckets.drain(..taken.min(self.buckets.len()));
        match content {
            Content::Samples(batch) => self.add_samples(&batch, raw),
            Content::Filtered(batch) => self.add_samples(&batch.into_batch(), raw),
            Content::Buckets(buckets) => {
                self.times.extend(buckets.iter().map(|bucket| bucket.start));
                self.buckets.extend(buckets);
            }
        }
    }

    fn add_samples(&mut self, batch: &Batch, raw: bool) {
        let start = self.values.len();
        batch.samples.append_times_to(&mut self.times);
        batch.samples.values().append_to(&mut self.values);
        if !raw {
            calibrate_in_place(&mut self.values[start..], &batch.calibration);
        }
    }

    /// The times that wait, as far as they are before `end`, and no more than `limit` of them.
    fn due(&self, end: Nanos, limit: usize) -> &[Nanos] {
        let waiting = &self.times[self.taken..];
        &waiting[..waiting.partition_point(|&time| time < end).min(limit)]
    }
}

pub(super) struct WideRows<I> {
    blocks: I,
    shape: Shape,
    rows_in_chunk: usize,
    columns: BTreeMap<Channel, Column>,
    /// Blocks come by their first time, so every row before this one is complete.
    complete_before: Nanos,
}

impl<I> WideRows<I> {
    /// `blocks` must be only of the channels in `outline`.
    pub fn new(blocks: I, options: &ExportOptions, outline: &Outline) -> Self {
        let cells = outline.units.len() * if options.every.is_some() { 5 } else { 1 };
        let rows_in_chunk = rows_in_chunk(32 + 20 * cells, options.format.is_text());
        let columns = outline.units.keys().map(|&channel| (channel, Column::default())).collect();
        Self { blocks, shape: options.shape(), rows_in_chunk, columns, complete_before: 0 }
    }

    fn add(&mut self, Block { channel, content }: Block) {
        let column = self.columns.get_mut(&channel).expect("the outline has every channel");
        column.add(content, self.shape.raw);
    }

    fn complete_rows(&mut self) -> Option<Rows> {
        let limit = self.rows_in_chunk;
        let due = self.columns.values().map(|column| column.due(self.complete_before, limit));
        let due: Vec<_> = due.collect();
        let first = due.iter().find(|times| !times.is_empty())?;
        if self.shape.every.is_none() && due.iter().all(|times| times == first) {
            let times = first.to_vec();
            return Some(self.full_rows(times));
        }
        let (times, present) = align(due, limit);
        Some(self.rows_with_holes(times, &present))
    }

    /// The usual case, since a device reads all its channels in one scan.
    fn full_rows(&mut self, times: Vec<Nanos>) -> Rows {
        let (count, mut columns) = (times.len(), vec![Cells::Times(times)]);
        for column in self.columns.values_mut() {
            columns.push(Cells::Numbers(column.values[column.taken..][..count].to_vec()));
            column.taken += count;
        }
        Rows { count, columns }
    }

    fn rows_with_holes(&mut self, times: Vec<Nanos>, present: &[Vec<bool>]) -> Rows {
        let (count, mut columns) = (times.len(), vec![Cells::Times(times)]);
        for (column, present) in self.columns.values_mut().zip(present) {
            if self.shape.every.is_none() {
                columns
                    .push(Cells::OptionalNumbers(spread(&column.values[column.taken..], present)));
            } else {
                let buckets = spread(&column.buckets[column.taken..], present);
                let buckets = || buckets.iter().map(Option::as_ref);
                let numbers = STATISTICS.map(|it| buckets().map(|b| b.map(it.of)).collect());
                columns.extend(numbers.map(Cells::OptionalNumbers));
                columns.push(Cells::Counts(buckets().map(|b| Some(b?.count)).collect()));
            }
            column.taken += present.iter().filter(|&&present| present).count();
        }
        Rows { count, columns }
    }
}

/// The times of up to `limit` rows, and for each column which of them it has a cell in. Several
/// values of a channel at one time take a row each.
fn align(mut due: Vec<&[Nanos]>, limit: usize) -> (Vec<Nanos>, Vec<Vec<bool>>) {
    let (mut times, mut present) = (Vec::new(), vec![Vec::new(); due.len()]);
    while times.len() < limit
        && let Some(&time) = due.iter().filter_map(|times| times.first()).min()
    {
        times.push(time);
        for (times, present) in due.iter_mut().zip(&mut present) {
            let is_present = times.first() == Some(&time);
            *times = &times[usize::from(is_present)..];
            present.push(is_present);
        }
    }
    (times, present)
}

fn spread<T: Copy>(mut cells: &[T], present: &[bool]) -> Vec<Option<T>> {
    let mut next = || cells.split_off_first().copied();
    present.iter().map(|&present| if present { next() } else { None }).collect()
}

/// An error is passed on with the waiting rows held back: their empty cells would pass for gaps.
impl<E, I: Iterator<Item = Result<Block, E>>> Iterator for WideRows<I> {
    type Item = Result<Rows, E>;

    fn next(&mut self) -> Option<Self::Item> {
        loop {
            if let Some(rows) = self.complete_rows() {
                return Some(Ok(rows));
            }
            if self.complete_before == Nanos::MAX {
                return None;
            }
            match self.blocks.next() {
                Some(Err(error)) => return Some(Err(error)),
                Some(Ok(block)) => {
                    self.complete_before = block.content.first_time().unwrap_or(0);
                    self.add(block);
                }
                None => self.complete_before = Nanos::MAX,
            }
        }
    }
}
