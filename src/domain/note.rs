//! What people record about a consumer, and what follows from it.

use std::collections::BTreeMap;

use chrono::{DateTime, NaiveDate, Utc};
use serde::{Deserialize, Serialize};
use strum::{EnumString, IntoStaticStr, VariantArray};

use super::days::shifted;
use super::signal_kind::SignalKind;

/// A signal that is still open returns to the worklist so many days after the note that dealt with it.
const HANDLED_DAYS: i64 = 30;

/// What came of a signal.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, EnumString, IntoStaticStr, VariantArray)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum NoteOutcome {
    Contacted,
    ExpectedPause,
    OurFault,
    FalseAlarm,
    Recovered,
    Lost,
}

impl NoteOutcome {
    pub(crate) const ALL: &[Self] = Self::VARIANTS;

    pub fn name(self) -> &'static str {
        self.into()
    }

    /// `expected pause`, `Expected-Pause` and `expected_pause` are one.
    pub(crate) fn typed(text: &str) -> Result<Self, String> {
        let known = || Self::ALL.iter().map(|outcome| outcome.name()).collect::<Vec<_>>().join(", ");
        text.trim()
            .to_lowercase()
            .replace([' ', '-'], "_")
            .parse()
            .map_err(|_| format!("an outcome is one of {}", known()))
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Author {
    pub name: String,
    /// Whether a sign-in proxy vouched for the name. Otherwise the person gave it themselves.
    pub is_verified: bool,
}

/// One of a consumer's signals.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct SignalKey {
    pub kind: SignalKind,
    pub product: Option<String>,
    pub since: Option<NaiveDate>,
}

impl SignalKey {
    /// A short text by which a form can say that it showed this signal.
    pub(crate) fn token(&self) -> String {
        let text = format!("{} {}", self.kind.name(), self.product.as_deref().unwrap_or_default());
        format!("{:08x}", xxhash_rust::xxh3::xxh3_64(text.as_bytes()) as u32)
    }
}

/// An open signal, with the sentence that says why it is open.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct DescribedSignal {
    pub key: SignalKey,
    pub reason: String,
}

/// A note is never changed once it is written.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Note {
    pub id: String,
    pub consumer: String,
    pub at: DateTime<Utc>,
    /// The date that sharepulse went by, which `--as-of` may have set.
    pub day: NaiveDate,
    pub author: Author,
    pub text: String,
    pub outcome: Option<NoteOutcome>,
    pub follow_up: Option<NaiveDate>,
    /// The open signals that its author had seen.
    pub signals: Vec<SignalKey>,
    /// The consumer's owner at the time, which is empty if they had none. `None` if that was not recorded.
    pub owner: Option<String>,
    /// A note that is withdrawn stays on record, and has no effect.
    pub withdrawn: Option<Withdrawal>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Withdrawal {
    pub day: NaiveDate,
    pub author: Author,
    /// Whether the note was recorded again on another consumer.
    pub is_moved: bool,
}

impl Note {
    /// A remark alone deals with nothing. An outcome or a date to follow up does.
    pub(crate) fn is_action(&self) -> bool {
        self.outcome.is_some() || self.follow_up.is_some()
    }

    /// Whether it dealt with this signal. One of the same kind that began later is another.
    pub(crate) fn is_action_on(&self, signal: &SignalKey) -> bool {
        let is_same = |seen: &SignalKey| (seen.kind, &seen.product) == (signal.kind, &signal.product);
        self.is_action() && self.signals.iter().any(is_same) && signal.since.is_none_or(|since| since <= self.day)
    }

    /// Whether its outcome says that nobody need look at the signal again.
    pub(crate) fn is_final(&self) -> bool {
        matches!(self.outcome, Some(NoteOutcome::Lost | NoteOutcome::FalseAlarm))
    }

    /// The day on which the signals that it dealt with need another look, unless it is final.
    pub(crate) fn expires_on(&self) -> NaiveDate {
        shifted(self.day, HANDLED_DAYS)
    }

    /// A note that is dated after today was written under a wrong clock, and puts nothing off.
    pub(crate) fn is_in_force(&self, today: NaiveDate) -> bool {
        self.is_final() || (self.day..self.expires_on()).contains(&today)
    }
}

/// Each consumer's follow-up that has not ended. Only a later note with an outcome or a date of its own ends one.
/// `notes` are oldest first.
pub(crate) fn pending_follow_ups(notes: &[Note]) -> BTreeMap<&str, &Note> {
    let mut last_actions: BTreeMap<&str, &Note> =
        notes.iter().filter(|note| note.is_action()).map(|note| (note.consumer.as_str(), note)).collect();
    last_actions.retain(|_, note| note.follow_up.is_some());
    last_actions
}

