//! The tables of use that cover all stored days.

use super::record::columns;
use crate::analysis::daily::{DailyActivity, DailyProduct, DailyUsage, MonthlyReads};

columns!(DailyUsage, |row| {
    /// The day, in UTC.
    date: row.date,
    /// As in `consumers`.
    consumer: &row.consumer,
    /// Distinct queries.
    queries: row.queries,
    /// Whether the day is after the settled day, so that more rows may come.
    provisional: row.is_provisional,
});

columns!(DailyActivity, |row| {
    /// The day, in UTC. Every day that was read has a row.
    date: row.date,
    /// Consumers with a query.
    active_consumers: row.active_consumers,
    /// Distinct queries.
    queries: row.queries,
    /// Whether the day is after the settled day.
    provisional: row.is_provisional,
});

columns!(DailyProduct, |row| {
    /// The day, in UTC. From a product's first month on, every day that was read has a row.
    date: row.date,
    /// As in `adoption`.
    product: &row.product,
    /// Consumers with a query on it.
    active_consumers: row.active_consumers,
    /// Distinct queries on it.
    queries: row.queries,
    /// Whether the day is after the settled day.
    provisional: row.is_provisional,
});

columns!(MonthlyReads, |row| {
    /// `YYYY-MM`. The newest month includes its provisional days.
    month: row.month,
    /// As in `consumers`.
    consumer: &row.consumer,
    /// As in `adoption`.
    product: &row.product,
    /// `SCHEMA.NAME`.
    object: &row.object,
    /// Distinct queries that read it.
    queries: row.queries,
});
