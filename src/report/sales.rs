//! The steps from a listing's page to a purchase.

use super::grid::{Grid, GridCell};
use crate::analysis::{FunnelStep, Sales, Snapshot};
use crate::domain::{Total, list_path};
use crate::support::format;

/// `period` is empty for all of history.
pub(super) fn grid(rows: &[Sales], period: &str, root: Option<&str>) -> Grid {
    let columns = [
        ("Product", ""),
        ("Views", "num wide"),
        ("Requests", "num wide"),
        ("Trials", "num"),
        ("Purchases", "num"),
        ("Trials converted", "num"),
    ];
    Grid::of(&columns, rows, 50, "funnel", |row| {
        let listed = |count, step: FunnelStep| {
            GridCell::count(count).leading_to(
                root,
                &list_path(&[("product", &row.product), ("period", period), ("step", step.into())], Total::Consumers),
            )
        };
        vec![
            GridCell::named(&row.product, ""),
            GridCell::maybe(row.views.map(format::count)),
            GridCell::maybe(row.requests.map(format::count)),
            listed(row.trials(), FunnelStep::Tried),
            listed(row.purchases(), FunnelStep::Purchased),
            GridCell::maybe(row.trial_conversion().map(format::percent)),
        ]
    })
}

/// Over all stored history. It is empty for a provider who sells nothing.
pub(crate) fn sales_funnel(snapshot: &Snapshot, root: Option<&str>) -> Grid {
    grid(&snapshot.funnels.iter().filter_map(|funnel| funnel.sales.clone()).collect::<Vec<_>>(), "", root)
}
