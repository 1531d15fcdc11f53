//! APPLICATION_STATE: each installed Native App, as it is now.

use chrono::NaiveDate;
use itertools::Itertools;
use polars::prelude::AnyValue;

use super::spec::{Cells, Grain, ViewSpec, optional, required};
use crate::domain::{AccountId, Region, View};
use crate::facts::column::{DISABLEMENT, HEALTH, PATCH, TITLE, UPGRADE_FAILURE, UPGRADE_STATE, VERSION};
use crate::facts::{Labels, ListingFacts, ListingRow};
use crate::support::error::{Error, Result};
use crate::support::format;

pub(super) const SPEC: ViewSpec = ViewSpec {
    view: View::Apps,
    sql: include_str!("apps.sql"),
    columns: &[
        optional(View::Apps.date_column()),
        required("CONSUMER_SNOWFLAKE_REGION"),
        required("CONSUMER_ACCOUNT_LOCATOR"),
        optional("CONSUMER_ORGANIZATION_NAME"),
        optional("CONSUMER_ACCOUNT_NAME").of_short_names(),
        optional("LISTING_NAME").of_short_names(),
        optional("LISTING_DISPLAY_NAME"),
        optional("PACKAGE_NAME"),
        optional("APPLICATION_NAME_HASH"),
        optional("CURRENT_VERSION"),
        optional("CURRENT_PATCH"),
        required("UPGRADE_STATE"),
        optional("UPGRADE_FAILURE_REASON"),
        optional("DISABLEMENT_REASONS"),
        optional("LAST_HEALTH_STATUS"),
    ],
    recognised_by: &[&["UPGRADE_STATE"], &["APPLICATION_NAME_HASH", "CURRENT_VERSION"]],
    grain: Grain::Listing { add },
};

fn add(day: NaiveDate, cells: &dyn Cells, facts: &mut ListingFacts) -> Result<()> {
    let text = |text: String| AnyValue::StringOwned(text.into());
    let region = Region::parse(&cells.text("CONSUMER_SNOWFLAKE_REGION")?);
    // A row of totals would otherwise be an app, and without a date the only one of today.
    if cells.text("UPGRADE_STATE")?.is_empty()
        && (region.is_unknown() || cells.text("CONSUMER_ACCOUNT_LOCATOR")?.is_empty())
    {
        return Err(Error::new("the row has neither an account nor an UPGRADE_STATE, so it is no app")
            .hint("remove any row of totals or units"));
    }
    // An app that was installed from its package has no listing.
    let listing =
        Some(cells.text("LISTING_NAME")?).filter(|name| !name.is_empty()).unwrap_or(cells.text("PACKAGE_NAME")?);
    // The reasons are an array that is typed as text, and each tool that exports it writes it in its own way.
    let reasons = cells.text("DISABLEMENT_REASONS")?.to_uppercase();
    let mut reasons = reasons
        .split(|letter: char| !letter.is_ascii_alphanumeric() && letter != '_')
        .filter(|word| word.contains('_'));
    facts.add(&ListingRow {
        day,
        account: AccountId::new(&region, &cells.text("CONSUMER_ACCOUNT_LOCATOR")?),
        labels: Labels::new("", &cells.text("CONSUMER_ORGANIZATION_NAME")?, &cells.text("CONSUMER_ACCOUNT_NAME")?),
        listing: &listing,
        title: "",
        sql_name: "",
        event: &cells.text("APPLICATION_NAME_HASH")?,
        figures: [None; 3],
        details: vec![
            (TITLE, text(cells.text("LISTING_DISPLAY_NAME")?)),
            (VERSION, text(cells.text("CURRENT_VERSION")?)),
            (PATCH, cells.count("CURRENT_PATCH")?.into()),
            (UPGRADE_STATE, text(cells.text("UPGRADE_STATE")?.to_uppercase())),
            (UPGRADE_FAILURE, text(format::one_line(&cells.text("UPGRADE_FAILURE_REASON")?, 300))),
            (DISABLEMENT, text(reasons.join(" "))),
            (HEALTH, text(cells.text("LAST_HEALTH_STATUS")?.to_uppercase())),
        ],
    });
    Ok(())
}
