//! An export as rows and columns, before any format has been chosen.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::block::{Block, Content};
use super::options::Shape;
use super::outline::Outline;
use super::row_ends::RowEnds;
use crate::model::{Batch, Calibration, Channel, Nanos, Values};
use crate::signal::{Bucket, calibrate};

/// What a chunk takes as text, roughly: it should stay in a core's cache while it is formatted.
pub(super) const CHUNK_BYTES: usize = 384 << 10;
pub(super) const TIME_HEADING: &str = "timestamp";
const VOLTS: &str = "V";

type Statistic = fn(&Bucket) -> f64;

/// The statistics of a bucket, in the order of their columns.
pub(super) const STATISTICS: [(&str, Statistic); 4] =
    [("min", |b| b.min), ("max", |b| b.max), ("mean", |b| b.mean), ("rms", |b| b.rms)];

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum CellType {
    Text,
    Number,
    Count,
}

#[derive(Debug, Clone)]
pub(super) struct Heading {
    pub name: String,
    pub kind: CellType,
    pub unit: Option<String>,
}

/// The unit of each channel that has one. Where it changes within the export, all are named.
pub(super) fn units(shape: Shape, outline: &Outline) -> BTreeMap<Channel, String> {
    let named = outline.units.iter().map(|(&channel, units)| {
        let units: Vec<_> = units.iter().map(String::as_str).collect();
        (channel, if shape.raw { VOLTS.to_owned() } else { units.join(" or ") })
    });
    named.filter(|(_, unit)| !unit.is_empty()).collect()
}

/// The columns after the time.
pub(super) fn headings(shape: Shape, outline: &Outline) -> Vec<Heading> {
    let units = units(shape, outline);
    let plain = |name: &str, kind| Heading { name: name.to_owned(), kind, unit: None };
    let number = |name: &str, unit: Option<&str>| Heading {
        unit: unit.map(str::to_owned),
        ..plain(name, CellType::Number)
    };
    let channels = outline.units.keys().map(|channel| (channel, units.get(channel).map(|u| &**u)));
    let shared = channels.clone().map(|(_, unit)| unit).reduce(|a, b| a.filter(|_| a == b));
    let shared = shared.flatten();
    match (shape.wide, shape.every) {
        (false, None) => vec![
            plain("channel", CellType::Text),
            number("raw_value", Some(VOLTS)),
            number("calibrated_value", shared),
            plain("calibration_id", CellType::Text),
        ],
        (false, Some(_)) => [plain("channel", CellType::Text), plain("count", CellType::Count)]
            .into_iter()
            .chain(STATISTICS.map(|(name, _)| number(name, shared)))
            .collect(),
        (true, None) => channels
            .map(|(channel, unit)| match unit.filter(|_| !shape.raw) {
                Some(shown) => number(&format!("{channel} ({shown})"), unit),
                None => number(&channel.to_string(), unit),
            })
            .collect(),
        (true, Some(_)) => channels
            .flat_map(|(channel, unit)| {
                let numbers =
                    STATISTICS.map(|(name, _)| number(&format!("{channel} {name}"), unit));
                numbers.into_iter().chain([plain(&format!("{channel} count"), CellType::Count)])
            })
            .collect(),
    }
}

/// The cells of one column. `None` is an empty cell.
#[derive(Debug)]
pub(super) enum Cells {
    /// The same in every row.
    Text(String),
    Numbers(Vec<Option<f64>>),
    Counts(Vec<Option<u64>>),
}

#[derive(Debug)]
pub(super) struct Rows {
    pub times: Vec<Nanos>,
    pub columns: Vec<Cells>,
}

impl Rows {
    pub fn of_samples(
        channel: Channel,
        volts: Values<'_>,
        calibration: &Calibration,
        times: Vec<Nanos>,
    ) -> Self {
        let columns = vec![
            Cells::Text(channel.to_string()),
            Cells::Numbers(volts.iter().map(Some).collect()),
            Cells::Numbers(calibrate(volts, calibration).map(Some).collect()),
            Cells::Text(calibration.name().to_owned()),
        ];
        Self { times, columns }
    }

    fn split_off(&mut self, at: usize) -> Self {
        let columns = self.columns.iter_mut().map(|cells| match cells {
            Cells::Text(text) => Cells::Text(text.clone()),
            Cells::Numbers(numbers) => Cells::Numbers(numbers.split_off(at)),
            Cells::Counts(counts) => Cells::Counts(counts.split_off(at)),
        });
        Self { columns: columns.collect(), times: self.times.split_off(at) }
    }
}

/// As many rows as are encoded in one go.
pub(super) enum Chunk {
    /// Five-column rows that are still runs and codes. The chunks of a batch share `row_ends`.
    Samples {
        channel: Channel,
        batch: Batch,
        row_ends: Arc<RowEnds>,
    },
    Rows(Rows),
}

impl Chunk {
    /// The chunks of a block in an export that is not wide.
    pub fn all_of(Block { channel, content }: Block) -> Vec<Self> {
        match content {
            Content::Samples(batch) => {
                let row_ends = Arc::new(RowEnds::new(&batch));
                let rows = CHUNK_BYTES.div_ceil(90 + batch.calibration.name().len());
                let chunk = |samples| {
                    let batch = Batch { samples, ..batch.clone() };
                    Self::Samples { channel, batch, row_ends: Arc::clone(&row_ends) }
                };
                batch.samples.chunks(rows).map(chunk).collect()
            }
            Content::Buckets(buckets) => vec![Self::of_buckets(channel, &buckets)],
        }
    }

    fn of_buckets(channel: Channel, buckets: &[Bucket]) -> Self {
        let counts = Cells::Counts(buckets.iter().map(|bucket| Some(bucket.count)).collect());
        let numbers = STATISTICS
            .map(|(_, get)| Cells::Numbers(buckets.iter().map(|b| Some(get(b))).collect()));
        Self::Rows(Rows {
            times: buckets.iter().map(|bucket| bucket.start).collect(),
            columns: [Cells::Text(channel.to_string()), counts]
                .into_iter()
                .chain(numbers)
                .collect(),
        })
    }

    pub fn len(&self) -> usize {
        match self {
            Self::Samples { batch, .. } => batch.samples.len(),
            Self::Rows(rows) => rows.times.len(),
        }
    }

    /// Keeps the first `at` rows, and returns the others.
    pub fn split_off(&mut self, at: usize) -> Self {
        match self {
            Self::Samples { channel, batch, row_ends } => {
                let mut rest = batch.clone();
                batch.samples = rest.samples.take_front(at);
                Self::Samples { channel: *channel, batch: rest, row_ends: Arc::clone(row_ends) }
            }
            Self::Rows(rows) => Self::Rows(rows.split_off(at)),
        }
    }

    pub fn into_rows(self) -> Rows {
        match self {
            Self::Samples { channel, batch: Batch { samples, calibration, .. }, .. } => {
                Rows::of_samples(channel, samples.values(), &calibration, samples.times().collect())
            }
            Self::Rows(rows) => rows,
        }
    }
}
