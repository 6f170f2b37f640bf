//! Times as text. All but the fraction is formatted once a second.

use std::io::Write;

use jiff::tz::{Offset, TimeZone};

use crate::export::{Style, TimeStyle};
use crate::model::{Nanos, SECOND, TimeRange, timestamp};

/// How many bytes [`Second::write`] may touch.
pub(super) const ROOM: usize = 96;
const HEAD: usize = 48;

/// `000` to `999`, each padded so that one word moves it.
static TRIPLES: [[u8; 4]; 1000] = {
    let mut triples = [[0; 4]; 1000];
    let mut n = 0;
    while n < 1000 {
        triples[n] = [b'0' + (n / 100) as u8, b'0' + (n / 10 % 10) as u8, b'0' + (n % 10) as u8, 0];
        n += 1;
    }
    triples
};

/// The text that all times in one second share, around their fraction.
#[derive(Clone, Copy)]
pub(super) struct Second {
    pub range: TimeRange,
    /// Followed by the decimal point, which a whole second writes over.
    head: [u8; HEAD],
    head_length: u8,
    foot: [u8; 8],
    foot_length: u8,
    /// Nine digits and no point, as in a count of nanoseconds.
    all_digits: bool,
}

impl Second {
    /// Writes `time`, which must be in range, and returns its length: under 80.
    #[inline(always)]
    pub fn write(&self, time: Nanos, out: &mut [u8; ROOM]) -> usize {
        let nanos = (time - self.range.start) as u32;
        let (millis, micros, nanos) = (nanos / 1_000_000, nanos / 1000 % 1000, nanos % 1000);
        // The mask changes nothing. It lets the compiler drop every bounds check below.
        let digits = usize::from(self.head_length & 63);
        out[..32].copy_from_slice(&self.head[..32]);
        if digits > 32 {
            out[32..HEAD].copy_from_slice(&self.head[32..]);
        }
        out[digits..][..4].copy_from_slice(&TRIPLES[millis as usize]);
        out[digits + 3..][..4].copy_from_slice(&TRIPLES[micros as usize]);
        out[digits + 6..][..4].copy_from_slice(&TRIPLES[nanos as usize]);
        let end = match (millis, micros, nanos) {
            _ if nanos != 0 || self.all_digits => digits + 9,
            (_, 1.., _) => digits + 6,
            (1.., ..) => digits + 3,
            _ => digits.saturating_sub(1),
        };
        out[end..][..8].copy_from_slice(&self.foot);
        end + usize::from(self.foot_length & 7)
    }
}

#[derive(Clone)]
pub(super) struct Clock {
    style: TimeStyle,
    zone: TimeZone,
    /// Where seconds are counted from.
    origin: Nanos,
    opening: String,
    closing: &'static str,
    current: Option<Second>,
}

impl Clock {
    /// Each time comes between `opening` and `closing`, which must be short.
    pub fn new(style: &Style, earliest: Nanos, opening: String, closing: &'static str) -> Self {
        let origin = if style.time == TimeStyle::Elapsed { earliest } else { 0 };
        Self {
            style: style.time,
            zone: style.zone.clone(),
            origin,
            opening,
            closing,
            current: None,
        }
    }

    pub fn push(&mut self, time: Nanos, out: &mut Vec<u8>) {
        match self.second_of(time) {
            Some(second) => {
                let mut text = [0; ROOM];
                let end = out.len() + second.write(time, &mut text);
                out.extend_from_slice(&text);
                out.truncate(end);
            }
            None => {
                let number = match self.style {
                    TimeStyle::Elapsed => ((time - self.origin) as f64 / 1e9).to_string(),
                    _ => time.to_string(),
                };
                out.extend([&self.opening, &number, self.closing].concat().bytes());
            }
        }
    }

    /// Whether `time` and all later ones have a [`Second`]. A count in the epoch's first second has
    /// fewer digits, and a row stored during the export can be earlier than the origin.
    pub fn is_regular_from(&self, time: Nanos) -> bool {
        time >= if self.style == TimeStyle::UnixNanos { SECOND } else { self.origin }
    }

    #[inline]
    pub fn second_of(&mut self, time: Nanos) -> Option<&Second> {
        if !self.current.as_ref().is_some_and(|second| second.range.contains(time)) {
            self.current = self.is_regular_from(time).then(|| self.format_second(time));
        }
        self.current.as_ref()
    }

    fn format_second(&self, time: Nanos) -> Second {
        let count = (time - self.origin) / SECOND;
        let start = self.origin + count * SECOND;
        let (opening, closing) = (&self.opening, self.closing);
        let ((head, head_length), (foot, foot_length)) = match self.style {
            TimeStyle::UnixNanos => (padded(format_args!("{opening}{count}")), padded(closing)),
            TimeStyle::Elapsed => (padded(format_args!("{opening}{count}.")), padded(closing)),
            TimeStyle::Rfc3339 => {
                // RFC 3339 has no seconds in an offset, which one zone had until 1972.
                let minutes = self.zone.to_offset(timestamp(start)).seconds() / 60;
                let offset = Offset::from_seconds(minutes * 60).unwrap_or(Offset::UTC);
                let local = offset.to_datetime(timestamp(start));
                let (sign, minutes) = (if minutes < 0 { '-' } else { '+' }, minutes.abs());
                let foot = format_args!("{sign}{:02}:{:02}{closing}", minutes / 60, minutes % 60);
                (padded(format_args!("{opening}{local}.")), padded(foot))
            }
        };
        let range = TimeRange { start, end: start.saturating_add(SECOND) };
        let all_digits = self.style == TimeStyle::UnixNanos;
        Second { range, head, head_length, foot, foot_length, all_digits }
    }
}

fn padded<const N: usize>(text: impl std::fmt::Display) -> ([u8; N], u8) {
    let mut bytes = [0; N];
    let mut rest = &mut bytes[..];
    write!(rest, "{text}").expect("a date or an offset fits");
    let length = N - rest.len();
    (bytes, length as u8)
}
