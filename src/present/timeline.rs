//! One consumer's history in one list: notes, alerts, snoozes, and what they did themselves.

use std::cmp::Reverse;
use std::collections::HashMap;

use chrono::{DateTime, NaiveDate, Utc};
use itertools::Itertools;

use super::consumer::TeamView;
use super::text::short_name;
use super::{contracts, links, notes, signals};
use crate::analysis::{Consumers, ListingEventKind};
use crate::domain::{Author, Note, SignalKind, Withdrawal, pending_follow_ups};
use crate::roster::{Edit, Stamp, ValueRecord};
use crate::store::{Event, EventKind};
use crate::support::format::{capitalised, date};

pub struct Moment {
    pub day: NaiveDate,
    /// `None` for what Snowflake reports only by day.
    at: Option<DateTime<Utc>>,
    /// `note`, `action` or `usage`, for the style.
    pub class: &'static str,
    pub title: String,
    pub text: String,
    /// Who did it, and when.
    pub byline: Option<String>,
    /// The id of the edit of the roster that it is, if that can be undone.
    pub undo: Option<String>,
    /// The id of the note that it is, if that can be withdrawn.
    pub note: Option<String>,
}

/// The newest first. `others` are those of [`edit`] and [`former_id`].
pub fn of(view: &TeamView<'_>, notes: &[Note], events: &[Event], others: Vec<Moment>, today: NaiveDate) -> Vec<Moment> {
    let mut moments = usage(view);
    moments.extend(others);
    moments.extend(events.iter().map(action));
    moments.retain(|moment| moment.day <= today);
    let in_force = notes.iter().filter(|note| note.withdrawn.is_none()).cloned().collect_vec();
    let pending = pending_follow_ups(&in_force).remove(view.consumer.id.as_str());
    moments.extend(notes.iter().map(|written| note(written, pending == Some(written))));
    moments.reverse();
    moments.sort_by_key(|moment| Reverse((moment.day, moment.at)));
    moments
}

fn usage(view: &TeamView<'_>) -> Vec<Moment> {
    let moment = |day, title: &str, product: Option<&str>| Moment {
        day,
        at: None,
        class: "usage",
        title: title.to_owned(),
        text: product.unwrap_or_default().to_owned(),
        byline: None,
        undo: None,
        note: None,
    };
    let events = view
        .year
        .events
        .iter()
        .filter_map(|event| Some(moment(event.day, listing_event(event.kind)?, Some(&event.product))));
    let products = view.consumer.products.iter();
    let first_queries = products
        .filter_map(|usage| Some(moment(usage.detail.first_seen?, "First query on record", usage.product.as_deref())));
    // A cancellation, an uninstall and a request are among the listing's events already.
    let open = view
        .consumer
        .signals()
        .filter(|signal| !signal.kind.is_notice_to_leave() && signal.kind != SignalKind::Requested);
    let began = open.filter_map(|signal| {
        Some(moment(signal.since?, &format!("Signal began: {}", signals::label(signal.kind)), signal.product()))
    });
    events.chain(first_queries).chain(began).collect()
}

fn listing_event(kind: ListingEventKind) -> Option<&'static str> {
    match kind {
        ListingEventKind::Get => Some("Installed"),
        ListingEventKind::Trial => Some("Began a trial"),
        ListingEventKind::Purchase => Some("Purchased"),
        ListingEventKind::Cancel => Some("Cancelled the purchase"),
        ListingEventKind::Uninstall => Some("Uninstalled"),
        ListingEventKind::Request => Some("Asked for the full product"),
        ListingEventKind::LoggedTrial(_)
        | ListingEventKind::LoggedPurchase
        | ListingEventKind::Term(_)
        | ListingEventKind::Contract(_) => None,
    }
}

