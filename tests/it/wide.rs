//! Tables with many columns: exact counts from few stored rows, through `import` and `collect`.

use polars::prelude::{ParquetReader, SerReader};
use serde_json::json;

use crate::support::*;

/// It reads so many of the first columns of each object. A column's name has 60 letters.
fn reading(query: Query, objects: std::ops::Range<usize>, columns: usize) -> Query {
    let columns: Vec<_> = (0..columns).map(|column| json!({ "columnName": format!("C{column:059}") })).collect();
    let objects: Vec<_> =
        objects.map(|object| json!({ "objectName": format!("D.S.T{object}"), "columns": columns })).collect();
    Query { objects: json!(objects).to_string(), ..query }
}

#[test]
fn a_day_of_wide_reads_travels_in_parts_and_is_stored_as_sets_of_columns() {
    let whole =
        (0..100).map(|object| reading(query("2026-03-10", "A").token(&format!("t{object}")), object..object + 1, 200));
    let others = [reading(query("2026-03-10", "A").token(""), 0..2, 3), reading(query("2026-03-11", "B"), 0..1, 1)];
    let csv = access_csv(&whole.chain(others).collect::<Vec<_>>());
    let (imported, standin) = (Sandbox::importing("", &[&csv]), Standin::new());
    standin.load(ACCESS, &csv);
    let collected = standin.sandbox("");
    collected.run(&["collect"]).ok().says("1 row");
    assert_eq!(collected.stored_files(), imported.stored_files());

    // A's names come to 1.2 million letters.
    let statements = standin.statements();
    let read = statements.iter().rfind(|sql| sql.contains("characters_so_far")).unwrap();
    let mut rows = pick(&standin.select(read), &["account_locator", "rows_without_token"]);
    rows.sort();
    assert_eq!(rows, ["A 0", "A 1", "B 0"]);

    let columns = collected.columns("columns", &["object", "consumers_28d", "queries_28d"]);
    assert_eq!(columns.len(), 20_000);
    assert_eq!(columns[..7], ["S.T0 2 3", "S.T0 1 2", "S.T0 1 2", "S.T1 1 2", "S.T1 1 2", "S.T1 1 2", "S.T0 1 1"]);
    let stored = collected.stored_files().into_iter().find(|name| name.contains("column")).unwrap();
    let stored = std::fs::File::open(collected.path("state/facts").join(stored)).unwrap();
    assert_eq!(ParquetReader::new(stored).finish().unwrap().height(), 100 + 2 + 1);
}
