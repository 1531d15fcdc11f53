//! What consumers use: objects, columns and kinds of query, over the last 28 days.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use chrono::NaiveDate;
use itertools::{Itertools, izip};
use polars::prelude::*;

use crate::analysis::context::data_window::DataWindow;
use crate::analysis::context::entities::{CONSUMER, EntityIndex, PRODUCT};
use crate::analysis::context::keys::ProductKey;
use crate::analysis::record::record;
use crate::domain::{ListingSet, Period, Window};
use crate::facts::column::{COLUMN, DATE, LISTINGS, OBJECT, QUERIES, QUERY_TYPE};
use crate::facts::frames::{counts, dates, texts};
use crate::facts::{FactTable, History, column_sets};
use crate::support::error::Result;

record! {
    pub struct ObjectRow {
        /// The product that the object was read through.
        pub product: String,
        /// `SCHEMA.NAME`, so regional copies are one object.
        pub object: String,
        /// Consumers that read it in the 28 days.
        pub consumers_28d: u64,
        /// Distinct queries that read it.
        pub queries_28d: u64,
        /// The last day on which anyone read it, in all stored history.
        pub last_read: Option<NaiveDate>,
    }
}

record! {
    pub struct ColumnRow {
        /// The product that the column was read through.
        pub product: String,
        /// `SCHEMA.NAME`.
        pub object: String,
        /// The column's name.
        pub column: String,
        /// Consumers that read it in the 28 days.
        pub consumers_28d: u64,
        /// Distinct queries that read it.
        pub queries_28d: u64,
        /// The last day on which anyone read it, in all stored history.
        pub last_read: Option<NaiveDate>,
    }
}

record! {
    pub struct QueryTypeRow {
        /// As Snowflake names it, such as `SELECT`. Null for apps and for files without the column.
        pub query_type: Option<String>,
        /// Consumers that ran one in the 28 days.
        pub consumers_28d: u64,
        /// Distinct queries of this type.
        pub queries_28d: u64,
    }
}

/// What was read in the 28 days. Those that reach most consumers come first.
#[derive(Default)]
pub(crate) struct ObjectUse {
    pub objects: Vec<ObjectRow>,
    pub columns: Vec<ColumnRow>,
    pub query_types: Vec<QueryTypeRow>,
}

pub(crate) fn object_use(
    history: &dyn History,
    entities: &mut EntityIndex<'_>,
    data_window: &DataWindow,
) -> Result<ObjectUse> {
    let mut found = ObjectUse::default();

    let window = data_window.window(Period::FourWeeks);
    let mut reach = |table: FactTable, keys: &[&str]| -> Result<DataFrame> {
        let mut rows = entities.encode(&history.rows(table, window)?)?;
        if keys.contains(&PRODUCT) {
            rows = entities.by_product(rows)?;
        }
        let keys: Vec<Expr> = keys.iter().map(|&key| col(key)).collect();
        Ok(rows.group_by(keys).agg([col(CONSUMER).n_unique(), col(QUERIES).sum()]).collect()?)
    };
    let objects = reach(FactTable::Objects, &[PRODUCT, OBJECT])?;
    let types = reach(FactTable::Types, &[QUERY_TYPE])?;

    found.objects = izip!(
        counts(&objects, PRODUCT)?,
        texts(&objects, OBJECT)?,
        counts(&objects, CONSUMER)?,
        counts(&objects, QUERIES)?
    )
    .map(|(id, object, consumers_28d, queries_28d)| ObjectRow {
        product: entities.products[ProductKey(id as u32)].clone(),
        object: object.to_owned(),
        consumers_28d,
        queries_28d,
        last_read: None,
    })
    .collect();
    found.objects.sort_by_cached_key(|row| {
        (Reverse((row.consumers_28d, row.queries_28d)), row.product.clone(), row.object.clone())
    });

    found.columns = column_use(history, entities, window)?;

    found.query_types = izip!(texts(&types, QUERY_TYPE)?, counts(&types, CONSUMER)?, counts(&types, QUERIES)?)
        .map(|(name, consumers_28d, queries_28d)| QueryTypeRow {
            // Types are stored in upper case, and this is the one that Snowflake writes in lower.
            query_type: (!name.is_empty()).then(|| name.replace("<REDACTED>", "<redacted>")),
            consumers_28d,
            queries_28d,
        })
        .collect();
    found.query_types.sort_by_cached_key(|row| (Reverse(row.queries_28d), row.query_type.clone()));
    Ok(found)
}

