//! Who is told what, and when. History runs to 30 April, and `--as-of` walks through it.

use serde_json::Value;

use crate::support::*;

pub const ROSTER: &str = "CUSTOMER_ID,CONSUMER_ACCOUNT,CONSUMER_REGION,IS_ACTIVE,NAME,OWNER\n\
    acme,A,AWS_US_EAST_1,true,Acme,east@example.com\n\
    bolt,B,AWS_US_EAST_1,true,Bolt,west@example.com\n\
    cove,C,AWS_US_EAST_1,true,Cove,\n\
    dune,D,AWS_US_EAST_1,true,Dune,east@example.com\n";

pub struct World {
    pub sandbox: Sandbox,
    pub inbox: Inbox,
}

/// A daily job that runs from 1 January to `last`.
pub fn job(locator: &str, last: &str) -> Vec<Query> {
    daily("2026-01-01", last, locator).into_iter().map(|query| query.reading("DB.PUBLISH.EVENTS")).collect()
}

/// A, B, C and D query every day, but for those given here.
pub fn all_but(changed: &[Vec<Query>]) -> Vec<Query> {
    let steady =
        ["A", "B", "C", "D"].into_iter().filter(|locator| changed.iter().all(|queries| queries[0].locator != *locator));
    steady.flat_map(|locator| job(locator, "2026-04-30")).chain(changed.concat()).collect()
}

impl World {
    /// `alerts` goes under `[alerts]`.
    pub fn new(queries: &[Query], alerts: &str) -> Self {
        let mut sandbox = Sandbox::new("");
        sandbox.on("2026-04-30").import(&[&access_csv(queries)]).ok();
        let inbox = Inbox::start(&sandbox, "plain");
        sandbox.write("roster.csv", ROSTER);
        let email = format!(
            "[email]\nsmtp = 'smtp://127.0.0.1:{}'\nfrom = 'pulse@example.com'\nreport_to = ['product@example.com']",
            inbox.port
        );
        let to = "default_to = ['csm@example.com']\noperator_to = ['ops@example.com']";
        sandbox.write("sharepulse.toml", format!("roster.file = 'roster.csv'\n{email}\n[alerts]\n{to}\n{alerts}\n"));
        Self { sandbox, inbox }
    }

    pub fn mail_on(&mut self, day: &str) -> Vec<Value> {
        self.sandbox.on(&format!("2026-{day}")).run(&["notify"]).ok();
        self.inbox.take()
    }

    /// Runs `notify` on each day, and gives each mail's day, mailbox and subject.
    pub fn notify(&mut self, days: &[&str]) -> Vec<String> {
        let lines = |day: &&str| {
            pick(&self.mail_on(day), &["to", "subject"])
                .into_iter()
                .map(|mail| format!("{day} {}", mail.replace("@example.com", "")))
                .collect::<Vec<_>>()
        };
        days.iter().flat_map(lines).collect()
    }

    pub fn after_baseline(mut self) -> Self {
        assert_eq!(self.notify(&["03-01"]), ["03-01 csm Baseline summary: nobody needs attention"]);
        self
    }

    pub fn edit(&self, file: &str, from: &str, to: &str) {
        self.sandbox.write(file, self.sandbox.read(file).replace(from, to));
    }
}

#[test]
fn a_leaver_gets_one_alert_with_its_evidence_then_one_recovery() {
    let mut world =
        World::new(&all_but(&[[job("A", "2026-03-05"), daily("2026-03-25", "2026-04-30", "A")].concat()]), "")
            .after_baseline();
    // The fifth silent day is the 10th, which settles on the 13th.
    assert!(world.notify(&["03-12"]).is_empty());
    let mail = world.mail_on("03-13");
    assert_eq!(pick(&mail, &["to", "subject"]), ["east@example.com Gone quiet: Acme"]);
    for fact in [
        "Last queried on 5 Mar 2026, then silent for 5 days up to 10 Mar, the last day reported in full.",
        "Usually queries every day, so a silence of 5 days is unusual.",
        "Last use: 5 Mar 2026",
        "Usual rhythm: Every day",
        "Used: L1: PUBLISH.EVENTS",
        "Others in AWS_US_EAST_1 active this week: 3 of 3.",
        "Settled day: 10 Mar 2026",
    ] {
        assert!(mail[0]["text"].as_str().unwrap().contains(fact), "{fact}: {}", mail[0]["text"]);
    }
    // The absence also halves the active days for a while, which is no new trouble.
    assert_eq!(
        world.notify(&["03-13", "03-20", "03-25", "03-26", "03-27", "04-02", "04-20"]),
        ["03-27 east Recovered: Acme"]
    );
    world.sandbox.on("2026-04-01").run(&["notify"]).exits(1).says("last ran for 2026-04-20");
}

