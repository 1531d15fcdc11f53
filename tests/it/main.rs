//! Drives the real binary. One test program, as each takes a while to link.

#![allow(clippy::unwrap_used, clippy::expect_used, reason = "a test fails by panicking")]
#![allow(clippy::too_many_lines, reason = "a table of cases is best read whole")]

mod alerts;
mod amounts;
mod analysis;
mod backup;
mod browser;
mod channels;
mod collect;
mod console;
mod contracts;
mod cost;
mod crm_exports;
mod crm_statuses;
mod daemon;
mod delivery;
mod delivery_outputs;
mod dormancy;
mod equivalence;
mod example;
mod export;
mod export_forms;
mod floors;
mod forget;
mod guides;
mod identity;
mod import;
mod large_files;
mod linking;
mod live_account;
#[cfg(all(target_os = "linux", target_env = "gnu"))]
mod machine;
mod mail_failures;
mod margin;
mod merge;
mod migrations;
mod monitoring;
mod open_signals;
mod outbox;
mod overwriting;
mod partial_facts;
mod periods;
mod providers;
mod publish;
mod renewals;
mod report;
mod revenue_by_the_day;
mod rhythms;
mod roster;
mod roster_history;
mod segments;
mod setup;
mod sign_in;
mod signals;
mod silence_causes;
mod snowflake_behaviour;
mod stalls;
mod store;
mod support;
mod triage;
mod wide;
mod worklist;
