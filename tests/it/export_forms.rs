//! Exports that have been through pandas, R, Spark, Excel or a tool in another time zone.

use crate::support::*;

const HEADER: &str = "QUERY_TOKEN,QUERY_DATE,SNOWFLAKE_REGION,LISTING_GLOBAL_NAME,CONSUMER_ACCOUNT_LOCATOR";

fn dated(dates: &[&str]) -> String {
    access_csv(&dates.iter().map(|date| query(date, "A")).collect::<Vec<_>>())
}

#[test]
fn dates_that_a_tool_moved_to_the_evening_before_need_its_time_zone() {
    for (dates, zone) in [
        (["2026-03-10T23:00:00.000Z", "2026-03-11T23:00:00.000Z"], "Europe/Berlin"),
        (["2026-03-10 18:30:00", "2026-03-11 18:30:00"], "Asia/Kolkata"),
        (["1773154800000", "1773241200000"], "Asia/Tokyo"),
    ] {
        let sandbox = Sandbox::new("");
        sandbox.import(&[&dated(&dates)]).exits(1).says("shifted").says("--timezone");
        sandbox.import_with(&[&dated(&dates)], &["--timezone", zone]).ok();
        assert_eq!(sandbox.columns("daily-usage", &["date"]), ["2026-03-11", "2026-03-12"], "{zone}");
    }
    let western = Sandbox::importing("", &[&dated(&["2026-03-11T07:00:00Z", "2026-03-12T07:00:00Z"])]);
    assert_eq!(western.columns("daily-usage", &["date"]), ["2026-03-11", "2026-03-12"]);
}

#[test]
fn an_impossible_time_is_refused() {
    Sandbox::new("").import(&[&dated(&["2026-03-04 99:00"])]).exits(1).says("line 2").says("is not a date");
}

#[test]
fn the_words_of_r_and_pandas_for_null_are_null() {
    let rows = ["NA", "nan", "null", "None", "<NA>"]
        .iter()
        .enumerate()
        .map(|(n, null)| format!("t,2026-03-13,R,L,A{n},{null},{null},ORG{n},NA\n"));
    let file = format!(
        "{HEADER},SHARE_OBJECTS_ACCESSED,CONSUMER_NAME,CONSUMER_ACCOUNT_ORGANIZATION,CONSUMER_ACCOUNT_NAME\n{}",
        rows.collect::<String>()
    );
    let names = Sandbox::importing("", &[&file]).columns("consumers", &["name"]);
    assert_eq!(names, ["ORG0.NA", "ORG1.NA", "ORG2.NA", "ORG3.NA", "ORG4.NA"]);
}

#[test]
fn one_database_is_counted_once_however_each_file_writes_its_id() {
    let storage = |id: &str| {
        let header = "USAGE_DATE,SNOWFLAKE_REGION,DATABASE_NAME,SOURCE_DATABASE_ID,AVERAGE_DATABASE_BYTES,AVERAGE_FAILSAFE_BYTES";
        csv_of(header, [vec!["2026-03-13", "R", "DB", id, "1099511627776", "0"]])
    };
    let refresh = refresh_csv(&[["R", "2026-03-13", "G", "0", "1", "[]"]]);
    let files = [storage("1204"), storage("1204.0"), storage("1,204"), storage(""), refresh];
    let sandbox = Sandbox::importing("pricing.storage_per_tb_month = 31", &files.each_ref().map(String::as_str));
    assert_eq!(sandbox.columns("regions", &["storage_cost_28d"]), ["1.0"]);
}

#[test]
fn wrapped_json_python_lists_and_partitioned_parquet_are_read() {
    let row = r#"{"QUERY_TOKEN": "t", "QUERY_DATE": "2026-03-13", "SNOWFLAKE_REGION": "R", "LISTING_GLOBAL_NAME": "L1", "CONSUMER_ACCOUNT_LOCATOR": "A"}"#;
    let wrapped = format!(r#"{{"select * from listing_access_history": [{row}]}}"#);
    let sandbox =
        Sandbox::importing("", &[&wrapped, &refresh_csv(&[["R", "2026-03-13", "G", "0", "2", "['L1', None]"]])]);
    assert_eq!(sandbox.columns("product-cost", &["product", "credits_28d"]), ["L1 2.0"]);
    assert_eq!(sandbox.columns("daily-usage", &["date", "queries"]), ["2026-03-13 1"]);

    let by_column =
        row.replace(": \"", ": {\"0\": \"").replace("\",", "\"},").replace("\"}", "\"}}").replace("}},", "},");
    Sandbox::new("").import(&[&by_column]).exits(1).says("orient=\"records\"");

    let sandbox = Sandbox::new("");
    sandbox.write("rows.csv", dated(&["2026-03-12", "2026-03-13"]));
    let sql = "COPY (FROM 'rows.csv') TO 'hive' (FORMAT parquet, PARTITION_BY (QUERY_DATE, SNOWFLAKE_REGION))";
    Output::of(python("tests/tools/duck.py").arg(sql).current_dir(sandbox.path(""))).ok();
    sandbox.run(&["import", "hive"]).ok();
    let expected = ["2026-03-12 PUBLIC.AWS_US_EAST_1.A", "2026-03-13 PUBLIC.AWS_US_EAST_1.A"];
    assert_eq!(sandbox.columns("daily-usage", &["date", "consumer"]), expected);
}

#[test]
fn a_file_that_fills_a_sheet_of_excel_is_taken_to_be_cut() {
    let file = format!("{HEADER}\n{}", "t,2026-03-13,R,L,A\n".repeat(1_048_575));
    Sandbox::new("").import(&[&file]).exits(1).says("1,048,575 rows").says("Excel").says("--accept-truncated");
}
