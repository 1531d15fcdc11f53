//! The bridges of the last two years, and those of the last year by tier, owner or product.

use itertools::Itertools;

use super::book::ContractBook;
use super::bridge::{Bridge, Group, Split};

#[derive(Clone)]
pub struct Bridges {
    /// The last two years, oldest first.
    pub months: Vec<Bridge>,
    pub year: Bridge,
    /// The year by each split that has several groups. A group has none.
    pub splits: Vec<(Split, Vec<Bridge>)>,
}

impl Bridges {
    pub fn of(book: &ContractBook, group: Option<&Group>) -> Self {
        let year = book.last_twelve_months();
        let splits = Split::ALL.into_iter().filter(|_| group.is_none()).map(|by| (by, book.bridges_by(by, year)));
        Self {
            months: book.days().months().tail(24).map(|month| book.bridge(month.window(), group)).collect(),
            year: book.bridge(year, group),
            splits: splits.filter(|(_, bridges)| bridges.len() > 1).collect(),
        }
    }
}
