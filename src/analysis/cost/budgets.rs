//! The month so far, and its forecast, against the budgets.

use serde::{Deserialize, Serialize};

use super::ledger::Ledger;
use super::regions::{CostTotals, RegionCost};
use crate::analysis::amount::Amount;
use crate::analysis::context::data_window::DataWindow;
use crate::config::Config;
use crate::domain::{Month, Period, Region};

/// The settled day's month against one budget.
#[derive(Clone, Debug)]
pub struct Budget {
    pub month: Month,
    /// `None` for the budget of all regions.
    pub region: Option<String>,
    pub limit: f64,
    /// Up to the settled day.
    pub spent: Amount,
    pub forecast: Amount,
    /// `None` if it seems within the limit, but the cost so far or the forecast lacks something.
    pub standing: Option<BudgetStanding>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum BudgetStanding {
    Within,
    ForecastOver,
    Over,
}

pub(super) fn budgets(
    ledger: &Ledger<'_>,
    regions: &[RegionCost],
    totals: &CostTotals,
    data_window: &DataWindow,
    config: &Config,
) -> Vec<Budget> {
    let month_so_far = data_window.window(Period::MonthToDate);
    let row = |(region, budget): (Option<&Region>, f64)| {
        let name = region.map(Region::name);
        let (spent, forecast) = match regions.iter().find(|found| Some(found.name.as_str()) == name) {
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
        let month = Month::of(data_window.settled);
        Budget { month, region: name.map(str::to_owned), limit: budget, spent, forecast, standing }
    };
    config.cost.budgets().map(row).collect()
}

#[cfg(test)]
mod tests {
    use super::Budget;
    use super::BudgetStanding::{ForecastOver, Over, Within};
    use crate::analysis::test_provider::{ALWAYS, PRICED, refreshes, snapshot};
    use crate::domain::View;

    /// Against 6 a day, which is 78 so far and 186 by the end of March.
    fn budget(config: &str) -> Budget {
        let history = refreshes().refreshed("G", &["L1"], ALWAYS, 2.0).read(View::Storage, ALWAYS);
        snapshot(&history, config).costs.budgets[0].clone()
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
        assert_eq!(
            (east.spent.value(), east.forecast.value(), east.standing),
            (Some(78.0), Some(186.0), Some(ForecastOver))
        );
        let other = budget(&format!("{PRICED}cost.region_budgets.GCP_US_CENTRAL1 = 1"));
        assert_eq!((other.spent.value(), other.standing), (None, None));
    }
}
