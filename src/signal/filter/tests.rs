use std::convert::Infallible;
use std::f64::consts::TAU;

use super::FilterStream;
use super::chain::SkippedStage;
use crate::archive::testing::linear;
use crate::model::{Batch, Filters, MINUTE, Nanos, SECOND, Samples, Spikes, TimeRange};

const STEP: Nanos = 500_000;

fn run(filters: &Filters, batches: Vec<Batch>, range: TimeRange) -> (Vec<f64>, Vec<SkippedStage>) {
    let mut stream = FilterStream::new(filters.clone(), range);
    let (mut batches, mut values) = (batches.into_iter().map(Ok::<_, Infallible>), Vec::new());
    while let Ok(Some(batch)) = stream.next_from(&mut batches) {
        values.extend(batch.values());
    }
    (values, stream.skipped().to_vec())
}

fn filtered(filters: &Filters, samples: Samples) -> Vec<f64> {
    run(filters, vec![Batch::new(samples, linear(1.0))], TimeRange::ALL).0
}

fn signal(step: Nanos, seconds: Nanos, value: impl Fn(f64) -> f64) -> Samples {
    let times = (0..seconds * SECOND).step_by(step as usize);
    times.map(|time| (time, value(time as f64 / 1e9))).collect()
}

fn largest(values: &[f64]) -> f64 {
    values.iter().map(|value| value.abs()).fold(0.0, f64::max)
}

#[test]
fn the_values_do_not_depend_on_how_the_rows_are_cut() {
    let filters = Filters {
        despike: Some(Spikes::Both),
        periodic_hz: vec![10.0, 11.906],
        notch_hz: vec![60.0],
        highpass_hz: Some(5.0),
        lowpass_hz: Some(100.0),
        ..Filters::default()
    };
    for seed in 0..20 {
        let (mut rng, mut time) = (fastrand::Rng::with_seed(seed), 0);
        let mut row = |_| {
            time += STEP * if rng.u32(..200) == 0 { rng.i64(0..9) } else { 1 };
            (time, if rng.u32(..300) == 0 { f64::NAN } else { rng.f64() })
        };
        let samples: Samples = (0..3000).map(&mut row).collect();
        let cut = samples.chunks(rng.usize(1..70)).map(|rows| Batch::new(rows, linear(1.0)));
        let (by_pieces, _) = run(&filters, cut.collect(), TimeRange::ALL);
        assert_eq!(by_pieces.len(), samples.len(), "seed {seed}");
        let bits = |values: Vec<f64>| {
            Vec::from_iter(values.iter().map(|it| it.is_finite().then(|| it.to_bits())))
        };
        assert!(bits(by_pieces) == bits(filtered(&filters, samples)), "seed {seed}");
    }
}

#[test]
fn each_despike_removes_its_own_sign_and_keeps_a_longer_pulse() {
    let mut values = [0.0; 60];
    values[10..14].fill(1.0);
    values[25..29].fill(-1.0);
    values[40..45].fill(2.0);
    let left = |spikes| {
        let samples = (0..).step_by(STEP as usize).zip(values).collect();
        let values = filtered(&Filters { despike: Some(spikes), ..Filters::default() }, samples);
        [values[11], values[26], values[42]]
    };
    assert_eq!(left(Spikes::Up), [0.0, -1.0, 2.0]);
    assert_eq!(left(Spikes::Down), [1.0, 0.0, 2.0]);
    assert_eq!(left(Spikes::Both), [0.0, 0.0, 2.0]);
}

/// Five minutes at about 800 Hz, where the despiker's width changes, with all that can befall times.
fn awkward_recording(rng: &mut fastrand::Rng) -> Samples {
    let (tick, jitter) = rng.choice([(1, 0), (1, 0), (1_000_000, 0), (1, 50_000)]).unwrap();
    let (mut time, mut step, mut hole) = (rng.i64(0..MINUTE) + SECOND, 1_250_000, 0_usize);
    let row = |_| {
        match rng.u32(..240_000) {
            0..5 => step = 1_250_000 + rng.i64(-3..=3) * 10,
            5..10 => time += step * rng.i64(1..5),
            10 => time += rng.i64(0..40 * SECOND),
            11..16 => hole = rng.choice([1, 30, 700, 2000, 30_000]).unwrap(),
            _ => {}
        }
        time += step;
        hole = hole.saturating_sub(1);
        let seconds = time as f64 / 1e9;
        let hum = [0.004, 10.0, 11.906, 59.5].map(|hz| (TAU * hz * seconds).sin() / 8.0);
        let volts = hum.iter().sum::<f64>() + rng.f64() / 2.0;
        (time / tick * tick + rng.i64(0..=jitter), if hole > 0 { f64::NAN } else { volts })
    };
    (0..240_000).map(row).collect()
}

