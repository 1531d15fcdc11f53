//! The delivery checks: each fault and each missing privilege, planted in Helio's estate.

use serde_json::{Value, json};

use crate::support::helio::{Helio, TOKEN, ago};
use crate::support::*;

pub const EAST_TABLE: &str = "EAST.PREPARE.DT_EVENTS";
pub const EAST_VIEW: &str = "EAST.PUBLISH.V_CUSTOMER_EVENTS";
const IN_ORDER: &str = "home,HH1,AWS_US_WEST_2,true\neast1,EE1,AWS_US_EAST_1,true\neast2,EE2,AWS_US_EAST_1,true";

fn with(rows: &[Value], result: &str, columns: &[&str]) -> Vec<String> {
    pick(&rows.iter().filter(|row| row["result"] == result).cloned().collect::<Vec<_>>(), columns)
}

/// Helio's regional views always need a boundary, so that is left out.
fn failures(rows: &[Value]) -> Vec<String> {
    with(rows, "fail", &["check", "subject", "consumers"])
        .into_iter()
        .filter(|line| !line.starts_with("refresh_boundary"))
        .collect()
}

#[track_caller]
fn row<'a>(rows: &'a [Value], check: &str, subject: &str) -> &'a Value {
    rows.iter()
        .find(|row| row["check"] == check && row["subject"] == subject)
        .unwrap_or_else(|| panic!("no {check} of {subject} in {rows:#?}"))
}

#[test]
fn an_estate_in_good_order_passes_and_names_its_products() {
    let helio = Helio::new("");
    let rows = helio.check();
    assert_eq!(with(&rows, "not_checked", &["check", "evidence"]), [""; 0]);
    assert_eq!(
        with(&rows, "fail", &["check", "subject", "consumers"]),
        [
            "refresh_boundary CENTRAL.PUBLISH.V_CUSTOMER_EVENTS central",
            "refresh_boundary EAST.PUBLISH.V_CUSTOMER_EVENTS east1, east2"
        ]
    );
    let message = row(&rows, "refresh_boundary", EAST_VIEW)["message"].as_str().unwrap();
    assert!(
        message.contains("FROM DYNAMIC_TABLE_REFRESH_BOUNDARY(YOUR_DATABASE.PUBLISH.V_CUSTOMER_EVENTS)"),
        "{message}"
    );
    // 4 dynamic tables × 4; tracking on those, 4 tables and 4 views; retention on 8; 2 boundaries;
    // 4 views not replaced; 4 shares whole; 2 refreshes; 2 objects in use; 3 on the roster.
    assert_eq!(with(&rows, "pass", &["check"]).len(), 16 + 12 + 8 + 2 + 4 + 4 + 2 + 2 + 3);

    let columns = ["listing", "region", "expected_minutes", "table_age_minutes", "copy_age_minutes", "age_minutes"];
    assert_eq!(
        helio.sandbox.columns("freshness", &columns),
        [
            "GZB2 AWS_US_EAST_1 70 7 35 35",
            "GZC3 GCP_US_CENTRAL1 70 7 35 35",
            "GZA1 AWS_US_WEST_2 0 0 0 0",
            "GZF5 AWS_US_WEST_2 0 0 0 0"
        ]
    );
    assert_eq!(
        helio.sandbox.columns("products", &["product", "consumers"]),
        ["Product Insights 4", "Fleet Intelligence 1"]
    );

    let statements = helio.standin.statements();
    let code = |sql: &String| sql.lines().find(|line| !line.starts_with("--")).unwrap().to_owned();
    assert!(
        statements
            .iter()
            .map(code)
            .all(|sql| ["SELECT", "WITH", "SHOW", "DESCRIBE"].iter().any(|verb| sql.starts_with(verb))
                && sql != "SHOW SHARES")
    );
    assert_eq!(
        beyond_sqlglot(&helio.sandbox, &statements.join(";\n")),
        ["DESCRIBE LISTING", "SHOW DYNAMIC", "SHOW GRANTS", "SHOW LISTINGS"]
    );
    assert_eq!(shell(&helio.sandbox, &format!("grep -rl {TOKEN} state || true")), "");
}

