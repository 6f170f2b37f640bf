//! An Excel workbook: a sheet of rows, and a sheet that says what its columns are.

use std::io::{self, Write};

use rust_xlsxwriter::{ColNum, Format, RowNum, Workbook, Worksheet, XlsxError};

use crate::export::chunk::Chunk;
use crate::export::options::{ExportOptions, TimeStyle};
use crate::export::table::{CellType, Cells, Heading, TableHead};
use crate::model::{DAY, Nanos, SECOND, significant, timestamp, zone_name};
use crate::panics;

/// What a sheet holds below its header.
const MAX_ROWS: usize = (1 << 20) - 1;
/// So many cells are read before any is written, which finds most tables too long at once.
const CELLS_READ_AHEAD: usize = 7 << 20;
/// 1970-01-01 as a spreadsheet counts days.
const UNIX_EPOCH_DAY: f64 = 25_569.0;
/// Spreadsheets show no more than milliseconds.
const TIME_FORMAT: &str = "yyyy-mm-dd hh:mm:ss.000";

pub(super) fn write(
    chunks: &mut dyn Iterator<Item = Chunk>,
    head: &TableHead,
    options: &ExportOptions,
    out: &mut (dyn Write + Send),
) -> io::Result<()> {
    let (mut first_chunks, mut rows) = (Vec::new(), 0);
    while rows * head.headings.len() < CELLS_READ_AHEAD
        && let Some(chunk) = chunks.next()
    {
        rows = with_room(rows + chunk.len())?;
        first_chunks.push(chunk);
    }
    // The rows wait in a temporary file, and the library panics if it cannot write that.
    let folder = std::env::temp_dir();
    let no_room = || {
        let folder = folder.display();
        io::Error::other(format!(
            "cannot keep the rows in {folder}; name another folder in $TMPDIR"
        ))
    };
    let mut workbook = Workbook::new();
    workbook.set_tempdir(&folder).map_err(|_| no_room())?;
    let written = panics::catch(|| {
        let sheet = workbook.add_worksheet_with_constant_memory().map_err(|_| no_room())?;
        let mut data = DataSheet::new(sheet, head, options).map_err(into_io)?;
        for chunk in first_chunks.into_iter().chain(chunks) {
            with_room(data.rows as usize + chunk.len())?;
            data.add(chunk).map_err(into_io)?;
        }
        describe(workbook.add_worksheet(), head, options).map_err(into_io)?;
        let mut out = KeepingFailure { out, failure: None };
        let saved = workbook.save_to_writer(&mut out).map_err(into_io);
        out.failure.map_or(saved, Err)
    });
    written.unwrap_or_else(|| Err(no_room()))
}

fn with_room(rows: usize) -> io::Result<usize> {
    if rows > MAX_ROWS {
        return Err(io::Error::other(
            "there are more rows than the 1,048,575 that a sheet holds; select a shorter range, \
             use --wide or --every, add --split-rows 1000000, or write .parquet or .csv",
        ));
    }
    Ok(rows)
}

fn into_io(error: XlsxError) -> io::Error {
    io::Error::other(format!("cannot make the workbook: {error}"))
}

/// The library would panic at some failures of its writer, so it is told of none.
struct KeepingFailure<W> {
    out: W,
    failure: Option<io::Error>,
}

impl<W: Write> Write for KeepingFailure<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if self.failure.is_none() {
            self.failure = self.out.write_all(bytes).err();
        }
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

struct DataSheet<'a> {
    sheet: &'a mut Worksheet,
    options: &'a ExportOptions,
    origin: Nanos,
    time_format: Format,
    rows: RowNum,
}

impl<'a> DataSheet<'a> {
    fn new(
        sheet: &'a mut Worksheet,
        head: &TableHead,
        options: &'a ExportOptions,
    ) -> Result<Self, XlsxError> {
        sheet.set_name("Data")?.set_freeze_panes(1, 0)?;
        let bold = Format::new().set_bold();
        for (column, Heading { name, kind, .. }) in (0..).zip(&head.headings) {
            let least = if *kind == CellType::Time { TIME_FORMAT.len() } else { 12 };
            sheet.set_column_width(column, (name.chars().count().clamp(least, 60) + 2) as f64)?;
            sheet.write_string_with_format(0, column, name, &bold)?;
        }
        let time_format = Format::new().set_num_format(TIME_FORMAT);
        Ok(Self { sheet, options, origin: head.origin, time_format, rows: 0 })
    }

