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
    VolumeDrop(VolumeChange),
    TrialEnding(Trial),
    ProductDropped(DroppedProduct),
    Declining(DormancyAssessment),
    NeverActivated,
    Moved(Move),
    VolumeRise(VolumeChange),
    ProductTakenUp(NewProduct),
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
    /// Whether they use a product that they are not merely trying.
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
    /// Whether the roster has the consumer.
    pub is_customer: bool,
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
