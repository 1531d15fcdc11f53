//! One spell of a signal that is no status: one alert, perhaps a reminder, and one notice if it ends well.

use chrono::NaiveDate;
use serde::{Deserialize, Serialize};

use super::decision::{Circumstances, Decision, SuppressionReason};
use crate::analysis::Signal;
use crate::domain::{SignalKey, SignalKind, shifted};

/// A signal that closes without being resolved, and opens again within so many days, is the same one. That is longer
/// than any limit of silence, so a stray visit to a dropped product does not lead to a second alert.
const REMEMBERED_DAYS: i64 = 110;

/// Only a signal that was told has one.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct SignalEpisode {
    kind: SignalKind,
    product: Option<String>,
    since: NaiveDate,
    last_open_on: NaiveDate,
    told_on: NaiveDate,
    may_remind: bool,
}

/// The decision on one of a consumer's signals.
#[derive(Clone, Debug)]
pub struct SignalDecision {
    pub signal: Signal,
    pub decision: Decision,
}

impl SignalEpisode {
    pub fn is_about(&self, signal: &SignalKey) -> bool {
        (self.kind, &self.product) == (signal.kind, &signal.product)
    }

    /// Whether it was opened for this signal. A product may have been renamed since.
    fn is_for(&self, signal: &Signal, all: &[Signal]) -> bool {
        let is_renamed = self.since == signal.since
            && !all.iter().any(|other| other.kind == self.kind && other.product == self.product);
        self.kind == signal.kind && (self.product == signal.product || is_renamed)
    }

    /// A later trial is news, although the one before never ended well.
    fn is_superseded_by(&self, signal: &Signal) -> bool {
        !signal.is_resolved && self.kind == SignalKind::TrialEnding && signal.since > shifted(self.since, 7)
    }
}

/// Moves a consumer's episodes on to today. `hold` gives the end of an incident's hold on a silence after some day.
pub(super) fn advance(
    episodes: &mut Vec<SignalEpisode>,
    signals: &[Signal],
    circumstances: &Circumstances<'_>,
    hold: impl Fn(NaiveDate) -> Option<NaiveDate>,
) -> Vec<SignalDecision> {
    let today = circumstances.today;
    let mut earlier = std::mem::take(episodes);
    earlier
        .retain(|episode| circumstances.exemption.is_none() && today <= shifted(episode.last_open_on, REMEMBERED_DAYS));
    let mut decide = |signal: &Signal| {
        let own = earlier.iter().position(|episode| episode.is_for(signal, signals)).map(|at| earlier.swap_remove(at));
        let own = own.filter(|episode| !episode.is_superseded_by(signal));
        if signal.is_resolved {
            return own.map(|_| Decision::Recover(signal.kind));
        }
        let due = match &own {
            None => Decision::Alert(signal.kind),
            Some(told)
                if signal.kind.is_risk()
                    && circumstances.is_reminder_due(
                        signal.kind,
                        signal.product.as_deref(),
                        told.told_on,
                        told.may_remind,
                    ) =>
            {
                Decision::Remind(signal.kind)
            }
            Some(told) => Decision::Wait(SuppressionReason::AlreadyTold(told.told_on)),
        };
        let obstacle = circumstances.exemption.or_else(|| circumstances.obstacle(signal.silent_after.and_then(&hold)));
        let decision = obstacle.filter(|_| !matches!(due, Decision::Wait(_))).map_or(due, Decision::Wait);
        let told = match decision {
            Decision::Alert(_) => Some((today, !circumstances.is_baseline)),
            Decision::Remind(_) => Some((today, false)),
            _ => own.map(|told| (told.told_on, told.may_remind)),
        };
        episodes.extend(told.map(|(told_on, may_remind)| SignalEpisode {
            kind: signal.kind,
            product: signal.product.clone(),
            since: signal.since,
            last_open_on: today,
            told_on,
            may_remind,
        }));
        Some(decision)
    };
    let decisions =
        signals.iter().filter_map(|signal| Some(SignalDecision { decision: decide(signal)?, signal: signal.clone() }));
    let decisions = decisions.collect();
    episodes.append(&mut earlier);
    decisions
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::config::AlertSettings;

    const KIND: SignalKind = SignalKind::ProductDropped;
    const ALERT: Decision = Decision::Alert(KIND);

    fn day(number: i64) -> NaiveDate {
        shifted(NaiveDate::from_ymd_opt(2026, 1, 1).unwrap(), number)
    }

    fn open(product: &str) -> Signal {
        Signal::open(KIND, Some(product), day(0), String::new())
    }

    #[derive(Default)]
    struct Consumer {
        episodes: Vec<SignalEpisode>,
        snoozed_until: Option<NaiveDate>,
    }

    impl Consumer {
        fn on(&mut self, number: i64, signals: &[Signal]) -> Vec<Decision> {
            let circumstances = Circumstances {
                today: day(number),
                settings: &AlertSettings::default(),
                exemption: None,
                is_baseline: false,
                snoozed_until: self.snoozed_until,
                has_recipient: true,
                actions: &[],
            };
            advance(&mut self.episodes, signals, &circumstances, |_| None)
                .into_iter()
                .map(|decided| decided.decision)
                .collect()
        }
    }

    fn told(number: i64) -> Decision {
        Decision::Wait(SuppressionReason::AlreadyTold(day(number)))
    }

    #[test]
    fn a_signal_is_told_once_through_a_gap_and_a_new_name() {
        let mut consumer = Consumer::default();
        assert_eq!(consumer.on(1, &[open("A")]), [ALERT]);
        assert_eq!(consumer.on(2, &[]), []);
        assert_eq!(consumer.on(30, &[open("A")]), [told(1)]);
        assert_eq!(consumer.on(31, &[open("Renamed")]), [told(1)]);
        assert_eq!(consumer.on(32, &[open("B"), open("Renamed")]), [ALERT, told(1)]);
    }

    #[test]
    fn only_what_was_told_is_told_to_have_ended() {
        let (mut consumer, resolved) = (Consumer::default(), [Signal { is_resolved: true, ..open("A") }]);
        assert_eq!(consumer.on(1, &resolved), []);
        assert_eq!(consumer.on(2, &[open("A")]), [ALERT]);
        assert_eq!(consumer.on(3, &resolved), [Decision::Recover(KIND)]);
        assert_eq!(consumer.on(4, &resolved), []);
        assert_eq!(consumer.on(5, &[open("A")]), [ALERT]);
    }

    #[test]
    fn a_snooze_puts_an_alert_off_and_its_end_brings_one_reminder() {
        let mut consumer = Consumer::default();
        consumer.on(1, &[open("A")]);
        consumer.snoozed_until = Some(day(5));
        let both = [open("A"), open("B")];
        assert_eq!(consumer.on(5, &both), [told(1), Decision::Wait(SuppressionReason::Snoozed(day(5)))]);
        assert_eq!(consumer.on(6, &both), [Decision::Remind(KIND), ALERT]);
        assert_eq!(consumer.on(7, &both), [told(6), told(6)]);
    }
}
