//! `/cost/regions/NAME`: what one region has cost, and whom it serves.

use askama::Template;
use axum::extract::Path;
use axum::response::Response;

use super::cost::{chosen_month, spend_grid};
use super::cost_history::{CostHistory, month_name};
use crate::domain::{Month, PathName, Total, list_path};
use crate::present::{Tile, amounts, cost};
use crate::report::{Grid, GridCell};
use crate::support::format;
use crate::web::error::HttpError;
use crate::web::page::{Layout, PageRequest, html};

#[derive(Template)]
#[template(path = "console/region.html")]
struct RegionPage {
    layout: Layout,
    chosen: Month,
    months: Vec<Month>,
    is_idle: bool,
    tiles: Vec<Tile>,
    history: CostHistory,
    products: Grid,
    /// Each with its first day.
    events: Vec<(String, String)>,
}

pub(in crate::web) async fn page(request: PageRequest, Path(PathName(name)): Path<PathName>) -> Response {
    request
        .answer(move |request| {
            let published = request.published()?;
            let snapshot = &published.snapshot;
            let is_known = snapshot.costs.first_days.iter().any(|(region, _)| *region == name);
            let read = snapshot
                .cost
                .as_ref()
                .filter(|_| is_known)
                .ok_or_else(|| HttpError::not_found("no cost is stored for this region"))?;
            let (chosen, months) = chosen_month(request, read)?;
            let month = published.cost_of(chosen, request)?;
            let today = snapshot.costs.regions.iter().find(|region| region.name == name);
            let spent = month.of_region(&name).map(|spend| {
                let lacking =
                    amounts::what_it_lacks(spend.amount()).unwrap_or_else(|| "An estimate, not an invoice".to_owned());
                Tile::new(
                    format!("Cost in {}", month_name(&chosen)),
                    amounts::money_or_credits(&spend, &snapshot.currency),
                    lacking,
                )
            });
            let there = snapshot.consumers.iter().filter(|consumer| consumer.regions.contains(&name)).count();
            let there = Tile::new("Consumers", format::count(there), "with an account in it")
                .leading_to(list_path(&[("region", &name)], Total::Consumers));
            let active = today
                .and_then(|region| region.active_consumers)
                .map(|count| Tile::new("Active there, 28 days", format::count(count), "with a query from it"));
            let products = month.in_regions.get(&name).into_iter().flatten().collect();
            let events = month.events.iter().filter(|event| event.region == name);
            html(&RegionPage {
                layout: request.layout(&name),
                is_idle: today.is_some_and(|region| region.idle == Some(true)),
                tiles: Tile::under([spent, Some(there), active].into_iter().flatten().collect(), Some(&request.root)),
                history: CostHistory::of(chosen, &months, Some(&name), &published, request)?,
                products: spend_grid("Product", products, &snapshot.currency, &|product| GridCell::named(product, "")),
                events: events
                    .map(|event| (format::date(event.days.first), cost::event(event, &snapshot.currency)))
                    .collect(),
                chosen,
                months,
            })
        })
        .await
}
