//! Who should be there: the roster, installs and distinct users, and the statuses that they give.

use scraper::Html;
use serde_json::json;

use crate::alerts::job;
use crate::report::texts;
use crate::support::*;

const ROSTER: &str =
    "CUSTOMER_ID,CONSUMER_ACCOUNT,CONSUMER_REGION,IS_ACTIVE,NAME,START_DATE,RENEWAL_DATE,THRESHOLD_DAYS,INTERNAL
two,T1,AWS_US_EAST_1,TRUE,Twin Café,,2026-09-30,,
two,t2,PUBLIC.GCP_X,FALSE,,,,,
former,F,AWS_US_EAST_1,FALSE,Former,,,,
left,U,AWS_US_EAST_1,TRUE,Left,,,,
new,N,AWS_US_EAST_1,TRUE,New,2026-02-28,,,
late,L,AWS_US_EAST_1,TRUE,Late,2026-02-27,,,
patient,P,AWS_US_EAST_1,TRUE,Patient,,,9,
robot,R,AWS_US_EAST_1,TRUE,Robot,,,,
wrong,W,GCP_X,TRUE,Wrong,,,,
team,I,AWS_US_EAST_1,TRUE,Team,,,,TRUE
";
const FILE: &str = "roster.file = 'roster.csv'\n";

fn access() -> String {
    let second =
        daily("2026-03-01", "2026-03-14", "T2").into_iter().map(|query| query.from("GCP_X").on("L2")).collect();
    let jobs = [
        ("T1", "02-28"),
        ("F", "03-14"),
        ("U", "03-11"),
        ("P", "03-05"),
        ("R", "03-14"),
        ("W", "03-14"),
        ("I", "03-14"),
    ];
    access_csv(&[jobs.map(|(locator, last)| job(locator, &format!("2026-{last}"))).concat(), second].concat())
}

fn events() -> String {
    let header = "EVENT_DATE,EVENT_TYPE,EVENT_TIMESTAMP,SNOWFLAKE_REGION,CONSUMER_ACCOUNT_LOCATOR,LISTING_GLOBAL_NAME,LISTING_NAME,LISTING_DISPLAY_NAME,CONSUMER_EMAIL";
    let rows = [
        // An uninstall may have no region.
        ("2026-03-11", "UNINSTALL", "17:00", "", "U", "L1"),
        ("2026-03-11", "GET", "09:00", "AWS_US_EAST_1", "U", "L1"),
        ("2026-03-02", "GET", "09:00", "AWS_US_EAST_1", "N", "L1"),
        ("2026-03-01", "GET", "09:00", "GCP_X", "T2", "L2"),
        ("2026-03-02", "UNINSTALL", "09:00", "AWS_US_EAST_1", "T1", "L1"),
        ("2026-03-02", "REQUEST", "09:00", "AWS_US_EAST_1", "ASKED", "L1"),
    ];
    let row = |(day, event, time, region, locator, listing): (&str, &str, &str, &str, &str, &str)| {
        [
            day,
            event,
            &format!("{day} {time}:00"),
            region,
            locator,
            listing,
            &format!("SQL_{listing}"),
            "Insights",
            "someone@example.net",
        ]
        .map(str::to_owned)
        .to_vec()
    };
    csv_of(header, rows.map(row))
}

fn consumption() -> String {
    let row = |day: chrono::NaiveDate| {
        [
            day.to_string().as_str(),
            "AWS_US_EAST_1",
            "R",
            "L1",
            if day.to_string().as_str() < "2026-03-01" { "8" } else { "1" },
        ]
        .map(str::to_owned)
        .to_vec()
    };
    csv_of(
        "EVENT_DATE,SNOWFLAKE_REGION,CONSUMER_ACCOUNT_LOCATOR,LISTING_GLOBAL_NAME,UNIQUE_USERS_28D",
        days("2026-01-01", "2026-03-14").map(row),
    )
}

