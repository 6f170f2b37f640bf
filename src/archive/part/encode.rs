//! [`Samples`] into a sealed part: plain Parquet, one row group, checksummed zstd pages.

use std::sync::{Arc, LazyLock};

use parquet::basic::{Compression, Encoding, Type};
use parquet::column::page::{CompressedPage, Page, PageWriter};
use parquet::errors::Result;
use parquet::file::metadata::{
    ColumnChunkMetaData, ColumnChunkMetaDataBuilder, FileMetaData, KeyValue, ParquetMetaData,
    ParquetMetaDataWriter, RowGroupMetaData,
};
use parquet::file::statistics::Statistics;
use parquet::file::writer::{SerializedPageWriter, TrackedWrite};
use parquet::schema::types::{SchemaDescPtr, SchemaDescriptor};
use zstd::zstd_safe::CParameter;

use super::column_order::declare_type_order;
use super::dictionary::{CodeHistogram, DictionaryLayout, DictionaryPlan};
use super::footer::{CALIBRATION_KEY, MAGIC, SUMMARY_KEY, TIME_COLUMN, VALUE_COLUMN, WRITER};
use super::minutes::{self, StoredMinutes};
use super::opened::Part;
use super::seal::Seal;
use super::{Effort, MAX_ROWS, PartSummary, delta, hybrid};
use crate::model::{Calibration, Samples, Values, Window, look_up};

/// Long pages compress better; short ones lose less to a damaged sector.
const PAGE_ROWS: usize = 1 << 17;
const SHORT_PAGE_ROWS: usize = 1 << 15;
/// A dictionary page of 1 MiB, at which stock writers give up on theirs too.
const MAX_DICTIONARY: usize = 1 << 17;

static SCHEMA: LazyLock<SchemaDescPtr> = LazyLock::new(|| {
    let columns = [(TIME_COLUMN, Type::INT64), (VALUE_COLUMN, Type::DOUBLE)];
    let fields = columns.map(|(name, physical)| format!("required {physical} {name};")).concat();
    let root = parquet::schema::parser::parse_message_type(&format!("message schema {{{fields}}}"));
    Arc::new(SchemaDescriptor::new(Arc::new(root.expect("the schema above is valid"))))
});

/// What goes into a part beside its rows.
#[derive(Debug, Clone, Copy)]
pub struct Description<'a> {
    pub calibration: &'a Calibration,
    pub window: Option<Window>,
    pub other_metadata: &'a [(String, Option<String>)],
    pub effort: Effort,
}

/// The bytes of a part. The same rows and description always give the same bytes.
///
/// # Panics
/// If there are no rows, or more than [`MAX_ROWS`].
pub fn encode(samples: &Samples, description: Description<'_>) -> Vec<u8> {
    let is_worth = |span| minutes::is_worth_summarising(samples.len(), span);
    let with_minutes = samples.span().is_some_and(is_worth);
    assemble(samples, description, with_minutes).expect("writing to memory does not fail")
}

/// A part with some of the rows of `source`, and all that it says of them.
pub fn encode_like(source: &Part, rows: &Samples) -> bytes::Bytes {
    let mut metadata = source.other_metadata.clone();
    metadata.retain(|(key, _)| key != super::ARROW_SCHEMA_KEY);
    let description = Description {
        calibration: &source.calibration,
        window: source.summary().and_then(|summary| summary.window),
        other_metadata: &metadata,
        effort: Effort::Standard,
    };
    encode(rows, description).into()
}

/// Like [`encode`], for a part that will only ever be decoded.
pub fn encode_without_minutes(samples: &Samples, description: Description<'_>) -> Vec<u8> {
    assemble(samples, description, false).expect("writing to memory does not fail")
}

