//! Customers are judged on what they pay for, and prospects are leads and no risk.

use crate::console::texts;
use crate::support::*;

const ROSTER: &str = "CUSTOMER_ID,NAME,ORGANIZATION,ANNUAL_VALUE,RENEWAL_DATE
acme,Acme,ACME,120000,2026-08-01
bolt,Bolt,BOLTWORKS,30000,
";
const FREE: &str = "[[products]]\nname = 'FREE'\nlistings = ['FREE']\naccess = 'free'\n";
const SIGNAL: [&str; 4] = ["consumer", "kind", "product", "is_risk"];

/// Twelve accounts that looked at the free listing on two days.
fn visitors(span: &str) -> Vec<Vec<String>> {
    (0..12)
        .flat_map(|number| using((&format!("V{number:02}"), &format!("VISITOR{number}.MAIN"), ""), "FREE", span, 1))
        .collect()
}

fn provider(config: &str, usage: &[Vec<Vec<String>>], more: &[&str]) -> Sandbox {
    let usage = named_access_csv(&[usage, &[using(BOLT, "PAID", "..", 1)]].concat());
    Sandbox::with_roster(config, ROSTER, &[&[usage.as_str()], more].concat())
}

#[test]
fn visitors_are_no_risk_no_peers_and_teach_the_odds_nothing() {
    for config in ["", FREE] {
        let usage = [visitors("2025-06-02..2025-06-03"), using(ACME_PROD, "PAID", "2025-12-20..2025-12-21", 1)];
        let sandbox = provider(config, &usage, &[]);
        assert_eq!(sandbox.columns("signals", &["consumer", "kind", "chance_gone"]), ["acme dormant null"]);
        assert_eq!(sandbox.columns("products", &["product", "access", "dormant"]), ["PAID paid 1", "FREE free 0"]);
        assert_eq!(sandbox.short("consumers", &["consumer", "status", "segment"])[0], "V00 dormant prospect");
        assert!(sandbox.columns("cohorts", &["cohort"]).iter().all(|cohort| cohort != "null"));
        sandbox.run(&["notify", "--dry-run"]).ok().says("active this week: 1 of 1.");

        let daemon = Running::start(&sandbox, &["run"]).ready();
        let series = ["consumers{status=\"dormant\"}", "segment_consumers{segment=\"prospect\"}"];
        assert_eq!(series.map(|series| daemon.metric(series)), [Some(1.0), Some(12.0)]);
    }
}

#[test]
fn visitors_who_stop_together_are_no_incident() {
    let sandbox = provider(FREE, &[visitors("..2026-03-01"), using(ACME_PROD, "PAID", "..", 1)], &[]);
    sandbox.run(&["notify", "--dry-run"]).ok().never_says("stopped together");
}

#[test]
fn an_outsider_is_a_customer_from_the_fourth_day_on_a_paid_product_but_not_on_trial() {
    let outsider = |locator, listing, span| using((locator, "OTHER.MAIN", ""), listing, span, 1);
    let usage = [
        outsider("THREE", "PAID", "2026-03-01..2026-03-03"),
        outsider("FOUR", "PAID", "2026-03-01..2026-03-04"),
        outsider("TRIAL", "PAID", "2026-03-01..2026-03-14"),
        outsider("CHARGED", "PAID", "2026-03-01"),
        outsider("FREE", "FREE", ".."),
    ];
    let events = listing_events_csv(&["2026-03-01,TRIAL,TRIAL,PAID,PAID"]);
    let charges = charges_csv(&[["2026-03-01", "AWS_US_EAST_1", "CHARGED", "PAID", "FIXED", "50", "USD"]]);
    let segments = provider(FREE, &usage, &[&events, &charges]).short("consumers", &["consumer", "segment"]);
    assert_eq!(
        segments[..5],
        ["CHARGED customer", "FOUR customer", "FREE prospect", "THREE prospect", "TRIAL prospect"]
    );
}

#[test]
fn your_own_teams_do_not_make_a_product_free() {
    let teams = (0..8)
        .map(|number| using((&format!("T{number}"), &format!("HELIO.TEAM{number}"), ""), "FLEET", "2026-03-01..", 1));
    let sandbox = provider("", &teams.collect::<Vec<_>>(), &[]);
    assert_eq!(sandbox.columns("products", &["product", "access"]), ["FLEET paid", "PAID paid"]);
}

