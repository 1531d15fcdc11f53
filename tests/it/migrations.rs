//! A store of each released format opens whole, and its upgrade survives a kill.

use crate::support::*;

/// tests/stores/format-1-alerts was written by the release of format 1, with the mail server down since 13 March.
pub fn released_store() -> (Sandbox, Inbox) {
    let mut sandbox = Sandbox::new("");
    let inbox = Inbox::start(&sandbox, "plain");
    shell(&sandbox, &format!("cp -R '{}'/* .", project("tests/stores/format-1-alerts").display()));
    sandbox.write("sharepulse.toml", sandbox.read("sharepulse.toml").replace("2525", &inbox.port));
    sandbox.on("2026-03-14");
    (sandbox, inbox)
}

/// Bolt was alerted before the server went down, Acme's alert and the report wait, and Cove is snoozed.
pub fn assert_whole(sandbox: &Sandbox, inbox: &mut Inbox) {
    sandbox.run(&["snooze"]).ok().says("cove\t2026-06-01\tmigrating");
    sandbox.run(&["notify"]).ok();
    let mail = inbox.take();
    let expected =
        ["east@example.com Gone quiet: Acme", "product@example.com Weekly listing report, 4 Mar to 10 Mar 2026"];
    assert_eq!(pick(&mail, &["to", "subject"]), expected);
    assert!(mail[1]["attachments"][0].as_str().unwrap().contains("Acme"));
}

fn format_of(sandbox: &Sandbox, folder: &str) -> i64 {
    let db = rusqlite::Connection::open(sandbox.path(folder).join("manifest.sqlite")).unwrap();
    db.pragma_query_value(None, "user_version", |row| row.get(0)).unwrap()
}

#[test]
fn reading_leaves_an_old_store_as_it_is_and_writing_keeps_a_copy() {
    let (sandbox, mut inbox) = released_store();
    sandbox.run(&["notify", "--dry-run"]).ok().says("would send 2 messages");
    sandbox.run(&["report"]).ok();
    assert_eq!(format_of(&sandbox, "state"), 1);
    assert!(!sandbox.path("state/open-signals.json").exists());
    assert_whole(&sandbox, &mut inbox);
    assert!(format_of(&sandbox, "state") > 1 && format_of(&sandbox, "state/format-1") == 1);
}

#[test]
fn an_old_backup_and_an_old_folder_restore_whole() {
    for source in ["backup.tar", "old"] {
        let (sandbox, mut inbox) = released_store();
        shell(&sandbox, "mv state old");
        sandbox.run(&["restore", source]).ok();
        assert_whole(&sandbox, &mut inbox);
        assert_eq!(format_of(&sandbox, "old"), 1);
    }
}

#[cfg(all(target_os = "linux", target_env = "gnu"))]
#[test]
fn a_kill_at_any_step_of_an_upgrade_loses_nothing() {
    let (sandbox, mut inbox) = released_store();
    shell(&sandbox, "mv state old");
    let write = ["snooze", "dune", "--clear"];
    for step in 1.. {
        shell(&sandbox, "rm -rf state; cp -R old state");
        if crate::machine::under(&format!("kill {step}"), &sandbox, &write).code == Some(0) {
            assert!(step > 10, "the fault struck only {step} times");
            break;
        }
        sandbox.run(&write).ok();
        sandbox.run(&["notify", "--dry-run"]).ok().says("would send 2 messages");
        assert_eq!(format_of(&sandbox, "state/format-1"), 1);
    }
    assert_whole(&sandbox, &mut inbox);
}

/// tests/stores/format-4 was written by the release of format 4, with the mail server down since 3 March. Zephyr was
/// forgotten, and Dune was called Quillon Freight in the report of 2 March.
pub fn store_of_format_4() -> (Sandbox, Inbox) {
    let sandbox = Sandbox::new("");
    let inbox = Inbox::start(&sandbox, "plain");
    shell(&sandbox, &format!("cp -R '{}'/* .", project("tests/stores/format-4").display()));
    sandbox.write("sharepulse.toml", sandbox.read("sharepulse.toml").replace("2525", &inbox.port));
    (sandbox, inbox)
}

#[test]
fn a_store_and_a_backup_of_format_4_open_whole_and_alert_nobody_again() {
    for restore in [false, true] {
        let (mut sandbox, mut inbox) = store_of_format_4();
        if restore {
            shell(&sandbox, "rm -r state");
            sandbox.run(&["restore", "backup.tar"]).ok();
        }
        sandbox.run(&["notify"]).ok();
        assert_eq!(pick(&inbox.take(), &["to", "subject"]), ["east@example.com Gone quiet: Acme"]);
        assert_eq!(sandbox.run(&["snooze"]).ok().stdout, "cove\t2026-06-01\tmigrating\n");
        let notes = ["bolt Left a message 2026-03-20", "elm Referred by [forgotten] and by Quillon Freight null"];
        assert_eq!(sandbox.columns("notes", &["consumer", "text", "follow_up"]), notes);
        assert_eq!(sandbox.columns("provider-cost", &["provider", "credits_28d"]), ["us 28.0", "eu 56.0"]);
        // Zephyr's 75 days are gone from the 461.
        assert_eq!(sandbox.table("daily-usage").len(), 386);
        sandbox.import_with(&[&access_csv(&[query(AS_OF, "ZZ1"), query(AS_OF, "FF1")])], &["--provider", "us"]).ok();
        assert_eq!(sandbox.table("daily-usage").len(), 386);
        sandbox.run(&["backup", "backup.tar"]).ok();

        let both = [query("2026-03-20", "FF1"), query("2026-03-17", "FF1")];
        sandbox.on("2026-03-20").import_with(&[&access_csv(&both)], &["--provider", "us"]).ok();
        sandbox.run(&["notify", "--dry-run"]).ok().says("Left a message");
    }
}

/// The release of format 4 took 311 queries and 75 credits as `us`, and those since February again as `america`.
#[test]
fn a_store_that_holds_its_facts_twice_counts_them_once_and_can_be_joined() {
    let sandbox = Sandbox::new("");
    shell(&sandbox, &format!("cp -R '{}'/* .", project("tests/stores/format-4-doubled").display()));
    assert_eq!(crate::providers::totals(&sandbox), (311, 75.0));
    sandbox.run(&["provider", "rename", "us", "america"]).ok().says("undoes this");
    assert_eq!(crate::providers::totals(&sandbox), (311, 75.0));
    sandbox.run(&["export", "daily-usage"]).ok().never_says("warning");
}
