//! The part of the journal that remembers which accounts and names each of the roster's ids has had.
//!
//! Notes, snoozes and alerts are stored under those ids, and reports hold those names. `merge` and `forget` could not
//! otherwise tell whose they are once the roster has changed, or in a store that had another roster.

use itertools::Itertools;
use rusqlite::{Connection, Transaction, TransactionBehavior};

use super::journal::Journal;
use crate::facts::Forgotten;
use crate::roster::Roster;
use crate::store::database;
use crate::store::facts::parts;
use crate::support::error::{Error, Result};

/// The key in `meta` of the checksum of the roster that was last remembered.
pub(super) const ROSTER_CHECKSUM: &str = "remembered_roster";

/// One account of one customer.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct RosterEntry {
    pub consumer: String,
    /// Empty for a customer without an account.
    pub account: String,
    /// Empty if the roster gave none.
    pub name: String,
    /// Whether it is of the last roster that had this id.
    pub is_latest: bool,
}

impl RosterEntry {
    /// In the order of the ids.
    pub fn all_of(roster: &Roster) -> Vec<Self> {
        let accounts = roster
            .accounts
            .iter()
            .map(|(id, entitlement)| (entitlement.customer.as_str(), id.as_str()))
            .into_group_map();
        let mut entries = Vec::new();
        for (id, customer) in &roster.customers {
            for account in accounts.get(id.as_str()).map_or(&[""][..], Vec::as_slice) {
                let name = customer.name.clone().unwrap_or_default();
                entries.push(Self { consumer: id.clone(), account: (*account).to_owned(), name, is_latest: true });
            }
        }
        entries
    }
}

impl Journal {
    /// Call it before anything is recorded under the roster's ids or with its names.
    pub(crate) fn remember(&self, roster: Option<&Roster>) -> Result<()> {
        let Some(entries) = roster.map(RosterEntry::all_of) else { return Ok(()) };
        let text = entries.iter().flat_map(|entry| [&entry.consumer, &entry.account, &entry.name]).join("\0");
        let checksum = parts::checksum(text.as_bytes());
        if database::meta(&self.0, ROSTER_CHECKSUM)?.as_ref() == Some(&checksum) {
            return Ok(());
        }
        let db = Transaction::new_unchecked(&self.0, TransactionBehavior::Immediate)?;
        // A daemon's roster may be from before a `forget`.
        let forgotten = forgotten_in(&db)?;
        for of_customer in entries.chunk_by(|one, next| one.consumer == next.consumer) {
            let RosterEntry { consumer, name, .. } = &of_customer[0];
            if forgotten.has_customer(consumer, name, of_customer.iter().map(|entry| entry.account.as_str())) {
                continue;
            }
            db.prepare_cached("UPDATE roster_entries SET is_latest = 0 WHERE consumer = ?1")?.execute([consumer])?;
            for entry in of_customer {
                db.prepare_cached("REPLACE INTO roster_entries VALUES (?1, ?2, ?3, 1)")?.execute([
                    consumer,
                    &entry.account,
                    name,
                ])?;
            }
        }
        db.execute("REPLACE INTO meta VALUES (?1, ?2)", [ROSTER_CHECKSUM, &checksum])?;
        Ok(db.commit()?)
    }

    pub(crate) fn roster_entries(&self) -> Result<Vec<RosterEntry>> {
        let mut statement = self.0.prepare("SELECT consumer, account, name, is_latest FROM roster_entries")?;
        let entries = statement.query_map([], |row| {
            let (consumer, account, name, is_latest) = row.try_into()?;
            Ok(RosterEntry { consumer, account, name, is_latest })
        })?;
        Ok(entries.collect::<Result<_, _>>()?)
    }

    /// Every id under which a note, a snooze or an event is stored.
    pub(crate) fn recorded_consumers(&self) -> Result<Vec<String>> {
        let sql = "SELECT consumer FROM notes UNION SELECT consumer FROM snoozes UNION SELECT consumer FROM events";
        Ok(self.0.prepare(sql)?.query_map([], |row| row.get(0))?.collect::<Result<_, _>>()?)
    }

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
