//! What alerts would have been decided on, on any past day as it looked then.

use std::sync::OnceLock;
use std::sync::mpsc::sync_channel;
use std::thread;

use chrono::NaiveDate;
use itertools::Itertools;
use rayon::prelude::*;

use super::alert_input::AlertInput;
use super::detector::Detector;
use super::signal::Signal;
use crate::analysis::context::data_window::DataWindow;
use crate::analysis::context::entities::EntityIndex;
use crate::analysis::context::keys::ConsumerKey;
use crate::analysis::context::warnings::Warnings;
use crate::analysis::dormancy::trade_off::{self, ReplayedDays, TradeOffRow};
use crate::analysis::usage::histories::{Histories, Usage};
use crate::analysis::usage::history::UsageHistory;
use crate::analysis::usage::population::{Population, Statuses, peers};
use crate::domain::{Coverage, SignalKind, Window, shifted};
use crate::support::error::Result;

/// How late a live collector sees a day's rows.
const LATE_DAYS: i64 = 2;
/// More days at once are faster, and take more memory. Many consumers get fewer.
const DAYS_AT_ONCE: usize = 16;
const CONSUMER_DAYS_AT_ONCE: usize = 160_000;
/// So many consumers are replayed together where each has days of their own.
const GROUP: usize = 1000;

/// Stored history, ready to be judged day by day.
pub struct Replay<'a> {
    entities: &'a EntityIndex<'a>,
    population: Population,
    detector: OnceLock<Detector>,
    data_window: &'a DataWindow,
}

impl<'a> Replay<'a> {
    /// Of the consumers who pass a test. `None` if usage was never read.
    pub(in crate::analysis) fn of(
        histories: &'a Histories<'a>,
        is_wanted: impl Fn(ConsumerKey) -> bool,
    ) -> Result<Option<Self>> {
        let Histories { history, entities, usage: Some(Usage { data_window, population }), .. } = histories else {
            return Ok(None);
        };
        let population = population.for_replay(is_wanted, *history, entities, data_window.span)?;
        Ok(Some(Self { entities, population, detector: OnceLock::new(), data_window }))
    }

    /// Notes who has an open risk on a replayed day. While usage is stale, nothing would have been told.
    pub(crate) fn note_risks(&self, alert_input: &AlertInput, warnings: &mut Warnings) {
        let (entities, settings) = (self.entities, &self.entities.inputs.config.signals);
        // Whoever started before history began, and has queried since, may well have queried before it too.
        let is_before_history = |signal: &Signal| {
            let mut accounts = entities
                .consumers
                .find(signal.subject.consumer.as_str())
                .into_iter()
                .flat_map(|key| entities.accounts_of(key));
            signal.kind == SignalKind::NeverActivated
                && accounts.any(|(_, account)| !account.days.is_empty())
                && entities
                    .inputs
                    .customer(&signal.subject.consumer)
                    .is_some_and(|one| one.start < Some(self.days().first))
        };
        for state in alert_input.consumers.iter().filter(|_| alert_input.stale_since.is_none()) {
            if state.signals.iter().any(|one| one.is_risk() && settings.is_on(one.kind) && !is_before_history(one)) {
                warnings.add(&state.consumer, alert_input.today);
            }
        }
    }

    /// The same for some consumers, each on some days. No risk depends on another consumer, so the others are left out.
    pub(crate) fn note_risks_of(mut self, watched: &[(&str, Window)], warnings: &mut Warnings) {
        let everyone = self.population.take_consumers();
        let days_of = watched.iter().copied().into_group_map();
        let days_of = |history: &UsageHistory| days_of.get(self.entities.consumers[history.consumer].as_str());
        let mut wanted = everyone.into_iter().filter_map(|own| Some((days_of(&own.0)?, own))).collect_vec();
        wanted.sort_by_key(|(days, _)| days[0]);
        for group in &wanted.into_iter().chunks(GROUP) {
            let (days, consumers): (Vec<_>, Vec<_>) = group.unzip();
            let days: Coverage = days.into_iter().flatten().copied().collect();
            self.population.set_consumers(consumers, self.entities);
            self.detector.take();
            for &run in days.within(self.days()).runs() {
                self.each_day(run, |alert_input| self.note_risks(alert_input, warnings));
            }
        }
    }

    pub fn days(&self) -> Window {
        self.data_window.span
    }

    pub fn name(&self, consumer: &str) -> &str {
        self.entities.consumers.find(consumer).map_or("", |consumer| self.entities.name(consumer))
    }

    /// What other dormancy settings would have found on those days.
    pub(crate) fn trade_off(&self, days: Window) -> Vec<TradeOffRow> {
        let (consumers, replayed) =
            (peers(&self.population.consumers, self.entities), ReplayedDays { days, late_days: LATE_DAYS });
        trade_off::compare(&self.population.dormancy, &consumers, self.entities, replayed)
    }

