//! A calendar month or quarter, as `report --period` names it.

use std::fmt;
use std::str::FromStr;

use chrono::{Datelike, NaiveDate};

use super::days::{Month, Window, shifted};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct CalendarPeriod {
    first: Month,
    is_quarter: bool,
}

impl CalendarPeriod {
    pub fn month_of(day: NaiveDate) -> Self {
        Self { first: Month::of(day), is_quarter: false }
    }

    pub fn quarter_of(day: NaiveDate) -> Self {
        let first = NaiveDate::from_ymd_opt(day.year(), day.month0() / 3 * 3 + 1, 1).unwrap_or(day);
        Self { first: Month::of(first), is_quarter: true }
    }

    /// The period of the same length that holds a day.
    pub fn of(self, day: NaiveDate) -> Self {
        if self.is_quarter { Self::quarter_of(day) } else { Self::month_of(day) }
    }

    pub fn previous(self) -> Self {
        self.of(shifted(self.first.first_day(), -1))
    }

    pub fn window(self) -> Window {
        Window::new(self.first.first_day(), self.first.plus(if self.is_quarter { 2 } else { 0 }).window().last)
    }

    pub fn unit(self) -> &'static str {
        if self.is_quarter { "quarter" } else { "month" }
    }

    /// `November 2026` or `Q4 2026`.
    pub fn in_words(self) -> String {
        self.first.first_day().format(if self.is_quarter { "Q%q %Y" } else { "%B %Y" }).to_string()
    }
}

impl fmt::Display for CalendarPeriod {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.first.first_day().format(if self.is_quarter { "%Y-Q%q" } else { "%Y-%m" }).fmt(f)
    }
}

impl FromStr for CalendarPeriod {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let parse = || {
            let (year, part) = text.trim().split_once('-')?;
            let year = year.parse().ok().filter(|year| (2000..=2200).contains(year))?;
            match part.strip_prefix(['Q', 'q']) {
                Some(quarter) => {
                    NaiveDate::from_ymd_opt(year, 3 * u32::from(quarter.parse::<u8>().ok()?), 1).map(Self::quarter_of)
                }
                None => NaiveDate::from_ymd_opt(year, part.parse().ok()?, 1).map(Self::month_of),
            }
        };
        parse().ok_or("expected a month such as 2026-11, or a quarter such as 2026-Q4")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_period_knows_its_days_and_the_one_before() {
        let described = |text: &str| {
            let period: CalendarPeriod = text.parse().unwrap();
            format!("{period} {} {} {}", period.in_words(), period.window(), period.previous())
        };
        assert_eq!(described("2024-02"), "2024-02 February 2024 2024-02-01 to 2024-02-29 2024-01");
        assert_eq!(described("2026-q1"), "2026-Q1 Q1 2026 2026-01-01 to 2026-03-31 2025-Q4");
        for wrong in ["2026", "2026-13", "2026-Q0", "2026-Q5", "2026-11-01", "26-11", ""] {
            assert!(wrong.parse::<CalendarPeriod>().is_err(), "{wrong}");
        }
    }
}
