//! Arrow and Parquet, with nanosecond UTC timestamps and the units in the metadata.

use std::collections::{BTreeMap, HashMap};
use std::io::{self, BufWriter, Write};
use std::sync::Arc;

use arrow_array::{
    ArrayRef, Float64Array, Int64Array, RecordBatch, RecordBatchWriter, StringArray,
    TimestampNanosecondArray,
};
use arrow_ipc::writer::{FileWriter, StreamWriter};
use arrow_schema::{ArrowError, DataType, Field, Schema, SchemaRef};
use parquet::arrow::ArrowWriter;
use parquet::basic::{Compression, Encoding};
use parquet::file::metadata::KeyValue;
use parquet::file::properties::{EnabledStatistics, WriterProperties};

use crate::archive::part::column_order::declare_type_order;
use crate::export::options::{ExportFormat, ExportOptions, Shape, TimeStyle};
use crate::export::outline::Outline;
use crate::export::table::{self, CellType, Cells, Chunk, Heading, Rows, TIME_HEADING};
use crate::model::Nanos;

/// A row group is held in memory until it is this large.
const ROW_GROUP_BYTES: usize = 16 << 20;

pub(super) fn write(
    chunks: &mut dyn Iterator<Item = Chunk>,
    headings: &[Heading],
    outline: &Outline,
    options: &ExportOptions,
    out: &mut (dyn Write + Send),
) -> io::Result<()> {
    let schema = schema(headings, options.shape(), outline, options.time)?;
    let batches = chunks.map(|chunk| {
        let Rows { times, columns } = chunk.into_rows();
        let rows = times.len();
        let times = time_array(times, options.time, outline.origin);
        let others = columns.into_iter().map(|cells| array(cells, rows));
        RecordBatch::try_new(Arc::clone(&schema), [times].into_iter().chain(others).collect())
    });
    let mut out = BufWriter::with_capacity(256 << 10, out);
    match options.format {
        ExportFormat::Parquet => write_parquet(batches, &schema, options.time, &mut out),
        ExportFormat::ArrowFile => {
            FileWriter::try_new(&mut out, &schema).and_then(|w| write_batches(batches, w))
        }
        _ => StreamWriter::try_new(&mut out, &schema)
            .and_then(|writer| write_batches(batches, writer)),
    }
    .map_err(|error| match error {
        ArrowError::IoError(_, cause) => cause,
        other => io::Error::other(other),
    })?;
    out.flush()
}

fn schema(
    headings: &[Heading],
    shape: Shape,
    outline: &Outline,
    time: TimeStyle,
) -> io::Result<SchemaRef> {
    let time = Field::new(TIME_HEADING, time_array(Vec::new(), time, 0).data_type().clone(), false);
    let others = headings.iter().map(|Heading { name, kind, unit }| {
        let data_type = match kind {
            CellType::Text => DataType::Utf8,
            CellType::Number => DataType::Float64,
            CellType::Count => DataType::Int64,
        };
        let unit = unit.iter().map(|unit| ("unit".to_owned(), unit.clone()));
        Field::new(name, data_type, shape.wide).with_metadata(unit.collect::<HashMap<_, _>>())
    });
    let units = table::units(shape, outline).into_iter();
    let units: BTreeMap<_, _> = units.map(|(channel, unit)| (channel.to_string(), unit)).collect();
    let metadata = HashMap::from([("units".to_owned(), serde_json::to_string(&units)?)]);
    let fields: Vec<_> = [time].into_iter().chain(others).collect();
    Ok(Arc::new(Schema::new_with_metadata(fields, metadata)))
}

fn time_array(times: Vec<Nanos>, options: TimeStyle, origin: Nanos) -> ArrayRef {
    match options {
        TimeStyle::Rfc3339 | TimeStyle::Local => {
            Arc::new(TimestampNanosecondArray::from(times).with_timezone("UTC"))
        }
        TimeStyle::UnixNanos => Arc::new(Int64Array::from(times)),
        TimeStyle::Elapsed => Arc::new(Float64Array::from_iter_values(
            times.into_iter().map(|time| (time - origin) as f64 / 1e9),
        )),
    }
}

fn array(cells: Cells, rows: usize) -> ArrayRef {
    match cells {
        Cells::Text(text) => Arc::new(StringArray::new_repeated(text, rows)),
        Cells::Numbers(numbers) => Arc::new(Float64Array::from(numbers)),
        Cells::Counts(counts) => {
            Arc::new(Int64Array::from_iter(counts.into_iter().map(|c| c.map(u64::cast_signed))))
        }
    }
}

fn write_batches(
    mut batches: impl Iterator<Item = Result<RecordBatch, ArrowError>>,
    mut writer: impl RecordBatchWriter,
) -> Result<(), ArrowError> {
    batches.try_for_each(|batch| writer.write(&batch?))?;
    writer.close()
}

fn write_parquet(
    batches: impl Iterator<Item = Result<RecordBatch, ArrowError>>,
    schema: &SchemaRef,
    time: TimeStyle,
    out: &mut (impl Write + Send),
) -> Result<(), ArrowError> {
    // DuckDB shows these keys, and not the Arrow schema's.
    let keys = schema.metadata().iter().map(|(key, text)| KeyValue::new(key.clone(), text.clone()));
    let encoding =
        if time == TimeStyle::Elapsed { Encoding::PLAIN } else { Encoding::DELTA_BINARY_PACKED };
    let properties = WriterProperties::builder()
        .set_compression(Compression::ZSTD(Default::default()))
        .set_column_dictionary_enabled(TIME_HEADING.into(), false)
        .set_column_encoding(TIME_HEADING.into(), encoding)
        // Readers disagree on what the extremes of a column with NaN mean.
        .set_statistics_enabled(EnabledStatistics::None)
        .set_column_statistics_enabled(TIME_HEADING.into(), EnabledStatistics::Page)
        .set_column_statistics_enabled("channel".into(), EnabledStatistics::Page)
        .set_column_statistics_enabled("calibration_id".into(), EnabledStatistics::Page)
        .set_max_row_group_bytes(Some(ROW_GROUP_BYTES))
        .set_key_value_metadata(Some(keys.collect()))
        .build();
    let file = ParquetFile { out, held_back: None };
    let mut writer = ArrowWriter::try_new(file, Arc::clone(schema), Some(properties))?;
    for batch in batches {
        writer.write(&batch?)?;
    }
    writer.flush()?;

    writer.inner_mut().held_back = Some(Vec::new());
    let ParquetFile { out, held_back } = writer.into_inner()?;
    let mut file_end = held_back.unwrap_or_default();
    declare_type_order(&mut file_end, schema.fields().len())?;
    Ok(out.write_all(&file_end)?)
}

/// Passes the row groups on, and can hold back the footer, which has to be changed.
struct ParquetFile<W> {
    out: W,
    held_back: Option<Vec<u8>>,
}

impl<W: Write> Write for ParquetFile<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        match &mut self.held_back {
            Some(held_back) => held_back.write(bytes),
            None => self.out.write(bytes),
        }
    }

    fn flush(&mut self) -> io::Result<()> {
        self.out.flush()
    }
}
