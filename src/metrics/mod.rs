//! Prometheus metrics: the snapshot's figures, and the daemon's own.
//!
//! A recorder keeps a series for ever once it is set. So each snapshot is written to a fresh one, and
//! a consumer or region that is gone has no series. No series has a date label or a timestamp.

mod contracts;
mod cost;
mod delivery;
mod figures;
mod health;
mod names;
mod recorder;
mod signals;

pub use figures::{figures, pauses};
pub use health::{Health, Stage};
#[cfg(test)]
pub use names::ALL;
