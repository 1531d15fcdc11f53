//! No edit of the roster changes a month that has ended, `restate` does so on purpose, and a sent report is kept.

use crate::console::texts;
use crate::contracts::{EAST, HEADER, revenue};
use crate::support::*;

const CONFIG: &str = "[roster]\nfile = 'roster.csv'\n[server]\nlisten = '127.0.0.1:0'\n";
const BOLT: &str = "bolt,B,AWS_US_EAST_1,Bolt,1200,,,true";

/// Each row has an id, a locator, a region, a name, a value, a start, a renewal and whether it is active.
fn write_roster(sandbox: &Sandbox, rows: &[&str]) {
    let header = "CUSTOMER_ID,CONSUMER_ACCOUNT,CONSUMER_REGION,NAME,ANNUAL_VALUE,START_DATE,RENEWAL_DATE,IS_ACTIVE";
    sandbox.write("roster.csv", format!("{header}\n{}\n", rows.join("\n")));
}

fn acme(value: &str, renewal: &str, is_active: bool) -> String {
    format!("acme,A,{EAST},Acme,{value},,{renewal},{is_active}")
}

/// Imports Acme's and Bolt's queries up to a day, which records the roster as it is.
fn seen_on(sandbox: &mut Sandbox, day: &str, rows: &[&str]) {
    write_roster(sandbox, rows);
    sandbox.on(day).import(&[&access_csv(&["A", "B"].map(|locator| daily("2025-11-01", day, locator)).concat())]).ok();
}

fn began(config: &str) -> Sandbox {
    let mut sandbox = Sandbox::new(&format!("{CONFIG}{config}"));
    seen_on(&mut sandbox, "2025-12-10", &[&acme("37200", "2026-01-01", true), BOLT]);
    sandbox
}

fn values(sandbox: &Sandbox) -> Vec<String> {
    let rows = sandbox.table("contracts").into_iter().filter(|row| row["consumer"] != "bolt").collect::<Vec<_>>();
    pick(&rows, &["start_date", "end_date", "annual_value"])
}

#[test]
fn a_change_holds_from_the_day_it_was_seen_and_a_renewal_from_its_date_within_the_month() {
    for (day, row, second) in [
        ("2026-01-11", acme("74400", "2026-01-01", true), Some("2026-01-11")),
        ("2026-01-11", acme("74400", "2027-01-01", true), Some("2026-01-01")),
        ("2026-02-11", acme("74400", "2027-01-01", true), Some("2026-02-01")),
        ("2025-12-20", acme("74400", "2027-01-01", true), Some("2026-01-01")),
        // An export that has lost its values says nothing of them.
        ("2026-01-11", acme("", "2026-01-01", true), None),
    ] {
        let mut sandbox = began("");
        seen_on(&mut sandbox, day, &[&row, BOLT]);
        seen_on(&mut sandbox, AS_OF, &[&row, BOLT]);
        let found = values(&sandbox);
        assert_eq!(found.get(1), second.map(|first| format!("{first} null 74400.0")).as_ref(), "{day} {row}");
        assert_eq!(revenue(&sandbox, "acme")[..2], ["2025-11 3100.0", "2025-12 3100.0"]);
    }
}

#[test]
fn a_command_that_only_reads_takes_a_change_as_made_today_and_records_nothing() {
    let mut sandbox = began("");
    write_roster(&sandbox, &[&acme("100", "2026-01-01", true), BOLT]);
    assert_eq!(values(sandbox.on("2026-01-05"))[1], "2026-01-05 null 100.0");
    assert_eq!(values(sandbox.on("2026-01-09"))[1], "2026-01-09 null 100.0");
}

