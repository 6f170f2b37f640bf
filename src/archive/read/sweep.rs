//! Moving through parts in time order, decoding each just before it is due.

use std::collections::VecDeque;
use std::sync::Arc;

use super::folders::{FiledPart, Rank};
use super::merge::Merge;
use crate::archive::part::{Fault, Lineage, Part, PartError, Piece};
use crate::model::{Nanos, Samples, TimeRange, row_order};
use crate::parallel::{self, Task};

/// The memory for parts that are decoded ahead of their turn.
const AHEAD_BYTES: usize = 24 << 20;

/// How far to look for parts to decode. It keeps the cost of a step flat in a very full folder.
const LOOK_AHEAD_PIECES: usize = 64;

/// Of all values at one time, the one that sorts last.
const LAST_VALUE: f64 = f64::from_bits(u64::MAX >> 1);

type PartTest = Box<dyn Fn(&Part) -> bool + Send + Sync>;
type ReadPiece = fn(&Piece) -> Result<Samples, PartError>;

pub(super) enum SweepItem {
    Rows(Arc<Part>, Samples),
    Undecoded(Arc<Part>),
}

struct WaitingPiece {
    rank: Rank,
    piece: Piece,
    decoding: Option<Task<Result<Samples, PartError>>>,
    /// Whether its folder was opened only after its first rows were due.
    late: bool,
    /// Whether it needs no decoding, unless a part of another folder turns out to overlap it.
    footer_is_enough: bool,
    read: ReadPiece,
}

