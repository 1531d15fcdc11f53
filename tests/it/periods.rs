//! Months and quarters, their workbook and their mail, and the filters of `export`. The data is that of `margin`.

use serde_json::Value;

use crate::margin::imported;
use crate::support::*;

/// Each row of a sheet as a line, with each cell's type before it: `s` for text, `n` for a number and `d` for a date.
pub fn sheets(sandbox: &Sandbox, file: &str) -> impl Fn(&str) -> Vec<String> + use<> {
    let book: Value =
        serde_json::from_str(&Output::of(python("tests/tools/workbook.py").arg(sandbox.path(file))).ok().stdout)
            .unwrap();
    let line = |row: &Value| {
        row.as_array()
            .unwrap()
            .iter()
            .map(|cell| cell.as_str().unwrap().trim_end_matches(" 00:00:00"))
            .collect::<Vec<_>>()
            .join("|")
    };
    move |name| book[name].as_array().unwrap().iter().skip(1).map(line).collect()
}

#[test]
fn a_month_is_set_against_the_one_before_in_a_page_and_a_workbook() {
    let sandbox = imported(PRICING);
    sandbox
        .run(&["report", "--period", "2026-02"])
        .ok()
        .says("4 consumers queried in February 2026.")
        .says("2 of them had no query in January 2026: 1 new, and 1 back after a pause.")
        .says("Of the 3 who queried in January 2026, 1 had no query, which is a retention of 67% by use.")
        .says("Revenue did not cover the cost of AZURE_WESTEUROPE and GCP_US_CENTRAL1.")
        .says("1 customer cost more than they paid.")
        .says("not an accounting margin")
        .says("−$20.00")
        .never_says("Warning");

    sandbox.run(&["report", "--period", "2026-02", "--out", "february.xlsx"]).ok();
    let sheet = sheets(&sandbox, "february.xlsx");
    assert_eq!(
        sheet("Summary")[..9],
        [
            "s First day|d 2026-02-01|d 2026-01-01",
            "s Last day|d 2026-02-28|d 2026-01-31",
            "s Active consumers|n 4|n 3",
            "s Arrived|n 2|n None",
            "s Left|n 1|n None",
            "s Queries|n 42|n 78",
            "s Estimated cost|n 159|n 30",
            "s Revenue|n 1190|n 1108.71",
            // February lacks both storage and the revenue of Elm.
            "s Margin|n None|n 1078.71",
        ]
    );
    assert_eq!(
        sheet("Consumers"),
        [
            "s cove|s Cove|n None|s left|n 0|n 20|d 2025-12-01|d 2026-01-20|n None",
            "s elm|s Elm|n None|s new|n 5|n 0|d 2026-02-01|d 2026-02-05|n None",
            "s bolt|s 007|n None|s returned|n 7|n 0|d 2025-12-01|d 2026-02-07|n 1200",
            "s acme|s =Acme|n None|s stayed|n 28|n 31|d 2025-12-01|d 2026-02-28|n 12000",
            "s dune|s Dune|n None|s stayed|n 2|n 27|d 2026-01-05|d 2026-02-02|n 120",
        ]
    );
    assert_eq!(sheet("Products")[1], "s L1|n 3|n 2|n 2|n 1|n 1|n 0.5|n 51|n 40");
    assert_eq!(sheet("Cohorts")[1..], ["s L1|s 2026-02|n 1|n 1|n 1|n 0", "s L2|s 2026-01|n 1|n 1|n 1|n 1"]);
    assert_eq!(
        sheet("Objects"),
        [
            "s L1|s S.ORDERS|n 2|n 35|n 1|d 2026-02-28",
            "s L1|s S.ITEMS|n 1|n 5|n 0|d 2026-02-05",
            "s L1|s S.LEGACY|n 0|n 0|n 1|d 2026-01-20"
        ]
    );
}

#[test]
fn a_period_that_is_unsettled_or_partly_unread_says_so_and_one_without_data_is_an_error() {
    let sandbox = imported(PRICING);
    sandbox
        .run(&["report", "--period", "2026-Q1"])
        .ok()
        .says("Q1 2026 has not settled: usage and cost figures stop on 13 Mar 2026")
        .says("Usage was not read on 61 days of Q4 2025")
        // Each counts once, however many of its months they were active in.
        .says("5 consumers queried in Q1 2026 so far.")
        .never_says("▲");
    sandbox.run(&["report", "--period", "2025-12"]).ok().says("Not known for November 2025").never_says("had no query");
    sandbox.run(&["report", "--period", "2026-04"]).exits(1).says("the settled days are 2025-12-01 to 2026-03-13");
    sandbox.run(&["report", "--period", "2026-Q5"]).exits(2).says("such as 2026-Q4");
}

