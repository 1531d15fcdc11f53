//! The signals that are no status, their order, and the value at risk. History runs from 1 January to 30 April.

use serde_json::Value;

use crate::alerts::{ROSTER, World, all_but, job};
use crate::support::*;

/// So many queries on each day.
fn times(count: usize, first: &str, last: &str, locator: &str) -> Vec<Query> {
    let queries = daily(first, last, locator);
    let nth = |query: &Query, nth| query.clone().token(&format!("{locator}-{}-{nth}", query.date));
    queries.iter().flat_map(|query| (0..count).map(move |number| nth(query, number))).collect()
}

fn on_second_product(first: &str, last: &str, locator: &str) -> Vec<Query> {
    daily(first, last, locator)
        .into_iter()
        .map(|query| query.clone().on("L2").token(&format!("2-{locator}-{}", query.date)))
        .collect()
}

/// Each is a date, an event and a locator, on the listing L1.
fn import_events(world: &mut World, events: &[[&str; 3]]) {
    let header = "EVENT_DATE,EVENT_TYPE,CONSUMER_ACCOUNT_LOCATOR,SNOWFLAKE_REGION,LISTING_GLOBAL_NAME";
    let rows = events.iter().map(|event| [&event[..], &["AWS_US_EAST_1", "L1"]].concat());
    world.sandbox.on("2026-04-30").import(&[&csv_of(header, rows)]).ok();
}

fn signals(world: &mut World, day: &str, columns: &[&str]) -> Vec<String> {
    world.sandbox.on(&format!("2026-{day}")).columns("signals", columns)
}

fn assert_says(mail: &Value, texts: &[&str]) {
    let text = mail["text"].as_str().unwrap();
    texts.iter().for_each(|wanted| assert!(text.contains(wanted), "no {wanted:?} in:\n{text}"));
}

fn fallen() -> Vec<Query> {
    [
        times(20, "2026-01-01", "2026-03-01", "A"),
        times(2, "2026-03-02", "2026-04-05", "A"),
        times(20, "2026-04-06", "2026-04-30", "A"),
    ]
    .concat()
}

#[test]
fn a_fall_in_volume_is_told_once_is_on_every_page_and_ends_with_a_recovery() {
    let mut world = World::new(&all_but(&[fallen()]), "").after_baseline();
    // One day at 20 and two at 2 are 40% of the usual, so the 18 days may start on 1 March. They have settled on the 21st.
    assert_eq!(world.notify(&["03-20"]), [""; 0]);
    let mail = world.mail_on("03-21");
    assert_eq!(pick(&mail, &["to", "subject"]), ["east@example.com Volume down: Acme"]);
    assert_says(
        &mail[0],
        &["Queries are down 90% since 2 Mar 2026, from about 140 a week to about 14.", "Snowflake: AWS_US_EAST_1.A"],
    );

    assert_eq!(
        world.sandbox.columns("consumers", &["consumer", "status", "risk", "trend"])[0],
        "acme active volume_drop falling"
    );
    world
        .sandbox
        .run(&["explain", "acme"])
        .ok()
        .says("active, at risk (volume_drop)")
        .says("volume_drop: Already alerted on 21 Mar");
    world.sandbox.run(&["report"]).ok().says(">Active, volume down<");
    world.sandbox.run(&["report", "--consumer", "acme", "--out", "page.html"]).ok();
    assert!(!world.sandbox.read("page.html").contains("volume down"), "the customer may see this page");
    assert!(!world.sandbox.read("page.html").contains("Queries are down"), "the customer may see this page");
    // The earlier of two weeks needs five days at 20, which 17 April completes.
    assert_eq!(world.notify(&["03-30", "04-19", "04-20", "04-30"]), ["04-20 east Recovered: Acme"]);
    assert_eq!(signals(&mut world, "04-30", &["kind"]), [""; 0]);

    let backtest: Value = serde_json::from_str(&world.sandbox.run(&["backtest", "--json"]).ok().stdout).unwrap();
    let replayed = pick(backtest["alerts"].as_array().unwrap(), &["date", "consumer", "kind", "came_back"]);
    assert_eq!(replayed, ["2026-03-21 acme volume_drop 2026-04-20"]);
}

