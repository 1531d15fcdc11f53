//! Helio's invented roster, and the invented LISTING_EVENTS_DAILY.

use std::path::Path;

use chrono::Months;
use itertools::Itertools;

use super::consumers::{CANCELLED, Consumer, MOVED, ON_TRIAL, STOPPED, VOLUME_FELL, account_name};
use super::europe;
use super::prospects::REQUEST;
use super::sites::{EAST, HOME, Site};
use crate::domain::{Window, shifted};
use crate::support::error::Result;

const ROSTER_COLUMNS: &str = "CUSTOMER_ID,CONSUMER_ACCOUNT,CONSUMER_REGION,IS_ACTIVE,NAME,OWNER,TIER,START_DATE,RENEWAL_DATE,ANNUAL_VALUE,INTERNAL";
/// The customer who uses both provider accounts.
pub(super) const OF_BOTH: usize = 5;
const UNINSTALLED: usize = 1;
/// One stopped before the contract did, and the other's job runs on.
const OFFBOARDED: [usize; 2] = [19, 2];
/// A second account, and the consumer that it belongs to.
const SECOND_ACCOUNT: (usize, usize) = (27, 0);
const NOT_IN_ROSTER: usize = 49;
/// The roster has no locator for these, and writes their names in its own way.
const UNLINKED: [(usize, &str); 3] = [(36, ", Inc."), (41, " Ltd"), (44, " Group")];
/// Those who have not queried: name, locator, site, days since their start, and whether they installed.
const WAITING: [(&str, &str, Site, i64, bool); 3] = [
    ("Thornquay Marine", "DM90001", HOME, 6, true),
    ("Hollowmere Rail", "DM90002", EAST, 44, true),
    ("Vantbridge Water", "DM90003", HOME, 71, false),
];

/// Nobody added the one who has not installed to the listing.
pub(super) fn targeted_while_waiting(site: Site) -> impl Iterator<Item = String> {
    WAITING.into_iter().filter(move |waiting| waiting.2 == site && waiting.4).map(|waiting| account_name(waiting.0))
}

fn tier(number: usize) -> usize {
    if number == VOLUME_FELL { 0 } else { number % 3 }
}

fn annual_value(number: usize) -> Option<usize> {
    match number {
        VOLUME_FELL => Some(600_000),
        // Snowflake bills those of the second account.
        ON_TRIAL | europe::FIRST_NUMBER..100 => None,
        _ => Some([120_000, 40_000, 12_000][tier(number)] * (4 + number % 5) / 4),
    }
}

pub(super) fn write_roster(path: &Path, cast: &[Consumer], buyers: &[Consumer], year: Window) -> Result<()> {
    let mut file = csv::Writer::from_path(path)?;
    file.write_record(ROSTER_COLUMNS.split(','))?;
    let mut write = |number: usize, name: &str, locator: &str, site: Site, age: i64, is_internal: bool| {
        let (start, is_active) = (shifted(year.last, -age), !OFFBOARDED.contains(&number));
        let owner = if site == HOME { "success-west@example.com" } else { "success-east@example.com" };
        let renewal = match number {
            VOLUME_FELL => shifted(year.last, 48),
            4 => shifted(year.last, 22),
            // One left months after their last query, and the other gave no sign.
            19 => shifted(year.last, -120),
            2 => shifted(year.last, -50),
            // These two renewed while their use was down.
            3 | 11 => shifted(year.last, 358),
            _ if age > 365 => shifted(year.last, 70 + (number as i64 * 83) % 260),
            _ => start.checked_add_months(Months::new(12)).unwrap_or(start),
        };
        let terms = [
            owner.to_owned(),
            ["Enterprise", "Growth", "Starter"][tier(number)].to_owned(),
            start.to_string(),
            renewal.to_string(),
            annual_value(number).map(|value| value.to_string()).unwrap_or_default(),
        ];
        let row = [
            format!("C{:03}", number + 1),
            locator.to_owned(),
            site.region.to_owned(),
            is_active.to_string(),
            name.to_owned(),
        ];
        file.write_record(
            row.into_iter()
                .chain(if is_internal { Default::default() } else { terms })
                .chain([is_internal.to_string()]),
        )
    };
    for account in cast.iter().filter(|account| ![NOT_IN_ROSTER, MOVED.1].contains(&account.number)) {
        let customer = match account.number {
            number if number == SECOND_ACCOUNT.0 => &cast[SECOND_ACCOUNT.1],
            number if number == STOPPED.1 => &cast[STOPPED.0],
            _ => account,
        };
        let ending = UNLINKED.iter().find(|(number, _)| *number == account.number).map(|(_, ending)| *ending);
        write(
            customer.number,
            &(customer.name.clone() + ending.unwrap_or_default()),
            &if ending.is_some() { String::new() } else { account.locator() },
            account.site,
            customer.joined + 3,
            account.is_internal,
        )?;
    }
    for buyer in buyers.iter().filter(|buyer| buyer.left.is_none()) {
        let customer = if buyer.name == cast[OF_BOTH].name { &cast[OF_BOTH] } else { buyer };
        write(customer.number, &customer.name, &buyer.locator(), buyer.site, customer.joined + 3, false)?;
    }
    for ((name, locator, site, age, _), number) in WAITING.into_iter().zip(100..) {
        write(number, name, locator, site, age, false)?;
    }
    Ok(file.flush()?)
}

