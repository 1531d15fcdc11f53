//! `[alerts]`: who is told what.

use std::collections::BTreeMap;
use std::num::NonZeroU16;
use std::path::PathBuf;

use secrecy::SecretString;
use serde::{Deserialize, Serialize};

use super::email::Address;
use super::values;
use crate::domain::SignalKind;

#[derive(Clone, Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct AlertSettings {
    /// For consumers without an owner.
    pub default_to: Vec<Address>,
    /// For prospects without an owner. `default_to` if empty.
    pub leads_to: Vec<Address>,
    /// For incidents. `default_to` if empty.
    pub operator_to: Vec<Address>,
    /// For budgets, spikes and new regions. `operator_to` if empty.
    pub cost_to: Vec<Address>,
    /// The addresses of owners whom the roster gives by name.
    pub owners: BTreeMap<String, Address>,
    #[serde(deserialize_with = "statuses")]
    pub statuses: Vec<SignalKind>,
    pub remind_after_days: Option<NonZeroU16>,
    /// How long alerts wait when many consumers stop together.
    pub hold_days: u16,
    pub include_internal: bool,
    pub webhooks: Webhooks,
}

impl Default for AlertSettings {
    fn default() -> Self {
        Self {
            default_to: Vec::new(),
            leads_to: Vec::new(),
            operator_to: Vec::new(),
            cost_to: Vec::new(),
            owners: BTreeMap::new(),
            statuses: status_kinds().collect(),
            remind_after_days: None,
            hold_days: 7,
            include_internal: false,
            webhooks: Webhooks::default(),
        }
    }
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(try_from = "Vec<Webhook>")]
pub struct Webhooks(pub Vec<Webhook>);

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Webhook {
    /// What logs and the outbox call it, as its URL is a secret.
    #[serde(default)]
    pub name: String,
    pub url: Option<SecretString>,
    pub url_file: Option<PathBuf>,
    /// The secrets with which each post is signed, as Standard Webhooks has it.
    pub secret_file: Option<PathBuf>,
    #[serde(default)]
    pub format: WebhookFormat,
    #[serde(default = "Topic::all")]
    pub send: Vec<Topic>,
    /// Only these owners' consumers. Everyone's if empty.
    #[serde(default)]
    pub owners: Vec<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum WebhookFormat {
    #[default]
    Slack,
    Json,
    Teams,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Topic {
    Digests,
    Incidents,
    Reports,
    Cost,
}

impl Topic {
    /// The config key that lists its addresses.
    pub(crate) fn recipients_key(self) -> &'static str {
        match self {
            Self::Digests => "alerts.default_to",
            Self::Incidents => "alerts.operator_to",
            Self::Reports => "email.report_to",
            Self::Cost => "alerts.cost_to",
        }
    }

    pub(crate) fn all() -> Vec<Self> {
        vec![Self::Digests, Self::Incidents, Self::Reports, Self::Cost]
    }
}

impl TryFrom<Vec<Webhook>> for Webhooks {
    type Error = String;

    fn try_from(mut webhooks: Vec<Webhook>) -> Result<Self, Self::Error> {
        for index in 0..webhooks.len() {
            if webhooks[index].name.is_empty() {
                webhooks[index].name = (index + 1).to_string();
            }
            let Webhook { name, url, url_file, .. } = &webhooks[index];
            if url.is_some() == url_file.is_some() {
                return Err(format!("webhook {name} needs `url` or `url_file`, and not both"));
            }
            if webhooks[..index].iter().any(|earlier| earlier.name == *name) {
                return Err(format!("two webhooks are called {name}"));
            }
            url.iter()
                .try_for_each(|url| values::private_url(url).map(drop))
                .map_err(|why| format!("webhook {name}: {why}"))?;
        }
        Ok(Self(webhooks))
    }
}

fn status_kinds() -> impl Iterator<Item = SignalKind> {
    SignalKind::ALL.iter().copied().filter(|kind| kind.is_status())
}

fn statuses<'de, D: serde::Deserializer<'de>>(deserializer: D) -> Result<Vec<SignalKind>, D::Error> {
    let kind = |name: String| {
        status_kinds().find(|kind| kind.name() == name).ok_or_else(|| {
            let known = status_kinds().map(|kind| format!("`{}`", kind.name())).collect::<Vec<_>>().join(", ");
            serde::de::Error::custom(format!("unknown variant `{name}`, expected one of {known}"))
        })
    };
    Vec::<String>::deserialize(deserializer)?.into_iter().map(kind).collect()
}
