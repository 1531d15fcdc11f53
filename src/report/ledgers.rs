//! Whom the cost is for, and how it compares with Snowflake's own figure.

use itertools::Itertools;

use super::grid::{Grid, GridCell};
use crate::analysis::{Amount, Snapshot, Spend};
use crate::domain::region_path;
use crate::present::amounts::{self, AmountText};
use crate::present::cost;
use crate::support::format;

const ROWS: usize = 10;

pub(super) struct Ledgers {
    pub products: Grid,
    pub consumers: Grid,
    pub groups: Grid,
    /// Each kind of line, with its sum.
    pub lines: Vec<(&'static str, String)>,
    /// Or why nothing was checked.
    pub checks: Result<Grid, String>,
}

impl Ledgers {
    pub fn of(snapshot: &Snapshot) -> Self {
        let costs = &snapshot.costs;
        let products = costs.products.iter().sorted_by(|a, b| b.spend.by_size(&a.spend)).collect_vec();
        let root = snapshot.console_url.as_deref();
        let groups = costs.groups.iter().sorted_by(|a, b| b.spend.by_size(&a.spend)).collect_vec();
        Self {
            products: Grid::of(&cost_columns("Product and region"), &products, ROWS, "product-cost", |row| {
                cost_cells(
                    GridCell::named(&row.product, &row.region).leading_to(root, &region_path(&row.region)),
                    row.spend,
                    snapshot,
                )
            }),
            groups: Grid::of(&cost_columns("Fulfillment group or database"), &groups, 4 * ROWS, "group-cost", |row| {
                cost_cells(GridCell::named(&row.group, &row.region), row.spend, snapshot)
            }),
            consumers: Grid::of(&cost_columns("Consumer"), &costs.consumers, ROWS, "consumer-cost", |row| {
                let nobody = || format!("{}: {}", format::capitalised(row.line.name()), cost::attribution(row.method));
                let name = row.name.clone().unwrap_or_else(nobody);
                let name = GridCell::consumer_under(
                    root.filter(|_| row.name.is_some()),
                    &row.consumer,
                    &name,
                    &format!("{} · {}", row.product, row.region),
                );
                cost_cells(name, row.own_spend(), snapshot)
            }),
            lines: ["for consumers", "idle", "unattributed"]
                .into_iter()
                .zip(costs.by_line)
                .map(|(label, spend)| (label, sum_of(spend, snapshot)))
                .collect(),
            checks: checks(snapshot),
        }
    }
}

fn cost_columns(subject: &'static str) -> [(&'static str, &'static str); 6] {
    [
        (subject, ""),
        // Without a rate, this is the only figure.
        ("Credits", "num"),
        ("Compute", "num wide"),
        ("Transfer", "num wide"),
        ("Storage", "num wide"),
        ("Estimate", "num strong"),
    ]
}

/// One cell for each of [`cost_columns`].
fn cost_cells(subject: GridCell, spend: Spend, snapshot: &Snapshot) -> Vec<GridCell> {
    let amounts = [spend.compute.cost, spend.transfer.cost, spend.storage.cost, spend.amount()];
    let amounts = amounts.map(|amount| GridCell::money(amount, &snapshot.currency));
    [subject, GridCell::Text(spend.credits().written(format::exact))].into_iter().chain(amounts).collect()
}

/// In money, or in credits if nothing is priced.
fn sum_of(spend: Spend, snapshot: &Snapshot) -> String {
    match snapshot.costs.consumers.iter().any(|row| row.spend.cost().is_some()) {
        true if spend == Spend::default() => Amount::ZERO.money_in_full(&snapshot.currency),
        true => spend.amount().money_in_full(&snapshot.currency),
        false => spend.credits().written(|credits| format!("{} credits", format::exact(credits))),
    }
}

fn checks(snapshot: &Snapshot) -> Result<Grid, String> {
    let checks = &snapshot.costs.checks;
    if !checks.iter().any(|check| check.billed.is_ok()) {
        return Err(checks
            .first()
            .and_then(cost::check_note)
            .unwrap_or_else(|| "there is no cost to check".to_owned()));
    }
    let columns = [
        ("Month and region", ""),
        ("Days", "num wide"),
        ("Our estimate", "num"),
        ("Snowflake’s", "num"),
        ("Difference", "num strong"),
        ("Note", "wide"),
    ];
    Ok(Grid::of(&columns, checks, 12, "cost-check", |check| {
        let billed = check.billed.ok();
        let difference = check.difference().bounded().map(|(bound, difference)| {
            let share = billed.filter(|billed| billed.total > 0.0);
            let share = share.map(|billed| format!(" ({}%)", format::decimal(100.0 * difference / billed.total, 1)));
            let minus = if difference < -0.005 { "−" } else { "" };
            let size = format::with_currency(&format::decimal(difference.abs(), 2), &snapshot.currency);
            format!("{}{minus}{size}{}", amounts::sign(bound), share.unwrap_or_default())
        });
        vec![
            GridCell::named(&check.month.to_string(), &check.region),
            GridCell::maybe(billed.map(|billed| format::count(billed.days))),
            GridCell::money(check.estimate(), &snapshot.currency),
            match billed {
                Some(billed) => GridCell::money(Amount::exact(billed.total), &snapshot.currency),
                None => GridCell::Text("not checked".to_owned()),
            },
            GridCell::maybe(difference),
            GridCell::Text(cost::check_note(check).as_deref().map(format::capitalised).unwrap_or_default()),
        ]
    }))
}
