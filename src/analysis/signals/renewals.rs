//! `renewal_due` and `not_renewing`: a renewal that is coming, and one that has been turned off.

use chrono::NaiveDate;
use itertools::Itertools;

use super::evidence::{Evidence, RecoveryEvidence, RenewalOff};
use super::purchases::{arrived, contract_since};
use super::signal::{Detected, JudgedDay, OPEN_DAYS, ProductUse, Subject};
use crate::analysis::usage::installs::{Event, EventKind, Term};
use crate::domain::{SignalKind, Window, shifted};

const NOTICE_DAYS: i64 = 60;
/// A shorter plan renews too often for anyone to prepare each renewal.
pub(in crate::analysis) const SHORTEST_TERM_DAYS: i64 = 150;
/// A plan that was not renewed is worth a call for so many days after its end.
const FOLLOW_UP_DAYS: i64 = 30;

/// The rows of the change log on each account's purchase of each listing, since it was last cancelled.
fn purchases(events: &[Event]) -> impl Iterator<Item = Vec<(NaiveDate, Term)>> {
    let logged = events
        .iter()
        .filter(|event| matches!(event.kind, EventKind::Term(_) | EventKind::Cancel | EventKind::Purchase));
    let purchases =
        logged.into_group_map_by(|event| (event.account, event.listing)).into_iter().sorted_by_key(|(key, _)| *key);
    purchases.map(|(_, events)| {
        let since = match events.iter().rfind(|event| matches!(event.kind, EventKind::Cancel | EventKind::Purchase)) {
            Some(cancel) if cancel.kind == EventKind::Cancel => NaiveDate::MAX,
            purchase => purchase.map_or(NaiveDate::MIN, |purchase| purchase.day),
        };
        let term = |event: &Event| if let EventKind::Term(term) = event.kind { Some((event.day, term)) } else { None };
        events.into_iter().filter(|event| event.day >= since).filter_map(term).collect()
    })
}

/// The next end of a term of a consumer's paid listings. `events` are theirs that have arrived.
pub(in crate::analysis) fn logged_renewal(events: &[Event], today: NaiveDate) -> Option<NaiveDate> {
    let ends = purchases(events).filter_map(|rows| {
        let &(day, Term { start, end, .. }) = rows.last()?;
        end.filter(|end| *end >= today && (*end - start.unwrap_or(day)).num_days() >= SHORTEST_TERM_DAYS)
    });
    ends.min()
}

pub(super) fn due(subject: impl FnOnce() -> Subject, events: &[Event], day: JudgedDay<'_>) -> Option<Detected> {
    let events = &events[..events.partition_point(|event| event.day <= day.visible)];
    let renewal = day.customer.and_then(|customer| customer.renewal).or_else(|| logged_renewal(events, day.today))?;
    let notice = Window::new(shifted(renewal, -NOTICE_DAYS), renewal);
    notice.contains(day.today).then(|| Detected::open(subject(), notice.first, Evidence::RenewalDue(renewal)))
}

pub(super) fn not_renewing(product: &ProductUse<'_>, day: JudgedDay<'_>) -> Option<Detected> {
    let events = arrived(product, day);
    let found = purchases(events).filter_map(|rows| {
        let rows = rows.into_iter().filter(|(_, term)| term.auto_renews.is_some()).collect_vec();
        let last_off = rows.iter().rposition(|(_, term)| term.auto_renews == Some(false))?;
        let last_on = rows[..last_off].iter().rposition(|(_, term)| term.auto_renews == Some(true));
        let (on, first) = rows[last_on.map_or(0, |index| index + 1)];
        let evidence = match (rows.get(last_off + 1), contract_since(events, on)) {
            (Some(&(again, _)), _) => RecoveryEvidence::RenewingAgain(again),
            (None, Some(contract)) => RecoveryEvidence::Contract(contract),
            (None, None) => {
                // A plan may not allow renewal at all, or have no term. Its flag is then off from its first row.
                let is_a_change = first.end.is_some() && first.start.is_none_or(|start| on > shifted(start, 1));
                let off = RenewalOff { on, was_on: last_on.is_some(), term_ends: rows[last_off].1.end };
                let closes = off.term_ends.map_or(shifted(on, OPEN_DAYS), |end| shifted(end.max(on), FOLLOW_UP_DAYS));
                let is_open = (off.was_on || is_a_change) && day.today <= closes;
                return is_open.then(|| Detected::open(product.subject(), on, Evidence::NotRenewing(off)));
            }
        };
        Some(product.recovered(SignalKind::NotRenewing, on, evidence))
    });
    found.min_by_key(|found| matches!(found, Detected::Recovered(_)))
}
