//! `run`: one thread does the work, a job at a time, while the server answers from its latest snapshot.
//!
//! A failure is logged, counted and tried again. The last good snapshot is served meanwhile.

mod jobs;
mod scheduler;
mod snapshots;
mod worker;

pub(crate) use worker::Daemon;
