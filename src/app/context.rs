//! What the global options come to: a config, a store and a date.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Weak};

use chrono::NaiveDate;
use etcetera::BaseStrategy;
use etcetera::base_strategy::Xdg;
use itertools::Itertools;
use xxhash_rust::xxh3::xxh3_128;

use super::records;
use crate::analysis::{Analysis, Inputs, ResidentAnalysis};
use crate::config::{Config, DEFAULT_FILE, RosterSettings};
use crate::domain::View;
use crate::facts::History;
use crate::roster::{AccountNames, Contracts, FromSheet, Roster};
use crate::store::{Fingerprint, Reader, Store};
use crate::support::error::{Error, Result};
use crate::support::{clock, format};
use crate::{alerts, facts};

#[derive(Clone, Debug)]
pub struct App {
    pub config: Config,
    pub config_file: Option<PathBuf>,
    pub store: Store,
    pub as_of: Option<NaiveDate>,
    /// Set while a daemon runs a job.
    pub(crate) served: Option<ServedAnalysis>,
}

/// The analysis that a daemon serves. Its jobs use it too, unless something has changed since it was made.
#[derive(Clone, Debug)]
pub(crate) struct ServedAnalysis {
    pub fingerprint: Fingerprint,
    pub analysis: Weak<ResidentAnalysis>,
}

impl App {
    pub fn load(config_file: Option<&Path>, state_dir: Option<&Path>, as_of: Option<NaiveDate>) -> Result<Self> {
        let config_file = config_file.or(Some(Path::new(DEFAULT_FILE)).filter(|file| file.exists()));
        let config = config_file.map(Config::load).transpose()?.unwrap_or_default();

        let folder =
            state_dir.or(config.state_dir.as_deref()).map_or_else(default_state_dir, |folder| Ok(folder.to_owned()))?;
        if folder.exists() && !folder.is_dir() {
            return Err(Error::usage(format!("the state directory {} is not a directory", folder.display())));
        }
        let store = Store::at(folder).with_providers(&config.providers);
        Ok(Self { config, config_file: config_file.map(Path::to_owned), store, as_of, served: None })
    }

    /// The part of the store that `--provider` names. The flag can be left out while there is only one.
    pub fn store_of(&self, provider: Option<&str>) -> Result<Store> {
        let names = self.config.providers.iter().map(|(name, _)| name).collect_vec();
        let name = match (provider, &names[..]) {
            (Some(wanted), _) => Some(self.config.provider(wanted)?.0),
            (None, [] | [_]) => names.first().copied(),
            (None, _) => {
                return Err(Error::usage("the config has several providers, and the command names none")
                    .hint(format!("pass --provider with one of {}", format::list(names, 20))));
            }
        };
        Ok(self.store.of_provider(name))
    }

    pub fn today(&self) -> NaiveDate {
        self.as_of.unwrap_or_else(clock::today)
    }

    /// The roster with its contracts, as their files or their queries have them. They are read afresh each time.
    pub fn given_roster(&self, history: &Reader) -> Result<Roster> {
        self.with_contracts(given(&self.config.roster, history)?, given(&self.config.contracts.0, history)?)
    }

    pub(crate) fn with_contracts(&self, roster: Roster, contracts: Contracts) -> Result<Roster> {
        let Config { roster: settings, pricing, .. } = &self.config;
        roster.with_contracts(contracts, settings.currency.as_deref().unwrap_or(pricing.currency()))
    }

    /// Records what has changed in the roster. A command that has done its own work does not fail for this.
    pub fn remember_roster(&self) {
        let remember = || match self.store.existing_journal()? {
            Some(_) => self.store.journal()?.remember(&self.roster(&self.store.read()?)?, self.today()),
            None => Ok(()),
        };
        if let Err(error) = remember() {
            tracing::warn!("the roster is not on record: {error}");
        }
    }

    /// A given roster with its accounts linked, and with what people have changed. It may list those who were forgotten.
    pub fn linked(&self, given: Roster, history: &Reader) -> Result<Roster> {
        let seen = if given.needs_account_names() { facts::account_names(history)? } else { AccountNames::new() };
        let (memory, edits) = match self.store.existing_journal()? {
            Some(journal) => (journal.roster_memory()?, journal.edits()?),
            None => Default::default(),
        };
        Ok(given.linked(&seen, &memory, edits))
    }

    /// As [`Self::linked`] gives it.
    pub fn roster(&self, history: &Reader) -> Result<Roster> {
        self.linked(self.given_roster(history)?, history)
    }

    pub fn inputs(&self, history: &Reader) -> Result<Inputs> {
        self.inputs_with(history, self.roster(history)?)
    }

    /// `roster` has been linked.
    pub fn inputs_with(&self, history: &Reader, roster: Roster) -> Result<Inputs> {
        let inputs = self.inputs_without_records(history, roster)?;
        self.with_latest(Inputs {
            values: records::values(&self.store, &inputs.roster, self.today())?.into(),
            ..inputs
        })
    }

    /// The same inputs with the alerts, notes and snoozes of this moment.
    fn with_latest(&self, inputs: Inputs) -> Result<Inputs> {
        records::with_notes(&self.store, records::with_alerts(&self.store, inputs, self.today())?, self.today())
    }

