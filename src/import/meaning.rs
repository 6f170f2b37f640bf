//! What the values mean: their units, calibrations and names.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::explanation::ImportSetting;
use super::header::is_known_unit;
use super::heading::long_form;
use super::lines::Row;
use super::numbers::{KnownFloats, rough_float};
use super::options::ImportOptions;
use super::problems::{Cause, Remedy, quoted, text_of};
use super::table::TextTable;
use super::units::Unit;
use crate::model::{Calibration, Channel, Input, Label, Sensor};

/// The id of a calibration that only states a unit starts so. A CSV export has nothing but the id to
/// tell such values from volts.
const UNIT_ID: &str = "unit:";

/// The unit that the user has stated for `column`.
pub fn stated_unit(table: &TextTable<'_>, column: usize, options: &ImportOptions) -> Option<Unit> {
    let own = table.stated(column, options).and_then(|value| value.unit.as_ref());
    Unit::new(own.or(options.unit.as_ref())?)
}

/// Where the samples of `column` belong, as those of `channel`.
pub fn label(
    table: &TextTable<'_>,
    column: usize,
    channel: Channel,
    options: &ImportOptions,
) -> Result<Label, Cause> {
    let (heading, mut label) = (&table.headings[column], options.config.label(channel));
    let calibration = &label.calibration;
    match stated_unit(table, column, options) {
        Some(unit) if unit.is_volts() && !calibration.is_identity() => {}
        Some(unit) => {
            let id = (!unit.is_volts()).then(|| format!("{UNIT_ID}{unit}"));
            label.calibration =
                Arc::new(Calibration { id, unit: Some(unit.to_string()), ..<_>::default() });
        }
        // An export heads raw volts with no unit, and calibrated ones with `(V)`.
        None if table.headings[0].name == "timestamp"
            && !calibration.is_identity()
            && calibration
                .unit
                .as_ref()
                .is_some_and(|it| heading.name.ends_with(&format!(" ({it})"))) =>
        {
            let cause = format!("{heading} is in the unit that the calibration of {channel} gives");
            return Err(Cause::new(cause, Remedy::Without(ImportSetting::Config)));
        }
        None => {}
    }
    let name = heading.name_alone();
    if options.names && !name.is_empty() && name != channel.to_string() {
        if name.contains(char::REPLACEMENT_CHARACTER) {
            return Err(
                format!("{heading} is not legible as a name; save the file as UTF-8").into()
            );
        }
        let input = Input { name: Some(name.to_owned()), ..Input::default() }.checked();
        let name = input.map_err(|error| format!("{heading} cannot name {channel}: {error}"))?.name;
        label.sensor = Arc::new(Sensor { name, ..Sensor::clone(&label.sensor) });
    }
    Ok(label)
}

/// Fails where the file has any of `columns` in another unit than they would be stored in, unless
/// the user has stated theirs. Returns the units that are overruled so.
pub fn check_units(
    table: &TextTable<'_>,
    columns: &[usize],
    options: &ImportOptions,
) -> Result<Vec<String>, Cause> {
    let in_rows = units_in_rows(table);
    let mut replaced = Vec::new();
    // The first of the columns that share the unit in `options`, and its own unit.
    let mut shared: Option<(usize, &Unit)> = None;
    for &column in columns {
        let (name, own) = (table.name(column), table.headings[column].unit.as_ref());
        if table.is_statistic(column) && options.columns.is_empty() {
            return Err(Cause::new(format!("{name} holds statistics"), Remedy::Samples));
        }
        let Some(stated) = stated_unit(table, column, options) else {
            check_is_volts(table, column, &in_rows)?;
            continue;
        };
        let is_shared = table.stated(column, options).is_none_or(|value| value.unit.is_none());
        for unit in own.into_iter().chain(&in_rows).filter(|unit| unit.is_known()) {
            let (first, its_unit) =
                if is_shared { *shared.get_or_insert((column, unit)) } else { (column, unit) };
            let is_mixed = unit.to_string().contains(" or ");
            if is_mixed || first == column && !its_unit.is_like(unit) {
                return Err(format!("{name} is in different units; import each on its own").into());
            } else if !its_unit.is_like(unit) {
                let cause = format!("{} and {name} are in different units", table.name(first));
                return Err(Cause::new(cause, Remedy::ColumnUnits));
            }
            if unit.is_legible() && !unit.is_like(&stated) && !replaced.contains(&unit.to_string())
            {
                replaced.push(unit.to_string());
            }
        }
    }
    Ok(replaced)
}

