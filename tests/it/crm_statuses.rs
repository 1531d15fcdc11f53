//! A CRM's export has prospects, former customers, last year's rows and contracts that were never signed.

use crate::console::texts;
use crate::contracts::CONFIG;
use crate::support::*;

const HEADER: &str = "CUSTOMER_ID,CONSUMER_ACCOUNT,CONSUMER_REGION,ARR";
const ROSTER_CONFIG: &str = "[server]\nlisten = '127.0.0.1:0'\n[roster]\nfile = 'roster.csv'\n";

fn with_usage(config: &str) -> Sandbox {
    let sandbox = Sandbox::importing("", &[&access_csv(&daily("2026-01-01", AS_OF, "A"))]);
    sandbox.write("sharepulse.toml", config);
    sandbox
}

/// The first row is worth 1, the second 2, the third 4 and so on, so a sum says which of them count.
fn roster(headings: &str, cells: &[&str]) -> String {
    let rows = cells.iter().enumerate().map(|(index, cell)| format!("c{index},,,{},{cell}\n", 1 << index));
    format!("{HEADER},{headings}\n{}", rows.collect::<String>())
}

fn closing(sandbox: &Sandbox) -> String {
    sandbox.columns("revenue-bridge", &["closing"]).pop().unwrap()
}

fn segments(sandbox: &Sandbox) -> Vec<String> {
    let mut all = sandbox.columns("consumers", &["consumer", "segment"]);
    all.retain(|line| line.starts_with('c'));
    all
}

#[test]
fn prospects_are_left_out_and_those_who_left_are_former_under_any_usual_heading() {
    let sandbox = with_usage(ROSTER_CONFIG);
    for (headings, cells) in [
        ("Status", ["Active", "Prospect", "Churned - Competitor", "Trial"]),
        ("Status", ["Customer", "Closed Lost", "Not Renewed", ""]),
        ("Type", ["Customer - Direct", "Prospect", "Former Customer", "Customer - Channel"]),
        ("Lifecycle Stage", ["customer", "salesqualifiedlead", "Churned", "evangelist"]),
        ("IS_ACTIVE", ["yes", "Free", "Lost", "Trial"]),
        ("Status,Account Type", ["Active,Customer", ",Prospect", "Churned,Customer", "Active,Partner"]),
        ("Status,Subscription Status", ["Active,active", "Lead,", "Churned,Ended", ",trialing"]),
        ("Deal Stage,Internal", ["Closed Won,no", "Closed Lost,no", "Churned,no", "Closed Won,no"]),
        ("Status,Account Status", ["Green,Active", "Red,Lead", "Red,Lost", "Red,Active"]),
    ] {
        sandbox.write("roster.csv", roster(headings, &cells));
        assert_eq!(segments(&sandbox), ["c0 customer", "c2 former", "c3 customer"], "{cells:?}");
        assert_eq!(closing(&sandbox), "9.0", "{cells:?}");
    }
    sandbox.run(&["doctor"]).says("ok    roster: 3 customers").says("without 1 row of prospects");
    sandbox.run(&["report"]).ok().says("The roster leaves out 1 row of prospects");
}

#[test]
fn a_type_that_is_about_something_else_or_the_same_for_all_changes_nothing() {
    let sandbox = with_usage(ROSTER_CONFIG);
    for cells in [["Bank", "Insurer"], ["Free", "Free"], ["Customer", "Reseller"]] {
        sandbox.write("roster.csv", roster("Type", &cells));
        assert_eq!(closing(&sandbox), "3.0");
        sandbox.run(&["report"]).ok().never_says("count as active");
    }
    sandbox.write("roster.csv", roster("Type", &["Customer", "Prospect"]));
    sandbox.write("sharepulse.toml", format!("{ROSTER_CONFIG}columns.is_active = ''"));
    assert_eq!(closing(&sandbox), "3.0");
}

#[test]
fn an_unknown_status_is_on_every_page_until_the_config_says_what_it_means() {
    let sandbox = with_usage(ROSTER_CONFIG);
    sandbox.write("roster.csv", roster("Status", &["Active", "On hold", "Chruned", "On hold"]));
    let words =
        "count as active, as their status is not known: \"Chruned\" (line 4) and \"On hold\" (line 3 and 1 more)";
    sandbox.run(&["doctor"]).says("warn  roster:").says(words);
    let page = Running::start(&sandbox, &["run"]).ready().get("/revenue");
    assert!(texts(&page, "main").concat().contains(words));

    let named = format!("{ROSTER_CONFIG}columns.is_active = 'Status'\n");
    sandbox.write("sharepulse.toml", &named);
    sandbox.run(&["report"]).exits(1).says("line 3").says("[roster.statuses]");
    sandbox.write("sharepulse.toml", format!("{named}statuses = {{ 'on hold' = 'prospect', Chruned = 'inactive' }}"));
    assert_eq!(segments(&sandbox), ["c0 customer", "c2 former"]);
    sandbox.run(&["doctor"]).says("ok    roster:");
}

#[test]
fn a_row_that_one_column_calls_active_stays_so_until_the_config_decides() {
    let sandbox = with_usage(ROSTER_CONFIG);
    for heading in ["Active", "Subscription Status"] {
        let cells = ["Active,Customer", "Active,Prospect", "Active,Former Customer", "Inactive,Customer"];
        sandbox.write("roster.csv", roster(&format!("{heading},Type"), &cells));
        sandbox.write("sharepulse.toml", ROSTER_CONFIG);
        assert_eq!(closing(&sandbox), "7.0");
        sandbox.run(&["report"]).ok().says("another does not: \"Former Customer\" (line 4) and \"Prospect\" (line 3)");
        let statuses = "statuses = { Prospect = 'prospect', 'Former Customer' = 'active' }";
        sandbox.write("sharepulse.toml", format!("{ROSTER_CONFIG}{statuses}"));
        assert_eq!(closing(&sandbox), "5.0");
        sandbox.run(&["report"]).ok().never_says("count as active");
    }
}

