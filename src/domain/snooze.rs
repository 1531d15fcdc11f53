//! A pause in one consumer's alerts.

use chrono::{DateTime, NaiveDate, Utc};

use super::days::shifted;
use super::signal_kind::SignalKind;
use super::view::LAG_DAYS;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Snooze {
    pub consumer: String,
    /// Its last day.
    pub until: NaiveDate,
    pub reason: String,
    /// `None` if that was not recorded.
    pub set_on: Option<NaiveDate>,
    /// The consumer's owner at the time, which is empty if they had none. `None` if that was not recorded.
    pub owner: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SnoozeEnd {
    /// It ran through this day.
    Expired(NaiveDate),
    Cleared(DateTime<Utc>),
}

impl Snooze {
    /// Whether it applies to a signal. Whoever set it did not know of a notice to leave that arrived later.
    pub fn covers(&self, kind: SignalKind, since: Option<NaiveDate>) -> bool {
        let is_later = since.zip(self.set_on).is_some_and(|(since, set_on)| since > shifted(set_on, -LAG_DAYS));
        !(is_later && (kind.is_notice_to_leave() || kind == SignalKind::NotRenewing))
    }
}
