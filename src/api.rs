//! The public API: a front for the recorder and the merged reader that exposes neither.

#![warn(missing_docs)]

use std::collections::BTreeSet;
use std::fmt;
use std::ops::{Bound, RangeBounds};
use std::path::Path;
use std::sync::Arc;

use crate::archive::part::PartError;
use crate::archive::read::Reader;
use crate::archive::write::{ChannelWriter, Windows};
use crate::archive::{self, Selection};
use crate::durable::{Disk, Held, IoError};
use crate::model::{self, Calibration, ChannelId, Label, Nanos, Scan, TimeRange, Window};

/// A folder of Parquet parts. Other programs may record into it and tidy it meanwhile.
///
/// Times are nanoseconds since the Unix epoch.
#[derive(Clone)]
pub struct Archive(archive::Archive);

impl Archive {
    /// Opens a folder that must exist.
    pub fn open(root: impl AsRef<Path>) -> Result<Self, Error> {
        Ok(Self(archive::Archive::open(root.as_ref(), Disk::default()).map_err(Cause::Disk)?))
    }

    /// Opens a folder, and creates it if it is missing.
    pub fn create(root: impl AsRef<Path>) -> Result<Self, Error> {
        Ok(Self(archive::Archive::create(root.as_ref(), Disk::default()).map_err(Cause::Disk)?))
    }

    /// Every channel that has a folder, in order.
    pub fn channels(&self) -> Result<Vec<ChannelId>, Error> {
        let readers = self.0.readers(&Selection::ALL).map_err(Cause::Disk)?;
        Ok(readers.iter().map(Reader::channel).collect())
    }

    /// The samples of one channel, in order and each once. Memory does not grow with the range.
    ///
    /// A file that cannot be used gives one error among the batches, and reading goes on:
    ///
    /// ```
    /// # let folder = tempfile::tempdir()?;
    /// let (archive, gauge) = (avdaq::Archive::open(&folder)?, avdaq::ChannelId::new(1, 8));
    /// archive.store(gauge, &Default::default(), [(10, 0.5), (20, 0.75), (30, 1.0)])?;
    /// std::fs::write(folder.path().join("asset001/1970-01-01/ch08/part-0002.parquet"), "")?;
    ///
    /// let mut samples = Vec::new();
    /// for batch in archive.read(gauge, ..=20)? {
    ///     match batch {
    ///         Ok(batch) => samples.extend(batch.volts()),
    ///         Err(error) => assert!(error.to_string().ends_with("it is empty (zero bytes)")),
    ///     }
    /// }
    /// assert_eq!(samples, [(10, 0.5), (20, 0.75)]);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn read(&self, id: ChannelId, times: impl RangeBounds<i64>) -> Result<Batches, Error> {
        let (asset, channels) = (Some(id.asset), Some(BTreeSet::from([id.channel])));
        let selection = Selection { asset, channels, range: time_range(times) };
        Ok(Batches(self.0.readers(&selection).map_err(Cause::Disk)?.pop()))
    }

    /// Stores times and volts, and returns how many the archive did not hold yet.
    ///
    /// When it returns, they outlive a power cut. After an error some may be stored, and the call
    /// can be made again. It writes a part each time the samples move to another five-minute
    /// window, so give it many at once, and in order.
    pub fn store(
        &self,
        id: ChannelId,
        calibration: &Calibration,
        samples: impl IntoIterator<Item = (i64, f64)>,
    ) -> Result<u64, Error> {
        // JSON has no NaN or infinity, and a part with such a calibration could not be read.
        let calibration = calibration.to_string().parse().map_err(|_| Cause::Calibration)?;
        let label =
            Label { channel: id, window: Window::DEFAULT, calibration: Arc::new(calibration) };
        let mut writer = ChannelWriter::open(&self.0, id).map_err(Cause::Disk)?;
        let (mut windows, mut stored) = (Windows::default(), 0);
        let mut store_closed = |windows: &mut Windows| {
            while let Some(filled) = windows.closed().pop_front() {
                stored += writer.store(&filled).map_err(Cause::Disk)?.samples;
            }
            Ok::<_, Cause>(())
        };
        let mut scan = Scan { first: 0, interval: 1, rate_hz: 0.0, sequence: 0, values: vec![0.0] };
        for (time, volts) in samples {
            (scan.first, scan.values[0]) = (time, volts);
            scan.check().map_err(|_| Cause::Time(time))?;
            windows.push(&label, &scan, 0);
            store_closed(&mut windows)?;
        }
        windows.close_all();
        store_closed(&mut windows)?;
        Ok(stored)
    }
}

