//! Tells each owner what changed: early, once, and almost never wrongly.
//!
//! The analysis finds and ranks the signals. [`decide`] says which of them are news: `status_episode` for the four
//! that are statuses, and `signal_episode` for the others. It is pure, and names its reason for every consumer, so
//! `notify`, `explain` and `backtest` all ask it. `compose` and `entry` then word a digest for each of the `routes`,
//! where `dormant` reads "Gone quiet". `app::notify` saves the digests with the new state, and sends them afterwards.

pub mod backtest;
mod baseline;
mod compose;
mod cost;
mod decide;
mod decision;
mod delivery;
mod entry;
mod incidents;
mod readdress;
mod routes;
mod run;
mod signal_episode;
mod state;
mod status_episode;

pub use decide::decide;
pub use readdress::readdress;
pub use routes::Routes;
pub(crate) use run::AlertRun;
pub use state::AlertState;
