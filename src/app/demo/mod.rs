//! An invented year of Helio, a company that shares data, written as the files that it would export.

mod consumers;
mod contracts;
mod customers;
mod europe;
mod files;
mod inventory;
mod notes;
mod prospects;
mod refreshes;
mod rows;
mod sites;

pub(crate) use files::{config, keep, write_files};
pub(crate) use inventory::inventories;
pub(crate) use notes::act_out;
