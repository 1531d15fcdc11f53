//! `/products`, and `/products/NAME`: each product's reach and trend.

use std::cmp::Reverse;

use askama::Template;
use axum::extract::Path;
use axum::response::Response;
use itertools::Itertools;

use super::objects::objects_grid;
use crate::analysis::{Product, RECENT_WEEKS, Snapshot};
use crate::domain::{Period, Status};
use crate::present::Tile;
use crate::present::{access, apps};
use crate::report::{Chart, Grid, GridCell, Unit};
use crate::support::format;
use crate::web::error::HttpError;
use crate::web::page::{Layout, PageRequest, html};
use crate::web::query::Pager;

#[derive(Template)]
#[template(path = "console/products.html")]
struct ProductsPage {
    sales: Grid,
    layout: Layout,
    products: Grid,
    pager: Pager,
}

/// Active consumers in the latest weeks that were read in full, oldest first.
fn recent_weeks(product: &Product, snapshot: &Snapshot) -> Vec<f64> {
    let read = snapshot.whole_weeks().len().min(RECENT_WEEKS);
    product.weeks[RECENT_WEEKS - read..].iter().map(|&active| active as f64).collect()
}

pub(in crate::web) async fn list(request: PageRequest) -> Response {
    request
        .answer(|request| {
            let published = request.published()?;
            let snapshot = &published.snapshot;
            let active = snapshot.periods[Period::FourWeeks as usize].consumers as f64;
            let (products, pager) = request.parameters.page_of(snapshot.products.iter().collect());
            let columns = [
                ("Product", ""),
                ("Active consumers", "bar"),
                ("Prospects", "num wide"),
                ("Active by week", "wide"),
                ("Queries", "num"),
                ("Dormant", "num wide"),
                ("Declining", "num wide"),
            ];
            let products = Grid::all(&columns, products, |product| {
                let four_weeks = product.during(Period::FourWeeks).now;
                if snapshot.usage.is_none() {
                    let unknown = columns[1..].iter().map(|_| GridCell::maybe(None));
                    return [request.product_cell(&product.name, "")].into_iter().chain(unknown).collect();
                }
                vec![
                    request.product_cell(
                        &product.name,
                        &format!(
                            "{} · {} ever",
                            format::capitalised(product.access.access.name()),
                            format::counted(product.consumers, "consumer")
                        ),
                    ),
                    GridCell::bar(format::count(four_weeks.consumers), four_weeks.consumers as f64, active),
                    GridCell::count(product.active_prospects),
                    GridCell::spark(&recent_weeks(product, snapshot)),
                    GridCell::count(four_weeks.queries),
                    GridCell::count(product.with_status(Status::Dormant)),
                    GridCell::count(product.with_status(Status::Declining)),
                ]
            });
            html(&ProductsPage {
                sales: crate::report::sales_funnel(snapshot),
                layout: request.layout("Products"),
                products,
                pager,
            })
        })
        .await
}

#[derive(Template)]
#[template(path = "console/product.html")]
struct ProductPage {
    layout: Layout,
    consumers: String,
    tiles: Vec<Tile>,
    chart: Option<Chart>,
    access: (String, String),
    versions: Grid,
    troubled: Grid,
    slowed: Grid,
    objects: Grid,
    pager: Pager,
}

