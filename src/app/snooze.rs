//! `snooze`: pauses one consumer's alerts until a date, from the console or from the shell.

use chrono::NaiveDate;

use super::context::App;
use super::note::checked_text;
use super::records::only_account;
use crate::domain::Author;
use crate::roster::Roster;
use crate::store::{Snooze, Store, TimelineEvent};
use crate::support::error::{Error, Result};
use crate::support::{clock, format};

/// Those that have not ended.
pub fn list(app: &App) -> Result<Vec<Snooze>> {
    Ok(app.store.existing_journal()?.map(|journal| journal.snoozes(app.today())).transpose()?.unwrap_or_default())
}

pub fn set(store: &Store, roster: Option<&Roster>, today: NaiveDate, snooze: &Snooze, author: &Author) -> Result<()> {
    if snooze.until < today {
        return Err(Error::usage(format!("the snooze's last day, {}, is in the past", snooze.until)));
    }
    let snooze = Snooze { reason: checked_text(&snooze.reason, "reason")?, ..snooze.clone() };
    let title = format!("Snoozed through {}", format::date(snooze.until));
    let event = TimelineEvent { text: snooze.reason.clone(), ..event(&snooze.consumer, title, today, author) };
    change(store, roster, Some(&snooze), &event).map(drop)
}

/// False if they were not snoozed.
pub fn clear(
    store: &Store,
    roster: Option<&Roster>,
    today: NaiveDate,
    consumer: &str,
    author: &Author,
) -> Result<bool> {
    let event = event(consumer, "Snooze ended early".to_owned(), today, author);
    change(store, roster, None, &event)
}

fn change(store: &Store, roster: Option<&Roster>, snooze: Option<&Snooze>, event: &TimelineEvent) -> Result<bool> {
    let journal = store.journal()?;
    journal.remember(roster)?;
    journal.change_snooze(snooze, only_account(&event.consumer, roster), event)
}

fn event(consumer: &str, title: String, day: NaiveDate, author: &Author) -> TimelineEvent {
    TimelineEvent {
        consumer: consumer.to_owned(),
        at: clock::now(),
        day,
        title,
        text: String::new(),
        author: author.in_words(),
    }
}
