//! `merge` doubles nothing, erases nobody, and puts no record on a stranger.

use crate::providers::totals;
use crate::support::*;

const HEADER: &str = "CUSTOMER_ID,CONSUMER_ACCOUNT,CONSUMER_REGION,NAME\n";
const ROSTER: &str = "[roster]\nfile = 'roster.csv'\n";
const TWO: &str = "[[providers]]\nname = 'us'\n[[providers]]\nname = 'eu'\n";
const MERGE: [&str; 4] = ["merge", "old", "--provider", "eu"];

fn roster(rows: &[(&str, &str, &str)]) -> String {
    HEADER.to_owned()
        + &rows.iter().map(|(id, locator, name)| format!("{id},{locator},AWS_US_EAST_1,{name}\n")).collect::<String>()
}

fn queries(listing: &str, locators: &[&str]) -> String {
    let queries = locators.iter().flat_map(|locator| daily("2026-03-07", AS_OF, locator)).collect();
    access_csv(&moved_to(queries, listing, "AWS_US_EAST_1"))
}

fn there(sandbox: &Sandbox, args: &[&str]) -> Output {
    sandbox.run(&[&["--state-dir", "old", "--config", "eu/sharepulse.toml"], args].concat()).ok()
}

/// Each store numbers its customers from 1, and each account has ten queries. Shared is a customer of both.
fn two_stores() -> Sandbox {
    let sandbox = Sandbox::new(ROSTER);
    sandbox.write("roster.csv", roster(&[("1", "U1", "Umber"), ("2", "U2", "Ulmus"), ("3", "S1", "Shared")]));
    sandbox.import(&[&queries("L1", &["U1", "U2", "S1"])]).ok();
    sandbox.write("eu/sharepulse.toml", ROSTER);
    sandbox.write("eu/roster.csv", roster(&[("1", "E1", "Eider"), ("2", "S1", "Shared"), ("3", "E3", "Egret")]));
    sandbox.write("eu/access.csv", queries("L2", &["E1", "S1", "E3"]));
    there(&sandbox, &["import", "eu/access.csv"]);
    sandbox.write("sharepulse.toml", format!("{ROSTER}{TWO}"));
    sandbox
}

#[test]
fn records_follow_the_account_and_not_the_id() {
    let sandbox = two_stores();
    for (id, name) in [("1", "Eider"), ("2", "Shared"), ("3", "Egret")] {
        there(&sandbox, &["note", id, &format!("About {name}")]);
    }
    there(&sandbox, &["snooze", "1", "--until", "2026-05-01", "--reason", "Away"]);
    sandbox.write("roster.csv", sandbox.read("roster.csv") + "101,E1,AWS_US_EAST_1,Eider\n");
    sandbox.run(&MERGE).ok().says("the store as it was is in").says("state/replaced-");
    let notes = ["101 About Eider", "3 About Shared", "PUBLIC.AWS_US_EAST_1.E3 About Egret"];
    assert_eq!(sandbox.columns("notes", &["consumer", "text"]), notes);
    assert_eq!(sandbox.run(&["snooze"]).ok().stdout, "101\t2026-05-01\tAway\n");

    // A second merge brings nothing back that has been ended here.
    sandbox.run(&["snooze", "101", "--clear"]).ok();
    sandbox.run(&MERGE).ok();
    assert_eq!((sandbox.run(&["snooze"]).ok().stdout, sandbox.table("notes").len()), (String::new(), 3));
    assert_eq!(totals(&sandbox).0, 60);
}

#[test]
fn notes_whose_accounts_are_not_known_are_kept_apart_unless_the_rosters_agree() {
    for (id, expected) in [("1", "eu:1"), ("3", "3")] {
        let sandbox = two_stores();
        sandbox.write("eu/roster.csv", roster(&[("1", "E1", "Eider"), ("3", "S1", "Shared")]));
        there(&sandbox, &["note", id, "From an older release"]);
        let db = rusqlite::Connection::open(sandbox.path("old/manifest.sqlite")).unwrap();
        db.execute("DELETE FROM roster_entries", []).unwrap();
        sandbox.run(&MERGE).ok();
        assert_eq!(sandbox.columns("notes", &["consumer"]), [expected]);
    }
}

