//! One entry of a digest: what happened, and what its reader needs to know before they call.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap};

use itertools::Itertools;

use super::decide::Plan;
use crate::analysis::{AccountRow, ConsumerRow, Inputs, NearRenewal, SignalRow, Snapshot};
use crate::domain::{Note, SignalKind, consumer_path};
use crate::notify::{Change, Entry, EntryField};
use crate::present::Tone;
use crate::support::format::{self, count, date};

/// One thing to tell about one consumer.
#[derive(Clone, Copy)]
pub(super) struct DigestItem<'a> {
    pub change: Change,
    /// Nothing for a consumer without a signal, whose new owner is told of their snooze, and for a follow-up.
    pub kind: Option<SignalKind>,
    pub product: Option<&'a str>,
    /// Nothing for the end of a status, which is always told in the same words.
    pub reason: Option<&'a str>,
    pub row: &'a ConsumerRow,
}

pub(super) fn name(text: &str) -> String {
    format::one_line(text, 80)
}

impl DigestItem<'_> {
    pub fn label(&self) -> &'static str {
        match (self.change, self.kind) {
            (Change::FollowUp, _) => "Follow-up due",
            (_, None) => "Snoozed",
            (Change::Reminder, _) => "Reminder",
            (Change::Recovery, Some(SignalKind::NeverActivated)) => "Started",
            (Change::Recovery, Some(SignalKind::TrialEnding | SignalKind::Cancelled)) => "Purchased",
            (Change::Recovery, _) => "Recovered",
            (Change::Alert | Change::Standing, Some(kind)) => kind.label(),
        }
    }

    fn tone(&self) -> Tone {
        match self.kind {
            Some(kind) if self.change == Change::Recovery || kind == SignalKind::Expanding => Tone::Good,
            Some(kind) if kind.is_grave() => Tone::Bad,
            _ => Tone::Warn,
        }
    }

    pub fn reason(&self) -> String {
        match (self.reason, self.kind) {
            (Some(note), _) if self.change == Change::FollowUp => {
                format!("A note asked for a follow-up: {}", format::one_line(note, 600))
            }
            (Some(reason), _) => format::one_line(reason, 900),
            (None, Some(SignalKind::Declining)) => "Use is back near its earlier level.".to_owned(),
            (None, Some(SignalKind::NeverActivated)) => "Has begun to query.".to_owned(),
            (None, _) => "Is querying regularly again.".to_owned(),
        }
    }

    /// Whether the reader should rule out a fault of their own before they call.
    fn may_be_our_fault(&self) -> bool {
        self.change != Change::Recovery && self.kind.is_some_and(SignalKind::may_be_our_fault)
    }
}

pub(super) struct EntryWriter<'a> {
    snapshot: &'a Snapshot,
    plan: &'a Plan,
    inputs: &'a Inputs,
    /// What each consumer read last.
    objects: BTreeMap<String, Vec<String>>,
    accounts: HashMap<&'a str, Vec<&'a AccountRow>>,
    signals: HashMap<&'a str, Vec<&'a SignalRow>>,
    last_notes: HashMap<&'a str, &'a Note>,
    /// For each region, the consumers that were active this week, and those that ever were.
    regions: BTreeMap<&'a str, (u64, u64)>,
}

impl<'a> EntryWriter<'a> {
    pub fn new(
        snapshot: &'a Snapshot,
        plan: &'a Plan,
        inputs: &'a Inputs,
        objects: BTreeMap<String, Vec<String>>,
    ) -> Self {
        let mut regions: BTreeMap<&str, (u64, u64)> = BTreeMap::new();
        for row in snapshot.consumers.iter().filter(|row| row.last_seen.is_some()) {
            for region in row.region.split(", ") {
                let (active, all) = regions.entry(region).or_default();
                (*active, *all) = (*active + u64::from(row.active_days_7d > 0), *all + 1);
            }
        }
        let accounts = snapshot.accounts.iter().into_group_map_by(|account| account.consumer.as_str());
        let signals = snapshot.signals.rows.iter().into_group_map_by(|signal| signal.consumer.as_str());
        let last_notes = inputs.notes.iter().map(|note| (note.consumer.as_str(), note)).collect();
        Self { snapshot, plan, inputs, objects, accounts, signals, last_notes, regions }
    }