pub(crate) fn due_follow_ups(notes: &[Note], today: NaiveDate) -> BTreeMap<&str, &Note> {
    pending_follow_ups(notes).into_iter().filter(|(_, note)| note.follow_up <= Some(today)).collect()
}

/// How many signals came to each outcome. The last one recorded for a signal counts, and a note on no signal does not.
pub(crate) fn count_outcomes<'a>(notes: impl Iterator<Item = &'a Note>) -> BTreeMap<NoteOutcome, u64> {
    let mut last = BTreeMap::new();
    for (note, outcome) in notes.filter_map(|note| Some((note, note.outcome?))) {
        // A customer is often known to be back, or lost, only once the signal has closed.
        if note.signals.is_empty() && matches!(outcome, NoteOutcome::Recovered | NoteOutcome::Lost) {
            let earlier: Option<&mut Vec<(SignalKey, NoteOutcome)>> = last.get_mut(&note.consumer);
            earlier.and_then(|earlier| earlier.last_mut()).into_iter().for_each(|(_, earlier)| *earlier = outcome);
        }
        for signal in &note.signals {
            let earlier: &mut Vec<_> = last.entry(&note.consumer).or_default();
            earlier.retain(|(other, _)| other != signal);
            earlier.push((signal.clone(), outcome));
        }
    }
    last.into_values().flatten().fold(BTreeMap::new(), |mut counts, (_, outcome)| {
        *counts.entry(outcome).or_default() += 1;
        counts
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn day(number: u32) -> NaiveDate {
        NaiveDate::from_ymd_opt(2026, 3, number).unwrap()
    }

    fn dormant(since: u32) -> SignalKey {
        SignalKey { kind: SignalKind::Dormant, product: None, since: Some(day(since)) }
    }

    fn note(on: u32, outcome: Option<NoteOutcome>, follow_up: Option<u32>) -> Note {
        Note {
            id: on.to_string(),
            consumer: "acme".to_owned(),
            at: DateTime::default(),
            day: day(on),
            author: Author { name: String::new(), is_verified: false },
            text: String::new(),
            withdrawn: None,
            outcome,
            follow_up: follow_up.map(day),
            signals: vec![dormant(1)],
            owner: None,
        }
    }

    #[test]
    fn a_follow_up_is_due_until_someone_acts_and_a_remark_is_no_action() {
        let due = |later: &[Note], today| {
            let notes = [&[note(2, None, Some(10))], later].concat();
            due_follow_ups(&notes, day(today)).get("acme").map(|note| note.id.clone())
        };
        assert_eq!([due(&[], 9), due(&[], 10)], [None, Some("2".to_owned())]);
        assert_eq!(due(&[note(5, None, None)], 12).as_deref(), Some("2"));
        assert_eq!(
            [due(&[note(11, None, None)], 12), due(&[note(5, Some(NoteOutcome::Lost), None)], 12)],
            [Some("2".to_owned()), None]
        );
        assert_eq!(
            [due(&[note(5, None, Some(20))], 12), due(&[note(5, None, Some(20))], 20)],
            [None, Some("5".to_owned())]
        );
    }

    #[test]
    fn an_action_handles_what_was_open_and_nothing_later() {
        let contacted = note(5, Some(NoteOutcome::Contacted), None);
        let cancelled = SignalKey { kind: SignalKind::Cancelled, ..dormant(1) };
        assert_eq!(
            [dormant(1), dormant(20), cancelled].map(|signal| contacted.is_action_on(&signal)),
            [true, false, false]
        );
        assert!(!note(5, None, None).is_action_on(&dormant(1)));
    }

    #[test]
    fn a_signal_counts_once_under_its_last_outcome() {
        let closed = |outcome| Note { signals: Vec::new(), ..note(9, Some(outcome), None) };
        let again = Note { signals: vec![dormant(20)], ..note(25, Some(NoteOutcome::FalseAlarm), None) };
        let notes = [
            note(2, Some(NoteOutcome::Contacted), None),
            note(3, Some(NoteOutcome::OurFault), None),
            closed(NoteOutcome::Recovered),
            closed(NoteOutcome::Contacted),
            again,
        ];
        assert_eq!(count_outcomes(notes.iter()), [(NoteOutcome::Recovered, 1), (NoteOutcome::FalseAlarm, 1)].into());
    }
}
