//! What the database has of consumers who are to be forgotten, and the statement that removes each trace.

use std::collections::HashSet;

use rusqlite::types::Value;
use rusqlite::{Connection, params_from_iter};

use super::database;
use super::folder::Store;
use super::state::journal::{packed, unpacked};
use crate::facts::{Forgotten, Identifier};
use crate::support::error::Result;

/// Knows which records of one store are theirs, and takes their names out of what the store keeps as text.
pub(crate) trait Redactor {
    /// A copy may know them under other ids and names.
    fn for_copy(&self, copy: &Store, forgotten: &Forgotten) -> Result<Box<dyn Redactor>>;
    fn is_theirs(&self, consumer: &str) -> bool;
    fn may_name_them(&self, text: &str) -> bool;
    fn text(&self, text: &str) -> String;
    fn html(&self, html: &str) -> String;
    /// `None` if the message was about nobody else.
    fn message(&self, json: &str) -> Result<Option<String>>;
    fn alert_state(&self, json: &str) -> Result<String>;
}

/// What the database has of them.
#[derive(Default)]
pub(crate) struct Traces {
    pub changes: Vec<Change>,
    pub mentions: Vec<Mention>,
}

/// One row of the database that goes or changes.
pub(crate) struct Change {
    pub kind: TraceKind,
    sql: String,
    values: Vec<Value>,
}

/// A text about something else that names them, or may.
pub(crate) struct Mention {
    /// Such as `a note on`.
    pub record: &'static str,
    /// Whom the text is about. It is empty for a text about no consumer.
    pub consumer: String,
    pub text: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum TraceKind {
    Note,
    Snooze,
    TimelineEvent,
    /// Their name in what is recorded about something else.
    Mention,
    Message,
    Report,
    AlertState,
    RosterEntry,
}

impl Traces {
    pub(super) fn find(db: &Connection, forgotten: &Forgotten, redactor: &dyn Redactor) -> Result<Self> {
        let mut traces = Self::default();
        let mut theirs = HashSet::new();
        for (table, kind) in
            [("notes", TraceKind::Note), ("snoozes", TraceKind::Snooze), ("timeline", TraceKind::TimelineEvent)]
        {
            for (row, consumer, _) in cells(db, table, "consumer", "consumer")? {
                if redactor.is_theirs(&consumer) {
                    traces.delete(kind, table, row);
                    theirs.insert((table, row));
                }
            }
        }
        for (table, column, about, record) in [
            ("notes", "text", "consumer", "a note on"),
            ("snoozes", "reason", "consumer", "the snooze of"),
            ("timeline", "text", "consumer", "the timeline of"),
            ("collections", "error", "''", "the error of a collection"),
            ("outbox", "reason", "''", "the reason why a message waits"),
        ] {
            for (row, consumer, text) in cells(db, table, about, column)? {
                let text = String::from_utf8_lossy(&text).into_owned();
                if !theirs.contains(&(table, row)) && redactor.may_name_them(&text) {
                    if let Some(redacted) = Some(redactor.text(&text)).filter(|redacted| *redacted != text) {
                        traces.update(TraceKind::Mention, table, column, row, redacted.into());
                    }
                    traces.mentions.push(Mention { record, consumer, text });
                }
            }
        }
        traces.add_messages(db, redactor)?;
        traces.add_reports(db, redactor)?;
        traces.add_roster_entries(db, forgotten, redactor)?;
        if let Some(json) = database::meta(db, "alert_state")? {
            let sql = "REPLACE INTO meta VALUES ('alert_state', ?1)".to_owned();
            traces.changes.push(Change {
                kind: TraceKind::AlertState,
                sql,
                values: vec![redactor.alert_state(&json)?.into()],
            });
        }
        Ok(traces)
    }

    pub(super) fn remove(self, db: &Connection) -> Result<()> {
        for Change { sql, values, .. } in self.changes {
            db.execute(&sql, params_from_iter(values))?;
        }
        Ok(())
    }

    fn add_messages(&mut self, db: &Connection, redactor: &dyn Redactor) -> Result<()> {
        for (row, _, json) in cells(db, "outbox", "''", "message")? {
            match redactor.message(&String::from_utf8_lossy(&json))? {
                Some(kept) if kept.as_bytes() == json => {}
                Some(redacted) => self.update(TraceKind::Message, "outbox", "message", row, redacted.into()),
                None => self.changes.push(Change {
                    kind: TraceKind::Message,
                    sql: "UPDATE outbox SET outcome = 'dropped', message = '', reason = NULL WHERE rowid = ?1"
                        .to_owned(),
                    values: vec![row.into()],
                }),
            }
        }
        Ok(())
    }

    fn add_reports(&mut self, db: &Connection, redactor: &dyn Redactor) -> Result<()> {
        for table in ["reports", "period_reports"] {
            for (row, _, stored) in cells(db, table, "''", "html")? {
                // What a damaged report holds cannot be told, so it goes.
                match unpacked(&stored).map(|html| Some(redactor.html(&html)).filter(|redacted| *redacted != html)) {
                    Ok(None) => {}
                    Ok(Some(redacted)) => self.update(TraceKind::Report, table, "html", row, packed(&redacted)?.into()),
                    Err(_) => self.delete(TraceKind::Report, table, row),
                }
            }
        }
        Ok(())
    }

    fn add_roster_entries(&mut self, db: &Connection, forgotten: &Forgotten, redactor: &dyn Redactor) -> Result<()> {
        let mut statement = db.prepare("SELECT consumer, account FROM roster_entries")?;
        for entry in statement.query_map([], |row| <(String, String)>::try_from(row))? {
            let (consumer, account) = entry?;
            if redactor.is_theirs(&consumer) || forgotten.has(Identifier::Account, &account) {
                let sql = "DELETE FROM roster_entries WHERE consumer = ?1 AND account = ?2".to_owned();
                self.changes.push(Change {
                    kind: TraceKind::RosterEntry,
                    sql,
                    values: vec![consumer.into(), account.into()],
                });
            }
        }
        Ok(())
    }

    fn delete(&mut self, kind: TraceKind, table: &str, row: i64) {
        self.changes.push(Change {
            kind,
            sql: format!("DELETE FROM {table} WHERE rowid = ?1"),
            values: vec![row.into()],
        });
    }

    fn update(&mut self, kind: TraceKind, table: &str, column: &str, row: i64, value: Value) {
        let sql = format!("UPDATE OR REPLACE {table} SET {column} = ?2 WHERE rowid = ?1");
        self.changes.push(Change { kind, sql, values: vec![row.into(), value] });
    }
}

/// Each cell of a column that is not empty, with the id of its row and the consumer whom the row is `about`.
fn cells(db: &Connection, table: &str, about: &str, column: &str) -> Result<Vec<(i64, String, Vec<u8>)>> {
    let mut statement =
        db.prepare(&format!("SELECT rowid, {about}, CAST({column} AS BLOB) FROM {table} WHERE length({column}) > 0"))?;
    Ok(statement.query_map([], |row| row.try_into())?.collect::<Result<_, _>>()?)
}
