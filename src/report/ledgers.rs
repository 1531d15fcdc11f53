//! Whom the cost is for, and how it compares with Snowflake's own figure.

use itertools::Itertools;

use super::amounts::money_cell;
use super::grid::{Grid, GridCell};
use crate::analysis::{Amount, Snapshot, Spend};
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
        let products = dearest_first(&costs.products, |row| [row.cost_28d, row.credits_28d]);
        let groups = dearest_first(&costs.groups, |row| [row.cost_28d, row.credits_28d]);
        Self {
            products: Grid::of(&cost_columns("Product and region"), &products, ROWS, "product-cost", |row| {
                let amounts = [row.compute_cost_28d, row.transfer_cost_28d, row.storage_cost_28d, row.cost_28d];
                cost_cells(GridCell::named(&row.product, &row.region), row.credits_28d, amounts, snapshot)
            }),
            groups: Grid::of(&cost_columns("Fulfillment group or database"), &groups, 4 * ROWS, "group-cost", |row| {
                let amounts = [row.compute_cost_28d, row.transfer_cost_28d, row.storage_cost_28d, row.cost_28d];
                cost_cells(GridCell::named(&row.group, &row.region), row.credits_28d, amounts, snapshot)
            }),
            consumers: Grid::of(&cost_columns("Consumer"), &costs.consumers, ROWS, "consumer-cost", |row| {
                let nobody = || format!("{}: {}", format::capitalised(row.line.name()), row.method);
                let subject = GridCell::named(
                    &row.name.clone().unwrap_or_else(nobody),
                    &format!("{} · {}", row.product, row.region),
                );
                cost_cells(
                    subject,
                    row.known_credits(),
                    [row.compute_cost, row.transfer_cost, row.storage_cost, row.cost],
                    snapshot,
                )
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

fn dearest_first<T>(rows: &[T], cost_and_credits: fn(&T) -> [Amount; 2]) -> Vec<&T> {
    let size = |row: &T| cost_and_credits(row).map(Amount::value);
    let order = |a: &&T, b: &&T| size(b).partial_cmp(&size(a));
    rows.iter().sorted_by(|a, b| order(a, b).unwrap_or(std::cmp::Ordering::Equal)).collect()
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
fn cost_cells(subject: GridCell, credits: Amount, amounts: [Amount; 4], snapshot: &Snapshot) -> Vec<GridCell> {
    let amounts = amounts.map(|amount| money_cell(amount, &snapshot.currency));
    [subject, GridCell::Text(credits.written(format::exact))].into_iter().chain(amounts).collect()
}

/// In money, or in credits if nothing is priced.
fn sum_of(spend: Spend, snapshot: &Snapshot) -> String {
    match snapshot.costs.consumers.iter().any(|row| row.cost.value().is_some()) {
        true if spend == Spend::default() => Amount::ZERO.money_in_full(&snapshot.currency),
        true => spend.amount().money_in_full(&snapshot.currency),
        false => spend.credits().written(|credits| format!("{} credits", format::exact(credits))),
    }
}

fn checks(snapshot: &Snapshot) -> Result<Grid, String> {
    let checks = &snapshot.costs.checks;
    if !checks.iter().any(|check| check.is_checked()) {
        return Err(checks
            .first()
            .and_then(|check| check.note.clone())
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
        let difference = check.difference.bounded().map(|(bound, difference)| {
            let share = check
                .snowflake
                .filter(|theirs| *theirs > 0.0)
                .map(|theirs| format!(" ({}%)", format::decimal(100.0 * difference / theirs, 1)));
            let sign = if difference < -0.005 { "−" } else { "" };
            bound.marked(&format!(
                "{sign}{}{}",
                format::with_currency(&format::decimal(difference.abs(), 2), &snapshot.currency),
                share.unwrap_or_default()
            ))
        });
        vec![
            GridCell::named(&check.month, &check.region),
            GridCell::maybe(check.is_checked().then(|| format::count(check.days))),
            money_cell(check.estimate, &snapshot.currency),
            check.snowflake.map_or_else(
                || GridCell::Text("not checked".to_owned()),
                |theirs| money_cell(Amount::exact(theirs), &snapshot.currency),
            ),
            GridCell::maybe(difference),
            GridCell::Text(check.note.as_deref().map(format::capitalised).unwrap_or_default()),
        ]
    }))
}
