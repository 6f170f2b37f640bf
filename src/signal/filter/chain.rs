//! The stages in their order, for one stretch of evenly spaced samples.

use std::collections::VecDeque;
use std::fmt;
use std::sync::Arc;

use super::biquad::{Biquad, HIGHEST_SHARE_OF_RATE, LONGEST_HOLE_SECONDS};
use super::despike::{self, Despiker, SPIKE_MILLIS};
use super::margins::settling_seconds;
use super::periodic::{self, Frequencies, Periodic, RunningPeriodic};
use super::spikes::{self, SpikeReplacer};
use super::zero_phase::{MAX_SETTLING_SAMPLES, ZeroPhase};
use crate::model::{Calibration, FilterStage, Filters, Nanos, Spikes, significant};
use crate::signal::calibrate_in_place;
use crate::signal::segments::Latency;

/// How many samples the backward pass of `filters` holds at this rate.
pub fn samples_to_settle(filters: &Filters, rate_hz: f64) -> f64 {
    let tuning = Tuning::new(filters, rate_hz);
    tuning.biquads.iter().map(|biquad| biquad.settling_samples()).fold(0.0, f64::max)
}

/// For how many seconds the backward pass holds a sample at the least.
pub fn least_wait_seconds(filters: &Filters, rate_hz: f64) -> f64 {
    Tuning::new(filters, rate_hz).least_look_ahead() / rate_hz
}

/// A stage that could not run at the rate of some samples.
#[derive(Debug, Clone, PartialEq)]
pub struct SkippedStage {
    pub stage: FilterStage,
    pub rate_hz: f64,
    /// What the rate lacks.
    pub(super) needs: String,
}

impl fmt::Display for SkippedStage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { stage, rate_hz, needs } = self;
        let (stage, rate_hz) = (stage.in_words(), significant(*rate_hz, 6));
        write!(f, "the {stage} did not run at {rate_hz} Hz: it needs {needs}")
    }
}

/// The stages of `filters` that cannot run at this rate.
pub fn skipped_at(filters: &Filters, rate_hz: f64) -> Vec<SkippedStage> {
    Tuning::new(filters, rate_hz).skipped
}

/// What the stages come to at one rate.
#[derive(Default)]
struct Tuning {
    rate_hz: f64,
    replaces_spikes: bool,
    spike_width: Option<usize>,
    frequencies: Frequencies,
    biquads: Vec<Biquad>,
    skipped: Vec<SkippedStage>,
}

impl Tuning {
    fn new(filters: &Filters, rate_hz: f64) -> Self {
        let mut tuning = Self { rate_hz, ..Self::default() };
        tuning.frequencies.are_chosen = filters.is_automatic;
        for stage in filters.stages() {
            if let Err(needs) = tuning.add(stage) {
                tuning.skipped.push(SkippedStage { stage, rate_hz, needs });
            }
        }
        tuning
    }

    /// The error says what the rate lacks.
    fn add(&mut self, stage: FilterStage) -> Result<(), String> {
        match stage {
            FilterStage::ReplaceSpikes(_) if self.rate_hz < spikes::LOWEST_RATE_HZ => {
                return Err(format!("a rate of {} Hz or more", spikes::LOWEST_RATE_HZ));
            }
            FilterStage::ReplaceSpikes(_) => self.replaces_spikes = true,
            FilterStage::Despike(_) => {
                let too_slow = || format!("a rate above {} Hz", 1000.0 / SPIKE_MILLIS);
                self.spike_width = Some(despike::width(self.rate_hz).ok_or_else(too_slow)?);
            }
            FilterStage::Periodic(hz) => {
                periodic::check_rate(hz, self.rate_hz)?;
                self.frequencies.periodic_hz.push(hz);
            }
            FilterStage::Notch(hz) => {
                self.add_biquad(stage, hz, Biquad::notch)?;
                self.frequencies.notch_hz.push(hz);
            }
            FilterStage::Highpass(hz) => self.add_biquad(stage, hz, Biquad::highpass)?,
            FilterStage::Lowpass(hz) => self.add_biquad(stage, hz, Biquad::lowpass)?,
            // The baseline goes on across gaps, so the stream takes it off after the chain.
            FilterStage::Zero => {}
        }
        Ok(())
    }

    fn add_biquad(
        &mut self,
        stage: FilterStage,
        hz: f64,
        design: fn(f64, f64) -> Biquad,
    ) -> Result<(), String> {
        if hz >= HIGHEST_SHARE_OF_RATE * self.rate_hz {
            return Err(format!("a rate above {} Hz", significant(hz / HIGHEST_SHARE_OF_RATE, 4)));
        }
        let biquad = design(hz, self.rate_hz);
        if biquad.settling_samples() > MAX_SETTLING_SAMPLES as f64 {
            let millions = MAX_SETTLING_SAMPLES / 1_000_000;
            return Err(format!(
                "a lower rate or a higher frequency, to settle within {millions} million samples"
            ));
        }
        let is_settled = biquad.settling_samples() <= settling_seconds(stage) * self.rate_hz;
        if matches!(stage, FilterStage::Highpass(_)) && !is_settled {
            return Err(format!("a rate of {} Hz or more to settle", significant(5.0 * hz, 4)));
        }
        self.biquads.push(biquad);
        Ok(())
    }

    fn least_look_ahead(&self) -> f64 {
        self.biquads.iter().map(|biquad| biquad.least_look_ahead()).fold(0.0, f64::max)
    }

    fn skipped_stages(&self) -> impl Iterator<Item = FilterStage> {
        self.skipped.iter().map(|skipped| skipped.stage)
    }
}

