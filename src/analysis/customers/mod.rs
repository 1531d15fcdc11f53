//! Tells customers from prospects and paid products from free ones, and suggests which accounts are whose.

pub(super) mod access;
pub(super) mod book;
mod company_name;
pub(super) mod dealings;
pub(super) mod linking;
mod name_index;
pub(super) mod outside_contracts;
pub(super) mod renewal_use;
mod roster_history;
pub(super) mod segments;
mod subscriptions;
pub(super) mod suggestions;