fn check_is_volts(table: &TextTable<'_>, column: usize, in_rows: &[Unit]) -> Result<(), Cause> {
    let (heading, name) = (&table.headings[column], table.name(column));
    if let Some(unit) = heading.other_unit() {
        let cause = format!("{name} is in \"{unit}\", not in volts");
        return Err(Cause::new(cause, Remedy::ColumnUnits));
    }
    if let Some(unit) = in_rows.iter().find(|unit| !unit.is_volts()) {
        let cause = format!("a row is in \"{unit}\", not in volts");
        return Err(Cause::new(cause, Remedy::Unit(Some(unit.to_string()))));
    }
    let is_derived = heading.is("filtered value") || table.is_statistic(column);
    if is_derived && table.headings.iter().any(|heading| heading.is("channel")) {
        return Err(Cause::new(format!("{name} may not be in volts"), Remedy::Unit(None)));
    }
    // A passing mention can be about another column, if that one has the unit or this one has volts.
    let is_elsewhere = |unit: &Unit| {
        let mut units = table.headings.iter().filter_map(|heading| heading.unit.as_ref());
        heading.unit.is_some() || units.any(|other| other.is_like(unit))
    };
    let mut titles = table.head.titles.units.iter().filter(|title| {
        !title.unit.is_volts()
            && !title.unit.is_time()
            && (title.is_for_all || !is_elsewhere(&title.unit))
    });
    let Some(first) = titles.next() else { return Ok(()) };
    let is_sure = first.unit.is_legible() && titles.all(|other| other.unit.is_like(&first.unit));
    Err(Cause::new(first.to_string(), Remedy::Unit(is_sure.then(|| first.unit.to_string()))))
}

/// Those in a column headed `Unit`, in the first rows.
fn units_in_rows(table: &TextTable<'_>) -> Vec<Unit> {
    let is_long = long_form(&table.headings).is_some();
    let columns: Vec<_> = table.columns().filter(|&it| table.headings[it].names_units()).collect();
    let mut cells: Vec<_> = match columns[..] {
        [column, ..] if is_long => table.cells(column).collect(),
        [column] if table.headings[column].words().count() == 1 => table.cells(column).collect(),
        _ => Vec::new(),
    };
    cells.dedup();
    let units = cells.into_iter().filter_map(|cell| Unit::new(&text_of(cell)));
    // Beside a column for each channel, `Unit` can be the name of the logger.
    units.filter(|unit| is_long || unit.is_known()).collect()
}

/// A column of units, which has to go on as it begins.
pub struct UnitColumn<'a> {
    column: usize,
    first: &'a [u8],
}

impl<'a> UnitColumn<'a> {
    /// Those that follow one of `values`, or the one that is for all.
    pub fn all_for(table: &TextTable<'a>, values: &[usize]) -> Vec<Self> {
        let all = || table.columns().filter(|&column| table.headings[column].names_units());
        let is_for_all =
            |column: usize| all().count() == 1 && table.headings[column].words().count() == 1;
        let is_for_values =
            |&column: &usize| is_for_all(column) || values.iter().any(|value| value + 1 == column);
        let first = |column| table.cells(column).find(|cell| is_known_unit(cell)).unwrap_or(b"V");
        all().filter(is_for_values).map(|column| Self { column, first: first(column) }).collect()
    }

    #[inline]
    pub fn check(&self, row: &Row) -> Result<(), Cause> {
        let (first, cell) = (self.first, row.cell(self.column));
        let unit = |cell| Unit::new(&text_of(cell)).filter(Unit::is_known);
        if cell == first
            || unit(cell).zip(unit(first)).is_none_or(|(now, first)| now.is_like(&first))
        {
            return Ok(());
        }
        let (from, to) = (quoted(first), quoted(cell));
        Err(format!("the unit changes from {from} to {to}; import each on its own").into())
    }
}

