//! The tables of suggested links, of people's edits of the roster, of leads, and of installed apps.

use itertools::Itertools;

use super::record::{columns, listed};
use crate::analysis::{AppInstall, Consumer, Consumers, Suggestion};
use crate::domain::AccountId;
use crate::present::{apps, links, reasons};
use crate::roster::{CustomerDetails, Edit, EditKind, EditState, Roster};

columns!(Suggestion, |row| {
    /// The account that is linked to no customer, as in `accounts`.
    account: &row.account,
    /// The `CUSTOMER_ID` of a customer whose it may be.
    customer: &row.customer,
    /// Why, in plain words.
    reason: links::reason(row),
    /// Whether all the evidence points to this customer, and none to another.
    sure: row.is_sure,
    /// The newest `ORGANIZATION.ACCOUNT_NAME`.
    account_name: row.account_name.as_ref(),
    /// The customer's name in the roster.
    customer_name: &row.customer_name,
});

pub struct EditRow<'a> {
    pub edit: &'a Edit,
    customer_name: Option<&'a str>,
    pub account_name: Option<&'a str>,
}

/// Oldest first.
pub fn edit_rows<'a>(roster: &'a Roster, consumers: &'a Consumers) -> impl DoubleEndedIterator<Item = EditRow<'a>> {
    roster.edits.iter().map(|edit| {
        let account = edit.account().and_then(|id| {
            consumers.by_id(roster.consumer_of(id))?.accounts.iter().find(|own| own.account == id.as_str())
        });
        EditRow {
            edit,
            customer_name: consumers.by_id(&edit.consumer).map(|consumer| consumer.name.as_str()),
            account_name: account.and_then(|account| account.account_name.as_deref()),
        }
    })
}

impl EditRow<'_> {
    fn details(&self) -> Option<&CustomerDetails> {
        if let EditKind::Customer(_, details) = &self.edit.change { Some(details) } else { None }
    }

    /// A CRM that loads this table must not take an account that was unlinked for the customer's.
    fn linked(&self) -> Option<&AccountId> {
        self.edit.account().filter(|_| matches!(self.edit.change, EditKind::Link(_) | EditKind::Customer(..)))
    }

    fn owner(&self) -> Option<&String> {
        if let EditKind::Assign(owner) = &self.edit.change { Some(owner) } else { self.details()?.owner.as_ref() }
    }

    fn state(&self) -> &'static str {
        match self.edit.state {
            EditState::InForce => "in_force",
            EditState::Inactive => "inactive",
            EditState::Undone(_) => "undone",
            EditState::Overruled => "overruled",
        }
    }
}

columns!(EditRow<'_>, |row| {
    /// The customer's id today. For a customer whom a person made, it is their first account's.
    customer_id: &row.edit.consumer,
    /// The customer's name.
    name: row.details().map(|details| details.name.as_str()).or(row.customer_name),
    /// `link`, `unlink`, `reject` for a dismissed suggestion, `assign`, or `customer` for an account that was made one.
    change: row.edit.change.name(),
    /// `in_force`; `undone`; `overruled` by a later change of the roster; or `inactive`, if a later edit has its place or its customer is off the roster.
    state: row.state(),
    /// The locator of the account that was linked.
    consumer_account: row.linked().map(AccountId::locator),
    /// Its region.
    consumer_region: row.linked().map(|account| account.region().name().to_owned()),
    /// Its newest `ORGANIZATION.ACCOUNT_NAME`.
    account_identifier: row.linked().and(row.account_name),
    /// The account that was unlinked or dismissed, as in `accounts`.
    not_their_account: row.edit.account().filter(|_| row.linked().is_none()).map(AccountId::as_str),
    /// The owner that was given.
    owner: row.owner(),
    /// The annual value that was given.
    annual_value: row.details().and_then(|details| details.annual_cents).map(|cents| cents as f64 / 100.0),
    /// The renewal date that was given.
    renewal_date: row.details().and_then(|details| details.renewal),
    /// Who made the change.
    author: &row.edit.made.author.name,
    /// When, in UTC, as in `2026-03-16T09:30:00Z`.
    at: row.edit.made.at.format("%FT%TZ").to_string(),
    /// What `sharepulse undo` takes.
    id: &row.edit.id,
});

pub struct LeadRow<'a>(pub u64, pub &'a Consumer);

columns!(LeadRow<'_>, |row| {
    /// Requests come first, then leads, and then the others by their queries. 1 is the first.
    rank: row.0,
    /// As in `consumers`.
    consumer: &row.1.id,
    /// As in `consumers`.
    name: &row.1.name,
    /// The newest `ORGANIZATION.ACCOUNT_NAME`.
    account_name: row.1.account_name.as_ref(),
    /// Whoever they were assigned to.
    owner: row.1.owner(),
    /// The kinds of their open signals.
    signals: listed(row.1.signals().map(|signal| signal.kind.name()).unique()),
    /// The evidence for those signals.
    reason: Some(row.1.signals().map(reasons::of_signal).join(" ")).filter(|reason| !reason.is_empty()),
    /// The products that they have queried.
    products: listed(row.1.products.iter().filter(|usage| usage.last_seen.is_some()).flat_map(|usage| &usage.product)),
    /// The day of the first stored query.
    first_seen: row.1.overall.detail.first_seen,
    /// The day of the last query, which may be provisional.
    last_seen: row.1.overall.last_seen,
    /// Days with a query, of the 28.
    active_days_28d: row.1.overall.four_weeks.now.days,
    /// Distinct queries in those days.
    queries_28d: row.1.overall.four_weeks.now.queries,
    /// The regions of their accounts.
    region: row.1.regions.join(", "),
});

columns!(AppInstall, |row| {
    /// The product of its listing.
    product: &row.product,
    /// As in `consumers`.
    consumer: &row.consumer,
    /// As in `accounts`.
    account: row.account.as_str(),
    /// The version that is installed.
    version: &row.version,
    /// Its patch.
    patch: row.patch.map(i64::unsigned_abs),
    /// Snowflake's `UPGRADE_STATE`.
    upgrade_state: &row.upgrade_state,
    /// What may keep it from being used. Null if nothing does.
    trouble: row.trouble.as_ref().map(apps::trouble),
    /// The day on which this was read.
    as_of: row.day,
});
