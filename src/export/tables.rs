//! Every table that can be exported. A new one is a variant and a line in `write`.

use clap::ValueEnum;

use super::sink::Sink;
use crate::analysis::daily::{Batches, Daily};
use crate::analysis::record::Record;
use crate::analysis::{Breakdown, Depth, Margin, Snapshot};
use crate::domain::Month;
use crate::present::tables::{
    ByConsumer, ByProduct, ByRegion, Priced, adoption_rows, consumer_row, priced, signal_rows,
};
use crate::support::error::Result;

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum ExportTable {
    /// Each consumer's status and recent use.
    Consumers,
    /// Status and recent use, for each consumer and product.
    Adoption,
    /// Each account's consumer, with the roster rows and the accounts that match nothing.
    Accounts,
    /// Entitled, installed, queried and habitual consumers.
    Funnel,
    /// Each product's reach and cost.
    Products,
    /// Active consumers by week: first seen, returned and lapsed.
    Movement,
    /// Monthly retention cohorts.
    Cohorts,
    /// Objects, ranked by the consumers that they reach. Those that nobody read in the 28 days come last.
    Objects,
    /// Columns, in the same order.
    Columns,
    /// The mix of query types.
    QueryTypes,
    /// Each consumer's objects, for all stored months.
    ObjectUsage,
    /// Cost by region, idle regions first.
    Regions,
    /// Cost by product and region.
    ProductCost,
    /// Cost by fulfillment group and database.
    GroupCost,
    /// Cost by consumer over the 28 days, with idle and unattributed cost as lines of their own.
    ConsumerCost,
    /// Cost by consumer, for all stored months.
    Showback,
    /// This month against each budget.
    Budgets,
    /// Spikes, first fills and new regions of the last 13 weeks.
    CostEvents,
    /// Our estimate against Snowflake's own, by region and month.
    CostCheck,
    /// Where money could be saved, the largest first.
    Savings,
    /// Each delivery check's result, failures first.
    DeliveryChecks,
    /// How old each listing's data is in each region.
    Freshness,
    /// Queries by consumer, for all stored days.
    DailyUsage,
    /// Active consumers and queries, for all stored days.
    DailyActivity,
    /// Active consumers and queries by product, for all stored days.
    DailyProducts,
    /// Cost by region, for all stored days.
    DailyCost,
    /// Every open reason to contact a consumer, in the order in which to call.
    Signals,
    /// What your team has recorded about consumers, oldest first.
    Notes,
    /// Cost by provider and region.
    ProviderCost,
    /// Cost by provider and region, for all stored days.
    DailyProviderCost,
    /// Revenue beside cost by consumer, for all stored months, with idle and unattributed cost as lines of their own.
    Margin,
    /// The same by product and region.
    ProductMargin,
    /// The same by region: whether each pays for itself.
    RegionMargin,
    /// Your contract's rates, from RATE_SHEET_DAILY.
    Rates,
}

/// Where a table's rows come from.
pub struct Source<'a> {
    pub daily: Daily<'a>,
    /// Not read for a daily table.
    pub snapshot: &'a Snapshot,
}

impl ExportTable {
    pub fn name(self) -> String {
        self.to_possible_value().map(|value| value.get_name().to_owned()).unwrap_or_default()
    }

    /// What it holds, in a line.
    pub fn summary(self) -> String {
        self.to_possible_value().and_then(|value| value.get_help().map(ToString::to_string)).unwrap_or_default()
    }

    /// Whether it covers all of history, and so streams from the store.
    pub fn is_daily(self) -> bool {
        matches!(
            self,
            Self::ObjectUsage
                | Self::Showback
                | Self::DailyUsage
                | Self::DailyActivity
                | Self::DailyProducts
                | Self::DailyCost
                | Self::DailyProviderCost
                | Self::Margin
                | Self::ProductMargin
                | Self::RegionMargin
        )
    }

    pub fn depth(self) -> Depth {
        match self {
            Self::Objects | Self::Columns => Depth::Detail,
            Self::Movement | Self::Cohorts | Self::QueryTypes => Depth::Full,
            Self::Consumers | Self::Adoption | Self::Accounts | Self::Funnel | Self::Signals | Self::Notes => {
                Depth::Consumers
            }
            _ => Depth::Costs,
        }
    }

