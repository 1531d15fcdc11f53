//! A contract, and the list of them that a provider gives.

use std::collections::BTreeMap;

use chrono::{Datelike, NaiveDate};
use serde::{Deserialize, Serialize};

use crate::domain::{Window, shifted};

/// A contract that starts within so many days of another's end renews it.
pub(super) const RENEWAL_SLACK_DAYS: i64 = 31;

/// An annual value that is in force for some days.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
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

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::IntoStaticStr, Serialize, Deserialize)]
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

    /// The start of the one that follows it for the same product, even if that is a little early or late.
    pub fn renewed_on(&self, all: &[Self]) -> Option<NaiveDate> {
        let renewal = self.renewal()?;
        let near = Window::new(shifted(renewal, -RENEWAL_SLACK_DAYS), shifted(renewal, RENEWAL_SLACK_DAYS));
        // One that starts early may as well be an add-on, unless it is of this one's size and outlasts it.
        let takes_over = |other: &Self| {
            other.days.first > self.days.first
                && other.days.last > near.last
                && 2 * other.annual_cents >= self.annual_cents
        };
        let others = all.iter().filter(|other| self.covers_alike(other) && near.contains(other.days.first));
        others.filter(|other| other.days.first >= renewal || takes_over(other)).map(|other| other.days.first).min()
    }

    pub(super) fn covers_alike(&self, other: &Self) -> bool {
        other.product == self.product || other.product.is_none() || self.product.is_none()
    }

    /// Many CRMs give a renewal's first day as the end of the contract before it, as in 30 June to 30 June. That day
    /// belongs to the renewal alone.
    pub(super) fn end_before_their_renewals(all: &mut [Self]) {
        let written = all.to_vec();
        for contract in all {
            let Window { first, last } = contract.days;
            let follows = |next: &Self| contract.covers_alike(next) && next.days.first == last && next.days.last > last;
            if first < last && first.day() == last.day() && written.iter().any(follows) {
                contract.days.last = shifted(last, -1);
            }
        }
    }
}

/// As the file or the query gives them.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Contracts {
    /// By `CUSTOMER_ID`. Once the roster is linked, each is one of its customers.
    pub by_customer: BTreeMap<String, Vec<Contract>>,
    pub(super) names: BTreeMap<String, String>,
    pub(super) currency: Option<String>,
    /// As those of the roster.
    #[serde(deserialize_with = "super::stored::headings")]
    pub headings: Vec<(String, Option<&'static str>)>,
    /// How many of its rows are left out, as they never came into force.
    #[serde(skip)]
    pub unsigned: usize,
    #[serde(skip)]
    pub warnings: Vec<String>,
}
