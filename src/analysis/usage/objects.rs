//! What consumers read in a window of days: objects, columns and kinds of query.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use chrono::{Datelike, NaiveDate};
use itertools::{Itertools, izip};
use polars::prelude::*;

use super::histories::{Histories, ObjectDays};
use crate::analysis::context::entities::{CONSUMER, EntityIndex, PRODUCT};
use crate::analysis::context::keys::{ProductKey, keys_in};
use crate::domain::{ListingSet, Window};
use crate::facts::column::{COLUMN, DATE, LISTINGS, OBJECT, QUERIES, QUERY_TYPE};
use crate::facts::frames::{counts, dates, mapped, texts};
use crate::facts::{FactTable, column_sets};
use crate::support::error::Result;
use crate::support::interner::Interner;

/// The reads of one object, or of one of its columns, through one product.
#[derive(Clone, Debug)]
pub struct ObjectUse {
    pub product: String,
    /// `SCHEMA.NAME`.
    pub object: String,
    /// Empty for the whole object.
    pub column: String,
    pub consumers: u64,
    pub queries: u64,
}

/// The same with its first and its last read, for all that was ever read.
#[derive(Clone, Debug)]
pub struct KnownObject {
    pub reads: ObjectUse,
    pub first_read: NaiveDate,
    pub last_read: NaiveDate,
}

#[derive(Clone, Debug)]
pub struct QueryType {
    /// `None` for apps, and for files without the column.
    pub name: Option<String>,
    pub consumers: u64,
    pub queries: u64,
}

impl ObjectUse {
    fn new(product: &str, object: &str, consumers: u64, queries: u64) -> Self {
        Self { product: product.to_owned(), object: object.to_owned(), column: String::new(), consumers, queries }
    }
}

fn most_read_first(mut reads: Vec<ObjectUse>) -> Vec<ObjectUse> {
    fn order(read: &ObjectUse) -> impl Ord {
        (Reverse((read.consumers, read.queries)), &read.product, &read.object, &read.column)
    }
    reads.sort_unstable_by(|one, other| order(one).cmp(&order(other)));
    reads
}

/// The objects that were read in a window.
pub(crate) fn objects(Histories { history, entities, .. }: &Histories<'_>, window: Window) -> Result<Vec<ObjectUse>> {
    let rows = entities.by_product(&history.rows(FactTable::Objects, window)?)?;
    let rows =
        rows.group_by([PRODUCT, OBJECT].map(col)).agg([col(CONSUMER).n_unique(), col(QUERIES).sum()]).collect()?;
    let rows = izip!(
        keys_in::<ProductKey>(&rows, PRODUCT)?,
        texts(&rows, OBJECT)?,
        counts(&rows, CONSUMER)?,
        counts(&rows, QUERIES)?
    );
    let reads = rows.map(|(product, object, consumers, queries)| {
        ObjectUse::new(&entities.products[product], object, consumers, queries)
    });
    Ok(most_read_first(reads.collect()))
}

/// The commonest first.
pub(crate) fn query_types(
    Histories { history, entities, .. }: &Histories<'_>,
    window: Window,
) -> Result<Vec<QueryType>> {
    let rows = entities.by_consumer(&history.rows(FactTable::Types, window)?)?;
    let rows = rows.group_by([col(QUERY_TYPE)]).agg([col(CONSUMER).n_unique(), col(QUERIES).sum()]).collect()?;
    let types = izip!(texts(&rows, QUERY_TYPE)?, counts(&rows, CONSUMER)?, counts(&rows, QUERIES)?).map(
        |(name, consumers, queries)| {
            // Types are stored in upper case, and this is the one that Snowflake writes in lower.
            QueryType { name: (!name.is_empty()).then(|| name.replace("<REDACTED>", "<redacted>")), consumers, queries }
        },
    );
    Ok(types.sorted_by_cached_key(|kind| (Reverse(kind.queries), kind.name.clone())).collect())
}

/// The reads of one column through one product.
#[derive(Default)]
struct ColumnReach {
    last_consumer: Option<u64>,
    consumers: u64,
    queries: u64,
}

/// The columns that were read in a window.
pub(crate) fn columns(Histories { history, entities, .. }: &Histories<'_>, window: Window) -> Result<Vec<ObjectUse>> {
    let (rows, sets) = column_sets::numbered(&history.stored_rows(FactTable::Columns, window)?)?;
    let keys = [PRODUCT, OBJECT, CONSUMER, COLUMN].map(col);
    let reads = entities.by_product(&rows)?.group_by(&keys).agg([col(QUERIES).sum()]);
    // A consumer's sets stand together, so each column only has to remember the last consumer who read it.
    let reads = reads.sort([PRODUCT, OBJECT, CONSUMER], Default::default()).collect()?;
    let objects = counts(&reads, PRODUCT)?.into_iter().zip(texts(&reads, OBJECT)?);
    let reads = objects.zip(izip!(counts(&reads, CONSUMER)?, counts(&reads, COLUMN)?, counts(&reads, QUERIES)?));

    let mut found = Vec::new();
    for ((product, object), reads) in &reads.chunk_by(|(object, _)| *object) {
        let mut columns = foldhash::HashMap::<&str, ColumnReach>::default();
        for (_, (consumer, set, queries)) in reads {
            for column in column_sets::members(&sets[set as u32]) {
                let reach = columns.entry(column).or_default();
                reach.consumers += u64::from(reach.last_consumer.replace(consumer) != Some(consumer));
                reach.queries += queries;
            }
        }
        found.extend(columns.into_iter().map(|(column, reach)| ObjectUse {
            column: column.to_owned(),
            ..ObjectUse::new(&entities.products[ProductKey(product as u32)], object, reach.consumers, reach.queries)
        }));
    }
    Ok(most_read_first(found))
}

