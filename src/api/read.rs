//! Samples out of an archive.

use std::collections::BTreeSet;
use std::fmt;
use std::ops::RangeBounds;

use crate::archive::read::Reader;
use crate::archive::{Archive, Error, ErrorKind, Selection};
use crate::job::Job;
use crate::model::{Batch, Calibration, ChannelId, TimeRange};
use crate::signal::calibrate;

impl Archive {
    /// Every channel that has a folder, in order.
    pub fn channels(&self) -> Result<Vec<ChannelId>, Error> {
        let readers = self.readers(&Selection::ALL)?;
        Ok(readers.iter().map(Reader::channel).collect())
    }

    /// The samples of one channel, in order and each once. Memory does not grow with the range.
    /// Those that a note excludes are left out.
    ///
    /// If two recordings [overlap](crate::ErrorKind::Overlap), or a correction is unfinished, an
    /// error follows the last batch.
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
    ///         Err(error) => assert_eq!(error.kind(), avdaq::ErrorKind::Damaged),
    ///     }
    /// }
    /// assert_eq!(samples, [(10, 0.5), (20, 0.75)]);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn read(&self, id: ChannelId, times: impl RangeBounds<i64>) -> Result<Batches, Error> {
        let (asset, channels) = (Some(id.asset), Some(BTreeSet::from([id.channel])));
        let selection = Selection { asset, channels, range: TimeRange::from_bounds(times) };
        let job = Job::new(self, selection);
        let unfinished = job.log.unfinished_in(&job.selection);
        let unfinished = unfinished.map(|it| Error::new(ErrorKind::Misplaced, it.unfinished()));
        let problems = job.log.unreadable().map(Error::from).chain(unfinished).collect();
        Ok(Batches { reader: job.archive.readers(&job.selection)?.pop(), problems })
    }
}

/// What [`Archive::read`] returns.
pub struct Batches {
    reader: Option<Reader>,
    /// What is amiss with the archive's corrections.
    problems: Vec<Error>,
}

impl Iterator for Batches {
    type Item = Result<Batch, Error>;

    fn next(&mut self) -> Option<Self::Item> {
        let read = self.reader.as_mut().and_then(Iterator::next);
        read.map(|read| Ok(read?)).or_else(|| self.problems.pop().map(Err))
    }
}

impl fmt::Debug for Batches {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Batches").finish_non_exhaustive()
    }
}

impl Batch {
    /// The calibration that they were stored with.
    pub fn calibration(&self) -> &Calibration {
        &self.calibration
    }

    /// Each time with its raw reading, which is NaN where the device skipped a sample.
    pub fn volts(&self) -> impl Iterator<Item = (i64, f64)> {
        self.samples.iter()
    }

    /// Each time with its value in the calibration's unit.
    pub fn calibrated(&self) -> impl Iterator<Item = (i64, f64)> {
        self.samples.times().zip(calibrate(self.samples.values(), &self.calibration))
    }
}