#[test]
fn growth_and_a_second_product_are_good_news_and_no_risk() {
    let grown = [times(4, "2026-01-01", "2026-03-01", "A"), times(20, "2026-03-02", "2026-04-30", "A")].concat();
    let queries = [all_but(&[grown]), on_second_product("2026-03-10", "2026-04-30", "B")].concat();
    let mut world = World::new(&queries, "").after_baseline();
    assert_eq!(
        world.notify(&["03-16", "03-17", "03-24", "03-25", "04-10"]),
        ["03-17 west Expanding: Bolt", "03-25 east Expanding: Acme"]
    );
    assert_eq!(
        signals(&mut world, "04-10", &["consumer", "product", "since", "is_risk"]),
        ["acme null 2026-03-02 false", "bolt L2 2026-03-10 false"]
    );
    assert!(signals(&mut world, "04-10", &["reason"])[0].starts_with("Queries are up 5-fold since 2 Mar 2026"));
    assert!(world.sandbox.table("consumers").iter().all(|row| row["risk"].is_null()));
}

#[test]
fn a_dropped_product_is_told_once_despite_a_stray_visit_and_not_when_everything_stops() {
    let second = [("2026-01-01", "2026-03-05"), ("2026-03-25", "2026-03-25"), ("2026-04-20", "2026-04-30")];
    let second = second.iter().flat_map(|(first, last)| on_second_product(first, last, "A")).collect();
    let both_stop = [job("B", "2026-03-05"), on_second_product("2026-01-01", "2026-03-04", "B")].concat();
    let mut world = World::new(&[all_but(&[both_stop]), second].concat(), "").after_baseline();
    assert_eq!(
        world.notify(&["03-13", "03-17", "03-18", "03-26", "04-15", "04-22", "04-23"]),
        ["03-13 west Gone quiet: Bolt", "03-18 east Product dropped: Acme", "04-23 east Recovered: Acme"]
    );
    assert_eq!(
        signals(&mut world, "03-18", &["consumer", "kind", "reason"])
            .iter()
            .find(|row| row.starts_with("acme"))
            .unwrap(),
        "acme product_dropped Last queried L2 on 5 Mar 2026, and used to query it every day. They still use L1."
    );
}

#[test]
fn a_cancellation_is_told_on_arrival_and_a_new_purchase_ends_it() {
    let mut world = World::new(&all_but(&[]), "");
    let events = [
        ["2026-03-10", "CANCEL PURCHASE", "A"],
        ["2026-04-02", "PURCHASE", "A"],
        ["2026-03-10", "CANCEL PURCHASE", "B"],
        ["2026-03-10", "PURCHASE", "B"],
    ];
    import_events(&mut world, &events);
    let mail = world.after_baseline().notify(&["03-09", "03-10", "03-20", "04-02", "04-03"]);
    assert_eq!(mail, ["03-10 east Cancelled: Acme", "04-02 east Purchased: Acme"]);
}

const PLANS: &str = "EVENT_DATE,LISTING_GLOBAL_NAME,CONSUMER_ACCOUNT_LOCATOR,CONSUMER_SNOWFLAKE_REGION,PURCHASE_STATE,TRIAL_END_ON\n\
    2026-03-02 09:30:00,L1,B,AWS_EU_WEST_1,TRIAL,2026-04-16 09:30:00\n";