#[test]
fn a_value_does_not_depend_on_the_range() {
    for seed in 0..6 {
        let mut rng = fastrand::Rng::with_seed(seed);
        let mut samples = awkward_recording(&mut rng);
        let span = samples.span().unwrap();
        let filters = Filters {
            despike: rng.choice([None, Some(Spikes::Both)]).unwrap(),
            periodic_hz: rng.choice([&[][..], &[10.0, 11.906], &[0.6, 10.0]]).unwrap().to_vec(),
            notch_hz: Vec::from_iter(rng.choice([None, Some(60.0), Some(5.0)]).unwrap()),
            highpass_hz: rng.choice([None, Some(1.0), Some(0.08)]).unwrap(),
            lowpass_hz: rng.choice([None, Some(2.0), Some(100.0), Some(350.0)]).unwrap(),
            zero: seed % 3 == 0,
            ..Filters::default()
        };
        let earlier = samples.take_front(rng.usize(..samples.len()));
        let values_in = |range, rows| {
            let parts = [(&earlier, linear(1.0)), (&samples, linear(-0.9))].into_iter();
            let batches = parts.flat_map(|(part, calibration)| {
                part.chunks(rows).map(move |rows| Batch::new(rows, calibration.clone()))
            });
            run(&filters, batches.collect(), range).0
        };
        let whole = values_in(TimeRange::ALL, 100_000);
        for _ in 0..3 {
            let start = rng.i64(span.start..span.end);
            let range = TimeRange { start, end: start + rng.i64(0..20 * SECOND) };
            let [first, end] = [range.start, range.end]
                .map(|time| earlier.rows_before(time) + samples.rows_before(time));
            let part = values_in(range, rng.usize(500..9000));
            assert_eq!(part.len(), end - first, "seed {seed}");
            for (a, b) in part.iter().zip(&whole[first..end]) {
                let agree = (a - b).abs() < 1e-6 || a.is_nan() && b.is_nan();
                assert!(agree, "seed {seed}, {filters}, {range:?}: {a} and {b}");
            }
        }
    }
}

#[test]
fn a_slow_filter_has_settled_however_near_half_the_rate_it_is() {
    let waves =
        |seconds: f64| [3600.0, 120.0, 2.3].map(|it| (TAU * seconds / it).sin()).iter().sum();
    let samples = signal(SECOND, 8 * 3600, waves);
    let middle = TimeRange { start: 4 * 3600 * SECOND, end: (4 * 3600 + 10) * SECOND };
    let none = Filters::default;
    for filters in [
        Filters { lowpass_hz: Some(0.003), ..none() },
        Filters { lowpass_hz: Some(0.44), ..none() },
        Filters { highpass_hz: Some(0.001), ..none() },
        Filters { highpass_hz: Some(0.2), ..none() },
        Filters { notch_hz: vec![0.02], ..none() },
    ] {
        let whole = filtered(&filters, samples.clone());
        let (part, skipped) = run(&filters, vec![Batch::new(samples.clone(), linear(1.0))], middle);
        let errors = Vec::from_iter(part.iter().zip(&whole[4 * 3600..]).map(|(a, b)| a - b));
        assert!(skipped.is_empty() && errors.len() == 10 && largest(&errors) < 1e-7, "{filters}");
    }
}

#[test]
fn a_filter_that_cannot_settle_is_refused_with_the_cause() {
    let refusal = |filters, step| {
        let rows = Batch::new(signal(step, 100, |_| 1.0).slice(0..100), linear(1.0));
        run(&filters, vec![rows], TimeRange { start: 0, end: SECOND }).1[0].to_string()
    };
    for hz in [0.0001, 1e-300] {
        let said = refusal(Filters { lowpass_hz: Some(hz), ..Filters::default() }, STEP);
        assert!(said.ends_with("to settle within 10 million samples"), "{said}");
    }
    assert_eq!(
        refusal(Filters { highpass_hz: Some(0.4), ..Filters::default() }, SECOND),
        "the high-pass filter of 0.4 Hz did not run at 1 Hz: it needs a rate of 2 Hz or more to settle"
    );
}

#[test]
fn readings_too_sparse_for_a_baseline_are_not_passed_off_as_zeroed() {
    let rows = Batch::new(signal(10 * SECOND, 600, |_| 1.0), linear(1.0));
    let (values, skipped) =
        run(&Filters { zero: true, ..<_>::default() }, vec![rows], TimeRange::ALL);
    assert!(values.len() == 60 && values.iter().all(|value| value.is_nan()));
    let said = "the zeroing did not run at 0.1 Hz: it needs a rate of 0.5 Hz or more, and 25 readings without a gap";
    assert_eq!(Vec::from_iter(skipped.iter().map(SkippedStage::to_string)), [said]);
}

