//! How much of the use and of the annual value is linked. What is not cannot be judged as a customer's.

use crate::analysis::consumers::consumer::Consumer;
use crate::analysis::consumers::list::Consumers;
use crate::analysis::context::segments::AccessBasis;
use crate::domain::Segment;

/// Below this share of either, the figures mislead.
const ENOUGH: f64 = 0.9;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Linking {
    /// The roster's current customers.
    pub customers: u64,
    pub unlinked_customers: u64,
    pub value: f64,
    pub unlinked_value: f64,
    /// Those of paid products in the 28 days.
    pub queries: u64,
    pub unlinked_queries: u64,
    /// Those that have such queries.
    pub unlinked_accounts: u64,
}

impl Consumer {
    /// In the 28 days. Nobody expects the roster to have the users of a free product, a trial or an organizational listing.
    pub fn paid_queries(&self) -> u64 {
        let paid = self
            .products
            .iter()
            .filter(|usage| usage.is_paid() && usage.access.is_none_or(|own| own.basis != AccessBasis::Organizational));
        let queries: u64 = paid.map(|usage| usage.four_weeks.now.queries).sum();
        if self.is_free_user { 0 } else { queries.min(self.judged().four_weeks.now.queries) }
    }
}

impl Linking {
    /// `None` without a roster.
    pub fn of(consumers: &Consumers) -> Option<Self> {
        consumers.reconciliation?;
        let mut linking = Self::default();
        for consumer in consumers.iter().filter(|consumer| consumer.segment != Segment::Internal) {
            let (queries, value) = (consumer.paid_queries(), consumer.annual_value().unwrap_or(0.0));
            linking.queries += queries;
            if !consumer.is_on_roster {
                linking.unlinked_queries += queries;
                linking.unlinked_accounts += u64::from(queries > 0);
            } else if consumer.segment == Segment::Customer {
                linking.customers += 1;
                linking.value += value;
                linking.unlinked_customers += u64::from(consumer.is_unlinked());
                linking.unlinked_value += if consumer.is_unlinked() { value } else { 0.0 };
            }
        }
        Some(linking)
    }

    /// `None` without any query of a paid product.
    pub fn share_of_use(&self) -> Option<f64> {
        (self.queries > 0).then(|| 1.0 - self.unlinked_queries as f64 / self.queries as f64)
    }

    /// `None` without annual values.
    pub fn share_of_value(&self) -> Option<f64> {
        (self.value > 0.0).then(|| 1.0 - self.unlinked_value / self.value)
    }

    pub fn is_complete(&self) -> bool {
        self.unlinked_customers + self.unlinked_accounts == 0
    }

    /// Whether so little is left that the figures can be trusted.
    pub fn is_enough(&self) -> bool {
        let of_customers = 1.0 - self.unlinked_customers as f64 / self.customers.max(1) as f64;
        self.share_of_use().unwrap_or(1.0) >= ENOUGH && self.share_of_value().unwrap_or(of_customers) >= ENOUGH
    }
}
