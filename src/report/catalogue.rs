//! What is used: products, objects, columns and kinds of query.

use itertools::Itertools;

use super::grid::{Grid, GridCell};
use crate::analysis::{Product, RECENT_WEEKS, Snapshot};
use crate::domain::Period;
use crate::present::text::name;
use crate::support::format;

const PRODUCTS: usize = 40;
const RANKED: usize = 12;

pub(super) struct Catalogue {
    pub products: Grid,
    pub objects: Grid,
    pub columns: Grid,
    pub query_types: Grid,
}

impl Catalogue {
    pub fn of(snapshot: &Snapshot) -> Self {
        let active = snapshot.totals[Period::FourWeeks as usize].consumers as f64;
        let reach = |consumers: u64| GridCell::bar(format::count(consumers), consumers as f64, active);
        let ranked = |subject| [(subject, ""), ("Consumers", "bar"), ("Queries", "num")];
        let all_queries: u64 = snapshot.query_types.iter().map(|row| row.queries_28d).sum();
        Self {
            products: products(snapshot, &reach),
            objects: Grid::of(
                &ranked("Object"),
                &snapshot.objects[..snapshot.objects.partition_point(|row| row.consumers_28d > 0)],
                RANKED,
                "objects",
                |row| {
                    vec![
                        GridCell::named(&row.object, &row.product),
                        reach(row.consumers_28d),
                        GridCell::count(row.queries_28d),
                    ]
                },
            ),
            columns: Grid::of(
                &ranked("Column"),
                &snapshot.columns[..snapshot.columns.partition_point(|row| row.consumers_28d > 0)],
                RANKED,
                "columns",
                |row| {
                    let place = format!("{} · {}", row.object, row.product);
                    vec![
                        GridCell::named(&row.column, &place),
                        reach(row.consumers_28d),
                        GridCell::count(row.queries_28d),
                    ]
                },
            ),
            query_types: Grid::of(
                &[("Query type", ""), ("Share of queries", "bar"), ("Consumers", "num")],
                &snapshot.query_types,
                RANKED,
                "query-types",
                |row| {
                    let kind = match row.query_type.as_deref() {
                        None => "Not given".to_owned(),
                        Some("<redacted>") => "Other, or not disclosed".to_owned(),
                        Some(kind) => name(kind),
                    };
                    let share = row.queries_28d as f64 / all_queries as f64;
                    vec![
                        GridCell::Text(kind),
                        GridCell::bar(format::percent(share), share, 1.0),
                        GridCell::count(row.consumers_28d),
                    ]
                },
            ),
        }
    }
}

fn products(snapshot: &Snapshot, reach: &dyn Fn(u64) -> GridCell) -> Grid {
    let columns = [
        ("Product", ""),
        ("Active, 28 days", "bar"),
        ("This week", "num"),
        ("Week before", "num wide"),
        ("Active by week", "wide"),
        ("Active days", "num wide"),
        ("Queries", "num wide"),
        ("Dormant", "num wide"),
    ];
    let is_comparable = snapshot.comparable_week().is_some();
    let read = snapshot.whole_weeks().len().min(RECENT_WEEKS);
    Grid::of(&columns, &snapshot.products, PRODUCTS, "products", |Product { row, weeks, .. }| {
        vec![
            GridCell::named(&row.product, &format!("{} ever", format::counted(row.consumers, "consumer"))),
            reach(row.active_consumers_28d),
            GridCell::count(row.active_consumers_7d),
            GridCell::maybe(is_comparable.then(|| format::count(row.active_consumers_previous_7d))),
            GridCell::spark(&weeks[RECENT_WEEKS - read..].iter().map(|&active| active as f64).collect_vec()),
            GridCell::count(row.active_days_28d),
            GridCell::count(row.queries_28d),
            GridCell::count(row.dormant),
        ]
    })
}
