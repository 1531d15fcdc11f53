//! What an ordinary mail server may answer, and what then waits, goes on or is dropped.

use crate::alerts::World;
use crate::daemon::LISTEN;
use crate::outbox::{mailboxes, two_leavers};
use crate::support::*;

const BOTH: [&str; 2] = ["east@example.com", "west@example.com"];

fn with_short_timeout() -> World {
    let world = two_leavers("");
    world.edit("sharepulse.toml", "[email]", "[email]\ntimeout = '3s'");
    world
}

#[test]
fn a_message_that_must_wait_blocks_no_other_and_is_never_dropped() {
    let mut world = two_leavers("");
    for (index, reply) in
        ["RCPT # 454 4.7.0 busy", "RCPT # 421 closing", "DATA # 451 later", "DATA # 432 4.3.2 limit"].iter().enumerate()
    {
        world.inbox.script(&reply.replace('#', BOTH[0]));
        world.sandbox.run(&["notify", "--drop-refused"]).exits(1).says("gave up 0 refused").says("1 waiting");
        assert_eq!(mailboxes(&mut world), &BOTH[1..2 - index.min(1)], "{reply}");
    }
    world
        .sandbox
        .run(&["doctor"])
        .ok()
        .says("warn  outbox: 1 message to east@example.com")
        .says("try later")
        .says("432");
    world.inbox.script("");
    world.sandbox.run(&["notify"]).ok();
    assert_eq!(mailboxes(&mut world), [BOTH[0]]);
}

#[test]
fn a_refusal_before_the_message_is_named_means_that_the_channel_is_down() {
    let mut world = two_leavers("");
    for reply in ["EHLO * 554 go away", "MAIL * 550 5.7.60 not allowed to send as", "RCPT * 530 5.7.0 sign in first"] {
        world.inbox.script(reply);
        world.sandbox.run(&["notify", "--drop-refused"]).exits(1).says("gave up 0 refused").says("2 waiting");
    }
    let daemon = {
        world.sandbox.write("sharepulse.toml", world.sandbox.read("sharepulse.toml") + LISTEN);
        Running::start(&world.sandbox, &["run"]).ready()
    };
    let page = daemon.get("/");
    assert!(
        page.contains("to east@example.com") && page.contains("The channel is down") && page.contains("sign in first"),
        "{page}"
    );
    world.inbox.script("");
    world.sandbox.run(&["notify"]).ok();
    assert_eq!(mailboxes(&mut world)[..2], BOTH);
    eventually("the front page to clear", || (!daemon.get("/").contains("sign in first")).then_some(()));
}

#[test]
fn an_address_beyond_ascii_blocks_nothing_and_mending_it_passes_the_alert_on() {
    let mut world = two_leavers(
        "[alerts.owners]\n'east@example.com' = 'jörg@example.com'\n'west@example.com' = 'w@münchen.example'",
    );
    world.sandbox.run(&["notify"]).exits(1).says("cannot send to jörg@example.com").says("SMTPUTF8");
    assert_eq!(mailboxes(&mut world), ["w@xn--mnchen-3ya.example"]);
    world.edit("sharepulse.toml", "jörg", "joerg");
    assert_eq!(world.notify(&["03-13", "03-14"]), ["03-13 joerg Gone quiet: Acme"]);
}

#[test]
fn mending_the_roster_tells_the_right_owner_once_and_clears_the_outbox() {
    let mut world = two_leavers("");
    world.inbox.script("RCPT east@example.com 450 4.1.2 domain not found");
    world.sandbox.run(&["notify"]).exits(1);
    world.inbox.take();
    world.edit("roster.csv", "east@", "eastern@");
    assert_eq!(world.notify(&["03-13", "03-14"]), ["03-13 eastern Handover: 2 consumers with a new owner"]);
}

#[test]
fn a_damaged_outbox_row_blocks_nothing_and_can_be_dropped() {
    let mut world = two_leavers("");
    let db = rusqlite::Connection::open(world.sandbox.path("state/manifest.sqlite")).unwrap();
    db.execute("INSERT INTO outbox (id, queued_at, message) VALUES ('x', 'never', CAST(x'7bff' AS TEXT))", []).unwrap();
    world.sandbox.run(&["notify", "--dry-run"]).ok();
    world.sandbox.run(&["notify"]).exits(1).says("damaged");
    assert_eq!(mailboxes(&mut world), BOTH);
    world.sandbox.run(&["notify", "--drop-refused"]).ok().says("gave up 1 refused message");
}

