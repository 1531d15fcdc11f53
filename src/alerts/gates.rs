//! Whether an open signal is told today. It passes each gate in turn, and the first that holds it back is the reason.

use std::num::NonZeroU16;

use chrono::NaiveDate;

use super::decision::{Decision, SuppressionReason};
use super::incidents;
use crate::analysis::{ConsumerState, Evidence, Signal};
use crate::config::Config;
use crate::domain::{Note, SignalKey, SignalKind, Snooze, shifted};
use crate::store::{Episode, Incident, Told};

/// A customer of whom we know no start date gets this long, from when we first see them.
const GRACE_DAYS: i64 = 14;
/// A silence this long halves the active days by itself.
const PLAIN_SILENCE_DAYS: u64 = 7;

/// What bears on all of a consumer's alerts, besides their own use.
pub(super) struct Circumstances<'a> {
    pub today: NaiveDate,
    pub config: &'a Config,
    /// Set if they get no alerts at all.
    pub exemption: Option<SuppressionReason>,
    /// Whether they are being judged afresh.
    pub is_baseline: bool,
    /// Their last snooze, which may have ended.
    pub snooze: Option<&'a Snooze>,
    pub has_recipient: bool,
    /// Their notes that gave an outcome or a follow-up.
    pub actions: &'a [&'a Note],
    pub incidents: &'a [Incident],
}

/// An open signal before the gates.
pub(super) struct Candidate<'a> {
    pub signal: &'a Signal,
    pub episode: &'a Episode,
    pub consumer: &'a ConsumerState,
    pub circumstances: &'a Circumstances<'a>,
}

impl Candidate<'_> {
    pub fn decide(&self) -> Decision {
        self.pass_gates().unwrap_or_else(Decision::Wait)
    }

    fn pass_gates(&self) -> Result<Decision, SuppressionReason> {
        self.is_selected()?;
        self.is_not_covered()?;
        let due = match self.episode.told.filter(|told| !is_graver(self.signal.kind, told.kind)) {
            Some(told) => self.reminder(told)?,
            None => self.alert()?,
        };
        self.is_not_snoozed()?;
        self.is_not_held()?;
        if !self.circumstances.has_recipient {
            return Err(SuppressionReason::NoRecipient);
        }
        Ok(due)
    }

    fn is_selected(&self) -> Result<(), SuppressionReason> {
        let (config, kind) = (self.circumstances.config, self.signal.kind);
        let is_selected = config.signals.is_on(kind) && (!kind.is_status() || config.alerts.statuses.contains(&kind));
        if is_selected { Ok(()) } else { Err(SuppressionReason::NotSelected) }
    }

    fn is_not_covered(&self) -> Result<(), SuppressionReason> {
        self.signal.covered_in(&self.consumer.signals).map(SuppressionReason::CoveredBy).map_or(Ok(()), Err)
    }

    /// A risk that lasts is told again: after the configured time if nobody has dealt with it, or as a snooze ends.
    fn reminder(&self, told: Told) -> Result<Decision, SuppressionReason> {
        let Circumstances { today, config, snooze, actions, .. } = *self.circumstances;
        let key = SignalKey { since: Some(told.on), ..self.signal.key() };
        let is_handled =
            actions.iter().rfind(|note| note.is_action_on(&key)).is_some_and(|note| note.is_in_force(today));
        let has_lasted = |days: NonZeroU16| (today - told.on).num_days() >= days.get().into();
        let is_overdue = told.may_remind && !is_handled && config.alerts.remind_after_days.is_some_and(has_lasted);
        let has_snooze_ended = snooze.is_some_and(|snooze| (told.on..today).contains(&snooze.until));
        let is_as_told = self.signal.kind.is_grave() == told.kind.is_grave();
        if self.signal.kind.is_risk() && !self.signal.is_of_prospect && is_as_told && (is_overdue || has_snooze_ended) {
            Ok(Decision::Remind)
        } else {
            Err(SuppressionReason::AlreadyTold(told.on))
        }
    }

    /// Some kinds need more than their evidence before they are told.
    fn alert(&self) -> Result<Decision, SuppressionReason> {
        let Circumstances { today, is_baseline, .. } = *self.circumstances;
        let grace_ends = shifted(self.episode.opened_on, GRACE_DAYS);
        match &self.signal.evidence {
            Evidence::Declining(_) if self.episode.kind.is_grave() => Err(SuppressionReason::Recovering),
            // Plain silence is the dormancy rule's to judge.
            Evidence::Declining(silence) if silence.silent_days >= PLAIN_SILENCE_DAYS => {
                Err(SuppressionReason::NotYetDormant)
            }
            Evidence::NeverActivated if self.signal.since.is_none() && !is_baseline && today < grace_ends => {
                Err(SuppressionReason::Grace(grace_ends))
            }
            Evidence::Cancelled(_)
            | Evidence::Uninstalled
            | Evidence::Dormant(_)
            | Evidence::VolumeDrop(_)
            | Evidence::TrialEnding(_)
            | Evidence::ProductDropped(_)
            | Evidence::Declining(_)
            | Evidence::NeverActivated
            | Evidence::Moved(_)
            | Evidence::NotRenewing(_)
            | Evidence::AccountStopped(_)
            | Evidence::Requested(_)
            | Evidence::RenewalDue(_)
            | Evidence::Lead(_)
            | Evidence::VolumeRise(_)
            | Evidence::ProductTakenUp(_) => Ok(Decision::Alert),
        }
    }

    fn is_not_snoozed(&self) -> Result<(), SuppressionReason> {
        let running = self.circumstances.snooze.filter(|snooze| snooze.until >= self.circumstances.today);
        let covering = running.filter(|snooze| snooze.covers(self.signal.kind, self.signal.since));
        covering.map_or(Ok(()), |snooze| Err(SuppressionReason::Snoozed(snooze.until)))
    }

    fn is_not_held(&self) -> Result<(), SuppressionReason> {
        let Circumstances { today, incidents, .. } = *self.circumstances;
        let own = incidents::since(incidents, &self.consumer.consumer, self.signal.silent_after());
        let until = incidents::hold(own, self.consumer.pause_days().unwrap_or(0), today);
        until.map_or(Ok(()), |until| Err(SuppressionReason::Held(until)))
    }
}

/// Whether a kind is news to one who was told another of the same episode. An uninstall confirms what a silence only suggested.
fn is_graver(kind: SignalKind, told: SignalKind) -> bool {
    (kind.is_grave() && !told.is_grave()) || (kind.is_notice_to_leave() && !told.is_notice_to_leave())
}
