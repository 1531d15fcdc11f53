//! Several provider accounts in one store.

use crate::support::*;

const TWO: &str = "[[providers]]\nname = 'us'\n[[providers]]\nname = 'eu'\n";
const FRANKFURT: &str = "AWS_EU_CENTRAL_1";
const ROSTER: &str = "CUSTOMER_ID,CONSUMER_ACCOUNT,CONSUMER_REGION
both,B1,AWS_US_EAST_1
both,B2,AWS_EU_CENTRAL_1
euro,E1,AWS_EU_CENTRAL_1
gone,G1,AWS_US_EAST_1
stays,S1,AWS_US_EAST_1
";
const WITH_ROSTER: &str = "[roster]\nfile = 'roster.csv'\n[[products]]\nname = 'Insights'\nlistings = ['L1', 'L2']\n";

/// `both` left the US for the EU at the end of January, and `gone` stopped on 1 March.
fn us_queries() -> String {
    access_csv(
        &[
            daily("2026-01-01", "2026-01-31", "B1"),
            daily("2026-01-01", "2026-03-01", "G1"),
            daily("2026-01-01", "2026-03-16", "S1"),
        ]
        .concat(),
    )
}

fn eu_queries(last: &str) -> String {
    access_csv(&moved_to([daily("2026-01-01", last, "B2"), daily("2026-01-01", last, "E1")].concat(), "L2", FRANKFURT))
}

/// The same region and group for both providers.
fn refreshes(credits: &str, listing: &str, last: &str) -> String {
    let (dates, listings): (Vec<String>, _) =
        (days("2026-01-01", last).map(|day| day.to_string()).collect(), format!("[\"{listing}\"]"));
    refresh_csv(&dates.iter().map(|day| ["GCP_US_CENTRAL1", day, "G", "0", credits, &listings]).collect::<Vec<_>>())
}

fn import(sandbox: &Sandbox, provider: &str, files: &[&str]) -> Output {
    sandbox.import_with(files, &["--provider", provider])
}

/// The EU was last read on `eu_until`.
fn imported(config: &str, eu_until: &str) -> Sandbox {
    let mut sandbox = Sandbox::new(&format!("{config}{PRICING}{WITH_ROSTER}{TWO}"));
    sandbox.write("roster.csv", ROSTER);
    import(sandbox.on(eu_until), "eu", &[&eu_queries(eu_until), &refreshes("2", "L2", eu_until)]).ok();
    import(sandbox.on(AS_OF), "US", &[&us_queries(), &refreshes("1", "L1", AS_OF)]).ok();
    sandbox
}

#[test]
fn a_customer_of_both_is_one_consumer_and_equal_groups_add_up() {
    let sandbox = imported("[server]\nlisten = '127.0.0.1:0'\n", AS_OF);
    assert_eq!(
        sandbox.columns("consumers", &["consumer", "status", "queries_28d", "providers"]),
        ["both active 28 us, eu", "euro active 28 eu", "gone dormant 16 us", "stays active 28 us"]
    );
    assert_eq!(
        sandbox.columns("regions", &["region", "credits_28d", "cost_28d", "idle"]),
        ["GCP_US_CENTRAL1 84.0 252.0 true"]
    );
    assert_eq!(sandbox.columns("group-cost", &["group", "credits_28d"]), ["G 84.0"]);
    assert_eq!(
        sandbox.columns("provider-cost", &["provider", "credits_28d", "cost_28d"]),
        ["us 28.0 84.0", "eu 56.0 168.0"]
    );
    // 31 days of 3 credits at 3.
    assert_eq!(sandbox.columns("regions", &["forecast"]), ["279.0"]);
    sandbox.run(&["report"]).ok().says("By provider").never_says("Warning.");

    let daemon = Running::start(&sandbox, &["run"]).ready();
    let series = r#"provider_cost{provider="eu",snowflake_region="GCP_US_CENTRAL1",component="compute",window="28d",currency="USD"}"#;
    assert_eq!(daemon.metric(series), Some(168.0));
    let day = daemon.get("/export/daily-provider-cost.csv?provider=EU&from=2026-03-01&to=2026-03-01");
    assert!(day.ends_with("\n2026-03-01,eu,GCP_US_CENTRAL1,2,0,6,false,USD,false\n"), "{day}");
    assert_eq!(daemon.get("/consumers.csv?provider=eu").lines().count(), 3);
    assert!(daemon.get("/cost?month=2026-02").contains("$168.00"));
}

