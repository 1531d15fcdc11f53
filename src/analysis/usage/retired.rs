//! Use that went through a provider which the config no longer lists.
//!
//! Nothing is known of that use after the provider's last day, so its end is no silence and no fall. Whoever had such
//! use is judged on the listed providers alone, or stays as they were if they had stopped using those.

use std::collections::HashMap;

use chrono::NaiveDate;
use itertools::{Itertools, izip};
use polars::prelude::DataFrame;

use super::activity::Activity;
use super::history::{ListedUse, UsageHistories, UsageHistory};
use crate::analysis::context::entities::{CONSUMER, EntityIndex, PRODUCT};
use crate::analysis::context::keys::{ConsumerKey, ProductKey, keys_in};
use crate::domain::{View, Window, shifted};
use crate::facts::column::{DATE, QUERIES};
use crate::facts::frames::{counts, dates};
use crate::facts::{FactTable, History};
use crate::support::error::Result;

/// Use that had ended this long before the provider's last day was over, whatever became of the provider.
const IN_USE_DAYS: i64 = 120;
/// One who queried a listed provider this shortly before that day, or later, had not left it for the retired one.
const RECENT_DAYS: i64 = 7;

/// Gives [`ListedUse`] to each history that needs it.
pub(super) fn add_listed_use(
    histories: &mut UsageHistories,
    history: &dyn History,
    entities: &EntityIndex<'_>,
    span: Window,
) -> Result<()> {
    let (retired, listed): (Vec<_>, Vec<_>) = history.providers().into_iter().partition(|provider| provider.is_retired);
    for provider in &retired {
        let Some(last) = provider.history.coverage(View::Access).last().filter(|last| *last < span.last) else {
            continue;
        };
        for_each_day(provider.history, entities, Window::ending(last, IN_USE_DAYS), histories, |own, _, _| {
            let listed = own.listed.get_or_insert_with(|| {
                Box::new(ListedUse { after: last, history: UsageHistory::without_queries(own.consumer, own.product) })
            });
            listed.after = listed.after.min(last);
        })?;
    }
    if histories.values().all(|own| own.listed.is_none()) {
        return Ok(());
    }
    let mut listed_days = HashMap::<_, Vec<_>>::new();
    for provider in &listed {
        for_each_day(provider.history, entities, span, histories, |own, day, queries| {
            if own.listed.is_some() {
                listed_days
                    .entry((own.consumer, own.product))
                    .or_default()
                    .push((day, u32::try_from(queries).unwrap_or(u32::MAX)));
            }
        })?;
    }
    for (key, days) in listed_days {
        if let Some(listed) = histories.get_mut(&key).and_then(|own| own.listed.as_mut()) {
            listed.history.set_days(days);
        }
    }
    add_to_paid_use(histories, entities);
    Ok(())
}

/// A consumer's paid use is that of their paid products together.
fn add_to_paid_use(histories: &mut UsageHistories, entities: &EntityIndex<'_>) {
    let mixed = histories
        .values()
        .filter(|own| own.paid.is_some() && own.listed.is_some())
        .map(|own| own.consumer)
        .collect_vec();
    for consumer in mixed {
        let products = histories.range((consumer, None)..=(consumer, Some(ProductKey(u32::MAX)))).map(|(_, own)| own);
        let paid = products.filter(|own| own.product.is_some_and(|product| entities.is_paid(product))).collect_vec();
        let Some(after) = paid.iter().filter_map(|own| Some(own.listed.as_ref()?.after)).min() else { continue };
        let mut history = UsageHistory::without_queries(consumer, None);
        let parts = paid.into_iter().map(|own| own.listed.as_ref().map_or(own, |listed| &listed.history));
        history.set_days(parts.flat_map(|part| part.within(Window::through(NaiveDate::MAX))).collect());
        if let Some(paid) = histories.get_mut(&(consumer, None)).and_then(|own| own.paid.as_mut()) {
            paid.listed = Some(Box::new(ListedUse { after, history }));
        }
    }
}

impl ListedUse {
    /// Whether they still used a listed provider when the other was retired, or have since.
    pub fn goes_on(&self, visible: NaiveDate) -> bool {
        self.history.within(Window::new(shifted(self.after, -RECENT_DAYS), visible)).next().is_some()
    }
}

/// Calls `visit` with each day's queries through one provider, for each consumer and for each of their products.
fn for_each_day(
    provider: &dyn History,
    entities: &EntityIndex<'_>,
    days: Window,
    histories: &mut UsageHistories,
    mut visit: impl FnMut(&mut UsageHistory, NaiveDate, u64),
) -> Result<()> {
    let mut visit_rows = |rows: &DataFrame, products: Vec<Option<ProductKey>>| -> Result<()> {
        let consumers = keys_in::<ConsumerKey>(rows, CONSUMER)?;
        for (consumer, product, day, queries) in izip!(consumers, products, dates(rows, DATE)?, counts(rows, QUERIES)?)
        {
            if let Some(own) = histories.get_mut(&(consumer, product)) {
                visit(own, day, queries);
            }
        }
        Ok(())
    };
    for month in provider.months(FactTable::Usage, days) {
        let Activity { by_consumer, by_product } =
            Activity::of(&provider.rows(FactTable::Usage, month.window().clip(days))?, entities)?;
        visit_rows(&by_consumer, vec![None; by_consumer.height()])?;
        visit_rows(&by_product, keys_in(&by_product, PRODUCT)?.into_iter().map(Some).collect())?;
    }
    Ok(())
}
