//! One description of each Snowflake view: its SQL, its columns, and how a row becomes a fact.
//!
//! `collect`, `import` and `doctor` all work from these, so they cannot come to read a view differently.

mod access;
mod apps;
mod billing;
mod consumption;
mod events;
mod plans;
mod rate_sheet;
mod refresh;
mod registry;
mod reshares;
mod revenue;
mod spec;
mod storage;
mod telemetry;

pub(crate) use access::AccessColumn;
pub(crate) use registry::{known_column, recognise, spec};
pub(crate) use spec::{Cells, Grain, MOST_COLUMNS, ViewSpec};
