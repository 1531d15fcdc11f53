//! `/periods`: any period against the one before, as a page, as a file to pass on, and as a workbook.

use askama::Template;
use axum::body::Bytes;
use axum::extract::Path;
use axum::http::header;
use axum::response::{Html, IntoResponse, Response};
use chrono::NaiveDate;
use itertools::Itertools;

use crate::analysis::Snapshot;
use crate::domain::{CalendarPeriod, FiscalYear, PeriodLength, Window};
use crate::export;
use crate::report::{self, ReviewBody};
use crate::support::error::Error;
use crate::support::format;
use crate::web::error::HttpError;
use crate::web::page::{Layout, PageRequest, html};

#[derive(Template)]
#[template(path = "console/periods.html")]
struct PeriodPage<'a> {
    layout: Layout,
    chosen: CalendarPeriod,
    /// Each kind has the newest first. The months come first.
    choices: Vec<(&'static str, Vec<CalendarPeriod>)>,
    /// The first and the last month of the chosen one.
    ends: [CalendarPeriod; 2],
    /// The day on which each of its reports was sent, if that is known.
    sent: Vec<Option<NaiveDate>>,
    body: ReviewBody<'a>,
}

#[derive(Template)]
#[template(path = "console/empty.html")]
struct EmptyPage {
    layout: Layout,
}

/// From the first stored day to the latest settled one.
fn settled_days(snapshot: &Snapshot) -> Option<Window> {
    let views =
        snapshot.data_windows().map(|view| Window::new(view.span.first, view.settled)).filter(|days| !days.is_empty());
    views.reduce(|all, one| Window::new(all.first.min(one.first), all.last.max(one.last)))
}

/// Without a choice it is the last month that has ended, or else the present one.
pub(in crate::web) async fn chosen(request: PageRequest) -> Response {
    request
        .answer(|request| {
            let range = request.parameters.get("first").zip(request.parameters.get("last"));
            let range = range.map(|(first, last)| format!("{}..{}", first.min(last), first.max(last)));
            show(request, range.as_deref().or(request.parameters.get("period")))
        })
        .await
}

pub(in crate::web) async fn named(request: PageRequest, Path(name): Path<String>) -> Response {
    request.answer(move |request| show(request, Some(&name))).await
}

fn choices(days: Window, fiscal: FiscalYear) -> Vec<(&'static str, Vec<CalendarPeriod>)> {
    let each = |year: FiscalYear, length| {
        let periods = days.months().map(|month| year.period_of(length, month.first_day())).dedup();
        periods.collect_vec().into_iter().rev().collect_vec()
    };
    let mut choices = vec![("Months", each(fiscal, PeriodLength::Month))];
    if !fiscal.is_calendar() {
        choices.push(("Fiscal quarters", each(fiscal, PeriodLength::Quarter)));
        choices.push(("Fiscal years", each(fiscal, PeriodLength::Year)));
    }
    choices.push(("Quarters", each(FiscalYear::default(), PeriodLength::Quarter)));
    choices.push(("Years", each(FiscalYear::default(), PeriodLength::Year)));
    choices
}

fn show(request: &PageRequest, name: Option<&str>) -> Result<Response, HttpError> {
    let published = request.published()?;
    let Some(days) = settled_days(&published.snapshot) else {
        return match name {
            Some(_) => Err(HttpError::not_found("no day has been read and has settled yet")),
            None => Ok(html(&EmptyPage { layout: request.layout("Periods") })?.into_response()),
        };
    };
    let fiscal = published.inputs.config.report.fiscal_year_start;
    let choices = choices(days, fiscal);
    let named = name.map(|name| name.rsplit_once('.').filter(|(_, ending)| ending.starts_with(char::is_alphabetic)));
    let (name, ending) = named
        .flatten()
        .map_or((name, request.parameters.get("as").unwrap_or_default()), |(name, ending)| (Some(name), ending));
    let months = &choices[0].1;
    let closed = months.iter().find(|month| month.window().last <= days.last).unwrap_or(&months[0]);
    let chosen =
        name.map(|name| CalendarPeriod::parse(name, fiscal)).transpose().map_err(Error::usage)?.unwrap_or(*closed);
    let journal = request.state.store.existing_journal()?;
    if let Some(number) = request.parameters.get("sent") {
        let page =
            journal.zip(number.parse().ok()).map(|(journal, number)| journal.sent_page(&chosen.to_string(), number));
        let page = page.transpose()?.flatten().ok_or_else(|| HttpError::not_found("no such report was sent"))?;
        return Ok(Html(page).into_response());
    } else if chosen.window().clip(days).is_empty() {
        return Err(HttpError::not_found("no settled day of that period is stored"));
    }
    let review = published.review_of(chosen, request)?;
    let download = |kind: &str, bytes: Bytes| {
        let name = format!("attachment; filename=\"sharepulse-{chosen}.{ending}\"");
        ([(header::CONTENT_TYPE, kind.to_owned()), (header::CONTENT_DISPOSITION, name)], bytes).into_response()
    };
    Ok(match ending {
        "" => {
            let (layout, body) = (request.layout(&chosen.in_words()), ReviewBody::of(&review, Some(&request.root)));
            let sent = journal.map(|journal| journal.sent_days(&chosen.to_string())).transpose()?.unwrap_or_default();
            let ends = [chosen.window().first, chosen.window().last.min(days.last)].map(CalendarPeriod::month_of);
            html(&PeriodPage { layout, chosen, choices, ends, sent, body })?.into_response()
        }
        "html" => download(
            "text/html; charset=utf-8",
            report::render_review(&review, &published.inputs.config, published.data)?.into(),
        ),
        "xlsx" => download(export::WORKBOOK_TYPE, published.workbook_of(&review, request)?),
        _ => return Err(HttpError::not_found("a period is there as .html and as .xlsx")),
    })
}
