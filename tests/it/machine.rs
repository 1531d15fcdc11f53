//! Faults of the machine. After each, the store holds the old figures or the new, and the next run needs no help.

use std::process::Command;
use std::sync::LazyLock;

use crate::support::*;

/// Runs the binary under a fault of `tests/tools/faults.rs`.
pub fn under(fault: &str, sandbox: &Sandbox, args: &[&str]) -> Output {
    static LIBRARY: LazyLock<String> = LazyLock::new(|| {
        let library = format!("{}/faults.so", env!("CARGO_TARGET_TMPDIR"));
        let mut rustc = Command::new("rustc");
        rustc.args(["--edition=2024", "--crate-type=cdylib", "-o", &library]).arg(project("tests/tools/faults.rs"));
        Output::of(&mut rustc).ok();
        library
    });
    Output::of(sandbox.command(args).env("LD_PRELOAD", &*LIBRARY).env("FAULT", fault))
}

fn names_a_full_disk(output: &Output) -> bool {
    ["No space left on device", "disk is full"].iter().any(|cause| output.stderr.contains(cause))
}

/// Kills a command at one step in so many, and then fills the disk likewise, each time on a new copy of the store `old`.
/// `check` takes the output and a name for the case, and says whether the command got through. It gives the first steps
/// at which it did.
pub fn under_each_fault(
    sandbox: &Sandbox,
    args: &[&str],
    stride: usize,
    mut check: impl FnMut(Output, &str) -> bool,
) -> [usize; 2] {
    [("kill", 1), ("full", 1 + stride / 2)].map(|(fault, first)| {
        let gets_through = |step: &usize| {
            shell(sandbox, "rm -rf state; cp -R old state");
            check(under(&format!("{fault} {step}"), sandbox, args), &format!("{args:?}, {fault} {step}"))
        };
        (first..2000).step_by(stride).find(gets_through).expect("the command gets through in the end")
    })
}

/// One day of A is stored, and `new.csv` adds B and a cost. It gives each state's rows of usage and of cost.
fn two_states() -> (Sandbox, [(usize, usize); 2]) {
    let sandbox = Sandbox::importing("", &[&access_csv(&[query("2026-03-13", "A")])]);
    sandbox.write("new/access.csv", access_csv(&[query("2026-03-13", "A"), query("2026-03-13", "B")]));
    sandbox.write("new/refresh.csv", refresh_csv(&[["R", "2026-03-13", "G", "1", "1", "[]"]]));
    shell(&sandbox, "cp -R state old");
    (sandbox, [(1, 0), (2, 1)])
}

fn figures(sandbox: &Sandbox) -> (usize, usize) {
    (sandbox.table("daily-usage").len(), sandbox.table("daily-cost").len())
}

/// Tries the fault at each step in turn, until the command gets through. It gives the outputs of those that did not.
fn at_every_step(fault: &str, sandbox: &Sandbox, args: &[&str], [old, new]: [(usize, usize); 2]) -> Vec<Output> {
    let mut failed = Vec::new();
    loop {
        shell(sandbox, "rm -rf state; cp -R old state");
        let output = under(&format!("{fault} {}", failed.len() + 1), sandbox, args);
        let found = figures(sandbox);
        assert!(
            found == new || (found == old && output.code != Some(0)),
            "step {}: {found:?} after {output:?}",
            failed.len() + 1
        );
        if output.code == Some(0) {
            assert!(failed.len() > 15, "the fault struck only {} times", failed.len());
            return failed;
        }
        sandbox.run(args).ok();
        assert_eq!(figures(sandbox), new);
        failed.push(output);
    }
}

#[test]
fn a_kill_at_any_step_of_a_commit() {
    let (sandbox, states) = two_states();
    assert!(at_every_step("kill", &sandbox, &["import", "new"], states).iter().all(|output| output.code.is_none()));
}

#[test]
fn a_disk_that_fills_at_any_step_of_a_commit() {
    let (sandbox, states) = two_states();
    for output in at_every_step("full", &sandbox, &["import", "new"], states) {
        assert!(output.code == Some(1) && names_a_full_disk(&output), "{output:?}");
    }
}

