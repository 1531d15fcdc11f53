//! One consistent view of the store.

use std::collections::BTreeSet;
use std::fs::File;

use itertools::Itertools;
use polars::prelude::*;

use super::manifest::{Manifest, ProviderManifest};
use super::naming::shown;
use super::overlap;
use super::parts::{FactFile, READERS};
use crate::config::List;
use crate::domain::{Coverage, Month, Provider, View, Window};
use crate::facts::inventory::Inventory;
use crate::facts::{FactTable, Forgotten, History, ProviderHistory, column_sets, frames};
use crate::roster::Sheet;
use crate::store::database;
use crate::store::folder::Store;
use crate::support::error::{Context, Result};

pub struct Reader {
    store: Store,
    pub(in crate::store) manifest: Manifest,
    /// Those that it sees: the config's in its order, and then any others that are stored.
    providers: Vec<ProviderReader>,
    /// While this is held, no commit removes the files that `manifest` names. Only `forget` does.
    pub(super) _shared: Option<File>,
}

struct ProviderReader {
    store: Store,
    name: String,
    manifest: ProviderManifest,
    /// The providers before it. A row that one of them has too counts as theirs.
    earlier: Vec<ProviderManifest>,
}

impl Reader {
    pub(in crate::store) fn open(store: &Store) -> Result<Self> {
        let Some(mut db) = database::open(store)? else {
            return Ok(Self::empty(store));
        };
        // Where the lock file cannot be made, nobody can commit either.
        let shared = store.lock_file(READERS).ok();
        shared.iter().try_for_each(File::lock_shared)?;
        Ok(Self::of(store, Manifest::load(&mut db)?, shared))
    }

    pub(in crate::store) fn empty(store: &Store) -> Self {
        Self::of(store, Manifest::default(), None)
    }

    fn of(store: &Store, mut manifest: Manifest, shared: Option<File>) -> Self {
        manifest.adopt_names(&store.listed);
        let mut presumed = manifest.clone();
        manifest.presumed_owner(&store.listed).inspect(|owner| presumed.rename("", owner));
        let names = store.listed.iter().map(|listed| &listed.name).chain(presumed.providers.keys()).unique();
        let mut providers: Vec<ProviderReader> = Vec::new();
        for name in names.filter(|name| store.selected.as_ref().is_none_or(|selected| selected == *name)) {
            let earlier = providers.iter().map(|provider| provider.manifest.clone()).collect();
            providers.push(ProviderReader { earlier, ..ProviderReader::new(store, &presumed, name) });
        }
        Self { store: store.clone(), providers, manifest, _shared: shared }
    }

    /// The history that is stored under exactly this name. The caller keeps its files from being removed.
    pub(in crate::store) fn of_one(store: &Store, manifest: &Manifest, name: &str) -> Self {
        let providers = vec![ProviderReader::new(store, manifest, name)];
        Self { store: store.clone(), providers, manifest: manifest.clone(), _shared: None }
    }

    /// Whether nothing was ever committed.
    pub fn is_empty(&self) -> bool {
        self.manifest.generation == 0
    }

    pub(in crate::store) fn parts(&self) -> impl Iterator<Item = &FactFile> {
        self.manifest.parts()
    }

    /// The global names of its providers' listings.
    pub(in crate::store) fn listings(&self) -> Result<BTreeSet<String>> {
        self.providers.iter().map(|provider| provider.manifest.listings(&self.store)).flatten_ok().collect()
    }

    fn only(&self) -> Option<&ProviderManifest> {
        self.providers.iter().exactly_one().ok().map(|provider| &provider.manifest)
    }

    /// Nothing if there are several.
    pub fn provider(&self) -> Option<&Provider> {
        self.only()?.identity.as_ref()
    }

    /// Whether the account's history is stored under another name, which a commit must change. An error if the
    /// account is not this provider's.
    pub(crate) fn needs_claim(&self, identity: &Provider) -> Result<bool> {
        Ok(self.manifest.former_name(&self.store, identity)?.is_some())
    }

    /// The last result of `roster.query` or `contracts.query`.
    pub fn list(&self, list: List) -> Result<Option<Sheet>> {
        Ok(self.manifest.lists.get(list.section()).map(|json| serde_json::from_str(json)).transpose()?)
    }

    /// The last inventory for the delivery checks. Nothing if there are several providers.
    pub fn inventory(&self) -> Result<Option<Inventory>> {
        Ok(self.only().and_then(|only| only.inventory.as_deref()).map(serde_json::from_str).transpose()?)
    }

    /// The last inventory of each of several providers.
    pub(crate) fn inventories(&self) -> Result<Vec<(String, Inventory)>> {
        let several = self.providers.iter().filter(|_| self.only().is_none());
        let taken =
            several.filter_map(|provider| Some((shown(&provider.name), provider.manifest.inventory.as_deref()?)));
        taken.map(|(name, json)| Ok((name.to_owned(), serde_json::from_str(json)?))).collect()
    }

    pub(crate) fn forgotten(&self) -> &Forgotten {
        &self.manifest.forgotten
    }

    /// The days that were read from Snowflake itself, not from files.
    pub fn collected(&self, view: View) -> Coverage {
        let days = self.providers.iter().filter_map(|provider| provider.manifest.collected.get(&view));
        days.flat_map(Coverage::runs).copied().collect()
    }

