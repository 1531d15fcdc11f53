//! `backup` and `restore`.

use std::fs;

use crate::daemon::{LISTEN, RARELY};
use crate::example;
use crate::support::*;

fn backed_up() -> Sandbox {
    let sandbox = example::imported();
    sandbox.run(&["snooze", "PUBLIC.AWS_US_WEST_2.AA111", "--until", "2026-04-01", "--reason", "holiday"]).ok();
    sandbox.run(&["backup", "copies/a.tar"]).ok();
    sandbox
}

#[test]
fn a_lost_store_comes_back_whole_by_restore_or_by_tar() {
    let sandbox = backed_up();
    let before = sandbox.every_table();
    for is_by_hand in [false, true] {
        fs::remove_dir_all(sandbox.path("state")).unwrap();
        // An empty store must not take the place of a good backup.
        sandbox.run(&["backup", "copies/a.tar"]).exits(1).says("nothing to back up");
        if is_by_hand {
            shell(&sandbox, "mkdir state; tar -xf copies/a.tar -C state");
        } else {
            sandbox.run(&["restore", "copies/a.tar"]).ok();
            assert_eq!(sandbox.every_table(), before);
        }
        example::assert_expected(&sandbox);
        sandbox.run(&["snooze"]).ok().says("holiday");
    }
    sandbox.run(&["backup", "sharepulse.toml"]).exits(2).says("is not a backup");
}

#[test]
fn damaged_files_are_put_back_without_losing_what_came_since() {
    let sandbox = backed_up();
    sandbox.run(&["restore", "copies/a.tar"]).exits(2).says("none of its files is damaged");
    sandbox.import(&[&access_csv(&[query("2026-03-16", "NEW")])]).ok();
    let before = sandbox.table("daily-usage");
    shell(&sandbox, "rm state/facts/usage-2026-01*; echo x >> $(ls state/facts/refresh-2026-02*)");
    sandbox.run(&["backup", "copies/a.tar"]).exits(1).says("usage-2026-01");
    sandbox.run(&["restore", "copies/a.tar"]).ok().says("2 damaged files");
    assert_eq!(sandbox.table("daily-usage"), before);

    // Another view's newer days stay.
    sandbox.import(&[&refresh_csv(&[["R", "2026-03-15", "G", "1", "1", "[]"]])]).ok();
    let costs = sandbox.table("daily-cost");
    shell(&sandbox, "rm state/facts/usage-2026-03*");
    sandbox.run(&["restore", "copies/a.tar"]).exits(1).says("no copy of usage-2026-03");

    sandbox.run(&["restore", "--older", "copies/a.tar"]).ok().says("1 damaged file");
    assert_eq!((sandbox.table("daily-usage").len(), sandbox.table("daily-cost")), (before.len() - 1, costs));

    sandbox.write("state/manifest.sqlite", "not a database, and long enough to be taken for a broken one");
    sandbox.run(&["restore", "copies/a.tar"]).exits(1).says("restore --replace");
    sandbox.run(&["restore", "--replace", "copies/a.tar"]).ok();
    example::assert_expected(&sandbox);
}

#[test]
fn days_are_never_dropped_without_a_word() {
    let sandbox = Sandbox::new("");
    let import = |first, last| {
        sandbox
            .run(&[
                "--as-of",
                last,
                "import",
                sandbox.write("in.csv", access_csv(&daily(first, last, "A"))).to_str().unwrap(),
            ])
            .ok()
    };
    import("2026-01-01", "2026-01-20");
    sandbox.run(&["backup", "early.tar"]).ok();
    import("2026-01-21", "2026-02-10");
    sandbox.run(&["backup", "late.tar"]).ok();
    shell(&sandbox, "gzip early.tar");

    let output = sandbox
        .run(&["restore", "--replace", "early.tar.gz"])
        .ok()
        .says("no longer in the store: usage for 2026-01-21 to 2026-02-10");
    sandbox.run(&["backup", "late.tar"]).exits(1).says("has usage for 2026-01-21 to 2026-02-10, which the store lacks");
    let undo: Vec<&str> =
        output.stderr.split_once("`sharepulse ").unwrap().1.split('`').next().unwrap().split(' ').collect();
    sandbox.run(&undo).ok();
    assert_eq!(sandbox.table("daily-usage").len(), 41);

    // The days that the damaged month had gained are unread, not silent, and February stays.
    shell(&sandbox, "rm state/facts/types-2026-01*");
    sandbox.run(&["restore", "--older", "early.tar.gz"]).ok().says("usage for 2026-01-21 to 2026-01-31");
    assert_eq!(sandbox.columns("daily-activity", &["queries"]), ["1"; 30]);
}

