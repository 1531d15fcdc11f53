//! What consumers read in a window of days: objects, columns and kinds of query.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use chrono::{Datelike, NaiveDate};
use itertools::{Itertools, izip};
use polars::prelude::*;

use super::histories::{Histories, ObjectDays};
use crate::analysis::context::entities::{CONSUMER, EntityIndex};
use crate::analysis::context::keys::{ConsumerKey, ProductKey};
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

fn most_read_first(mut reads: Vec<ObjectUse>) -> Vec<ObjectUse> {
    fn order(read: &ObjectUse) -> impl Ord {
        (Reverse((read.consumers, read.queries)), &read.product, &read.object, &read.column)
    }
    reads.sort_unstable_by(|one, other| order(one).cmp(&order(other)));
    reads
}

/// The objects that were read in a window.
pub(crate) fn objects(histories: &Histories<'_>, window: Window) -> Result<Vec<ObjectUse>> {
    uses(histories, FactTable::Objects, window)
}

/// The same for columns.
pub(crate) fn columns(histories: &Histories<'_>, window: Window) -> Result<Vec<ObjectUse>> {
    uses(histories, FactTable::Columns, window)
}

/// One consumer's reads of some columns of an object through a product. The texts are given by their numbers.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
struct ReadKey {
    product: ProductKey,
    object: u32,
    consumer: ConsumerKey,
    columns: u32,
}

/// The reads of one column through one product.
#[derive(Default)]
struct ColumnReach {
    last_consumer: Option<ConsumerKey>,
    consumers: u64,
    queries: u64,
}

fn uses(histories: &Histories<'_>, table: FactTable, window: Window) -> Result<Vec<ObjectUse>> {
    let (mut names, mut reads) = (Interner::default(), foldhash::HashMap::default());
    for month in histories.history.months(table, window) {
        let rows = histories.history.stored_rows(table, month.window().clip(window))?;
        add_reads(&mut reads, &mut names, &rows, &histories.entities)?;
    }
    // A consumer's sets stand together, so each column only has to remember the last consumer who read it.
    let reads = reads.into_iter().sorted_unstable().collect_vec();
    let mut found = Vec::new();
    for reads in reads.chunk_by(|(one, _), (next, _)| (one.product, one.object) == (next.product, next.object)) {
        let mut columns = foldhash::HashMap::<&str, ColumnReach>::default();
        for (read, queries) in reads {
            for column in column_sets::members(&names[read.columns]) {
                let reach = columns.entry(column).or_default();
                reach.consumers += u64::from(reach.last_consumer.replace(read.consumer) != Some(read.consumer));
                reach.queries += queries;
            }
        }
        let ReadKey { product, object, .. } = reads[0].0;
        found.extend(columns.into_iter().map(|(column, ColumnReach { consumers, queries, .. })| ObjectUse {
            product: histories.entities.products[product].clone(),
            object: names[object].clone(),
            column: column.to_owned(),
            consumers,
            queries,
        }));
    }
    Ok(most_read_first(found))
}

/// Rows without columns count as reads of the column that has no name. Those that are no consumer's are left out.
fn add_reads(
    reads: &mut foldhash::HashMap<ReadKey, u64>,
    names: &mut Interner<String>,
    rows: &DataFrame,
    entities: &EntityIndex<'_>,
) -> Result<()> {
    let mut products = Vec::new();
    let listings = mapped(rows, LISTINGS, |set| {
        products.push(entities.products_of(set).collect_vec());
        products.len() as u32 - 1
    })?;
    let objects = mapped(rows, OBJECT, |object| names.id(object.to_owned()))?;
    let columns = match rows.schema().contains(COLUMN) {
        true => mapped(rows, COLUMN, |set| names.id(set.to_owned()))?,
        false => vec![names.id(String::new()); rows.height()],
    };
    let each = izip!(entities.consumers_in(rows)?, listings, objects, columns).zip(counts(rows, QUERIES)?);
    let runs = each.coalesce(|run, next| if run.0 == next.0 { Ok((run.0, run.1 + next.1)) } else { Err((run, next)) });
    for ((consumer, listings, object, columns), queries) in runs {
        let Some(consumer) = consumer else { continue };
        for &product in &products[listings as usize] {
            *reads.entry(ReadKey { product, object, consumer, columns }).or_default() += queries;
        }
    }
    Ok(())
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
