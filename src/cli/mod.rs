//! The commands. Data goes to standard output, and logs and progress to standard error.
//!
//! Exit status 0 is success, 1 failure, and 2 a wrong call or config.

mod act;
mod alerts;
mod args;
mod backup;
mod demo;
mod edit;
mod explain;
mod explain_object;
mod forget;
mod init;
mod output;
mod provider;
mod read;
mod restate;
mod run;
mod trade_off;

pub use run::main;
