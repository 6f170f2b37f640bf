//! A selection of an archive, and the jobs that run on one.

use std::fmt;
use std::io;
use std::num::NonZeroUsize;
use std::ops::RangeBounds;

use crate::archive::{Archive, Error, Selection};
use crate::export::{self, ExportOptions, ExportReport, ExportSink};
use crate::inspect::gaps::{self, GapReport, Irregularity};
use crate::inspect::ls::{self, Grouping, PartGroup};
use crate::model::{Asset, Channel, ChannelId, Progress, TimeRange};
use crate::upkeep::{self, Finding, UpkeepOptions};

impl Archive {
    /// Selects everything. Narrow the [`Query`], and then run a job on it.
    pub fn select(&self) -> Query<'_> {
        Query {
            archive: self,
            selection: Selection::ALL,
            progress: &|_, _| {},
            threads: None,
            since_first_sample: false,
        }
    }
}

/// Some samples of an archive. Nothing is read until a job runs.
///
/// Every job goes on past a file that it cannot use, and reports it. No job's memory grows with
/// the range.
///
/// ```
/// use avdaq::{Archive, Asset, Channel, ChannelId, Grouping};
///
/// # let folder = tempfile::tempdir()?;
/// let archive = Archive::open(&folder)?;
/// for channel in [8, 9, 10] {
///     archive.store(ChannelId::new(1, channel), &Default::default(), [(10, 0.5)])?;
/// }
///
/// let query = archive.select().asset(Asset(1)).channels([Channel(8), Channel(10)]).times(..20);
/// assert_eq!(query.list(Grouping::Channel)?.count(), 2);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone)]
#[must_use]
pub struct Query<'a> {
    archive: &'a Archive,
    selection: Selection,
    progress: Progress<'a>,
    threads: Option<NonZeroUsize>,
    since_first_sample: bool,
}

impl<'a> Query<'a> {
    /// Selects only this asset.
    pub fn asset(mut self, asset: Asset) -> Self {
        self.selection.asset = Some(asset);
        self
    }

    /// Selects only these channels. A job reports each of them that has no samples.
    pub fn channels(mut self, channels: impl IntoIterator<Item = Channel>) -> Self {
        self.selection.channels = Some(channels.into_iter().collect());
        self
    }

    /// Selects only these times.
    pub fn times(mut self, times: impl RangeBounds<i64>) -> Self {
        self.selection.range = TimeRange::from_bounds(times);
        self
    }

    /// Has a job tell `progress` how much it has done, and how much there is in all.
    pub fn on_progress(mut self, progress: &'a (dyn Fn(u64, u64) + Sync)) -> Self {
        self.progress = progress;
        self
    }

    /// Has [`Self::gaps`] pass over the time before a channel was first recorded.
    pub fn since_first_sample(mut self) -> Self {
        self.since_first_sample = true;
        self
    }

    /// Limits the threads of [`Self::verify`].
    pub fn threads(mut self, threads: NonZeroUsize) -> Self {
        self.threads = Some(threads);
        self
    }

