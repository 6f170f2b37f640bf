//! Wide pulses, slow trucks, short clips, trains, and noise that could pass for them.

use super::*;
use crate::job::{Notice, NoticeKind, Severity};

/// A semi's axles, in metres behind its first.
const SEMI: [f64; 5] = [0.0, 5.2, 6.5, 16.5, 17.8];

fn bell(distance: f64, deviation: f64) -> f64 {
    (-0.5 * (distance / deviation).powi(2)).exp()
}

/// Under a slab, where each axle makes a hump of 1.5 m at half height, and a tandem has no dip.
fn slab(metres: f64) -> f64 {
    SEMI.iter().map(|axle| 3.0 * bell(metres - axle, 0.64)).sum()
}

fn paired(metres_apart: f64) -> SearchOptions {
    SearchOptions::default().pair(Channel(8), Channel(9), metres_apart)
}

fn with_notices(samples: Samples, options: &SearchOptions) -> (Vec<Vehicle>, Vec<Notice>) {
    let (_folder, archive) = stored(&[samples]);
    let job = Job::new(&archive, Selection::ALL);
    (VehicleSearch::new(&job, options).unwrap().collect(), job.monitor.notices.take())
}

#[test]
fn a_tandem_without_a_dip_is_two_axles() {
    let found = vehicles(|at| Some(slab((at - 30.0) * 22.0)));
    assert_eq!((axle_counts(&found), &found[0].flags[..]), (vec![5], &[][..]));
}

#[test]
fn a_pair_joins_and_parts_by_distance_at_any_speed() {
    for speed in [2.0, 9.0, 36.0] {
        // The second truck follows 20 m behind the first.
        let road = |behind: f64| {
            let metres = move |at: f64| (at - 20.0) * speed - behind;
            recording(|at| Some(slab(metres(at)) + 0.7 * slab(metres(at) - 37.8)))
        };
        let mut found = search(&[road(0.0), road(2.0)], TimeRange::ALL, &paired(2.0));
        assert_eq!(axle_counts(&found), [5; 4], "at {speed} m/s");
        found.retain(|it| it.channel.channel == Channel(8));
        for truck in found {
            assert!((truck.speed_m_s().unwrap() / speed - 1.0).abs() < 0.01, "{truck:?}");
            let mut spacings = truck.spacings_m().unwrap().into_iter().zip([5.2, 1.3, 10.0, 1.3]);
            assert!(spacings.all(|(found, real)| (found - real).abs() < 0.4), "{truck:?}");
        }
    }
}

#[test]
fn one_gauge_parts_two_trucks_at_highway_speed_and_keeps_a_slower_one_whole() {
    let close = vehicles(|at| Some(slab((at - 30.0) * 25.0) + slab((at - 30.83) * 25.0 - 17.8)));
    assert_eq!(axle_counts(&close), [5, 5]);
    assert_eq!(axle_counts(&vehicles(|at| Some(slab((at - 30.0) * 11.0)))), [5]);
}

#[test]
fn one_gauge_keeps_a_slow_semi_with_a_short_tractor_whole() {
    let semi = |metres: f64| [0.0, 3.8, 5.1, 16.1, 17.35].map(|axle| bell(metres - axle, 0.2));
    assert_eq!(axle_counts(&vehicles(|at| Some(semi((at - 30.0) * 14.0).iter().sum()))), [5]);
}

#[test]
fn a_count_from_samples_that_are_too_far_apart_is_doubtful() {
    let samples = recording(|at| Some(slab((at - 30.0) * 28.0)));
    let (found, _) = with_notices(samples.iter().step_by(50).collect(), &<_>::default());
    assert_eq!(Vec::from_iter(found.iter().map(|it| &it.flags[..])), [[Flag::Doubtful]]);
}

#[test]
fn spikes_that_follow_each_other_at_a_low_rate_are_no_vehicles() {
    let mut rng = fastrand::Rng::with_seed(2);
    let mut spike = || if rng.f64() < 0.08 { 0.06 + 0.06 * rng.f64() } else { 0.0 };
    let samples = recording(|at| Some(slab((at - 30.0) * 12.0)));
    let samples = [samples.iter().step_by(4).map(|(time, it)| (time, it + spike())).collect()];
    let mut options = SearchOptions::default();
    options.filters.others.replace_spikes = Some(crate::model::Spikes::Up);
    assert_eq!(axle_counts(&search(&samples, TimeRange::ALL, &options)), [5]);
}

