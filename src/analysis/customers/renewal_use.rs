//! Each renewal with the customer's last contact and their use in the year before it.

use chrono::{Months, NaiveDate};
use itertools::Itertools;

use crate::analysis::context::tally::Tally;
use crate::analysis::contracts::renewals::{Renewal, RenewalResult};
use crate::analysis::usage::histories::Histories;
use crate::domain::{Note, NoteOutcome, Window, shifted};

/// With fewer read days than this before a renewal, no rhythm could have been learnt and then broken.
const FEWEST_WATCHED_DAYS: u64 = 60;

/// The other outcomes say that nobody had to speak to them.
fn shows_contact(note: &Note) -> bool {
    !matches!(note.outcome, Some(NoteOutcome::FalseAlarm | NoteOutcome::Recovered))
}

pub(crate) fn note_contacts(renewals: &mut [Renewal], notes: &[Note], today: NaiveDate) {
    let contacts = notes.iter().filter(|note| shows_contact(note));
    let contacts = contacts.map(|note| (note.consumer.as_str(), note.day)).into_group_map();
    for renewal in renewals {
        let through = if renewal.result == RenewalResult::Open { today } else { renewal.date };
        let own = contacts.get(renewal.consumer.as_str()).into_iter().flatten();
        renewal.last_contact = own.copied().filter(|day| *day <= through).max();
    }
}

/// With their use, and without contacts or warnings.
pub(crate) fn with_use(histories: &Histories<'_>) -> Vec<Renewal> {
    let entities = &histories.entities;
    let mut renewals = histories.book.renewals();
    for renewal in &mut renewals {
        let has_account = entities.inputs.customer(&renewal.consumer).is_none_or(|customer| customer.has_account);
        let Some(usage) = histories.usage.as_ref().filter(|_| has_account) else { continue };
        let all = &usage.population.consumers;
        let Ok(index) = all.binary_search_by_key(&&renewal.consumer, |one| &entities.consumers[one.consumer]) else {
            continue;
        };
        let first = renewal.date.checked_sub_months(Months::new(12)).unwrap_or(renewal.date);
        let days = Window::new(first, shifted(renewal.date, -1).min(usage.data_window.settled));
        let read = usage.data_window.coverage.read_in(days);
        renewal.is_watched = read >= FEWEST_WATCHED_DAYS;
        renewal.year = (read > 0).then(|| Tally::of(all[index].judged(), days, &usage.data_window));
    }
    renewals
}
