//! Helio's invented contracts: a year each, going back over two years, with renewals up, down and lost.

use std::path::Path;

use chrono::{Months, NaiveDate};
use itertools::Itertools;

use super::consumers::Consumer;
use super::customers::OF_BOTH;
use crate::domain::shifted;
use crate::support::error::Result;

pub(super) const CONTRACTS_FILE: &str = "contracts.csv";
/// What a customer paid a year earlier, in percent of what they pay now, by their number.
const EARLIER: [usize; 7] = [100, 80, 100, 120, 75, 100, 90];
/// Those who left before history began, and whom the roster no longer has: id, name, days since their end, and value.
const LONG_GONE: [(&str, &str, i64, usize); 2] =
    [("C901", "Marrowgate Press", 410, 40_000), ("C902", "Ostlemere Tools", 530, 15_000)];
/// Those who were there from the start have been customers for at least so many days.
const OLDEST_DAYS: i64 = 730;

fn years_before(day: NaiveDate, years: u32) -> NaiveDate {
    day.checked_sub_months(Months::new(12 * years)).unwrap_or(day)
}

/// Each customer's last contract has the value and the renewal date that the roster gives.
pub(super) fn write(roster: &Path, path: &Path, cast: &[Consumer], today: NaiveDate) -> Result<()> {
    let mut file = csv::Writer::from_path(path)?;
    file.write_record(["CUSTOMER_ID", "NAME", "START_DATE", "END_DATE", "ANNUAL_VALUE", "PRODUCT"])?;
    let mut write = |id: &str, name: &str, renewal: NaiveDate, value: usize, product: &str| {
        let [first, last] = [years_before(renewal, 1), shifted(renewal, -1)].map(|day| day.to_string());
        file.write_record([id, name, &first, &last, &value.to_string(), product])
    };
    let rows: Vec<csv::StringRecord> = csv::Reader::from_path(roster)?.into_records().try_collect()?;
    for row in rows.iter().filter(|row| !row[9].is_empty()).unique_by(|row| &row[0]) {
        let (number, renewal, mut value): (usize, NaiveDate, usize) =
            (row[0][1..].parse::<usize>()? - 1, row[8].parse()?, row[9].parse()?);
        let customer = cast.iter().find(|customer| customer.number == number);
        let is_old = customer.is_some_and(|customer| customer.joined > 365);
        let has_benchmarks = customer.and_then(|one| one.second_product.as_ref()).is_some_and(|ages| *ages.end() > 100);
        for years in 0.. {
            let (renewal, extra) = (years_before(renewal, years), if has_benchmarks { value / 5 } else { 0 });
            write(&row[0], &row[4], renewal, value - extra, if number == OF_BOTH { "" } else { "Product Insights" })?;
            if extra > 0 {
                write(&row[0], &row[4], renewal, extra, "Benchmarks")?;
            }
            if !is_old || years_before(renewal, 1) < shifted(today, -OLDEST_DAYS) {
                break;
            }
            value = value * EARLIER[(number + 2 * years as usize) % EARLIER.len()] / 100;
        }
    }
    for (id, name, age, value) in LONG_GONE {
        write(id, name, shifted(today, -age), value, "Product Insights")?;
    }
    Ok(file.flush()?)
}
