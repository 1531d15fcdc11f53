//! How accounts become consumers, and where the roster and Snowflake disagree.

use std::cell::LazyCell;
use std::collections::HashMap;

use chrono::NaiveDate;
use itertools::Itertools;

use crate::analysis::context::data_window::DataWindow;
use crate::analysis::context::entities::EntityIndex;
use crate::analysis::context::keys::ConsumerKey;
use crate::domain::{AccountId, Period};
use crate::roster::{Entitlement, LinkedBy, Roster};

/// One account, as Snowflake and the roster have it.
#[derive(Clone, Debug)]
pub struct AccountUse {
    /// Its id, or its `ORGANIZATION.ACCOUNT` if that is all that is known of it.
    pub account: String,
    pub consumer: String,
    pub name: Option<String>,
    pub account_name: Option<String>,
    pub mapping: Mapping,
    /// `None` if the roster lacks it.
    pub entitled: Option<bool>,
    pub roster_line: Option<u64>,
    pub linked_by: Option<LinkedBy>,
    pub last_seen: Option<NaiveDate>,
    /// Whether its entitlement is inactive, and it queried in the 28 days or since.
    pub offboarded_but_querying: bool,
    /// For an unmatched row, an unmapped account with the same locator in another region.
    pub seen_as: Option<String>,
}

impl AccountUse {
    /// What Snowflake calls its company.
    pub fn company(&self) -> Option<&str> {
        self.name.as_deref().filter(|_| self.name != self.account_name)
    }

    /// `None` if only its name is known.
    pub fn id(&self) -> Option<AccountId> {
        (self.account.matches('.').count() > 1).then(|| AccountId::stored(&self.account))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mapping {
    Mapped,
    /// It was seen, and the roster lacks it.
    Unmapped,
    /// The roster has it, and it was never seen.
    Unmatched,
}

/// `accounts - merged + never_seen = consumers`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct AccountReconciliation {
    /// Those that queried or installed.
    pub accounts: u64,
    /// Second and further accounts of one customer.
    pub merged: u64,
    /// Customers with no such account.
    pub never_seen: u64,
    pub consumers: u64,
}

impl AccountReconciliation {
    /// Nothing without a roster.
    pub(in crate::analysis) fn of(entities: &EntityIndex<'_>) -> Option<Self> {
        let owners = entities.accounts.iter().filter_map(|account| account.consumer);
        let (accounts, with_accounts) = (owners.clone().count() as u64, owners.unique().count() as u64);
        let consumers = entities.consumers.count() as u64;
        let reconciliation =
            Self { accounts, merged: accounts - with_accounts, never_seen: consumers - with_accounts, consumers };
        entities.inputs.roster.is_given().then_some(reconciliation)
    }
}

/// Each consumer's accounts: those that were seen, and the others that the roster has.
pub(in crate::analysis) struct Accounts<'a> {
    entities: &'a EntityIndex<'a>,
    recently: NaiveDate,
    /// By customer.
    unmatched: HashMap<String, Vec<AccountUse>>,
}

impl<'a> Accounts<'a> {
    pub fn new(entities: &'a EntityIndex<'a>, data_window: &DataWindow) -> Self {
        let unmatched =
            unmatched_rows(&entities.inputs.roster, entities).into_iter().into_group_map_by(|own| own.consumer.clone());
        Self { entities, recently: data_window.window(Period::FourWeeks).first, unmatched }
    }

    /// In the order of their ids.
    pub fn of(&self, consumer: ConsumerKey) -> Vec<AccountUse> {
        let id = &self.entities.consumers[consumer];
        let seen = self.entities.accounts_of(consumer).map(|(_, account)| {
            let (entitlement, last_seen) =
                (self.entities.inputs.roster.accounts.get(&account.id), account.days.last().copied());
            AccountUse {
                account: account.id.as_str().to_owned(),
                consumer: id.clone(),
                name: account.name().map(str::to_owned),
                mapping: if entitlement.is_some() { Mapping::Mapped } else { Mapping::Unmapped },
                entitled: entitlement.map(|entitlement| entitlement.is_active),
                last_seen,
                offboarded_but_querying: entitlement.is_some_and(|entitlement| !entitlement.is_active)
                    && last_seen >= Some(self.recently),
                roster_line: entitlement.and_then(|entitlement| entitlement.line),
                linked_by: entitlement.map(|entitlement| entitlement.linked_by),
                seen_as: None,
                account_name: account.account_name().map(str::to_owned),
            }
        });
        let unmatched = self.unmatched.get(id).map_or(&[][..], Vec::as_slice);
        let mut all = seen.chain(unmatched.iter().cloned()).collect_vec();
        all.sort_by(|one, other| one.account.cmp(&other.account));
        all
    }
}

fn unmatched_rows(roster: &Roster, entities: &EntityIndex<'_>) -> Vec<AccountUse> {
    let seen = entities.accounts.iter().map(|account| &account.id).filter(|id| !id.is_unknown());
    let unmapped =
        LazyCell::new(|| seen.filter(|id| !roster.accounts.contains_key(id)).into_group_map_by(|id| id.locator()));
    let unmatched = |account: String, entitlement: &Entitlement| AccountUse {
        account,
        consumer: entitlement.customer.clone(),
        name: None,
        mapping: Mapping::Unmatched,
        entitled: Some(entitlement.is_active),
        last_seen: None,
        offboarded_but_querying: false,
        roster_line: entitlement.line,
        linked_by: Some(entitlement.linked_by),
        seen_as: None,
        account_name: None,
    };
    let located = roster.accounts.iter().filter(|(id, _)| entities.find_account(id.as_str()).is_none());
    let located = located.map(|(id, entitlement)| AccountUse {
        seen_as: unmapped.get(id.locator()).map(|alike| alike[0].to_string()),
        ..unmatched(id.to_string(), entitlement)
    });
    let named =
        roster.names.iter().filter_map(|(name, claims)| Some(unmatched(name.clone(), Entitlement::sole(claims)?)));
    located.chain(named).collect()
}