    fn add(&mut self, chunk: Chunk) -> Result<(), XlsxError> {
        let rows = chunk.into_rows();
        for row in 0..rows.count {
            self.rows += 1;
            for (column, cells) in (0..).zip(&rows.columns) {
                self.add_cell(column, cells, row)?;
            }
        }
        Ok(())
    }

    fn add_cell(&mut self, column: ColNum, cells: &Cells, row: usize) -> Result<(), XlsxError> {
        match cells {
            Cells::Times(times) => self.add_time(column, times[row]),
            Cells::Text(text) => self.add_text(column, text),
            Cells::Texts(texts) => self.add_text(column, texts[row].as_deref().unwrap_or("")),
            Cells::Numbers(numbers) | Cells::FiniteNumbers(numbers) => {
                self.add_number(column, Some(numbers[row]))
            }
            Cells::OptionalNumbers(numbers) => self.add_number(column, numbers[row]),
            Cells::Counts(counts) => self.add_number(column, counts[row].map(|n| n as f64)),
            Cells::NumberLists(lists) => {
                let numbers = lists[row].iter().flatten().map(|&number| significant(number, 4));
                self.add_text(column, &Vec::from_iter(numbers).join(" "))
            }
            Cells::WordLists(lists) => self.add_text(column, &lists[row].join(" ")),
        }
    }

    fn add_time(&mut self, column: ColNum, time: Nanos) -> Result<(), XlsxError> {
        match self.options.time {
            TimeStyle::Rfc3339 | TimeStyle::Local => {
                let offset = self.options.zone.to_offset(timestamp(time)).seconds();
                let wall = time.saturating_add(Nanos::from(offset) * SECOND);
                let day = UNIX_EPOCH_DAY + wall as f64 / DAY as f64;
                self.sheet.write_number_with_format(self.rows, column, day, &self.time_format)?;
                Ok(())
            }
            // A number would keep only 15 of its 19 digits.
            TimeStyle::UnixNanos => self.add_text(column, &time.to_string()),
            TimeStyle::Elapsed => self.add_number(column, Some((time - self.origin) as f64 / 1e9)),
        }
    }

    /// A sheet has no NaN and no infinity.
    fn add_number(&mut self, column: ColNum, number: Option<f64>) -> Result<(), XlsxError> {
        if let Some(number) = number.filter(|number| number.is_finite()) {
            self.sheet.write_number(self.rows, column, number)?;
        }
        Ok(())
    }

    fn add_text(&mut self, column: ColNum, text: &str) -> Result<(), XlsxError> {
        self.sheet.write_string(self.rows, column, text).map(drop)
    }
}

fn describe(
    sheet: &mut Worksheet,
    head: &TableHead,
    options: &ExportOptions,
) -> Result<(), XlsxError> {
    let time_unit = match options.time {
        TimeStyle::Rfc3339 | TimeStyle::Local => zone_name(&options.zone, head.origin),
        TimeStyle::UnixNanos => "ns since 1970-01-01 UTC".into(),
        TimeStyle::Elapsed => "s since the earliest row".into(),
    };
    let bold = Format::new().set_bold();
    sheet.set_name("Columns")?;
    sheet.write_row_with_format(0, 0, ["column", "unit", "meaning"], &bold)?;
    for (row, Heading { name, kind, unit, meaning, .. }) in (1..).zip(&head.headings) {
        let unit = if *kind == CellType::Time { &time_unit } else { unit.as_deref().unwrap_or("") };
        sheet.write_row(row, 0, [name, unit, meaning])?;
    }
    let mut channels = Vec::from_iter(head.units.keys().chain(head.notes.filters.keys()));
    channels.sort();
    channels.dedup();
    let mut first_row = head.headings.len() as RowNum + 2;
    if let Some(flags) = &head.notes.settings {
        sheet.write_row(first_row, 0, ["settings", "", flags])?;
        first_row += 2;
    }
    if !channels.is_empty() {
        sheet.write_row_with_format(first_row, 0, ["channel", "unit", "filters"], &bold)?;
    }
    for (row, channel) in (first_row + 1..).zip(channels) {
        let unit = head.units.get(channel).map_or("", String::as_str);
        let filters = head.notes.filters.get(channel).map_or("none", String::as_str);
        sheet.write_row(row, 0, [&channel.to_string(), unit, filters])?;
    }
    sheet.autofit();
    Ok(())
}
