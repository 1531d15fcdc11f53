//! Turns what the roster has said of one id into contracts and renewal dates.
//!
//! No record but the first, and a restatement, reaches back past the first of its own month.

use chrono::NaiveDate;

use crate::analysis::context::inputs::Inputs;
use crate::analysis::contracts::customer::{Outcome, RenewalDate};
use crate::analysis::signals::signal::RENEWAL_DAYS;
use crate::domain::{Month, Window, shifted};
use crate::roster::{Contract, ContractSource, ListedValue, ValueRecord};

/// A renewal date that moves by fewer days was corrected, and nothing was renewed.
const SHORTEST_RENEWAL_DAYS: i64 = 28;

/// What stands in for the dates that a roster lacks.
pub(super) struct Evidence<'a> {
    /// That of their first query. For a customer without an account, it is the first day of history.
    pub first_day: Option<NaiveDate>,
    /// Their last query of a paid product, up to a day.
    pub last_paid_query: &'a dyn Fn(NaiveDate) -> Option<NaiveDate>,
}

#[derive(Default)]
pub(super) struct ValueHistory {
    /// In order. They do not overlap.
    pub contracts: Vec<Contract>,
    pub renewals: Vec<RenewalDate>,
    pub is_start_assumed: bool,
}

fn active(record: &ValueRecord) -> Option<&ListedValue> {
    record.value.as_ref().filter(|value| value.is_active)
}

/// Whether they are active, with a value above 0. `None` if they have no value.
fn pays(record: &ValueRecord) -> Option<bool> {
    Some(active(record)?.annual_cents? > 0)
}

/// Leaves out a change that was changed again on the same day, and a spell away that ended within its month. Those
/// are slips, such as a typing error or half an export.
fn without_slips<'a>(records: &[&'a ValueRecord]) -> Vec<&'a ValueRecord> {
    let is_plain = |record: &ValueRecord| !record.is_first && record.restated.is_none();
    let mut kept: Vec<&ValueRecord> = Vec::new();
    for &record in records {
        let is_undone = |last: &mut &ValueRecord| {
            let is_back = match active(last) {
                None => active(record).is_some(),
                Some(_) => [*last, record].map(pays) == [Some(false), Some(true)],
            };
            let is_back = is_back && Month::of(last.day) == Month::of(record.day);
            is_plain(last) && is_plain(record) && (last.day == record.day || is_back)
        };
        while kept.pop_if(is_undone).is_some() {}
        kept.push(record);
    }
    kept
}

impl ValueHistory {
    /// `records` are oldest first. `has_successor` says that another id has taken this one's place.
    pub fn of(records: &[&ValueRecord], evidence: &Evidence<'_>, has_successor: bool, inputs: &Inputs) -> Self {
        let (mut history, mut before) = (Self::default(), None);
        for record in without_slips(records) {
            let stands_for_the_past = record.is_first && history.contracts.is_empty();
            let from = record.restated.as_ref().map(|(from, _)| *from);
            match (from.or(stands_for_the_past.then_some(NaiveDate::MIN)), before, active(record)) {
                (Some(from), ..) => history.reach_back(from, record, evidence, inputs),
                (None, _, Some(value)) => history.change(before, value, record.day, inputs),
                (None, Some(_), None)
                    if (record.value.is_none() && has_successor) || history.has_stopped_paying(record.day) =>
                {
                    history.cut(record.day)
                }
                (None, Some(before), None) => history.end(record.day, before.renewal),
                (None, None, None) => {}
            }
            before = active(record);
        }
        let next = before
            .and_then(|value: &ListedValue| value.renewal)
            .filter(|_| !history.has_stopped_paying(NaiveDate::MAX));
        history.renewals.extend(next.map(|date| RenewalDate { date, outcome: Outcome::Pending }));
        history
    }

    /// Applies a record to all days from one on.
    fn reach_back(&mut self, from: NaiveDate, record: &ValueRecord, evidence: &Evidence<'_>, inputs: &Inputs) {
        let known_end = self.contracts.last().map_or(NaiveDate::MAX, |last| last.days.last);
        let was_paying = self.contracts.iter().any(|contract| contract.days.contains(shifted(from, -1)));
        self.cut(from);
        self.renewals.retain(|renewal| !matches!(renewal.outcome, Outcome::Ended(day) if day >= from));
        for RenewalDate { date, outcome } in &mut self.renewals {
            if let Outcome::Continued(day) = outcome {
                *day = (*day).min(from.max(*date));
            }
        }
        let Some(value) = &record.value else { return };
        let unknown_start = if from == NaiveDate::MIN { record.day } else { from };
        let first =
            if was_paying { from } else { value.start.or(evidence.first_day).unwrap_or(unknown_start).max(from) };
        // Whoever pays today does so before their first query too.
        let first = if value.start.is_none() { first.min(record.day) } else { first };
        self.is_start_assumed |= value.start.is_none() && from == NaiveDate::MIN;
        self.hold(first, value, inputs);
        if value.is_active {
            return;
        }
        let passed = value.renewal.filter(|renewal| *renewal <= record.day).map(|renewal| shifted(renewal, -1));
        let last = passed.or_else(|| (evidence.last_paid_query)(record.day)).map(|last| last.min(known_end));
        let ended = last.map_or(first, |last| shifted(last, 1).max(first));
        if ended > first || was_paying || (passed.is_some() && passed >= Some(from)) {
            self.end(passed.filter(|_| !was_paying && ended == first).map_or(ended, |last| shifted(last, 1)), None);
        }
        self.cut(ended);
    }

