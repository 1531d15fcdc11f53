//! Nobody at risk stays off the worklist, and no customer is shown our verdict.

use crate::console::texts;
use crate::support::*;

const CONFIG: &str = "[roster]\nfile = 'roster.csv'\n[server]\nlisten = '127.0.0.1:0'\n";
const LAST_DAY: &str = "2026-05-30";

fn roster(owner: &str, renewal: &str) -> String {
    format!(
        "CUSTOMER_ID,CONSUMER_ACCOUNT,CONSUMER_REGION,NAME,OWNER,TIER,ARR,RENEWAL
acme,A,AWS_US_EAST_1,Acme,{owner},Flight risk,180000,{renewal}
bolt,B,AWS_US_EAST_1,Bolt,west@example.com,,1000,
"
    )
}

/// Acme has been silent since 20 February, and Bolt queries every day.
fn with_silent_customer(renewal: &str) -> Sandbox {
    let mut sandbox = Sandbox::new(CONFIG);
    sandbox.write("roster.csv", roster("east@example.com", renewal));
    let queries = [daily("2025-12-01", "2026-02-20", "A"), daily("2025-12-01", LAST_DAY, "B")].concat();
    sandbox.on(LAST_DAY).import(&[&access_csv(&queries)]).ok();
    sandbox.on(AS_OF);
    sandbox
}

/// The labels of the worklist's lines on a day.
fn worklist(sandbox: &mut Sandbox, day: &str) -> Vec<String> {
    let daemon = Running::start(sandbox.on(day), &["run"]).ready();
    texts(&daemon.get("/worklist?owner="), ".work .pill")
}

#[test]
fn a_signal_that_is_still_open_returns_after_30_days_unless_it_is_lost_or_a_false_alarm() {
    for (outcome, returned) in [("contacted", 1), ("expected_pause", 1), ("lost", 0), ("false_alarm", 0)] {
        let mut sandbox = with_silent_customer("");
        sandbox.run(&["note", "acme", "Called", "--outcome", outcome]).ok();
        assert_eq!(
            ["2026-04-14", "2026-04-15"].map(|day| worklist(&mut sandbox, day).len()),
            [0, returned],
            "{outcome}"
        );
    }
}

#[test]
fn it_returns_sooner_before_a_renewal_after_a_snooze_and_for_a_new_owner() {
    let contacted = |renewal| {
        let sandbox = with_silent_customer(renewal);
        sandbox.run(&["note", "acme", "Called", "--outcome", "contacted"]).ok();
        sandbox
    };
    let mut renewing = contacted("2026-04-01");
    assert_eq!(["2026-03-24", "2026-03-25"].map(|day| worklist(&mut renewing, day).len()), [0, 1]);

    let mut snoozed = contacted("");
    snoozed.run(&["snooze", "acme", "--until", "2026-03-20", "--reason", "Away"]).ok();
    assert_eq!(["2026-03-20", "2026-03-21"].map(|day| worklist(&mut snoozed, day).len()), [0, 1]);

    let mut cleared = contacted("");
    cleared.run(&["snooze", "acme", "--until", "2026-05-01", "--reason", "Away"]).ok();
    cleared.run(&["snooze", "acme", "--clear"]).ok();
    assert_eq!(worklist(&mut cleared, AS_OF), ["Gone quiet"]);
    cleared.run(&["note", "acme", "Called again", "--outcome", "contacted"]).ok();
    assert_eq!(worklist(&mut cleared, AS_OF), [""; 0]);

    let mut handed_over = contacted("");
    handed_over.write("roster.csv", roster("north@example.com", ""));
    assert_eq!(worklist(&mut handed_over, AS_OF), ["Gone quiet"]);
}

#[test]
fn a_running_snooze_does_not_hide_a_signal_before_a_renewal_or_from_a_new_owner() {
    let snoozed = |renewal| {
        let sandbox = with_silent_customer(renewal);
        sandbox.run(&["snooze", "acme", "--until", "2026-05-20", "--reason", "Away"]).ok();
        sandbox
    };
    let mut renewing = snoozed("2026-04-01");
    assert_eq!(["2026-03-24", "2026-03-25"].map(|day| worklist(&mut renewing, day).len()), [0, 1]);

    let mut handed_over = snoozed("");
    assert_eq!(worklist(&mut handed_over, AS_OF), [""; 0]);
    handed_over.write("roster.csv", roster("north@example.com", ""));
    assert_eq!(worklist(&mut handed_over, AS_OF), ["Gone quiet"]);
}

#[test]
fn a_remark_leaves_a_follow_up_due() {
    let mut sandbox = with_silent_customer("");
    sandbox.run(&["note", "acme", "Call back", "--follow-up", "2026-03-18"]).ok();
    sandbox.on("2026-03-19").run(&["note", "acme", "Their office has moved"]).ok();
    assert_eq!(worklist(&mut sandbox, "2026-03-20"), ["Follow-up due"]);
    sandbox.run(&["note", "acme", "Spoke to them", "--outcome", "contacted"]).ok();
    assert_eq!(worklist(&mut sandbox, "2026-03-20"), [""; 0]);
}

