//! `[roster]`: where the list of customers comes from, and what its columns are called.

use std::collections::BTreeMap;
use std::path::PathBuf;

use itertools::Itertools;
use serde::Deserialize;

use super::pricing::Currency;
use crate::domain::{DateOrder, DecimalMark};
use crate::support::spelling::heading_key;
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

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum RosterColumn {
    Customer,
    Account,
    Region,
    Active,
    Name,
    Owner,
    Tier,
    Start,
    Renewal,
    Internal,
    Threshold,
    Identifier,
    OwnerEmail,
    AnnualValue,
    Currency,
    Organization,
}

/// A currency's column that went unread would let yen pass for dollars, so it is known by many names.
const CURRENCY_NAMES: [&str; 19] = [
    "ANNUAL_VALUE_CURRENCY",
    "ARR_CURRENCY",
    "CURRENCY",
    "CURRENCY_CODE",
    "CURRENCY_ISO_CODE",
    "CURRENCY_NAME",
    "CONTRACT_CURRENCY",
    "ACCOUNT_CURRENCY",
    "OPPORTUNITY_CURRENCY",
    "DEAL_CURRENCY",
    "CCY",
    "WÄHRUNG",
    "DEVISE",
    "MONEDA",
    "DIVISA",
    "MOEDA",
    "VALUTA",
    "WALUTA",
    "通貨",
];

impl RosterColumn {
    /// Each column's name, then others that it may go by.
    pub const NAMES: [(Self, &[&str]); 16] = [
        (Self::Customer, &["CUSTOMER_ID"]),
        (Self::Account, &["CONSUMER_ACCOUNT", "CONSUMER_ACCOUNT_LOCATOR", "ACCOUNT_LOCATOR", "LOCATOR", "ACCOUNT"]),
        (Self::Region, &["CONSUMER_REGION", "SNOWFLAKE_REGION", "REGION"]),
        (Self::Active, &["IS_ACTIVE", "ACTIVE", "IS_ENABLED", "ENABLED"]),
        (Self::Name, &["NAME", "CUSTOMER_NAME"]),
        (Self::Owner, &["OWNER", "OWNER_EMAIL", "CSM", "CSM_EMAIL"]),
        (Self::Tier, &["TIER"]),
        (Self::Start, &["START_DATE", "START"]),
        (Self::Renewal, &["RENEWAL_DATE", "RENEWAL"]),
        (Self::Internal, &["INTERNAL", "IS_INTERNAL"]),
        (Self::Threshold, &["THRESHOLD_DAYS", "THRESHOLD", "DORMANT_AFTER_DAYS"]),
        (Self::Identifier, &["ACCOUNT_IDENTIFIER"]),
        (Self::OwnerEmail, &["OWNER_EMAIL", "CSM_EMAIL"]),
        (Self::AnnualValue, &["ANNUAL_VALUE", "ARR"]),
        (Self::Currency, &CURRENCY_NAMES),
        (Self::Organization, &["ORGANIZATION", "SNOWFLAKE_ORGANIZATION", "CONSUMER_ORGANIZATION"]),
    ];
    /// Those that say who a row is about. Only the first is required.
    pub const IDENTIFYING: [Self; 3] = [Self::Customer, Self::Account, Self::Region];

    pub fn all() -> impl Iterator<Item = Self> + Clone {
        Self::NAMES.into_iter().map(|(column, _)| column)
    }

    pub fn names(self) -> &'static [&'static str] {
        Self::NAMES[self as usize].1
    }

    pub fn name(self) -> &'static str {
        self.names()[0]
    }

    /// Its key under `[roster.columns]`.
    pub fn key(self) -> String {
        self.name().to_lowercase()
    }
}

/// The headings that the config gives for some columns. An empty one says that the roster has no such column.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(try_from = "BTreeMap<String, String>")]
pub struct RosterColumns(BTreeMap<RosterColumn, String>);

impl RosterColumns {
    pub(crate) fn heading(&self, column: RosterColumn) -> Option<&str> {
        self.0.get(&column).map(String::as_str)
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = (RosterColumn, &str)> {
        self.0.iter().map(|(column, heading)| (*column, heading.as_str()))
    }
}

impl TryFrom<BTreeMap<String, String>> for RosterColumns {
    type Error = String;

    fn try_from(written: BTreeMap<String, String>) -> Result<Self, Self::Error> {
        let mut columns = Self::default();
        for (key, heading) in written {
            let is_key = |name: &str| heading_key(name) == heading_key(&key);
            let by_first_name = RosterColumn::all().find(|column| is_key(column.name()));
            let by_any_name = || RosterColumn::all().find(|column| column.names().iter().any(|name| is_key(name)));
            let column = by_first_name.or_else(by_any_name).ok_or_else(|| {
                let known = RosterColumn::all().map(RosterColumn::key).join(", ");
                format!("a roster has no column `{key}`; write our name = \"the file's heading\", with one of {known}")
            })?;
            let is_left_out = heading.is_empty() && column != RosterColumn::Customer;
            if !is_left_out && !heading.contains(char::is_alphanumeric) {
                return Err(format!("`{key}` needs the heading that the file has for it"));
            }
            let is_same = |other: &str| !is_left_out && heading_key(other) == heading_key(&heading);
            if let Some((other, _)) = columns.iter().find(|(_, other)| is_same(other)) {
                return Err(format!("`{key}` and `{}` have the same heading", other.key()));
            }
            if columns.0.insert(column, heading).is_some() {
                return Err(format!("`{}` is given twice, under two of its names", column.key()));
            }
        }
        Ok(columns)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn columns(text: &str) -> Result<RosterColumns, String> {
        toml::from_str(text).map_err(|error| error.message().to_owned())
    }

    #[test]
    fn a_mapping_that_cannot_be_meant_is_refused() {
        assert!(columns("'Account ID' = 'customer_id'").unwrap_err().contains("no column `Account ID`"));
        assert!(columns("name = 'A'\ntier = 'a'").unwrap_err().contains("same heading"));
        assert!(columns("arr = 'A'\nannual_value = 'B'").unwrap_err().contains("twice"));
    }
}
