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

#[cfg(test)]
mod tests {
    use chrono::DateTime;
    use itertools::Itertools;

    use crate::facts::{Forgotten, Identifier};
    use crate::roster::Roster;
    use crate::store::state::journal::TOUCH;
    use crate::store::{Fingerprint, Store};

    /// A command or a daemon may have read its roster just before `forget` ran.
    #[test]
    fn a_roster_from_before_is_neither_restated_nor_kept_with_them() {
        let folder = tempfile::tempdir().unwrap();
        let store = Store::at(folder.path());
        let roster = Roster::of_lines(&["CUSTOMER_ID,ANNUAL_VALUE", "gone,100", "stays,200"]).unwrap();
        let records = roster.as_records(&[], "2026-03-16".parse().unwrap(), DateTime::UNIX_EPOCH);
        let (journal, mut forgotten) = (store.journal().unwrap(), Forgotten::default());
        forgotten.add(Identifier::Consumer, "gone");
        for digest in &forgotten.digests {
            journal.0.execute("INSERT INTO forgotten (digest) VALUES (?1)", [digest]).unwrap();
        }

        assert!(journal.restate(&records).unwrap_err().to_string().contains("has been forgotten"));
        assert_eq!(journal.roster_values().unwrap(), []);
        journal.restate(&records[1..]).unwrap();
        assert_eq!(journal.roster_values().unwrap(), records[1..]);
        store.keep_last_roster(roster).unwrap();
        assert_eq!(store.last_roster().unwrap().customers.into_keys().collect_vec(), ["stays"]);
    }

    #[test]
    fn signals_that_were_found_before_the_store_changed_are_not_kept() {
        let folder = tempfile::tempdir().unwrap();
        let store = Store::at(folder.path());
        let (journal, signals) = (store.journal().unwrap(), [("gone".to_owned(), Vec::new())].into());
        let before = Fingerprint::new(store.revision().unwrap(), 7);
        journal.0.execute(TOUCH, []).unwrap();
        store.keep_open_signals(before, &signals).unwrap();
        assert_eq!(store.open_signals(before), None);

        let after = Fingerprint::new(store.revision().unwrap(), 7);
        store.keep_open_signals(after, &signals).unwrap();
        assert_eq!(store.open_signals(after), Some(signals));
    }
}
