//! Snowflake's gross charges, each placed with a consumer, a product and a region.

use std::cell::LazyCell;
use std::collections::{BTreeMap, HashMap};
use std::ops::Deref;
use std::sync::Arc;

use chrono::NaiveDate;
use foldhash::fast::RandomState;
use indexmap::IndexMap;
use itertools::Itertools;
use polars::frame::DataFrame;
use polars_arrow::array::StaticArray;
use rayon::prelude::*;

use super::entities::EntityIndex;
use crate::domain::{AccountId, Month, Window};
use crate::facts::column::{ACCOUNT, ACCOUNT_NAME, AMOUNT, CURRENCY, DATE, EVENT, LISTINGS};
use crate::facts::frames::{dates, each_run};
use crate::facts::{FactTable, History, ProviderHistory};
use crate::support::error::Result;

/// One account's charges for one listing in one month.
#[derive(Clone)]
pub(crate) struct Charge {
    pub month: Month,
    /// That of the first of them that is a subscription's, if any is.
    pub day: NaiveDate,
    pub subject: Arc<ChargeSubject>,
    pub amount: f64,
    /// The part that may be for several months: the `FIXED` charges, and those without a type.
    pub subscription: f64,
    pub paid_for: PaidFor,
    /// Whether one of them is `FIXED`.
    pub is_fixed: bool,
    /// Whether one of them has no amount. If they all do, `amount` is 0.
    pub has_blank: bool,
}

/// Whom and what a charge is for. Its months share it.
pub(crate) struct ChargeSubject {
    pub account: AccountId,
    /// Its place among the providers.
    pub provider: usize,
    /// Nothing if the row has no locator.
    pub consumer: Option<String>,
    /// `ORGANIZATION.ACCOUNT_NAME`, for a consumer whom nothing else names.
    pub account_name: Option<String>,
    pub product: String,
    pub region: String,
    pub currency: String,
}

impl Deref for Charge {
    type Target = ChargeSubject;

    fn deref(&self) -> &ChargeSubject {
        &self.subject
    }
}

/// The days that a subscription's charge pays for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum PaidFor {
    /// Neither a term nor an annual value says.
    NotKnown,
    ItsMonth,
    Days(Window),
}

#[derive(Default)]
struct ChargeSum {
    day: Option<NaiveDate>,
    subscription: f64,
    amount: f64,
    is_fixed: bool,
    has_blank: bool,
}

impl Charge {
    pub fn has_amount(&self) -> bool {
        !self.has_blank || self.amount != 0.0
    }
}

/// In the order of their months. Trials and free allowances charge nothing, and are left out.
pub(crate) fn load(history: &dyn History, entities: &EntityIndex<'_>, days: Window) -> Result<Vec<Charge>> {
    let known = LazyCell::new(|| accounts_by_locator(entities));
    let mut all = Vec::new();
    for (provider, ProviderHistory { history, .. }) in ProviderHistory::all(history).into_iter().enumerate() {
        let subject_of = |key: &str| {
            let [account, name, listing, currency] = key.splitn(4, SEPARATOR).collect_array().unwrap_or_default();
            let id = AccountId::stored(account);
            let is_known =
                entities.find_account(account).is_some() || entities.inputs.roster.accounts.contains_key(&id);
            let account = if is_known { id } else { place(id, name, &known) };
            Arc::new(ChargeSubject {
                consumer: (!account.is_unknown()).then(|| entities.inputs.roster.consumer_of(&account).to_owned()),
                account_name: (!name.is_empty()).then(|| name.to_owned()),
                product: entities.product_name(listing).to_owned(),
                region: account.region().name().to_owned(),
                currency: currency.to_owned(),
                provider,
                account,
            })
        };
        let mut subjects = foldhash::HashMap::default();
        for months in history.months(FactTable::Charges, days).chunks(rayon::current_num_threads()) {
            let sums_of =
                |month: &Month| sums(&history.columns(FactTable::Charges, month.window().clip(days), &COLUMNS)?);
            for (&month, sums) in months.iter().zip(months.par_iter().map(sums_of).collect::<Result<Vec<_>>>()?) {
                all.extend(sums.into_iter().map(|(key, sum)| Charge {
                    month,
                    day: sum.day.unwrap_or(month.first_day()),
                    subject: Arc::clone(subjects.entry(key).or_insert_with_key(|key: &String| subject_of(key))),
                    amount: sum.amount,
                    subscription: sum.subscription,
                    paid_for: PaidFor::NotKnown,
                    is_fixed: sum.is_fixed,
                    has_blank: sum.has_blank,
                }));
            }
        }
    }
    all.sort_by_key(|charge| charge.month);
    Ok(all)
}