pub(super) fn write_events(path: &Path, cast: &[Consumer], year: Window) -> Result<()> {
    let mut file = csv::Writer::from_path(path)?;
    file.write_record([
        "EVENT_DATE",
        "EVENT_TYPE",
        "SNOWFLAKE_REGION",
        "LISTING_GLOBAL_NAME",
        "LISTING_DISPLAY_NAME",
        "CONSUMER_ACCOUNT_LOCATOR",
        "CONSUMER_ORGANIZATION",
        "CONSUMER_ACCOUNT_NAME",
    ])?;
    let of = |event, age, consumer: &Consumer| (event, age, consumer.site, consumer.locator(), consumer.account_name());
    let customers = cast.iter().filter(|consumer| !consumer.is_internal).map(|consumer| {
        let event = match consumer.number {
            ON_TRIAL => "TRIAL",
            CANCELLED => "PURCHASE",
            _ => "GET",
        };
        of(event, consumer.joined + 1, consumer)
    });
    let waiting = WAITING
        .into_iter()
        .filter(|waiting| waiting.4)
        .map(|(name, locator, site, age, _)| ("GET", age - 1, site, locator.to_owned(), account_name(name)));
    let leaver = &cast[UNINSTALLED];
    let request =
        cast.iter().filter(|consumer| consumer.number == REQUEST.0).map(|asker| of("REQUEST", REQUEST.1, asker));
    let endings =
        [of("UNINSTALL", leaver.left.unwrap_or_default() - 2, leaver), of("CANCEL PURCHASE", 4, &cast[CANCELLED])];
    for (event, age, site, locator, account_name) in customers
        .chain(waiting)
        .chain(endings)
        .chain(request)
        .filter(|event| year.contains(shifted(year.last, -event.1)))
    {
        let (organization, account_name) = account_name.split_once('.').unwrap_or_default();
        file.write_record([
            &shifted(year.last, -age).to_string(),
            event,
            site.region,
            site.listing,
            site.title(),
            &locator,
            organization,
            account_name,
        ])?;
    }
    Ok(file.flush()?)
}

/// The same customers as a CRM would export them: once each, under its own headings, and without any locator.
pub(super) fn write_crm_export(roster: &Path, path: &Path) -> Result<()> {
    let mut file = csv::Writer::from_path(path)?;
    file.write_record(["Account ID", "Account Name", "CSM", "Tier", "Renewal Date", "ARR", "Status"])?;
    let rows: Vec<csv::StringRecord> = csv::Reader::from_path(roster)?.into_records().try_collect()?;
    let customers = rows.iter().filter(|row| &row[10] == "false").unique_by(|row| &row[0]);
    for (row, ending) in customers.zip(["", ", Inc.", " Ltd", "", " LLC"].into_iter().cycle()) {
        let name = if UNLINKED.iter().any(|(_, own)| row[4].ends_with(own)) {
            row[4].to_owned()
        } else {
            format!("{}{ending}", &row[4])
        };
        file.write_record([
            &row[0],
            &name,
            &row[5],
            &row[6],
            &row[8],
            &row[9],
            if &row[3] == "true" { "Active" } else { "Churned" },
        ])?;
    }
    Ok(file.flush()?)
}

pub(super) const ROSTER_FILE: &str = "roster.csv";
pub(super) const CRM_FILE: &str = "crm.csv";