#[test]
fn a_trial_ends_when_the_log_says_or_else_after_the_configured_length() {
    let mut world = World::new(&all_but(&[times(3, "2026-03-02", "2026-04-30", "A")]), "[signals]\ntrial_days = 14");
    let events = [
        ["2026-03-02", "TRIAL", "A"],
        ["2026-03-02", "TRIAL", "B"],
        ["2026-03-02", "TRIAL", "D"],
        ["2026-03-05", "PURCHASE", "D"],
        ["2026-03-20", "PURCHASE", "A"],
    ];
    import_events(&mut world, &events);
    // Its region is not the account's, as Snowflake may give that of the billing address.
    world.sandbox.import(&[PLANS]).ok();
    assert_eq!(world.sandbox.table("consumers").len(), 4);
    world.edit("sharepulse.toml", "[alerts]", "[alerts]\nstatuses = ['dormant']");
    let mut world = world.after_baseline();
    assert_eq!(world.notify(&["03-08"]), [""; 0]);
    let mail = world.mail_on("03-09");
    assert_eq!(pick(&mail, &["subject"]), ["Trial ending: Acme"]);
    assert_says(
        &mail[0],
        &["ends on 16 Mar 2026", "a trial of 14 days, as configured", "has had 24 queries on 8 days"],
    );
    assert!(signals(&mut world, "03-17", &["reason"])[0].contains("ended on 16 Mar 2026, and they have not purchased"));
    assert_eq!(
        world.notify(&["03-20", "04-08", "04-09"]),
        ["03-20 east Purchased: Acme", "04-09 west Trial ending: Bolt"]
    );
}

#[test]
fn the_change_log_is_collected_as_it_is_imported() {
    let standin = Standin::new();
    let access = access_csv(&job("B", "2026-04-12"));
    standin.load("LISTING_ACCESS_HISTORY", &access);
    standin.load("PAID_LISTING_ACCESS_AND_CHANGE_LOG", PLANS);
    let (mut collected, mut imported) = (standin.sandbox(""), Sandbox::new(""));
    collected.on("2026-04-12").run(&["collect"]).ok().says("PAID_LISTING_ACCESS_AND_CHANGE_LOG: 1 row");
    imported.on("2026-04-12").import(&[&access, PLANS]).ok();
    assert_eq!(collected.columns("signals", &["kind", "since"]), ["trial_ending 2026-04-09", "lead 2026-01-01"]);
    assert_eq!(collected.table("signals"), imported.table("signals"));
}

#[test]
fn a_move_takes_the_place_of_gone_quiet_and_its_roster_row_ends_it() {
    let header = "QUERY_TOKEN,QUERY_DATE,SNOWFLAKE_REGION,LISTING_GLOBAL_NAME,CONSUMER_ACCOUNT_LOCATOR,CONSUMER_ACCOUNT_ORGANIZATION,CONSUMER_ACCOUNT_NAME";
    let accounts = [
        ["A", "ACME", "OLD", "2026-01-01", "2026-03-05"],
        ["NEW1", "ACME", "NEW", "2026-03-06", "2026-04-30"],
        // Bolt's other account was there all along, and the one that starts is another company's.
        ["B", "BOLT", "ONE", "2026-01-01", "2026-03-05"],
        ["B2", "BOLT", "TWO", "2026-01-01", "2026-04-30"],
        ["X", "OTHER", "NEW", "2026-03-06", "2026-04-30"],
        // Two visits from a sandbox are no move.
        ["B3", "BOLT", "SANDBOX", "2026-02-25", "2026-02-25"],
        ["B3", "BOLT", "SANDBOX", "2026-03-07", "2026-03-07"],
        ["C", "COVE", "ONE", "2026-01-01", "2026-04-30"],
        ["D", "DUNE", "ONE", "2026-01-01", "2026-04-30"],
    ];
    let rows = accounts.iter().flat_map(|&[locator, organization, name, first, last]| {
        let row = move |day: String| {
            [&format!("{locator}{day}"), &day, "AWS_US_EAST_1", "L1", locator, organization, name]
                .map(str::to_owned)
                .to_vec()
        };
        days(first, last).map(move |day| row(day.to_string()))
    });
    let world = World::new(&all_but(&[]), "");
    world.sandbox.import_with(&[&csv_of(header, rows)], &["--replace"]).ok();
    let mut world = world.after_baseline();
    let mail = world.mail_on("03-13");
    assert_eq!(pick(&mail, &["subject"]), ["Moved: Acme", "Gone quiet: Bolt"]);
    assert_says(&mail[0], &["ACME.NEW (NEW1) of the same organization began on 6 Mar 2026"]);
    assert_eq!(signals(&mut world, "03-13", &["consumer", "kind"]), ["bolt dormant", "acme moved"]);

    world.sandbox.write("roster.csv", format!("{ROSTER}acme,NEW1,AWS_US_EAST_1,true,Acme,east@example.com\n"));
    assert_eq!(world.notify(&["03-14", "04-01"]), [""; 0]);
    assert_eq!(signals(&mut world, "04-01", &["consumer"]), ["bolt"]);
}

