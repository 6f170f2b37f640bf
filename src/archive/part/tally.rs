//! How often each code occurs. One count serves both the dictionary and the minute summaries.

#[derive(Debug, Clone, Copy)]
pub(super) struct CodeCount {
    pub code: usize,
    pub rows: u32,
    pub first_row: usize,
}

/// The codes that occur in some rows, in the order in which they first do.
pub(super) struct Tally(pub Vec<CodeCount>);

impl Tally {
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

    /// That of all the rows, from those of stretches that follow each other.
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
