use std::collections::{HashSet, VecDeque};

use super::*;

const MINUTE: Nanos = 60 * SECOND;
const HOUR: Nanos = 60 * MINUTE;
const EPOCH: Nanos = 1_790_000_000 * SECOND;

/// A device, the delays of its reads and a system clock. Functions take the time into the run.
struct ClockScenario {
    rate_hz: f64,
    scans: usize,
    drift_ppm: f64,
    length: Nanos,
    delay: Box<dyn FnMut(Nanos) -> Nanos>,
    clock_set_by: Box<dyn Fn(Nanos) -> Nanos>,
}

#[derive(Default)]
struct Outcome {
    /// The largest distance from the system clock after half an hour.
    worst: Nanos,
    last_error: Nanos,
    jumps: Vec<(Nanos, Jump)>,
    intervals: HashSet<Nanos>,
    /// Only those of the first half hour.
    stamps: Vec<Stamp>,
}

/// Some jitter always, and now and then up to two minutes in which every read is 100 to 500 ms late.
fn bursts(seed: u64) -> Box<dyn FnMut(Nanos) -> Nanos> {
    let mut rng = fastrand::Rng::with_seed(seed);
    let mut burst = 0..rng.i64(0..20 * SECOND);
    Box::new(move |time| {
        if time >= burst.end {
            let start = time + rng.i64(20 * SECOND..10 * MINUTE);
            burst = start..start + rng.i64(SECOND..2 * MINUTE);
        }
        let late = if burst.contains(&time) { 100..500 } else { 0..3 };
        rng.i64(late.start * MILLISECOND..late.end * MILLISECOND)
    })
}

impl ClockScenario {
    fn new(rate_hz: f64, drift_ppm: f64, length: Nanos) -> Self {
        let (delay, clock_set_by) = (Box::new(|_| 0), Box::new(|_| 0));
        Self { rate_hz, scans: 100, drift_ppm, length, delay, clock_set_by }
    }

    /// Also asserts, at every read, the rules that always hold.
    fn play(mut self) -> Outcome {
        let (mut clock, mut outcome) = (SampleClock::default(), Outcome::default());
        let (reported, scans) = ((1e9 / self.rate_hz).round() as Nanos, self.scans as Nanos);
        let true_interval = 1e9 / self.rate_hz * (1.0 + self.drift_ppm * 1e-6);
        let (mut arrived, mut previous, mut nudges) = (0, None::<Stamp>, VecDeque::new());
        for read in 1.. {
            let taken = ((read * scans - 1) as f64 * true_interval) as Nanos;
            if taken > self.length {
                break;
            }
            arrived = (taken + (self.delay)(taken)).max(arrived);
            let epoch = EPOCH + (self.clock_set_by)(taken);
            let stamp = clock.stamp(self.scans, reported, epoch + arrived);

            let moved = previous.map_or(0, |last| stamp.first - last.first - scans * last.interval);
            if let Some(jump) = stamp.jump {
                outcome.jumps.push((taken, jump));
                nudges.clear();
            } else if moved != 0 {
                assert!(moved.abs() <= stamp.interval / 2, "a nudge of {moved} ns");
                nudges.retain(|&(at, _)| stamp.first - at <= MINUTE);
                nudges.push_back((stamp.first, moved.abs()));
                assert!(nudges.iter().map(|nudge| nudge.1).sum::<Nanos>() <= MILLISECOND);
            }
            if previous.is_none_or(|last| last.interval != stamp.interval) {
                outcome.intervals.insert(stamp.interval);
            }
            outcome.last_error = stamp.first + (scans - 1) * stamp.interval - epoch - taken;
            if taken > HOUR / 2 {
                outcome.worst = outcome.worst.max(outcome.last_error.abs());
            } else {
                outcome.stamps.push(stamp);
            }
            previous = Some(stamp);
        }
        outcome
    }
}

impl Outcome {
    fn steps(&self) -> Vec<(Nanos, Nanos)> {
        let step = |&(at, jump)| if let Jump::Step(by) = jump { Some((at, by)) } else { None };
        self.jumps.iter().filter_map(step).collect()
    }
}

