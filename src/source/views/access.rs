//! LISTING_ACCESS_HISTORY: one row for each query and listing.

use super::spec::{Grain, SNOWFLAKE_REGION, ViewSpec, optional, required};
use crate::domain::View;

pub(super) const SPEC: ViewSpec = ViewSpec {
    view: View::Access,
    sql: include_str!("access.sql"),
    columns: &[
        required(View::Access.date_column()),
        required("QUERY_TOKEN"),
        optional("QUERY_TYPE"),
        optional("REGION_GROUP"),
        SNOWFLAKE_REGION,
        required("LISTING_GLOBAL_NAME"),
        required("CONSUMER_ACCOUNT_LOCATOR"),
        optional("CONSUMER_ACCOUNT_NAME").of_short_names(),
        optional("CONSUMER_ACCOUNT_ORGANIZATION").or(&["CONSUMER_ORGANIZATION"]),
        optional("CONSUMER_NAME"),
        optional("SHARE_OBJECTS_ACCESSED").or(&["LISTING_OBJECTS_ACCESSED"]),
        optional("APPLICATION_OBJECTS_ACCESSED"),
    ],
    recognised_by: &[&["QUERY_TOKEN"], &["QUERY_DATE"]],
    grain: Grain::Query,
};

/// The indexes of those columns. A file may have a hundred million rows, so its cells are not looked up by name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum AccessColumn {
    QueryDate,
    QueryToken,
    QueryType,
    RegionGroup,
    Region,
    Listing,
    Locator,
    AccountName,
    Organization,
    Company,
    ShareObjects,
    ApplicationObjects,
}

impl AccessColumn {
    pub fn name(self) -> &'static str {
        SPEC.columns[self as usize].name
    }
}