#[test]
fn a_value_of_0_is_one_lost_renewal_as_it_is_one_lost_customer_in_the_bridge() {
    let renewals = |sandbox: &Sandbox| sandbox.columns("renewals", &["renewal_date", "value_before", "result"]);
    for (day, renewal, lost_on) in [
        ("2025-12-20", "2026-01-01", "2025-12-20"),
        ("2026-01-11", "2026-01-01", "2026-01-01"),
        ("2026-01-11", "2027-01-01", "2026-01-01"),
    ] {
        let mut sandbox = began("");
        seen_on(&mut sandbox, day, &[&acme("0", renewal, true), BOLT]);
        let lost = [format!("{lost_on} 37200.0 lost")];
        assert_eq!(renewals(&sandbox), lost);
        // Neither a date that rolls on nor their removal loses them again.
        seen_on(&mut sandbox, "2026-02-03", &[&acme("0", "2028-01-01", true), BOLT]);
        seen_on(&mut sandbox, AS_OF, &[BOLT]);
        assert_eq!(renewals(&sandbox), lost);
    }
    // They leave before the renewal at which their 0 was to begin.
    let mut sandbox = began("");
    seen_on(&mut sandbox, "2025-12-15", &[&acme("0", "2027-01-01", true), BOLT]);
    seen_on(&mut sandbox, "2025-12-20", &[&acme("0", "2027-01-01", false), BOLT]);
    assert_eq!(renewals(sandbox.on(AS_OF)), ["2025-12-20 37200.0 lost"]);

    let mut sandbox = began("");
    seen_on(&mut sandbox, "2026-01-10", &[&acme("0", "2026-01-01", true), BOLT]);
    seen_on(&mut sandbox, "2026-01-20", &[BOLT]);
    seen_on(&mut sandbox, "2026-02-03", &[&acme("0", "2026-01-01", true), BOLT]);
    seen_on(&mut sandbox, AS_OF, &[BOLT]);
    assert_eq!(renewals(&sandbox), ["2026-01-01 37200.0 lost"]);

    // A 0 that is corrected within its month was a slip.
    let mut sandbox = began("");
    seen_on(&mut sandbox, "2025-12-20", &[&acme("0", "2026-01-01", true), BOLT]);
    seen_on(&mut sandbox, "2025-12-21", &[&acme("", "2026-01-01", true), BOLT]);
    seen_on(&mut sandbox, "2025-12-22", &[&acme("37200", "2026-01-01", true), BOLT]);
    assert_eq!(renewals(&sandbox), ["2026-01-01 37200.0 open"]);
}

#[test]
fn a_new_customer_and_one_who_leaves_change_no_month_that_has_ended() {
    let mut sandbox = began("");
    seen_on(&mut sandbox, "2026-01-11", &[BOLT, "cove,C,AWS_US_EAST_1,Cove,3720,2025-06-01,,true"]);
    seen_on(&mut sandbox, AS_OF, &[BOLT, "cove,C,AWS_US_EAST_1,Cove,3720,2025-06-01,,true"]);
    assert_eq!(
        revenue(&sandbox, "PUBLIC.AWS_US_EAST_1.A")[..4],
        ["2025-11 3100.0", "2025-12 3100.0", "2026-01 1000.0", "2026-02 0.0"]
    );
    assert_eq!(revenue(&sandbox, "cove")[0], "2026-01 210.0");
    assert_eq!(
        sandbox.columns("renewals", &["name", "renewal_date", "value_before", "result"]),
        ["Acme 2026-01-01 37200.0 lost"]
    );
}

#[test]
fn slips_and_a_new_id_leave_no_step_in_the_bridge() {
    let mut sandbox = began("");
    let right = acme("37200", "2026-01-01", true);
    seen_on(&mut sandbox, "2026-01-05", &[BOLT]);
    seen_on(&mut sandbox, "2026-01-08", &[&right, BOLT]);
    seen_on(&mut sandbox, "2026-01-20", &[&acme("3720000", "2027-01-01", true), BOLT]);
    seen_on(&mut sandbox, "2026-01-20", &[&acme("37200", "2027-01-01", true), BOLT]);
    seen_on(&mut sandbox, "2026-02-10", &[&acme("37200", "2027-01-01", true).replace("acme", "A-17"), BOLT]);
    seen_on(&mut sandbox, AS_OF, &[&acme("37200", "2027-01-01", true).replace("acme", "A-17"), BOLT]);
    assert_eq!(revenue(&sandbox, "A-17")[2..4], ["2026-01 3100.0", "2026-02 3100.0"]);
    assert_eq!(
        sandbox.columns("revenue-changes", &["month", "consumer", "step"]),
        ["2025-11 A-17 new", "2025-11 bolt new"]
    );
    assert_eq!(sandbox.columns("renewals", &["renewal_date", "result"]), ["2026-01-01 renewed", "2027-01-01 open"]);
}

