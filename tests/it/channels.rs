//! Slack, Teams and signed webhooks, and who is routed to them.

use std::io::Read;
use std::process::Stdio;
use std::time::Duration;

use serde_json::Value;

use crate::alerts::{World, all_but, job};
use crate::outbox::two_leavers;
use crate::support::*;

fn webhook(hook: &Hook, keys: &str) -> String {
    format!("[[alerts.webhooks]]\nurl = '{}'\n{keys}\n", hook.url)
}

/// A baseline of 300 consumers with awkward names.
fn crowd(webhooks: &str) -> World {
    let visitor = |n| {
        let name = format!("[{n}](http://example.com) {}", "é&<𝕏".repeat(12));
        daily("2026-01-01", "2026-01-04", &format!("V{n}")).into_iter().map(move |query| query.named(&name))
    };
    World::new(&[all_but(&[job("A", "2026-03-05")]), (0..300).flat_map(visitor).collect()].concat(), webhooks)
}

#[test]
fn a_slack_post_stays_under_4000_characters_and_its_addresses_can_be_copied() {
    let slack = Hook::start();
    crowd(&webhook(&slack, "")).mail_on("04-01");
    let text = pick(&slack.take(), &["text"]).remove(0);
    assert!((3000..4000).contains(&text.encode_utf16().count()), "{text}");
    assert!(text.contains("Owner: east@example.com") && text.contains("more."), "{text}");
}

#[test]
fn slack_gets_a_post_a_second_and_its_waits_and_reasons_are_heeded() {
    let slack = Hook::start();
    let world = two_leavers(&webhook(&slack, ""));
    slack.answer_with(410, "channel_is_archived");
    world.sandbox.run(&["notify", "--drop-refused"]).exits(1).says("410 Gone: channel_is_archived").says("gave up 0");
    slack.take_posts();

    slack.answer_with(200, "ok");
    slack.throttle(1);
    world.sandbox.run(&["report", "--send"]).ok();
    let posts = slack.take_posts();
    assert!(posts.len() == 3 && posts[0].body == posts[1].body && posts[1].body != posts[2].body);
    assert!(posts[1].at - posts[0].at >= Duration::from_secs(2) && posts[2].at - posts[1].at >= Duration::from_secs(1));
}

#[test]
fn a_post_that_is_refused_for_its_content_can_be_dropped_and_the_url_stays_secret() {
    let hook = Hook::start();
    let world = two_leavers(&webhook(&hook, ""));
    hook.answer_with(400, "invalid_payload at /s3cret-path");
    world.sandbox.run(&["notify"]).exits(1).says("invalid_payload").never_says("s3cret");
    world.sandbox.run(&["notify", "--drop-refused"]).ok().says("gave up 1 refused message");
}

/// The type of each element that holds text, with that text.
fn texts_of(element: &Value) -> Vec<(&str, &str)> {
    let own = element["type"].as_str().zip(element["text"].as_str());
    let children = ["body", "items", "inlines"].into_iter().filter_map(|key| element[key].as_array()).flatten();
    own.into_iter().chain(children.flat_map(texts_of)).collect()
}

#[test]
fn a_teams_card_fits_its_limit_and_reads_no_name_as_markdown() {
    let teams = Hook::start();
    teams.answer(202);
    crowd(&webhook(&teams, "format = 'teams'")).mail_on("04-01");
    let message = teams.take().remove(0);
    let attachment = &message["attachments"][0];
    assert_eq!(pick(&[message.clone(), attachment["content"].clone()], &["type"]), ["message", "AdaptiveCard"]);
    assert_eq!(attachment["contentType"], "application/vnd.microsoft.card.adaptive");
    let escaped: usize =
        message.to_string().chars().map(|letter| if letter.is_ascii() { 1 } else { 6 * letter.len_utf16() }).sum();
    assert!((12_000..=20_000).contains(&escaped), "{escaped}");

    let texts = texts_of(&attachment["content"]);
    assert!(texts.iter().all(|(kind, text)| *kind == "TextRun" && !text.is_empty()));
    assert_eq!([texts[0].1, texts[3].1], ["Baseline summary: 301 gone quiet", "Acme"]);
    assert!(texts.iter().any(|(_, text)| text.starts_with("And 2")));
}

