use std::convert::Infallible;
use std::f64::consts::TAU;
use std::sync::Arc;

use fastrand::Rng;
use jiff::tz::TimeZone;

use crate::archive::testing::linear;
use crate::job::ChoiceLog;
use crate::model::{Batch, Filters, MINUTE, Nanos, SECOND, Samples, Spikes, TimeRange};
use crate::signal::filter::{FilterStream, FilteredBatch};

const SITE: &str = "--replace-spikes=up --periodic 10 --periodic 11.906";

/// What a gauge reads at a time in seconds, in steps of the converter.
type Source<'a> = &'a dyn Fn(f64, &mut Rng) -> f64;

fn recording(rate_hz: Nanos, seconds: Nanos, source: Source) -> Samples {
    let mut rng = Rng::with_seed(1);
    let times = (0..seconds * SECOND).step_by((SECOND / rate_hz) as usize);
    times.map(|time| (time, (1500.0 + source(time as f64 / 1e9, &mut rng)).round())).collect()
}

/// With a deviation of 4.
fn white(rng: &mut Rng) -> f64 {
    f64::from(rng.u64(..).count_ones()) - 32.0
}

fn spikes(share: f64, rng: &mut Rng) -> f64 {
    if rng.f64() < share { 25.0 + 25.0 * rng.f64() } else { 0.0 }
}

fn sine(hz: f64, at: f64) -> f64 {
    (TAU * hz * at + 1.0).sin()
}

fn square(hz: f64, at: f64) -> f64 {
    sine(hz, at).signum()
}

fn bell(at: f64, width: f64) -> f64 {
    (-0.5 * (at / width).powi(2)).exp()
}

/// Evenly spaced, with axles of this `width` in seconds.
fn trucks(at: f64, width: f64) -> f64 {
    [0.7, 0.89, 0.93, 1.29, 1.33].iter().map(|axle| 400.0 * bell(at % 3.0 - axle, width)).sum()
}

fn site(at: f64, rng: &mut Rng) -> f64 {
    let louder = if square(10.0, at) > 0.0 { 2.0 } else { 1.0 };
    9.0 * square(10.0, at) + 3.0 * square(11.906, at) + louder * white(rng) + spikes(0.08, rng)
}

fn batches(
    filters: Filters,
    samples: &Samples,
    range: TimeRange,
    rows: usize,
) -> Vec<FilteredBatch> {
    let mut stream = FilterStream::new(filters, range);
    let mut raw = samples.chunks(rows).map(|it| Ok::<_, Infallible>(Batch::new(it, linear(1.0))));
    std::iter::from_fn(|| stream.next_from(&mut raw).unwrap()).collect()
}

fn whole(filters: Filters, samples: &Samples) -> Vec<FilteredBatch> {
    batches(filters, samples, TimeRange::ALL, 50_000)
}

fn values(batches: &[FilteredBatch]) -> Vec<f64> {
    batches.iter().flat_map(FilteredBatch::values).copied().collect()
}

fn in_words(batches: &[FilteredBatch]) -> String {
    let mut log = ChoiceLog::default();
    batches.iter().for_each(|batch| _ = batch.count_choice_in(&mut log));
    log.in_words(&TimeZone::UTC).unwrap_or_default()
}

/// For eight seconds.
fn choice(rate_hz: Nanos, source: Source) -> String {
    in_words(&whole(Filters::automatic(), &recording(rate_hz, 8, source)))
}

fn agree(a: &[f64], b: &[f64]) -> bool {
    a.len() == b.len() && a.iter().zip(b).all(|(a, b)| (a - b).abs() < 1e-3)
}

#[test]
fn each_disturbance_gets_its_stage() {
    let hum = |hz: f64, at| 30.0 * sine(hz, at) + 10.0 * sine(3.0 * hz, at);
    let either = |rng: &mut Rng| if rng.bool() { 1.0 } else { -1.0 };
    let cases: [(Nanos, Source, &str); 9] = [
        (2000, &|at, _| 9.0 * square(7.3, at), "--periodic 7.3"),
        (100, &|at, _| 9.0 * square(7.3, at), "--periodic 7.3"),
        (2000, &|at, _| 20.0 * sine(16.7, at), "--periodic 16.7"),
        (2000, &|at, _| hum(50.03, at), "--notch 50 --notch 150"),
        (20_000, &|at, _| hum(59.98, at), "--notch 60 --notch 180"),
        (1000, &|at, _| 30.0 * sine(123.4, at), "--notch 123.4"),
        (500, &|_, rng| -spikes(0.05, rng), "--replace-spikes=down"),
        (2000, &|_, rng| 8.0 * spikes(0.0003, rng), "--replace-spikes=up"),
        (2000, &|_, rng| either(rng) * spikes(0.05, rng), "--replace-spikes"),
    ];
    for (rate_hz, disturbance, flags) in cases {
        let source = |at, rng: &mut Rng| trucks(at, 0.005) + white(rng) + disturbance(at, rng);
        assert_eq!(choice(rate_hz, &source), flags, "at {rate_hz} Hz");
    }
    assert_eq!(choice(2000, &|at, rng| trucks(at, 0.005) + site(at, rng)), SITE);
}

