//! Our estimate against Snowflake's own, from LISTING_AUTO_FULFILLMENT_USAGE_HISTORY.

use std::collections::BTreeSet;

use chrono::NaiveDate;
use itertools::{Itertools, izip};
use polars::frame::DataFrame;

use super::ledger::{Ledger, RegionLedger};
use super::spend::Spend;
use crate::analysis::amount::Amount;
use crate::analysis::context::data_window::DataWindow;
use crate::analysis::context::inputs::Inputs;
use crate::domain::{AccountId, Coverage, Month, Region, View, Window, shifted};
use crate::facts::column::{AMOUNT, CURRENCY, DATE, GROUP, REGION};
use crate::facts::frames::{amounts, dates, texts};
use crate::facts::{FactTable, GROUP_SEPARATOR, History, ProviderHistory};
use crate::support::error::Result;

/// One region's month.
#[derive(Clone, Debug)]
pub struct CostCheck {
    pub month: Month,
    pub region: String,
    /// For the days that were compared, or else for the whole month. `None` if the usage views have no row.
    pub ours: Option<Spend>,
    pub billed: Result<Billed, Obstacle>,
}

/// Snowflake's own figures for the days that both views have read and settled.
#[derive(Clone, Copy, Debug)]
pub struct Billed {
    pub days: u64,
    pub total: f64,
    pub compute: f64,
    pub transfer: f64,
    pub storage: f64,
}

/// Why a month was not checked.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Obstacle {
    TurnedOff,
    Unreadable,
    SeveralAccounts,
    MonthUnread,
    NoFigure,
    OtherCurrency,
}

impl CostCheck {
    pub fn estimate(&self) -> Amount {
        self.ours.unwrap_or_default().amount()
    }

    /// Our estimate less Snowflake's.
    pub fn difference(&self) -> Amount {
        self.billed.map(|billed| self.estimate() - Amount::exact(billed.total)).unwrap_or_default()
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
    obstacle: Option<Obstacle>,
}

/// The last year, the newest month first.
pub(super) fn checks(
    history: &dyn History,
    ledger: &Ledger<'_>,
    data_window: &DataWindow,
    inputs: &Inputs,
) -> Result<Vec<CostCheck>> {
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
            let spend = |ours: RegionLedger<'_>| match obstacle {
                Some(_) => ours.spend(window),
                None => days.runs().iter().map(|&run| ours.spend(run)).sum(),
            };
            rows.push(CostCheck {
                month,
                region: region.name().to_owned(),
                ours: ours.map(spend),
                billed: obstacle.map_or_else(|| Ok(Billed::of(&theirs, days.read_in(window))), Err),
            });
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
            None if inputs.config.cost.check => Some(Obstacle::Unreadable),
            None => Some(Obstacle::TurnedOff),
            Some(_) if !rows.iter().map(|row| row.provider).all_equal() => Some(Obstacle::SeveralAccounts),
            Some(_) => None,
        };
        let read = data_window.map(|bill| bill.coverage.within(Window::through(bill.settled))).unwrap_or_default();
        Ok(Self { rows, read, obstacle })
    }
}

/// Why one region's month cannot be checked. `days` are those that both views have read.
fn obstacle_in_month(theirs: &[&BilledRow<'_>], days: &Coverage, currency: &str) -> Option<Obstacle> {
    if days.first().is_none() {
        Some(Obstacle::MonthUnread)
    } else if theirs.is_empty() {
        Some(Obstacle::NoFigure)
    } else {
        theirs.iter().any(|row| row.currency != currency).then_some(Obstacle::OtherCurrency)
    }
}

impl Billed {
    fn of(rows: &[&BilledRow<'_>], days: u64) -> Self {
        let sum = |service: Option<&str>| {
            let own = rows.iter().filter(|row| service.is_none_or(|service| row.service == service));
            own.fold(0.0, |sum, row| sum + row.amount)
        };
        Self {
            days,
            total: sum(None),
            compute: sum(Some("REPLICATION")),
            transfer: sum(Some("DATA_TRANSFER")),
            storage: sum(Some("STORAGE")),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::{CostCheck, GROUP_SEPARATOR, Obstacle, View};
    use crate::analysis::Bound;
    use crate::analysis::test_provider::{ALWAYS, PRICED, refreshes, snapshot};

    /// We estimate 6 a day, and Snowflake says 6.50 from 4 March.
    fn checks(currency: &str) -> Vec<CostCheck> {
        let (group, billed) =
            (format!("REPLICATION{GROUP_SEPARATOR}PUBLIC.AWS_US_WEST_2.US1"), "2026-03-04..2026-03-16");
        let history = refreshes().refreshed("G", &["L1"], ALWAYS, 2.0).read(View::Billing, billed);
        snapshot(&history.with_rows(View::Billing, &group, currency, billed, [2.0, 6.5]), PRICED).costs.checks.clone()
    }

    #[test]
    fn only_the_settled_days_of_both_views_are_compared() {
        let [march, february, _] = &checks("USD")[..] else { panic!("there are three months") };
        let billed = march.billed.unwrap();
        assert_eq!((billed.days, march.estimate().value(), billed.total, billed.compute), (10, Some(60.0), 65.0, 65.0));
        assert_eq!(march.difference().bounded(), Some((Bound::AtLeast, -5.0)));
        assert_eq!((february.billed.is_ok(), february.estimate().value()), (false, Some(168.0)));
    }

    #[test]
    fn currencies_are_never_compared() {
        assert_eq!(checks("EUR")[0].billed.unwrap_err(), Obstacle::OtherCurrency);
    }
}
