//! About five sentences that can be pasted into an agenda. Each stands on its own.

use std::cmp::Ordering;

use itertools::Itertools;

use super::amounts::{self, AmountText};
use super::text::name;
use super::{links, risk, signals};
use crate::analysis::{Consumer, Linking, Movement, Progress, Snapshot, Week};
use crate::domain::{Period, SignalKind, Status};
use crate::support::format::{self, count, counted, date};

pub fn sentences(snapshot: &Snapshot, progress: &Progress) -> Vec<String> {
    let mut sentences = Vec::from_iter(risk::sentence(&snapshot.consumers, progress));
    let unlinked =
        Linking::of(&snapshot.consumers).filter(|linking| linking.unlinked_customers > 0 && !linking.is_enough());
    sentences.extend(
        unlinked.map(|linking| {
            format!("Only {}: {}.", links::shares(&linking), links::rest(&linking, &snapshot.consumers))
        }),
    );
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

/// The busiest few, by name.
fn named<'a>(consumers: impl Iterator<Item = &'a Consumer>) -> String {
    format::list(
        Consumer::busiest_first(consumers).into_iter().map(|consumer| format::clipped(&name(&consumer.name), 60)),
        3,
    )
}

fn activity(week: &Week, before: Option<&Week>) -> String {
    let (active, ending) = (week.totals.now.consumers, date(week.days.last));
    if week.totals.now.unread_days > 0 {
        let (active, unread) =
            (format!("{} {}", counted(active, "consumer"), were(active)), counted(week.totals.now.unread_days, "day"));
        return format!(
            "At least {active} active in the week to {ending}, of which {unread} {} never read.",
            were(week.totals.now.unread_days)
        );
    }
    let change = before.map_or_else(String::new, |before| match active.cmp(&before.totals.now.consumers) {
        Ordering::Greater => format!(", {} more than the week before", count(active - before.totals.now.consumers)),
        Ordering::Less => format!(", {} fewer than the week before", count(before.totals.now.consumers - active)),
        Ordering::Equal => ", as many as the week before".to_owned(),
    });
    let days = counted(week.totals.now.days, "active day");
    format!(
        "{} {} active in the week to {ending}{change}, with {days} in all.",
        counted(active, "consumer"),
        were(active)
    )
}

fn movement(snapshot: &Snapshot, week: &Week) -> String {
    let some = |number: u64| if number == 0 { "none".to_owned() } else { count(number) };
    let arrived = match week.totals.seen(Movement::FirstSeen) {
        0 => "No consumer was seen for the first time".to_owned(),
        first => format!(
            "{} {} seen for the first time ({})",
            counted(first, "consumer"),
            were(first),
            named(snapshot.consumers.with_movement(Movement::FirstSeen))
        ),
    };
    format!(
        "{arrived}, {} returned after a week or more away, and {} lapsed from the week before.",
        some(week.totals.seen(Movement::Returned)),
        some(week.totals.seen(Movement::Lapsed))
    )
}

fn quiet(snapshot: &Snapshot) -> String {
    let [dormant, declining] =
        [Status::Dormant, Status::Declining].map(|status| snapshot.consumers.with_status(status).count());
    let quiet = || named(snapshot.consumers.went_quiet());
    let went = match (snapshot.consumers.went_quiet().count(), snapshot.consumers.uninstalled().count()) {
        (0, 0) => "Nobody went quiet this week".to_owned(),
        (went, 0) => format!("{} went quiet this week ({})", counted(went, "consumer"), quiet()),
        (0, gone) => {
            format!(
                "{} left this week by uninstalling ({})",
                counted(gone, "consumer"),
                named(snapshot.consumers.uninstalled())
            )
        }
        (went, gone) => format!(
            "{} left this week: {} went quiet ({}) and {} uninstalled ({})",
            counted(went + gone, "consumer"),
            count(went),
            quiet(),
            count(gone),
            named(snapshot.consumers.uninstalled())
        ),
    };
    let all = count(snapshot.consumers.counted().count());
    let moved = match snapshot
        .consumers
        .with_status(Status::Dormant)
        .filter(|consumer| consumer.moved(&consumer.overall).is_some())
        .count()
    {
        0 => String::new(),
        moved => format!(" ({} only moved to another account)", count(moved)),
    };
    format!(
        "{went}; of {all} in all, {} {} dormant{moved} and {} {} declining.",
        count(dormant),
        is(dormant),
        count(declining),
        is(declining)
    )
}

/// `None` for a provider without free users, whose prospects are among the consumers above.
fn prospects(snapshot: &Snapshot) -> Option<String> {
    let consumers = &snapshot.consumers;
    let free = consumers.iter().filter(|consumer| consumer.is_free_user).collect_vec();
    let active = free.iter().filter(|consumer| consumer.overall.week.now.days > 0).count();
    let with = |kind| {
        consumers
            .signals()
            .filter(move |signal| signal.kind == kind)
            .map(|signal| signal.consumer)
            .unique_by(|consumer| &consumer.id)
    };
    let promising = [SignalKind::Requested, SignalKind::Lead].into_iter().filter(|kind| with(*kind).next().is_some());
    let promising = promising
        .map(|kind| format!("{} ({})", signals::tally(kind, with(kind).count()), named(with(kind))))
        .join(" and ");
    let promising = if promising.is_empty() { promising } else { format!(", and sales has {promising}") };
    (!free.is_empty()).then(|| {
        format!(
            "Besides those, {} used only free products or trials this week{promising}.",
            counted(active, "prospect")
        )
    })
}

fn delivery(snapshot: &Snapshot) -> Option<String> {
    let faults = snapshot.delivery.faults().map(|fault| fault.check.title().to_lowercase()).dedup();
    let quiet =
        snapshot.consumers.with_status(Status::Dormant).filter(|consumer| consumer.overall.fault.is_some()).count();
    let quiet = if quiet == 0 { String::new() } else { format!(", of whom {} {} dormant", count(quiet), is(quiet)) };
    let affected = Some(snapshot.delivery.affected()).filter(|affected| *affected > 0)?;
    Some(format!("Delivery is failing for {}{quiet} ({}).", counted(affected, "consumer"), faults.format("; ")))
}

fn reach(snapshot: &Snapshot) -> Option<String> {
    let product = snapshot.products.first()?;
    let reached = Some(product.during(Period::FourWeeks).now.consumers).filter(|consumers| *consumers > 0)?;
    let object = snapshot.recent_objects.iter().find(|object| object.product == product.name);
    let object =
        object.map(|object| format!(", and {} of them read {}", count(object.consumers), name(&object.object)));
    Some(format!(
        "{} reached {} in 28 days{}.",
        name(&product.name),
        counted(reached, "consumer"),
        object.unwrap_or_default()
    ))
}

fn spend(snapshot: &Snapshot) -> Option<String> {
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
        .map(|region| name(&region.name))
        .collect_vec();
    let idle_cost = snapshot.costs.totals.idle.amount();
    let idle = match idle.len() {
        0 => String::new(),
        _ => format!(
            "; {} went to {}, where nobody queried",
            idle_cost
                .in_words(&snapshot.currency)
                .unwrap_or_else(|| amounts::money_or_credits(&snapshot.costs.totals.idle, &snapshot.currency)),
            format::list(idle, 3)
        ),
    };
    Some(format!("In the 28 days to {}, fulfillment {spent}{causes}{idle}.", date(data_window.settled)))
}
