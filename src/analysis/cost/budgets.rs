//! The month so far, and its forecast, against the budgets.

use serde::{Deserialize, Serialize};

use super::ledger::Ledger;
use super::regions::{CostTotals, RegionCost};
use crate::analysis::amount::Amount;
use crate::analysis::context::data_window::DataWindow;
use crate::analysis::record::{record, value};
use crate::config::Config;
use crate::domain::{Month, Period, Region};
use crate::support::format;

record! {
    pub struct BudgetRow {
        /// The settled day's month, as `YYYY-MM`.
        pub month: String,
        /// Null for the budget of all regions.
        pub region: Option<String>,
        /// For the month.
        pub budget: f64,
        /// The priced cost up to the settled day.
        pub cost_mtd: Option<f64>,
        /// The forecast for the whole month.
        pub forecast: Option<f64>,
        /// `over`, `forecast_over` or `within`. Null if it seems within, but the cost so far or the forecast lacks something.
        pub standing: Option<BudgetStanding>,
        /// The same, in words.
        pub description: String,
        /// Whether the cost so far and the forecast lack nothing.
        pub cost_complete: bool,
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum BudgetStanding {
    Within,
    ForecastOver,
    Over,
}

value!(BudgetStanding, Text, |standing| match standing {
    BudgetStanding::Within => "within",
    BudgetStanding::ForecastOver => "forecast_over",
    BudgetStanding::Over => "over",
});

pub(super) fn budgets(
    ledger: &Ledger<'_>,
    regions: &[RegionCost],
    totals: &CostTotals,
    data_window: &DataWindow,
    config: &Config,
) -> Vec<BudgetRow> {
    let month_so_far = data_window.window(Period::MonthToDate);
    let row = |(region, budget): (Option<&Region>, f64)| {
        let name = region.map(Region::name);
        let (spent, forecast) = match regions.iter().find(|found| Some(found.row.region.as_str()) == name) {
            Some(found) => (found.periods[Period::MonthToDate as usize].amount(), found.forecast),
            None if region.is_none() => (totals.periods[Period::MonthToDate as usize].amount(), totals.forecast),
            // It has no row lately, which may be because its provider was not read.
            None => {
                let earlier = ledger.regions().find(|earlier| Some(earlier.region.name()) == name);
                let spend = earlier.map_or(ledger.unread_anywhere(month_so_far), |earlier| earlier.spend(month_so_far));
                (Amount::missing(spend.credits().gaps()), None)
            }
        };
        let forecast = forecast.map(|forecast| forecast.amount()).unwrap_or_default();
        let standing = match (spent.exceeds(budget), forecast.exceeds(budget)) {
            (Some(true), _) => Some(BudgetStanding::Over),
            (_, Some(true)) => Some(BudgetStanding::ForecastOver),
            (Some(false), Some(false)) => Some(BudgetStanding::Within),
            _ => None,
        };
        let verb = match standing {
            Some(BudgetStanding::Over) => "is over",
            Some(BudgetStanding::ForecastOver) => "is forecast to pass",
            Some(BudgetStanding::Within) => "is within",
            None => "cannot be fully checked against",
        };
        let description = format!(
            "{} {verb} its budget of {} for {}: {}.",
            name.unwrap_or("Fulfillment"),
            format::money(budget, ledger.currency()),
            data_window.settled.format("%B %Y"),
            evidence(spent, forecast, ledger.currency()),
        );
        BudgetRow {
            month: Month::of(data_window.settled).to_string(),
            region: name.map(str::to_owned),
            budget,
            cost_mtd: spent.value(),
            forecast: forecast.value(),
            standing,
            description,
            cost_complete: spent.is_complete() && forecast.is_complete(),
        }
    };
    config.cost.budgets().map(row).collect()
}

/// The figures behind a standing, and what they lack.
fn evidence(spent: Amount, forecast: Amount, currency: &str) -> String {
    let causes = (spent.gaps() | forecast.gaps()).causes();
    if spent.value().is_none() {
        return causes.unwrap_or_else(|| "it has had no cost lately".to_owned());
    }
    let so_far = format!("{} so far", spent.money(currency));
    let figures = match forecast.in_words(currency) {
        Some(forecast) => format!("{so_far} and {forecast} by the month's end"),
        None => format!("{so_far}, with too few routine refreshes for a forecast"),
    };
    causes.map_or(figures.clone(), |causes| format!("{figures}. {}", format::capitalised(&causes)))
}

#[cfg(test)]
mod tests {
    use super::BudgetRow;
    use super::BudgetStanding::{ForecastOver, Over, Within};
    use crate::analysis::test_provider::{ALWAYS, PRICED, refreshes, snapshot};
    use crate::domain::View;

    /// Against 6 a day, which is 78 so far and 186 by the end of March.
    fn budget(config: &str) -> BudgetRow {
        let history = refreshes().refreshed("G", &["L1"], ALWAYS, 2.0).read(View::Storage, ALWAYS);
        snapshot(&history, config).costs.budgets.remove(0)
    }

    #[test]
    fn a_budget_is_passed_only_above_its_amount() {
        let standings = [77, 78, 185, 186].map(|amount| budget(&format!("{PRICED}cost.budget = {amount}")).standing);
        assert_eq!(standings, [Over, ForecastOver, ForecastOver, Within].map(Some));
    }

    #[test]
    fn with_a_part_unpriced_a_budget_can_be_over_but_never_within() {
        let standings =
            [77, 1000].map(|amount| budget(&format!("pricing.credit = 3\ncost.budget = {amount}")).standing);
        assert_eq!(standings, [Some(Over), None]);
    }

    #[test]
    fn a_regional_budget_is_compared_with_that_region_alone() {
        let east = budget(&format!("{PRICED}cost.region_budgets.aws_us_east_1 = 100"));
        assert_eq!((east.cost_mtd, east.forecast, east.standing), (Some(78.0), Some(186.0), Some(ForecastOver)));
        let other = budget(&format!("{PRICED}cost.region_budgets.GCP_US_CENTRAL1 = 1"));
        assert_eq!((other.cost_mtd, other.standing), (None, None));
        assert!(other.description.ends_with("for March 2026: it has had no cost lately."));
    }
}
