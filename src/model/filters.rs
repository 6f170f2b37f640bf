//! Which filters a signal is to go through. `signal::filter` runs them.

use std::collections::BTreeMap;
use std::fmt;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Channel, ParseError};

/// The filters of one channel, in the order in which they run. Frequencies are in hertz.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Filters {
    pub despike: Option<Spikes>,
    pub periodic_hz: Vec<f64>,
    pub notch_hz: Vec<f64>,
    pub highpass_hz: Option<f64>,
    pub lowpass_hz: Option<f64>,
    /// Whether the 10 Hz shape runs only at a multiple of 10 Hz, as the web app's does.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub ten_hz_needs_multiple: bool,
}

/// Which way the spikes point, in volts.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Spikes {
    Both,
    Up,
    Down,
}

/// One of the [`Filters`]. Displays as its flag.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum FilterStage {
    Despike(Spikes),
    Periodic(f64),
    Notch(f64),
    Highpass(f64),
    Lowpass(f64),
}

impl FilterStage {
    /// Whether giving both would be giving one twice.
    pub fn is_like(self, other: Self) -> bool {
        match (self, other) {
            (Self::Periodic(a), Self::Periodic(b)) => (a - b).abs() < 0.02,
            (Self::Notch(a), Self::Notch(b)) => (a / b - 1.0).abs() < 0.002,
            _ => std::mem::discriminant(&self) == std::mem::discriminant(&other),
        }
    }
}

impl fmt::Display for FilterStage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Despike(Spikes::Both) => write!(f, "--despike"),
            Self::Despike(Spikes::Up) => write!(f, "--despike=up"),
            Self::Despike(Spikes::Down) => write!(f, "--despike=down"),
            Self::Periodic(hz) => write!(f, "--periodic {hz}"),
            Self::Notch(hz) => write!(f, "--notch {hz}"),
            Self::Highpass(hz) => write!(f, "--highpass {hz}"),
            Self::Lowpass(hz) => write!(f, "--lowpass {hz}"),
        }
    }
}

impl Filters {
    /// The two disturbances that the web app has switches for.
    pub const TEN_HZ: f64 = 10.0;
    pub const ELEVEN_HZ: f64 = 11.906;
    /// A shape is learned over 30 periods at least, which are read before the range.
    pub const LOWEST_PERIODIC_HZ: f64 = 0.1;
    /// The most shapes, and the most notches.
    pub const MAX_REPEATS: usize = 16;

    pub fn stages(&self) -> impl Iterator<Item = FilterStage> {
        let despike = self.despike.map(FilterStage::Despike).into_iter();
        despike
            .chain(self.periodic_hz.iter().copied().map(FilterStage::Periodic))
            .chain(self.notch_hz.iter().copied().map(FilterStage::Notch))
            .chain(self.highpass_hz.map(FilterStage::Highpass))
            .chain(self.lowpass_hz.map(FilterStage::Lowpass))
    }

    pub fn is_empty(&self) -> bool {
        self.stages().next().is_none()
    }

    /// Refuses what no rate could run.
    pub fn check(&self) -> Result<(), ParseError> {
        if self.periodic_hz.len().max(self.notch_hz.len()) > Self::MAX_REPEATS {
            let most = Self::MAX_REPEATS;
            return Err(ParseError(format!(
                "--periodic and --notch may each be given {most} times"
            )));
        }
        for stage in self.stages() {
            let (hz, lowest) = match stage {
                FilterStage::Despike(_) => continue,
                FilterStage::Periodic(hz) => (hz, Self::LOWEST_PERIODIC_HZ),
                FilterStage::Notch(hz) | FilterStage::Highpass(hz) | FilterStage::Lowpass(hz) => {
                    (hz, 0.0)
                }
            };
            if !hz.is_finite() || hz <= 0.0 {
                return Err(ParseError(format!("{stage}: give a number of hertz above 0")));
            }
            if hz < lowest {
                let advice = "use --highpass for slower ones";
                return Err(ParseError(format!("{stage}: the lowest is {lowest} Hz; {advice}")));
            }
        }
        Ok(())
    }

    /// These, with each kind of stage that `other` has taken from there.
    pub fn overridden_by(mut self, other: &Self) -> Self {
        if !other.periodic_hz.is_empty() {
            self.periodic_hz.clone_from(&other.periodic_hz);
            self.ten_hz_needs_multiple = other.ten_hz_needs_multiple;
        }
        if !other.notch_hz.is_empty() {
            self.notch_hz.clone_from(&other.notch_hz);
        }
        self.despike = other.despike.or(self.despike);
        self.highpass_hz = other.highpass_hz.or(self.highpass_hz);
        self.lowpass_hz = other.lowpass_hz.or(self.lowpass_hz);
        self
    }

