//! A finding while a check makes it.

use std::collections::BTreeSet;

use chrono::{DateTime, Utc};

use super::evidence::{CheckEvidence, NotSeen};
use super::finding::{CheckOutcome, Finding};
use crate::analysis::consumers::list::Consumers;
use crate::analysis::context::entities::EntityIndex;
use crate::domain::{Check, Region, Status};
use crate::facts::inventory::Gap;

#[derive(Clone)]
pub(super) struct CheckResult {
    outcome: CheckOutcome,
    evidence: Box<CheckEvidence>,
    sql: Option<String>,
}

/// A check gives up at the first gap. Its error is then the result that says so.
pub(super) type Checked<T = CheckResult> = Result<T, CheckResult>;

impl CheckResult {
    pub fn pass(evidence: CheckEvidence) -> Self {
        Self { outcome: CheckOutcome::Pass, evidence: evidence.into(), sql: None }
    }

    pub fn fail(evidence: CheckEvidence, remedy: String) -> Self {
        Self { outcome: CheckOutcome::Fail, evidence: evidence.into(), sql: Some(remedy) }
    }

    pub fn unchecked(evidence: CheckEvidence) -> Self {
        Self { outcome: CheckOutcome::NotChecked, evidence: evidence.into(), sql: None }
    }

    pub fn not_seen(why: NotSeen) -> Self {
        Self::unchecked(CheckEvidence::NotSeen(why))
    }

    #[must_use]
    pub fn needs(self, grant: String) -> Self {
        Self { sql: Some(grant), ..self }
    }

    pub fn of(checked: Checked) -> Self {
        checked.unwrap_or_else(|unchecked| unchecked)
    }
}

impl From<Gap> for CheckResult {
    fn from(Gap { why, grant }: Gap) -> Self {
        Self { sql: grant, ..Self::not_seen(NotSeen::Recorded(why)) }
    }
}

impl From<&Gap> for CheckResult {
    fn from(gap: &Gap) -> Self {
        gap.clone().into()
    }
}

/// A finding, before its listings and consumers have their names.
pub(super) struct Draft {
    pub check: Check,
    pub subject: String,
    pub result: CheckResult,
    pub region: Option<Region>,
    /// Global names.
    pub listings: BTreeSet<String>,
    pub consumers: BTreeSet<String>,
    /// For a check that stops no delivery by itself: those whose reading stopped with the fault.
    pub stopped: BTreeSet<String>,
}

impl Draft {
    pub fn new(check: Check, subject: impl ToString, result: CheckResult) -> Self {
        Self {
            check,
            subject: subject.to_string(),
            result,
            region: None,
            listings: BTreeSet::new(),
            consumers: BTreeSet::new(),
            stopped: BTreeSet::new(),
        }
    }

    pub fn on<'a>(self, listings: impl IntoIterator<Item = &'a String>) -> Self {
        Self { listings: listings.into_iter().cloned().collect(), ..self }
    }

    /// `consumers` is asked only for a failure.
    pub fn affecting(self, consumers: impl FnOnce() -> BTreeSet<String>) -> Self {
        if self.result.outcome == CheckOutcome::Fail { Self { consumers: consumers(), ..self } } else { self }
    }

    pub fn finished(
        self,
        entities: &EntityIndex<'_>,
        consumers: &Consumers,
        provider: Option<&str>,
        at: Option<DateTime<Utc>>,
    ) -> Finding {
        let status = |id: &String| consumers.by_id(id).map(|consumer| consumer.status());
        // Those who have left lose nothing, but it is they who should not be targeted.
        let has_left = |id: &String| matches!(status(id), Some(Status::Offboarded | Status::Uninstalled));
        let affected: BTreeSet<String> =
            self.consumers.into_iter().filter(|id| self.check == Check::NotEntitled || !has_left(id)).collect();
        let has_stopped = |id: &String| self.stopped.contains(id) && status(id) == Some(Status::Dormant);
        Finding {
            check: self.check,
            outcome: self.result.outcome,
            subject: self.subject,
            evidence: *self.result.evidence,
            sql: self.result.sql,
            region: self.region,
            products: self.listings.iter().map(|listing| entities.product_name(listing).to_owned()).collect(),
            listings: self.listings,
            cut_off: affected.iter().filter(|id| self.check.stops_delivery() || has_stopped(id)).cloned().collect(),
            affected,
            knows_consumers: consumers.data_window.is_some(),
            checked_at: at,
            provider: provider.map(str::to_owned),
        }
    }
}
