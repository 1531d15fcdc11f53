//! The tables of consumers, of their use of each product, and of their accounts.

use super::record::{columns, listed, value};
use crate::analysis::{
    AccountUse, Change, Consumer, Consumers, DeliveryChecks, Mapping, Movement, ObjectReader, Progress, Reliance,
    Trend, Use,
};
use crate::present::{delivery, reasons, status};

pub type ConsumerRow<'a> = (ConsumerId<'a>, Standing<'a>);
pub type AdoptionRow<'a> = (ConsumerId<'a>, (ProductName<'a>, Standing<'a>));

pub struct ConsumerId<'a>(&'a str);
pub struct ProductName<'a>(&'a str);

/// A consumer's status and figures, for one product or for all.
pub struct Standing<'a> {
    consumer: &'a Consumer,
    usage: &'a Use,
    checks: &'a DeliveryChecks,
    progress: &'a Progress,
}

pub fn consumer_row<'a>(consumer: &'a Consumer, checks: &'a DeliveryChecks, progress: &'a Progress) -> ConsumerRow<'a> {
    (ConsumerId(&consumer.id), Standing { consumer, usage: &consumer.overall, checks, progress })
}

pub fn adoption_rows<'a>(
    consumers: &'a Consumers,
    checks: &'a DeliveryChecks,
    progress: &'a Progress,
) -> impl Iterator<Item = AdoptionRow<'a>> {
    let uses = consumers.iter().flat_map(|consumer| consumer.products.iter().map(move |usage| (consumer, usage)));
    uses.map(move |(consumer, usage)| {
        let product = ProductName(usage.product.as_deref().unwrap_or_default());
        (ConsumerId(&consumer.id), (product, Standing { consumer, usage, checks, progress }))
    })
}

value!(Trend, Text, |trend| match trend {
    Trend::New => "new",
    Trend::Rising => "rising",
    Trend::Steady => "steady",
    Trend::Falling => "falling",
});

value!(Movement, Text, |movement| match movement {
    Movement::FirstSeen => "first_seen",
    Movement::Returned => "returned",
    Movement::Stayed => "stayed",
    Movement::Lapsed => "lapsed",
});

value!(Mapping, Text, |mapping| match mapping {
    Mapping::Mapped => "mapped",
    Mapping::Unmapped => "unmapped",
    Mapping::Unmatched => "unmatched",
});

columns!(ConsumerId<'_>, |id| {
    /// The roster's `CUSTOMER_ID`, else the account as `REGION_GROUP.REGION.LOCATOR`.
    consumer: id.0,
});

columns!(ProductName<'_>, |name| {
    /// The configured name, else the listing's title, else its global name.
    product: name.0,
});

columns!(Standing<'_>, |row| {
    /// The roster's name, else the newest company name that is not null, else the account's name.
    name: &row.consumer.name,
    /// Who looks after the consumer, from the roster.
    owner: row.consumer.owner(),
    /// `offboarded`, `uninstalled`, `onboarding`, `never_activated`, `dormant`, `declining` or `active`.
    status: row.usage.status(),
    /// Why, in plain words.
    reason: reasons::of_use(row.consumer, row.usage),
    /// The day of the first stored query.
    first_seen: row.usage.detail.first_seen,
    /// The day of the last query, which may be provisional.
    last_seen: row.usage.last_seen,
    /// Days that were read after `last_seen`, up to the settled day. Null without any query.
    silent_days: row.usage.silent_days(),
    /// Distinct queries in the 7 days that end on the settled day.
    queries_7d: row.usage.week.now.queries,
    /// The same, in 28 days.
    queries_28d: row.usage.four_weeks.now.queries,
    /// Days with a query, of those 28.
    active_days_28d: row.usage.four_weeks.now.days,
    /// Days with a query, of the last 7.
    active_days_7d: row.usage.week.now.days,
    /// Queries in the 28 days before those.
    queries_previous_28d: row.usage.four_weeks.before.queries,
    /// Days with a query, of the 28 before those.
    active_days_previous_28d: row.usage.four_weeks.before.days,
    /// `rising`, `steady`, `falling` or `new`, by active days or by an open signal on volume. Null if a day of either window was never read.
    trend: row.usage.trend,
    /// `first_seen`, `returned`, `stayed` or `lapsed` this week. Null if active in neither week, or if unread days hide which.
    movement: row.usage.week.movement,
    /// How often the consumer usually queries.
    rhythm: status::rhythm_of(row.usage),
    /// The day on which the silence became unusual.
    dormant_since: row.usage.dormant_since(),
    /// The regions of its accounts.
    region: row.consumer.regions.join(", "),
    /// The newest `ORGANIZATION.ACCOUNT_NAME`.
    account_name: row.consumer.account_name.as_ref(),
    /// Days of the 7 that were never read. Above 0, the 7-day figures are lower bounds.
    unread_days_7d: row.usage.week.now.unread_days,
    /// The same, of the 28.
    unread_days_28d: row.usage.four_weeks.now.unread_days,
    /// Distinct users in the 28 days up to each account's last settled query. A lower bound across listings.
    users_28d: row.usage.detail.users,
    /// From the roster.
    tier: row.consumer.customer.tier.as_ref(),
    /// From the roster, else the end of a paid listing's term.
    renewal_date: row.consumer.customer.renewal,
    /// Whether the roster marks it as one of your own teams.
    internal: row.consumer.customer.is_internal,
    /// The last day on which its alerts are snoozed.
    snoozed_until: row.progress.snoozed_until(row.consumer),
    /// The day on which its alert goes out, if that is held for an incident.
    held_until: row.progress.held_until(row.consumer),
    /// The gravest failed [delivery check](delivery.md) that keeps data from them.
    delivery_fault: delivery::fault(row.checks, row.usage.fault),
    /// The kind of its gravest open [signal](signals.md) that is a risk. An `active` consumer may have one.
    risk: row.consumer.risk(row.usage).map(|risk| risk.kind),
    /// What the customer pays in a year, from the roster.
    annual_value: row.consumer.annual_value(),
    /// The day of the uninstall, if the status is `uninstalled`.
    uninstalled_on: row.usage.uninstalled_on(),
    /// From 0 to 1, the share of [similar past silences](dormancy.md#the-odds) that lasted 120 days. Null without enough of them.
    chance_gone: row.consumer.chance_gone(row.usage),
    /// Whether their use has [moved](signals.md#a-move-to-another-account) to an account that the roster lacks.
    moved: row.consumer.moved(row.usage).is_some(),
    /// With several providers, those that they have queried or installed from.
    providers: listed(&row.consumer.providers),
    /// `customer`, `prospect`, `former` or `internal`, as [Customers and prospects](customers.md#segments) defines them.
    segment: row.consumer.segment.name(),
    /// False for a current customer of whom no account is known, and for an account that the roster lacks.
    linked: row.consumer.is_on_roster && row.consumer.customer.has_account,
});

