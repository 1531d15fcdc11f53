//! What each region costs, and whether anyone is there to read it.

use std::collections::{HashMap, HashSet};

use chrono::NaiveDate;
use itertools::Itertools;

use super::events::CostEvent;
use super::ledger::{Ledger, RegionLedger};
use super::provider_basis::ProviderBasis;
use super::readers::RegionReaders;
use super::run_rate::RunningGroup;
use super::spend::{Part, Spend};
use super::{forecast, run_rate};
use crate::analysis::amount::{Amount, Gaps};
use crate::analysis::context::data_window::DataWindow;
use crate::analysis::context::entities::{Account, EntityIndex};
use crate::analysis::context::segments::Segments;
use crate::analysis::usage::history::RECENT_WEEKS;
use crate::domain::{Coverage, Period, Region, Window};

#[derive(Clone, Debug, PartialEq)]
pub struct RegionCost {
    pub name: String,
    /// Consumers with a query from it in the 28 days of usage. `None` if usage was never read.
    pub active_consumers: Option<u64>,
    /// Whether only prospects have queried from it lately, so that its cost is that of winning them.
    pub only_prospects: bool,
    /// Whether it was refreshed or stored for nobody. `None` if that cannot be told.
    pub idle: Option<bool>,
    /// The cost of the 28 days for each consumer who was active in them.
    pub per_consumer: Amount,
    pub last_query: Option<NaiveDate>,
    /// Of the 28 days, for the providers that serve it.
    pub unread_days: u64,
    /// The average over the days on which storage was read.
    pub stored_bytes: Option<f64>,
    /// For each of [`Period::ALL`].
    pub periods: [Spend; 4],
    /// The recent weeks, oldest first.
    pub weeks: [Spend; RECENT_WEEKS],
    pub forecast: Option<Spend>,
}

/// All regions together.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct CostTotals {
    /// For each of [`Period::ALL`].
    pub periods: [Spend; 4],
    /// The recent weeks, oldest first, with regions that have since stopped.
    pub weeks: [Spend; RECENT_WEEKS],
    /// The idle regions' 28 days.
    pub idle: Spend,
    /// For the settled day's month. Nothing if any region has none.
    pub forecast: Option<Spend>,
}

/// Each region with a cost in the 28 days or the month, or with a scheduled run to come, and the totals.
pub(super) fn regions(
    ledger: &Ledger<'_>,
    data_window: &DataWindow,
    usage: Option<&DataWindow>,
    readers: &RegionReaders,
    entities: &EntityIndex<'_>,
    events: &[CostEvent],
) -> (Vec<RegionCost>, CostTotals) {
    let demand = Demand::of(entities, usage, readers);
    let has_cost = |region_ledger: &RegionLedger<'_>| {
        let periods = [Period::FourWeeks, Period::MonthToDate];
        periods.into_iter().any(|period| !region_ledger.entries(data_window.window(period)).is_empty())
    };
    let month_so_far = data_window.window(Period::MonthToDate);
    let week = |index: usize| data_window.week((RECENT_WEEKS - 1 - index) as u64);
    let mut regions = Vec::new();
    let mut totals =
        CostTotals { weeks: std::array::from_fn(|index| ledger.unread(week(index))), ..CostTotals::default() };
    for region_ledger in ledger.regions() {
        let weeks: [Spend; RECENT_WEEKS] = std::array::from_fn(|index| region_ledger.spend(week(index)));
        for (index, total) in totals.weeks.iter_mut().enumerate() {
            // A region that has stopped needs no rate, though it may have none.
            if has_cost(&region_ledger) || !region_ledger.entries(week(index)).is_empty() {
                *total = *total + weeks[index];
            }
        }
        let running = run_rate::running(region_ledger, ledger, data_window, events);
        if has_cost(&region_ledger) || running.iter().any(RunningGroup::has_only_runs) {
            let forecast = forecast::month_end(region_ledger, ledger, data_window, &running);
            let unforeseen = unforeseen(region_ledger.providers().map(|(_, provider)| provider), data_window);
            let forecast = forecast.map(|forecast| forecast + unforeseen + ledger.unread_anywhere(month_so_far));
            regions.push(RegionCost::of(region_ledger, data_window, &demand, weeks, forecast));
        }
    }

    let rank = |region: &RegionCost| {
        (region.idle == Some(true), region.four_weeks().cost().unwrap_or(0.0), region.four_weeks().used.credits)
    };
    regions.sort_by(|a, b| rank(b).partial_cmp(&rank(a)).unwrap_or(std::cmp::Ordering::Equal));
    totals.periods = Period::ALL.map(|period| {
        let known: Spend = regions.iter().map(|region| region.periods[period as usize]).sum();
        known + ledger.unread(data_window.window(period))
    });
    totals.idle = regions.iter().filter(|region| region.idle == Some(true)).map(RegionCost::four_weeks).sum();
    let forecast = regions.iter().map(|region| region.forecast).sum::<Option<Spend>>().filter(|_| !regions.is_empty());
    totals.forecast = forecast.map(|forecast| forecast + unforeseen(ledger.providers().iter(), data_window));
    (regions, totals)
}

/// What a forecast lacks. It fills in a provider's unread days from its other recent days, if there are any.
fn unforeseen<'a>(providers: impl Iterator<Item = &'a ProviderBasis>, data_window: &DataWindow) -> Spend {
    let recent = data_window.window(Period::FourWeeks);
    let of_provider = |provider: &ProviderBasis| {
        let unread = provider.unread(recent);
        let gaps = |read: &Coverage, part: Part| if read.read_in(recent) == 0 { part.cost.gaps() } else { Gaps::NONE };
        Spend::missing(gaps(&provider.refresh, unread.compute), gaps(&provider.storage, unread.storage))
    };
    providers.map(of_provider).sum()
}

