//! Values that outliers do not move.

/// The value that `share` of `values` lie below. It reorders them.
pub fn quantile(values: &mut [f64], share: f64) -> Option<f64> {
    let index = ((values.len() as f64 * share) as usize).min(values.len().checked_sub(1)?);
    Some(*values.select_nth_unstable_by(index, f64::total_cmp).1)
}

pub fn median(values: impl IntoIterator<Item = f64>) -> Option<f64> {
    quantile(&mut Vec::from_iter(values), 0.5)
}
