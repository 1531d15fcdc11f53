//! Replaces some days of the store, all at once or not at all.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use itertools::Itertools;
use polars::prelude::*;
use rayon::prelude::*;
use rusqlite::{Connection, TransactionBehavior};
use tokio_util::sync::CancellationToken;

use super::manifest::{Manifest, ProviderManifest};
use super::ownership::{Arrival, Ownership};
use super::parts::{self, FactFile};
use super::reader::Reader;
use super::restate::{self, ReadComparison};
use crate::config::List;
use crate::domain::{Coverage, LAG_DAYS, Month, Provider, View, Window};
use crate::facts::column::DATE;
use crate::facts::inventory::Inventory;
use crate::facts::{FactTable, Facts, History, frames};
use crate::roster::Sheet;
use crate::store::database;
use crate::store::folder::Store;
use crate::store::locks::{self, Lock};
use crate::support::error::{Context, Error, Result};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Origin {
    Snowflake,
    Files,
    /// A few rows of some files, dated far from the rest. They are too few to tell whose export they are.
    StrayRows,
    /// Another history of the same provider.
    Store,
}

/// What a read did to the store.
#[derive(Clone, Debug, Default)]
pub struct PutOutcome {
    /// Days left as they were, because the read held less than they do.
    pub kept: Coverage,
    /// The read had no row at all where the store has some, so it was set aside.
    pub set_aside: bool,
}

/// Changes that take effect at [`Commit::finish`]. Other commits wait until then; readers do not.
pub struct Commit {
    store: Store,
    db: Connection,
    pub(in crate::store) manifest: Manifest,
    /// The provider that is written to.
    name: String,
    ownership: Ownership,
    replace: bool,
    /// What `replace` takes out of the store, in words.
    removals: Vec<String>,
    _exclusive: Lock,
}

impl Store {
    /// With `replace`, a read also replaces the days on which it holds less than the store.
    pub fn begin(&self, replace: bool, stop: &CancellationToken) -> Result<Commit> {
        let exclusive = self.wait_for_lock(locks::Role::Commit, stop)?;
        let begin = || -> Result<Commit> {
            let mut db = database::open_or_create(self)?;
            let mut manifest = Manifest::load(&mut db)?;
            manifest.adopt_names(&self.listed);
            self.group_columns(&mut manifest)?;
            Ok(Commit {
                store: self.clone(),
                name: manifest.written_name(self)?,
                manifest,
                ownership: Ownership::default(),
                db,
                replace,
                removals: Vec::new(),
                _exclusive: exclusive,
            })
        };
        begin().context(|| self.cannot_write())
    }

    /// Writes the files of store format 1 again, with sets of columns. A damaged one stays, for `restore` to mend.
    fn group_columns(&self, manifest: &mut Manifest) -> Result<()> {
        let parts = manifest.providers.values_mut().flat_map(|provider| provider.parts.values_mut());
        for part in parts.filter(|part| part.has_single_columns) {
            if let Ok(rows) = part.read(self) {
                *part = FactFile::write(self, part.table, part.month, &rows)?;
            }
        }
        Ok(())
    }
}

impl Commit {
    fn own(&mut self) -> &mut ProviderManifest {
        self.manifest.providers.entry(self.name.clone()).or_default()
    }

    /// Puts a read of one view in place of the days that it covers.
    ///
    /// `facts_of` is asked for one month's part of the window at a time, in order.
    pub fn put(
        &mut self,
        view: View,
        window: Window,
        origin: Origin,
        mut facts_of: impl FnMut(Window) -> Result<Facts>,
    ) -> Result<PutOutcome> {
        let (before, mut comparison) = (self.manifest.clone(), ReadComparison::default());
        let mut months = window.months().map(|month| {
            let days = month.window().clip(window);
            facts_of(days).map(|facts| (month, days, facts))
        });
        let mut next = months.next();
        while let Some((month, days, facts)) = next.transpose()? {
            // Neither writing a month nor counting the next keeps every core busy by itself.
            let mut written = Ok(());
            next = rayon::in_place_scope(|scope| {
                scope.spawn(|_| written = self.put_month(view, month, days, facts, &mut comparison));
                months.next()
            });
            written?;
        }
        if origin == Origin::Files && comparison.is_of_another_provider() {
            self.manifest = before;
            return Err(another_provider(view, window));
        }
        if comparison.had_rows && !comparison.has_rows && !self.replace && !view.is_snapshot() {
            self.manifest = before;
            return Ok(PutOutcome { kept: Coverage::default(), set_aside: true });
        }
        let ProviderManifest { covered, collected, .. } = self.own();
        for days in (origin == Origin::Snowflake).then_some(collected).into_iter().chain([covered]) {
            let days = days.entry(view).or_default();
            *days = days.with(window);
        }
        if self.replace {
            self.removals.extend(comparison.removal().map(|removal| format!("{view}: {removal}")));
            return Ok(PutOutcome::default());
        }
        Ok(PutOutcome { kept: comparison.shrinking.into_iter().collect(), set_aside: false })
    }

