//! What each kind of signal rests on. `present::reasons` words it.

use chrono::NaiveDate;

use super::seasons::Cycle;
use crate::analysis::dormancy::assessment::DormancyAssessment;
use crate::analysis::usage::population::StatusDetail;
use crate::domain::{AccountId, SignalKind, Status, Window};

#[derive(Clone, Debug, PartialEq)]
pub enum Evidence {
    Cancelled(Cancellation),
    /// The consumer's status says when.
    Uninstalled,
    Dormant(DormancyAssessment),
    NotRenewing(RenewalOff),
    AccountStopped(StoppedAccounts),
    VolumeDrop(VolumeChange),
    TrialEnding(Trial),
    ProductDropped(DroppedProduct),
    Declining(DormancyAssessment),
    NeverActivated,
    Requested(Request),
    /// With its date.
    RenewalDue(NaiveDate),
    Moved(Move),
    VolumeRise(VolumeChange),
    ProductTakenUp(NewProduct),
    Lead(Lead),
}

impl Evidence {
    pub fn kind(&self) -> SignalKind {
        match self {
            Self::Cancelled(_) => SignalKind::Cancelled,
            Self::Uninstalled => SignalKind::Uninstalled,
            Self::Dormant(_) => SignalKind::Dormant,
            Self::VolumeDrop(_) => SignalKind::VolumeDrop,
            Self::TrialEnding(_) => SignalKind::TrialEnding,
            Self::ProductDropped(_) => SignalKind::ProductDropped,
            Self::Declining(_) => SignalKind::Declining,
            Self::NeverActivated => SignalKind::NeverActivated,
            Self::Moved(_) => SignalKind::Moved,
            Self::NotRenewing(_) => SignalKind::NotRenewing,
            Self::AccountStopped(_) => SignalKind::AccountStopped,
            Self::Requested(_) => SignalKind::Requested,
            Self::RenewalDue(_) => SignalKind::RenewalDue,
            Self::Lead(_) => SignalKind::Lead,
            Self::VolumeRise(_) | Self::ProductTakenUp(_) => SignalKind::Expanding,
        }
    }

    /// `None` for a status that is no reason to call.
    pub(super) fn of_status(detail: &StatusDetail) -> Option<Self> {
        match detail.status {
            Status::Uninstalled => Some(Self::Uninstalled),
            Status::Dormant => detail.assessment.map(Self::Dormant),
            Status::Declining => detail.assessment.map(Self::Declining),
            Status::NeverActivated => Some(Self::NeverActivated),
            Status::Offboarded | Status::Onboarding | Status::Active => None,
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Cancellation {
    pub on: NaiveDate,
    /// Whether another of their accounts still has a purchase.
    pub another_account_pays: bool,
    pub last_query: Option<NaiveDate>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct RenewalOff {
    /// The day of the first row that shows it.
    pub on: NaiveDate,
    /// Whether an earlier row shows that it was on.
    pub was_on: bool,
    pub term_ends: Option<NaiveDate>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct StoppedAccounts {
    /// The last to stop comes first.
    pub accounts: Vec<StoppedAccount>,
    /// The names of the accounts that go on.
    pub going_on: Vec<String>,
    /// A fall in all their queries that began with it.
    pub volume: Option<VolumeChange>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct StoppedAccount {
    pub id: AccountId,
    pub name: Option<String>,
    pub silence: DormancyAssessment,
    /// Its share of the customer's queries in its last 13 weeks.
    pub share: f64,
}

/// A request for the full product, with the use of the one that it was made on.
#[derive(Clone, Debug, PartialEq)]
pub struct Request {
    pub on: NaiveDate,
    pub queries: u64,
    pub active_days: usize,
}

/// A prospect's use in the 28 days.
#[derive(Clone, Debug, PartialEq)]
pub struct Lead {
    pub products: Vec<String>,
    pub queries: u64,
    pub active_days: usize,
    /// Their place among all prospects who have queried, by those queries. 1 is the first.
    pub place: usize,
    pub prospects: usize,
}

/// Queries in a week, before a change and lately.
#[derive(Clone, Debug, PartialEq)]
pub struct VolumeChange {
    pub since: NaiveDate,
    pub usual: f64,
    /// `None` if none of the latest days was read.
    pub lately: Option<f64>,
    /// The cycle of busy and quiet times that `usual` allows for.
    pub season: Option<Cycle>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Trial {
    pub days: Window,
    pub length: TrialLength,
    pub has_ended: bool,
    pub queries: u64,
    pub active_days: usize,
    pub unread_days: u64,
    /// Whether they use a paid product that they are not merely trying.
    pub uses_another_product: bool,
}

/// How the end of a trial is known.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TrialLength {
    /// Snowflake gave it.
    Logged,
    Configured(u16),
    Assumed(u16),
}

#[derive(Clone, Debug, PartialEq)]
pub struct DroppedProduct {
    pub on: NaiveDate,
    /// `None` if it was uninstalled.
    pub silence: Option<DormancyAssessment>,
    pub still_used: Vec<String>,
    /// A fall in all their queries that began with it.
    pub volume: Option<VolumeChange>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct NewProduct {
    pub first_query: NaiveDate,
    pub beside: Vec<String>,
    pub queries: u64,
    pub active_days: usize,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Move {
    /// With its last query.
    pub from: MovedAccount,
    /// With its first query.
    pub to: MovedAccount,
}

#[derive(Clone, Debug, PartialEq)]
pub struct MovedAccount {
    pub id: AccountId,
    /// `ORGANIZATION.ACCOUNT`.
    pub name: String,
    pub day: NaiveDate,
}

/// How a signal ended well.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum RecoveryEvidence {
    Purchased(NaiveDate),
    PurchasedAgain(NaiveDate),
    /// One outside the Marketplace.
    Contract(NaiveDate),
    RenewingAgain(NaiveDate),
    AccountInUse,
    ProductInUse,
    /// Queries in a week.
    VolumeBack {
        lately: f64,
        usual: f64,
    },
    FirstQueries,
    LevelBack,
    RegularAgain,
}
