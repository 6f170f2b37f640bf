//! Volts to calibrated values.

use std::sync::Arc;

use crate::model::{Batch, Calibration, Curve, Nanos, Samples, Values};

/// How many values are calibrated one by one before they are used, so that they stay in the cache.
const BUFFER_ROWS: usize = 1 << 12;

/// The calibrated value of each of `volts`.
pub fn calibrate(volts: Values<'_>, calibration: &Calibration) -> impl Iterator<Item = f64> {
    volts.iter().map(|volts| calibration.apply(volts))
}

pub fn calibrate_in_place(volts: &mut [f64], calibration: &Calibration) {
    match calibration.curve {
        Curve::Identity => {}
        // With the kind of curve known, the compiler makes a vector loop of it.
        Curve::Linear { a, b } => volts.iter_mut().for_each(|volts| *volts = a * *volts + b),
        Curve::Polynomial { .. } => volts.iter_mut().for_each(|it| *it = calibration.apply(*it)),
    }
}

/// In one pass, since a plain copy between two large buffers can take longer than the arithmetic.
pub fn calibrated_copy(volts: &[f64], calibration: &Calibration) -> Vec<f64> {
    match calibration.curve {
        Curve::Linear { a, b } => volts.iter().map(|volts| a * volts + b).collect(),
        _ => volts.iter().map(|&volts| calibration.apply(volts)).collect(),
    }
}

/// The unit of a [`Signal`]'s values, if it is known.
pub fn signal_unit(calibration: &Calibration, raw: bool) -> Option<&str> {
    // Values that were imported in another unit have no volts to show.
    if raw && !calibration.is_identity() { Some("V") } else { calibration.known_unit() }
}

/// The values of one batch, calibrated or in volts, to be taken from the front.
///
/// Coded values stay coded: only their dictionary is calibrated, once.
pub struct Signal {
    rest: Samples,
    /// `None` if volts were asked for.
    calibration: Option<Arc<Calibration>>,
    /// The calibrated dictionary, if it has no more entries than there are rows.
    dictionary: Option<Vec<f64>>,
    /// What the latest [`Stretch`] borrows.
    taken: Samples,
    buffer: Vec<f64>,
}

/// Some rows of a [`Signal`].
#[derive(Clone, Copy)]
pub struct Stretch<'a> {
    samples: &'a Samples,
    /// A calibrated dictionary can hold the same value twice.
    pub values: Values<'a>,
}

impl Signal {
    /// With `raw`, the values stay volts.
    pub fn new(Batch { samples, calibration, .. }: Batch, raw: bool) -> Self {
        let calibration = (!raw).then_some(calibration);
        let dictionary = match (samples.values(), &calibration) {
            (Values::Coded { dictionary, codes }, Some(calibration))
                if dictionary.len() <= codes.len() =>
            {
                Some(calibrate(Values::Plain(dictionary), calibration).collect())
            }
            _ => None,
        };
        Self { taken: samples.slice(0..0), rest: samples, calibration, dictionary, buffer: vec![] }
    }

    /// How many rows have not been taken.
    pub(super) fn len(&self) -> usize {
        self.rest.len()
    }

    /// The time of the next row, unless all have been taken.
    pub fn next_time(&self) -> Option<Nanos> {
        self.rest.first().map(|(time, _)| time)
    }

    /// Takes rows that are earlier than `end`, up to `most` of them. Where each value has to be
    /// calibrated by itself, it takes no more than 4,096.
    pub fn take_before(&mut self, end: Nanos, most: usize) -> Stretch<'_> {
        let mut count = self.rest.rows_before(end).min(most);
        let calibration = self.calibration.as_deref().filter(|it| !it.is_identity());
        if calibration.is_some() && self.dictionary.is_none() {
            count = count.min(BUFFER_ROWS);
        }
        self.taken = self.rest.take_front(count);
        let values = match (self.taken.values(), &self.dictionary, calibration) {
            (volts, _, None) => volts,
            (Values::Coded { codes, .. }, Some(dictionary), _) => {
                Values::Coded { dictionary, codes }
            }
            (volts, _, Some(calibration)) => {
                self.buffer.clear();
                self.buffer.extend(calibrate(volts, calibration));
                Values::Plain(&self.buffer)
            }
        };
        Stretch { samples: &self.taken, values }
    }
}

impl Stretch<'_> {
    /// The time of the first row that has `value`.
    pub fn time_of(&self, value: f64) -> Option<Nanos> {
        let row = self.values.iter().position(|other| other == value)?;
        self.samples.get(row).map(|(time, _)| time)
    }
}

#[test]
fn a_signal_has_the_value_of_each_sample_whether_it_is_coded_or_not() {
    let calibration: Calibration = r#"{"type":"polynomial","coeffs":[1,3,-1]}"#.parse().unwrap();
    let calibration = Arc::new(calibration);
    let samples =
        |distinct| Samples::from_iter((0..70_000).map(|time| (time, (time % distinct) as f64)));
    for samples in [samples(50), samples(50).slice(7..20), samples(70_000)] {
        for raw in [false, true] {
            let batch = Batch::new(samples.clone(), Arc::clone(&calibration));
            let mut signal = Signal::new(batch, raw);
            let mut values = Vec::new();
            while let Some(time) = signal.next_time() {
                values.extend(signal.take_before(time + 9000, 5000).values.iter());
            }
            let plain = |(_, volts)| if raw { volts } else { calibration.apply(volts) };
            assert!(samples.iter().map(plain).eq(values));
        }
    }
}
