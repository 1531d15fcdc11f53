//! `/export/TABLE.FORMAT`: the tables of `export`, with filters for Grafana.

use std::io::{self, Seek};
use std::sync::Arc;

use axum::extract::{Path, Query, State};
use axum::http::{HeaderMap, StatusCode, header};
use axum::response::{IntoResponse, Response};
use chrono::{DateTime, NaiveDate, Utc};
use clap::ValueEnum;
use tokio::io::AsyncRead;

use super::csv::BYTE_ORDER_MARK;
use super::error::{HttpError, blocking};
use super::page::is_from_browser;
use super::state::ServerState;
use crate::export::{ExportTable, Filter, Format};
use crate::support::error::{Error, Result};

pub(super) async fn table(
    State(state): State<Arc<ServerState>>,
    Path(file): Path<String>,
    Query(query): Query<Vec<(String, String)>>,
    headers: HeaderMap,
) -> Result<Response, HttpError> {
    let named = file
        .split_once('.')
        .and_then(|(table, format)| ExportTable::from_str(table, false).ok().zip(Format::from_str(format, false).ok()));
    let (table, format) = named
        .ok_or_else(|| HttpError(StatusCode::NOT_FOUND, "there is no such table; /status lists them".to_owned()))?;
    let is_for_excel = format == Format::Csv && is_from_browser(&headers);
    let has_query = !query.is_empty();
    let filter = filter_of(query)?;
    let within = filter.days()?;
    state.published()?;
    let (store, downloads) = (state.store.clone(), state.downloads.clone());
    let Some(place) = downloads.place(format!("{table:?} {has_query}")).await else {
        let message = "too many downloads of this table are under way; try again in a minute".to_owned();
        return Ok(([(header::RETRY_AFTER, "60")], HttpError(StatusCode::SERVICE_UNAVAILABLE, message)).into_response());
    };
    let turn = match table.is_daily() || table == ExportTable::Renewals {
        true => downloads.turn_to_compute().await,
        false => state.turn().await,
    };
    let published = match table {
        ExportTable::Notes => blocking(move || Ok(state.latest())).await??,
        // The snapshot's tables are served even while the store cannot be read.
        _ => state.published()?,
    };
    let write = move |out: &mut dyn io::Write| {
        out.write_all(if is_for_excel { BYTE_ORDER_MARK } else { b"" })?;
        table.write(&published.analysis(), within, &mut filter.sink(table, format.sink(out)))
    };
    // A table is finished before any of it is sent, so an error is never a short table with status 200.
    let finish = move || {
        let _turn = turn;
        let (export, length): (Box<dyn AsyncRead + Unpin + Send>, u64) =
            match table.is_daily().then(|| store.scratch_file().ok()).flatten() {
                Some(mut file) => {
                    write(&mut file)?;
                    let length = file.stream_position()?;
                    file.rewind()?;
                    (Box::new(tokio::fs::File::from_std(file)), length)
                }
                None => {
                    let mut bytes = Vec::new();
                    write(&mut bytes)?;
                    let length = bytes.len() as u64;
                    (Box::new(io::Cursor::new(bytes)), length)
                }
            };
        Ok((export, length, place))
    };
    let (export, length, place) = blocking(finish).await?;
    let headers =
        [(header::CONTENT_TYPE, content_type(format).to_owned()), (header::CONTENT_LENGTH, length.to_string())];
    Ok((headers, downloads.send(export, place)).into_response())
}

/// `from` and `to` are days, and any other key is a column.
fn filter_of(query: Vec<(String, String)>) -> Result<Filter> {
    let mut filter = Filter::default();
    for (key, value) in query {
        match key.as_str() {
            "from" => filter.from = Some(day(&value)?),
            "to" => filter.to = Some(day(&value)?),
            // Grafana sends this for a variable's "All".
            _ if value == ".*" => {}
            _ => filter.values.push((key, value)),
        }
    }
    Ok(filter)
}

/// A date, or an instant as Grafana gives one. Each way to write one in digits has a length of its own.
fn day(text: &str) -> Result<NaiveDate> {
    let day = match (text.parse::<i64>(), text.len()) {
        (Ok(_), 8) => NaiveDate::parse_from_str(text, "%Y%m%d").ok(),
        (Ok(seconds), 10) => DateTime::from_timestamp(seconds, 0).map(|instant| instant.date_naive()),
        (Ok(millis), 12..=14) | (Ok(millis @ 0), _) => {
            DateTime::from_timestamp_millis(millis).map(|instant| instant.date_naive())
        }
        (Ok(_), _) => None,
        (Err(_), _) => text.parse().ok().or_else(|| Some(text.parse::<DateTime<Utc>>().ok()?.date_naive())),
    };
    day.ok_or_else(|| {
        Error::usage(format!("{text:?} is not a date such as 2026-03-16, a timestamp or Unix milliseconds"))
    })
}

fn content_type(format: Format) -> &'static str {
    match format {
        Format::Csv => "text/csv; charset=utf-8",
        Format::Json => "application/json",
        Format::Parquet => "application/vnd.apache.parquet",
    }
}
