//! `collect`, over the real connector, against a server that executes the SQL.

use serde_json::json;

use crate::example::assert_expected;
use crate::support::*;

/// Matches the statement that reads access history, whatever its dates.
const ACCESS_READ: &str = "WITH accessed";

/// The first day of each read of access history.
fn access_reads(standin: &Standin) -> Vec<String> {
    let first_day = |sql: &String| Some(sql.split_once("query_date >= TO_DATE('")?.1[..10].to_owned());
    standin.statements().iter().filter_map(first_day).collect()
}

/// Nine days of one account, collected.
fn collected(config: &str) -> (Standin, Sandbox, Vec<Query>) {
    let (standin, queries) = (Standin::new(), daily("2026-03-06", "2026-03-14", "AA1"));
    standin.load(ACCESS, &access_csv(&queries));
    let sandbox = standin.sandbox(config);
    sandbox.run(&["collect"]).ok();
    standin.reset();
    (standin, sandbox, queries)
}

#[test]
fn snowflake_rolls_rows_up_and_a_result_may_come_in_chunks() {
    let standin = Standin::new();
    let queries = days("2026-03-01", "2026-03-10")
        .flat_map(|day| (0..50).map(move |n| query(day, "AA1").token(&format!("{day}{n}"))));
    standin.load(ACCESS, &access_csv(&queries.collect::<Vec<_>>()));
    let sandbox = standin.sandbox("");
    sandbox.run(&["collect"]).ok();

    assert_eq!(sandbox.columns("consumers", &["queries_7d", "queries_28d", "active_days_28d"]), ["200 500 10"]);
    // One row for each day, in four chunks.
    let reads = standin
        .log("statements")
        .into_iter()
        .filter(|statement| statement["sql"].as_str().unwrap().contains(ACCESS_READ));
    assert_eq!(reads.map(|statement| statement["rows"].as_u64().unwrap()).sum::<u64>(), 10);
}

#[test]
fn a_later_run_is_one_login_and_picks_up_late_rows() {
    let (standin, mut sandbox, mut queries) = collected("");
    queries.extend([query("2026-03-09", "BB2"), query("2026-03-15", "AA1")]);
    standin.load(ACCESS, &access_csv(&queries));
    sandbox.as_of = "2026-03-18".to_owned();
    sandbox.run(&["collect"]).ok();

    assert_eq!(access_reads(&standin), ["2026-03-09"]);
    assert!(standin.logins().len() == 1 && standin.statements().len() <= 12);
    assert_eq!(sandbox.columns("consumers", &["last_seen", "queries_28d"]), ["2026-03-15 10", "2026-03-09 1"]);
}

#[test]
fn a_backfill_resumes_where_it_failed() {
    let standin = Standin::with_example();
    let sandbox = standin.sandbox(PRICING);
    standin.fault("denied", 1, "query_date >= TO_DATE..2026-01-14");
    sandbox.run(&["collect"]).exits(1).says("cannot read LISTING_ACCESS_HISTORY for 2026-01-14 to 2026-02-13");
    // The other view was not held up.
    assert_eq!(sandbox.table("daily-cost").len(), 5);

    standin.reset();
    sandbox.run(&["collect"]).ok();
    assert_eq!(access_reads(&standin), ["2026-01-06", "2026-01-14", "2026-02-14"]);
    assert_expected(&sandbox);
}

#[test]
fn views_that_were_always_empty_give_empty_tables() {
    let standin = Standin::new();
    let mut sandbox = standin.sandbox("");
    sandbox.as_of.clear();
    sandbox.run(&["collect"]).ok().says("(12 of 12)");
    assert!(sandbox.table("consumers").is_empty() && sandbox.table("regions").is_empty());
    sandbox.run(&["report"]).ok().says("was read, and has no rows");

    // If they were only stalled, the next run finds what it missed, at one statement a view.
    let day = access_reads(&standin).remove(5);
    standin.load(ACCESS, &access_csv(&[query(&day, "AA1")]));
    standin.reset();
    sandbox.run(&["collect"]).ok();
    assert_eq!((sandbox.columns("consumers", &["first_seen"]), standin.statements().len()), (vec![day], 11));
}

