//! One entry of a digest: what happened, and what its reader needs to know before they call.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap};

use chrono::NaiveDate;
use itertools::Itertools;

use super::item::{About, DigestItem};
use super::notification::Entry;
use super::vocabulary::{Change, EntryField};
use crate::alerts::{Decided, Plan};
use crate::analysis::{Consumer, Consumers, DeliveryChecks, Inputs, NearRenewal};
use crate::domain::{Note, consumer_path};
use crate::present::peers::Peers;
use crate::present::text::short_name;
use crate::present::{delivery, notes, risk, signals, status};
use crate::support::format::{self, date};

pub struct EntryWriter<'a> {
    pub(super) plan: &'a Plan,
    pub(super) consumers: &'a Consumers,
    pub(super) today: NaiveDate,
    checks: &'a DeliveryChecks,
    inputs: &'a Inputs,
    /// What each consumer read last.
    objects: BTreeMap<String, Vec<String>>,
    last_notes: HashMap<&'a str, &'a Note>,
    peers: Peers<'a>,
}

impl<'a> EntryWriter<'a> {
    pub fn new(
        plan: &'a Plan,
        consumers: &'a Consumers,
        checks: &'a DeliveryChecks,
        inputs: &'a Inputs,
        objects: BTreeMap<String, Vec<String>>,
        today: NaiveDate,
    ) -> Self {
        let last_notes = inputs.notes.iter().map(|note| (note.consumer.as_str(), note)).collect();
        Self { plan, consumers, today, checks, inputs, objects, last_notes, peers: Peers::of(consumers) }
    }

    pub(super) fn entry(&self, item: &DigestItem<'_>) -> Entry {
        let consumer = item.consumer;
        let facts = self
            .facts(item)
            .into_iter()
            .filter_map(|(field, text)| Some((field, text.filter(|text| !text.is_empty())?)));
        Entry {
            consumer: consumer.id.clone(),
            name: short_name(&consumer.name),
            change: item.change,
            status: consumer.status().name().to_owned(),
            segment: consumer.segment,
            is_risk: matches!(item.about, About::Signal(signal, _) if signal.is_risk()),
            kind: item.kind(),
            product: item.product().map(str::to_owned),
            url: self.inputs.config.server.public_url().map(|root| format!("{root}{}", consumer_path(&consumer.id))),
            label: item.label().to_owned(),
            tone: item.tone(),
            reason: self.reason(item),
            facts: facts.collect(),
        }
    }

    fn facts(&self, item: &DigestItem<'_>) -> [(EntryField, Option<String>); 14] {
        let consumer = item.consumer;
        let fault = delivery::fault(self.checks, consumer.overall.fault).filter(|_| item.change != Change::Recovery);
        // The reader should rule out a fault of their own before they call about these.
        let doubtful = match item.about {
            About::Signal(signal, decided) if signal.kind.may_be_our_fault() => Some(decided),
            _ => None,
        };
        let previous_owner = self.plan.previous_owners.get(&consumer.id);
        [
            (
                EntryField::Delivery,
                fault.map(|fault| format!("Failing, so the fault may be yours. {}", format::one_line(&fault, 500))),
            ),
            (EntryField::Caution, doubtful.and_then(caution)),
            (EntryField::AlsoOpen, Some(other_signals(item))),
            (EntryField::AnnualValue, self.stake(consumer)),
            (EntryField::Snooze, self.snooze(consumer)),
            (EntryField::LastNote, self.last_notes.get(consumer.id.as_str()).map(|note| notes::summary(note))),
            (EntryField::LastUse, Some(consumer.overall.last_seen.map_or_else(|| "Never".to_owned(), date))),
            (EntryField::UsualRhythm, status::rhythm_of(&consumer.overall).as_deref().map(format::capitalised)),
            (EntryField::Used, Some(self.used(consumer))),
            (EntryField::Region, doubtful.map(|_| self.peers.sentences(consumer))),
            (EntryField::Account, Some(account(consumer))),
            (EntryField::SnowflakeAccount, Some(snowflake_accounts(consumer))),
            (EntryField::Owner, consumer.owner().map(short_name)),
            (EntryField::PreviousOwner, previous_owner.map(|owner| short_name(owner.as_deref().unwrap_or("Nobody")))),
        ]
    }

    /// The last note is shown beside it, and need not be quoted twice.
    fn reason(&self, item: &DigestItem<'_>) -> String {
        let last_note = self.last_notes.get(item.consumer.id.as_str());
        match item.change == Change::FollowUp && last_note.is_some_and(|note| note.follow_up.is_some()) {
            true => "The follow-up that the last note asked for is due.".to_owned(),
            false => item.reason(),
        }
    }

    fn stake(&self, consumer: &Consumer) -> Option<String> {
        let value = risk::annual_value(consumer, self.consumers)?;
        Some(match consumer.near_renewal(self.today) {
            Some(renewal @ NearRenewal { days_left: 0.., .. }) => format!("{value}, and {}", signals::renewal(renewal)),
            Some(renewal) => format!("{value}, with the {}", signals::renewal(renewal)),
            None => value,
        })
    }

    /// One that is running, or that has ended within the week.
    fn snooze(&self, consumer: &Consumer) -> Option<String> {
        let snooze = self.inputs.snoozes.get(&consumer.id)?;
        let until = date(snooze.until);
        let reason = format::one_line(&snooze.reason, 300);
        match (self.today - snooze.until).num_days() {
            ..=0 => Some(format!("Alerts are snoozed through {until}: {reason}")),
            1..=7 => Some(format!("The snooze ended on {until}. Its reason was: {reason}")),
            _ => None,
        }
    }

    fn used(&self, consumer: &Consumer) -> String {
        let uses = consumer
            .products
            .iter()
            .filter(|usage| usage.last_seen.is_some())
            .sorted_by_key(|usage| Reverse(usage.last_seen));
        let products = format::list(uses.filter_map(|usage| usage.product.as_deref()).map(short_name), 2);
        match self.objects.get(&consumer.id) {
            Some(objects) => {
                format!("{products}: {}", format::list(objects.iter().map(|object| short_name(object)), 3))
            }
            None => products,
        }
    }
}

fn caution(decided: &Decided) -> Option<String> {
    let (scope, since) = decided.outage.as_ref()?;
    Some(format!("Many {} stopped together after {}, so the fault may be yours.", signals::scope(scope), date(*since)))
}

fn other_signals(item: &DigestItem<'_>) -> String {
    let others =
        item.consumer.signals().filter(|other| Some(other.kind) != item.kind() || other.product() != item.product());
    let mut described = others.take(4).map(|other| match other.since {
        Some(since) => format!("{}, since {}", signals::label(other.kind), date(since)),
        None => signals::label(other.kind).to_owned(),
    });
    described.join("; ")
}

fn account(consumer: &Consumer) -> String {
    let tier = consumer.customer.tier.as_deref().map(short_name);
    let renewal = consumer.customer.renewal.map(|day| format!("renewal on {}", date(day)));
    [Some(short_name(&consumer.id)), tier, renewal].into_iter().flatten().join(", ")
}

fn snowflake_accounts(consumer: &Consumer) -> String {
    let described = consumer.accounts.iter().sorted_by_key(|account| Reverse(account.last_seen)).map(|account| {
        let id = short_name(account.account.strip_prefix("PUBLIC.").unwrap_or(&account.account));
        account.account_name.as_deref().map_or_else(|| id.clone(), |known| format!("{} ({id})", short_name(known)))
    });
    format::list(described, 3)
}
