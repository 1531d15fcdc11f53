//! The filters of `export` and of the daemon's `/export`: some days, and some values of any column.

use chrono::NaiveDate;
use itertools::Itertools;

use super::sink::Sink;
use super::tables::ExportTable;
use crate::domain::{Month, Window};
use crate::present::tables::record::{Cell, ColumnType, Heading};
use crate::support::error::{Error, Result};
use crate::support::format;

#[derive(Clone, Debug, Default)]
pub(crate) struct Filter {
    pub from: Option<NaiveDate>,
    pub to: Option<NaiveDate>,
    /// Each a column and a value. A row must have one of the values that are given for each column.
    pub values: Vec<(String, String)>,
}

impl Filter {
    /// The days to read. A table of months gets every month that they touch.
    pub fn days(&self) -> Result<Window> {
        let days = Window::new(self.from.unwrap_or(NaiveDate::MIN), self.to.unwrap_or(NaiveDate::MAX));
        if days.is_empty() {
            return Err(Error::usage(format!("the days are from {} to {}, which is earlier", days.first, days.last)));
        }
        Ok(days)
    }

    /// A sink that passes on the rows that match. It fails at its start, before anything is written.
    pub fn sink<'a>(&'a self, table: ExportTable, sink: Box<dyn Sink + 'a>) -> impl Sink + 'a {
        Filtered { filter: self, table, conditions: Vec::new(), day: None, sink }
    }
}

struct Filtered<'a> {
    filter: &'a Filter,
    table: ExportTable,
    conditions: Vec<Condition>,
    /// The column that dates a row, for a table that is not read by the day.
    day: Option<usize>,
    sink: Box<dyn Sink + 'a>,
}

struct Condition {
    column: usize,
    /// In lower case.
    values: Vec<String>,
    /// Whether a cell lists several values, of which any may match.
    is_list: bool,
}

impl Condition {
    /// The empty value matches null.
    fn holds(&self, cell: &Cell<'_>) -> bool {
        let text = cell.text().unwrap_or_default().to_lowercase();
        self.values.iter().any(|value| match *cell {
            Cell::Count(count) => value.parse() == Ok(count as f64),
            Cell::Amount(amount) => value.parse() == Ok(amount),
            _ => *value == text || (self.is_list && text.split(", ").contains(value.as_str())),
        })
    }
}

/// A value that no cell of the column could have is a mistake, and must not look like a table without rows.
fn check(heading: &Heading, value: &str) -> Result<()> {
    let expected = match heading.kind {
        _ if value.is_empty() => return Ok(()),
        ColumnType::Count | ColumnType::Amount if value.parse::<f64>().is_err() => "a number",
        ColumnType::Date if value.parse::<NaiveDate>().is_err() => "a date such as 2026-03-16",
        ColumnType::Flag if value.parse::<bool>().is_err() => "true or false",
        _ => return Ok(()),
    };
    Err(Error::usage(format!("{} is {expected}, and cannot be {value:?}", heading.name)))
}

impl Sink for Filtered<'_> {
    fn start(&mut self, headings: &[Heading]) -> Result<()> {
        let place = |name: &str| headings.iter().position(|heading| heading.name.eq_ignore_ascii_case(name.trim()));
        let (table, mut values) = (self.table.name(), Vec::new());
        for (name, value) in &self.filter.values {
            let column = place(name).ok_or_else(|| {
                let names = format::list(headings.iter().map(|heading| heading.name), usize::MAX);
                Error::usage(format!("{table} has no column {name:?} to filter on; it has {names}"))
            })?;
            check(&headings[column], &value.to_lowercase())?;
            let date = value.parse::<NaiveDate>().ok().filter(|_| headings[column].kind == ColumnType::Date);
            values.push((column, date.map_or_else(|| value.to_lowercase(), |date| date.to_string())));
        }
        self.conditions.extend(values.into_iter().into_group_map().into_iter().map(|(column, values)| {
            let name = headings[column].name;
            let is_list = ["region", "providers"].contains(&name)
                || (self.table == ExportTable::DeliveryChecks && name == "product");
            Condition { column, values, is_list }
        }));
        if self.filter.from.or(self.filter.to).is_some() && !self.table.is_daily() {
            let day = ["date", "at", "week_ending", "month"].into_iter().find_map(place);
            self.day = Some(day.ok_or_else(|| {
                Error::usage(format!(
                    "{table} is as of one day, so it has no days to choose from; `--as-of` gives it for another"
                ))
            })?);
        }
        self.sink.start(headings)
    }

    fn row(&mut self, cells: &[Cell<'_>]) -> Result<()> {
        let days_of = |text: &str| match text.get(..10) {
            Some(day) => day.parse().ok().map(|day| Window::new(day, day)),
            None => format!("{text}-01").parse().ok().map(|first| Month::of(first).window()),
        };
        let own = self.day.and_then(|column| days_of(&cells[column].text()?));
        let is_in_days = own.is_none_or(|own| self.filter.days().is_ok_and(|days| !days.clip(own).is_empty()));
        match is_in_days && self.conditions.iter().all(|condition| condition.holds(&cells[condition.column])) {
            true => self.sink.row(cells),
            false => Ok(()),
        }
    }

    fn finish(&mut self) -> Result<()> {
        self.sink.finish()
    }
}
