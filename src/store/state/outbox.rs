//! The part of the journal that holds the messages that wait, and the alert state that is saved with them.

use chrono::{DateTime, Utc};
use rusqlite::params;

use super::alert_state::AlertState;
use super::alert_tables;
use super::events::{self, Event};
use super::journal::{Journal, TOUCH_SENT};
use crate::domain::SendProblem;
use crate::support::error::Result;

/// A row of the outbox that has been neither sent nor dropped.
#[derive(Clone, Debug)]
pub(crate) struct WaitingMessage {
    pub id: String,
    /// As bytes, so that a damaged row is only that row's problem.
    pub json: Vec<u8>,
    pub queued_at: Option<DateTime<Utc>>,
    pub tried_at: Option<DateTime<Utc>>,
    /// When the present run of refusals began.
    pub refused_since: Option<DateTime<Utc>>,
    /// What went wrong at the last try, and the server's words for it.
    pub problem: Option<SendProblem>,
    pub reason: String,
}

fn add_messages(db: &rusqlite::Connection, messages: &[(String, String)], now: DateTime<Utc>) -> Result<()> {
    db.execute(TOUCH_SENT, [])?;
    for (id, json) in messages {
        db.execute(
            "INSERT OR IGNORE INTO outbox (id, queued_at, message) VALUES (?1, ?2, ?3)",
            params![id, now, json],
        )?;
    }
    Ok(())
}

impl Journal {
    /// Queues messages, as ids and JSON. An id that was ever queued before is ignored.
    pub fn enqueue(&self, messages: &[(String, String)], now: DateTime<Utc>) -> Result<()> {
        let db = self.0.unchecked_transaction()?;
        add_messages(&db, messages, now)?;
        Ok(db.commit()?)
    }

    /// Queues a run's messages, in one transaction with the state and the events that say that they were.
    pub fn save_alert_run(
        &self,
        messages: &[(String, String)],
        state: &AlertState,
        events: &[Event],
        now: DateTime<Utc>,
    ) -> Result<()> {
        let db = self.0.unchecked_transaction()?;
        add_messages(&db, messages, now)?;
        events.iter().try_for_each(|event| events::record(&db, event))?;
        alert_tables::save(&db, state)?;
        Ok(db.commit()?)
    }

    /// Oldest first.
    pub(crate) fn waiting_messages(&self) -> Result<Vec<WaitingMessage>> {
        let mut statement = self.0.prepare(
            "SELECT id, CAST(message AS BLOB), queued_at, tried_at, refused_since, problem, reason
             FROM outbox WHERE outcome IS NULL ORDER BY rowid",
        )?;
        let messages = statement.query_map([], |row| {
            Ok(WaitingMessage {
                id: row.get(0)?,
                json: row.get(1)?,
                queued_at: row.get(2).ok(),
                tried_at: row.get(3).ok(),
                refused_since: row.get(4).ok(),
                problem: row.get::<_, String>(5).ok().and_then(|name| name.parse().ok()),
                reason: row.get(6).unwrap_or_default(),
            })
        })?;
        Ok(messages.collect::<Result<_, _>>()?)
    }

    pub(crate) fn record_try(&self, id: &str, now: DateTime<Utc>) -> Result<()> {
        self.0.execute("UPDATE outbox SET tried_at = ?2 WHERE id = ?1", params![id, now])?;
        Ok(())
    }

    pub(crate) fn record_problem(
        &self,
        id: &str,
        problem: SendProblem,
        reason: &str,
        now: DateTime<Utc>,
    ) -> Result<()> {
        self.0.execute(
            "UPDATE outbox SET problem = ?2, reason = ?3,
                 refused_since = CASE WHEN ?2 <> 'refused' THEN NULL WHEN problem = 'refused' THEN refused_since ELSE ?4 END
             WHERE id = ?1",
            params![id, <&str>::from(problem), reason, now],
        )?;
        Ok(())
    }

    pub fn pending_count(&self) -> Result<u32> {
        Ok(self.0.query_row("SELECT count(*) FROM outbox WHERE outcome IS NULL", [], |row| row.get(0))?)
    }

    /// Marks a message as sent, dropped or readdressed. It keeps only its id, so that it is never queued again.
    pub fn settle(&self, id: &str, outcome: &str) -> Result<()> {
        self.0.execute("UPDATE outbox SET outcome = ?2, message = '', reason = NULL WHERE id = ?1", [id, outcome])?;
        Ok(())
    }

    pub fn drop_refused(&self) -> Result<usize> {
        Ok(self.0.execute(
            "UPDATE outbox SET outcome = 'dropped', message = '', reason = NULL WHERE outcome IS NULL AND problem = 'refused'",
            [],
        )?)
    }
}
