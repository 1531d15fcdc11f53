//! Where each consumer stands today: their use, their status and their open signals, and what is left to do about them.

pub(super) mod build;
pub(super) mod consumer;
pub(super) mod last_objects;
pub(super) mod list;
pub(super) mod readers;
pub(super) mod worklist;
