//! The sheets of use in a period's workbook.

use super::record::columns;
use crate::analysis::{Movement, PeriodConsumer, PeriodObject, PeriodUse, Retention};

pub struct PeriodCohort<'a>(pub &'a Retention);

fn change(movement: Movement) -> &'static str {
    match movement {
        Movement::Lapsed => "left",
        Movement::FirstSeen => "new",
        Movement::Returned => "returned",
        Movement::Stayed => "stayed",
    }
}

columns!(PeriodUse, |row| {
    /// As in `adoption`. Null for all products together, where each consumer counts once.
    product: row.product.as_ref(),
    /// Consumers with a query in the period.
    active_consumers: row.totals.now.consumers,
    /// The same for the period before. Null if no day of it was read, as are the next five.
    previous_active_consumers: row.totals.previous().map(|before| before.consumers),
    /// Active now, and not in the period before. Null unless all of that was read.
    arrived: row.totals.arrived(),
    /// Those of them whose first query on record is in the period.
    new: row.totals.moved(Movement::FirstSeen),
    /// Active in the period before, and not now. Null, like `retention`, unless all of this period was read.
    left: row.totals.moved(Movement::Lapsed),
    /// The share of the period before's consumers who are still active, from 0 to 1.
    retention: row.totals.retention(),
    /// Distinct queries in the period before.
    previous_queries: row.totals.previous().map(|before| before.queries),
    /// Distinct queries in the period.
    queries: row.totals.now.queries,
});

columns!(PeriodConsumer, |row| {
    /// As in `consumers`.
    consumer: &row.id,
    /// As in `consumers`.
    name: &row.name,
    /// From the roster.
    owner: row.owner.as_ref(),
    /// `left` for one without a query in the period, who may still pay; `new`, `returned` or `stayed`. Null if no day of the period before was read, or if unread days hide which.
    change: row.movement.map(change),
    /// Distinct queries in the period.
    queries: row.queries,
    /// Distinct queries in the period before.
    previous_queries: row.previous_queries,
    /// Their first query on record.
    first_seen: row.first_seen,
    /// Their last query up to the period's end.
    last_seen: row.last_seen,
    /// That in force on the period's last day.
    annual_value: row.annual_value,
});

columns!(PeriodCohort<'_>, |row| {
    /// As in `adoption`.
    product: row.0.product.as_ref(),
    /// The month or quarter of their first query on it. Null for those seen in the first 31 days of history.
    cohort: row.0.cohort.map(|cohort| cohort.to_string()),
    /// The cohort's size.
    consumers: row.0.consumers,
    /// Those of them with a query on it in the period.
    active_consumers: row.0.active(),
    /// Their share of the cohort, from 0 to 1.
    retention: row.0.share(),
    /// The same count for the period before. Null if no day of it was read.
    previous_active_consumers: row.0.totals.previous().map(|before| before.consumers),
});

columns!(PeriodObject, |row| {
    /// The product that the object was read through.
    product: &row.reads.product,
    /// `SCHEMA.NAME`.
    object: &row.reads.object,
    /// Consumers that read it in the period.
    consumers: row.reads.consumers,
    /// Distinct queries that read it.
    queries: row.reads.queries,
    /// Consumers that read it in the period before. Null if no day of that was read.
    previous_consumers: row.previous_consumers,
    /// Its last read up to the period's end.
    last_read: row.last_read,
});
