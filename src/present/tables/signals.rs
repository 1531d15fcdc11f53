//! The tables of open signals, and of the notes on them.

use super::record::{columns, listed, value};
use crate::analysis::{Consumers, DeliveryChecks, OpenSignal, Progress};
use crate::domain::{Note, NoteOutcome, SignalKind};
use crate::present::{delivery, reasons};

pub struct SignalRow<'a> {
    signal: OpenSignal<'a>,
    checks: &'a DeliveryChecks,
    progress: &'a Progress,
}

pub fn signal_rows<'a>(
    consumers: &'a Consumers,
    checks: &'a DeliveryChecks,
    progress: &'a Progress,
) -> impl Iterator<Item = SignalRow<'a>> {
    consumers.signals().map(move |signal| SignalRow { signal, checks, progress })
}

value!(SignalKind, Text, |kind| kind.name());

columns!(SignalRow<'_>, |row| {
    /// The place in the order of calls. 1 comes first.
    priority: row.signal.priority,
    /// As in `consumers`.
    consumer: &row.signal.consumer.id,
    /// As in `consumers`.
    name: &row.signal.consumer.name,
    /// Who looks after the consumer, from the roster.
    owner: row.signal.consumer.owner(),
    /// One of the [kinds of signal](signals.md).
    kind: row.signal.kind,
    /// The product that it is about. Null if it is about the whole consumer.
    product: row.signal.product(),
    /// The day on which it began. Null for a customer who never queried and has no start date.
    since: row.signal.since,
    /// The evidence, in plain words. A known delivery fault comes first.
    reason: reasons::of_signal(row.signal),
    /// The consumer's whole annual value, from the roster. It repeats on each of their signals.
    annual_value: row.signal.consumer.annual_value(),
    /// As in `consumers`.
    renewal_date: row.signal.consumer.customer.renewal,
    /// Whether it may lose the customer, which [no prospect's signal](signals.md) does.
    is_risk: row.signal.is_risk(),
    /// For `dormant`, the consumer's `chance_gone`.
    chance_gone: row.signal.consumer.chance_gone(row.signal.consumer.judged()).filter(|_| row.signal.kind == SignalKind::Dormant),
    /// The newest `ORGANIZATION.ACCOUNT_NAME`.
    account_name: row.signal.consumer.account_name.as_ref(),
    /// The last day on which the consumer's alerts are snoozed.
    snoozed_until: row.progress.snoozed_until(row.signal.consumer),
    /// The failed [delivery check](delivery.md) that may be the cause.
    delivery_fault: delivery::fault(row.checks, row.signal.fault()),
    /// Snowflake's charges in the last twelve months, at a yearly rate. They stand in for a missing annual value in the order of calls.
    annual_charges: row.signal.consumer.annual_charges,
    /// As in `consumers`.
    segment: row.signal.consumer.segment.name(),
    /// The part of the annual value whose contracts cover the signal's product. Null unless it is a risk.
    value_at_risk: row.signal.consumer.value_of(row.signal.product()).filter(|_| row.signal.is_risk()),
});

columns!(Note, |note| {
    /// As in `consumers`.
    consumer: &note.consumer,
    /// When it was written, in UTC, as in `2026-03-16T09:30:00Z`.
    at: note.at.format("%FT%TZ").to_string(),
    /// Who wrote it.
    author: &note.author.name,
    /// As it was written.
    text: &note.text,
    /// `contacted`, `expected_pause`, `our_fault`, `false_alarm`, `recovered` or `lost`.
    outcome: note.outcome.map(NoteOutcome::name),
    /// The day on which to look again.
    follow_up: note.follow_up,
    /// Whether a sign-in proxy named the author. Otherwise they gave the name themselves.
    author_verified: note.author.is_verified,
    /// The kinds of the open signals that its author had seen.
    signals: listed(note.signals.iter().map(|signal| signal.kind.name())),
    /// What `note --withdraw` and `note --move` take.
    id: &note.id,
    /// Whether it was withdrawn or moved, and so has no effect.
    withdrawn: note.withdrawn.is_some(),
});