#[test]
fn nobody_grows_silent_through_a_provider_that_is_not_read_and_totals_say_so() {
    let sandbox = imported("[alerts]\ndefault_to = ['csm@example.com']\n", "2026-02-20");
    assert_eq!(
        sandbox.columns("consumers", &["consumer", "status", "silent_days", "unread_days_28d"]),
        ["both active 0 21", "euro active 0 21", "gone dormant 12 0", "stays active 0 0"]
    );
    assert_eq!(sandbox.columns("signals", &["consumer", "kind"]), ["both account_stopped", "gone dormant"]);
    // 28 days of the US, and the 7 of the EU up to 20 February.
    assert_eq!(sandbox.columns("regions", &["credits_28d", "unread_days_28d", "idle"]), ["42.0 21 null"]);
    assert_eq!(sandbox.columns("provider-cost", &["provider", "unread_days_28d"]), ["us 0", "eu 21"]);
    assert_eq!(sandbox.columns("regions", &["forecast"]), ["279.0"]);
    assert_eq!(sandbox.table("cost-events").len(), 0);
    for command in [&["report"][..], &["export", "daily-cost"], &["export", "regions"]] {
        sandbox.run(command).ok().says("of provider eu was not read for 2026-02-21 to 2026-03-13");
    }
    sandbox.run(&["report", "--period", "2026-02"]).ok().says("not read on 8 days of February 2026, for provider eu");
    sandbox
        .run(&["notify", "--dry-run"])
        .ok()
        .says("usage data of provider eu is stale")
        .says("gone")
        .never_says("euro");
}

#[test]
fn no_consumer_alert_goes_out_before_every_provider_was_read_once() {
    let sandbox = Sandbox::new(&format!("[alerts]\ndefault_to = ['csm@example.com']\n{WITH_ROSTER}{TWO}"));
    sandbox.write("roster.csv", ROSTER);
    import(&sandbox, "us", &[&us_queries()]).ok();
    sandbox
        .run(&["notify", "--dry-run"])
        .ok()
        .says("Provider eu has never been read")
        .says("would send 1 message")
        .never_says("both");
}

#[test]
fn a_wrong_call_or_config_is_refused() {
    let sandbox = imported("", AS_OF);
    sandbox.import(&[&us_queries()]).exits(2).says("pass --provider with one of us and eu");
    import(&sandbox, "asia", &[&us_queries()]).exits(2).says("it has us and eu");
    let strangers = access_csv(&moved_to(daily("2026-01-01", AS_OF, "X1"), "L9", FRANKFURT));
    import(&sandbox, "eu", &[&strangers]).exits(1).says("another provider account");
    for (config, why) in [
        (format!("[snowflake]\n{TWO}"), "both [snowflake] and [[providers]]"),
        (TWO.replace("eu", "US"), "two providers are called"),
        ("[[providers]]\naccount = 'a'".to_owned(), "needs a `name`"),
        (format!("{TWO}acount = 'a'"), "line 5: unknown key `providers.acount`"),
        (format!("{TWO}[publish]\nprovider = 'asia'"), "no provider called"),
    ] {
        Sandbox::new(&config).run(&["report"]).exits(2).says(why);
    }
    let fresh = Sandbox::new("");
    fresh
        .run(&["--config", "two.toml", "init", "--provider", "us=helio-us", "--provider", "eu"])
        .ok()
        .says("in each account");
    fresh.run(&["--config", "two.toml", "import", "--provider", "asia", "two.toml"]).exits(2).says("it has us and eu");
}

/// Every stored query and credit. The US has 31 + 60 + 75 queries and 75 credits, and the EU has 150 of each.
pub fn totals(sandbox: &Sandbox) -> (u64, f64) {
    let sum = |table, column| sandbox.table(table).iter().map(|row| row[column].as_f64().unwrap()).sum::<f64>();
    (sum("daily-usage", "queries") as u64, sum("daily-cost", "credits"))
}
const OF_US: (u64, f64) = (166, 75.0);
const OF_BOTH: (u64, f64) = (316, 225.0);

#[test]
fn facts_that_another_provider_holds_are_refused_whichever_view_they_are_of() {
    let sandbox = imported("", AS_OF);
    sandbox.write("sharepulse.toml", format!("{TWO}[[providers]]\nname = 'asia'\n"));
    let later = access_csv(&[query("2026-03-16", "NEW")]);
    for files in [&us_queries(), &later, &refreshes("1", "L1", AS_OF), &refreshes("7", "l1", AS_OF)] {
        import(&sandbox, "asia", &[files]).exits(1).says("provider us already has listing L1");
    }
    // A refresh may name its listing by a title, which two accounts can share. Its amounts still give it away.
    let titled = |credits| refreshes(credits, "Insights", AS_OF).replace(",G,", ",H,");
    let sandbox = Sandbox::new(TWO);
    import(&sandbox, "us", &[&titled("1.5")]).ok();
    import(&sandbox, "eu", &[&titled("1.5")]).exits(1).says("provider us already has the same cost for 2026-01");
    import(&sandbox, "eu", &[&titled("2.5")]).ok();
    assert_eq!(totals(&sandbox), (0, 300.0));
}

