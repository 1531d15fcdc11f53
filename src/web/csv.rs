//! A page's list as a CSV file.

use axum::http::header;
use axum::response::{IntoResponse, Response};

use super::page::PageRequest;
use crate::export::{self, Format};
use crate::present::tables::record::Record;
use crate::support::error::Result;

/// Without it, Excel garbles accents. Only a browser gets it.
pub(super) const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();

pub(super) fn download<R: Record>(
    request: &PageRequest,
    name: &str,
    rows: impl IntoIterator<Item = R>,
) -> Result<Response> {
    let mut csv = if request.is_from_browser { BYTE_ORDER_MARK.to_vec() } else { Vec::new() };
    let mut sink = Format::Csv.sink(&mut csv);
    export::listed(&mut *sink, rows)?;
    sink.finish()?;
    drop(sink);
    let attachment = (header::CONTENT_DISPOSITION, format!("attachment; filename=\"{name}.csv\""));
    Ok(([(header::CONTENT_TYPE, "text/csv; charset=utf-8".to_owned()), attachment], csv).into_response())
}