#[test]
fn ten_hertz_goes_at_any_rate() {
    let filters = Filters { periodic_hz: vec![10.0], ..Filters::default() };
    for step in [454_500, 9_991_008, 9_999_000, 10_000_000] {
        let samples = signal(step, 61, |seconds| (TAU * 10.0 * seconds).sin());
        let left = largest(&filtered(&filters, samples));
        assert!(left < 0.04, "a step of {step} leaves {left}");
    }
}

/// The RMS error that `--periodic` leaves of `wanted`, to which `disturbance` was added.
fn periodic_error(
    periodic_hz: &[f64],
    (rate_hz, seconds): (f64, Nanos),
    wanted: impl Fn(f64) -> f64,
    disturbance: impl Fn(f64) -> f64,
) -> f64 {
    let filters = Filters { periodic_hz: periodic_hz.to_vec(), ..Filters::default() };
    let step = (1e9 / rate_hz) as Nanos;
    let values = filtered(&filters, signal(step, seconds, |at| wanted(at) + disturbance(at)));
    let error = |(row, value): (usize, &f64)| (value - wanted(row as f64 / rate_hz)).powi(2);
    (values.iter().enumerate().map(error).sum::<f64>() / values.len() as f64).sqrt()
}

fn sine(hz: f64, amplitude: f64) -> impl Fn(f64) -> f64 {
    move |seconds| amplitude * (TAU * hz * seconds).sin()
}

#[test]
fn a_period_of_few_samples_goes_too() {
    for (rate_hz, hz) in [(10.0, 1.3), (10.0, 2.2), (20.0, 2.3), (0.5, 0.11), (50.0, 1.07)] {
        let error = periodic_error(&[hz], (rate_hz, 900), |_| 0.0, sine(hz, 1.0));
        assert!(error < 0.025, "{hz} Hz at {rate_hz} Hz leaves {error}");
    }
}

#[test]
fn a_steady_vibration_stays_out_of_the_average() {
    for hz in [2.13, 3.37, 4.23, 6.3, 6.7, 8.37] {
        let error = periodic_error(&[10.0], (2000.0, 30), sine(hz, 1.0), sine(10.0, 0.02));
        assert!(error < 0.005, "{hz} Hz leaves {error}");
    }
}

#[test]
fn a_slow_disturbance_does_not_lengthen_the_average_of_a_fast_one() {
    let both = |seconds| sine(11.9075, 1.0)(seconds) + sine(0.1, 1.0)(seconds);
    let error = periodic_error(&[11.906, 0.1], (200.0, 600), |_| 0.0, both);
    assert!(error < 0.025, "{error}");
}

#[test]
fn a_disturbance_that_starts_or_stops_goes_where_it_is_and_nowhere_else() {
    let axle = |seconds: f64| (-0.5 * ((seconds % 4.3 - 2.0) / 0.02).powi(2)).exp();
    for (hz, change) in [(10.0, 33.3), (10.0, 40.0), (11.906, 44.1), (10.0, 56.7), (1.3, 48.2)] {
        for (before, after) in [(1.0, 0.0), (0.0, 1.0), (1.0, -0.5)] {
            let share = |at: f64| if at < change { before } else { after };
            let disturbance = |at| share(at) * sine(hz, 0.2)(at);
            let error = periodic_error(&[hz], (500.0, 90), axle, disturbance);
            assert!(error < 0.003, "{hz} Hz, {before} to {after} at {change} s: {error}");
        }
    }
}

#[test]
fn a_recording_with_too_few_periods_is_named_if_it_is_in_the_range() {
    let filters = Filters { periodic_hz: vec![0.5], ..Filters::default() };
    let all = signal(SECOND / 100, 30, sine(0.5, 1.0));
    let is_recorded = |&(time, _): &_| !(7 * SECOND..10 * SECOND).contains(&time);
    let skipped_from = |start| {
        let rows = Batch::new(all.iter().filter(is_recorded).collect(), linear(1.0));
        let (_, skipped) = run(&filters, vec![rows], TimeRange { start, end: Nanos::MAX });
        Vec::from_iter(skipped.iter().map(|skipped| skipped.needs.clone()))
    };
    assert_eq!(skipped_from(0), ["8 s without a gap, which some samples lack"]);
    assert_eq!(skipped_from(8 * SECOND), [""; 0]);
}

