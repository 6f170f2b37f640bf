//! Finding the samples that a device skipped.

use std::ops::Range;

use crate::model::Values;

/// So many codes are compared at once, which the compiler turns into vector instructions.
const BLOCK: usize = 64;

/// Each stretch of rows that are NaN.
pub fn nan_rows(values: Values<'_>) -> impl Iterator<Item = Range<usize>> {
    let nan_codes = nan_codes(values);
    let mut row = 0;
    std::iter::from_fn(move || {
        if let (Values::Coded { codes, .. }, Some(nan_codes)) = (values, &nan_codes) {
            row += rows_without(&codes[row..], nan_codes);
        }
        let find = |from, nan| (from..values.len()).find(|&row| values.get(row).is_nan() == nan);
        let start = find(row, true)?;
        row = find(start, false).unwrap_or(values.len());
        Some(start..row)
    })
}

/// The codes that stand for NaN, if looking for those is quicker than looking at each value.
fn nan_codes(values: Values<'_>) -> Option<Vec<u16>> {
    let Values::Coded { dictionary, codes } = values else { return None };
    if dictionary.len() >= codes.len() {
        return None;
    }
    let entries = (0..=u16::MAX).zip(dictionary);
    let found: Vec<_> = entries.filter(|(_, value)| value.is_nan()).map(|(code, _)| code).collect();
    (found.len() <= 4).then_some(found)
}

/// How many rows at the front are in blocks that have none of `wanted`.
fn rows_without(codes: &[u16], wanted: &[u16]) -> usize {
    let holds = |block: &[u16], one| block.iter().fold(false, |found, &code| found | (code == one));
    let found = codes.chunks(BLOCK).position(|block| wanted.iter().any(|&one| holds(block, one)));
    found.map_or(codes.len(), |block| block * BLOCK)
}

#[test]
fn codes_give_the_stretches_that_plain_values_do() {
    let mut rng = fastrand::Rng::with_seed(1);
    let dictionary = [1.0, f64::NAN, 2.0, -f64::NAN];
    let stretch = |_| std::iter::repeat_n(rng.u16(..4), rng.usize(..200) >> rng.u8(..8));
    let codes: Vec<_> = (0..500).flat_map(stretch).collect();
    let coded = Values::Coded { dictionary: &dictionary, codes: &codes };
    let plain: Vec<_> = coded.iter().collect();
    assert!(nan_rows(coded).eq(nan_rows(Values::Plain(&plain))));
    assert_eq!(nan_rows(coded).flatten().count(), coded.count_nan());
}
