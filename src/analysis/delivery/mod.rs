//! Checks the last inventory of listings, shares and objects for faults on the provider's side, so that a
//! broken share is not taken for a consumer who left.
//!
//! A check passes only on what was seen. Wherever the inventory has a gap, each check that could have
//! failed behind it is not checked.

mod context;
mod draft;
mod dynamic_tables;
pub(super) mod evidence;
pub(super) mod finding;
pub(super) mod impact;
mod installs;
mod object_names;
pub(super) mod readers;
pub(super) mod refreshes;
mod removed_objects;
mod streams;
pub(super) mod summary;
mod targets;
mod unused_objects;
