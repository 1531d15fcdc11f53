//! Dates, as Snowflake's tools and spreadsheets spell them. chrono parses a short list of formats, and
//! anything else is refused.

use std::sync::LazyLock;

use chrono::format::{Parsed, StrftimeItems, parse};
use chrono::{DateTime, Datelike, FixedOffset, NaiveDate, NaiveDateTime, NaiveTime};
use chrono_tz::Tz;
use itertools::Itertools;
use regex::Regex;

use super::days::date_of;
use crate::support::error::{Error, Result};
use crate::support::{format, spelling};

/// The order of day and month in a date such as 03/04/2026.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum DateOrder {
    /// Day first.
    Dmy,
    /// Month first.
    Mdy,
}

const YEAR_FIRST: [&str; 5] = ["%Y-%m-%d", "%Y/%m/%d", "%Y.%m.%d", "%Y-%B-%d", "%Y %B %d"];
/// No locale writes the month first with dots.
const YEAR_LAST: [&str; 7] = ["%d.%m.%Y", "%d-%B-%Y", "%d/%B/%Y", "%d %B %Y", "%d. %B %Y", "%B %d %Y", "%B-%d-%Y"];
const DAY_FIRST: [&str; 2] = ["%d/%m/%Y", "%d-%m-%Y"];
const MONTH_FIRST: [&str; 3] = ["%m/%d/%Y", "%m-%d-%Y", "%m.%d.%Y"];
const TIMES: [&str; 4] = ["%H:%M:%S%.f", "%H:%M", "%I:%M:%S%.f %p", "%I:%M %p"];
const ZONES: [&str; 4] = ["", " %#z", " UTC", " GMT"];

/// Spreadsheets count days from 30 December 1899.
const SPREADSHEET_EPOCH: f64 = -25_569.0;
const DAY_SECONDS: f64 = 86_400.0;

/// What says nothing about the day: a weekday, the `th` of `4th`, and all but three letters of a month's name.
#[expect(clippy::expect_used, reason = "the pattern is a constant, and the tests compile it")]
static DECORATION: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?i)^'|^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*[.,]? +|(\d)(?:st|nd|rd|th)\b|\b(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?|,( )")
        .expect("a valid pattern")
});

/// One cell: a date, and perhaps a time of day.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct WrittenDate {
    /// The date if the day comes first, and if the month does. Most spellings give the same for both.
    day_first: Option<NaiveDate>,
    month_first: Option<NaiveDate>,
    time: Option<NaiveTime>,
    /// UTC if there is none.
    offset: Option<FixedOffset>,
}

impl WrittenDate {
    pub fn parse(cell: &str) -> Result<Self> {
        if cell.is_empty() {
            return Err(Error::new("it is empty"));
        }
        let plain = spelling::plain(cell);
        let text = DECORATION.replace_all(&plain, "$1$2$3");
        Self::from_number(&text).or_else(|| Self::from_text(&text)).ok_or_else(|| {
            Error::new(format!("{:?} is not a date", format::clipped(cell, 40))).hint("write dates as YYYY-MM-DD")
        })
    }

    fn from_text(text: &str) -> Option<Self> {
        let first_match = |formats: &[&str], years: fn(i32) -> Option<i32>| {
            formats.iter().find_map(|format| {
                let (date, rest) = NaiveDate::parse_and_remainder(text, format).ok()?;
                Some((date.with_year(years(date.year())?)?, time_of_day(rest)?))
            })
        };
        // chrono reads a year of any length, and only one that comes last may have two digits.
        let full = |year| (1000..10_000).contains(&year).then_some(year);
        let full_or_short = |year| {
            if (0..100).contains(&year) { Some(2000 + year) } else { (1000..10_000).contains(&year).then_some(year) }
        };
        let certain = first_match(&YEAR_FIRST, full).or_else(|| first_match(&YEAR_LAST, full_or_short));
        let [day_first, month_first] =
            [&DAY_FIRST[..], &MONTH_FIRST].map(|formats| certain.or_else(|| first_match(formats, full_or_short)));
        let (_, (time, offset)) = day_first.or(month_first)?;
        Some(Self {
            day_first: day_first.map(|(day, _)| day),
            month_first: month_first.map(|(day, _)| day),
            time,
            offset,
        })
    }

