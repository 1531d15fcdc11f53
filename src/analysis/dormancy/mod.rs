//! Whether one consumer's silence is unusual: by their own rhythm, the days off that they share with their peers,
//! and how the provider's past silences ended. These rules walk one consumer's days, so they are plain Rust.
//!
//! Start at `DormancyRule::assess`. `usage::population` turns its answer into a status.

pub(super) mod assessment;
pub(super) mod calendar;
pub(super) mod decline;
pub(super) mod evidence;
mod holidays;
pub(super) mod limit;
mod pauses;
mod regions;
pub(super) mod rhythm;
pub(super) mod rule;
mod silence;
pub(super) mod trade_off;
