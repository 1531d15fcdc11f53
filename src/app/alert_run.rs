//! One run of alerts: the decisions, and the messages and events that come of them. It changes nothing.

use std::collections::BTreeMap;

use chrono::{DateTime, NaiveDate, Utc};
use itertools::Itertools;

use crate::alerts::{self, Baseline, Decision, Plan, SuppressionReason};
use crate::analysis::{AlertInput, Analysis, Consumers, last_objects};
use crate::config::Topic;
use crate::notify::{Envelope, Recipient, Routes};
use crate::present::message::{self, Change, DIGEST_ENTRIES, DigestItem, EntryWriter, Notification};
use crate::store::{AlertState, Event, EventKind};
use crate::support::error::Result;
use crate::support::{clock, format};

pub struct AlertRun {
    pub state: AlertState,
    pub envelopes: Vec<Envelope>,
    /// What it adds to the consumers' timelines.
    pub events: Vec<Event>,
    plan: Plan,
}

impl AlertRun {
    pub fn prepare(mut state: AlertState, analysis: &Analysis<'_>, routes: &Routes<'_>) -> Result<Self> {
        let Analysis { inputs, today, .. } = *analysis;
        let consumers = analysis.consumers()?;
        let checks = analysis.delivery()?;
        let alert_input = analysis.alert_input()?;
        let has_recipient = |id: &str| {
            !routes.of_consumer(id, consumers.by_id(id).map(|consumer| consumer.segment).unwrap_or_default()).is_empty()
        };
        let plan = match consumers.data_window {
            Some(_) => alerts::decide(&mut state, alert_input, inputs, &has_recipient),
            None => Plan::default(),
        };
        state.last_run = Some(today);
        let follow_ups = alerts::follow_ups(&mut state.told, &inputs.notes, today, &has_recipient);
        let items = message::items(&plan, &follow_ups, consumers, &analysis.progress());

        let operators = routes.of_topic(Topic::Incidents);
        let mut messages = to_each(&operators, message::incident(&plan.updates, consumers, today));
        let digests = by_recipient(&items, &plan, routes);
        let listed = digests.values().flat_map(|items| items.iter().take(DIGEST_ENTRIES)).map(|item| item.consumer);
        let writer = EntryWriter::new(&plan, consumers, checks, inputs, last_objects(listed, analysis.daily())?, today);
        messages.extend(digests.into_iter().map(|(recipient, items)| (recipient, message::digest(&items, &writer))));

        // With nobody to tell, nothing counts as told.
        if !operators.is_empty() {
            let updates = alerts::delivery::advance(&mut state.told, checks, today);
            messages.extend(to_each(&operators, message::delivery(&updates, checks, consumers, today)));
        }
        let budget_holders = routes.of_topic(Topic::Cost);
        let costs = (!budget_holders.is_empty()).then(|| analysis.costs()).transpose()?;
        if let Some((costs, refreshes)) = costs.and_then(|costs| Some((costs, costs.data_window.as_ref()?))) {
            let updates = alerts::cost::advance(&mut state, costs, refreshes.settled);
            let currency = inputs.config.pricing.currency();
            messages
                .extend(to_each(&budget_holders, message::cost(&updates, costs, currency, today, refreshes.settled)));
        }

        let occasion = format!("{today} {}", state.runs);
        let envelopes = messages
            .into_iter()
            .map(|(recipient, message)| Envelope::new(recipient, &occasion, message))
            .try_collect()?;
        let events = events(&items, &plan, consumers, today, clock::now());
        Ok(Self { state, envelopes, events, plan })
    }