#[test]
fn a_signal_that_is_off_is_nowhere_and_a_wrong_name_is_refused() {
    let mut world =
        World::new(&all_but(&[fallen(), job("B", "2026-03-05")]), "[signals]\noff = ['volume_drop', 'dormant']")
            .after_baseline();
    assert_eq!((world.notify(&["03-30"]), signals(&mut world, "03-30", &["kind"])), (vec![], vec![]));
    world.edit("sharepulse.toml", "'dormant'", "'gone'");
    world.sandbox.run(&["export", "signals"]).exits(2).says("product_dropped");
}

const CRM_EXPORT: &str = "Account ID,Account Name,Account,Region,Snowflake Locator,Snowflake Region,Annual Contract Value,Contract End,Account Owner\n\
    acme,Acme,Acme Inc.,EMEA,A,AWS_US_EAST_1,\"$600,000.00\",2027-01-01,csm@example.com\n\
    bolt,Bolt,Bolt Ltd,AMER,B,AWS_US_EAST_1,\"$50,000.00\",2026-04-20,csm@example.com\n\
    cove,Cove,Cove AG,EMEA,C,AWS_US_EAST_1,\"$100,000.00\",2027-01-01,csm@example.com\n\
    dune,Dune,Dune SA,EMEA,D,AWS_US_EAST_1,\"$250,000.00\",2026-05-01,csm@example.com\n";
const COLUMNS: &str = "[roster.columns]\ncustomer_id = 'Account ID'\nname = 'Account Name'\nconsumer_account = 'Snowflake Locator'\n\
    annual_value = 'Annual Contract Value'\nrenewal_date = 'Contract End'\nowner = 'Account Owner'\nconsumer_region = 'Snowflake Region'\n";

