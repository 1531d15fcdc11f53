//! The part of the journal that holds each consumer's last snooze.

use chrono::NaiveDate;
use rusqlite::{Transaction, TransactionBehavior, params};

use super::events::{self, Event};
use super::forgotten::refuse_if_forgotten;
use super::journal::{Journal, TOUCH_NOTES};
use crate::domain::{Snooze, SnoozeEnd};
use crate::support::error::Result;

impl Journal {
    /// Those that nobody has cleared, and that have not ended before `today`.
    pub fn snoozes(&self, today: NaiveDate) -> Result<Vec<Snooze>> {
        let mut statement = self.0.prepare(
            "SELECT consumer, until, reason, set_on, owner FROM snoozes
             WHERE until >= ?1 AND cleared_on IS NULL ORDER BY until, consumer",
        )?;
        let snoozes = statement.query_map([today], |row| {
            let (consumer, until, reason, set_on, owner) = row.try_into()?;
            Ok(Snooze { consumer, until, reason, set_on, owner })
        })?;
        Ok(snoozes.collect::<Result<_, _>>()?)
    }

    /// The consumers whose last snooze has ended by `today`.
    pub(crate) fn ended_snoozes(&self, today: NaiveDate) -> Result<Vec<(String, SnoozeEnd)>> {
        let mut statement = self.0.prepare(
            "SELECT consumer, until, iif(cleared_on IS NULL, NULL, changed_at) FROM snoozes
             WHERE until < ?1 OR cleared_on <= ?1",
        )?;
        let ended = statement.query_map([today], |row| {
            let (consumer, until, cleared_at): (_, _, Option<_>) = row.try_into()?;
            Ok((consumer, cleared_at.map_or(SnoozeEnd::Expired(until), SnoozeEnd::Cleared)))
        })?;
        Ok(ended.collect::<Result<_, _>>()?)
    }

    /// Starts a snooze or, without one, ends it, and records that. False if it was so already, and nothing changed.
    /// A snooze under one of `former_ids` counts as the consumer's own.
    pub(crate) fn change_snooze(&self, snooze: Option<&Snooze>, former_ids: &[&str], event: &Event) -> Result<bool> {
        let db = Transaction::new_unchecked(&self.0, TransactionBehavior::Immediate)?;
        refuse_if_forgotten(&db, &event.consumer)?;
        // Of several, the one that ends last is the consumer's.
        let is_own =
            |snooze: &Snooze| snooze.consumer == event.consumer || former_ids.contains(&snooze.consumer.as_str());
        for Snooze { consumer, .. } in self.snoozes(NaiveDate::default())?.into_iter().filter(is_own).rev().skip(1) {
            db.execute("DELETE FROM snoozes WHERE consumer = ?1", [consumer])?;
        }
        for former in former_ids {
            db.execute(
                "UPDATE OR REPLACE snoozes SET consumer = ?1 WHERE consumer = ?2 AND cleared_on IS NULL",
                params![event.consumer, former],
            )?;
        }
        if self.snoozes(event.day)?.iter().find(|running| running.consumer == event.consumer) == snooze {
            return Ok(false);
        }
        match snooze {
            Some(Snooze { consumer, until, reason, set_on, owner }) => db.execute(
                "REPLACE INTO snoozes (consumer, until, reason, changed_at, set_on, owner)
                 VALUES (?1, ?2, ?3, ?4, ?5, ?6)",
                params![consumer, until, reason, event.at, set_on, owner],
            )?,
            None => db.execute(
                "UPDATE snoozes SET reason = '', changed_at = ?2, cleared_on = ?3 WHERE consumer = ?1",
                params![event.consumer, event.at, event.day],
            )?,
        };
        events::record(&db, event)?;
        db.execute(TOUCH_NOTES, [])?;
        db.commit()?;
        Ok(true)
    }
}
