//! Revenue beside cost, the way from a view to a purchase, and the contract's rates.

use crate::support::*;

const EAST: &str = "AWS_US_EAST_1";
const ROSTER: &str = "CUSTOMER_ID,CONSUMER_ACCOUNT,CONSUMER_REGION,NAME,ANNUAL_VALUE
acme,AA1,AWS_US_EAST_1,=Acme,12000
bolt,BB2,AWS_US_EAST_1,007,1200
cove,CC3,AWS_US_WEST_2,Cove,
dune,DD4,AZURE_WESTEUROPE,Dune,120
elm,EE5,AWS_US_EAST_1,Elm,
";
const FIGURES: [&str; 4] = ["revenue", "revenue_basis", "cost", "margin"];

/// In February the east has 28 active days of Acme, 7 of Bolt and 5 of Elm. Elm is new then, and Cove stops in January.
fn queries() -> String {
    let reading =
        |queries: Vec<Query>, object: &str| queries.into_iter().map(|query| query.reading(object)).collect::<Vec<_>>();
    access_csv(
        &[
            reading(daily("2025-12-01", AS_OF, "AA1"), "D.S.ORDERS"),
            reading(daily("2025-12-01", "2025-12-05", "BB2"), "D.S.ORDERS"),
            reading(daily("2026-02-01", "2026-02-07", "BB2"), "D.S.ORDERS"),
            reading(daily("2026-02-01", "2026-02-05", "EE5"), "D.S.ITEMS"),
            moved_to(reading(daily("2025-12-01", "2026-01-20", "CC3"), "D.S.LEGACY"), "L1", "AWS_US_WEST_2"),
            moved_to(daily("2026-01-05", "2026-02-02", "DD4"), "L2", "AZURE_WESTEUROPE"),
        ]
        .concat(),
    )
}