#[test]
fn digests_the_report_and_the_export_share_one_order_from_a_crm_export() {
    let mut world = World::new(
        &all_but(&[fallen(), job("B", "2026-03-12"), job("E", "2026-02-10"), job("F", "2026-04-30")]),
        COLUMNS,
    );
    world.edit("sharepulse.toml", "roster.file =", "[roster]\nfile =");
    world.sandbox.write("roster.csv", CRM_EXPORT);
    import_events(&mut world, &[["2026-03-20", "CANCEL PURCHASE", "C"], ["2026-03-20", "CANCEL PURCHASE", "A"]]);
    // 600,000; 600,000 × 0.6; 50,000 × 0.8 × 3 for its renewal; 100,000; and then the one without a value.
    let order = [
        "1 acme cancelled",
        "2 acme volume_drop",
        "3 bolt dormant",
        "4 cove cancelled",
        "5 PUBLIC.AWS_US_EAST_1.E dormant",
        "6 dune renewal_due",
        "7 bolt renewal_due",
    ];
    assert_eq!(signals(&mut world, "03-25", &["priority", "consumer", "kind"]), order);

    let mail = world.mail_on("03-25");
    let text = mail[0]["text"].as_str().unwrap();
    let places = ["Cancelled: Acme", "Volume down: Acme", "Gone quiet: Bolt", "Cancelled: Cove"]
        .map(|entry| text.find(entry).unwrap());
    assert!(places.is_sorted(), "{text}");
    assert_says(&mail[0], &["Annual value: $50,000, and renews in 26 days"]);

    world.sandbox.run(&["report", "--out", "report.html"]).ok();
    let page = scraper::Html::parse_document(&world.sandbox.read("report.html"));
    let texts = |css: &str| {
        page.select(&scraper::Selector::parse(css).unwrap())
            .map(|found| found.text().collect::<String>())
            .collect::<Vec<_>>()
    };
    assert_eq!(texts("#risk .value"), ["≥ $750,000", "$50,000", "7"]);
    assert_eq!(texts("#signals > :not(#renewals) bdi")[..4], ["Acme", "Acme", "Bolt", "Cove"]);
    assert_eq!(texts("#renewals bdi"), ["Bolt"]);

    world
        .sandbox
        .run(&["doctor"])
        .says("4 annual values")
        .says("\"Account ID\" as CUSTOMER_ID")
        .says("ignores \"Account\" and \"Region\"");
    let currencies = CRM_EXPORT
        .replace("Account,Region", "Account,Annual Contract Value Currency")
        .replace("EMEA", "EUR")
        .replace("AMER", "JPY");
    world.sandbox.write("roster.csv", currencies.replace('$', ""));
    world.sandbox.run(&["export", "signals"]).exits(1).says("in JPY, and line 2 is in EUR");
    world
        .sandbox
        .write("roster.csv", CRM_EXPORT.replace("cove,", "Subtotal,,,,,,650000,,\ncove,").replace("2026-05-01", "-"));
    let without_dunes_date = [&order[..5], &["6 bolt renewal_due"]].concat();
    assert_eq!(signals(&mut world, "03-25", &["priority", "consumer", "kind"]), without_dunes_date);
    world.edit("roster.csv", "Contract End", "End");
    world
        .sandbox
        .run(&["export", "signals"])
        .exits(1)
        .says("no column \"Contract End\", which `roster.columns.renewal_date` names");
}

#[test]
fn the_end_of_a_snooze_is_heard_once_if_the_trouble_lasts() {
    let back = [job("B", "2026-03-05"), daily("2026-03-15", "2026-04-30", "B")].concat();
    let mut world = World::new(&all_but(&[job("A", "2026-03-05"), back]), "").after_baseline();
    assert_eq!(world.notify(&["03-13"]).len(), 2);
    for consumer in ["acme", "bolt"] {
        world.sandbox.run(&["snooze", consumer, "--until", "2026-03-20", "--reason", "Migrating"]).ok();
    }
    let mail = world.mail_on("03-21");
    assert_eq!(pick(&mail, &["subject"]), ["Reminder: Acme", "Recovered: Bolt"]);
    assert_says(&mail[0], &["The snooze ended on 20 Mar 2026. Its reason was: Migrating"]);
    assert_eq!(world.notify(&["03-22", "04-30"]), [""; 0]);
}

#[test]
fn a_new_owner_hears_who_had_the_account_and_of_its_snooze() {
    let mut world = World::new(&all_but(&[job("A", "2026-03-05")]), "").after_baseline();
    for consumer in ["acme", "dune"] {
        world.sandbox.run(&["snooze", consumer, "--until", "2026-04-01", "--reason", "Migrating"]).ok();
    }
    world.edit("roster.csv", "east@", "north@");
    let mail = world.mail_on("03-14");
    assert_eq!(pick(&mail, &["to", "subject"]), ["north@example.com Handover: 2 consumers with a new owner"]);
    assert_says(&mail[0], &["Previous owner: east@example.com", "Alerts are snoozed through 1 Apr 2026: Migrating"]);
    assert_eq!(world.notify(&["03-15", "04-02"]), ["04-02 north Gone quiet: Acme"]);
}