    /// Takes one of the web app's settings. Returns whether it was understood.
    fn set(&mut self, key: &str, value: &Value) -> bool {
        let cutoff = value.as_f64().or_else(|| value.as_str()?.trim().parse().ok());
        let cutoff = cutoff.filter(|hz: &f64| hz.is_finite() && *hz > 0.0);
        match (key, value, cutoff) {
            ("despike", Value::Bool(true), _) => self.despike = Some(Spikes::Up),
            ("remove_10hz", Value::Bool(true), _) => {
                self.periodic_hz.insert(0, Self::TEN_HZ);
                self.ten_hz_needs_multiple = true;
            }
            ("remove_11_9hz", Value::Bool(true), _) => self.periodic_hz.push(Self::ELEVEN_HZ),
            ("highpass_hz", _, Some(_)) => self.highpass_hz = cutoff,
            ("lowpass_hz", _, Some(_)) => self.lowpass_hz = cutoff,
            _ => return is_plainly_off(value),
        }
        true
    }
}

/// As flags, such as `--despike --lowpass 100`.
impl fmt::Display for Filters {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let flags: Vec<_> = self.stages().map(|stage| stage.to_string()).collect();
        f.write_str(&flags.join(" "))
    }
}

fn is_plainly_off(value: &Value) -> bool {
    match value {
        Value::Null | Value::Bool(false) => true,
        Value::String(text) => text.trim().is_empty() || text.trim().parse() == Ok(0.0),
        other => other.as_f64() == Some(0.0),
    }
}

/// The filters of every channel.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct FilterPlan {
    pub by_channel: BTreeMap<Channel, Filters>,
    pub others: Filters,
}

impl FilterPlan {
    pub fn for_all(filters: Filters) -> Self {
        Self { by_channel: BTreeMap::new(), others: filters }
    }

    /// Reads the web app's object of settings by channel. Like avena-rs, it takes whatever it does
    /// not understand to be off, but it also returns a remark on each such setting.
    pub fn of_web_app(settings: &Value) -> (Self, Vec<String>) {
        let (mut plan, mut ignored) = (Self::default(), Vec::new());
        let mut ignore = |path: String, value: &Value| {
            let setting: String = format!("{path}: {value}").chars().take(100).collect();
            ignored.push(format!(
                "{} is not understood, and is off",
                setting.replace(char::is_control, " ")
            ));
        };
        if !settings.is_object() && !is_plainly_off(settings) {
            ignore("filters".into(), settings);
        }
        for (name, of_channel) in settings.as_object().into_iter().flatten() {
            let (Ok(channel), Some(of_channel)) = (name.parse(), of_channel.as_object()) else {
                if !is_plainly_off(of_channel) {
                    ignore(format!("filters.{name}"), of_channel);
                }
                continue;
            };
            let mut filters = Filters::default();
            for (key, value) in of_channel {
                if !filters.set(key, value) {
                    ignore(format!("filters.{name}.{key}"), value);
                }
            }
            plan.by_channel.insert(channel, filters);
        }
        (plan, ignored)
    }

    pub fn of(&self, channel: Channel) -> &Filters {
        self.by_channel.get(&channel).unwrap_or(&self.others)
    }

    pub fn all(&self) -> impl Iterator<Item = &Filters> {
        self.by_channel.values().chain([&self.others])
    }

    pub fn is_empty(&self) -> bool {
        self.all().all(Filters::is_empty)
    }

    /// With `flags` put over the filters of every channel.
    pub fn overridden_by(self, flags: &Filters) -> Self {
        let each = self.by_channel.into_iter();
        let by_channel = each.map(|(channel, own)| (channel, own.overridden_by(flags))).collect();
        Self { by_channel, others: self.others.overridden_by(flags) }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn the_web_apps_settings_become_flags() {
        let (plan, ignored) = FilterPlan::of_web_app(&json!({
            "8": {"remove_11_9hz": true, "remove_10hz": true, "despike": true, "lowpass_hz": " 100"},
            "9": {"despike": false, "highpass_hz": 0, "lowpass_hz": ""},
            "10": null,
        }));
        let flags = "--despike=up --periodic 10 --periodic 11.906 --lowpass 100";
        assert_eq!(plan.of(Channel(8)).to_string(), flags);
        assert!(plan.of(Channel(9)).is_empty() && plan.of(Channel(11)).is_empty());
        assert_eq!(ignored, [""; 0]);
    }

    #[test]
    fn a_setting_that_is_not_understood_is_off_and_named() {
        let settings = json!({"8": {"despike": "yes", "lowpass_hz": -1, "notch": 60}, "x": {}});
        let (plan, ignored) = FilterPlan::of_web_app(&settings);
        assert!(plan.is_empty());
        let paths = ignored.iter().map(|remark| remark.split(':').next().unwrap());
        assert!(paths.eq([
            "filters.8.despike",
            "filters.8.lowpass_hz",
            "filters.8.notch",
            "filters.x"
        ]));
    }
}
