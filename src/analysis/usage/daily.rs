//! The tables that cover all of history. Each is handed over a month at a time, oldest first.

use std::collections::HashMap;

use chrono::NaiveDate;
use itertools::{Itertools, izip};
use polars::prelude::*;

use super::activity::Activity;
use crate::analysis::context::data_window::{DataWindow, ProviderGap};
use crate::analysis::context::entities::{CONSUMER, EntityIndex, PRODUCT};
use crate::analysis::context::inputs::Inputs;
use crate::analysis::context::keys::{ConsumerKey, ProductKey, keys_in};
use crate::domain::{Month, View, Window};
use crate::facts::column::{DATE, OBJECT, QUERIES};
use crate::facts::frames::{counts, dates, texts};
use crate::facts::{FactTable, History};
use crate::support::error::Result;

pub struct DailyUsage {
    pub date: NaiveDate,
    pub consumer: String,
    pub queries: u64,
    /// Whether the day is after the settled day.
    pub is_provisional: bool,
}

pub struct DailyActivity {
    pub date: NaiveDate,
    pub active_consumers: u64,
    pub queries: u64,
    pub is_provisional: bool,
}

pub struct DailyProduct {
    pub date: NaiveDate,
    pub product: String,
    pub active_consumers: u64,
    pub queries: u64,
    pub is_provisional: bool,
}

/// One consumer's reads of one object in one month.
pub struct MonthlyReads {
    pub month: Month,
    pub consumer: String,
    pub product: String,
    pub object: String,
    pub queries: u64,
}

/// Takes one month's rows.
pub type Batches<'a, R> = &'a mut dyn FnMut(&[R]) -> Result<()>;

#[derive(Clone, Copy)]
pub struct Daily<'a> {
    pub history: &'a dyn History,
    pub inputs: &'a Inputs,
    pub today: NaiveDate,
    /// Only these days, or the months that they touch.
    pub within: Window,
}

impl Daily<'_> {
    pub fn usage(&self, emit: Batches<'_, DailyUsage>) -> Result<()> {
        self.each_month(FactTable::Usage, |usage, entities, data_window, _| {
            let frame = Activity::of(usage, entities)?.by_consumer;
            let rows = izip!(dates(&frame, DATE)?, keys_in::<ConsumerKey>(&frame, CONSUMER)?, counts(&frame, QUERIES)?);
            let rows =
                rows.map(|(date, consumer, queries)| (date, &entities.consumers[consumer], queries)).sorted_unstable();
            let row = |(date, consumer, queries): (_, &String, _)| DailyUsage {
                date,
                consumer: consumer.clone(),
                queries,
                is_provisional: date > data_window.settled,
            };
            emit(&rows.map(row).collect_vec())
        })
    }

    pub fn activity(&self, emit: Batches<'_, DailyActivity>) -> Result<()> {
        self.each_month(FactTable::Usage, |usage, entities, data_window, days| {
            let found =
                day_totals(Activity::of(usage, entities)?.by_consumer.lazy().with_column(lit(0).alias(PRODUCT)))?;
            let row = |date| {
                let (active_consumers, queries) =
                    found.get(&(date, ProductKey::default())).copied().unwrap_or_default();
                DailyActivity { date, active_consumers, queries, is_provisional: date > data_window.settled }
            };
            emit(&days.days().filter(|day| data_window.coverage.contains(*day)).map(row).collect_vec())
        })
    }

    pub fn products(&self, emit: Batches<'_, DailyProduct>) -> Result<()> {
        self.each_month(FactTable::Usage, |usage, entities, data_window, days| {
            let found = day_totals(Activity::of(usage, entities)?.by_product.lazy())?;
            let products = entities.products.iter().zip((0..).map(ProductKey)).sorted().collect_vec();
            let row = |(date, &(product, id)): (NaiveDate, &(&String, ProductKey))| {
                let (active_consumers, queries) = found.get(&(date, id)).copied().unwrap_or_default();
                DailyProduct {
                    date,
                    product: product.clone(),
                    active_consumers,
                    queries,
                    is_provisional: date > data_window.settled,
                }
            };
            emit(
                &days
                    .days()
                    .filter(|day| data_window.coverage.contains(*day))
                    .cartesian_product(&products)
                    .map(row)
                    .collect_vec(),
            )
        })
    }

    pub fn object_usage(&self, emit: Batches<'_, MonthlyReads>) -> Result<()> {
        self.each_month(FactTable::Objects, |objects, entities, _, days| {
            let frame = entities
                .by_product(objects)?
                .group_by([col(CONSUMER), col(PRODUCT), col(OBJECT)])
                .agg([col(QUERIES).sum()])
                .collect()?;
            let rows = izip!(
                keys_in::<ConsumerKey>(&frame, CONSUMER)?,
                keys_in::<ProductKey>(&frame, PRODUCT)?,
                texts(&frame, OBJECT)?,
                counts(&frame, QUERIES)?
            );
            let rows = rows.map(|(consumer, product, object, queries)| MonthlyReads {
                month: Month::of(days.first),
                consumer: entities.consumers[consumer].clone(),
                product: entities.products[product].clone(),
                object: object.to_owned(),
                queries,
            });
            emit(
                &rows
                    .sorted_by(|a, b| (&a.consumer, &a.product, &a.object).cmp(&(&b.consumer, &b.product, &b.object)))
                    .collect_vec(),
            )
        })
    }

    /// What the tables of these days lack because some provider was not read.
    pub(crate) fn provider_gaps(&self, days: Window) -> Vec<ProviderGap> {
        let views =
            [View::Access, View::Refresh].into_iter().filter_map(|view| DataWindow::of(self.history, view, self.today));
        views.flat_map(|view| view.provider_gaps(days.clip(Window::new(view.span.first, view.settled)))).collect()
    }

    /// It learns of accounts and listings month by month, so that a few days do not take all of history to answer.
    fn each_month(
        &self,
        table: FactTable,
        mut on_month: impl FnMut(&DataFrame, &EntityIndex<'_>, &DataWindow, Window) -> Result<()>,
    ) -> Result<()> {
        let Some(data_window) = DataWindow::of(self.history, View::Access, self.today) else { return Ok(()) };
        let mut entities = EntityIndex::load(self.history, self.inputs, self.today)?;
        for month in data_window.span.clip(self.within).months() {
            let whole = month.window().clip(data_window.span);
            let days = if table == FactTable::Objects { whole } else { whole.clip(self.within) };
            let rows = self.history.rows(table, days)?;
            entities.learn(&rows)?;
            on_month(&rows, &entities, &data_window, days)?;
        }
        Ok(())
    }
}

/// Active consumers and queries, by day and product id.
fn day_totals(rows: LazyFrame) -> Result<HashMap<(NaiveDate, ProductKey), (u64, u64)>> {
    let frame = rows.group_by([col(DATE), col(PRODUCT)]).agg([len(), col(QUERIES).sum()]).collect()?;
    let keys = dates(&frame, DATE)?.into_iter().zip(keys_in::<ProductKey>(&frame, PRODUCT)?);
    Ok(keys.zip(counts(&frame, "len")?.into_iter().zip(counts(&frame, QUERIES)?)).collect())
}
