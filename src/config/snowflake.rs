//! `[snowflake]`, `[[providers]]` and `[organization]`: where to sign in, and how.

use std::path::PathBuf;
use std::time::Duration;

use itertools::Itertools;
use serde::Deserialize;

use super::pricing::HomeRegion;
use super::values::{Endpoint, Span};

/// Each key overrides the same setting of the named `connection`.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct SnowflakeSettings {
    /// Only in `[[providers]]`.
    pub(super) name: Option<ProviderName>,
    pub connection: Option<String>,
    pub account: Option<String>,
    pub user: Option<String>,
    pub role: Option<String>,
    pub warehouse: Option<String>,
    pub private_key_file: Option<PathBuf>,
    pub private_key_passphrase_file: Option<PathBuf>,
    pub token_file: Option<PathBuf>,
    /// What kind of token `token_file` holds, in the words of connections.toml.
    pub authenticator: Option<String>,
    pub url: Option<Endpoint>,
    timeout: Option<Span>,
    /// How many days back a first collection reads. All that Snowflake keeps by default.
    pub(crate) backfill_days: Option<std::num::NonZeroU16>,
    /// The account's own region, which list prices for transfer depend on. A collection shows it too.
    pub home_region: Option<HomeRegion>,
    #[serde(skip)]
    pub(super) is_organization: bool,
}

impl SnowflakeSettings {
    pub(crate) fn provider_name(&self) -> Option<&str> {
        self.name.as_ref().map(|name| name.0.as_str())
    }

    /// What messages call its section.
    pub(crate) fn section(&self) -> &'static str {
        if self.is_organization { "organization" } else { "snowflake" }
    }

    /// For one statement, and again for the download of each part of its result.
    pub fn timeout(&self) -> Duration {
        self.timeout.map_or(Duration::from_secs(600), |span| span.0)
    }

    pub(super) fn paths(&mut self) -> impl Iterator<Item = &mut PathBuf> {
        [&mut self.private_key_file, &mut self.private_key_passphrase_file, &mut self.token_file].into_iter().flatten()
    }
}

/// A provider's name goes into metric labels, URLs and commands, so it is kept plain.
#[derive(Clone, Debug, Deserialize)]
#[serde(try_from = "String")]
pub(crate) struct ProviderName(pub String);

impl TryFrom<String> for ProviderName {
    type Error = &'static str;

    fn try_from(name: String) -> Result<Self, Self::Error> {
        let is_plain = name.chars().all(|letter| letter.is_alphanumeric() || "-_.".contains(letter));
        match is_plain && (1..=40).contains(&name.chars().count()) {
            true => Ok(Self(name)),
            false => Err("expected up to 40 letters, digits, hyphens, dots and underscores, such as \"eu\""),
        }
    }
}

/// `[[providers]]`, in the order of the file. Each has a name of its own.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(try_from = "Vec<SnowflakeSettings>")]
pub struct Providers(pub(super) Vec<SnowflakeSettings>);

impl Providers {
    pub(crate) fn iter(&self) -> impl Iterator<Item = (&str, &SnowflakeSettings)> {
        self.0.iter().filter_map(|settings| Some((settings.provider_name()?, settings)))
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

impl TryFrom<Vec<SnowflakeSettings>> for Providers {
    type Error = String;

    fn try_from(entries: Vec<SnowflakeSettings>) -> Result<Self, Self::Error> {
        let names: Option<Vec<&str>> = entries.iter().map(SnowflakeSettings::provider_name).collect();
        let names = names.ok_or("each provider needs a `name`, such as \"us\"")?;
        match names.into_iter().duplicates_by(|name| name.to_lowercase()).next() {
            Some(name) => Err(format!("two providers are called {name:?}")),
            None => Ok(Self(entries)),
        }
    }
}
