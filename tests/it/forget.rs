//! `forget`: nothing of the consumer stays in any file, and everyone else's figures do.

use std::io::{Cursor, Read};

use polars_io::SerReader;
use polars_io::parquet::read::ParquetReader;

use crate::support::*;

/// The id, the names, the locators and the note of the one who is forgotten.
const THEIRS: [&str; 6] = ["cust-7731", "zephyr", "zz90001", "zz90002", "quokka", "their lawyer"];
const ROSTER: &str = "CUSTOMER_ID,CONSUMER_ACCOUNT,CONSUMER_REGION,NAME,OWNER
cust-7731,ZZ90001,AWS_US_EAST_1,Zephyr & Sons,csm@example.com
cust-7731,ZZ90002,GCP_US_CENTRAL1,Zephyr & Sons,csm@example.com
stays,S1,AWS_US_EAST_1,Stays Ltd,csm@example.com
quiet,Q1,AWS_US_EAST_1,Quiet Ltd,csm@example.com
";

fn queries(gcp_until: &str) -> String {
    let theirs = [
        daily("2026-01-01", "2026-03-01", "ZZ90001"),
        moved_to(daily("2026-01-01", gcp_until, "ZZ90002"), "L1", "GCP_US_CENTRAL1"),
    ]
    .concat();
    let theirs = theirs.into_iter().map(|query| query.named("Quokka Holdings").reading("D.S.T")).collect();
    access_csv(&[theirs, daily("2026-01-01", AS_OF, "S1"), daily("2026-01-01", "2026-02-20", "Q1")].concat())
}