#[test]
fn a_stray_query_neither_closes_nor_reopens_and_a_reminder_comes_once() {
    let queries = all_but(&[[job("A", "2026-03-05"), daily("2026-03-15", "2026-03-16", "A")].concat()]);
    let mut world = World::new(&queries, "remind_after_days = 30").after_baseline();
    let mail = world.notify(&["03-13", "03-16", "03-19", "03-28", "04-11", "04-12", "04-30"]);
    assert_eq!(mail, ["03-13 east Gone quiet: Acme", "04-12 east Reminder: Acme"]);
}

#[test]
fn a_first_run_lost_state_a_new_threshold_and_a_new_roster_each_give_a_baseline() {
    let mut world = World::new(&all_but(&[job("A", "2026-01-20"), job("C", "2026-02-10"), job("D", "2026-02-20")]), "");
    let baseline = |day: &str| {
        [format!("{day} csm Baseline summary: 1 gone quiet"), format!("{day} east Baseline summary: 2 gone quiet")]
    };
    assert_eq!(world.notify(&["03-01", "03-02"]), baseline("03-01"));

    let db = rusqlite::Connection::open(world.sandbox.path("state/manifest.sqlite")).unwrap();
    db.execute_batch("DELETE FROM alert_runs; DELETE FROM episodes").unwrap();
    assert_eq!(world.notify(&["03-03", "03-03"]), baseline("03-03"));

    // Dune has not been silent for 15 days, and did not come back either.
    world.edit("sharepulse.toml", "roster.file", "dormancy.fixed_days = 15\nroster.file");
    assert_eq!(
        world.notify(&["03-04"]),
        ["03-04 csm Baseline summary: 1 gone quiet", "03-04 east Baseline summary: 1 gone quiet"]
    );

    // Only the owner whose rows changed hears of it.
    world.edit("roster.csv", "Cove,", "Cove,west@example.com");
    assert_eq!(world.notify(&["03-05", "03-06"]), ["03-05 west Handover: 1 consumer with a new owner"]);
}

#[test]
fn a_dead_collector_sends_one_incident_and_no_consumer_alert() {
    let mut world = World::new(&all_but(&[job("A", "2026-04-20")]), "").after_baseline();
    assert_eq!(world.notify(&["05-10", "05-11"]), ["05-10 ops Incident: usage data is stale"]);
    world.sandbox.run(&["explain", "acme"]).ok().says("the data is stale");

    world
        .sandbox
        .import(&[&access_csv(&["B", "C", "D"].map(|locator| daily("2026-05-01", "2026-05-11", locator)).concat())])
        .ok();
    assert_eq!(
        world.notify(&["05-11"]),
        ["05-11 ops Resolved: usage data is fresh again", "05-11 east Gone quiet: Acme"]
    );
}

/// A, B and D stop after 10 March and run again from `back`. Others, in another region, go on.
pub fn regional_outage(back: &str) -> World {
    let stopped =
        ["A", "B", "D"].map(|locator| [job(locator, "2026-03-10"), daily(back, "2026-04-30", locator)].concat());
    let elsewhere =
        ["X", "Y", "Z"].into_iter().flat_map(|locator| job(locator, "2026-04-30")).map(|query| query.from("GCP_X"));
    World::new(&[all_but(&stopped), elsewhere.collect()].concat(), "").after_baseline()
}

