//! The dormancy rule with what it learns from other consumers: holidays, past silences and odds.

use chrono::{Datelike, NaiveDate};
use serde_json::Value;

use crate::support::*;

const FIRST: &str = "2026-08-01";
const LAST: &str = "2026-12-14";
/// Monday to Friday.
const HOLIDAY: (&str, &str) = ("2026-11-23", "2026-11-27");

fn day(text: &str) -> NaiveDate {
    text.parse().unwrap()
}

fn without(queries: Vec<Query>, (first, last): (&str, &str)) -> Vec<Query> {
    queries.into_iter().filter(|query| !(first..=last).contains(&query.date.as_str())).collect()
}

/// So many daily jobs from 1 August to `last`, numbered from 0.
fn jobs(prefix: &str, count: usize, last: &str) -> Vec<Query> {
    (0..count).flat_map(|number| daily(FIRST, last, &format!("{prefix}{number}"))).collect()
}

fn teams(prefix: &str, count: usize, last: &str) -> Vec<Query> {
    jobs(prefix, count, last).into_iter().filter(|query| day(&query.date).weekday().number_from_monday() <= 5).collect()
}

fn in_europe(queries: Vec<Query>) -> Vec<Query> {
    queries.into_iter().map(|query| query.from("AWS_EU_WEST_1")).collect()
}

fn importing(config: &str, groups: &[Vec<Query>]) -> Sandbox {
    let mut sandbox = Sandbox::new(config);
    sandbox.on(LAST).import(&[&access_csv(&groups.concat())]).ok();
    sandbox
}

fn backtest(sandbox: &Sandbox, since: &str) -> Value {
    serde_json::from_str(&sandbox.run(&["backtest", "--json", "--since", since]).ok().stdout).unwrap()
}

fn alerts(backtest: &Value) -> Vec<String> {
    let lines = pick(backtest["alerts"].as_array().unwrap(), &["consumer", "date", "status"]);
    lines.iter().map(|line| line.rsplit('.').next().unwrap().to_owned()).collect()
}

fn row(sandbox: &Sandbox, locator: &str, columns: &[&str]) -> String {
    let mut rows = sandbox.table("consumers");
    rows.retain(|row| row["consumer"].as_str().unwrap().ends_with(&format!(".{locator}")));
    pick(&rows, columns).concat()
}

#[test]
fn a_holiday_raises_nothing_and_does_not_delay_a_job_that_stops_in_it() {
    let away = without(teams("T", 10, LAST), HOLIDAY);
    let result = backtest(&importing("", &[away, jobs("J", 2, LAST), jobs("S", 1, "2026-11-22")]), "2026-11-16");
    // The job's fifth silent day is the 27th, which settles on the 30th.
    assert_eq!(alerts(&result), ["S0 2026-11-30 dormant"]);
    assert_eq!(result["incidents"], 0);
}

#[test]
fn a_team_that_never_returns_from_a_holiday_is_missed_a_week_later() {
    let sandbox = importing("", &[without(teams("T", 5, LAST), HOLIDAY), teams("GONE", 1, "2026-11-20")]);
    assert_eq!(row(&sandbox, "GONE0", &["status", "dormant_since"]), "dormant 2026-12-04");
}

#[test]
fn one_region_has_its_holiday_while_the_others_work() {
    let europe = in_europe(without(teams("E", 5, LAST), HOLIDAY));
    let sandbox = importing("", &[europe, teams("T", 12, LAST), teams("GONE", 1, "2026-11-20")]);
    assert_eq!(alerts(&backtest(&sandbox, "2026-11-16")), ["GONE0 2026-11-30 dormant"]);
}

#[test]
fn teams_that_stop_for_good_are_an_incident_after_ten_holidays() {
    let mut sandbox = importing("", &[teams("T", 6, "2026-10-30"), jobs("J", 2, LAST)]);
    // 2 to 13 November pass for holidays. The fifth working day after them is the 20th.
    assert_eq!(backtest(sandbox.on("2026-11-22"), "2026-10-26")["incidents"], 0);
    assert_eq!(backtest(sandbox.on("2026-11-23"), "2026-10-26")["incidents"], 1);
}

