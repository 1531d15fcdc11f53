//! The revenue bridge, as the period's report and the console's page Revenue both show it.

use itertools::Itertools;

use super::chart::{Chart, Series, Unit};
use super::grid::{Grid, GridCell};
use crate::analysis::{Bridge, Step, ValueChange};
use crate::present::contracts::{self, money, retention};

/// A row for each bridge. `address` gives the list of the customers behind a step, or behind all four.
pub(crate) fn bridge_grid<'a>(
    heading: &'static str,
    bridges: impl IntoIterator<Item = &'a Bridge>,
    label: impl Fn(&Bridge) -> String,
    address: impl Fn(&Bridge, Option<Step>) -> Option<String>,
) -> Grid {
    let columns = [
        (heading, ""),
        ("Opening", "num third"),
        ("New", "num third"),
        ("Expansion", "num third"),
        ("Contraction", "num third"),
        ("Churn", "num third"),
        ("Closing", "num third strong"),
        ("Lost", "num wide"),
        ("Net retention", "num third"),
        ("Gross retention", "num wide"),
    ];
    Grid::all(&columns, bridges, |bridge| {
        let linked = |text: String, step, is_empty: bool| match address(bridge, step).filter(|_| !is_empty) {
            Some(address) => GridCell::Figure(text, address),
            None => GridCell::Text(text),
        };
        let amount = |cents| GridCell::Text(money(cents, &bridge.currency));
        let step = |step| match bridge.step(step) {
            0 => GridCell::maybe(None),
            cents => linked(money(cents, &bridge.currency), Some(step), false),
        };
        let lost = linked(bridge.customers_lost.to_string(), Some(Step::Churn), bridge.customers_lost == 0);
        let shares = [bridge.net_retention(), bridge.gross_retention()].map(|share| GridCell::maybe(retention(share)));
        let start = [linked(label(bridge), None, false), amount(bridge.opening)];
        start.into_iter().chain(Step::ALL.map(step)).chain([amount(bridge.closing), lost]).chain(shares).collect()
    })
}

/// `root` is the console's address, if names can link to it.
pub(crate) fn change_cells(change: &ValueChange, currency: &str, root: Option<&str>) -> Vec<GridCell> {
    vec![
        GridCell::consumer_under(root, &change.consumer, &change.name, change.owner.as_deref().unwrap_or_default()),
        GridCell::Text(contracts::month(change.month)),
        GridCell::pill(contracts::step(change.step)),
        GridCell::Text(money(change.before, currency)),
        GridCell::Text(money(change.after, currency)),
        GridCell::Text(contracts::difference(change.after.cast_signed() - change.before.cast_signed(), currency)),
    ]
}

pub(crate) const CHANGE_COLUMNS: [(&str, &str); 6] =
    [("Customer", ""), ("Month", ""), ("Step", ""), ("Before", "num"), ("After", "num wide"), ("Change", "num strong")];

/// The annual value at each month's end, and the steps between. `bridges` are of months, oldest first.
pub(crate) fn bridge_charts(bridges: &[Bridge], currency: &str) -> [Chart; 2] {
    let months = bridges.iter().map(|bridge| bridge.days.last).collect_vec();
    let series = |name: &str, colour, cents: &dyn Fn(&Bridge) -> f64| Series {
        name: name.to_owned(),
        colour,
        values: bridges.iter().map(|bridge| Some(cents(bridge) / 100.0)).collect(),
    };
    let steps = [
        (Step::New, "c1", 1.0),
        (Step::Expansion, "c3", 1.0),
        (Step::Contraction, "c2", -1.0),
        (Step::Churn, "c4", -1.0),
    ]
    .map(|(step, colour, sign)| series(contracts::step(step).0, colour, &|bridge| sign * bridge.step(step) as f64));
    let unit = Unit { name: currency, is_count: true };
    let closing = series("Annual value", "c1", &|bridge| bridge.closing as f64);
    [Chart::monthly_columns(&months, &[closing], &unit), Chart::monthly_columns(&months, &steps, &unit)]
}
