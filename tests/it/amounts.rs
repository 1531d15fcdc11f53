//! Amounts, currencies and text as spreadsheets and CRMs write them.

use encoding_rs::{SHIFT_JIS, WINDOWS_1251, WINDOWS_1252};
use serde_json::json;

use crate::import::gzip;
use crate::support::*;

const CHARGES: &str = "USAGE_DATE,LISTING_GLOBAL_NAME,CONSUMER_ACCOUNT_LOCATOR,CONSUMER_SNOWFLAKE_REGION,GROSS_CHARGE";
const EAST: &str = "AWS_US_EAST_1";

fn usage() -> String {
    access_csv(&[daily("2026-02-01", AS_OF, "AA1"), daily("2026-02-01", AS_OF, "AA2")].concat())
}

/// One charge a day, from 1 February on.
fn charges(amounts: &[&str]) -> String {
    let row = |(day, amount): (chrono::NaiveDate, &&str)| {
        [&day.to_string(), "L1", "AA1", EAST, amount].map(str::to_owned).to_vec()
    };
    csv_of(CHARGES, days("2026-02-01", "2026-02-28").zip(amounts).map(row))
}

/// February's revenue, of all consumers.
fn revenue(sandbox: &Sandbox) -> f64 {
    let rows = sandbox.table("margin");
    let february = rows.iter().filter(|row| row["month"].as_str().unwrap().starts_with("2026-02"));
    february.filter(|row| row["line"] == "consumer").filter_map(|row| row["revenue"].as_f64()).sum()
}

#[test]
fn a_refund_is_read_in_every_form_and_settles_no_decimal_mark_that_it_does_not_show() {
    for (amounts, expected) in [
        (["250,000.00", "-125,000.00"], 125_000.0),
        (["800.00", "(350.00)"], 450.0),
        (["$1,800.00", "($350.00)"], 1450.0),
        (["1.800,50", "−1.000,25"], 800.25),
        (["1 800,00", "350,00-"], 1450.0),
        (["1,500", "-250.50"], 1249.5),
    ] {
        assert_eq!(revenue(&Sandbox::importing("", &[&usage(), &charges(&amounts)])), expected, "{amounts:?}");
    }
    let (sandbox, file) = (Sandbox::importing("", &[&usage()]), charges(&["1,500", "250,000", "-125,000"]));
    sandbox.import(&[&file]).exits(1).says("--decimal-mark");
    sandbox.import_with(&[&file], &["--assume-quiet", "--decimal-mark", "point"]).ok();
    assert_eq!(revenue(&sandbox), 126_500.0);
}

#[test]
fn a_charge_that_could_be_misread_is_refused() {
    let sandbox = Sandbox::new("");
    for (file, cause) in [
        (charges(&["¥1500"]), "is in ¥, and its row is in USD"),
        (charges(&["1500"]).replace("GROSS_CHARGE", "GROSS_CHARGE (€)"), "names a currency"),
        (charges(&["1.500"]).replace("2026-02-01", "01.02.2026"), "--decimal-mark"),
        (charges(&["1.5", "2.5", "3,5"]), "line 4"),
    ] {
        sandbox.import(&[&file]).exits(1).says(cause);
    }
}

#[test]
fn a_typed_number_passes_through_no_rule_for_text() {
    let sandbox = Sandbox::importing("", &[&usage()]);
    let row = json!({ "USAGE_DATE": "2026-02-01", "LISTING_GLOBAL_NAME": "L1", "CONSUMER_ACCOUNT_LOCATOR": "AA1",
        "CONSUMER_SNOWFLAKE_REGION": EAST, "GROSS_CHARGE": 960.125, "UNITS": "0,5", "PRICING_PLAN": { "type": "USAGE" } });
    sandbox.write("charges.json", row.to_string());
    let select =
        "SELECT DATE '2026-02-02' AS USAGE_DATE, 'L1' AS LISTING_GLOBAL_NAME, 'AA1' AS CONSUMER_ACCOUNT_LOCATOR,
        'AWS_US_EAST_1' AS CONSUMER_SNOWFLAKE_REGION, 39.875::DECIMAL(38, 3) AS GROSS_CHARGE";
    let copy = format!("COPY ({select}) TO '{}' (FORMAT parquet)", sandbox.path("charges.parquet").display());
    Output::of(python("tests/tools/duck.py").arg(copy)).ok();
    for flags in [&[][..], &["--decimal-mark", "comma"]] {
        sandbox.run(&[&["import", "charges.json", "charges.parquet", "--assume-quiet"], flags].concat()).ok();
        assert_eq!(revenue(&sandbox), 1000.0);
    }
}

#[test]
fn a_roster_query_keeps_the_types_of_its_columns() {
    let standin = Standin::new();
    standin.load(ACCESS, &usage());
    let row = |id: &str, locator: &str, value: &str| {
        format!(
            "SELECT '{id}' AS customer_id, '{locator}' AS locator, '{EAST}' AS region, TRUE AS is_active, \
             CAST({value} AS NUMBER(38, 3)) AS arr_eur, CAST('2009-05-01' AS DATE) AS start_date"
        )
    };
    let query = [row("c1", "AA1", "960"), row("c2", "AA2", "120.25")].join(" UNION ALL ");
    let sandbox = standin.sandbox(&format!("[roster]\nquery = \"{query}\"\ndecimal_mark = 'comma'"));
    sandbox.run(&["collect"]).ok();
    assert_eq!(sandbox.columns("consumers", &["consumer", "annual_value"]), ["c1 960.0", "c2 120.25"]);
    sandbox.run(&["export", "margin"]).ok().says("80.00 EUR");
}

