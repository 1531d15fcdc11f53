//! The result of `roster.query`, and the form in which it is stored.

use itertools::Itertools;
use serde::{Deserialize, Deserializer, Serialize, Serializer, de, ser};
use serde_json::value::{RawValue, to_raw_value};

use super::customer::Roster;
use super::headings::Columns;
use super::sheet::{Cell, CellKind, Origin, Row, Scale, Sheet};
use crate::config::{RosterColumns, RosterSettings};
use crate::support::error::Result;

impl Roster {
    /// Checks a result, and gives the sheet to store. That has our names for its columns, and no other
    /// columns, since `SELECT *` may bring some that we have no business keeping.
    pub(crate) fn of_result(
        headings: Vec<String>,
        mut sheet: Sheet,
        settings: &RosterSettings,
    ) -> Result<(Sheet, Self)> {
        sheet.headings = headings;
        let columns = Columns::find(&sheet.headings, &settings.columns)?.checked_against(&sheet)?;
        let roster = Self::parse(&sheet, &columns, settings)?;
        let (names, indexes): (Vec<String>, Vec<usize>) = columns.under_our_names().unzip();
        let mut stored = Sheet::new(names, Origin::Query);
        for row in sheet.rows() {
            stored.push(row.number, indexes.iter().map(|&index| row.cell(index)))?;
        }
        Ok((stored, roster))
    }

    pub(crate) fn of_stored(sheet: &Sheet, settings: &RosterSettings) -> Result<Self> {
        let columns = Columns::find(&sheet.headings, &RosterColumns::default())?.checked_against(sheet)?;
        Self::parse(sheet, &columns, settings)
    }

    /// From lines of comma-separated cells, the first of which names the columns.
    #[cfg(test)]
    pub(crate) fn of_lines(lines: &[&str]) -> Result<Self> {
        let settings = RosterSettings::default();
        Self::of_report(super::delimited::read(&lines.join("\n"), &settings.columns)?, &settings)
    }
}

#[derive(Serialize, Deserialize)]
struct StoredSheet {
    columns: Vec<String>,
    /// Each is a row's number and the texts of its cells. They stay JSON until they are read, which takes less memory.
    rows: Vec<Box<RawValue>>,
    /// The indexes of the columns that hold numbers. In a sheet from before these were stored, any column may.
    #[serde(default)]
    numbers: Option<Vec<usize>>,
}

impl Serialize for Sheet {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let json = |row: Row<'_>| to_raw_value(&(row.number, row.cells().map(|cell| cell.text).collect_vec()));
        let rows = self.rows().map(json).try_collect().map_err(ser::Error::custom)?;
        let has_numbers = |&index: &usize| self.rows().any(|row| row.cell(index).kind != CellKind::Text);
        let numbers = Some((0..self.headings.len()).filter(has_numbers).collect());
        StoredSheet { columns: self.headings.clone(), rows, numbers }.serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Sheet {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let StoredSheet { columns, rows, numbers } = StoredSheet::deserialize(deserializer)?;
        let mut sheet = Self::new(columns, Origin::Query);
        for row in rows {
            let (number, texts): (u64, Vec<String>) = serde_json::from_str(row.get()).map_err(de::Error::custom)?;
            let cells = texts.iter().enumerate().map(|(index, text)| {
                let may_be_number = numbers.as_ref().is_none_or(|indexes| indexes.contains(&index));
                let is_number = may_be_number && text.parse::<f64>().is_ok_and(f64::is_finite);
                Cell { text, kind: if is_number { CellKind::Number(None, Scale::AsShown) } else { CellKind::Text } }
            });
            sheet.push(number, cells).map_err(de::Error::custom)?;
        }
        Ok(sheet)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_sheet_that_was_stored_without_its_types_still_opens() {
        let json = r#"{"columns":["CUSTOMER_ID","ACCOUNT","REGION","ARR"],
            "rows":[[1,["7.50","A","AWS_US_EAST_1","960.000"]],[2,["c","B","AWS_US_EAST_1","$1,200"]]]}"#;
        let roster = Roster::of_stored(&serde_json::from_str(json).unwrap(), &RosterSettings::default()).unwrap();
        let values = roster.customers.iter().map(|(id, customer)| (id.as_str(), customer.annual_cents)).collect_vec();
        assert_eq!(values, [("7.50", Some(96_000)), ("c", Some(120_000))]);
    }
}