#[test]
fn each_fault_of_a_table_or_a_refresh_fails_with_those_it_affects() {
    let mut helio = Helio::new("");
    helio.set("DYNAMIC TABLES", EAST_TABLE, "scheduling_state", "SUSPENDED");
    helio.set("DYNAMIC TABLES", EAST_TABLE, "data_timestamp", ago(300));
    // It has the target of the table that reads it, and the other is just within its grace.
    helio.set("DYNAMIC TABLES", "CENTRAL.PREPARE.DT_CLEAN", "data_timestamp", ago(16));
    helio.set("DYNAMIC TABLES", "CENTRAL.PREPARE.DT_EVENTS", "data_timestamp", ago(15));
    helio.set("DYNAMIC TABLES", "EAST.PREPARE.DT_CLEAN", "refresh_mode", "FULL");
    helio.table_refreshes.push(("CENTRAL.PREPARE.DT_CLEAN".to_owned(), 2, "FAILED", "Division by <b>zero</b>"));
    helio.set("VIEWS", "HOME.PUBLISH.V_CUSTOMER_EVENTS", "change_tracking", "OFF");
    helio.set("TABLES", "EAST.RAW.EVENTS", "change_tracking", "off");
    helio.set("TABLES", "HOME.RAW.EVENTS", "retention_time", "0");
    helio.listing_refreshes = vec![
        ("EAST", "EAST", "AWS_US_EAST_1", 70, "COMPLETED"),
        ("EAST", "EAST", "AWS_US_EAST_1", 10, "FAILED"),
        // Another listing on its database, in a region where this one is not.
        ("EAST", "SIBLING", "AZURE_WESTEUROPE", 5, "FAILED"),
        ("CENTRAL", "CENTRAL", "GCP_US_CENTRAL1", 121, "COMPLETED"),
    ];
    let rows = helio.check();
    assert_eq!(
        failures(&rows),
        [
            "dynamic_table_suspended EAST.PREPARE.DT_EVENTS east1, east2",
            "dynamic_table_failing CENTRAL.PREPARE.DT_CLEAN central",
            "dynamic_table_lag CENTRAL.PREPARE.DT_CLEAN central",
            "dynamic_table_lag EAST.PREPARE.DT_EVENTS east1, east2",
            "listing_refresh CENTRAL central",
            "listing_refresh EAST east1, east2",
            "change_tracking EAST.RAW.EVENTS east1, east2",
            "change_tracking HOME.PUBLISH.V_CUSTOMER_EVENTS home",
            "retention HOME.RAW.EVENTS home",
            "dynamic_table_full_refresh EAST.PREPARE.DT_CLEAN east1, east2",
        ]
    );
    assert_eq!(
        row(&rows, "dynamic_table_suspended", EAST_TABLE)["sql"],
        "ALTER DYNAMIC TABLE EAST.PREPARE.DT_EVENTS RESUME;"
    );
    assert_eq!(
        row(&rows, "dynamic_table_lag", EAST_TABLE)["evidence"],
        "The data of EAST.PREPARE.DT_EVENTS is 5 hours old, against a target lag of 10 minutes."
    );
    assert_eq!(
        row(&rows, "listing_refresh", "EAST")["evidence"],
        "The refresh of listing EAST to AWS_US_EAST_1 failed on 16 Mar 2026, 08:50 UTC: Dangling reference. The last to complete was 70 minutes ago."
    );
    assert_eq!(
        helio.sandbox.columns("freshness", &["region", "age_minutes"])[..2],
        ["AWS_US_EAST_1 300", "GCP_US_CENTRAL1 126"]
    );
    assert_eq!(
        beyond_sqlglot(&helio.sandbox, &with(&rows, "fail", &["sql"]).join("\n")),
        ["ALTER DYNAMIC", "SHOW DYNAMIC"]
    );
    helio
        .sandbox
        .run(&["report"])
        .ok()
        .says("Delivery is failing for 3 consumers, of whom 1 is dormant")
        .says("Division by &#60;b")
        .never_says("<b>zero");

    // A pass from last week is no pass, and a survey from the future is not seen.
    for day in ["2026-03-20", "2026-03-15"] {
        let results = helio.sandbox.on(day).columns("delivery-checks", &["result"]);
        assert_eq!(results, ["not_checked"; 14]);
    }
}

