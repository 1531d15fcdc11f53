//! One day's findings and the state in; what to say, and the new state, out. No clock and no I/O.

use std::collections::{BTreeMap, BTreeSet};

use chrono::NaiveDate;
use itertools::Itertools;

use super::baseline::Baseline;
use super::changes::{self, Changes};
use super::decision::{Decided, SuppressionReason};
use super::episode;
use super::gates::Circumstances;
use super::incidents::{self, IncidentUpdate};
use crate::analysis::{AlertInput, ConsumerState, Inputs};
use crate::domain::{Note, Segment, Status, due_follow_ups};
use crate::store::{AlertState, ToldKind, ToldLog};

#[derive(Clone, Debug, Default)]
pub struct Plan {
    /// By consumer, for those who have a signal or an episode.
    pub decisions: BTreeMap<String, Vec<Decided>>,
    /// Whether nobody was judged, as usage is too old or a provider has never been read.
    pub is_stale: bool,
    pub baseline: Option<Baseline>,
    pub updates: Vec<IncidentUpdate>,
    /// The customers whose owner has changed since the last run, each with the one before.
    pub previous_owners: BTreeMap<String, Option<String>>,
    /// The customers of whom only a person's links have changed, so that what was told of them is not told again.
    pub relinked: BTreeSet<String>,
}

impl Plan {
    pub fn is_baseline_for(&self, consumer: &str) -> bool {
        self.baseline.as_ref().is_some_and(|baseline| baseline.concerns(consumer))
    }

    pub fn of(&self, consumer: &str) -> &[Decided] {
        self.decisions.get(consumer).map_or(&[], Vec::as_slice)
    }

    /// Every decision, with its consumer.
    pub fn all(&self) -> impl Iterator<Item = (&str, &Decided)> {
        self.decisions.iter().flat_map(|(consumer, own)| own.iter().map(move |decided| (consumer.as_str(), decided)))
    }
}

pub fn decide(
    state: &mut AlertState,
    input: &AlertInput,
    inputs: &Inputs,
    has_recipient: &dyn Fn(&str) -> bool,
) -> Plan {
    decide_after(|state| changes::adopt(state, inputs, input.today), state, input, inputs, has_recipient)
}

/// `find_changes` is asked only if consumers are judged. A backtest finds none, as comparing a large roster takes long.
pub(super) fn decide_after(
    find_changes: impl FnOnce(&mut AlertState) -> Changes,
    state: &mut AlertState,
    input: &AlertInput,
    inputs: &Inputs,
    has_recipient: &dyn Fn(&str) -> bool,
) -> Plan {
    let today = input.today;
    state.last_run = Some(today);
    state.runs += 1;
    let mut plan = Plan { updates: staleness_updates(&mut state.told, input), ..Plan::default() };
    // Until a provider has been read once, nobody knows whose use the others lack.
    if input.stale_since.is_some() || input.stale_providers.values().any(Option::is_none) {
        return Plan { is_stale: true, ..plan };
    }
    plan.updates.extend(incidents::advance(&mut state.incidents, input, inputs.config.alerts.hold_days));
    let changes = find_changes(state);
    plan.baseline = Baseline::due(&changes, state, input);
    state.judged_on = Some(today);

    let actions = inputs.notes.iter().filter(|note| note.is_action()).into_group_map_by(|note| note.consumer.as_str());
    let mut earlier: foldhash::HashMap<_, _> = std::mem::take(&mut state.episodes).into_iter().collect();
    for consumer in &input.consumers {
        let id = consumer.consumer.as_str();
        let mut episodes = earlier.remove(id).unwrap_or_default();
        if changes.returned.contains(id) {
            episodes.retain(|episode| !episode.is_of_status() || episode.last_query == consumer.last_days[0]);
        }
        // Most consumers, on most days.
        if episodes.is_empty() && consumer.signals.is_empty() {
            continue;
        }
        let is_new_and_unseen = changes.new.contains(id) && consumer.assessment.is_none();
        let circumstances = Circumstances {
            today,
            config: &inputs.config,
            exemption: why_no_signal_counts(consumer, state, inputs),
            is_baseline: plan.is_baseline_for(id) && !is_new_and_unseen,
            snooze: inputs.snoozes.get(id),
            has_recipient: has_recipient(id),
            actions: actions.get(id).map_or(&[], Vec::as_slice),
            incidents: &state.incidents,
        };
        plan.decisions.insert(id.to_owned(), episode::advance(&mut episodes, consumer, &circumstances));
        if !episodes.is_empty() {
            state.episodes.insert(id.to_owned(), episodes);
        }
    }
    // A consumer who is no longer judged loses their episodes without a word, unless they may be back in the roster soon.
    let is_absent = |id: &String| state.customers.get(id).is_some_and(|customer| customer.absent_since.is_some());
    state.episodes.extend(earlier.into_iter().filter(|(id, _)| is_absent(id)));
    Plan { previous_owners: changes.previous_owners, relinked: changes.relinked, ..plan }
}