impl RegionCost {
    fn of(
        region_ledger: RegionLedger<'_>,
        data_window: &DataWindow,
        demand: &Demand<'_>,
        weeks: [Spend; RECENT_WEEKS],
        forecast: Option<Spend>,
    ) -> Self {
        let (region, window) = (region_ledger.region, data_window.window(Period::FourWeeks));
        let periods = Period::ALL.map(|period| region_ledger.spend(data_window.window(period)));
        let cost = periods[Period::FourWeeks as usize].amount();
        let is_usage_read = region_ledger.entries(window).iter().all(|entry| region_ledger.is_usage_read(entry));
        let served = Some(demand.active(region, window)).filter(|served| *served > 0 && is_usage_read);
        Self {
            name: region.name().to_owned(),
            active_consumers: demand.usage.map(|usage| demand.active(region, usage.window(Period::FourWeeks))),
            only_prospects: demand.has_only_prospects(region),
            idle: demand.is_idle(region_ledger, window),
            per_consumer: served.map(|served| cost.divided_by(served as f64)).unwrap_or_default(),
            last_query: demand.last_query(region),
            unread_days: region_ledger.unread_days(window),
            stored_bytes: region_ledger.mean_stored(window),
            periods,
            weeks,
            forecast,
        }
    }

    pub fn four_weeks(&self) -> Spend {
        self.periods[Period::FourWeeks as usize]
    }

    pub fn month_to_date(&self) -> Spend {
        self.periods[Period::MonthToDate as usize]
    }
}

/// Who queries from each region.
struct Demand<'a> {
    usage: Option<&'a DataWindow>,
    segments: &'a Segments,
    readers: &'a RegionReaders,
    accounts: HashMap<Region, Vec<&'a Account>>,
    /// The last query that names no region, and so may be from any.
    last_unplaced_query: Option<NaiveDate>,
}

impl<'a> Demand<'a> {
    fn of(entities: &'a EntityIndex<'_>, usage: Option<&'a DataWindow>, readers: &'a RegionReaders) -> Self {
        let unplaced = entities.accounts.iter().filter(|account| account.id.region().is_unknown());
        Self {
            usage,
            segments: &entities.segments,
            readers,
            accounts: entities.accounts.iter().into_group_map_by(|account| account.id.region()),
            last_unplaced_query: unplaced.filter_map(|account| account.days.last()).max().copied(),
        }
    }

    fn accounts(&self, region: &Region) -> &[&'a Account] {
        self.accounts.get(region).map_or(&[], Vec::as_slice)
    }

    fn last_query(&self, region: &Region) -> Option<NaiveDate> {
        self.accounts(region).iter().filter_map(|account| account.days.last()).max().copied()
    }

    /// How many consumers queried from the region in the window.
    fn active(&self, region: &Region, window: Window) -> u64 {
        let is_active = |account: &&&Account| account.days.iter().rev().any(|day| window.contains(*day));
        let consumers = self.accounts(region).iter().filter(is_active).filter_map(|account| account.consumer);
        consumers.collect::<HashSet<_>>().len() as u64
    }

    /// A customer who comes once a quarter needs the region too, and so may one whose queries name no account.
    fn has_only_prospects(&self, region: &Region) -> bool {
        let Some(usage) = self.usage.filter(|usage| self.active(region, usage.window(Period::FourWeeks)) > 0) else {
            return false;
        };
        let mut recent = self
            .accounts(region)
            .iter()
            .filter(|account| account.days.last().is_none_or(|last| *last >= usage.recent_days().first));
        recent.all(|account| account.consumer.is_some_and(|consumer| self.segments.is_prospect(consumer)))
    }

    /// Nothing if no query was seen, but one may have been missed or the region is too new to tell.
    fn is_idle(&self, region_ledger: RegionLedger<'_>, window: Window) -> Option<bool> {
        if self.last_query(region_ledger.region) >= Some(window.first)
            || self.readers.awaits_a_reader(region_ledger.region)
            || region_ledger.entries(window).is_empty()
        {
            return Some(false);
        }
        let is_unsure = region_ledger.first_day() >= Some(window.first)
            || self.usage.is_none_or(|usage| usage.unread(window) > 0)
            || region_ledger.region.is_unknown()
            || self.last_unplaced_query >= Some(window.first);
        (!is_unsure).then_some(true)
    }
}

#[cfg(test)]
mod tests {
    use crate::analysis::test_provider::{ALWAYS, refreshes, snapshot};
    use crate::domain::View;
    use crate::facts::test_history::EAST;

    #[test]
    fn a_region_is_idle_only_if_28_days_of_cost_were_seen_without_a_query() {
        let idle = |cost_days, read_days, last_query| {
            let history = refreshes().refreshed("G", &["L1"], cost_days, 1.0).read(View::Access, read_days);
            snapshot(&history.queried(EAST, "AA1", &["L1"], last_query), "").costs.regions[0].idle
        };
        assert_eq!(idle(ALWAYS, ALWAYS, "2026-02-13"), Some(true));
        assert_eq!(idle(ALWAYS, ALWAYS, "2026-02-14"), Some(false));
        assert_eq!(idle(ALWAYS, ALWAYS, "2026-03-16"), Some(false));
        assert_eq!(idle("2026-02-14..2026-03-16", ALWAYS, "2026-02-13"), None);
        assert_eq!(idle(ALWAYS, "2026-01-01..2026-03-12", "2026-02-13"), None);
    }
}
