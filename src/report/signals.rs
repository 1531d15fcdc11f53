//! What is at risk, whom to call first, and which renewals have an open signal.

use itertools::Itertools;

use super::grid::{Grid, GridCell};
use super::text::name;
use crate::analysis::{RENEWAL_DAYS, SignalRow, Signals, Snapshot, ValueAtRisk};
use crate::domain::{SignalKind, outcomes_in_words};
use crate::support::format::{self, count, counted, short_date};

const LISTED: usize = 30;

pub(crate) struct SignalsSection {
    /// Each with a label, a figure and a detail.
    pub figures: Vec<(String, String, String)>,
    pub has_values: bool,
    pub outcomes: Option<String>,
    pub calls: Grid,
    /// Nothing if the roster gives no renewal date.
    pub renewals: Option<Grid>,
}

impl SignalsSection {
    pub fn of(snapshot: &Snapshot) -> Self {
        let signals = &snapshot.signals;
        let has_renewals = snapshot.consumers.iter().any(|row| row.renewal_date.is_some());
        let figures = risk_figures(snapshot);
        Self {
            figures,
            outcomes: outcomes_in_words(&snapshot.outcomes),
            has_values: signals.total_value.is_some(),
            calls: calls(snapshot),
            renewals: has_renewals.then(|| renewals(snapshot)),
        }
    }
}

/// The value at risk, the part of it that renews soon, and the open signals. Each has a label, a figure and a detail.
pub(crate) fn risk_figures(snapshot: &Snapshot) -> Vec<(String, String, String)> {
    let signals = &snapshot.signals;
    let has_renewals = snapshot.consumers.iter().any(|row| row.renewal_date.is_some());
    let label = if signals.total_value.is_some() { "Annual value at risk" } else { "Consumers at risk" };
    let mut figures = vec![figure(label.to_owned(), signals.at_risk, signals)];
    if let Some(total) = signals.total_value.filter(|total| *total > 0.0) {
        figures[0].2 +=
            &format!(". That is {} of {}", format::percent(signals.at_risk.value / total), signals.money(total));
    }
    if has_renewals {
        let label = format!("Of that, renewing within {RENEWAL_DAYS} days{}", or_overdue(snapshot, " or overdue"));
        figures.push(figure(label, signals.renewing, signals));
    }
    let kinds = signals.rows.iter().counts_by(|signal| signal.kind);
    let kinds = SignalKind::ALL
        .iter()
        .filter_map(|kind| Some(format!("{}\u{a0}{}", count(*kinds.get(kind)?), kind.label().to_lowercase())));
    figures.push(("Open signals".to_owned(), count(signals.rows.len()), kinds.format(", ").to_string()));
    figures
}

