//! A note from the shell takes the signals that the store has kept, and only while they are today's.

use crate::support::*;

const KEPT: &str = "state/open-signals.json";

fn roster(terms: &str) -> String {
    format!("CUSTOMER_ID,NAME,CONSUMER_ACCOUNT,CONSUMER_REGION,RENEWAL_DATE\nacme,Acme,A,AWS_US_EAST_1,{terms}\n")
}

/// Acme has been silent since 20 February. B queries every day, and is not on the roster.
fn with_silent_customer() -> Sandbox {
    let queries = [daily("2025-12-01", "2026-02-20", "A"), daily("2025-12-01", AS_OF, "B")].concat();
    Sandbox::with_roster("", &roster(""), &[&access_csv(&queries)])
}

/// The kinds that a new note names.
fn noted(sandbox: &Sandbox, consumer: &str) -> String {
    let text = format!("Note {}", sandbox.table("notes").len());
    sandbox.run(&["note", consumer, &text]).ok();
    let note = sandbox.table("notes").into_iter().find(|note| note["text"] == text).unwrap();
    note["signals"].as_str().unwrap_or_default().to_owned()
}

/// No analysis finds that Acme has cancelled, so a note that says so was given the kept signals.
fn falsify(sandbox: &Sandbox) {
    sandbox.write(KEPT, sandbox.read(KEPT).replace(r#""dormant""#, r#""cancelled""#));
}

#[test]
fn a_note_or_a_daemon_keeps_them_for_the_next_note() {
    let sandbox = with_silent_customer();
    assert_eq!(noted(&sandbox, "Acme"), "dormant");
    falsify(&sandbox);
    sandbox.run(&["snooze", "acme", "--until", "2026-04-01", "--reason", "Away"]).ok();
    assert_eq!(
        ["acme", "ACME", "A", "B"].map(|name| noted(&sandbox, name)),
        ["cancelled", "cancelled", "cancelled", ""]
    );
    sandbox.run(&["note", "Acm", "Called"]).exits(2).says("there is acme (Acme)");

    sandbox.write(KEPT, "[{");
    assert_eq!(noted(&sandbox, "acme"), "dormant");

    std::fs::remove_file(sandbox.path(KEPT)).unwrap();
    sandbox.run(&["run", "--once"]).ok();
    falsify(&sandbox);
    assert_eq!(noted(&sandbox, "acme"), "cancelled");
}

#[test]
fn any_command_that_has_judged_everyone_keeps_them() {
    let hook = Hook::start();
    let sandbox = with_silent_customer();
    let webhook = format!("[[alerts.webhooks]]\nurl = '{}'\nformat = 'json'", hook.url);
    sandbox.write("sharepulse.toml", format!("roster.file = 'roster.csv'\n{webhook}"));
    for command in [&["report"][..], &["explain", "B"], &["export", "signals"], &["notify"]] {
        sandbox.run(command).ok();
        falsify(&sandbox);
        // A look back finds others, which must not take their place.
        sandbox.run(&["--as-of", "2026-02-01", "report"]).ok();
        assert_eq!(noted(&sandbox, "acme"), "cancelled", "{command:?}");
        std::fs::remove_file(sandbox.path(KEPT)).unwrap();
    }
    sandbox.run(&["notify", "--dry-run"]).ok();
    assert!(!sandbox.path(KEPT).exists());
}

#[test]
fn a_report_does_not_wait_to_keep_them() {
    let sandbox = with_silent_customer();
    let lock = std::fs::File::create(sandbox.path("state/cache.lock")).unwrap();
    lock.lock().unwrap();
    sandbox.run(&["report"]).ok().never_says("waiting for");
    assert!(!sandbox.path(KEPT).exists());
}

#[test]
fn they_are_found_again_after_any_change_that_bears_on_them() {
    type Change = fn(&mut Sandbox);
    let changes: [(Change, &str); 5] = [
        (
            |sandbox| {
                drop(
                    sandbox
                        .import(&[&access_csv(&["A", "B"].map(|who| daily("2026-02-21", AS_OF, who)).concat())])
                        .ok(),
                )
            },
            "",
        ),
        (|sandbox| drop(sandbox.run(&["link", "B", "acme"]).ok()), "account_stopped"),
        (|sandbox| drop(sandbox.write("roster.csv", roster("2026-04-15"))), "dormant, renewal_due"),
        (
            |sandbox| drop(sandbox.write("sharepulse.toml", "roster.file = 'roster.csv'\ndormancy.fixed_days = 60")),
            "declining",
        ),
        (|sandbox| _ = sandbox.on("2026-02-21"), ""),
    ];
    for (change, kinds) in changes {
        let mut sandbox = with_silent_customer();
        assert_eq!(noted(&sandbox, "acme"), "dormant");
        falsify(&sandbox);
        change(&mut sandbox);
        assert_eq!(noted(&sandbox, "acme"), kinds);
    }
}

#[test]
fn forget_removes_them() {
    let sandbox = with_silent_customer();
    noted(&sandbox, "B");
    assert!(sandbox.read(KEPT).contains("acme"));
    sandbox.run(&["forget", "acme", "--yes"]).ok().never_says("open-signals");
    assert!(!sandbox.path(KEPT).exists());
}

#[test]
fn a_roster_that_still_lists_someone_who_was_forgotten_is_no_change_for_each_note() {
    let sandbox = with_silent_customer();
    sandbox.write("roster.csv", roster("") + "bolt,Bolt,B,AWS_US_EAST_1,\n");
    sandbox.run(&["forget", "bolt", "--yes"]).ok();
    sandbox.run(&["run", "--once"]).ok();
    falsify(&sandbox);
    assert_eq!([noted(&sandbox, "acme"), noted(&sandbox, "acme")], ["cancelled"; 2]);
}

#[test]
fn a_roster_that_is_put_back_does_not_bring_back_the_signals_of_a_link_that_it_ended() {
    let sandbox = with_silent_customer();
    sandbox.run(&["link", "B", "acme"]).ok();
    assert_eq!([noted(&sandbox, "acme"), noted(&sandbox, "acme")], ["account_stopped"; 2]);
    sandbox.write("roster.csv", roster("") + "bolt,Bolt,B,AWS_US_EAST_1,\n");
    sandbox.run(&["snooze", "bolt", "--until", "2026-04-01", "--reason", "Away"]).ok();
    sandbox.write("roster.csv", roster(""));
    assert_eq!(noted(&sandbox, "acme"), "dormant");
}

#[test]
fn a_restore_over_a_damaged_manifest_removes_them() {
    let sandbox = with_silent_customer();
    sandbox.run(&["backup", "copy.tar"]).ok();
    noted(&sandbox, "acme");
    falsify(&sandbox);
    sandbox.write("state/manifest.sqlite", "damaged");
    sandbox.run(&["restore", "--replace", "copy.tar"]).ok();
    assert_eq!(noted(&sandbox, "acme"), "dormant");
}
