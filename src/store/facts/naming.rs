//! Which stored history belongs to which of the config's providers.
//!
//! A store from before `[[providers]]` has one history without a name, and a provider may be renamed. Such a
//! history goes to the provider that has its account. If no collection ever showed that, it is read as the first
//! provider's, and stays without a name until a commit shows whose it is.

use itertools::Itertools;

use super::manifest::Manifest;
use crate::domain::{DEFAULT_PROVIDER, Provider};
use crate::store::folder::{ListedProvider, Store};
use crate::support::error::{Error, Result};
use crate::support::format;

pub(in crate::store) fn shown(name: &str) -> &str {
    if name.is_empty() { DEFAULT_PROVIDER } else { name }
}

impl Manifest {
    /// Gives each history that the config does not name to a listed provider that has none.
    pub(in crate::store) fn adopt_names(&mut self, listed: &[ListedProvider]) {
        for ListedProvider { name, account } in listed {
            let is_theirs = |stored: &String| match (&self.providers[stored].identity, account) {
                _ if stored.to_lowercase() == name.to_lowercase() => true,
                (Some(identity), Some(account)) => identity.is_spelt(account),
                _ => false,
            };
            let found = self.unlisted(listed).find(|stored| is_theirs(stored)).cloned();
            if let Some(stored) = found.filter(|_| !self.providers.contains_key(name)) {
                self.rename(&stored, name);
            }
        }
    }

    /// The provider as whose the history without a name is read: the first that has no rows of its own.
    pub(in crate::store) fn presumed_owner<'a>(&self, listed: &'a [ListedProvider]) -> Option<&'a str> {
        self.providers.get("").filter(|unnamed| unnamed.identity.is_none())?;
        let mut names = listed.iter().map(|provider| provider.name.as_str());
        names.find(|name| self.providers.get(*name).is_none_or(|own| own.parts.is_empty()))
    }

    /// Gives a history to a provider that has no rows. What that provider knows of its account stays.
    pub(in crate::store) fn rename(&mut self, from: &str, to: &str) {
        let Some(mut history) = self.providers.remove(from) else { return };
        if let Some(known) = self.providers.remove(to) {
            history.identity = known.identity.or(history.identity);
            history.inventory = known.inventory.or(history.inventory);
        }
        self.providers.insert(to.to_owned(), history);
    }

    fn unlisted<'a>(&'a self, listed: &'a [ListedProvider]) -> impl Iterator<Item = &'a String> {
        self.providers.keys().filter(|name| listed.iter().all(|provider| provider.name != **name))
    }

    /// The name under which a store's reads are written.
    pub(super) fn written_name(&self, store: &Store) -> Result<String> {
        match (&store.selected, self.providers.keys().at_most_one()) {
            (Some(name), _) => Ok(name.clone()),
            (None, Ok(only)) => Ok(only.cloned().unwrap_or_default()),
            (None, Err(names)) => Err(Error::usage(format!(
                "the store has the providers {}",
                format::list(names.map(|name| shown(name)), 20)
            ))
            .hint("list them under [[providers]] in the config")),
        }
    }

    /// The other name under which the account's history is stored, if it has one. An error if the two cannot be one.
    pub(super) fn former_name(&self, store: &Store, identity: &Provider) -> Result<Option<String>> {
        let name = self.written_name(store)?;
        identity.check_against(self.providers.get(&name).and_then(|provider| provider.identity.as_ref()))?;
        let mut others = self.providers.iter().filter(|(other, _)| **other != name);
        let same =
            others.find(|(_, other)| other.identity.as_ref().is_some_and(|other| other.account == identity.account));
        match same.map(|(other, _)| other) {
            Some(other) if self.providers.contains_key(&name) || !self.unlisted(&store.listed).contains(other) => {
                Err(Error::new(format!("account {} is stored as provider {} already", identity.name, shown(other)))
                    .hint("list each account once, as its figures would otherwise count twice"))
            }
            other => Ok(other.cloned()),
        }
    }
}
