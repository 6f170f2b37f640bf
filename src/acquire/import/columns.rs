//! What each column holds.

use std::ops::RangeInclusive;

use super::head::Head;
use super::heading::Heading;
use super::numbers::is_figure;
use super::{dates, quoted};
use crate::model::{Channel, Channels};

#[derive(Debug)]
pub struct Columns {
    pub time: usize,
    /// The time of day, where `time` has only the date.
    pub time_of_day: Option<usize>,
    pub values: Values,
    /// How many cells a row may have. Remarks at its end can be left off.
    pub width: RangeInclusive<usize>,
    pub ignored: Vec<String>,
}

#[derive(Debug)]
pub enum Values {
    /// A column for each channel.
    Wide(Vec<(usize, Channel)>),
    /// A sample in each row, as `export` writes them.
    Long { channel: usize, value: usize },
}

pub fn is_long_form(headings: &[Heading]) -> bool {
    long_form(headings).is_some()
}

fn long_form(headings: &[Heading]) -> Option<Values> {
    let find = |name| headings.iter().position(|heading| heading.is(name));
    let value = ["raw value", "value", "volts"].into_iter().find_map(find)?;
    Some(Values::Long { channel: find("channel")?, value })
}

impl Columns {
    pub fn new(head: &Head, channels: Option<&Channels>) -> Result<Self, String> {
        let mut headings = head.headings.clone();
        // Without a header, the rows tell how many columns there are.
        let unnamed = head.rows.iter().filter(|_| head.header.is_none());
        let first_length = head.rows.first().map_or(0, |row| row.len());
        let width =
            unnamed.map(|row| row.width().min(first_length)).max().unwrap_or(headings.len());
        headings.resize_with(width, Heading::default);

        let (time, time_of_day) = find_time(head, &headings)?;
        check_time(head, &headings, time)?;
        let is_used = |&column: &usize| match &headings[column] {
            heading if heading.is_bookkeeping() => false,
            // pandas and R number their rows in a first column that has no name.
            heading if heading.text.is_empty() && column == 0 && head.header.is_some() => false,
            heading => !heading.text.is_empty() || head.cells(column).next().is_some(),
        };
        let others = (0..width).filter(|&column| column != time && Some(column) != time_of_day);
        let others: Vec<_> = others.filter(is_used).collect();
        let values = match (long_form(&headings), channels) {
            (Some(long), None) => check_long_form(head, &headings).map(|()| long)?,
            (Some(_), Some(_)) => {
                return Err("each row names its channel, so leave out --channels".into());
            }
            (None, _) => Values::Wide(number(&headings, &others, channels)?),
        };
        let ignored = match &values {
            Values::Long { .. } => Vec::new(),
            Values::Wide(used) => (others.iter())
                .filter(|&&other| used.iter().all(|&(column, _)| column != other))
                .map(|&other| quoted(headings[other].text.as_bytes()))
                .collect(),
        };
        let remarks = headings.iter().rev().take_while(|heading| heading.is("comment")).count();
        Ok(Self { time, time_of_day, values, width: width - remarks..=width, ignored })
    }

    pub fn of_values(&self) -> Vec<usize> {
        match &self.values {
            Values::Wide(columns) => columns.iter().map(|&(column, _)| column).collect(),
            Values::Long { value, .. } => vec![*value],
        }
    }
}

/// The first column of dates; or else the first that is headed as a time; or else the first.
fn find_time(head: &Head, headings: &[Heading]) -> Result<(usize, Option<usize>), String> {
    let first = head.rows.iter().find(|row| row.cells().any(is_figure));
    let showing = |what: fn(&[u8]) -> bool| {
        first.and_then(|row| row.cells().take(headings.len()).position(what))
    };
    if let Some(column) = showing(|cell| dates::has_date(cell) && cell.contains(&b':')) {
        return Ok((column, None));
    }
    if let Some(column) = showing(dates::has_date)
        && let Some(time_of_day) = showing(dates::is_time_of_day)
    {
        return Ok((column, Some(time_of_day)));
    }
    let could_be = |&column: &usize| {
        let heading = &headings[column];
        heading.channel().is_none() && !heading.is("channel") && !heading.is_bookkeeping()
    };
    let named = (0..headings.len()).filter(|&column| headings[column].is_time()).filter(could_be);
    // Beside a column of bare dates, another of times is the finer one.
    let finest = named.min_by_key(|&column| showing(dates::has_date) == Some(column));
    match finest.or((0..headings.len()).take(1).find(could_be)) {
        Some(column) => Ok((column, None)),
        None => Err("no column holds times; add one, headed \"time\"".into()),
    }
}