/// The reads of one column through one product.
#[derive(Default)]
struct ColumnReach {
    last_consumer: Option<u64>,
    consumers: u64,
    queries: u64,
}

fn column_use(history: &dyn History, entities: &mut EntityIndex<'_>, window: Window) -> Result<Vec<ColumnRow>> {
    let (rows, sets) = column_sets::numbered(&history.stored_rows(FactTable::Columns, window)?)?;
    let rows = entities.encode(&rows)?;
    let keys = [PRODUCT, OBJECT, CONSUMER, COLUMN].map(col);
    let reads = entities.by_product(rows)?.group_by(&keys).agg([col(QUERIES).sum()]);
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
        found.extend(columns.into_iter().map(|(column, reach)| ColumnRow {
            product: entities.products[ProductKey(product as u32)].clone(),
            object: object.to_owned(),
            column: column.to_owned(),
            consumers_28d: reach.consumers,
            queries_28d: reach.queries,
            last_read: None,
        }));
    }
    fn order(row: &ColumnRow) -> impl Ord {
        (Reverse((row.consumers_28d, row.queries_28d)), &row.product, &row.object, &row.column)
    }
    found.sort_unstable_by(|one, other| order(one).cmp(&order(other)));
    Ok(found)
}

impl ObjectUse {
    /// Dates each row's last read, and adds a row for all that was read only outside the 28 days, the latest first.
    pub fn add_last_reads(
        &mut self,
        history: &dyn History,
        entities: &EntityIndex<'_>,
        data_window: &DataWindow,
    ) -> Result<()> {
        let mut objects = last_reads(FactTable::Objects, history, entities, data_window.span)?;
        for row in &mut self.objects {
            row.last_read = objects.remove(&[row.product.clone(), row.object.clone(), String::new()]);
        }
        let unread = objects.into_iter().sorted_by_key(|(_, day)| Reverse(*day));
        self.objects.extend(unread.map(|([product, object, _], day)| ObjectRow {
            product,
            object,
            consumers_28d: 0,
            queries_28d: 0,
            last_read: Some(day),
        }));

        let mut columns = last_reads(FactTable::Columns, history, entities, data_window.span)?;
        for row in &mut self.columns {
            row.last_read = columns.remove(&[row.product.clone(), row.object.clone(), row.column.clone()]);
        }
        let unread = columns.into_iter().sorted_by_key(|(_, day)| Reverse(*day));
        self.columns.extend(unread.map(|([product, object, column], day)| ColumnRow {
            product,
            object,
            column,
            consumers_28d: 0,
            queries_28d: 0,
            last_read: Some(day),
        }));
        Ok(())
    }
}

/// By product, object and column. The column is empty for the table of objects.
pub(crate) fn last_reads(
    table: FactTable,
    history: &dyn History,
    entities: &EntityIndex<'_>,
    days: Window,
) -> Result<BTreeMap<[String; 3], NaiveDate>> {
    let mut by_object = foldhash::HashMap::default();
    for month in history.months(table, days) {
        let mut rows = history.stored_rows(table, month.window().clip(days))?;
        if table != FactTable::Columns {
            rows.with_column(Column::new(COLUMN.into(), vec![""; rows.height()]))?;
        }
        let (rows, sets) = column_sets::numbered(&rows)?;
        let reads = rows.lazy().group_by([LISTINGS, OBJECT, COLUMN].map(col)).agg([col(DATE).max()]).collect()?;
        for (listings, object, set, day) in
            izip!(texts(&reads, LISTINGS)?, texts(&reads, OBJECT)?, counts(&reads, COLUMN)?, dates(&reads, DATE)?)
        {
            for listing in ListingSet::members(listings) {
                let of_object: &mut foldhash::HashMap<String, NaiveDate> =
                    by_object.entry([entities.product_name(listing), object].map(str::to_owned)).or_default();
                for column in column_sets::members(&sets[set as u32]) {
                    match of_object.get_mut(column) {
                        Some(newest) => *newest = day.max(*newest),
                        None => drop(of_object.insert(column.to_owned(), day)),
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
