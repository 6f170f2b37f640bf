//! Several biquads, one after another, as fast as their recurrence allows.
//!
//! Each step of a section has to wait for the one before, so two sections at once take no longer
//! than one. And nearly all samples are finite, so a stride is first tried without any check.

use multiversion::multiversion;

use super::biquad::Section;

/// The most rows that are run at a time.
pub(super) const STRIDE: usize = 256;
/// How far the second of two sections runs behind the first.
const LAG: usize = 4;

/// Returns the results, which are in one of the two buffers.
#[multiversion(targets("x86_64+avx2"))]
pub(super) fn run_sections<'a, const N: usize>(
    sections: &mut [Section<N>],
    mut rows: &'a mut [[f64; N]],
    spare: &'a mut [[f64; N]; STRIDE],
) -> &'a [[f64; N]] {
    let mut results = &mut spare[..rows.len()];
    for group in sections.chunks_mut(2) {
        let (first, last) = (group[0], group[group.len() - 1]);
        let tried = match group.len() {
            1 => [run_one(first, rows, results); 2],
            _ if N == 1 && rows.len() > LAG => run_two_in_lanes([first, last], rows, results),
            _ => run_two([first, last], rows, results),
        };
        if tried.iter().all(Section::is_finite) {
            group.copy_from_slice(&tried[..group.len()]);
            std::mem::swap(&mut rows, &mut results);
        } else {
            group.iter_mut().for_each(|section| section.run_carefully(rows));
        }
    }
    rows
}

#[inline(always)]
fn run_one<const N: usize>(
    mut section: Section<N>,
    rows: &[[f64; N]],
    results: &mut [[f64; N]],
) -> Section<N> {
    for (result, &row) in results.iter_mut().zip(rows) {
        *result = section.step(row);
    }
    section
}

#[inline(always)]
fn run_two<const N: usize>(
    [mut first, mut second]: [Section<N>; 2],
    rows: &[[f64; N]],
    results: &mut [[f64; N]],
) -> [Section<N>; 2] {
    for (result, &row) in results.iter_mut().zip(rows) {
        *result = second.step(first.step(row));
    }
    [first, second]
}

/// For a single signal, which leaves a vector's lanes to the two sections.
#[inline(always)]
fn run_two_in_lanes<const N: usize>(
    sections: [Section<N>; 2],
    rows: &[[f64; N]],
    results: &mut [[f64; N]],
) -> [Section<N>; 2] {
    let (samples, results) = (rows.as_flattened(), results.as_flattened_mut());
    let [mut first, second] = sections.map(|section| section.lanes()[0]);
    for index in 0..LAG {
        [results[index]] = first.step([samples[index]]);
    }
    let mut both = Section::of_lanes([first, second]);
    for index in LAG..samples.len() {
        [results[index], results[index - LAG]] = both.step([samples[index], results[index - LAG]]);
    }
    let [first, mut second] = both.lanes();
    for result in &mut results[samples.len() - LAG..] {
        [*result] = second.step([*result]);
    }
    [first, second].map(|section| Section::of_lanes([section; N]))
}
