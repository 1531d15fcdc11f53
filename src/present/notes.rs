//! Notes, their authors and their outcomes.

use std::collections::BTreeMap;

use crate::domain::{Author, Note, NoteOutcome};
use crate::support::format;

pub fn outcome(outcome: NoteOutcome) -> String {
    outcome.name().replace('_', " ")
}

pub fn author(author: &Author) -> String {
    if author.is_verified { author.name.clone() } else { format!("{} (self-declared)", author.name) }
}

/// On one line, with its day and its author.
pub fn summary(note: &Note) -> String {
    let outcome = note.outcome.map(|recorded| format!(", {}", outcome(recorded))).unwrap_or_default();
    format!("{}, {}{outcome}: {}", format::date(note.day), author(&note.author), format::one_line(&note.text, 300))
}

/// `None` if no outcome was recorded.
pub fn outcomes(counts: &BTreeMap<NoteOutcome, u64>) -> Option<String> {
    let parts = counts.iter().map(|(recorded, count)| format!("{count} {}", outcome(*recorded)));
    let total = format::counted(counts.values().sum::<u64>(), "signal");
    (!counts.is_empty()).then(|| format!("Your team recorded the outcome of {total}: {}.", format::list(parts, 6)))
}
