//! What is at risk, whom to call first, and which renewals have an open signal.

use itertools::Itertools;

use super::grid::{Grid, GridCell};
use crate::analysis::{Consumer, OpenSignal, Snapshot, WorkItem};
use crate::domain::{SignalKind, consumer_path};
use crate::present::text::short_name;
use crate::present::{Tile, delivery, notes, reasons, risk, signals};
use crate::support::format::{self, short_date};

const LISTED: usize = 30;
/// So many have their reasons on the first page.
const FIRST_CALLS: usize = 5;

pub(crate) struct SignalsSection {
    pub figures: Vec<Tile>,
    pub has_values: bool,
    pub outcomes: Option<String>,
    pub first_calls: Grid,
    /// Everyone else who is at risk, each with their address and their signals.
    pub others: Vec<(String, Option<String>, String)>,
    /// Only a console can stand in for some of those, with its address.
    pub more: Option<(usize, String)>,
    pub calls: Grid,
    /// `None` if the roster gives no renewal date.
    pub renewals: Option<Grid>,
}

impl SignalsSection {
    pub fn of(snapshot: &Snapshot) -> Self {
        let has_values = snapshot.consumers.total_value().is_some();
        let (root, waiting) = (snapshot.console_url.as_deref(), snapshot.progress.to_do(&snapshot.consumers));
        let first = waiting.iter().filter(|item| item.has_risk()).take(FIRST_CALLS).collect_vec();
        let others = snapshot
            .consumers
            .signals()
            .filter(|signal| signal.is_risk())
            .map(|signal| signal.consumer)
            .unique_by(|consumer| &consumer.id);
        let others = others.filter(|consumer| first.iter().all(|item| item.consumer.id != consumer.id)).collect_vec();
        let listed = if root.is_some() { LISTED } else { others.len() };
        let labels = |consumer: &Consumer| {
            consumer
                .signals()
                .filter(|signal| signal.is_risk())
                .map(|signal| signals::label(signal.kind))
                .unique()
                .join(", ")
        };
        Self {
            first_calls: first_calls(&first, snapshot),
            others: others
                .iter()
                .take(listed)
                .map(|consumer| {
                    (
                        short_name(&consumer.name),
                        root.map(|root| format!("{root}{}", consumer_path(&consumer.id))),
                        labels(consumer).to_lowercase(),
                    )
                })
                .collect(),
            more: root
                .filter(|_| others.len() > listed)
                .map(|root| (others.len() - listed, format!("{root}consumers?signal=risk"))),
            figures: Tile::under(risk::tiles(&snapshot.consumers, snapshot.today), root),
            outcomes: notes::outcomes(&snapshot.progress.outcomes()),
            has_values,
            calls: calls(snapshot, has_values),
            renewals: snapshot.consumers.has_renewals().then(|| renewals(snapshot)),
        }
    }
}

fn named(consumer: &Consumer, snapshot: &Snapshot) -> GridCell {
    GridCell::consumer(consumer, consumer.owner().or(consumer.account_name.as_deref()).unwrap_or_default(), snapshot)
}

fn value(consumer: &Consumer, snapshot: &Snapshot) -> GridCell {
    GridCell::maybe(risk::annual_value(consumer, &snapshot.consumers))
}

fn first_calls(items: &[&WorkItem<'_>], snapshot: &Snapshot) -> Grid {
    let calls = items.iter().filter_map(|item| item.signals.first().copied().or(item.consumer.signals().next()));
    Grid::all(&[("Consumer", ""), ("Signal", ""), ("Why", "prose"), ("Annual value", "num annual")], calls, |signal| {
        vec![
            named(signal.consumer, snapshot),
            GridCell::signal(signal.kind),
            GridCell::Text(why(signal, snapshot)),
            value(signal.consumer, snapshot),
        ]
    })
}

fn calls(snapshot: &Snapshot, has_values: bool) -> Grid {
    let mut columns = vec![("#", "rank"), ("Consumer", ""), ("Signal", ""), ("Why", "prose")];
    if has_values {
        columns.push(("Annual value", "num annual"));
    }
    Grid::of(&columns, &snapshot.consumers.signals().collect_vec(), LISTED, "signals", |&signal| {
        let mut cells = vec![
            GridCell::count(signal.priority),
            named(signal.consumer, snapshot),
            GridCell::signal(signal.kind),
            GridCell::Text(why(signal, snapshot)),
        ];
        if has_values {
            cells.push(value(signal.consumer, snapshot));
        }
        cells
    })
}

fn why(signal: OpenSignal<'_>, snapshot: &Snapshot) -> String {
    let consumer = signal.consumer;
    let fault = delivery::fault(&snapshot.delivery, signal.fault())
        .map(|fault| format!("The fault: {}", format::one_line(&fault, 300)));
    let renewal =
        consumer.near_renewal(snapshot.today).filter(|_| signal.kind != SignalKind::RenewalDue).map(|renewal| {
            match renewal.days_left {
                0.. => format!("Renews on {}.", short_date(renewal.date)),
                _ => format!("The renewal of {} is overdue.", short_date(renewal.date)),
            }
        });
    let pause = match snapshot.progress.snoozed_until(consumer) {
        Some(day) => Some(format!("Alerts are snoozed through {}.", short_date(day))),
        None => {
            snapshot.progress.held_until(consumer).map(|day| format!("The alert is held until {}.", short_date(day)))
        }
    };
    [Some(format::one_line(&reasons::of_signal(signal), 600)), fault, renewal, pause].into_iter().flatten().join(" ")
}

/// One row for each consumer, the nearest renewal first.
fn renewals(snapshot: &Snapshot) -> Grid {
    let with_signals = snapshot
        .consumers
        .signals()
        .filter(|signal| signal.kind != SignalKind::RenewalDue)
        .map(|signal| signal.consumer)
        .unique_by(|consumer| &consumer.id);
    let near = with_signals.filter_map(|consumer| Some((consumer, consumer.near_renewal(snapshot.today)?)));
    let columns = [("Consumer", ""), ("Renews on", "num"), ("Open signals", ""), ("Annual value", "num")];
    Grid::of(
        &columns,
        &near.sorted_by_key(|(_, renewal)| renewal.date).collect_vec(),
        LISTED,
        "signals",
        |(consumer, renewal)| {
            vec![
                named(consumer, snapshot),
                GridCell::Text(format!(
                    "{}{}",
                    format::date(renewal.date),
                    if renewal.days_left < 0 { ", overdue" } else { "" }
                )),
                GridCell::Text(
                    consumer
                        .signals()
                        .filter(|signal| signal.kind != SignalKind::RenewalDue)
                        .map(|signal| signals::label(signal.kind))
                        .unique()
                        .join(", "),
                ),
                value(consumer, snapshot),
            ]
        },
    )
}
