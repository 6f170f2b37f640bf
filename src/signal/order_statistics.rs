//! Order statistics: the extremes, the median and other quantiles.

use std::hint::select_unpredictable;

use crate::model::Values;

/// Leaves out NaN and the infinities.
pub fn finite_extremes(values: Values<'_>) -> Option<(f64, f64)> {
    let widen = |(min, max): (f64, f64), value: f64| {
        if value.is_finite() { (lesser(value, min), greater(value, max)) } else { (min, max) }
    };
    let none = (f64::INFINITY, f64::NEG_INFINITY);
    let (min, max) = match values {
        // Marking a code as used is much less work than comparing its value.
        Values::Coded { dictionary, codes } if dictionary.len() < 2 * codes.len() => {
            let mut used = vec![false; dictionary.len()];
            let mut mark = |&code: &u16| used[usize::from(code)] = true;
            // The compiler unrolls a loop that checks bounds only if its length is known.
            let (groups, rest) = codes.as_chunks::<8>();
            groups.iter().for_each(|group| group.iter().for_each(&mut mark));
            rest.iter().for_each(mark);
            let any_used = values.get(0);
            let entries = dictionary.iter().zip(used);
            entries
                .map(|(&value, used)| select_unpredictable(used, value, any_used))
                .fold(none, widen)
        }
        _ => values.iter().fold(none, widen),
    };
    (min <= max).then_some((min, max))
}

/// Much faster than [`finite_extremes`], but `None` if any value is not finite.
pub fn extremes_if_finite(values: &[f64]) -> Option<(f64, f64)> {
    const LANES: usize = 8;
    let (rounds, rest) = values.as_chunks::<LANES>();
    let any = *values.first()?;
    let last_round: [f64; LANES] =
        std::array::from_fn(|lane| rest.get(lane).copied().unwrap_or(any));
    let (mut min, mut max, mut sum) = (last_round, last_round, last_round);
    for round in rounds {
        min = std::array::from_fn(|lane| lesser(min[lane], round[lane]));
        max = std::array::from_fn(|lane| greater(max[lane], round[lane]));
        sum = std::array::from_fn(|lane| sum[lane] + round[lane]);
    }
    let extremes = (min.into_iter().fold(any, lesser), max.into_iter().fold(any, greater));
    sum.iter().sum::<f64>().is_finite().then_some(extremes)
}

// One instruction each, where `f64::min` and `f64::max` spend more on NaN.
pub(super) fn lesser(a: f64, b: f64) -> f64 {
    if a < b { a } else { b }
}

pub(super) fn greater(a: f64, b: f64) -> f64 {
    if a > b { a } else { b }
}

/// The value that `share` of `values` lie below. The values are reordered.
pub fn quantile(values: &mut [f64], share: f64) -> Option<f64> {
    let index = ((values.len() as f64 * share) as usize).min(values.len().checked_sub(1)?);
    Some(*values.select_nth_unstable_by(index, f64::total_cmp).1)
}

pub fn median(values: impl IntoIterator<Item = f64>) -> Option<f64> {
    quantile(&mut Vec::from_iter(values), 0.5)
}
