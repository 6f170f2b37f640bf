//! Gathering ordered rows into parts: one for each stretch of time and set-up.
//!
//! Where two recordings overlap, the rows of each old part stay in a part of their own.

use std::sync::Arc;

use crate::archive::part::{MAX_ROWS, Part};
use crate::archive::read::overlaps::Overlap;
use crate::model::{Nanos, Samples, SamplesBuilder, Setup, TimeRange};

/// Hands `emit` the set-up, span and rows of each part, as soon as it is complete.
pub(in crate::upkeep) struct PartCutter<C, F> {
    /// The stretch that holds a time.
    cut: C,
    emit: F,
    end: Nanos,
    overlaps: Vec<Overlap>,
    /// Whether one of them reaches into the present stretch.
    keeps_apart: bool,
    pending: Vec<PendingPart>,
}

impl<C, F, E> PartCutter<C, F>
where
    C: Fn(Nanos) -> TimeRange,
    F: FnMut(Setup, TimeRange, Samples) -> Result<(), E>,
{
    pub fn new(cut: C, emit: F) -> Self {
        Self { cut, emit, end: 0, overlaps: Vec::new(), keeps_apart: false, pending: Vec::new() }
    }

    pub fn keeping_apart(self, overlaps: &[Overlap]) -> Self {
        Self { overlaps: overlaps.to_vec(), ..self }
    }

    /// `samples` must follow those that were added before.
    pub fn add(&mut self, setup: &Setup, samples: Samples) -> Result<(), E> {
        self.gather(setup, None, samples)
    }

    /// Like [`Self::add`], for rows that are merged from several parts.
    pub fn add_from(&mut self, part: &Arc<Part>, samples: Samples) -> Result<(), E> {
        self.gather(&part.setup(), Some(Arc::as_ptr(part)), samples)
    }

    fn gather(&mut self, setup: &Setup, origin: Origin, mut samples: Samples) -> Result<(), E> {
        while let Some((time, _)) = samples.first() {
            if time >= self.end {
                self.finish()?;
                let stretch = (self.cut)(time);
                self.end = stretch.end;
                self.keeps_apart = Overlap::any_in(&self.overlaps, stretch);
            }
            let origin = origin.filter(|_| self.keeps_apart);
            let found =
                self.pending.iter().position(|part| part.setup == *setup && part.origin == origin);
            let index = found.unwrap_or_else(|| {
                self.pending.push(PendingPart::new(setup, origin));
                self.pending.len() - 1
            });
            let part = &mut self.pending[index];
            part.add(samples.take_front(samples.rows_before(self.end).min(MAX_ROWS - part.len())));
            if part.len() == MAX_ROWS {
                self.pending.remove(index).hand_to(&mut self.emit)?;
            }
        }
        Ok(())
    }

    pub fn finish(&mut self) -> Result<(), E> {
        self.pending.drain(..).try_for_each(|part| part.hand_to(&mut self.emit))
    }
}

/// The old part that rows come from, where that matters.
type Origin = Option<*const Part>;

/// The rows of one part. Most come as a single slice, which is then never copied.
struct PendingPart {
    setup: Setup,
    origin: Origin,
    only: Samples,
    joined: SamplesBuilder,
}

impl PendingPart {
    fn new(setup: &Setup, origin: Origin) -> Self {
        let (only, joined) = Default::default();
        Self { setup: setup.clone(), origin, only, joined }
    }

    fn len(&self) -> usize {
        self.only.len() + self.joined.len()
    }

    fn add(&mut self, samples: Samples) {
        if self.len() == 0 {
            self.only = samples;
            return;
        }
        if self.joined.is_empty() {
            self.joined.append(&std::mem::take(&mut self.only));
        }
        self.joined.append(&samples);
    }

    fn hand_to<E>(
        self,
        emit: impl FnOnce(Setup, TimeRange, Samples) -> Result<(), E>,
    ) -> Result<(), E> {
        let samples = if self.joined.is_empty() { self.only } else { self.joined.finish() };
        samples.span().map_or(Ok(()), |span| emit(self.setup, span, samples))
    }
}