#[test]
fn a_regional_outage_is_one_incident_and_its_hold_is_visible_and_expires() {
    let mut world = regional_outage("2026-05-01");
    assert_eq!(
        world.notify(&["03-18", "03-24"]),
        ["03-18 ops Incident: 3 consumers in AWS_US_EAST_1 stopped together"]
    );
    assert_eq!(
        world.sandbox.columns("consumers", &["consumer", "held_until"])[3..5],
        ["acme 2026-03-25", "bolt 2026-03-25"]
    );
    world.sandbox.run(&["explain", "Bolt"]).ok().says("Held until 25 Mar 2026");
    world
        .sandbox
        .run(&["report"])
        .ok()
        .says("3 of 4 normally active consumers in AWS_US_EAST_1 stopped together")
        .says("held until 25 Mar");

    let mail = world.mail_on("03-25");
    assert_eq!(
        pick(&mail, &["to", "subject"]),
        ["east@example.com 2 consumers: 2 gone quiet", "west@example.com Gone quiet: Bolt"]
    );
    assert!(mail[1]["text"].as_str().unwrap().contains("the fault may be yours"));
}

#[test]
fn an_outage_that_ends_within_the_hold_troubles_no_owner() {
    let mail = regional_outage("2026-03-21").notify(&["03-18", "03-21", "03-22", "03-26", "04-05"]);
    assert_eq!(
        mail,
        [
            "03-18 ops Incident: 3 consumers in AWS_US_EAST_1 stopped together",
            "03-21 ops Resolved: consumers in AWS_US_EAST_1 are back"
        ]
    );
}

#[test]
fn a_weekly_run_that_fell_in_an_outage_is_waited_for() {
    let stopped = ["A", "B", "D"]
        .map(|locator| [job(locator, "2026-03-10"), daily("2026-03-25", "2026-04-30", locator)].concat());
    let fridays = daily("2026-01-02", "2026-04-30", "C")
        .into_iter()
        .step_by(7)
        .filter(|query| !["2026-03-13", "2026-03-20"].contains(&query.date.as_str()));
    let mut world = World::new(&[stopped.concat(), fridays.collect()].concat(), "hold_days = 8").after_baseline();
    let mail = world.notify(&["03-18", "03-25", "03-26", "03-27", "04-10"]);
    assert!(mail.len() == 2 && mail.iter().all(|mail| mail.contains(" ops ")), "{mail:?}");
}

#[test]
fn a_product_that_stays_dead_is_never_called_resolved() {
    let second = ["A", "B", "C"].into_iter().flat_map(|locator| job(locator, "2026-03-05")).map(|query| query.on("L2"));
    let mut world = World::new(&[all_but(&[]), second.collect()].concat(), "").after_baseline();
    let to_operator: Vec<_> =
        world.notify(&["03-13", "04-20"]).into_iter().filter(|mail| mail.contains(" ops ")).collect();
    assert_eq!(to_operator, ["03-13 ops Incident: 3 consumers of L2 stopped together"]);
}

#[test]
fn teams_on_holiday_do_not_hide_an_outage_at_the_year_end() {
    let is_weekday = |query: &Query| {
        chrono::Datelike::weekday(&query.date.parse::<chrono::NaiveDate>().unwrap()).number_from_monday() <= 5
    };
    let teams = ["W", "X", "Y", "Z"]
        .into_iter()
        .flat_map(|locator| daily("2025-10-01", "2025-12-23", locator))
        .filter(is_weekday);
    let jobs = ["A", "B", "D"].into_iter().flat_map(|locator| daily("2025-10-01", "2025-12-23", locator));
    let mut world = World::new(&teams.chain(jobs).collect::<Vec<_>>(), "statuses = ['dormant']");
    for day in ["2025-12-20", "2025-12-31"] {
        world.sandbox.on(day).run(&["notify"]).ok();
    }
    assert_eq!(pick(&world.inbox.take(), &["to"]), ["csm@example.com", "ops@example.com"]);
}

#[test]
fn removed_accounts_and_backfilled_leavers_are_no_fresh_alerts() {
    let mut world = World::new(&all_but(&[job("A", "2026-03-05")]), "").after_baseline();
    world.edit("roster.csv", "acme,A,AWS_US_EAST_1,true,Acme,east@example.com\n", "");
    assert!(world.notify(&["03-02", "03-20"]).is_empty());
    world.sandbox.on("2025-12-31").import(&[&access_csv(&daily("2025-11-01", "2025-12-20", "OLD"))]).ok();
    assert_eq!(world.notify(&["03-21"]), ["03-21 csm Baseline summary: 1 gone quiet"]);
}

