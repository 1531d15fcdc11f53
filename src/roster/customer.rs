//! A checked roster.

use std::collections::BTreeMap;
use std::num::NonZeroU16;

use chrono::NaiveDate;

use crate::domain::{AccountId, Owner};

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Roster {
    /// By `CUSTOMER_ID`.
    pub customers: BTreeMap<String, Customer>,
    pub accounts: BTreeMap<AccountId, Entitlement>,
    /// Other spellings of ids, such as with an invisible character, each with the id that it stands for.
    pub respelled: BTreeMap<String, String>,
    /// The currency that its annual values are marked with, if they name one: a code, or a sign such as `$`.
    pub currency: Option<String>,
    /// Each heading of its sheet, with the column that was read from it. `None` if it was ignored.
    pub headings: Vec<(String, Option<&'static str>)>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Customer {
    pub name: Option<String>,
    pub owner: Option<String>,
    /// The addresses of owners whom `owner` gives by name, from a column of their own.
    pub owner_email: Option<String>,
    pub tier: Option<String>,
    pub start: Option<NaiveDate>,
    pub renewal: Option<NaiveDate>,
    pub is_internal: bool,
    /// So many silent days are dormant, whatever the rhythm.
    pub threshold: Option<NonZeroU16>,
    /// Whether any of its entitlements is.
    pub is_active: bool,
    /// What they pay in a year, in hundredths of the currency.
    pub annual_cents: Option<u64>,
}

impl Customer {
    pub(crate) fn annual_value(&self) -> Option<f64> {
        self.annual_cents.map(|cents| cents as f64 / 100.0)
    }

    pub(crate) fn owners(&self) -> Vec<Owner> {
        let [named, addressed] = [&self.owner, &self.owner_email]
            .map(|cell| cell.as_deref().and_then(Owner::parse_list).unwrap_or_default());
        match addressed.len() {
            0 => named,
            count if count == named.len() => {
                named.into_iter().zip(addressed).map(|(one, other)| Owner { name: one.name, ..other }).collect()
            }
            _ => addressed,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Entitlement {
    pub customer: String,
    pub is_active: bool,
    /// `ORGANIZATION.ACCOUNT` in upper case, as listings name their targets.
    pub identifier: Option<String>,
    /// The line of the file, or the row of the query's result.
    pub line: u64,
}
