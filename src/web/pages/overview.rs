//! `/`, which says how the week went and what is at risk, and `/status`, which says how the daemon is doing.

use askama::Template;
use axum::response::Response;
use clap::ValueEnum;

use super::worklist::{self, WorkLine};
use crate::analysis::Linking;
use crate::domain::Period;
use crate::export::ExportTable;
use crate::present::{Tile, brief, headline, risk, text};
use crate::present::{Tone, links};
use crate::report::{Grid, GridCell};
use crate::support::error::Result;
use crate::support::{clock, format};
use crate::web::error::HttpError;
use crate::web::index::OwnerFilter;
use crate::web::page::{Layout, PageRequest, html};
use crate::web::state::Published;

const TOP_SIGNALS: usize = 6;

#[derive(Template)]
#[template(path = "console/overview.html")]
struct OverviewPage {
    layout: Layout,
    /// Nothing before the first snapshot.
    week: Option<Week>,
}

struct Week {
    days: Option<String>,
    risk: Vec<Tile>,
    /// How much is linked, what is not, and the tone of that. `None` without a roster, or if all is.
    linking: Option<(String, String, Tone)>,
    tiles: Vec<Tile>,
    brief: Vec<String>,
    lines: Vec<WorkLine>,
    open: usize,
}

impl Week {
    fn of(request: &PageRequest, published: &Published) -> Result<Self> {
        let (snapshot, progress) = (&published.snapshot, worklist::progress(request, published)?);
        let items = worklist::items(&progress, published, &OwnerFilter::Everyone);
        Ok(Self {
            days: snapshot.data_windows().next().map(|data_window| text::span(data_window.window(Period::Week))),
            risk: snapshot.usage.as_ref().map(|_| risk::tiles(&snapshot.consumers, snapshot.today)).unwrap_or_default(),
            linking: Linking::of(&snapshot.consumers).filter(|linking| !linking.is_complete()).map(|linking| {
                let tone = if linking.is_enough() { Tone::Plain } else { Tone::Warn };
                (
                    format::capitalised(&links::shares(&linking)),
                    format::capitalised(&links::rest(&linking, &snapshot.consumers)),
                    tone,
                )
            }),
            tiles: headline::tiles(snapshot),
            brief: brief::sentences(snapshot),
            lines: worklist::lines(&progress, &items[..items.len().min(TOP_SIGNALS)], request, snapshot),
            open: items.len(),
        })
    }
}

pub(in crate::web) async fn page(request: PageRequest) -> Response {
    request
        .answer(|request| {
            // A store that cannot be read is named by a banner, which this page must still show.
            let week = request.published().ok().and_then(|published| Week::of(request, &published).ok());
            html(&OverviewPage { layout: request.layout("Overview"), week })
        })
        .await
}

#[derive(Template)]
#[template(path = "console/status.html")]
struct StatusPage {
    layout: Layout,
    age: Option<String>,
    jobs: Grid,
    /// Each with its name and what it holds.
    tables: Vec<(String, String)>,
}

pub(in crate::web) async fn status(request: PageRequest) -> Response {
    request
        .answer(|request| {
            let columns = [("Job", ""), ("Last success", ""), ("Next run", ""), ("Failures since", "num")];
            let jobs = Grid::all(&columns, request.state.health().jobs, |(name, job)| {
                let [last, next] =
                    [job.last_success, job.next_run].map(|instant| GridCell::maybe(instant.map(format::instant)));
                vec![GridCell::named(name, ""), last, next, GridCell::count(job.consecutive_failures.into())]
            });
            html(&StatusPage {
                layout: request.layout("Status"),
                age: request.published().ok().map(|published| format::duration(clock::now() - published.at)),
                tables: ExportTable::value_variants().iter().map(|table| (table.name(), table.summary())).collect(),
                jobs,
            })
        })
        .await
}

pub(in crate::web) async fn not_found(request: PageRequest) -> Response {
    request.answer(|_| Err::<(), _>(HttpError::not_found("there is no page at this address"))).await
}
