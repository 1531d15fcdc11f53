//! Notes and snoozes, each under the consumer whom it concerns today.
//!
//! An account is a consumer by itself until the roster lists it. What was recorded about it then stays stored under
//! its own id, and is read as its customer's.

use chrono::{DateTime, NaiveDate, Utc};
use itertools::Itertools;

use crate::analysis::{Inputs, Progress};
use crate::domain::{AccountId, Note, Snooze};
use crate::roster::Roster;
use crate::store::{AlertState, Store};
use crate::support::error::Result;

/// The customer who has taken the place of the consumer with this id, if any.
pub(crate) fn successor<'a>(id: &str, roster: Option<&'a Roster>) -> Option<&'a str> {
    let roster = roster.filter(|roster| !roster.customers.contains_key(id))?;
    let respelled = roster.respelled.get(id).filter(|id| roster.customers.contains_key(*id));
    respelled.or_else(|| Some(&roster.accounts.get(&AccountId::stored(id))?.customer)).map(String::as_str)
}

pub(crate) fn accounts_of<'a>(customer: &'a str, roster: Option<&'a Roster>) -> impl Iterator<Item = &'a str> {
    let accounts = roster.into_iter().flat_map(|roster| &roster.accounts);
    let own = accounts.filter(move |(id, entitlement)| entitlement.customer == customer && id.as_str() != customer);
    own.map(|(id, _)| id.as_str())
}

/// Only a customer with one account takes over its snooze, which would otherwise silence their other accounts too.
pub(crate) fn only_account<'a>(customer: &'a str, roster: Option<&'a Roster>) -> Option<&'a str> {
    accounts_of(customer, roster).exactly_one().ok()
}

/// Oldest first. A note for a later day is left out only by a look back, so that a wrong clock hides none.
pub(crate) fn notes(store: &Store, roster: Option<&Roster>, today: NaiveDate, looks_back: bool) -> Result<Vec<Note>> {
    let mut notes = store.existing_journal()?.map(|journal| journal.notes()).transpose()?.unwrap_or_default();
    notes.retain(|note| note.day <= today || !looks_back);
    for note in &mut notes {
        if let Some(customer) = successor(&note.consumer, roster) {
            customer.clone_into(&mut note.consumer);
        }
    }
    Ok(oldest_first(notes, today))
}

/// A note that is dated after today was written under a wrong clock, so it stands before the next that was recorded.
fn oldest_first(as_recorded: Vec<Note>, today: NaiveDate) -> Vec<Note> {
    let mut next = (today, DateTime::<Utc>::MAX_UTC);
    let timed = as_recorded.into_iter().enumerate().rev().map(|(index, note)| {
        if note.day <= today {
            next = (note.day, note.at);
        }
        ((next, index), note)
    });
    timed.sorted_by_key(|(time, _)| *time).map(|(_, note)| note).collect()
}

/// The notes and snoozes of this moment.
pub(crate) fn progress(store: &Store, inputs: &Inputs, today: NaiveDate) -> Result<Progress> {
    let roster = inputs.roster.as_ref();
    let ended = store.existing_journal()?.map(|journal| journal.ended_snoozes(today)).transpose()?.unwrap_or_default();
    Ok(Progress {
        today,
        notes: notes(store, roster, today, inputs.looks_back)?,
        snoozes: snoozes(store, roster, today)?.into_iter().map(|snooze| (snooze.consumer.clone(), snooze)).collect(),
        ended_snoozes: ended.into_iter().map(|(id, end)| (snoozed_consumer(id, roster), end)).collect(),
    })
}

fn snoozed_consumer(id: String, roster: Option<&Roster>) -> String {
    let is_respelled = roster.is_some_and(|roster| roster.respelled.contains_key(&id));
    let customer = successor(&id, roster).filter(|customer| is_respelled || only_account(customer, roster).is_some());
    customer.map_or(id, str::to_owned)
}

/// Those that have not ended before `day`, the one that ends last at the end.
pub(crate) fn snoozes(store: &Store, roster: Option<&Roster>, day: NaiveDate) -> Result<Vec<Snooze>> {
    let stored = store.existing_journal()?.map(|journal| journal.snoozes(day)).transpose()?.unwrap_or_default();
    Ok(stored
        .into_iter()
        .map(|snooze| Snooze { consumer: snoozed_consumer(snooze.consumer, roster), ..snooze })
        .collect())
}

pub(crate) fn alert_state(store: &Store) -> Result<AlertState> {
    Ok(store.existing_journal()?.map(|journal| journal.alert_state()).transpose()?.unwrap_or_default())
}
