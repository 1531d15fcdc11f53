//! Every table that can be exported. A new one is a variant and a line in `write`.

use clap::ValueEnum;

use super::sink::Sink;
use crate::analysis::daily::{Batches, Daily};
use crate::analysis::{Analysis, Breakdown, Entries, Margin, MarginSum};
use crate::domain::Window;
use crate::present::tables::record::Record;
use crate::present::tables::{
    BridgeMonth, ByConsumer, ByProduct, ByProvider, ByRegion, ColumnRow, LeadRow, ObjectRow, Priced, adoption_rows,
    bridges_by_group, consumer_row, contract_rows, edit_rows, priced, product_row, signal_rows,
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
    /// Whose each unlinked account may be, the best first.
    LinkSuggestions,
    /// The links, owners and customers that people entered, oldest first, to take back to the CRM.
    RosterEdits,
    /// The prospects who have a signal or were active in the last eight weeks, the most promising first.
    Leads,
    /// Each installed Native App, with its version and its state.
    Apps,
    /// Revenue beside cost by provider, for all stored months.
    ProviderMargin,
    /// Every annual value that is or was in force, with its days and its source.
    Contracts,
    /// How the annual value changed in each month, with net and gross retention.
    RevenueBridge,
    /// The same by product, by tier and by owner.
    RevenueBridgeBy,
    /// The customers behind each step of the bridge, the latest month first.
    RevenueChanges,
    /// Each renewal that has passed or is coming, with its result and whether a risk came first.
    Renewals,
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
                | Self::ProviderMargin
        )
    }

    /// Only a daily table heeds `within`. Nothing is written before the rows of any other have been worked out.
    pub fn write(self, analysis: &Analysis<'_>, within: Window, sink: &mut dyn Sink) -> Result<()> {
        let daily = Daily { within, ..analysis.daily() };
        let currency = analysis.inputs.config.pricing.currency();
        let progress = &analysis.progress();
        match self {
            Self::Consumers => {
                let checks = analysis.delivery()?;
                listed(sink, analysis.consumers()?.iter().map(|consumer| consumer_row(consumer, checks, progress)))
            }
            Self::Adoption => listed(sink, adoption_rows(analysis.consumers()?, analysis.delivery()?, progress)),
            Self::Signals => listed(sink, signal_rows(analysis.consumers()?, analysis.delivery()?, progress)),
            Self::Notes => listed(sink, analysis.inputs.all_notes()),
            Self::Accounts => listed(sink, analysis.consumers()?.accounts()),
            Self::LinkSuggestions => listed(sink, analysis.suggestions()?.iter()),
            Self::RosterEdits => listed(sink, edit_rows(&analysis.inputs.roster, analysis.consumers()?)),
            Self::Leads => {
                listed(sink, (1..).zip(analysis.consumers()?.leads()).map(|(rank, lead)| LeadRow(rank, lead)))
            }
            Self::Apps => listed(sink, analysis.apps()?.iter()),
            Self::Funnel => listed(sink, analysis.funnels()?.iter()),
            Self::Products => {
                let costs = analysis.costs()?;
                listed(sink, analysis.products()?.iter().map(|product| product_row(product, costs)))
            }
            Self::Movement => listed(sink, analysis.weeks()?.iter()),
            Self::Cohorts => listed(sink, analysis.cohorts()?.iter()),
            Self::Objects => listed(sink, analysis.objects()?.iter().map(ObjectRow)),
            Self::Columns => listed(sink, analysis.columns()?.iter().map(ColumnRow)),
            Self::QueryTypes => listed(sink, analysis.query_types()?.iter()),
            Self::Regions => listed(sink, priced(&analysis.costs()?.regions, currency)),
            Self::ProductCost => listed(sink, &analysis.costs()?.products),
            Self::GroupCost => listed(sink, &analysis.costs()?.groups),
            Self::ConsumerCost => listed(sink, priced(&analysis.costs()?.consumers, currency)),
            Self::Budgets => listed(sink, priced(&analysis.costs()?.budgets, currency)),
            Self::CostEvents => listed(sink, priced(&analysis.costs()?.events, currency)),
            Self::CostCheck => listed(sink, &analysis.costs()?.checks),
            Self::Savings => listed(sink, priced(&analysis.costs()?.savings, currency)),
            Self::DeliveryChecks => listed(sink, &analysis.delivery()?.findings),
            Self::Freshness => listed(sink, &analysis.delivery()?.freshness),
            Self::ProviderCost => listed(sink, priced(&analysis.costs()?.providers, currency)),
            Self::Rates => listed(sink, &analysis.costs()?.rates),
            Self::Margin => margins(analysis, within, Breakdown::Consumer, sink, ByConsumer::of),
            Self::ProductMargin => margins(analysis, within, Breakdown::ProductAndRegion, sink, ByProduct::of),
            Self::RegionMargin => margins(analysis, within, Breakdown::Region, sink, ByRegion::of),
            Self::ProviderMargin => margins_of(analysis, within, sink, |entries| {
                entries.by_provider().into_iter().map(|(name, margin)| (ByProvider(name), margin)).collect()
            }),
            Self::Contracts => listed(sink, contract_rows(analysis.book()?)),
            Self::RevenueBridge => listed(sink, analysis.book()?.bridges(None).map(|one| (BridgeMonth::of(&one), one))),
            Self::RevenueBridgeBy => listed(sink, bridges_by_group(analysis.book()?)),
            Self::RevenueChanges => listed(sink, analysis.book()?.changes(Window::through(analysis.today), None)),
            Self::Renewals => listed(sink, analysis.renewals()?.iter()),
            Self::Showback => streamed_in(currency, sink, |emit| analysis.histories()?.showback(within, emit)),
            Self::ObjectUsage => streamed(sink, |emit| daily.object_usage(emit)),
            Self::DailyUsage => streamed(sink, |emit| daily.usage(emit)),
            Self::DailyActivity => streamed(sink, |emit| daily.activity(emit)),
            Self::DailyProducts => streamed(sink, |emit| daily.products(emit)),
            Self::DailyCost => streamed_in(currency, sink, |emit| daily.cost(emit)),
            Self::DailyProviderCost => streamed_in(currency, sink, |emit| daily.provider_cost(emit)),
        }?;
        sink.finish()
    }
}

/// `key` gives the columns that say what a sum is of.
fn margins<K: Record>(
    analysis: &Analysis<'_>,
    within: Window,
    by: Breakdown,
    sink: &mut dyn Sink,
    key: fn(&MarginSum) -> K,
) -> Result<()> {
    margins_of(analysis, within, sink, |entries| {
        entries.ranked(by).into_iter().map(|sum| (key(&sum), sum.margin)).collect()
    })
}

fn margins_of<K: Record>(
    analysis: &Analysis<'_>,
    within: Window,
    sink: &mut dyn Sink,
    sums: impl Fn(&Entries) -> Vec<(K, Margin)>,
) -> Result<()> {
    streamed(sink, |emit| analysis.histories()?.margins(within, sums, emit))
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
