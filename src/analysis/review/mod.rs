//! A month or a quarter, against the one before.

pub(super) mod since_sent;
pub(super) mod summary;
pub(super) mod usage;
