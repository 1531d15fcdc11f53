//! RESHARED_LISTING_CONSUMPTION_DAILY: a row for each day on which an account has live reshares of a listing.

use chrono::NaiveDate;

use super::spec::{Cells, Grain, ViewSpec, optional, required};
use crate::domain::{AccountId, Region, View};
use crate::facts::{Labels, ListingFacts, ListingRow};
use crate::support::error::Result;

pub(super) const SPEC: ViewSpec = ViewSpec {
    view: View::Reshares,
    sql: include_str!("reshares.sql"),
    columns: &[
        required(View::Reshares.date_column()),
        optional("RESHARER_REGION_GROUP"),
        required("RESHARER_SNOWFLAKE_REGION"),
        required("RESHARER_ACCOUNT_LOCATOR"),
        optional("RESHARER_ORGANIZATION_NAME"),
        optional("RESHARER_ACCOUNT_NAME").of_short_names(),
        required("LISTING_GLOBAL_NAME"),
        required("NUMBER_OF_ACTIVE_RESHARES"),
    ],
    recognised_by: &[&["NUMBER_OF_ACTIVE_RESHARES"], &["RESHARER_ACCOUNT_LOCATOR"]],
    grain: Grain::Listing { add },
};

fn add(day: NaiveDate, cells: &dyn Cells, facts: &mut ListingFacts) -> Result<()> {
    let region = Region::new(&cells.text("RESHARER_REGION_GROUP")?, &cells.text("RESHARER_SNOWFLAKE_REGION")?);
    facts.add(&ListingRow {
        day,
        account: AccountId::new(&region, &cells.text("RESHARER_ACCOUNT_LOCATOR")?),
        labels: Labels::new("", &cells.text("RESHARER_ORGANIZATION_NAME")?, &cells.text("RESHARER_ACCOUNT_NAME")?),
        listing: &cells.text("LISTING_GLOBAL_NAME")?,
        title: "",
        sql_name: "",
        event: "",
        figures: [cells.count("NUMBER_OF_ACTIVE_RESHARES")?, None, None],
        details: Vec::new(),
    });
    Ok(())
}