#[test]
fn a_bad_backup_changes_nothing() {
    let sandbox = backed_up();
    let good = fs::read(sandbox.path("copies/a.tar")).unwrap();
    let flipped = |at: usize| [&good[..at], &[!good[at]], &good[at + 1..]].concat();
    let in_a_part = good.windows(4).position(|bytes| bytes == b"PAR1").unwrap() + 9;
    for bad in [
        good[..good.len() / 2].to_vec(),
        good[..1024].to_vec(),
        good[..in_a_part - 521].to_vec(),
        flipped(9_000),
        flipped(in_a_part),
    ] {
        sandbox.write("bad.tar", bad);
        sandbox.run(&["restore", "--replace", "bad.tar"]).exits(1).says("the backup is damaged or cut short");
    }
    sandbox
        .run(&["restore", "--replace", "sharepulse.toml"])
        .exits(1)
        .says("not a file that `sharepulse backup` wrote");
    example::assert_expected(&sandbox);
    assert_eq!(shell(&sandbox, "ls -d state/*/"), "state/facts/\n");
}

#[test]
fn both_work_while_the_daemon_runs_and_imports_commit() {
    let sandbox = Sandbox::new(&format!("{LISTEN}{RARELY}"));
    let accounts = |count: usize| {
        access_csv(
            &(0..count)
                .flat_map(|account| daily("2026-01-01", "2026-03-13", &format!("A{account}")))
                .collect::<Vec<_>>(),
        )
    };
    sandbox.import(&[&accounts(1)]).ok();
    let daemon = Running::start(&sandbox, &["run"]).ready();
    sandbox.run(&["run", "--once"]).exits(1).says("another `sharepulse run`");
    let backups = std::thread::scope(|scope| {
        let imports = scope.spawn(|| (2..=6).for_each(|count| drop(sandbox.import(&[&accounts(count)]).ok())));
        let mut backups = 0;
        while backups == 0 || (backups < 8 && !imports.is_finished()) {
            sandbox.run(&["backup", &format!("{backups}.tar")]).ok();
            backups += 1;
        }
        backups
    });
    sandbox.import(&[&accounts(7)]).ok();
    let active = r#"active_consumers_overall{window="7d"}"#;
    daemon.wait_for(active, Some(7.0));

    for backup in 0..backups {
        let aside = sandbox.run(&["restore", "--replace", &format!("{backup}.tar")]).ok().stderr;
        // Every month is of one and the same import.
        let mut days = sandbox.columns("daily-activity", &["active_consumers"])[..72].to_vec();
        days.dedup();
        assert!(days.len() == 1 && days[0] != "7", "{days:?}");
        daemon.wait_for(active, days[0].parse().ok());
        if backup == 0 {
            let folder = aside.split_once("is in ").unwrap().1.split_once(';').unwrap().0;
            sandbox.run(&["--state-dir", folder, "export", "consumers"]).ok().says(".A6,");
        }
    }
    daemon.stop();
}

