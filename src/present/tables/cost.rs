//! The tables of cost.

use std::ops::Deref;

use super::record::{Cell, ColumnType, Heading, Record, Value, columns, value};
use crate::analysis::{
    Amount, Billed, Budget, BudgetStanding, ContractRate, CostCheck, CostEvent, CostEvidence, CostLine, CostSplit,
    DailyCost, DailyProviderCost, GroupCost, MonthlyLine, Part, PeriodCost, ProductCost, ProviderCost, RateKind,
    RegionCost, Saving, Spend,
};
use crate::present::amounts::rates;
use crate::present::cost;
use crate::support::format;

/// A result with the currency of its money.
pub struct Priced<'a, T> {
    result: &'a T,
    currency: &'a str,
}

impl<T> Deref for Priced<'_, T> {
    type Target = T;

    fn deref(&self) -> &T {
        self.result
    }
}

pub fn priced<'a, T>(results: &'a [T], currency: &'a str) -> impl Iterator<Item = Priced<'a, T>> {
    results.iter().map(move |result| Priced { result, currency })
}

/// A cell has the sum of what is known. A column beside it says whether that is all.
impl<'a> Value<'a> for Amount {
    const KIND: ColumnType = ColumnType::Amount;

    fn cell(self) -> Cell<'a> {
        self.value().cell()
    }
}

value!(BudgetStanding, Text, |standing| match standing {
    BudgetStanding::Within => "within",
    BudgetStanding::ForecastOver => "forecast_over",
    BudgetStanding::Over => "over",
});
value!(RateKind, Text, |kind| match kind {
    RateKind::Credit => "credit",
    RateKind::Storage => "storage_per_tb_month",
});
value!(CostSplit, Text, |split| match split {
    CostSplit::Region => "region",
    CostSplit::Product => "product",
    CostSplit::Provider => "provider",
});

columns!(Priced<'_, RegionCost>, |row| {
    /// The region that holds the copy.
    region: &row.name,
    /// Credits in the 28 days that end on the refresh view's settled day.
    credits_28d: row.four_weeks().used.credits,
    /// Bytes transferred in those days.
    bytes_28d: row.four_weeks().used.bytes as u64,
    /// Credits times the rate. Null without a rate.
    compute_cost_28d: row.four_weeks().compute.cost,
    /// Bytes / 2^40 times the rate. Null without a rate.
    transfer_cost_28d: row.four_weeks().transfer.cost,
    /// Each day's stored bytes / 2^40 times the rate, over the days of its month. Null without a rate, or if storage was not read.
    storage_cost_28d: row.four_weeks().storage.cost,
    /// The sum of the priced parts. Null if none is.
    cost_28d: row.four_weeks().amount(),
    /// Whether all three parts are priced, and were read, on every day.
    cost_complete: row.four_weeks().is_complete(),
    /// Consumers with a query from the region in the 28 days of usage. Null if usage was never read.
    active_consumers_28d: row.active_consumers,
    /// Whether it was refreshed or stored for nobody. Null if that cannot be told.
    idle: row.idle,
    /// `cost_28d` for each consumer active in those same days. Null if usage was not read on a day with a cost.
    cost_per_active_consumer_28d: row.per_consumer,
    /// Credits in the settled day's month.
    credits_mtd: row.month_to_date().used.credits,
    /// The priced cost in that month.
    cost_mtd: row.month_to_date().amount(),
    /// The day of the last query from the region.
    last_query: row.last_query,
    /// The currency of every cost.
    currency: row.currency,
    /// Days of the 28 on which the refresh view was never read for a provider that serves the region.
    unread_days_28d: row.unread_days,
    /// The average of stored bytes, over those of the 28 days on which storage was read.
    stored_bytes_28d: row.stored_bytes,
    /// The forecast cost of the settled day's month. Null without a rate, or while a group has shown only its first fill.
    forecast: row.forecast.map(|forecast| forecast.amount()),
    /// The forecast credits of that month.
    forecast_credits: row.forecast.map(|forecast| forecast.used.credits),
    /// Whether it had queries in the 28 days, and none but prospects' in 120.
    only_prospects: row.only_prospects,
    /// The rate behind compute: `configured`, `rate sheet` or `list`, or several, as in `configured and list`.
    compute_rates: rates(row.four_weeks().compute.rates),
    /// The same for transfer.
    transfer_rates: rates(row.four_weeks().transfer.rates),
    /// The same for storage.
    storage_rates: rates(row.four_weeks().storage.rates),
    /// Whether `cost_mtd` lacks nothing. If not, it is a lower bound.
    cost_mtd_complete: row.month_to_date().is_complete(),
    /// The same for `forecast`, which fills in the unread days of a provider from its other days.
    forecast_complete: row.forecast.is_some_and(|forecast| forecast.is_complete()),
});