#[test]
fn teams_that_stop_with_the_jobs_are_an_incident_at_once() {
    let mut sandbox = importing("", &[teams("T", 6, "2026-11-20"), jobs("J", 2, "2026-11-22")]);
    let result = backtest(sandbox.on("2026-11-30"), "2026-11-16");
    assert_eq!((result["incidents"].as_u64(), alerts(&result).len()), (Some(1), 0));
    assert_eq!(row(&sandbox, "T0", &["dormant_since"]), "2026-11-27");
}

#[test]
fn a_quiet_period_may_be_for_a_region_or_for_weekday_users() {
    let both =
        |prefix: &str| [jobs(&format!("{prefix}J"), 1, "2026-11-20"), teams(&format!("{prefix}T"), 1, "2026-11-20")];
    let sandbox = importing("", &[in_europe(both("E").concat()), both("U").concat()]);
    // In Europe a job and a team, then the same in the US. Without the period they are dormant on the 25th and 27th.
    for (scope, limit, expected) in [
        ("regions = ['eu-west-1']", "", ["11-30", "12-04", "11-25", "11-27"]),
        ("weekday_users_only = true", "", ["11-25", "12-04", "11-25", "12-04"]),
        ("weekday_users_only = true, regions = ['AWS_EU_WEST_1']", "", ["11-25", "12-04", "11-25", "11-27"]),
        ("weekday_users_only = true", "fixed_days = 10", ["11-30", "12-05", "11-30", "12-05"]),
    ] {
        let period = format!("{{ from = 2026-11-23, to = 2026-11-27, {scope} }}");
        sandbox.write("sharepulse.toml", format!("[dormancy]\n{limit}\nquiet_periods = [{period}]"));
        let mut since = sandbox.columns("consumers", &["consumer", "dormant_since"]);
        since.sort();
        assert_eq!(since.iter().map(|line| &line[line.len() - 5..]).collect::<Vec<_>>(), expected, "{scope}");
    }
}

#[test]
fn a_wrong_patience_or_scope_is_refused_with_its_line() {
    for (setting, message) in [
        ("patience = 0", "from 1 to 100"),
        ("patience = 101", "from 1 to 100"),
        ("quiet_periods = [{ from = '08-01', to = '08-15', regions = [] }]", "leave it out"),
        ("quiet_periods = [{ from = '08-01', to = '08-15', regions = ['Europe'] }]", "AWS_EU_CENTRAL_1"),
        ("quiet_periods = [{ from = '08-01', to = '08-15', region = 'X' }]", "region"),
    ] {
        Sandbox::new(&format!("[dormancy]\n{setting}")).run(&["report"]).exits(2).says(message).says("line 2");
    }
}

#[test]
fn only_a_setting_that_differs_from_its_default_gives_a_new_baseline() {
    let mut world = crate::alerts::World::new(&crate::alerts::all_but(&[]), "").after_baseline();
    world.edit("sharepulse.toml", "roster.file", "dormancy.patience = 10\nroster.file");
    assert!(world.notify(&["03-02"]).is_empty());
    world.edit("sharepulse.toml", "patience = 10", "patience = 20");
    assert_eq!(world.notify(&["03-03"]), ["03-03 csm Baseline summary: nobody needs attention"]);
    let period = "dormancy.quiet_periods = [{ from = '08-01', to = '08-15', weekday_users_only = true }]";
    world.edit("sharepulse.toml", "roster.file", &format!("{period}\nroster.file"));
    assert_eq!(world.notify(&["03-04"]), ["03-04 csm Baseline summary: nobody needs attention"]);
}

/// Daily jobs from 1 January. In March nine pause for 8 days, one pauses for 20, and two stop for good, which is
/// all known from 1 August. EARLY stops on 31 July, and LATE on 1 August.
fn with_past_silences() -> Vec<Query> {
    let job = |locator: String, last| daily("2026-01-01", last, &locator);
    let pauses = (0..9).flat_map(|number| without(job(format!("P{number}"), LAST), ("2026-03-10", "2026-03-17")));
    let steady = (0..14).flat_map(|number| job(format!("J{number}"), LAST));
    let stops = [("G0", "2026-03-20"), ("G1", "2026-03-25"), ("EARLY", "2026-07-31"), ("LATE", "2026-08-01")];
    let long_pause = without(job("LONG".to_owned(), LAST), ("2026-03-10", "2026-03-29"));
    pauses
        .chain(steady)
        .chain(long_pause)
        .chain(stops.into_iter().flat_map(|(name, last)| job(name.to_owned(), last)))
        .collect()
}