fn staleness_updates(told: &mut ToldLog, input: &AlertInput) -> Vec<IncidentUpdate> {
    let mut updates = Vec::new();
    match input.stale_since {
        Some(since) if told.insert(ToldKind::StaleUsage, "", input.today) => updates.push(IncidentUpdate::Stale(since)),
        None if told.remove(ToldKind::StaleUsage, "") => updates.push(IncidentUpdate::Fresh),
        _ => {}
    }
    for (provider, last) in &input.stale_providers {
        if told.insert(ToldKind::StaleProvider, provider, input.today) {
            updates.push(IncidentUpdate::ProviderStale(provider.clone(), *last));
        }
    }
    let fresh = told.retain(ToldKind::StaleProvider, |provider, _| input.stale_providers.contains_key(provider));
    updates.extend(fresh.into_iter().map(IncidentUpdate::ProviderFresh));
    updates
}

/// Why a consumer gets no alerts at all, if that is so.
pub fn why_no_signal_counts(
    consumer: &ConsumerState,
    state: &AlertState,
    inputs: &Inputs,
) -> Option<SuppressionReason> {
    let is_internal = inputs.customer(&consumer.consumer).is_some_and(|customer| customer.is_internal);
    match consumer.status {
        Status::Offboarded => Some(SuppressionReason::Offboarded),
        _ if consumer.segment == Segment::Former => Some(SuppressionReason::Offboarded),
        _ if state.removed_accounts.contains(&consumer.consumer) => Some(SuppressionReason::Removed),
        _ => (is_internal && !inputs.config.alerts.include_internal).then_some(SuppressionReason::Internal),
    }
}

/// The notes whose follow-up is told today. Someone asked for it, so no snooze or incident holds it back.
pub fn follow_ups<'a>(
    told: &mut ToldLog,
    notes: &'a [Note],
    today: NaiveDate,
    has_recipient: &dyn Fn(&str) -> bool,
) -> Vec<&'a Note> {
    let due = due_follow_ups(notes, today);
    told.retain(ToldKind::FollowUp, |id, _| due.values().any(|note| note.id == id));
    due.into_values()
        .filter(|note| has_recipient(&note.consumer) && told.insert(ToldKind::FollowUp, &note.id, today))
        .collect()
}

/// The consumers whose status is not yet told because of an incident, each with the day on which that hold ends.
pub fn holds(state: &AlertState, today: NaiveDate) -> BTreeMap<String, NaiveDate> {
    let mut holds = BTreeMap::new();
    for (id, episodes) in &state.episodes {
        let untold = episodes
            .iter()
            .find(|episode| episode.is_of_status() && episode.told.is_none() && episode.opened_on <= today);
        let until = untold.and_then(|episode| {
            incidents::hold(incidents::since(&state.incidents, id, episode.last_query), episode.pause_days, today)
        });
        holds.extend(until.map(|until| (id.clone(), until)));
    }
    holds
}
