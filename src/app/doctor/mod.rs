//! `doctor`: checks everything that a collection needs, and says how to fix what fails.
//!
//! A failed check stops only those that depend on it. It changes nothing.

mod account;
mod customers;
mod lists;
mod run;
mod sending;

pub(crate) use run::run;
