//! Pages into [`Samples`].
//!
//! The general path has the parquet crate decode every value, and reads any valid file. The direct
//! path reads the three encodings that archives really use without leaving runs and codes, which
//! is several times faster. Tests hold it to the general one.

use std::ops::Range;
use std::sync::Arc;

use multiversion::multiversion;
use parquet::basic::Encoding;
use parquet::column::page::{Page, PageReader};
use parquet::column::reader::ColumnReaderImpl;
use parquet::data_type::{DataType, DoubleType, Int64Type};
use parquet::file::metadata::RowGroupMetaData;
use parquet::file::reader::ChunkReader;
use parquet::file::serialized_reader::SerializedPageReader;

use super::delta::{self, checked_time};
use super::footer::Footer;
use super::{Fault, hybrid};
use crate::model::{Samples, TimeRange, TimesBuilder, ValuesBuilder, look_up};

pub(crate) fn rows<R: ChunkReader + 'static>(
    file: &Arc<R>,
    footer: &Footer,
    rows: Range<usize>,
) -> Result<Samples, Fault> {
    let direct = if rows.len() == footer.rows { direct(file, footer)? } else { None };
    direct.map_or_else(|| general(file, footer, rows), Ok)
}

/// The span of each stretch of `stretch` rows.
pub(super) fn spans<R: ChunkReader + 'static>(
    file: &Arc<R>,
    footer: &Footer,
    stretch: usize,
) -> Result<Vec<TimeRange>, Fault> {
    let (mut spans, mut room) = (Vec::<TimeRange>::new(), 0);
    read_column::<Int64Type, R>(file, footer, footer.time_column, 0..footer.rows, -1, |times| {
        for &time in times {
            let time = checked_time(time)?;
            match spans.last_mut().filter(|_| room > 0) {
                Some(span) => {
                    (span.start, span.end) = (span.start.min(time), span.end.max(time + 1));
                }
                None => {
                    spans.push(TimeRange::inclusive(time, time));
                    room = stretch;
                }
            }
            room -= 1;
        }
        Ok(())
    })?;
    Ok(spans)
}

fn pages<R: ChunkReader>(
    file: &Arc<R>,
    group: &RowGroupMetaData,
    column: usize,
) -> Result<SerializedPageReader<R>, Fault> {
    let rows = group.num_rows() as usize;
    Ok(SerializedPageReader::new(Arc::clone(file), group.column(column), rows, None)?)
}

fn wrong_row_count() -> Fault {
    Fault::damaged("its pages hold another number of rows than its footer says")
}

pub(super) fn general<R: ChunkReader + 'static>(
    file: &Arc<R>,
    footer: &Footer,
    rows: Range<usize>,
) -> Result<Samples, Fault> {
    let (mut times, mut values) =
        (TimesBuilder::default(), ValuesBuilder::with_capacity(rows.len()));
    read_column::<Int64Type, R>(file, footer, footer.time_column, rows.clone(), -1, |block| {
        extend_checked(&mut times, block)
    })?;
    // pandas stores NaN as null.
    read_column::<DoubleType, R>(file, footer, footer.value_column, rows, f64::NAN, |block| {
        values.extend(block);
        Ok(())
    })?;
    Ok(Samples::from_columns(times, values))
}

/// Hands `emit` the given rows of a column, block by block, with `null` for each null.
fn read_column<T: DataType<T: Copy>, R: ChunkReader + 'static>(
    file: &Arc<R>,
    footer: &Footer,
    column: usize,
    rows: Range<usize>,
    null: T::T,
    mut emit: impl FnMut(&[T::T]) -> Result<(), Fault>,
) -> Result<(), Fault> {
    let (mut skip, mut wanted) = (rows.start, rows.len());
    let (mut block, mut levels) = (Vec::new(), Vec::new());
    for group in footer.metadata.row_groups() {
        let skipped = skip.min(group.num_rows() as usize);
        let mut left = wanted.min(group.num_rows() as usize - skipped);
        (skip, wanted) = (skip - skipped, wanted - left);
        if left == 0 {
            continue;
        }
        let descriptor = group.column(column).column_descr_ptr();
        let mut reader =
            ColumnReaderImpl::<T>::new(descriptor, Box::new(pages(file, group, column)?));
        reader.skip_records(skipped)?;
        while left > 0 {
            let (read, ..) =
                reader.read_records(left.min(8192), Some(&mut levels), None, &mut block)?;
            if read == 0 {
                return Err(wrong_row_count());
            }
            if block.len() < read {
                let mut present = std::mem::take(&mut block).into_iter();
                let value = |&level| if level > 0 { present.next().unwrap_or(null) } else { null };
                block = levels.iter().map(value).collect();
            }
            emit(&block)?;
            block.clear();
            levels.clear();
            left -= read;
        }
    }
    Ok(())
}

