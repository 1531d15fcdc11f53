//! What a message says, in the form in which it waits in the outbox.

use chrono::NaiveDate;
use serde::{Deserialize, Serialize};

use super::vocabulary::{Change, EntryField, NotificationKind};
use crate::config::Topic;
use crate::domain::{Segment, SignalKind};
use crate::present::tile::Tile;
use crate::present::tone::Tone;

/// The outbox stores this, so a field may be added only with a default.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Notification {
    pub topic: Topic,
    pub kind: NotificationKind,
    pub subject: String,
    pub date: NaiveDate,
    pub settled: Option<NaiveDate>,
    pub warnings: Vec<String>,
    pub paragraphs: Vec<String>,
    pub figures: Vec<Figure>,
    pub entries: Vec<Entry>,
    /// With those that `entries` has no room for.
    pub total_entries: usize,
    /// The day of the issued report that mail attaches.
    pub report: Option<NaiveDate>,
    /// Or the month or quarter whose report it attaches.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub period: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Entry {
    pub consumer: String,
    pub name: String,
    pub change: Change,
    pub status: String,
    #[serde(default)]
    pub segment: Segment,
    /// Whether it is about a signal that is an open risk.
    #[serde(default)]
    pub is_risk: bool,
    /// Nothing for an entry that is about no signal.
    #[serde(default)]
    pub kind: Option<SignalKind>,
    #[serde(default)]
    pub product: Option<String>,
    /// The consumer's page, if `server.public_url` is set.
    #[serde(default)]
    pub url: Option<String>,
    pub label: String,
    pub tone: Tone,
    pub reason: String,
    pub facts: Vec<(EntryField, String)>,
}

/// One of a report's headline figures, which its mail repeats.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Figure {
    pub label: String,
    pub value: String,
    pub detail: String,
}

impl From<Tile> for Figure {
    fn from(Tile { label, value, change, detail, .. }: Tile) -> Self {
        let detail = change.map(|(change, _)| format!("{change} ")).unwrap_or_default() + &detail;
        Self { label, value, detail }
    }
}

impl Notification {
    pub fn new(
        topic: Topic,
        kind: NotificationKind,
        subject: String,
        date: NaiveDate,
        settled: Option<NaiveDate>,
    ) -> Self {
        Self {
            topic,
            kind,
            subject,
            date,
            settled,
            warnings: Vec::new(),
            paragraphs: Vec::new(),
            figures: Vec::new(),
            entries: Vec::new(),
            total_entries: 0,
            report: None,
            period: None,
        }
    }
}
