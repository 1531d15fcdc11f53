//! `/cost/days`: what each region cost on some days, such as a week of the report's chart.

use askama::Template;
use axum::response::Response;

use super::cost::spend_grid;
use crate::analysis::daily::Daily;
use crate::domain::{Window, region_path, typed_date};
use crate::present::{Tile, amounts, text};
use crate::report::{Grid, GridCell};
use crate::support::error::Error;
use crate::web::error::HttpError;
use crate::web::page::{Layout, PageRequest, html};

#[derive(Template)]
#[template(path = "console/cost_days.html")]
struct CostDaysPage {
    layout: Layout,
    days: Window,
    tiles: Vec<Tile>,
    regions: Grid,
}

pub(in crate::web) async fn page(request: PageRequest) -> Response {
    request
        .answer(|request| {
            let published = request.published()?;
            let day = |key| {
                typed_date(request.parameters.get(key).unwrap_or_default()).map_err(|why| Error::usage(why).within(key))
            };
            let asked = Window::new(day("from")?, day("to")?);
            let read = published
                .snapshot
                .cost
                .as_ref()
                .filter(|read| !asked.clip(Window::new(read.span.first, read.settled)).is_empty());
            let read = read.ok_or_else(|| HttpError::not_found("no settled cost is stored for those days"))?;
            let days = asked.clip(Window::through(read.settled));
            let (total, regions) = Daily { within: days, ..published.analysis().daily() }.cost_by_region()?;
            let currency = &published.snapshot.currency;
            let lacking =
                amounts::what_it_lacks(total.amount()).unwrap_or_else(|| "An estimate, not an invoice".to_owned());
            let region = |name: &str| GridCell::named(name, "").leading_to(Some(&request.root), &region_path(name));
            html(&CostDaysPage {
                layout: request.layout(&format!("Cost, {}", text::span(days))),
                tiles: vec![Tile::new("Total", amounts::money_or_credits(&total, currency), lacking)],
                regions: spend_grid("Region", regions.iter().collect(), currency, &region),
                days,
            })
        })
        .await
}
