//! A contract, and the list of them that a provider gives.

use std::collections::BTreeMap;

use chrono::NaiveDate;

use crate::domain::{Window, shifted};

/// A contract that starts at most so many days after another has ended renews it.
const LATE_RENEWAL_DAYS: i64 = 31;

/// An annual value that is in force for some days.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Contract {
    /// The last is [`NaiveDate::MAX`] if it has no end.
    pub days: Window,
    /// In hundredths of the currency.
    pub annual_cents: u64,
    /// `None` if it covers all paid products.
    pub product: Option<String>,
    /// Only if it is not that of today's annual values, as a roster may once have had another.
    pub other_currency: Option<String>,
    pub source: ContractSource,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum ContractSource {
    Contracts,
    Roster,
    /// A paid listing's term, with what Snowflake has charged in it.
    Marketplace,
}

impl Contract {
    /// The day after its last.
    pub fn renewal(&self) -> Option<NaiveDate> {
        self.days.last.succ_opt()
    }

    /// The start of the one that follows it for the same product, even if that is a little late.
    pub fn renewed_on(&self, all: &[Self]) -> Option<NaiveDate> {
        let renewal = self.renewal()?;
        let is_alike =
            |other: &&Self| other.product == self.product || other.product.is_none() || self.product.is_none();
        let starts = all.iter().filter(is_alike).map(|other| other.days.first);
        starts.filter(|start| Window::new(renewal, shifted(renewal, LATE_RENEWAL_DAYS)).contains(*start)).min()
    }
}

/// As the file or the query gives them.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Contracts {
    /// By `CUSTOMER_ID`. Once the roster is linked, each is one of its customers.
    pub by_customer: BTreeMap<String, Vec<Contract>>,
    pub(super) names: BTreeMap<String, String>,
    pub(super) currency: Option<String>,
    /// As those of the roster.
    pub headings: Vec<(String, Option<&'static str>)>,
}