#[test]
fn a_provider_that_only_imports_is_renamed_by_a_command_and_dropped_by_another() {
    let sandbox = imported("", AS_OF);
    sandbox.write("sharepulse.toml", TWO.replace("'us'", "'america'"));
    import(&sandbox, "america", &[&us_queries()]).exits(1).says("`sharepulse provider rename us america`");
    sandbox.run(&["provider", "rename", "us", "eu"]).exits(2).says("shares no listing");
    sandbox.run(&["provider", "rename", "asia", "x"]).exits(2).says("it has eu and us");
    sandbox.run(&["provider", "rename", "us", "no name"]).exits(2);
    sandbox.run(&["backup", "nightly.tar"]).ok();
    sandbox.run(&["provider", "rename", "US", "america"]).ok();
    import(&sandbox, "america", &[&us_queries(), &refreshes("1", "L1", AS_OF)]).ok();
    assert_eq!(totals(&sandbox), OF_BOTH);
    assert_eq!(sandbox.columns("provider-cost", &["provider", "credits_28d"]), ["america 28.0", "eu 56.0"]);
    sandbox.run(&["backup", "nightly.tar"]).ok();

    sandbox
        .run(&["provider", "drop", "eu"])
        .ok()
        .says("usage for 2026-01-01 to 2026-03-16")
        .says("Nothing was changed");
    assert_eq!(totals(&sandbox), OF_BOTH);
    let dropped = sandbox.run(&["provider", "drop", "eu", "--yes"]).ok();
    assert_eq!(totals(&sandbox), OF_US);
    sandbox.run(&["backup", "nightly.tar"]).exits(1).says("which the store lacks");
    let copy = dropped.stderr.split_once("restore --replace ").unwrap().1.split('`').next().unwrap();
    sandbox.run(&["restore", "--replace", copy]).ok();
    assert_eq!(totals(&sandbox), OF_BOTH);
}

#[test]
fn an_imported_store_goes_to_the_provider_that_has_its_listings_wherever_that_is_listed() {
    let (us, eu) = ([us_queries(), refreshes("1", "L1", AS_OF)], [eu_queries(AS_OF), refreshes("2", "L2", AS_OF)]);
    for order in [[("eu", &eu), ("us", &us)], [("us", &us), ("eu", &eu)]] {
        let sandbox = Sandbox::importing("", &[&us[0], &us[1]]);
        sandbox.write("sharepulse.toml", "[[providers]]\nname = 'eu'\n[[providers]]\nname = 'us'\n");
        for (provider, files) in order {
            // Cost comes first, which names no consumer.
            files.iter().rev().for_each(|file| drop(import(&sandbox, provider, &[file]).ok()));
        }
        assert_eq!(totals(&sandbox), OF_BOTH);
        assert_eq!(sandbox.columns("provider-cost", &["provider", "credits_28d"]), ["eu 56.0", "us 28.0"]);
    }
}

#[test]
fn an_organizations_charges_count_once_under_however_many_providers() {
    let sandbox = Sandbox::new(TWO);
    let charges = charges_csv(&[
        ["2026-02-04", "AWS_US_EAST_1", "S1", "L1", "FIXED", "500", "USD"],
        ["2026-02-04", FRANKFURT, "E1", "L2", "FIXED", "300", "USD"],
    ]);
    import(&sandbox, "us", &[&us_queries(), &charges]).ok();
    import(&sandbox, "eu", &[&eu_queries(AS_OF), &charges]).ok();
    let mut revenue = sandbox.columns("margin", &["revenue"]);
    revenue.retain(|revenue| !["null", "0.0"].contains(&revenue.as_str()));
    revenue.sort();
    assert_eq!(revenue, ["300.0", "500.0"]);
}

