//! The part of the journal that remembers which accounts and names each of the roster's ids has had.
//!
//! Notes, snoozes and alerts are stored under those ids, and reports hold those names. Nothing could otherwise tell whose
//! they are once the roster has changed, or in a store that had another roster.

use std::collections::BTreeMap;
use std::hash::Hash;

use chrono::NaiveDate;
use itertools::Itertools;
use rusqlite::{Connection, Transaction, TransactionBehavior, params};
use xxhash_rust::xxh3::Xxh3Default;

use super::forgotten::forgotten_in;
use super::journal::{Journal, TOUCH_ROSTERS};
use super::roster_values;
use super::tables::TABLES;
use crate::roster::{EditState, Roster, RosterEntry, RosterMemory};
use crate::store::database;
use crate::store::facts::parts;
use crate::support::error::{Error, Result};

/// The key in `meta` of the checksum of the roster that was last remembered.
pub(super) const ROSTER_CHECKSUM: &str = "remembered_roster";

impl Journal {
    /// Call it before anything is recorded under the roster's ids or with its names.
    pub(crate) fn remember(&self, roster: &Roster, today: NaiveDate) -> Result<()> {
        // Some callers' rosters still list those who were forgotten, and each must come to the same checksum.
        let forgotten = forgotten_in(&self.0)?;
        let without = (!forgotten.is_empty()).then(|| roster.clone().without(&forgotten));
        let roster = without.as_ref().unwrap_or(roster);
        let entries = roster.as_entries();
        let overruled = roster.edits.iter().filter(|edit| edit.state == EditState::Overruled).map(|edit| &edit.id);
        let mut hasher = Xxh3Default::new();
        entries.iter().for_each(|entry| (&entry.consumer, &entry.account, &entry.name).hash(&mut hasher));
        overruled.clone().for_each(|id| id.hash(&mut hasher));
        roster.hash_values(&mut hasher);
        let checksum = parts::written(hasher.digest128());
        let is_known =
            |db: &Connection| Ok::<_, Error>(database::meta(db, ROSTER_CHECKSUM)?.as_ref() == Some(&checksum));
        if (entries.is_empty() && roster.edits.is_empty()) || is_known(&self.0)? {
            return Ok(());
        }
        let db = Transaction::new_unchecked(&self.0, TransactionBehavior::Immediate)?;
        // Another command may have been first, and records must move to a new id only once.
        if is_known(&db)? {
            return Ok(());
        }
        move_records(&db, &roster.reused)?;
        save_entries(&db, &entries)?;
        save_former_ids(&db, roster, today)?;
        match forgotten_in(&db)? {
            nobody if nobody.is_empty() => roster_values::record_changes(&db, roster, today)?,
            forgotten => roster_values::record_changes(&db, &roster.clone().without(&forgotten), today)?,
        }
        for id in overruled {
            db.execute("INSERT OR IGNORE INTO ended_edits (edit) VALUES (?1)", [id])?;
        }
        db.execute("REPLACE INTO meta VALUES (?1, ?2)", [ROSTER_CHECKSUM, &checksum])?;
        db.execute(TOUCH_ROSTERS, [])?;
        Ok(db.commit()?)
    }

    pub(crate) fn roster_entries(&self) -> Result<Vec<RosterEntry>> {
        let mut statement = self.0.prepare("SELECT consumer, account, name, is_latest FROM roster_entries")?;
        let entries = statement.query_map([], |row| {
            let (consumer, account, name, is_latest) = row.try_into()?;
            Ok(RosterEntry { consumer, account, name, is_latest })
        })?;
        let mut entries: Vec<RosterEntry> = entries.try_collect()?;
        // Before format 5, only the alert state knew a customer's accounts.
        let sql = "SELECT consumer, accounts FROM judged_customers WHERE consumer NOT IN (SELECT consumer FROM roster_entries)";
        for judged in self.0.prepare(sql)?.query_map([], |row| <(String, String)>::try_from(row))? {
            let (consumer, accounts) = judged?;
            let entry = |account: &str| RosterEntry {
                consumer: consumer.clone(),
                account: account.to_owned(),
                name: String::new(),
                is_latest: true,
            };
            entries.extend(accounts.split_whitespace().map(entry));
        }
        Ok(entries)
    }

