//! `cancelled` and `trial_ending`: what a consumer's events say of paying for one product.

use std::collections::BTreeMap;

use chrono::NaiveDate;

use super::evidence::{Cancellation, Evidence, RecoveryEvidence, Trial, TrialLength};
use super::signal::{Detected, JudgedDay, ProductUse};
use crate::analysis::usage::installs::{Event, EventKind};
use crate::domain::{SignalKind, Status, Window, shifted};

/// The length of a trial, unless Snowflake or the config gives it.
const USUAL_TRIAL_DAYS: u16 = 30;
/// A trial is worth a call from so many days before its end, to so many after it.
const NOTICE_DAYS: i64 = 7;
const FOLLOW_UP_DAYS: i64 = 30;

/// An event counts as soon as it has arrived, as no later row can undo it.
pub(super) fn arrived<'a>(product: &ProductUse<'a>, day: JudgedDay<'_>) -> &'a [Event] {
    let events = &product.history.events;
    &events[..events.partition_point(|event| event.day <= day.visible)]
}

/// The day of the first contract outside the Marketplace, from a day on.
pub(super) fn contract_since(events: &[Event], first: NaiveDate) -> Option<NaiveDate> {
    events
        .iter()
        .find(|event| event.day >= first && matches!(event.kind, EventKind::Contract(_)))
        .map(|event| event.day)
}

/// Whether a contract for another product has taken its place, so that its silence is no loss.
pub(super) fn was_replaced(product: &ProductUse<'_>, day: JudgedDay<'_>) -> bool {
    let is_for_another = |event: &&Event| matches!(event.kind, EventKind::Contract(other) if other != event.product);
    arrived(product, day)
        .iter()
        .filter(is_for_another)
        .any(|event| product.last_seen() <= Some(shifted(event.day, FOLLOW_UP_DAYS)))
}

pub(super) fn cancellation(product: &ProductUse<'_>, day: JudgedDay<'_>) -> Option<Detected> {
    let events = arrived(product, day);
    let last = events.iter().rposition(|event| event.kind == EventKind::Cancel)?;
    let on = events[last].day;
    if let Some(purchase) = events[last..].iter().find(|event| event.kind == EventKind::Purchase) {
        return Some(product.recovered(SignalKind::Cancelled, on, RecoveryEvidence::PurchasedAgain(purchase.day)));
    }
    if let Some(contract) = contract_since(events, on) {
        return Some(product.recovered(SignalKind::Cancelled, on, RecoveryEvidence::Contract(contract)));
    }
    let terms = events.iter().filter(|event| matches!(event.kind, EventKind::Purchase | EventKind::Cancel));
    let latest: BTreeMap<_, _> = terms.map(|event| (event.account, event.kind)).collect();
    let another_account_pays = latest.values().any(|kind| *kind == EventKind::Purchase);
    let evidence = Evidence::Cancelled(Cancellation { on, another_account_pays, last_query: product.last_seen() });
    day.keeps_open(on).then(|| Detected::open(product.subject(), on, evidence))
}

/// A consumer's latest trial of one product.
struct TrialDays {
    days: Window,
    /// Whether Snowflake gave its end.
    is_logged: bool,
}

impl TrialDays {
    fn latest(events: &[Event], length: u16) -> Option<Self> {
        let started = events.iter().rfind(|event| event.kind == EventKind::Trial).map(|event| event.day);
        let mut logged = events.iter().filter_map(|event| match event.kind {
            EventKind::LoggedTrial(end) => Some(Window::new(event.day, end)),
            _ => None,
        });
        let last_end = logged.clone().next_back().map(|days| days.last).filter(|end| started <= Some(*end));
        match last_end {
            Some(end) => {
                let first = started.or_else(|| logged.find(|days| days.last == end).map(|days| days.first))?;
                Some(Self { days: Window::new(first, end), is_logged: true })
            }
            None => {
                started.map(|first| Self { days: Window::new(first, shifted(first, length.into())), is_logged: false })
            }
        }
    }
}

/// Whether they have had a trial of it, and never paid.
pub(super) fn was_only_tried(product: &ProductUse<'_>, day: JudgedDay<'_>) -> bool {
    let kinds = || arrived(product, day).iter().map(|event| event.kind);
    kinds().any(|kind| matches!(kind, EventKind::Trial | EventKind::LoggedTrial(_)))
        && !kinds().any(|kind| matches!(kind, EventKind::Purchase | EventKind::LoggedPurchase | EventKind::Contract(_)))
}

/// `length` is the configured one.
pub(super) fn trial(
    product: &ProductUse<'_>,
    all: &[ProductUse<'_>],
    length: Option<u16>,
    day: JudgedDay<'_>,
) -> Option<Detected> {
    let events = arrived(product, day);
    let TrialDays { days, is_logged } = TrialDays::latest(events, length.unwrap_or(USUAL_TRIAL_DAYS))?;
    let since = shifted(days.last, -NOTICE_DAYS).max(days.first.min(days.last));

    // A second account's trial of what the customer already pays for is no sale to lose.
    let is_purchase = |event: &&Event| matches!(event.kind, EventKind::Purchase | EventKind::LoggedPurchase);
    let last_cancelled = events.iter().rfind(|event| event.kind == EventKind::Cancel).map(|event| event.day);
    let stands = |event: &&Event| event.day >= days.first || Some(event.day) > last_cancelled;
    if let Some(purchase) = events.iter().filter(is_purchase).find(stands) {
        return Some(product.recovered(SignalKind::TrialEnding, since, RecoveryEvidence::Purchased(purchase.day)));
    }
    if let Some(contract) = contract_since(events, days.first) {
        return Some(product.recovered(SignalKind::TrialEnding, since, RecoveryEvidence::Contract(contract)));
    }
    let is_due = Window::new(since, shifted(days.last, FOLLOW_UP_DAYS)).contains(day.today);
    if !is_due || product.status_detail.status == Status::Uninstalled {
        return None;
    }

    let seen = days.clip(Window::through(day.visible));
    let trial = Trial {
        days,
        length: match (is_logged, length) {
            (true, _) => TrialLength::Logged,
            (false, Some(length)) => TrialLength::Configured(length),
            (false, None) => TrialLength::Assumed(USUAL_TRIAL_DAYS),
        },
        has_ended: day.today > days.last,
        queries: product.history.queries_in(seen),
        active_days: product.history.within(seen).count(),
        unread_days: day.coverage.unread_in(seen.clip(Window::through(day.settled))),
        uses_another_product: all
            .iter()
            .any(|other| other.is_paid() && other.is_in_use() && !was_only_tried(other, day)),
    };
    Some(Detected::open(product.subject(), since, Evidence::TrialEnding(trial)))
}
