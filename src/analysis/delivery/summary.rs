//! Runs every check on the last inventory, and gathers the results.

use chrono::{DateTime, NaiveDate, Utc};
use itertools::Itertools;

use super::context::CheckContext;
use super::draft::{CheckResult, Checked, Draft};
use super::evidence::NotSeen;
use super::finding::{CheckOutcome, Finding};
use super::refreshes::{self, Freshness};
use super::{dynamic_tables, readers, removed_objects, streams, targets, unused_objects};
use crate::analysis::consumers::list::Consumers;
use crate::analysis::context::entities::EntityIndex;
use crate::domain::{Check, LAG_DAYS};
use crate::facts::inventory::Inventory;
use crate::facts::{History, ProviderHistory};
use crate::support::error::Result;

#[derive(Clone, Debug, Default)]
pub struct DeliveryChecks {
    /// Nothing if no inventory has been taken.
    pub checked_at: Option<DateTime<Utc>>,
    /// Failures first, the gravest first. Empty if the checks are off.
    pub findings: Vec<Finding>,
    /// The oldest data first.
    pub freshness: Vec<Freshness>,
}

impl DeliveryChecks {
    pub fn with(&self, outcome: CheckOutcome) -> impl Iterator<Item = &Finding> + Clone {
        self.findings.iter().filter(move |finding| finding.outcome == outcome)
    }

    /// Records the gravest fault with each consumer whom it cuts off, so that it never reads as their doing.
    pub(crate) fn mark_affected(&self, consumers: &mut Consumers) {
        for (index, fault) in self.findings.iter().enumerate() {
            for id in &fault.cut_off {
                consumers.add_fault(id, index, |product| fault.products.is_empty() || fault.products.contains(product));
            }
        }
    }

    /// How many consumers any fault keeps data from.
    pub fn affected(&self) -> usize {
        self.faults().flat_map(|fault| &fault.cut_off).unique().count()
    }

    /// The failures that keep data from someone.
    pub fn faults(&self) -> impl Iterator<Item = &Finding> + Clone {
        self.with(CheckOutcome::Fail).filter(|finding| !finding.cut_off.is_empty())
    }
}

pub(crate) fn check(
    history: &dyn History,
    entities: &EntityIndex<'_>,
    usage: &Consumers,
    today: NaiveDate,
) -> Result<DeliveryChecks> {
    let inputs = entities.inputs;
    let checks: Vec<Check> = inputs.config.delivery.checks().collect();
    if checks.is_empty() {
        return Ok(DeliveryChecks::default());
    }
    let providers = ProviderHistory::all(history);
    let mut results = DeliveryChecks {
        checked_at: inputs.all_inventories().map(|inventory| inventory.at).min(),
        ..DeliveryChecks::default()
    };
    let (mut contexts, mut first_gap) = (Vec::new(), None);
    let mut add = |drafts: Vec<Draft>, provider: Option<&str>, at: Option<DateTime<Utc>>| {
        let drafts = drafts.into_iter().filter(|draft| checks.contains(&draft.check));
        results.findings.extend(drafts.map(|draft| draft.finished(entities, usage, provider, at)));
    };
    for provider in providers.iter().filter(|provider| !provider.is_retired) {
        let name = Some(provider.name).filter(|_| providers.len() > 1);
        let inventory = name.map_or(inputs.inventory.as_ref(), |name| inputs.inventories.get(name));
        let at = inventory.map(|inventory| inventory.at);
        match usable(inventory, today) {
            Ok(inventory) => {
                let context = CheckContext::new(
                    inventory,
                    entities,
                    usage,
                    readers::RecentReaders::load(provider.history, entities, usage)?,
                );
                let parts = [
                    dynamic_tables::check,
                    refreshes::check,
                    streams::check,
                    removed_objects::check,
                    unused_objects::check,
                ];
                add(
                    parts.into_iter().flat_map(|part| part(&context)).chain(context.unchecked_behind_gaps()).collect(),
                    name,
                    at,
                );
                results.freshness.extend(refreshes::freshness(&context));
                contexts.push(context);
            }
            Err(gap) => {
                add(checks.iter().map(|&check| Draft::new(check, "all listings", gap.clone())).collect(), name, at);
                first_gap = first_gap.or(name.map(|name| CheckResult::not_seen(NotSeen::Provider(name.to_owned()))));
            }
        }
    }
    // One roster serves all providers, so an account need be targeted by only one of them.
    add(targets::check(&contexts, first_gap), None, results.checked_at);
    results.findings.sort_by_cached_key(|finding| (finding.outcome, finding.check, finding.key()));
    Ok(results)
}

fn usable(inventory: Option<&Inventory>, today: NaiveDate) -> Checked<&Inventory> {
    let inventory = inventory.ok_or_else(|| CheckResult::not_seen(NotSeen::NoInventory))?;
    if (today - inventory.day).num_days() > LAG_DAYS {
        return Err(CheckResult::not_seen(NotSeen::OldInventory(inventory.day)));
    }
    inventory.listings.as_ref()?;
    Ok(inventory)
}