    pub fn entry(&self, item: &DigestItem<'_>) -> Entry {
        let row = item.row;
        let fault = row.delivery_fault.as_ref().filter(|_| item.change != Change::Recovery);
        let outage = item
            .kind
            .filter(|_| item.may_be_our_fault())
            .and_then(|kind| self.plan.in_outage.get(&(row.consumer.clone(), kind)));
        let renewal = row.renewal_date.map(|day| format!("renewal on {}", date(day)));
        let previous_owner = self.plan.previous_owners.get(&row.consumer);
        let facts = [
            (
                EntryField::Delivery,
                fault.map(|fault| format!("Failing, so the fault may be yours. {}", format::one_line(fault, 500))),
            ),
            (
                EntryField::Caution,
                outage.map(|(scope, since)| {
                    format!("Many {scope} stopped together after {}, so the fault may be yours.", date(*since))
                }),
            ),
            (EntryField::AlsoOpen, Some(self.other_signals(item))),
            (EntryField::AnnualValue, self.stake(row)),
            (EntryField::Snooze, self.snooze(item)),
            (EntryField::LastNote, self.last_notes.get(row.consumer.as_str()).map(|note| note.in_words())),
            (EntryField::LastUse, Some(row.last_seen.map_or_else(|| "Never".to_owned(), date))),
            (EntryField::UsualRhythm, row.rhythm.as_deref().map(format::capitalised)),
            (EntryField::Used, Some(self.used(row))),
            (EntryField::Region, item.may_be_our_fault().then(|| self.neighbours(row))),
            (
                EntryField::Account,
                Some(
                    [Some(name(&row.consumer)), row.tier.as_deref().map(name), renewal]
                        .into_iter()
                        .flatten()
                        .join(", "),
                ),
            ),
            (EntryField::SnowflakeAccount, Some(self.snowflake_accounts(row))),
            (EntryField::Owner, row.owner.as_deref().map(name)),
            (
                EntryField::PreviousOwner,
                previous_owner.map(|owner| owner.as_deref().map_or_else(|| "Nobody".to_owned(), name)),
            ),
        ];
        Entry {
            consumer: row.consumer.clone(),
            name: name(&row.name),
            change: item.change,
            status: row.status.name().to_owned(),
            kind: item.kind,
            product: item.product.map(str::to_owned),
            url: self.inputs.config.server.public_url().map(|root| format!("{root}{}", consumer_path(&row.consumer))),
            label: item.label().to_owned(),
            tone: item.tone(),
            reason: self.reason(item),
            facts: facts
                .into_iter()
                .filter_map(|(fact, text)| Some((fact, text.filter(|text| !text.is_empty())?)))
                .collect(),
        }
    }

    /// The last note is shown beside it, and need not be quoted twice.
    fn reason(&self, item: &DigestItem<'_>) -> String {
        let last_note = self.last_notes.get(item.row.consumer.as_str());
        match item.change == Change::FollowUp && last_note.is_some_and(|note| note.follow_up.is_some()) {
            true => "The follow-up that the last note asked for is due.".to_owned(),
            false => item.reason(),
        }
    }

    fn other_signals(&self, item: &DigestItem<'_>) -> String {
        let others = self.signals.get(item.row.consumer.as_str()).into_iter().flatten();
        let others = others.filter(|other| (Some(other.kind), other.product.as_deref()) != (item.kind, item.product));
        let described = |other: &&SignalRow| {
            other.since.map_or_else(
                || other.kind.label().to_owned(),
                |since| format!("{}, since {}", other.kind.label(), date(since)),
            )
        };
        others.take(4).map(described).join("; ")
    }

    fn stake(&self, row: &ConsumerRow) -> Option<String> {
        let renewal = match NearRenewal::of(row.renewal_date, self.snapshot.today) {
            Some(renewal @ NearRenewal { days_left: 0.., .. }) => format!(", and {}", renewal.in_words()),
            Some(renewal) => format!(", with the {}", renewal.in_words()),
            None => String::new(),
        };
        Some(format!("{}{renewal}", self.snapshot.signals.money(row.annual_value?)))
    }

    /// One that is running, or that has ended within the week.
    fn snooze(&self, item: &DigestItem<'_>) -> Option<String> {
        let (until, reason) = self.inputs.last_snoozes.get(&item.row.consumer)?;
        let (ago, until, reason) =
            ((self.snapshot.today - *until).num_days(), date(*until), format::one_line(reason, 300));
        match ago {
            ..=0 => Some(format!("Alerts are snoozed through {until}: {reason}")),
            1..=7 => Some(format!("The snooze ended on {until}. Its reason was: {reason}")),
            _ => None,
        }
    }

    fn used(&self, row: &ConsumerRow) -> String {
        let products = self.snapshot.adoption_of(&row.consumer).iter().filter(|used| used.standing.last_seen.is_some());
        let products = products.sorted_by_key(|used| Reverse(used.standing.last_seen)).map(|used| name(&used.product));
        let objects = self
            .objects
            .get(&row.consumer)
            .map(|objects| format!(": {}", format::list(objects.iter().map(|object| name(object)), 3)));
        format!("{}{}", format::list(products, 2), objects.unwrap_or_default())
    }

    fn snowflake_accounts(&self, row: &ConsumerRow) -> String {
        let accounts = self.accounts.get(row.consumer.as_str()).into_iter().flatten();
        let described = accounts.sorted_by_key(|account| Reverse(account.last_seen)).map(|account| {
            let id = name(account.account.strip_prefix("PUBLIC.").unwrap_or(&account.account));
            account.account_name.as_deref().map_or_else(|| id.clone(), |known| format!("{} ({id})", name(known)))
        });
        format::list(described, 3)
    }

    fn neighbours(&self, row: &ConsumerRow) -> String {
        let in_region = |region: &str| {
            let (active, all) = self.regions.get(region).copied().unwrap_or_default();
            match (active - u64::from(row.active_days_7d > 0), all - u64::from(row.last_seen.is_some())) {
                (_, 0) => format!("No other consumer is in {}.", name(region)),
                (active, others) => {
                    format!("Others in {} active this week: {} of {}.", name(region), count(active), count(others))
                }
            }
        };
        row.region.split(", ").filter(|region| !region.is_empty()).take(3).map(in_region).join(" ")
    }
}
