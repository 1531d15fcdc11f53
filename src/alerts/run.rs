//! One run of alerts: the decisions, and the messages that come of them. It changes nothing.

use chrono::{DateTime, Utc};
use itertools::Itertools;

use super::decide::{Plan, decide, follow_ups};
use super::decision::{Decision, SuppressionReason};
use super::routes::Routes;
use super::state::AlertState;
use super::{compose, cost, delivery};
use crate::analysis::Snapshot;
use crate::analysis::daily::Daily;
use crate::config::Topic;
use crate::notify::{Change, Envelope, Notification, Recipient};
use crate::store::TimelineEvent;
use crate::support::error::Result;
use crate::support::format;

/// What one run would do.
pub struct AlertRun {
    pub state: AlertState,
    pub plan: Plan,
    pub envelopes: Vec<Envelope>,
}

impl AlertRun {
    pub fn prepare(mut state: AlertState, snapshot: &Snapshot, daily: Daily<'_>, routes: &Routes<'_>) -> Result<Self> {
        let today = snapshot.today;
        let has_recipient = |consumer: &str| !routes.of_consumer(consumer).is_empty();
        let mut plan = match snapshot.usage {
            Some(_) => decide(&mut state, &snapshot.alert_input, daily.inputs, &has_recipient),
            None => Plan::default(),
        };
        plan.follow_ups = follow_ups(&mut state, daily.inputs, today, &has_recipient);
        state.last_run = Some(today);
        let mut notifications = compose::notifications(&plan, snapshot, daily, routes)?;
        // With nobody to tell, nothing counts as told.
        let mut tell = |recipients: Vec<Recipient>, updates: &mut dyn FnMut() -> Option<Notification>| {
            if let Some(notification) = (!recipients.is_empty()).then(updates).flatten() {
                notifications.extend(recipients.into_iter().map(|recipient| (recipient, notification.clone())));
            }
        };
        tell(routes.of_topic(Topic::Incidents), &mut || delivery::advance(&mut state.delivery, snapshot));
        tell(routes.of_topic(Topic::Cost), &mut || cost::advance(&mut state.cost, snapshot));
        let envelopes = notifications.into_iter().map(|(recipient, notification)| {
            Envelope::new(recipient, &format!("{today} {}", state.runs), notification)
        });
        Ok(Self { envelopes: envelopes.collect::<Result<_>>()?, state, plan })
    }

    /// What this run adds to the consumers' timelines.
    pub fn timeline(&self, snapshot: &Snapshot, at: DateTime<Utc>) -> Vec<TimelineEvent> {
        let event = |consumer: &str, title, text| TimelineEvent {
            consumer: consumer.to_owned(),
            at,
            day: snapshot.today,
            title,
            text,
            author: String::new(),
        };
        let told = compose::items(&self.plan, snapshot).into_iter().filter(|item| item.change != Change::Standing);
        let told = told.map(|item| event(&item.row.consumer, format!("Alert raised: {}", item.label()), item.reason()));
        let handed_over = self.plan.previous_owners.iter().filter_map(|(consumer, previous)| {
            let [from, to] =
                [previous, &snapshot.consumer(consumer)?.owner].map(|owner| owner.as_deref().unwrap_or("nobody"));
            Some(event(consumer, "New owner".to_owned(), format!("From {from} to {to}.")))
        });
        told.chain(handed_over).collect()
    }

    /// Says what is waiting, and why.
    pub fn log(&self, snapshot: &Snapshot) {
        if snapshot.usage.is_none() {
            tracing::warn!("there is no usage to judge yet");
        }
        if let Some(since) = snapshot.alert_input.stale_since {
            tracing::warn!("usage was read only up to {since}, so no consumer alert is sent");
        }
        for (name, _) in snapshot.alert_input.stale_providers.iter().filter(|(_, last)| last.is_none()) {
            tracing::warn!("provider {name} has never been read, so no consumer alert is sent");
        }
        let waiting = |test: fn(&SuppressionReason) -> bool| {
            let waiting = self.plan.all().filter(|(_, decision)| matches!(decision, Decision::Wait(why) if test(why)));
            let names =
                waiting.filter_map(|(consumer, _)| Some(format::one_line(&snapshot.consumer(consumer)?.name, 60)));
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