/// `None` if the file uses something that only the general path reads.
pub(super) fn direct<R: ChunkReader>(
    file: &Arc<R>,
    footer: &Footer,
) -> Result<Option<Samples>, Fault> {
    let (mut times, mut values) = (TimePages::default(), ValuePages::with_capacity(footer.rows));
    for group in footer.metadata.row_groups().iter().filter(|group| group.num_rows() > 0) {
        if !read_chunk(file, group, footer.time_column, &mut times)?
            || !read_chunk(file, group, footer.value_column, &mut values)?
        {
            return Ok(None);
        }
    }
    Ok(Some(Samples::from_columns(times.column, values.column)))
}

fn read_chunk<R: ChunkReader>(
    file: &Arc<R>,
    group: &RowGroupMetaData,
    column: usize,
    decoder: &mut impl PageDecoder,
) -> Result<bool, Fault> {
    let nullable = group.column(column).column_descr().max_def_level() > 0;
    let (mut pages, mut left) = (pages(file, group, column)?, group.num_rows() as usize);
    decoder.dictionary(&[]);
    while let Some(page) = pages.get_next_page()? {
        let count = page.num_values() as usize;
        if page.is_dictionary_page() {
            decoder.dictionary(words(page.buffer(), count)?);
            continue;
        }
        left = left.checked_sub(count).ok_or_else(wrong_row_count)?;
        let Some(body) = body_without_nulls(&page, nullable) else { return Ok(false) };
        if !decoder.data(page.encoding(), body, count)? {
            return Ok(false);
        }
    }
    if left == 0 { Ok(true) } else { Err(wrong_row_count()) }
}

/// What follows a data page's levels, if they say that every value is present.
fn body_without_nulls(page: &Page, nullable: bool) -> Option<&[u8]> {
    match page {
        Page::DataPage { buf, .. } if !nullable => Some(buf),
        Page::DataPage { buf, num_values, def_level_encoding: Encoding::RLE, .. } => {
            let (length, rest) = buf.split_first_chunk()?;
            let (levels, body) = rest.split_at_checked(u32::from_le_bytes(*length) as usize)?;
            hybrid::are_all_ones(levels, *num_values as usize).then_some(body)
        }
        Page::DataPageV2 {
            buf, num_nulls: 0, def_levels_byte_len, rep_levels_byte_len: 0, ..
        } => buf.get(*def_levels_byte_len as usize..),
        _ => None,
    }
}

/// The first `count` plain values in the body of a page.
pub(crate) fn words(body: &[u8], count: usize) -> Result<&[[u8; 8]], Fault> {
    body.as_chunks().0.get(..count).ok_or_else(hybrid::cut_short)
}

/// Decodes the uncompressed pages of one column, in order.
pub(crate) trait PageDecoder {
    /// Sets the dictionary for the pages that follow.
    fn dictionary(&mut self, entries: &[[u8; 8]]);

    /// Adds the `count` rows of a data page, or says `false` for an encoding that it lacks.
    fn data(&mut self, encoding: Encoding, body: &[u8], count: usize) -> Result<bool, Fault>;
}

/// Hands `emit` the indices in the body of a page, once they are seen to be below `entries`.
fn indices(
    body: &[u8],
    count: usize,
    entries: usize,
    mut emit: impl FnMut(&[u32]) -> Result<(), Fault>,
) -> Result<(), Fault> {
    let (&width, runs) = body.split_first().ok_or_else(hybrid::cut_short)?;
    // Inlined, it is covered by the decoder's AVX2 version.
    hybrid::decode(
        runs,
        width.into(),
        count,
        #[inline(always)]
        |block| {
            if block.iter().copied().fold(0, u32::max) as usize >= entries {
                Err(Fault::damaged("a page points outside its dictionary"))
            } else {
                emit(block)
            }
        },
    )
}

