//! The message on budgets, spikes and new regions.

use chrono::NaiveDate;
use itertools::Itertools;

use super::notification::Notification;
use super::vocabulary::NotificationKind;
use crate::alerts::cost::CostUpdate;
use crate::analysis::Costs;
use crate::config::Topic;
use crate::present::cost as words;
use crate::support::format;

const PARAGRAPHS: usize = 40;

/// `None` without any update.
pub fn cost(
    updates: &[CostUpdate<'_>],
    costs: &Costs,
    currency: &str,
    today: NaiveDate,
    settled: NaiveDate,
) -> Option<Notification> {
    let (first, others) = updates.split_first()?;
    let mut subject = subject(first);
    if !others.is_empty() {
        subject += &format!(", and {} more", others.len());
    }
    let mut paragraphs =
        updates.iter().take(PARAGRAPHS).map(|update| format::one_line(&text(update, currency), 500)).collect_vec();
    if updates.len() > PARAGRAPHS {
        paragraphs.push(format!(
            "And {} more. The page Cost and `sharepulse export cost-events` list them.",
            updates.len() - PARAGRAPHS
        ));
    }
    paragraphs.push(words::basis(costs));
    let subject = format::one_line(&subject, 150);
    Some(Notification {
        paragraphs,
        ..Notification::new(Topic::Cost, NotificationKind::Cost, subject, today, Some(settled))
    })
}

fn subject(update: &CostUpdate<'_>) -> String {
    match update {
        CostUpdate::Budget(budget) => {
            format!("{}: {}", words::budget_label(budget.standing).0, budget.region.as_deref().unwrap_or("all regions"))
        }
        CostUpdate::NewRegion { region, .. } => format!("New region: {region}"),
        CostUpdate::NewLevel(event) => format!("New cost level: {}", event.region),
        CostUpdate::Spike(event) => format!("Cost spike: {}", event.region),
    }
}

fn text(update: &CostUpdate<'_>, currency: &str) -> String {
    match update {
        CostUpdate::Budget(budget) => words::budget(budget, currency),
        CostUpdate::NewRegion { region, first_day, fills } => {
            let fills = fills.iter().take(3).map(|fill| words::event(fill, currency));
            [words::new_region(region, *first_day)].into_iter().chain(fills).join(" ")
        }
        CostUpdate::NewLevel(event) | CostUpdate::Spike(event) => words::event(event, currency),
    }
}
