//! Moving through parts in time order, decoding each just before it is due.

use std::collections::VecDeque;
use std::sync::Arc;

use super::merge::Merge;
use crate::archive::layout::part_number;
use crate::archive::part::{Fault, Part, PartError, Piece};
use crate::model::{Day, Nanos, Samples, TimeRange, row_order};
use crate::parallel::{self, Task};

/// The memory for parts that are decoded ahead of their turn.
const AHEAD_BYTES: usize = 24 << 20;

/// Decides whose copy of a sample survives, and so its calibration: the lowest.
///
/// A real calibration beats identity, and then the lower part number wins.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Rank {
    is_identity: bool,
    day: Day,
    number: u64,
}

impl Rank {
    /// `day` is that of the part's folder.
    pub fn new(day: Day, part: &Part) -> Self {
        let number = part_number(&part.path).unwrap_or(u64::MAX);
        Self { is_identity: part.calibration.is_identity(), day, number }
    }
}

struct Waiting {
    rank: Rank,
    piece: Piece,
    decoding: Option<Task<Result<Samples, PartError>>>,
    /// Whether its folder was opened only after its first rows were due.
    late: bool,
}

/// Merges the parts that it is given, holding only those that overlap the present moment.
pub struct Sweep {
    range: TimeRange,
    waiting: VecDeque<Waiting>,
    added: usize,
    ahead_bytes: usize,
    merge: Merge<Rank, Arc<Part>>,
    last_row: Option<(Nanos, f64)>,
    started_over: bool,
}

impl Sweep {
    pub fn new(range: TimeRange) -> Self {
        Self {
            range,
            waiting: VecDeque::new(),
            added: 0,
            ahead_bytes: AHEAD_BYTES,
            merge: Merge::new(),
            last_row: None,
            started_over: false,
        }
    }

    /// Takes that share of the memory for decoding ahead which is fair among `sweeps`.
    pub fn share_memory(&mut self, sweeps: usize) {
        self.ahead_bytes = AHEAD_BYTES / sweeps.max(1);
    }

    /// Returns what is wrong with any parts that it cannot take.
    pub fn add(&mut self, parts: impl IntoIterator<Item = (Rank, Arc<Part>)>) -> Vec<PartError> {
        let (mut problems, late) = (Vec::new(), !self.started_over);
        for (rank, part) in parts.into_iter().filter(|(_, part)| part.overlaps(self.range)) {
            let pieces =
                part.pieces().map_err(|problem| problems.push(problem)).unwrap_or_default();
            let pieces = pieces.into_iter().filter(|piece| piece.span.overlaps(self.range));
            self.waiting.extend(pieces.map(|piece| Waiting { rank, piece, decoding: None, late }));
        }
        self.waiting.make_contiguous().sort_by_key(|next| (next.piece.span.start, next.rank));
        self.added = self.waiting.len();
        problems
    }

    /// Forgets its parts, to be given their replacements. Returns the time that it had reached.
    pub(super) fn start_over(&mut self) -> Nanos {
        self.range.start = self.last_row.map_or(self.range.start, |(time, _)| time);
        (self.merge, self.started_over) = (Merge::new(), true);
        self.waiting.clear();
        self.range.start
    }

    pub(super) fn share_left(&self) -> f64 {
        self.waiting.len() as f64 / self.added.max(1) as f64
    }

    /// The next rows that are earlier than `limit`, with the part whose copy of them survives.
    pub fn next_before(&mut self, limit: Nanos) -> Option<Result<(Arc<Part>, Samples), PartError>> {
        self.started_over = false;
        loop {
            let due = self.waiting.front().map_or(limit, |next| limit.min(next.piece.span.start));
            if let Some((part, samples)) = self.merge.next_before(due) {
                self.last_row = samples.last();
                return Some(Ok((part, samples)));
            }
            let next = self.waiting.pop_front_if(|next| next.piece.span.start < limit)?;
            self.decode_ahead();
            if let Err(problem) = self.admit(next) {
                return Some(Err(problem));
            }
        }
    }

    /// Whether too few parts wait to keep every core decoding.
    pub(super) fn is_running_dry(&self) -> bool {
        self.waiting.len() < parallel::cores()
    }

    pub(super) fn decode_ahead(&mut self) {
        let mut bytes = 0;
        for next in self.waiting.iter_mut().take(parallel::cores() + 1) {
            bytes += next.piece.weight();
            if next.decoding.is_none() && bytes <= self.ahead_bytes {
                let piece = next.piece.clone();
                next.decoding = Some(Task::spawn(move || piece.read()));
            }
        }
    }

    fn admit(&mut self, Waiting { rank, piece, decoding, late }: Waiting) -> Result<(), PartError> {
        let mut samples = decoding.map_or_else(|| piece.read(), Task::join)?.within(self.range);
        let passed = self.last_row.map_or(0, |last| {
            let earlier = samples.rows_before(last.0);
            let rest = samples.slice(earlier..samples.len());
            earlier + rest.iter().take_while(|&row| row_order(row, last).is_le()).count()
        });
        samples.take_front(passed);
        self.merge.add(rank, Arc::clone(&piece.part), samples);
        if late && passed > 0 { Err(Fault::Misplaced.at(&piece.part.path)) } else { Ok(()) }
    }
}

impl Iterator for Sweep {
    type Item = Result<(Arc<Part>, Samples), PartError>;

    fn next(&mut self) -> Option<Self::Item> {
        self.next_before(Nanos::MAX)
    }
}
