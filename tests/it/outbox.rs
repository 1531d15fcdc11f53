//! Messages reach real servers once, whatever goes wrong on the way.

use scraper::Html;

use crate::alerts::{World, all_but, job};
use crate::daemon::LISTEN;
use crate::report::texts;
use crate::support::*;

/// On 13 March, one alert is due to east and one to west.
pub fn two_leavers(alerts: &str) -> World {
    let mut world = World::new(&all_but(&[job("A", "2026-03-05"), job("B", "2026-03-05")]), alerts).after_baseline();
    world.sandbox.on("2026-03-13");
    world
}

pub fn mailboxes(world: &mut World) -> Vec<String> {
    pick(&world.inbox.take(), &["to"])
}

#[test]
fn a_server_that_is_down_and_comes_back_loses_and_repeats_nothing() {
    let mut world = two_leavers("");
    world.inbox.go_down();
    world.sandbox.run(&["notify"]).exits(1).says("0 messages sent, and 2 waiting in the outbox");
    world.inbox.come_back();
    assert_eq!(world.notify(&["03-14", "03-14"]), ["03-14 east Gone quiet: Acme", "03-14 west Gone quiet: Bolt"]);
}

#[test]
fn a_kill_while_sending_repeats_nothing_that_was_acknowledged() {
    let mut world = two_leavers("");
    world.inbox.script("RCPT west@example.com stall");
    let mut notify = world.sandbox.command(&["notify", "--quiet"]).spawn().unwrap();
    eventually("the second mail", || world.sandbox.path("stalled").exists().then_some(()));
    notify.kill().unwrap();
    notify.wait().unwrap();
    assert_eq!(mailboxes(&mut world), ["east@example.com"]);

    world.inbox.script("");
    assert_eq!(world.notify(&["03-13", "03-14"]), ["03-13 west Gone quiet: Bolt"]);
}

#[test]
fn two_senders_at_once_send_each_message_once() {
    let mut world = two_leavers("");
    let senders = [(); 2].map(|()| world.sandbox.command(&["notify", "--quiet"]).spawn().unwrap());
    assert!(senders.into_iter().all(|mut sender| sender.wait().unwrap().success()));
    assert_eq!(mailboxes(&mut world), ["east@example.com", "west@example.com"]);
}

#[test]
fn one_refused_recipient_blocks_no_other() {
    let mut world = two_leavers("");
    world.inbox.script("RCPT east@example.com 550 no such mailbox");
    world.sandbox.run(&["notify"]).exits(1).says("cannot send to east@example.com").says("no such mailbox");
    assert_eq!(mailboxes(&mut world), ["west@example.com"]);

    world.inbox.script("RCPT product@example.com 550 no such mailbox");
    world.sandbox.run(&["report", "--send"]).exits(1);
    assert_eq!(mailboxes(&mut world), ["east@example.com"]);
    world.sandbox.run(&["notify", "--drop-refused"]).ok().says("gave up 1 refused message");
}

#[test]
fn starttls_and_implicit_tls_check_the_certificate_and_sign_in() {
    for (mode, url) in
        [("starttls", "smtp://pulse@localhost:PORT?tls=required"), ("tls", "smtps://pulse@localhost:PORT")]
    {
        let sandbox = Sandbox::importing("", &[&access_csv(&job("A", "2026-03-15"))]);
        make_certificate(&sandbox);
        let mut inbox = Inbox::start(&sandbox, mode);
        let url = url.replace("PORT", &inbox.port);
        sandbox.write("sharepulse.toml", format!("alerts.default_to = ['csm@example.com']\n[email]\nsmtp = '{url}'\nfrom = 'p@example.com'\npassword_file = 'password'"));
        let trusting = |command| Output::of(sandbox.command(&[command]).env("SSL_CERT_FILE", "ca.pem"));

        sandbox.write("password", "wr0ng\n");
        trusting("notify").exits(1).says("535").never_says("wr0ng");
        sandbox.write("password", "p@ss%word\n");
        sandbox.run(&["notify"]).exits(1).says("certificate");
        trusting("doctor").ok().says("ok    mail");
        assert!(inbox.take().is_empty());
        trusting("notify").ok();
        assert_eq!(pick(&inbox.take(), &["to", "authenticated"]), ["csm@example.com true"]);
    }
    Sandbox::new("[email]\nsmtp = 'smtp://me:s3cret@mail.example.com'\nfrom = 'p@example.com'")
        .run(&["report"])
        .exits(2)
        .says("unencrypted")
        .never_says("s3cret");
}