    /// Each way to write a date as a number has a range of its own, for the years that matter here.
    fn from_number(text: &str) -> Option<Self> {
        // The SQL API writes a time zone after a timestamp's seconds.
        let digits =
            text.split_once(' ').filter(|(seconds, _)| seconds.len() > 10).map_or(text, |(seconds, _)| seconds);
        let number: f64 = digits.replace(',', ".").parse().ok()?;
        let instant = |seconds: f64| Some(DateTime::from_timestamp(seconds as i64, 0)?.naive_utc());
        let at: NaiveDateTime = match number as i64 {
            days @ 16_000..=30_000 => date_of(days as i32).into(),
            41_000..=60_000 => instant(((number + SPREADSHEET_EPOCH) * DAY_SECONDS).round())?,
            digits @ 20_000_101..=20_991_231 => NaiveDate::parse_from_str(&digits.to_string(), "%Y%m%d").ok()?.into(),
            1_400_000_000..=2_600_000_000 => instant(number)?,
            1_400_000_000_000..=2_600_000_000_000 => instant(number / 1000.0)?,
            _ => return None,
        };
        Some(Self { day_first: Some(at.date()), month_first: Some(at.date()), time: Some(at.time()), offset: None })
    }

    pub fn depends_on_order(self) -> bool {
        self.day_first != self.month_first
    }

    /// The time of day, unless it is written in another zone than UTC.
    pub fn time_in_utc(self) -> Option<NaiveTime> {
        self.time.filter(|_| self.offset.is_none_or(|offset| offset.local_minus_utc() == 0))
    }

    /// The day in `zone`. A midnight is a date that a tool printed as a timestamp, so no zone moves it.
    pub fn day(self, order: DateOrder, zone: Tz) -> Option<NaiveDate> {
        let date = if order == DateOrder::Dmy { self.day_first } else { self.month_first }?;
        match self.time {
            None | Some(NaiveTime::MIN) => Some(date),
            Some(time) => Some(self.in_utc(date, time).and_utc().with_timezone(&zone).date_naive()),
        }
    }

    /// Seconds since 1970, for ordering the events of `day`. `None` if it shows no time.
    pub fn seconds(self, day: NaiveDate) -> Option<i64> {
        let date = self.day_first.filter(|_| !self.depends_on_order()).unwrap_or(day);
        Some(self.in_utc(date, self.time?).and_utc().timestamp())
    }

    /// The end of a trial that was recorded on `day`. Of the two readings of a date such as 03/04/2026, that is the
    /// one within the 90 days that a trial can last. `None` if both are, or neither.
    pub fn seconds_of_trial_from(self, day: NaiveDate) -> Option<i64> {
        let readings = [self.day_first, self.month_first].into_iter().flatten().dedup();
        let is_possible = |end: &NaiveDate| !self.depends_on_order() || (*end - day).num_days().abs() <= 91;
        let end = readings.filter(is_possible).exactly_one().ok()?;
        Some(self.in_utc(end, self.time.unwrap_or_default()).and_utc().timestamp())
    }

    fn in_utc(self, date: NaiveDate, time: NaiveTime) -> NaiveDateTime {
        self.offset.map_or(date.and_time(time), |offset| date.and_time(time) - offset)
    }
}

/// What follows a date: nothing, or a time and perhaps its offset.
fn time_of_day(rest: &str) -> Option<(Option<NaiveTime>, Option<FixedOffset>)> {
    if rest.is_empty() {
        return Some((None, None));
    }
    let text = rest.strip_prefix(['T', 't', ' ', ','])?.trim_start().replace(',', ".");
    itertools::iproduct!(TIMES, ZONES).find_map(|(time, zone)| {
        let mut parsed = Parsed::new();
        parse(&mut parsed, &text, StrftimeItems::new(time).chain(StrftimeItems::new(zone))).ok()?;
        Some((Some(parsed.to_naive_time().ok()?), parsed.offset().map(|_| parsed.to_fixed_offset()).transpose().ok()?))
    })
}

/// What a whole file's dates say about their order.
#[derive(Default)]
pub struct DateOrderEvidence {
    day_first: Option<String>,
    month_first: Option<String>,
    either: Option<String>,
}

