//! An import never erases history by surprise, and never turns unread days into silent ones.

use crate::support::*;

fn a_year_of(locator: &str) -> Sandbox {
    Sandbox::importing("", &[&access_csv(&daily("2025-03-10", "2026-03-15", locator))])
}

#[test]
fn a_stray_date_stretches_nothing_and_erases_nothing() {
    let sandbox = a_year_of("A");
    let before = sandbox.table("daily-usage");
    for stray in ["2025-03-12", "2026-02-10"] {
        let file = [daily("2026-03-05", "2026-03-15", "A"), vec![query(stray, "B")]].concat();
        sandbox.import_with(&[&access_csv(&file)], &["--replace"]).ok().says(&format!("rows of {stray} lie far"));
        assert_eq!(sandbox.table("daily-usage"), before);
    }

    let file = [daily("2026-03-05", "2026-03-15", "A"), vec![query("2025-03-12", "B")]].concat();
    let fresh = Sandbox::importing("", &[&access_csv(&file)]);
    fresh.run(&["doctor"]).ok().says("usage for 2025-03-12 and 2026-03-05 to 2026-03-16");
}

#[test]
fn replace_spares_the_months_between_two_files() {
    let sandbox = a_year_of("A");
    let files =
        [daily("2026-01-01", "2026-01-31", "A"), daily("2026-03-01", "2026-03-15", "A")].map(|rows| access_csv(&rows));
    sandbox.import_with(&[&files[0], &files[1]], &["--replace"]).ok().says("no row for 2026-02-01 to 2026-02-28");
    assert_eq!(sandbox.table("daily-usage").len(), 371);
}

#[test]
fn another_providers_export_is_refused_with_or_without_replace() {
    let sandbox = a_year_of("US1");
    sandbox.import(&[&refresh_csv(&[["R", "2026-03-13", "US_GROUP", "1", "5", r#"["US"]"#]])]).ok();
    let before = sandbox.stored_files();
    for file in [
        access_csv(&daily("2026-01-01", "2026-03-15", "EU1")),
        refresh_csv(&[["R", "2026-03-13", "EU_GROUP", "1", "1", r#"["EU"]"#]]),
    ] {
        for flags in [&[][..], &["--replace"]] {
            sandbox.import_with(&[&file], flags).exits(1).says("another provider account").never_says("pass --replace");
        }
    }
    assert_eq!(sandbox.stored_files(), before);
}

#[test]
fn replace_says_what_it_removes_and_restore_brings_it_back() {
    let both = [daily("2026-03-01", "2026-03-15", "A"), daily("2026-03-01", "2026-03-10", "B")].concat();
    let sandbox = Sandbox::importing("", &[&access_csv(&both)]);
    let before = sandbox.table("daily-usage");
    sandbox.import_with(&[&access_csv(&both)], &["--replace"]).ok().never_says("removed");

    let output = sandbox.import_with(&[&access_csv(&both[..15])], &["--replace"]).ok();
    let output = output.says("10 days (2026-03-01 to 2026-03-10), which had 20 queries and now have 10");
    assert_eq!(sandbox.table("daily-usage").len(), 15);
    let undo = output.stderr.split('`').nth(1).unwrap().split(' ').skip(1).collect::<Vec<_>>();
    sandbox.run(&undo).ok();
    assert_eq!(sandbox.table("daily-usage"), before);
}

#[test]
fn a_row_dated_far_ahead_does_not_vouch_for_the_silence_before_it() {
    for typo in ["9999-12-31", "2027-02-01"] {
        let file = [daily("2026-01-01", "2026-01-31", "A"), vec![query(typo, "A")]].concat();
        Sandbox::new("").import_with(&[&access_csv(&file)], &[]).exits(2).says("--assume-quiet");
    }
}

#[test]
fn nobody_lapses_or_leaves_a_cohort_in_a_month_that_was_never_read() {
    let mut sandbox = Sandbox::new("");
    for (first, last) in [("2026-01-18", "2026-01-31"), ("2026-03-01", "2026-03-14")] {
        sandbox.on("").import_with(&[&access_csv(&daily(first, last, "A"))], &[]).ok();
    }
    sandbox.on("2026-03-14");
    assert_eq!(
        sandbox.columns("cohorts", &["month", "active_consumers", "retention"]),
        ["2026-01 1 1.0", "2026-02 null null", "2026-03 1 1.0"]
    );
    let weeks = sandbox.columns("movement", &["week_ending", "active_consumers", "returned", "lapsed"]);
    let expected = [
        "2026-01-21 1 null null",
        "2026-01-28 1 0 0",
        "2026-02-04 1 0 null",
        "2026-02-11 null null null",
        "2026-02-18 null null null",
        "2026-02-25 null null null",
        "2026-03-04 1 null null",
        "2026-03-11 1 null 0",
    ];
    assert_eq!(weeks, expected);
}