fn stays_on_time(rate_hz: f64, length: Nanos, seeds: std::ops::Range<u64>) {
    let mut worst = 0;
    for seed in seeds {
        let drift_ppm = [0.0, 2.0, -2.0, 20.0, -20.0, 100.0, -100.0][seed as usize % 7];
        let scene =
            ClockScenario { delay: bursts(seed), ..ClockScenario::new(rate_hz, drift_ppm, length) };
        let (outcome, case) = (scene.play(), format!("{drift_ppm} ppm, seed {seed}"));
        assert!(outcome.worst <= 10 * MILLISECOND, "{case}: off by {} ns", outcome.worst);
        let anchor = |&(at, jump): &_| at < MINUTE + 2 * SECOND && matches!(jump, Jump::Anchor(_));
        assert!(outcome.jumps.len() <= 1 && outcome.jumps.iter().all(anchor), "{case}");
        assert_eq!(outcome.intervals.len() > 1, drift_ppm.abs() > 2.0, "{case}");
        worst = worst.max(outcome.worst);
    }
    println!("{rate_hz} Hz: at worst {} µs from the system clock", worst / 1000);
}

#[test]
fn a_day_at_100_hz_stays_on_time() {
    stays_on_time(100.0, 24 * HOUR, 0..7);
}

#[test]
fn a_day_at_2000_hz_stays_on_time() {
    stays_on_time(2000.0, 24 * HOUR, 7..14);
}

#[test]
fn a_day_at_2200_hz_stays_on_time() {
    stays_on_time(2200.0, 24 * HOUR, 14..21);
}

#[test]
fn half_an_hour_is_enough_to_settle_wherever_the_bursts_fall() {
    stays_on_time(100.0, HOUR, 100..380);
    stays_on_time(2200.0, HOUR, 400..470);
}

#[test]
fn the_top_rate_stays_on_time_though_its_interval_is_coarse() {
    for drift_ppm in [20.0, -50.0, 150.0] {
        let outcome =
            ClockScenario { scans: 10_000, ..ClockScenario::new(100_000.0, drift_ppm, 2 * HOUR) }
                .play();
        assert!(outcome.worst <= 10 * MILLISECOND, "{drift_ppm} ppm: {} ns", outcome.worst);
    }
}

#[test]
fn the_interval_is_left_alone_while_nudges_keep_up() {
    for drift_ppm in [15.0, -15.0] {
        let outcome = ClockScenario::new(2000.0, drift_ppm, 2 * HOUR).play();
        assert_eq!(outcome.intervals, HashSet::from([500_000]));
        assert!(outcome.worst <= 5 * MILLISECOND);
    }
}

#[test]
fn a_late_first_read_is_corrected_once_and_off_the_grid() {
    let delay = Box::new(|time| if time < SECOND { 400 * MILLISECOND } else { 0 });
    let outcome = ClockScenario { delay, ..ClockScenario::new(2000.0, 0.0, HOUR) }.play();
    assert!(matches!(outcome.jumps[..], [(_, Jump::Anchor(-400_000_000))]));
    assert_eq!(outcome.worst, 1);
}

#[test]
fn a_step_is_followed_after_three_minutes() {
    for by in [2 * SECOND, -2 * SECOND, HOUR, -HOUR] {
        let clock_set_by = Box::new(move |time| if time > 10 * MINUTE + 7 { by } else { 0 });
        let outcome =
            ClockScenario { clock_set_by, ..ClockScenario::new(2000.0, 20.0, HOUR) }.play();
        let [(at, stepped)] = outcome.steps()[..] else { panic!("{:?}", outcome.jumps) };
        assert!((13 * MINUTE..13 * MINUTE + 30 * SECOND).contains(&at), "at {at}");
        assert!((stepped - by).abs() < 10 * MILLISECOND && outcome.worst < 10 * MILLISECOND);
    }
}

