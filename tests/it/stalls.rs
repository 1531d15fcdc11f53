//! No client, reader or note holds up anyone else.

use std::fs::File;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::process::Stdio;
use std::time::Duration;

use reqwest::blocking::Client;

use crate::alerts::regional_outage;
use crate::console::texts;
use crate::support::*;

const SERVER: &str = "server.listen = '127.0.0.1:0'\n";

fn serving() -> (Sandbox, Running) {
    let queries = [daily("2026-01-01", AS_OF, "A"), daily("2026-01-01", "2026-02-20", "B")].concat();
    let sandbox = Sandbox::importing(SERVER, &[&access_csv(&queries)]);
    let daemon = Running::start(&sandbox, &["run"]).ready();
    (sandbox, daemon)
}

fn sent(daemon: &Running, text: &str) -> TcpStream {
    let mut stream = TcpStream::connect(&daemon.address).unwrap();
    stream.set_read_timeout(Some(Duration::from_secs(120))).unwrap();
    stream.write_all(text.as_bytes()).unwrap();
    stream
}

#[test]
fn clients_who_keep_the_server_waiting_make_room_for_others_and_are_closed() {
    let (_sandbox, daemon) = serving();
    let half_form = "POST /worklist HTTP/1.1\r\nHost: localhost\r\nContent-Length: 99\r\n\r\nid=";
    let requests = ["", "GET /healthz HTTP/1.1\r\nHo", "GET /healthz HTTP/1.1\r\nHost: localhost\r\n\r\n", half_form];
    let streams: Vec<_> = requests.iter().cycle().take(400).map(|text| sent(&daemon, text)).collect();
    assert_eq!(daemon.status("/healthz"), 200);
    assert!(daemon.open_files() < 300, "{}", daemon.open_files());
    assert_eq!(daemon.status("/worklist"), 200);

    // Each read ends only when the server closes the connection.
    let answers: Vec<_> = streams[396..].iter().map(|stream| std::io::read_to_string(stream).unwrap()).collect();
    assert!(answers[2].starts_with("HTTP/1.1 200") && answers[3].starts_with("HTTP/1.1 408"), "{answers:?}");
}

#[test]
fn an_export_that_nobody_reads_holds_up_neither_forget_nor_an_import() {
    let everyone = (0..200).flat_map(|number| daily("2026-01-01", "2026-03-13", &format!("A{number}")));
    let sandbox = Sandbox::importing("", &[&access_csv(&everyone.collect::<Vec<_>>())]);
    let mut export =
        sandbox.command(&["export", "daily-usage"]).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    // January alone is more than a pipe holds.
    export.stdout.as_mut().unwrap().read_exact(&mut [0; 10]).unwrap();

    sandbox.run(&["forget", "A7", "--yes"]).ok().never_says("waiting for");
    sandbox.import(&[&access_csv(&[query("2026-03-14", "A1")])]).ok().never_says("waiting for");
    let output = export.wait_with_output().unwrap();
    assert_eq!(output.status.code(), Some(1));
    assert!(String::from_utf8_lossy(&output.stderr).contains("changed the store while it was being read"));
    assert_eq!(sandbox.table("daily-usage").len(), 199 * 72 + 1);
}

#[test]
fn whoever_waits_for_a_lock_says_for_whom() {
    let sandbox = Sandbox::importing("", &[&access_csv(&[query("2026-03-12", "A")])]);
    // The file names its last holder, which was that import.
    let lock = File::open(sandbox.path("state/commit.lock")).unwrap();
    lock.lock().unwrap();
    let mut forget =
        sandbox.command(&["forget", "A", "--yes"]).stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap();
    let mut lines = BufReader::new(forget.stderr.take().unwrap()).lines();
    let said = lines.next().unwrap().unwrap();
    assert!(
        said.contains("waiting for `sharepulse import` (process ") && said.ends_with("is writing to the store"),
        "{said}"
    );
    drop(lock);
    assert!(forget.wait().unwrap().success());
}