#[test]
fn a_note_deals_only_with_the_signals_that_its_author_saw() {
    let hook = Hook::start();
    let mut sandbox = Sandbox::new(&format!("{CONFIG}[[alerts.webhooks]]\nurl = '{}'\n", hook.url));
    sandbox.write("roster.csv", roster("", ""));
    let on = |listing: &str, last| moved_to(daily("2025-12-01", last, "A"), listing, "AWS_US_EAST_1");
    let on = |listing: &'static str, last| {
        on(listing, last).into_iter().map(move |q| q.clone().token(&format!("{listing}{}", q.date)))
    };
    let queries: Vec<Query> =
        on("L1", "2026-04-10").chain(on("L2", "2026-02-20")).chain(on("L3", "2026-03-14")).collect();
    sandbox.on("2026-04-10").import(&[&access_csv(&queries)]).ok();
    sandbox.write(
        "sharepulse.toml",
        sandbox.read("sharepulse.toml") + "[signals]\noff = ['volume_drop', 'never_activated']\n",
    );

    // The page and the alerts of 16 March show that L2 was dropped. By 10 April, L3 is dropped too.
    let page = Running::start(sandbox.on(AS_OF), &["run"]).ready().get("/consumers/acme");
    let seen = page.split_once(r#"name="seen" value=""#).unwrap().1.split_once('"').unwrap().0;
    sandbox.run(&["notify"]).ok();
    sandbox
        .on("2026-04-10")
        .run(&["note", "acme", "Asked about L2", "--outcome", "contacted"])
        .ok()
        .says("Last queried L3");
    let daemon = Running::start(&sandbox, &["run"]).ready();
    let form = [("text", "Asked again"), ("outcome", "lost"), ("seen", seen)];
    assert!(
        http()
            .post(format!("http://{}/consumers/acme/notes", daemon.address))
            .form(&form)
            .send()
            .unwrap()
            .status()
            .is_success()
    );
    let reasons = texts(&daemon.get("/worklist?owner="), ".work .why p");
    assert!(reasons.len() == 1 && reasons[0].starts_with("Product dropped Last queried L3"), "{reasons:?}");

    sandbox.run(&["note", "acme", "No", "--outcome", "lost", "--signal", "dormant"]).exits(2).says("no open signal");
    sandbox.run(&["note", "acme", "Both", "--outcome", "lost", "--signal", "product_dropped"]).ok();
    assert_eq!(texts(&daemon.get("/worklist?owner="), ".work .why"), [""; 0]);
}

#[test]
fn a_renewal_that_has_just_passed_is_overdue_everywhere() {
    let sandbox = with_silent_customer("2026-03-15");
    let daemon = Running::start(&sandbox, &["run"]).ready();
    assert_eq!(texts(&daemon.get("/worklist?owner="), ".near"), ["Renewal overdue by 1 day"]);
    assert_eq!(daemon.metric(r#"value_at_risk{renewal="90d",currency="USD"}"#), Some(180_000.0));
    assert_eq!(daemon.get("/consumers.csv?renewal=30").lines().count(), 2);
    sandbox.run(&["report"]).ok().says("The renewal of 15 Mar is overdue.").says("or is overdue");
}

#[test]
fn a_note_that_was_written_under_a_wrong_clock_is_shown_and_hides_nothing() {
    let mut sandbox = with_silent_customer("");
    sandbox.on("2031-01-01").run(&["note", "acme", "Clock ahead", "--outcome", "contacted"]).ok();
    sandbox.on(LAST_DAY).run(&["note", "acme", "Clock right"]).ok();
    assert_eq!(sandbox.columns("notes", &["text"]), ["Clock ahead", "Clock right"]);
    assert_eq!(worklist(&mut sandbox, LAST_DAY), ["Gone quiet"]);
    assert!(Running::start(&sandbox, &["run"]).ready().get("/consumers/acme").contains("Clock ahead"));
    // A look back shows neither.
    assert_eq!(sandbox.on(AS_OF).table("notes").len(), 0);
}

#[test]
fn the_page_for_the_customer_shows_their_use_and_no_judgement() {
    let sandbox = with_silent_customer("2026-03-15");
    let served = Running::start(&sandbox, &["run"]).ready().get("/report?consumer=acme");
    for page in [served, sandbox.run(&["report", "--consumer", "acme"]).ok().stdout] {
        assert_eq!(texts(&page, ".pill"), [""; 0]);
        let text = texts(&page, "body").concat().to_lowercase();
        assert!(text.contains("20 feb 2026"));
        for ours in ["dormant", "quiet", "silent", "status", "risk", "roster", "limit", "renewal", "bolt"] {
            assert!(!text.contains(ours), "{ours} in {text}");
        }
    }
}
