//! What is decided about one signal.

use chrono::NaiveDate;

use crate::analysis::RecoveryEvidence;
use crate::domain::{OutageScope, SignalKind};

/// The decision on one of a consumer's signals or episodes.
#[derive(Clone, Debug, PartialEq)]
pub struct Decided {
    pub kind: SignalKind,
    pub product: Option<String>,
    pub decision: Decision,
    /// If it began as many others stopped: who they are, and the last day on which any of them was seen.
    pub outage: Option<(OutageScope, NaiveDate)>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Decision {
    Alert,
    Remind,
    /// The end of a signal that was told.
    Recover(RecoveryEvidence),
    Wait(SuppressionReason),
}

/// Why nothing is sent.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SuppressionReason {
    NoTrouble,
    Offboarded,
    Removed,
    Internal,
    NotSelected,
    Stale,
    AlreadyTold(NaiveDate),
    /// This other signal says the same, and more.
    CoveredBy(SignalKind),
    Recovering,
    JustRecovered,
    NotYetDormant,
    Grace(NaiveDate),
    Snoozed(NaiveDate),
    Held(NaiveDate),
    NoRecipient,
}