#[test]
fn a_replaced_view_is_told_from_a_new_one_and_a_lost_grant_is_noticed() {
    let mut helio = Helio::new("");
    helio.set("VIEWS", EAST_VIEW, "created_on", ago(600));
    for (view, age) in [("V_NEW", 900), ("V_OLD", helio::YEAR)] {
        let name = format!("HOME.PUBLISH.{view}");
        helio.create(
            "VIEWS",
            &name,
            json!({ "is_secure": "true", "is_materialized": "false", "change_tracking": "ON" }),
        );
        helio.set("VIEWS", &name, "created_on", ago(age));
        helio.dependencies.push([&name, "VIEW", "HOME.RAW.EVENTS", "TABLE"].map(str::to_owned));
        helio.grant("DATABASE ROLE HOME.READERS", "VIEW", &name);
    }
    helio.shown.get_mut("SHOW GRANTS TO DATABASE ROLE HOME.READERS").unwrap()[0]["created_on"] = json!(ago(900));
    helio.grant("SHARE HOME_SHARE", "DATABASE_ROLE", "HOME.READERS");
    let rows = helio.check();
    let unused = "unused_object PUBLISH.V_OLD in Product Insights null";
    assert_eq!(failures(&rows), ["view_replaced EAST.PUBLISH.V_CUSTOMER_EVENTS east1, east2", unused]);
    assert_eq!(
        row(&rows, "unused_object", "PUBLISH.V_OLD in Product Insights")["sql"],
        "REVOKE SELECT ON VIEW HOME.PUBLISH.V_OLD FROM DATABASE ROLE HOME.READERS;"
    );
    assert_eq!(with(&rows, "not_checked", &["check", "subject"]), ["unused_object PUBLISH.V_NEW in Product Insights"]);
    let config = helio.sandbox.read("sharepulse.toml");
    helio.sandbox.write("sharepulse.toml", format!("{config}\n[server]\nlisten = '127.0.0.1:0'"));
    let page = Running::start(&helio.sandbox, &["run"]).ready().get("/objects");
    assert_eq!(crate::console::texts(&page, "#never-read bdi"), ["PUBLISH.V_NEW", "PUBLISH.V_OLD"]);
    helio.sandbox.write("sharepulse.toml", config);

    // East2 stopped two weeks before that, and not because of it.
    assert_eq!(helio.sandbox.columns("consumers", &["delivery_fault"]), ["null"; 5]);
    helio.set("VIEWS", EAST_VIEW, "created_on", ago(13 * 1440));
    helio.check();
    helio.sandbox.run(&["explain", "east2"]).ok().says("Failing. EAST.PUBLISH.V_CUSTOMER_EVENTS was replaced on 3 Mar");

    // Nobody ever read V_NEW, so only the last survey can show this.
    helio.set("VIEWS", "HOME.PUBLISH.V_NEW", "created_on", ago(5));
    helio.set("VIEWS", EAST_VIEW, "created_on", ago(15 * 1440));
    helio.shown.get_mut("SHOW GRANTS TO SHARE CENTRAL_SHARE").unwrap().pop();
    assert_eq!(
        failures(&helio.check()),
        [
            "object_removed CENTRAL.PUBLISH.V_CUSTOMER_EVENTS in CENTRAL central",
            "view_replaced HOME.PUBLISH.V_NEW null",
            unused
        ]
    );
}

