//! `forget`: erases a consumer from the store, and keeps them out of it.

mod names;
mod redact;
mod run;
mod subject;
mod words;

pub(crate) use run::{Erasure, erase_from};
