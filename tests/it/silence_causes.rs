//! A Native App's state and an account's reshares explain a silence, whether they are collected or imported.

use crate::console::texts;
use crate::support::*;

const ROSTER: &str = "CUSTOMER_ID,NAME,ORGANIZATION\nacme,Acme,ACME\nbolt,Bolt,BOLTWORKS\n";
const APPS: &str = r#"CONSUMER_SNOWFLAKE_REGION,CONSUMER_ACCOUNT_LOCATOR,CONSUMER_ORGANIZATION_NAME,CONSUMER_ACCOUNT_NAME,LISTING_NAME,LISTING_DISPLAY_NAME,APPLICATION_NAME_HASH,CURRENT_VERSION,CURRENT_PATCH,UPGRADE_STATE,UPGRADE_FAILURE_REASON,DISABLEMENT_REASONS
AWS_US_EAST_1,AA1,ACME,PROD,MY_APP,Planner,h1,V1,3,DISABLED,,"[""LISTING_PAYMENT_REQUIRED""]"
AWS_US_EAST_1,BB1,BOLTWORKS,MAIN,MY_APP,Planner,h2,V1,3,FAILED,Setup script failed,[]
AWS_US_EAST_1,BB1,BOLTWORKS,MAIN,MY_APP,Planner,h3,V2,0,COMPLETE,,
"#;

fn silent() -> String {
    named_access_csv(&[using(ACME_PROD, "L1", "..2026-02-20", 1), using(BOLT, "L1", "..", 1)])
}

fn reshares(last: &str) -> String {
    let header =
        "EVENT_DATE,RESHARER_SNOWFLAKE_REGION,RESHARER_ACCOUNT_LOCATOR,LISTING_GLOBAL_NAME,NUMBER_OF_ACTIVE_RESHARES";
    csv_of(
        header,
        days("2026-02-01", last)
            .map(|day| [&day.to_string(), "AWS_US_EAST_1", "AA1", "L1", "3"].map(str::to_owned).to_vec()),
    )
}

#[test]
fn an_app_in_trouble_is_named_until_it_is_mended() {
    let titled = listing_events_csv(&["2025-11-01,GET,BB1,L1,Planner"]);
    let mut sandbox = Sandbox::with_roster("", ROSTER, &[&silent(), &titled, APPS]);
    let disabled =
        "As of 16 Mar 2026, the app Planner in ACME.PROD is disabled, because a payment is due. Last queried";
    assert!(sandbox.columns("signals", &["reason"])[0].starts_with(disabled));
    let reasons = sandbox.columns("consumers", &["reason"]);
    assert!(
        reasons[0].starts_with(disabled) && reasons[1].contains("failed upgrade (“Setup script failed”)"),
        "{reasons:?}"
    );

    let page = Running::start(&sandbox, &["run"]).ready().get("/products/Planner");
    assert_eq!(
        texts(&page, "#versions td"),
        ["V1, patch 3", "2", "2", "2", "16 Mar 2026", "V2, patch 0", "1", "1", "0", "16 Mar 2026"]
    );

    let mended: Vec<&str> = APPS.lines().filter(|line| !line.contains("h1") && !line.contains("h2")).collect();
    sandbox.on("2026-03-17").import(&[&mended.join("\n")]).ok();
    assert_eq!(sandbox.columns("apps", &["consumer", "version", "trouble"]), ["bolt V2 null"]);
    assert_eq!(sandbox.on(AS_OF).table("apps").len(), 3);
}

#[test]
fn an_account_with_live_reshares_is_not_called_gone() {
    let live = Sandbox::with_roster("", ROSTER, &[&silent(), &reshares("2026-03-14")]);
    assert_eq!(live.table("signals").len(), 0);
    assert_eq!(
        live.columns("consumers", &["status", "reason"])[0],
        "active Had 3 live reshares on 14 Mar 2026, and Snowflake does not say who queries those. Last queried on 20 Feb 2026."
    );
    let ended = Sandbox::with_roster("", ROSTER, &[&silent(), &reshares("2026-03-05")]);
    assert_eq!(ended.columns("signals", &["consumer", "kind"]), ["acme dormant"]);
}

#[test]
fn collect_reads_what_import_does_in_twelve_statements_a_day() {
    let log = "EVENT_DATE,CONSUMER_SNOWFLAKE_REGION,CONSUMER_ACCOUNT_LOCATOR,LISTING_GLOBAL_NAME,PURCHASE_STATE,CURRENT_PRICING_PLAN_END_ON,IS_CONSUMER_AUTO_RENEWAL_ENABLED
2026-01-01 10:00:00,AWS_US_EAST_1,BB1,L1,PURCHASED,2027-01-01 00:00:00,true
2026-03-01 10:00:00,AWS_US_EAST_1,BB1,L1,PURCHASED,2027-01-01 00:00:00,false
";
    let (usage, reshared) = (silent(), reshares("2026-03-14"));
    let standin = Standin::new();
    let views =
        [ACCESS, "APPLICATION_STATE", "RESHARED_LISTING_CONSUMPTION_DAILY", "PAID_LISTING_ACCESS_AND_CHANGE_LOG"];
    let files = [usage.as_str(), APPS, &reshared, log];
    views.iter().zip(files).for_each(|(view, file)| standin.load(view, file));
    let mut collected = standin.sandbox("[roster]\nfile = 'roster.csv'\n");
    collected.write("roster.csv", ROSTER);
    collected.run(&["collect"]).ok();
    collected.run(&["doctor"]).says("ok    APPLICATION_STATE: readable, with every column needed and 3 rows");

    let imported = Sandbox::with_roster("", ROSTER, &files);
    assert_eq!(collected.columns("signals", &["consumer", "kind"]), ["bolt not_renewing"]);
    for table in ["apps", "signals"] {
        assert_eq!(collected.table(table), imported.table(table));
    }
    assert_eq!(
        collected.columns("consumers", &["status", "reason"]),
        imported.columns("consumers", &["status", "reason"])
    );

    standin.reset();
    collected.on("2026-03-17").run(&["collect"]).ok();
    assert!(standin.statements().len() <= 12, "{:#?}", standin.statements());
}

#[test]
fn a_row_of_totals_is_no_app() {
    Sandbox::new("").import(&[&format!("{APPS}Total,,,,,,,,6,,,\n")]).exits(1).says("line 5").says("no app");
}
