//! Decides what is news: early, once, and almost never wrongly.
//!
//! The analysis finds the signals. Each has an `episode`, which `gates` let through or hold back. [`decide`] is pure,
//! and names its reason for every signal, so `notify`, `explain` and `backtest` all ask it. `present::message` words
//! the result.

pub mod backtest;
mod baseline;
mod changes;
pub mod cost;
mod decide;
mod decision;
pub mod delivery;
mod episode;
mod gates;
mod incidents;

pub use baseline::Baseline;
pub(crate) use changes::RULES_VERSION;
pub use decide::{Plan, decide, follow_ups, holds, why_no_signal_counts};
pub use decision::{Decided, Decision, SuppressionReason};
pub use incidents::IncidentUpdate;
