//! Which products are paid for, and who is a customer. `analysis::customers` works them out.

use std::collections::BTreeMap;

use chrono::NaiveDate;

use super::keys::ConsumerKey;
use crate::domain::{Access, Segment};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct ProductAccess {
    pub access: Access,
    pub basis: AccessBasis,
}

/// Why a product is taken to be paid, a trial or free.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum AccessBasis {
    Configured,
    Charges,
    Contracts,
    Purchases,
    Organizational,
    /// So many consumers tried it, and none purchased it.
    OnlyTrials(u64),
    FewCustomers {
        customers: u64,
        users: u64,
    },
    #[default]
    Assumed,
}

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct ConsumerSegment {
    pub segment: Segment,
    /// For a customer outside the roster, the day from which they count as one.
    pub customer_from: Option<NaiveDate>,
    /// For a former customer, the day from which they are one, if that is known.
    pub former_from: Option<NaiveDate>,
    /// Whether they are a prospect who has had only free products and trials. Figures of use count those apart.
    pub is_free_user: bool,
}

#[derive(Default)]
pub(crate) struct Segments {
    /// By the product's name.
    pub products: BTreeMap<String, ProductAccess>,
    /// By the consumer's key.
    pub consumers: Vec<ConsumerSegment>,
}

impl Segments {
    pub fn access(&self, product: &str) -> ProductAccess {
        self.products.get(product).copied().unwrap_or_default()
    }

    pub fn of(&self, consumer: ConsumerKey) -> ConsumerSegment {
        self.consumers.get(consumer.0 as usize).copied().unwrap_or_default()
    }

    /// As it was known from the rows up to a day.
    pub fn on(&self, consumer: ConsumerKey, day: NaiveDate) -> Segment {
        let own = self.of(consumer);
        match own.segment {
            _ if own.customer_from > Some(day) => Segment::Prospect,
            _ if own.former_from > Some(day) => Segment::Customer,
            segment => segment,
        }
    }

    pub fn is_prospect(&self, consumer: ConsumerKey) -> bool {
        self.of(consumer).segment == Segment::Prospect
    }
}
