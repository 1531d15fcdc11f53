//! What alerts are decided on: today's, or that of any past day as it looked then.

use std::collections::BTreeMap;
use std::sync::mpsc::sync_channel;
use std::thread;

use chrono::NaiveDate;
use itertools::{Either, Itertools, izip};
use rayon::prelude::*;

use super::detector::Detector;
use super::outages::{self, Outage};
use super::signal::{Detected, JudgedDay, Recovery, Signal};
use crate::analysis::context::consumer_windows::ConsumerWindows;
use crate::analysis::context::data_window::DataWindow;
use crate::analysis::context::entities::EntityIndex;
use crate::analysis::context::inputs::Inputs;
use crate::analysis::dormancy::assessment::DormancyAssessment;
use crate::analysis::dormancy::decline::days_in;
use crate::analysis::dormancy::trade_off::{self, ReplayedDays, TradeOffRow};
use crate::analysis::usage::histories::{Histories, Usage};
use crate::analysis::usage::population::{Population, Statuses, active_days};
use crate::domain::{Period, Status, Window, shifted};
use crate::facts::History;
use crate::support::error::Result;

/// How late a live collector sees a day's rows.
const LATE_DAYS: i64 = 2;
/// More days at once are faster, and take more memory.
const DAYS_AT_ONCE: usize = 16;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct AlertInput {
    pub today: NaiveDate,
    /// The last day that was read, if usage is too old to alert on.
    pub stale_since: Option<NaiveDate>,
    /// Those of several providers that have not been read lately, each with its last day if it has one.
    pub stale_providers: BTreeMap<String, Option<NaiveDate>>,
    /// One for each consumer, in the order of their ids.
    pub consumers: Vec<ConsumerState>,
    pub outages: Vec<Outage>,
    /// For each scope that can have an outage, the last active day of each of its regular consumers.
    pub last_days: outages::LastDays,
}

#[derive(Clone, Debug, PartialEq)]
pub struct ConsumerState {
    pub consumer: String,
    pub status: Status,
    /// What the dormancy rule makes of them. Nothing if they never queried.
    pub assessment: Option<DormancyAssessment>,
    /// The last three active days, the newest first.
    pub last_days: [Option<NaiveDate>; 3],
    /// For one who never queried, whether we know when they started.
    pub has_start: bool,
    pub active_days_28d: u64,
    pub users_28d: Option<u64>,
    /// Those that are open, also where another covers them.
    pub signals: Vec<Signal>,
    /// The signals that last ended well. An episode finds the end of a status itself.
    pub recoveries: Vec<Recovery>,
}

impl ConsumerState {
    /// Their limit of silence, in calendar days.
    pub fn pause_days(&self) -> Option<i64> {
        self.assessment.and_then(|assessment| Some((assessment.due_on? - assessment.last_seen).num_days()))
    }
}

impl AlertInput {
    pub(crate) fn of(
        population: &Population,
        statuses: &Statuses,
        entities: &EntityIndex<'_>,
        detector: &Detector,
        data_window: &DataWindow,
        today: NaiveDate,
        visible: NaiveDate,
    ) -> Self {
        let day = JudgedDay {
            coverage: &data_window.coverage,
            today,
            visible,
            settled: data_window.settled,
            opening_ends: data_window.opening().last,
        };
        let windows = ConsumerWindows::new(entities, data_window);
        let signals = detector.on(day, &windows, population, statuses, entities);
        let consumers =
            izip!(&population.consumers, &statuses.consumers, signals).map(|(history, status_detail, signals)| {
                let arrived = history.days.partition_point(|day| *day <= visible);
                let (signals, recoveries) = signals.into_iter().partition_map(|detected| match detected {
                    Detected::Open(signal) => Either::Left(signal),
                    Detected::Recovered(recovery) => Either::Right(recovery),
                });
                ConsumerState {
                    consumer: entities.consumers[history.consumer].clone(),
                    status: status_detail.status,
                    assessment: status_detail.assessment,
                    last_days: [1, 2, 3].map(|back| Some(history.days[arrived.checked_sub(back)?])),
                    has_start: status_detail.since.is_some(),
                    active_days_28d: days_in(&history.days, windows.of(history.consumer).window(Period::FourWeeks)),
                    users_28d: status_detail.users,
                    signals,
                    recoveries,
                }
            });
        let (outages, last_days) =
            outages::detect(&detector.scopes, population, statuses, entities, &windows, data_window.settled, visible);
        Self {
            today,
            stale_since: data_window.is_stale(today).then_some(data_window.span.last),
            stale_providers: data_window.stale_providers().map(|(name, last)| (name.to_owned(), last)).collect(),
            consumers: consumers.collect(),
            outages,
            last_days,
        }
    }

