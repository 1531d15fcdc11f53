//! Why one month cost more or less than the one before, in parts that add up.

use itertools::Itertools;

use super::cost::spend::Spend;
use super::month_cost::MonthCost;
use crate::domain::{Month, Window};

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct CostChange {
    pub before: f64,
    /// What more or fewer days would have cost at the earlier month's daily level.
    pub days: f64,
    pub new_regions: f64,
    pub removed_regions: f64,
    pub spikes: f64,
    /// This month's use at its own rates, less the same at the earlier month's.
    pub rates: f64,
    /// All the rest.
    pub volume: f64,
    pub now: f64,
}

/// One region in one month.
#[derive(Clone, Copy)]
struct RegionMonth {
    spend: Spend,
    days: Window,
    spikes: f64,
}

impl RegionMonth {
    fn of(month: &MonthCost, region: &str) -> Option<Self> {
        let days = month.days?;
        let spikes = month.events.iter().filter(|event| event.region == region).filter_map(|event| {
            Some(event.excess()?.cost.value()? * event.days.clip(days).len() as f64 / event.days.len() as f64)
        });
        Some(Self { spend: month.of_region(region)?, days, spikes: spikes.sum() })
    }

    fn cost(self) -> f64 {
        self.spend.cost().unwrap_or(0.0)
    }

    /// The quantity and the cost of compute, transfer and storage, which is priced by the month.
    fn parts(self) -> [(f64, f64); 3] {
        let Spend { used, compute, transfer, storage } = self.spend;
        let stored = used.stored / Month::of(self.days.first).window().len() as f64;
        [(used.credits, compute), (used.bytes, transfer), (stored, storage)]
            .map(|(quantity, part)| (quantity, part.cost.value().unwrap_or(0.0)))
    }
}

impl CostChange {
    /// Of one region, or of all. `None` if a day or a rate is missing from one month, as that would pass for a change.
    pub fn of(now: &MonthCost, before: &MonthCost, region: Option<&str>) -> Option<Self> {
        now.total.change_since(&before.total)?;
        let regions = now.regions.iter().chain(&before.regions).map(|(name, _)| name.as_str()).unique();
        let mut change = Self::default();
        for name in regions.filter(|name| region.is_none_or(|region| region == *name)) {
            change.add(RegionMonth::of(now, name), RegionMonth::of(before, name));
        }
        Some(change)
    }

    fn add(&mut self, now: Option<RegionMonth>, before: Option<RegionMonth>) {
        let [cost, earlier] = [now, before].map(|month| month.map_or(0.0, RegionMonth::cost));
        (self.now, self.before) = (self.now + cost, self.before + earlier);
        let Some((now, before)) = now.zip(before) else {
            (self.new_regions, self.removed_regions) = (self.new_regions + cost, self.removed_regions - earlier);
            return;
        };
        let days = (earlier - before.spikes) * (now.days.len() as f64 / before.days.len() as f64 - 1.0);
        let spikes = now.spikes - before.spikes;
        let comparable = now.parts().into_iter().zip(before.parts()).filter(|(_, (quantity, _))| *quantity > 0.0);
        let rates: f64 = comparable.map(|((used, cost), (quantity, earlier))| cost - used * earlier / quantity).sum();
        self.days += days;
        self.spikes += spikes;
        self.rates += rates;
        self.volume += cost - earlier - days - spikes - rates;
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::analysis::amount::Amount;

    fn month(days: (&str, &str), credits: f64, cost: f64, spikes: f64) -> Option<RegionMonth> {
        let mut spend = Spend::nothing();
        (spend.used.credits, spend.compute.cost) = (credits, Amount::exact(cost));
        Some(RegionMonth { spend, days: Window::new(days.0.parse().unwrap(), days.1.parse().unwrap()), spikes })
    }

    #[test]
    fn each_cause_has_its_own_part() {
        let [april, may] = [("2026-04-01", "2026-04-30"), ("2026-05-01", "2026-05-31")];
        let mut change = CostChange::default();
        // One credit a day at 2 became two a day at 3.
        change.add(month(may, 62.0, 186.0, 0.0), month(april, 30.0, 60.0, 0.0));
        // The same level and rate, with a spike of five credits.
        change.add(month(may, 36.0, 72.0, 10.0), month(april, 30.0, 60.0, 0.0));
        change.add(month(may, 1.0, 7.0, 0.0), None);
        change.add(None, month(april, 1.0, 9.0, 0.0));
        let CostChange { before, days, new_regions, removed_regions, spikes, rates, volume, now } = change;
        let found = [before, days, new_regions, removed_regions, spikes, rates, volume, now];
        assert_eq!(found.map(|part| (part * 100.0).round() as i64), [12900, 400, 700, -900, 1000, 6200, 6200, 26500]);
    }
}
