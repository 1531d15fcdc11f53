//! All consumers, and their open signals in the order in which to call.

use std::cmp::Reverse;
use std::ops::Deref;

use chrono::NaiveDate;
use itertools::Itertools;

use super::consumer::{Consumer, OpenSignal};
use crate::analysis::context::data_window::DataWindow;
use crate::analysis::signals::ranking::ValueAtRisk;
use crate::analysis::usage::accounts::{AccountReconciliation, AccountUse};
use crate::analysis::usage::comparison::{Change, Movement};
use crate::domain::{Period, Segment, SignalKind, Status};

/// It is a slice of the consumers, in the order of their ids.
#[derive(Clone, Debug, Default)]
pub struct Consumers {
    /// `None` if access history was never read, and then there are no consumers.
    pub data_window: Option<DataWindow>,
    /// `None` without a roster.
    pub reconciliation: Option<AccountReconciliation>,
    /// The currency of the annual values.
    pub currency: String,
    pub(super) list: Vec<Consumer>,
    /// By priority, the index of each open signal's consumer, and its index among their signals.
    pub(super) calls: Vec<(usize, usize)>,
}

impl Deref for Consumers {
    type Target = [Consumer];

    fn deref(&self) -> &[Consumer] {
        &self.list
    }
}

impl Consumers {
    /// `None` if access history was never read.
    pub fn settled(&self) -> Option<NaiveDate> {
        self.data_window.as_ref().map(|usage| usage.settled)
    }

    pub fn index_of(&self, id: &str) -> Option<usize> {
        self.binary_search_by(|consumer| consumer.id.as_str().cmp(id)).ok()
    }

    pub fn by_id(&self, id: &str) -> Option<&Consumer> {
        self.index_of(id).map(|index| &self.list[index])
    }

    /// Every open signal, by priority.
    pub fn signals(&self) -> impl ExactSizeIterator<Item = OpenSignal<'_>> + Clone {
        self.calls.iter().map(|&(consumer, index)| {
            let consumer = &self.list[consumer];
            let (priority, signal) = &consumer.signals[index];
            OpenSignal { priority: *priority, signal, consumer }
        })
    }

    /// Every account that was seen or that the roster has, in the order of their ids.
    pub fn accounts(&self) -> impl Iterator<Item = &AccountUse> {
        self.iter().flat_map(|consumer| &consumer.accounts).sorted_by_key(|account| &account.account)
    }

    /// Those whom the figures of use are about, which is everyone but the free users.
    pub fn counted(&self) -> impl Iterator<Item = &Consumer> + Clone {
        self.iter().filter(|consumer| !consumer.is_free_user)
    }

    pub fn in_segment(&self, segment: Segment) -> impl Iterator<Item = &Consumer> + Clone {
        self.iter().filter(move |consumer| consumer.segment == segment)
    }

    /// The prospects who have a signal or were active in the last eight weeks, the most promising first.
    pub fn leads(&self) -> Vec<&Consumer> {
        let promise = |consumer: &Consumer| {
            let has = |kind| consumer.signals().any(|signal| signal.kind == kind);
            let Change { now, before, .. } = consumer.overall.four_weeks;
            (
                has(SignalKind::Requested),
                has(SignalKind::Lead),
                consumer.signals().next().is_some(),
                now.queries,
                before.queries,
            )
        };
        let ranked = self.in_segment(Segment::Prospect).map(|consumer| (promise(consumer), consumer));
        let ranked = ranked
            .filter(|(promise, _)| *promise != Default::default())
            .sorted_by_key(|(promise, _)| Reverse(*promise));
        ranked.map(|(_, consumer)| consumer).collect()
    }

    pub fn with_status(&self, status: Status) -> impl Iterator<Item = &Consumer> {
        self.counted().filter(move |consumer| consumer.status() == status)
    }

    /// In this week, against the one before.
    pub fn with_movement(&self, movement: Movement) -> impl Iterator<Item = &Consumer> {
        self.counted().filter(move |consumer| consumer.overall.week.movement == Some(movement))
    }

    /// Those that became dormant in this week, and still are.
    pub fn went_quiet(&self) -> impl Iterator<Item = &Consumer> {
        self.counted().filter(|consumer| self.is_in_this_week(consumer.overall.dormant_since()))
    }

    /// Those that uninstalled in this week, and have not come back.
    pub fn uninstalled(&self) -> impl Iterator<Item = &Consumer> {
        self.counted().filter(|consumer| self.is_in_this_week(consumer.overall.uninstalled_on()))
    }

    fn is_in_this_week(&self, day: Option<NaiveDate>) -> bool {
        self.data_window.as_ref().zip(day).is_some_and(|(usage, day)| usage.window(Period::Week).contains(day))
    }

    /// Of those who pass a test. Each counts once, however many signals they have.
    pub fn value_at_risk(&self, counts: impl Fn(&Consumer) -> bool) -> ValueAtRisk {
        ValueAtRisk::of(
            self.iter().filter(|consumer| consumer.is_at_risk() && counts(consumer)).map(Consumer::value_at_risk),
        )
    }

    /// Of those whose renewal is near or overdue.
    pub fn renewing_at_risk(&self, today: NaiveDate) -> ValueAtRisk {
        self.value_at_risk(|consumer| consumer.near_renewal(today).is_some())
    }

    /// Whether the roster gives any renewal date.
    pub fn has_renewals(&self) -> bool {
        self.iter().any(|consumer| consumer.customer.renewal.is_some())
    }

    /// The annual value of all current customers. `None` if the roster gives none.
    pub fn total_value(&self) -> Option<f64> {
        let customers = self.iter().filter(|consumer| consumer.segment == Segment::Customer);
        customers.filter_map(Consumer::annual_value).sum1()
    }
}