#[test]
fn the_roster_and_the_targets_are_compared_only_as_far_as_names_are_known() {
    let mut helio = Helio::new("");
    helio.described("EAST")["target_accounts"] = Value::Null;
    helio.described("EAST")["manifest_yaml"] = json!(
        "targets:\n  accounts: [\"orgee1.main\"]\nauto_fulfillment: {refresh_schedule: USING CRON 0 * * * * UTC}"
    );
    helio.entitle(&format!(
        "{}\ncentral,CC1,AWS_US_EAST_1,true\nnew,NN1,AWS_US_EAST_1,true",
        IN_ORDER.replacen("true", "false", 1)
    ));
    let rows = helio.check();
    assert_eq!(
        failures(&rows),
        [
            "entitled_not_targeted PUBLIC.AWS_US_EAST_1.EE2 east2",
            "entitled_not_targeted PUBLIC.AWS_US_EAST_1.NN1 new",
            "entitled_wrong_region PUBLIC.AWS_US_EAST_1.CC1 PUBLIC.GCP_US_CENTRAL1.CC1, central",
            "targeted_not_entitled ORGHH1.MAIN home",
        ]
    );
    assert_eq!(
        row(&rows, "targeted_not_entitled", "ORGHH1.MAIN")["sql"],
        r#"ALTER LISTING HOME REMOVE TARGETS $$targets: {accounts: ["ORGHH1.MAIN"]}$$;"#
    );
    assert_eq!(row(&rows, "listing_refresh", "EAST")["result"], "pass");
    assert_eq!(beyond_sqlglot(&helio.sandbox, &with(&rows, "fail", &["sql"]).join("\n")), ["ALTER LISTING"]);

    // A target that has never been seen could be the new customer.
    helio.described("EAST")["target_accounts"] = json!("ORGEE2.MAIN, STRANGER.MAIN");
    let roster = format!("{IN_ORDER}\ncentral,CC1,GCP_US_CENTRAL1,true\nnew,NN1,AWS_US_EAST_1,true");
    helio.entitle(&roster);
    let rows = helio.check();
    assert_eq!(failures(&rows), [""; 0]);
    assert_eq!(
        with(&rows, "not_checked", &["check"]),
        ["entitled_not_targeted", "entitled_wrong_region", "targeted_not_entitled"]
    );

    let roster = roster.replace("true", "true,") + "newco-main";
    helio.sandbox.write(
        "roster.csv",
        format!("CUSTOMER_ID,CONSUMER_ACCOUNT,CONSUMER_REGION,IS_ACTIVE,ACCOUNT_IDENTIFIER\n{roster}"),
    );
    assert_eq!(
        failures(&helio.sandbox.table("delivery-checks")),
        ["entitled_not_targeted PUBLIC.AWS_US_EAST_1.NN1 new", "targeted_not_entitled STRANGER.MAIN null"]
    );
}

