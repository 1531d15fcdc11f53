//! The steps from a listing's page to a purchase.

use super::grid::{Grid, GridCell};
use crate::analysis::{Sales, Snapshot};
use crate::support::format;

pub(super) fn grid(rows: &[Sales]) -> Grid {
    let columns = [
        ("Product", ""),
        ("Views", "num wide"),
        ("Requests", "num wide"),
        ("Trials", "num"),
        ("Purchases", "num"),
        ("Trials converted", "num"),
    ];
    Grid::of(&columns, rows, 50, "funnel", |row| {
        vec![
            GridCell::named(&row.product, ""),
            GridCell::maybe(row.views.map(format::count)),
            GridCell::maybe(row.requests.map(format::count)),
            GridCell::count(row.trials),
            GridCell::count(row.purchases),
            GridCell::maybe(row.trial_conversion().map(format::percent)),
        ]
    })
}

/// Over all stored history. It is empty for a provider who sells nothing.
pub(crate) fn sales_funnel(snapshot: &Snapshot) -> Grid {
    grid(&snapshot.funnels.iter().filter_map(|funnel| funnel.sales.clone()).collect::<Vec<_>>())
}
