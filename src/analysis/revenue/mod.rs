//! What consumers pay, set beside what it costs to serve them.

mod earned;
pub(super) mod margin;
pub(super) mod months;
mod placement;
pub(super) mod summary;
