//! About five sentences that can be pasted into an agenda. Each stands on its own.

use std::cmp::Ordering;

use itertools::Itertools;

use super::amounts::{self, AmountText};
use super::sentence::{Sentence, sentence};
use super::text::name;
use super::{links, risk, signals};
use crate::analysis::{Activity, Consumer, Linking, Movement, Snapshot, Week};
use crate::domain::{Period, SignalKind, Status, Total, cost_path, list_path, object_path, product_path, region_path};
use crate::support::format::{self, count, counted, date};

const COUNTED: (&str, &str) = ("free_users", "no");

/// The filters for those who made a movement this week.
fn this_week(movement: &str) -> [(&str, &str); 3] {
    [("period", "7d"), ("movement", movement), COUNTED]
}

pub fn sentences(snapshot: &Snapshot) -> Vec<Sentence> {
    let mut sentences = Vec::from_iter(risk::sentence(&snapshot.consumers, &snapshot.progress));
    let unlinked =
        Linking::of(&snapshot.consumers).filter(|linking| linking.unlinked_customers > 0 && !linking.is_enough());
    sentences.extend(unlinked.map(|linking| {
        format!("Only {}: {}.", links::shares(&linking), links::rest(&linking, &snapshot.consumers)).into()
    }));
    if let Some(week) = snapshot.weeks.last() {
        let before = snapshot.comparable_week();
        sentences.push(activity(week, before));
        sentences.extend(before.map(|_| movement(snapshot, week)));
    }
    if !snapshot.consumers.is_empty() {
        sentences.push(quiet(snapshot));
    }
    sentences.extend(prospects(snapshot));
    sentences.extend(delivery(snapshot));
    sentences.extend(reach(snapshot));
    sentences.extend(spend(snapshot));
    sentences
}

fn were(count: u64) -> &'static str {
    if count == 1 { "was" } else { "were" }
}

fn is(count: usize) -> &'static str {
    if count == 1 { "is" } else { "are" }
}

/// The busiest few, by name and in brackets.
fn named<'a>(consumers: impl Iterator<Item = &'a Consumer>) -> Sentence {
    sentence![" (", Sentence::names(Consumer::busiest_first(consumers)), ")"]
}

fn activity(week: &Week, before: Option<&Week>) -> Sentence {
    let Activity { consumers: active, days, unread_days, .. } = week.totals.now;
    let were_active = sentence![
        Sentence::counted(active, "consumer", &this_week("active")),
        format!(" {} active in the week to {}", were(active), date(week.days.last)),
    ];
    if unread_days > 0 {
        let unread = format!(", of which {} {} never read.", counted(unread_days, "day"), were(unread_days));
        return sentence!["At least ", were_active, unread];
    }
    let change = before.map_or_else(String::new, |before| match active.cmp(&before.totals.now.consumers) {
        Ordering::Greater => format!(", {} more than the week before", count(active - before.totals.now.consumers)),
        Ordering::Less => format!(", {} fewer than the week before", count(before.totals.now.consumers - active)),
        Ordering::Equal => ", as many as the week before".to_owned(),
    });
    let unit = if days == 1 { " active day in all." } else { " active days in all." };
    sentence![
        were_active,
        change,
        ", with ",
        Sentence::link(count(days), list_path(&this_week("active"), Total::ActiveDays)),
        unit
    ]
}

fn movement(snapshot: &Snapshot, week: &Week) -> Sentence {
    let some = |movement, filter| match week.totals.seen(movement) {
        0 => "none".into(),
        number => Sentence::count(number, &this_week(filter)),
    };
    let arrived = match week.totals.seen(Movement::FirstSeen) {
        0 => "No consumer was seen for the first time".into(),
        first => sentence![
            Sentence::counted(first, "consumer", &this_week("first_seen")),
            format!(" {} seen for the first time", were(first)),
            named(snapshot.consumers.with_movement(Movement::FirstSeen)),
        ],
    };
    sentence![
        arrived,
        ", ",
        some(Movement::Returned, "returned"),
        " returned after a week or more away, and ",
        some(Movement::Lapsed, "lapsed"),
        " lapsed from the week before."
    ]
}

fn quiet(Snapshot { consumers, .. }: &Snapshot) -> Sentence {
    let with_status = |status: Status| {
        let number = consumers.with_status(status).count();
        sentence![
            Sentence::count(number, &[("status", status.name()), COUNTED]),
            format!(" {} {}", is(number), status.name())
        ]
    };
    let quiet = named(consumers.went_quiet());
    let uninstalled = named(consumers.uninstalled());
    let went = match (consumers.went_quiet().count(), consumers.uninstalled().count()) {
        (0, 0) => "Nobody went quiet this week".into(),
        (went, 0) => {
            sentence![Sentence::counted(went, "consumer", &this_week("went_quiet")), " went quiet this week", quiet]
        }
        (0, gone) => sentence![
            Sentence::counted(gone, "consumer", &this_week("uninstalled")),
            " left this week by uninstalling",
            uninstalled
        ],
        (went, gone) => sentence![
            Sentence::counted(went + gone, "consumer", &this_week("left")),
            " left this week: ",
            Sentence::count(went, &this_week("went_quiet")),
            " went quiet",
            quiet,
            " and ",
            Sentence::count(gone, &this_week("uninstalled")),
            " uninstalled",
            uninstalled,
        ],
    };
    let moved = match consumers
        .with_status(Status::Dormant)
        .filter(|consumer| consumer.moved(&consumer.overall).is_some())
        .count()
    {
        0 => Sentence::default(),
        moved => sentence![
            " (",
            Sentence::count(moved, &[("status", "dormant"), ("signal", "moved"), COUNTED]),
            " only moved to another account)"
        ],
    };
    let all = Sentence::count(consumers.counted().count(), &[COUNTED]);
    sentence![
        went,
        "; of ",
        all,
        " in all, ",
        with_status(Status::Dormant),
        moved,
        " and ",
        with_status(Status::Declining),
        "."
    ]
}

