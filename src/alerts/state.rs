//! What alerts remember from one run to the next. It is stored as JSON.

use std::collections::{BTreeMap, BTreeSet};

use chrono::NaiveDate;
use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::cost::CostState;
use super::incidents::Incident;
use super::signal_episode::SignalEpisode;
use super::status_episode::Episode;
use crate::analysis::Inputs;
use crate::config::Patience;
use crate::domain::SignalKey;
use crate::roster::Customer;

/// A customer who returns to the roster after longer than this is a new one.
const ABSENCE_DAYS: i64 = 14;
/// Raised whenever a release changes who is in trouble, so that owners get one summary in place of many alerts.
const RULES: u32 = 1;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct AlertState {
    pub last_run: Option<NaiveDate>,
    /// Whether that date had not come yet.
    pub ran_for_the_future: bool,
    pub runs: u64,
    /// The settings and the roster of the last run that judged consumers. Nothing before the first.
    pub(super) basis: Option<AlertSettingsRecord>,
    /// The last day on which consumers were judged.
    pub(super) judged_on: Option<NaiveDate>,
    /// Accounts that were taken off the roster, as a churned customer's may be.
    pub(super) removed: BTreeSet<String>,
    pub(super) episodes: BTreeMap<String, Episode>,
    /// The signals, other than statuses, that have been told.
    pub(super) signals: BTreeMap<String, Vec<SignalEpisode>>,
    /// The notes whose follow-up is due and has been told.
    pub(super) follow_ups: BTreeSet<String>,
    /// Customers who have left the roster lately. A file that was read half-written loses some for one run.
    pub(super) absent: BTreeMap<String, AbsentCustomer>,
    /// Those who came back lately, and when.
    pub(super) recovered: BTreeMap<String, NaiveDate>,
    pub(super) incidents: Vec<Incident>,
    /// Whether the operator has been told that the data is stale.
    pub(super) is_stale: bool,
    /// The providers of which they have been told the same.
    pub(super) stale_providers: BTreeSet<String>,
    pub(super) cost: CostState,
    /// The failed delivery checks that the operator has been told of, and when each was last seen to fail.
    pub(super) delivery: BTreeMap<String, NaiveDate>,
}

/// What is kept of a customer, so that nothing is told twice if they reappear.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct AbsentCustomer {
    pub since: NaiveDate,
    /// Their entry in [`AlertSettingsRecord::roster`].
    pub row: String,
    pub episode: Option<Episode>,
    #[serde(default)]
    pub signals: Option<Vec<SignalEpisode>>,
}

/// The settings that can change many statuses at once, though no consumer did anything.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct AlertSettingsRecord {
    /// [`RULES`], as it was then.
    #[serde(default)]
    pub rules: u32,
    pub settings: String,
    /// Each customer's accounts, owner and thresholds, as text.
    pub roster: Option<BTreeMap<String, String>>,
    pub accounts: BTreeSet<String>,
}

impl AlertState {
    /// Whether a run of alerts has found this signal of a consumer.
    pub(crate) fn knows(&self, consumer: &str, signal: &SignalKey) -> bool {
        self.episodes.get(consumer).is_some_and(|episode| episode.is_about(signal.kind))
            || self.signals.get(consumer).into_iter().flatten().any(|episode| episode.is_about(signal))
    }

    /// Drops all that is kept about some consumers and accounts. `names_them` tests the key of a delivery check.
    pub fn forget(&mut self, is_theirs: impl Fn(&str) -> bool, names_them: impl Fn(&str) -> bool) {
        let is_kept = |id: &String| !is_theirs(id);
        self.removed.retain(is_kept);
        self.episodes.retain(|id, _| is_kept(id));
        self.signals.retain(|id, _| is_kept(id));
        self.absent.retain(|id, _| is_kept(id));
        self.recovered.retain(|id, _| is_kept(id));
        self.delivery.retain(|finding, _| !names_them(finding));
        self.incidents.iter_mut().for_each(|incident| incident.retain_consumers(is_kept));
        if let Some(basis) = &mut self.basis {
            basis.accounts.retain(is_kept);
            basis.roster.iter_mut().for_each(|roster| roster.retain(|id, _| is_kept(id)));
        }
    }