pub(super) struct Chain {
    tuning: Tuning,
    /// How many samples it has been given.
    taken: usize,
    spike_replacer: Option<SpikeReplacer>,
    despikers: Vec<Despiker>,
    /// A stage for each band of frequencies. The latency decides which of these two has them.
    periodic: Vec<Periodic>,
    running_periodic: Vec<RunningPeriodic>,
    /// The calibrations of the samples that earlier stages hold, each with how many it is for.
    calibrations: VecDeque<(Arc<Calibration>, usize)>,
    zero_phase: Option<ZeroPhase>,
}

impl Chain {
    pub fn new(filters: &Filters, rate_hz: f64, latency: Latency) -> Self {
        let tuning = Tuning::new(filters, rate_hz);
        let signs: &[f64] = match filters.despike {
            None => &[],
            Some(Spikes::Both) => &[1.0, -1.0],
            Some(Spikes::Up) => &[1.0],
            Some(Spikes::Down) => &[-1.0],
        };
        let replaced = filters.replace_spikes.filter(|_| tuning.replaces_spikes);
        let despiker = |&sign| Some(Despiker::new(tuning.spike_width?, sign));
        let bands = tuning.frequencies.bands().into_iter();
        let (periodic, running_periodic) = match latency {
            Latency::Any => (bands.map(|band| Periodic::new(band, rate_hz)).collect(), vec![]),
            Latency::Least => (vec![], bands.map(|it| RunningPeriodic::new(it, rate_hz)).collect()),
        };
        let settling = tuning.biquads.iter().map(|it| it.settling_samples()).reduce(f64::max);
        let zero_phase = |settling: f64| {
            let look_ahead = match latency {
                Latency::Any => settling + LONGEST_HOLE_SECONDS * rate_hz,
                Latency::Least => tuning.least_look_ahead(),
            };
            let look_ahead = MAX_SETTLING_SAMPLES.min(look_ahead as usize);
            ZeroPhase::new(tuning.biquads.clone(), look_ahead, latency)
        };
        Self {
            taken: 0,
            spike_replacer: replaced.map(|spikes| SpikeReplacer::new(spikes, rate_hz)),
            despikers: signs.iter().filter_map(despiker).collect(),
            periodic,
            running_periodic,
            calibrations: VecDeque::new(),
            zero_phase: settling.map(zero_phase),
            tuning,
        }
    }

    pub fn skipped(&self) -> &[SkippedStage] {
        &self.tuning.skipped
    }

    /// The stages that get too few samples if no more come. A scrap of under a second between two
    /// gaps does not count, since it would fail the export of a whole day.
    pub fn starved(&self) -> impl Iterator<Item = SkippedStage> {
        let Tuning { rate_hz, ref frequencies, .. } = self.tuning;
        let is_scrap = (self.taken as f64) < rate_hz;
        frequencies.too_slow_for(self.taken, rate_hz).filter(move |_| !is_scrap).map(move |hz| {
            let seconds = significant(periodic::FEWEST_PERIODS / hz, 3);
            let needs = format!("{seconds} s without a gap, which some samples lack");
            SkippedStage { stage: FilterStage::Periodic(hz), rate_hz, needs }
        })
    }

    /// Follows a rate that has drifted, from the next sample on. Returns whether it could, which it
    /// cannot if other stages run at that rate.
    pub fn retune(&mut self, filters: &Filters, rate_hz: f64) -> bool {
        if rate_hz == self.tuning.rate_hz {
            return true;
        }
        let tuning = Tuning::new(filters, rate_hz);
        if !tuning.skipped_stages().eq(self.tuning.skipped_stages()) {
            return false;
        }
        if let Some(width) = tuning.spike_width {
            self.despikers.iter_mut().for_each(|despiker| despiker.set_width(width));
        }
        for periodic in &mut self.running_periodic {
            periodic.retune(rate_hz);
        }
        if let Some(zero_phase) = &mut self.zero_phase {
            zero_phase.retune(self.taken, tuning.biquads.clone());
        }
        self.tuning = tuning;
        true
    }

    /// Takes volts, and puts in their place the filtered values that are done. The volts all lie in
    /// the [`periodic::BLOCK_UNIT`] around `time`.
    pub fn push(&mut self, samples: &mut Vec<f64>, time: Nanos, calibration: &Arc<Calibration>) {
        self.taken += samples.len();
        for periodic in &mut self.periodic {
            periodic.expect(samples.len(), time, self.tuning.rate_hz);
        }
        self.calibrations.push_back((Arc::clone(calibration), samples.len()));
        self.run(samples, false);
    }

    /// Fills the empty `samples` with all the values that are left.
    pub fn finish(&mut self, samples: &mut Vec<f64>) {
        self.run(samples, true);
    }

    fn run(&mut self, samples: &mut Vec<f64>, is_last: bool) {
        if let Some(replacer) = &mut self.spike_replacer {
            replacer.run(samples, is_last);
        }
        for despiker in &mut self.despikers {
            despiker.run(samples, is_last);
        }
        for periodic in &mut self.periodic {
            periodic.run(samples, is_last);
        }
        for periodic in &mut self.running_periodic {
            periodic.run(samples, is_last);
        }
        self.calibrate(samples);
        if let Some(zero_phase) = &mut self.zero_phase {
            zero_phase.run(samples, is_last);
        }
    }

    fn calibrate(&mut self, mut samples: &mut [f64]) {
        while !samples.is_empty()
            && let Some((calibration, count)) = self.calibrations.front_mut()
        {
            let (these, later) = samples.split_at_mut(samples.len().min(*count));
            calibrate_in_place(these, calibration);
            *count -= these.len();
            self.calibrations.pop_front_if(|(_, count)| *count == 0);
            samples = later;
        }
    }
}
