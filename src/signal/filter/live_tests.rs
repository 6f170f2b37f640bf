//! Holds the filters with the least latency to those of an archive.

use std::convert::Infallible;
use std::f64::consts::TAU;

use super::{FilterStream, least_wait_seconds};
use crate::archive::testing::linear;
use crate::model::{Batch, Filters, Nanos, SECOND, Samples, Spikes, TimeRange};

const STEP: Nanos = 500_000;

type Disturbance<'a> = &'a dyn Fn(f64) -> f64;

/// Trucks whose axles are 1 high, every seven seconds, with noise of 0.005 and `disturbance`.
fn road(seconds: Nanos, disturbance: impl Fn(f64) -> f64) -> Samples {
    let mut rng = fastrand::Rng::with_seed(1);
    let axle = |seconds: f64| (-0.5 * (seconds / 0.005).powi(2)).exp();
    let truck = |seconds: f64| [5.0, 5.2, 5.25, 5.6, 5.65].map(|at| axle(seconds - at));
    let row = |time| {
        let at = time as f64 / 1e9;
        let noise = 0.017 * (rng.f64() - 0.5);
        (time, 3.0 + truck(at % 7.0).iter().sum::<f64>() + noise + disturbance(at))
    };
    (0..seconds * SECOND).step_by(STEP as usize).map(row).collect()
}

fn square(hz: f64, seconds: f64) -> f64 {
    (TAU * hz * seconds + 1.0).sin().signum()
}

/// The values, and the longest that a row waited after the first two seconds.
fn followed(filters: &Filters, samples: &Samples, rows: usize) -> (Vec<f64>, Nanos) {
    let mut filter = FilterStream::live(filters.clone());
    let (mut values, mut longest) = (Vec::new(), 0);
    for read in samples.chunks(rows) {
        let now = read.last().unwrap().0;
        filter.push(Batch::new(read, linear(1.0)));
        while let Some(batch) = filter.pop() {
            values.extend(batch.values());
        }
        let oldest = samples.get(values.len()).map_or(now, |(time, _)| time);
        if oldest > 2 * SECOND {
            longest = longest.max(now - oldest);
        }
    }
    filter.finish();
    while let Some(batch) = filter.pop() {
        values.extend(batch.values());
    }
    assert_eq!(values.len(), samples.len());
    (values, longest)
}

fn archived(filters: &Filters, samples: &Samples) -> Vec<f64> {
    let mut stream = FilterStream::new(filters.clone(), TimeRange::ALL);
    let mut batches = [Ok::<_, Infallible>(Batch::new(samples.clone(), linear(1.0)))].into_iter();
    let batches = std::iter::from_fn(|| stream.next_from(&mut batches).unwrap());
    batches.flat_map(|batch| batch.values().to_vec()).collect()
}

fn largest_difference(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| (a - b).abs()).fold(0.0, f64::max)
}

#[test]
fn usual_filters_wait_half_a_second_and_are_within_a_hundredth_of_an_axle() {
    let none = Filters::default;
    let hum = |hz: f64| move |at: f64| 0.1 * (TAU * hz * at).sin();
    let waves = |at| 0.03 * square(10.0, at) + 0.01 * (TAU * 11.906 * at).sin();
    let cases: [(Filters, Disturbance, f64); 7] = [
        (none(), &|_| 0.0, 0.0),
        (Filters { despike: Some(Spikes::Both), ..none() }, &|_| 0.0, 0.0),
        (Filters { lowpass_hz: Some(100.0), ..none() }, &|_| 0.0, 0.001),
        (Filters { highpass_hz: Some(5.0), ..none() }, &|_| 0.0, 0.001),
        (Filters { notch_hz: vec![50.0, 150.0], ..none() }, &hum(50.02), 0.01),
        (Filters { notch_hz: vec![60.0], ..none() }, &hum(59.98), 0.01),
        (Filters { periodic_hz: vec![10.0, 11.906], ..none() }, &waves, 0.01),
    ];
    for (filters, disturbance, tolerance) in cases {
        let samples = road(40, disturbance);
        let (values, waited) = followed(&filters, &samples, 20);
        assert!(waited < 550_000_000, "{filters}: {waited}");
        let settled = 4000..76_000;
        let off =
            largest_difference(&values[settled.clone()], &archived(&filters, &samples)[settled]);
        assert!(off <= tolerance, "{filters}: {off}");
    }
}

#[test]
fn a_slow_filter_waits_about_as_long_as_it_says() {
    let filters = Filters { highpass_hz: Some(0.5), ..Filters::default() };
    let (samples, said) = (road(40, |at| 0.01 * at), least_wait_seconds(&filters, 2000.0));
    let (values, waited) = followed(&filters, &samples, 100);
    assert!((said..1.2 * said).contains(&(waited as f64 / 1e9)), "{said} and {waited}");
    assert!(largest_difference(&values, &archived(&filters, &samples)) < 0.001);
}

#[test]
fn an_average_keeps_in_phase_with_a_frequency_that_is_a_little_off() {
    let filters = Filters { periodic_hz: vec![10.0], ..Filters::default() };
    let samples = road(150, |at| 0.1 * (TAU * 10.002 * at).sin());
    let (values, _) = followed(&filters, &samples, 2000);
    let clean = Vec::from_iter(road(150, |_| 0.0).values().iter());
    let left = largest_difference(&values, &clean);
    assert!(left < 0.02, "{left}");
}

#[test]
fn rows_after_a_gap_or_with_rounded_times_wait_no_longer() {
    let filters = Filters { notch_hz: vec![60.0], ..Filters::default() };
    let times = (0..40 * 700).map(|row| row * SECOND / 700 / 1_000_000 * 1_000_000);
    let times = times.filter(|time| !(20_000_000_000..20_020_000_000).contains(time));
    let samples = Samples::from_iter(times.map(|time| (time, 1.0)));
    let (values, waited) = followed(&filters, &samples, 7);
    assert!(waited < 550_000_000, "{waited}");
    assert!(values.iter().all(|value| (value - 1.0).abs() < 1e-9));
}

#[test]
fn the_values_do_not_depend_on_the_length_of_a_read() {
    let (periodic_hz, notch_hz) = (vec![10.0], vec![60.0]);
    let filters = Filters { periodic_hz, notch_hz, ..Filters::default() };
    let samples = road(20, |at| 0.03 * square(10.0, at));
    let [short, long] = [7, 32_768].map(|rows| followed(&filters, &samples, rows).0);
    assert_eq!(largest_difference(&short, &long), 0.0);
}

#[test]
fn a_disturbance_that_has_stopped_is_soon_not_subtracted_any_more() {
    let filters = Filters { periodic_hz: vec![10.0], ..Filters::default() };
    let samples = road(40, |at| if at < 21.5 { 0.2 * square(10.0, at) } else { 0.0 });
    let (values, _) = followed(&filters, &samples, 200);
    let clean = road(40, |_| 0.0);
    let errors = values.iter().zip(clean.values().iter()).map(|(a, b)| (a - b).abs());
    let largest = errors.skip(25 * 2000).fold(0.0, f64::max);
    assert!(largest < 0.01, "{largest}");
}
