//! The operator's message on delivery checks that have failed, or pass again.

use chrono::NaiveDate;

use super::notification::{Entry, Notification};
use super::vocabulary::{Change, EntryField, NotificationKind};
use crate::alerts::delivery::DeliveryUpdates;
use crate::analysis::{CheckOutcome, Consumers, DeliveryChecks, Finding};
use crate::config::Topic;
use crate::domain::Segment;
use crate::present::delivery::{affected, evidence, message};
use crate::present::tables::record::listed;
use crate::present::tone::Tone;
use crate::support::format::{self, counted, one_line};

const ENTRIES: usize = 500;

/// `None` without any update.
pub fn delivery(
    updates: &DeliveryUpdates<'_>,
    checks: &DeliveryChecks,
    consumers: &Consumers,
    today: NaiveDate,
) -> Option<Notification> {
    let DeliveryUpdates { failed, mended } = updates;
    let named = |finding: &Finding| format!("{}: {}", finding.check.title(), one_line(&finding.subject, 100));
    let subject = match (&failed[..], mended.len()) {
        ([], 0) => return None,
        ([], 1) => "Resolved: 1 delivery check passes again".to_owned(),
        ([], several) => format!("Resolved: {several} delivery checks pass again"),
        ([only], _) => format!("Delivery check failed. {}", named(only)),
        ([first, ..], _) => format!("{} failed. {}", counted(failed.len(), "delivery check"), named(first)),
    };
    let checked = checks
        .checked_at
        .map(|at| format!("Checked on {}. sharepulse runs none of this SQL itself.", format::instant(at)));
    Some(Notification {
        paragraphs: checked.into_iter().collect(),
        entries: failed.iter().chain(mended).take(ENTRIES).map(|finding| entry(finding, consumers)).collect(),
        total_entries: failed.len() + mended.len(),
        ..Notification::new(Topic::Incidents, NotificationKind::Delivery, subject, today, None)
    })
}

fn entry(finding: &Finding, consumers: &Consumers) -> Entry {
    let (change, label, tone) = match (finding.outcome, finding.check.stops_delivery()) {
        (CheckOutcome::Fail, true) => (Change::Alert, finding.check.title(), Tone::Bad),
        (CheckOutcome::Fail, false) => (Change::Alert, finding.check.title(), Tone::Warn),
        _ => (Change::Recovery, "Passes again", Tone::Good),
    };
    let facts = [
        (EntryField::Product, listed(&finding.products)),
        (EntryField::Affected, affected(finding, consumers, 10)),
        (EntryField::Sql, finding.sql.clone()),
        (EntryField::TellThem, message(finding)),
    ];
    Entry {
        consumer: String::new(),
        name: one_line(&finding.subject, 150),
        change,
        status: finding.check.name().to_owned(),
        segment: Segment::default(),
        is_risk: false,
        kind: None,
        url: None,
        product: listed(&finding.products),
        label: label.to_owned(),
        tone,
        reason: one_line(&evidence(finding), 800),
        facts: facts.into_iter().filter_map(|(fact, text)| Some((fact, one_line(&text?, 2000)))).collect(),
    }
}
