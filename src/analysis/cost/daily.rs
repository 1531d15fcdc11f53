//! Cost for every stored day or month, which is too much for a snapshot.

use chrono::NaiveDate;
use itertools::Itertools;

use super::attribution::CostLine;
use super::ledger::Ledger;
use super::providers::{self, ProviderCost};
use super::showback::{MonthLines, Showback};
use super::spend::Spend;
use crate::analysis::usage::daily::{Batches, Daily};
use crate::analysis::usage::histories::Histories;
use crate::domain::{Month, Window};
use crate::support::error::Result;

pub struct DailyCost {
    pub date: NaiveDate,
    pub region: String,
    pub spend: Spend,
    /// `None` if storage was not read.
    pub stored_bytes: Option<f64>,
    pub has_first_fill: bool,
    pub is_provisional: bool,
}

pub struct DailyProviderCost {
    pub date: NaiveDate,
    pub cost: ProviderCost,
    pub is_provisional: bool,
}

/// A line of cost in one month.
pub struct MonthlyLine {
    pub month: Month,
    pub line: CostLine,
    /// Whether every day of the month was read and has settled.
    pub is_complete: bool,
}

impl Daily<'_> {
    pub fn cost(&self, emit: Batches<'_, DailyCost>) -> Result<()> {
        let Some((data_window, ledger)) = Ledger::of(self.history, &self.inputs.config, self.today)? else {
            return Ok(());
        };
        let mut days = Vec::new();
        for region_ledger in ledger.regions() {
            for entries in region_ledger.entries(self.within).chunk_by(|a, b| a.day == b.day) {
                let date = entries[0].day;
                days.push(DailyCost {
                    date,
                    region: region_ledger.region.name().to_owned(),
                    spend: region_ledger.spend(Window::new(date, date)),
                    stored_bytes: region_ledger.mean_stored(Window::new(date, date)),
                    has_first_fill: entries.iter().any(|entry| entry.is_first_fill()),
                    is_provisional: date > data_window.settled,
                });
            }
        }
        days.sort_by_key(|day| day.date);
        emit(&days)
    }

    /// The total of the days, and each region that had a cost on them, the dearest first.
    pub fn cost_by_region(&self) -> Result<(Spend, Vec<(String, Spend)>)> {
        let Some((_, ledger)) = Ledger::of(self.history, &self.inputs.config, self.today)? else {
            return Ok(Default::default());
        };
        let total =
            ledger.regions().map(|region| region.spend(self.within)).sum::<Spend>() + ledger.unread(self.within);
        let regions = ledger.regions().filter(|region| !region.entries(self.within).is_empty());
        let regions = regions.map(|region| (region.region.name().to_owned(), region.spend(self.within)));
        Ok((total, regions.sorted_by(|(_, one), (_, other)| other.by_size(one)).collect()))
    }

    pub fn provider_cost(&self, emit: Batches<'_, DailyProviderCost>) -> Result<()> {
        let Some((data_window, ledger)) = Ledger::of(self.history, &self.inputs.config, self.today)? else {
            return Ok(());
        };
        let first = ledger.regions().filter_map(|region_ledger| region_ledger.first_day()).min();
        for date in first.iter().flat_map(|&first| Window::new(first, self.today).clip(self.within).days()) {
            let of_day = |cost| DailyProviderCost { date, cost, is_provisional: date > data_window.settled };
            emit(&providers::shares(&ledger, Window::new(date, date)).into_iter().map(of_day).collect_vec())?;
        }
        Ok(())
    }
}

impl Histories<'_> {
    /// The lines of the months that some days touch.
    pub fn showback(&self, within: Window, emit: Batches<'_, MonthlyLine>) -> Result<()> {
        let showback = Showback::load(self)?;
        let Some(settled) = showback.days else { return Ok(()) };
        for month in settled.clip(within).months() {
            let MonthLines { lines, is_complete, .. } = showback.month(month)?;
            emit(&lines.into_iter().map(|line| MonthlyLine { month, line, is_complete }).collect_vec())?;
        }
        Ok(())
    }
}