    /// Checks every file against its checksum, and counts them.
    pub fn verify(&self) -> Result<usize> {
        self.parts().try_for_each(|part| part.verified_bytes(&self.store).map(drop))?;
        Ok(self.parts().count())
    }
}

impl History for Reader {
    fn coverage(&self, view: View) -> Coverage {
        self.providers.iter().flat_map(|provider| provider.coverage(view).runs().to_vec()).collect()
    }

    fn months(&self, table: FactTable, window: Window) -> Vec<Month> {
        self.providers.iter().map(|provider| provider.months(table, window)).kmerge().dedup().collect()
    }

    fn rows(&self, table: FactTable, window: Window) -> Result<DataFrame> {
        rows_of(self, table, window)
    }

    fn stored_rows(&self, table: FactTable, window: Window) -> Result<DataFrame> {
        let mut rows = table.empty();
        for month in self.months(table, window) {
            let mut of_month = table.empty();
            for provider in &self.providers {
                of_month.vstack_mut_owned(provider.stored_rows(table, month.window().clip(window))?)?;
            }
            if self.providers.len() > 1 {
                of_month = of_month
                    .sort(table.key().iter().copied(), SortMultipleOptions::default().with_maintain_order(true))?;
            }
            rows.vstack_mut_owned(of_month)?;
        }
        Ok(rows)
    }

    fn columns(&self, table: FactTable, window: Window, names: &[&str]) -> Result<DataFrame> {
        let part = self
            .only()
            .zip(window.months().exactly_one().ok())
            .and_then(|(only, month)| only.parts.get(&(table, month)));
        match part.filter(|part| table != FactTable::Columns && part.month.window() == window) {
            Some(part) => part.read_columns(&self.store, names),
            None => Ok(self.rows(table, window)?.select(names.iter().copied())?),
        }
    }

    fn providers(&self) -> Vec<ProviderHistory<'_>> {
        let (listed, are_named) = (&self.store.listed, self.providers.iter().any(|provider| !provider.name.is_empty()));
        let providers = self.providers.iter().filter(|_| are_named).map(|provider| ProviderHistory {
            name: shown(&provider.name),
            account: provider.manifest.identity.as_ref().map(|identity| identity.account.as_str()),
            is_retired: !listed.is_empty() && listed.iter().all(|listed| listed.name != provider.name),
            history: provider,
        });
        providers.collect()
    }
}

impl ProviderReader {
    fn new(store: &Store, manifest: &Manifest, name: &str) -> Self {
        let own = manifest.providers.get(name).cloned().unwrap_or_default();
        Self { store: store.clone(), name: name.to_owned(), manifest: own, earlier: Vec::new() }
    }

    fn month(&self, table: FactTable, month: Month) -> Result<DataFrame> {
        let mut rows = self.manifest.parts[&(table, month)].read(&self.store)?;
        let view = table.view();
        // `collect` asks for each provider's own part of the organization's bill.
        let is_own_part = view.is_of_organization() && self.manifest.collected.contains_key(&view);
        for earlier in self.earlier.iter().filter(|_| !is_own_part) {
            if let Some(others) = earlier.leading_rows(&self.store, view, month)?
                && overlap::repeats(view, &rows, &others)?
            {
                rows = overlap::without(table, rows, &others)?;
            }
        }
        Ok(rows)
    }
}

impl History for ProviderReader {
    fn coverage(&self, view: View) -> Coverage {
        self.manifest.covered.get(&view).cloned().unwrap_or_default()
    }

    fn months(&self, table: FactTable, window: Window) -> Vec<Month> {
        let stored = self.manifest.parts.keys().filter(|(stored, _)| *stored == table).map(|&(_, month)| month);
        stored.filter(|month| !month.window().clip(window).is_empty()).collect()
    }

    fn rows(&self, table: FactTable, window: Window) -> Result<DataFrame> {
        rows_of(self, table, window)
    }

    fn stored_rows(&self, table: FactTable, window: Window) -> Result<DataFrame> {
        let mut rows = table.empty();
        for month in self.months(table, window) {
            let mut frame = self.month(table, month)?;
            if month.window().clip(window) != month.window() {
                frame = frame.lazy().filter(frames::during(window)).collect()?;
            }
            rows.vstack_mut_owned(frame)?;
        }
        Ok(rows)
    }
}

/// The stored rows, with one for each column.
fn rows_of(history: &dyn History, table: FactTable, window: Window) -> Result<DataFrame> {
    if table != FactTable::Columns {
        return history.stored_rows(table, window);
    }
    let mut rows = table.empty();
    for month in history.months(table, window) {
        rows.vstack_mut_owned(column_sets::expanded(&history.stored_rows(table, month.window().clip(window))?)?)?;
    }
    Ok(rows)
}

impl Store {
    /// The store as it is now. Later commits do not change what this reader sees.
    pub fn read(&self) -> Result<Reader> {
        Reader::open(self).context(|| format!("cannot read the store in {}", self.folder.display()))
    }

    /// A reader that sees nothing, for a caller that needs one and will not use it.
    pub fn unread(&self) -> Reader {
        Reader::empty(self)
    }
}
