//! `[contracts]`: how they are read, what they earn beside charges, and what they change about a customer.

use crate::console::texts;
use crate::support::*;

pub const EAST: &str = "AWS_US_EAST_1";
pub const CONFIG: &str =
    "[roster]\nfile = 'roster.csv'\n[server]\nlisten = '127.0.0.1:0'\n[contracts]\nfile = 'contracts.csv'\n";
pub const HEADER: &str = "CUSTOMER_ID,START_DATE,END_DATE,ANNUAL_VALUE,PRODUCT\n";
const ROSTER: &str = "CUSTOMER_ID,CONSUMER_ACCOUNT,CONSUMER_REGION,NAME,ANNUAL_VALUE,RENEWAL_DATE,TIER
acme,A,AWS_US_EAST_1,Acme,1,2030-01-01,Gold
bolt,B,AWS_US_EAST_1,Bolt,2400,,Silver
";

/// Acme and Bolt query L1 every day.
fn with_contracts(config: &str, contracts: &str, more: &[&str]) -> Sandbox {
    let sandbox = Sandbox::new(&format!("{CONFIG}{config}"));
    sandbox.write("roster.csv", ROSTER);
    sandbox.write("contracts.csv", format!("{HEADER}{contracts}"));
    let queries = access_csv(&["A", "B"].map(|locator| daily("2025-11-01", AS_OF, locator)).concat());
    sandbox.import(&[&[queries.as_str()], more].concat()).ok();
    sandbox
}

/// Each month with the consumer's revenue in it.
pub fn revenue(sandbox: &Sandbox, consumer: &str) -> Vec<String> {
    let rows: Vec<_> = sandbox.table("margin").into_iter().filter(|row| row["consumer"] == consumer).collect();
    pick(&rows, &["month", "revenue"])
}

fn charge<'a>(day: &'a str, listing: &'a str, kind: &'a str, amount: &'a str) -> [&'a str; 7] {
    [day, EAST, "A", listing, kind, amount, "USD"]
}

#[test]
fn contracts_take_the_place_of_the_rosters_value_and_renewal_and_add_up() {
    let sandbox = with_contracts("", "acme,2025-05-01,2026-04-30,12000,\nACME,2026-01-17,9999-12-31,3720,\n", &[]);
    assert_eq!(
        sandbox.columns("consumers", &["consumer", "annual_value", "renewal_date"]),
        ["acme 15720.0 2026-05-01", "bolt 2400.0 null"]
    );
    // The second earns 310 a month, on 15 of January's 31 days. March has settled through the 13th.
    assert_eq!(
        revenue(&sandbox, "acme"),
        ["2025-11 1000.0", "2025-12 1000.0", "2026-01 1150.0", "2026-02 1310.0", "2026-03 549.35"]
    );
    assert_eq!(sandbox.columns("signals", &["consumer", "kind"]), ["acme renewal_due"]);
    sandbox.run(&["doctor"]).ok().says("contracts: 2 contracts of 2 customers");
}

#[test]
fn a_renewal_that_is_signed_is_not_due() {
    let sandbox = with_contracts("", "acme,2025-05-01,2026-04-30,12000,\nacme,2026-05-01,2027-04-30,15000,\n", &[]);
    assert_eq!(sandbox.columns("signals", &["kind"]), [""; 0]);
    assert_eq!(
        sandbox.columns("renewals", &["renewal_date", "value_before", "value_after", "result"]),
        ["2026-05-01 12000.0 15000.0 open", "2027-05-01 15000.0 null open"]
    );
}

