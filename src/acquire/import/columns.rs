//! What each column holds.

use super::head::Head;
use super::numbers::is_figure;
use super::{dates, quoted};
use crate::model::{Channel, Channels};

const TIME_WORDS: [&str; 11] = [
    "time",
    "timestamp",
    "datetime",
    "date",
    "t",
    "ts",
    "elapsed",
    "seconds",
    "unix",
    "epoch",
    "zeit",
];

/// A column's name and unit, as lower-case words.
#[derive(Debug, Clone, Default)]
pub struct Heading {
    text: String,
    words: Vec<String>,
}

impl Heading {
    pub fn new(cell: &[u8]) -> Self {
        let text = String::from_utf8_lossy(cell).into_owned();
        let is_gap = |c: char| c.is_whitespace() || c.is_ascii_punctuation() && c != '%';
        let words = text.split(is_gap).filter(|word| !word.is_empty()).take(16);
        Self { words: words.map(str::to_lowercase).collect(), text }
    }

    pub fn add_unit(&mut self, cell: &[u8]) {
        if !cell.is_empty() {
            *self = Self::new(&[self.text.as_bytes(), b" (", cell, b")"].concat());
        }
    }

    pub fn words(&self) -> impl Iterator<Item = &str> {
        self.words.iter().map(String::as_str)
    }

    fn is(&self, name: &str) -> bool {
        self.words().eq(name.split(' '))
    }

    pub fn is_time(&self) -> bool {
        self.words().any(|word| TIME_WORDS.contains(&word))
    }

    /// The digits of `ch08`, `AIN8` or `Channel 8`, and the words after them.
    fn numbered(&self) -> Option<(&str, &[String])> {
        let (first, rest) = self.words.split_first()?;
        let (digits, rest) =
            match ["channel", "ch", "ain"].iter().find_map(|name| first.strip_prefix(name))? {
                "" => rest.split_first().map(|(digits, rest)| (digits.as_str(), rest))?,
                digits => (digits, rest),
            };
        digits.bytes().all(|byte| byte.is_ascii_digit()).then_some((digits, rest))
    }

    pub fn channel(&self) -> Option<Result<Channel, String>> {
        let (digits, _) = self.numbered()?;
        Some(digits.parse().map_err(|_| format!("{self} is past the last channel, 255")))
    }

    /// Fails for `ch08 (kPa)`, `ch08 max` and `gauge [mV]`.
    fn check_volts(&self) -> Result<(), String> {
        let is_volts = |word: &str| ["v", "volt", "volts", "vdc", "voltage", "raw"].contains(&word);
        let unit = self.text.rsplit_once(['(', '[']).map(|(_, unit)| Self::new(unit.as_bytes()));
        let is_statistic =
            |word: &String| ["count", "min", "max", "mean", "rms"].contains(&&**word);
        let calibrated = unit.is_some_and(|unit| !unit.words().next().is_none_or(is_volts))
            || self.words().any(|word| ["mv", "µv", "uv"].contains(&word));
        if self.numbered().is_some_and(|(_, rest)| rest.iter().any(is_statistic)) {
            Err(format!("{self} holds statistics, not samples; export without --every"))
        } else if calibrated {
            Err(format!(
                "{self} is not in volts; export with --wide --raw, \
                 or remove the unit to store the numbers as they are"
            ))
        } else {
            Ok(())
        }
    }
}

impl std::fmt::Display for Heading {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "the column {}", quoted(self.text.as_bytes()))
    }
}

#[derive(Debug)]
pub struct Columns {
    pub time: usize,
    /// The time of day, where `time` has only the date.
    pub time_of_day: Option<usize>,
    pub values: Values,
    /// How many cells a row must have.
    pub width: usize,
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
        let is_used = |&column: &usize| {
            !headings[column].text.is_empty()
                || head.rows.iter().any(|row| !row.cell(column).is_empty())
        };
        let others = (0..width).filter(|&column| column != time && Some(column) != time_of_day);
        let others: Vec<_> = others.filter(is_used).collect();
        let values = match (long_form(&headings), channels) {
            (Some(long), None) => long,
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
        Ok(Self { time, time_of_day, values, width, ignored })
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
    let could_be = |heading: &Heading| heading.channel().is_none() && !heading.is("channel");
    let named = headings.iter().position(|heading| heading.is_time() && could_be(heading));
    match named.or(could_be(&headings[0]).then_some(0)) {
        Some(column) => Ok((column, None)),
        None => Err("no column holds times; add one, headed \"time\"".into()),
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
