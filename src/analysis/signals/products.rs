//! `product_dropped`, and `expanding` to a further product: one product's use, beside the consumer's others.

use chrono::NaiveDate;
use itertools::Itertools;

use super::evidence::{DroppedProduct, Evidence, NewProduct, RecoveryEvidence};
use super::purchases;
use super::signal::{Detected, GROWTH_DAYS, JudgedDay, ProductUse};
use crate::analysis::dormancy::assessment::DormancyAssessment;
use crate::domain::{SignalKind, Status, Window, shifted};

/// A product with fewer active days than this was only tried, so its silence is no loss.
const ESTABLISHED_DAYS: usize = 10;
/// Whoever uses a product may be away for a week and its two weekends, while a colleague uses another.
const FEWEST_SILENT_DAYS: u64 = 10;
/// A product is taken up, or back in use, once it has this many active days, a week or more apart in all.
const HABIT_DAYS: usize = 4;
/// Products that a consumer starts on within this many days of each other are one arrival.
const ARRIVAL_DAYS: i64 = 28;

pub(super) fn dropped(product: &ProductUse<'_>, all: &[ProductUse<'_>], day: JudgedDay<'_>) -> Option<Detected> {
    let days = product.history.within(Window::through(day.visible)).map(|(day, _)| day);
    let status_detail = product.status_detail;
    if status_detail.reshares.is_some() || purchases::was_replaced(product, day) {
        return None;
    }
    let (since, silence) = match (status_detail.status, status_detail.assessment) {
        (Status::Uninstalled, _) if days.clone().nth(HABIT_DAYS - 1).is_some() => (status_detail.since?, None),
        (Status::Dormant | Status::Active | Status::Declining, Some(silence)) if has_stopped(&silence) => {
            days.clone().nth(ESTABLISHED_DAYS - 1)?;
            (silence.stopped_on?, Some(silence))
        }
        _ => return back_in_use(product, day),
    };
    // When everything stops together, it is the consumer who has gone quiet.
    let goes_on = |other: &&ProductUse<'_>| {
        other.is_in_use() && (status_detail.status == Status::Uninstalled || other.last_seen() >= Some(since))
    };
    let others = all.iter().filter(goes_on).map(|other| other.name.to_owned()).collect_vec();
    (!others.is_empty() && day.keeps_open(since)).then(|| {
        let dropped = DroppedProduct { on: since, silence, still_used: others, volume: None };
        Detected::open(product.subject(), since, Evidence::ProductDropped(dropped))
    })
}

/// Daily use has stopped once its own rhythm is broken, however patient the provider's history has made the limit.
pub(super) fn has_stopped(silence: &DormancyAssessment) -> bool {
    silence.silent_days >= FEWEST_SILENT_DAYS
        && (silence.is_dormant || (silence.is_daily() && silence.stopped_on.is_some()))
}

fn back_in_use(product: &ProductUse<'_>, day: JudgedDay<'_>) -> Option<Detected> {
    let since = regular_since(&product.history.days, day).filter(|_| product.is_in_use())?;
    Some(product.recovered(SignalKind::ProductDropped, since, RecoveryEvidence::ProductInUse))
}

/// The first of the last few active days, if those are about as close together as they used to be. A stray visit is no return.
pub(super) fn regular_since(days: &[NaiveDate], day: JudgedDay<'_>) -> Option<NaiveDate> {
    let days = &days[..days.partition_point(|active| *active <= day.visible)];
    let last = days.last_chunk::<HABIT_DAYS>()?;
    let steps = days.windows(2).rev().map(|pair| (pair[1] - pair[0]).num_days());
    let usual = steps.clone().take(40).sorted_unstable().collect_vec();
    steps.take(HABIT_DAYS - 1).all(|step| step <= 2 * usual[usual.len() / 2] + 3).then_some(last[0])
}

pub(super) fn taken_up(product: &ProductUse<'_>, all: &[ProductUse<'_>], day: JudgedDay<'_>) -> Option<Detected> {
    let first_of = |product: &ProductUse<'_>| product.history.days.first().copied();
    let (first, last) = (first_of(product)?, product.last_seen()?);
    if first <= day.opening_ends || day.today > shifted(first, GROWTH_DAYS) || !product.is_in_use() {
        return None;
    }
    let so_far = Window::new(first, day.visible);
    let days = product.history.within(so_far).count();
    let is_older = |started: NaiveDate| started <= shifted(first, -ARRIVAL_DAYS);
    // One who changes from one product to another has not expanded.
    let is_kept = |other: &&ProductUse<'_>| {
        first_of(other).is_some_and(is_older) && other.is_in_use() && other.last_seen() >= Some(shifted(first, 7))
    };
    let others = all.iter().filter(is_kept).map(|other| other.name.to_owned()).collect_vec();
    (days >= HABIT_DAYS && last >= shifted(first, 7) && !others.is_empty()).then(|| {
        let queries = product.history.queries_in(so_far);
        let new = NewProduct { first_query: first, beside: others, queries, active_days: days };
        Detected::open(product.subject(), first, Evidence::ProductTakenUp(new))
    })
}