#[test]
fn days_that_snowflake_has_forgotten_are_neither_silent_nor_replaced() {
    let standin = Standin::new();
    let mut sandbox = standin.sandbox("");
    sandbox.as_of = "2024-01-20".to_owned();
    sandbox.import(&[&access_csv(&daily("2024-01-01", "2024-01-20", "AA1"))]).ok();
    sandbox.as_of = "2024-06-01".to_owned();
    sandbox.run(&["collect", "--replace"]).ok();
    assert_eq!(sandbox.columns("consumers", &["status", "silent_days", "queries_28d"]), ["active 0 17"]);
}

#[test]
fn the_hinted_command_mends_a_damaged_month() {
    let standin = Standin::with_example();
    let sandbox = standin.sandbox(PRICING);
    sandbox.run(&["collect"]).ok();
    let name = sandbox.stored_files().into_iter().find(|name| name.starts_with("usage-2026-02")).unwrap();
    sandbox.write(&format!("state/facts/{name}"), "damaged");
    sandbox.run(&["report"]).exits(1).says("`collect --replace --since 2026-02-01`");
    sandbox.run(&["collect", "--replace", "--since", "2026-02-01"]).ok();
    assert_expected(&sandbox);
}

#[test]
fn a_view_that_turns_empty_stops_the_clock() {
    // These days must be ones that Snowflake still retains, which goes by the real date.
    #[expect(clippy::disallowed_methods, reason = "see above")]
    let today = chrono::Utc::now().date_naive();
    let ago = |days| (today - chrono::Days::new(days)).to_string();
    let (standin, queries) = (Standin::new(), daily(&ago(87), &ago(79), "AA1"));
    standin.load(ACCESS, &access_csv(&queries));
    let mut sandbox = standin.sandbox("");
    sandbox.on(&ago(77)).run(&["collect"]).ok();

    standin.load(ACCESS, &access_csv(&[]));
    // Long enough that later windows hold no stored rows to be missed.
    sandbox.on(&ago(0));
    sandbox.run(&["collect"]).ok().says("came back empty");
    assert_eq!(sandbox.columns("consumers", &["status", "silent_days", "queries_28d"]), ["active 0 8"]);

    standin.load(ACCESS, &access_csv(&queries));
    sandbox.run(&["collect"]).ok().never_says("came back empty");
    assert_eq!(sandbox.columns("consumers", &["status", "silent_days"]), ["dormant 76"]);
}

#[test]
fn quiet_days_in_a_view_that_still_has_its_rows_are_silence() {
    let (standin, mut sandbox, _) = collected("");
    for as_of in ["2026-03-30", "2026-04-02"] {
        sandbox.as_of = as_of.to_owned();
        sandbox.run(&["collect"]).ok().never_says("warning");
    }
    assert_eq!(sandbox.columns("consumers", &["silent_days"]), ["16"]);
    drop(standin);
}

#[test]
fn history_outlives_snowflakes_year() {
    let (standin, mut sandbox, _) = collected("");
    standin.load(ACCESS, &access_csv(&[query("2027-06-01", "AA1")]));
    sandbox.as_of = "2027-06-05".to_owned();
    sandbox.run(&["collect"]).ok();
    assert_eq!(sandbox.columns("consumers", &["first_seen", "last_seen"]), ["2026-03-06 2027-06-01"]);
    assert_eq!(sandbox.table("daily-usage").len(), 10);
}

