//! The reasons to contact a consumer.

use serde::{Deserialize, Serialize};
use strum::{EnumString, IntoStaticStr, VariantArray};

/// The gravest comes first. The names are stored, exported and sent to webhooks.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Serialize,
    Deserialize,
    EnumString,
    IntoStaticStr,
    VariantArray,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum SignalKind {
    Cancelled,
    Uninstalled,
    Dormant,
    /// The renewal of a paid listing was turned off.
    NotRenewing,
    /// One account of a customer is dormant, while another goes on.
    AccountStopped,
    /// Far fewer queries, on about as many days.
    VolumeDrop,
    TrialEnding,
    ProductDropped,
    /// Far fewer active days, or distinct users.
    Declining,
    NeverActivated,
    Requested,
    RenewalDue,
    Moved,
    Expanding,
    Lead,
}

/// What the other rules need to know of a kind.
struct Traits {
    gravity: Gravity,
    basis: Basis,
    /// Whether it is a consumer's status too. A consumer has one of these at a time.
    is_status: bool,
    /// The kinds that say the same and more, so that this one is not shown beside them.
    covered_by: &'static [SignalKind],
}

#[derive(PartialEq, Eq)]
enum Gravity {
    /// Use or payment has ended.
    Ended,
    /// It may lose the customer.
    Risk,
    NoRisk,
}

/// What a signal is told from.
#[derive(PartialEq, Eq)]
enum Basis {
    /// A fault of the provider's could be to blame for these.
    MissingQueries,
    /// Something that the consumer did, or a date of theirs.
    Action,
}

impl SignalKind {
    pub const ALL: &[Self] = Self::VARIANTS;

    fn traits(self) -> Traits {
        use Basis::*;
        use Gravity::*;
        let (gravity, basis, is_status, covered_by): (_, _, _, &[_]) = match self {
            Self::Cancelled => (Ended, Action, false, &[]),
            Self::Uninstalled => (Ended, Action, true, &[Self::Moved]),
            Self::Dormant => (Ended, MissingQueries, true, &[Self::Moved]),
            Self::NotRenewing => (Risk, Action, false, &[]),
            Self::AccountStopped => (Risk, MissingQueries, false, &[]),
            Self::VolumeDrop => (Risk, MissingQueries, false, &[]),
            Self::TrialEnding => (Risk, Action, false, &[]),
            Self::ProductDropped => (Risk, MissingQueries, false, &[]),
            Self::Declining => (Risk, MissingQueries, true, &[Self::VolumeDrop, Self::AccountStopped]),
            Self::NeverActivated => (Risk, MissingQueries, true, &[]),
            Self::Lead => (NoRisk, Action, false, &[Self::Requested]),
            Self::Requested | Self::RenewalDue | Self::Moved | Self::Expanding => (NoRisk, Action, false, &[]),
        };
        Traits { gravity, basis, is_status, covered_by }
    }

    pub fn name(self) -> &'static str {
        self.into()
    }

    pub fn is_status(self) -> bool {
        self.traits().is_status
    }

    pub fn covered_by(self) -> &'static [Self] {
        self.traits().covered_by
    }

    /// Whether it may lose the customer.
    pub fn is_risk(self) -> bool {
        self.traits().gravity != Gravity::NoRisk
    }

    /// Whether a prospect can have it.
    pub fn is_for_prospects(self) -> bool {
        matches!(self, Self::Lead | Self::Requested | Self::TrialEnding | Self::NeverActivated)
    }

    /// Whether use or payment has ended.
    pub fn is_grave(self) -> bool {
        self.traits().gravity == Gravity::Ended
    }

    /// Whether it is told from missing queries, for which a fault of the provider's could be to blame.
    pub fn may_be_our_fault(self) -> bool {
        self.traits().basis == Basis::MissingQueries
    }

    /// Whether the consumer ended something themselves. Snowflake records that as an event.
    pub fn is_notice_to_leave(self) -> bool {
        self.is_grave() && !self.may_be_our_fault()
    }
}
