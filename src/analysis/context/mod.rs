//! What every part of the analysis starts from: the settings, who and what the facts name, and how far they were read.

pub(super) mod charges;
pub(super) mod consumer_windows;
pub(super) mod data_window;
pub(super) mod entities;
pub(super) mod inputs;
pub(super) mod keys;
pub(super) mod segments;
pub(super) mod tally;
pub(super) mod titles;
pub(super) mod visits;
pub(super) mod warnings;