#[test]
fn a_passing_fault_is_tried_again() {
    let (standin, sandbox, mut queries) = collected("");
    for (fault, locator) in
        [("http-503", "B1"), ("expired", "B2"), ("chunk-short", "B3"), ("http-429", "B4"), ("chunk-403", "B5")]
    {
        queries.extend(daily("2026-03-10", "2026-03-13", locator));
        standin.load(ACCESS, &access_csv(&queries));
        standin.fault(fault, 1, if fault.starts_with("chunk") { "" } else { ACCESS_READ });
        let output = sandbox.run(&["collect"]).ok();
        // The connector tries a refused download again by itself.
        assert!(output.stderr.contains("trying again") || fault == "chunk-403", "{fault}");
        assert_eq!(sandbox.table("daily-usage").len(), queries.len(), "{fault}");
    }
}

#[test]
fn a_lasting_fault_fails_and_leaves_the_store_as_it_was() {
    let (standin, sandbox, mut queries) = collected("");
    let (before, config) = (sandbox.stored_files(), sandbox.read("sharepulse.toml"));
    queries.extend(daily("2026-03-10", "2026-03-13", "BB2"));
    standin.load(ACCESS, &access_csv(&queries));
    for (fault, pattern, message) in [
        ("chunk-short", "", "cut short"),
        ("chunk-403", "", "gave up after 4 tries"),
        ("http-429", ACCESS_READ, "429"),
        ("expired", ACCESS_READ, "gave up after 4 tries"),
        ("chunk-hang", "", "timed out after 3s"),
        ("hang", ACCESS_READ, "raise `snowflake.timeout`"),
        ("denied", ACCESS_READ, "GRANT DATABASE ROLE SNOWFLAKE.SHARING_USAGE_VIEWER TO ROLE READER;"),
        ("login", "", "JWT token is invalid"),
    ] {
        sandbox.write(
            "sharepulse.toml",
            format!("{config}{}", if fault.ends_with("hang") { "timeout = '3s'" } else { "" }),
        );
        standin.reset();
        standin.fault(fault, 99, pattern);
        sandbox.run(&["collect", "-v"]).exits(1).says(message).never_says("s3cret");
        assert_eq!(sandbox.stored_files(), before, "{fault}");
    }
    standin.reset();
    sandbox.run(&["collect"]).ok();
    assert_eq!(sandbox.table("consumers").len(), 2);
}

#[test]
fn a_new_column_changes_nothing_and_a_lost_one_is_named() {
    let (standin, sandbox, mut queries) = collected("");
    let alter = |change: &str| standin.select(&format!("ALTER TABLE SNOWFLAKE.DATA_SHARING_USAGE.{ACCESS} {change}"));
    let before = sandbox.stored_files();
    alter("ADD COLUMN BRAND_NEW VARCHAR");
    sandbox.run(&["collect"]).ok();
    alter("DROP COLUMN BRAND_NEW");

    queries.push(query("2026-03-12", "BB2"));
    standin.load(ACCESS, &access_csv(&queries));
    alter("RENAME COLUMN QUERY_TOKEN TO GONE");
    sandbox.run(&["collect"]).exits(1).says("QUERY_TOKEN").says("`sharepulse doctor` names them");
    assert_eq!(sandbox.stored_files(), before);
    alter("RENAME COLUMN GONE TO QUERY_TOKEN");
    sandbox.run(&["collect"]).ok();
    assert_eq!(sandbox.table("consumers").len(), 2);
}

#[test]
fn a_state_directory_refuses_another_account() {
    let (standin, sandbox, _) = collected("");
    let columns = [
        "PROVIDER_REGION",
        "PROVIDER_LOCATOR",
        "PROVIDER_ORGANIZATION",
        "PROVIDER_NAME",
        "USER_NAME",
        "ROLE_NAME",
        "WAREHOUSE_NAME",
        "TOTAL_ROWS",
    ];
    standin.answer("CURRENT_ACCOUNT", &columns, json!([["AWS_US_WEST_2", "ZZ9", "OTHER", "MAIN", "U", "R", "W", "1"]]));
    sandbox.run(&["collect"]).exits(1).says("HELIO.PRIMARY").says("OTHER.MAIN");
    assert_eq!(standin.statements().len(), 1);
}
