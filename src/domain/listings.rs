//! A set of listings as one value.

use itertools::Itertools;

use super::account::UNKNOWN;
use crate::support::spelling;

/// The product of a refresh that names no listing.
pub const UNATTRIBUTED: &str = "unattributed";

/// The unit separator, which is `'\x1f'` in the SQL.
const SEPARATOR: &str = "\u{1f}";

/// The listings that one query touched, or that one refresh served: sorted.
///
/// Queries are counted per set, so the counts add up exactly under any grouping into products.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ListingSet(String);

impl ListingSet {
    /// The listings of a query. Global names have no case, and a missing one is `UNKNOWN`.
    pub fn of_query<'a>(listings: impl IntoIterator<Item = &'a str>) -> Self {
        let names = listings.into_iter().map(|listing| match &*spelling::visible(listing) {
            "" => UNKNOWN.to_owned(),
            listing => listing.to_uppercase(),
        });
        Self(names.sorted().dedup().join(SEPARATOR))
    }

    /// The listings of a query, as Snowflake joined them.
    pub fn of_joined_query(text: &str) -> Self {
        Self::of_query(text.split(SEPARATOR))
    }

    /// The elements of a refresh. They may be titles, so they keep their case, and several may be alike.
    pub fn of_refresh<'a>(elements: impl IntoIterator<Item = &'a str>) -> Self {
        let elements = elements.into_iter().map(str::trim).filter(|element| !element.is_empty());
        Self(elements.map(|element| element.replace(SEPARATOR, " ")).sorted().join(SEPARATOR))
    }

    #[must_use]
    pub fn with(&self, other: &Self) -> Self {
        Self::of_query(Self::members(&self.0).chain(Self::members(&other.0)))
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// The members of a set, from the text that `as_str` gave.
    pub fn members(stored: &str) -> impl Iterator<Item = &str> {
        stored.split(SEPARATOR).filter(|member| !member.is_empty())
    }
}
