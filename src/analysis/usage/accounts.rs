//! How accounts become consumers, and where the roster and Snowflake disagree.

use chrono::NaiveDate;
use itertools::Itertools;

use crate::analysis::context::data_window::DataWindow;
use crate::analysis::context::entities::EntityIndex;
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

/// Every account that was seen or that the roster has, in the order of their ids.
pub(in crate::analysis) fn all(entities: &EntityIndex<'_>, data_window: &DataWindow) -> Vec<AccountUse> {
    let roster = &entities.inputs.roster;
    let recently = data_window.window(Period::FourWeeks).first;
    let seen = entities.accounts.iter().filter_map(|account| {
        let (entitlement, last_seen) = (roster.accounts.get(&account.id), account.days.last().copied());
        Some(AccountUse {
            account: account.id.to_string(),
            consumer: entities.consumers[account.consumer?].clone(),
            name: account.name().map(str::to_owned),
            mapping: if entitlement.is_some() { Mapping::Mapped } else { Mapping::Unmapped },
            entitled: entitlement.map(|entitlement| entitlement.is_active),
            last_seen,
            offboarded_but_querying: entitlement.is_some_and(|entitlement| !entitlement.is_active)
                && last_seen >= Some(recently),
            roster_line: entitlement.and_then(|entitlement| entitlement.line),
            linked_by: entitlement.map(|entitlement| entitlement.linked_by),

            seen_as: None,
            account_name: account.account_name().map(str::to_owned),
        })
    });
    seen.chain(unmatched_rows(roster, entities)).sorted_by(|a, b| a.account.cmp(&b.account)).collect()
}

fn unmatched_rows(roster: &Roster, entities: &EntityIndex<'_>) -> Vec<AccountUse> {
    let seen = entities.accounts.iter().map(|account| &account.id).filter(|id| !id.is_unknown());
    let unmapped = seen.filter(|id| !roster.accounts.contains_key(id)).into_group_map_by(|id| id.locator());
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
