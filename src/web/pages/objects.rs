//! `/objects`, and an object's own page: what is read, what is not, and who would miss it.

use std::cmp::Reverse;

use askama::Template;
use axum::extract::Path;
use axum::response::Response;
use itertools::Itertools;

use super::weekly::queries_chart;
use crate::analysis::{KnownObject, ObjectUse, RECENT_DAYS, RECENT_WEEKS};
use crate::domain::Period;
use crate::report::{Chart, Grid, GridCell};
use crate::support::format::{self, counted, date};
use crate::web::error::HttpError;
use crate::web::page::{Layout, PageRequest, html};
use crate::web::query::{Pager, Select};
use crate::web::state::Published;

/// The most columns that are listed. `export columns` has them all.
const COLUMNS: usize = 500;

pub(super) fn objects_grid(objects: Vec<&KnownObject>, published: &Published, request: &PageRequest) -> Grid {
    let snapshot = &published.snapshot;
    let active = snapshot.periods[Period::FourWeeks as usize].consumers as f64;
    let read = snapshot.whole_weeks().len().min(RECENT_WEEKS);
    let columns = [
        ("Object", ""),
        ("Consumers", "bar"),
        ("Queries by week", "wide"),
        ("Queries", "num wide"),
        ("Last read", "num"),
    ];
    Grid::all(&columns, objects, |KnownObject { reads: row, last_read }| {
        let year = published.year.objects.get(&(row.product.clone(), row.object.clone()));
        let weeks = year.map(|year| year.weeks.iter().tail(read).copied().map(f64::from).collect_vec());
        vec![
            request.object_cell(&row.product, &row.object),
            GridCell::bar(format::count(row.consumers), row.consumers as f64, active),
            GridCell::spark(&weeks.unwrap_or_default()),
            GridCell::count(row.queries),
            GridCell::Text(date(*last_read)),
        ]
    })
}

#[derive(Template)]
#[template(path = "console/objects.html")]
struct ObjectsPage<'a> {
    layout: Layout,
    name: &'a str,
    filters: [Select; 2],
    found: usize,
    objects: Grid,
    pager: Pager,
}

pub(in crate::web) async fn list(request: PageRequest) -> Response {
    request
        .answer(|request| {
            let (published, parameters) = (request.published()?, &request.parameters);
            let snapshot = &published.snapshot;
            let [name, product, show] = ["name", "product", "show"].map(|filter| parameters.get(filter));
            let part = name.unwrap_or_default().to_lowercase();
            let passes = |KnownObject { reads: row, .. }: &&KnownObject| {
                row.object.to_lowercase().contains(&part)
                    && product.is_none_or(|product| product == row.product)
                    && (show != Some("unread") || row.consumers == 0)
            };
            let mut objects = published.objects.iter().filter(passes).collect_vec();
            if show == Some("least") {
                objects.reverse();
            }
            let products = snapshot
                .products
                .iter()
                .map(|product| &product.name)
                .sorted()
                .map(|name| (name.clone(), format::one_line(name, 60)));
            let shows = [("least", "Least used first"), ("unread", "Not read in 28 days")]
                .map(|(value, label)| (value.to_owned(), label.to_owned()));
            let (found, (objects, pager)) = (objects.len(), parameters.page_of(objects));
            html(&ObjectsPage {
                layout: request.layout("Objects"),
                name: name.unwrap_or_default(),
                filters: [
                    Select::new("product", "Product", product, products),
                    Select::new("show", "Show", show, shows),
                ],
                objects: objects_grid(objects, &published, request),
                found,
                pager,
            })
        })
        .await
}

#[derive(Template)]
#[template(path = "console/object.html")]
struct ObjectPage<'a> {
    layout: Layout,
    row: &'a ObjectUse,
    last_read: String,
    product_address: String,
    conclusion: String,
    chart: Option<Chart>,
    readers: Grid,
    pager: Pager,
    columns: Grid,
}

pub(in crate::web) async fn page(request: PageRequest, Path(names): Path<(String, String)>) -> Response {
    request
        .answer(move |request| {
            let published = request.published()?;
            let (snapshot, (product, object)) = (&published.snapshot, &names);
            let row =
                published.objects.iter().find(|known| (&known.reads.product, &known.reads.object) == (product, object));
            let KnownObject { reads: row, last_read } =
                row.ok_or_else(|| HttpError::not_found("no read of this object is on record"))?;
            let year = published.year.objects.get(&names);
            let readers = year
                .iter()
                .flat_map(|year| &year.readers)
                .sorted_by_key(|(_, reads)| Reverse((reads.last, reads.queries)))
                .collect_vec();
            let recent = readers.partition_point(|(_, reads)| {
                snapshot.usage.as_ref().is_some_and(|usage| usage.recent_days().contains(reads.last))
            });
            let conclusion = match recent {
                0 => format!("Nobody has read it in the last {RECENT_DAYS} days."),
                _ => format!(
                    "{} read it in the last {RECENT_DAYS} days, and would miss it.",
                    counted(recent, "consumer")
                ),
            };
            let (readers, pager) = request.parameters.page_of(readers);
            let columns =
                [("Consumer", ""), ("Status", "wide"), ("28 days", "num"), ("Year", "num wide"), ("Last read", "num")];
            let readers = Grid::all(&columns, readers, |(&place, reads)| {
                let reader = &snapshot.consumers[place];
                let [recent, year] = [reads.queries_28d, reads.queries].map(GridCell::count);
                vec![
                    request.consumer_cell(reader),
                    GridCell::standing(reader, &reader.overall),
                    recent,
                    year,
                    GridCell::Text(date(reads.last)),
                ]
            });
            html(&ObjectPage {
                layout: request.layout(object),
                product_address: request.product_address(product),
                chart: snapshot
                    .usage
                    .as_ref()
                    .zip(year)
                    .map(|(data_window, year)| queries_chart(data_window, [("Queries", &year.weeks)].into_iter())),
                row,
                last_read: date(*last_read),
                conclusion,
                readers,
                pager,
                columns: columns_grid(row, &published),
            })
        })
        .await
}

fn columns_grid(object: &ObjectUse, published: &Published) -> Grid {
    let columns = published
        .columns
        .iter()
        .filter(|known| known.reads.product == object.product && known.reads.object == object.object);
    let headings = [("Column", ""), ("Consumers", "num"), ("Queries", "num wide"), ("Last read", "num")];
    Grid::of(&headings, &columns.collect_vec(), COLUMNS, "columns", |KnownObject { reads, last_read }| {
        let [consumers, queries] = [reads.consumers, reads.queries].map(GridCell::count);
        vec![GridCell::named(&reads.column, ""), consumers, queries, GridCell::Text(date(*last_read))]
    })
}