#[test]
fn a_clip_of_two_seconds_is_enough() {
    let car = |at: f64| 60.0 * (bell(at - 0.95, 0.004) + bell(at - 1.05, 0.004));
    let clip = recording(2000, 2, &|at, rng| car(at) + site(at, rng));
    assert_eq!(in_words(&whole(Filters::automatic(), &clip)), SITE);
}

#[test]
fn a_clean_signal_gets_no_filter() {
    for rate_hz in [1, 100, 250, 500, 2000] {
        for (noise, width) in [(1.0, 0.005), (1.0, 0.001), (0.05, 0.005), (0.0, 0.005)] {
            let source = |at, rng: &mut Rng| trucks(at, width) + noise * white(rng);
            assert_eq!(choice(rate_hz, &source), "", "{rate_hz} Hz, {noise}, {width}");
        }
    }
    let convoy = |at: f64, rng: &mut Rng| 0.12 * trucks((at + 0.5) % 1.0 + 0.5, 0.001) + white(rng);
    assert_eq!(choice(500, &convoy), "");
    let faint = |at, rng: &mut Rng| white(rng) + 0.4 * sine(60.0, at) + 0.3 * square(10.0, at);
    assert_eq!(choice(2000, &faint), "");
}

#[test]
fn neither_a_train_nor_a_ringing_bridge_is_taken_for_a_disturbance() {
    for rate_hz in [100, 500, 2000] {
        for hz in [1.0, 2.0, 3.3, 10.0, 15.0] {
            for width in [0.003, 0.05 / hz, 0.25 / hz] {
                let hump = |at: f64| 300.0 * bell(at % (1.0 / hz) - 0.5 / hz, width);
                let train = |at, rng: &mut Rng| hump(at) + white(rng);
                assert_eq!(choice(rate_hz, &train), "", "{rate_hz} Hz, {hz} Hz, {width}");
            }
        }
        let ringing = |since: f64| 40.0 * sine(3.2, since) * (-0.4 * since).exp();
        let bridge = |at, rng: &mut Rng| trucks(at, 0.05) + ringing(at % 3.0) + white(rng);
        assert_eq!(choice(rate_hz, &bridge), "", "{rate_hz} Hz");
    }
}

#[test]
fn a_train_in_step_with_a_disturbance_is_spared() {
    let train = |at: f64| if at > 25.0 { 300.0 * bell(at % 0.1 - 0.05, 0.008) } else { 0.0 };
    let source = |at, rng: &mut Rng| 9.0 * square(10.0, at) + train(at) + white(rng);
    let chosen = whole(Filters::automatic(), &recording(500, 65, &source));
    assert_eq!(in_words(&chosen), "--periodic 10");
    assert!(values(&chosen)[12_500..].chunks(50).all(|period| period[25] > 1750.0));
}

#[test]
fn a_stage_that_cannot_run_is_not_chosen() {
    assert_eq!(choice(125, &|at, rng| 30.0 * sine(60.0, at) + white(rng)), "");
}

#[test]
fn a_change_of_choice_leaves_no_mark() {
    let hum_from = |at: f64| if at > 70.0 { 20.0 * sine(50.02, at) } else { 0.0 };
    let source = |at, rng: &mut Rng| 9.0 * square(7.0, at) + hum_from(at) + white(rng);
    let samples = recording(500, 200, &source);
    let chosen = whole(Filters::automatic(), &samples);
    let later = "--periodic 7 --notch 50 (first at 1970-01-01T00:02:00Z)";
    assert_eq!(in_words(&chosen), format!("--periodic 7; at times {later}"));
    for run in chosen.chunk_by(|a, b| a.chosen == b.chosen) {
        let range = run.iter().filter_map(|it| it.raw.samples.span()).reduce(TimeRange::union);
        let stated = Arc::unwrap_or_clone(run[0].chosen.clone().unwrap());
        assert!(agree(&values(run), &values(&batches(stated, &samples, range.unwrap(), 9000))));
    }
}

#[test]
fn hum_that_wanders_near_a_harmonic_leaves_no_burst_between_two_averages() {
    let samples = recording(1000, 45, &|at, _| 90.0 * square(10.0, at) + 300.0 * sine(59.98, at));
    let filters = Filters { periodic_hz: vec![10.0], notch_hz: vec![60.0], ..Filters::default() };
    let values = values(&whole(filters, &samples));
    let left = values[25_000..35_000].iter().map(|value| (value - 1500.0).abs());
    assert!(left.fold(0.0, f64::max) < 10.0);
}

