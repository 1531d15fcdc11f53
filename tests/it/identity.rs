//! Notes, follow-ups, snoozes, links and alerts follow a customer, whatever the roster does to their id.

use serde_json::Value;

use crate::support::*;

const HEADER: &str = "CUSTOMER_ID,NAME,ACCOUNT_IDENTIFIER,OWNER";
const LAST_DAY: &str = "2026-05-30";

fn roster(rows: &[&str]) -> String {
    rows.iter().fold(HEADER.to_owned(), |file, row| format!("{file}\n{row},pat@example.com")) + "\n"
}

/// Acme has been silent since 20 February, which has been told, and there is a note on them. Bolt goes on.
fn told(rows: &[&str], link: bool) -> (Sandbox, Hook) {
    let hook = Hook::start();
    let config = format!("[[alerts.webhooks]]\nurl = '{}'\nformat = 'json'\n", hook.url);
    let usage =
        named_access_csv(&[using(ACME_PROD, "L1", "..2026-02-20", 1), using(BOLT, "L1", &format!("..{LAST_DAY}"), 1)]);
    let mut sandbox = Sandbox::with_roster(&config, &roster(rows), &[&usage]);
    sandbox.on(LAST_DAY).import(&[&usage]).ok();
    sandbox.on(AS_OF);
    if link {
        sandbox.run(&["link", "AA1", "c1"]).ok();
    }
    sandbox.run(&["notify"]).ok();
    assert_eq!(entries(&hook), ["c1 alert dormant"]);
    sandbox.run(&["note", "c1", "Called Acme", "--follow-up", "2026-05-20"]).ok();
    (sandbox, hook)
}

fn entries(hook: &Hook) -> Vec<String> {
    let entries: Vec<Value> = hook.take().iter().flat_map(|post| post["entries"].as_array().unwrap().clone()).collect();
    pick(&entries, &["consumer", "change", "kind"])
}

fn notify(sandbox: &mut Sandbox, hook: &Hook, day: &str, rows: &[&str]) -> Vec<String> {
    sandbox.write("roster.csv", roster(rows));
    sandbox.on(day).run(&["notify"]).ok();
    entries(hook)
}

const BOTH: [&str; 2] = ["c1,Acme,ACME.PROD", "c2,Bolt,BOLTWORKS.MAIN"];

#[test]
fn all_follows_a_new_id_a_merger_and_a_swap() {
    let changes: [(&[&str], &str); 4] = [
        (&["new,Acme Two,ACME.PROD", BOTH[1]], "new"),
        (&["c2,Bolt,ACME.PROD; BOLTWORKS.MAIN"], "c2"),
        (&["both,Both,ACME.PROD; BOLTWORKS.MAIN"], "both"),
        (&["c2,Acme,ACME.PROD", "c1,Bolt,BOLTWORKS.MAIN"], "c2"),
    ];
    for (rows, id) in changes {
        let (mut sandbox, hook) = told(&BOTH, false);
        sandbox.run(&["snooze", "c1", "--until", "2026-07-01", "--reason", "Rebuilding"]).ok();
        sandbox.write("roster.csv", roster(rows));
        // The first time, nothing has recorded the change yet.
        for day in ["2026-03-20", "2026-04-20"] {
            assert_eq!(sandbox.columns("notes", &["consumer"]), [id]);
            assert_eq!(sandbox.run(&["snooze"]).ok().stdout, format!("{id}\t2026-07-01\tRebuilding\n"));
            assert_eq!(notify(&mut sandbox, &hook, day, rows), [""; 0], "{rows:?}");
        }
        sandbox.run(&["snooze", id, "--clear"]).ok().says("no longer snoozed");
        assert_eq!(notify(&mut sandbox, &hook, "2026-05-20", rows), [format!("{id} follow_up null")], "{rows:?}");
    }
}

#[test]
fn a_link_against_the_roster_outlives_a_swap_of_ids() {
    let usage = named_access_csv(&[
        using(ACME_PROD, "L1", "..", 1),
        using(ACME_DEV, "L1", "..", 1),
        using(BOLT, "L1", "..", 1),
    ]);
    let sandbox = Sandbox::with_roster("", &roster(&["c1,Acme,ACME.PROD; ACME.DEV", BOTH[1]]), &[&usage]);
    sandbox.run(&["link", "AA2", "c2"]).ok();
    sandbox.write("roster.csv", roster(&["c2,Acme,ACME.PROD; ACME.DEV", "c1,Bolt,BOLTWORKS.MAIN"]));
    // Each note records the roster, and the first moves the records to their new ids.
    for text in ["First", "Second", "Third"] {
        assert_eq!(sandbox.short("accounts", &["account", "consumer"]), ["AA1 c2", "AA2 c1", "BB1 c1"], "{text}");
        sandbox.run(&["note", "c1", text]).ok();
    }
}

#[test]
fn a_link_that_a_person_made_follows_the_name_through_several_ids() {
    let (mut sandbox, hook) = told(&["c1,Acme,", BOTH[1]], true);
    for (day, id) in [("2026-03-20", "second"), ("2026-03-25", "third"), ("2026-03-30", "c1")] {
        assert_eq!(notify(&mut sandbox, &hook, day, &[&format!("{id},ACME,"), BOTH[1]]), [""; 0]);
        assert_eq!(sandbox.short("accounts", &["account", "consumer"])[0], format!("AA1 {id}"));
        assert_eq!(sandbox.columns("notes", &["consumer"]), [id]);
    }
    let daemon = Running::start(&sandbox, &["run"]).ready();
    assert!(daemon.request("/consumers/second").send().unwrap().url().path().ends_with("/c1"));
}