#[test]
fn values_that_a_logger_has_rounded_flicker_without_a_vehicle() {
    let samples =
        recording(|at| Some(0.02 * (at / 9.0).sin() + 0.49 + 40.0 * truck(at % 40.0, 30.0)));
    let rounded = samples.iter().map(|(time, value)| (time, value.round())).collect();
    assert_eq!(axle_counts(&with_notices(rounded, &<_>::default()).0), [5, 5]);
}

#[test]
fn a_gauge_that_never_varies_is_not_passed_off_as_an_empty_road() {
    let stuck = recording(|_| Some(0.0)).iter().map(|(time, _)| (time, 10.1)).collect();
    let (_, notices) = with_notices(stuck, &SearchOptions::default());
    let [notice] = &notices[..] else { panic!("{notices:?}") };
    assert!(notice.severity() == Severity::Warning && notice.to_string().contains("dead"));
}

#[test]
fn a_slow_wave_that_is_left_in_is_not_passed_off_as_an_empty_road() {
    let wave = |at: f64| 3.0 * (std::f64::consts::TAU * 10.0 * at).sin();
    let samples = recording(|at| Some(wave(at) + slab((at - 30.0) * 22.0)));
    let (_folder, archive) = stored(&[samples]);
    let filters = Some(crate::model::FilterPlan::automatic());
    let job = Job::new(&archive, Order { filters, ..Selection::ALL.into() });
    assert_eq!(VehicleSearch::new(&job, &SearchOptions::default()).unwrap().count(), 0);
    let notices = job.monitor.notices.take();
    let [notice] = &notices[..] else { panic!("{notices:?}") };
    assert_eq!((notice.severity(), notice.kind()), (Severity::Attention, NoticeKind::SteadyWave));
}

#[test]
fn clips_of_two_seconds_each_have_their_vehicle_and_their_own_zero() {
    let clips =
        |at: f64| (at % 8.0 < 2.0).then(|| (at / 8.0).floor() + slab((at % 8.0 - 0.6) * 22.0));
    let found = vehicles(clips);
    assert_eq!(axle_counts(&found), [5; 10]);
    assert!((0..).zip(found).all(|(zero, it)| (it.baseline - f64::from(zero)).abs() < 0.01));
}

fn train(at: f64) -> Option<f64> {
    (at < 25.0).then(|| (0..41).map(|hump| bell(at - 0.4 - 0.6 * f64::from(hump), 0.12)).sum())
}

#[test]
fn a_train_that_fills_its_recording_has_all_its_humps() {
    for options in [SearchOptions::default(), SearchOptions::default().threshold(0.1)] {
        let found = search(&[recording(train)], TimeRange::ALL, &options);
        assert_eq!(axle_counts(&found), [41]);
        assert!(found[0].peak > 0.8 && found[0].flags.contains(&Flag::Doubtful));
    }
}

#[test]
fn a_stated_threshold_admits_an_axle_that_the_shares_would_not() {
    let samples = [recording(|at| Some(9.0 * truck(at, 30.0) + 0.3 * bell(at - 30.4, 0.005)))];
    let counts = |options| axle_counts(&search(&samples, TimeRange::ALL, &options));
    assert_eq!(counts(SearchOptions::default()), [5]);
    assert_eq!(counts(SearchOptions::default().threshold(0.2)), [6]);
}

#[test]
fn no_baseline_hides_a_vehicle_on_a_drift() {
    let samples = [recording(|at| Some((at / 25.0).sin() / 4.0 + 0.3 * truck(at % 8.0, 4.0)))];
    for seconds in [1, 10, 1200] {
        let options = SearchOptions::default().baseline(Duration::from_secs(seconds));
        let found = search(&samples, TimeRange::ALL, &options);
        assert_eq!(axle_counts(&found), [5; 10], "with {seconds} s");
    }
}

#[test]
fn what_cannot_be_trusted_is_doubtful() {
    let jolt =
        |at: f64| (at > 30.0).then(|| (2.0 * (30.0 - at)).exp() * (113.0 * (at - 30.0)).sin());
    let lone_axle = |at: f64| bell(at - 30.0, 0.005);
    let wide_axle = |at: f64| lone_axle(at) + 3.0 * bell(at - 30.2, 0.03);
    let signals: [&dyn Fn(f64) -> f64; 3] = [&|at| jolt(at).unwrap_or(0.0), &lone_axle, &wide_axle];
    for signal in signals {
        let found = vehicles(|at| Some(signal(at)));
        assert_eq!(Vec::from_iter(found.iter().map(|it| &it.flags[..])), [[Flag::Doubtful]]);
    }

    let first = recording(|at| Some(truck(at, 30.0) + truck(at, 50.0) + truck(at, 70.0)));
    let second = recording(|at| Some(truck(at, 30.08) + truck(at, 50.08) - lone_axle(at - 20.08)));
    let mut found = search(&[first, second], TimeRange::ALL, &paired(2.0));
    found.retain(|it| it.channel.channel == Channel(8));
    let is_doubtful = found.iter().map(|it| it.flags.contains(&Flag::Doubtful));
    assert_eq!(Vec::from_iter(is_doubtful), [false, true, true]);
}