const COLUMNS: [&str; 7] = [ACCOUNT, LISTINGS, EVENT, DATE, ACCOUNT_NAME, CURRENCY, AMOUNT];

/// It joins the parts of a key, and sorts before any letter of them.
const SEPARATOR: &str = "\0";

/// By account, its name, listing and currency.
fn sums(rows: &DataFrame) -> Result<IndexMap<String, ChargeSum, RandomState>> {
    let days = dates(rows, DATE)?;
    let amounts = rows.column(AMOUNT)?.f64()?.rechunk();
    let amounts = amounts.downcast_as_array();
    let mut sums = IndexMap::<_, ChargeSum, _>::default();
    each_run(rows, [ACCOUNT, ACCOUNT_NAME, LISTINGS, CURRENCY, EVENT], |texts, run| {
        let [key @ .., kind] = texts.map(Option::unwrap_or_default);
        let (is_sample, is_fixed) = (kind == "SAMPLE", kind == "FIXED");
        let charged = run.map(|row| (days[row], amounts.get(row)));
        let mut charged = charged.filter(|(_, amount)| amount.map_or(!is_sample, |amount| amount != 0.0)).peekable();
        if charged.peek().is_none() {
            return;
        }
        let sum = sums.entry(key.join(SEPARATOR)).or_default();
        for (day, amount) in charged {
            sum.amount += amount.unwrap_or(0.0);
            if is_fixed || kind.is_empty() {
                sum.subscription += amount.unwrap_or(0.0);
                sum.day = sum.day.into_iter().chain([day]).min();
            }
            sum.is_fixed |= is_fixed && amount > Some(0.0);
            sum.has_blank |= amount.is_none();
        }
    })?;
    sums.sort_keys();
    Ok(sums)
}

/// Each account that was seen or that the roster has, with its name if that is known.
type KnownAccounts<'a> = HashMap<&'a str, Vec<(&'a AccountId, Option<&'a str>)>>;

fn accounts_by_locator<'a>(entities: &'a EntityIndex<'_>) -> KnownAccounts<'a> {
    let seen = entities.accounts.iter().map(|account| (&account.id, account.account_name()));
    let listed = entities.inputs.roster.accounts.iter();
    let listed = listed.map(|(id, entitlement)| (id, entitlement.identifier.as_deref()));
    seen.chain(listed).unique_by(|(id, _)| *id).into_group_map_by(|(id, _)| id.locator())
}

/// The view has no region group, and does not say how it spells a region. So a charge that matches no account goes
/// to the only one with its locator, unless their names show that they are two companies.
fn place(account: AccountId, name: &str, known: &KnownAccounts<'_>) -> AccountId {
    let alike = known.get(account.locator()).map_or(&[][..], Vec::as_slice);

    let could_be = |known: &str| name.is_empty() || !known.contains('.') || known.eq_ignore_ascii_case(name);
    let only = alike.iter().filter(|(_, known)| known.is_none_or(could_be)).exactly_one();
    only.map_or(account, |(id, _)| (*id).clone())
}

