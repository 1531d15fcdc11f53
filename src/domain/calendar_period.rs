//! A run of whole months, as `report --period` names it: a month, a quarter, a year or a range.

use std::fmt;

use chrono::{Datelike, Months, NaiveDate};
use serde::Deserialize;

use super::days::{Month, Window, shifted};

/// Ten years are as much history as anyone has.
const LONGEST_RANGE: i32 = 120;

/// The month in which a company's year starts, from 1 to 12. A fiscal year has the number of the year in which it ends.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Deserialize)]
#[serde(try_from = "i64")]
pub struct FiscalYear(u32);

impl Default for FiscalYear {
    fn default() -> Self {
        Self(1)
    }
}

impl TryFrom<i64> for FiscalYear {
    type Error = &'static str;

    fn try_from(month: i64) -> Result<Self, Self::Error> {
        let month = u32::try_from(month).ok().filter(|month| (1..=12).contains(month));
        month.map(Self).ok_or("expected the number of a month, such as 2 for February")
    }
}

impl FiscalYear {
    pub fn is_calendar(self) -> bool {
        self == Self::default()
    }

    /// The company's own month, quarter or year that holds a day.
    pub fn period_of(self, length: PeriodLength, day: NaiveDate) -> CalendarPeriod {
        CalendarPeriod::holding(day, length, Some(self).filter(|year| !year.is_calendar()))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum PeriodLength {
    Month = 1,
    Quarter = 3,
    Year = 12,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct CalendarPeriod {
    first: Month,
    kind: Kind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum Kind {
    Calendar(PeriodLength),
    Fiscal(PeriodLength, FiscalYear),
    /// Of so many months.
    Range(i32),
}

impl CalendarPeriod {
    pub fn month_of(day: NaiveDate) -> Self {
        Self::holding(day, PeriodLength::Month, None)
    }

    fn holding(day: NaiveDate, length: PeriodLength, fiscal: Option<FiscalYear>) -> Self {
        let kind = match fiscal.filter(|_| length != PeriodLength::Month) {
            Some(year) => Kind::Fiscal(length, year),
            None => Kind::Calendar(length),
        };
        Self { first: Month::numbered(fiscal.unwrap_or_default().0 as i32 - 1), kind }.of(day)
    }

    /// `2026-11`, `2026-Q4`, `2026`, `FY2027`, `FY2027-Q3` or `2026-08..2026-10`.
    pub fn parse(text: &str, fiscal: FiscalYear) -> Result<Self, &'static str> {
        let text = text.trim().to_uppercase();
        let parsed = match text.split_once("..") {
            Some((first, last)) => Self::range(first, last),
            None => match text.strip_prefix("FY") {
                Some(rest) => Self::named(rest, Some(fiscal)).filter(|period| period.months() > 1),
                None => Self::named(&text, None),
            },
        };
        parsed.ok_or(
            "expected a month such as 2026-11, a quarter such as 2026-Q4, a year such as 2026, a fiscal one such as \
             FY2027 or FY2027-Q3, or up to 120 months such as 2026-08..2026-10",
        )
    }

    fn named(text: &str, fiscal: Option<FiscalYear>) -> Option<Self> {
        let (year, part) = text.split_once('-').map_or((text, None), |(year, part)| (year, Some(part)));
        let year = year.parse().ok().filter(|year| (2000..=2200).contains(year))?;
        let whole = Self::holding(NaiveDate::from_ymd_opt(year, 1, 1)?, PeriodLength::Year, fiscal);
        let Some(part) = part else { return Some(whole) };
        let (length, number) = match part.strip_prefix('Q') {
            Some(quarter) => (PeriodLength::Quarter, quarter),
            None => (PeriodLength::Month, part),
        };
        let months = u32::from(number.parse::<u8>().ok()?.checked_sub(1)?) * length as u32;
        (months < 12).then(|| Self::holding(whole.first.plus(months).first_day(), length, fiscal))
    }

    fn range(first: &str, last: &str) -> Option<Self> {
        let [first, last] = [first, last].map(|text| Self::named(text.trim(), None).filter(|one| one.months() == 1));
        let (first, last) = first.zip(last)?;
        match last.first.number() - first.first.number() + 1 {
            1 => Some(first),
            months @ 2..=LONGEST_RANGE => Some(Self { first: first.first, kind: Kind::Range(months) }),
            _ => None,
        }
    }

    fn months(self) -> i32 {
        match self.kind {
            Kind::Calendar(length) | Kind::Fiscal(length, _) => length as i32,
            Kind::Range(months) => months,
        }
    }

    /// Of the periods that follow each other as this one does, the one that holds a day.
    #[must_use]
    pub fn of(self, day: NaiveDate) -> Self {
        let month = Month::of(day).number();
        Self { first: Month::numbered(month - (month - self.first.number()).rem_euclid(self.months())), ..self }
    }

    #[must_use]
    pub fn previous(self) -> Self {
        self.of(shifted(self.first.first_day(), -1))
    }

    pub fn window(self) -> Window {
        Window::new(self.first.first_day(), self.last().window().last)
    }

    /// Its days up to a day, and the same days of the period before. A month's last day stands for the other month's.
    pub fn same_days(self, through: NaiveDate) -> [Window; 2] {
        let days = self.window().clip(Window::through(through));
        let earlier = |day: NaiveDate| day.checked_sub_months(Months::new(self.months() as u32)).unwrap_or(day);
        let last = if shifted(days.last, 1).day() == 1 {
            shifted(earlier(shifted(days.last, 1)), -1)
        } else {
            earlier(days.last)
        };
        [days, Window::new(earlier(days.first), last)]
    }

    fn last(self) -> Month {
        self.first.plus(self.months() as u32 - 1)
    }

    pub fn unit(self) -> &'static str {
        match self.kind {
            Kind::Calendar(length) | Kind::Fiscal(length, _) => match length {
                PeriodLength::Month => "month",
                PeriodLength::Quarter => "quarter",
                PeriodLength::Year => "year",
            },
            Kind::Range(_) => "period",
        }
    }

    /// Its year, such as `2026` or `FY2027`, and the number of its first quarter in that.
    fn year_and_quarter(self) -> (String, i32) {
        let fiscal = if let Kind::Fiscal(_, year) = self.kind { Some(year) } else { None };
        let year = Self::holding(self.first.first_day(), PeriodLength::Year, fiscal);
        let name = format!("{}{}", if fiscal.is_some() { "FY" } else { "" }, year.window().last.year());
        (name, (self.first.number() - year.first.number()) / 3 + 1)
    }

    /// `November 2026`, `Q4 2026`, `FY2027` or `Aug 2026 to Oct 2026`.
    pub fn in_words(self) -> String {
        let (year, quarter) = self.year_and_quarter();
        let month = |month: Month, format| month.first_day().format(format).to_string();
        match (self.kind, self.months()) {
            (Kind::Range(_), _) => format!("{} to {}", month(self.first, "%b %Y"), month(self.last(), "%b %Y")),
            (_, 1) => month(self.first, "%B %Y"),
            (_, 3) => format!("Q{quarter} {year}"),
            _ => year,
        }
    }
}

impl fmt::Display for CalendarPeriod {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (year, quarter) = self.year_and_quarter();
        match (self.kind, self.months()) {
            (Kind::Range(_), _) => write!(f, "{}..{}", self.first, self.last()),
            (_, 1) => self.first.fmt(f),
            (_, 3) => write!(f, "{year}-Q{quarter}"),
            _ => f.write_str(&year),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn period(text: &str, start: u32) -> CalendarPeriod {
        CalendarPeriod::parse(text, FiscalYear(start)).unwrap()
    }

    #[test]
    fn each_name_has_its_days_and_the_period_before() {
        for (text, start, days, words, before) in [
            ("2028-02", 2, "2028-02-01 to 2028-02-29", "February 2028", "2028-01"),
            ("2026-Q1", 2, "2026-01-01 to 2026-03-31", "Q1 2026", "2025-Q4"),
            ("2026", 2, "2026-01-01 to 2026-12-31", "2026", "2025"),
            ("FY2027", 2, "2026-02-01 to 2027-01-31", "FY2027", "FY2026"),
            ("FY2027", 1, "2027-01-01 to 2027-12-31", "FY2027", "FY2026"),
            ("FY2027-Q3", 2, "2026-08-01 to 2026-10-31", "Q3 FY2027", "FY2027-Q2"),
            ("FY2027-Q1", 12, "2026-12-01 to 2027-02-28", "Q1 FY2027", "FY2026-Q4"),
            ("2026-08..2027-01", 2, "2026-08-01 to 2027-01-31", "Aug 2026 to Jan 2027", "2026-02..2026-07"),
        ] {
            let period = period(&text.to_lowercase(), start);
            let found = [period.to_string(), period.window().to_string(), period.in_words()];
            assert_eq!((found, period.previous().to_string()), ([text, days, words].map(str::to_owned), before.into()));
        }
    }

    #[test]
    fn a_name_of_no_period_is_refused() {
        let ranges = ["2026-10..2026-08", "2026-Q1..2026-Q2", "2010-01..2026-01"];
        for text in ["", "26", "2026-0", "2026-13", "2026-Q0", "2026-Q5", "FY2027-03"].into_iter().chain(ranges) {
            assert!(CalendarPeriod::parse(text, FiscalYear(2)).is_err(), "{text}");
        }
    }

    #[test]
    fn a_running_period_is_set_against_the_same_days() {
        let before = |text, through: &str| period(text, 1).same_days(through.parse().unwrap())[1].to_string();
        assert_eq!(before("2026-Q4", "2026-11-17"), "2026-07-01 to 2026-08-17");
        assert_eq!(before("2026-03", "2026-03-30"), "2026-02-01 to 2026-02-28");
        assert_eq!(before("2026-Q4", "2026-11-30"), "2026-07-01 to 2026-08-31");
        assert_eq!(before("2026-02", "2026-12-01"), "2026-01-01 to 2026-01-31");
    }
}