fn refreshes() -> String {
    let dates: Vec<String> = days("2026-01-01", AS_OF).map(|day| day.to_string()).collect();
    refresh_csv(
        &dates
            .iter()
            .flat_map(|day| {
                ["AWS_US_EAST_1", "GCP_US_CENTRAL1"].map(|region| [region, day, "G", "0", "1", r#"["L1"]"#])
            })
            .collect::<Vec<_>>(),
    )
}

/// They are in facts, notes, a snooze, the alert state, a waiting digest, an archived report, a kept copy and a backup.
fn store_with_traces() -> Sandbox {
    let mail = format!(
        "[email]\nsmtp = 'smtp://127.0.0.1:{}'\nfrom = 'a@example.com'\nreport_to = ['p@example.com']\n",
        free_port()
    );
    let sandbox = Sandbox::new(&format!(
        "{PRICING}{mail}[roster]\nfile = 'roster.csv'\n[server]\npublic_url = 'https://pulse.example.com'"
    ));
    sandbox.write("roster.csv", ROSTER);
    let charges = charges_csv(&[["2026-02-01", "", "ZZ90001", "L1", "FIXED", "10", "USD"]]);
    sandbox.import(&[&queries("2026-03-02"), &refreshes(), &charges]).ok();
    sandbox.run(&["note", "cust-7731", "Their lawyer asked for erasure"]).ok();
    sandbox.run(&["note", "stays", "Referred by ZEPHYR & SONS, and happy"]).ok();
    sandbox.run(&["notify"]).exits(1);
    sandbox.run(&["report", "--send"]).exits(1);
    sandbox.run(&["snooze", "cust-7731", "--until", "2026-04-01", "--reason", "Their lawyer wrote"]).ok();
    sandbox.import_with(&[&queries("2026-03-01")], &["--replace", "--assume-quiet"]).ok().says("replaced-");
    sandbox.run(&["backup", "state/inside.tar"]).ok();
    sandbox.run(&["backup", "elsewhere.tar"]).ok();
    sandbox
}

/// The bytes of a file, and what they hold once Parquet, tar and gzip are undone.
fn contents(bytes: Vec<u8>) -> String {
    let mut text = String::from_utf8_lossy(&bytes).into_owned();
    if bytes.starts_with(b"PAR1") {
        let frame = ParquetReader::new(Cursor::new(bytes)).finish().unwrap();
        text.extend(
            frame.columns().iter().filter_map(|column| column.str().ok()).flat_map(|texts| texts.iter().flatten()),
        );
    } else if bytes.starts_with(b"sharepulse-backup") {
        for entry in tar::Archive::new(bytes.as_slice()).entries().unwrap() {
            let mut member = Vec::new();
            entry.unwrap().read_to_end(&mut member).unwrap();
            text += &contents(member);
        }
    } else if bytes.starts_with(b"SQLite") {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, &bytes).unwrap();
        let db = rusqlite::Connection::open(&file).unwrap();
        for report in
            db.prepare("SELECT html FROM reports").unwrap().query_map([], |row| row.get::<_, Vec<u8>>(0)).unwrap()
        {
            text += &std::io::read_to_string(flate2::read::GzDecoder::new(report.unwrap().as_slice())).unwrap();
        }
    }
    text.to_lowercase()
}

/// Each of the words that is in some file of the state directory.
fn found(sandbox: &Sandbox, words: &[&'static str]) -> Vec<&'static str> {
    let files =
        walkdir::WalkDir::new(sandbox.path("state")).into_iter().flatten().filter(|entry| entry.file_type().is_file());
    let all: String = files.map(|file| contents(std::fs::read(file.path()).unwrap())).collect();
    words.iter().copied().filter(|word| all.contains(word)).collect()
}

#[test]
fn it_shows_what_would_go_and_then_leaves_nothing_in_any_file() {
    let sandbox = store_with_traces();
    let cost = ["regions", "daily-cost"]
        .map(|table| sandbox.columns(table, &[if table == "regions" { "cost_28d" } else { "cost" }]));
    let preview = sandbox
        .run(&["forget", "zephyr & sons"])
        .ok()
        .says("2 accounts")
        .says("120 daily rows of usage")
        .says("1 note");
    preview.says("1 archived report").says("roster.csv").says("backups elsewhere").says("Nothing was changed");
    assert_eq!(found(&sandbox, &THEIRS), THEIRS);

    sandbox.run(&["forget", "zephyr & sons", "--yes"]).ok().says("is forgotten");
    assert_eq!(found(&sandbox, &THEIRS), [""; 0]);
    assert_eq!(sandbox.columns("consumers", &["consumer", "queries_28d"]), ["quiet 7", "stays 28"]);
    assert_eq!(sandbox.columns("notes", &["text"]), ["Referred by [forgotten], and happy"]);
    assert_eq!(
        ["regions", "daily-cost"]
            .map(|table| sandbox.columns(table, &[if table == "regions" { "cost_28d" } else { "cost" }])),
        cost
    );
    sandbox.run(&["notify", "--dry-run"]).ok().says("Quiet Ltd").says("would send 2 messages");
    sandbox.run(&["forget", "cust-7731", "--yes"]).ok().says("forgotten before");
    sandbox.run(&["forget", "nobody", "--yes"]).exits(2);
    // The backup in the state directory still serves everyone else.
    sandbox.run(&["--state-dir", "restored", "restore", "state/inside.tar"]).ok();
    sandbox.run(&["--state-dir", "restored", "export", "consumers"]).ok().says("Stays Ltd").never_says("Zephyr");
}

#[test]
fn no_later_import_or_restore_brings_them_back_and_a_region_that_they_use_is_not_idle() {
    let sandbox = store_with_traces();
    sandbox.run(&["forget", "ZZ90002", "--yes"]).ok();
    sandbox.import(&[&queries(AS_OF)]).ok().never_says("kept the stored");
    assert_eq!(sandbox.columns("regions", &["idle"]), ["false", "false"]);
    sandbox.run(&["restore", "--replace", "elsewhere.tar"]).ok();
    sandbox.import(&[&queries(AS_OF)]).ok();
    assert_eq!(found(&sandbox, &THEIRS), [""; 0]);
    assert_eq!(sandbox.columns("consumers", &["consumer"]), ["quiet", "stays"]);
}

#[test]
fn a_released_store_keeps_no_copy_of_them_in_the_old_format() {
    let (sandbox, mut inbox) = crate::migrations::released_store();
    assert_eq!(found(&sandbox, &["acme"]), ["acme"]);
    sandbox.run(&["forget", "Acme", "--yes"]).ok();
    assert_eq!(found(&sandbox, &["acme"]), [""; 0]);
    sandbox.run(&["notify"]).ok();
    assert_eq!(pick(&inbox.take(), &["to"]), ["product@example.com"]);
}

#[test]
fn collect_leaves_them_out_also_of_the_queried_roster_and_publish_removes_their_rows() {
    let standin = Standin::new();
    standin.load(ACCESS, &queries(AS_OF));
    let rows = "('cust-7731', 'ZZ90001', 'AWS_US_EAST_1'), ('cust-7731', 'ZZ90002', 'GCP_US_CENTRAL1'), ('stays', 'S1', 'AWS_US_EAST_1')";
    let query = format!("SELECT * FROM (VALUES {rows}) AS r (customer_id, consumer_account, consumer_region)");
    let sandbox = standin.sandbox(&format!("[roster]\nquery = \"{query}\"\n[publish]\nschema = 'ERASED.RESULTS'"));
    let published = |table: &str| {
        standin.select(&format!("SELECT * FROM ERASED.RESULTS.{table} WHERE consumer = 'cust-7731'")).len()
    };
    let run = || ["collect", "publish"].map(|command| sandbox.run(&[command]).ok());
    run();
    assert_eq!(["DAILY_USAGE", "CONSUMER_STATUS", "STATUS_CHANGES"].map(published), [75, 1, 1]);
    sandbox.run(&["forget", "cust-7731", "--yes"]).ok();
    run();
    assert_eq!(found(&sandbox, &THEIRS), [""; 0]);
    assert_eq!(["DAILY_USAGE", "CONSUMER_STATUS", "STATUS_CHANGES", "SIGNALS"].map(published), [0; 4]);
    assert_eq!(standin.select("SELECT * FROM ERASED.RESULTS.DAILY_USAGE WHERE consumer = 'stays'").len(), 75);
}

#[cfg(all(target_os = "linux", target_env = "gnu"))]
#[test]
fn a_kill_or_a_full_disk_leaves_them_whole_or_gone_and_a_second_run_finishes() {
    let sandbox = store_with_traces();
    let state = || (sandbox.table("daily-usage").len(), sandbox.table("notes").len());
    let forget = ["forget", "cust-7731", "--yes"];
    shell(&sandbox, "rm -r state/inside.tar state/replaced-*; mv state old");
    let steps = crate::machine::under_each_fault(&sandbox, &forget, 9, |output, case| {
        // The others have 75 and 51 days, and they have 60.
        assert!([(186, 2), (126, 1)].contains(&state()), "{case}");
        if output.code != Some(0) {
            sandbox.run(&forget).ok();
        }
        assert_eq!(found(&sandbox, &THEIRS), [""; 0], "{case}");
        output.code == Some(0)
    });
    assert!(steps.iter().all(|step| *step > 10), "the faults ended at {steps:?}");
}

#[test]
fn another_customer_with_the_same_locator_keeps_their_charges() {
    let sandbox = Sandbox::new(&format!("{PRICING}[roster]\nfile = 'roster.csv'"));
    sandbox.write(
        "roster.csv",
        "CUSTOMER_ID,CONSUMER_ACCOUNT,CONSUMER_REGION\nacme,S1,GCP_US_CENTRAL1\nbolt,S1,AWS_US_EAST_1\n",
    );
    let used = daily("2026-01-01", AS_OF, "S1");
    let queries = access_csv(&[used.clone(), moved_to(used, "L1", "GCP_US_CENTRAL1")].concat());
    let charges = charges_csv(&[
        ["2026-02-01", "GCP_US_CENTRAL1", "S1", "L1", "FIXED", "100", "USD"],
        ["2026-02-01", "AWS_US_EAST_1", "S1", "L1", "FIXED", "900", "USD"],
    ]);
    sandbox.import(&[&queries, &charges]).ok();
    sandbox.run(&["forget", "acme", "--yes"]).ok();
    for _ in 0..2 {
        assert_eq!(sandbox.columns("margin", &["month", "consumer", "revenue"]), ["2026-02 bolt 900.0"]);
        sandbox.import(&[&queries, &charges]).ok();
    }
}

#[test]
fn one_who_was_taken_off_the_roster_first_is_forgotten_whole_and_no_new_row_brings_them_back() {
    for wanted in ["cust-7731", "ZZ90001"] {
        let sandbox = store_with_traces();
        let others: Vec<&str> = ROSTER.lines().filter(|line| !line.starts_with("cust-7731")).collect();
        sandbox.write("roster.csv", others.join("\n"));
        sandbox.run(&["forget", wanted, "--yes"]).ok();
        assert_eq!(found(&sandbox, &["cust-7731", "zz90001", "zz90002", "quokka", "their lawyer"]), [] as [&str; 0]);
        sandbox.write("roster.csv", ROSTER.replace("cust-7731", "renumbered"));
        assert_eq!(sandbox.columns("consumers", &["consumer"]), ["quiet", "stays"]);
    }
}

/// Each customer has an id, a locator and a name, and queries every day. Reports are archived, and go nowhere.
fn with_customers(customers: &[(&str, &str, &str)]) -> Sandbox {
    let sandbox = Sandbox::new(&format!(
        "[roster]\nfile = 'roster.csv'\n[server]\nlisten = '127.0.0.1:0'\n[[alerts.webhooks]]\nurl = 'http://127.0.0.1:{}'\n",
        free_port()
    ));
    list(&sandbox, customers);
    let queries: Vec<Query> =
        customers.iter().flat_map(|(_, locator, _)| daily("2026-01-01", AS_OF, locator)).collect();
    sandbox.import(&[&access_csv(&queries)]).ok();
    sandbox
}

fn list(sandbox: &Sandbox, customers: &[(&str, &str, &str)]) {
    let rows = customers.iter().map(|(id, locator, name)| vec![*id, locator, "AWS_US_EAST_1", name]);
    sandbox.write("roster.csv", csv_of("CUSTOMER_ID,CONSUMER_ACCOUNT,CONSUMER_REGION,NAME", rows));
}

fn archived_report(sandbox: &Sandbox) -> String {
    let db = rusqlite::Connection::open(sandbox.path("state/manifest.sqlite")).unwrap();
    let packed: Vec<u8> = db.query_row("SELECT html FROM reports", [], |row| row.get(0)).unwrap();
    std::io::read_to_string(flate2::read::GzDecoder::new(packed.as_slice())).unwrap()
}

#[test]
fn only_what_surely_names_them_changes_and_each_change_is_shown_first() {
    let sandbox = with_customers(&[
        ("c1", "AA1", "O'Dwyer Marine"),
        ("c2", "AA2", "Éco"),
        ("c3", "AA3", "Next"),
        ("c4", "AA4", "Dune"),
    ]);
    let note = "O’Dwyer Marine left. Leur déco a changé, dit E\u{301}co. Call next week. They work with Next, too.";
    sandbox.run(&["note", "c4", note]).ok();
    let preview = sandbox.run(&["forget", "Next"]).ok().says("a note on Dune").stdout;
    let (sure, unsure) = preview.split_once("may mean something else").unwrap();
    assert!(sure.contains("work with «Next», too") && unsure.contains("Call «next» week"), "{preview}");
    for id in ["c1", "c2", "c3"] {
        sandbox.run(&["forget", id, "--yes"]).ok();
    }
    let expected =
        "[forgotten] left. Leur déco a changé, dit [forgotten]. Call next week. They work with [forgotten], too.";
    assert_eq!(sandbox.columns("notes", &["text"]), [expected]);
    sandbox.run(&["forget", "Next", "--every-mention", "--yes"]).ok();
    assert_eq!(sandbox.columns("notes", &["text"]), [expected.replace("next", "[forgotten]")]);
}

#[test]
fn a_report_keeps_its_own_words_whatever_the_customer_is_called() {
    let names = ["Active", "Cost", "Consumers", "Dormant", "Status", "Table", "Weekly Listing", "A & B <Ltd>"];
    let locators: Vec<String> = (0..names.len()).map(|number| format!("XY1000{number}")).collect();
    let reported = |names: &[&str]| {
        let customers: Vec<_> =
            locators.iter().zip(names).map(|(locator, name)| (locator.as_str(), locator.as_str(), *name)).collect();
        let sandbox = with_customers(&customers);
        sandbox.run(&["report", "--send"]);
        locators.iter().for_each(|id| drop(sandbox.run(&["forget", id, "--yes"]).ok()));
        archived_report(&sandbox)
    };
    let (plain, worded) = (
        reported(&["Qa", "Qb", "Qc", "Qd", "Qe", "Qf", "Qg", "Qh"].map(|start| &*format!("{start}uillon").leak())),
        reported(&names),
    );
    assert!(plain.contains("[forgotten]") && plain.contains("Active") && !plain.contains("uillon"));
    assert_eq!(plain, worded);
}

#[test]
fn running_it_twice_never_erases_a_second_company() {
    for (first, second, wanted) in
        [(("acme", "Quillon"), ("c2", "ACME"), "acme"), (("c1", "Aa2"), ("c2", "Dune"), "c1")]
    {
        let sandbox = with_customers(&[(first.0, "AA1", first.1), (second.0, "AA2", second.1)]);
        sandbox.run(&["forget", wanted, "--yes"]).ok();
        sandbox.run(&["forget", wanted, "--yes"]).ok().says("forgotten before");
        sandbox.run(&["forget", first.1, "--yes"]).ok().says("forgotten before");
        assert_eq!(sandbox.columns("consumers", &["consumer", "queries_28d"]), ["c2 28"]);
        sandbox.run(&["forget", "c2", "--yes"]).ok().says("is forgotten");
    }
}

#[test]
fn former_ids_and_names_go_too_and_whoever_has_the_id_later_stays() {
    let sandbox = with_customers(&[("c1", "AA1", "Quillon Freight"), ("c2", "AA2", "Dune")]);
    sandbox.run(&["note", "c1", "Spoke to Ines Okafor"]).ok();
    sandbox.run(&["note", "c2", "Referred by Quillon Freight"]).ok();
    sandbox.run(&["report", "--send"]);
    list(&sandbox, &[("k77", "AA1", "Varnish Cargo"), ("c2", "AA2", "Dune")]);
    sandbox.run(&["forget", "Quillon Freight"]).ok().says("Forgetting Varnish Cargo (k77)");
    sandbox.run(&["forget", "AA1", "--yes"]).ok();
    assert_eq!(found(&sandbox, &["quillon", "varnish", "okafor", "k77", "dune"]), ["dune"]);

    list(&sandbox, &[("c1", "AA9", "Newcomer"), ("c2", "AA2", "Dune")]);
    sandbox.run(&["note", "c1", "Signed today"]).ok();
    sandbox.run(&["backup", "later.tar"]).ok();
    sandbox.run(&["forget", "Dune", "--yes"]).ok();
    sandbox.run(&["restore", "--replace", "later.tar"]).ok();
    assert_eq!(sandbox.columns("notes", &["consumer", "text"]), ["c1 Signed today"]);
}

#[test]
fn a_name_that_only_an_older_releases_report_has_goes_too() {
    let (sandbox, _) = crate::migrations::store_of_format_4();
    sandbox.run(&["forget", "Dune", "--yes"]).ok().says("«Quillon Freight»");
    assert_eq!(found(&sandbox, &["quillon", "dune", "dd1", "bolt"]), ["bolt"]);
}

#[test]
fn a_page_from_before_records_nothing_more_about_them() {
    let sandbox = with_customers(&[("c1", "AA1", "Quillon"), ("c2", "AA2", "Dune")]);
    let daemon = Running::start(&sandbox, &["run"]).ready();
    // A roster that cannot be read keeps the daemon's last snapshot in place.
    sandbox.write("good.toml", "[roster]\nfile = 'good.csv'");
    shell(&sandbox, "cp roster.csv good.csv; echo broken > roster.csv");
    sandbox.run(&["--config", "good.toml", "forget", "c1", "--yes"]).ok();
    for (action, form) in [
        ("notes", [("text", "Quillon called"), ("outcome", "")]),
        ("snooze", [("reason", "Quillon"), ("until", "2026-05-01")]),
    ] {
        let response =
            http().post(format!("http://{}/consumers/c1/{action}", daemon.address)).form(&form).send().unwrap();
        assert!(response.status().is_client_error(), "{action}");
    }
    assert_eq!(found(&sandbox, &["quillon"]), [""; 0]);
}

#[test]
fn every_copy_is_cleaned_and_keeps_its_form_and_none_is_deleted() {
    let sandbox = store_with_traces();
    shell(
        &sandbox,
        "gzip state/inside.tar; mv state/replaced-* state/replaced-a; rm state/replaced-a/facts/usage-2026-01*
        mkdir state/format-notes state/replaced-b; echo mine > state/format-notes/a; echo 'not a database, and long enough' > state/replaced-b/manifest.sqlite",
    );
    sandbox.run(&["forget", "cust-7731", "--yes"]).ok().says("replaced-b, which stays as it is");
    shell(
        &sandbox,
        "gunzip state/inside.tar.gz; test -f state/format-notes/a; test -f state/replaced-b/manifest.sqlite; rm -r state/replaced-b",
    );
    assert_eq!(found(&sandbox, &THEIRS), [""; 0]);
    sandbox.run(&["--state-dir", "state/replaced-a", "snooze"]).ok();
    shell(&sandbox, "ls state/replaced-a/facts/usage-2026-02*; grep -q 'and happy' state/replaced-a/manifest.sqlite");
}

#[test]
fn another_customers_name_stays_though_an_account_was_once_listed_under_it() {
    let header = "CUSTOMER_ID,CONSUMER_ACCOUNT,CONSUMER_REGION,NAME\nc1,A,AWS_US_EAST_1,Quillon\nc2,B,AWS_US_EAST_1,Dune Metals\n";
    let queries: Vec<Query> =
        ["A", "B", "C"].into_iter().flat_map(|locator| daily("2026-03-01", AS_OF, locator)).collect();
    let sandbox = Sandbox::importing("roster.file = 'roster.csv'", &[&access_csv(&queries)]);
    sandbox.write("roster.csv", format!("{header}c2,C,AWS_US_EAST_1,Dune Metals\n"));
    sandbox.run(&["note", "c2", "Dune Metals is happy"]).ok();
    sandbox.write("roster.csv", format!("{header}c1,C,AWS_US_EAST_1,Quillon\n"));
    sandbox.run(&["forget", "Quillon", "--yes"]).ok();
    assert_eq!(sandbox.columns("notes", &["text"]), ["Dune Metals is happy"]);
    sandbox.run(&["forget", "Dune Metals", "--yes"]).ok();
    assert!(sandbox.table("consumers").is_empty());
}