/// What each consumer is charged in a year, going by the last twelve months. Charges in another currency than the
/// annual values are left out.
pub(crate) fn yearly(
    all: &[Charge],
    history: &dyn History,
    entities: &EntityIndex<'_>,
    today: NaiveDate,
) -> Result<HashMap<String, f64>> {
    let year = Window::ending(today, 365);
    let first_month = Month::of(year.first);
    let at_the_start = load(history, entities, first_month.window().clip(year))?;
    let later = &all[all.partition_point(|charge| charge.month <= first_month)..];
    let charges = at_the_start.iter().chain(later).filter(|charge| charge.has_amount()).collect_vec();
    let has_values = entities.inputs.roster.customers.values().any(|customer| customer.annual_cents.is_some());
    let currency = charges.iter().map(|charge| charge.currency.as_str()).all_equal_value().ok().filter(|_| !has_values);
    let currency = currency.unwrap_or(entities.inputs.value_currency());
    // Each product is billed at its own interval.
    let mut by_product = IndexMap::<_, BTreeMap<_, f64>, RandomState>::default();
    for charge in charges.iter().filter(|charge| charge.currency == currency) {
        let Some(consumer) = &charge.consumer else { continue };
        *by_product.entry((consumer, &charge.product)).or_default().entry(charge.month.number()).or_default() +=
            charge.amount;
    }
    let mut yearly = HashMap::new();
    for ((consumer, _), months) in by_product.sorted_by(|one, _, other, _| one.cmp(other)) {
        *yearly.entry(consumer.clone()).or_default() += in_a_year(&months, Month::of(today).number());
    }
    Ok(yearly)
}

/// The sum of the months, which are given by their numbers. If they still recur and span less than a year, the least
/// of the latest ones is added for each time that the year still lacks. Anything else may be a whole year's charge.
fn in_a_year(months: &BTreeMap<i32, f64>, this_month: i32) -> f64 {
    let sum: f64 = months.values().sum();
    let mut charged =
        months.iter().map(|(month, amount)| (*month, *amount)).filter(|(_, amount)| *amount > 0.0).collect_vec();
    // The running month may still grow to its usual size.
    let mut so_far = 0.0;
    if let [.., _, (_, before), (month, amount)] = charged[..]
        && month == this_month
        && amount < before
    {
        so_far = amount;
        charged.pop();
    }
    let (step, least) = match charged[..] {
        [(first, one), (second, other)] if one.max(other) <= 2.0 * one.min(other) => (second - first, one.min(other)),
        [.., (first, one), (second, two), (third, three)] if second - first == third - second => {
            (third - second, one.min(two).min(three))
        }
        _ => return sum,
    };
    // The next one may be due this month, and not have come yet.
    let has_stopped = this_month > charged[charged.len() - 1].0 + step;
    if has_stopped || ![1, 3, 6].contains(&step) {
        return sum;
    }
    let covered = charged[charged.len() - 1].0 - charged[0].0 + step;
    let to_come = f64::from((12 - covered).max(0) / step) * least;
    sum + (to_come - so_far).max(0.0)
}

#[cfg(test)]
mod tests {
    use super::in_a_year;

    /// Each charge has its month, and today is in month 12.
    fn yearly(charges: &[(i32, f64)]) -> f64 {
        in_a_year(&charges.iter().copied().collect(), 12)
    }

    #[test]
    fn a_charge_that_does_not_recur_counts_once() {
        assert_eq!(yearly(&[(1, 12_000.0)]), 12_000.0);
        assert_eq!(yearly(&[(1, 12_000.0), (2, 10.0)]), 12_010.0);
        assert_eq!(yearly(&[(11, 12_000.0), (12, 10.0)]), 12_010.0);
        assert_eq!(yearly(&[(1, 10.0), (2, 12_000.0)]), 12_010.0);
        assert_eq!(yearly(&[(1, 500.0), (2, 500.0), (7, 500.0)]), 1_500.0);
        assert_eq!(yearly(&[(1, 900.0), (2, -900.0)]), 0.0);
    }

    #[test]
    fn charges_that_still_recur_fill_the_year_at_their_own_interval() {
        assert_eq!(yearly(&[(10, 900.0), (11, 900.0)]), 10_800.0);
        assert_eq!(yearly(&[(9, 900.0), (10, 900.0)]), 1_800.0);
        assert_eq!(yearly(&[(4, 3_000.0), (7, 3_000.0), (10, 3_000.0)]), 12_000.0);
        // The year's fee once, and 10 in each of the other eleven months.
        assert_eq!(yearly(&[(9, 12_000.0), (10, 10.0), (11, 10.0), (12, 10.0)]), 12_110.0);
        assert_eq!(yearly(&[(10, 1_000.0), (11, 1_000.0), (12, 40.0)]), 12_000.0);
        let whole_year: Vec<_> = (1..=12).map(|month| (month, 100.0)).collect();
        assert_eq!(yearly(&whole_year), 1_200.0);
    }
}