#[multiversion(targets("x86_64+avx2"))]
fn extend_checked(column: &mut TimesBuilder, times: &[i64]) -> Result<(), Fault> {
    // The sign bit is set for a negative time, and for the one past the range.
    let signs = times.iter().fold(0, |signs, &time| signs | time | time.wrapping_add(1));
    checked_time(signs.min(0))?;
    column.extend(times);
    Ok(())
}

#[derive(Default)]
pub(crate) struct TimePages {
    pub column: TimesBuilder,
    dictionary: Vec<i64>,
    /// The body and the rows of the latest page whose indices counted up from 0. A legacy part has
    /// the same one in each of its hundreds of row groups.
    counting: (Vec<u8>, usize),
}

impl TimePages {
    fn look_up(&mut self, body: &[u8], count: usize) -> Result<(), Fault> {
        if (&self.counting.0[..], self.counting.1) == (body, count)
            && let Some(times) = self.dictionary.get(..count)
        {
            return extend_checked(&mut self.column, times);
        }
        // No time comes twice, so the dictionary is nearly always the column itself.
        let mut counted_to = Some(0);
        indices(body, count, self.dictionary.len(), |block| {
            let from = block[0] as usize;
            let strays = block.iter().zip(block[0]..).fold(0, |all, (a, b)| all | (a ^ b));
            counted_to = (strays == 0 && counted_to == Some(from)).then_some(from + block.len());
            if strays == 0 {
                return extend_checked(&mut self.column, &self.dictionary[from..][..block.len()]);
            }
            let times = block.iter().map(|&index| self.dictionary[index as usize]);
            extend_checked(&mut self.column, &times.collect::<Vec<_>>())
        })?;
        if counted_to.is_some() {
            self.counting = (body.to_vec(), count);
        }
        Ok(())
    }
}

impl PageDecoder for TimePages {
    fn dictionary(&mut self, entries: &[[u8; 8]]) {
        self.dictionary.clear();
        self.dictionary.extend(entries.iter().map(|&word| i64::from_le_bytes(word)));
    }

    fn data(&mut self, encoding: Encoding, body: &[u8], count: usize) -> Result<bool, Fault> {
        match encoding {
            Encoding::DELTA_BINARY_PACKED => delta::decode(body, count, &mut self.column)?,
            Encoding::PLAIN => {
                let times = words(body, count)?.iter().map(|&word| i64::from_le_bytes(word));
                extend_checked(&mut self.column, &times.collect::<Vec<_>>())?;
            }
            Encoding::RLE_DICTIONARY | Encoding::PLAIN_DICTIONARY => self.look_up(body, count)?,
            _ => return Ok(false),
        }
        Ok(true)
    }
}

#[derive(Default)]
pub(crate) struct ValuePages {
    pub column: ValuesBuilder,
    dictionary: Vec<f64>,
    /// The column's code for each entry of the dictionary, while it has codes.
    codes: Vec<u16>,
}

impl ValuePages {
    fn with_capacity(rows: usize) -> Self {
        Self { column: ValuesBuilder::with_capacity(rows), ..Self::default() }
    }
}

impl PageDecoder for ValuePages {
    fn dictionary(&mut self, entries: &[[u8; 8]]) {
        self.dictionary.clear();
        self.dictionary.extend(entries.iter().map(|&word| f64::from_le_bytes(word)));
        match self.column.adopt(&self.dictionary) {
            Some((codes, _)) => self.codes = codes,
            None => _ = self.column.plain(),
        }
    }

    fn data(&mut self, encoding: Encoding, body: &[u8], count: usize) -> Result<bool, Fault> {
        match encoding {
            Encoding::PLAIN => {
                let values = words(body, count)?.iter().map(|&word| f64::from_le_bytes(word));
                self.column.extend(&values.collect::<Vec<_>>());
            }
            Encoding::RLE_DICTIONARY | Encoding::PLAIN_DICTIONARY => {
                let unchanged =
                    self.codes.iter().zip(0..=u16::MAX).all(|(&code, index)| code == index);
                indices(body, count, self.dictionary.len(), |block| {
                    match self.column.codes() {
                        Some(column) if unchanged => {
                            column.extend(block.iter().map(|&index| index as u16));
                        }
                        Some(column) => look_up(&self.codes, block, column),
                        None => look_up(&self.dictionary, block, self.column.plain()),
                    }
                    Ok(())
                })?;
            }
            _ => return Ok(false),
        }
        Ok(true)
    }
}