fn imported() -> Sandbox {
    let refreshes = refresh_csv(&[["GCP_X", "2026-03-10", "G", "0", "4", r#"["sql_l2", "insights"]"#]]);
    let sandbox = Sandbox::importing(FILE, &[&access(), &events(), &consumption(), &refreshes]);
    sandbox.write("roster.csv", ROSTER);
    sandbox
}

const STATUSES: [&str; 11] = [
    "PUBLIC.AWS_US_EAST_1.ASKED never_activated",
    "PUBLIC.AWS_US_EAST_1.W active",
    "former offboarded",
    "late never_activated",
    "left uninstalled",
    "new onboarding",
    "patient active",
    "robot declining",
    "team active",
    "two active",
    "wrong never_activated",
];

#[test]
fn accounts_roll_up_before_any_judgement_and_every_status_applies() {
    let sandbox = imported();
    assert_eq!(sandbox.columns("consumers", &["consumer", "status"]), STATUSES);
    let rows =
        sandbox.columns("consumers", &["name", "first_seen", "silent_days", "active_days_28d", "users_28d", "reason"]);
    assert_eq!(rows[3], "Late null null 0 null Started on 27 Feb 2026, but has never queried.");
    assert_eq!(
        rows[7],
        "Robot 2026-01-01 0 28 1 Still queried, but distinct users in 28 days are down to 1, from about 8."
    );
    assert!(
        rows[9].starts_with("Twin Café 2026-01-01 0 28 ") && rows[10].ends_with("PUBLIC.AWS_US_EAST_1.W was seen."),
        "{rows:?}"
    );

    // Listings with one title are one product, and a refresh may name them by SQL name or title.
    assert_eq!(sandbox.columns("products", &["product", "consumers", "credits_28d"]), ["Insights 7 4.0"]);
    let mut later = sandbox;
    later.on("2026-03-17").import(&[&access()]).ok();
    assert_eq!(later.columns("consumers", &["consumer", "status"])[5..7], ["new never_activated", "patient dormant"]);
}

#[test]
fn the_report_has_the_funnel_the_bridge_and_the_disagreements() {
    let sandbox = imported();
    let funnel = sandbox.columns("funnel", &["scope", "entitled", "installed", "queried", "habitual"]);
    assert_eq!(funnel, ["Customers 7 5 4 2", "Internal teams 1 null 1 1", "Insights null 7 6 4"]);
    let odd = |line: &String| !line.ends_with(" mapped false");
    let accounts = sandbox
        .columns("accounts", &["account", "mapping", "offboarded_but_querying"])
        .into_iter()
        .filter(odd)
        .collect::<Vec<_>>();
    let expected = [
        "AWS_US_EAST_1.ASKED unmapped false",
        "AWS_US_EAST_1.F mapped true",
        "AWS_US_EAST_1.L unmatched false",
        "AWS_US_EAST_1.W unmapped false",
        "GCP_X.T2 mapped true",
        "GCP_X.W unmatched false",
    ];
    assert_eq!(accounts, expected.map(|line| format!("PUBLIC.{line}")));

    let page = Html::parse_document(&sandbox.run(&["report"]).ok().stdout);
    assert_eq!(
        texts(&page, "#activation .sum"),
        ["10 accounts seen − 1 that share a customer + 2 in the roster and never seen = 11 consumers"]
    );
    assert_eq!(texts(&page, "#activation h3.next").len(), 3);
}

#[test]
fn a_consumers_page_holds_nobody_else() {
    let page = imported()
        .run(&["report", "--consumer", "twin café"])
        .ok()
        .says("Renewal on 30 Sep 2026")
        .says("PUBLIC.GCP_X.T2")
        .stdout;
    let html = Html::parse_document(&page);
    assert_eq!(texts(&html, ".tile .value")[..2], ["72", "72"]);
    let text = texts(&html, "body").concat();
    assert!(
        ["Former", "Robot", "Patient", "Wrong", "EAST_1.W", "consumers"].iter().all(|other| !text.contains(other)),
        "{text}"
    );
}

#[test]
fn collect_gives_the_same_with_a_roster_query_and_selects_no_persons_details() {
    let standin = Standin::new();
    [(ACCESS, access()), (EVENTS, events()), (CONSUMPTION, consumption())]
        .iter()
        .for_each(|(view, csv)| standin.load(view, csv));
    let cell = |(cell, column): (&str, &str)| format!("NULLIF('{cell}', '') AS {column}");
    let header = ROSTER.lines().next().unwrap();
    let rows: Vec<String> = ROSTER
        .lines()
        .skip(1)
        .map(|row| format!("SELECT {}", row.split(',').zip(header.split(',')).map(cell).collect::<Vec<_>>().join(", ")))
        .collect();
    let sandbox = standin.sandbox(&format!("[roster]\nquery = \"\"\"{};\"\"\"", rows.join(" UNION ALL ")));
    sandbox.run(&["collect"]).ok();
    assert_eq!(sandbox.columns("consumers", &["consumer", "status"]), STATUSES);
    let without_cost = |sandbox: &Sandbox| {
        sandbox.stored_files().into_iter().filter(|name| !name.starts_with("refresh")).collect::<Vec<_>>()
    };
    assert_eq!(without_cost(&sandbox), without_cost(&imported()));
    let sql = standin.statements().concat().to_uppercase();
    assert!(
        !sql.contains("CONSUMER_EMAIL")
            && !sql.contains("CONSUMER_METADATA")
            && !sql.contains("SELECT * FROM SNOWFLAKE")
    );

    // An empty result is more likely a lost privilege than the loss of every customer.
    standin.answer("AS roster", &["CUSTOMER_ID", "CONSUMER_ACCOUNT", "CONSUMER_REGION", "TOTAL_ROWS"], json!([]));
    sandbox.run(&["collect"]).exits(1).says("roster.query").says("no rows");
    assert_eq!(sandbox.columns("consumers", &["consumer", "status"]), STATUSES);
}

#[test]
fn the_optional_views_may_be_denied() {
    let standin = Standin::with_example();
    standin.fault("denied", 99, "listing_events_daily|listing_consumption_daily");
    let sandbox = standin.sandbox(PRICING);
    sandbox.run(&["collect"]).ok().says("going on without installs");
    sandbox.run(&["doctor"]).ok().says("warn  LISTING_EVENTS_DAILY: denied");
    crate::example::assert_expected(&sandbox);
}

#[test]
fn a_roster_reads_the_same_after_a_spreadsheet() {
    let sandbox = imported();
    let clean = sandbox.table("consumers");
    let german = ROSTER
        .replace(',', ";")
        .replace("TRUE", "WAHR")
        .replace("FALSE", "FALSCH")
        .replace("2026-09-30", "30.09.2026")
        .replace("CUSTOMER_ID", "Customer Id");
    let american = format!(
        "Customers,,\n\n{}\n,,,\n",
        ROSTER
            .replace("2026-09-30", "9/30/2026")
            .replace("2026-02-2", "2/2")
            .replace("/28,", "/28/26,")
            .replace("/27,", "/27/26,")
    );
    let utf16 = format!("\u{feff}{}", ROSTER.replace(',', "\t").replace('\n', "\r\n"))
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect();
    for bytes in [encoding_rs::WINDOWS_1252.encode(&german).0.into(), american.into_bytes(), utf16] {
        sandbox.write("roster.csv", bytes);
        assert_eq!(sandbox.table("consumers"), clean);
    }
}

#[test]
fn a_bad_roster_is_refused_with_its_line() {
    let sandbox = Sandbox::new(FILE);
    for (rows, message) in [
        (
            "a,A,R,true,,\n\nb,a,r,true,,",
            "line 4\n  caused by: account PUBLIC.R.A belongs to \"b\" here, and to \"a\" on line 2",
        ),
        (",A,R,true,,", "CUSTOMER_ID is empty"),
        ("1.23457E+11,A,R,true,,", "a spreadsheet has rounded it"),
        ("a,not one!,R,true,,", "not an account locator"),
        ("a,A,,true,,", "CONSUMER_REGION is empty"),
        ("a,A,R,,,", "IS_ACTIVE is empty"),
        ("a,A,R,true,\"x@example.com\nBcc: y@example.com\",", "OWNER"),
        ("a,A,R,true,,03/04/2026", "roster.date_order"),
        ("a,A,R,true,,\"2026-01-01\nb,B,R,true,,", "never closed"),
        ("a,A", "the row has 2 cells"),
        ("", "it has no rows"),
    ] {
        sandbox.write(
            "roster.csv",
            format!("CUSTOMER_ID,CONSUMER_ACCOUNT,CONSUMER_REGION,IS_ACTIVE,OWNER,START_DATE\n{rows}\n"),
        );
        sandbox.run(&["report"]).exits(1).says("roster.csv").says(message);
    }
    sandbox.write("roster.csv", ROSTER.replace("IS_ACTIVE", "IS_ACTIV"));
    sandbox.run(&["report"]).exits(1).says("did you mean IS_ACTIVE?");
}

#[test]
fn a_quiet_period_is_no_silence() {
    let file = access_csv(&job("A", "2026-03-01"));
    for (period, status) in
        [("from = 2026-03-03, to = 2026-03-10", "active 12"), ("from = '03-04', to = '03-10'", "dormant 12")]
    {
        let sandbox = Sandbox::importing(&format!("dormancy.quiet_periods = [{{ {period} }}]"), &[&file]);
        assert_eq!(sandbox.columns("consumers", &["status", "silent_days"]), [status]);
    }
}
