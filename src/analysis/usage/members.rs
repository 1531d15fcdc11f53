//! The consumers behind a figure of any days, for the list that it leads to.

use std::collections::BTreeSet;

use polars::prelude::*;

use super::comparison::{Change, Comparison};
use super::histories::{Histories, Usage};
use super::sales::{self, Sales};
use crate::analysis::context::consumer_windows::ConsumerWindows;
use crate::analysis::context::entities::{CONSUMER, PRODUCT};
use crate::analysis::context::keys::{ConsumerKey, keys_in};
use crate::domain::Window;
use crate::facts::column::{COLUMN, OBJECT, QUERY_TYPE};
use crate::facts::frames::mapped;
use crate::facts::{FactTable, column_sets};
use crate::support::error::Result;

/// Each consumer's use on some days against that on others: of all products, and then of each.
#[derive(Default)]
pub(crate) struct Changes(Vec<Vec<Change>>);

impl Changes {
    /// By the index of a consumer, and that of one of [their uses](crate::analysis::Consumer::uses).
    pub fn of(&self, consumer: usize, usage: usize) -> Change {
        self.0.get(consumer).and_then(|own| own.get(usage)).copied().unwrap_or_default()
    }
}

/// What a query may have read, or have been.
#[derive(Clone, Copy)]
pub(crate) enum Read<'a> {
    Object(&'a str),
    Column {
        object: &'a str,
        column: &'a str,
    },
    /// Empty where Snowflake gave none.
    QueryType(&'a str),
}

impl Histories<'_> {
    pub(crate) fn changes(&self, [days, days_before]: [Window; 2]) -> Changes {
        let Some(Usage { data_window, population }) = &self.usage else { return Changes::default() };
        let windows = ConsumerWindows::new(&self.entities, data_window);
        let changes = |histories| Comparison::of(histories, vec![days_before, days], data_window).changes(&windows);
        let products = changes(&population.products);
        let own = changes(&population.consumers).into_iter().zip(&population.products_of);
        Changes(own.map(|(overall, own)| [&[overall], &products[own.clone()]].concat()).collect())
    }

    pub(crate) fn sales(&self, product: &str, days: Window) -> Result<Sales> {
        Ok(sales::by_product(self, days)?.into_iter().find(|sales| sales.product == product).unwrap_or_default())
    }

    /// The ids of those who did, through one product or through any.
    pub(crate) fn who_read(&self, read: Read<'_>, product: Option<&str>, days: Window) -> Result<BTreeSet<String>> {
        let (table, key, wanted) = match read {
            Read::Object(object) => (FactTable::Objects, OBJECT, object.to_owned()),
            Read::Column { object, .. } => (FactTable::Columns, OBJECT, object.to_owned()),
            Read::QueryType(name) => (FactTable::Types, QUERY_TYPE, name.to_uppercase()),
        };
        let mut ids = BTreeSet::new();
        for month in self.history.months(table, days) {
            let rows = self.history.stored_rows(table, month.window().clip(days))?;
            let mut rows = rows.lazy().filter(col(key).eq(lit(wanted.as_str()))).collect()?;
            if let Read::Column { column, .. } = read {
                let has_it = mapped(&rows, COLUMN, |set| column_sets::members(set).any(|own| own == column))?;
                rows = rows.filter(&BooleanChunked::from_slice("".into(), &has_it))?;
            }
            let readers = match product.map(|name| self.entities.products.find(name)) {
                None => self.entities.by_consumer(&rows)?,
                Some(Some(key)) => self.entities.by_product(&rows)?.filter(col(PRODUCT).eq(lit(key.0))),
                Some(None) => break,
            };
            let readers = readers.group_by([col(CONSUMER)]).agg([len()]).collect()?;
            ids.extend(
                keys_in::<ConsumerKey>(&readers, CONSUMER)?.into_iter().map(|key| self.entities.consumers[key].clone()),
            );
        }
        Ok(ids)
    }
}
