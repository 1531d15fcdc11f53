//! Slack, and the chats that take its webhooks: one post of plain text for each notification.

use serde_json::{Value, json};

use super::channel::{BoxFuture, Channel, SendFailure};
use super::envelope::Envelope;
use super::webhook::WebhookClient;
use crate::present::message::Notification;
use crate::support::error::Result;

/// Slack may split a text of more than 4,000 characters into several messages.
const MOST_CHARACTERS: usize = 3_900;

pub(super) struct Slack(pub WebhookClient);

impl Channel for Slack {
    fn send<'a>(&'a mut self, envelope: &'a Envelope, _: Option<&'a str>) -> BoxFuture<'a, Result<(), SendFailure>> {
        Box::pin(self.0.post(&envelope.id, body(&envelope.notification)))
    }
}

fn body(notification: &Notification) -> Result<Value> {
    let text = notification
        .fitted(|excerpt| Ok(escaped(&excerpt.text()?)), |text| text.encode_utf16().count() <= MOST_CHARACTERS)?;
    Ok(json!({ "text": text, "mrkdwn": false, "unfurl_links": false, "unfurl_media": false }))
}

/// Slack makes mentions and links from `<…>`, and its imitators from an `@` that starts a word. A zero-width
/// space breaks such a mention. The `@` of a mail address gets none, so the address can be copied.
fn escaped(text: &str) -> String {
    let (mut escaped, mut previous) = (String::new(), ' ');
    for letter in text.chars() {
        match letter {
            '&' => escaped += "&amp;",
            '<' => escaped += "&lt;",
            '>' => escaped += "&gt;",
            '@' if !previous.is_alphanumeric() => escaped += "@\u{200b}",
            _ => escaped.push(letter),
        }
        previous = letter;
    }
    escaped
}

#[cfg(test)]
mod tests {
    #[test]
    fn mentions_are_broken_and_addresses_are_not() {
        assert_eq!(
            super::escaped("@here <!channel> pat@example.com"),
            "@\u{200b}here &lt;!channel&gt; pat@example.com"
        );
    }
}
