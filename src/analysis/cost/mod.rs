//! What each region costs, who it is for, and what to do about it.

pub(super) mod attribution;
pub(super) mod budgets;
pub(super) mod check;
pub(super) mod daily;
pub(super) mod events;
mod forecast;
mod ledger;
mod provider_basis;
pub(super) mod providers;
pub(super) mod rate_sheet;
pub(super) mod readers;
mod recurring;
pub(super) mod regions;
mod run_rate;
pub(super) mod savings;
pub(super) mod showback;
pub(super) mod spend;
pub(super) mod spikes;
pub(super) mod summary;
