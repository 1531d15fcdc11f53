//! What each region costs, over time and by the month's end.

use itertools::Itertools;

use super::chart::{Chart, Series, Unit};
use super::grid::{Grid, GridCell};
use super::ledgers::Ledgers;
use super::text::left_out;
use crate::analysis::{DataWindow, RECENT_WEEKS, RateKind, RegionCost, Snapshot, Spend};
use crate::domain::{Period, Window, cost_path, region_path};
use crate::present::amounts::{self, AmountText, money_or_credits};
use crate::present::measure::CostMeasure;
use crate::present::text::{name, span};
use crate::present::{Tile, Tone, cost};
use crate::support::format;

const REGIONS: usize = 60;
const LISTED: usize = 8;
const COLOURS: [&str; 6] = ["c1", "c2", "c3", "c5", "c6", "c4"];

pub(super) struct Cost {
    pub four_weeks: String,
    pub basis: String,
    /// Each idle region, and what it took.
    pub idle: Vec<(String, String)>,
    pub tiles: Vec<Tile>,
    pub regions: Grid,
    /// Empty for one provider.
    pub providers: Grid,
    pub rates: Grid,
    /// Each with its amount, its evidence and its step.
    pub savings: Vec<(String, String, &'static str)>,
    /// Budgets and events: a label, its tone, and what happened.
    pub watched: Vec<(&'static str, Tone, String)>,
    pub left_out: [Option<String>; 2],
    pub chart: Chart,
    pub ledgers: Ledgers,
}

impl Cost {
    pub fn of(snapshot: &Snapshot, data_window: &DataWindow) -> Self {
        let costs = &snapshot.costs;
        let idle = costs.regions.iter().filter(|region| region.idle == Some(true)).take(REGIONS).map(|region| {
            let last = region.last_query.map_or_else(
                || "No query from it is on record".to_owned(),
                |day| format!("Its last query was on {}", format::date(day)),
            );
            (
                name(&region.name),
                format!(
                    "It came to {} in 28 days. {last}.",
                    money_or_credits(&region.periods[Period::FourWeeks as usize], &snapshot.currency)
                ),
            )
        });
        let currency = &snapshot.currency;
        let savings = costs.savings.iter().take(LISTED).map(|saving| {
            let evidence = format::one_line(&cost::saving_evidence(saving, currency), 500);
            (cost::monthly_saving(saving, currency), evidence, cost::saving_step(saving))
        });
        let budgets = costs.budgets.iter().take(REGIONS);
        let budgets = budgets.map(|budget| (cost::budget_label(budget.standing), cost::budget(budget, currency)));
        let events =
            costs.events.iter().take(LISTED).map(|event| (cost::event_label(event), cost::event(event, currency)));
        Self {
            four_weeks: span(data_window.window(Period::FourWeeks)),
            basis: cost::basis(&snapshot.costs),
            idle: idle.collect(),
            tiles: Tile::under(tiles(snapshot, data_window), snapshot.console_url.as_deref()),
            regions: regions(snapshot),
            providers: providers(snapshot, data_window),
            rates: contract_rates(snapshot),
            savings: savings.collect(),
            watched: budgets
                .chain(events)
                .map(|((label, tone), text)| (label, tone, format::one_line(&text, 500)))
                .collect(),
            left_out: [
                left_out(costs.savings.len(), LISTED, "savings"),
                left_out(costs.events.len(), LISTED, "cost-events"),
            ],
            chart: chart(snapshot, data_window),
            ledgers: Ledgers::of(snapshot),
        }
    }
}

fn tiles(snapshot: &Snapshot, data_window: &DataWindow) -> Vec<Tile> {
    let totals = &snapshot.costs.totals;
    let tile = |label, spend: &Spend| {
        let priced = spend.parts().into_iter().filter(|(_, part)| part.cost.value().is_some());
        let parts = priced.map(|(name, part)| format!("{name} {}", part.cost.money(&snapshot.currency)));
        Tile::new(
            label,
            money_or_credits(spend, &snapshot.currency),
            format::capitalised(&parts.format(", ").to_string()),
        )
    };
    let period = |label, period: Period| {
        tile(label, &totals.periods[period as usize]).leading_to(cost_path(data_window.window(period)))
    };
    [period("28 days", Period::FourWeeks), period("Month to date", Period::MonthToDate)]
        .into_iter()
        .chain(totals.forecast.map(|forecast| tile("Forecast for the month", &forecast).leading_to("cost".to_owned())))
        .collect()
}

fn providers(snapshot: &Snapshot, data_window: &DataWindow) -> Grid {
    let columns = [("Provider", ""), ("Credits", "num"), ("Estimate", "num strong")];
    let costs = &snapshot.costs;
    let regions =
        costs.providers.iter().map(|row| (&row.provider, row.region.as_str(), row.spend.credits(), row.spend.amount()));
    let unread =
        costs.provider_totals.iter().filter(|(name, _)| costs.providers.iter().all(|row| row.provider != *name));
    let rows = regions.chain(unread.map(|(name, spend)| (name, "", spend.credits(), spend.amount())));
    let rows = rows.filter(|_| !data_window.providers.is_empty()).collect_vec();
    Grid::of(&columns, &rows, REGIONS, "provider-cost", |&(provider, region, credits, cost)| {
        let credits = GridCell::Text(credits.written(format::amount));
        vec![GridCell::named(provider, region), credits, GridCell::money(cost, &snapshot.currency)]
    })
}

/// Those of RATE_SHEET_DAILY.
pub(crate) fn contract_rates(snapshot: &Snapshot) -> Grid {
    Grid::of(
        &[("Region", ""), ("Rate", "num"), ("Prices the estimate", "num")],
        &snapshot.costs.rates,
        REGIONS,
        "rates",
        |row| {
            let [lowest, highest] = [row.range.lowest, row.range.highest]
                .map(|rate| format::with_currency(&format::exact(rate), &row.range.currency));
            vec![
                GridCell::named(
                    &row.region,
                    if row.kind == RateKind::Credit { "A credit" } else { "A terabyte stored for a month" },
                ),
                GridCell::Text(if row.range.agreed().is_some() { lowest } else { format!("{lowest} to {highest}") }),
                GridCell::Text(if row.is_used { "Yes" } else { "No" }.to_owned()),
            ]
        },
    )
}

fn regions(snapshot: &Snapshot) -> Grid {
    let is_priced = snapshot.costs.totals.periods[Period::FourWeeks as usize].cost().is_some();
    let is_partly_priced =
        is_priced && snapshot.costs.regions.iter().any(|region| region.four_weeks().cost().is_none());
    let columns = [
        ("Region", ""),
        ("Use", ""),
        ("Credits", if is_partly_priced { "num" } else { "num wide" }),
        ("Transferred", "num wide"),
        ("Stored", "num wide"),
        ("Compute", "num wide"),
        ("Transfer", "num wide"),
        ("Storage", "num wide"),
        (if is_priced { "Estimate" } else { "Credits" }, "num strong"),
        ("Per active consumer", "num wide"),
    ];
    Grid::of(&columns, &snapshot.costs.regions, REGIONS, "regions", |row| {
        let spend = row.four_weeks();
        let money = |amount| GridCell::money(amount, &snapshot.currency);
        let credits = || GridCell::Text(spend.credits().written(format::exact));
        let rates = spend
            .parts()
            .into_iter()
            .filter_map(|(name, part)| Some((amounts::rates(part.rates)?, name)))
            .into_group_map();
        let described = |(rates, parts): (&String, &Vec<&str>)| {
            if parts.len() < 3 { format!("{rates} for {}", format::list(parts, 3)) } else { rates.clone() }
        };
        let rates = Some(rates.iter().sorted().map(described).join("; ")).filter(|rates| !rates.is_empty());
        vec![
            GridCell::named(&row.name, &rates.map(|rates| format!("Rates: {rates}")).unwrap_or_default())
                .leading_to(snapshot.console_url.as_deref(), &region_path(&row.name)),
            match (row.idle, row.active_consumers) {
                _ if row.only_prospects => GridCell::Pill("Only prospects".to_owned(), Tone::Warn),
                (Some(true), _) => GridCell::Pill("Idle".to_owned(), Tone::Bad),
                (_, Some(active @ 1..)) => GridCell::Pill(format!("{} active", format::count(active)), Tone::Good),
                (Some(false), _) => GridCell::Pill("Not idle".to_owned(), Tone::Plain),
                (None, _) => GridCell::Pill("Not known".to_owned(), Tone::Plain),
            },
            credits(),
            GridCell::Text(spend.bytes().written(format::bytes)),
            GridCell::maybe(row.stored_bytes.map(format::bytes)),
            money(spend.compute.cost),
            money(spend.transfer.cost),
            money(spend.storage.cost),
            if is_priced { money(spend.amount()) } else { credits() },
            if row.per_consumer.value().is_some() { money(row.per_consumer) } else { GridCell::maybe(None) },
        ]
    })
}

fn chart(snapshot: &Snapshot, data_window: &DataWindow) -> Chart {
    let (measure, costs) = (CostMeasure::of(snapshot), &snapshot.costs);
    let ago = (0..data_window.week_count().min(RECENT_WEEKS as u64)).rev().collect_vec();
    // A week with unread days would look like a fall in cost.
    let is_drawn = |ago: u64| {
        let week = &costs.totals.weeks[RECENT_WEEKS - 1 - ago as usize];
        week.credits().is_complete() && (!measure.is_money() || week.refresh_amount().value().is_some())
    };
    let series = |name: String, colour, value: &dyn Fn(usize) -> f64| Series {
        name,
        colour,
        values: ago.iter().map(|&ago| is_drawn(ago).then(|| value(RECENT_WEEKS - 1 - ago as usize))).collect(),
    };
    let drawn = &costs.regions[..costs.regions.len().min(COLOURS.len())];
    let label = |region: &RegionCost| {
        format!("{}{}", name(&region.name), if region.idle == Some(true) { " (idle)" } else { "" })
    };
    let mut all = drawn
        .iter()
        .zip(COLOURS)
        .map(|(region, colour)| series(label(region), colour, &|week| measure.value(&region.weeks[week])))
        .collect_vec();
    let others = series("Other regions".to_owned(), "c0", &|week| {
        let rest = measure.value(&costs.totals.weeks[week])
            - drawn.iter().map(|region| measure.value(&region.weeks[week])).sum::<f64>();
        if rest > 1e-6 { rest } else { 0.0 }
    });
    all.extend(others.values.iter().flatten().any(|value| *value > 0.0).then_some(others));
    let mut drawn_weeks =
        ago.iter().filter(|&&ago| is_drawn(ago)).map(|&ago| costs.totals.weeks[RECENT_WEEKS - 1 - ago as usize]);
    let unit = match measure.is_money() {
        true if drawn_weeks.all(|week| week.is_complete()) => format!("{} a week", snapshot.currency),
        true => format!("{} a week, at least", snapshot.currency),
        false => "credits a week".to_owned(),
    };
    Chart::columns(
        &ago.iter().map(|&ago| data_window.week(ago).last).collect_vec(),
        &all,
        &Unit { name: &unit, is_count: false },
    )
    .leading_to(snapshot.console_url.as_deref(), |ending, _| cost_path(Window::ending(ending, 7)))
}
