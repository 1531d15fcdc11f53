//! The form in which the result of `roster.query` or `contracts.query` is stored, and the last good roster.

use itertools::Itertools;
use serde::{Deserialize, Deserializer, Serialize, Serializer, de, ser};
use serde_json::value::{RawValue, to_raw_value};

use super::sheet::{Cell, CellKind, Origin, Row, Scale, Sheet};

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

/// Only `doctor` asks which column was read from a heading, and it reads the source itself.
pub(super) fn headings<'de, D: Deserializer<'de>>(
    deserializer: D,
) -> Result<Vec<(String, Option<&'static str>)>, D::Error> {
    let headings = Vec::<(String, de::IgnoredAny)>::deserialize(deserializer)?;
    Ok(headings.into_iter().map(|(heading, _)| (heading, None)).collect())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::config::RosterSettings;
    use crate::roster::customer::Roster;
    use crate::roster::read::FromSheet;

    #[test]
    fn a_sheet_that_was_stored_without_its_types_still_opens() {
        let json = r#"{"columns":["CUSTOMER_ID","ACCOUNT","REGION","ARR"],
            "rows":[[1,["7.50","A","AWS_US_EAST_1","960.000"]],[2,["c","B","AWS_US_EAST_1","$1,200"]]]}"#;
        let roster = Roster::of_stored(serde_json::from_str(json).unwrap(), &RosterSettings::default()).unwrap();
        let values = roster.customers.iter().map(|(id, customer)| (id.as_str(), customer.annual_cents)).collect_vec();
        assert_eq!(values, [("7.50", Some(96_000)), ("c", Some(120_000))]);
    }
}
