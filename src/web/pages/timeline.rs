//! One consumer's history in one list: notes, alerts, snoozes, and what they did themselves.

use std::cmp::Reverse;

use chrono::{DateTime, NaiveDate, Utc};

use crate::analysis::{ConsumerRow, Snapshot};
use crate::domain::{Note, SignalKind, pending_follow_ups};
use crate::store::TimelineEvent;
use crate::support::format::{capitalised, date};

pub(super) struct Moment {
    pub day: NaiveDate,
    /// Nothing for what Snowflake reports only by day.
    at: Option<DateTime<Utc>>,
    /// `note`, `action` or `usage`, for the style.
    pub class: &'static str,
    pub title: String,
    pub text: String,
    /// Who did it, and when.
    pub byline: Option<String>,
}

/// The time is left out if `--as-of` set another day.
fn byline(author: &str, at: DateTime<Utc>, day: NaiveDate) -> Option<String> {
    let time = (at.date_naive() == day).then(|| at.format(", at %H:%M UTC").to_string());
    (!author.is_empty()).then(|| format!("{author}{}", time.unwrap_or_default()))
}

/// The newest first.
pub(super) fn of(row: &ConsumerRow, snapshot: &Snapshot, notes: &[Note], events: Vec<TimelineEvent>) -> Vec<Moment> {
    let usage = |day, title: &str, text: &str| Moment {
        day,
        at: None,
        class: "usage",
        title: title.to_owned(),
        text: text.to_owned(),
        byline: None,
    };
    let place = snapshot.place_of(&row.consumer);
    let listing_events = snapshot.detail.events.iter().filter(|event| Some(event.consumer) == place);
    let mut moments: Vec<Moment> = listing_events.map(|event| usage(event.day, event.what, &event.product)).collect();
    for used in snapshot.adoption_of(&row.consumer) {
        moments.extend(used.standing.first_seen.map(|day| usage(day, "First query on record", &used.product)));
    }
    // A cancellation and an uninstall are among the listing's events already.
    let signals = snapshot
        .signals
        .of(&row.consumer)
        .filter(|signal| signal.kind == SignalKind::Dormant || !signal.kind.is_grave());
    moments.extend(signals.filter_map(|signal| {
        Some(usage(
            signal.since?,
            &format!("Signal began: {}", signal.kind.label()),
            signal.product.as_deref().unwrap_or_default(),
        ))
    }));
    moments.extend(events.into_iter().map(|TimelineEvent { at, day, title, text, author, .. }| Moment {
        day,
        at: Some(at),
        class: "action",
        title,
        text,
        byline: byline(&author, at, day),
    }));
    moments.retain(|moment| moment.day <= snapshot.today);
    let pending = pending_follow_ups(notes).remove(row.consumer.as_str());
    moments.extend(notes.iter().map(|note| {
        let ended = if pending == Some(note) { "" } else { " (ended)" };
        let outcome = note.outcome.map_or_else(|| "Note".to_owned(), |outcome| capitalised(&outcome.in_words()));
        let title = note
            .follow_up
            .map_or_else(|| outcome.clone(), |day| format!("{outcome}, with a follow-up on {}{ended}", date(day)));
        Moment {
            day: note.day,
            at: Some(note.at),
            class: "note",
            title,
            text: note.text.clone(),
            byline: byline(&note.author.in_words(), note.at, note.day),
        }
    }));
    moments.reverse();
    moments.sort_by_key(|moment| Reverse((moment.day, moment.at)));
    moments
}