fn action(event: &Event) -> Moment {
    let about = |what: &str, label: fn(SignalKind) -> &'static str| match event.signal {
        Some(kind) => format!("{what}: {}", label(kind)),
        None => what.to_owned(),
    };
    let through = format!("Snoozed through {}", event.until.map(date).unwrap_or_default());
    let title = match event.kind {
        EventKind::Alert => about("Alert raised", signals::label),
        EventKind::Reminder => about("Reminder sent", signals::label),
        EventKind::Recovery => event.signal.map_or("Recovered", signals::recovery_label).to_owned(),
        EventKind::FollowUp => "Follow-up due".to_owned(),
        EventKind::Snoozed => through,
        EventKind::SnoozedEarlier => format!("{through}, at some time up to this day"),
        EventKind::SnoozeCleared => "Snooze ended early".to_owned(),
        EventKind::NewOwner => "New owner".to_owned(),
    };
    let [previous, new] =
        [&event.previous_owner, &event.text].map(|owner| if owner.is_empty() { "nobody" } else { owner });
    Moment {
        day: event.day,
        at: Some(event.at),
        class: "action",
        title,
        text: if event.kind == EventKind::NewOwner { format!("From {previous} to {new}.") } else { event.text.clone() },
        byline: event.author.as_ref().map(|author| byline(author, event.at, event.day)),
        undo: None,
        note: None,
    }
}

pub fn edit(edit: &Edit, consumers: &Consumers, account_name: Option<&str>) -> Moment {
    let (title, text) = links::edit(edit, consumers, account_name);
    let Stamp { author, at, day } = &edit.made;
    Moment {
        day: *day,
        at: Some(*at),
        class: "action",
        title: title.to_owned(),
        text: [text].into_iter().chain(links::ending(edit)).join(" "),
        byline: Some(byline(author, *at, *day)),
        undo: (!edit.has_ended()).then(|| edit.id.clone()),
        note: None,
    }
}

/// What the roster has said of them. `records` are theirs, oldest first.
pub fn values<'a>(records: impl Iterator<Item = &'a ValueRecord>, currency: &str) -> Vec<Moment> {
    let (mut moments, mut last) = (Vec::new(), HashMap::new());
    for record in records {
        let before = last.insert(&record.consumer, record.value.as_ref()).flatten();
        moments.extend(contracts::value_record(record, before, currency).map(|(title, text)| Moment {
            day: record.day,
            at: Some(record.at),
            class: "action",
            title: title.to_owned(),
            text,
            byline: record.restated.as_ref().map(|(_, author)| author.clone()),
            undo: None,
            note: None,
        }));
    }
    moments
}

pub fn former_id((id, day): (String, NaiveDate)) -> Moment {
    let text = format!("What was recorded under the id {} is theirs now.", short_name(&id));
    Moment {
        day,
        at: None,
        class: "action",
        title: "Took the place of another id".to_owned(),
        text,
        byline: None,
        undo: None,
        note: None,
    }
}

fn note(note: &Note, is_pending: bool) -> Moment {
    let mut title = note.outcome.map_or_else(|| "Note".to_owned(), |outcome| capitalised(&notes::outcome(outcome)));
    if let Some(day) = note.follow_up {
        title += &format!(", with a follow-up on {}{}", date(day), if is_pending { "" } else { " (ended)" });
    }
    let mut byline = byline(&note.author, note.at, note.day);
    if let Some(Withdrawal { day, author, is_moved }) = &note.withdrawn {
        let how = if *is_moved { "Moved to another consumer" } else { "Withdrawn" };
        (title, byline) = (
            format!("{how}: {}", title.to_lowercase()),
            format!("{byline}. {how} by {} on {}", notes::author(author), date(*day)),
        );
    }
    Moment {
        day: note.day,
        at: Some(note.at),
        class: if note.withdrawn.is_some() { "withdrawn" } else { "note" },
        title,
        text: note.text.clone(),
        byline: Some(byline),
        undo: None,
        note: note.withdrawn.is_none().then(|| note.id.clone()),
    }
}

/// The time is left out if `--as-of` set another day.
fn byline(author: &Author, at: DateTime<Utc>, day: NaiveDate) -> String {
    let time = (at.date_naive() == day).then(|| at.format(", at %H:%M UTC").to_string());
    notes::author(author) + &time.unwrap_or_default()
}
