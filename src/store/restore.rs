//! Brings a backup back: into an empty store, into a damaged one file by file, or in place of one.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use itertools::Itertools;
use rusqlite::Connection;
use rusqlite::backup::Backup;
use tokio_util::sync::CancellationToken;

use super::facts::manifest::ProviderManifest;
use super::facts::parts::{self, FactFile};
use super::facts::reader::Reader;
use super::folder::{self, Store};
use super::state::carry;
use super::state::journal::Revision;
use super::state::tables::{self, Role};
use super::{database, locks};
use crate::domain::View;
use crate::facts::FactTable;
use crate::support::error::{Context, Error, Result};
use crate::support::{files, format};

/// What of the present store may give way to the backup.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Undo {
    Nothing,
    DamagedMonths,
    Everything,
}

#[derive(Default)]
pub struct Restored {
    /// How many files were put back, unless the store is now the backup.
    pub mended: Option<usize>,
    /// Where the store is as it was, if any of it gave way.
    pub set_aside: Option<PathBuf>,
    /// The days that it had and has no longer, in words.
    pub dropped: Vec<String>,
}

pub(super) const SCRATCH: &str = ".restoring-";
const REPLACE_HINT: &str =
    "`restore --replace` puts the whole backup in its place, and keeps the present store beside it";

impl Store {
    /// Nothing changes unless all of the backup is good. A reader sees the old store or the new one.
    /// `prepare` has the unpacked backup to itself first.
    pub(crate) fn restore(
        &self,
        path: &Path,
        undo: Undo,
        prepare: &dyn Fn(&Self) -> Result<()>,
        stop: &CancellationToken,
    ) -> Result<Restored> {
        self.check_writable()?;
        let _exclusive = (self.lock_for_sending(stop)?, self.wait_for_lock(locks::Role::Commit, stop)?);
        let scratch = self.folder_to_unpack_into()?;
        let backup = Self { folder: scratch.path().to_owned(), ..self.clone() };
        drop(backup.unpack(path)?);
        prepare(&backup)?;
        let (unpacked, before) = (backup.read()?, self.read());
        let restored = match &before {
            Ok(current) if current.is_empty() => self.take_over(&backup, &unpacked).map(|()| Restored::default())?,
            _ if undo == Undo::Everything => self.replace(&backup, &unpacked)?,
            Ok(current) => self.mend(current, &backup, &unpacked, undo)?,
            Err(error) => return Err(error.clone().hint(REPLACE_HINT)),
        };
        let after = self.read()?;
        let dropped =
            before.ok().map(|before| self.days_beyond(&before, self, &after)).transpose()?.unwrap_or_default();
        Ok(Restored { dropped, ..restored })
    }

    /// The caller holds the sender's lock, which keeps out any other command that unpacks a backup.
    pub(super) fn folder_to_unpack_into(&self) -> Result<tempfile::TempDir> {
        // One that was killed leaves its folder behind.
        for entry in fs::read_dir(&self.folder)?.flatten() {
            if entry.file_name().to_string_lossy().starts_with(SCRATCH) {
                fs::remove_dir_all(entry.path())?;
            }
        }
        Ok(tempfile::Builder::new().prefix(SCRATCH).tempdir_in(&self.folder)?)
    }

    /// A file is named for its contents, so one of the same name in the backup is the same file.
    fn mend(&self, current: &Reader, backup: &Self, unpacked: &Reader, undo: Undo) -> Result<Restored> {
        let damaged: Vec<&FactFile> = current.parts().filter(|part| part.verified_bytes(self).is_err()).collect();
        if damaged.is_empty() {
            return Err(Error::usage(format!(
                "{} holds a store, and none of its files is damaged",
                self.folder.display()
            ))
            .hint(REPLACE_HINT));
        }
        let mended = Restored { mended: Some(damaged.len()), ..Restored::default() };
        let (found, lacking): (Vec<&FactFile>, Vec<&FactFile>) =
            damaged.into_iter().partition(|part| unpacked.parts().any(|kept| kept == *part));
        self.copy_from(backup, found.iter().copied())?;
        let Some(first) = lacking.first() else { return Ok(mended) };
        if undo == Undo::Nothing {
            return Err(Error::new(format!(
                "put back {}, but the backup has no copy of {}",
                format::counted(found.len(), "file"),
                format::list(lacking.iter().map(|part| part.file_name()), 3)
            ))
            .hint(format!(
                "`collect --replace --since {}` reads it again if Snowflake still has it; or `restore --older` takes that month as the backup has it",
                first.month.first_day()
            )));
        }

        let mut manifest = current.manifest.clone();
        for (name, ours) in &mut manifest.providers {
            let theirs = same_provider(name, current, unpacked).cloned().unwrap_or_default();
            theirs.identity.iter().try_for_each(|identity| identity.check_against(ours.identity.as_ref()))?;
            for (view, part) in View::ALL.into_iter().cartesian_product(&lacking) {
                if FactTable::of(view).contains(&part.table) && ours.parts.values().contains(part) {
                    ours.take_month(view, part.month, &theirs);
                }
            }
        }
        let set_aside = self.set_aside(true)?;
        self.copy_from(backup, manifest.parts().filter(|part| current.parts().all(|held| held != *part)))?;
        manifest.generation += 1;
        manifest.save(&mut database::open_or_create(self)?)?;
        Ok(Restored { set_aside: Some(set_aside.folder), ..mended })
    }