fn assemble(
    samples: &Samples,
    description: Description<'_>,
    with_minutes: bool,
) -> Result<Vec<u8>> {
    assert!((1..=MAX_ROWS).contains(&samples.len()), "a part of {} rows", samples.len());
    let (minutes, histogram) = with_minutes.then(|| minutes::summarise(samples)).unzip();
    let levels: &[i32] = if description.effort == Effort::Best { &[1, 19] } else { &[1] };
    let compressors = levels.iter().map(|&level| compressor(level)).collect::<Result<_>>()?;
    let mut encoder = PageEncoder { compressors, body: Vec::new(), effort: description.effort };
    let times = encoder.times(samples)?;
    let values = encoder.values(samples.values(), histogram.flatten())?;

    let mut file = MAGIC.to_vec();
    let span = samples.first().zip(samples.last());
    let (first, last) = span.map(|((first, _), (last, _))| (first, last)).unzip();
    let statistics = Statistics::int64(first, last, None, Some(0), false);
    let columns = vec![
        times.append_to(&mut file, 0, samples.len())?.set_statistics(statistics).build()?,
        values.append_to(&mut file, 1, samples.len())?.build()?,
    ];
    let group = RowGroupMetaData::builder(SCHEMA.clone())
        .set_num_rows(samples.len() as i64)
        .set_total_byte_size(columns.iter().map(ColumnChunkMetaData::uncompressed_size).sum())
        .set_column_metadata(columns)
        .build()?;

    let summary = PartSummary::of(samples, description.window, description.effort);
    let ours = [
        (CALIBRATION_KEY.into(), Some(description.calibration.to_string())),
        (SUMMARY_KEY.into(), serde_json::to_string(&summary).ok()),
    ];
    let pages_crc = crc32fast::hash(&file);
    let minutes = minutes.map(|minutes| StoredMinutes::new(&minutes, pages_crc).into_entry());
    let keys = ours.into_iter().chain(description.other_metadata.iter().cloned()).chain(minutes);
    let keys = keys.map(|(key, value)| KeyValue { key, value }).collect();
    let writer = format!("{WRITER}{}", env!("CARGO_PKG_VERSION"));
    let stated =
        FileMetaData::new(1, group.num_rows(), Some(writer), Some(keys), SCHEMA.clone(), None);
    let mut footer = Vec::new();
    ParquetMetaDataWriter::new(&mut footer, &ParquetMetaData::new(stated, vec![group])).finish()?;
    declare_type_order(&mut footer, SCHEMA.num_columns())?;
    Seal::append(&mut file, pages_crc, &footer);
    Ok(file)
}

fn compressor(level: i32) -> Result<zstd::bulk::Compressor<'static>> {
    let mut compressor = zstd::bulk::Compressor::new(level)?;
    // With this, any reader notices a damaged page, and not only ours.
    compressor.include_checksum(true)?;
    Ok(compressor)
}

/// The compressed pages of one column.
#[derive(Default)]
struct ColumnPages(Vec<CompressedPage>);

impl ColumnPages {
    fn bytes(&self) -> usize {
        const PAGE_HEADER: usize = 20;
        self.0.iter().map(|page| PAGE_HEADER + page.compressed_size()).sum()
    }

    fn append_to(
        self,
        file: &mut Vec<u8>,
        column: usize,
        rows: usize,
    ) -> Result<ColumnChunkMetaDataBuilder> {
        file.reserve(self.bytes() + 1024);
        let start = file.len() as i64;
        let has_dictionary = self.0[0].compressed_page().is_dictionary_page();
        let encodings =
            self.0.iter().map(CompressedPage::encoding).chain([Encoding::RLE]).collect();
        let mut sink = TrackedWrite::new(file);
        let mut writer = SerializedPageWriter::new(&mut sink);
        let written = self.0.into_iter().map(|page| writer.write_page(page));
        let written = written.collect::<Result<Vec<_>>>()?;
        writer.close()?;
        Ok(ColumnChunkMetaData::builder(SCHEMA.column(column))
            .set_compression(Compression::ZSTD(Default::default()))
            .set_encodings(encodings)
            .set_num_values(rows as i64)
            .set_dictionary_page_offset(has_dictionary.then_some(start))
            .set_data_page_offset(start + written[usize::from(has_dictionary)].offset as i64)
            .set_total_compressed_size(written.iter().map(|page| page.compressed_size as i64).sum())
            .set_total_uncompressed_size(
                written.iter().map(|page| page.uncompressed_size as i64).sum(),
            ))
    }
}

struct PageEncoder {
    /// The fastest first. Each page keeps the smallest of their results.
    compressors: Vec<zstd::bulk::Compressor<'static>>,
    body: Vec<u8>,
    effort: Effort,
}

impl PageEncoder {
    fn times(&mut self, samples: &Samples) -> Result<ColumnPages> {
        let pages = samples.chunks(8 * PAGE_ROWS).flat_map(delta::pages).map(|rows| {
            delta::encode(&rows, &mut self.body);
            self.page(Some(Encoding::DELTA_BINARY_PACKED), rows.len())
        });
        pages.collect::<Result<_>>().map(ColumnPages)
    }

