//! A reason to contact a consumer, with its evidence, and the inputs of the rules that find one.

use chrono::NaiveDate;

use super::evidence::{Evidence, RecoveryEvidence, Trial};
use crate::analysis::context::entities::EntityIndex;
use crate::analysis::usage::history::UsageHistory;
use crate::analysis::usage::population::StatusDetail;
use crate::domain::{Access, Coverage, SignalKey, SignalKind, Status, shifted};
use crate::roster::Customer;

/// A cancellation, a dropped product or a fall in volume is the new normal after this long, unless a contract lasts.
pub(super) const OPEN_DAYS: i64 = 180;
/// A renewal is near for so many days before its date, and overdue for as many after. An older date is a stale one.
pub const RENEWAL_DAYS: i64 = 90;
/// Growth is news for this long.
pub(super) const GROWTH_DAYS: i64 = 60;

#[derive(Clone, Debug, PartialEq)]
pub struct Signal {
    pub kind: SignalKind,
    pub subject: Subject,
    /// `None` for one who never queried and has no start date. A replay does not date a decline either.
    pub since: Option<NaiveDate>,
    pub evidence: Evidence,
    /// A prospect has nothing to lose, so none of their signals is a risk.
    pub is_of_prospect: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Subject {
    pub consumer: String,
    /// `None` if it is about the whole consumer.
    pub product: Option<String>,
}

/// A signal that has ended well, which is told to whoever heard of it.
#[derive(Clone, Debug, PartialEq)]
pub struct Recovery {
    pub kind: SignalKind,
    pub subject: Subject,
    pub since: NaiveDate,
    pub evidence: RecoveryEvidence,
}

/// What a rule found.
pub(super) enum Detected {
    Open(Signal),
    Recovered(Recovery),
}

impl Signal {
    pub fn new(subject: Subject, since: Option<NaiveDate>, evidence: Evidence) -> Self {
        Self { kind: evidence.kind(), subject, since, evidence, is_of_prospect: false }
    }

    pub fn product(&self) -> Option<&str> {
        self.subject.product.as_deref()
    }

    pub fn key(&self) -> SignalKey {
        SignalKey { kind: self.kind, product: self.subject.product.clone(), since: self.since }
    }

    /// Whether it may lose the customer. One who lets the trial of a further product end is still a customer.
    pub fn is_risk(&self) -> bool {
        self.kind.is_risk()
            && !self.is_of_prospect
            && !matches!(self.evidence, Evidence::TrialEnding(Trial { uses_another_product: true, .. }))
    }

    /// The kind among a consumer's signals that says the same as this one, and more.
    pub fn covered_in(&self, all: &[Self]) -> Option<SignalKind> {
        self.kind.covered_by().iter().copied().find(|cover| all.iter().any(|other| other.kind == *cover))
    }

    /// If it rests on missing queries, the last day before they went missing. An incident can hold such a signal.
    pub fn silent_after(&self) -> Option<NaiveDate> {
        match &self.evidence {
            Evidence::Dormant(assessment) | Evidence::Declining(assessment) => Some(assessment.last_seen),
            // A weekday team's last day at the old level may be the Friday before.
            Evidence::VolumeDrop(change) => Some(shifted(change.since, -3)),
            Evidence::ProductDropped(dropped) => dropped.silence.map(|silence| silence.last_seen),
            Evidence::AccountStopped(stopped) => stopped.accounts.iter().map(|account| account.silence.last_seen).max(),
            Evidence::Cancelled(_)
            | Evidence::NotRenewing(_)
            | Evidence::Requested(_)
            | Evidence::RenewalDue(_)
            | Evidence::Lead(_)
            | Evidence::Uninstalled
            | Evidence::NeverActivated
            | Evidence::TrialEnding(_)
            | Evidence::Moved(_)
            | Evidence::VolumeRise(_)
            | Evidence::ProductTakenUp(_) => None,
        }
    }
}

impl Detected {
    pub fn open(subject: Subject, since: NaiveDate, evidence: Evidence) -> Self {
        Self::Open(Signal::new(subject, Some(since), evidence))
    }

    pub fn kind(&self) -> SignalKind {
        match self {
            Self::Open(signal) => signal.kind,
            Self::Recovered(recovery) => recovery.kind,
        }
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
    /// What the roster says of the consumer who is being judged.
    pub customer: Option<&'a Customer>,
}

impl JudgedDay<'_> {
    /// Whether a risk that began on a day, and whose cause lasts, is still open. It is until the renewal that follows
    /// has passed. Only a later renewal date would show that, so one that is more than a year on counts for a year.
    pub(super) fn keeps_open(&self, since: NaiveDate) -> bool {
        let a_year_on = shifted(since, 366);
        let contract_ends = self.customer.and_then(|customer| match customer.renewal {
            Some(renewal) if renewal <= a_year_on => Some(shifted(renewal, RENEWAL_DAYS)),
            Some(_) => Some(a_year_on),
            None => customer.annual_cents.filter(|cents| *cents > 0).map(|_| a_year_on),
        });
        self.today <= shifted(since, OPEN_DAYS) || Some(self.today) <= contract_ends
    }
}

/// A consumer's use of one product, and where that stands.
#[derive(Clone, Copy)]
pub(super) struct ProductUse<'a> {
    consumer: &'a str,
    pub name: &'a str,
    pub access: Access,
    pub history: &'a UsageHistory,
    pub status_detail: &'a StatusDetail,
}

impl<'a> ProductUse<'a> {
    pub fn new(history: &'a UsageHistory, status_detail: &'a StatusDetail, entities: &'a EntityIndex<'_>) -> Self {
        Self {
            consumer: &entities.consumers[history.consumer],
            name: &entities.products[history.product.unwrap_or_default()],
            access: entities.access(history.product.unwrap_or_default()),
            history,
            status_detail,
        }
    }

    pub fn subject(&self) -> Subject {
        Subject { consumer: self.consumer.to_owned(), product: Some(self.name.to_owned()) }
    }

    pub fn recovered(&self, kind: SignalKind, since: NaiveDate, evidence: RecoveryEvidence) -> Detected {
        Detected::Recovered(Recovery { kind, subject: self.subject(), since, evidence })
    }

    pub fn is_paid(&self) -> bool {
        self.access == Access::Paid
    }

    pub fn is_in_use(&self) -> bool {
        matches!(self.status_detail.status, Status::Active | Status::Declining)
    }

    pub fn last_seen(&self) -> Option<NaiveDate> {
        self.status_detail.assessment.map(|assessment| assessment.last_seen)
    }
}
