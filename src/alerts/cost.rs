//! Budgets, spikes and new regions, each told once.

use chrono::NaiveDate;
use itertools::Itertools;

use crate::analysis::{Budget, BudgetStanding, CostEvent, CostEventKind, Costs};
use crate::domain::shifted;
use crate::store::{AlertState, ToldKind, ToldLog};

/// A spike that ended longer before the last run, or before the first, is history.
const FRESH_DAYS: i64 = 7;

pub enum CostUpdate<'a> {
    /// It stands worse than was told.
    Budget(&'a Budget),
    NewRegion {
        region: &'a str,
        first_day: NaiveDate,
        fills: Vec<&'a CostEvent>,
    },
    NewLevel(&'a CostEvent),
    Spike(&'a CostEvent),
}

/// What is new since the state was last advanced. `settled` is the refresh view's settled day.
pub fn advance<'a>(state: &mut AlertState, costs: &'a Costs, settled: NaiveDate) -> Vec<CostUpdate<'a>> {
    let last_run = state.cost_settled.replace(settled);
    let mut updates = worsened_budgets(&mut state.told, &costs.budgets, settled);
    updates.extend(new_regions(&mut state.told, costs, last_run, settled));
    updates.extend(new_spikes(&mut state.told, &costs.events, last_run.unwrap_or(settled)));
    updates
}

/// What was told of other months or limits is forgotten.
fn worsened_budgets<'a>(told: &mut ToldLog, budgets: &'a [Budget], settled: NaiveDate) -> Vec<CostUpdate<'a>> {
    let key =
        |budget: &Budget| format!("{} {} {}", budget.month, budget.region.as_deref().unwrap_or_default(), budget.limit);
    for kind in [ToldKind::OverBudget, ToldKind::ForecastOverBudget] {
        told.retain(kind, |subject, _| budgets.iter().any(|budget| key(budget) == subject));
    }
    let is_news = |budget: &&Budget| match budget.standing {
        Some(BudgetStanding::Over) => told.insert(ToldKind::OverBudget, &key(budget), settled),
        Some(BudgetStanding::ForecastOver) => {
            told.day(ToldKind::OverBudget, &key(budget)).is_none()
                && told.insert(ToldKind::ForecastOverBudget, &key(budget), settled)
        }
        Some(BudgetStanding::Within) | None => false,
    };
    budgets.iter().filter(is_news).map(CostUpdate::Budget).collect()
}

fn new_regions<'a>(
    told: &mut ToldLog,
    costs: &'a Costs,
    last_run: Option<NaiveDate>,
    settled: NaiveDate,
) -> Vec<CostUpdate<'a>> {
    let mut updates = Vec::new();
    for (region, first_day) in &costs.first_days {
        let is_of_its_start = |event: &&CostEvent| {
            event.region == *region
                && event.days.first <= shifted(*first_day, 1)
                && event.kind() != CostEventKind::Spike
        };
        let mut events = costs.events.iter().filter(is_of_its_start).collect_vec();
        // The first run knows no region, and takes for new only those that it saw begin in the last four weeks.
        let is_recent =
            *first_day > shifted(last_run.unwrap_or(settled), -28) && (last_run.is_some() || !events.is_empty());
        if told.insert(ToldKind::Region, region, *first_day) && is_recent {
            events.retain(|event| event.kind() == CostEventKind::FirstFill);
            updates.push(CostUpdate::NewRegion { region, first_day: *first_day, fills: events });
        }
    }
    updates
}

/// Spikes and new levels, oldest first.
fn new_spikes<'a>(told: &mut ToldLog, events: &'a [CostEvent], last_run: NaiveDate) -> Vec<CostUpdate<'a>> {
    let is_fresh_spike =
        |event: &&CostEvent| event.excess().is_some() && event.days.last > shifted(last_run, -FRESH_DAYS);
    let mut updates = Vec::new();
    for spike in events.iter().rev().filter(is_fresh_spike) {
        let (region, first) = (&spike.region, spike.days.first);
        let told_through = told.day(ToldKind::Spike, region);
        if spike.is_new_level()
            && told.day(ToldKind::CostLevel, region).is_none_or(|since| first >= shifted(since, FRESH_DAYS))
        {
            told.insert(ToldKind::CostLevel, region, first);
            updates.push(CostUpdate::NewLevel(spike));
        } else if told_through.is_none_or(|last| !CostEvent::continues(first, last)) {
            updates.push(CostUpdate::Spike(spike));
        }
        // A spike on top of a new level is told by itself, so the level's later days do not count as told.
        let last = if spike.is_new_level() { first } else { spike.days.last };
        told.insert(ToldKind::Spike, region, last.max(told_through.unwrap_or(last)));
    }
    updates
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::analysis::test_provider::{ALWAYS, refreshes, snapshot};
    use crate::facts::test_history::TestHistory;

    /// 2 credits a day: 26 so far, and 62 by the end of March.
    fn steady() -> TestHistory {
        refreshes().refreshed("G", &["L1"], ALWAYS, 2.0)
    }

    fn subject(state: &mut AlertState, history: &TestHistory, config: &str) -> Option<String> {
        let snapshot = snapshot(history, config);
        let updates = advance(state, &snapshot.costs, snapshot.cost.as_ref()?.settled);
        crate::present::message::cost(&updates, &snapshot.costs, "USD", snapshot.today, snapshot.today)
            .map(|message| message.subject)
    }

    #[test]
    fn a_budget_is_told_each_time_that_it_stands_worse_than_was_told() {
        let mut state = AlertState::default();
        let subjects = [1, 2, 2, 4, 2, 4]
            .map(|rate| subject(&mut state, &steady(), &format!("pricing.credit = {rate}\ncost.budget = 100")));
        let expected =
            [None, Some("Forecast over budget: all regions"), None, Some("Over budget: all regions"), None, None];
        assert_eq!(subjects.each_ref().map(Option::as_deref), expected);
    }

    #[test]
    fn a_spike_is_told_once_and_again_when_it_has_become_a_new_level() {
        let mut state = AlertState::default();
        let mut raised = |when| subject(&mut state, &steady().refreshed("G", &["L1"], when, 10.0), "");
        assert_eq!(raised("2026-03-07").as_deref(), Some("Cost spike: AWS_US_EAST_1"));
        assert_eq!(raised("2026-03-07..2026-03-09"), None);
        assert_eq!(raised("2026-03-07..2026-03-13").as_deref(), Some("New cost level: AWS_US_EAST_1"));
        assert_eq!(raised("2026-03-07..2026-03-13"), None);
    }

    #[test]
    fn a_first_run_leaves_out_old_spikes_and_old_regions() {
        let first_run = |history| subject(&mut AlertState::default(), &history, "");
        assert_eq!(first_run(steady().refreshed("G", &["L1"], "2026-03-06", 10.0)), None);
        assert_eq!(first_run(refreshes().refreshed("G", &["L1"], "2026-02-13..2026-03-16", 2.0)), None);
        let new = first_run(refreshes().refreshed("G", &["L1"], "2026-02-14..2026-03-16", 2.0));
        assert_eq!(new.as_deref(), Some("New region: AWS_US_EAST_1"));
    }
}