#[test]
fn the_console_shows_each_period_and_gives_its_workbook() {
    let sandbox = imported(&format!("{PRICING}[server]\nlisten = '127.0.0.1:0'"));
    let daemon = Running::start(&sandbox, &["run"]).ready();
    assert!(daemon.get("/periods").contains(">4</a> consumers queried in February 2026."));
    assert!(daemon.get("/periods?period=2026-02").contains(r#"href="./consumers/elm""#));
    assert!(daemon.get("/cost?month=2026-02").contains("Customers who cost more than they pay"));
    sandbox.write("q1.xlsx", daemon.request("/periods/2026-Q1.xlsx").send().unwrap().bytes().unwrap());
    // January's 10 credits, and February's 53.
    assert_eq!(sheets(&sandbox, "q1.xlsx")("Summary")[6], "s Estimated cost|n 189|n 3");
    assert_eq!(
        ["/periods/2024-01", "/periods/2026-02.pdf", "/periods/soon"].map(|path| daemon.status(path)),
        [404, 404, 400]
    );
}

#[test]
fn last_months_report_is_mailed_once_on_its_schedule() {
    let sandbox = imported(PRICING);
    let mut inbox = Inbox::start(&sandbox, "plain");
    let mail = format!(
        "[email]\nsmtp = 'smtp://127.0.0.1:{}'\nfrom = 'pulse@example.com'\n[alerts]\ncost_to = ['finops@example.com']\n",
        inbox.port
    );
    let config = sandbox.read("sharepulse.toml") + &mail;
    let mut monthly = || {
        sandbox.run(&["run", "--once"]).ok();
        inbox
            .take()
            .into_iter()
            .filter(|mail| mail["subject"] == "Listing report for February 2026")
            .collect::<Vec<_>>()
    };
    sandbox.write("sharepulse.toml", &config);
    assert_eq!(monthly().len(), 0);
    sandbox.write("sharepulse.toml", config + "[schedule]\nmonth_report = '* * * * *'");
    let sent = monthly();
    assert_eq!(pick(&sent, &["to"]), ["finops@example.com"]);
    assert!(sent[0]["attachments"][0].as_str().unwrap().contains("Does each region pay for itself?"));
    assert_eq!(monthly().len(), 0);
    sandbox.run(&["report", "--period", "2026-02", "--send"]).ok().says("nothing was sent");
}

#[test]
fn export_and_the_daemon_filter_alike() {
    let sandbox = imported(&format!("{PRICING}[server]\nlisten = '127.0.0.1:0'"));
    let daemon = Running::start(&sandbox, &["run"]).ready();
    let args = [
        "--from",
        "2026-02-05",
        "--to",
        "2026-02-06",
        "--where",
        "Consumer=ELM",
        "--where",
        "consumer=bolt",
        "--where",
        "queries=1.0",
    ];
    let filtered = sandbox.run(&[&["export", "daily-usage"], &args[..]].concat()).ok().stdout;
    assert_eq!(
        filtered,
        "date,consumer,queries,provisional\n2026-02-05,bolt,1,false\n2026-02-05,elm,1,false\n2026-02-06,bolt,1,false\n"
    );
    assert_eq!(
        daemon.get("/export/daily-usage.csv?from=2026-02-05&to=2026-02-06&Consumer=ELM&consumer=bolt&queries=1.0"),
        filtered
    );
    assert_eq!(sandbox.run(&["export", "consumers", "--where", "annual_value="]).ok().stdout.lines().count(), 3);
    assert_eq!(
        sandbox
            .run(&["export", "region-margin", "--from", "2026-02-28", "--to", "2026-02-28"])
            .ok()
            .stdout
            .lines()
            .count(),
        5
    );
    let exported = |args: &[&str]| sandbox.run(&[&["export"], args].concat()).ok().stdout;
    assert!(exported(&["margin", "--from", AS_OF]).contains("\n2026-03,acme,"));
    assert!(exported(&["daily-usage", "--where", "date=2026-2-5"]).contains("\n2026-02-05,elm,"));
    for (args, why) in [
        (&["consumers", "--where", "colour=red"][..], "has no column \"colour\""),
        (&["daily-usage", "--where", "queries=many"], "queries is a number"),
        (&["consumers", "--where", "status"], "such as status=dormant"),
        (&["consumers", "--from", "2026-02-01"], "as of one day"),
        (&["daily-usage", "--from", "2026-02-02", "--to", "2026-02-01"], "which is earlier"),
    ] {
        assert_eq!(sandbox.run(&[&["export"], args].concat()).exits(2).says(why).stdout, "");
    }
    assert_eq!(daemon.status("/export/consumers.json?colour=red"), 400);
}

#[test]
fn nobody_is_called_new_against_a_month_of_which_history_has_only_the_end() {
    let queries = [daily("2026-01-31", AS_OF, "A"), daily("2026-02-02", AS_OF, "B"), daily("2026-03-02", AS_OF, "C")];
    let sandbox = Sandbox::importing("", &[&access_csv(&queries.concat())]);
    let february = sandbox.run(&["report", "--period", "2026-02"]).ok();
    february.says("2 consumers queried in February 2026.").never_says("1 new").never_says("a retention of");
    sandbox.run(&["report", "--period", "2026-03"]).ok().says("1 new").says("a retention of 100%");
}