columns!(GroupCost, |row| {
    /// The region that holds the copy.
    region: &row.region,
    /// The fulfillment group, or for storage the database.
    group: &row.group,
    /// Whether this is a database's storage.
    is_storage: row.is_storage,
    /// Credits in the 28 days.
    credits_28d: row.spend.used.credits,
    /// Bytes transferred.
    bytes_28d: row.spend.used.bytes,
    /// Null without a rate.
    compute_cost_28d: row.spend.compute.cost,
    /// Null without a rate.
    transfer_cost_28d: row.spend.transfer.cost,
    /// Null without a rate, or if storage was not read.
    storage_cost_28d: row.spend.storage.cost,
    /// The sum of the priced parts.
    cost_28d: row.spend.amount(),
    /// Whether all three parts are priced, and were read, on every day.
    cost_complete: row.spend.is_complete(),
    /// `configured`, `rate sheet` or `list`, or several, as in `configured and list`.
    rates: rates(row.spend.rates()),
});

columns!(ProductCost, |row| {
    /// The product, or `unattributed` for rows that name no listing. A row is split equally among its listings.
    product: &row.product,
    /// The region that holds the copy.
    region: &row.region,
    /// The product's share of the region's credits.
    credits_28d: row.spend.used.credits,
    /// Its share of the priced cost. Null without any rate.
    cost_28d: row.spend.amount(),
    /// Its share of the bytes transferred.
    bytes_28d: row.spend.used.bytes,
    /// Null without a rate.
    compute_cost_28d: row.spend.compute.cost,
    /// Null without a rate.
    transfer_cost_28d: row.spend.transfer.cost,
    /// Null without a rate, or if storage was not read.
    storage_cost_28d: row.spend.storage.cost,
    /// Whether all three parts are priced, and were read, on every day.
    cost_complete: row.spend.is_complete(),
    /// `configured`, `rate sheet` or `list`, or several, as in `configured and list`.
    rates: rates(row.spend.rates()),
});

columns!(Priced<'_, CostLine>, |row| {
    /// The region that holds the copy.
    region: &row.region,
    /// As in `product-cost`.
    product: &row.product,
    /// `consumer`; `idle`, if nobody there read the product; or `unattributed`, if that cannot be told.
    line: row.line.name(),
    /// The consumer's id. On the other lines, `idle` or `unattributed`.
    consumer: &row.consumer,
    /// The consumer's name.
    name: row.name.as_deref(),
    /// How the line was worked out.
    method: cost::attribution(row.method),
    /// The consumer's days with a query on the product from the region, which is its weight.
    active_days: row.active_days,
    /// The line's share of the credits.
    credits: row.own_spend().used.credits,
    /// Null without a rate.
    compute_cost: row.own_spend().compute.cost,
    /// Null without a rate.
    transfer_cost: row.own_spend().transfer.cost,
    /// Null without a rate, or if storage was not read.
    storage_cost: row.own_spend().storage.cost,
    /// The sum of the priced parts.
    cost: row.own_spend().amount(),
    /// Whether all three parts are priced, and were read, on every day.
    cost_complete: row.own_spend().is_complete(),
    /// `configured`, `rate sheet` or `list`, or several, as in `configured and list`.
    rates: rates(row.own_spend().rates()),
    /// The currency of every cost.
    currency: row.currency,
});

/// A line of `consumer-cost`, between its month and whether that is complete.
impl Record for Priced<'_, MonthlyLine> {
    fn headings() -> Vec<Heading> {
        let month = Heading { name: "month", kind: ColumnType::Text, meaning: "`YYYY-MM`, up to the settled day." };
        let is_complete = Heading {
            name: "month_complete",
            kind: ColumnType::Flag,
            meaning: "Whether every day of the month was read and has settled.",
        };
        [vec![month], Priced::<CostLine>::headings(), vec![is_complete]].concat()
    }

    fn cells(&self) -> Vec<Cell<'_>> {
        let line = Priced { result: &self.line, currency: self.currency };
        let cells = line.cells().into_iter().map(Cell::into_owned);
        [self.month.cell()].into_iter().chain(cells).chain([self.is_complete.cell()]).collect()
    }
}

