//! What one day's alerts are decided on.

use std::collections::BTreeMap;

use chrono::NaiveDate;
use itertools::{Either, Itertools};

use super::detector::Detector;
use super::outages::{self, Outage};
use super::signal::{Detected, JudgedDay, Recovery, Signal};
use crate::analysis::context::consumer_windows::ConsumerWindows;
use crate::analysis::context::data_window::DataWindow;
use crate::analysis::context::entities::EntityIndex;
use crate::analysis::dormancy::assessment::DormancyAssessment;
use crate::analysis::usage::population::{Population, Statuses};
use crate::domain::{Segment, Status};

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

/// A consumer who has paid products is judged on those, so all of this is about their paid use.
#[derive(Clone, Debug, PartialEq)]
pub struct ConsumerState {
    pub consumer: String,
    pub segment: Segment,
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
            customer: None,
        };
        let windows = ConsumerWindows::new(entities, data_window);
        let signals = detector.on(day, &windows, population, statuses, entities);
        let consumers = signals.into_iter().enumerate().map(|(index, signals)| {
            let (history, status_detail) = population.judged(index, statuses);
            let (mut signals, mut recoveries): (Vec<_>, Vec<_>) =
                signals.into_iter().partition_map(|detected| match detected {
                    Detected::Open(signal) => Either::Left(signal),
                    Detected::Recovered(recovery) => Either::Right(recovery),
                });
            signals.shrink_to_fit();
            recoveries.shrink_to_fit();
            ConsumerState {
                consumer: entities.consumers[history.consumer].clone(),
                segment: entities.segments.on(history.consumer, visible),
                status: status_detail.status,
                assessment: status_detail.assessment,
                last_days: statuses.recent[index].last,
                has_start: status_detail.since.is_some(),
                active_days_28d: statuses.recent[index].active_in_28.into(),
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