#[test]
fn whom_either_store_forgot_takes_nobody_else_with_them() {
    let sandbox = two_stores();
    sandbox.run(&["note", "1", "About Umber"]).ok();
    sandbox.run(&["note", "3", "About Shared"]).ok();
    sandbox.run(&["forget", "Ulmus", "--yes"]).ok();
    sandbox.write("eu/roster.csv", roster(&[("1", "E1", "Eider"), ("4", "S1", "Shared"), ("2", "E3", "Egret")]));
    there(&sandbox, &["note", "2", "About Egret"]);
    there(&sandbox, &["forget", "Eider", "--yes"]);
    there(&sandbox, &["forget", "Shared", "--yes"]);

    sandbox.run(&MERGE).ok().says("forgotten an account of Shared").says(r#"forget "3""#).never_says("Umber");
    assert_eq!(sandbox.columns("notes", &["text"]), ["About Umber", "About Shared", "About Egret"]);
    // Eider stays out, as the other store promised, and Shared stays in until someone forgets them here.
    sandbox.run(&["import", "--provider", "eu", "eu/access.csv"]).ok();
    assert_eq!(sandbox.columns("consumers", &["name"]), ["Umber", "Shared", "PUBLIC.AWS_US_EAST_1.E3"]);
    sandbox.run(&["forget", "3", "--yes"]).ok().says("Shared (3) is forgotten");
}

#[test]
fn the_snooze_that_runs_longer_stands_whichever_store_has_it() {
    for (here, over_there) in [("2026-03-10", "2026-05-01"), ("2026-05-01", "2026-03-10")] {
        let sandbox = two_stores();
        let snooze = |until| ["--as-of", "2026-03-09", "snooze", "Shared", "--until", until, "--reason", "Away"];
        sandbox.run(&snooze(here)).ok();
        there(&sandbox, &snooze(over_there));
        sandbox.run(&MERGE).ok();
        assert_eq!(sandbox.run(&["snooze"]).ok().stdout, "3\t2026-05-01\tAway\n");
    }
}

#[test]
fn its_own_backup_another_account_and_a_store_in_use_are_refused() {
    let sandbox = two_stores();
    sandbox.run(&["backup", "own.tar"]).ok();
    sandbox.run(&["import", "--provider", "us", "in"]).ok();
    sandbox.run(&["merge", "own.tar", "--provider", "eu"]).exits(1).says("provider us already has listing L1");
    sandbox.run(&["merge", "own.tar", "--provider", "us"]).ok().says("no day that this store lacks");
    sandbox.run(&["merge", "old", "--provider", "us"]).exits(1).says("another account's history");

    sandbox.write("eu/sharepulse.toml", "[server]\nlisten = '127.0.0.1:0'\n");
    let daemon = Running::start(&sandbox, &["--state-dir", "old", "--config", "eu/sharepulse.toml", "run"]).ready();
    sandbox.run(&MERGE).exits(1).says("a daemon is running on old");
    assert_eq!(totals(&sandbox).0, 30);
    daemon.stop();
    sandbox.run(&MERGE).ok();
}

#[cfg(all(target_os = "linux", target_env = "gnu"))]
#[test]
fn a_kill_or_a_full_disk_leaves_all_of_a_merge_or_none() {
    let sandbox = two_stores();
    there(&sandbox, &["note", "3", "About Egret"]);
    there(&sandbox, &["forget", "Shared", "--yes"]);
    shell(&sandbox, "mv old other; mv state old");
    let merge = ["merge", "other", "--provider", "eu"];
    let steps = crate::machine::under_each_fault(&sandbox, &merge, 7, |output, case| {
        let (state, is_done) =
            ((sandbox.table("daily-usage").len(), sandbox.table("notes").len()), output.code == Some(0));
        assert!(state == (50, 1) || (state == (30, 0) && !is_done), "{state:?} after {case}");
        is_done
    });
    assert!(steps.iter().all(|step| *step > 20), "the faults ended at {steps:?}");
}

#[test]
fn the_id_of_one_whom_the_other_store_forgot_is_free_for_a_new_customer_here() {
    let sandbox = two_stores();
    sandbox.write("eu/roster.csv", roster(&[("1", "E1", "Eider"), ("4", "E3", "Egret")]));
    there(&sandbox, &["forget", "4", "--yes"]);
    sandbox.run(&MERGE).ok();
    sandbox.write("roster.csv", sandbox.read("roster.csv") + "4,,,Newco\n");
    sandbox.run(&["note", "4", "Hello"]).ok();
    assert!(sandbox.columns("consumers", &["consumer", "name"]).contains(&"4 Newco".to_owned()));
}

#[test]
fn days_that_had_not_settled_here_are_taken_whole_from_the_store_that_read_later() {
    let mut sandbox = Sandbox::new("");
    sandbox.write(
        "later.csv",
        access_csv(&[daily("2026-03-01", AS_OF, "A"), daily("2026-03-09", "2026-03-10", "B")].concat()),
    );
    sandbox.run(&["--state-dir", "old", "import", "later.csv"]).ok();
    sandbox.on("2026-03-10").import(&[&access_csv(&daily("2026-03-01", "2026-03-10", "A"))]).ok();
    sandbox.on(AS_OF).run(&["merge", "old"]).ok();
    assert_eq!(sandbox.table("daily-usage").len(), 16 + 2);
}

#[test]
fn restoring_another_accounts_backup_by_mistake_and_undoing_it_leaves_no_note_on_a_stranger() {
    let sandbox = two_stores();
    sandbox.write("sharepulse.toml", ROSTER);
    there(&sandbox, &["note", "1", "About Eider"]);
    there(&sandbox, &["backup", "eu.tar"]);
    sandbox.run(&["note", "1", "About Umber"]).ok();
    sandbox.run(&["restore", "--replace", "eu.tar"]).ok();
    let aside = shell(&sandbox, "ls -d state/replaced-*");
    sandbox.run(&["restore", "--replace", aside.trim()]).ok();
    assert_eq!(sandbox.columns("notes", &["text"]), ["About Umber"]);
}