#[test]
fn a_message_that_waited_in_the_backup_is_not_sent_twice() {
    let hook = Hook::start();
    let sandbox = example::imported();
    sandbox.write("sharepulse.toml", format!("[[alerts.webhooks]]\nurl = '{}'\nsend = ['digests']", hook.url));
    hook.answer(503);
    sandbox.run(&["notify"]).exits(1);
    sandbox.run(&["backup", "a.tar"]).ok();
    hook.answer(200);
    sandbox.run(&["notify"]).ok().says("sent to webhook");
    sandbox.run(&["restore", "--replace", "a.tar"]).ok();
    sandbox.run(&["notify"]).ok().says("nothing new to send");
}

#[test]
fn a_backup_that_has_anything_which_the_store_lacks_is_not_overwritten() {
    let queries = |listing| access_csv(&moved_to(daily("2026-03-01", AS_OF, "A"), listing, "AWS_US_EAST_1"));
    for (recorded, listing, lacking) in [
        (&["note", "A", "The only copy"][..], "L1", "1 note"),
        (&["snooze", "A", "--until", "2026-04-01", "--reason", "Away"], "L1", "1 timeline event"),
        (&["report", "--send"], "L1", "1 weekly report"),
        (&["snooze"], "L2", "usage for 2026-03-01 to 2026-03-16"),
    ] {
        let hook = Hook::start();
        let sandbox = Sandbox::importing(&format!("[[alerts.webhooks]]\nurl = '{}'", hook.url), &[&queries("L1")]);
        sandbox.run(recorded).ok();
        sandbox.run(&["backup", "a.tar.gz"]).ok();
        sandbox.run(&["backup", "a.tar.gz"]).ok();
        shell(&sandbox, "gzip -t a.tar.gz; cp a.tar.gz before; rm -r state");
        sandbox.import(&[&queries(listing)]).ok();
        sandbox.run(&["backup", "a.tar.gz"]).exits(1).says(lacking).says("--replace");
        shell(&sandbox, "cmp a.tar.gz before");
    }
}

#[test]
fn what_was_forgotten_does_not_stop_the_next_backup() {
    let sandbox = backed_up();
    sandbox.run(&["note", "Acme", "Asked for erasure"]).ok();
    sandbox.run(&["backup", "copies/a.tar"]).ok();
    sandbox.run(&["forget", "Acme", "--yes"]).ok();
    sandbox.run(&["backup", "copies/a.tar"]).ok();
}

#[test]
fn what_people_did_after_the_backup_outlasts_its_restore() {
    let hook = Hook::start();
    let queries: Vec<Query> = ["A", "B", "C"].iter().flat_map(|locator| daily("2026-03-01", AS_OF, locator)).collect();
    let config = format!("{LISTEN}{RARELY}[[alerts.webhooks]]\nurl = '{}'\nsend = ['reports']", hook.url);
    let sandbox = Sandbox::importing(&config, &[&access_csv(&queries)]);
    let snooze = |who, until| sandbox.run(&["snooze", who, "--until", until, "--reason", "Away"]).ok();
    snooze("A", "2026-06-01");
    snooze("B", "2026-06-01");
    sandbox.run(&["backup", "a.tar"]).ok();
    sandbox.run(&["snooze", "A", "--clear"]).ok();
    snooze("B", "2026-04-01");
    snooze("C", "2026-05-01");
    hook.answer(503);
    sandbox.run(&["report", "--send"]).exits(1);

    sandbox.run(&["restore", "--replace", "a.tar"]).ok();
    let expected = "PUBLIC.AWS_US_EAST_1.B\t2026-04-01\tAway\nPUBLIC.AWS_US_EAST_1.C\t2026-05-01\tAway\n";
    assert_eq!(sandbox.run(&["snooze"]).ok().stdout, expected);
    hook.answer(200);
    sandbox.run(&["notify"]).ok().says("Weekly listing report");
    assert_eq!(Running::start(&sandbox, &["run"]).ready().status("/reports/2026-03-16"), 200);
}

