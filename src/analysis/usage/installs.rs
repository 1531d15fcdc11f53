//! Installs, trials, purchases and their ends, from LISTING_EVENTS_DAILY and PAID_LISTING_ACCESS_AND_CHANGE_LOG.

use std::collections::BTreeMap;

use chrono::{DateTime, NaiveDate};
use itertools::{Itertools, izip};

use crate::analysis::context::entities::EntityIndex;
use crate::analysis::context::keys::{AccountKey, ListingKey, ProductKey};
use crate::domain::{AccountId, Window};
use crate::facts::column::{
    ACCOUNT, ACCOUNT_NAME, AT, AUTO_RENEWS, DATE, EVENT, LISTINGS, NAME, TERM_END, TERM_START, TRIAL_END,
};
use crate::facts::frames::{dates, texts};
use crate::facts::{FactTable, History};
use crate::support::error::{Error, Result};

/// In this order, a day's events that have no time leave the listing installed and paid for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum EventKind {
    Cancel,
    Uninstall,
    Get,
    Trial,
    Purchase,
    /// The change log shows a trial, running or expired, that ends on this day. It says nothing of installs.
    LoggedTrial(NaiveDate),
    /// The change log shows a plan that is paid for. It has such a row for any change, a cancellation too.
    LoggedPurchase,
    /// The same row's term.
    Term(Term),
    Request,
    /// No view has this one. They have taken this product under a contract outside the Marketplace, after a trial or
    /// in place of a purchase.
    Contract(ProductKey),
}

/// The term of a paid listing's plan, as far as the change log gives it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Term {
    pub start: Option<NaiveDate>,
    pub end: Option<NaiveDate>,
    pub auto_renews: Option<bool>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Event {
    pub day: NaiveDate,
    at: Option<i64>,
    pub kind: EventKind,
    pub account: AccountKey,
    pub listing: ListingKey,
    pub product: ProductKey,
}

impl Event {
    /// A [contract](EventKind::Contract) that followed this event. It is the last of its day.
    pub fn followed_by_contract(self, day: NaiveDate, product: ProductKey) -> Self {
        Self { day: day.max(self.day), at: Some(i64::MAX), kind: EventKind::Contract(product), ..self }
    }

    pub fn is_trial(&self) -> bool {
        matches!(self.kind, EventKind::Trial | EventKind::LoggedTrial(_))
    }

    /// Whether it shows that they pay, or have paid, through the Marketplace.
    pub fn shows_purchase(&self) -> bool {
        matches!(self.kind, EventKind::Purchase | EventKind::LoggedPurchase | EventKind::Cancel)
    }

    pub fn is_install(&self) -> bool {
        matches!(self.kind, EventKind::Get | EventKind::Trial | EventKind::Purchase)
    }
}

impl EventKind {
    fn named(name: &str, trial_end: Option<NaiveDate>) -> Option<Self> {
        Some(match (name, trial_end) {
            ("TRIAL" | "EXPIRED", Some(end)) => Self::LoggedTrial(end),
            ("PURCHASED", _) => Self::LoggedPurchase,
            ("CANCEL PURCHASE" | "CANCEL_PURCHASE", _) => Self::Cancel,
            ("UNINSTALL", _) => Self::Uninstall,
            ("GET", _) => Self::Get,
            ("TRIAL", None) => Self::Trial,
            ("PURCHASE", _) => Self::Purchase,
            ("REQUEST", _) => Self::Request,
            _ => return None,
        })
    }
}

