//! Recognises a view by its column names, and hands rows over in one shape whatever the file's format.

use std::borrow::Cow;

use chrono::{NaiveDate, NaiveTime};

use crate::domain::{DateOrder, DecimalMark, WrittenCurrency, WrittenDate, WrittenNumber, ambiguous_mark};
use crate::source::views::{AccessColumn, Cells, MOST_COLUMNS, ViewSpec, known_column, recognise};
use crate::support::error::{Context, Error, Result};
use crate::support::format::{clipped, list};

/// One row, in the order of its view's columns. A NULL, and a column that the file lacks, is an empty cell.
pub(super) struct FileRow<'a> {
    pub spec: &'static ViewSpec,
    pub cells: [&'a [u8]; MOST_COLUMNS],
    /// Which cells the file holds as numbers, and not as text.
    pub is_number: [bool; MOST_COLUMNS],
    /// The date, where the file holds it as a date and not as text.
    pub day: Option<NaiveDate>,
    /// The line of a text file, or the row of a Parquet file.
    pub number: u64,
}

impl<'a> FileRow<'a> {
    pub fn date_cell(&self) -> &'a [u8] {
        self.cells[0]
    }

    pub fn cell(&self, column: AccessColumn) -> &'a [u8] {
        self.cells[column as usize]
    }

    pub fn access_text(&self, column: AccessColumn) -> Cow<'a, str> {
        String::from_utf8_lossy(self.cell(column))
    }
}

/// A row's cells by their columns' names.
pub(super) struct NamedCells<'a> {
    pub row: &'a FileRow<'a>,
    /// The decimal mark that the user gave, if any.
    pub mark: Option<DecimalMark>,
    /// The order of day and month, if the user gave it or the file has shown it.
    pub order: Option<DateOrder>,
}

impl NamedCells<'_> {
    fn index(&self, column: &str) -> Result<usize> {
        let spec = self.row.spec;
        Ok(spec.position(column).ok_or_else(|| Error::new(format!("{} has no {column}", spec.view)))?.0)
    }

    pub fn is_number(&self, column: &str) -> Result<bool> {
        Ok(self.row.is_number[self.index(column)?])
    }
}

impl Cells for NamedCells<'_> {
    fn text(&self, column: &str) -> Result<String> {
        let text = String::from_utf8_lossy(self.row.cells[self.index(column)?]);
        // The zeros that a column's scale adds are no part of an id.
        let whole = text.split_once('.').filter(|(_, decimals)| decimals.bytes().all(|digit| digit == b'0'));
        Ok(match whole {
            Some((whole, _)) if self.is_number(column)? => whole.to_owned(),
            _ => text.into_owned(),
        })
    }

    /// A count is whole, which settles what a mark in it means, unless only zeros follow the mark.
    fn count(&self, column: &str) -> Result<Option<i64>> {
        let cell = self.text(column)?;
        if cell.is_empty() {
            return Ok(None);
        }
        let number = if self.is_number(column)? { WrittenNumber::typed(&cell) } else { WrittenNumber::parse(&cell) };
        let whole = |mark: DecimalMark| {
            let value = number.as_ref().filter(|number| number.currency.is_none())?.value(mark)?;
            (value >= 0.0 && value.fract() == 0.0).then_some(value as i64)
        };
        match (whole(DecimalMark::Point), whole(DecimalMark::Comma)) {
            (None, None) => Err(Error::new(format!("{:?} is not a count", clipped(&cell, 40))).within(column)),
            (Some(one), Some(other)) if one != other => {
                self.mark.map(whole).ok_or_else(|| ambiguous_mark(&cell).within(column))
            }
            (one, other) => Ok(one.or(other)),
        }
    }

    fn seconds(&self, column: &str, day: NaiveDate) -> Result<Option<i64>> {
        let cell = Some(self.text(column)?).filter(|cell| !cell.is_empty());
        let written = cell.as_deref().map(WrittenDate::parse).transpose().context(|| column)?;
        Ok(written.and_then(|written| written.seconds(day)))
    }

    fn term_seconds(&self, column: &str, _: NaiveDate) -> Result<Option<i64>> {
        let cell = Some(self.text(column)?).filter(|cell| !cell.is_empty());
        let written = cell.as_deref().map(WrittenDate::parse).transpose().context(|| column)?;
        let day = |written: WrittenDate| {
            written.day(self.order.or((!written.depends_on_order()).then_some(DateOrder::Mdy))?, chrono_tz::UTC)
        };
        Ok(written.and_then(day).map(|day| day.and_time(NaiveTime::MIN).and_utc().timestamp()))
    }

    fn later_seconds(&self, column: &str, day: NaiveDate) -> Result<Option<i64>> {
        let cell = Some(self.text(column)?).filter(|cell| !cell.is_empty());
        let seconds = cell.map(|cell| {
            WrittenDate::parse(&cell)?.seconds_of_trial_from(day).ok_or_else(|| {
                Error::new(format!("{cell:?} could be in either of two months")).hint("export its dates as YYYY-MM-DD")
            })
        });
        seconds.transpose().context(|| column)
    }
}

