//! What Snowflake does beyond the plain case: stalled downloads, lost polls, region groups and organization accounts.

use serde_json::{Value, json};

use crate::support::helio::Helio;
use crate::support::*;

const ACCESS_READ: &str = "WITH accessed";
const GOVERNMENT: &str = "US_GOV.AWS_US_GOV_WEST_1";

/// Nine days of one account, which come in three parts.
fn with_usage(config: &str) -> (Standin, Sandbox) {
    let standin = Standin::new();
    standin.load(ACCESS, &access_csv(&daily("2026-03-06", "2026-03-14", "AA1")));
    let sandbox = standin.sandbox(&format!("backfill_days = 20\n{config}"));
    (standin, sandbox)
}

fn of_check(rows: &[Value], check: &str, columns: &[&str]) -> Vec<String> {
    pick(&rows.iter().filter(|row| row["check"] == check).cloned().collect::<Vec<_>>(), columns)
}

#[test]
fn an_account_that_leaves_terraforms_list_stops_reading() {
    let (standin, sandbox) = with_usage("[publish]\nschema = 'PULSE.RESULTS'");
    let text = sandbox.run(&["publish", "--setup", "terraform"]).ok().stdout;
    let terraform = parsed(&sandbox, "terraform", &text);
    let mut resources = terraform["resource"].as_array().unwrap().iter();
    let each = resources.find_map(|resource| resource["snowflake_execute"].as_object()?.values().next()).unwrap();
    assert!(each["for_each"].as_str().unwrap().contains("var.other_accounts"));
    let run = |step: &str, account| standin.select(&each[step].as_str().unwrap().replace("${each.key}", account));

    // Terraform creates an instance for each account that joins the list, and destroys that of each that leaves it.
    run("execute", "HELIO.ANALYSTS");
    run("execute", "HELIO.FORMER");
    run("revert", "HELIO.FORMER");
    assert_eq!(pick(&standin.select("SHOW GRANTS OF SHARE SHAREPULSE_RESULTS"), &["account"]), ["HELIO.ANALYSTS"]);
}

#[test]
fn the_warehouse_of_init_is_gen1_without_acceleration() {
    let (standin, sandbox) = (Standin::new(), Sandbox::new(""));
    let sql = sandbox.run(&["init", "--sql"]).ok().stdout;
    standin.select(sql.split(";\n").find(|statement| statement.contains("CREATE WAREHOUSE")).unwrap());
    let columns = ["name", "generation", "enable_query_acceleration"];
    assert_eq!(pick(&standin.select("SHOW WAREHOUSES"), &columns), ["SHAREPULSE_WH 1 false"]);
}

#[test]
fn blocked_cloud_storage_fails_doctor_and_is_not_blamed_on_the_warehouse() {
    let (standin, sandbox) = with_usage("timeout = '5s'");
    sandbox.run(&["doctor"]).ok().says("ok    downloads");
    for fault in ["chunk-hang", "chunk-403"] {
        standin.reset();
        standin.fault(fault, 99, "");
        sandbox.run(&["doctor"]).exits(1).says("FAIL  downloads").says("SYSTEM$ALLOWLIST()");
        let collect = sandbox.run(&["collect"]).exits(1).says("the statement finished, but the download");
        collect.says("SYSTEM$ALLOWLIST()").says("HTTPS_PROXY").never_says("larger warehouse");
    }
}

