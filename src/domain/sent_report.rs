//! The money in a period's report as it was sent, to which today's figures are compared.

use std::collections::BTreeMap;

use chrono::NaiveDate;

#[derive(Clone, Debug, PartialEq)]
pub struct SentReport {
    pub sent_on: NaiveDate,
    /// The last day that it counted.
    pub last_day: NaiveDate,
    pub currency: String,
    pub cost: Option<f64>,
    pub credits: f64,
    /// By consumer.
    pub revenue: BTreeMap<String, SentRevenue>,
}

/// In hundredths of the currency.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct SentRevenue {
    pub cents: i64,
    /// The part that Snowflake charged.
    pub charged_cents: i64,
}
