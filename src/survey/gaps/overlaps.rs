//! Time that several parts hold. The merged reader hides it, so these parts are read one by one.

use std::io;
use std::sync::Arc;

use super::findings::{Findings, Kind};
use crate::archive::part::{Part, Piece};
use crate::model::{Nanos, Samples, TimeRange};
use crate::survey::cadence::Cadence;

/// Counts each row that falls where an earlier part has samples. A part that fills another's gap
/// has none such. `parts` are sorted by their start, and the walk names any that cannot be read.
pub fn find(parts: &[Arc<Part>], range: TimeRange, findings: &mut Findings) -> io::Result<()> {
    let mut covered: Vec<TimeRange> = Vec::new();
    for part in parts {
        covered.retain(|earlier| part.span.is_some_and(|span| span.start < earlier.end));
        let pieces = part.pieces().unwrap_or_default();
        for piece in pieces.iter().filter(|piece| piece.span.overlaps(range)) {
            let Ok(all) = piece.read() else { continue };
            let samples = all.within(range);
            let (own, step) = stretches(&samples);
            for surplus in covered.iter().map(|&earlier| samples.within(earlier)) {
                // Where the part has a gap of its own, the overlap has one too.
                let Some(span) = surplus.span() else { continue };
                let from = own.partition_point(|stretch| stretch.end <= span.start);
                for stretch in own[from..].iter().take_while(|stretch| stretch.start < span.end) {
                    let rows = surplus.within(*stretch);
                    if let Some(span) = rows.span() {
                        findings.samples(Kind::Overlap, span, step, rows.len());
                    }
                }
            }
            repeats_within(piece, &all, range, step, findings);
            covered.extend(own);
            join(&mut covered);
            findings.flush_if_full()?;
        }
    }
    Ok(())
}

/// Another writer's part can repeat its own rows. Decoding drops them, and tells only how many.
fn repeats_within(
    piece: &Piece,
    all: &Samples,
    range: TimeRange,
    step: Nanos,
    findings: &mut Findings,
) {
    if all.len() < piece.rows.len() && range.covers(piece.span) {
        findings.samples(Kind::Overlap, piece.span, step, piece.rows.len() - all.len());
    }
}

/// The spans between the gaps of `samples`, and their last step.
fn stretches(samples: &Samples) -> (Vec<TimeRange>, Nanos) {
    let mut cadence = Cadence::default();
    samples.runs().for_each(|run| cadence.push(run));
    let Some([first, last]) = cadence.finish() else { return (Vec::new(), 0) };
    let starts = [first.time].into_iter().chain(cadence.found.iter().map(|gap| gap.range.end));
    let lasts = cadence.found.iter().map(|gap| gap.after()).chain([last.time]);
    let stretches = starts.zip(lasts).map(|(first, last)| TimeRange::inclusive(first, last));
    (stretches.collect(), last.step.unwrap_or(0))
}

/// Sorts `ranges`, and makes one of any that overlap.
fn join(ranges: &mut Vec<TimeRange>) {
    ranges.sort_by_key(|range| range.start);
    ranges.dedup_by(|later, earlier| {
        let overlap = later.overlaps(*earlier);
        if overlap {
            *earlier = earlier.union(*later);
        }
        overlap
    });
}
