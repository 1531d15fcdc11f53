//! Usage as one row for each consumer and day, and for each consumer, product and day.

use polars::prelude::*;

use crate::analysis::context::entities::{CONSUMER, EntityIndex, PRODUCT};
use crate::facts::column::{DATE, QUERIES};
use crate::support::error::Result;

pub(super) struct Activity {
    pub by_consumer: DataFrame,
    pub by_product: DataFrame,
}

impl Activity {
    /// From some days' usage rows.
    pub fn of(usage: &DataFrame, entities: &EntityIndex<'_>) -> Result<Self> {
        let daily = |rows: LazyFrame, keys: &[Expr]| rows.group_by(keys).agg([col(QUERIES).sum()]).collect();
        Ok(Self {
            by_product: daily(entities.by_product(usage)?, &[col(CONSUMER), col(PRODUCT), col(DATE)])?,
            by_consumer: daily(entities.by_consumer(usage)?, &[col(CONSUMER), col(DATE)])?,
        })
    }
}
