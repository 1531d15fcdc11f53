//! What a description of a view consists of.

use chrono::NaiveDate;

use crate::domain::{AccountId, Region, View, yes_or_no};
use crate::facts::{ListingFacts, RegionFactRow, RowDetail, refreshed_listings};
use crate::support::error::{Context, Error, Result};

/// No view is read for more columns than this, so a row of a file needs no allocation.
pub(crate) const MOST_COLUMNS: usize = 15;

pub(crate) struct ViewSpec {
    pub view: View,
    /// Reads the days from `{first_day}` up to `{day_after}`. Its result has `USAGE_DAY` and `TOTAL_ROWS`.
    pub sql: &'static str,
    /// The columns that are read, the date first.
    pub columns: &'static [SourceColumn],
    /// A file is of this view if it has all the columns of one of these sets, and is of no view before it.
    pub recognised_by: &'static [&'static [&'static str]],
    pub grain: Grain,
}

/// What one row is about, which decides the facts that it is gathered into.
#[derive(Clone, Copy)]
pub(crate) enum Grain {
    /// One query. These are rolled up by `access.sql` in Snowflake, and by `files::access` here.
    Query,
    /// One day of a region and a group. `read` leaves the figures empty, as a file's decimal mark shows only at its end.
    Region { read: fn(NaiveDate, &dyn Cells) -> Result<RegionFactRow>, figures: [&'static str; 2] },
    /// One day of an account and a listing.
    Listing { add: fn(NaiveDate, &dyn Cells, &mut ListingFacts) -> Result<()> },
}

/// A row of a result or of a file, by the names of [`ViewSpec::columns`].
pub(crate) trait Cells {
    /// Empty for NULL.
    fn text(&self, column: &str) -> Result<String>;
    fn count(&self, column: &str) -> Result<Option<i64>>;
    /// A timestamp of `day`, in seconds since 1970.
    fn seconds(&self, column: &str, day: NaiveDate) -> Result<Option<i64>>;

    /// The same of a date or a timestamp that may be after `day`.
    fn later_seconds(&self, column: &str, day: NaiveDate) -> Result<Option<i64>> {
        self.seconds(column, day)
    }
    /// The same of the start or the end of a term, which may be years from `day`. `None` if a file's date could be
    /// in either of two months.
    fn term_seconds(&self, column: &str, day: NaiveDate) -> Result<Option<i64>> {
        self.seconds(column, day)
    }
    fn flag(&self, column: &str) -> Result<Option<bool>> {
        match self.text(column)?.as_str() {
            "" => Ok(None),
            text => yes_or_no(text)
                .map(Some)
                .ok_or_else(|| Error::new(format!("{text:?} is not true or false")).within(column)),
        }
    }
}

#[derive(Clone, Copy)]
pub(crate) struct SourceColumn {
    pub name: &'static str,
    /// What old exports call it.
    other_names: &'static [&'static str],
    /// Whether a file must have it.
    pub is_required: bool,
    /// Whether `NA` in it is a name, and not R's NULL.
    pub has_short_names: bool,
    /// Whether it is read only to tell a row from a repeat of another, and is not stored.
    is_detail: bool,
}

pub(super) const fn optional(name: &'static str) -> SourceColumn {
    SourceColumn { name, other_names: &[], is_required: false, has_short_names: false, is_detail: false }
}

pub(super) const fn detail(name: &'static str) -> SourceColumn {
    SourceColumn { is_detail: true, ..optional(name) }
}

pub(super) const fn required(name: &'static str) -> SourceColumn {
    SourceColumn { is_required: true, ..optional(name) }
}

pub(super) const SNOWFLAKE_REGION: SourceColumn = required("SNOWFLAKE_REGION").or(&["CLOUD_REGION", "REGION"]);

impl SourceColumn {
    pub(super) const fn or(self, other_names: &'static [&'static str]) -> Self {
        Self { other_names, ..self }
    }

    pub(super) const fn of_short_names(self) -> Self {
        Self { has_short_names: true, ..self }
    }

    /// The present name first.
    pub fn names(&self) -> impl Iterator<Item = &'static str> + use<> {
        [self.name].into_iter().chain(self.other_names.iter().copied())
    }
}

impl ViewSpec {
    /// What a row of `day` holds in the columns that are not stored.
    pub fn detail_of(&self, day: NaiveDate, cells: &dyn Cells) -> Result<RowDetail> {
        let columns = self.columns.iter().filter(|column| column.is_detail);
        let texts: Vec<String> = columns.map(|column| cells.text(column.name)).collect::<Result<_>>()?;
        let reported = self.position("REPORT_DATE").and_then(|_| cells.later_seconds("REPORT_DATE", day).ok()?);
        Ok(RowDetail::new(&texts, reported))
    }

    /// The index among `columns` of a column with exactly this name, and how old a name for it that is.
    pub fn position(&self, name: &str) -> Option<(usize, usize)> {
        self.columns
            .iter()
            .enumerate()
            .find_map(|(index, column)| Some((index, column.names().position(|known| known == name)?)))
    }
}

pub(super) fn region_of(cells: &dyn Cells) -> Result<Region> {
    Ok(Region::new(&cells.text("REGION_GROUP")?, &cells.text("SNOWFLAKE_REGION")?))
}

pub(super) fn account_of(cells: &dyn Cells) -> Result<AccountId> {
    Ok(AccountId::new(&region_of(cells)?, &cells.text("CONSUMER_ACCOUNT_LOCATOR")?))
}

pub(super) fn listings_of(cells: &dyn Cells) -> Result<String> {
    Ok(refreshed_listings(&cells.text("LISTINGS")?).context(|| "LISTINGS")?.as_str().to_owned())
}

/// A whole number without the marks that pandas or a spreadsheet gave it, so that `1204.0` and `1,204` are `1204`.
pub(super) fn plain_id(id: String) -> String {
    let whole = [".0", ",0", ".00", ",00"].iter().find_map(|zero| id.strip_suffix(zero)).unwrap_or(&id);
    let digits = whole.replace([',', '.', '\'', ' ', '\u{a0}', '\u{202f}'], "");
    if digits.bytes().all(|byte| byte.is_ascii_digit()) { digits } else { id }
}
