//! Deciding from footers which parts belong together, and whether they are in order already.

use crate::archive::part::MAX_ROWS;
use crate::model::{TimeRange, Window};
use crate::upkeep::member::{self, Member};

/// Parts that overlap or share a window, and with no other part.
pub(super) struct Cluster {
    /// By time.
    pub members: Vec<Member>,
    pub window: Window,
    span: TimeRange,
}

/// The clusters that `range` touches, cut to `window` or else to the one that their parts record.
pub(super) fn clusters(
    members: Vec<Member>,
    window: Option<Window>,
    range: TimeRange,
) -> Vec<Cluster> {
    let longest = |members: &[Member]| members.iter().filter_map(Member::window).max();
    let usual = longest(&members).unwrap_or(Window::DEFAULT);
    let mut clusters: Vec<Cluster> = Vec::new();
    for members in member::overlapping(members) {
        let end = members.iter().map(|member| member.span().end).fold(0, i64::max);
        let span = TimeRange { end, ..members[0].span() };
        let window = window.or_else(|| longest(&members)).unwrap_or(usual);
        let shares = |last: &&mut Cluster| {
            last.window == window && window.around(last.span.end - 1).contains(span.start)
        };
        match clusters.last_mut().filter(shares) {
            Some(last) => {
                last.members.extend(members);
                last.span.end = end;
            }
            None => clusters.push(Cluster { members, window, span }),
        }
    }
    clusters.into_iter().filter_map(|cluster| cluster.narrowed(range)).collect()
}

impl Cluster {
    /// Keeps to the windows that `range` touches, unless a part left out could then win or lose.
    fn narrowed(mut self, range: TimeRange) -> Option<Self> {
        if self.members.iter().any(|member| member.is_misplaced() && member.is_selected(range)) {
            return Some(self);
        }
        let windows = TimeRange {
            start: self.window.around(range.start).start,
            end: self.window.around(range.end - 1).end,
        };
        if range.is_empty() || !self.span.overlaps(windows) {
            return None;
        }
        if !member::are_rivals(&self.members) {
            self.members.retain(|member| member.part.overlaps(windows));
        }
        Some(self)
    }

    /// Whether each part lies in its folder and one window, and no fewer could hold their rows.
    pub fn is_well_cut(&self) -> bool {
        let window_of = |member: &Member| self.window.around(member.span().start);
        let fits = |m: &Member| !m.is_misplaced() && window_of(m).covers(m.span());
        let is_fewest = |in_window: &[Member]| {
            in_window.iter().all(|one| {
                let alike = in_window.iter().filter(|m| m.part.calibration == one.part.calibration);
                let rows: usize = alike.clone().map(|member| member.part.rows).sum();
                alike.count() <= rows.div_ceil(MAX_ROWS)
            })
        };
        self.members.iter().all(fits)
            && self.members.chunk_by(|a, b| window_of(a) == window_of(b)).all(is_fewest)
    }

    /// Whether the footers prove that no time occurs twice.
    pub fn is_strictly_ordered(&self) -> bool {
        let rises =
            |m: &Member| m.part.summary().is_some_and(|s| s.min_step_ns > 0 || m.part.rows == 1);
        self.members.iter().all(rises)
            && self.members.is_sorted_by(|a, b| a.span().end <= b.span().start)
    }
}
