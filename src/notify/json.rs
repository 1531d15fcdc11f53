//! JSON for programs. Its keys are a contract: they may be added to, and never renamed.

use serde_json::{Map, Value, json};

use super::channel::{BoxFuture, Channel, SendFailure};
use super::envelope::Envelope;
use super::webhook::WebhookClient;
use crate::present::message::{Entry, EntryField};
use crate::support::error::Result;

/// The most that `text` takes. `entries` has what does not fit.
const TEXT_BYTES: usize = 7_500;

pub(super) struct JsonWebhook(pub WebhookClient);

impl Channel for JsonWebhook {
    fn send<'a>(&'a mut self, envelope: &'a Envelope, _: Option<&'a str>) -> BoxFuture<'a, Result<(), SendFailure>> {
        Box::pin(self.0.post(&envelope.id, body(envelope)))
    }
}

fn body(Envelope { id, notification, .. }: &Envelope) -> Result<Value> {
    Ok(json!({
        "id": id,
        "kind": notification.kind,
        "date": notification.date,
        "settled": notification.settled,
        "subject": notification.subject,
        "text": notification.text(TEXT_BYTES)?,
        "entries": notification.entries.iter().map(entry).collect::<Vec<_>>(),
        "total_entries": notification.total_entries,
    }))
}

fn entry(
    Entry { consumer, name, change, status, segment, is_risk, kind, product, url, reason, facts, .. }: &Entry,
) -> Value {
    let key = |fact: &EntryField| json!(fact).as_str().unwrap_or_default().to_owned();
    let facts: Map<_, _> = facts.iter().map(|(fact, text)| (key(fact), json!(text))).collect();
    json!({
        "consumer": consumer,
        "name": name,
        "change": change,
        "status": status,
        "segment": segment,
        "kind": kind,
        "is_risk": is_risk,
        "product": product,
        "url": url,
        "reason": reason,
        "facts": facts,
    })
}