/// At 3 a credit: $30 in January, and in February $120 for the east, $30 for Europe, $6 idle and $3 for no listing.
fn refreshes() -> String {
    refresh_csv(&[
        [EAST, "2025-12-01", "G", "0", "1", r#"["L1"]"#],
        [EAST, "2026-01-10", "G", "0", "10", r#"["L1"]"#],
        [EAST, "2026-02-10", "G", "0", "40", r#"["L1"]"#],
        [EAST, "2026-02-10", "H", "0", "1", "[]"],
        ["AZURE_WESTEUROPE", "2026-02-11", "G", "0", "10", r#"["L2"]"#],
        ["GCP_US_CENTRAL1", "2026-02-12", "G", "0", "2", r#"["L1"]"#],
    ])
}

fn charges() -> String {
    charges_csv(&[
        ["2025-12-01", EAST, "AA1", "L1", "SAMPLE", "0", "USD"],
        ["2026-02-01", EAST, "AA1", "L1", "FIXED", "300", "USD"],
        ["2026-02-09", EAST, "AA1", "L1", "VARIABLE", "50", "USD"],
        ["2026-02-09", EAST, "AA1", "L1", "VARIABLE", "0.25", "USD"],
        ["2026-02-03", "", "cc3", "L1", "FIXED", "80", "USD"],
    ])
}

pub fn imported(config: &str) -> Sandbox {
    let sandbox = Sandbox::importing(
        &format!("{config}\n[roster]\nfile = 'roster.csv'\n"),
        &[&queries(), &refreshes(), &charges()],
    );
    sandbox.write("roster.csv", ROSTER);
    sandbox
}

fn of_month(sandbox: &Sandbox, table: &str, month: &str, columns: &[&str]) -> Vec<String> {
    let rows = sandbox.run(&["export", table, "--format", "json", "--where", &format!("month={month}")]).ok().stdout;
    pick(&serde_json::from_str::<Vec<_>>(&rows).unwrap(), columns)
}

#[test]
fn each_line_has_the_larger_of_its_charges_and_its_contract_and_the_parts_sum_to_the_totals() {
    let sandbox = imported(PRICING);
    assert_eq!(
        of_month(&sandbox, "margin", "2026-02", &[&["consumer"], &FIGURES[..]].concat()),
        [
            "dune 10.0 annual_value 30.0 -20.0",
            "idle 0.0 null 6.0 -6.0",
            "unattributed 0.0 null 3.0 -3.0",
            "bolt 100.0 annual_value 21.0 79.0",
            "cove 80.0 charges 0.0 80.0",
            "acme 1000.0 annual_value 84.0 916.0",
            "elm null null 15.0 null",
        ]
    );
    assert!(
        of_month(&sandbox, "margin", "2026-01", &["consumer", "revenue", "revenue_basis"])
            .contains(&"acme 1000.0 annual_value".to_owned())
    );
    assert_eq!(
        of_month(
            &sandbox,
            "region-margin",
            "2026-02",
            &["region", "revenue", "cost", "pays_for_itself", "consumers_without_revenue"]
        ),
        [
            "AZURE_WESTEUROPE 10.0 30.0 false 0",
            "GCP_US_CENTRAL1 0.0 6.0 false 0",
            "AWS_US_WEST_2 80.0 0.0 true 0",
            // Storage was not read, so nothing that has a cost is known to pay for itself.
            "AWS_US_EAST_1 1100.0 123.0 null 1"
        ]
    );
    for table in ["margin", "product-margin", "region-margin"] {
        let sum = |column| {
            of_month(&sandbox, table, "2026-02", &[column])
                .iter()
                .filter_map(|cell| cell.parse::<f64>().ok())
                .sum::<f64>()
        };
        assert_eq!((sum("revenue"), sum("cost")), (1190.0, 159.0), "{table}");
    }
}

#[test]
fn currencies_are_never_mixed_and_an_unpriced_cost_gives_no_margin() {
    let euros = imported(&format!("{PRICING}currency = 'EUR'"));
    let lines = of_month(&euros, "margin", "2026-02", &["consumer", "revenue", "other_revenue", "margin"]);
    assert!(
        lines.contains(&"acme 1000.0 350.25 USD null".to_owned()) && lines.contains(&"bolt 100.0 null 79.0".to_owned()),
        "{lines:?}"
    );
    euros.run(&["report", "--period", "2026-02"]).ok().says("Revenue of 430.25 USD is not in EUR");
    let unpriced = of_month(&imported(""), "margin", "2026-02", &["consumer", "cost", "margin"]);
    assert!(unpriced.contains(&"acme null null".to_owned()), "{unpriced:?}");
}

#[test]
fn an_annual_value_earns_by_the_day_and_not_outside_the_contract() {
    let sandbox = imported(PRICING);
    let roster = "CUSTOMER_ID,CONSUMER_ACCOUNT,CONSUMER_REGION,ANNUAL_VALUE,START_DATE,IS_ACTIVE
acme,AA1,AWS_US_EAST_1,2100,,true
cove,CC3,AWS_US_WEST_2,2400,,false
elm,EE5,AWS_US_EAST_1,1200,2026-02-01,true";
    sandbox.write("roster.csv", roster);
    let revenue = |consumer: &str| {
        let rows = sandbox.table("margin").into_iter().filter(|row| row["consumer"] == consumer);
        pick(&rows.collect::<Vec<_>>(), &["month", "revenue"])
    };
    // February's charges are the larger, and March has 13 of its 31 days.
    assert_eq!(revenue("acme"), ["2025-12 175.0", "2026-01 175.0", "2026-02 350.25", "2026-03 73.39"]);
    sandbox.import(&[&refresh_csv(&[[EAST, "2026-03-02", "G", "0", "5", r#"["L1"]"#]])]).ok();
    assert!(
        of_month(&sandbox, "margin", "2026-03", &["consumer", "margin", "pays_for_itself"])
            .contains(&"acme 58.39 null".to_owned())
    );
    assert_eq!(revenue("cove"), ["2025-12 200.0", "2026-01 129.03", "2026-02 80.0"]);
    assert_eq!(revenue("elm"), ["2026-02 100.0", "2026-03 41.94"]);
}

#[test]
fn charges_stand_in_for_a_missing_annual_value_in_the_order_of_calls() {
    let stopped = ["A", "B", "C"]
        .into_iter()
        .zip(["2026-02-01", "2026-02-15", "2026-03-01"])
        .map(|(locator, last)| daily("2026-01-01", last, locator));
    let queries = access_csv(&stopped.chain([daily("2026-01-01", AS_OF, "D")]).flatten().collect::<Vec<_>>());
    let sandbox = Sandbox::importing("[roster]\nfile = 'roster.csv'", &[&queries]);
    sandbox.write("roster.csv", "CUSTOMER_ID,CONSUMER_ACCOUNT,CONSUMER_REGION,ANNUAL_VALUE\na,A,AWS_US_EAST_1,\nb,B,AWS_US_EAST_1,5000\nc,C,AWS_US_EAST_1,\n");
    assert_eq!(sandbox.columns("signals", &["consumer"]), ["b", "c", "a"]);
    sandbox
        .import(&[&charges_csv(&["2026-01-01", "2026-02-01"].map(|day| [day, EAST, "A", "L1", "FIXED", "900", "USD"]))])
        .ok();
    assert_eq!(
        sandbox.columns("signals", &["consumer", "annual_value", "annual_charges"]),
        ["a null 10800.0", "b 5000.0 null", "c null null"]
    );
    // Two products that were each paid for once do not make a monthly charge.
    let once = [
        ["2026-02-01", EAST, "A", "L1", "FIXED", "900", "USD"],
        ["2026-01-05", EAST, "C", "L1", "FIXED", "12000", "USD"],
        ["2026-02-05", EAST, "C", "L2", "FIXED", "8000", "USD"],
    ];
    sandbox.import(&[&charges_csv(&once)]).ok();
    assert_eq!(sandbox.columns("signals", &["consumer", "annual_charges"])[0], "c 20000.0");
}

#[test]
fn a_twelfth_is_not_split_between_regions_while_one_of_the_customers_providers_is_unread() {
    let mut sandbox = Sandbox::new(&format!(
        "{PRICING}\n[roster]\nfile = 'roster.csv'\n[[providers]]\nname = 'us'\n[[providers]]\nname = 'eu'"
    ));
    sandbox.write(
        "roster.csv",
        "CUSTOMER_ID,CONSUMER_ACCOUNT,CONSUMER_REGION,ARR\nacme,A,AWS_US_EAST_1,14400\nacme,B,AWS_EU_WEST_1,14400\n",
    );
    let east = [
        access_csv(&daily("2026-01-01", AS_OF, "A")),
        refresh_csv(&[[EAST, "2026-02-10", "G", "0", "300", r#"["L1"]"#]]),
    ];
    sandbox.import_with(&[&east[0], &east[1]], &["--provider", "us", "--assume-quiet"]).ok();
    let mut revenue_with_europe_up_to = |last| {
        let europe = access_csv(&moved_to(daily("2026-01-01", last, "B"), "L2", "AWS_EU_WEST_1"));
        sandbox.on(last).import_with(&[&europe], &["--provider", "eu"]).ok();
        sandbox.on(AS_OF);
        let mut rows = of_month(&sandbox, "region-margin", "2026-02", &["region", "revenue"]);
        rows.sort();
        rows
    };
    assert_eq!(revenue_with_europe_up_to("2026-01-31"), ["AWS_US_EAST_1 null", "unattributed 1200.0"]);
    assert_eq!(revenue_with_europe_up_to(AS_OF), ["AWS_EU_WEST_1 600.0", "AWS_US_EAST_1 600.0"]);
}

const VISITS: &str = "EVENT_DATE,SNOWFLAKE_REGION,LISTING_GLOBAL_NAME,EVENT_TYPE,ACTION,EVENT_COUNT
2026-02-01,NONE,L1,listing_view,view,30
2026-02-01,AWS_US_EAST_1,L1,LISTING VIEW,VIEW,12
2026-02-02,AWS_US_EAST_1,L1,LISTING CLICK,CLICK,7
2026-02-02,AWS_US_EAST_1,L1,REQUEST,STARTED,9
2026-02-02,AWS_US_EAST_1,L1,REQUEST,COMPLETED,5
2026-02-02,AWS_US_EAST_1,L9,LISTING VIEW,VIEW,3
";
const TRIALS: &str =
    "EVENT_DATE,EVENT_TYPE,SNOWFLAKE_REGION,LISTING_GLOBAL_NAME,CONSUMER_ACCOUNT_LOCATOR,CONSUMER_EMAIL
2026-01-02,TRIAL,AWS_US_EAST_1,L1,AA1,someone@acme.example
2026-01-20,PURCHASE,AWS_US_EAST_1,L1,AA1,someone@acme.example
2026-01-03,TRIAL,AWS_US_EAST_1,L1,BB2,
2026-01-04,TRIAL,AWS_US_EAST_1,L1,EE5,
2026-01-05,TRIAL,AWS_US_EAST_1,L1,FF6,
2026-01-06,PURCHASE,AWS_US_WEST_2,L1,CC3,
";

#[test]
fn collect_and_import_agree_on_revenue_and_on_the_funnel() {
    let (standin, by_files) = (Standin::new(), imported(PRICING));
    by_files.import(&[VISITS, TRIALS]).ok();
    for (view, rows) in [
        (ACCESS, queries().as_str()),
        (REFRESH, &refreshes()),
        (REVENUE, &charges()),
        (TELEMETRY, VISITS),
        (EVENTS, TRIALS),
    ] {
        standin.load(view, rows);
    }
    let collected = standin.sandbox(&format!("{PRICING}[roster]\nfile = 'roster.csv'"));
    collected.write("roster.csv", ROSTER);
    collected.run(&["collect"]).ok();
    assert!(standin.statements().iter().all(|sql| !sql.to_lowercase().contains("email")));
    for sandbox in [&by_files, &collected] {
        let products: Vec<_> = sandbox.table("funnel").into_iter().filter(|row| row["is_product"] == true).collect();
        assert_eq!(
            pick(&products, &["scope", "views", "requests", "trials", "purchases", "trial_conversion"]),
            ["L1 42 5 4 2 0.25", "L2 null null null null null", "L9 3 0 0 0 null"]
        );
        sandbox.run(&["report"]).ok().says("From a view to a purchase");
    }
    assert_eq!(of_month(&collected, "margin", "2026-02", &FIGURES), of_month(&by_files, "margin", "2026-02", &FIGURES));
}

#[test]
fn a_provider_without_paid_listings_sees_no_warning_and_no_empty_section() {
    let standin = Standin::with_example();
    standin.fault("denied", 99, "monetized|telemetry|paid_listing");
    let sandbox = standin.sandbox(PRICING);
    for _ in 0..2 {
        sandbox.run(&["--quiet", "collect"]).ok().never_says("going on without");
    }
    sandbox.run(&["doctor"]).ok().says("ok    MONETIZED_USAGE_DAILY");
    for command in [&["report"][..], &["report", "--period", "2026-02"]] {
        sandbox
            .run(command)
            .ok()
            .never_says("evenue")
            .never_says("Margin")
            .never_says("From a view")
            .never_says("MONETIZED");
    }
}

#[test]
fn the_rate_sheet_is_shown_and_prices_only_on_request_and_never_over_a_configured_rate() {
    let standin = Standin::new();
    standin.load(
        REFRESH,
        &refresh_csv(
            &[EAST, "AZURE_WESTEUROPE", "GCP_US_CENTRAL1"].map(|region| [region, "2026-03-10", "G", "0", "10", "[]"]),
        ),
    );
    standin.load(
        RATE_SHEET,
        "DATE,REGION,ACCOUNT_LOCATOR,SERVICE_TYPE,RATING_TYPE,BILLING_TYPE,IS_ADJUSTMENT,CURRENCY,EFFECTIVE_RATE
2026-03-01,AWS_US_EAST_1,A,WAREHOUSE_METERING,compute,consumption,false,USD,2.50
2026-03-01,AWS_US_EAST_1,B,WAREHOUSE_METERING,compute,consumption,false,USD,2.50
2026-03-01,AWS_US_EAST_1,A,WAREHOUSE_METERING,compute,rebate,true,USD,9.00
2026-03-12,AWS_US_EAST_1,A,WAREHOUSE_METERING,compute,consumption,false,USD,2.25
2026-03-01,AWS_US_EAST_1,A,STORAGE,storage,consumption,false,USD,20.00
2026-03-01,AZURE_WESTEUROPE,C,REPLICATION,compute,consumption,false,USD,3.50
2026-03-01,GCP_US_CENTRAL1,D,REPLICATION,compute,consumption,false,USD,2.00
2026-03-01,GCP_US_CENTRAL1,E,REPLICATION,compute,consumption,false,USD,4.00",
    );
    let own = "[pricing.regions.AZURE_WESTEUROPE]\ncredit = 5\n";
    let sandbox = standin.sandbox(&format!("[cost]\ncheck = true\n{own}"));
    sandbox.run(&["collect"]).ok();
    let costs = || sandbox.columns("regions", &["region", "compute_cost_28d", "compute_rates"]);
    assert_eq!(costs(), ["AZURE_WESTEUROPE 50.0 configured", "AWS_US_EAST_1 null null", "GCP_US_CENTRAL1 null null"]);
    sandbox.run(&["report"]).ok().says("$2.00 to $4.00");

    sandbox.write("sharepulse.toml", format!("[pricing]\nrate_sheet = true\n{own}"));
    assert_eq!(
        costs(),
        ["AZURE_WESTEUROPE 50.0 configured", "AWS_US_EAST_1 25.0 rate sheet", "GCP_US_CENTRAL1 null null"]
    );
    assert_eq!(
        sandbox.columns("rates", &["region", "rate", "value", "is_used"]),
        [
            "AWS_US_EAST_1 credit 2.25 true",
            "AWS_US_EAST_1 storage_per_tb_month 20.0 true",
            "AZURE_WESTEUROPE credit 3.5 false",
            "GCP_US_CENTRAL1 credit null false"
        ]
    );
}

#[test]
fn a_charge_without_an_amount_is_warned_of() {
    let sandbox = Sandbox::importing("", &[&queries()]);
    sandbox.write("whole.csv", charges());
    sandbox.write("blank.csv", charges().replace(",300,", ",,"));
    sandbox.run(&["import", "whole.csv"]).ok().never_says("GROSS_CHARGE");
    let warning = "blank.csv: rows without a GROSS_CHARGE add nothing to revenue. The first is line 3";
    sandbox.run(&["import", "blank.csv"]).ok().says(warning);
    assert_eq!(of_month(&sandbox, "margin", "2026-02", &["revenue"]).iter().filter(|sum| *sum == "50.25").count(), 1);
}
