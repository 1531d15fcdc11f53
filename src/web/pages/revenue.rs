//! `/revenue`: the revenue bridge by month, product, tier and owner, and the customers behind each step.

use askama::Template;
use axum::response::Response;
use itertools::Itertools;

use crate::analysis::{Bridge, Bridges, Group, Snapshot, Split, Step};
use crate::domain::{CalendarPeriod, Month};
use crate::present::Tile;
use crate::present::contracts::{self, difference};
use crate::report::{CHANGE_COLUMNS, Chart, Grid, bridge_charts, bridge_grid, change_cells};
use crate::support::error::{Error, Result};
use crate::support::format::{self, capitalised, counted};
use crate::web::page::{Layout, PageRequest, html};
use crate::web::published::Published;
use crate::web::query::{Pager, Select};

#[derive(Template)]
#[template(path = "console/revenue.html")]
struct RevenuePage {
    layout: Layout,
    has_values: bool,
    /// What the page is narrowed to.
    about: Option<String>,
    groups: Select,
    tiles: Vec<Tile>,
    changes: Option<Changes>,
    charts: [Chart; 2],
    months: Grid,
    /// Each with what it splits by.
    splits: Vec<(&'static str, Grid)>,
    /// The customers whose first query stands for their start.
    assumed_starts: usize,
    first_recorded: Option<String>,
    may_act: bool,
}

/// The customers behind one step, or behind all.
struct Changes {
    title: String,
    total: String,
    grid: Grid,
    pager: Pager,
}

/// As the parameter `of` has it, such as `tier:Gold`.
fn key(group: &Group) -> String {
    format!("{}:{}", group.by.name(), group.name.as_deref().unwrap_or_default())
}

fn chosen_group(request: &PageRequest) -> Result<Option<Group>> {
    let parse = |text: &str| {
        let (by, name) = text.split_once(':')?;
        Some(Group { by: by.parse().ok()?, name: Some(name.to_owned()).filter(|name| !name.is_empty()) })
    };
    let wrong = || Error::usage("`of` is product, tier or owner, a colon and a name, as in tier:Gold");
    request.parameters.get("of").map(|text| parse(text).ok_or_else(wrong)).transpose()
}

/// `None` unless a period or a step is asked for.
fn changes(request: &PageRequest, published: &Published, group: Option<&Group>) -> Result<Option<Changes>> {
    let (Snapshot { book, consumers, .. }, fiscal) =
        (&published.snapshot, published.inputs.config.report.fiscal_year_start);
    let wrong = |_| Error::usage("`step` is new, expansion, contraction or churn");
    let step = request.parameters.get("step").map(|text| text.parse::<Step>().map_err(wrong)).transpose()?;
    let period = request.parameters.get("period").map(|text| CalendarPeriod::parse(text, fiscal).map_err(Error::usage));
    let period = period.transpose()?;
    if step.is_none() && period.is_none() {
        return Ok(None);
    }
    let mut changes = book.changes(period.map_or(book.last_twelve_months(), CalendarPeriod::window), group);
    changes.retain(|change| step.is_none_or(|step| step == change.step));
    let sum = changes.iter().map(|change| change.after.cast_signed() - change.before.cast_signed()).sum();
    let customers = counted(changes.iter().unique_by(|change| &change.consumer).count(), "customer");
    let (changes, pager) = request.parameters.page_of(changes);
    let when = period.map_or("the last twelve months".to_owned(), CalendarPeriod::in_words);
    let root = |id: &str| consumers.by_id(id).map(|_| request.root.as_str());
    Ok(Some(Changes {
        title: format!("{} in {when}", step.map_or("All changes", |step| contracts::step(step).0)),
        total: format!("{}, by {customers}", difference(sum, &book.currency)),
        grid: Grid::all(&CHANGE_COLUMNS, &changes, |one| change_cells(one, &book.currency, root(&one.consumer))),
        pager,
    }))
}

fn split_grids(request: &PageRequest, splits: &[(Split, Vec<Bridge>)]) -> Vec<(&'static str, Grid)> {
    let address = |bridge: &Bridge, step: Option<Step>| {
        let of = key(bridge.group.as_ref()?);
        let query = request.parameters.with(&[("of", &of), ("period", ""), ("step", step.map_or("", Step::name))]);
        Some(query + if step.is_some() { "#changes" } else { "" })
    };
    let label = |bridge: &Bridge| bridge.group.as_ref().map(contracts::group).unwrap_or_default();
    let heading = |by| match by {
        Split::Product => "Product",
        Split::Tier => "Tier",
        Split::Owner => "Owner",
    };
    splits.iter().map(|(by, bridges)| (by.name(), bridge_grid(heading(*by), bridges, label, address))).collect()
}

pub(in crate::web) async fn page(request: PageRequest) -> Response {
    request
        .answer(|request| {
            let published = request.published()?;
            let (book, group) = (&*published.snapshot.book, chosen_group(request)?);
            let group = group.as_ref();
            let Bridges { months, year, splits } =
                if group.is_some() { Bridges::of(book, group) } else { published.bridges().clone() };
            let month_of = |bridge: &Bridge| Month::of(bridge.days.first);
            let address = |bridge: &Bridge, step: Option<Step>| {
                let month = month_of(bridge).to_string();
                Some(request.parameters.with(&[("period", &month), ("step", step.map_or("", Step::name))]) + "#changes")
            };
            let label = |bridge: &Bridge| {
                let is_whole = bridge.days == month_of(bridge).window();
                contracts::month(month_of(bridge)) + if is_whole { "" } else { ", so far" }
            };
            let groups = Split::ALL.into_iter().map(|by| book.groups(by)).filter(|groups| groups.len() > 1).flatten();
            let described = |group: &Group| format!("{}: {}", capitalised(group.by.name()), contracts::group(group));

            html(&RevenuePage {
                layout: request.layout("Revenue"),
                has_values: book.has_values(),
                about: group.map(described),
                groups: Select::new(
                    "of",
                    "Customers",
                    request.parameters.get("of"),
                    groups.map(|one| (key(&one), described(&one))),
                ),
                tiles: contracts::tiles(&year, "in twelve months"),
                changes: changes(request, &published, group)?,
                charts: bridge_charts(&months, &book.currency),
                months: bridge_grid("Month", months.iter().rev(), label, address),
                splits: split_grids(request, &splits),
                assumed_starts: book.external().filter(|customer| customer.is_start_assumed).count(),
                first_recorded: book.first_recorded.filter(|_| year.is_retention_assumed).map(format::date),
                may_act: request.may_act() && book.first_recorded.is_some(),
            })
        })
        .await
}