/// Holds the rows of an export to the calibrations that they will be stored under.
pub struct ExportedCalibrations {
    raw: usize,
    calibrated: usize,
    id: usize,
    /// One for every channel number.
    stored: Vec<Arc<Calibration>>,
    /// Whether the user asks for the raw volts, whatever they were calibrated to.
    wants_volts: bool,
    /// Whether the first row was in a unit of its own.
    first_has_unit: Option<bool>,
    /// Whether a row so far has differed from the first in that.
    is_mixed: bool,
    known_values: KnownFloats,
}

impl ExportedCalibrations {
    /// `None` unless `values` is the raw column of an export.
    pub fn new(
        table: &TextTable<'_>,
        values: &[usize],
        labels: &BTreeMap<Channel, Label>,
        options: &ImportOptions,
    ) -> Option<Self> {
        let find = |name| table.headings.iter().position(|heading| heading.is(name));
        let raw = find("raw value").filter(|raw| values == [*raw])?;
        let stored = |number| labels.get(&Channel(number)).map(|it| Arc::clone(&it.calibration));
        Some(Self {
            raw,
            calibrated: find("calibrated value")?,
            id: find("calibration id")?,
            stored: (0..=u8::MAX).map(|number| stored(number).unwrap_or_default()).collect(),
            first_has_unit: None,
            is_mixed: false,
            known_values: KnownFloats::new(),
            wants_volts: stated_unit(table, raw, options).is_some_and(|unit| unit.is_volts()),
        })
    }

    #[inline]
    pub fn check(&mut self, row: &Row, channel: Channel, raw: f64) -> Result<(), Cause> {
        let stored = &self.stored[usize::from(channel.0)];
        let (cell, id) = (row.cell(self.calibrated), row.cell(self.id));
        let unit = id.strip_prefix(UNIT_ID.as_bytes());
        self.is_mixed |= *self.first_has_unit.get_or_insert(unit.is_some()) != unit.is_some();
        // The user's one unit would go to the rows that are volts too.
        let has_own_setup = || {
            stored.id.as_ref().is_none_or(|id| !id.starts_with(UNIT_ID))
                && (unit.is_none() || stored.unit.is_some())
        };
        if self.is_mixed && !has_own_setup() {
            return Err("the rows are in different units; export each unit on its own, \
                        or all as Parquet"
                .into());
        }
        if let Some(unit) = unit {
            let is_alike = |stored: &str| {
                let both = Unit::new(stored).zip(Unit::new(&text_of(unit)));
                both.is_some_and(|(stored, exported)| stored.is_like(&exported))
            };
            let own = stored.unit.as_ref().filter(|_| stored.is_identity());
            if !own.is_some_and(|own| own.as_bytes() == unit || is_alike(own)) {
                let cause = format!("{channel} was exported in {}", quoted(unit));
                return Err(Cause::new(cause, Remedy::Unit(Some(text_of(unit)))));
            }
        }
        let is_unchanged = stored.is_identity() && cell == row.cell(self.raw);
        let is_close = |exported: f64| {
            let value = stored.apply(raw);
            // A spreadsheet that has saved the file keeps fewer digits.
            value == exported
                || !value.is_finite()
                || (value - exported).abs() <= 1e-6 * value.abs()
        };
        let has_values = is_unchanged
            || self.known_values.float(cell).or_else(|| rough_float(cell)).is_none_or(is_close);
        // A last line can end inside the id.
        let loses_id = stored.is_identity()
            && !b"identity".starts_with(id)
            && **stored == Calibration::default();
        if self.wants_volts || has_values && !loses_id {
            return Ok(());
        }
        let cause = format!(
            "{channel} was exported under the calibration {}, and would be stored under another",
            quoted(id)
        );
        Err(Cause::new(cause, Remedy::Calibration))
    }
}
