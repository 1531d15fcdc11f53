//! What the delivery checks found, in words.

mod listings;
mod objects;

use std::collections::HashSet;

use itertools::Itertools;

use super::text::name;
use crate::analysis::{CheckEvidence, CheckOutcome, Consumers, DeliveryChecks, Finding};
use crate::support::format::{self, counted};

/// What was seen, or why nothing was.
pub fn evidence(finding: &Finding) -> String {
    let evidence = match &finding.evidence {
        CheckEvidence::Object(name, evidence) => objects::object(name, evidence),
        CheckEvidence::Share(evidence) => objects::share(evidence),
        CheckEvidence::Refresh(listing, evidence) => listings::refresh(listing, evidence),
        CheckEvidence::Targets(evidence) => listings::targets(evidence),
        CheckEvidence::NotSeen(why) => listings::not_seen(why),
    };
    finding.provider.as_ref().map(|name| format!("In provider {name}: ")).unwrap_or_default() + &evidence
}

/// Text to send to the consumers, for a failure that they must act on themselves.
pub fn message(finding: &Finding) -> Option<String> {
    match &finding.evidence {
        CheckEvidence::Object(name, evidence) if finding.outcome == CheckOutcome::Fail => {
            objects::message(name, evidence)
        }
        _ => None,
    }
}

/// The evidence of the fault at this index among the findings.
pub fn fault(checks: &DeliveryChecks, index: Option<usize>) -> Option<String> {
    checks.findings.get(index?).map(evidence)
}

/// The names and ids of those whom a failed check affects, by name. Two of one name are told apart by their ids.
pub fn affected_by_name<'a>(finding: &'a Finding, consumers: &Consumers) -> Vec<(String, &'a str)> {
    let name_of = |id: &str| name(consumers.by_id(id).map_or(id, |consumer| &consumer.name));
    let named = finding.affected.iter().map(|id| (name_of(id), id.as_str())).sorted().collect_vec();
    let shared: HashSet<String> = named.iter().map(|(name, _)| name).duplicates().cloned().collect();
    let distinct = |(shown, id): (String, &'a str)| {
        (if shared.contains(&shown) { format!("{shown} ({})", name(id)) } else { shown }, id)
    };
    named.into_iter().map(distinct).collect()
}

/// How many consumers a failed check affects, with up to `shown` of their names.
pub fn affected(finding: &Finding, consumers: &Consumers, shown: usize) -> Option<String> {
    let names = format::list(affected_by_name(finding, consumers).into_iter().map(|(name, _)| name), shown);
    (!finding.affected.is_empty()).then(|| format!("{}: {names}", counted(finding.affected.len(), "consumer")))
}
