//! One spell of one signal: one alert, perhaps a reminder, and one notice if it ends well.
//!
//! A consumer's statuses share one episode, so a decline that turns into a silence has one end.

use chrono::NaiveDate;

use super::decision::{Decided, Decision, SuppressionReason};
use super::gates::{Candidate, Circumstances};
use super::incidents;
use crate::analysis::{ConsumerState, Decline, Recovery, RecoveryEvidence, Signal};
use crate::domain::{Segment, SignalKind, Status, shifted};
use crate::store::{Episode, Told, UsualUse};

/// How close together two queries must be to end an episode that had no rhythm.
const USUAL_PAUSE_DAYS: i64 = 30;
/// A decline that has not shown for so long has become the new normal.
const FADED_DAYS: i64 = 28;
/// Those whose limit is within this came about daily.
const DAILY_PAUSE_DAYS: i64 = 9;
/// So long without trouble ends an episode, whatever the new rhythm is.
const TROUBLE_FREE_DAYS: i64 = 60;
/// A signal that closes without a recovery, and opens again within so many days, is the same one. That is longer than
/// any limit of silence, so a stray visit to a dropped product does not lead to a second alert.
const REMEMBERED_DAYS: i64 = 110;
/// An absence stays in the 28-day figures for about this long.
const AFTERMATH_DAYS: i64 = 35;
/// A trial that begins to end this much later than the last is another trial. So it is with requests and stopped accounts.
const NEXT_SIGNAL_DAYS: i64 = 7;
/// A renewal date that moves by less than this has been corrected, and is the same renewal.
const NEXT_RENEWAL_DAYS: i64 = 75;

/// How an episode ends.
enum Ending {
    Recovered(RecoveryEvidence),
    /// Without a word.
    Lapsed,
}

/// Moves a consumer's episodes on to today, and decides on each of their signals.
pub(super) fn advance(
    episodes: &mut Vec<Episode>,
    consumer: &ConsumerState,
    circumstances: &Circumstances<'_>,
) -> Vec<Decided> {
    if let Some(why) = circumstances.exemption {
        episodes.clear();
        return consumer.signals.iter().map(|signal| decided(signal, Decision::Wait(why), circumstances)).collect();
    }
    if consumer.segment == Segment::Prospect {
        episodes.retain(|episode| episode.kind.is_for_prospects());
    }
    continue_as_stopped_account(episodes, consumer);
    let mut decisions = end(episodes, consumer, circumstances);
    for signal in &consumer.signals {
        let decision = tell(episodes, signal, consumer, circumstances);
        decisions.push(decided(signal, decision, circumstances));
    }
    decisions
}

/// A quiet customer who comes back on another account has not recovered, and that is no second piece of news.
fn continue_as_stopped_account(episodes: &mut Vec<Episode>, consumer: &ConsumerState) {
    let kind = SignalKind::AccountStopped;
    let Some(signal) = consumer.signals.iter().find(|signal| signal.kind == kind) else { return };
    let Some(index) = episodes.iter().position(|episode| episode.is_of_status() && episode.kind == SignalKind::Dormant)
    else {
        return;
    };
    let quiet = episodes.remove(index);
    if episodes.iter().all(|episode| episode.kind != kind) {
        episodes.push(Episode {
            kind,
            since: signal.since,
            told: quiet.told.map(|told| Told { kind, ..told }),
            ..quiet
        });
    }
}

fn decided(signal: &Signal, decision: Decision, circumstances: &Circumstances<'_>) -> Decided {
    let incident = incidents::since(circumstances.incidents, &signal.subject.consumer, signal.silent_after()).last();
    let outage = incident.map(|incident| (incident.scope.clone(), incident.since));
    Decided { kind: signal.kind, product: signal.subject.product.clone(), decision, outage }
}

