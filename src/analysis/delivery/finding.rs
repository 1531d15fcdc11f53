//! The result of one check on one object, listing or account.

use std::collections::BTreeSet;

use chrono::{DateTime, SecondsFormat, Utc};
use itertools::Itertools;

use crate::analysis::consumers::list::Consumers;
use crate::analysis::context::entities::EntityIndex;
use crate::domain::{Check, Region, Status};
use crate::facts::inventory::{Gap, Observed};

#[derive(Clone, Debug, PartialEq)]
pub struct DeliveryCheckRow {
    /// One of the [checks](delivery.md#the-checks).
    pub check: Check,
    /// `fail`, `not_checked` or `pass`.
    pub result: CheckOutcome,
    /// The object, listing or account that was checked.
    pub subject: String,
    /// The region, for a check of one region.
    pub region: Option<String>,
    /// The products concerned.
    pub product: Option<String>,
    /// The global names of the listings concerned.
    pub listings: Option<String>,
    /// What was seen, or why nothing was.
    pub evidence: String,
    /// Whether a failure of this check keeps data from consumers.
    pub stops_delivery: bool,
    /// How many consumers a failure affects. Null for another result, or if usage was never read.
    pub consumers_affected: Option<u64>,
    /// Their ids, as in `consumers`.
    pub consumers: Option<String>,
    /// For a person to run: the remedy of a failure, or the grant that a check lacks.
    pub sql: Option<String>,
    /// Text to send to the consumers.
    pub message: Option<String>,
    /// When the checks ran, by Snowflake's clock.
    pub checked_at: Option<String>,
    /// With several providers, the one whose account the subject is in. Null for the checks of the roster.
    pub provider: Option<String>,
}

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

#[derive(Clone, Debug, PartialEq)]
pub struct Finding {
    pub row: DeliveryCheckRow,
    /// Consumers' ids. Empty unless it failed.
    pub affected: BTreeSet<String>,
    /// Those of them from whom it keeps data.
    pub cut_off: BTreeSet<String>,
    pub products: BTreeSet<String>,
}

impl Finding {
    /// The same from one inventory to the next. It starts with the check's name and a space.
    pub fn key(&self) -> String {
        format!("{} {} {}", self.row.check.name(), self.row.subject, self.row.region.as_deref().unwrap_or_default())
    }
}

pub(super) enum CheckResult {
    Pass(String),
    Fail { evidence: String, sql: String, message: Option<String> },
    Unchecked(Gap),
}

impl CheckResult {
    pub fn fail(evidence: String, sql: String) -> Self {
        Self::Fail { evidence, sql, message: None }
    }

    /// For a check that gives up at the first gap.
    pub fn of(result: Observed<Self>) -> Self {
        result.unwrap_or_else(Self::Unchecked)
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
        if matches!(self.result, CheckResult::Fail { .. }) { Self { consumers: consumers(), ..self } } else { self }
    }

    pub fn finished(
        self,
        entities: &EntityIndex<'_>,
        usage: &Consumers,
        provider: Option<&str>,
        at: Option<DateTime<Utc>>,
    ) -> Finding {
        let (result, evidence, sql, message) = match self.result {
            CheckResult::Pass(evidence) => (CheckOutcome::Pass, evidence, None, None),
            CheckResult::Fail { evidence, sql, message } => (CheckOutcome::Fail, evidence, Some(sql), message),
            CheckResult::Unchecked(Gap { why, grant }) => (CheckOutcome::NotChecked, why, grant, None),
        };
        // Those who have left lose nothing, but it is they who should not be targeted.
        let has_left = |id: &String| {
            usage.by_id(id).is_some_and(|row| matches!(row.status(), Status::Offboarded | Status::Uninstalled))
        };
        let affected: BTreeSet<String> =
            self.consumers.into_iter().filter(|id| self.check == Check::NotEntitled || !has_left(id)).collect();
        let products: BTreeSet<String> =
            self.listings.iter().map(|listing| entities.product_name(listing).to_owned()).collect();
        let joined = |texts: &BTreeSet<String>| (!texts.is_empty()).then(|| texts.iter().join(", "));
        let row = DeliveryCheckRow {
            check: self.check,
            subject: self.subject,
            region: self.region.map(|region| region.name().to_owned()),
            product: joined(&products),
            listings: joined(&self.listings),
            stops_delivery: self.check.stops_delivery(),
            consumers_affected: (result == CheckOutcome::Fail && usage.data_window.is_some())
                .then_some(affected.len() as u64),
            consumers: joined(&affected),
            checked_at: at.map(|at| at.to_rfc3339_opts(SecondsFormat::Secs, true)),
            provider: provider.map(str::to_owned),
            result,
            evidence: provider.map(|name| format!("In provider {name}: ")).unwrap_or_default() + &evidence,
            sql,
            message,
        };
        let has_stopped = |id: &&String| {
            self.stopped.contains(*id) && usage.by_id(id).is_some_and(|row| row.status() == Status::Dormant)
        };
        let cut_off = affected.iter().filter(|id| row.stops_delivery || has_stopped(id)).cloned().collect();
        Finding { row, affected, cut_off, products }
    }
}