#[test]
fn the_valleys_beside_a_slow_wheel_are_no_axles_but_are_its_min_and_its_range() {
    let wheel = |metres: f64| 2.0 * bell(metres, 0.1) - 1.2 * bell(metres, 0.6);
    let found = vehicles(|at| Some(wheel((at - 30.0) * 8.0) + wheel((at - 30.0) * 8.0 - 4.0)));
    assert_eq!(axle_counts(&found), [2]);
    let Vehicle { peak, min, max, axles, .. } = &found[0];
    assert!(peak == max && (peak - 0.8).abs() < 0.05 && (min + 1.04).abs() < 0.05, "{found:?}");
    assert!(axles.iter().all(|axle| (axle.range - 1.84).abs() < 0.07), "{axles:?}");
}

#[test]
fn noise_that_grows_or_hums_is_no_vehicle_and_needs_no_attention() {
    let louder =
        |at: f64| f64::from(fastrand::Rng::with_seed(at.to_bits()).u64(..).count_ones()) / 50.0;
    let grows = |at: f64| if at > 60.0 { louder(at) } else { 0.64 };
    let hums = |at: f64| (377.0 * at).sin();
    for signal in [&grows as &dyn Fn(f64) -> f64, &hums] {
        let (found, notices) = with_notices(recording(|at| Some(signal(at))), &<_>::default());
        assert_eq!(found.len(), 0);
        assert!(notices.iter().all(|it| it.severity() < Severity::Attention), "{notices:?}");
        assert!(notices[0].to_string().contains("0 vehicles"), "{notices:?}");
    }
}

#[test]
fn a_signal_that_never_rests_is_not_passed_off_as_an_empty_road() {
    let swings = |at: f64| Some((17.0 * at).sin() + (23.3 * at).sin() + (29.1 * at).sin());
    let (found, notices) = with_notices(recording(swings), &SearchOptions::default());
    let [notice] = &notices[..] else { panic!("{notices:?} and {found:?}") };
    assert_eq!(
        (notice.kind(), notice.severity()),
        (NoticeKind::UnclearBaseline, Severity::Attention)
    );
}

#[test]
fn a_channel_that_is_too_slow_is_passed_over_with_a_note() {
    for count in [1, 100] {
        let temperature = (0..count).map(|minute| (START + minute * MINUTE, 20.0 + minute as f64));
        let (_, notices) = with_notices(temperature.collect(), &SearchOptions::default());
        let [notice] = &notices[..] else { panic!("{notices:?}") };
        assert!(notice.severity() == Severity::Info && notice.to_string().contains("too slow"));
    }
}

#[test]
fn a_vehicle_where_two_recordings_overlap_says_so() {
    let samples = recording(|at| Some(truck(at, 10.0) + truck(at, 25.0)));
    let (_folder, archive) = stored(&[]);
    let again =
        samples.slice(22_000..28_000).iter().map(|(time, volts)| (time + 7000, volts)).collect();
    for (number, samples) in (1..).zip([samples.slice(0..40_000), again]) {
        put(&archive, Day::of(START), number, &sealed(&samples, &Calibration::default()));
    }
    let found = search_in(&archive, TimeRange::ALL, &SearchOptions::default());
    assert!(
        found.iter().map(|it| it.flags.contains(&Flag::Overlap)).eq([false, true]),
        "{found:?}"
    );
}

#[test]
fn the_first_and_the_last_times_that_there_are_cause_no_panic() {
    let samples = recording(|at| Some(truck(at, 0.05) + truck(at, 79.3)));
    let from = |first: Nanos| samples.iter().map(|(time, it)| (time - START + first, it)).collect();
    let (found, _) = with_notices(from(0), &SearchOptions::default());
    assert_eq!(axle_counts(&found), [5, 5]);
    let (_, notices) = with_notices(from(Nanos::MAX - 81 * SECOND), &SearchOptions::default());
    assert_eq!(notices[0].kind(), NoticeKind::NotSearched);
}
