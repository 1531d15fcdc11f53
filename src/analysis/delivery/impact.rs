//! Who would be hurt by dropping an object or a column: everyone who read it, in all of stored history.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use chrono::NaiveDate;
use itertools::{Itertools, izip};
use polars::prelude::*;
use rayon::prelude::*;

use super::object_names;
use crate::analysis::consumers::list::Consumers;
use crate::analysis::consumers::readers::ObjectReader;
use crate::analysis::context::data_window::DataWindow;
use crate::analysis::context::entities::EntityIndex;
use crate::analysis::context::keys::ConsumerKey;
use crate::analysis::usage::histories::Histories;
use crate::analysis::usage::objects;
use crate::domain::{ListingSet, Month, ObjectName, Period, Window};
use crate::facts::column::{ACCOUNT, COLUMN, DATE, LISTINGS, OBJECT};
use crate::facts::frames::{dates, mapped, texts};
use crate::facts::inventory::{Inventory, Listing};
use crate::facts::{FactTable, History, ProviderHistory, column_sets};
use crate::support::error::Result;

pub struct Impact {
    /// `SCHEMA.NAME`, or the whole name if that was asked for and the inventory knows it.
    pub object: String,
    /// `SCHEMA.NAME`, as access history has it.
    pub short_name: String,
    pub column: Option<String>,
    /// The shared objects that read it, whose readers are affected too, whatever the column.
    pub through: BTreeSet<String>,
    /// Whether the inventory has shown all that reads it.
    pub knows_dependents: bool,
    /// The listings that hold it, and that may have readers whom access history does not show.
    pub with_unseen_readers: BTreeSet<String>,
    /// The database that was named, if no inventory has shown the object in it.
    pub unseen_database: Option<String>,
    /// If the column was never seen to be read: those that were, as it may be misspelt.
    pub other_columns: Option<BTreeSet<String>>,
    /// The latest reader first.
    pub readers: Vec<AffectedConsumer>,
}

impl<'a> ObjectReader<'a> {
    pub fn of_impact(impact: &Impact, consumers: &'a Consumers) -> Vec<Self> {
        let reader = |one: &AffectedConsumer| {
            Some(Self::new(
                consumers.by_id(&one.consumer)?,
                (one.last_read, one.longest_wait),
                [one.days_28d, one.days],
                consumers,
            ))
        };
        impact.readers.iter().filter_map(reader).collect()
    }
}

pub struct AffectedConsumer {
    pub consumer: String,
    pub last_read: NaiveDate,
    /// The most days from one read to the next.
    pub longest_wait: i64,
    /// Days on which they read it, in the 28 and in all. Queries cannot be added up over several objects.
    pub days_28d: u64,
    pub days: u64,
    pub objects: BTreeSet<String>,
}