    pub fn consumer(&self, consumer: &str) -> Option<&ConsumerState> {
        self.consumers
            .binary_search_by(|state| state.consumer.as_str().cmp(consumer))
            .ok()
            .map(|index| &self.consumers[index])
    }
}

/// Stored history, ready to be judged day by day.
pub struct Replay<'a> {
    entities: EntityIndex<'a>,
    population: Population,
    detector: Detector,
    data_window: DataWindow,
}

impl<'a> Replay<'a> {
    /// `None` if usage was never read.
    pub fn load(history: &'a dyn History, inputs: &'a Inputs, today: NaiveDate) -> Result<Option<Self>> {
        let Histories { entities, usage, .. } =
            Histories::load(history, inputs, today, |data_window| data_window.span)?;
        let Some(Usage { data_window, population }) = usage else { return Ok(None) };
        let detector = Detector::new(&population, &entities, &data_window);
        Ok(Some(Self { entities, population, detector, data_window }))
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
            (active_days(&self.population.consumers), ReplayedDays { days, late_days: LATE_DAYS });
        trade_off::compare(&self.population.dormancy, &consumers, &self.entities, replayed)
    }

    /// What a collector that ran on that day would have seen.
    pub fn on(&self, day: NaiveDate) -> Option<AlertInput> {
        self.on_each(&[day]).pop()
    }

    /// The same for each day that history has. Those of the next days are worked out while `on_day` takes one.
    pub(crate) fn each_day(&self, days: Window, mut on_day: impl FnMut(&AlertInput)) {
        let (days, (done, batches)) = (days.days().collect_vec(), sync_channel(0));
        thread::scope(|scope| {
            scope.spawn(move || days.chunks(DAYS_AT_ONCE).try_for_each(|days| done.send(self.on_each(days)).ok()));
            batches.into_iter().flatten().for_each(|alert_input| on_day(&alert_input));
        });
    }

    fn on_each(&self, days: &[NaiveDate]) -> Vec<AlertInput> {
        let windows = days.iter().filter_map(|&day| Some((self.data_window.on(day)?, day))).collect_vec();
        let judged = windows.iter().map(|(data_window, day)| (data_window, shifted(*day, -LATE_DAYS))).collect_vec();
        let statuses = self.population.judge_days(&self.entities, &judged);
        windows
            .par_iter()
            .zip(statuses)
            .map(|((data_window, day), statuses)| self.alert_input(&statuses, data_window, *day))
            .collect()
    }

    fn alert_input(&self, statuses: &Statuses, data_window: &DataWindow, day: NaiveDate) -> AlertInput {
        let visible = shifted(day, -LATE_DAYS);
        let mut alert_input =
            AlertInput::of(&self.population, statuses, &self.entities, &self.detector, data_window, day, visible);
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
    use super::*;
    use crate::analysis::Analysis;
    use crate::domain::View;
    use crate::facts::test_history::{EAST, TestHistory, day, days};

    /// The benchmark relies on this to score `--as-of` from a replay.
    #[test]
    fn a_replayed_day_equals_that_day_as_of_then() {
        // Twelve jobs pause for some days of February, so that later silences have odds. Then they stop one by one.
        let mut history = TestHistory::default().read(View::Access, "2026-01-01..2026-09-30");
        for number in 1..=12 {
            let locator = format!("A{number}");
            let later = format!("2026-02-{:02}..2026-08-{:02}", number + 8, 2 * number);
            history = history.queried(EAST, &locator, &["L1"], &format!("2026-01-01..2026-02-{number:02}"));
            history = history.queried(EAST, &locator, &["L1"], &later);
        }
        let inputs = Inputs::default();
        let replay = Replay::load(&history, &inputs, day("2026-09-30")).unwrap().unwrap();
        let mut with_odds = 0;
        for today in days("2026-02-08..2026-02-16").days().chain(days("2026-08-08..2026-08-30").days()) {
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
        assert!(with_odds > 50, "{with_odds}");
    }
}