pub(super) type OnRow<'a> = dyn FnMut(&FileRow<'_>) -> Result<()> + 'a;

/// Where a file keeps each of its view's columns.
#[derive(Clone)]
pub(super) struct Layout {
    pub spec: &'static ViewSpec,
    pub positions: [Option<usize>; MOST_COLUMNS],
    pub width: usize,
}

impl Layout {
    pub fn of<S: AsRef<str>>(headings: &[S]) -> Result<Self> {
        let names: Vec<_> = headings.iter().map(|heading| known_column(heading.as_ref())).collect();
        let spec = recognise(|name| names.contains(&Some(name))).ok_or_else(|| unknown_view().hint(EXPORT_ALL))?;
        // For each column, its index in the file and the age of the name that it has there.
        let mut found: [Option<(usize, usize)>; MOST_COLUMNS] = [None; MOST_COLUMNS];
        for (position, name) in names.iter().enumerate() {
            let Some((index, age)) = name.and_then(|name| spec.position(name)) else { continue };
            match found[index] {
                Some((_, other)) if other == age => {
                    return Err(Error::new(format!("it has two columns called {}", spec.columns[index].name)));
                }
                Some((_, other)) if other < age => {}
                _ => found[index] = Some((position, age)),
            }
        }
        let layout =
            Self { spec, positions: found.map(|found| found.map(|(position, _)| position)), width: headings.len() };
        let missing = spec.columns.iter().filter(|column| column.is_required && !layout.has(column.name));
        let missing: Vec<&str> = missing.map(|column| column.name).collect();
        let hint = match missing[..] {
            [] => return layout.check_no_currency_in(headings).map(|()| layout),
            [only] if only == spec.view.date_column() => PARTITIONED,
            _ => EXPORT_ALL,
        };
        Err(Error::new(format!("it looks like {}, but has no column {}", spec.view, list(missing, 5))).hint(hint))
    }

    /// Signs do not count when a heading is matched, so the amounts under `GROSS_CHARGE (€)` would pass for dollars.
    fn check_no_currency_in<S: AsRef<str>>(&self, headings: &[S]) -> Result<()> {
        let names_one = |heading: &&str| {
            let mut signs = heading.matches(|letter: char| !letter.is_ascii());
            signs.any(|sign| WrittenCurrency::parse(sign).is_some())
        };
        match self.positions.iter().flatten().map(|&position| headings[position].as_ref()).find(names_one) {
            Some(heading) => Err(Error::new(format!("the heading {:?} names a currency", clipped(heading, 60)))
                .hint("take the sign out of the heading, and give each row's currency in a column CURRENCY")),
            None => Ok(()),
        }
    }

    pub fn has(&self, column: &str) -> bool {
        self.spec.position(column).is_some_and(|(index, _)| self.positions[index].is_some())
    }
}

const EXPORT_ALL: &str = "export the view with SELECT *; docs/import.md lists the views that sharepulse reads";
const PARTITIONED: &str =
    "export the view with SELECT *, and if the files are partitioned by date, keep that column in them";

pub(super) fn unknown_view() -> Error {
    Error::new("its columns are not those of a view that sharepulse reads")
}

pub(super) fn no_header() -> Error {
    Error::new("it has no header with the columns of a view that sharepulse reads").hint(
        "COPY INTO leaves the header out: export with HEADER = TRUE, or name the columns in order with --columns A,B,C",
    )
}
