//! One notification for one recipient, as the outbox keeps it.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::present::message::Notification;
use crate::support::error::Result;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Recipient {
    Mail(String),
    /// By its name in the config.
    Webhook(String),
}

impl Recipient {
    /// The webhook that carries its messages, or nothing for mail.
    pub(crate) fn webhook(&self) -> Option<&str> {
        match self {
            Self::Mail(_) => None,
            Self::Webhook(name) => Some(name),
        }
    }
}

impl fmt::Display for Recipient {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Mail(address) => f.write_str(address),
            Self::Webhook(name) => write!(f, "webhook {name}"),
        }
    }
}

/// The outbox stores this as JSON, so its keys never change, and a new one needs a default.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Envelope {
    pub id: String,
    pub recipient: Recipient,
    /// The run or the issue of the report that gave rise to it.
    #[serde(default)]
    pub occasion: String,
    #[serde(rename = "letter")]
    pub notification: Notification,
}

impl Envelope {
    /// The id depends only on the recipient, the occasion and what is said, so it survives a re-run.
    pub(crate) fn new(recipient: Recipient, occasion: &str, notification: Notification) -> Result<Self> {
        let content = notification.report.is_none().then_some(&notification);
        let hash = xxhash_rust::xxh3::xxh3_128(&serde_json::to_vec(&(&recipient, occasion, content))?);
        Ok(Self { id: format!("{hash:032x}"), recipient, occasion: occasion.to_owned(), notification })
    }

    /// Its id, and its form in the outbox.
    pub(crate) fn stored(&self) -> Result<(String, String)> {
        Ok((self.id.clone(), serde_json::to_string(self)?))
    }
}
