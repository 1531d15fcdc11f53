//! What is used: products, objects, columns and kinds of query.

use itertools::Itertools;

use super::grid::{Grid, GridCell};
use crate::analysis::{ObjectUse, RECENT_WEEKS, Snapshot};
use crate::domain::{Period, Status, Total, column_path, list_path, object_path, product_path};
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
        let active = snapshot.periods[Period::FourWeeks as usize].consumers as f64;
        let reach = |consumers: u64| GridCell::bar(format::count(consumers), consumers as f64, active);
        let root = snapshot.console_url.as_deref();
        let headings = |subject| [(subject, ""), ("Consumers", "bar"), ("Queries", "num")];
        let row = |name, reads: &ObjectUse| {
            let filters = [("product", reads.product.as_str()), ("object", &reads.object), ("column", &reads.column)];
            vec![
                name,
                reach(reads.consumers).leading_to(root, &list_path(&filters, Total::Consumers)),
                GridCell::count(reads.queries),
            ]
        };
        Self {
            products: products(snapshot, &reach),
            objects: Grid::of(&headings("Object"), &snapshot.recent_objects, RANKED, "objects", |reads| {
                row(
                    GridCell::named(&reads.object, &reads.product)
                        .leading_to(root, &object_path(&reads.product, &reads.object)),
                    reads,
                )
            }),
            columns: Grid::of(&headings("Column"), &snapshot.recent_columns, RANKED, "columns", |reads| {
                let column = GridCell::named(&reads.column, &format!("{} · {}", reads.object, reads.product));
                row(column.leading_to(root, &column_path(&reads.product, &reads.object, &reads.column)), reads)
            }),
            query_types: query_types(snapshot),
        }
    }
}

fn query_types(snapshot: &Snapshot) -> Grid {
    let all_queries: u64 = snapshot.query_types.iter().map(|kind| kind.queries).sum();
    let columns = [("Query type", ""), ("Share of queries", "bar"), ("Consumers", "num")];
    Grid::of(&columns, &snapshot.query_types, RANKED, "query-types", |kind| {
        let label = match kind.name.as_deref() {
            None => "Not given".to_owned(),
            Some("<redacted>") => "Other, or not disclosed".to_owned(),
            Some(given) => name(given),
        };
        let share = kind.queries as f64 / all_queries as f64;
        vec![
            GridCell::Text(label),
            GridCell::bar(format::percent(share), share, 1.0),
            GridCell::count(kind.consumers).leading_to(
                snapshot.console_url.as_deref(),
                &list_path(&[("query_type", kind.name.as_deref().unwrap_or("none"))], Total::Consumers),
            ),
        ]
    })
}

fn products(snapshot: &Snapshot, reach: &dyn Fn(u64) -> GridCell) -> Grid {
    let columns = [
        ("Product", ""),
        ("Active, 28 days", "bar"),
        ("This week", "num"),
        ("Week before", "num"),
        ("Active by week", "wide"),
        ("Active days", "num wide"),
        ("Queries", "num wide"),
        ("Dormant", "num wide"),
    ];
    let read = snapshot.whole_weeks().len().min(RECENT_WEEKS);
    Grid::of(&columns, &snapshot.products, PRODUCTS, "products", |product| {
        let week = product.during(Period::Week);
        let (root, four_weeks) = (snapshot.console_url.as_deref(), product.during(Period::FourWeeks).now);
        let listed = |figure: GridCell, period, movement, total| {
            figure.leading_to(
                root,
                &list_path(&[("product", &product.name), ("period", period), ("movement", movement)], total),
            )
        };
        vec![
            GridCell::named(&product.name, &format!("{} ever", format::counted(product.consumers, "consumer")))
                .leading_to(root, &product_path(&product.name)),
            listed(reach(four_weeks.consumers), "28d", "active", Total::Consumers),
            listed(GridCell::count(week.now.consumers), "7d", "active", Total::Consumers),
            listed(
                GridCell::maybe(snapshot.comparable_week().map(|_| format::count(week.before.consumers))),
                "7d",
                "active_before",
                Total::Consumers,
            ),
            GridCell::spark(&product.weeks.iter().tail(read).map(|&active| active as f64).collect_vec()),
            listed(GridCell::count(four_weeks.days), "28d", "active", Total::ActiveDays),
            listed(GridCell::count(four_weeks.queries), "28d", "active", Total::Queries),
            GridCell::count(product.with_status(Status::Dormant)).leading_to(
                root,
                &list_path(
                    &[("product", &product.name), ("status", "dormant"), ("free_users", "no")],
                    Total::Consumers,
                ),
            ),
        ]
    })
}
