//! The state directory: its paths and who may read them.

use std::fs::{self, File};
use std::io::ErrorKind;
use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt, PermissionsExt};
use std::path::{Path, PathBuf};

use crate::config::Providers;
use crate::support::error::{Context, Error, Result};

pub(super) const MANIFEST_FILE: &str = "manifest.sqlite";
/// Only the owner and their group may read what names consumers.
pub(super) const FILE_MODE: u32 = 0o640;
pub(super) const FACTS_FOLDER: &str = "facts";
/// How the name of a copy starts, if it was made before a step that could lose something.
pub(super) const REPLACED: &str = "replaced-";

/// Whether a folder of this name in the state directory is a copy that sharepulse keeps.
pub(super) fn is_copy(name: &str) -> bool {
    name.starts_with(REPLACED) || is_of_older_format(name)
}

pub(super) fn is_of_older_format(name: &str) -> bool {
    name.strip_prefix("format-").is_some_and(|format| format.parse::<u32>().is_ok())
}

/// A state directory. Nothing is created until something is written.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Store {
    pub(super) folder: PathBuf,
    /// The config's providers, in its order.
    pub(super) listed: Vec<ListedProvider>,
    /// The one provider whose facts are read and written. Without one, a reader sees those of all.
    pub(super) selected: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct ListedProvider {
    pub name: String,
    pub account: Option<String>,
}

impl Store {
    pub fn at(folder: impl Into<PathBuf>) -> Self {
        Self { folder: folder.into(), listed: Vec::new(), selected: None }
    }

    #[must_use]
    pub(crate) fn with_providers(self, providers: &Providers) -> Self {
        let listed = providers
            .iter()
            .map(|(name, settings)| ListedProvider { name: name.to_owned(), account: settings.account.clone() });
        Self { listed: listed.collect(), ..self }
    }

    /// The same store, narrowed to one provider's facts.
    #[must_use]
    pub(crate) fn of_provider(&self, name: Option<&str>) -> Self {
        Self { selected: name.map(str::to_owned), ..self.clone() }
    }

    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// A nameless file on the store's disk. The system's temporary folder is often held in memory.
    pub fn scratch_file(&self) -> Result<File> {
        self.create()?;
        tempfile::tempfile_in(&self.folder).context(|| self.cannot_write())
    }

    /// Fails as a commit would if the folder cannot be written, and leaves nothing behind.
    pub fn check_writable(&self) -> Result<()> {
        let existing = self.folder.ancestors().find(|folder| folder.exists()).unwrap_or(Path::new("."));
        tempfile::tempfile_in(existing).map(drop).context(|| self.cannot_write())
    }

    /// Copies the facts and the manifest to a new store. Facts never change, so links to them will do.
    pub(super) fn copy_to(&self, copy: &Self, manifest: Option<&rusqlite::Connection>) -> Result<()> {
        copy.create()?;
        for entry in fs::read_dir(self.facts_folder())? {
            let (from, to) = entry.map(|entry| (entry.path(), copy.facts_folder().join(entry.file_name())))?;
            fs::hard_link(&from, &to).or_else(|_| fs::copy(&from, &to).map(drop))?;
        }
        if let Some(db) = manifest {
            copy.create_manifest()?;
            db.backup(
                rusqlite::MAIN_DB,
                std::path::absolute(copy.manifest_file())?,
                None::<fn(rusqlite::backup::Progress)>,
            )?;
        }
        Ok(())
    }

    pub(crate) fn create(&self) -> Result<()> {
        // The store names customers.
        fs::DirBuilder::new().mode(0o750).recursive(true).create(self.facts_folder()).context(|| self.cannot_write())
    }

    /// An empty manifest that others cannot read, unless there is one. SQLite would let everyone read a new file.
    pub(super) fn create_manifest(&self) -> Result<()> {
        match File::options().write(true).create_new(true).mode(FILE_MODE).open(self.manifest_file()) {
            Err(error) if error.kind() != ErrorKind::AlreadyExists => {
                Err(Error::from(error).within(self.cannot_write()))
            }
            _ => Ok(()),
        }
    }

    /// Takes others' access away from the manifest, the facts and the copies of both. The state directory itself may
    /// have been there before, with other files in it, and stays as it is.
    pub(super) fn close_to_others(&self) {
        for entry in fs::read_dir(&self.folder).into_iter().flatten().flatten() {
            let name = entry.file_name().to_string_lossy().into_owned();
            let mode = entry.metadata().map_or(0, |found| found.permissions().mode());
            if (name == MANIFEST_FILE || name == FACTS_FOLDER || is_copy(&name)) && mode & 0o007 != 0 {
                // Only a file's owner may change its mode, and anyone who may write to the store must be able to go on.
                fs::set_permissions(entry.path(), fs::Permissions::from_mode(mode & !0o007)).ok();
            }
        }
    }

    pub(super) fn cannot_write(&self) -> String {
        format!("cannot write to the store in {}", self.folder.display())
    }

    pub(super) fn manifest_file(&self) -> PathBuf {
        self.folder.join(MANIFEST_FILE)
    }

    pub(super) fn facts_folder(&self) -> PathBuf {
        self.folder.join(FACTS_FOLDER)
    }
}
