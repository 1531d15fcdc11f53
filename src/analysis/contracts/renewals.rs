//! Each renewal that has passed or is coming: what was at stake, how it came out, and whether a risk came first.

use std::cmp::{Ordering, Reverse};

use chrono::NaiveDate;
use itertools::Itertools;

use super::book::ContractBook;
use super::customer::{CustomerContracts, Outcome, RenewalDate};
use crate::analysis::context::tally::Tally;
use crate::analysis::context::warnings::Warnings;
use crate::domain::{Window, shifted};

/// A risk or a contact counts for a renewal in so many days before it.
pub const WARNING_DAYS: i64 = 180;

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::IntoStaticStr, strum::EnumString)]
#[strum(serialize_all = "snake_case")]
pub enum RenewalResult {
    Open,
    Renewed,
    Expanded,
    Reduced,
    Lost,
}

impl RenewalResult {
    pub const ALL: [Self; 5] = [Self::Open, Self::Renewed, Self::Expanded, Self::Reduced, Self::Lost];

    pub fn name(self) -> &'static str {
        self.into()
    }
}

#[derive(Clone, Debug)]
pub struct Renewal {
    pub consumer: String,
    pub name: String,
    pub owner: Option<String>,
    pub date: NaiveDate,
    /// The customer's whole annual value, in hundredths of the currency.
    pub before: Option<u64>,
    /// For an open one, only what has been signed already.
    pub after: Option<u64>,
    pub result: RenewalResult,
    /// From the first day with an open risk.
    pub warned_days: Option<u64>,
    /// Whether enough of their use was read for a risk to be found.
    pub is_watched: bool,
    /// The last note up to the renewal that shows a contact.
    pub last_contact: Option<NaiveDate>,
    /// Their use in the year before it. `None` if no day of that was read, or if they have no account.
    pub year: Option<Tally>,
}

impl Renewal {
    pub fn warning_days(&self) -> Window {
        Window::ending(shifted(self.date, -1), WARNING_DAYS)
    }

    /// The largest come first on one day.
    pub(crate) fn by_date(&self, other: &Self) -> Ordering {
        (self.date, Reverse(self.before), &self.consumer).cmp(&(other.date, Reverse(other.before), &other.consumer))
    }

    pub fn was_contacted(&self) -> bool {
        self.last_contact >= Some(self.warning_days().first)
    }

    /// `dates` are those of one day.
    fn of(customer: &CustomerContracts, dates: &[RenewalDate], today: NaiveDate) -> Self {
        let date = dates[0].date;
        let is_pending = dates.iter().any(|one| one.outcome == Outcome::Pending);
        let effective = dates.iter().filter_map(|one| one.outcome.day()).max().filter(|_| !is_pending);
        let before = customer.value_on(shifted(effective.map_or(date, |day| day.min(date)), -1));
        let continues = dates.iter().any(|one| matches!(one.outcome, Outcome::Continued(_)));
        // A plan that follows may be too short, or too new, to have an annual value.
        let after =
            effective.and_then(|day| customer.value_on(day.max(date)).or(before.filter(|_| !continues).map(|_| 0)));
        let result = match (before, after) {
            _ if effective.is_none_or(|day| day.max(date) > today) => RenewalResult::Open,
            (Some(1..), Some(0)) => RenewalResult::Lost,
            (Some(before), Some(after)) if before + after > 0 => match after.cmp(&before) {
                Ordering::Less => RenewalResult::Reduced,
                Ordering::Equal => RenewalResult::Renewed,
                Ordering::Greater => RenewalResult::Expanded,
            },
            _ if continues => RenewalResult::Renewed,
            _ => RenewalResult::Lost,
        };
        let (consumer, name, owner) = (customer.id.clone(), customer.name.clone(), customer.owner.clone());
        let (warned_days, last_contact, year) = (None, None, None);
        Self { consumer, name, owner, date, before, after, result, warned_days, is_watched: false, last_contact, year }
    }

    pub(crate) fn note_warning(&mut self, warnings: &Warnings, today: NaiveDate) {
        let first = warnings.first_in(&self.consumer, self.warning_days().clip(Window::through(today)));
        self.warned_days = first.map(|first| (self.date - first).num_days().unsigned_abs());
    }
}

impl ContractBook {
    /// By date, and the largest first on one day. They have only what the contracts show.
    pub fn renewals(&self) -> Vec<Renewal> {
        let mut all = Vec::new();
        for customer in self.external() {
            let dates = customer.renewals.iter().copied().sorted_by_key(|renewal| renewal.date).collect_vec();
            let days = dates.chunk_by(|one, next| one.date == next.date);
            all.extend(days.map(|dates| Renewal::of(customer, dates, self.today)));
        }
        all.sort_by(Renewal::by_date);
        all
    }
}
