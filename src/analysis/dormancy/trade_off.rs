//! What other limits would have found in the stored history: how soon, and with how many false alarms.
//!
//! Each silence is scored once for each setting, so this adds little to a replay of every day.

use std::num::NonZeroU16;

use chrono::NaiveDate;
use itertools::Itertools;
use rayon::prelude::*;
use serde::Serialize;

use super::limit::{LimitPolicy, LimitedSilence};
use super::regions::ConsumerDays;
use super::rhythm::SHORTEST_LIMIT;
use super::rule::{DormancyRule, PastSilence, own_threshold, silences_of, threshold_of};
use crate::analysis::context::entities::EntityIndex;
use crate::config::Patience;
use crate::domain::{LAG_DAYS, Window, shifted};

const PATIENCES: [i64; 4] = [3, 10, 30, 100];
const FIXED_DAYS: [u16; 4] = [7, 14, 30, 60];

/// One setting, which is either a patience or a fixed limit.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub(crate) struct TradeOffRow {
    pub patience: Option<u8>,
    pub fixed_days: Option<NonZeroU16>,
    pub in_use: bool,
    /// The silences that would have made their consumer dormant.
    pub alerts: usize,
    /// Those of them that a query has since ended.
    pub came_back: usize,
    /// The silent days before the alert, on average over the rest.
    pub mean_delay_days: Option<f64>,
}

struct DormantSilence {
    silent_days: u64,
    came_back: bool,
}

/// The days that are replayed, and how late the rows of each arrive.
#[derive(Clone, Copy)]
pub(crate) struct ReplayedDays {
    pub days: Window,
    pub late_days: i64,
}

pub(crate) fn compare(
    rule: &DormancyRule,
    consumers: &[ConsumerDays<'_>],
    entities: &EntityIndex<'_>,
    replayed: ReplayedDays,
) -> Vec<TradeOffRow> {
    let (inputs, in_use) = (entities.inputs, threshold_of(&entities.inputs.config.dormancy));
    let learnt = PATIENCES.into_iter().filter_map(|days| Patience::try_from(days).ok()).map(LimitPolicy::Learnt);
    let fixed = FIXED_DAYS.into_iter().filter_map(NonZeroU16::new).map(LimitPolicy::Fixed);
    let is_alerted_on = |(consumer, _): &&ConsumerDays<'_>| {
        let customer = entities.customer(*consumer);
        customer.is_none_or(|customer| {
            customer.is_active && (inputs.config.alerts.include_internal || !customer.is_internal)
        })
    };
    let silences = consumers.par_iter().filter(is_alerted_on).flat_map_iter(|&consumer| {
        let own = own_threshold(consumer.0, entities);
        let shortest = match own.unwrap_or(in_use) {
            LimitPolicy::Fixed(days) => SHORTEST_LIMIT.min(days.get().into()),
            LimitPolicy::Learnt(_) => SHORTEST_LIMIT,
        };
        silences_of(consumer, shortest, NaiveDate::MAX, &rule.calendars, entities).map(move |past| (past, own))
    });
    let silences: Vec<_> = silences.collect();

    let row = |threshold: LimitPolicy| {
        let dormant =
            silences.par_iter().filter_map(|(past, own)| score(past, own.unwrap_or(threshold), rule, replayed));
        TradeOffRow::of(threshold, threshold == in_use, &dormant.collect::<Vec<_>>())
    };
    learnt.chain(fixed).chain([in_use]).sorted().dedup().map(row).collect()
}

/// Nothing unless the consumer became dormant after the first replayed day, whose findings are a baseline.
fn score(
    past: &PastSilence<'_>,
    threshold: LimitPolicy,
    rule: &DormancyRule,
    replayed: ReplayedDays,
) -> Option<DormantSilence> {
    let (calendar, settled) = (&past.region.calendar, shifted(replayed.days.last, -LAG_DAYS));
    let due_on = LimitedSilence::of(past.silence, threshold, &rule.evidence).limit(calendar, settled).due_on?;
    let seen_on = shifted(due_on, LAG_DAYS);
    let has_arrived = |next: NaiveDate| shifted(next, replayed.late_days) <= seen_on;
    let is_news = replayed.days.first < seen_on && seen_on <= replayed.days.last;
    (is_news && !past.next.is_some_and(has_arrived)).then(|| DormantSilence {
        silent_days: calendar.coverage().read_in(Window::new(shifted(past.silence.last_seen, 1), due_on)),
        came_back: past.next.is_some(),
    })
}

impl TradeOffRow {
    fn of(threshold: LimitPolicy, in_use: bool, dormant: &[DormantSilence]) -> Self {
        let delays =
            dormant.iter().filter(|silence| !silence.came_back).map(|silence| silence.silent_days).collect_vec();
        let (patience, fixed_days) = match threshold {
            LimitPolicy::Learnt(patience) => (Some(patience.days()), None),
            LimitPolicy::Fixed(days) => (None, Some(days)),
        };
        Self {
            patience,
            fixed_days,
            in_use,
            alerts: dormant.len(),
            came_back: dormant.len() - delays.len(),
            mean_delay_days: (!delays.is_empty()).then(|| delays.iter().sum::<u64>() as f64 / delays.len() as f64),
        }
    }
}
