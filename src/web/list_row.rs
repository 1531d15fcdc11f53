//! One consumer in a list, and what a filter asks of them.

use super::index::IndexEntry;
use crate::analysis::{Change, Consumer, Movement, OpenSignal, Snapshot, Use};
use crate::domain::Period;
use crate::present::access;

/// A consumer, with their use of the chosen product or of all, in the chosen period.
#[derive(Clone, Copy)]
pub(super) struct Row<'a> {
    pub consumer: &'a Consumer,
    pub entry: &'a IndexEntry,
    pub usage: &'a Use,
    pub change: Change,
}

impl<'a> Row<'a> {
    /// Under a product, those about another are left out.
    pub fn signals(self) -> impl Iterator<Item = OpenSignal<'a>> {
        let own = self.usage.product.as_deref();
        self.consumer.signals().filter(move |signal| own.zip(signal.product()).is_none_or(|(own, about)| own == about))
    }

    pub fn is_at_risk(self) -> bool {
        self.consumer.risk(self.usage).is_some()
    }

    pub fn value(self) -> Option<f64> {
        self.consumer.value_of(self.usage.product.as_deref())
    }

    pub fn value_at_risk(self) -> Option<f64> {
        let value = if self.usage.product.is_some() { self.value() } else { self.consumer.value_at_risk() };
        value.filter(|_| self.is_at_risk())
    }

    /// Each consumer is in one group, so that the groups add up. It is empty for those who have none.
    pub fn group(self, split: &str) -> String {
        match split {
            "tier" => self.consumer.customer.tier.clone().unwrap_or_default(),
            "segment" => access::segment_label(self.consumer.segment).to_owned(),
            "owner" => self.entry.owner_names(),
            "region" => self.consumer.regions.join(" and "),
            _ => self.consumer.providers.join(" and "),
        }
    }

    pub fn has_moved(self, movement: &str, snapshot: &Snapshot) -> bool {
        let is_this_week = |day: Option<_>| {
            snapshot.usage.as_ref().zip(day).is_some_and(|(usage, day)| usage.window(Period::Week).contains(day))
        };
        let is = |movement| self.change.movement == Some(movement);
        match movement {
            "active" => self.change.now.days > 0,
            "active_before" => self.change.before.days > 0,
            "stayed" => is(Movement::Stayed),
            "arrived" => is(Movement::FirstSeen) || is(Movement::Returned),
            "first_seen" => is(Movement::FirstSeen),
            "returned" => is(Movement::Returned),
            "lapsed" => is(Movement::Lapsed),
            "ever" => self.usage.detail.first_seen.is_some(),
            "went_quiet" => is_this_week(self.usage.dormant_since()),
            "uninstalled" => is_this_week(self.usage.uninstalled_on()),
            _ => self.has_moved("went_quiet", snapshot) || self.has_moved("uninstalled", snapshot),
        }
    }
}

pub(super) type Test<'a> = Box<dyn Fn(Row<'_>) -> bool + 'a>;

pub(super) fn test<'a, T: 'a>(wanted: Option<T>, passes: impl Fn(Row<'_>, &T) -> bool + 'a) -> Option<Test<'a>> {
    wanted.map(|wanted| Box::new(move |row: Row<'_>| passes(row, &wanted)) as Test<'a>)
}