    /// These say who is who. Any figure also needs the roster's history, the alerts and the notes.
    pub(crate) fn inputs_without_records(&self, history: &Reader, roster: Roster) -> Result<Inputs> {
        let today = self.today();
        Ok(Inputs {
            config: self.config.clone(),
            inventory: history.inventory()?.filter(|inventory| inventory.day <= today),
            inventories: history.inventories()?.into_iter().filter(|(_, inventory)| inventory.day <= today).collect(),
            provider: history.provider().map(|provider| provider.account.clone()),
            looks_back: self.as_of.is_some() && history.coverage(View::Access).last() > Some(today),
            roster: roster.without(history.forgotten()).on(today).into(),
            ..Inputs::default()
        })
    }

    pub fn sources(&self) -> Result<Sources> {
        self.sources_from(self.read()?)
    }

    pub(super) fn read(&self) -> Result<Stored> {
        let (revision, history) = (self.store.revision()?, self.store.read()?);
        let given = self.given_roster(&history)?;
        Ok(Stored { fingerprint: Fingerprint::new(revision, self.digest(&given)?), history, given })
    }

    pub(super) fn sources_from(&self, Stored { history, given, fingerprint }: Stored) -> Result<Sources> {
        let served = self.served.as_ref().filter(|served| served.fingerprint == fingerprint);
        let resident = served.and_then(|served| served.analysis.upgrade());
        let inputs = match &resident {
            Some(resident) => self.with_latest(resident.inputs().clone())?,
            None => self.inputs_with(&history, self.linked(given, &history)?)?,
        };
        Ok(Sources { history, inputs, today: self.today(), fingerprint, resident })
    }

    /// Of all that today's analysis takes from outside the store, for its [`Fingerprint`].
    pub(crate) fn digest(&self, given: &Roster) -> Result<u128> {
        let release = (env!("CARGO_PKG_VERSION"), alerts::RULES_VERSION);
        Ok(xxh3_128(&serde_json::to_vec(&(release, self.today(), self.as_of, self.config.digest, given))?))
    }
}

/// It is empty without a file or a query.
pub(crate) fn given<T: FromSheet>(settings: &RosterSettings, history: &Reader) -> Result<T> {
    match (&settings.file, &settings.query) {
        (Some(path), _) => T::read(path, settings),
        (None, Some(_)) => {
            history.list(settings.list())?.map_or(Ok(T::default()), |sheet| T::of_stored(sheet, settings))
        }
        (None, None) => Ok(T::default()),
    }
}

/// The facts and the roster, which is enough to tell whether an earlier analysis still holds.
pub(super) struct Stored {
    pub history: Reader,
    /// It is not linked yet.
    pub given: Roster,
    pub fingerprint: Fingerprint,
}

/// All that an analysis reads.
pub struct Sources {
    pub history: Reader,
    pub inputs: Inputs,
    pub today: NaiveDate,
    pub(crate) fingerprint: Fingerprint,
    resident: Option<Arc<ResidentAnalysis>>,
}

impl Sources {
    pub fn analysis(&self) -> Analysis<'_> {
        match &self.resident {
            Some(resident) => resident.with(&self.inputs),
            None => Analysis::new(&self.history, &self.inputs, self.today),
        }
    }
}

fn default_state_dir() -> Result<PathBuf> {
    let folders =
        Xdg::new().map_err(|_| Error::usage("there is no home directory for the store").hint("pass --state-dir"))?;
    Ok(folders.data_dir().join("sharepulse"))
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    #[test]
    fn a_job_uses_the_served_analysis_until_its_roster_its_config_or_its_day_is_another() {
        let folder = tempfile::tempdir().unwrap();
        let load = |config: &str, roster: &str, day: &str| {
            let file = folder.path().join(DEFAULT_FILE);
            fs::write(&file, format!("state_dir = 'state'\nroster.file = 'roster.csv'\n{config}")).unwrap();
            fs::write(folder.path().join("roster.csv"), format!("CUSTOMER_ID\n{roster}")).unwrap();
            App::load(Some(&file), None, Some(day.parse().unwrap())).unwrap()
        };
        let app = load("", "acme", "2026-03-16");
        let Sources { history, inputs, today, fingerprint, .. } = app.sources().unwrap();
        let resident = Arc::new(ResidentAnalysis::load(Arc::new(history), inputs, today).unwrap());
        let book = resident.with(resident.inputs()).book().unwrap().clone();
        let is_shared = |app: App| {
            let served = Some(ServedAnalysis { fingerprint, analysis: Arc::downgrade(&resident) });
            Arc::ptr_eq(App { served, ..app }.sources().unwrap().analysis().book().unwrap(), &book)
        };

        assert!(is_shared(load("", "acme", "2026-03-16")));
        assert!(!is_shared(load("", "bolt", "2026-03-16")));
        assert!(!is_shared(load("dormancy.fixed_days = 9", "acme", "2026-03-16")));
        assert!(!is_shared(load("", "acme", "2026-03-17")));
    }
}
