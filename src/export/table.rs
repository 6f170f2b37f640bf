//! A table as rows and columns, before any format has been chosen.

use std::collections::BTreeMap;

use crate::model::{Channel, FilterPlan, Nanos};

/// What a chunk takes as text, roughly: it should stay in a core's cache while it is formatted.
pub(super) const CHUNK_BYTES: usize = 384 << 10;

/// How many rows go into a chunk, if each takes `text_bytes` as text.
pub(super) fn rows_in_chunk(text_bytes: usize, is_text: bool) -> usize {
    // Binary rows are smaller, and each record batch costs its reader some work.
    CHUNK_BYTES.div_ceil(text_bytes) * if is_text { 1 } else { 4 }
}

/// All that is known of a table before its first row.
#[derive(Debug, Clone, Default)]
pub(crate) struct TableHead {
    pub headings: Vec<Heading>,
    /// Where elapsed times are counted from.
    pub origin: Nanos,
    /// The unit of each channel that has one.
    pub units: BTreeMap<Channel, String>,
    pub notes: TableNotes,
}

/// How a table's values came about, as flags. Formats that have a place for it keep it.
#[derive(Debug, Clone, Default)]
pub struct TableNotes {
    /// Of each channel that has any.
    pub filters: BTreeMap<Channel, String>,
    pub settings: Option<String>,
}

impl TableNotes {
    pub fn of_filters(plan: &FilterPlan, channels: impl Iterator<Item = Channel>) -> Self {
        let filtered = channels.filter(|&channel| !plan.of(channel).is_empty());
        let filters = filtered.map(|channel| (channel, plan.of(channel).to_string())).collect();
        Self { filters, settings: None }
    }
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum CellType {
    Time,
    Text,
    Number,
    Count,
    NumberList,
    WordList,
}

#[derive(Debug, Clone)]
pub(crate) struct Heading {
    pub name: String,
    pub kind: CellType,
    pub unit: Option<String>,
    /// A sentence for someone who has only the file.
    pub meaning: String,
    pub may_be_empty: bool,
}

impl Heading {
    pub fn new(name: impl Into<String>, kind: CellType, meaning: impl Into<String>) -> Self {
        Self { name: name.into(), kind, unit: None, meaning: meaning.into(), may_be_empty: false }
    }

    pub fn in_unit(self, unit: Option<&str>) -> Self {
        Self { unit: unit.map(str::to_owned), ..self }
    }

    pub fn optional(self) -> Self {
        Self { may_be_empty: true, ..self }
    }
}

/// The cells of one column. `None` is an empty cell.
#[derive(Debug)]
pub(crate) enum Cells {
    Times(Vec<Nanos>),
    /// The same in every row.
    Text(String),
    Texts(Vec<Option<String>>),
    Numbers(Vec<f64>),
    /// A cell is empty where its number is not finite.
    FiniteNumbers(Vec<f64>),
    OptionalNumbers(Vec<Option<f64>>),
    Counts(Vec<Option<u64>>),
    NumberLists(Vec<Option<Vec<f64>>>),
    /// Of our own words, which need no quoting.
    WordLists(Vec<Vec<&'static str>>),
}

impl Cells {
    fn split_off(&mut self, at: usize) -> Self {
        match self {
            Self::Times(cells) => Self::Times(cells.split_off(at)),
            Self::Text(text) => Self::Text(text.clone()),
            Self::Texts(cells) => Self::Texts(cells.split_off(at)),
            Self::Numbers(cells) => Self::Numbers(cells.split_off(at)),
            Self::FiniteNumbers(cells) => Self::FiniteNumbers(cells.split_off(at)),
            Self::OptionalNumbers(cells) => Self::OptionalNumbers(cells.split_off(at)),
            Self::Counts(cells) => Self::Counts(cells.split_off(at)),
            Self::NumberLists(cells) => Self::NumberLists(cells.split_off(at)),
            Self::WordLists(cells) => Self::WordLists(cells.split_off(at)),
        }
    }
}

#[derive(Debug)]
pub(crate) struct Rows {
    pub count: usize,
    pub columns: Vec<Cells>,
}

impl Rows {
    /// Keeps the first `at` rows, and returns the others.
    pub fn split_off(&mut self, at: usize) -> Self {
        let columns = self.columns.iter_mut().map(|cells| cells.split_off(at)).collect();
        Self { count: std::mem::replace(&mut self.count, at) - at, columns }
    }
}
