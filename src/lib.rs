//! Who uses your Snowflake listings, who has gone quiet, and what each region costs.
//!
//! The modules stand on floors, and none imports from a floor above its own:
//!
//! | Floor | Modules |
//! |---|---|
//! | Ways in | `cli`, `daemon`, `web` |
//! | Use cases | `app` |
//! | Outputs | [`report`], [`export`], [`metrics`], `publish`, `notify` |
//! | Words | `present` |
//! | Decisions | `alerts` |
//! | Analysis | [`analysis`] |
//! | Inputs | [`source`], [`store`] |
//! | Ground | `snowflake`, [`config`], [`roster`], [`facts`], [`domain`], `support` |
//!
//! The command line is the interface to build on. The Rust items are public only for the benchmarks and the tests, and
//! change freely.

mod alerts;
pub mod analysis;
mod app;
mod cli;
pub mod config;
mod daemon;
pub mod domain;
pub mod export;
pub mod facts;
pub mod metrics;
mod notify;
mod present;
mod publish;
pub mod report;
pub mod roster;
mod snowflake;
pub mod source;
pub mod store;
mod support;
mod web;

pub use cli::main;
pub use support::error;
