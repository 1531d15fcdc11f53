//! The invented views on cost: refreshes, storage, and Snowflake's own figure for them.

use std::collections::BTreeMap;
use std::path::Path;

use chrono::Datelike;
use rand::RngExt;
use rand_chacha::ChaCha8Rng;

use super::sites::{ASIA, CENTRAL, EAST, EUROPE, FLEET_LISTING, FREE_LISTING, HOME, LONDON, PAID_LISTING, Site, TOKYO};
use crate::domain::{Month, Window};
use crate::support::error::Result;

/// A backfill sent the eastern region's data again on these days before the year's end.
const SPIKE: std::ops::RangeInclusive<i64> = 17..=19;
const GIGABYTE: f64 = (1 << 30) as f64;

const REFRESH_COLUMNS: &str =
    "SNOWFLAKE_REGION,USAGE_DATE,FULFILLMENT_GROUP_NAME,BYTES_TRANSFERRED,CREDITS_USED,LISTINGS";
const STORAGE_COLUMNS: &str =
    "SNOWFLAKE_REGION,USAGE_DATE,DATABASE_NAME,AVERAGE_DATABASE_BYTES,AVERAGE_FAILSAFE_BYTES,LISTINGS";
const BILL_COLUMNS: &str = "REGION,USAGE_DATE,SERVICE_TYPE,ESTIMATED_USAGE_IN_CURRENCY,CURRENCY,PROVIDER_ACCOUNT_REGION,PROVIDER_ACCOUNT_LOCATOR";

/// One listing's copy in one region, on a usual day.
struct Group {
    site: Site,
    listing: &'static str,
    credits: f64,
    sent_gb: f64,
    stored_gb: f64,
    /// Days since its first fill.
    age: i64,
}

const US_GROUPS: [Group; 6] = [
    Group { site: EAST, listing: EAST.listing, credits: 6.0, sent_gb: 70.0, stored_gb: 2600.0, age: 999 },
    Group { site: EAST, listing: FLEET_LISTING, credits: 1.4, sent_gb: 12.0, stored_gb: 500.0, age: 999 },
    Group { site: CENTRAL, listing: CENTRAL.listing, credits: 3.1, sent_gb: 36.0, stored_gb: 1500.0, age: 999 },
    Group { site: EUROPE, listing: EUROPE.listing, credits: 2.6, sent_gb: 24.0, stored_gb: 1100.0, age: 999 },
    Group { site: ASIA, listing: ASIA.listing, credits: 1.7, sent_gb: 9.0, stored_gb: 420.0, age: 66 },
    Group { site: TOKYO, listing: FREE_LISTING, credits: 0.4, sent_gb: 1.0, stored_gb: 30.0, age: 999 },
];

const EU_GROUPS: [Group; 2] = [
    Group { site: EUROPE, listing: PAID_LISTING, credits: 0.9, sent_gb: 6.0, stored_gb: 240.0, age: 999 },
    Group { site: LONDON, listing: PAID_LISTING, credits: 0.8, sent_gb: 6.0, stored_gb: 240.0, age: 142 },
];

/// What Snowflake charges Helio for a credit, a terabyte sent and a terabyte-month.
fn prices(site: Site) -> [f64; 3] {
    match site {
        EAST => [2.7, 20.0, 23.0],
        CENTRAL => [2.7, 90.0, 20.0],
        EUROPE => [3.9, 90.0, 23.0],
        TOKYO => [4.3, 20.0, 25.0],
        LONDON => [4.0, 20.0, 24.0],
        _ => [3.7, 20.0, 25.0],
    }
}

/// Those of the provider account in one region.
pub(super) fn write(folder: &Path, home: Site, year: Window, random: &mut ChaCha8Rng) -> Result<()> {
    let groups = if home == HOME { &US_GROUPS[..] } else { &EU_GROUPS };
    let paths = ["refresh_daily", "storage_daily", "usage_history"].map(|name| folder.join(format!("{name}.csv")));
    let [mut refreshes, mut storage, mut bill] =
        [csv::Writer::from_path(&paths[0])?, csv::Writer::from_path(&paths[1])?, csv::Writer::from_path(&paths[2])?];
    refreshes.write_record(REFRESH_COLUMNS.split(','))?;
    storage.write_record(STORAGE_COLUMNS.split(','))?;
    bill.write_record(BILL_COLUMNS.split(','))?;

    for day in year.days() {
        let (age, date) = ((year.last - day).num_days(), day.to_string());
        let (weekend, growth) =
            (if day.weekday().number_from_monday() > 5 { 0.7 } else { 1.0 }, 1.15 - age as f64 / 900.0);
        let mut billed: BTreeMap<_, f64> = BTreeMap::new();
        for group in groups.iter().filter(|group| age <= group.age) {
            let Group { site, listing, credits, sent_gb, stored_gb, .. } = *group;
            let spike = if listing == EAST.listing && SPIKE.contains(&age) { 4.5 } else { 1.0 };
            let load = weekend * spike * growth * random.random_range(0.92..1.08);
            let (credits, gigabytes) =
                if age == group.age { (9.0 * credits, stored_gb) } else { (load * credits, load * sent_gb) };
            let (listings, stored) = (format!("[\"{listing}\"]"), stored_gb * growth);
            let whole = |gigabytes: f64| format!("{:.0}", gigabytes * GIGABYTE);
            refreshes.write_record([
                site.region,
                &date,
                &format!("SNOWFLAKE$GDS${listing}"),
                &whole(gigabytes),
                &format!("{credits:.6}"),
                &listings,
            ])?;
            storage.write_record([
                site.region,
                &date,
                &format!("HELIO_{listing}"),
                &whole(stored),
                &whole(stored * 0.12),
                &listings,
            ])?;

            let used = [credits, gigabytes / 1024.0, stored * 1.12 / 1024.0 / Month::of(day).window().len() as f64];
            for ((service, used), price) in
                ["REPLICATION", "DATA_TRANSFER", "STORAGE"].into_iter().zip(used).zip(prices(site))
            {
                // The usage views miss a little of what is billed.
                *billed.entry((site.region, service)).or_default() += used * price * random.random_range(1.0..1.03);
            }
        }
        for ((region, service), amount) in billed {
            bill.write_record([region, &date, service, &format!("{amount:.6}"), "USD", home.region, "DM00001"])?;
        }
    }
    [refreshes, storage, bill].iter_mut().try_for_each(csv::Writer::flush)?;
    Ok(())
}
