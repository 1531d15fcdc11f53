//! The use cases, one to a file. Only here do a source, the store and a channel meet.

mod alert_run;
pub(crate) mod backtest;
pub(crate) mod checklist;
pub(crate) mod collect;
pub(crate) mod collect_plan;
mod collect_probe;
pub(crate) mod collect_views;
pub(crate) mod context;
pub(crate) mod demo;
mod directory;
pub(crate) mod doctor;
pub mod edit;
pub(crate) mod find;
pub(crate) mod forget;
pub(crate) mod import;
mod import_coverage;
pub(crate) mod job;
pub(crate) mod merge;
pub(crate) mod note;
pub(crate) mod notify;
pub(crate) mod outbox;
pub(crate) mod publish;
pub(crate) mod read_summary;
pub(crate) mod records;
pub(crate) mod report;
pub(crate) mod restore;
pub(crate) mod snooze;