pub(in crate::web) async fn page(request: PageRequest, Path(name): Path<String>) -> Response {
    request
        .answer(move |request| {
            let published = request.published()?;
            let snapshot = &published.snapshot;
            let product = snapshot.products.iter().find(|product| product.name == name);
            let product = product.ok_or_else(|| HttpError::not_found("no product has this name"))?;
            let four_weeks = product.during(Period::FourWeeks).now;
            let weeks = recent_weeks(product, snapshot);
            let endings = snapshot.weeks.iter().tail(weeks.len()).map(|week| week.days.last).collect_vec();
            let tile = |label: &str, value: u64, detail: String| Tile::new(label, format::count(value), detail);
            let (objects, pager) = request
                .parameters
                .page_of(published.objects.iter().filter(|object| object.reads.product == name).collect());
            html(&ProductPage {
                layout: request.layout(&name),
                consumers: request.consumers_address("product", &name),
                tiles: [
                    tile(
                        "Active consumers, 28 days",
                        four_weeks.consumers,
                        format!("of {} ever", format::count(product.consumers)),
                    ),
                    tile("Active this week", product.during(Period::Week).now.consumers, String::new()),
                    tile("Queries, 28 days", four_weeks.queries, String::new()),
                    tile(
                        "Dormant",
                        product.with_status(Status::Dormant),
                        format!("and {} declining", format::count(product.with_status(Status::Declining))),
                    ),
                ]
                .into_iter()
                .filter(|_| snapshot.usage.is_some())
                .collect(),
                access: (format::capitalised(product.access.access.name()), access::reason(product.access)),
                versions: versions(&name, snapshot),
                troubled: troubled(&name, snapshot, request),
                slowed: slowed(&name, snapshot, request),
                chart: (!weeks.is_empty()).then(|| {
                    Chart::line(
                        &endings,
                        &weeks.into_iter().map(Some).collect_vec(),
                        &Unit { name: "consumers", is_count: true },
                    )
                }),
                objects: objects_grid(objects, &published, request),
                pager,
            })
        })
        .await
}

/// The versions of an app that are installed, the most used first.
fn versions(product: &str, snapshot: &Snapshot) -> Grid {
    let installs = snapshot.apps.iter().filter(|app| app.product == product).collect_vec();
    let versions = installs.iter().into_group_map_by(|app| apps::version(app)).into_iter();
    let versions = versions.sorted_by_key(|(version, own)| (Reverse(own.len()), version.clone()));
    let columns =
        [("Version", ""), ("Installs", "bar"), ("Consumers", "num"), ("In trouble", "num"), ("As of", "num wide")];
    Grid::all(&columns, versions, |(version, own)| {
        vec![
            GridCell::Text(version),
            GridCell::bar(format::count(own.len()), own.len() as f64, installs.len() as f64),
            GridCell::count(own.iter().unique_by(|app| &app.consumer).count() as u64),
            GridCell::count(own.iter().filter(|app| app.trouble.is_some()).count() as u64),
            GridCell::date(own.iter().map(|app| app.day).min()),
        ]
    })
}

fn troubled(product: &str, snapshot: &Snapshot, request: &PageRequest) -> Grid {
    let troubled = snapshot.apps.iter().filter(|app| app.product == product && app.trouble.is_some()).collect_vec();
    Grid::of(&[("Consumer", ""), ("Version", ""), ("State", "prose")], &troubled, 100, "apps", |app| {
        let consumer = snapshot.consumers.by_id(&app.consumer).map(|consumer| request.consumer_cell(consumer));
        vec![
            consumer.unwrap_or_else(|| GridCell::named(&app.account_name, app.account.as_str())),
            GridCell::Text(apps::version(app)),
            GridCell::Text(apps::state(app)),
        ]
    })
}

/// Those who are dormant or declining on this product, whatever they do with the others. The latest to query come first.
fn slowed(product: &str, snapshot: &Snapshot, request: &PageRequest) -> Grid {
    let slowed = snapshot.consumers.counted().filter_map(|consumer| {
        let usage = consumer.products.iter().find(|usage| usage.product.as_deref() == Some(product))?;
        matches!(usage.status(), Status::Dormant | Status::Declining).then_some((consumer, usage))
    });
    let slowed = slowed.sorted_by_key(|(_, usage)| Reverse(usage.last_seen)).collect_vec();
    let columns = [("Consumer", ""), ("On this product", ""), ("Last query", "num")];
    Grid::of(&columns, &slowed, 100, "adoption", |(consumer, usage)| {
        vec![request.consumer_cell(consumer), GridCell::standing(consumer, usage), GridCell::date(usage.last_seen)]
    })
}