#[test]
fn internal_and_offboarded_consumers_raise_no_alert_unless_asked() {
    let world = World::new(&all_but(&[job("A", "2026-03-05"), job("B", "2026-02-27")]), "");
    let roster = "CUSTOMER_ID,CONSUMER_ACCOUNT,CONSUMER_REGION,IS_ACTIVE,INTERNAL\nteam,A,aws_us_east_1,yes,yes\nformer,B,aws_us_east_1,no,no\n";
    world.sandbox.write("roster.csv", roster);
    let mut world = world.after_baseline();
    assert!(world.notify(&["03-20"]).is_empty());
    world.sandbox.run(&["explain", "team"]).ok().says("they are internal");
    world.edit("sharepulse.toml", "[alerts]", "[alerts]\ninclude_internal = true");
    assert_eq!(world.notify(&["03-21"]), ["03-21 csm Baseline summary: 1 gone quiet"]);
}

#[test]
fn a_snooze_delays_an_alert_and_a_dry_run_changes_nothing() {
    let mut world = World::new(&all_but(&[job("A", "2026-03-05")]), "").after_baseline();
    world.sandbox.run(&["snooze", "acme", "--until", "2026-03-20"]).exits(2).says("--reason");
    world
        .sandbox
        .run(&["snooze", "acne", "--until", "2026-03-20", "--reason", "x"])
        .exits(2)
        .says("no consumer is called");
    world.sandbox.run(&["snooze", "ACME", "--until", "2026-03-20", "--reason", "migrating"]).ok();
    assert!(world.notify(&["03-13", "03-20"]).is_empty());
    world.sandbox.run(&["explain", "a"]).ok().says("snoozed through 20 Mar 2026").says("migrating");

    let state = || std::fs::read(world.sandbox.path("state/manifest.sqlite")).unwrap();
    let before = state();
    world
        .sandbox
        .run(&["notify", "--dry-run", "--as-of", "2026-03-25"])
        .ok()
        .says("To: east@example.com\nSubject: Gone quiet: Acme");
    assert!(state() == before);
    assert_eq!(world.notify(&["03-21"]), ["03-21 east Gone quiet: Acme"]);
    world.sandbox.run(&["explain", "acme"]).ok().says("Already alerted on 21 Mar 2026");
}

#[test]
fn a_bad_roster_names_its_line_and_changes_no_alert_state() {
    let mut world = World::new(&all_but(&[job("A", "2026-03-05")]), "").after_baseline();
    world.edit("roster.csv", "true,Bolt", "maybe,Bolt");
    world.sandbox.on("2026-03-20").run(&["notify"]).exits(1).says("roster.csv").says("line 3").says("IS_ACTIVE");
    world.sandbox.write("roster.csv", ROSTER);
    assert_eq!(world.notify(&["03-13"]), ["03-13 east Gone quiet: Acme"]);
}

#[test]
fn a_new_customer_without_a_start_date_gets_two_weeks() {
    let mut world = World::new(&all_but(&[]), "").after_baseline();
    world.sandbox.write("roster.csv", format!("{ROSTER}echo,E,AWS_US_EAST_1,true,Echo,west@example.com\n"));
    assert_eq!(world.notify(&["03-02", "03-15", "03-16"]), ["03-16 west Not started: Echo"]);
}

#[test]
fn backtest_counts_alerts_two_days_late_and_who_came_back() {
    let returns = [job("A", "2026-03-05"), daily("2026-03-25", "2026-04-30", "A")].concat();
    // B is away for 5 days. Its return has arrived by the time that the fifth has settled.
    let pauses = [job("B", "2026-02-05"), daily("2026-02-11", "2026-04-30", "B")].concat();
    let world = World::new(&all_but(&[returns, pauses, job("C", "2026-04-10")]), "");
    world.sandbox.run(&["backtest"]).ok().says("would have sent 2 alerts, and 1 of those consumers came back");
    let result: Value = serde_json::from_str(&world.sandbox.run(&["backtest", "--json"]).ok().stdout).unwrap();
    let alerts = pick(result["alerts"].as_array().unwrap(), &["date", "consumer", "silent_days", "came_back"]);
    assert_eq!(alerts, ["2026-03-13 acme 5 2026-03-29", "2026-04-18 cove 5 null"]);

    world.edit("sharepulse.toml", "roster.file", "dormancy.fixed_days = 45\nroster.file");
    world.sandbox.run(&["backtest"]).ok().says("would have sent 0 alerts");
}
