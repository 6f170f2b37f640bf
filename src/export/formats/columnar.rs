//! Arrow and Parquet, with nanosecond UTC timestamps and the units in the metadata.

use std::collections::{BTreeMap, HashMap};
use std::io::{self, BufWriter, Write};
use std::sync::Arc;

use arrow_array::builder::{ListBuilder, StringBuilder};
use arrow_array::types::Float64Type;
use arrow_array::{
    Array, ArrayRef, Float64Array, Int64Array, ListArray, RecordBatch, RecordBatchWriter,
    StringArray, TimestampNanosecondArray,
};
use arrow_ipc::writer::{FileWriter, StreamWriter};
use arrow_schema::{ArrowError, DataType, Field, Schema, SchemaRef};
use parquet::arrow::ArrowWriter;
use parquet::basic::{Compression, Encoding};
use parquet::file::metadata::KeyValue;
use parquet::file::properties::{EnabledStatistics, WriterProperties};

use crate::archive::part::column_order::declare_type_order;
use crate::export::chunk::Chunk;
use crate::export::options::{ExportFormat, ExportOptions, TimeStyle};
use crate::export::table::{CellType, Cells, Heading, Rows, TableHead};
use crate::model::{Channel, Nanos};

/// A row group is held in memory until it is this large.
const ROW_GROUP_BYTES: usize = 16 << 20;

pub(super) fn write(
    chunks: &mut dyn Iterator<Item = Chunk>,
    head: &TableHead,
    options: &ExportOptions,
    out: &mut (dyn Write + Send),
) -> io::Result<()> {
    let schema = schema(head, options.time)?;
    let mut repeated = vec![RepeatedText::default(); head.headings.len()];
    let batches = chunks.map(|chunk| {
        let Rows { count, columns } = chunk.into_rows();
        let arrays = columns.into_iter().zip(&mut repeated).map(|(cells, repeated)| match cells {
            Cells::Text(text) => repeated.array(text, count),
            cells => array(cells, count, options.time, head.origin),
        });
        RecordBatch::try_new(Arc::clone(&schema), arrays.collect())
    });
    let mut out = BufWriter::with_capacity(256 << 10, out);
    match options.format {
        ExportFormat::Parquet => write_parquet(batches, &schema, head, options.time, &mut out),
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

fn schema(head: &TableHead, time: TimeStyle) -> io::Result<SchemaRef> {
    let fields = head.headings.iter().map(|Heading { name, kind, unit, may_be_empty, .. }| {
        let data_type = match kind {
            CellType::Time => time_array(Vec::new(), time, 0).data_type().clone(),
            CellType::Text => DataType::Utf8,
            CellType::Number => DataType::Float64,
            CellType::Count => DataType::Int64,
            CellType::NumberList => DataType::new_list(DataType::Float64, true),
            CellType::WordList => DataType::new_list(DataType::Utf8, true),
        };
        let unit = unit.iter().map(|unit| ("unit".to_owned(), unit.clone()));
        Field::new(name, data_type, *may_be_empty).with_metadata(unit.collect::<HashMap<_, _>>())
    });
    let by_name = |by_channel: &BTreeMap<Channel, String>| {
        let named = by_channel.iter().map(|(channel, text)| (channel.to_string(), text));
        serde_json::to_string(&named.collect::<BTreeMap<_, _>>())
    };
    let mut metadata = HashMap::from([("units".to_owned(), by_name(&head.units)?)]);
    if !head.notes.filters.is_empty() {
        metadata.insert("filters".to_owned(), by_name(&head.notes.filters)?);
    }
    metadata.extend(head.notes.settings.clone().map(|flags| ("settings".to_owned(), flags)));
    Ok(Arc::new(Schema::new_with_metadata(fields.collect::<Vec<_>>(), metadata)))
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

fn array(cells: Cells, rows: usize, time: TimeStyle, origin: Nanos) -> ArrayRef {
    match cells {
        Cells::Times(times) => time_array(times, time, origin),
        Cells::Text(text) => Arc::new(StringArray::new_repeated(text, rows)),
        Cells::Texts(texts) => Arc::new(StringArray::from(texts)),
        Cells::Numbers(numbers) => Arc::new(Float64Array::from(numbers)),
        Cells::FiniteNumbers(numbers) if numbers.iter().all(|number| number.is_finite()) => {
            Arc::new(Float64Array::from(numbers))
        }
        Cells::FiniteNumbers(numbers) => {
            let numbers = numbers.into_iter().map(|number| number.is_finite().then_some(number));
            Arc::new(Float64Array::from_iter(numbers))
        }
        Cells::OptionalNumbers(numbers) => Arc::new(Float64Array::from(numbers)),
        Cells::Counts(counts) => {
            Arc::new(Int64Array::from_iter(counts.into_iter().map(|c| c.map(u64::cast_signed))))
        }
        Cells::NumberLists(lists) => {
            let lists = lists.into_iter().map(|list| Some(list?.into_iter().map(Some)));
            Arc::new(ListArray::from_iter_primitive::<Float64Type, _, _>(lists))
        }
        Cells::WordLists(lists) => {
            let mut builder = ListBuilder::new(StringBuilder::new());
            builder.extend(lists.into_iter().map(|words| Some(words.into_iter().map(Some))));
            Arc::new(builder.finish())
        }
    }
}

/// The latest array of a column that has one text for many chunks.
#[derive(Clone, Default)]
struct RepeatedText(Option<(String, StringArray)>);

impl RepeatedText {
    fn array(&mut self, text: String, rows: usize) -> ArrayRef {
        self.0.take_if(|(latest, array)| *latest != text || array.len() != rows);
        let new = || (text.clone(), StringArray::new_repeated(&text, rows));
        Arc::new(self.0.get_or_insert_with(new).1.clone())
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
    head: &TableHead,
    time: TimeStyle,
    out: &mut (impl Write + Send),
) -> Result<(), ArrowError> {
    // DuckDB shows these keys, and not the Arrow schema's.
    let keys = schema.metadata().iter().map(|(key, text)| KeyValue::new(key.clone(), text.clone()));
    let encoding =
        if time == TimeStyle::Elapsed { Encoding::PLAIN } else { Encoding::DELTA_BINARY_PACKED };
    let mut properties = WriterProperties::builder()
        .set_compression(Compression::ZSTD(Default::default()))
        // Readers disagree on what the extremes of a column with NaN mean.
        .set_statistics_enabled(EnabledStatistics::None)
        .set_max_row_group_bytes(Some(ROW_GROUP_BYTES))
        .set_key_value_metadata(Some(keys.collect()));
    for Heading { name, kind, .. } in &head.headings {
        let column = || name.as_str().into();
        if *kind == CellType::Time {
            properties = properties
                .set_column_dictionary_enabled(column(), false)
                .set_column_encoding(column(), encoding);
        }
        if matches!(kind, CellType::Time | CellType::Text) {
            properties =
                properties.set_column_statistics_enabled(column(), EnabledStatistics::Page);
        }
    }
    let file = ParquetFile { out, held_back: None };
    let mut writer = ArrowWriter::try_new(file, Arc::clone(schema), Some(properties.build()))?;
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
