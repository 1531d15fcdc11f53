//! Reads exports of the views, in bounded memory, and rolls them up as Snowflake would.
//!
//! All files of one import are one read, and nothing is stored until every one of them has been read
//! whole. A form that could mean two things is an error that names the flag that settles it.

mod access;
mod blocks;
mod budget;
mod cells;
mod count;
mod days;
mod delimited;
mod json;
mod layout;
mod open;
mod options;
mod pages;
mod parquet;
mod read;
mod read_ahead;
mod region;
mod rows;
mod slice;
mod spill;

pub(crate) use open::files_under;
pub use options::ImportOptions;
pub(crate) use read::FilesRead;
pub(crate) use rows::ViewTotals;