    /// Gives its consumers the ids that they have in another store.
    pub(crate) fn rename(&mut self, new_id: impl Fn(&str) -> String) {
        fn rename_keys<T>(map: &mut BTreeMap<String, T>, new_id: impl Fn(&str) -> String) {
            *map = std::mem::take(map).into_iter().map(|(id, value)| (new_id(&id), value)).collect();
        }
        rename_keys(&mut self.episodes, &new_id);
        rename_keys(&mut self.signals, &new_id);
        rename_keys(&mut self.absent, &new_id);
        rename_keys(&mut self.recovered, &new_id);
        self.basis.iter_mut().flat_map(|basis| &mut basis.roster).for_each(|roster| rename_keys(roster, &new_id));
        // An incident is found again from the merged facts.
        self.incidents.clear();
    }

    /// Takes in what another store has told of consumers, so that it is not told again.
    pub fn absorb(&mut self, mut other: Self) {
        // A customer of both who was in no trouble in one was in none, and that is no news.
        let is_fine_in = |state: &Self, id: &String| {
            let roster = state.basis.as_ref().and_then(|basis| basis.roster.as_ref());
            roster.is_some_and(|roster| roster.contains_key(id)) && !state.episodes.contains_key(id)
        };
        let ours = self
            .episodes
            .iter()
            .filter(|(id, episode)| !is_fine_in(&other, id) || other.last_run < Some(episode.opened_on));
        let theirs = other.episodes.iter().filter(|(id, _)| !is_fine_in(self, id));
        // Of two episodes, the one with the later query stands.
        let both = theirs.chain(ours).sorted_by_key(|(_, episode)| episode.last_seen.latest);
        self.episodes = both.map(|(id, episode)| (id.clone(), episode.clone())).collect();
        other.signals.append(&mut self.signals);
        self.signals = other.signals;
        self.follow_ups.extend(other.follow_ups);
        self.delivery.extend(other.delivery);
    }

    /// The accounts of each customer of the last run, and of those who left the roster shortly before.
    pub(crate) fn accounts_of_customers(&self) -> BTreeMap<String, Vec<String>> {
        let accounts = |row: &str| {
            serde_json::from_value(serde_json::from_str::<serde_json::Value>(row).ok()?.get_mut(0)?.take()).ok()
        };
        let present = self.basis.iter().flat_map(|basis| basis.roster.iter().flatten());
        let rows = present.chain(self.absent.iter().map(|(id, absent)| (id, &absent.row)));
        rows.map(|(id, row)| (id.clone(), accounts(row).unwrap_or_default())).collect()
    }

    /// The consumers whose alerts are being held on that day, each with the day on which the hold ends.
    pub fn holds(&self, today: NaiveDate) -> BTreeMap<String, NaiveDate> {
        let untold = self.episodes.iter().filter(|(_, episode)| episode.told.is_none() && episode.opened_on <= today);
        let hold = |(consumer, episode): (&String, &Episode)| {
            Some((consumer.clone(), self.hold_of(consumer, episode.last_seen.latest, episode.pause_days, today)?))
        };
        untold.filter_map(hold).collect()
    }

    /// Sets aside the customers whom the roster has lost, and takes back those who are there again.
    pub(super) fn track_absences(&mut self, present: &AlertSettingsRecord, today: NaiveDate) {
        let (Some(AlertSettingsRecord { roster: Some(known), .. }), Some(present)) = (&mut self.basis, &present.roster)
        else {
            return;
        };
        for (id, row) in known.extract_if(.., |id, _| !present.contains_key(id)) {
            let (episode, signals) = (self.episodes.remove(&id), self.signals.remove(&id));
            self.absent.insert(id, AbsentCustomer { since: today, row, episode, signals });
        }
        self.absent.retain(|_, absent| (today - absent.since).num_days() <= ABSENCE_DAYS);
        for (id, AbsentCustomer { row, episode, signals, .. }) in
            self.absent.extract_if(.., |id, _| present.contains_key(id))
        {
            self.episodes.extend(episode.map(|episode| (id.clone(), episode)));
            self.signals.extend(signals.map(|signals| (id.clone(), signals)));
            known.insert(id, row);
        }
    }

