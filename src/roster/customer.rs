//! A checked roster: the customers, and which accounts are whose.

use std::collections::{BTreeMap, HashSet};
use std::num::NonZeroU16;

use chrono::NaiveDate;
use serde::{Deserialize, Serialize};

use super::contract::Contracts;
use super::edit::{CustomerDetails, Edit, EditKind, EditState};
use crate::domain::{AccountId, Owner};

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Roster {
    /// By `CUSTOMER_ID`.
    pub customers: BTreeMap<String, Customer>,
    pub accounts: BTreeMap<AccountId, Entitlement>,
    /// The rows that give each `ORGANIZATION.ACCOUNT`. Once it is [linked](Self::linked), only those that match no account.
    pub names: BTreeMap<String, Vec<Entitlement>>,
    /// The rows that give each organization.
    pub organizations: BTreeMap<String, Vec<Entitlement>>,
    /// The owners whom people gave to consumers outside the roster. Nothing else is set.
    pub others: BTreeMap<String, Customer>,
    pub contracts: Contracts,
    /// What the roster itself says of those who have contracts. `None` for one whom only their contracts name.
    pub as_listed: BTreeMap<String, Option<Customer>>,
    /// What people have changed, oldest first.
    #[serde(skip)]
    pub edits: Vec<Edit>,
    /// Former ids and other spellings of ids, each with the consumer that it stands for today.
    pub successors: BTreeMap<String, String>,
    /// Ids that have just been given to another company, each with the new id of the company that had it.
    pub reused: BTreeMap<String, String>,
    /// The currency that its annual values are marked with, if they name one: a code, or a sign such as `$`.
    pub currency: Option<String>,
    /// Each heading of its sheet, with the column that was read from it. `None` if it was ignored.
    #[serde(deserialize_with = "super::stored::headings")]
    pub headings: Vec<(String, Option<&'static str>)>,
    /// How many of its rows are left out as those of prospects.
    #[serde(skip)]
    pub prospects: usize,
    /// What it was read in spite of, in whole sentences. They quote its cells, so they are not stored.
    #[serde(skip)]
    pub warnings: Vec<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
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
    /// Whether a row names an account of theirs, or one is linked to them.
    pub has_account: bool,
}

impl Roster {
    /// Whether it comes from a file or a query. Otherwise it has only what people entered.
    pub fn is_given(&self) -> bool {
        !self.headings.is_empty()
    }

    /// The id of the consumer that an account is counted under.
    pub fn consumer_of<'a>(&'a self, account: &'a AccountId) -> &'a str {
        self.accounts.get(account).map_or(account.as_str(), |entitlement| &entitlement.customer)
    }

    /// A customer, or else a consumer who has only an owner.
    pub fn entry(&self, consumer: &str) -> Option<&Customer> {
        self.customers.get(consumer).or_else(|| self.others.get(consumer))
    }

    /// It is empty if they have none.
    pub fn owner_of(&self, consumer: &str) -> &str {
        self.entry(consumer).and_then(|listed| listed.owner.as_deref()).unwrap_or_default()
    }

    /// What a person entered of a customer whom they made.
    pub fn made_customer(&self, id: &str) -> Option<&CustomerDetails> {
        self.edits.iter().filter(|edit| edit.state == EditState::InForce && edit.consumer == id).find_map(|edit| {
            match &edit.change {
                EditKind::Customer(_, details) => Some(details),
                _ => None,
            }
        })
    }

    pub fn entries(&self) -> impl Iterator<Item = (&String, &Customer)> {
        self.customers.iter().chain(&self.others)
    }

    pub(super) fn note_accounts(&mut self) {
        let named = self.names.values().filter_map(|claims| Entitlement::sole(claims));
        let linked: HashSet<&String> = self.accounts.values().chain(named).map(|own| &own.customer).collect();
        self.customers.iter_mut().for_each(|(id, customer)| customer.has_account = linked.contains(id));
    }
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

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Entitlement {
    pub customer: String,
    pub is_active: bool,
    /// `ORGANIZATION.ACCOUNT` in upper case, as listings name their targets.
    pub identifier: Option<String>,
    /// The line of the file, or the row of the query's result. `None` if a person linked it.
    pub line: Option<u64>,
    pub linked_by: LinkedBy,
}

/// The first that applies links an account. The names are exported.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::IntoStaticStr, Serialize, Deserialize)]
#[strum(serialize_all = "snake_case")]
pub enum LinkedBy {
    Person,
    Locator,
    AccountName,
    Organization,
}

impl Entitlement {
    /// Of the rows that give one name, the first of the only customer who can be meant. Active rows come first.
    pub fn sole(claims: &[Self]) -> Option<&Self> {
        let first = claims.first()?;
        claims
            .iter()
            .all(|other| other.customer == first.customer || (first.is_active && !other.is_active))
            .then_some(first)
    }
}