#[test]
fn a_member_that_is_huge_or_not_what_it_claims_is_refused_before_it_is_read() {
    let sandbox = backed_up();
    let start = fs::read(sandbox.path("copies/a.tar")).unwrap()[..1024].to_vec();
    for (size, cause) in [(3 << 30, "has 3072 MiB, and the limit is 2048"), (1 << 30, "does not match its checksum")] {
        let mut header = tar::Header::new_ustar();
        header.set_path("manifest.sqlite").unwrap();
        header.set_size(size);
        header.set_cksum();
        sandbox.write("bad.tar", [&start[..], header.as_bytes(), &vec![0; 2 << 20]].concat());
        shell(&sandbox, "gzip -f bad.tar");
        sandbox.run(&["restore", "--replace", "bad.tar.gz"]).exits(1).says(cause);
    }
}

#[test]
fn alert_state_that_an_upgrade_cannot_read_is_kept_and_alerts_start_from_a_baseline() {
    let (sandbox, mut inbox) = crate::migrations::store_of_format_4();
    let open = || rusqlite::Connection::open(sandbox.path("state/manifest.sqlite")).unwrap();
    open().execute("REPLACE INTO meta VALUES ('alert_state', '{\"episodes\": cut short')", []).unwrap();
    sandbox.run(&["notify"]).ok().says("cannot be read");
    assert!(pick(&inbox.take(), &["subject"]).iter().any(|subject| subject.starts_with("Baseline summary")));
    let kept: String = open().query_row("SELECT json FROM unreadable_alert_state", [], |row| row.get(0)).unwrap();
    assert_eq!(kept, "{\"episodes\": cut short");
    sandbox.run(&["notify"]).ok().never_says("cannot be read");
}

#[test]
fn others_can_read_no_part_of_a_store_in_a_folder_that_was_there_before() {
    let sandbox = Sandbox::new("");
    let open_to_others = || shell(&sandbox, "find state -mindepth 1 -maxdepth 1 -perm /007 ! -name '*.lock'");
    shell(&sandbox, "mkdir -p -m 755 state state/facts");
    sandbox.import(&[&example("access_history.csv")]).ok();
    sandbox.run(&["backup", "a.tar"]).ok();
    sandbox.run(&["restore", "--replace", "a.tar"]).ok();
    assert_eq!(open_to_others(), "");
    // An earlier release left them open.
    shell(&sandbox, "chmod -R o+rX state");
    sandbox.run(&["note", "Acme", "Hello"]).ok();
    assert_eq!(open_to_others(), "");
}

#[test]
fn a_store_that_lacks_one_account_and_a_report_do_not_overwrite_a_backup() {
    let (one, other) = (daily("2026-03-01", AS_OF, "A"), daily("2026-03-01", AS_OF, "B"));
    let sandbox = Sandbox::importing("", &[&access_csv(&[one.clone(), other].concat())]);
    sandbox.run(&["backup", "a.tar"]).ok();
    shell(&sandbox, "rm -r state");
    sandbox.import(&[&access_csv(&one)]).ok();
    sandbox.run(&["backup", "a.tar"]).exits(1).says("which the store lacks");
    sandbox.run(&["report", "--out", "a.tar"]).exits(2).says("is a backup");
    sandbox.run(&["restore", "--replace", "a.tar"]).ok();
    assert_eq!(sandbox.table("consumers").len(), 2);
}

#[test]
fn a_damaged_month_comes_back_from_before_its_provider_was_renamed() {
    let mut sandbox = Sandbox::new("[[providers]]\nname = 'eu'");
    sandbox.on("2026-03-10").import(&[&access_csv(&daily("2026-03-01", "2026-03-10", "A"))]).ok();
    sandbox.run(&["backup", "a.tar"]).ok();
    sandbox.run(&["provider", "rename", "eu", "europe"]).ok();
    sandbox.write("sharepulse.toml", "[[providers]]\nname = 'europe'");
    sandbox.on(AS_OF).import(&[&access_csv(&daily("2026-03-01", AS_OF, "A"))]).ok();
    shell(&sandbox, "for file in state/facts/*usage*; do echo junk > $file; done");
    sandbox.run(&["restore", "--older", "a.tar"]).ok();
    assert_eq!(sandbox.table("daily-usage").len(), 10);
}
