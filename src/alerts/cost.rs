//! Budgets, spikes and new regions, each told once.

use std::collections::{BTreeMap, BTreeSet};

use chrono::NaiveDate;
use itertools::Itertools;
use serde::{Deserialize, Serialize};

use crate::analysis::{Budget, BudgetStanding, CostEvent, CostEventKind, Costs, Snapshot};
use crate::config::Topic;
use crate::domain::shifted;
use crate::notify::{Notification, NotificationKind};
use crate::present::cost;
use crate::support::format;

/// A spike that ended longer before the last run, or before the first, is history.
const FRESH_DAYS: i64 = 7;
const PARAGRAPHS: usize = 40;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct CostState {
    /// The settled day of the last run that saw any cost.
    settled: Option<NaiveDate>,
    regions: BTreeSet<String>,
    /// For each region, the last day of the last spike that was told.
    spikes: BTreeMap<String, NaiveDate>,
    /// For each region, the first day of the last new level that was told.
    levels: BTreeMap<String, NaiveDate>,
    /// The worst that was told of each budget, by month, region and amount.
    budgets: BTreeMap<String, BudgetStanding>,
}

/// One paragraph of the notification.
struct CostUpdate {
    subject: String,
    text: String,
}

/// What is new since the state was last advanced, as one notification.
pub(super) fn advance(state: &mut CostState, snapshot: &Snapshot) -> Option<Notification> {
    let (settled, costs) = (snapshot.cost.as_ref()?.settled, &snapshot.costs);
    let mut updates = state.worsened_budgets(&costs.budgets, &snapshot.currency);
    updates.extend(state.new_regions(costs, settled, &snapshot.currency));
    updates.extend(state.new_spikes(&costs.events, settled, &snapshot.currency));
    state.settled = Some(settled);

    let subject = match &updates[..] {
        [] => return None,
        [only] => only.subject.clone(),
        [first, others @ ..] => format!("{}, and {} more", first.subject, others.len()),
    };
    let more = (updates.len() > PARAGRAPHS).then(|| {
        format!("And {} more. The page Cost and `sharepulse export cost-events` list them.", updates.len() - PARAGRAPHS)
    });
    let paragraphs = updates.iter().take(PARAGRAPHS).map(|update| format::one_line(&update.text, 500));
    let paragraphs = paragraphs.chain(more).chain([cost::basis(costs)]).collect();
    let subject = format::one_line(&subject, 150);
    let notification = Notification::new(Topic::Cost, NotificationKind::Cost, subject, snapshot.today, Some(settled));
    Some(Notification { paragraphs, ..notification })
}

impl CostState {
    /// The budgets that stand worse than was told. Those of other months or amounts are forgotten.
    fn worsened_budgets(&mut self, budgets: &[Budget], currency: &str) -> Vec<CostUpdate> {
        let before = std::mem::take(&mut self.budgets);
        let mut updates = Vec::new();
        for budget in budgets {
            let key = format!("{} {} {}", budget.month, budget.region.as_deref().unwrap_or_default(), budget.limit);
            let told = before.get(&key).copied().unwrap_or(BudgetStanding::Within);
            let now = budget.standing.unwrap_or(BudgetStanding::Within);
            if now > told {
                let (conclusion, _) = cost::budget_label(Some(now));
                let subject = format!("{conclusion}: {}", budget.region.as_deref().unwrap_or("all regions"));
                updates.push(CostUpdate { subject, text: cost::budget(budget, currency) });
            }
            self.budgets.insert(key, now.max(told));
        }
        updates
    }

