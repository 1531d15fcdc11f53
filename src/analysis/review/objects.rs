//! The objects that were read in a period, and those that were read before it and not in it.

use std::cmp::Reverse;
use std::collections::HashMap;

use chrono::NaiveDate;
use itertools::{Itertools, izip};
use polars::prelude::*;

use super::usage::ComparedDays;
use crate::analysis::context::entities::{CONSUMER, EntityIndex, PRODUCT};
use crate::analysis::context::keys::{ProductKey, keys_in};
use crate::analysis::record::record;
use crate::analysis::usage::objects::last_reads;
use crate::domain::Window;
use crate::facts::column::{OBJECT, QUERIES};
use crate::facts::frames::{counts, texts};
use crate::facts::{FactTable, History};
use crate::support::error::Result;

record! {
    pub struct PeriodObject {
        /// The product that the object was read through.
        pub product: String,
        /// `SCHEMA.NAME`.
        pub object: String,
        /// Consumers that read it in the period.
        pub consumers: u64,
        /// Distinct queries that read it.
        pub queries: u64,
        /// Consumers that read it in the period before. Null if no day of that was read.
        pub previous_consumers: Option<u64>,
        /// Its last read up to the period's end.
        pub last_read: NaiveDate,
    }
}

/// Those that reach most consumers first, and so the unused ones last.
pub(super) fn objects(
    history: &dyn History,
    entities: &mut EntityIndex<'_>,
    days: ComparedDays,
) -> Result<Vec<PeriodObject>> {
    let current = reach(history, entities, days.current)?;
    let previous = days.previous.map(|previous| reach(history, entities, previous)).transpose()?;
    let row = |([product, object, _], last_read): ([String; 3], NaiveDate)| {
        let key = (product, object);
        let (consumers, queries) = current.get(&key).copied().unwrap_or_default();
        let previous_consumers =
            previous.as_ref().map(|previous| previous.get(&key).map_or(0, |(consumers, _)| *consumers));
        PeriodObject { product: key.0, object: key.1, consumers, queries, previous_consumers, last_read }
    };
    let known = last_reads(FactTable::Objects, history, entities, Window::through(days.current.last))?;
    Ok(known.into_iter().map(row).sorted_by_key(|row| Reverse((row.consumers, row.queries, row.last_read))).collect())
}

/// Consumers and queries, by product and object.
fn reach(
    history: &dyn History,
    entities: &mut EntityIndex<'_>,
    days: Window,
) -> Result<HashMap<(String, String), (u64, u64)>> {
    let rows = entities.encode(&history.rows(FactTable::Objects, days)?)?;
    let reach = entities.by_product(rows)?.group_by([PRODUCT, OBJECT].map(col));
    let reach = reach.agg([col(CONSUMER).n_unique(), col(QUERIES).sum()]).collect()?;
    let keys = izip!(keys_in::<ProductKey>(&reach, PRODUCT)?, texts(&reach, OBJECT)?);
    let keys = keys.map(|(product, object)| (entities.products[product].clone(), object.to_owned()));
    Ok(keys.zip(izip!(counts(&reach, CONSUMER)?, counts(&reach, QUERIES)?)).collect())
}