/// `None` for a provider without free users, whose prospects are among the consumers above.
fn prospects(Snapshot { consumers, .. }: &Snapshot) -> Option<Sentence> {
    consumers.iter().find(|consumer| consumer.is_free_user)?;
    let active =
        consumers.iter().filter(|consumer| consumer.is_free_user && consumer.overall.week.now.days > 0).count();
    let promising = [SignalKind::Requested, SignalKind::Lead].into_iter().filter_map(|kind| {
        let with_it = consumers.signals().filter(|signal| signal.kind == kind).map(|signal| signal.consumer);
        let with_it = with_it.unique_by(|consumer| &consumer.id).collect_vec();
        let tally = signals::tally(kind, with_it.len());
        let noun = &tally[count(with_it.len()).len()..];
        (!with_it.is_empty()).then(|| {
            sentence![Sentence::count(with_it.len(), &[("signal", kind.name())]), noun, named(with_it.into_iter())]
        })
    });
    let promising = promising.collect_vec();
    Some(sentence![
        "Besides those, ",
        Sentence::counted(active, "prospect", &[("period", "7d"), ("movement", "active"), ("free_users", "only")]),
        " used only free products or trials this week",
        if promising.is_empty() { "" } else { ", and sales has " },
        Sentence::list(promising.into_iter(), 2),
        ".",
    ])
}

fn delivery(snapshot: &Snapshot) -> Option<Sentence> {
    const FAILING: (&str, &str) = ("delivery", "failing");
    let affected = Some(snapshot.delivery.affected()).filter(|affected| *affected > 0)?;
    let faults = snapshot.delivery.faults().map(|fault| fault.check.title().to_lowercase()).dedup().join("; ");
    let quiet = match snapshot
        .consumers
        .with_status(Status::Dormant)
        .filter(|consumer| consumer.overall.fault.is_some())
        .count()
    {
        0 => Sentence::default(),
        quiet => sentence![
            ", of whom ",
            Sentence::count(quiet, &[FAILING, ("status", "dormant"), COUNTED]),
            format!(" {} dormant", is(quiet))
        ],
    };
    let faults = Sentence::link(faults, "delivery".to_owned());
    Some(sentence![
        "Delivery is failing for ",
        Sentence::counted(affected, "consumer", &[FAILING]),
        quiet,
        " (",
        faults,
        ")."
    ])
}

fn reach(snapshot: &Snapshot) -> Option<Sentence> {
    let product = snapshot.products.first()?;
    let own = ("product", product.name.as_str());
    let reached = Some(product.during(Period::FourWeeks).now.consumers).filter(|consumers| *consumers > 0)?;
    let object = snapshot.recent_objects.iter().find(|object| object.product == product.name).map(|object| {
        let readers = Sentence::count(object.consumers, &[own, ("object", &object.object)]);
        sentence![
            ", and ",
            readers,
            " of them read ",
            Sentence::link(name(&object.object), object_path(&product.name, &object.object))
        ]
    });
    Some(sentence![
        Sentence::link(name(&product.name), product_path(&product.name)),
        " reached ",
        Sentence::counted(reached, "consumer", &[own, ("movement", "active")]),
        " in 28 days",
        object.unwrap_or_default(),
        ".",
    ])
}

fn spend(snapshot: &Snapshot) -> Option<Sentence> {
    let data_window = snapshot.cost.as_ref().filter(|_| !snapshot.costs.regions.is_empty())?;
    let total = snapshot.costs.totals.periods[Period::FourWeeks as usize];
    let spent = match total.cost() {
        Some(money) if total.is_complete() => format!("cost an estimated {}", format::money(money, &snapshot.currency)),
        Some(money) => format!("cost at least {}", format::money(money, &snapshot.currency)),
        None => format!(
            "used {} and moved {}",
            amounts::money_or_credits(&total, &snapshot.currency),
            total.bytes().written(format::bytes)
        ),
    };
    let shown = if total.cost().is_some() { total.amount() } else { total.credits() };
    let causes = amounts::causes(shown.gaps()).map(|causes| format!(", as {causes}")).unwrap_or_default();
    let idle = snapshot
        .costs
        .regions
        .iter()
        .filter(|region| region.idle == Some(true))
        .map(|region| Sentence::link(name(&region.name), region_path(&region.name)))
        .collect_vec();
    let idle_cost = snapshot.costs.totals.idle.amount();
    let idle_cost = idle_cost
        .in_words(&snapshot.currency)
        .unwrap_or_else(|| amounts::money_or_credits(&snapshot.costs.totals.idle, &snapshot.currency));
    let idle = match idle.len() {
        0 => Sentence::default(),
        _ => {
            sentence![format!("; {idle_cost} went to "), Sentence::list(idle.into_iter(), 3), ", where nobody queried"]
        }
    };
    let days = data_window.window(Period::FourWeeks);
    Some(sentence![
        format!("In the 28 days to {}, fulfillment ", date(days.last)),
        Sentence::link(spent, cost_path(days)),
        causes,
        idle,
        "."
    ])
}