    fn new_regions(&mut self, costs: &Costs, settled: NaiveDate, currency: &str) -> Vec<CostUpdate> {
        let mut updates = Vec::new();
        for (region, first_day) in &costs.first_days {
            let is_of_its_start = |event: &&CostEvent| {
                event.region == *region
                    && event.days.first <= shifted(*first_day, 1)
                    && event.kind() != CostEventKind::Spike
            };
            let events = costs.events.iter().filter(is_of_its_start).collect_vec();
            // The first run knows no region, and takes for new only those that it saw begin in the last four weeks.
            let is_recent = *first_day > shifted(self.settled.unwrap_or(settled), -28)
                && (self.settled.is_some() || !events.is_empty());
            if self.regions.insert(region.clone()) && is_recent {
                let fills = events.iter().filter(|event| event.kind() == CostEventKind::FirstFill);
                let fills = fills.take(3).map(|fill| format!(" {}", cost::event(fill, currency))).join("");
                let text = cost::new_region(region, *first_day) + &fills;
                updates.push(CostUpdate { subject: format!("New region: {region}"), text });
            }
        }
        updates
    }

    /// Spikes and new levels, oldest first.
    fn new_spikes(&mut self, events: &[CostEvent], settled: NaiveDate, currency: &str) -> Vec<CostUpdate> {
        let fresh_from = shifted(self.settled.unwrap_or(settled), -FRESH_DAYS);
        let mut updates = Vec::new();
        for spike in
            events.iter().rev().filter(|event| event.kind() == CostEventKind::Spike && event.days.last > fresh_from)
        {
            let update =
                |what| CostUpdate { subject: format!("{what}: {}", spike.region), text: cost::event(spike, currency) };
            let told = self.spikes.get(&spike.region).copied();
            let is_new_level = spike.is_new_level()
                && self.levels.get(&spike.region).is_none_or(|&since| spike.days.first >= shifted(since, FRESH_DAYS));
            if is_new_level {
                self.levels.insert(spike.region.clone(), spike.days.first);
                updates.push(update("New cost level"));
            } else if told.is_none_or(|last| !CostEvent::continues(spike.days.first, last)) {
                updates.push(update("Cost spike"));
            }
            // A spike on top of a new level is told by itself, so the level's later days do not count as told.
            let last = if spike.is_new_level() { spike.days.first } else { spike.days.last };
            self.spikes.insert(spike.region.clone(), last.max(told.unwrap_or(last)));
        }
        updates
    }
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

    fn subject(state: &mut CostState, history: &TestHistory, config: &str) -> Option<String> {
        advance(state, &snapshot(history, config)).map(|notification| notification.subject)
    }

    #[test]
    fn a_budget_is_told_each_time_that_it_stands_worse_than_was_told() {
        let mut state = CostState::default();
        let subjects = [1, 2, 2, 4, 2, 4]
            .map(|rate| subject(&mut state, &steady(), &format!("pricing.credit = {rate}\ncost.budget = 100")));
        let expected =
            [None, Some("Forecast over budget: all regions"), None, Some("Over budget: all regions"), None, None];
        assert_eq!(subjects.each_ref().map(Option::as_deref), expected);
    }

    #[test]
    fn a_spike_is_told_once_and_again_when_it_has_become_a_new_level() {
        let mut state = CostState::default();
        let mut raised = |when| subject(&mut state, &steady().refreshed("G", &["L1"], when, 10.0), "");
        assert_eq!(raised("2026-03-07").as_deref(), Some("Cost spike: AWS_US_EAST_1"));
        assert_eq!(raised("2026-03-07..2026-03-09"), None);
        assert_eq!(raised("2026-03-07..2026-03-13").as_deref(), Some("New cost level: AWS_US_EAST_1"));
        assert_eq!(raised("2026-03-07..2026-03-13"), None);
    }

    #[test]
    fn a_first_run_leaves_out_old_spikes_and_old_regions() {
        let first_run = |history| subject(&mut CostState::default(), &history, "");
        assert_eq!(first_run(steady().refreshed("G", &["L1"], "2026-03-06", 10.0)), None);
        assert_eq!(first_run(refreshes().refreshed("G", &["L1"], "2026-02-13..2026-03-16", 2.0)), None);
        let new = first_run(refreshes().refreshed("G", &["L1"], "2026-02-14..2026-03-16", 2.0));
        assert_eq!(new.as_deref(), Some("New region: AWS_US_EAST_1"));
    }
}
