//! The config file as a whole: its sections, and the paths in it.

use std::path::{Path, PathBuf};

use serde::Deserialize;
use xxhash_rust::xxh3::xxh3_128;

use super::alerts::AlertSettings;
use super::cost::CostSettings;
use super::delivery::DeliverySettings;
use super::dormancy::DormancySettings;
use super::email::EmailSettings;
use super::pricing::Pricing;
use super::products::Products;
use super::publish::PublishSettings;
use super::roster::{ContractSettings, RosterSettings};
use super::schedule::ScheduleSettings;
use super::server::{MetricsSettings, ServerSettings};
use super::signals::SignalSettings;
use super::snowflake::{Providers, SnowflakeSettings};
use super::{locate, values};
use crate::domain::{FiscalYear, View};
use crate::support::error::{Error, Result};
use crate::support::{files, format};

/// Read from the working directory when no other file is named.
pub const DEFAULT_FILE: &str = "sharepulse.toml";

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Config {
    pub state_dir: Option<PathBuf>,
    pub snowflake: Option<SnowflakeSettings>,
    pub providers: Providers,
    /// The account in which the organization's views are read, if that is not each provider's own.
    pub organization: Option<SnowflakeSettings>,
    pub products: Products,
    pub pricing: Pricing,
    pub cost: CostSettings,
    pub dormancy: DormancySettings,
    pub signals: SignalSettings,
    pub report: ReportSettings,
    pub schedule: ScheduleSettings,
    pub server: ServerSettings,
    pub metrics: MetricsSettings,
    pub roster: RosterSettings,
    pub contracts: ContractSettings,
    pub email: Option<EmailSettings>,
    pub alerts: AlertSettings,
    pub delivery: DeliverySettings,
    pub publish: PublishSettings,
    /// A hash of the file's text.
    #[serde(skip)]
    pub(crate) digest: u128,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ReportSettings {
    /// The provider's name, for the report's heading.
    pub company: Option<String>,
    pub fiscal_year_start: FiscalYear,
}

impl Config {
    pub fn load(path: &Path) -> Result<Self> {
        let text =
            files::read_text(path).map_err(|error| error.as_usage().hint("`sharepulse init` writes a config"))?;
        let folder = path.parent().unwrap_or(Path::new(""));
        Self::parse(&text, folder).map_err(|error| error.within(format!("{} is not a valid config", path.display())))
    }

    /// Paths in the text are relative to `folder`.
    pub fn parse(text: &str, folder: &Path) -> Result<Self> {
        let mut config: Self = toml::from_str(text).map_err(|error| locate::explain(text, &error))?;
        config.digest = xxh3_128(text.as_bytes());
        config.check_providers()?;
        if let Some(organization) = &mut config.organization {
            if organization.name.is_some() || organization.backfill_days.is_some() || organization.home_region.is_some()
            {
                return Err(Error::usage(
                    "`name`, `backfill_days` and `home_region` are keys of a provider, not of [organization]",
                ));
            }
            organization.is_organization = true;
        }
        let accounts = config.snowflake.iter_mut().chain(&mut config.providers.0).chain(&mut config.organization);
        let snowflake = accounts.flat_map(SnowflakeSettings::paths);
        let others = [
            &mut config.state_dir,
            &mut config.server.secret_file,
            &mut config.server.read_token_file,
            &mut config.roster.file,
            &mut config.contracts.0.file,
        ]
        .into_iter();
        let webhooks = config.alerts.webhooks.0.iter_mut();
        let others = others.chain(webhooks.flat_map(|webhook| [&mut webhook.url_file, &mut webhook.secret_file]));
        for path in snowflake.chain(others.flatten()).chain(config.email.iter_mut().flat_map(EmailSettings::paths)) {
            *path = values::anchored(path, folder);
        }
        Ok(config)
    }

    pub fn snowflake(&self) -> Result<&SnowflakeSettings> {
        self.snowflake.as_ref().ok_or_else(|| {
            Error::usage("the config has no [snowflake] section")
                .hint("`sharepulse init` writes one; `sharepulse import` works without it")
        })
    }

    fn check_providers(&self) -> Result<()> {
        match &self.snowflake {
            Some(_) if !self.providers.is_empty() => Err(Error::usage("it has both [snowflake] and [[providers]]")
                .hint("rename [snowflake] to [[providers]], give it a `name`, and keep it first")),
            Some(settings) if settings.name.is_some() => {
                Err(Error::usage("`snowflake.name` is a key of [[providers]] only"))
            }
            _ => self.publish.provider.as_ref().map_or(Ok(()), |name| self.provider(&name.0).map(drop)),
        }
    }

    /// The entry of `[[providers]]` that a name in any letter case means.
    pub(crate) fn provider(&self, wanted: &str) -> Result<(&str, &SnowflakeSettings)> {
        self.providers.iter().find(|(name, _)| name.to_lowercase() == wanted.to_lowercase()).ok_or_else(|| {
            Error::usage(format!("the config has no provider called {wanted:?}")).hint(
                match self.providers.is_empty() {
                    true => "list each provider account under [[providers]], with a `name`".to_owned(),
                    false => format!("it has {}", format::list(self.providers.iter().map(|(name, _)| name), 20)),
                },
            )
        })
    }

    /// The accounts that can be signed in to. A provider with only a name is filled by `import`.
    pub(crate) fn accounts(&self) -> impl Iterator<Item = &SnowflakeSettings> {
        let listed = self.providers.0.iter();
        self.snowflake
            .iter()
            .chain(listed.filter(|settings| settings.account.is_some() || settings.connection.is_some()))
    }

    /// The account that `publish` writes to.
    pub(crate) fn publishing_account(&self) -> Result<&SnowflakeSettings> {
        match (&self.publish.provider, &self.providers.0[..]) {
            (Some(name), _) => Ok(self.provider(&name.0)?.1),
            (None, []) => self.snowflake(),
            (None, [only]) => Ok(only),
            (None, _) => Err(Error::usage("there are several providers, and `publish.provider` is not set")
                .hint("set it to the name of the one whose account is to hold the results")),
        }
    }

    /// Those of the roster and of the contracts.
    pub fn lists(&self) -> [&RosterSettings; 2] {
        [&self.roster, &self.contracts.0]
    }

    /// Those that a collection reads.
    pub fn views(&self) -> impl Iterator<Item = View> {
        View::ALL.into_iter().filter(|view| !view.is_of_organization() || self.cost.check)
    }
}
