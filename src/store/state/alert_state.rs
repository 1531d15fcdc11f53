//! What alerts remember from one run to the next. `alerts` decides from it, and `alert_tables` reads and writes it.

use std::collections::{BTreeMap, BTreeSet};

use chrono::NaiveDate;
use itertools::Itertools;
use strum::{EnumString, IntoStaticStr};

use crate::domain::{OutageScope, SignalKey, SignalKind};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct AlertState {
    pub last_run: Option<NaiveDate>,
    /// Whether that date had not come yet.
    pub ran_for_the_future: bool,
    pub runs: u32,
    /// The last day on which consumers were judged.
    pub judged_on: Option<NaiveDate>,
    /// The settled day of the last run that saw any cost.
    pub cost_settled: Option<NaiveDate>,
    /// Those of the last run that judged consumers. `None` before the first.
    pub settings: Option<JudgedSettings>,
    /// The roster of that run, and those who left it shortly before.
    pub customers: BTreeMap<String, JudgedCustomer>,
    /// Accounts that were taken off the roster, as a churned customer's may be.
    pub removed_accounts: BTreeSet<String>,
    /// By consumer.
    pub episodes: BTreeMap<String, Vec<Episode>>,
    pub incidents: Vec<Incident>,
    pub told: ToldLog,
}

/// The settings that can change many statuses at once, though no consumer did anything.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct JudgedSettings {
    /// The version of the rules.
    pub rules: u32,
    /// The config's settings, as a text that is only ever compared.
    pub config: String,
    pub has_roster: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct JudgedCustomer {
    pub accounts: Vec<String>,
    /// In lower case.
    pub owner: Option<String>,
    /// The rest of what bears on their status, as a text that is only ever compared.
    pub terms: String,
    /// Set while the roster lacks them. A file that was read half-written loses some customers for one run.
    pub absent_since: Option<NaiveDate>,
}

/// One spell of one signal: one alert, perhaps a reminder, and one notice if it ends well.
#[derive(Clone, Debug, PartialEq)]
pub struct Episode {
    pub kind: SignalKind,
    pub product: Option<String>,
    pub since: Option<NaiveDate>,
    pub opened_on: NaiveDate,
    pub last_open_on: NaiveDate,
    pub told: Option<Told>,
    /// The consumer's last query before it opened.
    pub query_before: Option<NaiveDate>,
    pub last_query: Option<NaiveDate>,
    /// The silence that was unusual when it opened.
    pub pause_days: i64,
    /// What had declined, with its level before.
    pub usual: Option<UsualUse>,
    /// Once this is set, the episode has ended. It is kept while the absence still shows in the figures.
    pub recovered_on: Option<NaiveDate>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Told {
    pub on: NaiveDate,
    pub kind: SignalKind,
    pub may_remind: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum UsualUse {
    ActiveDays(u32),
    Users(u32),
}

/// Many consumers who stopped together.
#[derive(Clone, Debug, PartialEq)]
pub struct Incident {
    pub scope: OutageScope,
    pub since: NaiveDate,
    pub opened_on: NaiveDate,
    /// Alerts go out again from this day.
    pub hold_until: NaiveDate,
    pub stopped: BTreeSet<String>,
    /// Those who stopped, and everyone else whose silence may have the same cause.
    pub affected: BTreeSet<String>,
    pub over_on: Option<NaiveDate>,
}

/// What was told that is no signal: a kind and a subject, each with a day.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct ToldLog(pub(super) BTreeMap<(ToldKind, String), NaiveDate>);

/// The names are stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, EnumString, IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum ToldKind {
    /// The subject is a note's id.
    FollowUp,
    StaleUsage,
    StaleProvider,
    /// The subject is a finding's key, and the day is the last on which it was seen to fail.
    FailedCheck,
    Region,
    /// The subject is a region, and the day is the last of its last spike.
    Spike,
    /// The subject is a region, and the day is the first of its last new level.
    CostLevel,
    ForecastOverBudget,
    OverBudget,
}

impl ToldLog {
    pub fn day(&self, kind: ToldKind, subject: &str) -> Option<NaiveDate> {
        self.0.get(&(kind, subject.to_owned())).copied()
    }

    /// Whether it is new.
    pub fn insert(&mut self, kind: ToldKind, subject: &str, day: NaiveDate) -> bool {
        self.0.insert((kind, subject.to_owned()), day).is_none()
    }

    /// Whether it was there.
    pub fn remove(&mut self, kind: ToldKind, subject: &str) -> bool {
        self.0.remove(&(kind, subject.to_owned())).is_some()
    }

    /// Removes the subjects of one kind that are not kept, and gives them.
    pub fn retain(&mut self, kind: ToldKind, is_kept: impl Fn(&str, NaiveDate) -> bool) -> Vec<String> {
        let removed = self.0.extract_if(.., |(own, subject), day| *own == kind && !is_kept(subject, *day));
        removed.map(|((_, subject), _)| subject).collect()
    }
}

impl Episode {
    /// Whether it is that of this signal, and someone has been told of it.
    pub fn has_told(&self, signal: &SignalKey) -> bool {
        self.recovered_on.is_none()
            && self.product == signal.product
            && self.told.is_some_and(|told| told.kind == signal.kind)
    }

