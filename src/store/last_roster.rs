//! The last roster that a daemon could read, for a start at which its file has gone bad.
//!
//! It is only a copy, so no backup has it, and one that cannot be read is as good as none.

use std::fs;
use std::io::Write;

use tokio_util::sync::CancellationToken;

use super::folder::Store;
use super::locks::Role;
use crate::facts::Forgotten;
use crate::roster::Roster;
use crate::support::error::{Context, Result};

pub(super) const FILE: &str = "last-roster.json";
/// The name under which it is written. A kill may leave it behind.
pub(super) const UNFINISHED: &str = "last-roster.unfinished";

impl Store {
    pub(crate) fn last_roster(&self) -> Option<Roster> {
        serde_json::from_slice(&fs::read(self.folder.join(FILE)).ok()?).ok()
    }

    /// `roster` is as its source gave it.
    pub(crate) fn keep_last_roster(&self, roster: Roster) -> Result<()> {
        let _turn = self.wait_for_lock(Role::LastRoster, &CancellationToken::new())?;
        self.write_last_roster(roster, self.read()?.forgotten())
    }

    fn write_last_roster(&self, roster: Roster, forgotten: &Forgotten) -> Result<()> {
        if !roster.is_given() && roster.contracts.by_customer.is_empty() {
            return self.remove(FILE);
        }
        let write = || -> Result<()> {
            self.remove(UNFINISHED)?;
            // Only its owner may read a temporary file.
            let mut file = tempfile::Builder::new().prefix(UNFINISHED).rand_bytes(0).tempfile_in(&self.folder)?;
            file.write_all(&serde_json::to_vec(&roster.without(forgotten))?)?;
            Ok(file.persist(self.folder.join(FILE)).map(drop)?)
        };
        write().context(|| self.cannot_write())
    }

    pub(super) fn erase_from_last_roster(&self, forgotten: &Forgotten) -> Result<()> {
        let _turn = self.wait_for_lock(Role::LastRoster, &CancellationToken::new())?;
        self.remove(UNFINISHED)?;
        self.write_last_roster(self.last_roster().unwrap_or_default(), forgotten)
    }

    fn remove(&self, name: &str) -> Result<()> {
        let path = self.folder.join(name);
        Ok(path.exists().then(|| fs::remove_file(path)).transpose().map(drop)?)
    }
}
