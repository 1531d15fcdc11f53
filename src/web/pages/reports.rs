//! The weekly report as it is now, as it was issued, and as one customer may see it.

use askama::Template;
use axum::extract::Path;
use axum::response::{Html, IntoResponse, Redirect, Response};
use chrono::NaiveDate;
use itertools::Itertools;

use crate::analysis::Snapshot;
use crate::domain::CalendarPeriod;
use crate::present::customer::CustomerView;
use crate::report::{self, Grid, GridCell};
use crate::support::error::{Error, Result};
use crate::support::format::date;
use crate::web::error::HttpError;
use crate::web::page::{Layout, PageRequest, html};
use crate::web::query::Pager;

#[derive(Template)]
#[template(path = "console/reports.html")]
struct ReportsPage {
    layout: Layout,
    issued: Grid,
    pager: Pager,
}

pub(in crate::web) async fn list(request: PageRequest) -> Response {
    request
        .answer(|request| {
            let (issued, pager) = request.parameters.page_of(request.state.store.journal()?.reports()?);
            let issued = Grid::all(&[("Issued on", ""), ("Week ending", "")], issued, |report| {
                vec![
                    GridCell::link(&date(report.issued_on), "", format!("reports/{}", report.issued_on)),
                    GridCell::Text(date(report.settled)),
                ]
            });
            html(&ReportsPage { layout: request.layout("Reports"), issued, pager })
        })
        .await
}

/// Whoever asks for part of a report may pass the answer on to a customer, so must never get the whole.
fn refuse_filters<'a>(mut keys: impl Iterator<Item = &'a str>, how: &str) -> Result<()> {
    const FILTERS: [&str; 9] =
        ["consumer", "customer", "owner", "product", "region", "status", "from", "to", "provider"];
    match keys.find(|key| FILTERS.contains(&key.to_lowercase().as_str())) {
        Some(key) => Err(Error::usage(format!("this report cannot be filtered by {key}; {how}"))),
        None => Ok(()),
    }
}

/// The way back to the console and on to other reports. It brings its own style, as an old report has none for it.
#[derive(Template)]
#[template(path = "console/report_bar.html")]
struct ReportBar<'a> {
    root: &'a str,
    earlier: Option<NaiveDate>,
    later: Option<NaiveDate>,
}

impl ReportBar<'_> {
    fn above(&self, report: &str) -> Result<Html<String>, HttpError> {
        Ok(Html(report.replacen("<body>", &format!("<body>{}", html(self)?.0), 1)))
    }
}

pub(in crate::web) async fn latest(request: PageRequest) -> Response {
    request
        .answer(|request| {
            let mut keys = request.parameters.keys().collect_vec();
            keys.iter().position(|key| *key == "consumer").map(|first| keys.remove(first));
            refuse_filters(keys.into_iter(), "it takes only one ?consumer=ID")?;
            if let Some(period) = request.parameters.get("period") {
                let period: CalendarPeriod =
                    CalendarPeriod::parse(period, request.published()?.inputs.config.report.fiscal_year_start)
                        .map_err(Error::usage)?;
                refuse_filters(request.parameters.keys(), "a period's report is about everyone")?;
                return Ok(Redirect::to(&format!("periods/{period}")).into_response());
            }
            let published = request.published()?;
            let Some(wanted) = request.parameters.given("consumer") else {
                if !request.is_from_browser {
                    return Ok(Html(published.report()?.clone()).into_response());
                }
                let earlier = request
                    .state
                    .store
                    .journal()
                    .and_then(|journal| journal.reports())
                    .ok()
                    .and_then(|issued| Some(issued.first()?.issued_on));

                return Ok(ReportBar { root: &request.root, earlier, later: None }
                    .above(&String::from_utf8_lossy(published.linked_report()?))?
                    .into_response());
            };
            let Snapshot { consumers, today, company, .. } = &published.snapshot;
            let view = CustomerView::of(wanted, consumers, &published.year, *today)
                .ok_or_else(|| HttpError::not_found("no consumer has that id"))?;
            Ok(Html(report::render_for_customer(&view, company.as_deref())?).into_response())
        })
        .await
}

pub(in crate::web) async fn issued(request: PageRequest, Path(day): Path<String>) -> Response {
    request
        .answer(move |request| {
            refuse_filters(request.parameters.keys(), "/report?consumer=ID gives one consumer's page")?;
            let missing = || HttpError::not_found("no report was issued on that day");
            let (day, journal): (NaiveDate, _) =
                (day.trim_end_matches(".html").parse().map_err(|_| missing())?, request.state.store.journal()?);
            let (report, days) = (
                journal.report(day)?.ok_or_else(missing)?,
                journal.reports()?.into_iter().map(|issued| issued.issued_on),
            );
            let bar = ReportBar {
                root: &request.root,
                earlier: days.clone().filter(|other| *other < day).max(),
                later: days.filter(|other| *other > day).min(),
            };
            match request.is_from_browser || bar.earlier.or(bar.later).is_some() {
                true => bar.above(&report),
                false => Ok(Html(report)),
            }
        })
        .await
}
