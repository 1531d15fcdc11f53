//! One consumer's spell in a status that is alerted: one alert, perhaps a reminder, and one notice of its end.

use chrono::NaiveDate;
use serde::{Deserialize, Serialize};

use super::decision::{Circumstances, Decision, SuppressionReason};
use crate::analysis::{ConsumerState, Decline};
use crate::domain::{AlertKind, SignalKind, Status, shifted};

/// How close together two queries must be to end an episode that had no rhythm.
const USUAL_PAUSE_DAYS: i64 = 30;
/// A decline that has not shown for so long has become the new normal.
const FADED_DAYS: i64 = 28;
/// Those whose limit is within this came about daily.
const DAILY_PAUSE_DAYS: i64 = 9;
/// So long without trouble ends an episode, whatever the new rhythm is.
const TROUBLE_FREE_DAYS: i64 = 60;
/// A customer of whom we know no start date gets this long, from when we first see them.
const GRACE_DAYS: i64 = 14;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Episode {
    pub trouble: AlertKind,
    pub opened_on: NaiveDate,
    pub last_seen: LastSeen,
    /// The silence that was unusual when it opened.
    pub pause_days: i64,
    decline: Option<Decline>,
    troubled_on: NaiveDate,
    pub told: Option<SentAlert>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct SentAlert {
    on: NaiveDate,
    trouble: AlertKind,
    may_remind: bool,
}

/// What bears on the alert for a consumer's status alone.
pub(super) struct StatusContext {
    /// Whether their status is among those that are alerted.
    pub is_selected: bool,
    pub has_just_recovered: bool,
    pub held_until: Option<NaiveDate>,
}

/// Moves a consumer's episode on to today. The flag says that they have come back.
pub(super) fn advance(
    episode: &mut Option<Episode>,
    consumer: &ConsumerState,
    circumstances: &Circumstances<'_>,
    context: &StatusContext,
) -> (Decision, bool) {
    if let Some(why) = circumstances.exemption {
        *episode = None;
        return (Decision::Wait(why), false);
    }
    let trouble = AlertKind::of(consumer.status);
    episode.iter_mut().for_each(|episode| episode.observe(consumer, circumstances.today));
    if let Some(ended) = episode.take_if(|episode| episode.has_recovered(consumer, circumstances.today)) {
        let recovery = ended.told.map(|told| Decision::Recover(told.trouble.into()));
        return (recovery.unwrap_or(Decision::Wait(SuppressionReason::NoTrouble)), true);
    }
    episode.take_if(|episode| trouble.is_none() && episode.has_lapsed(circumstances));

    let Some(trouble) = trouble else {
        let why = if episode.is_some() { SuppressionReason::Recovering } else { SuppressionReason::NoTrouble };
        return (Decision::Wait(why), false);
    };
    if trouble == AlertKind::Declining
        && context.has_just_recovered
        && episode.as_ref().is_none_or(|open| open.told.is_none())
    {
        return (Decision::Wait(SuppressionReason::JustRecovered), false);
    }
    let episode = episode.get_or_insert_with(|| Episode::open(trouble, consumer, circumstances.today));
    if trouble.is_grave() && !episode.trouble.is_grave() {
        *episode = Episode { told: episode.told, ..Episode::open(trouble, consumer, circumstances.today) };
    }
    (episode.tell(trouble, consumer, circumstances, context), false)
}

impl Episode {
    pub fn is_about(&self, kind: SignalKind) -> bool {
        SignalKind::from(self.trouble) == kind || self.told.is_some_and(|told| SignalKind::from(told.trouble) == kind)
    }

    fn open(trouble: AlertKind, consumer: &ConsumerState, today: NaiveDate) -> Self {
        let last_seen = consumer.verdict.map(|assessment| assessment.last_seen);
        Self {
            trouble,
            opened_on: today,
            last_seen: LastSeen { before: last_seen, latest: last_seen },
            pause_days: consumer.pause_days().unwrap_or(USUAL_PAUSE_DAYS),
            decline: consumer.verdict.and_then(|assessment| assessment.decline),
            troubled_on: today,
            told: None,
        }
    }

    fn observe(&mut self, consumer: &ConsumerState, today: NaiveDate) {
        self.last_seen.latest = consumer.last_days[0];
        if AlertKind::of(consumer.status).is_some() {
            self.troubled_on = today;
        }
    }

    /// A stray visit is no recovery, even one that runs past midnight. Active days at the old rhythm are:
    /// three for those who came about daily, else two. So is a long spell without trouble, at any rhythm.
    fn has_recovered(&self, consumer: &ConsumerState, today: NaiveDate) -> bool {
        let is_back = |now: u64, usual: u64| consumer.status == Status::Active && 4 * now >= 3 * usual;
        match (self.trouble, self.decline) {
            (AlertKind::Declining, Some(Decline::ActiveDays { usual, .. })) => is_back(consumer.active_days_28d, usual),
            (AlertKind::Declining, Some(Decline::Users { usual, .. })) => {
                is_back(consumer.users_28d.unwrap_or(0), usual)
            }
            _ => {
                let days = &consumer.last_days[..if self.pause_days <= DAILY_PAUSE_DAYS { 3 } else { 2 }];
                let is_close = |pair: &[Option<NaiveDate>]| {
                    pair[0].zip(pair[1]).is_some_and(|(last, before)| (last - before).num_days() <= self.pause_days)
                };
                let is_regular = days.iter().all(|day| *day > self.last_seen.before) && days.windows(2).all(is_close);
                let has_been_fine = self.last_seen.latest > self.last_seen.before
                    && today >= shifted(self.troubled_on, TROUBLE_FREE_DAYS);
                matches!(consumer.status, Status::Active | Status::Declining) && (is_regular || has_been_fine)
            }
        }
    }

    /// Whether it ends without a word: a decline that faded, or a trouble that only the old settings saw.
    fn has_lapsed(&self, circumstances: &Circumstances<'_>) -> bool {
        match self.trouble {
            AlertKind::Declining => circumstances.today >= shifted(self.troubled_on, FADED_DAYS),
            _ => (circumstances.is_baseline || self.told.is_none()) && self.last_seen.before == self.last_seen.latest,
        }
    }

    fn tell(
        &mut self,
        trouble: AlertKind,
        consumer: &ConsumerState,
        circumstances: &Circumstances<'_>,
        context: &StatusContext,
    ) -> Decision {
        let today = circumstances.today;
        let cover = if trouble == AlertKind::Declining { SignalKind::VolumeDrop } else { SignalKind::Moved };
        let grace_ends = shifted(self.opened_on, GRACE_DAYS);
        let decision = match self.told {
            _ if !context.is_selected => return Decision::Wait(SuppressionReason::NotSelected),
            _ if consumer.has_open(cover) => return Decision::Wait(SuppressionReason::CoveredBy(cover)),
            // An uninstall confirms what a silence only suggested.
            Some(told) if (told.trouble, trouble) == (AlertKind::Dormant, AlertKind::Uninstalled) => {
                Decision::Alert(trouble.into())
            }
            Some(told) if told.trouble.is_grave() || !trouble.is_grave() => {
                match circumstances.is_reminder_due(trouble.into(), None, told.on, told.may_remind)
                    && trouble.is_grave() == told.trouble.is_grave()
                {
                    true => Decision::Remind(trouble.into()),
                    false => return Decision::Wait(SuppressionReason::AlreadyTold(told.on)),
                }
            }
            _ if trouble == AlertKind::Declining && self.trouble.is_grave() => {
                return Decision::Wait(SuppressionReason::Recovering);
            }
            // Plain silence halves the active days too, and is the dormancy rule's to judge.
            _ if trouble == AlertKind::Declining
                && consumer.verdict.is_some_and(|assessment| assessment.silent_days >= 7) =>
            {
                return Decision::Wait(SuppressionReason::NotYetDormant);
            }
            _ if trouble == AlertKind::NeverActivated
                && !consumer.has_start
                && !circumstances.is_baseline
                && today < grace_ends =>
            {
                return Decision::Wait(SuppressionReason::Grace(grace_ends));
            }
            _ => Decision::Alert(trouble.into()),
        };
        if let Some(why) = circumstances.obstacle(context.held_until.filter(|_| trouble != AlertKind::Uninstalled)) {
            return Decision::Wait(why);
        }
        let may_remind = matches!(decision, Decision::Alert(_)) && !circumstances.is_baseline;
        self.told = Some(SentAlert { on: today, trouble, may_remind });
        decision
    }
}

/// Format 1 stored this as an array of two, which serde reads into a struct too.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct LastSeen {
    /// The last query before the episode.
    pub before: Option<NaiveDate>,
    pub latest: Option<NaiveDate>,
}