columns!(AccountUse, |row| {
    /// `REGION_GROUP.REGION.LOCATOR`, or the roster's `ORGANIZATION.ACCOUNT` if no account has that name.
    account: &row.account,
    /// The consumer that it is counted under.
    consumer: &row.consumer,
    /// What Snowflake calls it.
    name: row.name.as_ref(),
    /// `mapped`; `unmapped`, if it was seen and the roster lacks it; or `unmatched`, for a roster row that was never seen.
    mapping: row.mapping,
    /// Whether its entitlement is active. Null if the roster lacks it.
    entitled: row.entitled,
    /// The day of its last query.
    last_seen: row.last_seen,
    /// Whether its entitlement is inactive, and it queried in the 28 days or since.
    offboarded_but_querying: row.offboarded_but_querying,
    /// Its line in the roster file, or its row in the query's result.
    roster_line: row.roster_line,
    /// For an unmatched row, an unmapped account with the same locator in another region.
    seen_as: row.seen_as.as_ref(),
    /// The newest `ORGANIZATION.ACCOUNT_NAME`.
    account_name: row.account_name.as_ref(),
    /// `person`, `locator`, `account_name` or `organization`. Null if it is linked to no customer.
    linked_by: row.linked_by.map(<&str>::from),
});

/// What a list in the console shows of a consumer.
pub struct ListedUse<'a> {
    pub usage: &'a Use,
    pub change: Change,
    pub period: &'a str,
}

columns!(ListedUse<'_>, |row| {
    /// The product that the list is filtered by. Null for all.
    listed_product: row.usage.product.as_ref(),
    /// Their status on it.
    listed_status: row.usage.status(),
    /// The days that the next three are for.
    listed_period: row.period,
    /// Days with a query on it.
    listed_active_days: row.change.now.days,
    /// Queries on it.
    listed_queries: row.change.now.queries,
    /// The same in the period before.
    listed_queries_before: row.change.before.queries,
});

/// A reader of an object or a column, with the annual value that depends on its product.
pub struct ReaderRow<'a>(pub ObjectReader<'a>, pub Option<f64>);

columns!(ReaderRow<'_>, |row| {
    /// Their id.
    consumer: &row.0.consumer.id,
    /// Their name.
    name: &row.0.consumer.name,
    /// Their owner.
    owner: row.0.consumer.owner(),
    /// That of their contracts which cover the product.
    annual_value: row.1,
    /// The day of their last read.
    last_read: row.0.last_read,
    /// Whether they read it lately, or are not overdue by their own rhythm.
    would_miss_it: row.0.would_miss_it(),
    /// The object that they read instead.
    moved_to: if let Reliance::Moved(object) = row.0.reliance { Some(object) } else { None },
});
