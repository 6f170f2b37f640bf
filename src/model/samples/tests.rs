//! Compares runs and codes with plain vectors of rows.

use std::collections::BTreeSet;

use super::*;

/// A few evenly timed stretches on a small grid, so that rows collide, repeat and interleave.
pub(crate) fn random_rows(rng: &mut fastrand::Rng) -> Vec<(Nanos, f64)> {
    const VALUES: [f64; 6] = [0.0, -0.0, f64::NAN, 1.5, -3e-7, f64::INFINITY];
    let mut rows = Vec::new();
    for _ in 0..rng.usize(0..5) {
        let (first, step) = (rng.i64(0..200), rng.i64(0..4));
        let noisy = rng.bool();
        rows.extend((0..rng.i64(1..150)).map(|index| {
            let time = first + index * step;
            (time, VALUES[if noisy { rng.usize(0..6) } else { time as usize % 6 }])
        }));
    }
    rows
}

pub(crate) fn bits(rows: impl IntoIterator<Item = (Nanos, f64)>) -> Vec<(Nanos, u64)> {
    rows.into_iter().map(|(time, value)| (time, value.to_bits())).collect()
}

fn sorted_once(mut rows: Vec<(Nanos, f64)>) -> Vec<(Nanos, u64)> {
    rows.sort_by(|&a, &b| row_order(a, b));
    let mut rows = bits(rows);
    rows.dedup();
    rows
}

#[test]
fn every_operation_agrees_with_plain_rows() {
    for seed in 0..1000 {
        let rng = &mut fastrand::Rng::with_seed(seed);
        let (a_rows, b_rows) = (random_rows(rng), random_rows(rng));
        let (a, b) = (Samples::from_iter(a_rows.clone()), Samples::from_iter(b_rows.clone()));
        let both = Samples::concat(&[a.clone(), b.clone()]);
        assert_eq!(bits(both.iter()), sorted_once([&a_rows[..], &b_rows].concat()), "seed {seed}");
        let (a_rows, b_rows) = (sorted_once(a_rows), sorted_once(b_rows));
        assert_eq!(bits(a.iter()), a_rows, "seed {seed}");

        let range = TimeRange { start: rng.i64(0..400), end: rng.i64(0..700) };
        let inside: Vec<_> = a_rows.iter().copied().filter(|row| range.contains(row.0)).collect();
        assert_eq!(bits(a.within(range).iter()), inside, "seed {seed}");

        let theirs = BTreeSet::from_iter(b_rows);
        let only: Vec<_> = a_rows.iter().copied().filter(|row| !theirs.contains(row)).collect();
        assert_eq!(bits(a.without(&b).iter()), only, "seed {seed}");

        let shared = a_rows.iter().zip(bits(both.iter())).take_while(|(a, b)| *a == b).count();
        assert_eq!(a.common_prefix(&both), shared, "seed {seed}");
    }
}

#[test]
fn interleaved_rows_are_subtracted() {
    let every = |step: usize| (0..60_000).step_by(step).map(|time| (time, 1.0));
    let odd = Samples::from_iter(every(1)).without(&Samples::from_iter(every(2)));
    assert_eq!(bits(odd.iter()), bits(every(2).map(|(time, value)| (time + 1, value))));
}

#[test]
fn too_many_distinct_values_turn_plain() {
    let values: Vec<f64> = (0..70_000).map(f64::from).collect();
    let mut builder = SamplesBuilder::default();
    builder.push_run(10, 5, &values);
    let samples = builder.finish();
    assert!(matches!(samples.values(), Values::Plain(plain) if plain == values));
    assert_eq!(samples.runs().collect::<Vec<_>>(), [Run { first: 10, step: 5, count: 70_000 }]);
}
