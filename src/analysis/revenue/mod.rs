//! What consumers pay, set beside what it costs to serve them.

pub(super) mod charges;
pub(super) mod margin;
pub(super) mod months;
pub(super) mod summary;
