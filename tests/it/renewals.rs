//! Renewals with their results, and whether a risk came before the lost ones.

use serde_json::{Value, json};

use crate::console::texts;
use crate::contracts::{CONFIG, HEADER};
use crate::support::*;

/// Each customer's id, last query, and value after the renewal of 1 March. Each had 1,000 before it.
const CUSTOMERS: [(&str, &str, u32); 6] = [
    ("gone", "2026-01-10", 0),
    ("sudden", AS_OF, 0),
    ("saved", "2026-01-10", 800),
    ("grown", AS_OF, 1500),
    ("late", AS_OF, 1000),
    ("unlinked", "", 0),
];

fn renewed(config: &str) -> Sandbox {
    let sandbox = Sandbox::new(&format!("{CONFIG}{config}"));
    let (mut roster, mut contracts, mut queries) =
        ("CUSTOMER_ID,CONSUMER_ACCOUNT,CONSUMER_REGION\n".to_owned(), HEADER.to_owned(), Vec::new());
    for (id, last, value) in CUSTOMERS {
        contracts += &format!("{id},2025-03-01,2026-02-28,1000,\n");
        if value > 0 {
            contracts += &format!("{id},2026-03-{},,{value},\n", if id == "late" { "09" } else { "01" });
        }
        roster += &if last.is_empty() { format!("{id},,\n") } else { format!("{id},{id}1,AWS_US_EAST_1\n") };
        queries.extend(
            (!last.is_empty())
                .then(|| daily("2025-10-01", last, &format!("{id}1").to_uppercase()))
                .into_iter()
                .flatten(),
        );
    }
    sandbox.write("roster.csv", roster);
    sandbox.write("contracts.csv", contracts);
    sandbox.import(&[&access_csv(&queries)]).ok();
    sandbox
}

#[test]
fn each_renewal_has_its_result_and_the_replay_says_how_early_it_was_warned_of() {
    let mut sandbox = renewed("");
    sandbox.on("2026-02-01").run(&["note", "saved", "Called", "--outcome", "contacted"]).ok();
    // A daily job is dormant after five silent days, which have settled on 18 January: 42 days before 1 March.
    assert_eq!(
        sandbox
            .on(AS_OF)
            .columns("renewals", &["consumer", "value_after", "result", "warned_days", "contacted", "watched"]),
        [
            "gone 0.0 lost 42 false true",
            "grown 1500.0 expanded null false true",
            "late 1000.0 renewed null false true",
            "saved 800.0 reduced 42 true true",
            "sudden 0.0 lost null false true",
            "unlinked 0.0 lost null false false"
        ]
    );
    let page = Running::start(&sandbox, &["run"]).ready().get("/renewals?show=passed");
    assert_eq!(
        texts(&page, "#score li"),
        [
            "Lost renewals that had a warning: 1 of 2 (50%), with $1,000 of $2,000 (50%).",
            "The median warning came 42 days before the renewal.",
            "Renewed after a warning and a contact: 1 of 1 (100%).",
            "Renewed after a warning and no recorded contact: 0 of 1 (0%).",
            "Renewed without any warning: 2 of 3 (67%).",
            "Lost without a warning: sudden ($1,000, 1 Mar 2026).",
            "This leaves out 1 renewal before which too little use was read, or none is linked."
        ]
    );
}

#[test]
fn backtest_scores_other_settings_and_what_was_told_stays_as_it_was() {
    let hook = Hook::start();
    let webhook = format!("[[alerts.webhooks]]\nurl = '{}'\nformat = 'json'\n", hook.url);
    let mut sandbox = renewed(&webhook);
    sandbox.on("2026-01-25").run(&["notify"]).ok();
    sandbox.write(
        "sharepulse.toml",
        format!("{CONFIG}{webhook}[dormancy]\nfixed_days = 30\n[signals]\noff = ['declining', 'volume_drop']"),
    );
    let backtest: Value = serde_json::from_str(&sandbox.on(AS_OF).run(&["backtest", "--json"]).ok().stdout).unwrap();
    // Thirty silent days have settled on 12 February.
    assert_eq!(backtest["renewals"]["median_warned_days"], json!(17.0));
    assert_eq!(sandbox.columns("renewals", &["consumer", "warned_days"])[0], "gone 35");
}

#[test]
fn a_daemon_shows_the_warning_of_an_alert_that_was_sent_while_it_ran() {
    let hook = Hook::start();
    let sandbox = renewed("[dormancy]\nfixed_days = 30\n[signals]\noff = ['declining', 'volume_drop']");
    let daemon = Running::start(&sandbox, &["run"]).ready();
    let median = || texts(&daemon.get("/renewals?show=passed"), "#score li").swap_remove(1);
    assert_eq!(median(), "The median warning came 17 days before the renewal.");

    sandbox.write("alerts.toml", format!("{CONFIG}[[alerts.webhooks]]\nurl = '{}'\nformat = 'json'\n", hook.url));
    sandbox.run(&["--config", "alerts.toml", "--as-of", "2026-01-25", "notify"]).ok();
    eventually("the alert's day", || (median() == "The median warning came 35 days before the renewal.").then_some(()));
}
