//! Takes consumers out of a state directory for good: its facts, its database, and the copies that it keeps of both.
//!
//! One transaction changes the facts and the database together. The copies are cleaned before it, so after a kill the
//! consumer is either whole in the store or gone from it, and running it again finishes the work.

use std::fs;
use std::path::{Path, PathBuf};

use rusqlite::TransactionBehavior;
use tokio_util::sync::CancellationToken;

use super::backup::is_backup;
use super::facts::manifest::Manifest;
use super::facts::parts::{self, FactFile};
use super::folder::{self, FACTS_FOLDER, MANIFEST_FILE, REPLACED, Store};
use super::state::journal::TOUCH;
use super::traces::{Redactor, Traces};
use super::{caches, database, locks};
use crate::facts::Forgotten;
use crate::facts::column::ACCOUNT;
use crate::roster::Sheet;
use crate::support::error::{Context, Error, Result};

/// What a state directory holds besides the store itself.
#[derive(Default)]
pub(crate) struct KeptFiles {
    /// Copies that sharepulse made, and backups. They are cleaned, and still serve everyone else.
    pub copies: Vec<PathBuf>,
    /// What a killed command left. It is deleted.
    leftovers: Vec<PathBuf>,
    /// What sharepulse did not put there, and does not touch.
    pub others: Vec<PathBuf>,
}

/// What a file of facts that cannot be read does to an erasure.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Damage {
    /// It stops it, as `restore` can mend the store.
    Stops,
    /// It is deleted, as it is of no use in a copy and may name them. The rest of the copy stays.
    IsDeleted,
}

fn file_name(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into_owned()
}

impl Store {
    pub(crate) fn kept_files(&self) -> Result<KeptFiles> {
        let mut kept = KeptFiles::default();
        for entry in fs::read_dir(&self.folder).into_iter().flatten() {
            let path = entry?.path();
            let name = file_name(&path);
            if [FACTS_FOLDER, MANIFEST_FILE, &format!("{MANIFEST_FILE}-journal")].contains(&name.as_str())
                || caches::is_cache(&name)
                || name.ends_with(".lock")
            {
                continue;
            }
            if path.is_dir()
                && [".upgrading", ".restoring-", ".sharepulse-"].iter().any(|start| name.starts_with(start))
            {
                kept.leftovers.push(path);
            } else if (path.is_dir() && folder::is_copy(&name)) || is_backup(&path) {
                kept.copies.push(path);
            } else {
                kept.others.push(path);
            }
        }
        Ok(kept)
    }

    /// What an erasure would change in the database.
    pub(crate) fn traces(&self, forgotten: &Forgotten, redactor: &dyn Redactor) -> Result<Traces> {
        let Some(db) = database::open(self)? else { return Ok(Traces::default()) };
        Ok(Traces::in_records(&db, forgotten, redactor)?.and(Traces::in_reports(&db, redactor)?))
    }

    /// It waits for other writers, so that nothing is written from what was read before. It waits for no reader.
    /// It gives each copy that could not be opened, and so stays as it is.
    pub(crate) fn erase(
        &self,
        forgotten: &Forgotten,
        redactor: &dyn Redactor,
        stop: &CancellationToken,
    ) -> Result<Vec<(PathBuf, Error)>> {
        self.erase_despite(Damage::Stops, forgotten, redactor, stop)
    }

