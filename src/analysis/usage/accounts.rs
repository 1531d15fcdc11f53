//! How accounts become consumers, and where the roster and Snowflake disagree.

use chrono::NaiveDate;
use itertools::Itertools;

use super::adoption::ConsumerRow;
use crate::analysis::context::data_window::DataWindow;
use crate::analysis::context::entities::EntityIndex;
use crate::analysis::record::{record, value};
use crate::domain::Period;
use crate::roster::Roster;

record! {
    pub struct AccountRow {
        /// `REGION_GROUP.REGION.LOCATOR`.
        pub account: String,
        /// The consumer that it is counted under.
        pub consumer: String,
        /// What Snowflake calls it.
        pub name: Option<String>,
        /// `mapped`; `unmapped`, if it was seen and the roster lacks it; or `unmatched`, for a roster row that was never seen.
        pub mapping: Mapping,
        /// Whether its entitlement is active. Null if the roster lacks it.
        pub entitled: Option<bool>,
        /// The day of its last query.
        pub last_seen: Option<NaiveDate>,
        /// Whether its entitlement is inactive, and it queried in the 28 days or since.
        pub offboarded_but_querying: bool,
        /// Its line in the roster file, or its row in the query's result.
        pub roster_line: Option<u64>,
        /// For an unmatched row, an unmapped account with the same locator in another region.
        pub seen_as: Option<String>,
        /// The newest `ORGANIZATION.ACCOUNT_NAME`.
        pub account_name: Option<String>,
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mapping {
    Mapped,
    Unmapped,
    Unmatched,
}

value!(Mapping, Text, |mapping| match mapping {
    Mapping::Mapped => "mapped",
    Mapping::Unmapped => "unmapped",
    Mapping::Unmatched => "unmatched",
});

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
    pub(super) fn of(entities: &EntityIndex<'_>) -> Option<Self> {
        let owners = entities.accounts.iter().filter_map(|account| account.consumer);
        let (accounts, with_accounts) = (owners.clone().count() as u64, owners.unique().count() as u64);
        let consumers = entities.consumers.count() as u64;
        let reconciliation =
            Self { accounts, merged: accounts - with_accounts, never_seen: consumers - with_accounts, consumers };
        entities.inputs.roster.as_ref().map(|_| reconciliation)
    }
}

/// Every account that was seen or that the roster has, in the order of their ids.
pub(super) fn rows(entities: &EntityIndex<'_>, data_window: &DataWindow) -> Vec<AccountRow> {
    let roster = entities.inputs.roster.as_ref();
    let recently = data_window.window(Period::FourWeeks).first;
    let seen = entities.accounts.iter().filter_map(|account| {
        let (entitlement, last_seen) =
            (roster.and_then(|roster| roster.accounts.get(&account.id)), account.days.last().copied());
        Some(AccountRow {
            account: account.id.to_string(),
            consumer: entities.consumers[account.consumer?].clone(),
            name: account.name().map(str::to_owned),
            mapping: if entitlement.is_some() { Mapping::Mapped } else { Mapping::Unmapped },
            entitled: entitlement.map(|entitlement| entitlement.is_active),
            last_seen,
            offboarded_but_querying: entitlement.is_some_and(|entitlement| !entitlement.is_active)
                && last_seen >= Some(recently),
            roster_line: entitlement.map(|entitlement| entitlement.line),
            seen_as: None,
            account_name: account.account_name().map(str::to_owned),
        })
    });
    let unmatched = roster.into_iter().flat_map(|roster| unmatched_rows(roster, entities));
    seen.chain(unmatched).sorted_by(|a, b| a.account.cmp(&b.account)).collect()
}

fn unmatched_rows(roster: &Roster, entities: &EntityIndex<'_>) -> Vec<AccountRow> {
    let seen = entities.accounts.iter().map(|account| &account.id).filter(|id| !id.is_unknown());
    let unmapped = seen.filter(|id| !roster.accounts.contains_key(id)).into_group_map_by(|id| id.locator());
    let unmatched = roster.accounts.iter().filter(|(id, _)| entities.find_account(id.as_str()).is_none());
    unmatched
        .map(|(id, entitlement)| AccountRow {
            account: id.to_string(),
            consumer: entitlement.customer.clone(),
            name: None,
            mapping: Mapping::Unmatched,
            entitled: Some(entitlement.is_active),
            last_seen: None,
            offboarded_but_querying: false,
            roster_line: Some(entitlement.line),
            seen_as: unmapped.get(id.locator()).map(|alike| alike[0].to_string()),
            account_name: None,
        })
        .collect()
}

/// Someone who seems never to have started may only have the wrong region in the roster.
pub(super) fn point_out_wrong_regions(accounts: &[AccountRow], consumers: &mut [ConsumerRow]) {
    for account in accounts {
        let consumer = consumers.binary_search_by(|row| row.consumer.cmp(&account.consumer));
        if let (Some(seen_as), Ok(index)) = (&account.seen_as, consumer) {
            consumers[index].reason += &format!(" Check the roster's region: {seen_as} was seen.");
        }
    }
}
