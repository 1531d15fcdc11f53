//! The invented LISTING_ACCESS_HISTORY, and the LISTING_CONSUMPTION_DAILY that goes with it.

use std::fs::File;
use std::ops::RangeInclusive;
use std::path::Path;

use rand::RngExt;
use rand_chacha::ChaCha8Rng;
use serde_json::json;

use super::consumers::{Consumer, UsagePattern};
use super::sites::{BENCHMARKS_LISTING, FLEET_LISTING, FREE_LISTING, PAID_LISTING};
use crate::domain::Window;
use crate::support::error::Result;

pub(super) type AccessedElement = (&'static str, &'static [&'static str]);

pub(super) const INSIGHTS: [AccessedElement; 4] = [
    ("V_CUSTOMER_EVENTS", &["EVENT_TIME", "EVENT_TYPE", "USER_ID", "FEATURE", "DEVICE_ID"]),
    ("V_FEATURE_ADOPTION", &["FEATURE", "ACTIVE_USERS", "WEEK"]),
    ("V_SESSIONS", &["STARTED_AT", "DURATION_S", "COUNTRY"]),
    ("V_API_ERRORS", &["OCCURRED_AT", "STATUS_CODE"]),
];
pub(super) const FLEET: [AccessedElement; 2] =
    [("V_DEVICE_HEALTH", &["DEVICE_ID", "FIRMWARE", "LAST_SEEN_AT"]), ("V_FLEET_ALERTS", &["RAISED_AT", "SEVERITY"])];

pub(super) const BENCHMARKS: [AccessedElement; 1] = [("V_PEER_BENCHMARKS", &["METRIC", "PERCENTILE", "INDUSTRY"])];

pub(super) const SNAPSHOT: [AccessedElement; 1] = [("V_INDUSTRY_SNAPSHOT", &["MONTH", "INDUSTRY", "ADOPTION_PCT"])];
pub(super) const MARKET: [AccessedElement; 2] =
    [("V_DEMAND_INDEX", &["WEEK", "SECTOR", "INDEX_VALUE"]), ("V_PRICE_MOVES", &["DAY", "SECTOR", "CHANGE_PCT"])];

const ACCESS_COLUMNS: &str = "QUERY_TOKEN,QUERY_DATE,QUERY_TYPE,REGION_GROUP,SNOWFLAKE_REGION,LISTING_GLOBAL_NAME,\
    CONSUMER_ACCOUNT_LOCATOR,CONSUMER_ACCOUNT_ORGANIZATION,CONSUMER_ACCOUNT_NAME,CONSUMER_NAME,SHARE_OBJECTS_ACCESSED";
const CONSUMPTION_COLUMNS: &str =
    "EVENT_DATE,SNOWFLAKE_REGION,LISTING_GLOBAL_NAME,LISTING_DISPLAY_NAME,CONSUMER_ACCOUNT_LOCATOR,UNIQUE_USERS_28D";

struct UsageFiles {
    access: csv::Writer<File>,
    consumption: csv::Writer<File>,
    year: Window,
}

pub(super) fn write(
    path: &Path,
    consumption: &Path,
    cast: &[Consumer],
    year: Window,
    random: &mut ChaCha8Rng,
) -> Result<()> {
    let mut files =
        UsageFiles { access: csv::Writer::from_path(path)?, consumption: csv::Writer::from_path(consumption)?, year };
    files.access.write_record(ACCESS_COLUMNS.split(','))?;
    files.consumption.write_record(CONSUMPTION_COLUMNS.split(','))?;
    for consumer in cast {
        let objects = match consumer.listing().0 {
            FLEET_LISTING => &FLEET[..],
            PAID_LISTING => &MARKET[..],
            FREE_LISTING => &SNAPSHOT[..],
            _ => &INSIGHTS[..],
        };
        // Each consumer has found only some of the objects and columns.
        let objects = &objects[..=[3, 0, 1, 2, 1][consumer.number % 5].min(objects.len() - 1)];
        files.add(consumer, consumer.listing(), objects, 0..=i64::MAX, random)?;
        if let Some(ages) = consumer.second_product.clone() {
            files.add(consumer, (BENCHMARKS_LISTING, "Benchmarks"), &BENCHMARKS, ages, random)?;
        }
    }
    files.consumption.flush()?;
    Ok(files.access.flush()?)
}

impl UsageFiles {
    /// One consumer's use of one listing, between two ages.
    fn add(
        &mut self,
        consumer: &Consumer,
        (listing, title): (&str, &str),
        objects: &[AccessedElement],
        ages: RangeInclusive<i64>,
        random: &mut ChaCha8Rng,
    ) -> Result<()> {
        let texts: Vec<Vec<String>> =
            objects.iter().map(|object| ways_to_read(object, listing, consumer.number)).collect();
        let (locator, account_name, region) = (consumer.locator(), consumer.account_name(), consumer.site.region);
        let (organization, account_name) = account_name.split_once('.').unwrap_or_default();
        let year = self.year;
        for (day, age) in
            year.days().map(|day| (day, (year.last - day).num_days())).filter(|(_, age)| ages.contains(age))
        {
            let (queries, day) = (consumer.queries_on(day, age, random), day.to_string());
            if queries > 0 {
                self.consumption.write_record([
                    &day,
                    region,
                    listing,
                    title,
                    &locator,
                    &consumer.users(age).to_string(),
                ])?;
            }
            for _ in 0..queries {
                let ways = &texts[random.random_range(0..texts.len()).min(random.random_range(0..texts.len()))];
                let kind = match (consumer.habit, random.random_range(0..10)) {
                    (UsagePattern::DailyJob, 0..3) if consumer.number.is_multiple_of(2) => "INSERT",
                    (UsagePattern::DailyJob | UsagePattern::Weekly, 3) => "CREATE_TABLE_AS_SELECT",
                    (UsagePattern::Monthly, 0..4) => "UNLOAD",
                    _ => "SELECT",
                };
                let token = format!("{:032x}", random.random::<u128>());
                let read = &ways[random.random_range(0..ways.len())];
                self.access.write_record([
                    &token,
                    &day,
                    kind,
                    "PUBLIC",
                    region,
                    listing,
                    &locator,
                    organization,
                    account_name,
                    &consumer.name,
                    read,
                ])?;
            }
        }
        Ok(())
    }
}

/// The JSON of a read of the object's first column, of its first two, and so on.
fn ways_to_read(&(name, columns): &AccessedElement, listing: &str, consumer: usize) -> Vec<String> {
    let read = |count: usize| {
        let columns: Vec<_> = columns[..count].iter().map(|column| json!({ "columnName": column })).collect();
        json!([{ "objectDomain": "View", "objectName": format!("HELIO_{listing}.PUBLISH.{name}"), "columns": columns }])
            .to_string()
    };
    (1..=columns.len().min(2 + consumer % 4)).map(read).collect()
}
