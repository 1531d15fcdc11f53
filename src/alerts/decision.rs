//! What is decided about one signal, and the last step of every such decision.

use std::num::NonZeroU16;

use chrono::NaiveDate;

use crate::config::AlertSettings;
use crate::domain::{Note, SignalKey, SignalKind};
use crate::support::format::date;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Decision {
    Alert(SignalKind),
    Remind(SignalKind),
    /// The end of this signal, which was announced.
    Recover(SignalKind),
    Wait(SuppressionReason),
}

/// Why nothing is sent.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SuppressionReason {
    NoTrouble,
    Offboarded,
    Removed,
    Internal,
    NotSelected,
    Stale,
    AlreadyTold(NaiveDate),
    /// This other signal says the same, and more.
    CoveredBy(SignalKind),
    Recovering,
    JustRecovered,
    NotYetDormant,
    Grace(NaiveDate),
    Snoozed(NaiveDate),
    Held(NaiveDate),
    NoRecipient,
}

/// What bears on all of a consumer's alerts, besides their own use.
pub(super) struct Circumstances<'a> {
    pub today: NaiveDate,
    pub settings: &'a AlertSettings,
    /// Set if they get no alerts at all.
    pub exemption: Option<SuppressionReason>,
    /// Whether they are being judged afresh.
    pub is_baseline: bool,
    /// The last day of their last snooze, which may have ended.
    pub snoozed_until: Option<NaiveDate>,
    pub has_recipient: bool,
    /// Their notes that gave an outcome or a follow-up.
    pub actions: &'a [&'a Note],
}

impl Circumstances<'_> {
    /// Whether a signal that lasts is told again: after the configured time if nobody has dealt with it, or as a snooze
    /// since then has ended.
    pub fn is_reminder_due(
        &self,
        kind: SignalKind,
        product: Option<&str>,
        told_on: NaiveDate,
        may_remind: bool,
    ) -> bool {
        let has_lasted = |days: NonZeroU16| (self.today - told_on).num_days() >= days.get().into();
        let signal = SignalKey { kind, product: product.map(str::to_owned), since: Some(told_on) };
        let last_action = self.actions.iter().rfind(|note| note.is_action_on(&signal));
        let is_handled = last_action.is_some_and(|note| note.is_in_force(self.today));
        (may_remind && !is_handled && self.settings.remind_after_days.is_some_and(has_lasted))
            || self.snoozed_until.is_some_and(|until| (told_on..self.today).contains(&until))
    }

    /// What keeps an alert or a reminder that is due from going out today.
    pub fn obstacle(&self, held_until: Option<NaiveDate>) -> Option<SuppressionReason> {
        let snoozed = self.snoozed_until.filter(|until| *until >= self.today).map(SuppressionReason::Snoozed);
        snoozed
            .or(held_until.map(SuppressionReason::Held))
            .or((!self.has_recipient).then_some(SuppressionReason::NoRecipient))
    }
}

impl Decision {
    /// The answer to "why was I not alerted?".
    pub fn in_words(self) -> String {
        use SuppressionReason::*;
        match self {
            Self::Alert(_) => "An alert is due, and the next `notify` sends it.".to_owned(),
            Self::Remind(_) => "A reminder is due, and the next `notify` sends it.".to_owned(),
            Self::Recover(_) => "They have come back, and the next `notify` says so.".to_owned(),
            Self::Wait(NoTrouble) => "No alert: their status raises none.".to_owned(),
            Self::Wait(Offboarded) => "No alert: they are offboarded, so silence is expected.".to_owned(),
            Self::Wait(Removed) => "No alert: the account was taken off the roster, so silence is expected.".to_owned(),
            Self::Wait(Internal) => "No alert: they are internal. `alerts.include_internal` changes that.".to_owned(),
            Self::Wait(NotSelected) => {
                "No alert: their status is not in `alerts.statuses`, or is in `signals.off`.".to_owned()
            }
            Self::Wait(Stale) => "No alert: the data is stale, and nobody is judged on stale data.".to_owned(),
            Self::Wait(AlreadyTold(on)) => format!("Already alerted on {}, and an episode gets one alert.", date(on)),
            Self::Wait(CoveredBy(kind)) => format!("No alert for their status: `{}` takes its place.", kind.name()),
            Self::Wait(Recovering) => "Their last episode is still open, until use is regular again.".to_owned(),
            Self::Wait(JustRecovered) => "No alert: they have just come back, and the dip is that absence.".to_owned(),
            Self::Wait(NotYetDormant) => {
                "No alert yet: the dip is one silence, which has not reached their limit.".to_owned()
            }
            Self::Wait(Grace(until)) => {
                format!("No alert before {}: they are new to the roster, with no start date.", date(until))
            }
            Self::Wait(Snoozed(until)) => format!("No alert: snoozed through {}.", date(until)),
            Self::Wait(Held(until)) => {
                format!("Held until {}: many consumers stopped together, and the operator is told first.", date(until))
            }
            Self::Wait(NoRecipient) => {
                "No alert: they have no owner with an address, and `alerts.default_to` is not set.".to_owned()
            }
        }
    }
}
