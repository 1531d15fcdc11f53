//! The reasons to contact a consumer: finding them, ranking them, and the form in which alerts are decided on them.
//!
//! Some are statuses. The others have a rule each, which sees only what had arrived by the day that it judges,
//! so `backtest` replays exactly what `notify` would have said.

mod accounts;
pub(super) mod alert_input;
pub(super) mod detector;
pub(super) mod evidence;
mod leads;
mod moves;
pub(super) mod outages;
mod products;
mod purchases;
pub(super) mod ranking;
pub(super) mod renewals;
pub(super) mod replay;
pub(super) mod seasons;
pub(super) mod signal;
mod usual_week;
mod volume;