#[test]
fn a_provider_that_leaves_the_config_causes_no_signal_and_hides_none() {
    // All three use both providers until the EU's last day. `stops` then stops in the US too, and `moved` had left it.
    let sandbox = Sandbox::new(&format!("[roster]\nfile = 'roster.csv'\n{TWO}"));
    let mut roster = "CUSTOMER_ID,CONSUMER_ACCOUNT,CONSUMER_REGION\n".to_owned();
    let (mut us, mut eu) = (Vec::new(), Vec::new());
    for (id, last) in [("steady", AS_OF), ("stops", "2026-02-20"), ("moved", "2025-12-01")] {
        roster += &format!("{id},U{id},AWS_US_EAST_1\n{id},E{id},{FRANKFURT}\n");
        us.extend(daily("2025-09-01", last, &format!("U{id}")));
        for number in 0..30 {
            let queries = daily("2025-09-01", "2026-01-31", &format!("E{id}"));
            eu.extend(queries.into_iter().map(|query| query.clone().token(&format!("{}-{number}", query.token))));
        }
    }
    sandbox.write("roster.csv", roster);
    import(&sandbox, "us", &[&access_csv(&us)]).ok();
    sandbox
        .import_with(&[&access_csv(&moved_to(eu, "L2", FRANKFURT))], &["--provider", "eu", "--as-of", "2026-01-31"])
        .ok();
    sandbox.write("sharepulse.toml", "[roster]\nfile = 'roster.csv'\n[[providers]]\nname = 'us'\n");
    let mut signals = sandbox.columns("signals", &["consumer", "kind", "product"]);
    signals.sort();
    assert_eq!(signals, ["moved product_dropped L1", "stops dormant null"]);
    sandbox.run(&["explain", "moved"]).ok().says("as of 31 Jan 2026");
}

#[test]
fn collect_goes_on_past_a_provider_that_fails_and_publish_writes_to_the_named_one() {
    let (us, eu) = (Standin::new(), Standin::second_account());
    let publish = "[publish]\nschema = 'TWO.RESULTS'\nprovider = 'eu'\n";
    let mut sandbox = Sandbox::new(&[WITH_ROSTER, publish, &eu.as_provider("eu"), &us.as_provider("us")].concat());
    sandbox.write("token", "s3cret");
    sandbox.write("roster.csv", ROSTER);
    us.load(ACCESS, &us_queries());
    eu.load(ACCESS, &eu_queries(AS_OF));
    sandbox.on("2026-02-20").run(&["collect"]).ok();
    eu.fault("login", 9, "");
    sandbox.on(AS_OF).run(&["collect"]).exits(1).says("provider eu");
    assert_eq!(sandbox.columns("signals", &["consumer", "kind"]), ["both account_stopped", "gone dormant"]);
    sandbox.run(&["doctor"]).exits(1).says("FAIL  eu: sign-in").says("ok    us: sign-in");

    us.reset();
    eu.reset();
    sandbox.run(&["collect"]).ok();
    // The account, the one probe, and ten views.
    assert_eq!((us.logins().len(), us.statements().len()), (1, 12));
    assert_eq!(sandbox.columns("consumers", &["queries_28d"]), ["28", "28", "16", "28"]);
    sandbox.run(&["publish"]).ok().says("publishing to provider eu");
    assert_eq!(eu.select("SELECT * FROM TWO.RESULTS.CONSUMER_STATUS").len(), 4);

    // One account under two names would count twice.
    sandbox.write("sharepulse.toml", [us.as_provider("us"), us.as_provider("again")].concat());
    sandbox.run(&["collect"]).exits(1).says("is stored as provider us already");
}

#[test]
fn a_collected_store_goes_to_the_provider_that_has_its_account_wherever_that_is_listed() {
    let (us, eu) = (Standin::with_example(), Standin::second_account());
    let sandbox = us.sandbox(PRICING);
    sandbox.run(&["collect"]).ok();
    let before = ["consumers", "regions"]
        .map(|table| sandbox.columns(table, &[if table == "regions" { "cost_28d" } else { "queries_28d" }]));
    // Its account is spelt in a new way, so only a sign-in can tell.
    sandbox.write(
        "sharepulse.toml",
        [PRICING, &eu.as_provider("eu"), &us.as_provider("us").replace("helio.primary", "hl00001")].concat(),
    );
    sandbox.run(&["collect"]).ok();
    assert_eq!(
        before,
        ["consumers", "regions"]
            .map(|table| sandbox.columns(table, &[if table == "regions" { "cost_28d" } else { "queries_28d" }]))
    );
    assert!(sandbox.columns("provider-cost", &["provider"]).iter().all(|name| name == "us"));
    sandbox.run(&["backup", "two.tar"]).ok();
    sandbox.run(&["--state-dir", "restored", "restore", "two.tar"]).ok();
    assert_eq!(
        sandbox.run(&["--state-dir", "restored", "export", "consumers"]).ok().stdout,
        sandbox.run(&["export", "consumers"]).stdout
    );
}