/// Dates each last read up to a day, and adds all else in `table` that was read by then, the latest first.
pub(crate) fn with_last_reads(
    reads: Vec<ObjectUse>,
    table: FactTable,
    histories: &Histories<'_>,
    through: NaiveDate,
) -> Result<Vec<KnownObject>> {
    let mut days_read = match table {
        FactTable::Columns => days_of_columns(histories, Window::through(through))?,
        _ => days_of_objects(histories, through)?,
    };
    let dated = |reads: ObjectUse| {
        let days = days_read.remove(&[&reads.product, &reads.object, &reads.column].map(String::clone))?;
        Some(KnownObject { reads, first_read: days.first, last_read: days.last })
    };
    let mut known = reads.into_iter().filter_map(dated).collect_vec();
    for ([product, object, column], days) in days_read.into_iter().sorted_by_key(|(_, days)| Reverse(days.last)) {
        known.push(KnownObject {
            reads: ObjectUse { product, object, column, consumers: 0, queries: 0 },
            first_read: days.first,
            last_read: days.last,
        });
    }
    Ok(known)
}

pub(crate) fn all_days<'a>(histories: &'a Histories<'_>) -> Result<&'a ObjectDays> {
    histories.object_days.get_or_try_init(|| all_days_of_objects(histories))
}

fn all_days_of_objects(Histories { history, entities, today, .. }: &Histories<'_>) -> Result<ObjectDays> {
    let mut all = ObjectDays::new();
    for month in history.months(FactTable::Objects, Window::through(*today)) {
        let rows = history.columns(
            FactTable::Objects,
            month.window().clip(Window::through(*today)),
            &[LISTINGS, OBJECT, DATE],
        )?;
        let (mut sets, mut objects) = (Interner::<String>::default(), Interner::<String>::default());
        let keys =
            mapped(&rows, LISTINGS, |set| sets.id(set.to_owned()))?
                .into_iter()
                .zip(mapped(&rows, OBJECT, |object| objects.id(object.to_owned()))?);
        // A bit for each day of the month.
        let mut read = foldhash::HashMap::<_, u32>::default();
        keys.zip(dates(&rows, DATE)?).for_each(|(key, day)| *read.entry(key).or_default() |= 1 << day.day0());
        for ((set, object), days) in read {
            for listing in ListingSet::members(&sets[set]) {
                let own = all.entry([entities.product_name(listing), &objects[object]].map(str::to_owned)).or_default();
                own.extend(month.window().days().filter(|day| days >> day.day0() & 1 == 1));
            }
        }
    }
    for days in all.values_mut() {
        days.sort_unstable();
        days.dedup();
    }
    Ok(all)
}

/// The same as for columns, with an empty column.
fn days_of_objects(histories: &Histories<'_>, through: NaiveDate) -> Result<BTreeMap<[String; 3], Window>> {
    let all = all_days(histories)?;
    let so_far = |([product, object], days): (&[String; 2], &Vec<NaiveDate>)| {
        let last = days[..days.partition_point(|day| *day <= through)].last()?;
        Some(([product.clone(), object.clone(), String::new()], Window::new(days[0], *last)))
    };
    Ok(all.iter().filter_map(so_far).collect())
}

/// The first and the last day of each, by product, object and column.
fn days_of_columns(
    Histories { history, entities, .. }: &Histories<'_>,
    days: Window,
) -> Result<BTreeMap<[String; 3], Window>> {
    const FIRST: &str = "first";
    let mut by_object = foldhash::HashMap::default();
    for month in history.months(FactTable::Columns, days) {
        let rows = history.stored_rows(FactTable::Columns, month.window().clip(days))?;
        let (rows, sets) = column_sets::numbered(&rows)?;
        let reads = rows
            .lazy()
            .group_by([LISTINGS, OBJECT, COLUMN].map(col))
            .agg([col(DATE).min().alias(FIRST), col(DATE).max()])
            .collect()?;
        for (listings, object, set, first, last) in izip!(
            texts(&reads, LISTINGS)?,
            texts(&reads, OBJECT)?,
            counts(&reads, COLUMN)?,
            dates(&reads, FIRST)?,
            dates(&reads, DATE)?
        ) {
            for listing in ListingSet::members(listings) {
                let of_object: &mut foldhash::HashMap<String, Window> =
                    by_object.entry([entities.product_name(listing), object].map(str::to_owned)).or_default();
                for column in column_sets::members(&sets[set as u32]) {
                    match of_object.get_mut(column) {
                        Some(days) => *days = Window::new(first.min(days.first), last.max(days.last)),
                        None => drop(of_object.insert(column.to_owned(), Window::new(first, last))),
                    }
                }
            }
        }
    }
    let each = by_object.into_iter().flat_map(|([product, object], columns)| {
        columns.into_iter().map(move |(column, day)| ([product.clone(), object.clone(), column], day))
    });
    Ok(each.collect())
}

/// The tables and views that the listings share and that no stored query names, each with its product.
pub(crate) fn never_read(known: &[KnownObject], entities: &EntityIndex<'_>) -> Vec<(String, String)> {
    let mut shared = BTreeSet::new();
    for inventory in entities.inputs.all_inventories() {
        for listing in inventory.live_listings() {
            let names = inventory.share_of(listing).into_iter().flat_map(|(_, share)| share.grants.keys());
            let tables =
                names.filter(|name| inventory.objects.get(*name).is_some_and(|object| object.kind_in_sql().is_some()));
            shared.extend(tables.map(|name| (entities.product_name(&listing.global_name).to_owned(), name.short())));
        }
    }
    for KnownObject { reads, .. } in known {
        shared.remove(&(reads.product.clone(), reads.object.clone()));
    }
    shared.into_iter().collect()
}
