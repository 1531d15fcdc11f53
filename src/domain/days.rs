//! Days, runs of days and months.

use std::fmt;

use chrono::{Datelike, Months, NaiveDate, TimeDelta};

/// Days since 1970-01-01, which is how frames hold a date.
pub fn day_number(date: NaiveDate) -> i32 {
    date.to_epoch_days()
}

pub fn date_of(day_number: i32) -> NaiveDate {
    NaiveDate::from_epoch_days(day_number).unwrap_or(NaiveDate::MAX)
}

/// The date so many days later, or earlier when negative. It stops at the ends of the calendar.
#[inline]
pub fn shifted(date: NaiveDate, days: i64) -> NaiveDate {
    // Most shifts stay within their year, which takes no calendar.
    let in_year =
        u32::try_from(i64::from(date.ordinal()).saturating_add(days)).ok().and_then(|day| date.with_ordinal(day));
    in_year.or_else(|| date.checked_add_signed(TimeDelta::days(days))).unwrap_or(if days < 0 {
        NaiveDate::MIN
    } else {
        NaiveDate::MAX
    })
}

/// A date that a person gave in the shell or in a form.
pub fn typed_date(text: &str) -> Result<NaiveDate, &'static str> {
    text.parse()
        .ok()
        .filter(|day: &NaiveDate| (2000..=2200).contains(&day.year()))
        .ok_or("expected a date such as 2026-03-16")
}

/// A run of days, both ends included. It is empty when `last` is before `first`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, serde::Serialize, serde::Deserialize)]
pub struct Window {
    pub first: NaiveDate,
    pub last: NaiveDate,
}

impl Window {
    pub fn new(first: NaiveDate, last: NaiveDate) -> Self {
        Self { first, last }
    }

    /// `days` days, ending on `last`.
    pub fn ending(last: NaiveDate, days: i64) -> Self {
        Self::new(shifted(last, 1 - days), last)
    }

    /// All of time up to `last`.
    pub fn through(last: NaiveDate) -> Self {
        Self::new(NaiveDate::MIN, last)
    }

    pub fn len(self) -> u64 {
        u64::try_from(self.last.to_epoch_days() - self.first.to_epoch_days() + 1).unwrap_or(0)
    }

    pub fn is_empty(self) -> bool {
        self.last < self.first
    }

    pub fn contains(self, day: NaiveDate) -> bool {
        self.first <= day && day <= self.last
    }

    /// The days that are in both.
    #[must_use]
    pub fn clip(self, other: Self) -> Self {
        Self::new(self.first.max(other.first), self.last.min(other.last))
    }

    /// The window of the same length just before this one.
    #[must_use]
    pub fn previous(self) -> Self {
        Self::ending(shifted(self.first, -1), self.len() as i64)
    }

    pub fn days(self) -> impl Iterator<Item = NaiveDate> {
        self.first.iter_days().take_while(move |day| *day <= self.last)
    }

    /// Its length in months, where each day is its share of its own month.
    pub fn len_in_months(self) -> f64 {
        self.months().map(|month| month.window().clip(self).len() as f64 / month.window().len() as f64).sum()
    }

    /// The months that it touches, in order.
    pub fn months(self) -> impl Iterator<Item = Month> {
        std::iter::successors(Some(Month::of(self.first)), |month| Some(month.plus(1)))
            .take_while(move |month| !self.is_empty() && month.first_day() <= self.last)
    }
}

impl fmt::Display for Window {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.first == self.last { write!(f, "{}", self.first) } else { write!(f, "{} to {}", self.first, self.last) }
    }
}

/// A calendar month.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Month(NaiveDate);

impl Month {
    pub fn of(day: NaiveDate) -> Self {
        Self(shifted(day, -i64::from(day.day0())))
    }

    /// Months since the year 0, so that a difference is a number of months.
    pub fn number(self) -> i32 {
        self.0.year() * 12 + self.0.month0() as i32
    }

    /// The month that has this [`Self::number`].
    pub fn numbered(number: i32) -> Self {
        Self(NaiveDate::from_ymd_opt(number.div_euclid(12), number.rem_euclid(12) as u32 + 1, 1).unwrap_or_default())
    }

    #[must_use]
    pub fn plus(self, months: u32) -> Self {
        Self(self.0.checked_add_months(Months::new(months)).unwrap_or(NaiveDate::MAX))
    }

    pub fn first_day(self) -> NaiveDate {
        self.0
    }

    pub fn window(self) -> Window {
        Window::new(self.0, shifted(self.plus(1).0, -1))
    }
}

impl fmt::Display for Month {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.0.format("%Y-%m"))
    }
}

/// The named windows that end on a settled day.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Period {
    Day,
    Week,
    FourWeeks,
    MonthToDate,
}

impl Period {
    pub const ALL: [Self; 4] = [Self::Day, Self::Week, Self::FourWeeks, Self::MonthToDate];

    pub fn name(self) -> &'static str {
        match self {
            Self::Day => "1d",
            Self::Week => "7d",
            Self::FourWeeks => "28d",
            Self::MonthToDate => "mtd",
        }
    }

    pub fn ending(self, settled: NaiveDate) -> Window {
        match self {
            Self::Day => Window::ending(settled, 1),
            Self::Week => Window::ending(settled, 7),
            Self::FourWeeks => Window::ending(settled, 28),
            Self::MonthToDate => Window::new(Month::of(settled).first_day(), settled),
        }
    }
}
