//! The part of the journal that knows who was forgotten.

use rusqlite::Connection;

use super::journal::Journal;
use crate::facts::Forgotten;
use crate::support::error::{Error, Result};

impl Journal {
    /// It needs no facts, so it also answers for a store whose list of files is damaged.
    pub(crate) fn forgotten(&self) -> Result<Forgotten> {
        forgotten_in(&self.0)
    }
}

pub(in crate::store) fn forgotten_in(db: &Connection) -> Result<Forgotten> {
    let digests =
        db.prepare("SELECT digest FROM forgotten")?.query_map([], |row| row.get(0))?.collect::<Result<_, _>>()?;
    Ok(Forgotten { digests })
}

/// A page or a command may have started before they were forgotten. Call it within the transaction that would record something.
pub(super) fn refuse_if_forgotten(db: &Connection, consumer: &str) -> Result<()> {
    let sql = "SELECT EXISTS (SELECT 1 FROM roster_entries WHERE consumer = ?1)";
    // The roster may have given their id to another customer since.
    let is_listed: bool = db.query_row(sql, [consumer], |row| row.get(0))?;
    if !is_listed && forgotten_in(db)?.has_consumer(consumer) {
        return Err(Error::usage("this consumer has been forgotten, so nothing more is recorded about them"));
    }
    Ok(())
}
