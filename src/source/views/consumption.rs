//! LISTING_CONSUMPTION_DAILY: distinct users by day, account and listing.

use chrono::NaiveDate;

use super::spec::{Cells, Grain, SNOWFLAKE_REGION, ViewSpec, account_of, optional, required};
use crate::domain::View;
use crate::facts::{Labels, ListingFacts, ListingRow};
use crate::support::error::Result;

pub(super) const SPEC: ViewSpec = ViewSpec {
    view: View::Consumption,
    sql: include_str!("consumption.sql"),
    columns: &[
        required(View::Consumption.date_column()),
        optional("REGION_GROUP"),
        SNOWFLAKE_REGION,
        required("CONSUMER_ACCOUNT_LOCATOR"),
        required("LISTING_GLOBAL_NAME"),
        optional("LISTING_NAME").of_short_names(),
        optional("LISTING_DISPLAY_NAME"),
        optional("UNIQUE_USERS_1D"),
        optional("UNIQUE_USERS_7D"),
        required("UNIQUE_USERS_28D"),
    ],
    recognised_by: &[&["EVENT_DATE"]],
    grain: Grain::Listing { add },
};

fn add(day: NaiveDate, cells: &dyn Cells, facts: &mut ListingFacts) -> Result<()> {
    facts.add(&ListingRow {
        day,
        account: account_of(cells)?,
        labels: Labels::default(),
        listing: &cells.text("LISTING_GLOBAL_NAME")?,
        title: &cells.text("LISTING_DISPLAY_NAME")?,
        sql_name: &cells.text("LISTING_NAME")?,
        event: "",
        figures: [cells.count("UNIQUE_USERS_1D")?, cells.count("UNIQUE_USERS_7D")?, cells.count("UNIQUE_USERS_28D")?],
        details: Vec::new(),
    });
    Ok(())
}
