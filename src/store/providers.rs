//! Renames and drops a provider's stored history.

use std::path::PathBuf;

use tokio_util::sync::CancellationToken;

use super::facts::manifest::Manifest;
use super::facts::naming::shown;
use super::folder::Store;
use crate::domain::{Coverage, DEFAULT_PROVIDER, View};
use crate::support::error::{Error, Result};
use crate::support::format;

impl Store {
    /// If `new` has rows already, the two must be one account. They are then joined, and it gives a copy of the store as it was.
    pub(crate) fn rename_provider(&self, old: &str, new: &str, stop: &CancellationToken) -> Result<Option<PathBuf>> {
        // The config gives a provider whose account is known its new name by itself, so the old one is looked for without it.
        let stored = Self::at(&self.folder).read()?.manifest;
        let old = self.stored_name(&stored, old).or_else(|_| self.stored_name(&self.read()?.manifest, old))?;
        let known =
            self.listed.iter().map(|listed| &listed.name).chain(stored.providers.keys().filter(|name| **name != old));
        let new = match known.into_iter().find(|name| name.to_lowercase() == new.to_lowercase()) {
            Some(name) => name,
            None if new == DEFAULT_PROVIDER => "",
            None => new,
        };
        let mut commit = self.of_provider(Some(new)).begin(false, stop)?;
        let mut copy = None;
        if old != new && commit.manifest.providers.contains_key(&old) {
            if commit.manifest.providers.get(new).is_some_and(|held| !held.parts.is_empty()) {
                self.check_are_one_account(&commit.manifest, &old, new)?;
                copy = Some(self.set_aside(true)?.folder);
            }
            commit.take_over(&old)?;
        }
        commit.finish()?;
        Ok(copy)
    }

    fn check_are_one_account(&self, manifest: &Manifest, old: &str, new: &str) -> Result<()> {
        let (one, other) = (&manifest.providers[old], &manifest.providers[new]);
        let (listings, other_listings) = (one.listings(self)?, other.listings(self)?);
        let shares_a_file = one.parts.values().any(|part| other.parts.values().any(|held| held == part));
        let has_only_amounts = listings.is_empty() || other_listings.is_empty();
        if !listings.is_disjoint(&other_listings) || (has_only_amounts && shares_a_file) {
            return Ok(());
        }
        let (old, new) = (shown(old), shown(new));
        Err(Error::usage(format!("provider {new} has a history already, which shares no listing with that of {old}"))
            .hint(format!("choose another name, or rename {new} first")))
    }

    /// The days of each view that are stored for a provider.
    pub(crate) fn days_of_provider(&self, name: &str) -> Result<Vec<(View, Coverage)>> {
        let manifest = self.read()?.manifest;
        Ok(manifest.providers[&self.stored_name(&manifest, name)?].covered.clone().into_iter().collect())
    }

    /// It gives a copy of the store as it was.
    pub(crate) fn drop_provider(&self, name: &str, stop: &CancellationToken) -> Result<PathBuf> {
        let mut commit = self.of_provider(Some(name)).begin(false, stop)?;
        let name = self.stored_name(&commit.manifest, name)?;
        let copy = self.set_aside(true)?.folder;
        commit.manifest.providers.remove(&name);
        commit.finish()?;
        Ok(copy)
    }

    /// The manifest's key for a name that a person gave. The history without a name is `default`, and answers to the
    /// provider as whose it is read too.
    fn stored_name(&self, manifest: &Manifest, wanted: &str) -> Result<String> {
        let is_wanted = |name: &str| name.to_lowercase() == wanted.to_lowercase();
        if manifest.presumed_owner(&self.listed).is_some_and(is_wanted) {
            return Ok(String::new());
        }
        let mut names = manifest.providers.keys().map(String::as_str);
        names.clone().rfind(|name| is_wanted(shown(name))).map(str::to_owned).ok_or_else(|| {
            let error = Error::usage(format!("the store has no provider called {wanted:?}"));
            match names.next() {
                Some(first) => {
                    error.hint(format!("it has {}", format::list([first].into_iter().chain(names).map(shown), 20)))
                }
                None => error,
            }
        })
    }
}
