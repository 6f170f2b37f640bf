//! How vehicles are told from noise.

use std::time::Duration;

use anyhow::{Context, ensure};
use avdaq::internal::events::SearchOptions;
use avdaq::internal::model::{FilterPlan, Nanos, parse_duration};

use super::filters::positive;

#[derive(clap::Args)]
#[command(next_help_heading = "Vehicles")]
pub struct SearchArgs {
    /// How far from the baseline a vehicle must reach, up or down, in the calibrated unit
    /// [default: above the channel's own noise]
    #[arg(long, value_name = "X", value_parser = threshold, allow_negative_numbers = true)]
    threshold: Option<f64>,

    /// Excursions that are closer than this are one vehicle [default: 0.8s]
    #[arg(long, value_name = "D", value_parser = join)]
    join: Option<Duration>,

    /// The baseline follows drift that is slower than this [default: 1m]
    #[arg(long, value_name = "D", value_parser = baseline)]
    baseline: Option<Duration>,
}

impl SearchArgs {
    pub fn is_given(&self) -> bool {
        self.threshold.is_some() || self.join.is_some() || self.baseline.is_some()
    }

    pub fn options(&self, filters: Option<FilterPlan>) -> SearchOptions {
        let usual = SearchOptions::default();
        let nanos = |duration: Duration| duration.as_nanos() as Nanos;
        SearchOptions {
            filters: filters.unwrap_or_default(),
            threshold: self.threshold,
            join: self.join.map_or(usual.join, nanos),
            baseline: self.baseline.map_or(usual.baseline, nanos),
            pair: None,
        }
    }
}

fn threshold(text: &str) -> anyhow::Result<f64> {
    positive(text, "").context("give a number above 0; it counts both upwards and downwards")
}

fn join(text: &str) -> anyhow::Result<Duration> {
    let join = parse_duration(text)?;
    ensure!(join <= Duration::from_mins(1), "give a minute at most");
    Ok(join)
}

/// Half of it is held in memory.
fn baseline(text: &str) -> anyhow::Result<Duration> {
    let baseline = parse_duration(text)?;
    let allowed = Duration::from_secs(1)..=Duration::from_hours(1);
    ensure!(allowed.contains(&baseline), "give a duration from 1s to 1h");
    Ok(baseline)
}