#[test]
fn a_statement_whose_poll_failed_is_cancelled_before_it_is_tried_again() {
    let (standin, sandbox) = with_usage("");
    for (faults, times, status) in [
        (&["poll-503"][..], 1, 0),
        (&["poll-expired"], 1, 0),
        (&["poll-503", "abort-503"], 1, 0),
        (&["poll-expired"], 99, 1),
    ] {
        standin.reset();
        standin.fault(faults[0], times, ACCESS_READ);
        faults[1..].iter().for_each(|fault| standin.fault(fault, 99, ""));
        sandbox.run(&["collect"]).exits(status).says("trying again");
        let mut reads = standin.log("statements");
        reads.retain(|statement| statement["sql"].as_str().unwrap().contains(ACCESS_READ));
        assert_eq!(pick(&reads, &["running_before"]), vec!["0"; if status == 0 { 2 } else { 4 }], "{faults:?}");
        assert!(standin.log("running").is_empty(), "{faults:?}");
        assert_eq!(sandbox.table("daily-usage").len(), 9);
    }
}

#[test]
fn a_statement_that_could_outlive_its_session_gets_a_new_one_but_a_transaction_keeps_its_own() {
    let (standin, sandbox) = with_usage("timeout = '1h'\n[publish]\nschema = 'RENEWED.RESULTS'");
    sandbox.run(&["collect"]).ok();
    assert_eq!(standin.logins().len(), standin.statements().len());

    standin.reset();
    sandbox.run(&["publish"]).ok();
    let statements = standin.log("statements");
    let stage = statements.iter().position(|statement| statement["sql"].as_str().unwrap().starts_with("-- stage"));
    let (before, load) = statements.split_at(stage.unwrap());
    assert!(load.iter().all(|statement| statement["session"] == load[0]["session"]));
    assert!(before.iter().all(|statement| statement["session"] != load[0]["session"]));
}

#[test]
fn a_key_of_older_openssl_signs_in_or_is_refused_for_its_encryption() {
    let (standin, sandbox) = (Standin::new(), Sandbox::new(""));
    sandbox.write("phrase", "open sesame\n");
    shell(&sandbox, "openssl genrsa -out rsa.pem 2048");
    let keys = "backfill_days = 1\nprivate_key_file = 'key.p8'\nprivate_key_passphrase_file = 'phrase'";
    sandbox.write("sharepulse.toml", standin.config(keys));
    let collect = |options: &str| {
        shell(&sandbox, &format!("openssl pkcs8 -topk8 -in rsa.pem {options} -passout file:phrase -out key.p8"));
        sandbox.run(&["collect"])
    };
    collect("-v2 des3 -v2prf hmacWithSHA1").ok();
    collect("-v2 aes256 -v2prf hmacWithSHA1").ok();
    collect("-v1 PBE-SHA1-3DES").exits(2).says("openssl pkcs8 -topk8 -v2 aes256").never_says("passphrase");
}

fn organization_section(standin: &Standin) -> String {
    let keys = "account = 'helio.org'\nuser = 'billing'\nrole = 'FINOPS'\ntoken_file = 'token'";
    format!("[cost]\ncheck = true\n[organization]\n{keys}\nurl = '{}'\n", standin.url)
}

