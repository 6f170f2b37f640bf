//! Telling a lost calibration from the parts beside the file, without guessing.

use std::sync::Arc;

use crate::model::{Calibration, TimeRange};

/// The calibrations in one folder, each with the times that it is known for, if any.
#[derive(Default)]
pub(super) struct Neighbours(Vec<(Option<TimeRange>, Arc<Calibration>)>);

impl Neighbours {
    pub fn add(&mut self, span: Option<TimeRange>, calibration: &Arc<Calibration>) {
        self.0.push((span, Arc::clone(calibration)));
    }

    /// Between two parts, those two must agree, with any others that overlap `span` or have no
    /// rows. Before the first part or after the last, the whole folder must.
    pub fn agreed(&self, span: TimeRange) -> Option<Arc<Calibration>> {
        let spans = || self.0.iter().filter_map(|(span, _)| *span);
        let before = spans().map(|other| other.end - 1).filter(|&last| last < span.start).max();
        let after = spans().map(|other| other.start).filter(|&first| first >= span.end).min();
        let near = before.zip(after).map_or(TimeRange::ALL, |(a, b)| TimeRange::inclusive(a, b));
        let mut voters =
            self.0.iter().filter(|(span, _)| span.is_none_or(|span| span.overlaps(near)));
        let (_, first) = voters.next()?;
        voters.all(|(_, other)| other == first).then(|| Arc::clone(first))
    }
}

#[test]
fn only_agreement_counts() {
    use crate::archive::testing::linear;
    let span = |start| TimeRange { start, end: start + 10 };
    let mut neighbours = Neighbours::default();
    assert_eq!(neighbours.agreed(span(20)), None);
    for (start, gain) in [(10, 1.0), (30, 1.0), (50, 2.0)] {
        neighbours.add(Some(span(start)), &linear(gain));
    }
    let agreed = [0, 20, 40, 60].map(|start| neighbours.agreed(span(start)));
    assert_eq!(agreed, [None, Some(linear(1.0)), None, None]);
    neighbours.add(None, &linear(2.0));
    assert_eq!(neighbours.agreed(span(20)), None);
}
