//! The console's pages, one to a file. They are plain HTML with forms, and have no script.
//!
//! Figures come from the last snapshot. Notes and snoozes are read from the store for each request, so an action
//! shows at once, whatever the daemon is doing.

pub(super) mod actions;
pub(super) mod consumer;
mod consumer_edits;
pub(super) mod consumers;
pub(super) mod cost;
pub(super) mod cost_days;
mod cost_history;
pub(super) mod delivery;
pub(super) mod edits;
pub(super) mod leads;
pub(super) mod links;
pub(super) mod object;
pub(super) mod objects;
pub(super) mod overview;
pub(super) mod periods;
pub(super) mod products;
pub(super) mod region;
pub(super) mod renewals;
pub(super) mod reports;
pub(super) mod restate;
pub(super) mod revenue;
pub(super) mod status;
mod weekly;
pub(super) mod worklist;