#[test]
fn a_kill_during_the_first_commit_or_a_restore() {
    let (sandbox, _) = two_states();
    sandbox.run(&["import", "new"]).ok();
    sandbox.run(&["backup", "new.tar"]).ok();
    for (start, args, old) in
        [("", &["import", "new"][..], (0, 0)), ("cp -R old state", &["restore", "--replace", "new.tar"], (1, 0))]
    {
        for step in (1..).step_by(5) {
            shell(&sandbox, &format!("rm -rf state; {start}"));
            let is_done = under(&format!("kill {step}"), &sandbox, args).code == Some(0);
            assert!([old, (2, 1)].contains(&figures(&sandbox)), "{args:?} at step {step}");
            if is_done {
                assert!(step > 15 && figures(&sandbox) == (2, 1));
                break;
            }
        }
    }
}

/// The commands that write something other than an import does. Each is given with a table and the columns that show its work.
#[test]
fn a_kill_or_a_full_disk_leaves_all_of_an_edit_or_none() {
    let config = "roster.file = 'roster.csv'\n[[providers]]\nname = 'us'\n";

    let mut sandbox = Sandbox::new(config);
    sandbox.write("roster.csv", roster_with_value(1200));
    let queries = [daily("2026-01-01", "2026-03-10", "A"), daily("2026-03-01", "2026-03-10", "B")].concat();
    sandbox.on("2026-03-10").import(&[&access_csv(&queries)]).ok();
    sandbox.on(AS_OF).write("roster.csv", roster_with_value(2400));
    sandbox.run(&["note", "a", "Called"]).ok();
    sandbox.run(&["assign", "a", "pat@example.com"]).ok();
    let [note, edit] = ["notes", "roster-edits"].map(|table| sandbox.columns(table, &["id"]).remove(0));
    shell(&sandbox, "cp -R state old");
    let commands: [(&[&str], &str, &[&str]); 10] = [
        (&["note", "a", "Wrote"], "notes", &["text"]),
        (&["snooze", "a", "--until", "2026-04-01", "--reason", "Away"], "consumers", &["snoozed_until"]),
        (&["link", "B", "a"], "accounts", &["account", "consumer"]),
        (&["assign", "a", "sam@example.com"], "consumers", &["owner"]),
        (&["undo", &edit], "consumers", &["owner"]),
        (&["restate", "--from", "2026-01-01", "--yes"], "contracts", &["annual_value"]),
        (&["note", "--withdraw", &note], "notes", &["consumer", "withdrawn"]),
        (&["note", "B", "--move", &note], "notes", &["consumer", "withdrawn"]),
        (&["provider", "rename", "us", "eu"], "consumers", &["providers"]),
        (&["provider", "drop", "us", "--yes"], "daily-usage", &["date"]),
    ];
    for (args, table, columns) in commands {
        shell(&sandbox, "rm -rf state; cp -R old state");
        let old = sandbox.columns(table, columns);
        sandbox.run(args).ok();
        let new = sandbox.columns(table, columns);
        assert_ne!(old, new, "{args:?}");
        let mut is_tried_again = [true, false, false, false].into_iter().cycle();
        let steps = under_each_fault(&sandbox, args, 3, |output, case| {
            let (found, is_done) = (sandbox.columns(table, columns), output.code == Some(0));
            assert!(found == new || (found == old && !is_done), "{case}: {found:?} after {output:?}");
            assert!(
                is_done || output.code.is_none() || (output.code == Some(1) && names_a_full_disk(&output)),
                "{output:?}"
            );
            if found == old && is_tried_again.next() == Some(true) {
                sandbox.run(args).ok();
                assert_eq!(sandbox.columns(table, columns), new, "after {case}");
            }
            is_done
        });
        assert!(steps.iter().all(|step| *step > 5), "{args:?} met no fault");
    }
}

fn roster_with_value(value: u32) -> String {
    format!("CUSTOMER_ID,CONSUMER_ACCOUNT,CONSUMER_REGION,ANNUAL_VALUE\na,A,AWS_US_EAST_1,{value}\n")
}

/// The store `old` has recorded 1,200 in February. The command must record 2,400 once, under any fault or on its next run.
fn assert_records_the_roster(sandbox: &Sandbox, args: &[&str], stride: usize) {
    sandbox.write("roster.csv", roster_with_value(2400));
    let steps = under_each_fault(sandbox, args, stride, |output, case| {
        // A command that has done its own work only warns of this.
        let is_done = output.code == Some(0) && !names_a_full_disk(&output);
        if !is_done {
            sandbox.run(args).ok();
        }
        sandbox.write("roster.csv", roster_with_value(3600));
        let later = sandbox.run(&["--as-of", "2026-04-20", "export", "contracts", "--format", "json"]).ok();
        sandbox.write("roster.csv", roster_with_value(2400));
        let values = pick(&serde_json::from_str::<Vec<_>>(&later.stdout).unwrap(), &["annual_value"]);
        assert_eq!(values, ["1200.0", "2400.0", "3600.0"], "{case}: {output:?}");
        is_done
    });
    assert!(steps.iter().all(|step| *step > 10), "{args:?} met no fault");
}

