//! The tables of use in all: by product, week, cohort, object and kind of query, and the funnels.

use super::record::columns;
use crate::analysis::{
    Activity, Costs, Funnel, FunnelScope, KnownObject, Movement, Product, QueryType, Retention, Sales, Spend, Week,
};
use crate::domain::{Period, Status};
use crate::present::access;
use crate::present::text::funnel_scope;

/// With its cost, if that was ever read.
pub struct ProductRow<'a>(&'a Product, Option<Spend>);
pub struct ObjectRow<'a>(pub &'a KnownObject);
pub struct ColumnRow<'a>(pub &'a KnownObject);

pub fn product_row<'a>(product: &'a Product, costs: &Costs) -> ProductRow<'a> {
    ProductRow(product, costs.data_window.as_ref().map(|_| costs.of_product(&product.name)))
}

/// `None` if no day of the week was read for every provider.
fn known(week: Activity) -> Option<Activity> {
    (week.unread_days < 7).then_some(week)
}

columns!(ProductRow<'_>, |row| {
    /// The configured name, else the listing's title, else its global name.
    product: &row.0.name,
    /// Consumers that ever queried it.
    consumers: row.0.consumers,
    /// Consumers with a query in the 7 days.
    active_consumers_7d: row.0.during(Period::Week).now.consumers,
    /// The same, in the week before.
    active_consumers_previous_7d: row.0.during(Period::Week).before.consumers,
    /// Consumers with a query in the 28 days.
    active_consumers_28d: row.0.during(Period::FourWeeks).now.consumers,
    /// The sum of its consumers' active days.
    active_days_28d: row.0.during(Period::FourWeeks).now.days,
    /// Distinct queries in the 7 days.
    queries_7d: row.0.during(Period::Week).now.queries,
    /// The same, in 28 days.
    queries_28d: row.0.during(Period::FourWeeks).now.queries,
    /// Consumers whose use of it is declining, without the [free users](customers.md#free-users).
    declining: row.0.with_status(Status::Declining),
    /// Consumers that have gone quiet on it, without the free users.
    dormant: row.0.with_status(Status::Dormant),
    /// Its share of refresh credits. Null if cost was never read.
    credits_28d: row.1.map(|spend| spend.used.credits),
    /// Its share of the estimated cost, over the parts that are priced.
    cost_28d: row.1.and_then(|spend| spend.cost()),
    /// Whether that cost lacks nothing. If not, it is a lower bound.
    cost_complete: row.1.is_some_and(|spend| spend.is_complete()),
    /// `paid`, `trial` or `free`, as it is configured or [worked out](customers.md#paid-trial-and-free).
    access: row.0.access.access.name(),
    /// Why, in plain words.
    access_reason: access::reason(row.0.access),
    /// The prospects among the consumers with a query in the 28 days.
    active_prospects_28d: row.0.active_prospects,
});

columns!(Week, |week| {
    /// The week's last day. The newest week ends on the settled day.
    week_ending: week.days.last,
    /// Consumers active in the week before. Null if no day of that was read.
    previous: known(week.totals.before).map(|before| before.consumers),
    /// Active for the first time in stored history. Like all the counts, null if no day of the week was read.
    first_seen: known(week.totals.now).map(|_| week.totals.seen(Movement::FirstSeen)),
    /// Active again, after a week or more without a query. Null unless all of the week before was read.
    returned: known(week.totals.now).and(week.totals.moved(Movement::Returned)),
    /// Active in the week before, and not in this one. Null unless all of this week was read.
    lapsed: known(week.totals.before).and(week.totals.moved(Movement::Lapsed)),
    /// `previous + first_seen + returned - lapsed`, where all four are known.
    active_consumers: known(week.totals.now).map(|now| now.consumers),
    /// The sum of the consumers' active days.
    active_days: known(week.totals.now).map(|now| now.days),
    /// Distinct queries.
    queries: known(week.totals.now).map(|now| now.queries),
    /// Days of the week that were never read.
    unread_days: week.totals.now.unread_days,
    /// Whether the week starts in the first 31 days of history, when first seen need not mean new.
    start_of_history: week.is_at_start,
    /// Days of the week before that were never read, not counting those before history starts.
    previous_unread_days: week.totals.hidden_days_before,
    /// Consumers who uninstalled in the week, and have not come back. One may also be among the active or the lapsed.
    uninstalled: week.uninstalled,
});