    pub fn write(self, source: &Source<'_>, sink: &mut dyn Sink) -> Result<()> {
        let Source { daily, snapshot } = source;
        if !self.is_daily() {
            // Without the last step, objects and columns lack only those that nobody reads now.
            snapshot.require(self.depth().min(Depth::Full))?;
        }
        let currency = daily.inputs.config.pricing.currency();
        match self {
            Self::Consumers => {
                listed(sink, snapshot.consumers.iter().map(|consumer| consumer_row(consumer, &snapshot.delivery)))
            }
            Self::Adoption => listed(sink, adoption_rows(&snapshot.consumers, &snapshot.delivery)),
            Self::Signals => listed(sink, signal_rows(&snapshot.consumers, &snapshot.delivery)),
            Self::Notes => listed(sink, &daily.inputs.notes),
            Self::Accounts => listed(sink, snapshot.consumers.accounts()),
            Self::Funnel => listed(sink, &snapshot.funnel),
            Self::Products => listed(sink, snapshot.products.iter().map(|product| &product.row)),
            Self::Movement => listed(sink, &snapshot.weeks),
            Self::Cohorts => listed(sink, &snapshot.cohorts),
            Self::Objects => listed(sink, &snapshot.objects),
            Self::Columns => listed(sink, &snapshot.columns),
            Self::QueryTypes => listed(sink, &snapshot.query_types),
            Self::Regions => listed(sink, priced(&snapshot.costs.regions, currency)),
            Self::ProductCost => listed(sink, &snapshot.costs.products),
            Self::GroupCost => listed(sink, &snapshot.costs.groups),
            Self::ConsumerCost => listed(sink, priced(&snapshot.costs.consumers, currency)),
            Self::Budgets => listed(sink, priced(&snapshot.costs.budgets, currency)),
            Self::CostEvents => listed(sink, priced(&snapshot.costs.events, currency)),
            Self::CostCheck => listed(sink, &snapshot.costs.checks),
            Self::Savings => listed(sink, priced(&snapshot.costs.savings, currency)),
            Self::DeliveryChecks => listed(sink, snapshot.delivery.findings.iter().map(|finding| &finding.row)),
            Self::Freshness => listed(sink, &snapshot.delivery.freshness),
            Self::ProviderCost => listed(sink, priced(&snapshot.costs.providers, currency)),
            Self::Rates => listed(sink, &snapshot.costs.rates),
            Self::DailyProviderCost => streamed_in(currency, sink, |emit| daily.provider_cost(emit)),
            Self::Margin => {
                sink.start(&<(Month, (ByConsumer<'_>, Margin))>::headings())?;
                daily.margins(Breakdown::Consumer, &mut |sums| {
                    rows(sink, sums.iter().map(|(month, sum)| (month, (ByConsumer(sum), &sum.margin))))
                })
            }
            Self::ProductMargin => {
                sink.start(&<(Month, (ByProduct<'_>, Margin))>::headings())?;
                daily.margins(Breakdown::ProductAndRegion, &mut |sums| {
                    rows(sink, sums.iter().map(|(month, sum)| (month, (ByProduct(sum), &sum.margin))))
                })
            }
            Self::RegionMargin => {
                sink.start(&<(Month, (ByRegion<'_>, Margin))>::headings())?;
                daily.margins(Breakdown::Region, &mut |sums| {
                    rows(sink, sums.iter().map(|(month, sum)| (month, (ByRegion(sum), &sum.margin))))
                })
            }
            Self::Showback => streamed_in(currency, sink, |emit| daily.showback(emit)),
            Self::ObjectUsage => streamed(sink, |emit| daily.object_usage(emit)),
            Self::DailyUsage => streamed(sink, |emit| daily.usage(emit)),
            Self::DailyActivity => streamed(sink, |emit| daily.activity(emit)),
            Self::DailyProducts => streamed(sink, |emit| daily.products(emit)),
            Self::DailyCost => streamed_in(currency, sink, |emit| daily.cost(emit)),
        }?;
        sink.finish()
    }
}

pub(crate) fn listed<R: Record>(sink: &mut dyn Sink, records: impl IntoIterator<Item = R>) -> Result<()> {
    sink.start(&R::headings())?;
    rows(sink, records)
}

fn rows<R: Record>(sink: &mut dyn Sink, records: impl IntoIterator<Item = R>) -> Result<()> {
    records.into_iter().try_for_each(|record| sink.row(&record.cells()))
}

fn streamed_in<T>(
    currency: &str,
    sink: &mut dyn Sink,
    each_batch: impl FnOnce(Batches<'_, T>) -> Result<()>,
) -> Result<()>
where
    for<'a> Priced<'a, T>: Record,
{
    sink.start(&Priced::<T>::headings())?;
    each_batch(&mut |batch| rows(sink, priced(batch, currency)))
}

fn streamed<R: Record>(sink: &mut dyn Sink, each_batch: impl FnOnce(Batches<'_, R>) -> Result<()>) -> Result<()> {
    sink.start(&R::headings())?;
    each_batch(&mut |batch| rows(sink, batch))
}
