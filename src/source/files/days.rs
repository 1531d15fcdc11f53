//! The day of each row of one file. Each spelling of a date is read once.

use std::collections::BTreeSet;

use chrono::{Datelike, NaiveDate, NaiveTime, TimeDelta, Timelike};
use foldhash::HashMap;

use super::layout::FileRow;
use super::options::ImportOptions;
use crate::domain::{self, DateOrder, WrittenDate};
use crate::support::error::{Error, Result};

/// Snowflake had no listings before this year, so an earlier date is a misread one.
pub(super) const FIRST_YEAR: i32 = 2015;
const REMEMBERED_CELLS: usize = 100_000;

type FindOrder<'a> = &'a dyn Fn() -> Result<DateOrder>;

pub(super) struct DateReader<'a> {
    options: &'a ImportOptions,
    order: Option<DateOrder>,
    /// `None` for a pipe, which cannot be read twice.
    find_order: Option<FindOrder<'a>>,
    known: HashMap<Vec<u8>, NaiveDate>,
    /// The first few distinct times of day. `None` stands for a bare date, or a time in a zone other than UTC.
    times: BTreeSet<Option<NaiveTime>>,
}

impl<'a> DateReader<'a> {
    pub fn new(options: &'a ImportOptions, find_order: Option<FindOrder<'a>>) -> Self {
        Self { options, order: options.date_order, find_order, known: HashMap::default(), times: BTreeSet::new() }
    }

    pub fn order(&self) -> Option<DateOrder> {
        self.order
    }

    pub fn of(&mut self, row: &FileRow<'_>) -> Result<NaiveDate> {
        if row.spec.view.is_snapshot() && row.day.is_none() && row.date_cell().is_empty() {
            return Ok(self.options.today);
        }
        let day = match row.day.or_else(|| self.known.get(row.date_cell()).copied()) {
            Some(day) => day,
            None => {
                let day = self.read(&String::from_utf8_lossy(row.date_cell()))?;
                if self.known.len() < REMEMBERED_CELLS {
                    self.known.insert(row.date_cell().to_vec(), day);
                }
                day
            }
        };
        if day.year() < FIRST_YEAR {
            return Err(Error::new(format!("{day} is before Snowflake had listings")));
        }
        Ok(day)
    }

    fn read(&mut self, cell: &str) -> Result<NaiveDate> {
        let written = WrittenDate::parse(cell)?;
        if self.times.len() < 3 {
            self.times.insert(written.time_in_utc());
        }
        let order = match (self.order, self.find_order) {
            _ if !written.depends_on_order() => DateOrder::Mdy,
            (Some(order), _) => order,
            (None, Some(find_order)) => *self.order.insert(find_order()?),
            (None, None) => return Err(domain::ambiguous(cell)),
        };
        written
            .day(order, self.options.timezone.unwrap_or_default())
            .ok_or_else(|| Error::new(format!("{cell:?} is not a date in the order that --date-order gives")))
    }

    /// A tool east of Greenwich that takes a date for its own midnight, and writes that in UTC, moves
    /// every row to the evening before: always the same time, but for summer time. London's winter is midnight.
    pub fn check_not_shifted(&self) -> Result<()> {
        let is_midnight_in_the_east =
            |time: &NaiveTime| time.hour() >= 11 && time.minute().is_multiple_of(15) && time.second() == 0;
        let Some(times) = self.times.iter().copied().collect::<Option<Vec<_>>>() else { return Ok(()) };
        let shifted = match times[..] {
            [only] if Some(only) != NaiveTime::from_hms_opt(12, 0, 0) => only,
            [summer, winter] if winter - summer == TimeDelta::hours(1) => summer,
            [NaiveTime::MIN, summer] if summer.hour() == 23 => summer,
            _ => return Ok(()),
        };
        if self.options.timezone.is_some() || !is_midnight_in_the_east(&shifted) {
            return Ok(());
        }
        Err(Error::new(format!(
            "its dates have the time {} UTC, so a tool has probably shifted them from local midnight to the day before",
            shifted.format("%H:%M")
        ))
        .hint("pass that tool's time zone, as in --timezone Europe/Berlin, or --timezone UTC to take the dates as written"))
    }
}