columns!(Retention, |row| {
    /// The month of the first query, as `YYYY-MM`. Null for those seen in the first 31 days of history.
    cohort: row.cohort.map(|month| month.to_string()),
    /// The cohort's size.
    consumers: row.consumers,
    /// The month that is measured.
    month: row.period.to_string(),
    /// Months from the cohort's first to this one.
    months_since: row.age,
    /// The cohort's consumers with a query in the month. Null if no day of it was read.
    active_consumers: row.active(),
    /// Their share of the cohort, from 0 to 1. Null if no day of the month was read.
    retention: row.share(),
    /// Whether every day of the month was read and has settled.
    complete: row.is_complete,
    /// The days of the month that were read and have settled.
    read_days: row.totals.now.read_days,
});

columns!(ObjectRow<'_>, |row| {
    /// The product that the object was read through.
    product: &row.0.reads.product,
    /// `SCHEMA.NAME`, so regional copies are one object.
    object: &row.0.reads.object,
    /// Consumers that read it in the 28 days.
    consumers_28d: row.0.reads.consumers,
    /// Distinct queries that read it.
    queries_28d: row.0.reads.queries,
    /// The last day on which anyone read it, in all stored history.
    last_read: row.0.last_read,
});

columns!(ColumnRow<'_>, |row| {
    /// The product that the column was read through.
    product: &row.0.reads.product,
    /// `SCHEMA.NAME`.
    object: &row.0.reads.object,
    /// The column's name.
    column: &row.0.reads.column,
    /// Consumers that read it in the 28 days.
    consumers_28d: row.0.reads.consumers,
    /// Distinct queries that read it.
    queries_28d: row.0.reads.queries,
    /// The last day on which anyone read it, in all stored history.
    last_read: row.0.last_read,
});

columns!(QueryType, |row| {
    /// As Snowflake names it, such as `SELECT`. Null for apps and for files without the column.
    query_type: row.name.as_ref(),
    /// Consumers that ran one in the 28 days.
    consumers_28d: row.consumers,
    /// Distinct queries of this type.
    queries_28d: row.queries,
});

columns!(Funnel, |row| {
    /// `Customers` and `Internal teams` from the roster, `All consumers` without one, or a product.
    scope: funnel_scope(&row.scope),
    /// Whether the scope is a product.
    is_product: matches!(row.scope, FunnelScope::Product(_)),
    /// Those with an active entitlement. Null without a roster, and for a product, as entitlements name none.
    entitled: row.entitled,
    /// Those who ever installed, or whose queries prove it. Null without events, or without an install step.
    installed: row.installed,
    /// Those who ever queried.
    queried: row.queried,
    /// Those whose status is `active`, with queries in at least 3 of the last 13 weeks.
    habitual: row.habitual,
    /// For a product, the views of its listings' pages in all stored history. Null without LISTING_TELEMETRY_DAILY.
    views: row.sales.as_ref().and_then(|sales| sales.views),
    /// The requests for it that were completed.
    requests: row.sales.as_ref().and_then(|sales| sales.requests),
    /// Those who ever began a trial of it. Null for a product without views, requests, trials or purchases.
    trials: row.sales.as_ref().map(|sales| sales.trials()),
    /// Those who ever purchased it.
    purchases: row.sales.as_ref().map(|sales| sales.purchases()),
    /// The share of its trials that a purchase has followed so far, from 0 to 1. Null without a trial.
    trial_conversion: row.sales.as_ref().and_then(Sales::trial_conversion),
});

columns!(Sales, |row| {
    /// As in `adoption`.
    product: &row.product,
    /// Views of its listings' pages. Null without LISTING_TELEMETRY_DAILY, which counts visits and not consumers.
    views: row.views,
    /// Requests that were completed, from that view or else from the events.
    requests: row.requests,
    /// Consumers who began a trial.
    trials: row.trials(),
    /// Consumers who made a purchase.
    purchases: row.purchases(),
    /// Those of the trials that a purchase has followed so far.
    converted_trials: row.converted_trials,
    /// Their share of the trials, from 0 to 1. Null without a trial.
    trial_conversion: row.trial_conversion(),
});