#[test]
fn a_free_product_neither_hides_a_stop_nor_makes_one() {
    let dropped =
        provider(FREE, &[using(ACME_PROD, "PAID", "..", 1), using(ACME_PROD, "FREE", "..2026-02-01", 20)], &[]);
    assert_eq!(dropped.table("signals").len(), 0);

    let usage = [using(ACME_PROD, "PAID", "2025-05-01..2025-08-10", 1), using(ACME_PROD, "FREE", "2025-05-01..", 1)];
    let stopped = provider(FREE, &usage, &[]);
    assert_eq!(stopped.columns("consumers", &["status", "risk"])[0], "active dormant");
    let reason = stopped.columns("signals", &["reason"]).remove(0);
    assert!(
        reason.starts_with("On PAID: Last queried on 10 Aug 2025") && reason.contains("still use FREE"),
        "{reason}"
    );
}

#[test]
fn a_risk_stays_open_until_the_renewal_has_passed() {
    let dropped = [using(ACME_PROD, "PAID", "2025-04-01..", 9), using(ACME_PROD, "MORE", "2025-04-01..2025-08-10", 1)];
    let fell = [using(ACME_PROD, "PAID", "2025-04-01..2025-08-10", 30), using(ACME_PROD, "PAID", "2025-08-11..", 2)];
    for (usage, signal) in [(dropped, "acme product_dropped MORE true"), (fell, "acme volume_drop null true")] {
        let sandbox = provider("", &usage, &[]);
        assert_eq!(sandbox.columns("signals", &SIGNAL), [signal]);
        for terms in ["120000,2025-10-01", ","] {
            sandbox.write("roster.csv", ROSTER.replace("120000,2026-08-01", terms));
            assert_eq!(sandbox.table("signals").len(), 0, "{terms}");
        }
    }
}

#[test]
fn production_that_stops_beside_development_is_told_and_so_is_its_return() {
    let hook = Hook::start();
    let config = format!("[[alerts.webhooks]]\nurl = '{}'\nformat = 'json'\n", hook.url);
    let usage = [
        using(ACME_PROD, "PAID", "..2026-02-10", 1),
        using(ACME_PROD, "PAID", "2026-03-05..", 1),
        using(ACME_DEV, "PAID", "..", 5),
    ];
    let mut sandbox = provider(&config, &usage, &[]);
    let mut told = Vec::new();
    for day in days("2026-02-15", "2026-03-10") {
        sandbox.on(&day.to_string()).run(&["notify"]).ok();
        let entries =
            hook.take().into_iter().flat_map(|post| pick(post["entries"].as_array().unwrap(), &["change", "kind"]));
        told.extend(entries.map(|entry| format!("{day} {entry}")));
    }
    // Five silent days have settled on the 18th, and the fourth day of its return is the 8th.
    assert_eq!(told, ["2026-02-18 alert account_stopped", "2026-03-08 recovery account_stopped"]);
}

#[test]
fn an_account_that_did_not_matter_or_was_replaced_is_no_risk() {
    let main = ("AA3", "ACME.MAIN", "");
    let project = ("AA4", "ACME.XY12345", "");
    let stories = [
        [using(ACME_PROD, "PAID", "..", 1), using(ACME_DEV, "PAID", "..2026-02-10", 9)],
        [using(main, "PAID", "..", 1), using(project, "PAID", "2025-12-10..2026-02-10", 9)],
        [using(ACME_PROD, "PAID", "..2026-02-10", 4), using(main, "PAID", "2026-02-05..", 4)],
    ];
    for usage in stories {
        let kinds = provider("", &usage, &[]).columns("signals", &["kind"]);
        assert!(!kinds.contains(&"account_stopped".to_owned()), "{kinds:?}");
    }
}

#[test]
fn leads_and_requests_go_to_sales_and_a_region_shows_what_they_cost() {
    let config =
        format!("{FREE}{PRICING}[alerts]\ndefault_to = ['csm@example.com']\nleads_to = ['sales@example.com']\n");
    let usage = [
        visitors("2026-03-02..2026-03-03"),
        using(ACME_PROD, "PAID", "..", 1),
        using(("HEAVY", "HEAVY.MAIN", "Heavy"), "FREE", "2026-01-10..", 5),
        using(("ASKER", "ASKER.MAIN", "Asker"), "FREE", "2026-03-09", 1),
    ];
    let in_tokyo = using(("FAR", "FAR.MAIN", "Far"), "FREE", "2026-03-01", 1);
    let in_tokyo = named_access_csv(&[in_tokyo]).replace("AWS_US_EAST_1", "AWS_AP_NORTHEAST_1");
    let refreshes = refresh_csv(&[
        ["AWS_AP_NORTHEAST_1", "2026-03-01", "G", "0", "2", "[\"FREE\"]"],
        ["AWS_US_EAST_1", "2026-03-01", "G", "0", "1", "[\"PAID\"]"],
    ]);
    let events = listing_events_csv(&[
        "2026-03-10,REQUEST,ASKER,FREE,FREE",
        "2026-03-01,REQUEST,V00,FREE,FREE",
        "2026-03-02,GET,V00,FREE,FREE",
    ]);
    let sandbox = provider(&config, &usage, &[&events, &in_tokyo, &refreshes]);

    assert_eq!(
        sandbox.short("signals", &["consumer", "kind", "since", "is_risk"]),
        ["ASKER requested 2026-03-10 false", "HEAVY lead 2026-01-10 false"]
    );
    assert_eq!(sandbox.columns("leads", &["name", "queries_28d"])[..2], ["Asker 1", "Heavy 140"]);
    sandbox.run(&["notify", "--dry-run"]).ok().says("sales@example.com").never_says("csm@example.com");
    let daemon = Running::start(&sandbox, &["run"]).ready();
    assert_eq!(texts(&daemon.get("/leads"), "#regions td")[..2], ["AWS_AP_NORTHEAST_1", "1"]);
    assert_eq!(
        sandbox.columns("regions", &["region", "only_prospects"]),
        ["AWS_AP_NORTHEAST_1 true", "AWS_US_EAST_1 false"]
    );
}

