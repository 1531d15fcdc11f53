//! The result of one check on one object, listing or account.

use std::collections::BTreeSet;

use chrono::{DateTime, Utc};

use super::evidence::CheckEvidence;
use crate::domain::{Check, Region};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum CheckOutcome {
    Fail,
    NotChecked,
    Pass,
}

impl CheckOutcome {
    pub const ALL: [Self; 3] = [Self::Fail, Self::NotChecked, Self::Pass];

    pub fn name(self) -> &'static str {
        match self {
            Self::Fail => "fail",
            Self::NotChecked => "not_checked",
            Self::Pass => "pass",
        }
    }
}

#[derive(Clone, Debug)]
pub struct Finding {
    pub check: Check,
    pub outcome: CheckOutcome,
    /// The object, listing or account that was checked. Alerts remember a failure by it.
    pub subject: String,
    pub evidence: CheckEvidence,
    /// For a person to run: the remedy of a failure, or the grant that a check lacks.
    pub sql: Option<String>,
    pub region: Option<Region>,
    /// Global names.
    pub listings: BTreeSet<String>,
    pub products: BTreeSet<String>,
    /// Consumers' ids. Empty unless it failed.
    pub affected: BTreeSet<String>,
    /// Those of them from whom it keeps data.
    pub cut_off: BTreeSet<String>,
    /// Whether usage was ever read, without which nobody is known to be affected.
    pub knows_consumers: bool,
    /// By Snowflake's clock.
    pub checked_at: Option<DateTime<Utc>>,
    /// With several providers, the one whose account the subject is in.
    pub provider: Option<String>,
}

impl Finding {
    /// The same from one inventory to the next. It starts with the check's name and a space.
    pub fn key(&self) -> String {
        format!("{} {} {}", self.check.name(), self.subject, self.region.as_ref().map_or("", Region::name))
    }
}
