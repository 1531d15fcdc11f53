//! Numbered changes to the SQLite file, each of which gives the next store format.
//!
//! The first command that writes to an older store keeps a copy of it, and then applies every missing
//! migration in one transaction. Commands that only read migrate a copy in memory, so they work on a
//! read-only disk and on a backup, and change neither.

mod episodes;

use std::fs;
use std::time::Duration;

use rusqlite::Connection;
use rusqlite::backup::Backup;
use rusqlite_migration::{M, Migrations};

use super::folder::Store;
use crate::store::locks;
use crate::support::error::{Context, Result};

/// A migration that was released is never edited. To change the store, add a file and a line, and raise [`FORMAT`].
fn migrations() -> Migrations<'static> {
    let steps: [M<'static>; FORMAT as usize] = [
        M::up(include_str!("1_initial.sql")),
        M::up(include_str!("2_outbox_problems.sql")),
        M::up(include_str!("3_notes.sql")),
        M::up(include_str!("4_providers.sql")),
        M::up(include_str!("5_roster_entries.sql")),
        M::up_with_hook(include_str!("6_episodes.sql"), episodes::fill),
        M::up(include_str!("7_roster_edits.sql")),
        M::up(include_str!("8_roster_values.sql")),
        M::up(include_str!("9_budgets.sql")),
    ];
    Migrations::new(steps.into())
}

/// The format that this release writes.
pub(super) const FORMAT: i64 = 9;

/// 0 for a database that is still empty.
pub(super) fn format_of(db: &Connection) -> Result<i64> {
    Ok(db.pragma_query_value(None, "user_version", |row| row.get(0))?)
}

/// Brings the store's own database to the present format.
pub(super) fn migrate(store: &Store, db: &mut Connection) -> Result<()> {
    if format_of(db)? == FORMAT {
        return Ok(());
    }
    let _only_one = store.wait_for_lock(locks::Role::Migration, &Default::default())?;
    let format = format_of(db)?;
    if (1..FORMAT).contains(&format) {
        keep_copy(store, db, format).context(|| "cannot keep a copy of the store before upgrading it")?;
    }
    migrations().to_latest(db).context(|| format!("cannot upgrade the store to format {FORMAT}"))
}

/// The database in the present format, without changing the file. Writing to a migrated copy is an error.
pub(super) fn migrated_in_memory(db: Connection) -> Result<Connection> {
    if format_of(&db)? == FORMAT {
        return Ok(db);
    }
    let mut copy = Connection::open_in_memory()?;
    Backup::new(&db, &mut copy)?.run_to_completion(i32::MAX, Duration::from_millis(50), None)?;
    migrations().to_latest(&mut copy)?;
    copy.pragma_update(None, "query_only", true)?;
    Ok(copy)
}

/// The copy gets its name only once it is whole, so a kill never leaves half of one under that name.
fn keep_copy(store: &Store, db: &Connection, format: i64) -> Result<()> {
    let (unfinished, finished) = (store.folder().join(".upgrading"), store.folder().join(format!("format-{format}")));
    for leftover in [&unfinished, &finished].into_iter().filter(|folder| folder.exists()) {
        fs::remove_dir_all(leftover)?;
    }
    store.copy_to(&Store::at(&unfinished), Some(db))?;
    fs::rename(&unfinished, &finished)?;
    tracing::info!("upgrading the store to format {FORMAT}; a copy of it as it was is in {}", finished.display());
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A store of format 1 in which one message waits.
    fn old_store(folder: &tempfile::TempDir) -> (Store, Connection) {
        let store = Store::at(folder.path());
        store.create().unwrap();
        let mut db = Connection::open(store.manifest_file()).unwrap();
        migrations().to_version(&mut db, 1).unwrap();
        db.execute("INSERT INTO outbox (id, queued_at, message) VALUES ('a', '2026-03-16', 'hello')", []).unwrap();
        (store, db)
    }

    fn format_in(store: &Store) -> i64 {
        format_of(&Connection::open(store.manifest_file()).unwrap()).unwrap()
    }

    fn untried_message(db: &Connection) -> rusqlite::Result<String> {
        db.query_row("SELECT message FROM outbox WHERE tried_at IS NULL", [], |row| row.get(0))
    }

    #[test]
    fn a_new_store_gets_every_migration_and_no_copy() {
        let folder = tempfile::tempdir().unwrap();
        let store = Store::at(folder.path());
        migrate(&store, &mut Connection::open(store.manifest_file()).unwrap()).unwrap();
        assert_eq!(format_in(&store), FORMAT);
        assert!(!folder.path().join("format-0").exists());
    }

    #[test]
    fn an_upgrade_keeps_the_rows_and_a_copy_and_clears_what_a_killed_one_left() {
        let folder = tempfile::tempdir().unwrap();
        let (store, mut db) = old_store(&folder);
        fs::create_dir_all(folder.path().join(".upgrading/half")).unwrap();
        migrate(&store, &mut db).unwrap();
        assert_eq!(untried_message(&db).unwrap(), "hello");
        assert_eq!([format_in(&store), format_in(&Store::at(folder.path().join("format-1")))], [FORMAT, 1]);
        assert!(!folder.path().join(".upgrading").exists() && !folder.path().join("format-1/half").exists());
    }

    #[test]
    fn a_migration_that_fails_halfway_changes_nothing() {
        let folder = tempfile::tempdir().unwrap();
        let (store, mut db) = old_store(&folder);
        // Format 2 adds `tried_at` first, and this column last.
        db.execute("ALTER TABLE outbox ADD COLUMN reason TEXT", []).unwrap();
        assert!(migrate(&store, &mut db).is_err());
        assert_eq!(format_in(&store), 1);
        assert!(untried_message(&db).is_err());
    }

    #[test]
    fn a_reader_gets_the_new_format_in_a_copy_that_refuses_writes() {
        let folder = tempfile::tempdir().unwrap();
        let (store, db) = old_store(&folder);
        let copy = migrated_in_memory(db).unwrap();
        assert_eq!(untried_message(&copy).unwrap(), "hello");
        assert!(copy.execute("DELETE FROM outbox", []).is_err());
        assert_eq!(format_in(&store), 1);
    }
}