#[test]
fn only_a_backup_into_the_state_directory_waits_for_a_writer() {
    let sandbox = Sandbox::importing("", &[&access_csv(&[query("2026-03-12", "A")])]);
    let lock = File::open(sandbox.path("state/commit.lock")).unwrap();
    lock.lock().unwrap();
    sandbox.run(&["backup", "elsewhere.tar"]).ok().never_says("waiting for");
    let mut backup = sandbox.command(&["backup", "state/inside.tar"]).stderr(Stdio::piped()).spawn().unwrap();
    let mut lines = BufReader::new(backup.stderr.take().unwrap()).lines();
    assert!(lines.next().unwrap().unwrap().contains("waiting for") && !sandbox.path("state/inside.tar").exists());
    drop(lock);
    assert!(backup.wait().unwrap().success());
}

#[test]
fn a_note_and_a_snooze_show_everywhere_without_a_new_analysis() {
    let (sandbox, daemon) = serving();
    // Any new analysis would fail from here on.
    let made_at = daemon.metric("snapshot_timestamp_seconds").unwrap();
    shell(&sandbox, "rm state/facts/usage-2026-01*");
    let address = format!("http://{}/consumers/PUBLIC.AWS_US_EAST_1.B/notes", daemon.address);
    let form = [("text", "On holiday"), ("outcome", "expected_pause"), ("until", "2026-04-01")];
    Client::builder().no_proxy().build().unwrap().post(address).form(&form).send().unwrap().error_for_status().unwrap();

    assert_eq!(daemon.metric("paused_consumers{reason=\"snoozed\"}"), Some(1.0));
    assert!(daemon.get("/export/consumers.csv").contains("2026-04-01"));
    assert!(daemon.get("/report").contains("Alerts are snoozed through 1 Apr."));
    assert_eq!(texts(&daemon.get("/worklist"), ".tabs a")[0], "To do (0)");
    assert_eq!(daemon.metric("snapshot_timestamp_seconds"), Some(made_at));
    assert!(!daemon.log().contains("ERROR"), "{}", daemon.log());
}

#[test]
fn a_run_of_alerts_shows_its_holds_without_a_new_analysis() {
    let mut world = regional_outage("2026-05-01");
    world.sandbox.write("quiet.toml", format!("{SERVER}roster.file = 'roster.csv'"));
    let daemon = Running::start(world.sandbox.on("2026-03-18"), &["--config", "quiet.toml", "run"]).ready();
    let (held, made_at) = ("paused_consumers{reason=\"held\"}", daemon.metric("snapshot_timestamp_seconds").unwrap());
    assert_eq!(daemon.metric(held), Some(0.0));
    // That metric counts whole seconds.
    std::thread::sleep(Duration::from_secs(1));

    world.notify(&["03-18"]);
    daemon.wait_for(held, Some(3.0));
    assert!(daemon.get("/report").contains("held until 25 Mar"));
    assert_eq!(daemon.metric("snapshot_timestamp_seconds"), Some(made_at));
}

/// Above 20,000 consumers, an analysis is made in another order, and the old one's periods go first.
#[test]
fn a_large_provider_has_the_same_figures_after_an_edit() {
    let queries: Vec<_> = (0..20_001).map(|number| query("2026-02-10", &format!("A{number}"))).collect();
    let sandbox = Sandbox::importing(SERVER, &[&access_csv(&[queries, daily("2026-02-01", AS_OF, "B")].concat())]);
    let daemon = Running::start(&sandbox, &["run"]).ready();
    let figures = || texts(&daemon.get("/periods/2026-02"), "#headline .value");
    assert!(["20,002", "20,029"].iter().all(|count| figures().contains(&count.to_string())), "{:?}", figures());

    sandbox.run(&["link", "A7", "B"]).ok();
    eventually("one consumer fewer", || figures().contains(&"20,001".to_owned()).then_some(()));
    assert!(figures().contains(&"20,029".to_owned()));
}

#[test]
fn a_daemon_removes_the_files_that_a_commit_has_replaced() {
    let (sandbox, daemon) = serving();
    let before = sandbox.stored_files();
    let more = [daily("2026-03-01", AS_OF, "A"), vec![query("2026-03-10", "C")]].concat();
    sandbox.import(&[&access_csv(&more)]).ok();
    eventually("the new figures", || {
        (texts(&daemon.get("/consumers?period=2026-03"), "#total-queries") == ["14"]).then_some(())
    });
    eventually("the old files to go", || (sandbox.stored_files().len() == before.len()).then_some(()));
    assert_ne!(sandbox.stored_files(), before);
    assert_eq!(daemon.status("/periods/2026-03"), 200);
}
