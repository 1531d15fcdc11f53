//! The daemon's HTTP side: the console, the tables and the metrics.
//!
//! It reads the latest snapshot and the store, and never reaches Snowflake.

mod access;
mod caches;
mod connections;
mod csv;
mod days;
mod downloads;
mod error;
mod figure_filters;
mod index;
mod list_row;
mod on_demand;
mod page;
mod pages;
mod published;
mod query;
mod router;
mod selection;
mod state;
mod tables;

pub(crate) use published::Published;
pub(crate) use router::Server;
pub(crate) use state::ServerState;