#[test]
fn a_kill_or_a_full_disk_neither_loses_nor_repeats_a_change_of_the_roster() {
    let hook = Hook::start();
    let mut sandbox = Sandbox::new(&format!(
        "roster.file = 'roster.csv'\n[[alerts.webhooks]]\nurl = '{}'\nformat = 'json'",
        hook.url
    ));
    sandbox.write("roster.csv", roster_with_value(1200));
    sandbox.on("2026-02-10").import(&[&access_csv(&daily("2026-01-01", "2026-02-10", "A"))]).ok();
    sandbox.on(AS_OF).write("later.csv", access_csv(&daily("2026-02-11", "2026-03-15", "A")));
    shell(&sandbox, "cp -R state old");
    for args in
        [&["import", "later.csv"][..], &["report", "--send", "--out", "report.html"], &["notify"], &["run", "--once"]]
    {
        assert_records_the_roster(&sandbox, args, 7);
    }
}

#[test]
fn a_collection_records_a_change_of_the_roster_despite_a_kill_or_a_full_disk() {
    let standin = Standin::new();
    standin.load(ACCESS, &access_csv(&daily("2026-02-01", "2026-03-15", "A")));
    let mut sandbox = standin.sandbox("backfill_days = 10\n[roster]\nfile = 'roster.csv'");
    sandbox.write("roster.csv", roster_with_value(1200));
    sandbox.on("2026-02-28").run(&["collect"]).ok();
    // With no new day left to store, more of the faults meet the roster.
    sandbox.on(AS_OF).run(&["collect"]).ok();
    shell(&sandbox, "cp -R state old");
    assert_records_the_roster(&sandbox, &["collect"], 13);
}

#[test]
fn a_read_only_store_can_be_read_and_backed_up_and_refuses_writes() {
    let (sandbox, [old, new]) = two_states();
    for args in [
        &["import", "new"][..],
        &["doctor"],
        &["run", "--once"],
        &["snooze", "A", "--until", "2026-04-01", "--reason", "away"],
    ] {
        let output = under("read-only", &sandbox, args).exits(1);
        assert!(format!("{output:?}").to_lowercase().replace('-', "").contains("readonly"), "{output:?}");
    }
    under("read-only", &sandbox, &["export", "consumers"]).ok().says("PUBLIC.AWS_US_EAST_1.A");
    under("read-only", &sandbox, &["report"]).ok();
    under("read-only", &sandbox, &["backup", "copy.tar"]).ok();
    assert_eq!(figures(&sandbox), old);
    sandbox.run(&["import", "new"]).ok();
    assert_eq!(figures(&sandbox), new);
}

#[test]
fn a_clock_that_jumps_makes_nobody_look_silent_and_leaves_nothing_stuck() {
    #[expect(clippy::disallowed_methods, reason = "the stand-in has the real time")]
    let today = chrono::Utc::now().date_naive();
    let ago = |days| (today - chrono::Days::new(days)).to_string();
    let (standin, hook) = (Standin::new(), Hook::start());
    standin.load(ACCESS, &access_csv(&daily(&ago(40), &ago(1), "A")));
    let mut sandbox = standin.sandbox(&format!(
        "[[alerts.webhooks]]\nurl = '{}'\nformat = 'json'\nsend = ['digests', 'incidents']",
        hook.url
    ));
    sandbox.as_of.clear();
    sandbox.run(&["run", "--once"]).ok();
    assert_eq!(pick(&hook.take(), &["subject"]), ["Baseline summary: nobody needs attention"]);

    under("clock 90", &sandbox, &["run", "--once"]).exits(1).says("days ahead of Snowflake's");
    assert_eq!(pick(&hook.take(), &["subject"]), ["Incident: usage data is stale"]);
    under("clock -20", &sandbox, &["run", "--once"])
        .exits(1)
        .says("days behind Snowflake's")
        .says("alerts cannot go back");
    assert!(hook.take().is_empty());

    sandbox.run(&["run", "--once"]).ok();
    assert_eq!(pick(&hook.take(), &["subject"]), ["Resolved: usage data is fresh again"]);
    assert_eq!(sandbox.columns("consumers", &["status", "silent_days"]), ["active 0"]);
}
