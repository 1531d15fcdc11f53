//! Which accounts read which listings and objects lately.

use std::collections::{BTreeMap, BTreeSet};

use chrono::NaiveDate;
use itertools::izip;
use polars::prelude::*;

use super::installs::Installs;
use crate::analysis::consumers::list::Consumers;
use crate::analysis::context::entities::EntityIndex;
use crate::analysis::context::keys::AccountKey;
use crate::domain::{ListingSet, Window};
use crate::facts::column::{ACCOUNT, DATE, EVENT, LISTINGS, OBJECT};
use crate::facts::frames::{dates, day, texts};
use crate::facts::{FactTable, History};
use crate::support::error::Result;

/// Each account's first and last day.
pub(super) type Reads = BTreeMap<AccountKey, Window>;

#[derive(Default)]
pub(super) struct RecentReaders {
    /// By global name.
    pub listings: BTreeMap<String, Reads>,
    /// By global name, then `SCHEMA.NAME`.
    pub objects: BTreeMap<String, BTreeMap<String, Reads>>,
    /// By global name: the accounts that have or query it, and of which no query names an object.
    pub without_objects: BTreeMap<String, BTreeSet<AccountKey>>,
    /// By global name.
    pub days: BTreeMap<String, QueryDays>,
    pub installs: Installs,
}

#[derive(Default)]
pub(super) struct QueryDays {
    pub all: BTreeSet<NaiveDate>,
    pub naming_objects: BTreeSet<NaiveDate>,
}

impl RecentReaders {
    pub fn load(history: &dyn History, entities: &EntityIndex<'_>, consumers: &Consumers) -> Result<Self> {
        let mut readers = Self::default();
        let Some(usage) = &consumers.data_window else { return Ok(readers) };
        let window = usage.recent_days();
        for (table, keys) in
            [(FactTable::Usage, &[ACCOUNT, LISTINGS][..]), (FactTable::Objects, &[ACCOUNT, LISTINGS, OBJECT])]
        {
            let keys: Vec<Expr> = keys.iter().map(|&key| col(key)).collect();
            let rows = history.rows(table, window)?.lazy();
            let days = rows.clone().group_by([col(LISTINGS), col(DATE)]).agg([len()]).collect()?;
            for (set, day) in texts(&days, LISTINGS)?.zip(dates(&days, DATE)?) {
                for listing in ListingSet::members(set) {
                    let QueryDays { all, naming_objects } = readers.days.entry(listing.to_owned()).or_default();
                    if table == FactTable::Objects { naming_objects } else { all }.insert(day);
                }
            }
            let frame = rows.group_by(keys).agg([day().min().alias("first"), day().max().alias(DATE)]).collect()?;
            let objects = texts(&frame, if table == FactTable::Objects { OBJECT } else { ACCOUNT })?;
            for (account, set, object, first, last) in izip!(
                texts(&frame, ACCOUNT)?,
                texts(&frame, LISTINGS)?,
                objects,
                dates(&frame, "first")?,
                dates(&frame, DATE)?
            ) {
                let Some(account) = entities.find_account(account) else { continue };
                for listing in ListingSet::members(set).map(str::to_owned) {
                    let reads = match table {
                        FactTable::Objects => {
                            readers.objects.entry(listing).or_default().entry(object.to_owned()).or_default()
                        }
                        _ => readers.listings.entry(listing).or_default(),
                    };
                    let days = reads.entry(account).or_insert(Window::new(first, last));
                    *days = Window::new(days.first.min(first), days.last.max(last));
                }
            }
        }

        for (listing, reads) in &readers.listings {
            let objects = readers.objects.get(listing).into_iter().flat_map(BTreeMap::values);
            let named: BTreeSet<&AccountKey> = objects.flat_map(Reads::keys).collect();
            readers
                .without_objects
                .insert(listing.clone(), reads.keys().filter(|account| !named.contains(account)).copied().collect());
        }
        let events = history.rows(FactTable::Events, Window::through(usage.span.last))?;
        readers.installs = Installs::of(&events)?;
        for (account, listing, event) in
            izip!(texts(&events, ACCOUNT)?, texts(&events, LISTINGS)?, texts(&events, EVENT)?)
        {
            let waiting = entities
                .find_account(account)
                .filter(|&account| event != "REQUEST" && entities.accounts[account].days.is_empty());
            readers.without_objects.entry(listing.to_owned()).or_default().extend(waiting);
        }
        Ok(readers)
    }

    pub fn of_object(&self, listing: &str, object: &str) -> impl Iterator<Item = (&AccountKey, &Window)> + use<'_> {
        self.objects.get(listing).and_then(|objects| objects.get(object)).into_iter().flatten()
    }

    /// Everyone who reads the listing or waits to.
    pub fn of_listing(&self, listing: &str) -> impl Iterator<Item = AccountKey> + use<'_> {
        let readers = self.listings.get(listing).into_iter().flat_map(Reads::keys);
        readers.chain(self.without_objects.get(listing).into_iter().flatten()).copied()
    }
}