    /// Whether the reads from now on also replace the days on which they hold less than the store.
    pub(crate) fn set_replace(&mut self, replace: bool) {
        self.replace = replace;
    }

    fn put_month(
        &mut self,
        view: View,
        month: Month,
        days: Window,
        facts: Facts,
        comparison: &mut ReadComparison,
    ) -> Result<()> {
        let arrival =
            Arrival { store: &self.store, manifest: &self.manifest, provider: &self.name, month, facts: &facts };
        if self.ownership.check(&arrival)? {
            self.take_over("")?;
        }
        let facts = self.manifest.forgotten.leave_out(facts)?;
        let stored = self.stored(view, month, days)?;
        comparison.add(&stored, &facts, days)?;
        let replaced: Coverage =
            days.days().filter(|day| self.replace || !comparison.shrinking.contains(day)).collect();
        self.write_month(month, &facts, |table, new| restate::merged(table, &stored[&table], new, &replaced, days))
    }

    fn write_month(
        &mut self,
        month: Month,
        facts: &Facts,
        rows_of: impl Fn(FactTable, &DataFrame) -> Result<DataFrame> + Sync,
    ) -> Result<()> {
        let store = &self.store;
        let write = |(table, new): (FactTable, &DataFrame)| {
            let rows = rows_of(table, new)?;
            Ok((table, (rows.height() > 0).then(|| FactFile::write(store, table, month, &rows)).transpose()?))
        };
        for (table, part) in
            facts.stored_tables().collect::<Vec<_>>().into_par_iter().map(write).collect::<Result<Vec<_>>>()?
        {
            match part {
                Some(part) => self.own().parts.insert((table, month), part),
                None => self.own().parts.remove(&(table, month)),
            };
        }
        Ok(())
    }

    /// Makes the history that is stored under another name this provider's. A day on which both have rows keeps this one's.
    pub(in crate::store) fn take_over(&mut self, other: &str) -> Result<()> {
        if let Some(identity) = self.manifest.providers.get(other).and_then(|other| other.identity.clone()) {
            identity.check_against(self.own().identity.as_ref())?;
            self.own().identity = Some(identity);
        }
        self.ownership = Ownership::default();
        if self.own().parts.is_empty() {
            self.manifest.rename(other, &self.name);
            return Ok(());
        }
        let theirs = Reader::of_one(&self.store, &self.manifest, other);
        self.manifest.providers.remove(other);
        self.take_lacking_days(&theirs).map(drop)
    }

    /// Takes from another history of this provider the days that this one has not read, and those on which only the
    /// other has rows: a day that was read without a row may have been one that Snowflake had forgotten. It also takes
    /// the days that had not settled when this one last read, if the other read later and has no less.
    pub(in crate::store) fn take_lacking_days(&mut self, theirs: &Reader) -> Result<Vec<(View, Coverage)>> {
        let mut taken = Vec::new();
        for view in View::ALL {
            let (ours, table) = (self.reader(), FactTable::of(view)[0]);
            let (read, offered) = (ours.coverage(view), theirs.coverage(view));
            let mut days = BTreeSet::new();
            for window in offered.runs().iter().flat_map(|&run| run.months().map(move |month| month.window().clip(run)))
            {
                let row_days =
                    |history: &Reader| frames::dates(&history.rows(table, window)?, DATE).map(BTreeSet::from_iter);
                let (held, with_rows) = (row_days(&ours)?, row_days(theirs)?);
                days.extend(window.days().filter(|day| !read.contains(*day)));
                days.extend(with_rows.difference(&held));
            }
            for run in read.runs().iter().filter(|run| offered.last() > Some(run.last)) {
                days.extend(Window::ending(run.last, LAG_DAYS).clip(*run).days().filter(|day| offered.contains(*day)));
            }
            for &run in days.iter().copied().collect::<Coverage>().runs() {
                let PutOutcome { kept, set_aside } =
                    self.put(view, run, Origin::Store, |days| Facts::stored(theirs, view, days))?;
                days.retain(|day| !(kept.contains(*day) || set_aside && run.contains(*day)));
            }
            let days: Coverage = days.into_iter().collect();
            if days.first().is_some() {
                taken.push((view, days));
            }
        }
        if self.own().inventory.is_none() {
            theirs.inventory()?.map(|inventory| self.put_inventory(inventory)).transpose()?;
        }
        Ok(taken)
    }

