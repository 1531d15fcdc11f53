//! The page of an object, and that of a column: who reads it, and who would miss it.

use std::collections::HashMap;

use askama::Template;
use axum::extract::Path;
use axum::response::{IntoResponse, Response};
use itertools::Itertools;

use super::weekly::queries_chart;
use crate::analysis::{Consumers, KnownObject, ObjectReader, ObjectUse, RECENT_DAYS, Reliance};
use crate::domain::{PathName, Segment, column_path, object_path};
use crate::present::risk;
use crate::present::tables::ReaderRow;
use crate::report::{Chart, Grid, GridCell};
use crate::support::format::{self, counted, date};
use crate::web::caches::Columns;
use crate::web::csv;
use crate::web::error::HttpError;
use crate::web::page::{Layout, PageRequest, html};
use crate::web::published::Published;
use crate::web::query::Pager;

/// The most columns, and the most who have moved, that are listed.
const LISTED: usize = 500;

#[derive(Template)]
#[template(path = "console/object.html")]
struct ObjectPage<'a> {
    layout: Layout,
    known: &'a KnownObject,
    product_address: String,
    object_address: String,
    conclusion: String,
    chart: Option<Chart>,
    readers: Grid,
    pager: Pager,
    moved: Grid,
    columns: Grid,
}

fn value(reader: &ObjectReader<'_>, product: Option<&str>) -> Option<f64> {
    reader.consumer.value_of(product).filter(|_| reader.consumer.segment == Segment::Customer)
}

