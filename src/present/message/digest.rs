//! One recipient's digest: what has changed among their consumers, or a summary of where things stand.

use itertools::Itertools;

use super::entry::EntryWriter;
use super::item::DigestItem;
use super::notification::Notification;
use super::vocabulary::NotificationKind;
use crate::alerts::{Baseline, Decision, SuppressionReason};
use crate::config::Topic;
use crate::present::text::short_name;
use crate::support::format::{count, counted};

/// No digest carries more entries than this. Each channel shows as many of them as suits it.
pub const DIGEST_ENTRIES: usize = 500;

pub fn digest(items: &[DigestItem<'_>], writer: &EntryWriter<'_>) -> Notification {
    // A real change is never filed under a summary that only some roster rows called for.
    let baseline =
        writer.plan.baseline.as_ref().filter(|baseline| items.iter().all(|item| baseline.concerns(&item.consumer.id)));
    let consumers = items.iter().unique_by(|item| &item.consumer.id).count();
    let is_handed_over = |item: &&DigestItem<'_>| {
        writer.plan.previous_owners.contains_key(&item.consumer.id) && item.consumer.owner().is_some()
    };
    let handed_over = items.iter().filter(is_handed_over).unique_by(|item| &item.consumer.id).count();
    let is_handover = handed_over > 0 && handed_over == consumers && matches!(baseline, Some(Baseline::Customers(_)));
    let (kind, subject) = match (baseline, items) {
        _ if is_handover => {
            (NotificationKind::Baseline, format!("Handover: {} with a new owner", counted(consumers, "consumer")))
        }
        (Some(_), []) => (NotificationKind::Baseline, "Baseline summary: nobody needs attention".to_owned()),
        (Some(_), _) => (NotificationKind::Baseline, format!("Baseline summary: {}", tally(items))),
        (None, [first, ..]) if consumers == 1 => {
            let labels = items.iter().map(DigestItem::label).unique().join(", ");
            (NotificationKind::Digest, format!("{labels}: {}", short_name(&first.consumer.name)))
        }
        (None, _) => (NotificationKind::Digest, format!("{}: {}", counted(consumers, "consumer"), tally(items))),
    };
    let mut paragraphs = Vec::new();
    if handed_over > 0 {
        let who = if is_handover {
            "each consumer below".to_owned()
        } else {
            format!("{} of the consumers below", count(handed_over))
        };
        paragraphs.push(format!(
            "The owner has changed for {who}. This is where they stand, with what the last owner noted."
        ));
    }
    if let Some(baseline) = baseline.filter(|_| !is_handover) {
        paragraphs
            .push(format!("{}, so this is where things stand. From now on you hear only of changes.", cause(baseline)));
        let held = writer
            .plan
            .all()
            .filter(|(_, decided)| matches!(decided.decision, Decision::Wait(SuppressionReason::Held(_))))
            .count();
        if held > 0 {
            paragraphs.push(format!(
                "Not listed: {} held while the operator looks into a wider stop.",
                counted(held, "alert")
            ));
        }
    }
    Notification {
        paragraphs,
        entries: items.iter().take(DIGEST_ENTRIES).map(|item| writer.entry(item)).collect(),
        total_entries: items.len(),
        ..Notification::new(Topic::Digests, kind, subject, writer.today, writer.consumers.settled())
    }
}

/// `2 gone quiet, 1 reminder`.
fn tally(items: &[DigestItem<'_>]) -> String {
    let counts = items.iter().map(DigestItem::label).counts();
    items.iter().unique_by(|item| item.label()).map(|item| item.counted(counts[item.label()])).join(", ")
}

fn cause(baseline: &Baseline) -> &'static str {
    match baseline {
        Baseline::First => "sharepulse has no record of earlier alerts",
        Baseline::Upgrade => "sharepulse has been upgraded, and watches for more than it did",
        Baseline::Settings => "The alert settings have changed",
        Baseline::Roster => "The roster has changed",
        Baseline::Customers(_) => "The roster or the stored history has changed for these consumers",
    }
}
