//! `/cost`: one month by region, product and consumer, with budgets, spikes and savings.

use askama::Template;
use axum::response::Response;
use chrono::NaiveDate;
use itertools::Itertools;

use crate::analysis::{DataWindow, MonthCost, Spend};
use crate::config::Config;
use crate::domain::{Month, Region, Window};
use crate::present::Tone;
use crate::present::amounts::{self, AmountText};
use crate::present::cost;
use crate::present::{Tile, text};
use crate::report::{self, Grid, GridCell, MarginSection};
use crate::support::error::Error;
use crate::support::format;
use crate::web::error::HttpError;
use crate::web::page::{Layout, PageRequest, html};
use crate::web::query::Pager;
use crate::web::state::Published;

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
    /// For a month that has ended, the budgets that it passed. Nothing for this month, which has forecasts too.
    overruns: Option<Vec<String>>,
}

fn month_name(month: &Month) -> String {
    month.first_day().format("%B %Y").to_string()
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
                        &*published.cost_of(chosen, &request.state.store)?,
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
fn chosen_month(request: &PageRequest, data_window: &DataWindow) -> Result<(Month, Vec<Month>), HttpError> {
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
        (chosen, months): (Month, Vec<Month>),
        data_window: &DataWindow,
        Published { snapshot, inputs, .. }: &Published,
        request: &PageRequest,
    ) -> Self {
        let largest = |sums: &[(String, Spend)]| sums.first().map_or(0.0, |(_, sum)| sum.cost().unwrap_or(0.0));
        let grid = |heading, sums: Vec<&(String, Spend)>, largest: f64, cell: &dyn Fn(&str) -> GridCell| {
            Grid::all(&[(heading, ""), ("Estimated cost", "bar"), ("Credits", "num")], sums, |(name, sum)| {
                let amount = sum.amount().money_in_full(&snapshot.currency);
                let amount = GridCell::bar(amount, sum.cost().unwrap_or(0.0), largest);
                vec![cell(name), amount, GridCell::Text(sum.credits().written(format::amount))]
            })
        };
        let is_product = |name: &str| snapshot.products.iter().any(|product| product.name == name);
        let product =
            |name: &str| if is_product(name) { request.product_cell(name, "") } else { GridCell::named(name, "") };
        let consumer = |id: &str| {
            snapshot.consumers.by_id(id).map_or_else(|| GridCell::named(id, ""), |row| request.consumer_cell(row))
        };
        let region = |name: &str| GridCell::link(name, "", request.consumers_address("region", name));
        let (consumers, pager) = request.parameters.page_of(cost.consumers.iter().collect());
        Self {
            days: text::span(chosen.window().clip(Window::new(data_window.span.first, data_window.settled))),
            is_complete: data_window.unread(chosen.window()) == 0 && chosen.window().last <= data_window.settled,
            tiles: tiles(cost, &snapshot.currency),
            regions: grid("Region", cost.regions.iter().collect(), largest(&cost.regions), &region),
            products: grid("Product", cost.products.iter().take(100).collect(), largest(&cost.products), &product),
            providers: grid("Provider", cost.providers.iter().collect(), largest(&cost.providers), &|name| {
                GridCell::link(name, "", request.consumers_address("provider", name))
            }),
            margin: cost.margin.as_ref().map(|margin| MarginSection::of(margin, Some(&request.root))),
            consumers: grid("Consumer", consumers, largest(&cost.consumers), &consumer),
            events: snapshot
                .costs
                .events
                .iter()
                .filter(|event| !chosen.window().clip(event.days).is_empty())
                .take(50)
                .map(|event| (event.days.first, cost::event(event, &snapshot.currency)))
                .collect(),
            overruns: (chosen != months[0]).then(|| overruns(cost, &inputs.config)),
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

fn overruns(cost: &MonthCost, config: &Config) -> Vec<String> {
    let currency = config.pricing.currency();
    let overrun = |(region, budget): (Option<&Region>, f64)| {
        let name = region.map(Region::name);
        let sum = name
            .map_or(Some(&cost.total), |name| cost.regions.iter().find(|(one, _)| one == name).map(|(_, sum)| sum))?;
        let spent = Some(sum.amount()).filter(|spent| spent.exceeds(budget) == Some(true))?.in_words(currency)?;
        let (name, budget) = (name.unwrap_or("Fulfillment"), format::money(budget, currency));
        Some(format!("{name} cost {spent} in that month, and its budget is now {budget}."))
    };
    config.cost.budgets().filter_map(overrun).collect()
}
