//! Our estimate against Snowflake's own, from LISTING_AUTO_FULFILLMENT_USAGE_HISTORY.

use std::collections::BTreeSet;

use chrono::NaiveDate;
use itertools::{Itertools, izip};
use polars::frame::DataFrame;

use super::ledger::Ledger;
use super::spend::Spend;
use crate::analysis::amount::Amount;
use crate::analysis::context::data_window::DataWindow;
use crate::analysis::context::inputs::Inputs;
use crate::analysis::record::record;
use crate::domain::{AccountId, Coverage, Month, Region, View, Window, shifted};
use crate::facts::column::{AMOUNT, CURRENCY, DATE, GROUP, REGION};
use crate::facts::frames::{amounts, dates, texts};
use crate::facts::{FactTable, GROUP_SEPARATOR, History, ProviderHistory};
use crate::support::error::Result;
use crate::support::format;

record! {
    pub struct CheckRow {
        /// `YYYY-MM`.
        pub month: String,
        /// The region that holds the copy.
        pub region: String,
        /// `checked` or `not checked`.
        pub status: String,
        /// The days of the month that were compared: those that both views have read and settled.
        pub days: u64,
        /// Our estimate for those days, or for the whole month if it was not checked.
        pub estimate: Amount,
        /// Snowflake's figure for those days.
        pub snowflake: Option<f64>,
        /// `estimate - snowflake`.
        pub difference: Amount,
        /// The same for compute alone.
        pub compute_difference: Option<f64>,
        /// The same for transfer.
        pub transfer_difference: Option<f64>,
        /// The same for storage.
        pub storage_difference: Option<f64>,
        /// Why it was not checked, or what our estimate lacks.
        pub note: Option<String>,
        /// Whether our estimate lacks nothing. If not, it and the difference are lower bounds.
        pub cost_complete: bool,
    }
}

impl CheckRow {
    pub fn is_checked(&self) -> bool {
        self.snowflake.is_some()
    }
}

struct BilledRow<'a> {
    day: NaiveDate,
    region: Region,
    service: &'a str,
    provider: &'a str,
    currency: &'a str,
    amount: f64,
}

/// Snowflake's own figures for this provider.
struct Bill<'a> {
    rows: Vec<BilledRow<'a>>,
    /// The settled days on which the view was read.
    read: Coverage,
    /// Why no month can be checked.
    obstacle: Option<&'static str>,
}

/// The last year, the newest month first.
pub(super) fn checks(
    history: &dyn History,
    ledger: &Ledger<'_>,
    data_window: &DataWindow,
    inputs: &Inputs,
) -> Result<Vec<CheckRow>> {
    let year = Window::new(
        Month::of(shifted(data_window.settled, -365)).first_day().max(data_window.span.first),
        data_window.settled,
    );
    let providers = ProviderHistory::all(history);
    let frames: Vec<DataFrame> =
        providers.iter().map(|provider| provider.history.rows(FactTable::Billed, year)).try_collect()?;
    let bills = providers.iter().zip(&frames).map(|(provider, frame)| {
        let read = DataWindow::of(provider.history, View::Billing, data_window.span.last);
        Bill::of(frame, read, provider.account.or(inputs.provider.as_deref()), inputs)
    });
    let Some(bill) = bills.collect::<Result<Vec<_>>>()?.into_iter().reduce(Bill::and) else { return Ok(Vec::new()) };
    let complete = data_window.complete();

    let mut rows = Vec::new();
    for month in year.months().collect_vec().into_iter().rev() {
        let window = month.window().clip(year);
        let days: Coverage = window.days().filter(|day| complete.contains(*day) && bill.read.contains(*day)).collect();
        let billed = bill.rows.iter().filter(|row| days.contains(row.day)).collect_vec();
        let regions = ledger
            .regions()
            .filter(|region_ledger| !region_ledger.entries(window).is_empty())
            .map(|region_ledger| region_ledger.region)
            .chain(billed.iter().map(|row| &row.region));
        for region in regions.collect::<BTreeSet<_>>() {
            let ours = ledger.region(region);
            let theirs = billed.iter().copied().filter(|row| row.region == *region).collect_vec();
            let obstacle = bill.obstacle.or_else(|| obstacle_in_month(&theirs, &days, ledger.currency()));
            let estimate = ours.map(|ours| ours.spend(window).amount()).unwrap_or_default();
            let row = CheckRow::unchecked(month, region, estimate, obstacle);
            let spend = ours.map(|ours| days.runs().iter().map(|&run| ours.spend(run)).sum());
            rows.push(if obstacle.is_none() { row.compared(spend, &theirs, days.read_in(window)) } else { row });
        }
    }
    Ok(rows)
}

impl<'a> Bill<'a> {
    /// Two providers' together, on the days that both have.
    fn and(mut self, other: Self) -> Self {
        self.rows.extend(other.rows);
        Self { read: self.read.and(&other.read), obstacle: self.obstacle.or(other.obstacle), ..self }
    }

