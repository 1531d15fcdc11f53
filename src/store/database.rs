//! Opens the SQLite file, and brings an older one to the present format.

use std::fs;
use std::time::Duration;

use rusqlite::{Connection, OpenFlags, OptionalExtension};

use super::folder::{MANIFEST_FILE, REPLACED, Store};
use super::locks::SILENT_WAIT;
use super::migrations::{self, FORMAT, format_of};
use crate::support::clock;
use crate::support::error::{Context, Error, Result};

pub(super) const RESTORE_HINT: &str =
    "bring a backup back with `sharepulse restore --replace FILE`, or move the folder aside and collect again";

/// The manifest's database for reading, or nothing if the store was never written.
pub(super) fn open(store: &Store) -> Result<Option<Connection>> {
    open_as_it_is(store)?.map(migrations::migrated_in_memory).transpose()
}

pub(super) fn has_present_format(store: &Store) -> Result<bool> {
    open_as_it_is(store)?.map_or(Ok(false), |db| Ok(format_of(&db)? == FORMAT))
}

fn open_as_it_is(store: &Store) -> Result<Option<Connection>> {
    // Facts are only ever written under a manifest, so without one they are a loss, not an empty store.
    let has_facts = fs::read_dir(store.facts_folder()).is_ok_and(|mut files| files.next().is_some());
    let path = store.manifest_file();
    let found = path.try_exists()?.then(|| connect(store)).transpose()?;
    match found {
        Some((db, 1..)) => Ok(Some(db)),
        _ if has_facts => {
            Err(Error::new(format!("{} is missing or empty, but facts are stored beside it", path.display()))
                .hint(RESTORE_HINT))
        }
        _ => Ok(None),
    }
}

/// The manifest's database for writing.
pub(super) fn open_or_create(store: &Store) -> Result<Connection> {
    let mut db = match open_as_it_is(store)? {
        Some(db) => db,
        None => {
            store.create()?;
            store.create_manifest()?;
            connect(store)?.0
        }
    };
    store.close_to_others();
    migrations::migrate(store, &mut db)?;
    Ok(db)
}

fn connect(store: &Store) -> Result<(Connection, i64)> {
    // An absolute path is never taken for a `file:` URI.
    let path = std::path::absolute(store.manifest_file())?;
    let mut db = Connection::open_with_flags(&path, OpenFlags::SQLITE_OPEN_READ_WRITE)?;
    db.busy_handler(Some(keep_waiting))?;
    let format = format_of(&db)
        .context(|| format!("cannot read {}", path.display()))
        .map_err(|error| error.hint(RESTORE_HINT))?;
    if format > FORMAT {
        return Err(Error::new(format!(
            "the store has format {format}, and this sharepulse reads up to format {FORMAT}"
        ))
        .hint("it was written by a newer sharepulse; upgrade this one"));
    }
    Ok((db, format))
}

/// SQLite asks this while another connection has the file locked.
fn keep_waiting(tries: i32) -> bool {
    const PAUSE: Duration = Duration::from_millis(5);
    let waited = PAUSE * tries.unsigned_abs();
    if waited == SILENT_WAIT {
        tracing::warn!("waiting for another program, which has locked the store's {MANIFEST_FILE}");
    }
    std::thread::sleep(PAUSE);
    waited < Duration::from_secs(30)
}

pub(super) fn meta(db: &Connection, key: &str) -> Result<Option<String>> {
    Ok(db.query_row("SELECT value FROM meta WHERE key = ?1", [key], |row| row.get(0)).optional()?)
}

impl Store {
    /// A copy of the store in a new folder inside it.
    pub(super) fn set_aside(&self, with_manifest: bool) -> Result<Self> {
        let name = format!("{REPLACED}{}-", clock::now().format("%Y%m%d"));
        let aside = Self::at(tempfile::Builder::new().prefix(&name).tempdir_in(&self.folder)?.keep());
        self.close_to_others();
        self.copy_to(&aside, with_manifest.then(|| open_or_create(self)).transpose()?.as_ref())?;
        Ok(aside)
    }
}