#[test]
fn a_trial_that_became_a_private_contract_is_won() {
    for title in ["Trial", "PAID"] {
        let usage =
            [using(ACME_PROD, "TRIAL", "2026-02-10..2026-03-01", 1), using(ACME_PROD, "PAID", "2026-03-03..", 1)];
        let events = [format!("2026-02-10,TRIAL,AA1,TRIAL,{title}"), format!("2026-02-25,REQUEST,AA1,TRIAL,{title}")];
        let sandbox = provider("", &usage, &[&listing_events_csv(&events.each_ref().map(String::as_str))]);
        assert_eq!(sandbox.table("signals").len(), 0, "{title}");
        assert!(sandbox.columns("funnel", &["trials", "trial_conversion"]).contains(&"1 1.0".to_owned()));
    }
}

#[test]
fn a_purchase_that_moved_to_a_private_listing_is_no_cancellation() {
    let signals = |title: &str, private_from: &str| {
        let usage =
            [using(ACME_PROD, "MARKET", "..2026-02-01", 1), using(ACME_PROD, "PAID", &format!("{private_from}.."), 1)];
        let events =
            [format!("{START},PURCHASE,AA1,MARKET,{title}"), format!("2026-02-02,CANCEL PURCHASE,AA1,MARKET,{title}")];
        provider("", &usage, &[&listing_events_csv(&events.each_ref().map(String::as_str))])
            .columns("signals", &["kind"])
    };
    assert_eq!(signals("PAID", "2026-01-28"), [""; 0]);
    assert_eq!(signals("Market", "2026-01-28"), [""; 0]);
    assert_eq!(signals("Market", START), ["cancelled", "product_dropped"]);
}

#[test]
fn the_change_log_tells_of_a_renewal_and_of_one_that_was_turned_off() {
    let signals = |rows: &[(&str, &str)], end: &str| {
        let header = "EVENT_DATE,CONSUMER_SNOWFLAKE_REGION,CONSUMER_ACCOUNT_LOCATOR,LISTING_GLOBAL_NAME,PURCHASE_STATE,\
            CURRENT_PRICING_PLAN_START_ON,CURRENT_PRICING_PLAN_END_ON,IS_CONSUMER_AUTO_RENEWAL_ENABLED";
        let log = csv_of(
            header,
            rows.iter().map(|&(at, on)| vec![at, "AWS_US_EAST_1", "BB1", "PAID", "PURCHASED", START, end, on]),
        );
        provider("", &[], &[&log]).columns("signals", &["consumer", "kind", "since", "is_risk", "renewal_date"])
    };
    let (bought, morning, noon) = ("2025-11-01 09:00:00", "2026-03-02 09:00:00", "2026-03-02 12:00:00");
    let turned_off = ["bolt not_renewing 2026-03-02 true 2026-11-01"];
    assert_eq!(signals(&[(bought, "true"), (morning, "false")], "2026-11-01"), turned_off);
    assert_eq!(signals(&[(bought, "true"), (noon, "false"), (morning, "true")], "2026-11-01"), turned_off);
    assert_eq!(signals(&[(bought, "true"), (morning, "false"), (noon, "true")], "2026-11-01"), [""; 0]);
    assert_eq!(signals(&[(bought, "false")], "2026-11-01"), [""; 0]);
    assert_eq!(signals(&[(bought, "true")], "2026-05-15"), ["bolt renewal_due 2026-03-16 false 2026-05-15"]);
    assert_eq!(signals(&[(bought, "true")], "2026-05-16"), [""; 0]);
}
