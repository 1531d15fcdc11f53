//! What still needs doing: the open signals that nobody has dealt with, and the follow-ups that are due.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use chrono::NaiveDate;
use itertools::Itertools;

use super::ranking::{SignalRow, Signals};
use crate::analysis::record::record;
use crate::domain::{Note, due_follow_ups, shifted};
use crate::store::SnoozeEnd;

/// A signal that was dealt with earlier returns so many days before its customer's renewal.
const DAYS_BEFORE_RENEWAL: i64 = 7;

/// What the team has done about the consumers, up to today.
pub(crate) struct Progress {
    pub today: NaiveDate,
    /// Oldest first.
    pub notes: Vec<Note>,
    pub snoozed: BTreeSet<String>,
    pub ended_snoozes: BTreeMap<String, SnoozeEnd>,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum WorkItem<'a> {
    Signal(&'a SignalRow),
    FollowUp(&'a Note),
}

impl<'a> WorkItem<'a> {
    pub fn consumer(self) -> &'a str {
        match self {
            Self::Signal(signal) => &signal.consumer,
            Self::FollowUp(note) => &note.consumer,
        }
    }
}

impl Progress {
    /// The note that keeps a signal off the worklist today.
    pub fn handling(&self, signal: &SignalRow) -> Option<&Note> {
        self.handling_among(self.notes.iter().filter(|note| note.consumer == signal.consumer), signal)
    }

    /// The last action on a signal decides. `notes` are those on its consumer, oldest first.
    fn handling_among<'a>(
        &self,
        mut notes: impl DoubleEndedIterator<Item = &'a Note>,
        signal: &SignalRow,
    ) -> Option<&'a Note> {
        let key = signal.key();
        let note = notes.rfind(|note| note.is_action_on(&key))?;
        let has_new_owner = note
            .owner
            .as_deref()
            .is_some_and(|owner| owner.to_lowercase() != signal.owner.as_deref().unwrap_or_default().to_lowercase());
        let has_snooze_ended = match self.ended_snoozes.get(&signal.consumer) {
            Some(SnoozeEnd::Expired(last_day)) => note.day <= *last_day,
            Some(SnoozeEnd::Cleared(at)) => note.at < *at,
            None => false,
        };
        // A follow-up that is due has a line of its own, which tells a new owner what is open.
        let awaits_new_owner = has_new_owner && note.follow_up.is_none_or(|day| day > self.today);
        let is_due = awaits_new_owner || has_snooze_ended || signal.returns_on(note) <= self.today;
        (note.is_final() || (note.is_in_force(self.today) && !is_due)).then_some(note)
    }

    /// By priority. A follow-up stands where its consumer's first signal does, or last if they have none.
    pub fn worklist<'a>(&'a self, signals: &'a Signals) -> Vec<WorkItem<'a>> {
        let mut due = due_follow_ups(&self.notes, self.today);
        let notes: HashMap<&str, Vec<&Note>> = self.notes.iter().into_group_map_by(|note| note.consumer.as_str());
        let mut items = Vec::new();
        for signal in &signals.rows {
            let consumer = signal.consumer.as_str();
            items.extend(due.remove(consumer).map(WorkItem::FollowUp));
            let handling = self.handling_among(notes.get(consumer).into_iter().flatten().copied(), signal);
            if handling.is_none() && !self.snoozed.contains(consumer) {
                items.push(WorkItem::Signal(signal));
            }
        }
        items.extend(due.into_values().sorted_by_key(|note| note.follow_up).map(WorkItem::FollowUp));
        items
    }
}

impl SignalRow {
    /// The latest day on which it is back on the worklist after a note that is not final.
    pub(crate) fn returns_on(&self, note: &Note) -> NaiveDate {
        let before_renewal = self.renewal_date.map(|renewal| shifted(renewal, -DAYS_BEFORE_RENEWAL));
        before_renewal.filter(|day| *day > note.day).map_or(note.expires_on(), |day| day.min(note.expires_on()))
    }
}

record! {
    pub struct NoteRow {
        /// As in `consumers`.
        pub consumer: String,
        /// When it was written, in UTC, as in `2026-03-16T09:30:00Z`.
        pub at: String,
        /// Who wrote it.
        pub author: String,
        /// As it was written.
        pub text: String,
        /// `contacted`, `expected_pause`, `our_fault`, `false_alarm`, `recovered` or `lost`.
        pub outcome: Option<String>,
        /// The day on which to look again.
        pub follow_up: Option<NaiveDate>,
        /// Whether a sign-in proxy named the author. Otherwise they gave the name themselves.
        pub author_verified: bool,
        /// The kinds of the open signals that its author had seen.
        pub signals: Option<String>,
    }
}

impl From<&Note> for NoteRow {
    fn from(note: &Note) -> Self {
        Self {
            consumer: note.consumer.clone(),
            at: note.at.format("%FT%TZ").to_string(),
            author: note.author.name.clone(),
            text: note.text.clone(),
            outcome: note.outcome.map(|outcome| outcome.name().to_owned()),
            follow_up: note.follow_up,
            author_verified: note.author.is_verified,
            signals: (!note.signals.is_empty())
                .then(|| note.signals.iter().map(|signal| signal.kind.name()).join(", ")),
        }
    }
}