    /// Whether it is the consumer's one open episode of a status.
    pub fn is_of_status(&self) -> bool {
        self.kind.is_status() && self.recovered_on.is_none()
    }
}

impl JudgedCustomer {
    /// The two as one customer. If their owners differ, that is a change of owner for one of them.
    fn with(mut self, other: Self) -> Self {
        self.accounts = self.accounts.into_iter().chain(other.accounts).sorted().dedup().collect();
        if self.owner != other.owner {
            self.terms.clear();
        }
        self
    }
}

/// Several consumers' episodes as one's. If some of those consumers were fine, the silence of another is now that of
/// one account. Of two episodes for one signal, the one that was told stands, and then the one with the later query.
fn joined(episodes: impl Iterator<Item = Episode>, is_any_fine: bool) -> Vec<Episode> {
    let kept = episodes.filter_map(|episode| match episode.kind {
        _ if !is_any_fine || !episode.is_of_status() => Some(episode),
        SignalKind::Dormant | SignalKind::Uninstalled => {
            let kind = SignalKind::AccountStopped;
            Some(Episode { kind, told: episode.told.map(|told| Told { kind, ..told }), ..episode })
        }
        _ => None,
    });
    let signal = |episode: &Episode| {
        (!episode.is_of_status()).then(|| (episode.kind, episode.product.clone(), episode.recovered_on))
    };
    kept.sorted_by_key(|episode| (episode.told.is_none(), std::cmp::Reverse(episode.last_query)))
        .unique_by(signal)
        .collect()
}

impl AlertState {
    pub fn episodes_of(&self, consumer: &str) -> &[Episode] {
        self.episodes.get(consumer).map_or(&[], Vec::as_slice)
    }

    /// Gives its consumers the ids that they have in another store.
    pub(in crate::store) fn renamed(mut self, new_id: impl Fn(&str) -> String) -> Self {
        self.episodes = self.episodes.into_iter().map(|(id, episodes)| (new_id(&id), episodes)).collect();
        self.customers = self.customers.into_iter().map(|(id, customer)| (new_id(&id), customer)).collect();
        // An incident is found again from the merged facts.
        self.incidents.clear();
        self
    }

    /// Moves what was told to the customers who have taken the place of its consumers, so that nothing is told again.
    /// `customer_for` gives `None` for an id that is still in use, or whose place no customer has taken.
    pub(crate) fn follow(&mut self, customer_for: impl Fn(&str) -> Option<String>) {
        let ids = self.episodes.keys().chain(self.customers.keys()).unique();
        let moves = ids.filter_map(|id| Some((customer_for(id)?, id.clone()))).into_group_map();
        // Two customers may have swapped ids, so all are taken out before any is put back.
        let mut take = |id: &String| (self.customers.remove(id), self.episodes.remove(id));
        let taken = moves.iter().map(|(new, old)| (new, old.iter().map(&mut take).collect_vec())).collect_vec();
        for (new, mut parts) in taken {
            parts.insert(0, (self.customers.remove(new), self.episodes.remove(new)));
            // One who had no account had no status that matters.
            let had_use = |(customer, episodes): &&(Option<JudgedCustomer>, Option<Vec<Episode>>)| {
                customer.as_ref().map_or(episodes.is_some(), |customer| !customer.accounts.is_empty())
            };
            let is_any_fine =
                parts.iter().filter(had_use).any(|(_, episodes)| !episodes.iter().flatten().any(Episode::is_of_status));
            let (customers, episodes): (Vec<_>, Vec<_>) = parts.into_iter().unzip();
            self.episodes.insert(new.clone(), joined(episodes.into_iter().flatten().flatten(), is_any_fine));
            self.customers.extend(
                customers.into_iter().flatten().reduce(JudgedCustomer::with).map(|customer| (new.clone(), customer)),
            );
        }
        for incident in &mut self.incidents {
            for ids in [&mut incident.stopped, &mut incident.affected] {
                *ids = ids.iter().map(|id| customer_for(id).unwrap_or_else(|| id.clone())).collect();
            }
        }
    }

    /// Takes in what another store has told of consumers, so that it is not told again.
    pub(in crate::store) fn absorb(&mut self, other: &Self) {
        // A customer of both who was in no trouble in one was in none, and that is no news.
        let is_fine_in = |state: &Self, id: &str| {
            state.customers.contains_key(id) && !state.episodes_of(id).iter().any(Episode::is_of_status)
        };
        let merged = |id: &String| {
            let (ours, outdated): (Vec<_>, Vec<_>) = self
                .episodes_of(id)
                .iter()
                .cloned()
                .partition(|episode| !is_fine_in(other, id) || other.last_run < Some(episode.opened_on));
            let theirs = joined(other.episodes_of(id).iter().cloned(), is_fine_in(self, id));
            (id.clone(), joined([ours, joined(outdated.into_iter(), true), theirs].into_iter().flatten(), false))
        };
        self.episodes = self.episodes.keys().chain(other.episodes.keys()).map(merged).collect();
        let is_carried = |kind: &ToldKind| matches!(kind, ToldKind::FollowUp | ToldKind::FailedCheck);
        self.told.0.extend(other.told.0.clone().into_iter().filter(|((kind, _), _)| is_carried(kind)));
    }
}
