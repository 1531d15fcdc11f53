//! `/`, which says how the week went and what is at risk, or leads through the set-up.

use askama::Template;
use axum::response::Response;

use super::status::ViewStatus;
use super::worklist::{self, WorkLine};
use crate::analysis::Linking;
use crate::domain::Period;
use crate::notify::Routes;
use crate::present::{SentenceHtml, Tile, Tone, brief, headline, links, risk, text};
use crate::report::Grid;
use crate::support::format;
use crate::web::error::HttpError;
use crate::web::page::{Layout, PageRequest, html};
use crate::web::published::Published;

const TOP_SIGNALS: usize = 6;

#[derive(Template)]
#[template(path = "console/overview.html")]
struct OverviewPage {
    layout: Layout,
    /// Nothing before the first snapshot.
    week: Option<Week>,
    /// Only while no view has been read.
    setup: Option<Setup>,
}

struct Setup {
    has_account: bool,
    is_collecting: bool,
    has_roster: bool,
    has_routes: bool,
    views: Grid,
}

impl Setup {
    fn of(request: &PageRequest, published: &Published) -> Option<Self> {
        let config = &published.inputs.config;
        published.snapshot.data_windows().next().is_none().then(|| Self {
            has_account: config.accounts().next().is_some(),
            is_collecting: request.state.health().running == Some("collect"),
            has_roster: config.roster.file.is_some() || config.roster.query.is_some(),
            has_routes: Routes::exist(config),
            views: ViewStatus::grid(ViewStatus::all(&request.state.store, config).unwrap_or_default()),
        })
    }
}

struct Week {
    days: Option<String>,
    risk: Vec<Tile>,
    /// How much is linked, what is not, and the tone of that. `None` without a roster, or if all is.
    linking: Option<(String, String, Tone)>,
    tiles: Vec<Tile>,
    brief: Vec<SentenceHtml>,
    lines: Vec<WorkLine>,
    open: usize,
}

impl Week {
    fn of(request: &PageRequest, published: &Published) -> Self {
        let snapshot = &published.snapshot;
        let progress = &snapshot.progress;
        let items = progress.to_do(&snapshot.consumers);
        Self {
            days: snapshot.data_windows().next().map(|data_window| text::span(data_window.window(Period::Week))),
            risk: snapshot
                .usage
                .as_ref()
                .map(|_| Tile::under(risk::tiles(&snapshot.consumers, snapshot.today), Some(&request.root)))
                .unwrap_or_default(),
            linking: Linking::of(&snapshot.consumers).filter(|linking| !linking.is_complete()).map(|linking| {
                let tone = if linking.is_enough() { Tone::Plain } else { Tone::Warn };
                (
                    format::capitalised(&links::shares(&linking)),
                    format::capitalised(&links::rest(&linking, &snapshot.consumers)),
                    tone,
                )
            }),
            tiles: Tile::under(headline::tiles(snapshot), Some(&request.root)),
            brief: brief::sentences(snapshot).into_iter().map(|sentence| sentence.under(Some(&request.root))).collect(),
            lines: items.iter().take(TOP_SIGNALS).map(|item| worklist::line(item, request, published)).collect(),
            open: items.len(),
        }
    }
}

pub(in crate::web) async fn page(request: PageRequest) -> Response {
    request
        .answer(|request| {
            // A store that cannot be read is named by a banner, which this page must still show.
            let week = request.state.latest().ok().map(|published| Week::of(request, &published));
            let setup = request.published().ok().and_then(|published| Setup::of(request, &published));
            html(&OverviewPage { layout: request.layout("Overview"), week, setup })
        })
        .await
}

pub(in crate::web) async fn not_found(request: PageRequest) -> Response {
    request.answer(|_| Err::<(), _>(HttpError::not_found("there is no page at this address"))).await
}