#[test]
fn names_stay_text_in_headers_mail_and_chat_and_a_retry_keeps_its_id() {
    let name = "Eve\r\nBcc: x@example.net <!channel> @here <b>&";
    let (chat, data) = (Hook::start(), Hook::start());
    let hooks = format!(
        "[[alerts.webhooks]]\nurl = '{}'\n[[alerts.webhooks]]\nname = 'crm'\nformat = 'json'\nurl_file = 'hook'",
        chat.url
    );
    let world =
        World::new(&all_but(&[job("E", "2026-03-05").into_iter().map(|query| query.named(name)).collect()]), &hooks);
    world.sandbox.write("hook", &data.url);
    let mut world = world.after_baseline();
    assert_eq!((chat.take().len(), data.take().len()), (1, 1));

    data.answer(503);
    world.sandbox.on("2026-03-13").run(&["notify"]).exits(1).says("webhook crm").says("503").never_says("s3cret");
    data.answer(200);
    let mail = world.mail_on("03-14");
    assert_eq!(
        pick(&mail, &["to", "subject"]),
        ["csm@example.com Gone quiet: Eve  Bcc: x@example.net <!channel> @here <b>&"]
    );
    assert!(!mail[0]["headers"].to_string().contains("Bcc"));
    let page = Html::parse_document(mail[0]["html"].as_str().unwrap());
    assert_eq!(texts(&page, "b"), ["Eve Bcc: x@example.net <!channel> @here <b>&"]);
    assert!(texts(&page, "svg, style, script, img, link").is_empty());

    let said = pick(&chat.take(), &["text"]);
    assert!(
        said.len() == 1 && said[0].contains("&lt;!channel&gt; @\u{200b}here") && !said[0].contains('<'),
        "{said:?}"
    );
    let posts = data.take();
    assert!(posts.len() == 2 && posts[0] == posts[1] && posts[0]["id"].is_string());
    assert_eq!(
        pick(posts[0]["entries"].as_array().unwrap(), &["consumer", "change", "status"]),
        ["PUBLIC.AWS_US_EAST_1.E alert dormant"]
    );
}

#[test]
fn a_baseline_of_thousands_is_one_mail_under_100_kb() {
    let visitor = |n| {
        daily("2026-01-01", "2026-01-04", &format!("V{n}")).into_iter().map(move |query| {
            query.named(&format!("{n}{}", "é&𝕏".repeat(60))).reading(&format!("D.S.{}", "ß<".repeat(90)))
        })
    };
    let mut world = World::new(&[all_but(&[]), (0..3000).flat_map(visitor).collect()].concat(), "");
    let mail = world.mail_on("04-01");
    assert_eq!(pick(&mail, &["to", "subject"]), ["csm@example.com Baseline summary: 3,000 gone quiet"]);
    assert!(mail[0]["bytes"].as_u64().unwrap() < 100_000 && mail[0]["text"].as_str().unwrap().contains("And 2,9"));
}

#[test]
fn the_daemon_alerts_after_collecting_and_sends_the_weekly_report_once() {
    let (standin, mut world) = (Standin::new(), two_leavers(""));
    standin.load(ACCESS, &access_csv(&all_but(&[job("A", "2026-03-05"), job("B", "2026-03-05")])));
    world.sandbox.write("token", "t");
    let more =
        standin.config(&format!("token_file = 'token'\n{LISTEN}[schedule]\nreport = '* * * * *'\nretry_after = '1s'"));
    world.sandbox.write("sharepulse.toml", world.sandbox.read("sharepulse.toml") + &more);
    world.inbox.go_down();
    let daemon = Running::start(&world.sandbox, &["run"]);
    daemon.wait_for("outbox_messages", Some(3.0));
    world.inbox.come_back();
    daemon.wait_for("outbox_messages", Some(0.0));

    let mut mail = world.inbox.take();
    mail.sort_by_key(|mail| mail["to"].to_string());
    let subjects = ["Gone quiet: Acme", "Weekly listing report, 4 Mar to 10 Mar 2026", "Gone quiet: Bolt"];
    assert_eq!(pick(&mail, &["subject"]), subjects);
    assert!(mail[1]["text"].as_str().unwrap().contains("4 consumers were active in the week to 10 Mar 2026"));
    assert_eq!(mail[1]["attachments"][0], daemon.get("/reports/2026-03-13"));

    world.sandbox.run(&["snooze", "cove", "--until", "2026-04-01", "--reason", "holiday"]).ok();
    daemon.wait_for(r#"paused_consumers{reason="snoozed"}"#, Some(1.0));
    daemon.stop();
    world.sandbox.run(&["run", "--once"]).ok();
    world.sandbox.run(&["report", "--send"]).ok();
    assert!(world.inbox.take().is_empty());
}
