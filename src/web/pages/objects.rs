//! `/objects`: what is read, what is new, and what is not read.

use askama::Template;
use axum::response::Response;
use itertools::Itertools;

use crate::analysis::{KnownObject, RECENT_WEEKS};
use crate::domain::{Period, Total, Window, list_path};
use crate::report::{Grid, GridCell};
use crate::support::format::{self, date};
use crate::web::page::{Layout, PageRequest, html};
use crate::web::published::Published;
use crate::web::query::{Pager, Select};

/// An object is new for so many days after its first read.
const NEW_DAYS: i64 = 90;

pub(super) fn objects_grid(objects: Vec<&KnownObject>, published: &Published, request: &PageRequest) -> Grid {
    let snapshot = &published.snapshot;
    let active = snapshot.periods[Period::FourWeeks as usize].consumers as f64;
    let read = snapshot.whole_weeks().len().min(RECENT_WEEKS);
    let columns = [
        ("Object", ""),
        ("Consumers", "bar"),
        ("Queries by week", "wide"),
        ("Queries", "num wide"),
        ("First read", "num wide"),
        ("Last read", "num"),
    ];
    Grid::all(&columns, objects, |KnownObject { reads: row, first_read, last_read }| {
        let year = published.year.objects.get(&(row.product.clone(), row.object.clone()));
        let weeks = year.map(|year| year.weeks.iter().tail(read).copied().map(f64::from).collect_vec());
        vec![
            request.object_cell(&row.product, &row.object),
            match row.consumers {
                0 if snapshot.usage.as_ref().is_some_and(|usage| *last_read > usage.settled) => {
                    GridCell::Text("Read on days that have not settled".to_owned())
                }
                count => GridCell::bar(format::count(count), count as f64, active).leading_to(
                    Some(&request.root),
                    &list_path(&[("product", &row.product), ("object", &row.object)], Total::Consumers),
                ),
            },
            GridCell::spark(&weeks.unwrap_or_default()),
            GridCell::count(row.queries),
            GridCell::Text(date(*first_read)),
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
    never_read: Grid,
    pager: Pager,
}

pub(in crate::web) async fn list(request: PageRequest) -> Response {
    request
        .answer(|request| {
            let (published, parameters) = (request.published()?, &request.parameters);
            let snapshot = &published.snapshot;
            let [name, product, show] = ["name", "product", "show"].map(|filter| parameters.get(filter));
            let part = name.unwrap_or_default().to_lowercase();
            let is_meant = |own: &str, object: &str| {
                object.to_lowercase().contains(&part) && product.is_none_or(|product| product == own)
            };
            let passes = |KnownObject { reads: row, first_read, last_read }: &&KnownObject| {
                is_meant(&row.product, &row.object)
                    && snapshot.usage.as_ref().is_some_and(|usage| match show {
                        Some("unread") => *last_read < usage.window(Period::FourWeeks).first,
                        // Whatever was read as history began may be much older.
                        Some("new") => {
                            *first_read > usage.opening().last
                                && *first_read >= Window::ending(usage.settled, NEW_DAYS).first
                        }
                        _ => true,
                    })
            };
            let never_read =
                published.never_read.iter().filter(|(own, object)| show != Some("new") && is_meant(own, object));
            let never_read =
                Grid::all(&[("Object", "")], never_read, |(own, object)| vec![GridCell::named(object, own)]);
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
            let shows = [
                ("least", "Least used first"),
                ("unread", "Not read in 28 days"),
                ("new", "First read in the last 90 days"),
            ]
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
                never_read,
                found,
                pager,
            })
        })
        .await
}
