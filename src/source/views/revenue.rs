//! MONETIZED_USAGE_DAILY: what paid listings charge, by day, account and type of charge.

use chrono::NaiveDate;

use super::spec::{Cells, Grain, ViewSpec, detail, optional, required};
use crate::domain::{AccountId, ListingSet, Region, View};
use crate::facts::{GROUP_SEPARATOR, Labels, RegionFactRow};
use crate::support::error::Result;

pub(super) const SPEC: ViewSpec = ViewSpec {
    view: View::Revenue,
    sql: include_str!("revenue.sql"),
    columns: &[
        required(View::Revenue.date_column()),
        optional("CONSUMER_SNOWFLAKE_REGION"),
        required("CONSUMER_ACCOUNT_LOCATOR"),
        optional("CONSUMER_ORGANIZATION_NAME"),
        optional("CONSUMER_ACCOUNT_NAME").of_short_names(),
        required("LISTING_GLOBAL_NAME"),
        optional("LISTING_DISPLAY_NAME"),
        optional("CHARGE_TYPE"),
        optional("CURRENCY").or(&["CURRENCY_CODE"]),
        optional("UNITS"),
        required("GROSS_CHARGE"),
        detail("REPORT_DATE"),
        detail("LISTING_NAME"),
        detail("PRICING_PLAN"),
        detail("UNIT_PRICE"),
    ],
    recognised_by: &[&["GROSS_CHARGE"]],
    grain: Grain::Region { read, figures: ["UNITS", "GROSS_CHARGE"] },
};

fn read(day: NaiveDate, cells: &dyn Cells) -> Result<RegionFactRow> {
    let region = Region::written(&cells.text("CONSUMER_SNOWFLAKE_REGION")?);
    let labels = Labels::new("", &cells.text("CONSUMER_ORGANIZATION_NAME")?, &cells.text("CONSUMER_ACCOUNT_NAME")?);
    let group = [
        AccountId::new(&region, &cells.text("CONSUMER_ACCOUNT_LOCATOR")?).to_string(),
        ListingSet::of_query([cells.text("LISTING_GLOBAL_NAME")?.as_str()]).as_str().to_owned(),
        cells.text("CHARGE_TYPE")?.to_uppercase(),
        labels.account_name.as_deref().unwrap_or_default().to_owned(),
        cells.text("LISTING_DISPLAY_NAME")?,
    ];
    // Snowflake documents no other currency for this view.
    let currency = Some(cells.text("CURRENCY")?.to_uppercase()).filter(|code| !code.is_empty());
    let text = currency.unwrap_or_else(|| "USD".to_owned());
    Ok(RegionFactRow { day, region, group: group.join(GROUP_SEPARATOR), text, figures: [None; 2] })
}
