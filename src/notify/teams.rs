//! Microsoft Teams, through a Workflows webhook: one Adaptive Card for each notification.
//!
//! The webhook answers 202 before it looks at the card, and a card that is too large then fails where the
//! sender cannot see it. So the size is enforced here. All text goes in a `TextRun`, the one element that
//! reads no Markdown, so that a customer's name cannot become a link.

use serde_json::{Value, json};

use super::channel::{BoxFuture, Channel, SendFailure};
use super::envelope::Envelope;
use super::excerpt::Excerpt;
use super::webhook::WebhookClient;
use crate::present::Tone;
use crate::present::message::{Entry, Notification};
use crate::support::error::Result;

/// Teams takes 28,672 bytes, counted after it has encoded the card again in a larger form.
const MOST_BYTES: usize = 20_000;

pub(super) struct Teams(pub WebhookClient);

impl Channel for Teams {
    fn send<'a>(&'a mut self, envelope: &'a Envelope, _: Option<&'a str>) -> BoxFuture<'a, Result<(), SendFailure>> {
        Box::pin(self.0.post(&envelope.id, body(&envelope.notification)))
    }
}

fn body(notification: &Notification) -> Result<Value> {
    notification.fitted(|excerpt| Ok(message(excerpt)), |message| escaped_size(&message.to_string()) <= MOST_BYTES)
}

fn message(excerpt: &Excerpt<'_>) -> Value {
    let notification = excerpt.notification;
    let mut blocks = vec![block([run(&notification.subject, [("size", "Large"), ("weight", "Bolder")])])];
    blocks.extend(excerpt.warnings.iter().map(|text| block([run(text, [("color", "Warning")])])));
    blocks.extend(excerpt.paragraphs.iter().map(|text| block([run(text, [])])));
    blocks.extend(notification.figures.iter().map(|figure| {
        let value = run(&format!("{}: {} ", figure.label, figure.value), [("weight", "Bolder")]);
        block([value, run(&format!("({})", figure.detail), [])])
    }));
    blocks.extend(excerpt.entries.iter().map(entry));
    let notes = excerpt.left_out.clone().into_iter().chain([excerpt.footer()]).filter(|text| !text.is_empty());
    blocks.extend(notes.map(|text| block([run(&text, [("size", "Small")])])));
    let card = json!({
        "type": "AdaptiveCard",
        "$schema": "http://adaptivecards.io/schemas/adaptive-card.json",
        "version": "1.4",
        "msteams": { "width": "Full" },
        "body": blocks,
    });
    json!({
        "type": "message",
        "attachments": [{ "contentType": "application/vnd.microsoft.card.adaptive", "contentUrl": null, "content": card }],
    })
}

fn entry(entry: &Entry) -> Value {
    let color = match entry.tone {
        Tone::Good => "Good",
        Tone::Bad => "Attention",
        Tone::Warn => "Warning",
        Tone::Plain => "Default",
    };
    let label = run(&format!("{}: ", entry.label), [("weight", "Bolder"), ("color", color)]);
    let mut items = vec![block([label, run(&entry.name, [("weight", "Bolder")])])];
    let facts = entry.facts.iter().map(|(label, text)| run(&format!("{label}: {text}"), [("size", "Small")]));
    for line in [run(&entry.reason, [])].into_iter().chain(facts) {
        items.push(json!({ "type": "RichTextBlock", "spacing": "None", "inlines": [line] }));
    }
    items.extend(entry.url.iter().map(|url| {
        json!({ "type": "ActionSet", "spacing": "Small", "actions": [{ "type": "Action.OpenUrl", "title": "Open", "url": url }] })
    }));
    json!({ "type": "Container", "separator": true, "items": items })
}

fn block<const N: usize>(runs: [Value; N]) -> Value {
    json!({ "type": "RichTextBlock", "inlines": runs.as_slice() })
}

fn run<const N: usize>(text: &str, style: [(&str, &str); N]) -> Value {
    [("type", "TextRun"), ("text", text)].into_iter().chain(style).collect()
}

/// The size of JSON once an encoder has written markup and all that is not ASCII as `\uXXXX`.
fn escaped_size(json: &str) -> usize {
    json.encode_utf16()
        .map(
            |unit| {
                if u8::try_from(unit).is_ok_and(|byte| byte.is_ascii() && !b"<>&'+".contains(&byte)) { 1 } else { 6 }
            },
        )
        .sum()
}
