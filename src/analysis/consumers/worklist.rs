//! What still needs doing: the open signals that nobody has dealt with, and the follow-ups that are due.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use chrono::NaiveDate;
use itertools::Itertools;

use super::consumer::{Consumer, OpenSignal};
use super::list::Consumers;
use crate::analysis::context::inputs::Inputs;
use crate::domain::{Note, NoteOutcome, SignalKind, Snooze, SnoozeEnd, count_outcomes, pending_follow_ups, shifted};

/// A signal that was set aside earlier returns so many days before its customer's renewal.
const DAYS_BEFORE_RENEWAL: i64 = 7;

/// What the team has done about the consumers, up to today.
#[derive(Clone, Debug)]
pub struct Progress {
    pub today: NaiveDate,
    /// Oldest first.
    pub notes: Arc<Vec<Note>>,
    /// Those that are running, by consumer.
    pub snoozes: BTreeMap<String, Snooze>,
    pub ended_snoozes: BTreeMap<String, SnoozeEnd>,
    /// The consumers whose alerts are held for an incident, each with the day on which the hold ends.
    pub held: BTreeMap<String, NaiveDate>,
}

/// The lists of the worklist. A consumer may be on several.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::IntoStaticStr, strum::EnumString)]
#[strum(serialize_all = "snake_case")]
pub enum WorkList {
    /// Those with a signal that nobody has dealt with, or with a follow-up that is due.
    Open,
    FollowUp,
    Snoozed,
    /// Those with open signals, all of which a note has dealt with.
    Handled,
}

/// One consumer, with all that there is to do about them.
#[derive(Clone, Debug)]
pub struct WorkItem<'a> {
    pub consumer: &'a Consumer,
    /// By priority. On the open list, only those that nobody has dealt with.
    pub signals: Vec<OpenSignal<'a>>,
    /// On the open list, only one that is due.
    pub follow_up: Option<&'a Note>,
    pub last_note: Option<&'a Note>,
    pub snooze: Option<&'a Snooze>,
}

impl Progress {
    pub(crate) fn of(inputs: &Inputs, today: NaiveDate) -> Self {
        let mut snoozes = inputs.snoozes.clone();
        snoozes.retain(|_, snooze| snooze.until >= today);
        let Inputs { notes, ended_snoozes, held, .. } = inputs;
        Self { today, notes: notes.clone(), snoozes, ended_snoozes: ended_snoozes.clone(), held: held.clone() }
    }

    pub fn snoozed_until(&self, consumer: &Consumer) -> Option<NaiveDate> {
        self.snoozes.get(&consumer.id).map(|snooze| snooze.until)
    }

    pub fn held_until(&self, consumer: &Consumer) -> Option<NaiveDate> {
        self.held.get(&consumer.id).copied()
    }

    /// How many signals came to each outcome, by the notes of the last 90 days.
    pub fn outcomes(&self) -> BTreeMap<NoteOutcome, u64> {
        count_outcomes(self.notes.iter().filter(|note| note.day > shifted(self.today, -90)))
    }

    /// The note that keeps a signal off the worklist today.
    pub fn handling(&self, signal: OpenSignal<'_>) -> Option<&Note> {
        self.handling_among(self.notes.iter().filter(|note| note.consumer == signal.consumer.id), signal)
    }