    /// `histogram` is given if the codes have been counted already.
    fn values(
        &mut self,
        values: Values<'_>,
        histogram: Option<CodeHistogram>,
    ) -> Result<ColumnPages> {
        match values {
            Values::Coded { dictionary, codes } => {
                self.smallest_layout(dictionary, codes, histogram)
            }
            Values::Plain(values) => match wide_dictionary(values) {
                Some((dictionary, codes)) => self.smallest_layout(&dictionary, &codes, None),
                None => {
                    let pages = values.chunks(PAGE_ROWS);
                    let pages = pages.map(|page| self.plain_page(Some(Encoding::PLAIN), page));
                    pages.collect::<Result<_>>().map(ColumnPages)
                }
            },
        }
    }

    fn smallest_layout<C: Copy + Into<u32>>(
        &mut self,
        dictionary: &[f64],
        codes: &[C],
        histogram: Option<CodeHistogram>,
    ) -> Result<ColumnPages> {
        let histogram = histogram.unwrap_or_else(|| CodeHistogram::of(codes, dictionary.len()));
        let best = self.effort == Effort::Best;
        let page_rows = if best { PAGE_ROWS } else { SHORT_PAGE_ROWS };
        let plan_for =
            |layout| DictionaryPlan::new(layout, dictionary, codes, &histogram, page_rows);
        let plan = plan_for(DictionaryLayout::Commonest);
        let mut smallest = self.indexed(&plan, codes)?;
        if best || plan.wide_rows() > codes.len() / 4 {
            for layout in [
                DictionaryLayout::Ascending,
                DictionaryLayout::AscendingTight,
                DictionaryLayout::FirstSeenTight,
            ] {
                let other = self.indexed(&plan_for(layout), codes)?;
                smallest = std::cmp::min_by_key(smallest, other, ColumnPages::bytes);
            }
        }
        Ok(smallest)
    }

    fn indexed<C: Copy + Into<u32>>(
        &mut self,
        plan: &DictionaryPlan,
        codes: &[C],
    ) -> Result<ColumnPages> {
        let mut pages = vec![self.plain_page(None, &plan.entries)?];
        let mut indices = Vec::new();
        for (rows, width) in &plan.pages {
            indices.clear();
            look_up(&plan.index_of, &codes[rows.clone()], &mut indices);
            hybrid::encode(&indices, *width, &mut self.body);
            pages.push(self.page(Some(Encoding::RLE_DICTIONARY), rows.len())?);
        }
        Ok(ColumnPages(pages))
    }

    fn plain_page(&mut self, encoding: Option<Encoding>, values: &[f64]) -> Result<CompressedPage> {
        self.body.extend(values.iter().flat_map(|value| value.to_le_bytes()));
        self.page(encoding, values.len())
    }

    /// Turns `self.body` into a data page, or with no encoding into a dictionary page.
    fn page(&mut self, encoding: Option<Encoding>, count: usize) -> Result<CompressedPage> {
        // In noise, short matches are chance, and cost more than the bytes that they stand for.
        // The entries of a dictionary do share a few bytes each.
        let shortest_match = if encoding.is_some() { 7 } else { 5 };
        self.compressors[0].set_parameter(CParameter::MinMatch(shortest_match))?;
        let tried = self.compressors.iter_mut().map(|zstd| zstd.compress(&self.body));
        let tried = tried.collect::<Result<Vec<_>, _>>()?;
        let buf = tried.into_iter().min_by_key(Vec::len).unwrap_or_default().into();
        let num_values = count as u32;
        let page = match encoding {
            Some(encoding) => Page::DataPage {
                buf,
                num_values,
                encoding,
                def_level_encoding: Encoding::RLE,
                rep_level_encoding: Encoding::RLE,
                statistics: None,
            },
            None => Page::DictionaryPage {
                buf,
                num_values,
                encoding: Encoding::PLAIN,
                is_sorted: false,
            },
        };
        let page = CompressedPage::new(page, self.body.len());
        self.body.clear();
        Ok(page)
    }
}

/// A dictionary for values that are too varied for 16-bit codes, unless it would be too large.
fn wide_dictionary(values: &[f64]) -> Option<(Vec<f64>, Vec<u32>)> {
    let (mut dictionary, mut code_of) = (Vec::new(), foldhash::HashMap::default());
    let codes = values.iter().map(|&value| {
        let code = *code_of.entry(value.to_bits()).or_insert_with(|| {
            dictionary.push(value);
            dictionary.len() as u32 - 1
        });
        (dictionary.len() <= MAX_DICTIONARY).then_some(code)
    });
    let codes = codes.collect::<Option<_>>()?;
    Some((dictionary, codes))
}