    fn change(&mut self, before: Option<&ListedValue>, value: &ListedValue, day: NaiveDate, inputs: &Inputs) {
        let has_begun = self.contracts.first().is_some_and(|first| first.days.first <= day);
        let was_due = before.and_then(|before| before.renewal).filter(|_| !self.has_stopped_paying(NaiveDate::MAX));
        let renewed = was_due.filter(|old| value.renewal >= Some(shifted(*old, SHORTEST_RENEWAL_DAYS)));
        // A date that is put back undoes the renewals that it had made, if they have not begun.
        let is_undone = |renewal: &RenewalDate| {
            renewal.outcome.day() > Some(day) && value.renewal.is_some_and(|due| due <= renewal.date)
        };
        let is_put_back = self.renewals.extract_if(.., |renewal| is_undone(renewal)).count() > 0;
        let from = match (before, renewed) {
            (Some(_), Some(old)) => old.max(Month::of(day).first_day()),
            (Some(_), None) if has_begun && is_put_back => day,
            // A correction of a renewal that was recorded early must not bring that forward.
            (Some(_), None) if has_begun => self.contracts.last().map_or(day, |last| last.days.first.max(day)),
            _ => value.start.map_or(day, |start| start.max(day)),
        };
        if !has_begun && value.annual_cents.is_some() {
            self.contracts.clear();
        }
        self.renewals.extend(renewed.map(|date| RenewalDate { date, outcome: Outcome::Continued(from) }));
        self.hold(from, value, inputs);
    }

    /// An empty cell is no sign that they stopped paying, so it changes nothing.
    fn hold(&mut self, from: NaiveDate, value: &ListedValue, inputs: &Inputs) {
        let Some(annual_cents) = value.annual_cents else { return };
        let currency = inputs.currency_written_as(value.currency.as_deref());
        let other_currency = (currency != inputs.value_currency()).then(|| currency.to_owned());
        let was_paying = |contract: &Contract| contract.annual_cents > 0 && contract.days.contains(shifted(from, -1));
        let is_at_renewal = self.renewals.iter().any(|renewal| renewal.outcome.day() == Some(from));
        if annual_cents == 0 && value.is_active && !is_at_renewal && self.contracts.iter().any(was_paying) {
            self.end(from, value.renewal);
        } else if annual_cents > 0 && value.is_active {
            // The bridge sees no loss of someone who pays again by the month's end.
            self.renewals
                .retain(|one| !matches!(one.outcome, Outcome::Ended(day) if Month::of(day) == Month::of(from)));
        }
        self.cut(from);
        let goes_on = |last: &&mut Contract| {
            last.renewal() == Some(from) && (last.annual_cents, &last.other_currency) == (annual_cents, &other_currency)
        };
        match self.contracts.last_mut().filter(goes_on) {
            Some(last) => last.days.last = NaiveDate::MAX,
            None => self.contracts.push(Contract {
                days: Window::new(from, NaiveDate::MAX),
                annual_cents,
                product: None,
                other_currency,
                source: ContractSource::Roster,
            }),
        }
    }

    /// Whether their value has fallen to 0 by a day. That is their loss, and nothing is left to renew.
    fn has_stopped_paying(&self, day: NaiveDate) -> bool {
        let begun = self.contracts.iter().filter(|contract| contract.days.first <= day);
        let mut pays = begun.map(|contract| contract.annual_cents > 0);
        pays.next_back() == Some(false) && pays.any(|paid| paid)
    }

    /// It counts as the outcome of a renewal that has just passed, and otherwise as an end in mid-term.
    fn end(&mut self, day: NaiveDate, renewal: Option<NaiveDate>) {
        self.cut(day);
        self.renewals.retain(|renewal| renewal.outcome.day() < Some(day));
        let date = renewal.filter(|renewal| Window::ending(day, RENEWAL_DAYS + 1).contains(*renewal)).unwrap_or(day);
        self.renewals.push(RenewalDate { date, outcome: Outcome::Ended(day) });
    }

    /// Removes the days from one on.
    fn cut(&mut self, from: NaiveDate) {
        self.contracts.retain(|contract| contract.days.first < from);
        for contract in &mut self.contracts {
            contract.days.last = contract.days.last.min(shifted(from, -1));
        }
    }
}
