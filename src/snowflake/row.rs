//! One row of a result.

use std::borrow::Cow;
use std::sync::Arc;

use chrono::{DateTime, FixedOffset, NaiveDateTime, Utc};
use snowflake_connector_rs::error::{PlanBuildResult, RowDecodeResult};
use snowflake_connector_rs::{ColumnType, FromRow, RowPlanContext, RowRef};

use crate::domain::date_of;
use crate::support::error::{Error, Result};

/// A row's cells as the driver protocol writes them.
pub struct Row<'a> {
    pub(super) columns: &'a [String],
    pub(super) cells: RawCells,
}

impl Row<'_> {
    pub fn get(&self, column: &str) -> Result<Option<&str>> {
        let index = self.columns.iter().position(|name| name.eq_ignore_ascii_case(column));
        let index = index.ok_or_else(|| Error::new(format!("the result has no column {column}")))?;
        Ok(self.cells.texts[index].as_deref())
    }

    pub fn text(&self, column: &str) -> Result<&str> {
        Ok(self.get(column)?.unwrap_or_default())
    }

    /// `None` for NULL, for the empty text, and for a column that this Snowflake release does not have.
    pub fn optional(&self, column: &str) -> Option<&str> {
        self.get(column).ok().flatten().map(str::trim).filter(|text| !text.is_empty())
    }

    /// Whether an optional column says yes, in any of the ways in which SHOW does.
    pub fn flag(&self, column: &str) -> Option<bool> {
        match self.optional(column)?.to_uppercase().as_str() {
            "ON" | "TRUE" | "Y" | "1" => Some(true),
            "OFF" | "FALSE" | "N" | "0" => Some(false),
            _ => None,
        }
    }

    pub fn instant(&self, column: &str) -> Result<Option<DateTime<Utc>>> {
        let parse =
            |text| instant(text).ok_or_else(|| Error::new(format!("{column} is {text:?}, which is not a time")));
        self.optional(column).map(parse).transpose()
    }

    pub fn texts(&self) -> impl Iterator<Item = &str> {
        self.cells.texts.iter().map(|cell| cell.as_deref().unwrap_or_default())
    }

    /// Each cell's text, and whether its column holds numbers. Dates and timestamps are in ISO form.
    pub fn typed_texts(&self) -> impl Iterator<Item = (Cow<'_, str>, bool)> {
        self.texts().zip(self.cells.types.iter()).map(|(text, kind)| {
            let iso = match kind {
                ColumnType::Date => text.parse().ok().map(|days| date_of(days).to_string()),
                ColumnType::TimestampNtz { .. } | ColumnType::TimestampLtz { .. } | ColumnType::TimestampTz { .. } => {
                    iso_timestamp(text)
                }
                _ => None,
            };
            (iso.map_or(text.into(), Cow::from), matches!(kind, ColumnType::Fixed { .. } | ColumnType::Real))
        })
    }

    pub fn number<T: std::str::FromStr>(&self, column: &str) -> Result<Option<T>> {
        let parse =
            |text: &str| text.parse().map_err(|_| Error::new(format!("{column} is {text:?}, which is not a number")));
        self.get(column)?.map(parse).transpose()
    }
}

pub(super) struct RawCells {
    texts: Vec<Option<String>>,
    types: Arc<[ColumnType]>,
}

impl FromRow for RawCells {
    type Plan = Arc<[ColumnType]>;

    fn build_plan(context: RowPlanContext<'_>) -> PlanBuildResult<Self::Plan> {
        Ok(context.schema().columns().iter().map(|column| column.ty().clone()).collect())
    }

    fn from_row_with_plan(row: RowRef<'_>, types: &Self::Plan) -> RowDecodeResult<Self> {
        let texts = (0..types.len()).map(|index| row.cell_at(index).ok()?.raw().map(str::to_owned)).collect();
        Ok(Self { texts, types: Arc::clone(types) })
    }
}

/// A timestamp in ISO form. The protocol sends a zone after the seconds, as its offset in minutes plus 1440.
fn iso_timestamp(text: &str) -> Option<String> {
    let minutes = text.split_once(' ').map_or(Some(1440), |(_, minutes)| minutes.parse::<i32>().ok())?;
    Some(
        instant(text)?.with_timezone(&FixedOffset::east_opt(minutes.checked_sub(1440)?.checked_mul(60)?)?).to_rfc3339(),
    )
}

/// Seconds since 1970, as the protocol sends a timestamp; or text, as some SHOW columns hold one.
fn instant(text: &str) -> Option<DateTime<Utc>> {
    let seconds = text.split(' ').next()?.parse::<f64>().ok();
    let counted = seconds.and_then(|seconds| DateTime::from_timestamp_micros((seconds * 1e6).round() as i64));
    counted
        .or_else(|| Some(DateTime::parse_from_str(text, "%F %T%.f %z").ok()?.to_utc()))
        .or_else(|| text.parse().ok())
        .or_else(|| Some(NaiveDateTime::parse_from_str(text, "%F %T%.f").ok()?.and_utc()))
}

#[cfg(test)]
mod tests {
    #[test]
    fn every_form_of_a_timestamp_is_one_instant() {
        for text in
            ["1772386200.250000000", "1772386200.250 960", "2026-03-01 09:30:00.250 -0800", "2026-03-01 17:30:00.25"]
        {
            assert_eq!(super::instant(text), "2026-03-01T17:30:00.250Z".parse().ok(), "{text}");
        }
    }
}
