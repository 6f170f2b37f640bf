//! A column of values: codes into a dictionary while there are few enough, else plain.

use std::ops::Range;

use foldhash::HashMap;

/// The values of some rows.
#[derive(Debug, Clone, Copy)]
pub enum Values<'a> {
    /// No two entries of the dictionary have the same bits. It may hold entries that no code uses.
    Coded {
        dictionary: &'a [f64],
        codes: &'a [u16],
    },
    Plain(&'a [f64]),
}

impl<'a> Values<'a> {
    pub fn len(self) -> usize {
        match self {
            Self::Coded { codes, .. } => codes.len(),
            Self::Plain(values) => values.len(),
        }
    }

    pub fn is_empty(self) -> bool {
        self.len() == 0
    }

    #[inline]
    pub fn get(self, row: usize) -> f64 {
        match self {
            Self::Coded { dictionary, codes } => dictionary[usize::from(codes[row])],
            Self::Plain(values) => values[row],
        }
    }

    pub fn iter(self) -> impl ExactSizeIterator<Item = f64> + 'a {
        (0..self.len()).map(move |row| self.get(row))
    }

    pub fn append_to(self, out: &mut Vec<f64>) {
        match self {
            Self::Coded { dictionary, codes } => {
                out.extend(codes.iter().map(|&code| dictionary[usize::from(code)]));
            }
            Self::Plain(values) => out.extend_from_slice(values),
        }
    }

    pub fn count_nan(self) -> usize {
        match self {
            Self::Coded { dictionary, codes } => (0..=u16::MAX)
                .zip(dictionary)
                .filter(|(_, value)| value.is_nan())
                .map(|(nan, _)| codes.iter().filter(|&&code| code == nan).count())
                .sum(),
            Self::Plain(values) => values.iter().filter(|value| value.is_nan()).count(),
        }
    }

    pub fn slice(self, rows: Range<usize>) -> Self {
        match self {
            Self::Coded { dictionary, codes } => Self::Coded { dictionary, codes: &codes[rows] },
            Self::Plain(values) => Self::Plain(&values[rows]),
        }
    }

    /// How many values at the front have the same bits here and in `other`.
    pub(super) fn common_prefix(self, other: Self) -> usize {
        let same = |(a, b): &(f64, f64)| a.to_bits() == b.to_bits();
        match (self, other) {
            // The same loop twice: with the kinds known, it has no branch but the comparison.
            (Self::Coded { dictionary: ours, codes: a }, Self::Coded { dictionary, codes: b }) => {
                let pairs = a.iter().zip(b);
                let pairs =
                    pairs.map(|(&a, &b)| (ours[usize::from(a)], dictionary[usize::from(b)]));
                pairs.take_while(same).count()
            }
            _ => self.iter().zip(other.iter()).take_while(same).count(),
        }
    }
}

#[derive(Clone)]
pub(super) enum StoredValues {
    Coded { dictionary: Vec<f64>, codes: Vec<u16> },
    Plain(Vec<f64>),
}

impl Default for StoredValues {
    fn default() -> Self {
        Self::Coded { dictionary: Vec::new(), codes: Vec::new() }
    }
}

impl StoredValues {
    pub fn view(&self) -> Values<'_> {
        match self {
            Self::Coded { dictionary, codes } => Values::Coded { dictionary, codes },
            Self::Plain(values) => Values::Plain(values),
        }
    }

    pub fn bytes(&self) -> usize {
        match self.view() {
            Values::Coded { dictionary, codes } => size_of_val(dictionary) + size_of_val(codes),
            Values::Plain(values) => size_of_val(values),
        }
    }
}

/// Grows a column of values. It turns plain for good at the 65,537th distinct one.
#[derive(Clone, Default)]
pub(crate) struct ValuesBuilder {
    stored: StoredValues,
    code_of: HashMap<u64, u16>,
}

impl ValuesBuilder {
    pub fn with_capacity(rows: usize) -> Self {
        let stored =
            StoredValues::Coded { dictionary: Vec::new(), codes: Vec::with_capacity(rows) };
        Self { stored, code_of: HashMap::default() }
    }

    pub fn len(&self) -> usize {
        self.stored.view().len()
    }

    pub(super) fn view(&self) -> Values<'_> {
        self.stored.view()
    }

    pub fn extend(&mut self, values: &[f64]) {
        let before = self.len();
        if let StoredValues::Coded { dictionary, codes } = &mut self.stored {
            let intern = |&value| intern(&mut self.code_of, dictionary, value);
            codes.extend(values.iter().map_while(intern));
        }
        let rest = &values[self.len() - before..];
        if !rest.is_empty() {
            self.plain().extend_from_slice(rest);
        }
    }

    pub fn append(&mut self, values: Values<'_>) {
        match values {
            Values::Plain(values) => self.extend(values),
            Values::Coded { dictionary, codes } if codes.len() < dictionary.len() => {
                self.extend(&values.iter().collect::<Vec<_>>());
            }
            Values::Coded { dictionary, codes } => match self.adopt(dictionary) {
                Some((ours, column)) => {
                    column.extend(codes.iter().map(|&code| ours[usize::from(code)]));
                }
                None => self.plain().extend(values.iter()),
            },
        }
    }

    /// Takes in another dictionary. Returns our code for each of its entries and the column to
    /// add such codes to, or `None` once there are too many distinct values for codes.
    pub fn adopt(&mut self, entries: &[f64]) -> Option<(Vec<u16>, &mut Vec<u16>)> {
        let StoredValues::Coded { dictionary, codes } = &mut self.stored else { return None };
        if entries.len() > 1 << u16::BITS {
            return None;
        }
        let ours = entries.iter().map(|&value| intern(&mut self.code_of, dictionary, value));
        let ours = ours.collect::<Option<_>>()?;
        Some((ours, codes))
    }

    /// The column to add codes from [`Self::adopt`] to, unless it has turned plain since.
    pub fn codes(&mut self) -> Option<&mut Vec<u16>> {
        match &mut self.stored {
            StoredValues::Coded { codes, .. } => Some(codes),
            StoredValues::Plain(_) => None,
        }
    }

    /// Gives up on codes, and returns the column to add values to.
    pub fn plain(&mut self) -> &mut Vec<f64> {
        if let StoredValues::Coded { codes, .. } = &self.stored {
            let mut values = Vec::with_capacity(codes.capacity());
            values.extend(self.stored.view().iter());
            *self = Self { stored: StoredValues::Plain(values), code_of: HashMap::default() };
        }
        let StoredValues::Plain(values) = &mut self.stored else { unreachable!("just made plain") };
        values
    }

    pub fn bytes(&self) -> usize {
        self.stored.bytes() + self.code_of.capacity() * size_of::<(u64, u16)>()
    }

    pub(super) fn finish(self) -> StoredValues {
        self.stored
    }
}

#[inline]
fn intern(code_of: &mut HashMap<u64, u16>, dictionary: &mut Vec<f64>, value: f64) -> Option<u16> {
    if let Some(&code) = code_of.get(&value.to_bits()) {
        return Some(code);
    }
    let code = u16::try_from(dictionary.len()).ok()?;
    dictionary.push(value);
    code_of.insert(value.to_bits(), code);
    Some(code)
}
