//! When owners get a summary of where things stand, in place of a digest of changes.

use std::collections::BTreeSet;

use chrono::NaiveDate;

use super::changes::Changes;
use crate::analysis::{AlertInput, ConsumerState};
use crate::domain::{LAG_DAYS, SignalKind, shifted};
use crate::store::{AlertState, Episode};

/// Each kind that is judged by this opens within so many days of the day on which it began.
const SLOWEST_SIGNAL_DAYS: i64 = 60;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Baseline {
    First,
    /// The last run was that of a release with other rules.
    Upgrade,
    Settings,
    Roster,
    /// Only these consumers' roster rows or history changed, so only they are summarised.
    Customers(BTreeSet<String>),
}

impl Baseline {
    /// What today's settings and history call for, given those of the last run.
    pub(super) fn due(changes: &Changes, state: &AlertState, input: &AlertInput) -> Option<Self> {
        match &changes.settings {
            Some((None, _)) => return Some(Self::First),
            Some((Some(old), new)) if old.config != new.config => return Some(Self::Settings),
            Some((Some(old), new)) if old.rules != new.rules => return Some(Self::Upgrade),
            Some((Some(old), new)) if old.has_roster != new.has_roster => return Some(Self::Roster),
            Some(_) | None => {}
        }
        let mut changed = changes.changed.clone();
        if let Some(last_run) = state.judged_on {
            let surfaced = input.consumers.iter().filter(|consumer| is_old_news(state, consumer, last_run));
            changed.extend(surfaced.map(|consumer| consumer.consumer.clone()));
        }
        (!changed.is_empty()).then_some(Self::Customers(changed))
    }

    pub fn concerns(&self, consumer: &str) -> bool {
        !matches!(self, Self::Customers(changed) if !changed.contains(consumer))
    }
}

/// What was so at the last run already, and is only now known, came with a backfill.
fn is_old_news(state: &AlertState, consumer: &ConsumerState, last_run: NaiveDate) -> bool {
    let episodes = || state.episodes_of(&consumer.consumer).iter().filter(|episode| episode.recovered_on.is_none());
    consumer.signals.iter().any(|signal| {
        let began_before = |days: i64| signal.since < Some(shifted(last_run, -days));
        match signal.kind {
            SignalKind::Dormant => began_before(2 * LAG_DAYS) && !episodes().any(Episode::is_of_status),
            SignalKind::Uninstalled | SignalKind::Declining | SignalKind::NeverActivated => false,
            // These may open long after the day on which they began.
            SignalKind::RenewalDue | SignalKind::Lead | SignalKind::AccountStopped => false,
            SignalKind::Cancelled
            | SignalKind::VolumeDrop
            | SignalKind::TrialEnding
            | SignalKind::ProductDropped
            | SignalKind::Moved
            | SignalKind::NotRenewing
            | SignalKind::Requested
            | SignalKind::Expanding => began_before(SLOWEST_SIGNAL_DAYS) && episodes().all(Episode::is_of_status),
        }
    })
}
