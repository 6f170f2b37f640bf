//! Channels side by side: a row for each time.

use std::collections::{BTreeMap, VecDeque};

use super::block::{Block, Content};
use super::options::Shape;
use super::outline::Outline;
use super::table::{CHUNK_BYTES, Cells, Rows, STATISTICS};
use crate::model::{Channel, Nanos};
use crate::signal::{Bucket, calibrate};

/// The rows of one channel that wait for the other channels to catch up.
#[derive(Default)]
struct Column {
    times: VecDeque<Nanos>,
    values: VecDeque<f64>,
    buckets: VecDeque<Bucket>,
}

pub(super) struct WideRows<I> {
    blocks: I,
    shape: Shape,
    columns: BTreeMap<Channel, Column>,
    /// Blocks come by their first time, so every row before this one is complete.
    complete_before: Nanos,
}

impl<I> WideRows<I> {
    /// `blocks` must be only of the channels in `outline`.
    pub fn new(blocks: I, shape: Shape, outline: &Outline) -> Self {
        let columns = outline.units.keys().map(|&channel| (channel, Column::default())).collect();
        Self { blocks, shape, columns, complete_before: 0 }
    }

    fn add(&mut self, Block { channel, content }: Block) {
        let column = self.columns.get_mut(&channel).expect("the outline has every channel");
        match content {
            Content::Samples(batch) if self.shape.raw => {
                column.times.extend(batch.samples.times());
                column.values.extend(batch.samples.values().iter());
            }
            Content::Samples(batch) => {
                column.times.extend(batch.samples.times());
                column.values.extend(calibrate(batch.samples.values(), &batch.calibration));
            }
            Content::Buckets(buckets) => {
                column.times.extend(buckets.iter().map(|bucket| bucket.start));
                column.buckets.extend(buckets);
            }
        }
    }

    /// The times of the next complete rows, and for each column which of them it has a cell in.
    /// Several values of a channel at one time take a row each.
    fn align(&mut self) -> (Vec<Nanos>, Vec<Vec<bool>>) {
        let cells = self.columns.len() * if self.shape.every.is_some() { 5 } else { 1 };
        let limit = CHUNK_BYTES.div_ceil(32 + 20 * cells);
        let (mut times, mut present) = (Vec::new(), vec![Vec::new(); self.columns.len()]);
        let mut queues: Vec<_> = self.columns.values_mut().map(|c| &mut c.times).collect();
        while times.len() < limit
            && let Some(&time) = queues.iter().filter_map(|queue| queue.front()).min()
            && time < self.complete_before
        {
            times.push(time);
            for (queue, present) in queues.iter_mut().zip(&mut present) {
                present.push(queue.pop_front_if(|next| *next == time).is_some());
            }
        }
        (times, present)
    }

    fn complete_rows(&mut self) -> Option<Rows> {
        let (times, present) = self.align();
        let mut columns = Vec::new();
        for (column, present) in self.columns.values_mut().zip(&present) {
            if self.shape.every.is_none() {
                columns.push(Cells::Numbers(spread(&mut column.values, present)));
                continue;
            }
            let buckets = spread(&mut column.buckets, present);
            let buckets = || buckets.iter().map(Option::as_ref);
            columns.extend(
                STATISTICS.map(|(_, get)| Cells::Numbers(buckets().map(|b| b.map(get)).collect())),
            );
            columns.push(Cells::Counts(buckets().map(|b| Some(b?.count)).collect()));
        }
        (!times.is_empty()).then_some(Rows { times, columns })
    }
}

fn spread<T>(queue: &mut VecDeque<T>, present: &[bool]) -> Vec<Option<T>> {
    present.iter().map(|&present| queue.pop_front_if(|_| present)).collect()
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