#[test]
fn one_whom_the_first_roster_has_as_inactive_ended_before_their_renewal_or_with_their_last_paid_query() {
    for (renewal, ended) in [("2026-02-01", "2026-01-31"), ("2026-09-01", "2025-12-20")] {
        let sandbox = Sandbox::new(&format!("{CONFIG}[[products]]\nname = 'Free'\nlistings = ['F']\naccess = 'free'"));
        write_roster(&sandbox, &[&acme("37200", renewal, false), BOLT]);
        let queries = [daily("2025-11-03", "2025-12-20", "A"), moved_to(daily("2025-12-21", AS_OF, "A"), "F", EAST)];
        sandbox.import(&[&access_csv(&queries.concat())]).ok();
        assert_eq!(values(&sandbox), [format!("2025-11-03 {ended} 37200.0")]);
    }
}

#[test]
fn restate_shows_what_would_change_and_changes_it_only_with_yes_and_a_backup_keeps_it() {
    let mut sandbox = began("");
    seen_on(&mut sandbox, AS_OF, &[&acme("24000", "2026-01-01", true), BOLT]);
    let restate = ["restate", "--from", "2025-12-01", "--author", "Pat"];
    sandbox
        .run(&restate)
        .ok()
        .says("Acme, December 2025 to February 2026: $3,100 a month becomes $2,000")
        .never_says("Bolt");
    assert_eq!(revenue(&sandbox, "acme")[1], "2025-12 3100.0");
    sandbox.run(&[&restate[..], &["--yes"]].concat()).ok();
    sandbox.run(&restate).ok().says("changes nothing");
    sandbox.run(&["restate", "--from", "2027-01-01"]).exits(2);

    sandbox.run(&["backup", "copy.tar.gz"]).ok();
    std::fs::remove_dir_all(sandbox.path("state")).unwrap();
    sandbox.run(&["restore", "copy.tar.gz"]).ok();
    assert_eq!(revenue(&sandbox, "acme")[..3], ["2025-11 3100.0", "2025-12 2000.0", "2026-01 2000.0"]);
    let timeline =
        texts(&Running::start(&sandbox, &["run"]).ready().get("/consumers/acme"), "#timeline .text").join("|");
    assert!(
        timeline.contains("The annual value went from $37,200 to $24,000.")
            && timeline.contains("holds from 1 Dec 2025"),
        "{timeline}"
    );
}