impl DateOrderEvidence {
    pub fn note(&mut self, cell: &str) {
        // 26-03-20 could also have its year first, which no other date can rule out.
        let is_bare = cell.get(..8).is_some_and(|start| start.split('-').map(str::len).eq([2, 2, 2]))
            && !cell[8..].starts_with(|next: char| next.is_ascii_digit());
        let example = match WrittenDate::parse(cell) {
            Ok(written) if is_bare && written.depends_on_order() => &mut self.either,
            Ok(WrittenDate { month_first: None, .. }) => &mut self.day_first,
            Ok(WrittenDate { day_first: None, .. }) => &mut self.month_first,
            Ok(written) if written.depends_on_order() => &mut self.either,
            _ => return,
        };
        example.get_or_insert_with(|| cell.to_owned());
    }

    pub fn order(self) -> Result<DateOrder> {
        match self {
            Self { day_first: Some(one), month_first: Some(other), .. } => {
                Err(Error::new(format!("its dates mix two orders, as in {one:?} and {other:?}"))
                    .hint("export it again, with dates as YYYY-MM-DD"))
            }
            Self { day_first: Some(_), .. } => Ok(DateOrder::Dmy),
            Self { month_first: None, either: Some(cell), .. } => Err(ambiguous(&cell)),
            _ => Ok(DateOrder::Mdy),
        }
    }
}

pub(crate) fn ambiguous(cell: &str) -> Error {
    Error::new(format!("its dates are ambiguous: day, month and year could be swapped in {cell:?}"))
        .hint("pass --date-order dmy if the day comes first, or --date-order mdy if the month does")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_spelling_of_one_day_is_that_day() {
        let day = "2026-03-04".parse().ok();
        for cell in [
            "2026-03-04",
            "2026/3/4",
            "20260304",
            "04.03.2026",
            "4.3.26",
            "4-Mar-26",
            "March 4th, 2026",
            "Wed, 04 Mar 2026",
            "2026-03-04 00:00:00.000 +0900",
            "2026-03-04T23:59:59Z",
            "2026-03-03 17:30:00.000 -0800",
            "4 March 2026",
            "04-MAR-2026 12:00:00 AM",
            "Wednesday, March 4, 2026",
            "2026-03-04 10:00:00 UTC",
            "2026-03-04 10:00:00+00",
            "20516",
            "46085",
            "1772582400.000000000",
        ] {
            let written = WrittenDate::parse(cell).unwrap();
            assert_eq!([DateOrder::Dmy, DateOrder::Mdy].map(|order| written.day(order, Tz::UTC)), [day; 2], "{cell}");
        }
    }

    #[test]
    fn every_spelling_of_one_instant_is_that_instant() {
        for cell in [
            "2026-03-04 09:00:00.000",
            "2026-03-04T01:00:00-08:00",
            "3/4/2026 9:00 AM",
            "46085.375",
            "1772614800.000000000",
        ] {
            assert_eq!(
                WrittenDate::parse(cell).unwrap().seconds("2026-03-04".parse().unwrap()),
                Some(1_772_614_800),
                "{cell}"
            );
        }
    }

    #[test]
    fn what_is_no_date_is_refused() {
        for cell in [
            "",
            "2026-02-30",
            "13/13/2026",
            "yesterday",
            "7",
            "2026-03",
            "########",
            "NaN",
            "2026-03-04 99:00",
            "2026-03-04 10:61",
            "2026-03-04 13:00 PM",
            "2026-03-04 10:00 +9900",
            "2026-03-04x",
            "2026-03-041",
        ] {
            assert!(WrittenDate::parse(cell).is_err(), "{cell}");
        }
    }

    #[test]
    fn one_telling_date_settles_the_order_of_a_file() {
        let order = |cells: &[&str]| {
            let mut evidence = DateOrderEvidence::default();
            cells.iter().for_each(|cell| evidence.note(cell));
            evidence.order().ok()
        };
        assert_eq!(order(&["3/4/2026", "13/4/2026"]), Some(DateOrder::Dmy));
        assert_eq!(order(&["3/4/2026 12:00:00 AM", "3/14/2026 12:00:00 AM"]), Some(DateOrder::Mdy));
        assert_eq!(order(&["3/4/2026"]), None);
        assert_eq!(order(&["26-03-20"]), None);
        assert_eq!(order(&["13/4/2026", "3/14/2026"]), None);
    }
}