#[test]
fn a_clock_that_was_never_set_is_followed_at_once_and_later_steps_are_not() {
    for set_at in [5 * SECOND, 75 * SECOND] {
        let clock_set_by = Box::new(move |time| match time {
            _ if time < set_at => MINUTE - EPOCH,
            _ if time < 10 * MINUTE => 0,
            _ => 400 * 24 * HOUR,
        });
        let outcome =
            ClockScenario { clock_set_by, ..ClockScenario::new(2000.0, 0.0, HOUR) }.play();
        let [(first, by), (second, _)] = outcome.steps()[..] else { panic!("{:?}", outcome.jumps) };
        assert!((set_at..set_at + 50 * MILLISECOND).contains(&first), "at {first}");
        assert!((by - (EPOCH - MINUTE)).abs() < MILLISECOND && outcome.worst < MILLISECOND);
        assert!(second >= 13 * MINUTE, "at {second}");
    }
}

#[test]
fn before_2000_any_other_step_takes_three_minutes() {
    let clock_set_by = Box::new(|time| if time > 10 * MINUTE { HOUR - EPOCH } else { -EPOCH });
    let outcome = ClockScenario { clock_set_by, ..ClockScenario::new(2000.0, 0.0, HOUR) }.play();
    assert!(matches!(outcome.steps()[..], [(at, _)] if at >= 13 * MINUTE));
}

#[test]
fn a_step_is_seen_once_and_a_late_read_is_none() {
    let (mut watch, began) = (StepWatch::default(), std::time::Instant::now());
    let seen = [(0, 0), (1, 1), (60, 60), (66, 61), (67, 62), (60, 63)].map(|(system, passed)| {
        watch.observe(EPOCH + system * SECOND, began + std::time::Duration::from_secs(passed))
    });
    assert_eq!(seen, [None, None, None, Some(5 * SECOND), None, Some(-8 * SECOND)]);
}

#[test]
fn a_short_or_small_step_is_no_jump_and_no_drift() {
    for (by, lasting) in [(5000, 175 * SECOND), (-5000, 175 * SECOND), (1900, HOUR), (-80, HOUR)] {
        let set = 20 * MINUTE..20 * MINUTE + lasting;
        let clock_set_by = Box::new(move |at| if set.contains(&at) { by * MILLISECOND } else { 0 });
        let outcome =
            ClockScenario { clock_set_by, ..ClockScenario::new(2000.0, 0.0, HOUR) }.play();
        assert_eq!((outcome.jumps, outcome.intervals.len()), (vec![], 1), "{by} ms");
        assert!(outcome.last_error.abs() < by.abs() * MILLISECOND * 99 / 100, "{by} ms");
    }
}

#[test]
fn a_backlog_of_reads_is_no_step() {
    let delay =
        Box::new(|time: Nanos| if time > 5 * MINUTE { (15 * MINUTE - time).max(0) } else { 0 });
    let outcome = ClockScenario { delay, ..ClockScenario::new(2000.0, 0.0, HOUR) }.play();
    assert_eq!(outcome.jumps, []);
    assert!(outcome.worst <= MILLISECOND);
}

#[test]
fn no_time_is_given_out_twice_after_a_step_back() {
    for (rate_hz, drift_ppm) in [(100.0, 0.0), (100.0, 10.0), (220.0, 100.0)] {
        let clock_set_by = Box::new(|time| if time > 12 * MINUTE { -14 * MINUTE } else { 0 });
        let outcome =
            ClockScenario { clock_set_by, ..ClockScenario::new(rate_hz, drift_ppm, HOUR / 2) }
                .play();
        assert_eq!(outcome.steps().len(), 1);
        let times =
            |&Stamp { first, interval, .. }: &Stamp| (0..100).map(move |i| first + i * interval);
        let distinct: HashSet<Nanos> = outcome.stamps.iter().flat_map(times).collect();
        assert_eq!(distinct.len(), outcome.stamps.len() * 100);
    }
}

#[test]
fn a_new_run_starts_after_the_last_even_if_that_was_stamped_late() {
    let mut clock = SampleClock::default();
    let late = clock.stamp(100, MILLISECOND, EPOCH + 400 * MILLISECOND);
    clock.restart();
    let next = clock.stamp(100, MILLISECOND, EPOCH + 200 * MILLISECOND);
    assert_eq!(next.first, late.first + 101 * MILLISECOND);
    clock.restart();
    assert_eq!(clock.stamp(1, MILLISECOND, EPOCH + HOUR).first, EPOCH + HOUR);
}
