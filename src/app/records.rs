//! Notes, snoozes and alert state, each under the consumer whom it concerns today.
//!
//! A record stays stored under the id of its time, which may be an account's or a former one.

use std::collections::BTreeMap;

use chrono::{DateTime, NaiveDate, Utc};
use itertools::Itertools;

use crate::alerts;
use crate::analysis::{Inputs, Told, Warnings};
use crate::domain::{AccountId, Note, Snooze, SnoozeEnd};
use crate::roster::{Roster, ValueRecord};
use crate::store::{AlertState, EventKind, Store};
use crate::support::clock;
use crate::support::error::Result;

/// The ids whose snooze is a consumer's own. Only a customer with one account takes over that account's, which would
/// otherwise silence their other accounts too.
pub(crate) fn snoozed_as<'a>(consumer: &'a str, roster: &'a Roster) -> Vec<&'a str> {
    let (mut accounts, former): (Vec<_>, Vec<_>) =
        roster.former_ids(consumer).partition(|id| roster.accounts.contains_key(&AccountId::stored(id)));
    if accounts.len() > 1 || roster.accounts.contains_key(&AccountId::stored(consumer)) {
        accounts.clear();
    }
    [accounts, former].concat()
}

struct Notes {
    in_force: Vec<Note>,
    withdrawn: Vec<Note>,
}

/// Oldest first. A note for a later day is left out only by a look back, so that a wrong clock hides none.
fn notes(store: &Store, roster: &Roster, today: NaiveDate, looks_back: bool) -> Result<Notes> {
    let mut notes = store.existing_journal()?.map(|journal| journal.notes()).transpose()?.unwrap_or_default();
    notes.retain(|note| note.day <= today || !looks_back);
    for note in &mut notes {
        note.consumer = roster.current_id(&note.consumer).to_owned();
    }
    let (in_force, withdrawn) = oldest_first(notes, today).into_iter().partition(|note| note.withdrawn.is_none());
    Ok(Notes { in_force, withdrawn })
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

/// The same inputs with what alerts have told and held by this moment. Of all figures, only the warnings of renewals
/// depend on that.
pub(crate) fn with_alerts(store: &Store, inputs: Inputs, today: NaiveDate) -> Result<Inputs> {
    Ok(Inputs {
        warnings: warnings(store, &inputs.roster)?.into(),
        held: alerts::holds(&alert_state(store, &inputs.roster)?, today),
        ..inputs
    })
}

/// The same inputs with the notes and snoozes of this moment. No figure of an analysis depends on those.
pub(crate) fn with_notes(store: &Store, inputs: Inputs, today: NaiveDate) -> Result<Inputs> {
    let roster = &inputs.roster;
    let Notes { in_force, withdrawn } = notes(store, roster, today, inputs.looks_back)?;
    let snoozes = snoozes(store, roster, NaiveDate::default())?;
    Ok(Inputs {
        notes: in_force.into(),
        withdrawn_notes: withdrawn,
        snoozes: snoozes.into_iter().map(|snooze| (snooze.consumer.clone(), snooze)).collect(),
        ended_snoozes: ended_snoozes(store, roster, today)?,
        ..inputs
    })
}

fn ended_snoozes(store: &Store, roster: &Roster, today: NaiveDate) -> Result<BTreeMap<String, SnoozeEnd>> {
    let ended = store.existing_journal()?.map(|journal| journal.ended_snoozes(today)).transpose()?.unwrap_or_default();
    Ok(ended.into_iter().map(|(id, end)| (snoozed_consumer(id, roster), end)).collect())
}

fn snoozed_consumer(id: String, roster: &Roster) -> String {
    let consumer = roster.current_id(&id);
    let follows =
        consumer != id && (roster.reused.contains_key(&id) || snoozed_as(consumer, roster).contains(&id.as_str()));
    if follows { consumer.to_owned() } else { id }
}

/// Those that have not ended before `day`, the one that ends last at the end.
pub(crate) fn snoozes(store: &Store, roster: &Roster, day: NaiveDate) -> Result<Vec<Snooze>> {
    let stored = store.existing_journal()?.map(|journal| journal.snoozes(day)).transpose()?.unwrap_or_default();
    Ok(stored
        .into_iter()
        .map(|snooze| Snooze { consumer: snoozed_consumer(snooze.consumer, roster), ..snooze })
        .collect())
}

pub(crate) fn alert_state(store: &Store, roster: &Roster) -> Result<AlertState> {
    let mut state: AlertState =
        store.existing_journal()?.map(|journal| journal.alert_state()).transpose()?.unwrap_or_default();
    let customer_for = |id: &str| {
        Some(roster.current_id(id)).filter(|new| *new != id && roster.customers.contains_key(*new)).map(str::to_owned)
    };
    state.follow(customer_for);
    Ok(state)
}

/// The roster's history, oldest first. A change that no command has recorded yet counts as made today.
pub(crate) fn values(store: &Store, roster: &Roster, today: NaiveDate) -> Result<Vec<ValueRecord>> {
    let mut values = store.existing_journal()?.map(|journal| journal.roster_values()).transpose()?.unwrap_or_default();
    for record in &mut values {
        if let Some(new) = roster.reused.get(&record.consumer) {
            record.consumer.clone_from(new);
        }
    }
    values.extend(roster.unrecorded(&values, today, clock::now()));
    values.retain(|record| roster.is_given() || roster.customers.contains_key(&record.consumer));
    Ok(values)
}

/// The risks that were told.
fn warnings(store: &Store, roster: &Roster) -> Result<Warnings> {
    let told = store.existing_journal()?.map(|journal| journal.told()).transpose()?.unwrap_or_default();
    Ok(Warnings::told(told.iter().map(|(id, day, kind, signal)| Told {
        consumer: roster.current_id(id),
        day: *day,
        signal: *signal,
        is_recovery: *kind == EventKind::Recovery,
    })))
}
