//! `note`: records what someone learnt about a consumer, from the console or from the shell.

use chrono::{Months, NaiveDate};
use itertools::Itertools;
use xxhash_rust::xxh3::xxh3_128;

use super::records;
use crate::analysis::Consumer;
use crate::domain::{Author, Note, NoteOutcome, SignalKey, SignalKind, Withdrawal};
use crate::roster::Roster;
use crate::store::Store;
use crate::support::error::{Error, Result};
use crate::support::{clock, format};

/// The most characters of a note, or of a snooze's reason.
pub const LONGEST_TEXT: usize = 4_000;
const LONGEST_NAME: usize = 120;
/// A follow-up or a snooze that is further ahead is a slip.
const FURTHEST_YEARS: u32 = 3;

pub struct NewNote {
    pub author: Author,
    pub text: String,
    pub outcome: Option<NoteOutcome>,
    pub follow_up: Option<NaiveDate>,
    pub seen: Seen,
}

/// Whom a note is on.
pub struct Target<'a> {
    pub consumer: &'a str,
    pub open_signals: Vec<SignalKey>,
}

impl<'a> From<&'a Consumer> for Target<'a> {
    fn from(consumer: &'a Consumer) -> Self {
        Self { consumer: &consumer.id, open_signals: consumer.signals().map(|signal| signal.key()).collect() }
    }
}

/// Which of the consumer's open signals the author of a note has seen. The note deals with no others.
pub enum Seen {
    /// Those that a page showed, by their tokens.
    OnPage(Vec<String>),
    Kinds(Vec<SignalKind>),
    /// Those that alerts have reported, or all if alerts have reported none of them.
    InAlerts,
}

/// It gives the signals that the note is about, or `None` if the same note was recorded a moment ago.
pub fn add(
    store: &Store,
    roster: &Roster,
    today: NaiveDate,
    target: Target<'_>,
    new: NewNote,
) -> Result<Option<Vec<SignalKey>>> {
    let NewNote { author, text, outcome, follow_up, seen } = new;
    let text = checked_text(&text, "note")?;
    let at = clock::now();
    follow_up.map(|day| check_is_coming(day, today, "the follow-up")).transpose()?;
    let note = Note {
        id: format!("{:032x}", xxh3_128(&serde_json::to_vec(&(target.consumer, at, &author.name, &text))?)),
        consumer: target.consumer.to_owned(),
        owner: Some(roster.owner_of(target.consumer).to_owned()),
        signals: seen_signals(store, roster, target, &seen)?,
        at,
        day: today,
        author,
        text,
        outcome,
        follow_up,
        withdrawn: None,
    };
    let journal = store.journal()?;
    journal.remember(roster, today)?;
    Ok(journal.add_note(&note)?.then_some(note.signals))
}

/// Undoes a note's effects and keeps its record. With a consumer, it is recorded again on them, as it was written.
/// The start of its id is enough.
pub fn withdraw(
    store: &Store,
    roster: &Roster,
    today: NaiveDate,
    id: &str,
    author: Author,
    to: Option<Target<'_>>,
) -> Result<()> {
    let (journal, id) = (store.journal()?, id.trim());
    let notes = journal.notes()?;
    let note = notes.iter().filter(|note| id.len() >= 6 && note.id.starts_with(id)).exactly_one().map_err(|_| {
        Error::usage(format!("no note has the id {:?}", format::clipped(id, 60)))
            .hint("`sharepulse export notes` has each one's id")
    })?;
    if to.as_ref().is_some_and(|target| target.consumer == roster.current_id(&note.consumer)) {
        return Err(Error::usage("the note is on that consumer already"));
    }
    let copy = |target: Target<'_>| {
        Ok::<_, Error>(Note {
            id: format!("{:032x}", xxh3_128(&serde_json::to_vec(&(target.consumer, &note.id))?)),
            consumer: target.consumer.to_owned(),
            owner: Some(roster.owner_of(target.consumer).to_owned()),
            signals: seen_signals(store, roster, target, &Seen::InAlerts)?,
            ..note.clone()
        })
    };
    let copy = to.map(copy).transpose()?;
    journal.remember(roster, today)?;
    match journal.withdraw_note(
        &note.id,
        &Withdrawal { day: today, author, is_moved: copy.is_some() },
        copy.as_ref(),
    )? {
        false if copy.is_some() => Err(Error::usage("that note has been withdrawn, so it cannot be moved")),
        _ => Ok(()),
    }
}

fn seen_signals(store: &Store, roster: &Roster, target: Target<'_>, seen: &Seen) -> Result<Vec<SignalKey>> {
    let mut open = target.open_signals;
    match seen {
        Seen::OnPage(tokens) => open.retain(|signal| tokens.contains(&signal.token())),
        Seen::Kinds(kinds) => {
            if let Some(kind) = kinds.iter().find(|kind| open.iter().all(|signal| signal.kind != **kind)) {
                return Err(Error::usage(format!("they have no open signal of the kind {}", kind.name()))
                    .hint("`sharepulse explain` lists those that they have"));
            }
            open.retain(|signal| kinds.contains(&signal.kind));
        }
        Seen::InAlerts => {
            let state = records::alert_state(store, roster)?;
            let was_told =
                |signal: &SignalKey| state.episodes_of(target.consumer).iter().any(|episode| episode.has_told(signal));
            if open.iter().any(was_told) {
                open.retain(was_told);
            }
        }
    }
    Ok(open)
}

pub fn check_is_coming(day: NaiveDate, today: NaiveDate, what: &str) -> Result<()> {
    if day < today {
        Err(Error::usage(format!("{what}, {day}, is in the past")))
    } else if Some(day) > today.checked_add_months(Months::new(12 * FURTHEST_YEARS)) {
        Err(Error::usage(format!("{what}, {day}, is more than {FURTHEST_YEARS} years ahead; check its year")))
    } else {
        Ok(())
    }
}

/// Text as it is kept: with one kind of line break, and none of the control characters that could move a terminal.
pub fn checked_text(text: &str, what: &str) -> Result<String> {
    let text = text.replace("\r\n", "\n").replace(|letter: char| letter.is_control() && !"\n\t".contains(letter), " ");
    match text.trim().chars().count() {
        0 => Err(Error::usage(format!("the {what} is empty"))),
        1..=LONGEST_TEXT => Ok(text.trim().to_owned()),
        length => Err(Error::usage(format!(
            "the {what} has {} characters, and the limit is {}",
            format::count(length),
            format::count(LONGEST_TEXT)
        ))),
    }
}

/// Someone who gave their own name, or none.
pub fn self_declared(name: Option<&str>) -> Author {
    let name = name.map(str::trim).filter(|name| !name.is_empty()).unwrap_or("Unnamed");
    Author { name: format::one_line(name, LONGEST_NAME), is_verified: false }
}
