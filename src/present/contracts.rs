//! Annual values, the revenue bridge and the roster's history, in words.

use itertools::Itertools;

use super::text::short_name;
use super::tile::{MORE_IS_GOOD, Tile, change};
use super::tone::Tone;
use crate::analysis::{Bridge, Group, Restated, Split, Step};
use crate::domain::{CalendarPeriod, Month};
use crate::roster::{ContractSource, ListedValue, ValueRecord};
use crate::support::format::{self, counted, date};

/// From hundredths. It has cents only if they are not 0.
pub fn money(cents: impl TryInto<i64>, currency: &str) -> String {
    let cents: i64 = cents.try_into().unwrap_or(i64::MAX);
    format::with_currency(&format::decimal(cents as f64 / 100.0, if cents % 100 == 0 { 0 } else { 2 }), currency)
}

/// With a plus for a rise.
pub fn difference(cents: i64, currency: &str) -> String {
    format!("{}{}", if cents > 0 { "+" } else { "" }, money(cents, currency))
}

/// To a tenth of a percent, as a point of retention is much money.
pub fn retention(share: Option<f64>) -> Option<String> {
    share.map(|share| format!("{}%", format::decimal(100.0 * share, 1)))
}

pub fn month(month: Month) -> String {
    CalendarPeriod::month_of(month.first_day()).in_words()
}

pub fn step(step: Step) -> (&'static str, Tone) {
    match step {
        Step::New => ("New", Tone::Good),
        Step::Expansion => ("Expansion", Tone::Good),
        Step::Contraction => ("Contraction", Tone::Warn),
        Step::Churn => ("Churn", Tone::Bad),
    }
}

pub fn group(Group { by, name }: &Group) -> String {
    let none = match by {
        Split::Product => "All paid products",
        Split::Tier => "No tier",
        Split::Owner => "No owner",
    };
    short_name(name.as_deref().unwrap_or(none))
}

pub fn source(source: ContractSource) -> &'static str {
    match source {
        ContractSource::Contracts => "From the contracts",
        ContractSource::Roster => "From the roster",
        ContractSource::Marketplace => "From the Marketplace’s term and charges",
    }
}

/// `days` says what the bridge covers, as in `in twelve months`.
pub fn tiles(bridge: &Bridge, days: &str) -> Vec<Tile> {
    let written = |cents| money(cents, &bridge.currency);
    let growth = (bridge.closing.cast_signed() - bridge.opening.cast_signed()) as f64;
    let value = Tile {
        change: Some(change(growth, |cents| money(cents as i64, &bridge.currency), MORE_IS_GOOD)),
        ..Tile::new("Annual value", written(bridge.closing), format!("{days}, to {}", date(bridge.days.last)))
    };
    let share = |label, share, detail: &str| match retention(share) {
        Some(share) if bridge.is_retention_assumed => {
            Tile::new(label, share, "Partly assumed, as the roster’s history is shorter")
        }
        Some(share) => Tile::new(label, share, detail),
        None => Tile::new(label, "Not known".to_owned(), "Nobody had a value twelve months earlier"),
    };
    let lost = format!("Worth {} a year, {days}", written(bridge.step(Step::Churn)));
    vec![
        value,
        share("Net retention", bridge.net_retention(), "Of the customers of twelve months earlier"),
        share("Gross retention", bridge.gross_retention(), "The same, without their growth"),
        Tile::new("Customers lost", format::count(bridge.customers_lost), lost),
    ]
}

/// `None` if nothing changed.
pub fn sentence(bridge: &Bridge) -> Option<String> {
    let written = |cents| money(cents, &bridge.currency);
    let lost = match bridge.customers_lost {
        0 => "Nobody stopped paying".to_owned(),
        lost => {
            format!("{} worth {} a year stopped paying", counted(lost, "customer"), written(bridge.step(Step::Churn)))
        }
    };
    (bridge.steps != [0; 4]).then(|| {
        format!("The annual value went from {} to {}. {lost}.", written(bridge.opening), written(bridge.closing))
    })
}

/// As in `August 2026 to October 2026`.
pub fn restated_months(restated: &Restated) -> String {
    restated.months.into_iter().dedup().map(month).join(" to ")
}

/// The title and the text of a record in a timeline. `None` if only their name, their tier or their owner changed.
pub fn value_record(
    record: &ValueRecord,
    before: Option<&ListedValue>,
    currency: &str,
) -> Option<(&'static str, String)> {
    let Some(now) = &record.value else {
        let title = if record.restated.is_some() { "Restated as off the roster" } else { "Left the roster" };
        return Some((title, record.restated.iter().map(|(from, _)| format!("From {} on.", date(*from))).collect()));
    };
    let facts = |value: &ListedValue| {
        [
            (
                "annual value",
                value.annual_cents.map(|cents| money(cents, value.currency.as_deref().unwrap_or(currency))),
            ),
            ("start", value.start.map(date)),
            ("renewal", value.renewal.map(date)),
        ]
    };
    let before = before.filter(|_| record.restated.is_none());
    let earlier = before.map(facts);
    let changed = facts(now).into_iter().enumerate().filter_map(|(index, (name, now))| {
        match (earlier.as_ref().and_then(|earlier| earlier[index].1.clone()), now) {
            (then, now) if then == now => None,
            (Some(then), Some(now)) => Some(format!("The {name} went from {then} to {now}.")),
            (_, Some(now)) => Some(format!("The {name} is {now}.")),
            (_, None) => Some(format!("The {name} is empty.")),
        }
    });
    let was_active = before.is_none_or(|before| before.is_active);
    let activity = (was_active != now.is_active)
        .then(|| format!("They are {}.", if was_active { "inactive" } else { "active again" }));
    let restated = record.restated.iter().map(|(from, _)| format!("This holds from {} on.", date(*from)));
    let text = changed.chain(activity).chain(restated).join(" ");
    let title = match before {
        _ if record.restated.is_some() => "Restated",
        Some(_) => "The roster changed",
        None => "Seen on the roster",
    };
    (!text.is_empty()).then_some((title, text))
}