/// Ends the episodes that are over. It decides on those that ended well, and on a status that is over but for its episode.
fn end(episodes: &mut Vec<Episode>, consumer: &ConsumerState, circumstances: &Circumstances<'_>) -> Vec<Decided> {
    let today = circumstances.today;
    let mut decisions = Vec::new();
    episodes.retain_mut(|episode| {
        if let Some(recovered_on) = episode.recovered_on {
            return today < shifted(recovered_on, AFTERMATH_DAYS);
        }
        episode.last_query = consumer.last_days[0];
        let mut decide = |episode: &Episode, decision| {
            let kind = episode.told.map_or(episode.kind, |told| told.kind);
            decisions.push(Decided { kind, product: episode.product.clone(), decision, outage: None });
        };
        match ending(episode, consumer, circumstances) {
            Some(Ending::Recovered(evidence)) => {
                if episode.told.is_some() {
                    decide(episode, Decision::Recover(evidence));
                }
                episode.recovered_on = Some(today);
                leaves_a_dip(episode.kind)
            }
            Some(Ending::Lapsed) => false,
            None if episode.is_of_status() && open_signal(episode, consumer).is_none() => {
                decide(episode, Decision::Wait(SuppressionReason::Recovering));
                true
            }
            None => true,
        }
    });
    decisions
}

/// Opens the signal's episode if it has none, and records what is told.
fn tell(
    episodes: &mut Vec<Episode>,
    signal: &Signal,
    consumer: &ConsumerState,
    circumstances: &Circumstances<'_>,
) -> Decision {
    let today = circumstances.today;
    let own = episodes
        .iter()
        .position(|episode| is_about(episode, signal.kind, &signal.subject.product, signal.since, consumer));
    let has_just_recovered = episodes.iter().any(|episode| episode.recovered_on.is_some());
    if signal.kind == SignalKind::Declining && has_just_recovered && own.is_none_or(|own| episodes[own].told.is_none())
    {
        return Decision::Wait(SuppressionReason::JustRecovered);
    }
    let own = own.unwrap_or_else(|| {
        episodes.push(open(signal, consumer, today));
        episodes.len() - 1
    });
    let episode = &mut episodes[own];
    if signal.kind.is_grave() && !episode.kind.is_grave() {
        *episode = Episode { told: episode.told, ..open(signal, consumer, today) };
    }
    episode.product.clone_from(&signal.subject.product);
    episode.since = signal.since;
    episode.last_open_on = today;

    let decision = Candidate { signal, episode, consumer, circumstances }.decide();
    if matches!(decision, Decision::Alert | Decision::Remind) {
        let may_remind = decision == Decision::Alert && !circumstances.is_baseline;
        episode.told = Some(Told { on: today, kind: signal.kind, may_remind });
    }
    decision
}

fn open(signal: &Signal, consumer: &ConsumerState, today: NaiveDate) -> Episode {
    let last_query = consumer.assessment.map(|assessment| assessment.last_seen);
    let usual = consumer.assessment.and_then(|assessment| assessment.decline).map(|decline| match decline {
        Decline::ActiveDays { usual, .. } => UsualUse::ActiveDays(usual as u32),
        Decline::Users { usual, .. } => UsualUse::Users(usual as u32),
    });
    Episode {
        kind: signal.kind,
        product: signal.subject.product.clone(),
        since: signal.since,
        opened_on: today,
        last_open_on: today,
        told: None,
        query_before: last_query,
        last_query,
        pause_days: consumer.pause_days().unwrap_or(USUAL_PAUSE_DAYS),
        usual,
        recovered_on: None,
    }
}

/// Whether an episode that has not ended is that of a signal. Its product may have been renamed since.
fn is_about(
    episode: &Episode,
    kind: SignalKind,
    product: &Option<String>,
    since: Option<NaiveDate>,
    consumer: &ConsumerState,
) -> bool {
    if episode.recovered_on.is_some() || kind.is_status() {
        return episode.is_of_status();
    }
    let open = consumer.signals.iter().map(|signal| (signal.kind, &signal.subject.product));
    let mut all = open.chain(consumer.recoveries.iter().map(|recovery| (recovery.kind, &recovery.subject.product)));
    episode.kind == kind
        && (episode.product == *product
            || (episode.since == since && !all.any(|other| other == (kind, &episode.product))))
}

fn open_signal<'a>(episode: &Episode, consumer: &'a ConsumerState) -> Option<&'a Signal> {
    consumer
        .signals
        .iter()
        .find(|signal| is_about(episode, signal.kind, &signal.subject.product, signal.since, consumer))
}

