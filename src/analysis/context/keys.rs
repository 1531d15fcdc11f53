//! Small numbers that stand for consumers, products, accounts, listings and sets of listings within one analysis. Each has a type of
//! its own, so that one cannot be taken for another.

use crate::facts::frames;
use crate::support::error::Result;

macro_rules! keys {
    ($($name:ident),*) => {$(
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $name(pub u32);

        impl From<u32> for $name {
            fn from(number: u32) -> Self {
                Self(number)
            }
        }

        impl From<$name> for u32 {
            fn from(key: $name) -> Self {
                key.0
            }
        }
    )*};
}

keys!(ConsumerKey, ProductKey, AccountKey, ListingKey, SetKey);

/// A column of keys, as `EntityIndex::by_consumer` or `by_product` wrote it.
pub(crate) fn keys_in<Key: From<u32>>(frame: &polars::frame::DataFrame, name: &str) -> Result<Vec<Key>> {
    Ok(frames::counts(frame, name)?.into_iter().map(|number| Key::from(number as u32)).collect())
}

/// Some providers, by their places in the store's order. The empty set stands for all: one who was seen nowhere
/// may be anyone's consumer.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct ProviderSet(u128);

impl ProviderSet {
    /// Providers past the 128th share a place, and so wait for each other.
    pub fn of(place: usize) -> Self {
        Self(1 << place.min(127))
    }

    #[must_use]
    pub fn with(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    pub fn contains(self, place: usize) -> bool {
        self.0 == 0 || self.has_seen(place)
    }

    pub fn has_seen(self, place: usize) -> bool {
        self.0 & Self::of(place).0 != 0
    }
}