#[test]
fn each_provider_takes_its_own_part_of_the_organizations_bill() {
    let (us, eu) = (Standin::new(), Standin::second_account());
    let organization = Standin::of_account(["AWS_US_WEST_2", "HL00009", "ORG"]);
    for (provider, listings) in [(&us, r#"["L1"]"#), (&eu, r#"["L2"]"#)] {
        provider.load(REFRESH, &refresh_csv(&[["AWS_US_EAST_1", "2026-03-12", listings, "0", "1", listings]]));
        provider.fault("denied", 99, "organization_usage");
    }
    organization.load(
        BILLING,
        "USAGE_DATE,REGION,SERVICE_TYPE,CURRENCY,ESTIMATED_USAGE_IN_CURRENCY,PROVIDER_ACCOUNT_LOCATOR,PROVIDER_ACCOUNT_REGION
2026-03-12,AWS_US_EAST_1,REPLICATION,USD,1,HL00001,AWS_US_WEST_2
2026-03-12,AWS_US_EAST_1,REPLICATION,USD,20,HL00002,AWS_EU_CENTRAL_1
2026-03-12,AWS_US_EAST_1,REPLICATION,USD,300,HL00009,AWS_US_WEST_2
2026-03-12,AWS_US_EAST_1,REPLICATION,USD,4000,HL00001,AWS_EU_WEST_1",
    );
    organization.load(
        RATE_SHEET,
        "DATE,REGION,SERVICE_TYPE,CURRENCY,EFFECTIVE_RATE\n2026-03-01,AWS_US_EAST_1,REPLICATION,USD,2.5",
    );
    let providers = [us.as_provider("us"), eu.as_provider("eu")].map(|entry| entry + "backfill_days = 20\n").concat();
    let sandbox =
        Sandbox::new(&format!("{providers}{}[pricing]\nrate_sheet = true", organization_section(&organization)));
    sandbox.write("token", "s3cret-token");
    sandbox.run(&["collect"]).ok().never_says("going on without");
    // Each provider used one credit. The last two rows of the bill are other accounts'.
    assert_eq!(sandbox.columns("cost-check", &["estimate", "snowflake"]), ["5.0 21.0"]);
    assert_eq!(pick(&organization.logins(), &["LOGIN_NAME"]), ["billing"]);

    organization.fault("denied", 99, "organization_usage");
    let grant = "GRANT APPLICATION ROLE SNOWFLAKE.ORGANIZATION_BILLING_VIEWER TO ROLE FINOPS;";
    sandbox.run(&["doctor"]).ok().says("ok    organization: sign-in: SHAREPULSE in HELIO.ORG").says(grant);

    organization.reset();
    organization.fault("login", 99, "");
    sandbox.run(&["collect"]).ok().says("cannot use [organization]");
    assert_eq!(organization.logins().len(), 1);
    sandbox.run(&["doctor"]).exits(1).says("FAIL  organization: sign-in");
}

#[test]
fn another_organizations_rates_are_not_the_providers() {
    let other = Standin::new();
    let (standin, sandbox) = with_usage(&organization_section(&other));
    let columns = [
        "PROVIDER_REGION",
        "PROVIDER_LOCATOR",
        "PROVIDER_ORGANIZATION",
        "PROVIDER_NAME",
        "USER_NAME",
        "ROLE_NAME",
        "WAREHOUSE_NAME",
    ];
    other.answer("CURRENT_ACCOUNT", &columns, json!([["AWS_US_WEST_2", "ZZ9", "OTHER", "ORG", "U", "R", "W"]]));
    for (account, rate) in [(&standin, 2), (&other, 9)] {
        account.load(
            RATE_SHEET,
            &format!("DATE,REGION,SERVICE_TYPE,CURRENCY,EFFECTIVE_RATE\n2026-03-01,R,REPLICATION,USD,{rate}"),
        );
    }
    sandbox.run(&["collect"]).ok();
    assert_eq!(sandbox.columns("rates", &["value"]), ["2.0"]);
}

#[test]
fn a_rate_that_changes_before_its_month_closes_is_read_again() {
    let (standin, mut sandbox) = with_usage("[cost]\ncheck = true\n[pricing]\nrate_sheet = true");
    standin.load(REFRESH, &refresh_csv(&[["AWS_US_EAST_1", "2026-03-02", "G", "0", "10", "[]"]]));
    let mut cost_after = |day: &str, rate: &str| {
        let rows = days("2026-03-01", day).map(|day| format!("{day},AWS_US_EAST_1,REPLICATION,USD,{rate}\n"));
        standin.load(
            RATE_SHEET,
            &format!("DATE,REGION,SERVICE_TYPE,CURRENCY,EFFECTIVE_RATE\n{}", rows.collect::<String>()),
        );
        standin.reset();
        sandbox.on(day).run(&["collect"]).ok();
        sandbox.columns("daily-cost", &["cost"])
    };
    assert_eq!(cost_after("2026-03-16", "3"), ["30.0"]);
    assert_eq!(cost_after("2026-04-03", "2.5"), ["25.0"]);
    assert_eq!(cost_after("2026-04-04", "2"), ["20.0"]);
    assert_eq!(standin.statements().iter().filter(|sql| sql.contains("effective_rate")).count(), 1);
}

#[test]
fn a_host_that_does_not_see_anothers_fresh_publish_appends_nothing_twice() {
    let (standin, mut sandbox) = with_usage("[publish]\nschema = 'STALE.RESULTS'");
    let setup = sandbox.run(&["publish", "--setup", "sql"]).ok().stdout;
    for statement in setup.split(";\n").map(|sql| &sql[sql.find("CREATE ").unwrap_or(0)..]) {
        if ["CREATE DATABASE", "CREATE SCHEMA", "CREATE TABLE IF"].iter().any(|start| statement.starts_with(start)) {
            standin.select(statement);
        }
    }
    // First with no earlier publish to lock, and then with one.
    for (day, runs) in [("2026-03-16", 1), ("2026-03-17", 2)] {
        sandbox.on(day).run(&["collect"]).ok();
        standin.take_snapshot();
        sandbox.run(&["publish"]).ok();
        standin.fault("stale", 1, "");
        sandbox.run(&["publish"]).ok().says("another publish ended meanwhile").says("is up to date");
        let rows = |table: &str| standin.select(&format!("SELECT * FROM STALE.RESULTS.{table}")).len();
        assert_eq!([rows("COLLECTION_RUNS"), rows("STATUS_CHANGES")], [runs, 1]);
        assert_eq!(rows("PUBLISH_STATE WHERE table_name = 'PUBLISH'"), 1);
    }
}

#[test]
fn no_private_form_of_a_target_makes_a_listing_public() {
    let mut helio = Helio::new("");
    helio.sandbox.write(
        "roster.csv",
        "CUSTOMER_ID,CONSUMER_ACCOUNT,CONSUMER_REGION,IS_ACTIVE,ACCOUNT_IDENTIFIER
home,HH1,AWS_US_WEST_2,true,ORGHH1.MAIN\nnew,NN1,AWS_US_WEST_2,true,NEWCO.PROD",
    );
    helio.described("HOME")["target_accounts"] = Value::Null;
    let mut results = |entry: &str| {
        let manifest =
            format!("external_targets:\n  access:\n  - {{organization: ORGHH1, accounts: [MAIN]}}\n  - {entry}");
        helio.described("HOME")["manifest_yaml"] = json!(manifest);
        of_check(&helio.check(), "entitled_not_targeted", &["result", "consumers"])
    };
    assert_eq!(results("{account: NEWCO.PROD, roles: [R]}"), ["pass null"]);
    assert_eq!(results("{account: prod, roles: [R]}"), ["pass null"]);
    assert_eq!(results("{account: OTHER.PROD, roles: [R]}"), ["fail new", "pass null"]);
    assert_eq!(results("{external_consumers: [SPARK]}"), ["fail new", "pass null"]);
    assert_eq!(results("{all_organizations: true}"), ["not_checked null", "pass null"]);
    assert_eq!(results("{account_groups: [G]}"), ["not_checked null", "pass null"]);
    helio
        .sandbox
        .run(&["export", "delivery-checks"])
        .ok()
        .says("in a form that sharepulse cannot read")
        .never_says("whole regions");
}

#[test]
fn an_object_that_external_readers_may_read_is_never_called_unused() {
    let mut helio = Helio::new("");
    helio.grant("SHARE HOME_SHARE", "TABLE", "HOME.RAW.EVENTS");
    for manifest in
        ["external_targets: {access: [{external_consumers: [SPARK]}]}", "open_sharing: {catalog_identifier: C}"]
    {
        helio.described("HOME")["manifest_yaml"] = json!(manifest);
        let results = of_check(&helio.check(), "unused_object", &["result", "subject", "sql"]);
        assert_eq!(results[0], "not_checked RAW.EVENTS in Product Insights null");
    }
    helio.sandbox.run(&["explain", "--object", "HOME.RAW.EVENTS"]).ok().says("HOME may have readers outside Snowflake");
}

/// Events of the listing EAST, each a day, a type, a region and a locator.
fn load_events(helio: &Helio, events: &[[&str; 4]]) {
    let header = "EVENT_DATE,EVENT_TYPE,SNOWFLAKE_REGION,CONSUMER_ACCOUNT_LOCATOR,LISTING_GLOBAL_NAME";
    helio.standin.load(EVENTS, &csv_of(header, events.iter().map(|event| [&event[..], &["GZB2"]].concat())));
}

fn refreshes_of_east(helio: &Helio) -> Vec<String> {
    let mut results = of_check(&helio.check(), "listing_refresh", &["subject", "region", "result"]);
    results.retain(|result| result.starts_with("EAST"));
    results.sort();
    results
}

#[test]
fn a_government_region_is_asked_for_by_its_group() {
    let mut helio = Helio::new("");
    load_events(&helio, &[["2026-03-01", "GET", GOVERNMENT, "GG1"]]);
    helio.listing_refreshes.push(("EAST", "EAST", GOVERNMENT, 30, "COMPLETED"));
    let with = |result| ["EAST AWS_US_EAST_1 pass".to_owned(), format!("EAST {GOVERNMENT} {result}")];
    assert_eq!(refreshes_of_east(&helio), with("pass"));
    assert_eq!(helio.standin.log("listing_refreshes"), ["CENTRAL", "EAST", "EAST"]);

    helio.listing_refreshes.pop();
    assert_eq!(refreshes_of_east(&helio), with("fail"));
    helio.sandbox.run(&["export", "delivery-checks"]).ok().says("LISTING_NAME => 'EAST', REGION_GROUP => 'US_GOV'");
    helio.denied.push("REGION_GROUP =>");
    assert_eq!(refreshes_of_east(&helio), with("not_checked"));
}

#[test]
fn a_region_whose_refreshes_stopped_is_overdue_only_if_somebody_is_there() {
    let mut helio = Helio::new("");
    helio.listing_refreshes = vec![
        ("EAST", "EAST", "AWS_US_EAST_1", 1440, "COMPLETED"),
        ("EAST", "EAST", "REMOVED", 1440, "COMPLETED"),
        ("EAST", "EAST", "REMOVED_MIDWAY", 1440, "CANCELED"),
        ("EAST", "EAST", "DROPPED", 1440, "COMPLETED"),
        ("EAST", "EAST", "INSTALLED", 1440, "COMPLETED"),
        // Its first consumer cannot query yet, and their install has not reached the view.
        ("EAST", "EAST", "STILL_FAILING", 30, "FAILED"),
    ];
    let mut events = vec![
        ["2026-01-05", "GET", "INSTALLED", "II1"],
        ["2026-01-05", "GET", "DROPPED", "DD1"],
        ["2026-03-12", "UNINSTALL", "", "DD1"],
        ["2026-03-14", "UNINSTALL", "AWS_US_EAST_1", "EE1"],
    ];
    load_events(&helio, &events);
    let expected = ["EAST AWS_US_EAST_1 fail", "EAST INSTALLED fail", "EAST STILL_FAILING fail"];
    assert_eq!(refreshes_of_east(&helio), expected);
    assert!(!helio.sandbox.columns("freshness", &["region"]).contains(&"REMOVED".to_owned()));

    // EE2's last query, on 28 February, has left the 28 days.
    helio.sandbox.on("2026-04-10");
    assert_eq!(refreshes_of_east(&helio)[0], "EAST AWS_US_EAST_1 not_checked");
    events.push(["2026-04-05", "UNINSTALL", "", "EE2"]);
    load_events(&helio, &events);
    assert_eq!(refreshes_of_east(&helio), expected[1..]);
}