columns!(Priced<'_, ProviderCost>, |row| {
    /// Its name in `[[providers]]`, or `default` without those.
    provider: &row.provider,
    /// The region that holds the copy.
    region: &row.region,
    /// The provider's credits there in the 28 days.
    credits_28d: row.spend.used.credits,
    /// The sum of the priced parts. Null if none is.
    cost_28d: row.spend.amount(),
    /// Bytes transferred.
    bytes_28d: row.spend.used.bytes,
    /// Null without a rate.
    compute_cost_28d: row.spend.compute.cost,
    /// Null without a rate.
    transfer_cost_28d: row.spend.transfer.cost,
    /// Null without a rate, or if storage was not read.
    storage_cost_28d: row.spend.storage.cost,
    /// Whether all three parts are priced, and were read, on every day.
    cost_complete: row.spend.is_complete(),
    /// Days of the 28 on which the provider's refresh view was never read.
    unread_days_28d: row.unread_days,
    /// The currency of every cost.
    currency: row.currency,
});

columns!(Priced<'_, DailyProviderCost>, |row| {
    /// The day, in UTC.
    date: row.date,
    /// As in `provider-cost`.
    provider: &row.cost.provider,
    /// The region that holds the copy.
    region: &row.cost.region,
    /// Credits used.
    credits: row.cost.spend.used.credits,
    /// Bytes transferred.
    bytes: row.cost.spend.used.bytes as u64,
    /// The sum of the priced parts. Null if none is.
    cost: row.cost.spend.amount(),
    /// Whether all three parts are priced, and were read.
    cost_complete: row.cost.spend.is_complete(),
    /// The currency of every cost.
    currency: row.currency,
    /// Whether the day is after the refresh view's settled day.
    provisional: row.is_provisional,
});

columns!(Priced<'_, DailyCost>, |row| {
    /// The day, in UTC.
    date: row.date,
    /// The region that holds the copy.
    region: &row.region,
    /// Credits used.
    credits: row.spend.used.credits,
    /// Bytes transferred.
    bytes: row.spend.used.bytes as u64,
    /// The sum of the priced parts. Null if none is.
    cost: row.spend.amount(),
    /// Credits times the day's rate.
    compute_cost: row.spend.compute.cost,
    /// Bytes / 2^40 times the day's rate.
    transfer_cost: row.spend.transfer.cost,
    /// Stored bytes / 2^40 times the day's rate, over the days of its month.
    storage_cost: row.spend.storage.cost,
    /// The day's average of database and fail-safe bytes. Null if storage was not read.
    stored_bytes: row.stored_bytes.map(|bytes| bytes.round() as u64),
    /// Whether all three parts are priced, and were read for every provider that serves the region.
    cost_complete: row.spend.is_complete(),
    /// `configured`, `rate sheet` or `list`, or several, as in `configured and list`.
    rates: rates(row.spend.rates()),
    /// The currency of every cost.
    currency: row.currency,
    /// Whether a group was first copied to the region on this day.
    first_fill: row.has_first_fill,
    /// Whether the day is after the refresh view's settled day.
    provisional: row.is_provisional,
});

columns!(Priced<'_, PeriodCost>, |row| {
    /// `region`, `product` or `provider`. The rows of each sum to the total.
    by: row.by,
    /// Which one.
    name: &row.name,
    /// Credits in the period.
    credits: row.spend.used.credits,
    /// The estimated cost. Null without a rate.
    cost: row.spend.amount(),
    /// The same for the period before. Null if that was not read.
    previous_cost: row.previous.amount(),
    /// Whether all three parts are priced, and every day was read and has settled. If not, the cost is a lower bound.
    cost_complete: row.spend.is_complete(),
    /// The currency of every cost.
    currency: row.currency,
    /// The same as `cost_complete`, for the period before.
    previous_cost_complete: row.previous.is_complete(),
});

columns!(Priced<'_, Budget>, |row| {
    /// The settled day's month, as `YYYY-MM`.
    month: row.month,
    /// Null for the budget of all regions.
    region: row.region.as_deref(),
    /// For the month.
    budget: row.limit,
    /// The priced cost up to the settled day.
    cost_mtd: row.spent,
    /// The forecast for the whole month.
    forecast: row.forecast,
    /// `over`, `forecast_over` or `within`. Null if it seems within, but the cost so far or the forecast lacks something.
    standing: row.standing,
    /// The same, in words.
    description: cost::budget(row, row.currency),
    /// Whether the cost so far and the forecast lack nothing.
    cost_complete: row.spent.is_complete() && row.forecast.is_complete(),
});