#[test]
fn a_namesake_who_was_there_all_along_takes_nothing_over() {
    let (mut sandbox, hook) = told(&["c1,Acme,", "twin,Acme,", BOTH[1]], true);
    notify(&mut sandbox, &hook, "2026-03-20", &["twin,Acme,", BOTH[1]]);
    assert_eq!(sandbox.short("notes", &["consumer"]), ["AA1"]);
    assert_eq!(sandbox.short("accounts", &["account", "linked_by"])[0], "AA1 null");
}

#[test]
fn a_spell_off_the_roster_loses_nothing_and_repeats_nothing() {
    for (rows, link) in [(BOTH, false), (["c1,Acme,", BOTH[1]], true)] {
        let (mut sandbox, hook) = told(&rows, link);
        for day in ["2026-03-20", "2026-04-20"] {
            assert_eq!(notify(&mut sandbox, &hook, day, &[BOTH[1]]), [""; 0]);
        }
        sandbox.run(&["note", "AA1", "Off the roster"]).ok();
        assert_eq!(sandbox.short("notes", &["consumer"]), ["AA1", "AA1"]);
        assert_eq!(notify(&mut sandbox, &hook, "2026-05-10", &rows), [""; 0]);
        assert_eq!(sandbox.columns("notes", &["consumer"]), ["c1", "c1"]);
    }
}

#[test]
fn a_merger_by_mistake_can_be_taken_back() {
    let (mut sandbox, hook) = told(&BOTH, false);
    notify(&mut sandbox, &hook, "2026-03-20", &["c2,Bolt,ACME.PROD; BOLTWORKS.MAIN"]);
    notify(&mut sandbox, &hook, "2026-03-21", &BOTH);
    assert_eq!(sandbox.columns("notes", &["consumer"]), ["c1"]);
}

#[test]
fn edits_survive_a_restore_and_a_merge_and_go_with_forget() {
    let rows = ["c1,Acme,", "c2,Bolt,"];
    let (sandbox, _hook) = told(&rows, true);
    let edits = |sandbox: &Sandbox| sandbox.columns("roster-edits", &["customer_id", "change", "state"]);
    sandbox.run(&["backup", "early.tar"]).ok();
    sandbox.run(&["link", "BB1", "c1"]).ok();
    sandbox.run(&["link", "BB1", "--clear"]).ok();
    sandbox.run(&["assign", "c2", "sam@example.com"]).ok();
    let all = ["c1 link in_force", "c1 link undone", "c2 assign in_force"];
    sandbox.run(&["restore", "early.tar", "--replace"]).ok();
    assert_eq!(edits(&sandbox), all);

    let other = Sandbox::new("[roster]\nfile = 'roster.csv'\n");
    other.write("roster.csv", roster(&["k1,Acme,", "k2,Bolt,"]));
    sandbox.run(&["backup", "late.tar"]).ok();
    other.run(&["merge", sandbox.path("late.tar").to_str().unwrap()]).ok();
    assert_eq!(edits(&other), all.map(|edit| edit.replacen('c', "k", 1)));
    assert_eq!(other.columns("notes", &["consumer"]), ["k1"]);

    sandbox.run(&["forget", "BB1", "--yes"]).ok();
    assert_eq!(edits(&sandbox), [all[0], all[2]]);
    sandbox.run(&["forget", "c1", "--yes"]).ok();
    assert_eq!(edits(&sandbox), [all[2]]);
    let stored = String::from_utf8_lossy(&std::fs::read(sandbox.path("state/manifest.sqlite")).unwrap()).into_owned();
    assert!(!stored.contains(".AA1") && !stored.contains(".BB1") && !stored.contains("Acme"));
}

#[test]
fn a_link_tells_nothing_again_and_brings_no_other_customers_owner() {
    let (mut sandbox, hook) = told(&BOTH, false);
    let usage = [
        using(ACME_DEV, "L1", "2026-01-05..2026-01-06", 1),
        using(ACME_PROD, "L1", "..2026-02-20", 1),
        using(BOLT, "L1", &format!("..{LAST_DAY}"), 1),
    ];
    sandbox.on(LAST_DAY).import(&[&named_access_csv(&usage)]).ok();
    sandbox.on(AS_OF);
    sandbox.run(&["link", "AA2", "c1"]).ok();
    assert_eq!(notify(&mut sandbox, &hook, "2026-03-17", &BOTH), [""; 0]);

    sandbox.run(&["assign", "c1", "kim@example.com"]).ok();
    notify(&mut sandbox, &hook, "2026-03-18", &BOTH);
    assert_eq!(notify(&mut sandbox, &hook, "2026-03-19", &BOTH[1..]), [""; 0]);
    sandbox.run(&["link", "AA1", "c2"]).ok();
    assert!(sandbox.columns("consumers", &["consumer", "owner"]).contains(&"c2 pat@example.com".to_owned()));
}

#[test]
fn forget_takes_a_former_id() {
    let (mut sandbox, hook) = told(&BOTH, false);
    notify(&mut sandbox, &hook, "2026-03-17", &["new,Acme,ACME.PROD", BOTH[1]]);
    sandbox.run(&["forget", "c1", "--yes"]).ok();
    assert_eq!(sandbox.columns("consumers", &["consumer"]), ["c2"]);
}
