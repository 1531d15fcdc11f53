//! What the database has of consumers who are to be forgotten, and the statement that removes each trace.

use rusqlite::types::Value;
use rusqlite::{Connection, params_from_iter};

use super::folder::Store;
use super::state::journal::{each_report, packed};
use super::state::tables::{TABLES, Table};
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
}

/// What the database has of them.
#[derive(Default)]
pub(crate) struct Traces {
    pub changes: Vec<Change>,
    pub mentions: Vec<Mention>,
}

/// One row of the database that goes or changes.
pub(crate) struct Change {
    pub kind: Trace,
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
pub(crate) enum Trace {
    /// A row that is about them, with what people call one.
    Record(&'static str),
    /// Their name in what is recorded about something else.
    Mention,
    Message,
    Report,
}

impl Traces {
    /// In all but the archived reports.
    pub(super) fn in_records(db: &Connection, forgotten: &Forgotten, redactor: &dyn Redactor) -> Result<Self> {
        let mut traces = Self::default();
        for table in TABLES {
            traces.add_records(db, table, redactor)?;
            traces.add_mentions(db, table, redactor)?;
        }
        traces.add_messages(db, redactor)?;

        traces.add_accounts_of_others(db, forgotten, redactor)?;
        traces.add_ids_among_others(db, redactor)?;
        Ok(traces)
    }

    fn add_records(&mut self, db: &Connection, table: &Table, redactor: &dyn Redactor) -> Result<()> {
        if !table.has_consumer {
            return Ok(());
        }
        let mut statement = db.prepare(&format!("SELECT consumer FROM {}", table.name))?;
        for consumer in statement.query_map([], |row| row.get::<_, String>(0))? {
            let consumer = consumer?;
            if redactor.is_theirs(&consumer) {
                let sql = format!("DELETE FROM {} WHERE consumer = ?1", table.name);
                self.changes.push(Change { kind: Trace::Record(table.noun), sql, values: vec![consumer.into()] });
            }
        }
        Ok(())
    }

    fn add_mentions(&mut self, db: &Connection, table: &Table, redactor: &dyn Redactor) -> Result<()> {
        let Some((column, record)) = table.text else { return Ok(()) };
        for (row, consumer, text) in cells(db, table.name, if table.has_consumer { "consumer" } else { "''" }, column)?
        {
            let text = String::from_utf8_lossy(&text).into_owned();
            if (table.has_consumer && redactor.is_theirs(&consumer)) || !redactor.may_name_them(&text) {
                continue;
            }
            let redacted = redactor.text(&text);
            if redacted != text {
                self.update(Trace::Mention, table.name, column, row, redacted.into());
            }
            self.mentions.push(Mention { record, consumer, text });
        }
        Ok(())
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
                Some(redacted) => self.update(Trace::Message, "outbox", "message", row, redacted.into()),
                None => self.changes.push(Change {
                    kind: Trace::Message,
                    sql: "UPDATE outbox SET outcome = 'dropped', message = '', reason = NULL WHERE rowid = ?1"
                        .to_owned(),
                    values: vec![row.into()],
                }),
            }
        }
        Ok(())
    }

    pub(super) fn in_reports(db: &Connection, redactor: &dyn Redactor) -> Result<Self> {
        let mut traces = Self::default();
        each_report(db, |table, row, html| {
            match html.map(|html| Some(redactor.html(&html)).filter(|redacted| *redacted != html)) {
                Ok(None) => {}
                Ok(Some(redacted)) => traces.update(Trace::Report, table, "html", row, packed(&redacted)?.into()),
                // What a damaged report holds cannot be told, so it goes.
                Err(_) => traces.delete(Trace::Report, table, row),
            }
            Ok(())
        })?;
        Ok(traces)
    }

    pub(super) fn and(mut self, other: Self) -> Self {
        self.changes.extend(other.changes);
        self.mentions.extend(other.mentions);
        self
    }

    /// An earlier roster or a person may have given one of their accounts to someone else.
    fn add_accounts_of_others(
        &mut self,
        db: &Connection,
        forgotten: &Forgotten,
        redactor: &dyn Redactor,
    ) -> Result<()> {
        for table in TABLES.iter().filter(|table| ["roster_entries", "roster_edits"].contains(&table.name)) {
            let mut statement = db.prepare(&format!("SELECT consumer, account FROM {}", table.name))?;
            for entry in statement.query_map([], |row| <(String, String)>::try_from(row))? {
                let (consumer, account) = entry?;
                if !redactor.is_theirs(&consumer) && forgotten.has(Identifier::Account, &account) {
                    let sql = format!("DELETE FROM {} WHERE consumer = ?1 AND account = ?2", table.name);
                    self.changes.push(Change {
                        kind: Trace::Record(table.noun),
                        sql,
                        values: vec![consumer.into(), account.into()],
                    });
                }
            }
        }
        Ok(())
    }

    /// Their id may also stand in a record about someone else.
    fn add_ids_among_others(&mut self, db: &Connection, redactor: &dyn Redactor) -> Result<()> {
        for (row, consumer, former) in cells(db, "former_ids", "consumer", "former")? {
            if !redactor.is_theirs(&consumer) && redactor.is_theirs(&String::from_utf8_lossy(&former)) {
                self.delete(Trace::Record("former id"), "former_ids", row);
            }
        }
        for (row, _, replaced) in cells(db, "roster_edits", "''", "iif(kind = 'assign', '', replaced)")? {
            if redactor.is_theirs(&String::from_utf8_lossy(&replaced)) {
                self.update(Trace::Mention, "roster_edits", "replaced", row, String::new().into());
            }
        }
        Ok(())
    }

    fn delete(&mut self, kind: Trace, table: &str, row: i64) {
        self.changes.push(Change {
            kind,
            sql: format!("DELETE FROM {table} WHERE rowid = ?1"),
            values: vec![row.into()],
        });
    }

    fn update(&mut self, kind: Trace, table: &str, column: &str, row: i64, value: Value) {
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