    /// The last action on a signal decides. `notes` are those on its consumer, oldest first.
    fn handling_among<'a>(
        &self,
        mut notes: impl DoubleEndedIterator<Item = &'a Note>,
        signal: OpenSignal<'_>,
    ) -> Option<&'a Note> {
        let key = signal.key();
        let note = notes.rfind(|note| note.is_action_on(&key))?;
        let has_snooze_ended = match self.ended_snoozes.get(&signal.consumer.id) {
            Some(SnoozeEnd::Expired(last_day)) => note.day <= *last_day,
            Some(SnoozeEnd::Cleared(at)) => note.at < *at,
            None => false,
        };
        // A follow-up that is due has a line of its own, which tells a new owner what is open.
        let awaits_new_owner = signal.consumer.has_another_owner_than(note.owner.as_deref())
            && note.follow_up.is_none_or(|day| day > self.today);
        let is_due = awaits_new_owner || has_snooze_ended || signal.returns_on(note) <= self.today;
        (note.is_final() || (note.is_in_force(self.today) && !is_due)).then_some(note)
    }

    /// Whether a snooze keeps a signal off the worklist. It does not once a renewal or a new owner calls for a look,
    /// unless a note has dealt with the signal since.
    fn is_snoozed(&self, signal: OpenSignal<'_>) -> bool {
        self.snoozes.get(&signal.consumer.id).is_some_and(|snooze| {
            let renewal_calls = snooze.set_on.and_then(|set_on| signal.consumer.renewal_calls_after(set_on));
            snooze.covers(signal.kind, signal.since)
                && !signal.consumer.has_another_owner_than(snooze.owner.as_deref())
                && renewal_calls.is_none_or(|day| self.today < day)
        })
    }

    /// Each list, in the order of [`WorkList`]. Consumers come by their first signal, and those without one last.
    /// Follow-ups and snoozes come by their dates.
    pub fn worklists<'a>(&'a self, consumers: &'a Consumers) -> [Vec<WorkItem<'a>>; 4] {
        let follow_ups = pending_follow_ups(&self.notes);
        let notes: HashMap<&str, Vec<&Note>> = self.notes.iter().into_group_map_by(|note| note.consumer.as_str());
        let others = follow_ups
            .keys()
            .copied()
            .chain(self.snoozes.keys().map(String::as_str))
            .filter_map(|id| consumers.by_id(id));
        let everyone =
            consumers.signals().map(|signal| signal.consumer).chain(others).unique_by(|consumer| &consumer.id);
        let [mut open, mut awaited, mut snoozed, mut handled] = [const { Vec::new() }; 4];
        for consumer in everyone {
            let (id, is_at_risk) = (consumer.id.as_str(), consumer.is_at_risk());
            let own = notes.get(id).map_or(&[][..], Vec::as_slice);
            // The line of a risk says when they renew.
            let signals = consumer.signals().filter(|signal| signal.kind != SignalKind::RenewalDue || !is_at_risk);
            let is_handled = |signal: &OpenSignal<'_>| self.handling_among(own.iter().copied(), *signal).is_some();
            let waiting =
                signals.clone().filter(|signal| !is_handled(signal) && !self.is_snoozed(*signal)).collect_vec();
            let (follow_up, snooze) = (follow_ups.get(id).copied(), self.snoozes.get(id));
            let due = follow_up.filter(|note| note.follow_up <= Some(self.today));
            let is_open = !waiting.is_empty() || due.is_some();
            let item =
                WorkItem { consumer, signals: signals.collect(), follow_up, last_note: own.last().copied(), snooze };
            if follow_up.is_some() && due.is_none() {
                awaited.push(item.clone());
            }
            if snooze.is_some() {
                snoozed.push(item.clone());
            }
            if is_open {
                open.push(WorkItem { signals: waiting, follow_up: due, ..item });
            } else if item.signals.iter().any(is_handled) {
                handled.push(item);
            }
        }
        open.sort_by_key(WorkItem::rank);
        awaited.sort_by_key(|item| item.follow_up.map(|note| note.follow_up));
        snoozed.sort_by_key(|item| item.snooze.map(|snooze| snooze.until));
        [open, awaited, snoozed, handled]
    }

    pub fn to_do<'a>(&'a self, consumers: &'a Consumers) -> Vec<WorkItem<'a>> {
        let [open, ..] = self.worklists(consumers);
        open
    }
}

impl WorkItem<'_> {
    /// A follow-up stands where its consumer's first signal does, or last if they have none.
    fn rank(&self) -> (u64, Option<NaiveDate>) {
        let first =
            if self.follow_up.is_some() { self.consumer.signals().next() } else { self.signals.first().copied() };
        (first.map_or(u64::MAX, |signal| signal.priority), self.follow_up.and_then(|note| note.follow_up))
    }

    pub fn has_risk(&self) -> bool {
        self.signals.iter().any(|signal| signal.is_risk()) || (self.follow_up.is_some() && self.consumer.is_at_risk())
    }
}

impl Consumer {
    /// `recorded` is `None` if their owner at that time is not known.
    fn has_another_owner_than(&self, recorded: Option<&str>) -> bool {
        recorded.is_some_and(|owner| owner.to_lowercase() != self.owner().unwrap_or_default().to_lowercase())
    }

    /// The first day after this one on which their renewal calls for another look: a week before it, or once it is overdue.
    fn renewal_calls_after(&self, day: NaiveDate) -> Option<NaiveDate> {
        let renewal = self.customer.renewal?;
        [shifted(renewal, -DAYS_BEFORE_RENEWAL), shifted(renewal, 1)].into_iter().find(|later| *later > day)
    }
}

impl OpenSignal<'_> {
    /// The latest day on which it is back on the worklist after a note that is not final.
    pub fn returns_on(self, note: &Note) -> NaiveDate {
        self.consumer.renewal_calls_after(note.day).map_or(note.expires_on(), |day| day.min(note.expires_on()))
    }
}
