//! What each LabJack can do, and how it is set up.

use std::fmt;
use std::str::FromStr;

use super::{DeviceError, ScanPlan};
use crate::model::{Channel, ParseError};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Model {
    T4,
    T7,
    T8,
}

impl Model {
    pub const ALL: [Self; 3] = [Self::T4, Self::T7, Self::T8];

    /// Refuses inputs, rates and ranges that this model does not have.
    pub fn check(self, plan: &ScanPlan, range: Option<f64>) -> Result<(), DeviceError> {
        let refuse = |cause| Err(DeviceError::Unsupported(format!("a {self} {cause}")));
        if let Some(channel) = plan.channels.iter().find(|&&channel| !self.has(channel)) {
            return refuse(format!("has no input AIN{}; choose other --channels", channel.0));
        }
        let (count, rate) = (plan.channels.len(), plan.rate_hz);
        let top = self.top_rate(count);
        if rate > top {
            let channels = if count == 1 { "channel" } else { "channels" };
            return refuse(format!(
                "cannot scan {count} {channels} at {rate} Hz; lower --rate to {} or less",
                top.floor()
            ));
        }
        match (self, range) {
            (Self::T4, Some(_)) => refuse("has fixed input ranges; leave out --range".into()),
            (Self::T7, Some(volts)) if ![10.0, 1.0, 0.1, 0.01].contains(&volts) => {
                refuse(format!("has no range of {volts} V; --range takes 10, 1, 0.1 or 0.01"))
            }
            (Self::T8, Some(volts)) if !(0.018..=11.0).contains(&volts) => {
                refuse(format!("has no range of {volts} V; --range takes 0.018 to 11"))
            }
            _ => Ok(()),
        }
    }

    fn has(self, Channel(input): Channel) -> bool {
        match self {
            Self::T4 => input < 12,
            // 14 and 15 are its temperature and ground; the high ones are on a Mux80 board.
            Self::T7 => matches!(input, 0..=15 | 48..=127),
            Self::T8 => input < 8,
        }
    }

    fn top_rate(self, channels: usize) -> f64 {
        match self {
            Self::T4 => 50_000.0 / channels as f64,
            Self::T7 => 100_000.0 / channels as f64,
            // It has a converter for each input.
            Self::T8 => 40_000.0,
        }
    }

    /// Every setting that shapes a stream, since a device keeps those of the last program.
    pub fn registers(self, plan: &ScanPlan, range: Option<f64>) -> Vec<(&'static str, f64)> {
        match self {
            Self::T4 => {
                let flexible = plan.channels.iter().filter(|channel| channel.0 >= 4);
                let mask = flexible.fold(0, |mask, channel| mask | 1 << channel.0);
                let mut registers = vec![
                    ("STREAM_RESOLUTION_INDEX", 0.0),
                    ("STREAM_SETTLING_US", 0.0),
                    ("STREAM_BUFFER_SIZE_BYTES", 32_768.0),
                ];
                if mask != 0 {
                    registers.push(("DIO_ANALOG_ENABLE", f64::from(mask)));
                }
                registers
            }
            Self::T7 => vec![
                ("STREAM_TRIGGER_INDEX", 0.0),
                ("STREAM_CLOCK_SOURCE", 0.0),
                ("STREAM_RESOLUTION_INDEX", 0.0),
                ("STREAM_SETTLING_US", 0.0),
                ("AIN_ALL_RANGE", range.unwrap_or(10.0)),
                ("AIN_ALL_NEGATIVE_CH", 199.0),
                ("STREAM_BUFFER_SIZE_BYTES", 32_768.0),
            ],
            Self::T8 => vec![
                ("STREAM_TRIGGER_INDEX", 0.0),
                ("STREAM_CLOCK_SOURCE", 0.0),
                ("STREAM_RESOLUTION_INDEX", 0.0),
                ("AIN_ALL_RANGE", range.unwrap_or(11.0)),
                ("STREAM_BUFFER_SIZE_BYTES", 262_144.0),
            ],
        }
    }
}

impl fmt::Display for Model {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(self, f)
    }
}

impl FromStr for Model {
    type Err = ParseError;

    fn from_str(text: &str) -> Result<Self, ParseError> {
        let named = |model: &Self| model.to_string().eq_ignore_ascii_case(text.trim());
        Self::ALL.into_iter().find(named).ok_or_else(|| ParseError("choose t4, t7 or t8".into()))
    }
}