fn conclusion(readers: &[ObjectReader<'_>], product: Option<&str>, consumers: &Consumers) -> String {
    let [recent, rare] = [Reliance::Recent, Reliance::Rare]
        .map(|wanted| readers.iter().filter(|reader| reader.reliance == wanted).count());
    let has_moved = readers.iter().any(|reader| matches!(reader.reliance, Reliance::Moved(_)));
    let recent = match (recent, has_moved) {
        (0, false) => format!("Nobody has read it in the last {RECENT_DAYS} days."),
        (0, true) => format!("Nobody but those who have moved has read it in the last {RECENT_DAYS} days."),
        _ => format!("{} read it in the last {RECENT_DAYS} days, and would miss it.", counted(recent, "consumer")),
    };
    let rare = (rare > 0).then(|| {
        format!("It would be missed by {} who may come back, as they read it rarely.", counted(rare, "consumer"))
    });
    let exposed =
        readers.iter().filter(|reader| reader.would_miss_it()).filter_map(|reader| value(reader, product)).sum1();
    let scope = if product.is_some() { " for this product" } else { "" };
    let exposed = exposed.map(|sum| format!("Their known annual value{scope} is {}.", risk::money(sum, consumers)));
    [Some(recent), rare, exposed].into_iter().flatten().join(" ")
}

fn answer(
    request: &PageRequest,
    published: &Published,
    known: &KnownObject,
    readers: Vec<ObjectReader<'_>>,
) -> Result<Response, HttpError> {
    let (snapshot, ObjectUse { product, object, column, .. }) = (&published.snapshot, &known.reads);
    // A column's readers are those of every product.
    let scope = column.is_empty().then_some(product.as_str());
    if request.parameters.get("as") == Some("csv") {
        return Ok(csv::download(
            request,
            "readers",
            readers.iter().map(|reader| ReaderRow(*reader, value(reader, scope))),
        )?);
    }
    let conclusion = conclusion(&readers, scope, &snapshot.consumers);
    let (moved, readers): (Vec<_>, Vec<_>) = readers.into_iter().partition_map(|reader| match reader.reliance {
        Reliance::Moved(successor) => itertools::Either::Left((reader, successor)),
        _ => itertools::Either::Right(reader),
    });
    let (readers, pager) = request.parameters.page_of(readers);
    let all = if column.is_empty() { "Year" } else { "In all" };
    let columns = [
        ("Consumer", ""),
        ("Status", "wide"),
        ("Annual value", "num"),
        ("28 days", "num"),
        (all, "num wide"),
        ("Last read", "num"),
    ];
    let readers = Grid::all(&columns, readers, |reader| {
        let [recent, all] = reader.reads.map(GridCell::count);
        vec![
            request.consumer_cell(reader.consumer),
            GridCell::standing(reader.consumer, &reader.consumer.overall),
            GridCell::maybe(value(&reader, scope).map(|value| risk::money(value, &snapshot.consumers))),
            recent,
            all,
            GridCell::Text(date(reader.last_read)),
        ]
    });
    let year = published.year.objects.get(&(product.clone(), object.clone())).filter(|_| column.is_empty());
    let page = ObjectPage {
        layout: request.layout(if column.is_empty() { object } else { column }),
        product_address: request.product_address(product),
        object_address: format!("{}{}", request.root, object_path(product, object)),
        chart: snapshot
            .usage
            .as_ref()
            .zip(year)
            .map(|(usage, year)| queries_chart(usage, [("Queries", &year.weeks)].into_iter())),
        columns: columns_grid(&known.reads, published.columns(request)?, request),
        known,
        conclusion,
        readers,
        pager,
        moved: moved_grid(moved, product, request),
    };
    Ok(html(&page)?.into_response())
}

pub(in crate::web) async fn page(
    request: PageRequest,
    Path((PathName(product), PathName(object))): Path<(PathName, PathName)>,
) -> Response {
    request
        .answer(move |request| {
            let published = request.published()?;
            let known =
                published.objects.iter().find(|known| known.reads.product == product && known.reads.object == object);
            let known = known.ok_or_else(|| HttpError::not_found("no read of this object is on record"))?;
            let readers = ObjectReader::of_object(&(product, object), &published.year, &published.snapshot.consumers);
            answer(request, &published, known, readers)
        })
        .await
}

/// It reads the store, as no column's readers are kept in memory.
pub(in crate::web) async fn column(request: PageRequest, Path(names): Path<[PathName; 3]>) -> Response {
    request
        .answer(move |request| {
            let (published, [product, object, column]) = (request.published()?, names.map(|PathName(name)| name));
            let consumers = &published.snapshot.consumers;
            let known = published.columns(request)?.known.iter().find(|KnownObject { reads, .. }| {
                (&reads.product, &reads.object, &reads.column) == (&product, &object, &column)
            });
            let known = known.ok_or_else(|| HttpError::not_found("no read of this column is on record"))?;
            let impact = published.impact_of(&object, &column, request)?;
            answer(request, &published, known, ObjectReader::of_impact(&impact, consumers))
        })
        .await
}

/// Nothing on a column's own page.
fn columns_grid(object: &ObjectUse, all: &Columns, request: &PageRequest) -> Grid {
    let is_its = |reads: &ObjectUse| {
        object.column.is_empty() && reads.product == object.product && reads.object == object.object
    };
    let lately: HashMap<&str, u64> =
        all.lately.iter().filter(|reads| is_its(reads)).map(|reads| (reads.column.as_str(), reads.consumers)).collect();
    let columns = all.known.iter().filter(|known| is_its(&known.reads)).collect_vec();
    let headings = [
        ("Column", ""),
        ("Consumers, 120 days", "num"),
        ("Queries, 28 days", "num wide"),
        ("First read", "num wide"),
        ("Last read", "num"),
    ];
    Grid::of(&headings, &columns, LISTED, "columns", |KnownObject { reads, first_read, last_read }| {
        vec![
            GridCell::named(&reads.column, "")
                .leading_to(Some(&request.root), &column_path(&reads.product, &reads.object, &reads.column)),
            GridCell::Text(format::count(lately.get(reads.column.as_str()).copied().unwrap_or(0))),
            GridCell::count(reads.queries),
            GridCell::Text(date(*first_read)),
            GridCell::Text(date(*last_read)),
        ]
    })
}

fn moved_grid(moved: Vec<(ObjectReader<'_>, &str)>, product: &str, request: &PageRequest) -> Grid {
    Grid::all(
        &[("Consumer", ""), ("Reads instead", ""), ("Last read", "num")],
        moved.into_iter().take(LISTED),
        |(reader, successor)| {
            vec![
                request.consumer_cell(reader.consumer),
                request.object_cell(product, successor),
                GridCell::Text(date(reader.last_read)),
            ]
        },
    )
}