#[test]
fn a_missing_privilege_is_never_a_pass_and_doctor_names_its_grant() {
    const VIEWER: &str = "GRANT DATABASE ROLE SNOWFLAKE.SECURITY_VIEWER TO ROLE SHAREPULSE;";
    const LISTING: &str = "GRANT USAGE ON DATA EXCHANGE LISTING EAST TO ROLE SHAREPULSE;";
    const MONITOR: &str = "GRANT MONITOR ON DYNAMIC TABLE EAST.PREPARE.DT_EVENTS TO ROLE SHAREPULSE;";
    fn hide(helio: &mut Helio, statement: &str) {
        helio.shown.remove(statement).unwrap();
    }
    type Loss = fn(&mut Helio);
    let losses: [(Loss, &str, &str); 12] = [
        (|helio| hide(helio, "SHOW LISTINGS"), "listing_refresh", "LISTING YOUR_LISTING TO ROLE SHAREPULSE;"),
        (|helio| drop(helio.shown.get_mut("SHOW LISTINGS").unwrap().remove(1)), "dynamic_table_lag", LISTING),
        (|helio| helio.denied = vec!["DESCRIBE LISTING EAST"], "entitled_not_targeted", LISTING),
        (|helio| helio.denied = vec!["LISTING_NAME => 'EAST'"], "listing_refresh", LISTING),
        (
            |helio| helio.denied = vec!["SHOW LISTINGS"],
            "entitled_wrong_region",
            "LISTING YOUR_LISTING TO ROLE SHAREPULSE;",
        ),
        (|helio| helio.denied = vec!["TO SHARE EAST"], "change_tracking", VIEWER),
        (|helio| hide(helio, "SHOW GRANTS TO SHARE EAST_SHARE"), "object_removed", VIEWER),
        (
            |helio| helio.denied = vec!["object_dependencies"],
            "refresh_boundary",
            "GRANT DATABASE ROLE SNOWFLAKE.OBJECT_VIEWER TO ROLE SHAREPULSE;",
        ),
        (|helio| hide(helio, "SHOW DYNAMIC TABLES IN SCHEMA EAST.PREPARE"), "dynamic_table_suspended", MONITOR),
        (|helio| helio.table_refreshes.clear(), "dynamic_table_failing", MONITOR),
        (
            |helio| hide(helio, "SHOW VIEWS IN SCHEMA EAST.PUBLISH"),
            "view_replaced",
            "GRANT REFERENCES ON VIEW EAST.PUBLISH.V_CUSTOMER_EVENTS TO ROLE SHAREPULSE;",
        ),
        (
            |helio| helio.denied = vec!["IN SCHEMA EAST.RAW"],
            "retention",
            "GRANT REFERENCES ON TABLE EAST.RAW.EVENTS TO ROLE SHAREPULSE;",
        ),
    ];
    let mut helio = Helio::new("");
    helio.check();
    let whole = (helio.shown.clone(), helio.table_refreshes.clone(), helio.listing_refreshes.clone());
    for (index, (lose, check, grant)) in losses.into_iter().enumerate() {
        (helio.shown, helio.table_refreshes, helio.listing_refreshes) = whole.clone();
        helio.denied.clear();
        lose(&mut helio);
        let rows = helio.check();
        assert_eq!(failures(&rows), [""; 0], "loss {index}");
        let of_check: Vec<Value> = rows.into_iter().filter(|row| row["check"] == check).collect();
        assert!(
            with(&of_check, "not_checked", &["sql"]).iter().any(|sql| sql.ends_with(grant)),
            "loss {index}: {of_check:#?}"
        );
        let unchecked = with(&of_check, "not_checked", &["subject"]);
        assert!(
            with(&of_check, "pass", &["subject"]).iter().all(|subject| !unchecked.contains(subject)),
            "loss {index}"
        );
        if index % 4 == 3 {
            helio
                .sandbox
                .run(&["doctor"])
                .ok()
                .says(&format!("warn  {check}: "))
                .says(grant)
                .says("it needs USAGE on each listing");
        }
    }
}

