//! Failed delivery checks, each told to the operator once.

use std::collections::{BTreeMap, BTreeSet};

use chrono::NaiveDate;
use itertools::Itertools;

use crate::analysis::{CheckOutcome, Finding, Snapshot};
use crate::config::Topic;
use crate::notify::{Change, Entry, EntryField, Notification, NotificationKind};
use crate::present::Tone;
use crate::support::format::{self, counted, one_line};

const ENTRIES: usize = 500;
/// How long a failure that is out of sight is taken to go on.
const UNSEEN_DAYS: i64 = 30;

/// What is new since `told` was last advanced, as one notification. `told` holds the findings' keys.
pub(super) fn advance(told: &mut BTreeMap<String, NaiveDate>, snapshot: &Snapshot) -> Option<Notification> {
    let delivery = &snapshot.delivery;
    if delivery.findings.is_empty() {
        return None;
    }
    let passing = delivery.with(CheckOutcome::Pass);
    let mended =
        passing.filter(|finding| told.remove(&finding.key()).is_some() && finding.row.stops_delivery).collect_vec();
    let new = delivery
        .with(CheckOutcome::Fail)
        .filter(|finding| told.insert(finding.key(), snapshot.today).is_none())
        .collect_vec();
    // A failure that has gone from a check that saw everything has ended. One that is out of sight has not.
    let failing: BTreeSet<String> = delivery.with(CheckOutcome::Fail).map(Finding::key).collect();
    let blind: BTreeSet<&str> =
        delivery.with(CheckOutcome::NotChecked).map(|finding| finding.row.check.name()).collect();
    told.retain(|key, seen| {
        let is_unseen = key.split(' ').next().is_some_and(|check| blind.contains(check));
        failing.contains(key) || (is_unseen && (snapshot.today - *seen).num_days() < UNSEEN_DAYS)
    });

    let named = |finding: &Finding| format!("{}: {}", finding.row.check.title(), one_line(&finding.row.subject, 100));
    let subject = match (&new[..], &mended[..]) {
        ([], []) => return None,
        ([], _) => format!(
            "Resolved: {} again",
            if mended.len() == 1 {
                "1 delivery check passes".to_owned()
            } else {
                format!("{} delivery checks pass", mended.len())
            }
        ),
        ([only], _) => format!("Delivery check failed. {}", named(only)),
        ([first, ..], _) => format!("{} failed. {}", counted(new.len(), "delivery check"), named(first)),
    };
    let checked = delivery
        .checked_at
        .map(|at| format!("Checked on {}. sharepulse runs none of this SQL itself.", format::instant(at)));
    Some(Notification {
        paragraphs: checked.into_iter().collect(),
        entries: new.iter().chain(&mended).take(ENTRIES).map(|finding| entry(finding, snapshot)).collect(),
        total_entries: new.len() + mended.len(),
        ..Notification::new(Topic::Incidents, NotificationKind::Delivery, subject, snapshot.today, None)
    })
}

fn entry(finding: &Finding, snapshot: &Snapshot) -> Entry {
    let row = &finding.row;
    let (change, label, tone) = match (row.result, row.stops_delivery) {
        (CheckOutcome::Fail, true) => (Change::Alert, row.check.title(), Tone::Bad),
        (CheckOutcome::Fail, false) => (Change::Alert, row.check.title(), Tone::Warn),
        _ => (Change::Recovery, "Passes again", Tone::Good),
    };
    let facts = [
        (EntryField::Product, row.product.clone()),
        (EntryField::Affected, snapshot.affected_by(finding, 10)),
        (EntryField::Sql, row.sql.clone()),
        (EntryField::TellThem, row.message.clone()),
    ];
    Entry {
        consumer: String::new(),
        name: one_line(&row.subject, 150),
        change,
        status: row.check.name().to_owned(),
        kind: None,
        url: None,
        product: row.product.clone(),
        label: label.to_owned(),
        tone,
        reason: one_line(&row.evidence, 800),
        facts: facts.into_iter().filter_map(|(fact, text)| Some((fact, one_line(&text?, 2000)))).collect(),
    }
}