#[test]
fn each_secret_of_a_signed_webhook_verifies_with_the_standard_package() {
    let secrets = ["whsec_AAECAwQFBgcICQoLDA0ODxAREhMUFRYXGBkaGxwdHh8=", "whsec_MfKQ9r8GKYqrTwjUPD8ILPZIo2LaLaSw"];
    let hook = Hook::start();
    let mut world = crowd(&webhook(&hook, "format = 'json'\nsecret_file = 'signing'"));
    world.sandbox.write("signing", secrets.join("\n"));
    world.sandbox.run(&["notify", "--test"]).ok();
    let post = hook.take_posts().remove(0);
    let verify = |secret: &str, body: &str| {
        let headers = serde_json::to_string(&post.headers).unwrap();
        Output::of(python("tests/tools/verify_webhook.py").args([secret, &headers, body]))
    };
    secrets.iter().for_each(|secret| drop(verify(secret, &post.body).ok()));
    verify(secrets[0], &post.body.replace("Test", "Jest")).exits(1).says("No matching signature");
    assert_eq!(pick(&world.inbox.take(), &["to", "subject"]), ["ops@example.com Test message from sharepulse"]);

    world.sandbox.write("signing", "not base64!");
    world
        .sandbox
        .run(&["notify", "--test"])
        .exits(2)
        .says("ok    ops@example.com")
        .says("FAIL  webhook 1")
        .says("whsec_");
}

#[test]
fn a_webhook_follows_an_owner_however_either_is_written_and_doctor_names_the_gaps() {
    let (by_address, by_name) = (Hook::start(), Hook::start());
    let hooks =
        webhook(&by_address, "owners = ['PAT@example.com', 'Nobody']") + &webhook(&by_name, "owners = ['sam roe']");
    let mut world = World::new(&all_but(&[job("A", "2026-03-05"), job("B", "2026-03-05")]), &hooks);
    world.edit("roster.csv", "east@example.com", "Pat Doe <pat@example.com>");
    world.edit("roster.csv", "west@example.com", "Sam Roe");
    assert_eq!(
        world.notify(&["03-13"]),
        ["03-13 csm Baseline summary: 1 gone quiet", "03-13 pat Baseline summary: 1 gone quiet"]
    );
    assert!(
        pick(&by_address.take(), &["text"])[0].contains("Acme") && pick(&by_name.take(), &["text"])[0].contains("Bolt")
    );
    world.sandbox.run(&["doctor"]).ok().says("no address is known for Sam Roe").says("`owners` has Nobody, who");
}

#[test]
fn only_a_closed_standard_output_is_a_broken_pipe_that_does_not_fail() {
    // It closes each connection unread, in the middle of the TLS handshake.
    let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let config = format!(
        "[[alerts.webhooks]]\nurl = 'https://{}/x'\n[roster]\nfile = 'roster.csv'",
        listener.local_addr().unwrap()
    );
    std::thread::spawn(move || listener.incoming().flatten().for_each(|mut stream| drop(stream.read(&mut [0]))));
    let sandbox = Sandbox::importing("", &[&access_csv(&job("A", "2026-03-15"))]);
    let unread = |args: &[&str]| {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        Output::of(sandbox.command(args).stdout(Stdio::from(writer)))
    };
    assert_eq!(unread(&["export", "daily-usage", "--quiet"]).ok().stderr, "");

    sandbox.write("sharepulse.toml", config);
    unread(&["doctor"]).exits(1).says("1 check failed");
    sandbox.write("roster.csv", crate::alerts::ROSTER);
    sandbox.run(&["notify"]).exits(1).says("cannot send to webhook 1");
}

#[test]
fn a_run_for_a_future_date_does_not_lock_out_the_present() {
    let mut world = two_leavers("");
    world.sandbox.on("2199-01-01").run(&["notify"]).ok();
    world.inbox.take();
    world.sandbox.on("2026-03-13").run(&["notify"]).ok();
    assert!(pick(&world.inbox.take(), &["subject"]).contains(&"Gone quiet: Acme".to_owned()));
    world.sandbox.on("2026-03-12").run(&["notify"]).exits(1).says("before that");
}

#[test]
fn a_roster_that_is_read_half_written_repeats_no_alert() {
    let mut world = two_leavers("");
    assert_eq!(world.notify(&["03-13"]).len(), 2);
    let whole = world.sandbox.read("roster.csv");
    world.sandbox.write("roster.csv", &whole[..whole.find("bolt").unwrap()]);
    assert!(world.notify(&["03-14"]).is_empty());
    world.sandbox.write("roster.csv", whole);
    assert!(world.notify(&["03-15", "03-16"]).is_empty());
}
