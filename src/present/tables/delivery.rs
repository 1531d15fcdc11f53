//! The tables of the delivery checks.

use chrono::SecondsFormat;

use super::record::{columns, listed, value};
use crate::analysis::{CheckOutcome, Finding, Freshness};
use crate::domain::{Check, Region};
use crate::present::delivery;

value!(CheckOutcome, Text, |outcome| outcome.name());
value!(Check, Text, |check| check.name());

columns!(Finding, |finding| {
    /// One of the [checks](delivery.md#the-checks).
    check: finding.check,
    /// `fail`, `not_checked` or `pass`.
    result: finding.outcome,
    /// The object, listing or account that was checked.
    subject: &finding.subject,
    /// The region, for a check of one region.
    region: finding.region.as_ref().map(Region::name),
    /// The products concerned.
    product: listed(&finding.products),
    /// The global names of the listings concerned.
    listings: listed(&finding.listings),
    /// What was seen, or why nothing was.
    evidence: delivery::evidence(finding),
    /// Whether a failure of this check keeps data from consumers.
    stops_delivery: finding.check.stops_delivery(),
    /// How many consumers a failure affects. Null for another result, or if usage was never read.
    consumers_affected: (finding.outcome == CheckOutcome::Fail && finding.knows_consumers).then_some(finding.affected.len() as u64),
    /// Their ids, as in `consumers`.
    consumers: listed(&finding.affected),
    /// For a person to run: the remedy of a failure, or the grant that a check lacks.
    sql: finding.sql.as_ref(),
    /// Text to send to the consumers.
    message: delivery::message(finding),
    /// When the checks ran, by Snowflake's clock.
    checked_at: finding.checked_at.map(|at| at.to_rfc3339_opts(SecondsFormat::Secs, true)),
    /// With several providers, the one whose account the subject is in. Null for the checks of the roster.
    provider: finding.provider.as_ref(),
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