    pub(crate) fn roster_memory(&self) -> Result<RosterMemory> {
        let new_ids = self
            .0
            .prepare("SELECT former, consumer FROM former_ids")?
            .query_map([], |row| row.try_into())?
            .try_collect()?;
        Ok(RosterMemory::new(self.roster_entries()?, new_ids))
    }

    /// The ids whose place a customer has taken, each with the day on which that was first seen.
    pub(crate) fn former_ids(&self, consumer: &str) -> Result<Vec<(String, NaiveDate)>> {
        let mut statement = self.0.prepare("SELECT former, day FROM former_ids WHERE consumer = ?1")?;
        Ok(statement.query_map([consumer], |row| row.try_into())?.try_collect()?)
    }

    /// Every id under which a note, a snooze, an event or an edit is stored.
    pub(crate) fn recorded_consumers(&self) -> Result<Vec<String>> {
        let sql = "SELECT consumer FROM notes UNION SELECT consumer FROM snoozes UNION SELECT consumer FROM events
                   UNION SELECT consumer FROM roster_edits";
        Ok(self.0.prepare(sql)?.query_map([], |row| row.get(0))?.collect::<Result<_, _>>()?)
    }
}

fn save_entries(db: &Connection, entries: &[RosterEntry]) -> Result<()> {
    // A daemon's roster may be from before a `forget`.
    let forgotten = forgotten_in(db)?;
    let sql = "SELECT consumer, account, name FROM roster_entries WHERE is_latest AND consumer NOT IN (SELECT former FROM former_ids)";
    let saved: Vec<(String, String, String)> = db.prepare(sql)?.query_map([], |row| row.try_into())?.try_collect()?;
    let saved = saved.iter().map(|(consumer, account, name)| (consumer, (account, name))).sorted().into_group_map();
    for of_customer in entries.chunk_by(|one, next| one.consumer == next.consumer) {
        let RosterEntry { consumer, name, .. } = &of_customer[0];
        let is_saved = saved.get(consumer).is_some_and(|saved| {
            saved.iter().copied().eq(of_customer.iter().map(|entry| (&entry.account, &entry.name)))
        });
        if is_saved || forgotten.has_customer(consumer, name, of_customer.iter().map(|entry| entry.account.as_str())) {
            continue;
        }
        db.prepare_cached("UPDATE roster_entries SET is_latest = 0 WHERE consumer = ?1")?.execute([consumer])?;
        db.prepare_cached("DELETE FROM former_ids WHERE former = ?1")?.execute([consumer])?;
        for entry in of_customer {
            let values = [consumer, &entry.account, name];
            db.prepare_cached("REPLACE INTO roster_entries VALUES (?1, ?2, ?3, 1)")?.execute(values)?;
        }
    }
    Ok(())
}

/// Only ids that the store has known are kept, so none of a customer who was forgotten.
fn save_former_ids(db: &Connection, roster: &Roster, today: NaiveDate) -> Result<()> {
    let mut insert = db.prepare(
        "INSERT INTO former_ids SELECT ?1, ?2, ?3
         WHERE EXISTS (SELECT 1 FROM roster_entries WHERE consumer = ?1) AND EXISTS (SELECT 1 FROM roster_entries WHERE consumer = ?2)
         ON CONFLICT DO UPDATE SET consumer = ?2",
    )?;
    for (former, new) in roster.successors.iter().filter(|(_, new)| roster.customers.contains_key(*new)) {
        insert.execute(params![former, new, today])?;
    }
    Ok(())
}

/// Records stay under the id of their time, unless another company now has that id. Two may have swapped theirs, so
/// the records move in two steps.
fn move_records(db: &Connection, reused: &BTreeMap<String, String>) -> Result<()> {
    let aside = reused.keys().map(|old| (old.clone(), format!("\0{old}")));
    let moves = aside.chain(reused.iter().map(|(old, new)| (format!("\0{old}"), new.clone())));
    let tables = TABLES.iter().filter(|table| table.has_consumer);
    let updates = tables.map(|table| format!("UPDATE OR REPLACE {} SET consumer = ?2 WHERE consumer = ?1", table.name));
    // An edit of an account also names the customer under whom the roster had it.
    let of_edits = "UPDATE roster_edits SET replaced = ?2 WHERE replaced = ?1 AND kind <> 'assign'".to_owned();
    for (sql, (from, to)) in updates.chain([of_edits]).cartesian_product(moves) {
        db.prepare_cached(&sql)?.execute([from, to])?;
    }
    Ok(())
}