    /// Says what is waiting, and why.
    pub fn log(&self, consumers: &Consumers, alert_input: &AlertInput) {
        if consumers.data_window.is_none() {
            tracing::warn!("there is no usage to judge yet");
        }
        if let Some(since) = alert_input.stale_since {
            tracing::warn!("usage was read only up to {since}, so no consumer alert is sent");
        }
        for (name, _) in alert_input.stale_providers.iter().filter(|(_, last)| last.is_none()) {
            tracing::warn!("provider {name} has never been read, so no consumer alert is sent");
        }
        let waiting = |test: fn(&SuppressionReason) -> bool| {
            let waiting =
                self.plan.all().filter(|(_, decided)| matches!(&decided.decision, Decision::Wait(why) if test(why)));
            let names =
                waiting.filter_map(|(consumer, _)| Some(format::one_line(&consumers.by_id(consumer)?.name, 60)));
            Some(format::list(names.unique(), 5)).filter(|names| !names.is_empty())
        };
        waiting(|why| matches!(why, SuppressionReason::Held(_)))
            .inspect(|names| tracing::info!("held for an incident: {names}"));
        waiting(|why| matches!(why, SuppressionReason::Snoozed(_))).inspect(|names| tracing::info!("snoozed: {names}"));
        waiting(|why| *why == SuppressionReason::NoRecipient)
            .inspect(|names| tracing::warn!("nobody is set to hear of {names}; set `alerts.default_to`"));
        if !self.plan.updates.is_empty()
            && self.envelopes.iter().all(|envelope| envelope.notification.topic != Topic::Incidents)
        {
            tracing::warn!("there is news of an incident, and nobody is set to hear it; set `alerts.operator_to`");
        }
    }
}

fn to_each(recipients: &[Recipient], message: Option<Notification>) -> Vec<(Recipient, Notification)> {
    recipients.iter().cloned().cartesian_product(message).collect()
}

/// The items of each digest that is sent.
fn by_recipient<'a>(
    items: &[DigestItem<'a>],
    plan: &Plan,
    routes: &Routes<'_>,
) -> BTreeMap<Recipient, Vec<DigestItem<'a>>> {
    let mut digests: BTreeMap<Recipient, Vec<DigestItem<'_>>> = BTreeMap::new();
    for item in
        items.iter().filter(|item| item.change != Change::Standing || !plan.relinked.contains(&item.consumer.id))
    {
        for recipient in routes.of_consumer(&item.consumer.id, item.consumer.segment) {
            digests.entry(recipient).or_default().push(*item);
        }
    }
    let is_news =
        |item: &DigestItem<'_>| item.change != Change::Standing || plan.previous_owners.contains_key(&item.consumer.id);
    match plan.baseline {
        // An upgrade that finds nothing new for an owner is no news to them.
        Some(Baseline::Upgrade) => digests.retain(|_, items| items.iter().any(is_news)),
        Some(Baseline::First | Baseline::Settings | Baseline::Roster) if digests.is_empty() => {
            digests.extend(routes.of_topic(Topic::Digests).into_iter().map(|recipient| (recipient, Vec::new())));
        }
        _ => {}
    }
    digests
}

fn events(
    items: &[DigestItem<'_>],
    plan: &Plan,
    consumers: &Consumers,
    today: NaiveDate,
    at: DateTime<Utc>,
) -> Vec<Event> {
    let told = items.iter().filter_map(|item| {
        let kind = match item.change {
            Change::Alert => EventKind::Alert,
            Change::Reminder => EventKind::Reminder,
            Change::Recovery => EventKind::Recovery,
            Change::FollowUp => EventKind::FollowUp,
            Change::Standing => return None,
        };
        Some(Event { signal: item.kind(), text: item.reason(), ..Event::new(kind, &item.consumer.id, at, today) })
    });
    let handed_over = plan.previous_owners.iter().filter_map(|(id, previous)| {
        Some(Event {
            previous_owner: previous.clone().unwrap_or_default(),
            text: consumers.by_id(id)?.owner().unwrap_or_default().to_owned(),
            ..Event::new(EventKind::NewOwner, id, at, today)
        })
    });
    told.chain(handed_over).collect()
}
