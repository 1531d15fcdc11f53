//! What the delivery checks found, in words.

use itertools::Itertools;

use super::text::name;
use crate::analysis::{Consumers, DeliveryChecks, Finding};
use crate::support::format::{self, counted};

/// The evidence of the fault at this index among the findings.
pub fn fault(checks: &DeliveryChecks, index: Option<usize>) -> Option<&str> {
    Some(&checks.findings.get(index?)?.row.evidence)
}

/// How many consumers a failed check affects, with up to `shown` of their names.
pub fn affected(finding: &Finding, consumers: &Consumers, shown: usize) -> Option<String> {
    let names = finding.affected.iter().map(|id| name(consumers.by_id(id).map_or(id, |consumer| &consumer.name)));
    let names = format::list(names.sorted(), shown);
    (!finding.affected.is_empty()).then(|| format!("{}: {names}", counted(finding.affected.len(), "consumer")))
}
