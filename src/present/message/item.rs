//! What a run of alerts has to tell about each consumer.

use std::cmp::Reverse;
use std::collections::HashSet;

use itertools::Itertools;

use super::vocabulary::Change;
use crate::alerts::{Decided, Decision, Plan, SuppressionReason};
use crate::analysis::{Consumer, Consumers, OpenSignal, Progress, RecoveryEvidence};
use crate::domain::{Note, Segment, SignalKind};
use crate::present::tone::Tone;
use crate::present::{reasons, signals};
use crate::support::format;
use crate::support::format::{count, counted};

#[derive(Clone, Copy)]
pub struct DigestItem<'a> {
    pub consumer: &'a Consumer,
    pub change: Change,
    pub(super) about: About<'a>,
}

#[derive(Clone, Copy)]
pub(super) enum About<'a> {
    Signal(OpenSignal<'a>, &'a Decided),
    Recovery(&'a Decided, RecoveryEvidence),
    FollowUp(&'a Note),
    /// A consumer without a signal, who has a new owner.
    Handover {
        is_snoozed: bool,
    },
}

/// The open signals by priority, the follow-ups, and then the good news.
pub fn items<'a>(
    plan: &'a Plan,
    follow_ups: &[&'a Note],
    consumers: &'a Consumers,
    progress: &Progress,
) -> Vec<DigestItem<'a>> {
    let mut items = consumers.signals().filter_map(|signal| open_item(signal, plan)).collect_vec();
    let has_item: HashSet<&str> = items.iter().map(|item| item.consumer.id.as_str()).collect();
    let handed_over = plan.previous_owners.keys().filter(|id| !has_item.contains(id.as_str()));
    let is_snoozed = |consumer: &Consumer| progress.snoozed_until(consumer).is_some();
    let is_news = |consumer: &&Consumer| {
        is_snoozed(consumer) || (consumer.owner().is_some() && consumer.segment != Segment::Former)
    };
    for consumer in handed_over
        .filter_map(|id| consumers.by_id(id))
        .filter(is_news)
        .sorted_by_key(|consumer| Reverse(consumer.customer.annual_cents))
    {
        items.push(DigestItem {
            consumer,
            change: Change::Standing,
            about: About::Handover { is_snoozed: is_snoozed(consumer) },
        });
    }
    for note in follow_ups {
        let item = |consumer| DigestItem { consumer, change: Change::FollowUp, about: About::FollowUp(note) };
        items.extend(consumers.by_id(&note.consumer).map(item));
    }
    for (id, decided) in plan.all() {
        if let (Decision::Recover(evidence), Some(consumer)) = (decided.decision, consumers.by_id(id)) {
            items.push(DigestItem { consumer, change: Change::Recovery, about: About::Recovery(decided, evidence) });
        }
    }
    items
}

fn open_item<'a>(signal: OpenSignal<'a>, plan: &'a Plan) -> Option<DigestItem<'a>> {
    let id = &signal.consumer.id;
    let decided =
        plan.of(id).iter().rfind(|decided| decided.kind == signal.kind && decided.product == signal.subject.product)?;
    let change = match decided.decision {
        Decision::Alert => Change::Alert,
        Decision::Remind => Change::Reminder,
        Decision::Wait(SuppressionReason::AlreadyTold(_)) if plan.is_baseline_for(id) => Change::Standing,
        Decision::Wait(SuppressionReason::Snoozed(_)) if plan.previous_owners.contains_key(id) => Change::Standing,
        Decision::Wait(_) | Decision::Recover(_) => return None,
    };
    Some(DigestItem { consumer: signal.consumer, change, about: About::Signal(signal, decided) })
}

impl DigestItem<'_> {
    fn decided(&self) -> Option<&Decided> {
        match self.about {
            About::Signal(_, decided) | About::Recovery(decided, _) => Some(decided),
            About::FollowUp(_) | About::Handover { .. } => None,
        }
    }

    pub fn kind(&self) -> Option<SignalKind> {
        self.decided().map(|decided| decided.kind)
    }

    pub(super) fn product(&self) -> Option<&str> {
        self.decided()?.product.as_deref()
    }

    pub(super) fn label(&self) -> &'static str {
        match self.about {
            About::Signal(..) if self.change == Change::Reminder => "Reminder",
            About::Signal(signal, _) => signals::label(signal.kind),
            About::Recovery(decided, _) => signals::recovery_label(decided.kind),
            About::FollowUp(_) => "Follow-up due",
            About::Handover { is_snoozed: true } => "Snoozed",
            About::Handover { .. } => "Handed over",
        }
    }

    /// So many of its like: `2 gone quiet`, or `1 reminder`.
    pub(super) fn counted(&self, number: usize) -> String {
        match self.about {
            About::Signal(..) if self.change == Change::Reminder => counted(number, "reminder"),
            About::FollowUp(_) => format!("{} due", counted(number, "follow-up")),
            About::Signal(signal, _) => signals::tally(signal.kind, number),
            About::Recovery(..) | About::Handover { .. } => {
                format!("{} {}", count(number), self.label().to_lowercase())
            }
        }
    }

    pub(super) fn tone(&self) -> Tone {
        match self.about {
            About::Signal(signal, _) => signals::tone(signal.kind),
            About::Recovery(..) => Tone::Good,
            About::Handover { is_snoozed: false } => Tone::Plain,
            About::FollowUp(_) | About::Handover { .. } => Tone::Warn,
        }
    }

    pub fn reason(&self) -> String {
        let reason = match self.about {
            About::Signal(signal, _) => reasons::of_signal(signal),
            About::Recovery(_, evidence) => reasons::of_recovery(evidence, self.product()),
            About::FollowUp(note) => format!("A note asked for a follow-up: {}", format::one_line(&note.text, 600)),
            About::Handover { .. } => reasons::of_use(self.consumer, &self.consumer.overall),
        };
        format::one_line(&reason, 900)
    }
}
