//! History, kept beyond Snowflake's year.
//!
//! Facts live in immutable Parquet files, one for each provider, table and month. A SQLite manifest names the
//! current files with their checksums, and the days that were read. Its commit is the only commit
//! point: a crash before it leaves the old store, plus stray files that a later commit removes.

mod backup;
mod caches;
mod database;
mod difference;
mod erase;
mod facts;
mod folder;
mod locks;
mod merge;
mod migrations;
mod providers;
mod restore;
mod state;
mod traces;

pub(crate) use backup::is_backup;
pub(crate) use caches::{Fingerprint, OpenSignals};
pub use facts::commit::{Commit, Origin, PutOutcome};
pub use facts::reader::Reader;
pub(crate) use facts::served::ServedFacts;
pub use folder::Store;
pub use locks::Lock;
pub(crate) use merge::{MergeSteps, Merged};
pub use restore::{Restored, Undo};
pub use state::alert_state::{
    AlertState, Episode, Incident, JudgedCustomer, JudgedSettings, Told, ToldKind, ToldLog, UsualUse,
};
pub(crate) use state::budgets::MonthBudgets;
pub use state::events::{Event, EventKind};
pub use state::journal::{CollectionRecord, IssuedReport, JobRecord, Journal, Revision};
pub(crate) use state::outbox::WaitingMessage;
pub(crate) use traces::{Mention, Redactor, Trace, Traces};
