//! The one way to write an amount: as it is, as a bound, or as not known.

use itertools::Itertools;

use crate::analysis::{Amount, Bound, Gap, Gaps, RateSources, Spend};
use crate::support::format;

pub trait AmountText: Copy {
    /// The figure as `number` writes it, with its sign if it is a bound. Without a figure, it says why there is none.
    fn written(self, number: impl Fn(f64) -> String) -> String;

    /// An estimate within a sentence: `about $12`, `at least $12` or `at most $12`.
    fn in_words(self, currency: &str) -> Option<String>;

    /// With the precision that its size deserves, for a headline.
    fn money(self, currency: &str) -> String {
        self.written(|value| format::money(value, currency))
    }

    /// To the cent, for a column that must add up.
    fn money_in_full(self, currency: &str) -> String {
        self.written(|value| format::with_currency(&format::exact(value), currency))
    }
}

impl AmountText for Amount {
    fn written(self, number: impl Fn(f64) -> String) -> String {
        let has_any = |kinds: &[Gap]| self.value().is_none() && kinds.iter().any(|gap| self.gaps().contains(*gap));
        match self.bounded() {
            // "At least nothing" would look like a figure, and say nothing.
            Some((Bound::AtLeast, 0.0)) => "not known".to_owned(),
            Some((bound, value)) => format!("{}{}", sign(bound), number(value)),
            None if has_any(&[Gap::ComputeRate, Gap::TransferRate, Gap::StorageRate]) => "unpriced".to_owned(),
            None if has_any(&[Gap::UnreadProvider, Gap::UnreadRefreshes, Gap::UnreadStorage]) => "not read".to_owned(),
            None => "not known".to_owned(),
        }
    }

    fn in_words(self, currency: &str) -> Option<String> {
        let (bound, value) = self.bounded()?;
        let word = match bound {
            Bound::Exact => "about",
            Bound::AtLeast => "at least",
            Bound::AtMost => "at most",
        };
        Some(format!("{word} {}", format::money(value, currency)))
    }
}

/// What stands before a figure.
pub fn sign(bound: Bound) -> &'static str {
    match bound {
        Bound::Exact => "",
        Bound::AtLeast => "≥ ",
        Bound::AtMost => "≤ ",
    }
}

/// Such as `compute has no rate and some days have not settled`. `None` if nothing is lacking.
pub fn causes(gaps: Gaps) -> Option<String> {
    (!gaps.is_empty()).then(|| format::list(gaps.iter().map(cause).collect_vec(), usize::MAX))
}

fn cause(gap: Gap) -> &'static str {
    match gap {
        Gap::Unsettled => "some days have not settled",
        Gap::ComputeRate => "compute has no rate",
        Gap::TransferRate => "transfer has no rate",
        Gap::StorageRate => "storage has no rate",
        Gap::UnreadProvider => "a provider was never read",
        Gap::UnreadRefreshes => "refreshes were not read on every day",
        Gap::UnreadStorage => "storage was not read on every day",
        Gap::BlankCredits => "a refresh has no figure for credits",
        Gap::UnreadUsage => "usage was not read on every day",
        Gap::UnreadCharges => "charges were not read on every day",
        Gap::BlankCharge => "a charge has no amount",
        Gap::UnknownRevenue => "a consumer’s revenue is unknown",
        Gap::UnplacedRevenue => "some revenue could be any provider’s",
        Gap::UnknownStart => "some customers have no start date, and may have paid before history began",
        Gap::OtherCurrency => "some revenue is in another currency",
        Gap::PaidAhead => "a charge may pay for several months",
        Gap::OnlyOverhead => "only the overhead of each refresh is saved",
    }
}

/// A sentence on what an amount lacks, if it lacks anything.
pub fn what_it_lacks(amount: Amount) -> Option<String> {
    causes(amount.gaps()).map(|causes| format::capitalised(&causes))
}

/// Money where there is a rate, else credits.
pub fn money_or_credits(spend: &Spend, currency: &str) -> String {
    match spend.cost() {
        Some(_) => spend.amount().money(currency),
        None => credits(spend.credits()),
    }
}

pub fn credits(amount: Amount) -> String {
    amount.written(|credits| format!("{} credits", format::amount(credits)))
}

/// What a change in cost is of, unless that is all three parts.
pub fn only_in(parts: &[&str]) -> String {
    if parts.len() < 3 { format!(", in {}", format::list(parts, 3)) } else { String::new() }
}

/// `configured`, `rate sheet` or `list`, or several, as in `configured and list`.
pub fn rates(sources: RateSources) -> Option<String> {
    let named = [(sources.configured, "configured"), (sources.rate_sheet, "rate sheet"), (sources.list, "list")];
    let used = named.into_iter().filter(|(is_used, _)| *is_used).map(|(_, name)| name);
    Some(format::list(used, 3)).filter(|names| !names.is_empty())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn at_least(value: f64) -> Amount {
        Amount::exact(value).lacking(Gap::StorageRate)
    }

    #[test]
    fn a_bound_has_its_sign() {
        let amounts =
            [Amount::exact(6.0), at_least(6.0), Amount::exact(10.0) - at_least(4.0), at_least(9.0) - at_least(3.0)];
        assert_eq!(amounts.map(|amount| amount.money("USD")), ["$6.00", "≥ $6.00", "≤ $6.00", "not known"]);
    }

    #[test]
    fn an_amount_without_a_figure_says_why() {
        let amounts = [Amount::missing(Gap::ComputeRate), Amount::missing(Gap::UnreadStorage), at_least(0.0)];
        assert_eq!(amounts.map(|amount| amount.money("EUR")), ["unpriced", "not read", "not known"]);
        let causes = causes(amounts.into_iter().sum::<Amount>().gaps()).unwrap();
        assert_eq!(causes, "compute has no rate, storage has no rate and storage was not read on every day");
    }
}
