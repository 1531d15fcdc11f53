//! `/status`: how the daemon's jobs are doing, and how far each view has been read.

use askama::Template;
use axum::response::Response;
use clap::ValueEnum;

use crate::config::Config;
use crate::domain::{Coverage, View};
use crate::export::ExportTable;
use crate::facts::ProviderHistory;
use crate::report::{Grid, GridCell};
use crate::store::Store;
use crate::support::error::Result;
use crate::support::{clock, format};
use crate::web::page::{Layout, PageRequest, html};

pub(super) struct ViewStatus {
    view: View,
    /// Empty if there is only one.
    provider: String,
    read: Coverage,
    /// Why the last collection went on without it.
    skipped: Option<String>,
}

impl ViewStatus {
    /// It reads the store, so it follows a collection that is running.
    pub fn all(store: &Store, config: &Config) -> Result<Vec<Self>> {
        let history = store.read()?;
        let mut skipped =
            store.existing_journal()?.map(|journal| journal.skipped_views()).transpose()?.unwrap_or_default();
        let (providers, mut all) = (ProviderHistory::all(&history), Vec::new());
        for provider in &providers {
            all.extend(config.views().map(|view| Self {
                view,
                provider: if providers.len() > 1 { provider.name.to_owned() } else { String::new() },
                read: provider.history.coverage(view),
                skipped: skipped.remove(&(provider.name.to_owned(), view.name().to_owned())),
            }));
        }
        Ok(all)
    }

    pub fn grid(all: Vec<Self>) -> Grid {
        let columns = [("View", ""), ("First day", "num"), ("Last day", "num"), ("State", "prose")];
        Grid::all(&columns, all, |Self { view, provider, read, skipped }| {
            let days: usize = read.runs().iter().map(|run| run.len() as usize).sum();
            let state = match skipped {
                Some(reason) => format!("Skipped: {}", format::one_line(&reason, 600)),
                None if days == 0 => "Not read yet".to_owned(),
                None => format!("{} read", format::counted(days, "day")),
            };
            vec![
                GridCell::named(view.name(), &provider),
                GridCell::date(read.first()),
                GridCell::date(read.last()),
                GridCell::Text(state),
            ]
        })
    }
}

#[derive(Template)]
#[template(path = "console/status.html")]
struct StatusPage {
    layout: Layout,
    age: Option<String>,
    jobs: Grid,
    views: Grid,
    /// Each with its name and what it holds.
    tables: Vec<(String, String)>,
}

pub(in crate::web) async fn page(request: PageRequest) -> Response {
    request
        .answer(|request| {
            let columns = [("Job", ""), ("Last success", ""), ("Next run", ""), ("Failures since", "num")];
            let health = request.state.health();
            // A store that cannot be read is named by a banner.
            let views = request
                .published()
                .ok()
                .and_then(|published| ViewStatus::all(&request.state.store, &published.inputs.config).ok());
            let jobs = Grid::all(&columns, health.jobs, |(name, job)| {
                let [last, next] =
                    [job.last_success, job.next_run].map(|instant| GridCell::maybe(instant.map(format::instant)));
                vec![
                    GridCell::named(name, if health.running == Some(name) { "Running now" } else { "" }),
                    last,
                    next,
                    GridCell::count(job.consecutive_failures.into()),
                ]
            });
            html(&StatusPage {
                layout: request.layout("Status"),
                age: request.published().ok().map(|published| format::duration(clock::now() - published.at)),
                tables: ExportTable::value_variants().iter().map(|table| (table.name(), table.summary())).collect(),
                views: ViewStatus::grid(views.unwrap_or_default()),
                jobs,
            })
        })
        .await
}