fn ending(episode: &Episode, consumer: &ConsumerState, circumstances: &Circumstances<'_>) -> Option<Ending> {
    let today = circumstances.today;
    let signal = open_signal(episode, consumer);
    let has_closed_for = |days| today >= shifted(episode.last_open_on, days);
    let is_another = |days| signal.is_some_and(|next| next.since > episode.since.map(|since| shifted(since, days)));
    match episode.kind {
        SignalKind::Declining if is_level_back(episode, consumer, today) => Some(Ending::Recovered(recovery(episode))),
        SignalKind::Declining => (signal.is_none() && has_closed_for(FADED_DAYS)).then_some(Ending::Lapsed),
        SignalKind::Uninstalled | SignalKind::Dormant | SignalKind::NeverActivated => {
            if is_regular_again(episode, consumer, today) {
                return Some(Ending::Recovered(recovery(episode)));
            }
            // Without a new query, only other settings or more history can have closed it.
            let was_never_real =
                (circumstances.is_baseline || episode.told.is_none()) && episode.query_before == episode.last_query;
            (signal.is_none() && was_never_real).then_some(Ending::Lapsed)
        }
        SignalKind::TrialEnding | SignalKind::Requested | SignalKind::AccountStopped
            if is_another(NEXT_SIGNAL_DAYS) =>
        {
            Some(Ending::Lapsed)
        }
        SignalKind::RenewalDue if is_another(NEXT_RENEWAL_DAYS) => Some(Ending::Lapsed),
        SignalKind::Cancelled
        | SignalKind::VolumeDrop
        | SignalKind::TrialEnding
        | SignalKind::ProductDropped
        | SignalKind::Moved
        | SignalKind::NotRenewing
        | SignalKind::AccountStopped
        | SignalKind::Requested
        | SignalKind::RenewalDue
        | SignalKind::Lead
        | SignalKind::Expanding => {
            if has_closed_for(REMEMBERED_DAYS + 1) {
                return Some(Ending::Lapsed);
            }
            // Another account may have come back from a pause, while the one that stopped has not.
            let is_same_stop = |end: &&Recovery| {
                end.kind != SignalKind::AccountStopped
                    || episode
                        .since
                        .is_none_or(|since| end.since < since && end.since >= shifted(since, -REMEMBERED_DAYS))
            };
            let mut found = consumer.recoveries.iter().filter(is_same_stop);
            let found = found.find(|end| is_about(episode, end.kind, &end.subject.product, Some(end.since), consumer));
            found.map(|recovery| Ending::Recovered(recovery.evidence))
        }
    }
}

/// The end of a status answers what was told of it.
fn recovery(episode: &Episode) -> RecoveryEvidence {
    match episode.told.map_or(episode.kind, |told| told.kind) {
        SignalKind::Declining => RecoveryEvidence::LevelBack,
        SignalKind::NeverActivated => RecoveryEvidence::FirstQueries,
        _ => RecoveryEvidence::RegularAgain,
    }
}

/// Whether its end still shows as fewer active days, which is then no new decline.
fn leaves_a_dip(kind: SignalKind) -> bool {
    kind.is_status() || kind == SignalKind::VolumeDrop
}

/// Three quarters of the level before a decline.
fn is_level_back(episode: &Episode, consumer: &ConsumerState, today: NaiveDate) -> bool {
    let (now, usual) = match episode.usual {
        Some(UsualUse::ActiveDays(usual)) => (consumer.active_days_28d, usual),
        Some(UsualUse::Users(usual)) => (consumer.users_28d.unwrap_or(0), usual),
        None => return is_regular_again(episode, consumer, today),
    };
    consumer.status == Status::Active && 4 * now >= 3 * u64::from(usual)
}

/// A stray visit is no recovery, even one that runs past midnight. Active days at the old rhythm are: three for those
/// who came about daily, else two. So is a long spell without trouble, at any rhythm.
fn is_regular_again(episode: &Episode, consumer: &ConsumerState, today: NaiveDate) -> bool {
    let days = &consumer.last_days[..if episode.pause_days <= DAILY_PAUSE_DAYS { 3 } else { 2 }];
    let is_close = |pair: &[Option<NaiveDate>]| {
        pair[0].zip(pair[1]).is_some_and(|(last, before)| (last - before).num_days() <= episode.pause_days)
    };
    let is_regular = days.iter().all(|day| *day > episode.query_before) && days.windows(2).all(is_close);
    let has_been_fine = consumer.status == Status::Active
        && episode.last_query > episode.query_before
        && today >= shifted(episode.last_open_on, TROUBLE_FREE_DAYS);
    matches!(consumer.status, Status::Active | Status::Declining) && (is_regular || has_been_fine)
}

#[cfg(test)]
mod tests;
