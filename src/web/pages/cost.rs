//! `/cost`: one month by region, product and consumer, with budgets, spikes and savings.

use askama::Template;
use axum::response::Response;
use chrono::NaiveDate;
use itertools::Itertools;

use super::cost_history::{CostHistory, month_name};
use crate::analysis::{Amount, DataWindow, MonthCost, Spend};
use crate::config::Config;
use crate::domain::{Month, Window, region_path};
use crate::present::amounts::{self, AmountText};
use crate::present::{Tile, Tone, cost, text};
use crate::report::{self, Grid, GridCell, MarginSection};
use crate::store::MonthBudgets;
use crate::support::error::Error;
use crate::support::format;
use crate::web::error::HttpError;
use crate::web::page::{Layout, PageRequest, html};
use crate::web::published::Published;
use crate::web::query::Pager;

#[derive(Template)]
#[template(path = "console/cost.html")]
struct CostPage {
    layout: Layout,
    /// Nothing if no cost has settled.
    month: Option<MonthSection>,
    /// This month's, the gravest first, each with its tone and its standing.
    budgets: Vec<(Tone, &'static str, String)>,
    /// Each with its amount a month, its evidence and its step.
    savings: Vec<(String, String, &'static str)>,
    basis: String,
    rates: Grid,
}

struct MonthSection {
    chosen: Month,
    /// The newest first.
    months: Vec<Month>,
    days: String,
    is_complete: bool,
    tiles: Vec<Tile>,
    regions: Grid,
    products: Grid,
    providers: Grid,
    margin: Option<MarginSection>,
    consumers: Grid,
    pager: Pager,
    /// Each with its first day.
    events: Vec<(NaiveDate, String)>,
    /// Nothing for this month, which has forecasts too.
    past_budgets: Option<Vec<(Tone, &'static str, String)>>,
    history: CostHistory,
}

pub(in crate::web) async fn page(request: PageRequest) -> Response {
    request
        .answer(|request| {
            let published = request.published()?;
            let snapshot = &published.snapshot;
            let month = match snapshot.cost.as_ref().filter(|data_window| data_window.span.first <= data_window.settled)
            {
                Some(data_window) => {
                    let (chosen, months) = chosen_month(request, data_window)?;
                    Some(MonthSection::of(
                        &*published.cost_of(chosen, request)?,
                        CostHistory::of(chosen, &months, None, &published, request)?,
                        (chosen, months),
                        data_window,
                        &published,
                        request,
                    ))
                }
                None => None,
            };
            let currency = &snapshot.currency;
            let budgets = snapshot.costs.budgets.iter().map(|budget| {
                let (label, tone) = cost::budget_label(budget.standing);
                (tone, label, cost::budget(budget, currency))
            });
            let saving = |saving| {
                (
                    cost::monthly_saving(saving, currency),
                    cost::saving_evidence(saving, currency),
                    cost::saving_step(saving),
                )
            };
            html(&CostPage {
                layout: request.layout("Cost"),
                budgets: budgets.sorted_by_key(|(tone, ..)| *tone != Tone::Bad).collect(),
                savings: snapshot.costs.savings.iter().take(50).map(saving).collect(),
                basis: cost::basis(&snapshot.costs),
                rates: report::contract_rates(snapshot),
                month,
            })
        })
        .await
}

/// The month that is asked for, and all that could be.
pub(super) fn chosen_month(request: &PageRequest, data_window: &DataWindow) -> Result<(Month, Vec<Month>), HttpError> {
    let mut months = Window::new(data_window.span.first, data_window.settled).months().collect_vec();
    months.reverse();
    let first_day = request.parameters.get("month").map(|month| format!("{month}-01").parse::<NaiveDate>()).transpose();
    let chosen =
        Month::of(first_day.map_err(|_| Error::usage("`month` is written as 2026-11"))?.unwrap_or(data_window.settled));
    if months.contains(&chosen) {
        Ok((chosen, months))
    } else {
        Err(HttpError::not_found("no cost is stored for that month"))
    }
}

impl MonthSection {
    fn of(
        cost: &MonthCost,
        history: CostHistory,
        (chosen, months): (Month, Vec<Month>),
        data_window: &DataWindow,
        Published { snapshot, inputs, .. }: &Published,
        request: &PageRequest,
    ) -> Self {
        let grid = |heading, sums, cell: &dyn Fn(&str) -> GridCell| spend_grid(heading, sums, &snapshot.currency, cell);
        let is_product = |name: &str| snapshot.products.iter().any(|product| product.name == name);
        let product =
            |name: &str| if is_product(name) { request.product_cell(name, "") } else { GridCell::named(name, "") };
        let region = |name: &str| {
            let mark = if cost.idle_regions.contains(name) { "Idle: nobody read it" } else { "" };
            GridCell::named(name, mark)
                .leading_to(Some(&request.root), &format!("{}?month={chosen}", region_path(name)))
        };
        let (consumers, pager) = request.parameters.page_of(cost.consumers.iter().collect());
        Self {
            days: text::span(chosen.window().clip(Window::new(data_window.span.first, data_window.settled))),
            is_complete: data_window.unread(chosen.window()) == 0 && chosen.window().last <= data_window.settled,
            tiles: tiles(cost, &snapshot.currency),
            regions: grid("Region", cost.regions.iter().collect(), &region),
            products: grid("Product", cost.products.iter().take(100).collect(), &product),
            providers: grid("Provider", cost.providers.iter().collect(), &|name| {
                GridCell::link(name, "", request.consumers_address("provider", name))
            }),
            margin: cost.margin.as_ref().map(|margin| MarginSection::of(margin, Some(&request.root))),
            consumers: cost_grid(
                "Consumer",
                consumers
                    .into_iter()
                    .map(|(index, figures)| (request.consumer_cell(&snapshot.consumers[*index]), *figures))
                    .collect(),
                &snapshot.currency,
            ),
            events: cost
                .events
                .iter()
                .take(50)
                .map(|event| (event.days.first, cost::event(event, &snapshot.currency)))
                .collect(),
            past_budgets: (chosen != months[0]).then(|| {
                // A store that cannot be read is named by a banner.
                let own = request.state.store.journal().and_then(|journal| journal.budgets(chosen)).ok().flatten();
                past_budgets(cost, own, &inputs.config)
            }),
            history,
            chosen,
            months,
            pager,
        }
    }
}

fn tiles(cost: &MonthCost, currency: &str) -> Vec<Tile> {
    let tile = |(label, sum, detail): (&'static str, Option<Spend>, &str)| {
        let value = amounts::money_or_credits(&sum?, currency);
        Some(Tile::new(label, value, detail))
    };
    let lacking = amounts::what_it_lacks(cost.total.amount());
    let sums = [
        ("Total", Some(cost.total), lacking.as_deref().unwrap_or("An estimate, not an invoice")),
        ("Idle", cost.idle, "Refreshed, and read by nobody"),
        ("Unattributed", cost.unattributed, "For no known product or reader"),
    ];
    sums.into_iter().filter_map(tile).collect()
}

/// A month whose own budgets are not on record is set against today's, and says so.
fn past_budgets(cost: &MonthCost, own: Option<MonthBudgets>, config: &Config) -> Vec<(Tone, &'static str, String)> {
    let currency = config.pricing.currency();
    let own = own.filter(|own| own.currency == currency);
    let was = if own.is_some() { "its budget was" } else { "its budget then is not known. Today it is" };
    let standing = |(name, budget): (Option<String>, f64)| {
        let spent = name.as_ref().map_or(Some(cost.total), |name| cost.of_region(name))?.amount();
        let (tone, label) = match spent.exceeds(budget) {
            Some(true) => (Tone::Bad, "Over budget"),
            Some(false) => (Tone::Good, "Within budget"),
            None => (Tone::Plain, "Not known"),
        };
        let name = name.as_deref().unwrap_or("Fulfillment");
        let budget = format::money(budget, currency);
        Some((tone, label, format!("{name} cost {} in that month, and {was} {budget}.", spent.in_words(currency)?)))
    };
    own.unwrap_or_else(|| MonthBudgets::of(config)).limits.into_iter().filter_map(standing).collect()
}

pub(super) fn spend_grid(
    heading: &'static str,
    sums: Vec<&(String, Spend)>,
    currency: &str,
    cell: &dyn Fn(&str) -> GridCell,
) -> Grid {
    cost_grid(
        heading,
        sums.into_iter().map(|(name, sum)| (cell(name), [sum.amount(), sum.credits()])).collect(),
        currency,
    )
}

/// Each row has its cost and its credits.
fn cost_grid(heading: &'static str, rows: Vec<(GridCell, [Amount; 2])>, currency: &str) -> Grid {
    let largest = rows.iter().filter_map(|(_, [cost, _])| cost.value()).fold(0.0, f64::max);
    Grid::all(&[(heading, ""), ("Estimated cost", "bar"), ("Credits", "num")], rows, |(name, [cost, credits])| {
        let cost = GridCell::bar(cost.money_in_full(currency), cost.value().unwrap_or(0.0), largest);
        vec![name, cost, GridCell::Text(credits.written(format::amount))]
    })
}
