//! The part of the journal that holds notes. None is ever changed or removed.

use std::collections::HashMap;

use chrono::TimeDelta;
use rusqlite::{Connection, OptionalExtension, Row, Transaction, TransactionBehavior, params};

use super::forgotten::refuse_if_forgotten;
use super::journal::{Journal, TOUCH_NOTES};
use crate::domain::{Author, Note, Withdrawal};
use crate::support::error::Result;

/// The same note again within this time is a double click, or a reload.
const REPEAT_SECONDS: i64 = 60;

const COLUMNS: &str = "id, consumer, at, day, author, author_verified, text, outcome, follow_up, signals, owner";

fn note(row: &Row<'_>) -> rusqlite::Result<Note> {
    Ok(Note {
        id: row.get(0)?,
        consumer: row.get(1)?,
        at: row.get(2)?,
        day: row.get(3)?,
        author: Author { name: row.get(4)?, is_verified: row.get(5)? },
        text: row.get(6)?,
        outcome: row.get::<_, Option<String>>(7)?.and_then(|name| name.parse().ok()),
        follow_up: row.get(8)?,
        signals: serde_json::from_str(&row.get::<_, String>(9)?).unwrap_or_default(),
        owner: row.get(10)?,
        withdrawn: None,
    })
}

impl Journal {
    /// In the order in which they were recorded.
    pub(crate) fn notes(&self) -> Result<Vec<Note>> {
        let mut statement = self.0.prepare(&format!("SELECT {COLUMNS} FROM notes ORDER BY rowid"))?;
        let mut notes: Vec<Note> = statement.query_map([], note)?.collect::<Result<_, _>>()?;
        let mut statement = self.0.prepare("SELECT * FROM withdrawn_notes")?;
        let withdrawals = statement.query_map([], |row| {
            let (note, day, name, is_verified, is_moved): (String, _, _, _, _) = row.try_into()?;
            Ok((note, Withdrawal { day, author: Author { name, is_verified }, is_moved }))
        })?;
        let mut withdrawals: HashMap<_, _> = withdrawals.collect::<Result<_, _>>()?;
        notes.iter_mut().for_each(|note| note.withdrawn = withdrawals.remove(&note.id));
        Ok(notes)
    }

    /// `copy` is the same note on the consumer whom it was meant for. False if it was withdrawn already.
    pub(crate) fn withdraw_note(&self, id: &str, withdrawal: &Withdrawal, copy: Option<&Note>) -> Result<bool> {
        let db = Transaction::new_unchecked(&self.0, TransactionBehavior::Immediate)?;
        let Withdrawal { day, author, is_moved } = withdrawal;
        let values = params![id, day, author.name, author.is_verified, is_moved];
        if db.execute("INSERT OR IGNORE INTO withdrawn_notes VALUES (?1, ?2, ?3, ?4, ?5)", values)? == 0 {
            return Ok(false);
        }
        copy.map(|copy| insert(&db, copy)).transpose()?;
        db.execute(TOUCH_NOTES, [])?;
        db.commit()?;
        Ok(true)
    }

    /// False if it only repeats the consumer's last note.
    pub(crate) fn add_note(&self, new: &Note) -> Result<bool> {
        // It takes the lock before it looks, so that two clicks cannot both find no note.
        let db = Transaction::new_unchecked(&self.0, TransactionBehavior::Immediate)?;
        let is_repeated = |last: &Note| {
            (&last.author, &last.text, last.outcome, last.follow_up, last.day)
                == (&new.author, &new.text, new.outcome, new.follow_up, new.day)
                && (new.at - last.at).abs() < TimeDelta::seconds(REPEAT_SECONDS)
        };
        let last = format!(
            "SELECT {COLUMNS} FROM notes WHERE consumer = ?1 AND id NOT IN (SELECT note FROM withdrawn_notes) ORDER BY rowid DESC LIMIT 1"
        );
        if db.query_row(&last, [&new.consumer], note).optional()?.as_ref().is_some_and(is_repeated) {
            return Ok(false);
        }
        insert(&db, new)?;
        db.execute(TOUCH_NOTES, [])?;
        db.commit()?;
        Ok(true)
    }
}

fn insert(db: &Connection, new: &Note) -> Result<()> {
    refuse_if_forgotten(db, &new.consumer)?;
    let Note { id, consumer, at, day, author, text, outcome, follow_up, signals, owner, .. } = new;
    let (outcome, signals) = (outcome.map(|outcome| outcome.name()), serde_json::to_string(signals)?);
    db.execute(
        &format!("INSERT INTO notes ({COLUMNS}) VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11)"),
        params![id, consumer, at, day, author.name, author.is_verified, text, outcome, follow_up, signals, owner],
    )?;
    Ok(())
}
