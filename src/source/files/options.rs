//! What the user said about the files of an import.

use chrono::NaiveDate;

use crate::domain::{DateOrder, DecimalMark};

#[derive(Clone, Debug, Default)]
pub struct ImportOptions {
    pub today: NaiveDate,
    /// Whether the files are complete up to `today`, and not merely up to their newest row.
    pub through_today: bool,
    pub replace: bool,
    pub assume_quiet: bool,
    /// The column names of files that have no header.
    pub columns: Vec<String>,
    pub date_order: Option<DateOrder>,
    pub decimal_mark: Option<DecimalMark>,
    pub accept_rounded: bool,
    /// Takes a file that has exactly as many rows as a sheet of Excel holds.
    pub accept_truncated: bool,
    /// The zone in which timestamps are turned into dates.
    pub timezone: Option<chrono_tz::Tz>,
    /// The encoding of the text files, in place of the one that is detected.
    pub encoding: Option<&'static encoding_rs::Encoding>,
}