/// Merges the parts that it is given, holding only those that overlap the present moment.
pub struct Sweep {
    range: TimeRange,
    waiting: VecDeque<WaitingPiece>,
    added: usize,
    ahead_bytes: usize,
    footer_is_enough: PartTest,
    read: ReadPiece,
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
            footer_is_enough: Box::new(|_| false),
            read: Piece::read,
            merge: Merge::new(),
            last_row: None,
            started_over: false,
        }
    }

    /// Takes that share of the memory for decoding ahead which is fair among `sweeps`.
    pub fn share_memory(&mut self, sweeps: usize) {
        self.ahead_bytes = AHEAD_BYTES / sweeps.max(1);
    }

    pub(super) fn leave_undecoded(&mut self, footer_is_enough: PartTest) {
        self.footer_is_enough = footer_is_enough;
    }

    pub(super) fn read_timing_only(&mut self) {
        self.read = Piece::read_timing;
    }

    /// Returns what is wrong with any parts that it cannot take.
    pub fn add(&mut self, parts: &[FiledPart]) -> Vec<PartError> {
        let mut problems = Vec::new();
        let range = self.range;
        for filed in parts.iter().filter(|filed| filed.part.overlaps(range)) {
            match filed.part.pieces() {
                Ok(pieces) => self.add_pieces(filed, pieces),
                Err(problem) => problems.push(problem),
            }
        }
        let waiting = self.waiting.make_contiguous();
        waiting.sort_by_key(|next| (next.piece.span.start, next.rank));
        require_decoding_of_overlaps(waiting);
        self.added = self.waiting.len();
        problems
    }

    fn add_pieces(&mut self, filed: &FiledPart, pieces: Vec<Piece>) {
        let is_whole =
            pieces.len() == 1 && self.range.covers(filed.span()) && !filed.is_misplaced();
        let footer_is_enough = is_whole
            && filed.part.repeats_times() != Some(true)
            && (self.footer_is_enough)(&filed.part);
        let (rank, late) = (filed.rank(), !self.started_over);
        for piece in pieces.into_iter().filter(|piece| piece.span.overlaps(self.range)) {
            self.waiting.push_back(WaitingPiece {
                rank,
                piece,
                decoding: None,
                late,
                footer_is_enough,
                read: self.read,
            });
        }
    }

    /// Forgets its parts, to be given their replacements. Returns the time that it had reached.
    pub(super) fn start_over(&mut self) -> Nanos {
        self.range.start = self.last_row.map_or(self.range.start, |(time, _)| time);
        self.merge = Merge::new();
        self.started_over = true;
        self.waiting.clear();
        self.range.start
    }

    pub(super) fn share_left(&self) -> f64 {
        self.waiting.len() as f64 / self.added.max(1) as f64
    }

    /// The next rows that are earlier than `limit`, with the part whose copy of them survives.
    pub(super) fn next_before(&mut self, limit: Nanos) -> Option<Result<SweepItem, PartError>> {
        self.started_over = false;
        loop {
            let due = self.waiting.front().map_or(limit, |next| limit.min(next.piece.span.start));
            if let Some((part, samples)) = self.merge.next_before(due) {
                self.last_row = samples.last();
                return Some(Ok(SweepItem::Rows(part, samples)));
            }
            let next = self.waiting.pop_front_if(|next| next.piece.span.start < limit)?;
            self.decode_ahead();
            let span = next.piece.span;
            let is_in_turn = self.last_row.is_none_or(|(time, _)| time < span.start);
            if next.footer_is_enough && is_in_turn && self.merge.is_empty() {
                self.last_row = Some((span.end - 1, LAST_VALUE));
                return Some(Ok(SweepItem::Undecoded(next.piece.part)));
            }
            if let Err(problem) = self.merge_in(next) {
                return Some(Err(problem));
            }
        }
    }

    /// Whether too few parts wait to keep every core decoding.
    pub(super) fn has_few_waiting(&self) -> bool {
        self.waiting.len() < parallel::cores()
    }

    pub(super) fn decode_ahead(&mut self) {
        let nearby = self.waiting.iter_mut().take(LOOK_AHEAD_PIECES);
        let to_decode = nearby.filter(|next| !next.footer_is_enough);
        let mut bytes = 0;
        for next in to_decode.take(parallel::cores() + 1) {
            bytes += next.piece.weight();
            if next.decoding.is_none() && bytes <= self.ahead_bytes {
                let (read, piece) = (next.read, next.piece.clone());
                next.decoding = Some(Task::spawn(move || read(&piece)));
            }
        }
    }

    fn merge_in(&mut self, next: WaitingPiece) -> Result<(), PartError> {
        let WaitingPiece { rank, piece, decoding, late, read, .. } = next;
        let decoded = decoding.map_or_else(|| read(&piece), Task::join)?;
        let mut samples = decoded.within(self.range);
        let passed = self.last_row.map_or(0, |last| {
            let earlier = samples.rows_before(last.0);
            let rest = samples.slice(earlier..samples.len());
            earlier + rest.iter().take_while(|&row| row_order(row, last).is_le()).count()
        });
        samples.take_front(passed);
        self.merge.add(rank, Lineage::of(&piece.part), Arc::clone(&piece.part), samples);
        if late && passed > 0 { Err(Fault::Misplaced.at(&piece.part.path)) } else { Ok(()) }
    }
}

/// Only values tell a copy from another recording. `pieces` are sorted by their start.
fn require_decoding_of_overlaps(pieces: &mut [WaitingPiece]) {
    let mut earlier_end = 0;
    for index in 0..pieces.len() {
        let span = pieces[index].piece.span;
        let next_start = pieces.get(index + 1).map_or(Nanos::MAX, |next| next.piece.span.start);
        if span.start < earlier_end || next_start < span.end {
            pieces[index].footer_is_enough = false;
            pieces[index].read = Piece::read;
        }
        earlier_end = earlier_end.max(span.end);
    }
}

impl Iterator for Sweep {
    type Item = Result<(Arc<Part>, Samples), PartError>;

    fn next(&mut self) -> Option<Self::Item> {
        Some(self.next_before(Nanos::MAX)?.map(|swept| match swept {
            SweepItem::Rows(part, samples) => (part, samples),
            SweepItem::Undecoded(_) => unreachable!("only a Reader leaves parts undecoded"),
        }))
    }
}
