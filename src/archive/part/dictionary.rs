//! Choosing a dictionary order and page widths that zstd can compress.
//!
//! Stock writers pack indices at 7 to 13 bits, which smears each over two bytes and hides its
//! statistics from zstd's byte-wise entropy coder. Parquet lets every page choose its width. So the
//! 256 commonest values come first, most pages spend one whole byte a row, and the few rows with
//! rare values get short two-byte pages of their own.

use std::cmp::Reverse;
use std::ops::Range;

use super::hybrid::width_of;

/// Pages are cut only at multiples of this, so only the last one is padded.
const GRAIN: usize = 16;
/// A narrow stretch that is shorter saves less than two more pages cost.
const SHORTEST_NARROW_PAGE: usize = 768;

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum DictionaryLayout {
    /// Commonest first, whole bytes: the best for a sensor that mostly rests.
    Commonest,
    /// By value, whole bytes: for a signal that roams.
    Ascending,
    /// By value, no spare bits: for noise over very many values.
    AscendingTight,
    /// What stock writers do, so that a part is never much larger than theirs.
    FirstSeenTight,
}

pub(super) struct DictionaryPlan {
    /// The dictionary page: only values that occur.
    pub entries: Vec<f64>,
    /// Where each code's value is in `entries`.
    pub index_of: Vec<u32>,
    /// The rows of each data page, and its width in bits.
    pub pages: Vec<(Range<usize>, usize)>,
}

impl DictionaryPlan {
    pub fn new<C: Copy + Into<u32>>(
        layout: DictionaryLayout,
        dictionary: &[f64],
        codes: &[C],
        histogram: &CodeHistogram,
        page_rows: usize,
    ) -> Self {
        let order = order(layout, dictionary, histogram);
        let mut index_of = vec![0; dictionary.len()];
        order.iter().zip(0..).for_each(|(&code, index)| index_of[code] = index);
        let pages = match layout {
            DictionaryLayout::Commonest | DictionaryLayout::Ascending => {
                let bits =
                    |rows: &[C]| rows.iter().fold(0, |all, &c| all | index_of[c.into() as usize]);
                let (grains, rest) = codes.as_chunks::<GRAIN>();
                let grains = grains.iter().map(|grain| bits(grain));
                aligned_pages(
                    &Vec::from_iter(grains.chain(rest.chunks(GRAIN).map(bits))),
                    page_rows,
                )
            }
            DictionaryLayout::AscendingTight | DictionaryLayout::FirstSeenTight => {
                let width = width_of(order.len() as u64 - 1).max(1);
                (0..codes.len())
                    .step_by(page_rows)
                    .map(|row| (row..row + page_rows, width))
                    .collect()
            }
        };
        let clip =
            |(rows, width): (Range<usize>, _)| (rows.start..rows.end.min(codes.len()), width);
        Self {
            entries: order.iter().map(|&code| dictionary[code]).collect(),
            index_of,
            pages: pages.into_iter().map(clip).collect(),
        }
    }

    /// How many rows take more than a byte.
    pub fn wide_rows(&self) -> usize {
        self.pages.iter().filter(|(_, width)| *width > 8).map(|(rows, _)| rows.len()).sum()
    }
}

/// The codes that occur, in the order that their values are stored.
fn order(layout: DictionaryLayout, dictionary: &[f64], histogram: &CodeHistogram) -> Vec<usize> {
    let mut order = histogram.0.clone();
    let by_value = |a: &CodeCount, b: &CodeCount| dictionary[a.code].total_cmp(&dictionary[b.code]);
    match layout {
        DictionaryLayout::FirstSeenTight => {}
        DictionaryLayout::Ascending | DictionaryLayout::AscendingTight => {
            order.sort_unstable_by(by_value);
        }
        DictionaryLayout::Commonest => {
            order.sort_by_key(|count| Reverse(count.rows));
            // Only the width of an index matters to the pages, and sorted values compress better.
            for class in [0..16, 16..256, 256..usize::MAX] {
                let class = class.start.min(order.len())..class.end.min(order.len());
                order[class].sort_unstable_by(by_value);
            }
        }
    }
    order.iter().map(|count| count.code).collect()
}

/// `grains` holds, for each [`GRAIN`] rows, the bits that their indices use.
fn aligned_pages(grains: &[u32], page_rows: usize) -> Vec<(Range<usize>, usize)> {
    let is_wide = |bits: &u32| *bits > 0xff;
    let mut stretches: Vec<(Range<usize>, bool)> = Vec::new();
    for stretch in grains.chunk_by(|a, b| is_wide(a) == is_wide(b)) {
        let wide = is_wide(&stretch[0]) || stretch.len() * GRAIN < SHORTEST_NARROW_PAGE;
        match stretches.last_mut() {
            Some((last, true)) if wide => last.end += stretch.len(),
            last => {
                let start = last.map_or(0, |(last, _)| last.end);
                stretches.push((start..start + stretch.len(), wide));
            }
        }
    }
    let pages = stretches.into_iter().flat_map(|(stretch, _)| {
        let length = stretch.len().div_ceil(stretch.len().div_ceil(page_rows / GRAIN));
        stretch.clone().step_by(length).map(move |start| start..stretch.end.min(start + length))
    });
    let with_width = |page: Range<usize>| {
        let bits =
            width_of(grains[page.clone()].iter().fold(0, |all, &bits| all | u64::from(bits)));
        (
            page.start * GRAIN..page.end * GRAIN,
            if bits > 16 { bits } else { bits.next_power_of_two() },
        )
    };
    pages.map(with_width).collect()
}

#[derive(Debug, Clone, Copy)]
pub(super) struct CodeCount {
    pub code: usize,
    pub rows: u32,
    pub first_row: usize,
}

/// The codes that occur in some rows, in the order in which they first do. One count serves both
/// the dictionary and the minute summaries.
pub(super) struct CodeHistogram(pub Vec<CodeCount>);

impl CodeHistogram {
    /// `entries` is the length of the dictionary.
    pub fn of<C: Copy + Into<u32>>(codes: &[C], entries: usize) -> Self {
        let mut counts = vec![0_u32; entries];
        let mut firsts = Vec::new();
        for (row, &code) in codes.iter().enumerate() {
            let code = code.into() as usize;
            if counts[code] == 0 {
                firsts.push((code, row));
            }
            counts[code] += 1;
        }
        let counted = |(code, first_row)| CodeCount { code, rows: counts[code], first_row };
        Self(firsts.into_iter().map(counted).collect())
    }

    /// The histogram of all the rows, from those of stretches that follow each other.
    pub fn joined(stretches: &[Self], entries: usize) -> Self {
        let mut place_of = vec![None; entries];
        let mut all = Vec::new();
        let mut rows_before = 0;
        for Self(counts) in stretches {
            let start = rows_before;
            for &CodeCount { code, rows, first_row } in counts {
                let place = *place_of[code].get_or_insert_with(|| {
                    all.push(CodeCount { code, rows: 0, first_row: start + first_row });
                    all.len() - 1
                });
                all[place].rows += rows;
                rows_before += rows as usize;
            }
        }
        Self(all)
    }
}