    /// What a collector that ran on that day would have seen.
    pub fn on(&self, day: NaiveDate) -> Option<AlertInput> {
        self.on_each(&[day]).pop()
    }

    /// The same for each day that history has. Those of the next days are worked out while `on_day` takes one.
    pub(crate) fn each_day(&self, days: Window, mut on_day: impl FnMut(&AlertInput)) {
        let (days, (done, batches)) = (days.days().collect_vec(), sync_channel(0));
        let at_once = (CONSUMER_DAYS_AT_ONCE / self.population.consumers.len().max(1)).clamp(2, DAYS_AT_ONCE);
        thread::scope(|scope| {
            scope.spawn(move || days.chunks(at_once).try_for_each(|days| done.send(self.on_each(days)).ok()));
            batches.into_iter().flatten().for_each(|alert_input| on_day(&alert_input));
        });
    }

    fn on_each(&self, days: &[NaiveDate]) -> Vec<AlertInput> {
        let detector = self.detector.get_or_init(|| Detector::new(&self.population, self.entities, self.data_window));
        let windows = days.iter().filter_map(|&day| Some((self.data_window.on(day)?, day))).collect_vec();
        let judged = windows.iter().map(|(data_window, day)| (data_window, shifted(*day, -LATE_DAYS))).collect_vec();
        let statuses = self.population.judge_days(self.entities, &judged);
        windows
            .par_iter()
            .zip(statuses)
            .map(|((data_window, day), statuses)| self.alert_input(&statuses, detector, data_window, *day))
            .collect()
    }

    fn alert_input(
        &self,
        statuses: &Statuses,
        detector: &Detector,
        data_window: &DataWindow,
        day: NaiveDate,
    ) -> AlertInput {
        let visible = shifted(day, -LATE_DAYS);
        let mut alert_input =
            AlertInput::of(&self.population, statuses, self.entities, detector, data_window, day, visible);
        // The roster has only the next renewal, which says nothing of those that were due then.
        alert_input
            .consumers
            .iter_mut()
            .for_each(|state| state.signals.retain(|signal| signal.kind != SignalKind::RenewalDue));
        // Without a day on which they started, today's consumers would be blamed for the time before they came.
        alert_input.consumers.retain(|state| {
            state.assessment.is_some()
                || state.has_start
                || !state.recoveries.is_empty()
                || state.signals.iter().any(|signal| !signal.kind.is_status())
        });
        // A provider whose history begins later was not yet waited for.
        alert_input.stale_providers.retain(|_, last| last.is_some());
        alert_input
    }
}

#[cfg(test)]
mod tests {
    use crate::analysis::{Analysis, Inputs};
    use crate::domain::View;
    use crate::facts::test_history::{EAST, TestHistory, day, days};

    /// The benchmark relies on this to score `--as-of` from a replay.
    #[test]
    fn a_replayed_day_equals_that_day_as_of_then() {
        // In March ten jobs pause and two stop, so that the silences of August have odds.
        let mut jobs = vec![vec!["2026-01-01..2026-09-30"]; 14];
        jobs.extend(vec![vec!["2026-01-01..2026-03-09", "2026-03-18..2026-09-30"]; 10]);
        jobs.extend(vec![vec!["2026-01-01..2026-03-20"]; 2]);
        jobs.extend([vec!["2026-01-01..2026-07-31"], vec!["2026-01-01..2026-08-01"]]);
        let mut history = TestHistory::default().read(View::Access, "2026-01-01..2026-09-30");
        for (number, runs) in jobs.into_iter().enumerate() {
            for run in runs {
                history = history.queried(EAST, &format!("A{number}"), &["L1"], run);
            }
        }
        let inputs = Inputs::default();
        let analysis = Analysis::new(&history, &inputs, day("2026-09-30"));
        let replay = analysis.replay().unwrap().unwrap();
        let mut with_odds = 0;
        for today in days("2026-03-16..2026-03-22").days().chain(days("2026-08-03..2026-08-14").days()) {
            let analysis = Analysis::new(&history, &inputs, today);
            for state in replay.on(today).unwrap().consumers {
                let replayed = state.assessment.unwrap();
                let known = analysis.alert_input().unwrap().consumer(&state.consumer).unwrap().assessment.unwrap();
                if replayed.last_seen == known.last_seen {
                    assert_eq!(replayed, known, "{} on {today}", state.consumer);
                    with_odds += u32::from(known.odds.is_some());
                } else {
                    // Only the rows of the last two days had not arrived.
                    assert!((today - known.last_seen).num_days() < 2 && !known.is_dormant);
                }
            }
        }
        assert!(with_odds >= 5, "{with_odds}");
    }
}
