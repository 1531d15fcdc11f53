//! LISTING_EVENTS_DAILY: installs, trials, purchases and uninstalls. No person's name or address is read.

use chrono::NaiveDate;

use super::spec::{Cells, Grain, SNOWFLAKE_REGION, ViewSpec, account_of, optional, required};
use crate::domain::View;
use crate::facts::{Labels, ListingFacts, ListingRow};
use crate::support::error::Result;

pub(super) const SPEC: ViewSpec = ViewSpec {
    view: View::Events,
    sql: include_str!("events.sql"),
    columns: &[
        required(View::Events.date_column()),
        optional("REGION_GROUP"),
        SNOWFLAKE_REGION,
        required("CONSUMER_ACCOUNT_LOCATOR"),
        required("LISTING_GLOBAL_NAME"),
        optional("LISTING_NAME").of_short_names(),
        optional("LISTING_DISPLAY_NAME"),
        required("EVENT_TYPE"),
        optional("EVENT_TIMESTAMP"),
        optional("CONSUMER_NAME"),
        optional("CONSUMER_ORGANIZATION").or(&["CONSUMER_ACCOUNT_ORGANIZATION"]),
        optional("CONSUMER_ACCOUNT_NAME").of_short_names(),
    ],
    recognised_by: &[&["EVENT_TYPE"]],
    grain: Grain::Listing { add },
};

fn add(day: NaiveDate, cells: &dyn Cells, facts: &mut ListingFacts) -> Result<()> {
    facts.add(&ListingRow {
        day,
        account: account_of(cells)?,
        labels: Labels::new(
            &cells.text("CONSUMER_NAME")?,
            &cells.text("CONSUMER_ORGANIZATION")?,
            &cells.text("CONSUMER_ACCOUNT_NAME")?,
        ),
        listing: &cells.text("LISTING_GLOBAL_NAME")?,
        title: &cells.text("LISTING_DISPLAY_NAME")?,
        sql_name: &cells.text("LISTING_NAME")?,
        event: &cells.text("EVENT_TYPE")?,
        figures: [cells.seconds("EVENT_TIMESTAMP", day)?, None, None],
        details: Vec::new(),
    });
    Ok(())
}
