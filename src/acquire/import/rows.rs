//! Rows to samples.

use super::clock::Clock;
use super::columns::{Columns, Values};
use super::frames::Frames;
use super::head::Head;
use super::heading::Heading;
use super::lines::Row;
use super::numbers::{DecimalMark, Numbers, float, is_figure};
use super::{Fault, Flaw, Options, Report, quoted};
use crate::model::{Channel, Nanos};

/// What LabJack's software writes for a sample that the device skipped.
const LABJACK_SKIP: f64 = -9999.0;

pub struct Rows<'a> {
    header: Option<&'a Row>,
    columns: Columns,
    clock: Clock,
    volts: Numbers,
    /// How many [`LABJACK_SKIP`]s there have been, if the file is a LabJack's.
    device_skips: Option<u64>,
    /// For elapsed times of a wide table, the first and the latest.
    run: Option<(Nanos, Nanos)>,
    /// The last cell that named a channel, and that channel.
    named: (Vec<u8>, Channel),
    date_and_time: Vec<u8>,
}

impl<'a> Rows<'a> {
    pub fn new(head: &'a Head, options: &Options) -> Result<Self, Flaw> {
        let top = head.header.as_ref().map_or(head.body_line, |header| header.line);
        let columns = Columns::new(head, options.channels.as_ref())
            .map_err(|cause| Flaw { line: top, cause })?;

        let timed = || head.rows.iter().filter(|row| is_figure(row.cell(columns.time)));
        let times: Vec<_> = timed().map(|row| row.cell(columns.time)).collect();
        let of_values = columns.of_values();
        let values = timed().flat_map(|row| of_values.iter().map(|&column| row.cell(column)));
        let (in_times, in_values) =
            (DecimalMark::proven_by(times.iter().copied()), DecimalMark::proven_by(values));
        let numbers = |own: Option<_>, other| {
            Numbers::new(options.decimal_mark.or(own).or(other), head.delimiter)
        };

        let heading = |column: usize| head.headings.get(column).cloned().unwrap_or_default();
        let is_labjack = of_values.iter().any(|&column| heading(column).is_from_labjack());
        let of_time = [columns.time].into_iter().chain(columns.time_of_day).map(heading);
        let heading = of_time.max_by_key(|heading| heading.zone().is_some()).unwrap_or_default();
        let clock = Clock::new(&heading, &times, numbers(in_times, in_values), options)
            .map_err(|cause| Flaw { line: timed().next().map_or(top, |row| row.line), cause })?;
        Ok(Self {
            header: head.header.as_ref(),
            clock,
            volts: numbers(in_values, in_times),
            device_skips: is_labjack.then_some(0),
            run: None,
            columns,
            named: (b"0".to_vec(), Channel(0)),
            date_and_time: Vec::new(),
        })
    }

    /// Adds the samples of `row` to `frames`. `note` hears of each fault, and may end the import.
    #[inline]
    pub fn read(
        &mut self,
        row: &Row,
        frames: &mut Frames,
        note: &mut impl FnMut(Fault) -> Result<(), Flaw>,
    ) -> Result<(), Flaw> {
        let time = match self.time(row) {
            Ok(time) => time,
            Err(fault) => return self.judge(row, fault).map_or(Ok(()), note),
        };
        if self.starts_again(time) {
            let cause = "the elapsed time starts again; import each run with its own --start";
            return note(Fault::Ambiguous(cause.into()));
        }
        let mut store = |channel, cell: &[u8]| {
            if cell.is_empty() {
                return Ok(());
            }
            match (self.volts.read(cell, float), &mut self.device_skips) {
                (Ok(LABJACK_SKIP), Some(skips)) => {
                    *skips += 1;
                    frames.push(channel, time, f64::NAN);
                }
                (Ok(volts), _) => frames.push(channel, time, volts),
                (Err(fault), _) => note(fault)?,
            }
            Ok(())
        };
        match &self.columns.values {
            Values::Wide(columns) => {
                columns.iter().try_for_each(|&(column, channel)| store(channel, row.cell(column)))
            }
            &Values::Long { channel, value } => {
                match channel_in(row.cell(channel), &mut self.named) {
                    Ok(channel) => store(channel, row.cell(value)),
                    Err(fault) => note(fault),
                }
            }
        }
    }

    /// Whether a logger began a second run in the same file. Rows that name their channel go back
    /// to the start for each.
    #[inline]
    fn starts_again(&mut self, time: Nanos) -> bool {
        if !self.clock.is_elapsed() || matches!(self.columns.values, Values::Long { .. }) {
            return false;
        }
        let (first, latest) = self.run.get_or_insert((time, time));
        std::mem::replace(latest, time) > *first && time <= *first
    }

    /// The time of a row that has the right number of cells.
    #[inline]
    fn time(&mut self, row: &Row) -> Result<Nanos, Fault> {
        let (found, width) = (row.len(), *self.columns.width.end());
        if found < *self.columns.width.start() || found > width && row.width() > width {
            return Err(Fault::Broken(format!(
                "the table has {width} columns, and this row {found}"
            )));
        }
        let cell = row.cell(self.columns.time);
        let Some(time_of_day) = self.columns.time_of_day else { return self.clock.read(cell) };
        self.date_and_time.clear();
        for piece in [cell, b" ", row.cell(time_of_day)] {
            self.date_and_time.extend_from_slice(piece);
        }
        self.clock.read(&self.date_and_time)
    }

    /// What is wrong with a row that has no time, if anything. Files joined with `cat` repeat
    /// their header, which is fine as long as it is the same.
    #[cold]
    fn judge(&self, row: &Row, fault: Fault) -> Option<Fault> {
        let names = |row: &Row| -> Vec<Vec<u8>> {
            let unmarked =
                |cell: &[u8]| cell.strip_prefix("\u{feff}".as_bytes()).unwrap_or(cell).to_vec();
            row.filled_cells().map(unmarked).collect()
        };
        let has_figures = row.cells().any(is_figure);
        let is_heading = |cell| {
            let heading = Heading::new(cell);
            heading.is_time() || heading.channel().is_some()
        };
        if row.width() == 0 || self.header.is_some_and(|header| names(header) == names(row)) {
            None
        } else if !has_figures
            && row.filled_cells().count() > 1
            && row.cells().any(is_heading)
            && !row.is_comment()
        {
            Some(Fault::Ambiguous("another table begins here; import each on its own".into()))
        } else if row.is_comment() && !row.cells().skip(1).any(is_figure) {
            None
        } else {
            Some(fault)
        }
    }

    pub fn complete(self, report: Report) -> Report {
        Report {
            used_zone: self.clock.used_zone(),
            device_skips: self.device_skips.unwrap_or(0),
            ignored_columns: self.columns.ignored,
            ..report
        }
    }
}

#[inline]
fn channel_in(cell: &[u8], last: &mut (Vec<u8>, Channel)) -> Result<Channel, Fault> {
    if cell != last.0 {
        let not_one = || Fault::Broken(format!("{} is not a channel from 0 to 255", quoted(cell)));
        last.1 = String::from_utf8_lossy(cell).parse().map_err(|_| not_one())?;
        cell.clone_into(&mut last.0);
    }
    Ok(last.1)
}
