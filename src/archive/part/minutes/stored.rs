//! Minute summaries as the JSON in a footer.
//!
//! Earlier releases copy keys that they do not know onto changed rows, and seal those again. So
//! the JSON begins with the checksum of the pages that it describes.

use serde::{Deserialize, Serialize};

use super::summary::{MinuteReadings, MinuteSummary};
use crate::model::{MINUTE, Nanos, TimeRange};

const KEY: &str = "avdaq.minutes";
const VERSION: u32 = 1;

/// Fewer rows than 50 a second decode about as fast as a footer opens.
const MIN_ROWS_A_MINUTE: usize = 3000;

/// The footer alone must tell, or `recompress` would take a part again and again.
pub(in crate::archive::part) fn is_worth_summarising(rows: usize, span: TimeRange) -> bool {
    let minutes = (span.end - 1) / MINUTE - span.start / MINUTE + 1;
    (rows / MIN_ROWS_A_MINUTE) as Nanos >= minutes
}

/// An earlier release that merges parts adds `avdaq.minutes.2` and so on.
pub(in crate::archive::part) fn is_minutes_key(key: &str) -> bool {
    key.strip_prefix(KEY).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
}

/// The text under the key, which is parsed only when it is wanted.
#[derive(Debug, Clone)]
pub(in crate::archive::part) struct StoredMinutes(String);

#[derive(Deserialize)]
struct MinutesJson {
    /// `None` if the values have no usable sums.
    minutes: Option<Vec<MinuteFields>>,
}

/// The minute since the epoch, the first time, the last time and the rows. Times count from the
/// start of the minute.
#[derive(Serialize, Deserialize)]
struct MinuteFields(u32, u64, u64, u32, Option<ReadingFields>);

/// The count, the minimum, the maximum, the mean and the squared deviations.
#[derive(Serialize, Deserialize)]
struct ReadingFields(u32, (u64, f64), (u64, f64), f64, f64);

impl StoredMinutes {
    pub fn new(minutes: &[MinuteSummary], pages_crc: u32) -> Self {
        let is_usable = minutes.iter().all(MinuteSummary::is_usable);
        let fields = is_usable.then(|| Vec::from_iter(minutes.iter().map(MinuteFields::of)));
        let fields = serde_json::to_string(&fields).expect("numbers are plain data");
        Self(format!("{}{fields}}}", beginning(pages_crc)))
    }

    /// `None` if `text` is of another version, or describes other pages.
    pub fn if_current(text: &str, pages_crc: u32) -> Option<Self> {
        text.starts_with(&beginning(pages_crc)).then(|| Self(text.to_owned()))
    }

    pub fn into_entry(self) -> (String, Option<String>) {
        (KEY.to_owned(), Some(self.0))
    }

    /// `None` unless they account for exactly so many `rows` over `span`.
    pub fn parse(&self, rows: usize, span: TimeRange) -> Option<Vec<MinuteSummary>> {
        let fields = serde_json::from_str::<MinutesJson>(&self.0).ok()?.minutes?;
        let minutes: Vec<_> = fields.iter().map(MinuteFields::summary).collect::<Option<_>>()?;
        let fits = minutes.is_sorted_by(|a, b| a.start() < b.start())
            && minutes.first()?.span.union(minutes.last()?.span) == span
            && minutes.iter().map(|minute| minute.rows).sum::<u64>() == rows as u64;
        fits.then_some(minutes)
    }
}

fn beginning(pages_crc: u32) -> String {
    format!(r#"{{"version":{VERSION},"pages_crc":{pages_crc},"minutes":"#)
}

impl MinuteFields {
    fn of(minute: &MinuteSummary) -> Self {
        let offset = |time: Nanos| time.abs_diff(minute.start());
        let row = |(time, volts)| (offset(time), volts);
        let readings = minute.readings.map(|it| {
            ReadingFields(it.count as u32, row(it.min), row(it.max), it.mean, it.squared_deviations)
        });
        let TimeRange { start, end } = minute.span;
        Self((start / MINUTE) as u32, offset(start), offset(end - 1), minute.rows as u32, readings)
    }

    fn summary(&self) -> Option<MinuteSummary> {
        let Self(minute, first, last, rows, ref readings) = *self;
        let start = Nanos::from(minute).checked_mul(MINUTE)?;
        let time = |offset| start.saturating_add_unsigned(offset);
        let row = |(offset, volts)| (time(offset), volts);
        let readings = readings.as_ref().map(|&ReadingFields(count, min, max, mean, squares)| {
            let (min, max) = (row(min), row(max));
            MinuteReadings { count: count.into(), min, max, mean, squared_deviations: squares }
        });
        let span = TimeRange::inclusive(time(first), time(last));
        Some(MinuteSummary { span, rows: rows.into(), readings }).filter(MinuteSummary::is_usable)
    }
}