#[test]
fn a_customers_free_account_stays_theirs_and_a_lost_deal_changes_nothing() {
    let sandbox = with_usage(ROSTER_CONFIG);
    let rows = "c,,,900,Paid\nc,A,AWS_US_EAST_1,0,Free\nc,,,50,Closed Lost\nc2,,,70,Churned\nc2,,,,Lead";
    sandbox.write("roster.csv", format!("{HEADER},Type\n{rows}\n"));
    let consumers = sandbox.columns("consumers", &["consumer", "segment", "annual_value", "queries_7d"]);
    assert_eq!(consumers, ["c customer 900.0 7", "c2 former 70.0 0"]);
}

#[test]
fn only_a_prospect_may_leave_is_active_empty() {
    let sandbox = with_usage(ROSTER_CONFIG);
    sandbox.write("roster.csv", roster("Active,Type", &["yes,Customer", ",Prospect", ",Customer"]));
    sandbox.run(&["report"]).exits(1).says("line 4").says("IS_ACTIVE is empty");
}

#[test]
fn your_own_team_and_a_customer_who_negotiates_are_no_prospects() {
    let sandbox = with_usage(ROSTER_CONFIG);
    sandbox.write("roster.csv", roster("Status,Internal", &["Active,no", "Free,yes", "Negotiation,no"]));
    assert_eq!(segments(&sandbox), ["c0 customer", "c1 internal", "c2 customer"]);
}

#[test]
fn the_result_of_a_query_is_stored_without_its_prospects() {
    let standin = Standin::with_example();
    let rows = [("c0", "Customer"), ("c1", "Prospect"), ("c2", "Former Customer")];
    let rows = rows.map(|(id, kind)| format!("SELECT '{id}' AS CUSTOMER_ID, '{kind}' AS TYPE"));
    let sandbox = standin.sandbox(&format!("[roster]\nquery = \"{}\"", rows.join(" UNION ALL ")));
    sandbox.run(&["collect"]).ok();
    assert_eq!(segments(&sandbox), ["c0 customer", "c2 former"]);
}

#[test]
fn a_row_of_a_development_account_or_of_last_year_hides_neither_the_value_nor_the_renewal() {
    let sandbox = with_usage(ROSTER_CONFIG);
    let rows = ["c,DEV,AWS_US_EAST_1,0,2025-04-01", "c,A,AWS_US_EAST_1,900,2026-04-01"];
    for [first, second] in [rows, [rows[1], rows[0]]] {
        sandbox.write("roster.csv", format!("{HEADER},RENEWAL\n{first}\n{second}\n"));
        assert_eq!(sandbox.columns("consumers", &["annual_value", "renewal_date"]), ["900.0 2026-04-01"]);
    }
    sandbox.write("roster.csv", format!("{HEADER},RENEWAL\n{}\nc,DEV,AWS_US_EAST_1,0,2099-12-31\n", rows[1]));
    assert_eq!(sandbox.columns("consumers", &["renewal_date"]), ["2026-04-01"]);
}

#[test]
fn values_that_are_not_used_are_a_warning_of_the_report_and_of_doctor() {
    let sandbox = with_usage(ROSTER_CONFIG);
    sandbox.write("roster.csv", format!("{HEADER}\nc,A,AWS_US_EAST_1,120k\n"));
    assert!(sandbox.run(&["--quiet", "report"]).ok().stdout.contains("no annual value is known: line 2"));
    sandbox.run(&["doctor"]).says("warn  roster:").says("ignores \"ARR\"");
}

#[test]
fn a_contract_counts_only_if_it_came_into_force_and_one_that_was_cancelled_needs_its_last_day() {
    let sandbox = with_usage(CONFIG);
    sandbox.write("roster.csv", "CUSTOMER_ID\nc\n");
    let write = |last: &str| {
        let rows = "c,2026-01-01,,1,Activated\nc,2026-01-01,,2,Draft\nc,2026-01-01,,4,Closed Lost\n\
            c,2026-01-01,2026-02-10,8,Terminated\nc,2190-01-01,,16,Cancelled\n";
        sandbox.write("contracts.csv", format!("CUSTOMER_ID,START_DATE,END_DATE,ANNUAL_VALUE,Status\n{rows}{last}"));
    };
    write("");
    assert_eq!(sandbox.columns("contracts", &["annual_value"]).len(), 2);
    assert_eq!(sandbox.columns("revenue-bridge", &["month", "closing"]), ["2026-01 9.0", "2026-02 1.0", "2026-03 1.0"]);
    sandbox.run(&["doctor"]).says("without 3 rows that never came into force");

    write("c,2026-01-01,,32,Cancelled\n");
    sandbox.run(&["report"]).exits(1).says("line 7").says("its last day is not known");
    sandbox.write("sharepulse.toml", format!("{CONFIG}statuses.Cancelled = 'active'"));
    assert_eq!(closing(&sandbox), "33.0");

    write("c,2026-01-01,,32,Disputed\n");
    sandbox.run(&["report"]).ok().says("list of contracts count as active");
    write("c,2026-01-01,,32,Active\n");
    sandbox.run(&["report"]).ok().says("starts on the same day as another of its customer, and both count: line 5.");
    sandbox.run(&["forget", "c"]).ok().says("the list of contracts, ").says("the roster, ");
}