/// A charge, its refund, and the same charge again. Each row after those differs in one column, but for the last.
fn recharges() -> String {
    let rows = [
        ["500", "2026-02-05 01:00:00", "A", "500", "N"],
        ["-500", "2026-02-08 01:00:00", "A", "500", "N"],
        ["500", "2026-02-11 01:00:00", "A", "500", "N"],
        ["500", "2026-02-11 01:00:00", "B", "500", "N"],
        ["500", "2026-02-11 01:00:00", "B", "250", "N"],
        ["500", "2026-02-11 01:00:00", "B", "250", "M"],
        ["500", "2026-02-11 01:00:00", "B", "250", "M"],
    ];
    let row = |[amount, reported, plan, price, name]: [&str; 5]| {
        let plan = json!({ "plan": plan }).to_string();
        ["2026-02-04", "L1", "AA1", EAST, amount, reported, &plan, price, name].map(str::to_owned).to_vec()
    };
    csv_of(&format!("{CHARGES},REPORT_DATE,PRICING_PLAN,UNIT_PRICE,LISTING_NAME"), rows.map(row))
}

#[test]
fn only_a_repeat_in_every_column_is_a_repeat() {
    let standin = Standin::new();
    standin.load(ACCESS, &usage());
    standin.load(REVENUE, &recharges());
    let collected = standin.sandbox("");
    collected.run(&["collect"]).ok();
    assert_eq!(revenue(&collected), 2000.0);

    // Another export of the same rows may write them differently, or lack some of their columns.
    let resaved = recharges().replace(" 01:00:00", "T02:00+01:00").replace(",250,", ",250.00,");
    let narrow = format!("{CHARGES}\n2026-02-04,L1,AA1,{EAST},500\n");
    for others in [&[][..], &[resaved.as_str()], &[narrow.as_str()]] {
        let sandbox = Sandbox::importing("", &[others, &[&usage(), &recharges()]].concat());
        assert_eq!(revenue(&sandbox), 2000.0);
    }
    let parts = ["05", "11"].map(|day| format!("{CHARGES},REPORT_DATE\n2026-02-04,L1,AA1,{EAST},500,2026-02-{day}\n"));
    Sandbox::new("").import(&[&parts[0], &parts[1]]).exits(1).says("reported on another day");
}

#[test]
fn an_encoding_is_detected_or_named() {
    for (name, encoding) in [("Ромашка и партнёры", WINDOWS_1251), ("株式会社さくら商事", SHIFT_JIS)]
    {
        let sandbox = Sandbox::new("roster.file = 'roster.csv'");
        sandbox.write("a.csv", encoding.encode(&access_csv(&[query("2026-03-13", "A").named(name)])).0);
        let roster = format!("CUSTOMER_ID,CONSUMER_ACCOUNT,CONSUMER_REGION,NAME\nb,B,{EAST},{name} 2\n");
        sandbox.write("roster.csv", encoding.encode(&roster).0);
        sandbox.run(&["import", "a.csv"]).ok();
        assert_eq!(sandbox.columns("consumers", &["name"]), [name.to_owned(), format!("{name} 2")]);

        sandbox.write("sharepulse.toml", "roster = { file = 'roster.csv', encoding = 'utf-8' }");
        sandbox.run(&["report"]).exits(1).says("line 2 has bytes that are not UTF-8").says("roster.encoding");
    }
}

#[test]
fn a_late_accent_is_read_or_is_refused_with_its_line() {
    for (rows, is_detected) in [(3000, true), (30_000, false)] {
        let mut queries = vec![query("2026-03-13", "A").named("Acme"); rows];
        queries.push(query("2026-03-13", "B").named("Café Nord"));
        let sandbox = Sandbox::new("");
        sandbox.write("a.csv", WINDOWS_1252.encode(&access_csv(&queries)).0);
        let import = sandbox.run(&["import", "a.csv"]);
        if !is_detected {
            import.exits(1).says("line 30002 has bytes that are not UTF-8").says("--encoding");
            sandbox.run(&["import", "a.csv", "--encoding", "windows-1252"]).ok();
        }
        assert_eq!(sandbox.columns("consumers", &["name"]), ["Acme", "Café Nord"]);
    }
}

#[test]
fn an_invisible_character_splits_no_account_and_no_listing() {
    let queries = [query("2026-03-12", "AA1"), query("2026-03-13", "\u{200e}AA1\u{200b}").on("L1\u{feff}")];
    let sandbox = Sandbox::importing("", &[&access_csv(&queries)]);
    assert_eq!(sandbox.columns("consumers", &["queries_7d"]), ["2"]);
    assert_eq!(sandbox.table("products").len(), 1);
}

#[test]
fn an_import_that_would_exhaust_memory_is_refused() {
    let sandbox = Sandbox::new("");
    // Each column's fact would hold the object's name.
    let columns: Vec<_> = (0..2000).map(|number| json!({ "columnName": format!("C{number}") })).collect();
    let objects = json!([{ "objectName": "x".repeat(1 << 20), "columns": columns }]).to_string();
    sandbox.write("wide.gz", gzip(&access_csv(&[Query { objects, ..query("2026-03-12", "A") }])));
    sandbox.run(&["import", "wide.gz"]).exits(1).says("more than 1 GB of memory");
}
