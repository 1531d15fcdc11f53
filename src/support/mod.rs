//! What every floor needs, and what is about no Snowflake view: errors, logs, the clock, files and formatting.

pub(crate) mod clock;
pub(crate) mod csv_rows;
pub mod error;
pub(crate) mod files;
pub(crate) mod format;
pub(crate) mod interner;
pub(crate) mod logging;
pub(crate) mod memory;
pub(crate) mod process;
pub(crate) mod progress;
pub(crate) mod spelling;
pub(crate) mod stdout;
pub(crate) mod text;
pub(crate) mod threads;
pub(crate) mod unix_signals;
