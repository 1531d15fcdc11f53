//! What was done about each consumer: alerts, snoozes and changes of owner.

use chrono::{DateTime, NaiveDate, Utc};
use rusqlite::{Connection, Row, params};
use strum::{EnumString, IntoStaticStr};

use super::journal::Journal;
use crate::domain::{Author, SignalKind};
use crate::support::error::Result;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Event {
    pub consumer: String,
    pub at: DateTime<Utc>,
    /// The date that sharepulse went by, which `--as-of` may have set.
    pub day: NaiveDate,
    pub kind: EventKind,
    /// The signal that was told. An earlier format did not record it for every event.
    pub signal: Option<SignalKind>,
    /// The last day of a snooze.
    pub until: Option<NaiveDate>,
    /// Empty if the consumer had none.
    pub previous_owner: String,
    /// The reason as it was told or given, or the new owner.
    pub text: String,
    /// `None` for what sharepulse did itself.
    pub author: Option<Author>,
}

/// The names are stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq, EnumString, IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum EventKind {
    Alert,
    Reminder,
    Recovery,
    FollowUp,
    Snoozed,
    /// A snooze from a format that did not record when it was set.
    SnoozedEarlier,
    SnoozeCleared,
    NewOwner,
}

impl Event {
    pub fn new(kind: EventKind, consumer: &str, at: DateTime<Utc>, day: NaiveDate) -> Self {
        Self {
            consumer: consumer.to_owned(),
            at,
            day,
            kind,
            signal: None,
            until: None,
            previous_owner: String::new(),
            text: String::new(),
            author: None,
        }
    }
}

/// Call it within the transaction that makes the change.
pub(super) fn record(db: &Connection, event: &Event) -> Result<()> {
    let Event { consumer, at, day, kind, signal, until, previous_owner, text, author } = event;
    let signal = signal.map_or("", SignalKind::name);
    let (author, is_verified) = author.as_ref().map_or(("", false), |author| (&author.name, author.is_verified));
    db.execute(
        "INSERT OR IGNORE INTO events VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10)",
        params![consumer, at, day, <&str>::from(kind), signal, until, previous_owner, text, author, is_verified],
    )?;
    Ok(())
}

fn event(row: &Row<'_>) -> Result<Event> {
    let author = Author { name: row.get("author")?, is_verified: row.get("author_verified")? };
    Ok(Event {
        consumer: row.get("consumer")?,
        at: row.get("at")?,
        day: row.get("day")?,
        kind: row.get::<_, String>("kind")?.parse()?,
        signal: row.get::<_, String>("signal")?.parse().ok(),
        until: row.get("until")?,
        previous_owner: row.get("previous_owner")?,
        text: row.get("text")?,
        author: (!author.name.is_empty()).then_some(author),
    })
}

impl Journal {
    /// Each alert and each recovery that was told, oldest first and without its text.
    pub(crate) fn told(&self) -> Result<Vec<(String, NaiveDate, EventKind, SignalKind)>> {
        let sql = "SELECT consumer, day, kind, signal FROM events WHERE kind IN ('alert', 'recovery') ORDER BY day, at";
        let mut told = Vec::new();
        for row in self.0.prepare(sql)?.query_map([], |row| <(String, NaiveDate, String, String)>::try_from(row))? {
            let (consumer, day, kind, signal) = row?;
            if let Ok(signal) = signal.parse() {
                told.push((consumer, day, kind.parse()?, signal));
            }
        }
        Ok(told)
    }

    /// Oldest first.
    pub fn events_of(&self, consumer: &str) -> Result<Vec<Event>> {
        let mut statement = self.0.prepare("SELECT * FROM events WHERE consumer = ?1 ORDER BY day, at")?;
        statement.query_and_then([consumer], event)?.collect()
    }
}