#[test]
fn an_acknowledgement_after_35_seconds_is_waited_for() {
    let mut world = two_leavers("");
    world.inbox.script("DATA east@example.com wait 35");
    assert_eq!(world.notify(&["03-13", "03-14"]), ["03-13 east Gone quiet: Acme", "03-13 west Gone quiet: Bolt"]);
}

#[test]
fn a_message_that_is_never_acknowledged_is_not_repeated_on_every_retry() {
    let mut world = with_short_timeout();
    world.inbox.script("DATA east@example.com drip");
    for _ in 0..3 {
        world.sandbox.run(&["notify", "--drop-refused"]).exits(1).says("may have arrived");
    }
    assert_eq!(mailboxes(&mut world), BOTH);
}

#[test]
fn a_reply_that_never_ends_runs_into_the_deadline() {
    let mut world = with_short_timeout();
    world.inbox.script("EHLO * drip");
    world.sandbox.run(&["notify"]).exits(1).says("no answer within 3s");
    world.inbox.script("RCPT east@example.com drip");
    world.sandbox.run(&["notify"]).exits(1).says("no answer within 3s");
    assert_eq!(mailboxes(&mut world), [BOTH[1]]);
}

#[cfg(all(target_os = "linux", target_env = "gnu"))]
#[test]
fn nothing_is_sent_that_cannot_be_recorded() {
    let mut world = two_leavers("");
    world.inbox.go_down();
    world.sandbox.run(&["notify"]).exits(1);
    world.inbox.come_back();
    for fault in ["full 1", "read-only"] {
        crate::machine::under(fault, &world.sandbox, &["notify"]).exits(1);
        assert!(world.inbox.take().is_empty(), "{fault}");
    }
    world.sandbox.run(&["notify"]).ok();
    assert_eq!(mailboxes(&mut world), BOTH);
}

#[test]
fn xoauth2_takes_over_where_microsoft_has_ended_passwords() {
    let mut world = two_leavers("");
    make_certificate(&world.sandbox);
    let (old_port, tokens) = (world.inbox.port.clone(), Hook::start());
    world.inbox = Inbox::start(&world.sandbox, "starttls");
    world.inbox.take();
    let url = format!("pulse@localhost:{}?tls=required'\npassword_file = 'secret", world.inbox.port);
    world.edit("sharepulse.toml", &format!("127.0.0.1:{old_port}"), &url);
    world.sandbox.write("secret", "cl1ent s3cret&\n");
    let notify = |world: &World| {
        Output::of(world.sandbox.command(&["notify", "--drop-refused"]).env("SSL_CERT_FILE", "ca.pem"))
            .never_says("s3cret&")
    };

    world.inbox.script("AUTH * 550 5.7.30 Basic authentication is not supported for Client Submission");
    notify(&world).exits(1).says("2 waiting").says("[email.oauth]");
    world.inbox.script("");

    let oauth = format!("oauth = {{ token_url = '{}', client_id = 'app', client_secret_file = 'secret' }}", tokens.url);
    world.edit("sharepulse.toml", "password_file = 'secret'", &oauth);
    tokens.answer_with(401, r#"{"error": "invalid_client", "error_description": "AADSTS7000222: expired"}"#);
    notify(&world).exits(1).says("2 waiting").says("AADSTS7000222");
    tokens.take_posts();

    tokens.answer_with(200, r#"{"access_token": "t0ken", "expires_in": 3599}"#);
    notify(&world).ok().never_says("t0ken");
    assert_eq!(pick(&world.inbox.take(), &["to", "authenticated"]), ["east@example.com true", "west@example.com true"]);
    let form = "grant_type=client_credentials&client_id=app&client_secret=cl1ent+s3cret%26&scope=https%3A%2F%2Foutlook.office365.com%2F.default";
    assert_eq!(tokens.take_posts().iter().map(|post| post.body.as_str()).collect::<Vec<_>>(), [form]);
}