#[test]
fn a_truck_leaves_no_ghost_and_keeps_its_height() {
    let axle = |seconds: f64| (-0.5 * (seconds / 0.005).powi(2)).exp();
    let truck = |seconds: f64| -> f64 {
        [5.0, 5.2, 5.25, 5.6, 5.65].map(|at| axle(seconds - at)).iter().sum()
    };
    let road = |seconds: f64| 3.0 + 0.05 * seconds + truck(seconds % 7.0);
    for hz in [11.906, 10.0, 1.03] {
        let hum = |seconds: f64| 0.02 * (TAU * hz * seconds).sin();
        let filters = Filters { periodic_hz: vec![hz], ..Filters::default() };
        let values = filtered(&filters, signal(STEP, 40, |at| road(at) + hum(at)));
        let clean = signal(STEP, 40, road);
        let errors = Vec::from_iter(values.iter().zip(clean.values().iter()).map(|(a, b)| a - b));
        assert!(largest(&errors) < 0.001, "{hz} Hz: {}", largest(&errors));
    }
}

#[test]
fn one_absurd_reading_spoils_no_other() {
    let hum = |seconds: f64| if seconds == 5.0 { 9.9e37 } else { (TAU * 10.0 * seconds).sin() };
    let filters = Filters { periodic_hz: vec![10.0], ..Filters::default() };
    let mut values = filtered(&filters, signal(STEP, 10, hum));
    assert_eq!(values.remove(10_000), 9.9e37);
    assert!(largest(&values) < 0.001, "{}", largest(&values));
}

#[test]
fn a_notch_does_not_ring_at_a_skipped_sample() {
    let hum = |seconds: f64| if seconds == 5.0 { f64::NAN } else { (TAU * 60.0 * seconds).sin() };
    let notch = Filters { notch_hz: vec![60.0], ..Filters::default() };
    assert!(largest(&filtered(&notch, signal(STEP, 10, hum))[6000..14_000]) < 1e-4);
}

#[test]
fn a_stage_that_cannot_run_only_in_the_margin_is_not_named() {
    let slow = signal(SECOND / 100, 5, |_| 1.0);
    let fast = signal(STEP, 20, |_| 1.0).within(TimeRange { start: 10 * SECOND, end: Nanos::MAX });
    let filters =
        Filters { despike: Some(Spikes::Up), lowpass_hz: Some(45.0), ..Filters::default() };
    let skipped_from = |start| {
        let batches = [slow.clone(), fast.clone()].map(|rows| Batch::new(rows, linear(1.0)));
        let (_, skipped) = run(&filters, batches.into(), TimeRange { start, end: Nanos::MAX });
        Vec::from_iter(skipped.iter().map(SkippedStage::to_string))
    };
    assert_eq!(skipped_from(8 * SECOND), [""; 0]);
    assert_eq!(
        skipped_from(0),
        [
            "the spike filter did not run at 100 Hz: it needs a rate above 400 Hz",
            "the low-pass filter of 45 Hz did not run at 100 Hz: it needs a rate above 100 Hz"
        ]
    );
}

#[test]
fn a_new_rate_without_a_gap_is_followed_however_small_the_change() {
    let hum = |seconds: f64| (TAU * 60.0 * seconds).sin();
    let notch = Filters { notch_hz: vec![60.0], ..Filters::default() };
    for step in [4 * STEP, 480_769, 501_000] {
        let later = signal(step, 20, hum).within(TimeRange { start: 5 * SECOND, end: Nanos::MAX });
        let batches = [signal(STEP, 5, hum), later].map(|rows| Batch::new(rows, linear(1.0)));
        let middle = TimeRange { start: 10 * SECOND, end: 15 * SECOND };
        let (values, skipped) = run(&notch, batches.into(), middle);
        assert!(skipped.is_empty() && largest(&values) < 1e-6, "{step}: {}", largest(&values));
    }
}

fn rounded_to_millis(exact: &Samples) -> Samples {
    exact.iter().map(|(time, volts)| (time - time % 1_000_000, volts)).collect()
}

#[test]
fn a_notch_removes_hum_where_times_are_rounded() {
    let notch = Filters { notch_hz: vec![50.0], ..Filters::default() };
    for hz in [128, 256, 300, 512, 600, 700] {
        let exact = signal(SECOND / hz, 20, |seconds| (TAU * 50.0 * seconds).sin());
        let values = filtered(&notch, rounded_to_millis(&exact));
        let middle = &values[5 * hz as usize..15 * hz as usize];
        assert!(largest(middle) < 1e-4, "{hz} Hz: {}", largest(middle));
    }
}

#[test]
fn a_periodic_disturbance_goes_where_times_are_rounded() {
    let rounded =
        rounded_to_millis(&signal(SECOND / 512, 60, |seconds| (TAU * 10.0 * seconds).sin()));
    let filters = Filters { periodic_hz: vec![10.0], ..Filters::default() };
    let batches = rounded.chunks(1000).map(|rows| Batch::new(rows, linear(1.0))).collect();
    let (values, _) = run(&filters, batches, TimeRange::ALL);
    assert_eq!(values.len(), rounded.len());
    assert!(largest(&values) < 0.1, "{}", largest(&values));
}
