//! `[roster]`: where the list of customers comes from.

use std::path::PathBuf;

use serde::Deserialize;

use super::pricing::Currency;
use super::roster_columns::RosterColumns;
use crate::domain::{DateOrder, DecimalMark};
use crate::support::text;

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(try_from = "RosterEntry")]
pub struct RosterSettings {
    pub file: Option<PathBuf>,
    /// Run with each collection. Its result is stored.
    pub query: Option<String>,
    pub date_order: Option<DateOrder>,
    /// For annual values that do not show it.
    pub decimal_mark: Option<DecimalMark>,
    /// The sheet of a workbook in which several have a roster's columns.
    pub sheet: Option<String>,
    /// In place of the one that is detected.
    pub encoding: Option<&'static encoding_rs::Encoding>,
    pub columns: RosterColumns,
    /// That of the annual values, if it is neither written beside them nor `pricing.currency`.
    pub currency: Option<String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct RosterEntry {
    file: Option<PathBuf>,
    query: Option<String>,
    date_order: Option<DateOrder>,
    decimal_mark: Option<DecimalMark>,
    sheet: Option<String>,
    encoding: Option<String>,
    #[serde(default)]
    columns: RosterColumns,
    currency: Option<Currency>,
}

impl TryFrom<RosterEntry> for RosterSettings {
    type Error = &'static str;

    fn try_from(
        RosterEntry { file, query, date_order, decimal_mark, sheet, encoding, columns, currency }: RosterEntry,
    ) -> Result<Self, Self::Error> {
        if file.is_some() && query.is_some() {
            return Err("set `file` or `query`, not both");
        }
        Ok(Self {
            file,
            query: query.map(|query| query.trim().trim_end_matches(';').to_owned()),
            date_order,
            decimal_mark,
            sheet,
            columns,
            currency: currency.map(|currency| currency.0),
            encoding: encoding.as_deref().map(text::encoding_named).transpose()?,
        })
    }
}
