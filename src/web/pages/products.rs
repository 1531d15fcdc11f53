//! `/products`, and `/products/NAME`: each product's reach and trend.

use std::cmp::Reverse;

use askama::Template;
use axum::extract::Path;
use axum::response::Response;
use itertools::Itertools;

use super::objects::objects_grid;
use crate::analysis::{Product, RECENT_WEEKS, Snapshot};
use crate::domain::{PathName, Period, SignalKind, Status, Total, list_path};
use crate::present::{Tile, access, apps};
use crate::report::{Chart, Grid, GridCell, Unit};
use crate::support::format;
use crate::web::error::HttpError;
use crate::web::page::{Layout, PageRequest, html};
use crate::web::query::Pager;

const ACTIVE: (&str, &str) = ("movement", "active");
/// Counts by status leave out the free users.
const COUNTED: (&str, &str) = ("free_users", "no");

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
                let own = ("product", product.name.as_str());
                let with_status = |status: Status| {
                    request.count_cell(
                        product.with_status(status),
                        &[own, ("status", status.name()), COUNTED],
                        Total::Consumers,
                    )
                };
                vec![
                    request.product_cell(
                        &product.name,
                        &format!(
                            "{} · {} ever",
                            format::capitalised(product.access.access.name()),
                            format::counted(product.consumers, "consumer")
                        ),
                    ),
                    GridCell::bar(format::count(four_weeks.consumers), four_weeks.consumers as f64, active)
                        .leading_to(Some(&request.root), &list_path(&[own, ACTIVE], Total::Consumers)),
                    request.count_cell(
                        product.active_prospects,
                        &[own, ACTIVE, ("segment", "prospect")],
                        Total::Consumers,
                    ),
                    GridCell::spark(&recent_weeks(product, snapshot)),
                    request.count_cell(four_weeks.queries, &[own, ACTIVE], Total::Queries),
                    with_status(Status::Dormant),
                    with_status(Status::Declining),
                ]
            });
            let sales = crate::report::sales_funnel(snapshot, Some(&request.root));
            html(&ProductsPage { sales, layout: request.layout("Products"), products, pager })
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

pub(in crate::web) async fn page(request: PageRequest, Path(PathName(name)): Path<PathName>) -> Response {
    request
        .answer(move |request| {
            let published = request.published()?;
            let snapshot = &published.snapshot;
            let product = snapshot.products.iter().find(|product| product.name == name);
            let product = product.ok_or_else(|| HttpError::not_found("no product has this name"))?;
            let weeks = recent_weeks(product, snapshot);
            let endings = snapshot.weeks.iter().tail(weeks.len()).map(|week| week.days.last).collect_vec();
            let (objects, pager) = request
                .parameters
                .page_of(published.objects.iter().filter(|object| object.reads.product == name).collect());
            html(&ProductPage {
                layout: request.layout(&name),
                consumers: request.consumers_address("product", &name),
                tiles: Tile::under(snapshot.usage.iter().flat_map(|_| tiles(product)).collect(), Some(&request.root)),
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
                    .leading_to(Some(&request.root), |ending, _| {
                        list_path(&[("product", &name), ("period", &ending.to_string()), ACTIVE], Total::Consumers)
                    })
                }),
                objects: objects_grid(objects, &published, request),
                pager,
            })
        })
        .await
}

fn tiles(product: &Product) -> Vec<Tile> {
    let tile = |label: &str, figure: u64, detail: &str, filters: &[(&str, &str)], total| {
        let list = list_path(&[&[("product", product.name.as_str())], filters].concat(), total);
        Tile::new(label, format::count(figure), detail).leading_to(list)
    };
    let with_status = |label, status: Status| {
        tile(
            label,
            product.with_status(status),
            "on this product",
            &[("status", status.name()), COUNTED],
            Total::Consumers,
        )
    };
    let [week, four_weeks] = [Period::Week, Period::FourWeeks].map(|period| product.during(period).now);
    vec![
        tile("Active, 28 days", four_weeks.consumers, "with a query", &[ACTIVE], Total::Consumers),
        tile("Active this week", week.consumers, "with a query", &[("period", "7d"), ACTIVE], Total::Consumers),
        tile("Queries, 28 days", four_weeks.queries, "", &[ACTIVE], Total::Queries),
        with_status("Dormant", Status::Dormant),
        with_status("Declining", Status::Declining),
        tile("Ever queried", product.consumers, "in all stored history", &[("movement", "ever")], Total::Consumers),
    ]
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

/// Those who are dormant, declining or uninstalled on this product, or whose volume on it fell, whatever they do with the others. The latest to query come first.
fn slowed(product: &str, snapshot: &Snapshot, request: &PageRequest) -> Grid {
    let slowed = snapshot.consumers.counted().filter_map(|consumer| {
        let usage = consumer.products.iter().find(|usage| usage.product.as_deref() == Some(product))?;
        let has_stopped = matches!(usage.status(), Status::Dormant | Status::Declining | Status::Uninstalled);
        let has_slowed = consumer.signals().any(|signal| {
            signal.kind == SignalKind::VolumeDrop
                && (consumer.paid.is_none() || usage.is_paid())
                && (consumer.products.len() == 1 || usage.four_weeks.now.queries < usage.four_weeks.before.queries)
        });
        (has_stopped || has_slowed).then_some((consumer, usage))
    });
    let slowed = slowed.sorted_by_key(|(_, usage)| Reverse(usage.last_seen)).collect_vec();
    let columns = [("Consumer", ""), ("On this product", ""), ("Last query", "num")];
    Grid::of(&columns, &slowed, 100, "adoption", |(consumer, usage)| {
        vec![request.consumer_cell(consumer), GridCell::standing(consumer, usage), GridCell::date(usage.last_seen)]
    })
}