#[test]
fn an_upgrade_sends_one_baseline_to_each_owner_with_news_and_none_to_the_others() {
    let mut world = World::new(&all_but(&[fallen(), job("B", "2026-02-01")]), "");
    assert_eq!(world.notify(&["03-01"]), ["03-01 west Baseline summary: 1 gone quiet"]);
    let db = rusqlite::Connection::open(world.sandbox.path("state/manifest.sqlite")).unwrap();
    assert_eq!(db.execute("UPDATE alert_runs SET rules = rules - 1", []), Ok(1));
    let mail = world.mail_on("03-25");
    assert_eq!(pick(&mail, &["to", "subject"]), ["east@example.com Baseline summary: 1 volume down"]);
    assert_says(&mail[0], &["sharepulse has been upgraded"]);
    assert_eq!(world.notify(&["03-26"]), [""; 0]);
}

#[test]
fn an_uninstall_counts_as_leaving_in_the_brief_and_the_movement() {
    let mut world = World::new(&all_but(&[job("A", "2026-03-10")]), "");
    import_events(&mut world, &[["2026-03-11", "UNINSTALL", "A"]]);
    world.sandbox.on("2026-03-16").run(&["report", "--out", "report.html"]).ok();
    assert!(world.sandbox.read("report.html").contains("1 consumer left this week by uninstalling (Acme)"));
    assert_eq!(world.sandbox.columns("movement", &["week_ending", "uninstalled"]).last().unwrap(), "2026-03-13 1");
}

#[test]
fn the_demo_tells_every_story() {
    let mut sandbox = Sandbox::new("");
    sandbox.on("2026-11-20").run(&["demo", "--out", "demo"]).ok();
    let page = sandbox.read("demo/report.html");
    let labels = [
        "Cancelled",
        "Uninstalled",
        "Gone quiet",
        "Volume down",
        "Trial ending",
        "Product dropped",
        "Declining",
        "Not started",
        "Moved",
        "Expanding",
    ];
    labels.iter().for_each(|label| assert!(page.contains(&format!("\">{label}</span>")), "{label}"));
    assert!(page.contains("Delivery to them is failing, which may be the cause. Last queried"));
}

#[test]
fn an_uninstall_after_a_silence_is_told_beside_what_else_is_open() {
    let mut world = World::new(&all_but(&[job("A", "2026-03-05")]), "");
    import_events(&mut world, &[["2026-03-06", "CANCEL PURCHASE", "A"], ["2026-03-20", "UNINSTALL", "A"]]);
    let mut world = world.after_baseline();
    assert_eq!(
        world.notify(&["03-06", "03-13", "03-22"]),
        ["03-06 east Cancelled: Acme", "03-13 east Gone quiet: Acme"]
    );
    let mail = world.mail_on("03-23");
    assert_eq!(pick(&mail, &["subject"]), ["Uninstalled: Acme"]);
    assert_says(&mail[0], &["Also open: Cancelled, since 6 Mar 2026"]);
}

#[test]
fn a_product_that_stops_for_all_is_one_signal_each_and_names_the_incident() {
    let heavy = |locator: &str| {
        times(12, "2026-01-01", "2026-03-05", locator).into_iter().map(|query| query.on("L2")).collect::<Vec<_>>()
    };
    let mut world = World::new(&[all_but(&[]), heavy("A"), heavy("B"), heavy("C")].concat(), "").after_baseline();
    assert_eq!(world.notify(&["03-13", "03-19"]), ["03-13 ops Incident: 3 consumers of L2 stopped together"]);
    let mail = world.mail_on("03-20");
    assert_eq!(pick(&mail, &["subject"]), ["Product dropped: Cove", "Product dropped: Acme", "Product dropped: Bolt"]);
    assert_says(&mail[0], &["Many consumers of L2 stopped together after 5 Mar 2026, so the fault may be yours."]);
    assert_eq!(world.notify(&["03-30"]), [""; 0]);
    assert!(signals(&mut world, "03-30", &["reason"])[0].ends_with("from about 91 a week to about 7."));
}