#[test]
fn a_strong_square_wave_goes_although_its_frequency_is_rounded() {
    let samples = recording(1000, 30, &|at, rng| 60.0 * square(3.7124, at) + white(rng));
    let filters = Filters { periodic_hz: vec![3.712], ..Filters::default() };
    let values = values(&whole(filters, &samples));
    let edges = values.iter().filter(|&value| (value - 1500.0).abs() > 30.0).count();
    assert!(edges < 60, "{edges} samples are left of 222 edges");
}

#[test]
fn neither_a_choice_nor_a_value_depends_on_the_range() {
    for seed in 0..4 {
        let mut rng = Rng::with_seed(seed);
        // Each disturbance comes and goes at times of its own.
        let lengths = [(); 3].map(|()| 30.0 + 150.0 * rng.f64());
        let hz = 5.0 + 10.0 * rng.f64();
        let source = |at: f64, rng: &mut Rng| {
            let all = [9.0 * square(hz, at), 20.0 * sine(50.0, at), spikes(0.06, rng)];
            let on = all.iter().zip(lengths).filter(|(_, length)| at / length % 2.0 < 0.6);
            on.map(|(value, _)| value).sum::<f64>() + trucks(at, 0.01) + white(rng)
        };
        let gap = rng.i64(0..8 * MINUTE);
        let gap = TimeRange { start: gap, end: gap + rng.i64(0..20 * SECOND) };
        let all = recording(250, 600, &source);
        let samples: Samples = all.iter().filter(|&(time, _)| !gap.contains(time)).collect();
        let whole = whole(Filters::automatic(), &samples);
        assert!(in_words(&whole).contains("at times"), "seed {seed}");
        for _ in 0..3 {
            let start = rng.i64(4 * MINUTE..9 * MINUTE);
            let range = TimeRange { start, end: start + rng.i64(0..70 * SECOND) };
            let part = batches(Filters::automatic(), &samples, range, rng.usize(500..9000));
            let expected = Vec::from_iter(whole.iter().map(|batch| batch.within(range)));
            assert_eq!(in_words(&part), in_words(&expected), "seed {seed}, {range:?}");
            assert!(agree(&values(&part), &values(&expected)), "seed {seed}, {range:?}");
        }
    }
}

#[test]
fn a_live_stream_waits_for_its_first_choice_only() {
    let hum = |at: f64| if at > 30.0 { 30.0 * sine(60.02, at) } else { 0.0 };
    let all = recording(2000, 70, &|at, rng| site(at, rng) + hum(at));
    let gap = TimeRange { start: 20 * SECOND, end: 21 * SECOND };
    let samples: Samples = all.iter().filter(|&(time, _)| !gap.contains(time)).collect();
    let (mut stream, mut given) = (FilterStream::live(Filters::automatic()), Vec::new());
    for read in samples.chunks(200) {
        let now = read.last().unwrap().0;
        stream.push(Batch::new(read, linear(1.0)));
        given.extend(std::iter::from_fn(|| stream.pop()));
        let done = given.last().and_then(|batch| batch.raw.samples.last()).map_or(0, |it| it.0);
        let has_begun = now > 10 * SECOND && !gap.widened(0, 2 * SECOND).contains(now);
        assert!(!has_begun || now - done < SECOND, "{done} at {now}");
    }
    assert!(in_words(&given).starts_with(&format!("{SITE}; at times {SITE} --notch 60")));
}

#[test]
fn replacing_spikes_leaves_the_white_noise_and_the_height_of_a_pulse() {
    let pulse = |at: f64| bell(at % 0.1 - 0.05, 0.003);
    for (spikes_point, sign) in [(Spikes::Up, 1.0), (Spikes::Down, -1.0)] {
        for height in [40.0, -40.0, 700.0, -700.0] {
            let source =
                |at, rng: &mut Rng| height * pulse(at) + white(rng) + sign * spikes(0.08, rng);
            let filters = Filters { replace_spikes: Some(spikes_point), ..Filters::default() };
            let values = values(&whole(filters, &recording(2000, 30, &source)));
            let periods = || values.chunks(200);
            let tip = periods().map(|period| period[100] - 1500.0).sum::<f64>() / 300.0;
            assert!((tip / height - 1.0).abs() < 0.02, "{tip} of {height}");
            let between = periods().flat_map(|period| &period[..70]);
            let power = between.map(|value| (value - 1500.0).powi(2)).sum::<f64>() / 21_000.0;
            assert!(power.sqrt() < 4.2, "{}", power.sqrt());
        }
    }
}
