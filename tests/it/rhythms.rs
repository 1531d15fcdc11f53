//! What comes back every month or quarter is no alarm, and nor is a break that many teams share.

use chrono::{Datelike, NaiveDate, TimeDelta, Weekday};
use serde_json::Value;

use crate::support::*;

fn day(text: &str) -> NaiveDate {
    text.parse().unwrap()
}

fn is_weekday(day: NaiveDate) -> bool {
    day.weekday().number_from_monday() <= 5
}

fn is_last_day(day: NaiveDate) -> bool {
    day.day() == u32::from(day.num_days_in_month())
}

fn is_last_weekday(day: NaiveDate) -> bool {
    is_weekday(day) && day.iter_days().skip(1).find(|next| is_weekday(*next)).unwrap().month() != day.month()
}

/// A group's name, and its credits on each day. It has no row on a day without any.
type Group<'a> = (&'a str, &'a dyn Fn(NaiveDate) -> u32);

fn refreshes(first: &str, last: &str, listing: &str, groups: &[Group<'_>]) -> Vec<[String; 6]> {
    let row = |(day, (group, credits)): (NaiveDate, &Group<'_>)| {
        let cells =
            ["AWS_US_EAST_1", &day.to_string(), group, "0", &credits(day).to_string(), &format!("[\"{listing}\"]")];
        (credits(day) > 0).then(|| cells.map(str::to_owned))
    };
    days(first, last).flat_map(|day| groups.iter().map(move |group| (day, group))).filter_map(row).collect()
}

fn refreshes_csv(rows: &[[String; 6]]) -> String {
    refresh_csv(&rows.iter().map(|row| row.each_ref().map(String::as_str)).collect::<Vec<_>>())
}

/// Refreshes from 1 March 2025 to `today`.
fn refreshed(today: &str, groups: &[Group<'_>]) -> Sandbox {
    let mut sandbox = Sandbox::new(&format!("{PRICING}[cost]\nbudget = 300"));
    sandbox.on(today).import(&[&refreshes_csv(&refreshes("2025-03-01", today, "L1", groups))]).ok();
    sandbox
}

fn spikes(sandbox: &Sandbox) -> Vec<String> {
    sandbox.columns("cost-events", &["date", "cost"])
}

fn forecast_credits(sandbox: &Sandbox) -> f64 {
    sandbox.table("regions")[0]["forecast_credits"].as_f64().unwrap()
}

#[test]
fn a_refresh_at_each_months_end_is_no_spike_and_can_pass_the_budget() {
    let sandbox = refreshed("2026-05-20", &[("G", &|day| if is_last_day(day) { 100 } else { 2 })]);
    assert_eq!(spikes(&sandbox), [""; 0]);
    // 30 days of 2 credits and one of 100, at 3 a credit.
    assert_eq!(sandbox.columns("budgets", &["forecast", "standing"]), ["480.0 forecast_over"]);
}

#[test]
fn a_run_on_any_ordinary_schedule_is_expected_once_for_each_time_that_it_is_due() {
    type IsDue = fn(NaiveDate) -> bool;
    // Each with its runs in May 2026, which begins on a Friday and ends on a Sunday.
    let schedules: [(&str, IsDue, u32); 11] = [
        ("the 1st", |day| day.day() == 1, 1),
        ("the 15th", |day| day.day() == 15, 1),
        ("the 1st and the 15th", |day| day.day() == 1 || day.day() == 15, 2),
        ("the last three days", |day| (day + TimeDelta::days(3)).month() != day.month(), 3),
        ("the last weekday", is_last_weekday, 1),
        (
            "the first weekday",
            |day| is_weekday(day) && (day.day() == 1 || day.day() <= 3 && day.weekday() == Weekday::Mon),
            1,
        ),
        ("the first Monday", |day| day.weekday() == Weekday::Mon && day.day() <= 7, 1),
        (
            "the last Friday",
            |day| day.weekday() == Weekday::Fri && (day + TimeDelta::days(7)).month() != day.month(),
            1,
        ),
        ("a quarter that is due", |day| day.month() % 3 == 2 && day.day() == 20, 1),
        ("a quarter that is not", |day| day.month() % 3 == 0 && is_last_day(day), 0),
        ("every two weeks", |day| (day - self::day("2026-05-02")).num_days() % 14 == 0, 3),
    ];
    for (name, is_due, runs) in schedules {
        let mut sandbox = refreshed("2026-06-02", &[("G", &|day| if is_due(day) { 100 } else { 2 })]);
        for today in ["2026-05-05", "2026-05-19", "2026-06-02"] {
            assert_eq!(spikes(sandbox.on(today)), [""; 0], "{name} on {today}");
            assert_eq!(forecast_credits(&sandbox), f64::from(62 + 98 * runs), "{name} on {today}");
        }
    }
}

#[test]
fn a_group_that_runs_only_on_a_schedule_is_expected_too() {
    let quarterly = |day: NaiveDate| if day.month() % 3 == 2 && is_last_day(day) { 100 } else { 0 };
    let sandbox = refreshed("2026-05-20", &[("G", &|_| 2), ("FULL", &quarterly)]);
    assert_eq!((spikes(&sandbox), forecast_credits(&sandbox)), (vec![], 162.0));
    let mut alone = Sandbox::new(PRICING);
    let rows = refreshes("2025-03-01", "2026-05-20", "L1", &[("FULL", &quarterly)]);
    alone.on("2026-05-20").import(&[&refreshes_csv(&rows)]).ok();
    assert_eq!((spikes(&alone), forecast_credits(&alone)), (vec![], 100.0));
}

#[test]
fn a_monthly_run_that_is_larger_in_each_quarter_is_expected_at_both_sizes() {
    let credits = |day: NaiveDate| match (day.day(), day.month() % 3) {
        (25, 2) => 400,
        (25, _) => 100,
        _ => 2,
    };
    let sandbox = refreshed("2026-05-20", &[("G", &credits)]);
    assert_eq!((spikes(&sandbox), forecast_credits(&sandbox)), (vec![], 460.0));
}

#[test]
fn a_run_that_is_far_larger_or_off_its_schedule_is_a_spike() {
    for ordinary in [2, 0] {
        let credits = |day: NaiveDate| match (day.month(), day.day()) {
            (4, 30) if day.year() == 2026 => 400,
            (5, 10) if day.year() == 2026 && ordinary > 0 => 100,
            _ if is_last_day(day) => 100,
            _ => ordinary,
        };
        let sandbox = refreshed("2026-05-20", &[("G", &credits)]);
        let costs = sandbox.table("cost-events");
        let costs = costs.iter().map(|row| (row["date"].as_str().unwrap(), row["cost"].as_f64().unwrap().round()));
        // The excess is over the usual run, and not over an ordinary day.
        let expected = [("2026-05-10", 3.0 * 98.0), ("2026-04-30", 3.0 * 300.0)];
        assert_eq!(costs.collect::<Vec<_>>(), expected[usize::from(ordinary == 0)..]);
        assert_eq!(forecast_credits(&sandbox), if ordinary > 0 { 29.0 * 2.0 + 200.0 } else { 100.0 });
    }
}

#[test]
fn a_run_that_has_stopped_is_not_forecast_but_one_missed_long_ago_is() {
    let without = |first: &'static str, last: &'static str| {
        let credits = |date| if is_last_day(date) && !(day(first)..=day(last)).contains(&date) { 100 } else { 2 };
        let sandbox = refreshed("2026-05-20", &[("G", &credits)]);
        (spikes(&sandbox), forecast_credits(&sandbox))
    };
    assert_eq!(without("2026-04-01", "2026-05-20"), (vec![], 62.0));
    assert_eq!(without("2026-02-01", "2026-02-28"), (vec![], 160.0));
}

fn alerts(queries: &[Query], today: &str, since: &str) -> (Vec<String>, u64) {
    let mut sandbox = Sandbox::new("");
    let so_far: Vec<_> = queries.iter().filter(|query| query.date.as_str() <= today).cloned().collect();
    sandbox.on(today).import(&[&access_csv(&so_far)]).ok();
    let result: Value =
        serde_json::from_str(&sandbox.run(&["backtest", "--json", "--since", since]).ok().stdout).unwrap();
    let lines = pick(result["alerts"].as_array().unwrap(), &["consumer", "date", "kind"]);
    (
        lines.iter().map(|line| line.rsplit('.').next().unwrap().to_owned()).collect(),
        result["incidents"].as_u64().unwrap(),
    )
}

/// So many queries on each day from 1 October 2024 to 20 May 2026.
fn querying(locator: &str, count: impl Fn(NaiveDate) -> u32) -> Vec<Query> {
    let of_day = |day| (0..count(day)).map(move |index| query(day, locator).token(&format!("{locator}-{day}-{index}")));
    days("2024-10-01", "2026-05-20").flat_map(of_day).collect()
}

#[test]
fn a_busy_month_in_each_quarter_raises_nothing() {
    let phases = (0..3).flat_map(|phase| {
        let is_busy = move |day: NaiveDate| day.month() % 3 == phase;
        let heavier = querying(&format!("HEAVIER{phase}"), |day| if is_busy(day) { 10 } else { 1 });
        let oftener = querying(&format!("OFTENER{phase}"), |day| u32::from(!is_busy(day) || day.ordinal() % 4 == 0));
        [heavier, oftener].concat()
    });
    assert_eq!(alerts(&phases.collect::<Vec<_>>(), "2026-05-20", "2025-08-01"), (vec![], 0));
}

#[test]
fn a_seasonal_customer_who_falls_is_told_with_the_figures_of_that_time() {
    let count =
        |date: NaiveDate| (if date.month() % 3 == 1 { 50 } else { 10 }) / if date < day("2026-02-09") { 1 } else { 10 };
    let queries = querying("AA1", count);
    // The 18 days from 8 February are low enough, though their first is not. The last settles on the 28th.
    assert_eq!(alerts(&queries, "2026-05-20", "2025-08-01").0, ["AA1 2026-02-28 volume_drop"]);
    let mut sandbox = Sandbox::new("");
    sandbox.on("2026-05-20").import(&[&access_csv(&queries)]).ok();
    let reason = "Queries are down 90% since 9 Feb 2026, from about 70 a week to about 7. \
        That allows for their busy and quiet times in each quarter.";
    assert_eq!(sandbox.on("2026-03-10").columns("signals", &["reason"]), [reason]);
}

/// L1 and L2 are refreshed to the east all year. AA1 reads L1 there around the end of the year's first three quarters.
fn with_a_quarterly_reader(config: &str, others: Vec<Query>) -> Sandbox {
    let visits = [("2026-03-30", "2026-04-02"), ("2026-06-29", "2026-07-02"), ("2026-09-29", "2026-10-02")];
    let visits = visits.into_iter().flat_map(|(first, last)| daily(first, last, "AA1"));
    let at_home = moved_to(daily("2026-01-01", "2027-02-01", "HOME1"), "L2", "AWS_US_WEST_2");
    let refreshed = |listing| refreshes("2026-01-01", "2027-02-01", listing, &[(listing, &|_| 2)]);
    let files = [
        access_csv(&visits.chain(at_home).chain(others).collect::<Vec<_>>()),
        refreshes_csv(&[refreshed("L1"), refreshed("L2")].concat()),
    ];
    let mut sandbox = Sandbox::new(&format!("{config}\n{PRICING}"));
    sandbox
        .write("roster.csv", "CUSTOMER_ID,CONSUMER_ACCOUNT,CONSUMER_REGION,IS_ACTIVE\nacme,AA1,AWS_US_EAST_1,false\n");
    sandbox.on("2027-02-01").import(&[&files[0], &files[1]]).ok();
    sandbox.on("2026-12-28");
    sandbox
}

#[test]
fn a_region_is_not_idle_until_its_quarterly_reader_has_missed_a_visit() {
    let mut sandbox = with_a_quarterly_reader("", vec![]);
    assert_eq!(sandbox.columns("regions", &["idle"]), ["false"]);
    // Nobody there has ever read L2.
    assert_eq!(sandbox.columns("savings", &["kind", "product"]), ["idle_product L2"]);
    let lines = ["L1 PUBLIC.AWS_US_EAST_1.AA1 168.0", "L2 idle 168.0"];
    assert_eq!(sandbox.columns("consumer-cost", &["product", "consumer", "cost"]), lines);
    // They paused for 87 and 88 days. With 14 days of grace, the last is 12 January, which settles on the 15th.
    assert_eq!(sandbox.on("2027-01-15").columns("regions", &["idle"]), ["false"]);
    assert_eq!(sandbox.on("2027-01-16").columns("savings", &["kind"]), ["idle_region"]);
}

#[test]
fn a_product_is_judged_by_its_own_rhythm_though_its_reader_uses_another_daily() {
    let daily_use = moved_to(daily("2026-01-01", "2027-02-01", "AA1"), "L2", "AWS_US_EAST_1");
    let mut sandbox = with_a_quarterly_reader("", daily_use);
    assert_eq!(sandbox.columns("savings", &["kind", "product"]), [""; 0]);
    assert_eq!(sandbox.on("2027-01-16").columns("savings", &["kind", "product"]), ["idle_product L1"]);
}

#[test]
fn nobody_waits_for_a_quarterly_reader_who_was_offboarded_or_has_uninstalled() {
    assert_eq!(with_a_quarterly_reader("roster.file = 'roster.csv'", vec![]).columns("regions", &["idle"]), ["true"]);
    let sandbox = with_a_quarterly_reader("", vec![]);
    let header = "EVENT_DATE,EVENT_TYPE,SNOWFLAKE_REGION,LISTING_GLOBAL_NAME,CONSUMER_ACCOUNT_LOCATOR";
    sandbox.import(&[&format!("{header}\n2026-10-20,UNINSTALL,AWS_US_EAST_1,L1,AA1\n")]).ok();
    assert_eq!(sandbox.columns("regions", &["idle"]), ["true"]);
}

const LAST: &str = "2026-12-18";

/// So many consumers from 1 August, who miss Monday 23 November and the days after it until they are `back`.
fn jobs(prefix: &str, count: usize, back: &str) -> Vec<Query> {
    let all = (0..count).flat_map(|number| daily("2026-08-01", LAST, &format!("{prefix}{number}")));
    all.filter(|query| !("2026-11-23"..back).contains(&query.date.as_str())).collect()
}

fn teams(prefix: &str, count: usize, back: &str) -> Vec<Query> {
    jobs(prefix, count, back).into_iter().filter(|query| is_weekday(day(&query.date))).collect()
}

const NEVER_AWAY: &str = "2026-11-23";
const NEVER_BACK: &str = "2027";

fn alerts_of(groups: &[Vec<Query>]) -> (Vec<String>, u64) {
    alerts(&groups.concat(), LAST, "2026-11-16")
}

#[test]
fn a_week_or_two_that_any_large_share_of_the_teams_take_off_raises_nothing() {
    for (away, working, back) in [
        (3, 7, "2026-11-30"),
        (13, 13, "2026-11-30"),
        (13, 13, "2026-12-07"),
        (7, 3, "2026-11-30"),
        (30, 70, "2026-11-30"),
    ] {
        let groups = [teams("A", away, back), teams("T", working, NEVER_AWAY), jobs("J", 3, NEVER_AWAY)];
        assert_eq!(alerts_of(&groups), (vec![], 0), "{away} beside {working}, until {back}");
    }
}

#[test]
fn those_who_do_not_come_back_from_a_shared_break_are_told() {
    let (away, working) = (teams("A", 8, "2026-11-30"), teams("T", 18, NEVER_AWAY));
    // Monday and Tuesday count, and so do 30 November to 2 December, which settles on the 5th.
    assert_eq!(alerts_of(&[away, working, teams("GONE", 1, NEVER_BACK)]).0, ["GONE0 2026-12-05 dormant"]);
    // If none of them does, eight days pass for holidays. The 13th working day is 9 December.
    let told = ["GONE0 2026-12-12 dormant", "GONE1 2026-12-12 dormant", "GONE2 2026-12-12 dormant"];
    assert_eq!(alerts_of(&[teams("T", 7, NEVER_AWAY), teams("GONE", 3, NEVER_BACK)]).0, told);
}

#[test]
fn a_stop_of_one_product_is_no_holiday() {
    let broken = moved_to(teams("B", 8, NEVER_BACK), "L2", "AWS_US_EAST_1");
    let queries = [broken, teams("T", 18, NEVER_AWAY)].concat();
    // Their fifth working day is 27 November, which settles on the 30th.
    assert_eq!(alerts(&queries, "2026-11-30", "2026-11-16"), (vec![], 1));
}