    /// Writes the samples of one asset as a table. `sink` can be any writer.
    ///
    /// ```
    /// use avdaq::{Calibration, ExportOptions, TimeStyle};
    ///
    /// # let folder = tempfile::tempdir()?;
    /// # let archive = avdaq::Archive::open(&folder)?;
    /// # let gauge = avdaq::ChannelId::new(1, 8);
    /// let calibration = Calibration::linear(70.0, -9.0).with_unit("kPa");
    /// archive.store(gauge, &calibration, [(10, 0.5), (20, 1.5)])?;
    ///
    /// let mut options = ExportOptions::default();
    /// options.wide = true;
    /// options.time = TimeStyle::UnixNanos;
    /// let mut csv = Vec::new();
    /// let report = archive.select().export(&options, &mut csv)?;
    ///
    /// assert_eq!(String::from_utf8(csv)?, "timestamp,ch08 (kPa)\n10,26\n20,96\n");
    /// assert_eq!(report.rows, 2);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn export(
        &self,
        options: &ExportOptions,
        sink: &mut dyn ExportSink,
    ) -> Result<ExportReport, Error> {
        export::export(self.archive, &self.selection, options, sink, self.progress)
    }

    /// Counts the parts that reach into the selection, by their footers alone.
    ///
    /// A file that cannot be used gives one error among the groups.
    ///
    /// ```
    /// # let folder = tempfile::tempdir()?;
    /// # let archive = avdaq::Archive::open(&folder)?;
    /// # let gauge = avdaq::ChannelId::new(1, 8);
    /// archive.store(gauge, &Default::default(), [(10, 0.5), (20, 1.5)])?;
    ///
    /// let groups = archive.select().list(avdaq::Grouping::Day)?;
    /// let groups = groups.collect::<Result<Vec<_>, _>>()?;
    ///
    /// assert_eq!((groups[0].channel, groups[0].rows), (gauge, 2));
    /// assert_eq!(groups[0].times(), Some(10..21));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn list(
        &self,
        grouping: Grouping,
    ) -> Result<impl Iterator<Item = Result<PartGroup, Error>> + use<'a>, Error> {
        let folders = self.archive.through_index().folders_to_read(&self.selection)?;
        Ok(ls::list(folders, self.selection.range, grouping, self.progress))
    }

    /// Gives `found` each stretch that is missing, skipped or stored twice, by channel and time.
    ///
    /// Unless channels are selected, those with data on the archive's last seven recorded days are
    /// checked too, so that one which has stopped is noticed.
    ///
    /// ```
    /// # let folder = tempfile::tempdir()?;
    /// # let archive = avdaq::Archive::open(&folder)?;
    /// # let gauge = avdaq::ChannelId::new(1, 8);
    /// let times = (0..100).chain(150..250).map(|step| step * 1_000_000);
    /// archive.store(gauge, &Default::default(), times.map(|time| (time, 0.5)))?;
    ///
    /// let mut gaps = Vec::new();
    /// let report = archive.select().gaps(|_channel, gap| {
    ///     gaps.push(gap.times());
    ///     Ok(())
    /// })?;
    ///
    /// assert_eq!(gaps, [100_000_000..150_000_000]);
    /// assert_eq!(report.coverage[&gauge].percent(), 80.0);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn gaps(
        &self,
        mut found: impl FnMut(ChannelId, Irregularity) -> io::Result<()>,
    ) -> Result<GapReport, Error> {
        gaps::find(
            self.archive,
            &self.selection,
            self.since_first_sample,
            self.progress,
            &mut found,
        )
    }

    /// Reads every selected part whole, and reports what is wrong. It changes nothing.
    ///
    /// ```
    /// # let folder = tempfile::tempdir()?;
    /// # let archive = avdaq::Archive::open(&folder)?;
    /// # let gauge = avdaq::ChannelId::new(1, 8);
    /// archive.store(gauge, &Default::default(), [(1_790_164_800_000_000_000, 0.5)])?;
    /// let part = archive.root().join("asset001/2026-09-23/ch08/part-0001.parquet");
    /// std::fs::write(&part, "cut short")?;
    ///
    /// let report = archive.select().verify()?;
    ///
    /// let problem = report.findings.iter().find(|finding| finding.attention).unwrap();
    /// assert_eq!((problem.kind, &problem.path), (avdaq::FindingKind::Damaged, &part));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn verify(&self) -> Result<VerifyReport, Error> {
        let Self { archive, ref selection, progress, threads, .. } = *self;
        let options = UpkeepOptions { selection, dry_run: true, jobs: threads, progress };
        let report = upkeep::verify(archive, options)?;
        Ok(VerifyReport {
            files: report.before.files,
            rows: report.before.rows,
            bytes: report.before.bytes,
            conflicts: report.conflicts,
            findings: report.findings,
        })
    }
}

impl fmt::Debug for Query<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = f.debug_struct("Query");
        fields.field("archive", self.archive).field("selection", &self.selection);
        fields.finish_non_exhaustive()
    }
}

/// What [`Query::verify`] found.
#[derive(Debug)]
#[non_exhaustive]
pub struct VerifyReport {
    /// How many readable parts the visited folders hold.
    pub files: u64,
    /// Their rows.
    pub rows: u64,
    /// Their size.
    pub bytes: u64,
    /// How many rows have the time of the row before, and another value.
    pub conflicts: u64,
    /// What is not as it should be, by path.
    pub findings: Vec<Finding>,
}
