//! All cost figures of one analysis.

use chrono::NaiveDate;
use itertools::Itertools;

use super::attribution::{self, CostLine, GroupCost, Line, ProductCost, UnreadCost};
use super::budgets::{self, Budget};
use super::check::{self, CostCheck};
use super::events::{self, CostEvent};
use super::ledger::Ledger;
use super::providers::ProviderCost;
use super::rate_sheet::ContractRate;
use super::readers::RegionReaders;
use super::regions::{self, CostTotals, RegionCost};
use super::savings::{self, Saving};
use super::spend::Spend;
use crate::analysis::context::data_window::DataWindow;
use crate::analysis::usage::histories::Histories;
use crate::domain::{Period, View};
use crate::support::error::Result;

#[derive(Clone, Debug, Default)]
pub struct Costs {
    /// `None` if the refresh view was never read, and then all else is empty.
    pub data_window: Option<DataWindow>,
    /// Idle ones first, then the dearest.
    pub regions: Vec<RegionCost>,
    pub totals: CostTotals,
    /// The day of the newest storage row, if the view goes on being read after it.
    pub storage_ends: Option<NaiveDate>,
    /// Every region that ever had a cost, with its first day.
    pub first_days: Vec<(String, NaiveDate)>,
    pub groups: Vec<GroupCost>,
    pub products: Vec<ProductCost>,
    pub providers: Vec<ProviderCost>,
    /// Each provider's 28 days in all regions.
    pub provider_totals: Vec<(String, Spend)>,
    /// The providers whose transfer has no list price, because the region that they send from is not known.
    pub without_home_region: Vec<String>,
    /// The newest of RATE_SHEET_DAILY.
    pub rates: Vec<ContractRate>,
    /// The dearest first.
    pub consumers: Vec<CostLine>,
    /// Their sum for each of [`Line::ALL`].
    pub by_line: [Spend; 3],
    pub budgets: Vec<Budget>,
    /// Newest first.
    pub events: Vec<CostEvent>,
    /// The largest first.
    pub savings: Vec<Saving>,
    /// The newest month first.
    pub checks: Vec<CostCheck>,
    unread: Vec<UnreadCost>,
}

impl Costs {
    /// A product's cost in the 28 days, in all regions.
    pub fn of_product(&self, product: &str) -> Spend {
        // Without any rate, no product has a cost, not even one of 0.
        let is_priced = self.products.iter().any(|share| share.spend.cost().is_some());
        let nothing = if is_priced { Spend::nothing() } else { Spend::default() };
        let own = self.products.iter().filter(|share| share.product == product).map(|share| share.spend);
        let lacking = self.unread.iter().filter(|unread| unread.may_be_for(product)).map(|unread| unread.spend);
        own.sum1().unwrap_or(nothing) + lacking.sum()
    }
}

pub(crate) fn costs(histories: &Histories<'_>) -> Result<Costs> {
    let Histories { history, today, ref entities, .. } = *histories;
    let Some(mut data_window) = DataWindow::of(history, View::Refresh, today) else { return Ok(Costs::default()) };
    let usage = histories.data_window();
    let inputs = entities.inputs;
    let ledger = Ledger::load(history, &data_window, &inputs.config, today)?;
    data_window.newest_row = ledger.newest_refresh();
    let window = data_window.window(Period::FourWeeks);

    let readers = RegionReaders::load(histories, window)?;

    let events = events::events(&ledger, &data_window, &inputs.config.cost);
    let (regions, totals) = regions::regions(&ledger, &data_window, usage, &readers, entities, &events);
    let shares = attribution::by_product(&ledger, window, entities);
    let lines = attribution::by_consumer(&shares, &readers, entities);
    let unread = attribution::unread(&ledger, window, entities);
    Ok(Costs {
        first_days: ledger
            .regions()
            .filter_map(|region_ledger| Some((region_ledger.region.name().to_owned(), region_ledger.first_day()?)))
            .collect(),
        storage_ends: ledger.providers().iter().filter_map(|provider| provider.storage_ends).min(),
        provider_totals: super::providers::totals(&ledger, window),
        without_home_region: ledger
            .providers()
            .iter()
            .filter(|provider| provider.list_prices.as_ref().is_some_and(|prices| prices.home.is_none()))
            .map(|provider| provider.name.clone())
            .collect(),
        providers: super::providers::shares(&ledger, window),
        rates: ledger.rate_sheet.rows(&inputs.config.pricing, today),
        groups: attribution::by_group(&ledger, window),
        products: shares.iter().map(ProductCost::from).collect(),
        by_line: Line::ALL.map(|kind| lines.iter().filter(|line| line.line == kind).map(CostLine::own_spend).sum()),
        budgets: budgets::budgets(&ledger, &regions, &totals, &data_window, &inputs.config),
        savings: savings::savings(&ledger, &regions, &readers, entities, &data_window, usage, &events),
        checks: check::checks(history, &ledger, &data_window, inputs)?,
        consumers: lines,
        unread,
        regions,
        totals,
        events,
        data_window: Some(data_window),
    })
}
