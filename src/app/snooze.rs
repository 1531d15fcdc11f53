//! `snooze`: pauses one consumer's alerts until a date, from the console or from the shell.

use chrono::NaiveDate;

use super::context::App;
use super::note::{check_is_coming, checked_text};
use super::records;
use crate::domain::{Author, Snooze};
use crate::roster::Roster;
use crate::store::{Event, EventKind, Store};
use crate::support::clock;
use crate::support::error::Result;

pub const LAST_DAY: &str = "the snooze's last day";

/// Those that have not ended.
pub fn list(app: &App) -> Result<Vec<Snooze>> {
    records::snoozes(&app.store, &app.roster(&app.store.read()?)?, app.today())
}

pub fn set(
    store: &Store,
    roster: &Roster,
    today: NaiveDate,
    consumer: &str,
    until: NaiveDate,
    reason: &str,
    author: &Author,
) -> Result<()> {
    check_is_coming(until, today, LAST_DAY)?;
    let snooze = Snooze {
        consumer: consumer.to_owned(),
        until,
        reason: checked_text(reason, "reason")?,
        set_on: Some(today),
        owner: Some(roster.owner_of(consumer).to_owned()),
    };
    let event =
        Event { until: Some(until), text: snooze.reason.clone(), ..event(EventKind::Snoozed, consumer, today, author) };
    change(store, roster, Some(&snooze), &event).map(drop)
}

/// False if they were not snoozed.
pub fn clear(store: &Store, roster: &Roster, today: NaiveDate, consumer: &str, author: &Author) -> Result<bool> {
    change(store, roster, None, &event(EventKind::SnoozeCleared, consumer, today, author))
}

fn change(store: &Store, roster: &Roster, snooze: Option<&Snooze>, event: &Event) -> Result<bool> {
    let journal = store.journal()?;
    journal.remember(roster, event.day)?;
    journal.change_snooze(snooze, &records::snoozed_as(&event.consumer, roster), event)
}

fn event(kind: EventKind, consumer: &str, today: NaiveDate, author: &Author) -> Event {
    Event { author: Some(author.clone()), ..Event::new(kind, consumer, clock::now(), today) }
}
