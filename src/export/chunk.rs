//! A table's rows, as many as are encoded in one go.
//!
//! A row for each sample stays as runs and codes until someone wants its arrays. The text writer
//! never does, and that short cut is most of its speed.

use std::sync::{Arc, OnceLock};

use arrow_array::{
    Array, ArrayRef, Float64Array, RecordBatch, StringArray, TimestampNanosecondArray,
};
use arrow_schema::SchemaRef;

use super::schema::{NAME, UTC};
use super::times::first_time;
use crate::model::{Batch, Channel, Nanos, Values};
use crate::signal::calibrated_copy;
use crate::signal::filter::FilteredBatch;

/// What a chunk takes as text, roughly: it should stay in a core's cache while it is formatted.
pub(super) const CHUNK_BYTES: usize = 384 << 10;

/// How many rows go into a chunk, if each takes `text_bytes` as text.
pub(super) fn rows_in_chunk(text_bytes: usize, is_text: bool) -> usize {
    // Binary rows are smaller, and each record batch costs its reader some work.
    CHUNK_BYTES.div_ceil(text_bytes) * if is_text { 1 } else { 4 }
}

pub(super) enum Chunk {
    Samples(SampleChunk),
    Batch(RecordBatch),
}

impl Chunk {
    pub fn len(&self) -> usize {
        match self {
            Self::Samples(chunk) => chunk.batch.samples.len(),
            Self::Batch(batch) => batch.num_rows(),
        }
    }

    pub fn first_time(&self) -> Option<Nanos> {
        match self {
            Self::Samples(chunk) => chunk.batch.samples.first().map(|(time, _)| time),
            Self::Batch(batch) => first_time(batch),
        }
    }

    /// Keeps the first `at` rows, and returns the others.
    pub fn split_off(&mut self, at: usize) -> Self {
        match self {
            Self::Samples(chunk) => {
                let front = chunk.take_front(at);
                Self::Samples(std::mem::replace(chunk, front))
            }
            Self::Batch(batch) => {
                let rest = batch.slice(at, batch.num_rows() - at);
                *batch = batch.slice(0, at);
                Self::Batch(rest)
            }
        }
    }
}

/// A row for each sample, still as runs and codes.
pub(super) struct SampleChunk {
    pub channel: Channel,
    pub batch: Batch,
    /// The same rows, if they have filtered values.
    filtered: Option<FilteredBatch>,
    pub row_ends: Arc<RowEnds>,
}

impl SampleChunk {
    pub fn new(channel: Channel, batch: Batch) -> Self {
        Self { channel, row_ends: Arc::new(RowEnds::new(&batch)), batch, filtered: None }
    }

    pub fn with_filtered(
        channel: Channel,
        filtered: FilteredBatch,
        row_ends: Arc<RowEnds>,
    ) -> Self {
        Self { channel, batch: filtered.raw.clone(), filtered: Some(filtered), row_ends }
    }

    pub fn filtered(&self) -> Option<&[f64]> {
        self.filtered.as_ref().map(FilteredBatch::values)
    }

    pub fn name(&self) -> Option<&str> {
        self.batch.sensor.name.as_deref()
    }

    /// Removes and returns the first `count` rows.
    pub fn take_front(&mut self, count: usize) -> Self {
        Self {
            channel: self.channel,
            batch: Batch { samples: self.batch.samples.take_front(count), ..self.batch.clone() },
            filtered: self.filtered.as_mut().map(|batch| batch.take_front(count)),
            row_ends: Arc::clone(&self.row_ends),
        }
    }
}

/// Turns the chunks of one table into record batches.
pub(super) struct BatchMaker {
    schema: SchemaRef,
    channels: RepeatedText,
    calibrations: RepeatedText,
    /// `None` if the table has no column for the sensor's name.
    names: Option<RepeatedText>,
}

impl BatchMaker {
    pub fn new(schema: &SchemaRef) -> Self {
        Self {
            schema: Arc::clone(schema),
            channels: RepeatedText::default(),
            calibrations: RepeatedText::default(),
            names: schema.column_with_name(NAME).map(|_| RepeatedText::default()),
        }
    }

    pub fn batch(&mut self, chunk: Chunk) -> RecordBatch {
        match chunk {
            Chunk::Samples(chunk) => self.of_samples(chunk)(),
            Chunk::Batch(batch) => batch,
        }
    }