    /// Records whose history this is, and refuses another account's data.
    pub fn claim_for(&mut self, provider: &Provider) -> Result<()> {
        if let Some(former) = self.manifest.former_name(&self.store, provider)? {
            self.manifest.rename(&former, &self.name);
        }
        self.own().identity = Some(provider.clone());
        Ok(())
    }

    pub fn put_list(&mut self, list: List, sheet: &Sheet) -> Result<()> {
        self.manifest.lists.insert(list.section(), serde_json::to_string(&sheet.without(&self.manifest.forgotten))?);
        Ok(())
    }

    /// Replaces the last inventory, and keeps what that remembered.
    pub fn put_inventory(&mut self, inventory: Inventory) -> Result<()> {
        let earlier = self.own().inventory.as_deref().map(serde_json::from_str).transpose()?;
        self.own().inventory =
            Some(serde_json::to_string(&self.manifest.forgotten.untargeted(inventory.after(earlier)))?);
        Ok(())
    }

    /// The provider's facts as this commit has them so far.
    pub(in crate::store) fn reader(&self) -> Reader {
        Reader::of_one(&self.store, &self.manifest, &self.name)
    }

    pub fn finish(self) -> Result<()> {
        self.finish_with_copy(&mut None)
    }

    /// If this commit removes anything, the store is first copied, unless `copy` names a copy that an
    /// earlier commit of the same command made.
    pub(crate) fn finish_with_copy(self, copy: &mut Option<PathBuf>) -> Result<()> {
        self.finish_with(copy, |_| Ok(()))
    }

    /// `also` changes the rest of the database, in the same transaction.
    pub(in crate::store) fn finish_with(
        mut self,
        copy: &mut Option<PathBuf>,
        also: impl FnOnce(&Connection) -> Result<()>,
    ) -> Result<()> {
        if !self.removals.is_empty() && copy.is_none() {
            *copy = Some(self.store.set_aside(true).context(|| "cannot keep a copy of what --replace removes")?.folder);
        }
        self.manifest.providers.retain(|_, provider| *provider != ProviderManifest::default());
        self.manifest.generation += 1;
        let saved = parts::sync_folder(&self.store).and_then(|()| {
            let db = self.db.transaction_with_behavior(TransactionBehavior::Immediate)?;
            self.manifest.write(&db)?;
            also(&db)?;
            Ok(db.commit()?)
        });
        saved.context(|| self.store.cannot_write())?;
        for (removal, copy) in self.removals.iter().cartesian_product(copy.iter()) {
            tracing::warn!("{removal}. `sharepulse restore --replace {}` undoes this", copy.display());
        }
        Ok(())
    }

    /// A month's stored rows. A month that is about to be replaced whole may be damaged.
    fn stored(&mut self, view: View, month: Month, days: Window) -> Result<BTreeMap<FactTable, DataFrame>> {
        let own = self.own().clone();
        let covered = own.covered.get(&view).map(|covered| covered.within(month.window())).unwrap_or_default();
        let superseded = self.replace && covered.within(days) == covered;
        let rows = |&table: &FactTable| match own.parts.get(&(table, month)) {
            Some(part) if superseded => Ok((table, part.read(&self.store).unwrap_or_else(|_| table.empty()))),
            Some(part) => Ok((table, part.read(&self.store)?)),
            None => Ok((table, table.empty())),
        };
        FactTable::of(view).iter().map(rows).collect()
    }
}

fn another_provider(view: View, window: Window) -> Error {
    let subject = match view {
        View::Access | View::Events | View::Consumption | View::Plans | View::Revenue | View::Reshares | View::Apps => {
            "consumer"
        }
        View::Refresh | View::Storage | View::Billing | View::Telemetry | View::RateSheet => {
            "listing, group or database"
        }
    };
    Error::new(format!("the files share no {subject} with what is stored of {view} for {window}"))
        .hint("they look like another provider account's export; list both under [[providers]] and pass --provider, or give each its own --state-dir")
}

impl Drop for Commit {
    /// Whether or not the commit went through, the files that the manifest does not name are waste.
    fn drop(&mut self) {
        if let Err(error) = Manifest::load(&mut self.db).and_then(|current| parts::sweep(&self.store, current.parts()))
        {
            tracing::debug!("old files stay until the next commit: {error}");
        }
    }
}
