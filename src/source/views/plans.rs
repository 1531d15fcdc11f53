//! PAID_LISTING_ACCESS_AND_CHANGE_LOG: a row for each change to a consumer's trial or purchase of a paid listing.

use chrono::NaiveDate;

use super::spec::{Cells, Grain, ViewSpec, optional, required};
use crate::domain::{AccountId, Region, View};
use crate::facts::column::{AUTO_RENEWS, TERM_END, TERM_START};
use crate::facts::{Labels, ListingFacts, ListingRow};
use crate::support::error::Result;

pub(super) const SPEC: ViewSpec = ViewSpec {
    view: View::Plans,
    sql: include_str!("plans.sql"),
    columns: &[
        required(View::Plans.date_column()),
        optional("CONSUMER_SNOWFLAKE_REGION"),
        required("CONSUMER_ACCOUNT_LOCATOR"),
        optional("CONSUMER_ORGANIZATION_NAME"),
        optional("CONSUMER_ACCOUNT_NAME").of_short_names(),
        required("LISTING_GLOBAL_NAME"),
        required("PURCHASE_STATE"),
        optional("TRIAL_END_ON"),
        optional("CURRENT_PRICING_PLAN_START_ON"),
        optional("CURRENT_PRICING_PLAN_END_ON"),
        optional("ACCESS_END_ON"),
        optional("IS_CONSUMER_AUTO_RENEWAL_ENABLED"),
    ],
    recognised_by: &[&["PURCHASE_STATE"]],
    grain: Grain::Listing { add },
};

fn add(day: NaiveDate, cells: &dyn Cells, facts: &mut ListingFacts) -> Result<()> {
    let region = Region::parse(&cells.text("CONSUMER_SNOWFLAKE_REGION")?);
    let term_end =
        cells.term_seconds("CURRENT_PRICING_PLAN_END_ON", day)?.or(cells.term_seconds("ACCESS_END_ON", day)?);
    facts.add(&ListingRow {
        day,
        account: AccountId::new(&region, &cells.text("CONSUMER_ACCOUNT_LOCATOR")?),
        labels: Labels::new("", &cells.text("CONSUMER_ORGANIZATION_NAME")?, &cells.text("CONSUMER_ACCOUNT_NAME")?),
        listing: &cells.text("LISTING_GLOBAL_NAME")?,
        title: "",
        sql_name: "",
        event: &cells.text("PURCHASE_STATE")?,
        figures: [cells.seconds("EVENT_DATE", day)?, cells.later_seconds("TRIAL_END_ON", day)?, None],
        details: vec![
            (TERM_START, cells.term_seconds("CURRENT_PRICING_PLAN_START_ON", day)?.into()),
            (TERM_END, term_end.into()),
            (AUTO_RENEWS, cells.flag("IS_CONSUMER_AUTO_RENEWAL_ENABLED")?.map(i64::from).into()),
        ],
    });
    Ok(())
}
