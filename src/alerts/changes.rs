//! What has changed in the settings and the roster since the last run of alerts.

use std::collections::{BTreeMap, BTreeSet};

use chrono::NaiveDate;
use itertools::Itertools;

use crate::analysis::Inputs;
use crate::config::Patience;
use crate::domain::SignalKind;
use crate::roster::{Customer, EditKind, EditState};
use crate::store::{AlertState, JudgedCustomer, JudgedSettings};

/// A customer who returns to the roster after longer than this is a new one.
const ABSENCE_DAYS: i64 = 400;
/// After longer than this, what they did in the meantime is no news.
const SHORT_ABSENCE_DAYS: i64 = 14;
/// Raised whenever a release changes who is in trouble, so that owners get one summary in place of many alerts.
pub(crate) const RULES_VERSION: u32 = 2;
const _: () = assert!(SignalKind::ALL.len() == 15, "a new kind of signal needs a higher RULES_VERSION");

#[derive(Default)]
pub(super) struct Changes {
    /// Those of the last run and of this one. The first is `None` before any run has judged consumers.
    pub settings: Option<(Option<JudgedSettings>, JudgedSettings)>,
    /// The customers who are new, or whose accounts, owner or terms have changed.
    pub changed: BTreeSet<String>,
    /// Those of them of whom only a person's links have changed.
    pub relinked: BTreeSet<String>,
    /// Those of them whom the last run's roster lacked.
    pub new: BTreeSet<String>,
    /// Those who are back after more than a short spell off the roster.
    pub returned: BTreeSet<String>,
    /// The customers whose owner has changed, each with the one before.
    pub previous_owners: BTreeMap<String, Option<String>>,
}

/// Takes today's settings and roster as the basis of later runs.
pub(super) fn adopt(state: &mut AlertState, inputs: &Inputs, today: NaiveDate) -> Changes {
    let settings = settings(inputs);
    let earlier = state.settings.replace(settings.clone());
    let had_roster = earlier.as_ref().is_some_and(|earlier| earlier.has_roster);
    let mut known = std::mem::replace(&mut state.customers, customers(inputs));
    let accounts = |customers: &BTreeMap<String, JudgedCustomer>| {
        customers.values().flat_map(|customer| customer.accounts.clone()).collect::<BTreeSet<_>>()
    };
    let (former_accounts, present_accounts) = (accounts(&known), accounts(&state.customers));
    state.removed_accounts.extend(former_accounts);
    // An account whose link a person took back was never the customer's, and has not left with them.
    let edited: BTreeSet<&str> = inputs
        .roster
        .edits
        .iter()
        .filter(|edit| edit.state != EditState::Inactive)
        .filter_map(|edit| Some(edit.decides()?.as_str()))
        .collect();
    state.removed_accounts.retain(|account| {
        settings.has_roster && !present_accounts.contains(account) && !edited.contains(account.as_str())
    });

    for (id, _) in
        known.extract_if(.., |_, old| old.absent_since.is_some_and(|since| (today - since).num_days() > ABSENCE_DAYS))
    {
        state.episodes.remove(&id);
    }
    let mut changes = Changes::default();
    changes.previous_owners.extend(first_owned(state, &known, inputs).map(|id| (id.clone(), None)));
    changes.returned = known
        .iter()
        .filter(|(id, old)| {
            old.absent_since.is_some_and(|since| (today - since).num_days() > SHORT_ABSENCE_DAYS)
                && state.customers.contains_key(*id)
        })
        .map(|(id, _)| id.clone())
        .collect();
    for (id, customer) in &state.customers {
        match known.remove(id) {
            None if had_roster => drop(changes.new.insert(id.clone())),
            None => {}
            Some(old)
                if (&old.accounts, &old.owner, &old.terms)
                    == (&customer.accounts, &customer.owner, &customer.terms) =>
            {
                continue;
            }
            Some(old) if old.owner != customer.owner => drop(changes.previous_owners.insert(id.clone(), old.owner)),
            Some(old) if old.terms == customer.terms && differ_only_in(&old.accounts, &customer.accounts, &edited) => {
                changes.relinked.insert(id.clone());
            }
            Some(_) => {}
        }
        changes.changed.insert(id.clone());
    }
    // Those whom the roster has lost are set aside, so that nothing is told twice if they reappear.
    for (id, old) in known.into_iter().filter(|_| settings.has_roster) {
        state.customers.insert(id, JudgedCustomer { absent_since: old.absent_since.or(Some(today)), ..old });
    }
    Changes { settings: Some((earlier, settings)), ..changes }
}

/// Those to whom a person has given their first owner since the last run.
fn first_owned<'a>(
    state: &'a AlertState,
    known: &'a BTreeMap<String, JudgedCustomer>,
    inputs: &'a Inputs,
) -> impl Iterator<Item = &'a String> {
    let handed_over = inputs.roster.edits.iter().filter(|edit| {
        edit.state == EditState::InForce
            && matches!(edit.change, EditKind::Assign(_) | EditKind::Customer(..))
            && Some(edit.made.day) >= state.judged_on
    });
    let has_owner = |id: &&String| state.customers.get(*id).is_some_and(|own| own.owner.is_some());
    handed_over.map(|edit| &edit.consumer).filter(|id| !known.contains_key(*id)).filter(has_owner)
}

fn differ_only_in(one: &[String], other: &[String], edited: &BTreeSet<&str>) -> bool {
    let [one, other] =
        [one, other].map(|accounts| accounts.iter().filter(|account| !edited.contains(account.as_str())));
    one.eq(other)
}

fn settings(inputs: &Inputs) -> JudgedSettings {
    let (dormancy, alerts) = (&inputs.config.dormancy, &inputs.config.alerts);
    let statuses = alerts.statuses.iter().sorted().dedup().map(|kind| kind.name()).collect_vec();
    // Defaults add nothing to the text, so that one from a release without these settings still matches.
    let mut adjustments = dormancy.quiet_periods.iter().map(ToString::to_string).collect_vec();
    adjustments.extend(dormancy.scoped_quiet_periods.iter().map(ToString::to_string));
    if dormancy.patience != Patience::default() {
        adjustments.push(format!("patience {}", dormancy.patience.days()));
    }
    let mut config =
        serde_json::json!((dormancy.fixed_days, adjustments, statuses, alerts.include_internal)).to_string();
    config.extend(inputs.config.signals.off.iter().map(|kind| format!(" -{}", kind.name())));
    config.extend(
        inputs.config.products.access().iter().map(|(product, access)| format!(" {product}={}", access.name())),
    );
    JudgedSettings { rules: RULES_VERSION, config, has_roster: inputs.roster.is_given() }
}

fn customers(inputs: &Inputs) -> BTreeMap<String, JudgedCustomer> {
    let roster = &inputs.roster;
    let accounts = roster.accounts.iter().map(|(id, entitlement)| (&entitlement.customer, id.to_string()));
    let mut accounts = accounts.into_group_map();
    let judged = |(id, customer): (&String, &Customer)| {
        let terms = (customer.threshold, customer.start, customer.is_active, customer.is_internal);
        let judged = JudgedCustomer {
            accounts: accounts.remove(id).unwrap_or_default(),
            owner: customer.owner_email.as_ref().or(customer.owner.as_ref()).map(|owner| owner.to_lowercase()),
            terms: serde_json::json!(terms).to_string(),
            absent_since: None,
        };
        (id.clone(), judged)
    };
    roster.entries().map(judged).collect()
}
