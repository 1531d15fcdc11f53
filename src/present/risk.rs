//! The value at risk, as figures and as the first sentence of the brief.

use chrono::NaiveDate;
use itertools::Itertools;

use super::amounts::AmountText;
use super::sentence::{Sentence, sentence};
use super::signals;
use super::tile::Tile;
use crate::analysis::{Bound, Consumer, Consumers, Progress, RENEWAL_DAYS, ValueAtRisk, WorkItem};
use crate::domain::{SignalKind, Total, list_path};
use crate::support::format::{self, count, counted};

/// Annual values are whole amounts.
pub fn money(value: f64, consumers: &Consumers) -> String {
    format::with_currency(&format::decimal(value, 0), &consumers.currency)
}

pub fn annual_value(consumer: &Consumer, consumers: &Consumers) -> Option<String> {
    consumer.annual_value().map(|value| money(value, consumers))
}

/// The value at risk, the part of it that renews soon, and the open signals.
pub fn tiles(consumers: &Consumers, today: NaiveDate) -> Vec<Tile> {
    let total = consumers.total_value();
    let tile = |label: &str, at_risk: ValueAtRisk| {
        let value = at_risk.value.written(|value| money(value, consumers));
        let who = counted(at_risk.consumers, "consumer");
        match (total, at_risk.without_value) {
            (None, _) => Tile::new(label, count(at_risk.consumers), "With a signal that may lose them"),
            (Some(_), 0) => Tile::new(label, value, who),
            (Some(_), unknown) => Tile::new(label, value, format!("{who}, {} without a value", count(unknown))),
        }
    };
    let at_risk = consumers.value_at_risk(|_| true);
    let figure = if total.is_some() { Total::AtRisk } else { Total::Consumers };
    let mut all = tile(if total.is_some() { "Annual value at risk" } else { "Consumers at risk" }, at_risk)
        .leading_to(list_path(&[("signal", "risk")], figure));
    if let Some((value, total)) = known_value(at_risk).zip(total.filter(|total| *total > 0.0)) {
        all.detail += &format!(". That is {} of {}", format::percent(value / total), money(total, consumers));
    }
    let renewing = consumers.has_renewals().then(|| {
        let overdue = if is_any_overdue(consumers, today) { " or overdue" } else { "" };
        tile(&format!("Of that, renewing within {RENEWAL_DAYS} days{overdue}"), consumers.renewing_at_risk(today))
            .leading_to(list_path(&[("signal", "risk"), ("renewal", &RENEWAL_DAYS.to_string())], figure))
    });
    let counts = consumers.signals().counts_by(|signal| signal.kind);
    let kinds = SignalKind::ALL
        .iter()
        .filter_map(|kind| Some(signals::tally(*kind, *counts.get(kind)?).replacen(' ', "\u{a0}", 1)));
    let open = Tile::new("Open signals", count(consumers.signals().len()), kinds.format(", ").to_string())
        .leading_to(list_path(&[("signal", "any")], Total::Signals));
    [Some(all), renewing, Some(open)].into_iter().flatten().collect()
}

/// `None` if none of those at risk has a value.
fn known_value(at_risk: ValueAtRisk) -> Option<f64> {
    at_risk.value.bounded().filter(|figure| *figure != (Bound::AtLeast, 0.0)).map(|(_, value)| value)
}

fn is_any_overdue(consumers: &Consumers, today: NaiveDate) -> bool {
    let at_risk = consumers.iter().filter(|consumer| consumer.is_at_risk());
    at_risk.filter_map(|consumer| consumer.near_renewal(today)).any(|renewal| renewal.days_left < 0)
}

/// `None` if nobody is at risk.
pub(super) fn sentence(consumers: &Consumers, progress: &Progress) -> Option<Sentence> {
    const AT_RISK: (&str, &str) = ("signal", "risk");
    let today = progress.today;
    let at_risk = Some(consumers.value_at_risk(|_| true)).filter(|at_risk| at_risk.consumers > 0)?;
    let who = Sentence::counted(at_risk.consumers, "consumer", &[AT_RISK]);
    let stake = match known_value(at_risk).filter(|_| consumers.total_value().is_some()) {
        Some(value) => {
            let bound = if at_risk.value.exact_value().is_some() { "" } else { "At least " };
            let value =
                Sentence::link(format!("{bound}{}", money(value, consumers)), list_path(&[AT_RISK], Total::AtRisk));
            sentence![value, " of annual value is at risk, with ", who]
        }
        None => sentence![who, if at_risk.consumers == 1 { " is at risk" } else { " are at risk" }],
    };
    let renewing = match consumers.renewing_at_risk(today).consumers {
        0 => Sentence::default(),
        number => {
            let (renew, overdue) =
                if number == 1 { ("renews", " or is overdue") } else { ("renew", " or are overdue") };
            let overdue = if is_any_overdue(consumers, today) { overdue } else { "" };
            let number = Sentence::count(number, &[AT_RISK, ("renewal", &RENEWAL_DAYS.to_string())]);
            sentence![", of whom ", number, format!(" {renew} within {RENEWAL_DAYS} days{overdue}")]
        }
    };
    let first = progress
        .to_do(consumers)
        .into_iter()
        .filter(WorkItem::has_risk)
        .take(3)
        .map(|item| item.consumer)
        .collect_vec();
    Some(match first.is_empty() {
        true => sentence![stake, renewing, ". Each of those is handled or snoozed."],
        false => sentence![stake, renewing, ". Call ", Sentence::names(first), " first."],
    })
}
