//! The tables of the delivery checks.

use super::record::{columns, value};
use crate::analysis::{CheckOutcome, DeliveryCheckRow, Freshness};
use crate::domain::Check;

value!(CheckOutcome, Text, |outcome| outcome.name());
value!(Check, Text, |check| check.name());

columns!(DeliveryCheckRow, |row| {
    /// One of the [checks](delivery.md#the-checks).
    check: row.check.clone(),
    /// `fail`, `not_checked` or `pass`.
    result: row.result.clone(),
    /// The object, listing or account that was checked.
    subject: row.subject.clone(),
    /// The region, for a check of one region.
    region: row.region.clone(),
    /// The products concerned.
    product: row.product.clone(),
    /// The global names of the listings concerned.
    listings: row.listings.clone(),
    /// What was seen, or why nothing was.
    evidence: row.evidence.clone(),
    /// Whether a failure of this check keeps data from consumers.
    stops_delivery: row.stops_delivery.clone(),
    /// How many consumers a failure affects. Null for another result, or if usage was never read.
    consumers_affected: row.consumers_affected.clone(),
    /// Their ids, as in `consumers`.
    consumers: row.consumers.clone(),
    /// For a person to run: the remedy of a failure, or the grant that a check lacks.
    sql: row.sql.clone(),
    /// Text to send to the consumers.
    message: row.message.clone(),
    /// When the checks ran, by Snowflake's clock.
    checked_at: row.checked_at.clone(),
    /// With several providers, the one whose account the subject is in. Null for the checks of the roster.
    provider: row.provider.clone(),
});

columns!(Freshness, |row| {
    /// As in `adoption`.
    product: &row.product,
    /// The listing's global name.
    listing: &row.listing,
    /// Your own region, or one that holds a copy.
    region: &row.region,
    /// The longest target lag of the dynamic tables behind the share. 0 without any. Null if any was not seen.
    target_lag_minutes: row.target_lag_minutes,
    /// The longest wait between two listing refreshes. 0 in your own region.
    refresh_interval_minutes: row.refresh_interval_minutes,
    /// Those two together: how old the region's data may be when all is well. Offboarding takes as long.
    expected_minutes: row.expected_minutes(),
    /// The age of the oldest of those tables' data, when the checks ran.
    table_age_minutes: row.table_age_minutes,
    /// The age of what the region's last completed refresh copied. 0 in your own region.
    copy_age_minutes: row.copy_age_minutes,
    /// The greater of those two ages: the region's data is at least this old. Null unless both are known.
    age_minutes: row.age_minutes(),
});