#[test]
fn a_charge_counts_towards_the_contract_that_covers_its_product_and_another_adds() {
    let charges = charges_csv(&[
        charge("2025-11-05", "L2", "VARIABLE", "500"),
        charge("2025-12-05", "L1", "VARIABLE", "300"),
        charge("2026-01-05", "L1", "VARIABLE", "1400"),
        charge("2026-02-05", "L1", "VARIABLE", "-200"),
    ]);
    let sandbox = with_contracts("", "acme,2025-05-01,,12000,l1\n", &[&charges]);
    assert_eq!(
        revenue(&sandbox, "acme")[..4],
        ["2025-11 1500.0", "2025-12 1000.0", "2026-01 1400.0", "2026-02 1000.0"]
    );
    sandbox.write("contracts.csv", format!("{HEADER}acme,2025-05-01,,12000,\n"));
    assert_eq!(revenue(&sandbox, "acme")[0], "2025-11 1000.0");
    // January's 400 over the first contract counts towards the second.
    sandbox.write("contracts.csv", format!("{HEADER}acme,2025-05-01,,12000,L1\nacme,2025-05-01,,5400,\n"));
    assert_eq!(revenue(&sandbox, "acme")[..3], ["2025-11 1500.0", "2025-12 1450.0", "2026-01 1450.0"]);
}

#[test]
fn a_year_that_was_paid_ahead_is_spread_over_its_contract_and_is_not_counted_twice() {
    let charges =
        charges_csv(&[charge("2025-11-18", "L1", "FIXED", "12000"), charge("2026-01-05", "L1", "VARIABLE", "4.20")]);
    let sandbox = with_contracts("", "acme,2025-11-16,2026-11-15,12000,\n", &[&charges]);
    assert_eq!(revenue(&sandbox, "acme")[..4], ["2025-11 500.0", "2025-12 1000.0", "2026-01 1004.2", "2026-02 1000.0"]);
}

#[test]
fn a_paid_listings_term_needs_no_file() {
    let log = "EVENT_DATE,LISTING_GLOBAL_NAME,CONSUMER_ACCOUNT_LOCATOR,CONSUMER_SNOWFLAKE_REGION,PURCHASE_STATE,\
        CURRENT_PRICING_PLAN_START_ON,CURRENT_PRICING_PLAN_END_ON,IS_CONSUMER_AUTO_RENEWAL_ENABLED
2025-12-01,L1,A,AWS_US_EAST_1,PURCHASED,2025-12-01,2026-12-01,true
2025-09-01,L1,B,AWS_US_EAST_1,PURCHASED,2025-09-01,2026-03-01,false
";
    let monthly = ["2025-09-01", "2025-10-01", "2025-11-01", "2025-12-01", "2026-01-01", "2026-02-01"];
    let monthly = monthly.map(|day| [day, EAST, "B", "L1", "FIXED", "200", "USD"]);
    let charges = charges_csv(&[&monthly[..], &[charge("2025-12-01", "L1", "FIXED", "6000")]].concat());
    let sandbox = Sandbox::importing("", &[&access_csv(&daily("2025-12-01", AS_OF, "A")), log, &charges]);
    assert_eq!(revenue(&sandbox, "PUBLIC.AWS_US_EAST_1.A")[..2], ["2025-12 500.0", "2026-01 500.0"]);
    assert_eq!(revenue(&sandbox, "PUBLIC.AWS_US_EAST_1.B").last().unwrap(), "2026-02 200.0");
    assert_eq!(
        sandbox.short("renewals", &["consumer", "renewal_date", "value_before", "result"]),
        ["B 2026-03-01 2400.0 lost", "A 2026-12-01 6000.0 open"]
    );
    assert_eq!(
        sandbox.columns("revenue-bridge", &["month", "churn", "closing"]).last().unwrap(),
        "2026-03 2400.0 6000.0"
    );
}

#[test]
fn a_free_product_earns_nothing_and_the_split_adds_up_to_the_cent() {
    let free = "[[products]]\nname = 'Free'\nlistings = ['F']\naccess = 'free'";
    let more = ["L1", "L2", "L3", "F"].map(|listing| {
        daily("2025-11-01", AS_OF, "A")
            .into_iter()
            .map(move |query| query.clone().on(listing).token(&format!("{listing}{}", query.date)))
    });
    let sandbox = with_contracts(free, "acme,2025-05-01,,12000,\nbolt,2025-05-01,,0,\n", &[]);
    sandbox.import_with(&[&access_csv(&more.into_iter().flatten().collect::<Vec<_>>())], &["--replace"]).ok();
    let february =
        sandbox.table("product-margin").into_iter().filter(|row| row["month"] == "2026-02" && row["region"] == EAST);
    let mut products = pick(&february.collect::<Vec<_>>(), &["product", "revenue"]);
    products.sort();
    assert_eq!(products, ["Free 0.0", "L1 333.33", "L2 333.34", "L3 333.33"]);
}