#[test]
fn a_released_store_becomes_the_first_provider_and_nothing_is_alerted_again() {
    let (sandbox, mut inbox) = crate::migrations::released_store();
    let before = sandbox.columns("consumers", &["consumer", "status", "queries_28d"]);
    sandbox.write("sharepulse.toml", sandbox.read("sharepulse.toml") + TWO);
    assert_eq!(sandbox.columns("consumers", &["consumer", "status", "queries_28d"]), before);
    import(&sandbox, "eu", &[&access_csv(&moved_to(daily("2026-01-01", "2026-03-14", "E1"), "L2", FRANKFURT))]).ok();
    crate::migrations::assert_whole(&sandbox, &mut inbox);
    assert_eq!(sandbox.columns("consumers", &["providers"]).iter().filter(|name| *name == "us").count(), before.len());
}

#[test]
fn a_second_store_is_merged_in_with_its_notes_and_what_it_has_told() {
    let (sandbox, hook) = (Sandbox::new(""), Hook::start());
    let alerts = format!("[[alerts.webhooks]]\nname = 'chat'\nformat = 'json'\nurl = '{}'\n", hook.url);
    sandbox.write("sharepulse.toml", &alerts);
    let old = |args: &[&str]| sandbox.run(&[&["--state-dir", "old"], args].concat()).ok();
    sandbox.write(
        "eu.csv",
        access_csv(&moved_to(
            [daily("2025-12-01", AS_OF, "E1"), daily("2025-12-01", "2026-03-01", "E2")].concat(),
            "L2",
            FRANKFURT,
        )),
    );
    old(&["import", "eu.csv"]);
    old(&["note", "E1", "Renewal call went well"]);
    old(&["notify"]);
    sandbox.import(&[&us_queries()]).ok();
    sandbox.run(&["notify"]).ok();
    assert_eq!(hook.take().len(), 2);

    sandbox.write("sharepulse.toml", alerts + TWO);
    // Snowflake has forgotten December by now.
    import(&sandbox, "eu", &[&access_csv(&moved_to(daily("2026-03-05", AS_OF, "E1"), "L2", FRANKFURT))]).ok();
    sandbox.run(&["merge", "old"]).exits(2).says("pass --provider");
    sandbox.run(&["merge", "old", "--provider", "eu"]).ok().says("took 2025-12-01 to 2026-03-04");
    let merged = sandbox.every_table();
    let of_eu = sandbox.run(&["export", "daily-usage", "--where", "consumer=public.aws_eu_central_1.e1"]).ok();
    assert_eq!(of_eu.stdout.lines().count(), 1 + 31 + 31 + 28 + 16);
    assert_eq!(pick(&merged["notes"], &["text"]), ["Renewal call went well"]);
    sandbox.run(&["notify"]).ok();
    assert_eq!(hook.take(), [] as [serde_json::Value; 0]);
    sandbox.run(&["merge", "old", "--provider", "eu"]).ok().says("no day that this store lacks");
    assert_eq!(sandbox.table("daily-usage"), merged["daily-usage"]);
}

#[test]
fn the_consumers_of_a_provider_that_is_unread_or_removed_have_not_left() {
    let sandbox = imported("", "2026-02-20");
    sandbox.run(&["report", "--period", "2026-03"]).ok().never_says("euro");
    sandbox.write("sharepulse.toml", format!("{WITH_ROSTER}{}", &TWO[..TWO.rfind("[[providers]]").unwrap()]));
    assert!(sandbox.columns("consumers", &["consumer", "status"]).contains(&"euro active".to_owned()));
}

#[test]
fn merging_stores_that_had_one_roster_tells_nobody_that_an_old_customer_has_started() {
    let (sandbox, hook) = (Sandbox::new(""), Hook::start());
    let alerts = format!("{WITH_ROSTER}[[alerts.webhooks]]\nname = 'chat'\nformat = 'json'\nurl = '{}'\n", hook.url);
    sandbox.write("sharepulse.toml", &alerts);
    sandbox.write("roster.csv", ROSTER);
    for (folder, queries) in [("old", eu_queries(AS_OF)), ("state", us_queries())] {
        sandbox.write("queries.csv", queries);
        sandbox.run(&["--state-dir", folder, "import", "queries.csv"]).ok();
        sandbox.run(&["--state-dir", folder, "notify"]).ok();
    }
    assert_eq!(hook.take().len(), 2);
    sandbox.write("sharepulse.toml", alerts + TWO);
    sandbox.run(&["merge", "old", "--provider", "eu"]).ok();
    sandbox.run(&["notify"]).ok();
    assert_eq!(hook.take(), [] as [serde_json::Value; 0]);
}