#[test]
fn what_only_looks_fine_or_broken_is_not_called_so() {
    let mut helio = Helio::new("");
    // Before any survey: an empty history, a view that has left its share, and a table that nothing asks for.
    let refreshes = std::mem::take(&mut helio.listing_refreshes);
    helio.shown.get_mut("SHOW GRANTS TO SHARE HOME_SHARE").unwrap()[2]["name"] = json!("HOME.RAW.EVENTS");
    for table in ["CENTRAL.PREPARE.DT_EVENTS", "CENTRAL.PREPARE.DT_CLEAN"] {
        helio.set("DYNAMIC TABLES", table, "target_lag", "DOWNSTREAM");
    }
    helio.set("DYNAMIC TABLES", "CENTRAL.PREPARE.DT_EVENTS", "data_timestamp", ago(30 * 1440));
    // One database role serves both products, and only Fleet's readers use its view.
    helio.shown.get_mut("SHOW GRANTS TO SHARE FLEET_SHARE").unwrap().pop();
    helio.grant("DATABASE ROLE FLEET.R", "VIEW", "FLEET.PUBLISH.V_CUSTOMER_EVENTS");
    ["SHARE FLEET_SHARE", "SHARE HOME_SHARE"]
        .into_iter()
        .for_each(|share| helio.grant(share, "DATABASE_ROLE", "FLEET.R"));
    // Another company has CC1 in another region, and EE2 is on the listing that stays at home.
    let roster = format!("{IN_ORDER}\ncentral,CC1,AWS_EU_WEST_1,true").replace("true", "true,") + "ACME.MAIN";
    helio.sandbox.write(
        "roster.csv",
        format!("CUSTOMER_ID,CONSUMER_ACCOUNT,CONSUMER_REGION,IS_ACTIVE,ACCOUNT_IDENTIFIER\n{roster}"),
    );
    helio.described("EAST")["target_accounts"] = json!("ORGEE1.MAIN");
    helio.described("HOME")["target_accounts"] = json!("ORGHH1.MAIN,ORGEE2.MAIN");
    let rows = helio.check();
    assert_eq!(
        failures(&rows),
        [
            "dynamic_table_lag CENTRAL.PREPARE.DT_EVENTS PUBLIC.GCP_US_CENTRAL1.CC1",
            "entitled_not_targeted PUBLIC.AWS_EU_WEST_1.CC1 central",
            "entitled_wrong_region PUBLIC.AWS_US_EAST_1.EE2 east2",
            "targeted_not_entitled ORGCC1.MAIN PUBLIC.GCP_US_CENTRAL1.CC1",
            "unused_object RAW.EVENTS in Product Insights null",
        ]
    );
    assert_eq!(row(&rows, "listing_refresh", "EAST")["result"], "not_checked");

    // Once the role has been seen to see them, no refresh at all is the worst failure.
    helio.listing_refreshes = refreshes;
    helio.check();
    helio.listing_refreshes.clear();
    helio.shown.get_mut("SHOW GRANTS TO DATABASE ROLE FLEET.R").unwrap()[0]["name"] = json!("FLEET.RAW.EVENTS");
    let rows = helio.check();
    assert_eq!(row(&rows, "listing_refresh", "EAST")["result"], "fail");
    assert_eq!(
        row(&rows, "object_removed", "FLEET.PUBLISH.V_CUSTOMER_EVENTS in FLEET")["sql"],
        "GRANT SELECT ON VIEW FLEET.PUBLISH.V_CUSTOMER_EVENTS TO DATABASE ROLE FLEET.R;"
    );

    helio.shown.get_mut("SHOW LISTINGS").unwrap().remove(1);
    helio.check();
    helio
        .sandbox
        .run(&["explain", "--object", "EAST.RAW.EVENTS"])
        .ok()
        .says("have not seen it in a database EAST")
        .says("may be missing");
}

#[test]
fn history_that_cannot_show_it_calls_nothing_unused_or_still_there() {
    let mut helio = Helio::new("");
    let queries = daily("2025-10-01", "2026-03-14", "EE1").into_iter().map(|query| query.on("GZB2"));
    let queries = queries
        .map(|query| if query.date.as_str() < "2026-03-11" { query } else { query.reading("EAST.PUBLISH.V_GONE") });
    helio.standin.load(ACCESS, &access_csv(&queries.collect::<Vec<_>>()));
    helio.denied = vec!["FLEET_SHARE"];
    let rows = helio.check();
    assert_eq!(row(&rows, "unused_object", "PUBLISH.V_CUSTOMER_EVENTS in Product Insights")["result"], "not_checked");
    assert_eq!(row(&rows, "object_removed", "PUBLISH.V_GONE in EAST")["result"], "not_checked");
}