    fn erase_despite(
        &self,
        damage: Damage,
        forgotten: &Forgotten,
        redactor: &dyn Redactor,
        stop: &CancellationToken,
    ) -> Result<Vec<(PathBuf, Error)>> {
        let _exclusive = (self.lock_for_sending(stop)?, self.wait_for_lock(locks::Role::Commit, stop)?);
        let copies = self.kept_files()?.copies;
        let mut db = database::open_or_create(self)?;
        let mut manifest = Manifest::load(&mut db)?;
        manifest.forgotten.digests.extend(forgotten.digests.iter().cloned());
        self.erase_facts(&mut manifest, damage)?;
        self.erase_from_caches(&manifest.forgotten)?;

        // An upgrade has just copied the store, if it was of an older format. That copy has nothing that the store lacks.
        let now = self.kept_files()?;
        let just_made =
            now.copies.iter().filter(|copy| folder::is_of_older_format(&file_name(copy)) && !copies.contains(copy));
        now.leftovers.iter().chain(just_made).try_for_each(fs::remove_dir_all)?;
        let mut uncleaned = Vec::new();
        for copy in &copies {
            let cleaned = self.erase_copy(copy, &manifest.forgotten, redactor, stop);
            uncleaned.extend(cleaned.context(|| format!("cannot clean {}", copy.display()))?);
        }

        // Reports take long to go through, and the sender's lock keeps them as they are, so notes need not wait for this.
        let reports = Traces::in_reports(&db, redactor)?;
        // The first clears the pages that are free already, and the second overwrites those that become so.
        db.execute_batch("PRAGMA secure_delete = ON; VACUUM;")?;
        let change = db.transaction_with_behavior(TransactionBehavior::Immediate)?;
        Traces::in_records(&change, &manifest.forgotten, redactor)?.and(reports).remove(&change)?;
        manifest.generation += 1;
        manifest.write(&change)?;
        change.execute(TOUCH, [])?;
        change.commit()?;
        // A daemon may have written them again meanwhile.
        self.erase_from_caches(&manifest.forgotten)?;
        parts::remove_others(self, manifest.parts())?;
        db.execute_batch("VACUUM")?;
        Ok(uncleaned)
    }

    /// Writes each file that has their rows again, without them.
    fn erase_facts(&self, manifest: &mut Manifest, damage: Damage) -> Result<()> {
        let Manifest { providers, forgotten, lists, .. } = manifest;
        for provider in providers.values_mut() {
            for part in provider.parts.clone().into_values().filter(|part| part.table.key().contains(&ACCOUNT)) {
                let stored = match part.read(self) {
                    Err(_) if damage == Damage::IsDeleted => {
                        let path = self.facts_folder().join(part.file_name());
                        path.exists().then(|| fs::remove_file(path)).transpose()?;
                        continue;
                    }
                    stored => stored?,
                };
                if forgotten.marks(part.table, &stored)?.contains(&true) {
                    let (rows, key) = (forgotten.without_rows(part.table, &stored)?, (part.table, part.month));
                    provider.parts.remove(&key);
                    if rows.height() > 0 {
                        provider.parts.insert(key, FactFile::write(self, part.table, part.month, &rows)?);
                    }
                }
            }
            if let Some(json) = &mut provider.inventory {
                *json = serde_json::to_string(&forgotten.untargeted(serde_json::from_str(json)?))?;
            }
        }
        for json in lists.values_mut() {
            *json = serde_json::to_string(&serde_json::from_str::<Sheet>(json)?.without(forgotten))?;
        }
        parts::sync_folder(self)
    }

    /// It gives what could not be opened, which may still be mended by hand and is therefore not deleted.
    fn erase_copy(
        &self,
        path: &Path,
        forgotten: &Forgotten,
        redactor: &dyn Redactor,
        stop: &CancellationToken,
    ) -> Result<Vec<(PathBuf, Error)>> {
        let scratch = tempfile::Builder::new().prefix(".sharepulse-").tempdir_in(&self.folder)?;
        let copy = Self::at(if path.is_dir() { path } else { scratch.path() });
        if let Err(error) = if path.is_dir() { copy.read() } else { copy.unpack(path) } {
            return Ok(vec![(path.to_owned(), error)]);
        }
        let uncleaned =
            copy.erase_despite(Damage::IsDeleted, forgotten, &*redactor.for_copy(&copy, forgotten)?, stop)?;
        if !path.is_dir() {
            copy.back_up(path, true)?;
        } else if folder::is_of_older_format(&file_name(path)) {
            // Cleaning has upgraded it.
            let name =
                tempfile::Builder::new().prefix(&format!("{REPLACED}{}-", file_name(path))).tempdir_in(&self.folder)?;
            fs::rename(path, name.keep())?;
        }
        Ok(uncleaned)
    }
}
