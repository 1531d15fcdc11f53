//! What still needs doing: the open signals that nobody has dealt with, and the follow-ups that are due.

use std::collections::{BTreeMap, HashMap};

use chrono::NaiveDate;
use itertools::Itertools;

use super::consumer::{Consumer, OpenSignal};
use super::list::Consumers;
use crate::domain::SignalKind;
use crate::domain::{Note, Snooze, SnoozeEnd, due_follow_ups, shifted};

/// A signal that was set aside earlier returns so many days before its customer's renewal.
const DAYS_BEFORE_RENEWAL: i64 = 7;

/// What the team has done about the consumers, up to today.
pub struct Progress {
    pub today: NaiveDate,
    /// Oldest first.
    pub notes: Vec<Note>,
    /// Those that are running, by consumer.
    pub snoozes: BTreeMap<String, Snooze>,
    pub ended_snoozes: BTreeMap<String, SnoozeEnd>,
}

#[derive(Clone, Copy, Debug)]
pub enum WorkItem<'a> {
    Signal(OpenSignal<'a>),
    FollowUp(&'a Consumer, &'a Note),
}

impl<'a> WorkItem<'a> {
    pub fn consumer(self) -> &'a Consumer {
        match self {
            Self::Signal(signal) => signal.consumer,
            Self::FollowUp(consumer, _) => consumer,
        }
    }
}

impl Progress {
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

    /// By priority. A follow-up stands where its consumer's first signal does, or last if they have none.
    pub fn worklist<'a>(&'a self, consumers: &'a Consumers) -> Vec<WorkItem<'a>> {
        let mut due = due_follow_ups(&self.notes, self.today);
        let notes: HashMap<&str, Vec<&Note>> = self.notes.iter().into_group_map_by(|note| note.consumer.as_str());
        let mut items = Vec::new();
        for signal in consumers.signals() {
            let id = signal.consumer.id.as_str();
            if let Some(note) = due.remove(id) {
                items.push(WorkItem::FollowUp(signal.consumer, note));
            }
            let handling = self.handling_among(notes.get(id).into_iter().flatten().copied(), signal);
            // The line of a risk says when they renew.
            let is_said = signal.kind == SignalKind::RenewalDue && signal.consumer.is_at_risk();
            if handling.is_none() && !is_said && !self.is_snoozed(signal) {
                items.push(WorkItem::Signal(signal));
            }
        }
        let rest = due.into_values().sorted_by_key(|note| note.follow_up);
        items.extend(rest.filter_map(|note| Some(WorkItem::FollowUp(consumers.by_id(&note.consumer)?, note))));
        items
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