/// Every event up to today, in order.
pub(crate) fn load(history: &dyn History, entities: &mut EntityIndex<'_>, today: NaiveDate) -> Result<Vec<Event>> {
    let mut events = Vec::new();
    for table in [FactTable::Events, FactTable::Plans] {
        let frame = history.rows(table, Window::through(today))?;
        let names = frame.column(NAME)?.str()?.iter().zip(frame.column(ACCOUNT_NAME)?.str()?.iter());
        let numbers = |name| match table {
            FactTable::Plans => Ok::<_, Error>(frame.column(name)?.i64()?.iter().collect()),
            _ => Ok(vec![None; frame.height()]),
        };
        let day_of = |seconds: Option<i64>| Some(DateTime::from_timestamp_secs(seconds?)?.date_naive());
        let kinds =
            texts(&frame, EVENT)?.zip(numbers(TRIAL_END)?).map(|(name, end)| EventKind::named(name, day_of(end)));
        let terms =
            izip!(numbers(TERM_START)?, numbers(TERM_END)?, numbers(AUTO_RENEWS)?).map(|(start, end, renews)| Term {
                start: day_of(start),
                end: day_of(end),
                auto_renews: renews.map(|flag| flag != 0),
            });
        let accounts = texts(&frame, ACCOUNT)?.map(AccountId::stored);
        let times = dates(&frame, DATE)?.into_iter().zip(frame.column(AT)?.i64()?.iter());

        // Snowflake documents a region only for some events, so the others are placed last, by their locator.
        let rows = izip!(accounts, texts(&frame, LISTINGS)?, kinds, times, names, terms);
        for (id, listing, kind, (day, at), (company, account_name), term) in
            rows.sorted_by_cached_key(|row| row.0.region().is_unknown())
        {
            let Some(kind) = kind else { continue };
            // The change log's region may be that of the billing address, so a known account comes first.
            let known = (table == FactTable::Plans).then(|| with_same_locator(&id, account_name, entities)).flatten();
            let Some(account) = known.or_else(|| place(&id, account_name, entities)) else { continue };
            entities.accounts[account].note_names(day, company, account_name);
            let (product, listing) = (entities.product(listing), entities.listing(listing));
            let event = Event { day, at, kind, account, listing, product };
            events.push(event);
            if kind == EventKind::LoggedPurchase {
                events.push(Event { kind: EventKind::Term(term), ..event });
            }
        }
    }
    events.sort_unstable();
    Ok(events)
}

/// The account of an event. Nothing if that would be a guess.
fn place(id: &AccountId, account_name: Option<&str>, entities: &mut EntityIndex<'_>) -> Option<AccountKey> {
    if id.is_unknown() {
        return None;
    }
    match id.region().is_unknown() {
        true => with_same_locator(id, account_name, entities),
        false => Some(entities.account(id.as_str())),
    }
}

/// The one known account that has this locator, or this locator and this name.
pub(super) fn with_same_locator(
    id: &AccountId,
    account_name: Option<&str>,
    entities: &EntityIndex<'_>,
) -> Option<AccountKey> {
    if let Some(account) = entities.find_account(id.as_str()).filter(|&own| {
        account_name.is_some() && entities.accounts[own].account_name() == account_name && !id.region().is_unknown()
    }) {
        return Some(account);
    }
    let alike = (0..)
        .map(AccountKey)
        .zip(&entities.accounts)
        .filter(|(_, account)| account.id.locator() == id.locator())
        .collect_vec();
    let named = || {
        alike
            .iter()
            .filter(|(_, account)| account_name.is_some() && account.account_name() == account_name)
            .exactly_one()
            .ok()
    };
    alike.iter().exactly_one().ok().or_else(named).map(|(number, _)| *number)
}

/// The uninstalls that stand, if no account still has a listing installed.
///
/// An install counts from the day on which it is `visible`. An uninstall must have settled, as a
/// query after it may be on its way.
pub(super) fn standing_uninstalls(events: &[Event], settled: NaiveDate, visible: NaiveDate) -> Vec<Event> {
    if events.iter().all(|event| event.kind != EventKind::Uninstall) {
        return Vec::new();
    }
    let known = events.iter().filter(|event| match event.kind {
        EventKind::Uninstall => event.day <= settled,
        _ => event.is_install() && event.day <= visible,
    });
    let last: BTreeMap<_, Event> = known.map(|event| ((event.account, event.listing), *event)).collect();
    if last.values().any(Event::is_install) { Vec::new() } else { last.into_values().collect() }
}