impl Impact {
    /// `wanted` is `NAME`, `SCHEMA.NAME` or `DATABASE.SCHEMA.NAME` in any letter case, perhaps with `.COLUMN`.
    pub fn of(wanted: &str, column: Option<&str>, histories: &Histories<'_>, data_window: &DataWindow) -> Result<Self> {
        let inventories = histories.entities.inputs.all_inventories();
        let shown = || inventories.clone().flat_map(|inventory| inventory.objects.keys());
        let lately = data_window.recent_days().first;
        let recent_listings = match inventories.clone().next() {
            Some(_) => listings_read(histories.history, data_window.span, lately)?,
            None => BTreeSet::new(),
        };
        let read = objects::all_days(histories)?.keys().map(|[_, object]| object.clone());
        let objects = read.chain(shown().map(ObjectName::short)).collect();
        let named = object_names::resolve(wanted, column.is_none(), &objects)?;
        let column = column.map(|column| column.trim_matches('"').to_owned()).or(named.column.clone());
        let meant = shown().filter(|name| named.means(name)).collect_vec();
        let exact = meant.first().filter(|_| named.database.is_some());
        let mut routes = BTreeMap::<_, BTreeSet<_>>::new();
        for (shared, listings) in inventories.clone().flat_map(|inventory| routes_to(inventory, &meant)) {
            routes.entry(shared).or_default().extend(listings);
        }
        // Another provider's listing is hidden from each inventory, and is seen in its own.
        let is_hidden = |listing: &String| {
            inventories
                .clone()
                .all(|inventory| !inventory.listings.iter().flatten().any(|shown| shown.global_name == *listing))
        };
        let through: BTreeSet<String> = routes.keys().filter(|shared| **shared != named.object).cloned().collect();

        let mut search = ReaderSearch {
            history: histories.history,
            span: data_window.span,
            entities: &histories.entities,
            reads: BTreeMap::new(),
            columns: BTreeSet::new(),
        };
        let is_routed =
            |object: &str, listing: &str| routes.get(object).is_some_and(|listings| listings.contains(listing));
        search.add(&named.object, column.as_deref(), |set| {
            exact.is_none() || ListingSet::members(set).any(|listing| is_routed(&named.object, listing))
        })?;
        for shared in &through {
            search.add(shared, None, |set| ListingSet::members(set).any(|listing| is_routed(shared, listing)))?;
        }
        let is_unread =
            column.as_ref().is_some_and(|column| !search.columns.iter().any(|read| is_same_column(read, column)));

        let holds_it =
            |listing: &&Listing| routes.values().any(|listings| listings.contains(listing.global_name.as_str()));
        let open =
            inventories.clone().flat_map(Inventory::live_listings).filter(|listing| listing.may_have_unseen_readers());

        Ok(Self {
            with_unseen_readers: open.filter(holds_it).map(|listing| listing.name.clone()).collect(),
            readers: search.consumers(data_window.window(Period::FourWeeks)),
            object: exact.map_or(named.object.clone(), ToString::to_string),
            short_name: named.object.clone(),
            other_columns: is_unread.then_some(search.columns),
            knows_dependents: inventories.clone().count() == ProviderHistory::all(histories.history).len()
                && inventories.clone().all(|inventory| {
                    is_whole(inventory)
                        && !inventory.hidden_listings(recent_listings.iter(), lately).into_iter().any(is_hidden)
                }),
            unseen_database: named.database.clone().filter(|_| exact.is_none()),
            column,
            through,
        })
    }
}

/// The listings through which objects were read, from the month of a day on.
fn listings_read(history: &dyn History, span: Window, lately: NaiveDate) -> Result<BTreeSet<String>> {
    let mut listings = BTreeSet::new();
    for month in history.months(FactTable::Objects, span).into_iter().filter(|month| month.window().last >= lately) {
        let rows = history.columns(FactTable::Objects, month.window().clip(span), &[LISTINGS])?;
        mapped(&rows, LISTINGS, |set| listings.extend(ListingSet::members(set).map(str::to_owned)))?;
    }
    Ok(listings)
}

/// Each shared object that is or reads one of those `meant`, with the listings that hold it.
fn routes_to<'a>(inventory: &'a Inventory, meant: &[&ObjectName]) -> BTreeMap<String, BTreeSet<&'a str>> {
    let mut routes: BTreeMap<String, BTreeSet<&str>> = BTreeMap::new();
    for listing in inventory.live_listings() {
        for shared in inventory.share_of(listing).into_iter().flat_map(|(_, share)| share.grants.keys()) {
            if inventory.behind(shared).keys().any(|name| meant.contains(name)) {
                routes.entry(shared.short()).or_default().insert(&listing.global_name);
            }
        }
    }
    routes
}

/// Goes through history a month at a time, and gathers who read some objects.
struct ReaderSearch<'a> {
    history: &'a dyn History,
    span: Window,
    entities: &'a EntityIndex<'a>,
    reads: BTreeMap<ConsumerKey, ConsumerReads>,
    /// Every column that anyone read, of an object whose column was asked for.
    columns: BTreeSet<String>,
}

#[derive(Default)]
struct ConsumerReads {
    /// In no order.
    days: Vec<NaiveDate>,
    objects: BTreeSet<String>,
}

