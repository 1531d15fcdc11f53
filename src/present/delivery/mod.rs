//! What the delivery checks found, in words.

mod listings;
mod objects;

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

/// How many consumers a failed check affects, with up to `shown` of their names.
pub fn affected(finding: &Finding, consumers: &Consumers, shown: usize) -> Option<String> {
    let names = finding.affected.iter().map(|id| name(consumers.by_id(id).map_or(id, |consumer| &consumer.name)));
    let names = format::list(names.sorted(), shown);
    (!finding.affected.is_empty()).then(|| format!("{}: {names}", counted(finding.affected.len(), "consumer")))
}
