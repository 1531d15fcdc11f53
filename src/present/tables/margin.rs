//! The tables of margin. A row is a month, the key of a breakdown, and the same figures for every key.

use super::record::{columns, value};
use crate::analysis::{Bound, Line, Margin, MarginSum};
use crate::domain::Month;
use crate::present::margin;

pub struct ByConsumer {
    consumer: String,
    name: Option<String>,
    line: Line,
}

pub struct ByProduct {
    product: String,
    region: String,
}

pub struct ByProvider(pub String);

pub struct ByRegion {
    region: String,
}

impl ByConsumer {
    pub fn of(sum: &MarginSum) -> Self {
        Self { consumer: sum.consumer.clone(), name: sum.name.clone(), line: sum.line }
    }
}

impl ByProduct {
    pub fn of(sum: &MarginSum) -> Self {
        Self { product: sum.product.clone(), region: sum.region.clone() }
    }
}

impl ByRegion {
    pub fn of(sum: &MarginSum) -> Self {
        Self { region: sum.region.clone() }
    }
}

value!(Bound, Text, |bound| match bound {
    Bound::Exact => "exact",
    Bound::AtLeast => "at_least",
    Bound::AtMost => "at_most",
});

columns!(Month, |month| {
    /// `YYYY-MM`, up to the settled day.
    month: *month,
});

columns!(ByConsumer, |key| {
    /// The consumer's id. On the other lines, `idle` or `unattributed`.
    consumer: &key.consumer,
    /// The consumer's name.
    name: key.name.as_deref(),
    /// `consumer`, `idle` or `unattributed`, as in `consumer-cost`.
    line: key.line.name(),
});

columns!(ByProduct, |key| {
    /// As in `product-cost`. A contract for all paid products is split by active days on those, and is `unattributed` without any.
    product: &key.product,
    /// The consumer's region.
    region: &key.region,
});

columns!(ByRegion, |key| {
    /// The region that holds the copy, and whose consumers pay.
    region: &key.region,
});

columns!(ByProvider, |key| {
    /// As in `[[providers]]`. It is `unattributed` for revenue that could be more than one provider's.
    provider: &key.0,
});

columns!(Margin, |sum| {
    /// What contracts and gross charges earn, up to `last_day`. Null if neither is known in `currency`.
    revenue: sum.revenue,
    /// The estimated cost of fulfillment. Null without a rate, or if cost was not read.
    cost: sum.whole_spend().amount(),
    /// `revenue - cost`, which is no accounting margin. Null if either is, or if there is `other_revenue`.
    margin: sum.margin(),
    /// What gives the revenue: `charges`, `annual_value` where a contract is the larger, or both.
    revenue_basis: margin::revenue_basis(sum),
    /// Whether the revenue covers the cost. Null unless what is known proves it either way.
    pays_for_itself: sum.pays_for_itself().ok(),
    /// Consumers with a cost and no known revenue. Above 0, the revenue is a lower bound.
    consumers_without_revenue: sum.without_revenue,
    /// Revenue in another currency, such as `1200.00 USD`. It is never added to the rest.
    other_revenue: margin::other_revenue(sum, |amount| format!("{amount:.2}")),
    /// The currency of revenue, cost and margin.
    currency: &sum.currency,
    /// Credits used.
    credits: sum.spend.used.credits,
    /// Whether all three parts of the cost are priced, and were read, on every settled day.
    cost_complete: sum.spend.is_complete(),
    /// Whether every day was read, in usage, cost and charges, and has settled.
    complete: sum.is_complete,
    /// Whether the revenue lacks nothing. If not, it is a lower bound.
    revenue_complete: sum.revenue.gaps().is_empty(),
    /// Whether the true margin is `exact`, `at_least` or `at_most` that much. Null if it is not known, as when both sides lack something.
    margin_bound: sum.margin().bounded().map(|(bound, _)| bound),
    /// Why `pays_for_itself` is null, in words.
    not_known_because: margin::why_not_known(sum),
    /// The last day of both revenue and cost. In a running month, it is the settled day.
    last_day: sum.last_day,
});