impl ReaderSearch<'_> {
    /// Adds the reads of an object, or of one column of it, through the sets of listings that `counts`.
    fn add(&mut self, object: &str, column: Option<&str>, counts: impl Fn(&str) -> bool) -> Result<()> {
        let (table, subject) =
            if column.is_some() { (FactTable::Columns, COLUMN) } else { (FactTable::Objects, OBJECT) };
        let (history, span) = (self.history, self.span);
        let of_month = |month: Month| -> Result<DataFrame> {
            let rows = history.stored_rows(table, month.window().clip(span))?;
            Ok(rows.filter(&rows.column(OBJECT)?.str()?.equal(object))?)
        };
        // Two at a time, as a month of wide tables is large.
        for rows in history
            .months(table, span)
            .chunks(2)
            .flat_map(|two| two.par_iter().copied().map(of_month).collect::<Vec<_>>())
        {
            let rows = rows?;
            let is_wanted = mapped(&rows, subject, |read| {
                let Some(column) = column else { return true };
                self.columns.extend(column_sets::members(read).map(str::to_owned));
                column_sets::members(read).any(|read| is_same_column(column, read))
            })?;
            let reads =
                izip!(texts(&rows, ACCOUNT)?, dates(&rows, DATE)?, is_wanted, mapped(&rows, LISTINGS, &counts)?);
            let reads = reads.filter(|(.., is_wanted, counts)| *is_wanted && *counts);
            for (account, own) in &reads.chunk_by(|(account, ..)| *account) {
                let Some(account) = self.entities.find_account(account) else { continue };
                let Some(consumer) = self.entities.accounts[account].consumer else { continue };
                let reads = self.reads.entry(consumer).or_default();
                reads.days.extend(own.map(|(_, day, ..)| day));
                if !reads.objects.contains(object) {
                    reads.objects.insert(object.to_owned());
                }
            }
        }
        Ok(())
    }

    /// The latest reader first.
    fn consumers(&mut self, four_weeks: Window) -> Vec<AffectedConsumer> {
        for ConsumerReads { days, .. } in self.reads.values_mut() {
            days.sort();
            days.dedup();
        }
        let consumers = self.reads.iter().map(|(&consumer, ConsumerReads { days, objects })| AffectedConsumer {
            consumer: self.entities.consumers[consumer].clone(),
            last_read: days.last().copied().unwrap_or_default(),
            longest_wait: days.iter().tuple_windows().map(|(day, next)| (*next - *day).num_days()).max().unwrap_or(0),
            days_28d: days.iter().filter(|day| four_weeks.contains(**day)).count() as u64,
            days: days.len() as u64,
            objects: objects.clone(),
        });
        consumers
            .sorted_by_cached_key(|reader| (Reverse((reader.last_read, reader.days)), reader.consumer.clone()))
            .collect()
    }
}

fn is_same_column(one: &str, other: &str) -> bool {
    one.to_uppercase() == other.to_uppercase()
}

fn is_whole(inventory: &Inventory) -> bool {
    inventory.listings.is_ok()
        && inventory
            .live_listings()
            .all(|listing| inventory.share_of(listing).is_some_and(|(_, share)| share.gaps.is_empty()))
        && inventory.objects.values().all(|object| object.reads.is_ok())
}

#[cfg(test)]
mod tests {
    use super::Impact;
    use crate::analysis::Analysis;
    use crate::analysis::test_provider::{TODAY, TestShare};
    use crate::facts::test_history::day;

    #[test]
    fn dropping_a_base_table_hurts_the_readers_of_the_views_over_it() {
        let share = TestShare::new();
        let today = day(TODAY);
        let inputs = share.inputs();
        let analysis = Analysis::new(&share.history, &inputs, today);
        let histories = analysis.histories().unwrap();
        let impact = Impact::of("db.raw.t", None, histories, histories.data_window().unwrap()).unwrap();
        assert_eq!((impact.object.as_str(), impact.knows_dependents), ("DB.RAW.T", true));
        assert_eq!(Vec::from_iter(impact.through), ["PUB.V"]);
        let readers = impact.readers.iter().map(|reader| (reader.last_read, reader.days_28d, reader.days));
        assert_eq!(Vec::from_iter(readers), [(today, 28, 31 + 28 + 16)]);
    }
}