#[test]
fn past_silences_set_the_limit_and_the_odds_once_they_are_known() {
    let mut sandbox = importing("", &[with_past_silences()]);
    // A limit of t costs 10 for each return after t days, 2 t for the departures and 10 (t + 25 / t) for the prior.
    // That is 210 at 5 days, 146 at 9 and 264 at 21.
    assert_eq!(row(&sandbox, "LATE", &["dormant_since"]), "2026-08-10");
    assert_eq!(row(&sandbox, "EARLY", &["dormant_since"]), "2026-08-05");

    // Four silent days give no odds. After five, 2 of 12 had gone. After nine, only 3 silences compare.
    assert_eq!(row(sandbox.on("2026-08-08"), "LATE", &["status", "chance_gone"]), "active null");
    assert_eq!(row(sandbox.on("2026-08-09"), "LATE", &["status", "chance_gone"]), format!("active {}", 2.0 / 12.0));
    assert_eq!(
        row(&sandbox, "EARLY", &["reason"]),
        "Last queried on 31 Jul 2026, then silent for 6 days up to 6 Aug, the last day reported in full. \
         Usually queries every day, so a silence of 5 days is unusual. \
         Of 12 silences like this among your consumers, 10 ended in a return."
    );
    sandbox.run(&["report", "--consumer", "EARLY", "--out", "page.html"]).ok();
    let page = sandbox.read("page.html");
    assert!(page.contains("31 Jul") && !page.contains("silen"), "{page}");

    assert_eq!(row(sandbox.on("2026-08-13"), "LATE", &["status", "chance_gone"]), "dormant null");
    sandbox.run(&["explain", "LATE"]).ok().says("past silences of such consumers set the limit at 9 days");
    sandbox.run(&["report", "--consumer", "LATE", "--out", "page.html"]).ok();
    assert!(!sandbox.read("page.html").contains("silences"));
}

#[test]
fn an_outage_teaches_no_patience() {
    let job = |number| without(daily("2026-01-01", LAST, &format!("P{number}")), ("2026-03-10", "2026-03-17"));
    let sandbox = importing("", &[(0..12).flat_map(job).collect(), daily("2026-04-01", "2026-09-01", "LATE")]);
    assert_eq!(row(&sandbox, "LATE", &["dormant_since", "chance_gone"]), "2026-09-06 null");
}

#[test]
fn backtest_sets_patience_beside_fixed_limits() {
    let sandbox = importing("", &[with_past_silences()]);
    let result = backtest(&sandbox, "2026-02-01");
    let rows = result["trade_off"].as_array().unwrap();
    // Without evidence the four patiences give limits of 5, 5, 9 and 16 days. LATE's are 5, 9, 9 and 21.
    assert_eq!(
        pick(rows, &["patience", "fixed_days", "in_use", "alerts", "came_back", "mean_delay_days"]),
        [
            "3 null false 14 10 5.0",
            "10 null true 14 10 6.0",
            "30 null false 5 1 9.0",
            "100 null false 5 1 17.25",
            "null 7 false 14 10 7.0",
            "null 14 false 5 1 14.0",
            "null 30 false 4 0 30.0",
            "null 60 false 4 0 60.0",
        ]
    );
    sandbox.write("sharepulse.toml", "dormancy.fixed_days = 8");
    let text = sandbox.run(&["backtest"]).ok().says("would have sent 5 alerts").stdout;
    let in_use = text.lines().find(|line| line.contains("(in use)")).unwrap();
    assert_eq!(in_use.split_whitespace().collect::<Vec<_>>().join(" "), "fixed_days = 8 (in use) 5 1 8.0");
}