/// Fails where the column `time` does not, or not alone, tell when the samples were taken.
fn check_time(head: &Head, headings: &[Heading], time: usize) -> Result<(), String> {
    let heading = &headings[time];
    let counts_rows = || {
        let numbers = head.cells(time).map(|cell| str::from_utf8(cell).ok()?.parse::<u64>().ok());
        let (rows, numbers) = (head.rows.len() as u64, || numbers.clone());
        rows > 1 && [0, 1].iter().any(|&first| numbers().eq((first..first + rows).map(Some)))
    };
    let is_fraction = |other: &&Heading| other.is("ms") || other.is("us");
    if head.header.is_none() || head.rows.is_empty() {
        Ok(())
    } else if head.cells(time).next().is_none() {
        Err(format!("{heading} is empty; save the file with a time in each row"))
    } else if !heading.is_time() && !heading.has_any("s sec secs ms min") && counts_rows() {
        Err(format!("{heading} counts rows; head the column of times \"time\""))
    } else if heading.is_time() && headings.iter().filter(|&other| other == heading).count() > 1 {
        Err(format!("{heading} comes twice; save the file with one column of times"))
    } else if let Some(fraction) = headings[time + 1..].iter().find(is_fraction) {
        Err(format!("{fraction} has the fractions of the times; join the two columns"))
    } else {
        Ok(())
    }
}

/// Where each row names its channel, it may name its unit and its asset too.
fn check_long_form(head: &Head, headings: &[Heading]) -> Result<(), String> {
    let cells = |names: &str| {
        let column = headings.iter().position(|heading| heading.has_any(names));
        column.into_iter().flat_map(|column| head.cells(column))
    };
    let first_asset = cells("asset").next();
    if let Some(unit) = cells("unit units").find(|unit| !Heading::new(unit).is_volts()) {
        Err(format!("the unit {} is not volts; convert the values", quoted(unit)))
    } else if cells("asset").any(|asset| Some(asset) != first_asset) {
        Err("the rows are of several assets; import each on its own, with --asset".into())
    } else {
        Ok(())
    }
}

/// Gives each value column its channel.
fn number(
    headings: &[Heading],
    others: &[usize],
    channels: Option<&Channels>,
) -> Result<Vec<(usize, Channel)>, String> {
    if headings.iter().any(|heading| heading.is("channel")) && channels.is_none() {
        return Err("beside the column \"channel\" there must be one headed \"raw_value\"".into());
    }
    let named = others.iter().filter_map(|&column| Some((column, headings[column].channel()?)));
    let numbered: Vec<_> = match channels {
        None => {
            named.map(|(column, channel)| Ok((column, channel?))).collect::<Result<_, String>>()?
        }
        Some(Channels(channels)) => {
            let named: Vec<_> = named.map(|(column, _)| column).collect();
            let columns = [others, &named].into_iter().find(|list| list.len() == channels.len());
            let columns = columns.ok_or_else(|| {
                let (given, found) = (channels.len(), others.len());
                format!("--channels must number each value column: it has {given} for {found}")
            })?;
            columns.iter().copied().zip(channels.iter().copied()).collect()
        }
    };
    for (index, &(column, channel)) in numbered.iter().enumerate() {
        headings[column].check_volts()?;
        if numbered[..index].iter().any(|&(_, earlier)| earlier == channel) {
            return Err(format!("two columns are {channel}; number them with --channels"));
        }
    }
    if numbered.is_empty() {
        let example = match others.len() {
            0 => return Err("there is no column of values beside the times".into()),
            1 => "0".to_owned(),
            count => format!("0-{}", count - 1),
        };
        return Err(format!(
            "no column is headed like ch08 or AIN8; number the value columns, \
             as in --channels {example}"
        ));
    }
    Ok(numbered)
}