    fn of(
        frame: &'a DataFrame,
        data_window: Option<DataWindow>,
        account: Option<&str>,
        inputs: &Inputs,
    ) -> Result<Self> {
        let rows = izip!(
            dates(frame, DATE)?,
            texts(frame, REGION)?,
            texts(frame, GROUP)?,
            texts(frame, CURRENCY)?,
            amounts(frame, AMOUNT)?
        );
        let rows = rows.map(|(day, region, group, currency, amount)| {
            let (service, provider) = group.split(GROUP_SEPARATOR).next_tuple().unwrap_or_default();
            BilledRow { day, region: Region::parse(region), service, provider, currency, amount }
        });
        // The view covers the whole organization.
        let is_ours = |row: &BilledRow<'_>| {
            account.map_or(!AccountId::stored(row.provider).is_unknown(), |ours| ours == row.provider)
        };
        let rows = rows.filter(is_ours).collect_vec();
        let obstacle = match &data_window {
            None if inputs.config.cost.check => {
                Some("Snowflake's own figure could not be read; `sharepulse doctor` says why")
            }
            None => Some("`cost.check` is off, and no rows of Snowflake's own figure were imported"),
            Some(_) if !rows.iter().map(|row| row.provider).all_equal() => {
                Some("Snowflake's figures are for several provider accounts; export only this one's")
            }
            Some(_) => None,
        };
        let read = data_window.map(|bill| bill.coverage.within(Window::through(bill.settled))).unwrap_or_default();
        Ok(Self { rows, read, obstacle })
    }
}

/// Why one region's month cannot be checked. `days` are those that both views have read.
fn obstacle_in_month(theirs: &[&BilledRow<'_>], days: &Coverage, currency: &str) -> Option<&'static str> {
    if days.first().is_none() {
        Some("Snowflake's own figure was not read for this month")
    } else if theirs.is_empty() {
        Some("Snowflake has no figure for this region and month")
    } else {
        theirs.iter().any(|row| row.currency != currency).then_some("Snowflake's figure is in another currency")
    }
}

impl CheckRow {
    fn unchecked(month: Month, region: &Region, estimate: Amount, why: Option<&str>) -> Self {
        Self {
            month: month.to_string(),
            region: region.name().to_owned(),
            status: "not checked".to_owned(),
            days: 0,
            estimate,
            snowflake: None,
            difference: Amount::default(),
            compute_difference: None,
            transfer_difference: None,
            storage_difference: None,
            note: why.map(str::to_owned),
            cost_complete: estimate.is_complete(),
        }
    }

    fn compared(self, ours: Option<Spend>, theirs: &[&BilledRow<'_>], days: u64) -> Self {
        let billed = |service: Option<&str>| {
            theirs
                .iter()
                .filter(|row| service.is_none_or(|service| row.service == service))
                .fold(0.0, |sum, row| sum + row.amount)
        };
        let less = |ours: Amount, service| ours - Amount::exact(billed(service));
        let spend = ours.unwrap_or_default();
        let lacking =
            spend.parts().into_iter().filter(|(_, part)| !part.cost.is_complete()).map(|(name, _)| name).collect_vec();
        Self {
            status: "checked".to_owned(),
            days,
            estimate: spend.amount(),
            cost_complete: spend.is_complete(),
            snowflake: Some(billed(None)),
            difference: less(spend.amount(), None),
            compute_difference: less(spend.compute.cost, Some("REPLICATION")).value(),
            transfer_difference: less(spend.transfer.cost, Some("DATA_TRANSFER")).value(),
            storage_difference: less(spend.storage.cost, Some("STORAGE")).value(),
            note: match ours {
                None => Some("the usage views have no row for this region".to_owned()),
                Some(_) => (!lacking.is_empty()).then(|| format!("our estimate lacks {}", format::list(lacking, 3))),
            },
            ..self
        }
    }
}

#[cfg(test)]
mod tests {
    use super::{CheckRow, GROUP_SEPARATOR, View};
    use crate::analysis::test_provider::{ALWAYS, PRICED, refreshes, snapshot};

    /// We estimate 6 a day, and Snowflake says 6.50 from 4 March.
    fn checks(currency: &str) -> Vec<CheckRow> {
        let (group, billed) =
            (format!("REPLICATION{GROUP_SEPARATOR}PUBLIC.AWS_US_WEST_2.US1"), "2026-03-04..2026-03-16");
        let history = refreshes().refreshed("G", &["L1"], ALWAYS, 2.0).read(View::Billing, billed);
        snapshot(&history.with_rows(View::Billing, &group, currency, billed, [2.0, 6.5]), PRICED).costs.checks
    }

    #[test]
    fn only_the_settled_days_of_both_views_are_compared() {
        let [march, february, _] = &checks("USD")[..] else { panic!("there are three months") };
        assert_eq!((march.days, march.estimate.value(), march.snowflake), (10, Some(60.0), Some(65.0)));
        assert_eq!((march.compute_difference, march.note.as_deref()), (Some(-5.0), Some("our estimate lacks storage")));
        assert_eq!((february.is_checked(), february.estimate.value()), (false, Some(168.0)));
    }

    #[test]
    fn currencies_are_never_compared() {
        assert_eq!(checks("EUR")[0].note.as_deref(), Some("Snowflake's figure is in another currency"));
    }
}