impl fmt::Debug for Archive {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Archive").field(&self.0.root()).finish()
    }
}

fn time_range(times: impl RangeBounds<Nanos>) -> TimeRange {
    let start = match times.start_bound() {
        Bound::Included(&time) => time,
        Bound::Excluded(time) => time.saturating_add(1),
        Bound::Unbounded => 0,
    };
    let end = match times.end_bound() {
        Bound::Included(time) => time.saturating_add(1),
        Bound::Excluded(&time) => time,
        Bound::Unbounded => Nanos::MAX,
    };
    TimeRange { start: start.max(0), end: end.max(0) }
}

/// What [`Archive::read`] returns.
pub struct Batches(Option<Reader>);

impl Iterator for Batches {
    type Item = Result<Batch, Error>;

    fn next(&mut self) -> Option<Self::Item> {
        Some(self.0.as_mut()?.next()?.map(Batch).map_err(|error| Cause::Part(error).into()))
    }
}

impl fmt::Debug for Batches {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Batches").finish_non_exhaustive()
    }
}

/// One or more samples that share a calibration.
#[derive(Debug, Clone)]
pub struct Batch(model::Batch);

impl Batch {
    /// The calibration that they were stored with.
    pub fn calibration(&self) -> &Calibration {
        &self.0.calibration
    }

    /// Each time with its raw reading, which is NaN where the device skipped a sample.
    pub fn volts(&self) -> impl Iterator<Item = (i64, f64)> {
        self.0.samples.iter()
    }

    /// Each time with its value in the calibration's unit.
    pub fn calibrated(&self) -> impl Iterator<Item = (i64, f64)> {
        self.volts().map(|(time, volts)| (time, self.calibration().apply(volts)))
    }
}

/// Why a call failed, or why a file was left out. It names the file.
#[derive(Debug, thiserror::Error)]
#[error(transparent)]
pub struct Error(#[from] Cause);

impl Error {
    /// Whether another recorder has the channel.
    pub fn is_locked(&self) -> bool {
        matches!(&self.0, Cause::Disk(error) if Held::caused(&error.source))
    }
}

#[derive(Debug, thiserror::Error)]
enum Cause {
    #[error(transparent)]
    Disk(IoError),
    #[error(transparent)]
    Part(PartError),
    #[error("the time {0} lies outside the years 1970 to 2262")]
    Time(Nanos),
    #[error("the calibration has a number that is not finite")]
    Calibration,
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::{Curve, SECOND};

    const GAUGE: ChannelId = ChannelId::new(1, 8);

    #[test]
    fn every_kind_of_range_selects_what_it_says() {
        let folder = tempfile::tempdir().unwrap();
        let (archive, times) = (Archive::open(&folder).unwrap(), [0, 1, 400 * SECOND]);
        assert_eq!(archive.store(GAUGE, &<_>::default(), times.map(|t| (t, 0.5))).unwrap(), 3);
        assert_eq!(archive.channels().unwrap(), [GAUGE]);
        let bounds = [Nanos::MIN, 0, 1, 400 * SECOND, Nanos::MAX].into_iter();
        let bounds =
            bounds.flat_map(|t| [Bound::Included(t), Bound::Excluded(t), Bound::Unbounded]);
        for range in bounds.clone().flat_map(|start| bounds.clone().map(move |end| (start, end))) {
            let batches: Vec<_> = archive.read(GAUGE, range).unwrap().map(Result::unwrap).collect();
            let read = batches.iter().flat_map(Batch::volts).map(|(time, _)| time);
            assert!(read.eq(times.into_iter().filter(|time| range.contains(time))), "{range:?}");
        }
    }

    #[test]
    fn what_cannot_be_stored_is_refused() {
        let folder = tempfile::tempdir().unwrap();
        let archive = Archive::open(&folder).unwrap();
        let refusal = |curve, time| {
            let calibration = Calibration { curve, ..Calibration::default() };
            archive.store(GAUGE, &calibration, [(time, 0.5)]).unwrap_err()
        };
        assert!(refusal(Curve::Identity, -1).to_string().contains("1970"));
        assert!(refusal(Curve::Linear { a: f64::NAN, b: 0.0 }, 1).to_string().contains("finite"));
        let _recording = ChannelWriter::open(&archive.0, GAUGE).unwrap();
        assert!(refusal(Curve::Identity, 1).is_locked());
    }
}
