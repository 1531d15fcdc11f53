//! The daily facts: immutable Parquet files, and the manifest that says which are current.

pub(super) mod commit;
mod encode;
pub(super) mod manifest;
pub(super) mod naming;
pub(super) mod overlap;
mod ownership;
pub(super) mod parts;
pub(super) mod reader;
mod restate;
pub(super) mod served;
