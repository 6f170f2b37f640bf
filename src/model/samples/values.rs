//! A column of values: codes into a dictionary while there are few enough, else plain.

use std::ops::Range;

use foldhash::HashMap;

/// Codes are looked up so many at a time, since the compiler unrolls no loop that checks bounds.
const GROUP: usize = 8;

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
            Self::Coded { dictionary, codes } => look_up(dictionary, codes, out),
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
        let mut start = 0;
        if let (Self::Coded { dictionary: ours, codes: a }, Self::Coded { dictionary, codes: b }) =
            (self, other)
        {
            let bits = |dictionary: &[f64], code| dictionary[usize::from(code)].to_bits();
            let are_same = |(a, b): &(&[u16; GROUP], &[u16; GROUP])| {
                (0..GROUP).all(|row| bits(ours, a[row]) == bits(dictionary, b[row]))
            };
            let groups = a.as_chunks().0.iter().zip(b.as_chunks().0);
            start = GROUP * groups.take_while(are_same).count();
        }
        let rest = start..self.len().min(other.len());
        start + rest.take_while(|&row| self.get(row).to_bits() == other.get(row).to_bits()).count()
    }
}

/// Appends the entry of `table` for each of `codes`.
pub(crate) fn look_up<T: Copy, C: Copy + Into<u32>>(table: &[T], codes: &[C], out: &mut Vec<T>) {
    let entry = |code: C| table[code.into() as usize];
    let (groups, rest) = codes.as_chunks::<GROUP>();
    out.extend(groups.iter().flat_map(|group| group.map(entry)));
    out.extend(rest.iter().copied().map(entry));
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
                Some((ours, column)) => look_up(&ours, codes, column),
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
