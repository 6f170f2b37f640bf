//! The jobs that give Rust values instead of a table. They cannot be asked of a box.

use std::collections::BTreeMap;
use std::io;

use super::query::{LiveFrames, Query, SourceKind};
use crate::archive::Error;
use crate::inspect::gaps::{self, Found, GapOptions, GapReport, Irregularity};
use crate::inspect::ls::{self, Grouping, PartGroup};
use crate::job::{Job, Notice};
use crate::model::ChannelId;
use crate::upkeep::{self, Finding, UpkeepOptions};

impl<'a> Query<'a> {
    /// Counts the parts that reach into the selection, by their footers alone.
    ///
    /// A file that cannot be used gives one error among the groups. [`listing`](Self::listing)
    /// gives a table instead, and works for any source.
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
        let job = self.job_here()?;
        let lost = job.monitor.notices.take().into_iter().filter_map(|mut it| it.take_error());
        Ok(lost.map(Err).chain(ls::list(&job, grouping)?))
    }

    /// Gives `found` each stretch that is missing, skipped or stored twice, by channel and time.
    ///
    /// Unless channels are selected, those with data on the archive's last seven recorded days are
    /// checked too, so that one which has stopped is noticed.
    /// [`irregularities`](Self::irregularities) gives a table instead, and works for any source.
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
        let (job, mut coverage) = (self.job_here()?, BTreeMap::new());
        for result in gaps::find(&job, &self.gap_options(&GapOptions::default()))? {
            match result? {
                (id, Found::Irregularity(it)) => found(id, it).map_err(Error::output)?,
                (id, Found::Coverage(checked, _)) => _ = coverage.insert(id, checked),
            }
        }
        let skipped =
            job.monitor.notices.take().iter_mut().filter_map(Notice::take_error).collect();
        Ok(GapReport { coverage, skipped })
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
        let job = self.job_here()?;
        let (selection, progress) = (&job.selection, job.monitor.progress);
        let options = UpkeepOptions { selection, dry_run: true, jobs: self.threads, progress };
        let report = upkeep::verify(&job.archive, options)?;
        job.archive.check_server()?;
        Ok(VerifyReport {
            files: report.before.files,
            rows: report.before.rows,
            bytes: report.before.bytes,
            conflicts: report.conflicts,
            findings: report.findings,
        })
    }

    fn job_here(&self) -> Result<Job<'a>, Error> {
        match &self.source {
            SourceKind::Archive { archive, .. } => Ok(Job::new(archive, self.order()?)),
            SourceKind::Box(_) => Err(Error::invalid_input("a box gives only tables and frames")),
            SourceKind::Live(_) => Err(LiveFrames::refusal()),
        }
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