#[test]
fn only_the_contracts_for_the_product_concerned_are_at_risk_and_an_ended_one_is_no_risk() {
    let second = daily("2025-11-01", "2026-01-31", "A")
        .into_iter()
        .map(|query| query.clone().on("L2").token(&format!("2{}", query.date)));
    let queries = [daily("2025-11-01", AS_OF, "A"), second.collect(), daily("2025-11-01", "2026-02-10", "B")].concat();
    let contracts = "acme,2025-09-01,,100000,L1\nacme,2025-09-01,,7000,L2\nbolt,2025-03-01,2026-02-28,2400,\n";
    let sandbox = with_contracts("", contracts, &[]);
    sandbox.import_with(&[&access_csv(&queries)], &["--replace"]).ok();
    assert_eq!(
        sandbox.columns("consumers", &["consumer", "segment", "status"]),
        ["acme customer active", "bolt former dormant"]
    );
    assert_eq!(
        sandbox.columns("signals", &["kind", "annual_value", "value_at_risk"]),
        ["product_dropped 107000.0 7000.0"]
    );
    let report = sandbox.run(&["report"]).ok().stdout;
    assert!(texts(&report, "#summary li")[0].starts_with("$7,000 of annual value is at risk"));
}

#[test]
fn a_bad_row_is_refused_with_its_line_and_a_crms_export_is_read() {
    let sandbox = with_contracts("", "acme,2025-05-01,,12000,\n", &[]);
    for (row, message) in [
        ("bolt,,,5,", "START_DATE is empty"),
        ("bolt,2025-05-01,,,", "ANNUAL_VALUE is empty"),
        ("bolt,2025-05-01,,-5,", "negative"),
        ("bolt,2025-05-01,2025-04-30,5,", "before the START_DATE"),
        ("bolt,1899-12-30,,5,", "cannot be meant"),
        ("bolt,2025-05-01,soon,5,", "END_DATE is \"soon\""),
        (",2025-05-01,,5,L1", "CUSTOMER_ID is empty"),
        ("bolt,2025-05-01,,€5,", "in one currency"),
    ] {
        sandbox.write("contracts.csv", format!("{HEADER}acme,2025-05-01,,$12000,\n{row}\n"));
        sandbox.run(&["report"]).exits(1).says("contracts.csv").says("line 3").says(message);
    }
    sandbox.write("contracts.csv", "CUSTOMER_ID,START_DATE,Valid until,ANNUAL_VALUE\nacme,2025-05-01,2026-04-30,5\n");
    sandbox.run(&["report"]).exits(1).says("contracts.columns.end_date");
    sandbox.write("contracts.csv", format!("{HEADER}acme,2025-05-01,,€12000,\n"));
    sandbox.run(&["report"]).exits(1).says("the contracts are in EUR");

    let columns =
        "[contracts.columns]\ncustomer_id = 'Konto'\nstart_date = 'Von'\nend_date = 'Bis'\nannual_value = 'Betrag'";
    sandbox.write("sharepulse.toml", format!("{CONFIG}{columns}"));
    // The last customer's value is the sum of those above, as a total's is.
    let rows = "acme;01.05.2025;30.04.2026;1.000,50\r\nbolt;15.06.2025;;2.000,00\r\ncove;01.07.2025;;3.000,50\r\nTotal;;;6.001,00\r\n";
    sandbox.write("contracts.csv", format!("\u{feff}Verträge\r\n\r\nKonto;Von;Bis;Betrag\r\n{rows}"));
    assert_eq!(
        sandbox.columns("contracts", &["consumer", "start_date", "end_date", "annual_value"]),
        ["acme 2025-05-01 2026-04-30 1000.5", "bolt 2025-06-15 null 2000.0", "cove 2025-07-01 null 3000.5"]
    );
    sandbox.run(&["doctor"]).says("the roster lacks \"cove\"");
}

