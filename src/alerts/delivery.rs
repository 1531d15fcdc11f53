//! Failed delivery checks, each told to the operator once.

use std::collections::BTreeSet;

use chrono::NaiveDate;

use crate::analysis::{CheckOutcome, DeliveryChecks, Finding};
use crate::store::{ToldKind, ToldLog};

/// How long a failure that is out of sight is taken to go on.
const UNSEEN_DAYS: i64 = 30;

#[derive(Default)]
pub struct DeliveryUpdates<'a> {
    pub failed: Vec<&'a Finding>,
    /// Those that kept data from consumers, and pass again.
    pub mended: Vec<&'a Finding>,
}

/// What is new since the log was last advanced.
pub fn advance<'a>(told: &mut ToldLog, checks: &'a DeliveryChecks, today: NaiveDate) -> DeliveryUpdates<'a> {
    if checks.findings.is_empty() {
        return DeliveryUpdates::default();
    }
    let passing = checks.with(CheckOutcome::Pass);
    let mended = passing
        .filter(|finding| told.remove(ToldKind::FailedCheck, &finding.key()) && finding.check.stops_delivery())
        .collect();
    let failed = checks
        .with(CheckOutcome::Fail)
        .filter(|finding| told.insert(ToldKind::FailedCheck, &finding.key(), today))
        .collect();
    // A failure that has gone from a check that saw everything has ended. One that is out of sight has not.
    let failing: BTreeSet<String> = checks.with(CheckOutcome::Fail).map(Finding::key).collect();
    let blind: BTreeSet<&str> = checks.with(CheckOutcome::NotChecked).map(|finding| finding.check.name()).collect();
    told.retain(ToldKind::FailedCheck, |key, seen| {
        let is_unseen = key.split(' ').next().is_some_and(|check| blind.contains(check));
        failing.contains(key) || (is_unseen && (today - seen).num_days() < UNSEEN_DAYS)
    });
    DeliveryUpdates { failed, mended }
}