#[test]
fn a_report_that_was_sent_is_kept_and_its_page_says_what_has_changed_and_why() {
    let hook = Hook::start();
    let webhook = format!("[[alerts.webhooks]]\nurl = '{}'\nformat = 'json'\nsend = ['cost']\n", hook.url);
    let mut sandbox = began(&webhook);
    seen_on(&mut sandbox, "2026-02-05", &[&acme("37200", "2026-01-01", true), BOLT]);
    sandbox.run(&["report", "--period", "2026-01", "--send"]).ok();
    seen_on(&mut sandbox, AS_OF, &[&acme("100", "2027-01-01", true), BOLT]);
    sandbox.run(&["report", "--period", "2026-01"]).ok().never_says("Changed since");

    sandbox.import(&[&charges_csv(&[["2026-01-20", EAST, "B", "L1", "VARIABLE", "150", "USD"]])]).ok();
    sandbox.write("contracts.csv", format!("{HEADER}acme,2025-01-01,,24000,\n"));
    sandbox.write("sharepulse.toml", format!("{CONFIG}[contracts]\nfile = 'contracts.csv'\n{webhook}"));
    let daemon = Running::start(&sandbox, &["run"]).ready();
    assert_eq!(
        texts(&daemon.get("/periods/2026-01"), "#since-sent li"),
        [
            "Revenue was $3,200 in the report of 5 Feb 2026, and is $2,150 now: −$1,050.",
            "Acme: −$1,100, as their contracts have changed.",
            "Bolt: +$50, as Snowflake’s charges have changed."
        ]
    );
    sandbox.run(&["report", "--period", "2026-01", "--send"]).ok();
    assert!(texts(&daemon.get("/periods/2026-01?sent=1"), "#headline .value").contains(&"$3,200".to_owned()));
    assert_eq!([2, 3].map(|number| daemon.status(&format!("/periods/2026-01?sent={number}"))), [200, 404]);
    eventually("nothing to have changed since", || {
        texts(&daemon.get("/periods/2026-01"), "#since-sent li").is_empty().then_some(())
    });
}

#[test]
fn the_schedule_sends_a_fiscal_quarter_and_year_once_they_have_ended() {
    let hook = Hook::start();
    let schedule = "[schedule]\nmonth_report = '* * * * *'\nreport_periods = ['quarter', 'year']\n[report]\nfiscal_year_start = 2\n";
    let mut sandbox =
        began(&format!("{schedule}[[alerts.webhooks]]\nurl = '{}'\nformat = 'json'\nsend = ['cost']\n", hook.url));
    let mut sent_on = |day| {
        seen_on(&mut sandbox, day, &[BOLT]);
        // The job is due at once, as it is when a minute has passed.
        let database = rusqlite::Connection::open(sandbox.path("state/manifest.sqlite")).unwrap();
        database.execute("DELETE FROM jobs WHERE name NOT LIKE '% %'", []).unwrap();
        sandbox.run(&["run", "--once"]).ok();
        pick(&hook.take(), &["subject"])
    };
    assert_eq!(sent_on("2026-01-10"), [""; 0]);
    assert_eq!(sent_on("2026-02-10"), ["Listing report for Q4 FY2026", "Listing report for FY2026"]);
    assert_eq!(sent_on("2026-02-11"), [""; 0]);
}

#[test]
fn a_renewal_date_that_was_corrected_or_put_back_postpones_no_value() {
    for (slip, from) in [("2026-07-02", "2026-01-11"), ("2027-07-01", "2026-01-20")] {
        let mut sandbox = Sandbox::new(CONFIG);
        seen_on(&mut sandbox, "2025-12-10", &[&acme("100", "2026-07-01", true), BOLT]);
        seen_on(&mut sandbox, "2026-01-11", &[&acme("200", slip, true), BOLT]);
        seen_on(&mut sandbox, "2026-01-20", &[&acme("200", "2026-07-01", true), BOLT]);
        assert_eq!(values(&sandbox)[1..], [format!("{from} null 200.0")]);
        assert_eq!(sandbox.columns("renewals", &["renewal_date", "value_before"]), ["2026-07-01 200.0"]);
    }
}

#[test]
fn a_merger_into_a_customer_with_contracts_changes_no_month_that_has_ended() {
    let mut sandbox = Sandbox::new(&format!("{CONFIG}[contracts]\nfile = 'contracts.csv'"));
    sandbox.write("contracts.csv", format!("{HEADER}acme,2025-11-01,,12000,\n"));
    seen_on(&mut sandbox, "2025-12-10", &[&acme("", "", true), BOLT]);
    seen_on(&mut sandbox, "2026-02-01", &[&acme("", "", true), &format!("acme,B,{EAST},,,,,true")]);
    assert_eq!(revenue(&sandbox, "acme")[..2], ["2025-11 1100.0", "2025-12 1100.0"]);
}
