//! Rows that the copy has moved while the box keeps them as they were: whether the two sides
//! disagree about them, and whether the copy really has them.

use std::sync::Arc;

use super::SyncError;
use super::meter::Meter;
use super::report::{SyncFinding, SyncFindingKind};
use crate::archive::copy_name::CopyName;
use crate::archive::corrections::{CorrectionLog, Move, Place};
use crate::archive::part::{CorrectionRecord, Part};
use crate::model::{ChannelId, Day, Nanos, Samples, TimeRange};
use crate::storage::Existing;
use crate::upkeep::parts_after;

/// Rows of one of the box's parts that the copy has moved.
pub(super) struct MovedAway<'a> {
    pub part: &'a Arc<Part>,
    pub by: &'a Move,
    /// Their channel and their times just before that move.
    pub channel: ChannelId,
    pub rows: Samples,
    /// The box's own moves of them, which the copy did not know at the time.
    pub overruled: &'a [&'a Move],
    /// The copy's.
    pub log: &'a CorrectionLog,
}

/// The channel, the shift and any new name that `moves` give to rows of `channel`.
fn effect_of<'a>(
    moves: &[&'a Move],
    channel: ChannelId,
) -> (ChannelId, Nanos, Option<&'a Option<String>>) {
    Move::standing(moves.iter().copied()).into_iter().fold(
        (channel, 0, None),
        |(channel, shift, name), moved| {
            let leg = moved.leg_from(channel);
            let renamed = leg.and_then(|leg| leg.names.first()).map(|it| &it.to);
            (leg.map_or(channel, |leg| leg.to), shift + moved.shift, renamed.or(name))
        },
    )
}

impl MovedAway<'_> {
    /// Whether the box has changed these rows too, and otherwise than the copy. That takes reading
    /// at most the footers of the moved parts.
    pub fn conflict(&self) -> Result<Option<SyncFinding>, SyncError> {
        let Self { part, by, channel, overruled, log, .. } = *self;
        let places = self.places();
        let conflict = |what: &str, remedy: &str| {
            let detail = format!(
                "its samples were {what} here, but the copy's {} {} of them stands; {remedy}",
                by.verb(),
                by.id
            );
            Ok(Some(SyncFinding::new(SyncFindingKind::Conflict, &part.path, detail)))
        };
        let ours = effect_of(overruled, channel);
        if ours != (channel, 0, None)
            && places.iter().any(|it| effect_of(&it.moves, channel) != ours)
        {
            return conflict("moved", "undo the correction here");
        }
        if CorrectionRecord::all_of(part).iter().any(|it| !by.recalibrations.contains(&it.id)) {
            for place in &places {
                if place.parts(log.archive())?.iter().any(|it| it.calibration != part.calibration) {
                    return conflict("recalibrated", "give both the same calibration");
                }
            }
        }
        Ok(None)
    }

    /// Reads the copy, and returns those that are not at their new place.
    pub fn lacking(&self) -> Result<Samples, SyncError> {
        Ok(self.rows.without(&self.log.found_after(self.by, self.channel, &self.rows)?))
    }

    /// A finding if any are [`Self::lacking`].
    pub fn lack(&self) -> Result<Option<SyncFinding>, SyncError> {
        let Self { part, by, .. } = *self;
        let lacking = self.lacking()?.len();
        let detail = format!(
            "the copy lacks {lacking} of its samples that {} {} had moved there",
            by.verb(),
            by.id
        );
        Ok((lacking > 0).then(|| SyncFinding::new(SyncFindingKind::Missing, &part.path, detail)))
    }

    /// Whether the copy's names show a part for the first and the last row. That spares a modem the
    /// download that [`Self::lacking`] takes.
    pub fn seems_to_have_arrived(&self) -> Result<bool, SyncError> {
        for place in self.places() {
            let rows = self.rows.within(place.origin()).shifted(place.shift);
            for (time, _) in [rows.first(), rows.last()].into_iter().flatten() {
                let listing = self.log.archive().folder(place.channel, Day::of(time)).list()?;
                let mut names = listing.0.iter().filter_map(|file| CopyName::of(&file.path));
                if !names.any(|name| name.span.contains(time)) {
                    return Ok(false);
                }
            }
        }
        Ok(true)
    }

    /// Sends `lacking` to where the copy has moved them. Returns the size of each new part.
    pub fn restore(&self, lacking: &Samples, meter: &Meter<'_>) -> Result<Vec<u64>, SyncError> {
        let Self { part, channel, overruled, log, .. } = *self;
        let (places, mut sizes) = (self.places(), Vec::new());
        // A move of one of two recordings leaves open which way a row went.
        let is_certain = |place: &&Place<'_>| {
            overruled.is_empty()
                && places.iter().filter(|it| it.origin().overlaps(place.origin())).count() == 1
        };
        for place in places.iter().filter(is_certain) {
            let rows = lacking.within(place.origin());
            for (rows, content) in parts_after(&place.moves, channel, part, &rows)? {
                let Some(name) = CopyName::of_part(&rows, &content) else { continue };
                let folder = log.archive().folder(place.channel, Day::of(name.span.start));
                let (path, bytes) = (folder.path.join(name.to_string()), content.len() as u64);
                meter.reserve(bytes)?;
                folder
                    .storage()
                    .write(&path, content, Existing::Replace)
                    .map_err(SyncError::Upload)?;
                path.ancestors().for_each(|path| folder.storage().forget_listing(path));
                meter.note_sent();
                sizes.push(bytes);
            }
        }
        Ok(sizes)
    }

    /// Where the copy has them now.
    fn places(&self) -> Vec<Place<'_>> {
        let span = self.rows.span().unwrap_or(TimeRange::ALL);
        let mut places = self.log.places_after(self.by, self.channel, span);
        places.retain(|place| !place.is_left);
        places
    }
}