#[test]
fn a_query_gives_the_same_contracts_and_forget_removes_a_customers() {
    let standin = Standin::new();
    standin.load(ACCESS, &access_csv(&["A", "B"].map(|locator| daily("2026-02-01", AS_OF, locator)).concat()));
    let query =
        "SELECT 'acme' AS customer_id, '2025-05-01'::DATE AS start_date, NULL AS end_date, 123456.00 AS annual_value";
    let sandbox = standin.sandbox(&format!("[roster]\nfile = 'roster.csv'\n[contracts]\nquery = \"{query}\""));
    sandbox.write("roster.csv", ROSTER);
    sandbox.run(&["collect"]).ok();
    assert_eq!(
        sandbox.columns("contracts", &["consumer", "annual_value", "source"]),
        ["acme 123456.0 contracts", "bolt 2400.0 roster"]
    );
    sandbox.run(&["forget", "acme", "--yes"]).ok();
    sandbox.run(&["collect"]).ok();
    assert_eq!(sandbox.columns("contracts", &["consumer"]), ["bolt"]);
    let database =
        String::from_utf8_lossy(&std::fs::read(sandbox.path("state/manifest.sqlite")).unwrap()).to_lowercase();
    assert!(!database.contains("acme") && database.contains("bolt"));
}

#[test]
fn revenue_and_margin_are_split_by_provider() {
    let sandbox = Sandbox::new(&format!("{CONFIG}{PRICING}[[providers]]\nname = 'us'\n[[providers]]\nname = 'eu'"));
    sandbox.write(
        "roster.csv",
        "CUSTOMER_ID,CONSUMER_ACCOUNT,CONSUMER_REGION\nacme,A,AWS_US_EAST_1\nacme,B,AWS_EU_WEST_1\n",
    );
    sandbox.write("contracts.csv", format!("{HEADER}acme,2025-05-01,,4200,\n"));
    let east = [
        access_csv(&daily("2026-01-01", AS_OF, "A")),
        refresh_csv(&[[EAST, "2026-02-10", "G", "0", "10", r#"["L1"]"#]]),
    ];
    sandbox.import_with(&[&east[0], &east[1]], &["--provider", "us", "--assume-quiet"]).ok();
    let europe = access_csv(&moved_to(daily("2026-01-01", "2026-02-07", "B"), "L2", "AWS_EU_WEST_1"));
    sandbox.import_with(&[&europe], &["--provider", "eu", "--assume-quiet"]).ok();
    let february =
        sandbox.table("provider-margin").into_iter().filter(|row| row["month"] == "2026-02").collect::<Vec<_>>();
    // Of 350, 28 active days earn 280 and 7 earn 70.
    assert_eq!(pick(&february, &["provider", "revenue", "margin"]), ["eu 70.0 null", "us 280.0 250.0"]);
}

#[test]
fn a_period_keeps_who_stopped_paying_apart_from_who_did_not_query_and_each_step_opens_its_customers() {
    let contracts = "acme,2025-01-01,2026-12-31,12000,\nbolt,2025-02-01,2026-01-31,2400,\n";
    let sandbox = with_contracts("[report]\nfiscal_year_start = 2", contracts, &[]);
    let queries = [daily("2025-11-01", "2026-01-03", "A"), daily("2025-11-01", AS_OF, "B")].concat();
    sandbox.import_with(&[&access_csv(&queries)], &["--replace"]).ok();
    let daemon = Running::start(&sandbox, &["run"]).ready();
    let page = daemon.get("/periods/2026-02");
    assert_eq!(
        [texts(&page, "#stopped-paying bdi"), texts(&page, "#leavers td")],
        [vec!["Bolt"], vec!["Acme", "3 Jan 2026", "3", "$12,000"]]
    );
    // November, December and January, each at 1,000 and 200.
    for period in ["FY2026-Q4", "2025-11..2026-01"] {
        assert!(
            texts(&daemon.get(&format!("/periods/{period}")), "#headline .value").contains(&"$3,600".to_owned()),
            "{period}"
        );
    }
    // Contracts earn before history began too.
    assert!(texts(&daemon.get("/periods/FY2026"), "#headline .value").contains(&"$14,400".to_owned()));
    assert_eq!(daemon.status("/periods/2025-11..2026-01.xlsx"), 200);
    let running = daemon.get("/periods/2026-03");
    assert!(
        texts(&running, "#headline .detail")
            .contains(&"no change against 13 in the same days of February 2026".to_owned())
    );

    assert_eq!(texts(&daemon.get("/revenue"), "#headline .value"), ["$12,000", "83.3%", "83.3%", "1"]);
    let churn = daemon.get("/revenue?period=2026-02&step=churn&of=tier:Silver");
    assert_eq!(texts(&churn, "#changes td"), ["Bolt", "February 2026", "Churn", "$2,400", "$0", "−$2,400"]);
    assert_eq!(daemon.metric("annual_value_change{step=\"churn\",currency=\"USD\"}"), Some(2400.0));
}

#[test]
fn the_page_for_a_quarterly_customer_covers_their_contract_year() {
    let sandbox = with_contracts("", "acme,2025-12-01,2026-11-30,12000,\n", &[]);
    let queries = [
        daily("2025-11-01", "2025-11-02", "A"),
        daily("2026-01-02", "2026-01-04", "A"),
        daily("2025-11-01", AS_OF, "B"),
    ];
    sandbox.import_with(&[&access_csv(&queries.concat())], &["--replace"]).ok();
    let page = sandbox.run(&["report", "--consumer", "acme"]).ok().stdout;
    assert_eq!(
        [&texts(&page, "#headline .value")[0], &texts(&page, "#headline .detail")[0]],
        ["3", "since 1 Dec 2025"]
    );
}

#[test]
fn a_renewal_that_starts_on_the_last_day_or_early_is_one_renewal_and_an_add_on_is_none() {
    let columns = ["renewal_date", "value_before", "value_after", "result"];
    let sandbox = with_contracts("", "acme,2025-01-31,2026-01-31,12000,\nacme,2026-01-31,2027-01-31,12000,\n", &[]);
    assert_eq!(sandbox.columns("renewals", &columns)[0], "2026-01-31 12000.0 12000.0 renewed");
    assert_eq!(revenue(&sandbox, "acme")[2], "2026-01 1000.0");
    assert!(sandbox.columns("revenue-bridge", &["expansion", "contraction"]).iter().all(|row| row == "0.0 0.0"));

    let sandbox = with_contracts("", "acme,2025-02-01,2026-01-31,12000,\nacme,2026-01-20,2027-01-31,15000,\n", &[]);
    assert_eq!(sandbox.columns("renewals", &columns)[0], "2026-02-01 12000.0 15000.0 expanded");

    let sandbox = with_contracts("", "acme,2025-05-01,2026-04-30,12000,\nacme,2026-04-20,2027-04-19,500,\n", &[]);
    assert_eq!(sandbox.columns("signals", &["kind"]), ["renewal_due"]);
}

#[test]
fn a_refund_of_a_spread_charge_is_spread_too() {
    // 24,000 from December are 2,000 a month. In February, 20,000 of them are still to be earned.
    for (refund, expected) in [("-24000", [1000, 1000, 1000]), ("-5000", [2000, 2000, 1500])] {
        let charges = [charge("2025-12-01", "L1", "FIXED", "24000"), charge("2026-02-05", "L1", "FIXED", refund)];
        let sandbox = with_contracts("", "acme,2025-12-01,2026-11-30,12000,\n", &[&charges_csv(&charges)]);
        let months = ["2025-12", "2026-01", "2026-02"].into_iter().zip(expected);
        let found = revenue(&sandbox, "acme");
        months.for_each(|(month, amount)| assert!(found.contains(&format!("{month} {amount}.0")), "{found:?}"));
    }
}

#[test]
fn a_repeated_row_and_a_paying_customer_without_a_contract_are_named() {
    let sandbox = with_contracts("", &"acme,2025-01-01,2025-12-31,12000,\n".repeat(2), &[]);
    sandbox.run(&["doctor"]).says("a row of \"acme\" is there more than once").says("has \"acme\" as paying");
    sandbox.run(&["report"]).ok().says("The roster has Acme as paying, but none of their contracts is in force");
}