columns!(Priced<'_, CostEvent>, |row| {
    /// Its first day.
    date: row.days.first,
    /// Its last day so far.
    last_date: row.days.last,
    /// The region.
    region: &row.region,
    /// `spike`, `first_fill` or `new_region`.
    event: row.kind().name(),
    /// The fulfillment group that was filled, or that rose most.
    group: group_and_cost(row).map(|(group, _)| group),
    /// For a spike: `credits`, `bytes` or `credits and bytes`.
    moved: row.excess().map(|excess| format::list(excess.moved.iter().map(|measure| measure.name()), 2)),
    /// Credits on its days.
    credits: row.used.credits,
    /// Bytes transferred on its days.
    bytes: row.used.bytes,
    /// The estimated cost of a fill, or of a spike's excess.
    cost: group_and_cost(row).map(|(_, cost)| cost),
    /// What happened, in words.
    description: cost::event(row, row.currency),
    /// Whether a spike has lasted for a week or more, and still goes on.
    new_level: row.is_new_level(),
    /// What a new level adds to an average month, if it stays.
    monthly_cost: row.excess().and_then(|excess| excess.new_level),
    /// Whether both compute and transfer are priced in `cost`. Null without a cost.
    cost_complete: group_and_cost(row).and_then(|(_, cost)| cost.value().map(|_| cost.is_complete())),
});

fn group_and_cost(event: &CostEvent) -> Option<(&str, Amount)> {
    match &event.evidence {
        CostEvidence::NewRegion => None,
        CostEvidence::FirstFill { group, cost } => Some((group, *cost)),
        CostEvidence::Spike(excess) => Some((&excess.group, excess.cost)),
    }
}

columns!(CostCheck, |row| {
    /// `YYYY-MM`.
    month: row.month,
    /// The region that holds the copy.
    region: &row.region,
    /// `checked` or `not checked`.
    status: if row.billed.is_ok() { "checked" } else { "not checked" },
    /// The days of the month that were compared: those that both views have read and settled.
    days: row.billed.map_or(0, |billed| billed.days),
    /// Our estimate for those days, or for the whole month if it was not checked.
    estimate: row.estimate(),
    /// Snowflake's figure for those days.
    snowflake: row.billed.ok().map(|billed| billed.total),
    /// `estimate - snowflake`.
    difference: row.difference(),
    /// The same for compute alone.
    compute_difference: part_difference(row, |ours, billed| (ours.compute, billed.compute)),
    /// The same for transfer.
    transfer_difference: part_difference(row, |ours, billed| (ours.transfer, billed.transfer)),
    /// The same for storage.
    storage_difference: part_difference(row, |ours, billed| (ours.storage, billed.storage)),
    /// Why it was not checked, or what our estimate lacks.
    note: cost::check_note(row),
    /// Whether our estimate lacks nothing. If not, it and the difference are lower bounds.
    cost_complete: row.estimate().is_complete(),
});

fn part_difference(check: &CostCheck, part: fn(Spend, Billed) -> (Part, f64)) -> Option<f64> {
    let (ours, billed) = part(check.ours?, check.billed.ok()?);
    Some(ours.cost.value()? - billed)
}

columns!(Priced<'_, Saving>, |row| {
    /// The region that holds the copy.
    region: &row.region,
    /// `idle_region`, `idle_product` or `rarely_read`.
    kind: cost::saving_kind(row),
    /// The products concerned. Null for a whole region.
    product: cost::saving_products(row),
    /// The estimated saving in an average month, of what is still running, at the settled day's rates.
    monthly_saving: row.amount(),
    /// The credits in that.
    monthly_credits: row.credits(),
    /// Whether the saving is an upper bound.
    at_most: row.is_upper_bound(),
    /// Whether compute, transfer and storage are all priced.
    cost_complete: row.monthly.is_complete(),
    /// `configured`, `rate sheet` or `list`, or several, as in `configured and list`.
    rates: rates(row.monthly.rates()),
    /// What was seen.
    evidence: cost::saving_evidence(row, row.currency),
    /// What a person could do.
    step: cost::saving_step(row),
});

columns!(ContractRate, |row| {
    /// The region that the rate is for.
    region: &row.region,
    /// `credit` or `storage_per_tb_month`, as in `[pricing]`.
    rate: row.kind,
    /// The newest rate, after discounts. Null if the region's accounts have different ones.
    value: row.range.agreed(),
    /// The lowest of the region's accounts.
    lowest: row.range.lowest,
    /// The highest.
    highest: row.range.highest,
    /// The contract's currency.
    currency: &row.range.currency,
    /// The day of that row of the rate sheet.
    date: row.date,
    /// Whether costs are priced by it.
    is_used: row.is_used,
});
