//! Tells customers from prospects and paid products from free ones, and suggests which accounts are whose.

pub(super) mod access;
mod company_name;
pub(super) mod contracts;
pub(super) mod dealings;
pub(super) mod linking;
mod name_index;
pub(super) mod segments;
pub(super) mod suggestions;