    fn replace(&self, backup: &Self, unpacked: &Reader) -> Result<Restored> {
        let is_sound = |db: Connection| {
            db.query_row("PRAGMA quick_check", [], |row| row.get::<_, String>(0)).is_ok_and(|answer| answer == "ok")
        };
        let is_usable = database::open(self).is_ok_and(|db| db.is_some_and(is_sound));
        // A daemon would go on writing to the manifest that it has open.
        let _no_daemon = (!is_usable).then(|| self.lock_for_daemon()).transpose().map_err(|_| {
            Error::new("the manifest cannot be used, and a daemon has it open").hint("stop the daemon, then restore")
        })?;
        let aside = self.set_aside(is_usable)?;
        if is_usable {
            self.take_over(backup, unpacked)?;
        } else {
            // The revisions go back to those of the backup, so a fingerprint could repeat.
            self.remove_open_signals()?;
            self.copy_from(backup, unpacked.parts())?;
            for name in [folder::MANIFEST_FILE.to_owned(), format!("{}-journal", folder::MANIFEST_FILE)] {
                self.folder
                    .join(&name)
                    .exists()
                    .then(|| fs::rename(self.folder.join(&name), aside.folder.join(&name)))
                    .transpose()?;
            }
            files::write_whole(&self.manifest_file(), &fs::read(backup.manifest_file())?)?;
            self.close_to_others();
        }
        Ok(Restored { set_aside: Some(aside.folder), ..Restored::default() })
    }

    /// Copies the files, then writes the backup's manifest over ours in one transaction.
    fn take_over(&self, backup: &Self, unpacked: &Reader) -> Result<()> {
        let mut db = database::open_or_create(self)?;
        self.copy_from(backup, unpacked.parts())?;
        let theirs = database::open_or_create(backup)?;
        // What has been sent since must not go again, and a daemon must see that the store has changed.
        let mut finished = db.prepare("SELECT id, queued_at, outcome FROM outbox WHERE outcome IS NOT NULL")?;
        let carried = theirs.unchecked_transaction()?;
        for row in finished.query_map([], |row| <(String, String, String)>::try_from(row))? {
            carried.execute("REPLACE INTO outbox (id, queued_at, message, outcome) VALUES (?1, ?2, '', ?3)", row?)?;
        }
        if !self.is_of_other_listings(backup, unpacked) {
            carry::records(&db, &carried, &str::to_owned)?;
        }
        for table in tables::with_role(Role::Log) {
            carry::rows(table.name, "TRUE", &db, &carried, &str::to_owned)?;
        }
        // The backup's alert state raises a waiting alert again, and nothing would send a waiting report again.
        let is_report = "json_valid(message) AND message ->> '$.letter.kind' = 'report'";
        carry::rows("outbox", is_report, &db, &carried, &str::to_owned)?;
        // A daemon shows whatever has a higher count than it has seen.
        let Revision { records, notes, sent, .. } = self.revision()?;
        for (count, seen) in [("alerts_generation", records), ("notes_generation", notes), ("sent_generation", sent)] {
            let sql = "INSERT INTO meta VALUES (?2, ?1) ON CONFLICT (key) DO UPDATE SET value = value + ?1";
            carried.execute(sql, (seen + 1, count))?;
        }
        carried.commit()?;
        drop(finished);
        let copy = Backup::new(&theirs, &mut db)?;
        copy.run_to_completion(i32::MAX, Duration::from_millis(50), None).context(|| self.cannot_write())
    }

    /// Another account's store has another roster, whose ids would put this store's notes on strangers.
    fn is_of_other_listings(&self, backup: &Self, unpacked: &Reader) -> bool {
        let listings = |store: &Self, reader: &Reader| {
            let providers = reader.manifest.providers.values();
            providers.filter_map(|provider| provider.listings(store).ok()).flatten().collect::<BTreeSet<_>>()
        };
        let ours = self.read().map(|reader| listings(self, &reader)).unwrap_or_default();
        let theirs = listings(backup, unpacked);
        !ours.is_empty() && !theirs.is_empty() && ours.is_disjoint(&theirs)
    }

    fn copy_from<'a>(&self, backup: &Self, mut parts: impl Iterator<Item = &'a FactFile>) -> Result<()> {
        parts.try_for_each(|part| {
            files::write_whole(&self.facts_folder().join(part.file_name()), &part.verified_bytes(backup)?)
        })?;
        parts::sync_folder(self)
    }
}

/// One of the store's providers as a backup has it. It may have been renamed since.
fn same_provider<'a>(name: &str, current: &Reader, backup: &'a Reader) -> Option<&'a ProviderManifest> {
    let ours = current.manifest.providers.get(name)?;
    let theirs = &backup.manifest.providers;
    let has_same_account = |other: &&ProviderManifest| ours.identity.is_some() && other.identity == ours.identity;
    let shares_a_file = |other: &&ProviderManifest| other.parts.values().any(|part| ours.parts.values().contains(part));
    let only = theirs.values().exactly_one().ok().filter(|_| current.manifest.providers.len() == 1);
    theirs.values().find(has_same_account).or(theirs.values().find(shares_a_file)).or(theirs.get(name)).or(only)
}