/// `words`, if the renewal of anyone at risk is overdue.
fn or_overdue(snapshot: &Snapshot, words: &'static str) -> &'static str {
    let mut renewals = snapshot
        .signals
        .rows
        .iter()
        .filter(|signal| signal.is_risk)
        .filter_map(|signal| signal.near_renewal(snapshot.today));
    if renewals.any(|renewal| renewal.days_left < 0) { words } else { "" }
}

fn figure(label: String, at_risk: ValueAtRisk, signals: &Signals) -> (String, String, String) {
    let consumers = counted(at_risk.consumers, "consumer");
    match (signals.total_value, at_risk.without_value) {
        (None, _) => (label, count(at_risk.consumers), "With a signal that may lose them".to_owned()),
        (Some(_), 0) => (label, signals.money(at_risk.value), consumers),
        (Some(_), unknown) => (
            label,
            format!("≥ {}", signals.money(at_risk.value)),
            format!("{consumers}, {} without a value", count(unknown)),
        ),
    }
}

/// The first sentence of the brief.
pub(crate) fn sentence(snapshot: &Snapshot) -> Option<String> {
    let Signals { at_risk, renewing, rows, total_value, .. } = &snapshot.signals;
    let first = rows.iter().filter(|signal| signal.is_risk).unique_by(|signal| &signal.consumer);
    let first = first.take(3).map(|signal| format::clipped(&name(&signal.name), 60)).collect_vec();
    let (consumers, money) = (counted(at_risk.consumers, "consumer"), |value| snapshot.signals.money(value));
    let stake = match (total_value, at_risk.without_value) {
        _ if first.is_empty() => return None,
        (Some(_), 0) => format!("{} of annual value is at risk, with {consumers}", money(at_risk.value)),
        (Some(_), unknown) if unknown < at_risk.consumers => {
            format!("At least {} of annual value is at risk, with {consumers}", money(at_risk.value))
        }
        _ => format!("{consumers} {} at risk", if at_risk.consumers == 1 { "is" } else { "are" }),
    };
    let renewing = match renewing.consumers {
        0 => String::new(),
        1 => format!(", of whom 1 renews within {RENEWAL_DAYS} days{}", or_overdue(snapshot, " or is overdue")),
        several => format!(
            ", of whom {} renew within {RENEWAL_DAYS} days{}",
            count(several),
            or_overdue(snapshot, " or are overdue")
        ),
    };
    Some(format!("{stake}{renewing}. Call {} first.", format::list(first, 3)))
}

fn consumer(signal: &SignalRow, snapshot: &Snapshot) -> GridCell {
    let detail = signal.owner.as_deref().or(signal.account_name.as_deref()).unwrap_or_default();
    GridCell::consumer(&signal.consumer, &signal.name, detail, snapshot)
}

fn value(signal: &SignalRow, snapshot: &Snapshot) -> GridCell {
    GridCell::maybe(signal.annual_value.map(|value| snapshot.signals.money(value)))
}

fn calls(snapshot: &Snapshot) -> Grid {
    let has_values = snapshot.signals.total_value.is_some();
    let mut columns = vec![("#", "rank"), ("Consumer", ""), ("Signal", ""), ("Why", "prose")];
    columns.extend(has_values.then_some(("Annual value", "num annual")));
    Grid::of(&columns, &snapshot.signals.rows, LISTED, "signals", |signal| {
        let held = snapshot.consumer(&signal.consumer).and_then(|row| row.held_until);
        let why = [
            Some(format::one_line(&signal.reason, 600)),
            signal.delivery_fault.as_ref().map(|fault| format!("The fault: {}", format::one_line(fault, 300))),
            signal.near_renewal(snapshot.today).map(|renewal| match renewal.days_left {
                0.. => format!("Renews on {}.", short_date(renewal.date)),
                _ => format!("The renewal of {} is overdue.", short_date(renewal.date)),
            }),
            signal.snoozed_until.map(|day| format!("Alerts are snoozed through {}.", short_date(day))),
            held.filter(|_| signal.snoozed_until.is_none())
                .map(|day| format!("The alert is held until {}.", short_date(day))),
        ];
        let why = GridCell::Text(why.into_iter().flatten().join(" "));
        let cells = [GridCell::count(signal.priority), consumer(signal, snapshot), GridCell::signal(signal.kind), why];
        cells.into_iter().chain(has_values.then(|| value(signal, snapshot))).collect()
    })
}

/// One row for each consumer, the nearest renewal first.
fn renewals(snapshot: &Snapshot) -> Grid {
    let near = snapshot.signals.rows.iter().filter(|signal| signal.near_renewal(snapshot.today).is_some());
    let consumers = near.into_group_map_by(|signal| &signal.consumer).into_values();
    let consumers = consumers.sorted_by_key(|signals| (signals[0].renewal_date, signals[0].priority)).collect_vec();
    let columns = [("Consumer", ""), ("Renews on", "num"), ("Open signals", ""), ("Annual value", "num")];
    Grid::of(&columns, &consumers, LISTED, "signals", |signals| {
        let kinds = signals.iter().map(|signal| signal.kind.label()).unique().join(", ");
        let renewal = GridCell::maybe(signals[0].near_renewal(snapshot.today).map(|renewal| {
            format!("{}{}", format::date(renewal.date), if renewal.days_left < 0 { ", overdue" } else { "" })
        }));
        vec![consumer(signals[0], snapshot), renewal, GridCell::Text(kinds), value(signals[0], snapshot)]
    })
}