    /// Returns most of the work, which any thread can do.
    pub fn of_samples(
        &mut self,
        chunk: SampleChunk,
    ) -> impl FnOnce() -> RecordBatch + Send + use<> {
        let (schema, rows) = (Arc::clone(&self.schema), chunk.batch.samples.len());
        let channels = self.channels.array(Some(&chunk.channel.to_string()), rows);
        let calibrations = self.calibrations.array(Some(chunk.batch.calibration.name()), rows);
        let names = self.names.as_mut().map(|names| names.array(chunk.name(), rows));
        move || {
            let Batch { samples, calibration, .. } = &chunk.batch;
            let (mut times, mut volts) = (Vec::new(), Vec::new());
            samples.append_times_to(&mut times);
            samples.values().append_to(&mut volts);
            let calibrated = (!calibration.is_identity())
                .then(|| number_array(calibrated_copy(&volts, calibration)));
            let volts = number_array(volts);
            let calibrated = calibrated.unwrap_or(Arc::clone(&volts));
            let mut columns = vec![time_array(times), channels, volts, calibrated, calibrations];
            columns.extend(chunk.filtered().map(finite_array).into_iter().chain(names));
            record_batch(&schema, columns)
        }
    }
}

/// For `columns` that were made for `schema`.
pub(crate) fn record_batch(schema: &SchemaRef, columns: Vec<ArrayRef>) -> RecordBatch {
    RecordBatch::try_new(Arc::clone(schema), columns).expect("the columns fit their schema")
}

pub(super) fn time_array(times: Vec<Nanos>) -> ArrayRef {
    Arc::new(TimestampNanosecondArray::from(times).with_timezone(UTC))
}

pub(super) fn number_array(numbers: impl Into<Float64Array>) -> ArrayRef {
    Arc::new(numbers.into())
}

/// A cell is empty where its number is not finite.
fn finite_array(numbers: &[f64]) -> ArrayRef {
    // With no early way out, the compiler makes a vector loop of it.
    if numbers.iter().fold(true, |are_finite, number| are_finite & number.is_finite()) {
        return number_array(numbers.to_vec());
    }
    let cells = numbers.iter().map(|&number| number.is_finite().then_some(number));
    number_array(Float64Array::from_iter(cells))
}

/// A column that has one text for many batches, which all share one array.
#[derive(Default)]
pub(super) struct RepeatedText(Option<StringArray>);

impl RepeatedText {
    pub fn array(&mut self, text: Option<&str>, rows: usize) -> ArrayRef {
        self.0.take_if(|array| array.len() < rows || array.iter().next() != Some(text));
        let new = || match text {
            Some(text) => StringArray::new_repeated(text, rows),
            None => StringArray::new_null(rows),
        };
        Arc::new(self.0.get_or_insert_with(new).slice(0, rows))
    }
}

/// What follows the time in a row of text, for each entry in the dictionary of one batch. The first
/// chunk to ask makes it.
pub(super) struct RowEnds(pub OnceLock<Option<RowEndTable>>);

/// Copying a size that the compiler knows is several times faster than copying the exact length.
pub(super) enum RowEndTable {
    Short(Vec<RowEnd<64>>),
    Medium(Vec<RowEnd<128>>),
    Long(Vec<RowEnd<256>>),
}

/// The text, then padding, and in the last byte the length of the text.
#[repr(align(64))]
pub(super) struct RowEnd<const N: usize>([u8; N]);

impl<const N: usize> RowEnd<N> {
    /// `None` if `text` does not fit.
    pub fn new(text: &[u8]) -> Option<Self> {
        let mut padded = [text.len() as u8; N];
        padded[..N - 1].get_mut(..text.len())?.copy_from_slice(text);
        Some(Self(padded))
    }

    /// Touches `N` bytes, and returns the length of the text.
    #[inline(always)]
    pub fn write(&self, out: &mut [u8]) -> usize {
        out[..N].copy_from_slice(&self.0);
        usize::from(self.0[N - 1])
    }
}

impl RowEnds {
    /// Whether it is known that there will be no table.
    pub fn is_declined(&self) -> bool {
        matches!(self.0.get(), Some(None))
    }

    pub fn new(batch: &Batch) -> Self {
        match batch.samples.values() {
            Values::Coded { dictionary, codes } if codes.len() >= 2 * dictionary.len() => {
                Self(OnceLock::new())
            }
            _ => Self(OnceLock::from(None)),
        }
    }
}
