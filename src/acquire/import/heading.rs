//! What the words above a column say about it.

use std::fmt;

use jiff::tz::{Offset, TimeZone};

use super::numbers::{integer, split_digits};
use super::quoted;
use crate::model::Channel;

const TIMES: &str = "time timestamp datetime date t ts elapsed seconds unix epoch zeit";
const BOOKKEEPING: &str = "record index row comment comments note notes";
const STATISTICS: &str = "count min max mean rms";
const VOLTS: &str = "v volt volts vdc voltage raw";
/// Words that mean another unit than volts even outside brackets, as in `ch08_kPa`.
const NOT_VOLTS: &str = "mv µv μv uv millivolts ma pa kpa mpa bar psi kn mm µε με microstrain \
                         degc degf °c °f calibrated scaled";

fn is_among(list: &str, word: &str) -> bool {
    list.split(' ').any(|listed| listed == word)
}

/// A column's name and unit, as lower-case words.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Heading {
    pub text: String,
    words: Vec<String>,
    /// Whether the logger worked it out from another column.
    pub is_copy: bool,
}

impl Heading {
    pub fn new(cell: &[u8]) -> Self {
        let text = String::from_utf8_lossy(cell).into_owned();
        let is_gap = |c: char| c.is_whitespace() || c.is_ascii_punctuation() && c != '%';
        let words = text.split(is_gap).filter(|word| !word.is_empty()).take(16);
        Self { words: words.map(str::to_lowercase).collect(), text, is_copy: false }
    }

    pub fn add_unit(&mut self, cell: &[u8]) {
        if !cell.is_empty() {
            *self = Self::new(&[self.text.as_bytes(), b" (", cell, b")"].concat());
        }
    }

    pub fn words(&self) -> impl Iterator<Item = &str> {
        self.words.iter().map(String::as_str)
    }

    /// `list` has spaces between its words.
    pub fn has_any(&self, list: &str) -> bool {
        self.words().any(|word| is_among(list, word))
    }

    pub fn is(&self, name: &str) -> bool {
        self.words().eq(name.split(' '))
    }

    pub fn is_time(&self) -> bool {
        self.has_any(TIMES) || self.is("x value")
    }

    /// Row numbers, remarks and scaled copies, which are neither times nor samples.
    pub fn is_bookkeeping(&self) -> bool {
        let is_named_so = self.words().next().is_some_and(|word| is_among(BOOKKEEPING, word));
        self.is_copy || self.text == "#" || is_named_so && !self.is_time()
    }

    /// `AIN8`, or `v0` as LJLogM and LJStreamM have it.
    pub fn is_from_labjack(&self) -> bool {
        self.number_after("ain").or(self.number_after("v")).is_some()
    }

    /// The digits that follow `name`, with or without a gap, and the words after them.
    pub fn number_after(&self, name: &str) -> Option<(&str, &[String])> {
        let (first, rest) = self.words.split_first()?;
        let (digits, rest) = match first.strip_prefix(name)? {
            "" => rest.split_first().map(|(digits, rest)| (digits.as_str(), rest))?,
            digits => (digits, rest),
        };
        digits.bytes().all(|byte| byte.is_ascii_digit()).then_some((digits, rest))
    }

    fn channel_number(&self) -> Option<(&str, &[String])> {
        ["channel", "ch", "ain"].into_iter().find_map(|name| self.number_after(name))
    }

    /// That of `ch08`, `AIN8` or `Channel 8`.
    pub fn channel(&self) -> Option<Result<Channel, String>> {
        let (digits, _) = self.channel_number()?;
        Some(digits.parse().map_err(|_| format!("{self} is past the last channel, 255")))
    }

    /// What stands in the last brackets, unless it is an index as in `SEVolt(1)`.
    pub fn unit(&self) -> Option<Self> {
        let (name, unit) = self.text.rsplit_once(['(', '['])?;
        let unit = unit.split([')', ']']).next()?;
        let is_index = !name.ends_with(' ') && unit.parse::<u16>().is_ok();
        (!is_index && !unit.trim().is_empty()).then(|| Self::new(unit.as_bytes()))
    }

    /// For a heading that is nothing but a unit.
    pub fn is_volts(&self) -> bool {
        let is_known = |word| word == "dc" || is_among(VOLTS, word);
        !self.text.contains('/') && self.has_any(VOLTS) && self.words().all(is_known)
    }

    /// Fails for `ch08 (kPa)`, `ch08_mV` and `ch08 max`.
    pub fn check_volts(&self) -> Result<(), String> {
        let is_statistic = |word: &String| is_among(STATISTICS, word);
        if self.channel_number().is_some_and(|(_, rest)| rest.iter().any(is_statistic)) {
            Err(format!("{self} holds statistics, not samples; export without --every"))
        } else if self.unit().map_or(self.has_any(NOT_VOLTS), |unit| !unit.is_volts()) {
            Err(format!(
                "{self} is not in volts; convert it, export with --wide --raw, \
                 or remove the unit to store the numbers as they are"
            ))
        } else {
            Ok(())
        }
    }

    /// That of `Time (UTC)` or `Date Time, GMT-05:00`.
    pub fn zone(&self) -> Option<TimeZone> {
        let text = self.text.to_ascii_lowercase();
        let name = ["utc", "gmt"].into_iter().find(|name| text.contains(name))?;
        let (sign, offset) = match text.split_once(name)?.1.trim_start().as_bytes() {
            [b'+', offset @ ..] => (1, offset),
            [b'-', offset @ ..] => (-1, offset),
            _ => return self.has_any(name).then_some(TimeZone::UTC),
        };
        let (hours, minutes) = match split_digits(offset.trim_ascii_start()) {
            (both @ [_, _, _, _], _) => both.split_at(2),
            (hours, [b':', minutes @ ..]) => (hours, split_digits(minutes).0),
            (hours, _) => (hours, &[][..]),
        };
        let number = |digits: &[u8]| (digits.len() <= 2).then(|| integer(digits) as i32);
        let seconds = number(hours)? * 3600 + number(minutes)? * 60;
        Offset::from_seconds(sign * seconds).ok().map(TimeZone::fixed)
    }
}

impl fmt::Display for Heading {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "the column {}", quoted(self.text.as_bytes()))
    }
}