    /// Takes today's settings as the basis of later runs, and gives back the old ones.
    pub(super) fn adopt(&mut self, basis: AlertSettingsRecord) -> Option<AlertSettingsRecord> {
        self.removed.extend(self.basis.iter().flat_map(|old| &old.accounts).cloned());
        self.removed.retain(|account| basis.roster.is_some() && !basis.accounts.contains(account));
        self.basis.replace(basis)
    }

    /// The incidents that a consumer has not been seen since.
    pub(super) fn incidents_of(&self, consumer: &str, last_seen: Option<NaiveDate>) -> impl Iterator<Item = &Incident> {
        self.incidents
            .iter()
            .filter(move |incident| incident.affected.contains(consumer) && last_seen <= Some(incident.since))
    }

    pub(super) fn hold_of(
        &self,
        consumer: &str,
        last_seen: Option<NaiveDate>,
        pause_days: i64,
        today: NaiveDate,
    ) -> Option<NaiveDate> {
        self.incidents_of(consumer, last_seen)
            .map(|incident| incident.holds_until(pause_days))
            .max()
            .filter(|until| today < *until)
    }
}

impl AlertSettingsRecord {
    /// The customers to whom `new` gives another owner, each with the owner that they have here.
    pub fn owners_replaced_in(&self, new: &Self) -> BTreeMap<String, Option<String>> {
        let owner = |row: &str| Some(serde_json::from_str::<serde_json::Value>(row).ok()?.get(1)?.as_str()?.to_owned());
        let replaced = |(id, old): (&String, &String)| {
            let new = new.roster.as_ref()?.get(id).filter(|new| *new != old)?;
            (owner(old) != owner(new)).then(|| (id.clone(), owner(old)))
        };
        self.roster.iter().flatten().filter_map(replaced).collect()
    }

    pub fn of(inputs: &Inputs) -> Self {
        let (dormancy, alerts) = (&inputs.config.dormancy, &inputs.config.alerts);
        let statuses = alerts.statuses.iter().sorted().dedup().map(|trouble| trouble.status().name()).collect_vec();
        // Defaults add nothing to the record, so that one from a release without these settings still matches.
        let adjustments = (dormancy.quiet_periods.iter().map(ToString::to_string))
            .chain(dormancy.scoped_quiet_periods.iter().map(ToString::to_string))
            .chain((dormancy.patience != Patience::default()).then(|| format!("patience {}", dormancy.patience.days())))
            .collect_vec();
        let roster = inputs.roster.as_ref().map(|roster| {
            let accounts =
                roster.accounts.iter().map(|(id, entitlement)| (&entitlement.customer, id.as_str())).into_group_map();
            let describe = |(id, customer): (&String, &Customer)| {
                let facts = (
                    accounts.get(id),
                    customer.owner_email.as_ref().or(customer.owner.as_ref()).map(|owner| owner.to_lowercase()),
                    customer.threshold,
                    customer.start,
                    customer.is_active,
                    customer.is_internal,
                );
                (id.clone(), serde_json::json!(facts).to_string())
            };
            roster.customers.iter().map(describe).collect()
        });
        let mut settings =
            serde_json::json!((dormancy.fixed_days, adjustments, statuses, alerts.include_internal)).to_string();
        settings.extend(inputs.config.signals.off.iter().map(|kind| format!(" -{}", kind.name())));
        Self {
            rules: RULES,
            settings,
            roster,
            accounts: inputs.roster.iter().flat_map(|roster| roster.accounts.keys()).map(ToString::to_string).collect(),
        }
    }
}
