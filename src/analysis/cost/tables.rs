//! `daily-cost` and `showback`, which cover all of history and so are too large for the snapshot.

use itertools::Itertools;

use super::attribution::ConsumerCostRow;
use super::ledger::Ledger;
use super::providers::{DailyProviderCostRow, ProviderShare};
use super::showback::{MonthLines, Showback};
use crate::analysis::record::{Cell, ColumnType, Heading, Record, record};
use crate::analysis::usage::daily::{Batches, Daily};
use crate::domain::Window;
use crate::support::error::Result;

record! {
    pub struct DailyCostRow {
        /// The day, in UTC.
        pub date: chrono::NaiveDate,
        /// The region that holds the copy.
        pub region: String,
        /// Credits used.
        pub credits: f64,
        /// Bytes transferred.
        pub bytes: u64,
        /// The sum of the priced parts. Null if none is.
        pub cost: Option<f64>,
        /// Credits times the day's rate.
        pub compute_cost: Option<f64>,
        /// Bytes / 2^40 times the day's rate.
        pub transfer_cost: Option<f64>,
        /// Stored bytes / 2^40 times the day's rate, over the days of its month.
        pub storage_cost: Option<f64>,
        /// The day's average of database and fail-safe bytes. Null if storage was not read.
        pub stored_bytes: Option<u64>,
        /// Whether all three parts are priced, and were read for every provider that serves the region.
        pub cost_complete: bool,
        /// `configured`, `rate sheet` or `list`, or several, as in `configured and list`.
        pub rates: Option<String>,
        /// The currency of every cost.
        pub currency: String,
        /// Whether a group was first copied to the region on this day.
        pub first_fill: bool,
        /// Whether the day is after the refresh view's settled day.
        pub provisional: bool,
    }
}

/// A line of `consumer-cost`, for a month.
pub struct ShowbackRow {
    month: String,
    is_complete: bool,
    line: ConsumerCostRow,
}

impl Record for ShowbackRow {
    fn headings() -> Vec<Heading> {
        let month = Heading { name: "month", kind: ColumnType::Text, meaning: "`YYYY-MM`, up to the settled day." };
        let is_complete = Heading {
            name: "month_complete",
            kind: ColumnType::Flag,
            meaning: "Whether every day of the month was read and has settled.",
        };
        [month].into_iter().chain(ConsumerCostRow::headings()).chain([is_complete]).collect()
    }

    fn cells(&self) -> Vec<Cell<'_>> {
        [Cell::Text(&self.month)].into_iter().chain(self.line.cells()).chain([Cell::Flag(self.is_complete)]).collect()
    }
}

impl Daily<'_> {
    pub fn cost(&self, emit: Batches<'_, DailyCostRow>) -> Result<()> {
        let Some((data_window, ledger)) = Ledger::of(*self)? else { return Ok(()) };
        let mut rows = Vec::new();
        for region_ledger in ledger.regions() {
            rows.extend(region_ledger.entries(self.within).chunk_by(|a, b| a.day == b.day).map(|entries| {
                let date = entries[0].day;
                let spend = region_ledger.spend(Window::new(date, date));
                DailyCostRow {
                    date,
                    region: region_ledger.region.name().to_owned(),
                    credits: spend.used.credits,
                    bytes: spend.used.bytes as u64,
                    cost: spend.cost(),
                    compute_cost: spend.compute.cost.value(),
                    transfer_cost: spend.transfer.cost.value(),
                    storage_cost: spend.storage.cost.value(),
                    stored_bytes: region_ledger.mean_stored(Window::new(date, date)).map(|bytes| bytes.round() as u64),
                    cost_complete: spend.is_complete(),
                    rates: spend.rates(),
                    currency: ledger.currency().to_owned(),
                    first_fill: entries.iter().any(|entry| entry.is_first_fill()),
                    provisional: date > data_window.settled,
                }
            }));
        }
        rows.sort_by_key(|row| row.date);
        emit(&rows)
    }

    pub(crate) fn provider_cost(&self, emit: Batches<'_, DailyProviderCostRow>) -> Result<()> {
        let Some((data_window, ledger)) = Ledger::of(*self)? else { return Ok(()) };
        let first = ledger.regions().filter_map(|region_ledger| region_ledger.first_day()).min();
        for date in first.iter().flat_map(|&first| Window::new(first, self.today).clip(self.within).days()) {
            let row = |ProviderShare { provider, region, spend, .. }| DailyProviderCostRow {
                date,
                provider: provider.to_owned(),
                region: region.to_owned(),
                credits: spend.used.credits,
                bytes: spend.used.bytes as u64,
                cost: spend.cost(),
                cost_complete: spend.is_complete(),
                currency: ledger.currency().to_owned(),
                provisional: date > data_window.settled,
            };
            emit(&super::providers::shares(&ledger, Window::new(date, date)).into_iter().map(row).collect_vec())?;
        }
        Ok(())
    }

    pub fn showback(&self, emit: Batches<'_, ShowbackRow>) -> Result<()> {
        let mut showback = Showback::load(*self)?;
        let Some(settled) = showback.days else { return Ok(()) };
        let currency = self.inputs.config.pricing.currency();
        for month in settled.clip(self.within).months() {
            let MonthLines { lines, is_complete, .. } = showback.month(month)?;
            emit(
                &lines
                    .into_iter()
                    .map(|line| ShowbackRow { month: month.to_string(), is_complete, line: line.row(currency) })
                    .collect_vec(),
            )?;
        }
        Ok(())
    }
}
