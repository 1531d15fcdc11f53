//! A signal that is no status, and the inputs of the rules that find one.

use chrono::NaiveDate;

use crate::analysis::context::entities::EntityIndex;
use crate::analysis::usage::history::UsageHistory;
use crate::analysis::usage::population::StatusDetail;
use crate::domain::{Coverage, SignalKind, Status};
use crate::support::format;

/// A cancellation, a dropped product or a fall in volume is the new normal after this long.
pub(super) const OPEN_DAYS: i64 = 180;
/// Growth is news for this long.
pub(super) const GROWTH_DAYS: i64 = 60;

/// A reason to contact a consumer, other than their status.
#[derive(Clone, Debug, PartialEq)]
pub struct Signal {
    pub kind: SignalKind,
    /// Nothing if it is about the whole consumer.
    pub product: Option<String>,
    pub since: NaiveDate,
    /// Why it is open, or how it was resolved.
    pub reason: String,
    /// It has ended well, which is told to whoever heard of it.
    pub is_resolved: bool,
    /// Whether it may lose the customer. Its kind says so, but for the trial of a further product.
    pub is_risk: bool,
    /// If it rests on missing queries, the last day before they went missing. An incident can hold such a signal.
    pub silent_after: Option<NaiveDate>,
}

impl Signal {
    pub(crate) fn open(kind: SignalKind, product: Option<&str>, since: NaiveDate, reason: String) -> Self {
        Self {
            kind,
            product: product.map(str::to_owned),
            since,
            reason,
            is_resolved: false,
            is_risk: kind.is_risk(),
            silent_after: None,
        }
    }

    pub(crate) fn resolved(kind: SignalKind, product: Option<&str>, since: NaiveDate, reason: String) -> Self {
        Self { is_resolved: true, ..Self::open(kind, product, since, reason) }
    }
}

/// The day on which signals are looked for.
#[derive(Clone, Copy)]
pub(crate) struct JudgedDay<'a> {
    pub coverage: &'a Coverage,
    pub today: NaiveDate,
    /// Rows after this have not arrived.
    pub visible: NaiveDate,
    pub settled: NaiveDate,
    /// Whoever was first seen up to this day may have been there before history began.
    pub opening_ends: NaiveDate,
}

/// A consumer's use of one product, and where that stands.
#[derive(Clone, Copy)]
pub(super) struct ProductUse<'a> {
    pub name: &'a str,
    pub history: &'a UsageHistory,
    pub status_detail: &'a StatusDetail,
}

impl<'a> ProductUse<'a> {
    pub fn new(history: &'a UsageHistory, status_detail: &'a StatusDetail, entities: &'a EntityIndex<'_>) -> Self {
        Self { name: &entities.products[history.product.unwrap_or_default()], history, status_detail }
    }

    pub fn shown(&self) -> String {
        format::one_line(self.name, 80)
    }

    pub fn is_in_use(&self) -> bool {
        matches!(self.status_detail.status, Status::Active | Status::Declining)
    }

    pub fn last_seen(&self) -> Option<NaiveDate> {
        self.status_detail.assessment.map(|assessment| assessment.last_seen)
    }
}
