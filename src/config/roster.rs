//! `[roster]` and `[contracts]`: where each of the two lists comes from, and what its columns are called.

use std::collections::BTreeMap;
use std::path::PathBuf;

use itertools::Itertools;
use serde::Deserialize;

use super::pricing::Currency;
use crate::domain::{DateOrder, DecimalMark};
use crate::support::spelling::heading_key;
use crate::support::text;

/// The two lists that a provider gives. The same code reads both.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum List {
    #[default]
    Roster,
    Contracts,
}

impl List {
    const fn of(is_contracts: bool) -> Self {
        if is_contracts { Self::Contracts } else { Self::Roster }
    }

    /// The name of its section in the config.
    pub fn section(self) -> &'static str {
        match self {
            Self::Roster => "roster",
            Self::Contracts => "contracts",
        }
    }

    /// What a message calls it.
    pub fn noun(self) -> &'static str {
        match self {
            Self::Roster => "roster",
            Self::Contracts => "list of contracts",
        }
    }

    fn has(self, column: RosterColumn) -> bool {
        use RosterColumn::{Active, AnnualValue, Currency, Customer, End, Name, Product, Start};
        match self {
            Self::Roster => ![End, Product].contains(&column),
            Self::Contracts => [Customer, Name, Start, End, AnnualValue, Currency, Product, Active].contains(&column),
        }
    }
}

#[derive(Clone, Debug, Deserialize)]
#[serde(try_from = "RosterEntry<true>")]
pub struct ContractSettings(pub RosterSettings);

impl Default for ContractSettings {
    fn default() -> Self {
        Self(RosterSettings { columns: RosterColumns::usual(List::Contracts), ..RosterSettings::default() })
    }
}

impl TryFrom<RosterEntry<true>> for ContractSettings {
    type Error = &'static str;

    fn try_from(entry: RosterEntry<true>) -> Result<Self, Self::Error> {
        RosterSettings::try_from(entry).map(Self)
    }
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(try_from = "RosterEntry<false>")]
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
    pub statuses: RowStatuses,
}

/// What a word of a CRM's status says of its row.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum RowStatus {
    Active,
    Inactive,
    /// They never were a customer, or the contract was never signed.
    Prospect,
}

/// By the word, as the config writes it.
pub type RowStatuses = BTreeMap<String, RowStatus>;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct RosterEntry<const IS_CONTRACTS: bool> {
    file: Option<PathBuf>,
    query: Option<String>,
    date_order: Option<DateOrder>,
    decimal_mark: Option<DecimalMark>,
    sheet: Option<String>,
    encoding: Option<String>,
    columns: Option<ColumnsEntry<IS_CONTRACTS>>,
    currency: Option<Currency>,
    #[serde(default)]
    statuses: RowStatuses,
}

impl RosterSettings {
    pub fn list(&self) -> List {
        self.columns.list
    }
}

impl<const IS_CONTRACTS: bool> TryFrom<RosterEntry<IS_CONTRACTS>> for RosterSettings {
    type Error = &'static str;

    fn try_from(entry: RosterEntry<IS_CONTRACTS>) -> Result<Self, Self::Error> {
        let RosterEntry { file, query, date_order, decimal_mark, sheet, encoding, columns, currency, statuses } = entry;
        if file.is_some() && query.is_some() {
            return Err("set `file` or `query`, not both");
        }
        Ok(Self {
            file,
            query: query.map(|query| query.trim().trim_end_matches(';').to_owned()),
            date_order,
            decimal_mark,
            sheet,
            columns: columns.map_or(RosterColumns::usual(List::of(IS_CONTRACTS)), |entry| entry.0),
            currency: currency.map(|currency| currency.0),
            encoding: encoding.as_deref().map(text::encoding_named).transpose()?,
            statuses,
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
    End,
    Product,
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
    pub const NAMES: [(Self, &[&str]); 18] = [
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
        (Self::End, &["END_DATE", "END", "CONTRACT_END_DATE", "CONTRACT_END", "EXPIRY_DATE", "EXPIRATION_DATE"]),
        (Self::Product, &["PRODUCT", "PRODUCT_NAME"]),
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

    /// Its key under `[roster.columns]` or `[contracts.columns]`.
    pub fn key(self) -> String {
        self.name().to_lowercase()
    }
}

/// The headings that the config gives for some columns. An empty one says that the roster has no such column.
#[derive(Clone, Debug, Default)]
pub struct RosterColumns {
    pub list: List,
    headings: BTreeMap<RosterColumn, String>,
}

impl RosterColumns {
    pub(crate) fn usual(list: List) -> Self {
        Self { list, headings: BTreeMap::new() }
    }

    /// It is empty too for a column that only the other list has.
    pub(crate) fn heading(&self, column: RosterColumn) -> Option<&str> {
        if self.list.has(column) { self.headings.get(&column).map(String::as_str) } else { Some("") }
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = (RosterColumn, &str)> {
        self.headings.iter().map(|(column, heading)| (*column, heading.as_str()))
    }
}

#[derive(Deserialize)]
#[serde(try_from = "BTreeMap<String, String>")]
struct ColumnsEntry<const IS_CONTRACTS: bool>(RosterColumns);

impl<const IS_CONTRACTS: bool> TryFrom<BTreeMap<String, String>> for ColumnsEntry<IS_CONTRACTS> {
    type Error = String;

    fn try_from(written: BTreeMap<String, String>) -> Result<Self, Self::Error> {
        let list = List::of(IS_CONTRACTS);
        let all = || RosterColumn::all().filter(|&column| list.has(column));
        let mut columns = RosterColumns::usual(list);
        for (key, heading) in written {
            let is_key = |name: &str| heading_key(name) == heading_key(&key);
            let by_first_name = all().find(|column| is_key(column.name()));
            let by_any_name = || all().find(|column| column.names().iter().any(|name| is_key(name)));
            let column = by_first_name.or_else(by_any_name).ok_or_else(|| {
                let (noun, known) = (list.noun(), all().map(RosterColumn::key).join(", "));
                format!("a {noun} has no column `{key}`; write our name = \"the file's heading\", with one of {known}")
            })?;
            let is_left_out = heading.is_empty() && column != RosterColumn::Customer;
            if !is_left_out && !heading.contains(char::is_alphanumeric) {
                return Err(format!("`{key}` needs the heading that the file has for it"));
            }
            let is_same = |other: &str| !is_left_out && heading_key(other) == heading_key(&heading);
            if let Some((other, _)) = columns.iter().find(|(_, other)| is_same(other)) {
                return Err(format!("`{key}` and `{}` have the same heading", other.key()));
            }
            if columns.headings.insert(column, heading).is_some() {
                return Err(format!("`{}` is given twice, under two of its names", column.key()));
            }
        }
        Ok(Self(columns))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn columns(text: &str) -> Result<RosterColumns, String> {
        toml::from_str(text).map(|ColumnsEntry::<false>(columns)| columns).map_err(|error| error.message().to_owned())
    }

    #[test]
    fn a_mapping_that_cannot_be_meant_is_refused() {
        assert!(columns("'Account ID' = 'customer_id'").unwrap_err().contains("no column `Account ID`"));
        assert!(columns("name = 'A'\ntier = 'a'").unwrap_err().contains("same heading"));
        assert!(columns("arr = 'A'\nannual_value = 'B'").unwrap_err().contains("twice"));
    }
}
