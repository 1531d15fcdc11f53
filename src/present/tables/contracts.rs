//! The tables of contracts, of the revenue bridge and of renewals.

use super::record::{columns, value};
use crate::analysis::{
    Bridge, ContractBook, CustomerContracts, Group, Renewal, RenewalResult, Split, Step, ValueChange,
};
use crate::domain::Month;
use crate::roster::Contract;

pub struct ContractRow<'a>(pub &'a CustomerContracts, pub &'a Contract);

pub struct BridgeMonth(Month);

impl BridgeMonth {
    pub fn of(bridge: &Bridge) -> Self {
        Self(Month::of(bridge.days.first))
    }
}

pub fn contract_rows(book: &ContractBook) -> impl Iterator<Item = ContractRow<'_>> {
    book.customers.values().flat_map(|customer| customer.contracts.iter().map(move |one| ContractRow(customer, one)))
}

/// A month in which a group has no value and no step is left out.
pub fn bridges_by_group(book: &ContractBook) -> impl Iterator<Item = (BridgeMonth, (Group, Bridge))> {
    Split::ALL.into_iter().flat_map(|by| book.groups(by)).flat_map(|group| {
        let bridges = book.bridges(Some(&group)).filter(|bridge| bridge.opening + bridge.closing > 0);
        bridges.map(|bridge| (BridgeMonth::of(&bridge), (group.clone(), bridge))).collect::<Vec<_>>()
    })
}

fn amount(cents: u64) -> f64 {
    cents as f64 / 100.0
}

value!(Step, Text, |step| step.name());
value!(RenewalResult, Text, |result| result.name());

columns!(ContractRow<'_>, |row| {
    /// As in `consumers`.
    consumer: &row.0.id,
    /// The customer's name.
    name: &row.0.name,
    /// Its first day.
    start_date: row.1.days.first,
    /// Its last day. Null if it has no end.
    end_date: row.1.renewal().map(|_| row.1.days.last),
    /// What it earns in a year.
    annual_value: amount(row.1.annual_cents),
    /// Null if it covers all paid products.
    product: row.1.product.as_ref(),
    /// `contracts`, `roster` for a value that the roster had on those days, or `marketplace` for a paid listing's term.
    source: <&str>::from(row.1.source),
    /// Null unless it differs from that of today's annual values.
    other_currency: row.1.other_currency.as_ref(),
});

columns!(BridgeMonth, |row| {
    /// `YYYY-MM`. The running month closes today.
    month: row.0,
});

columns!(Group, |group| {
    /// `product`, `tier` or `owner`. The rows of each add up to the opening and the closing of `revenue-bridge`.
    by: group.by.name(),
    /// Null for contracts that cover all paid products, and for customers without a tier or an owner.
    name: group.name.as_ref(),
});

columns!(Bridge, |bridge| {
    /// The annual value in force on the day before it begins.
    opening: amount(bridge.opening),
    /// The value of customers who had none at the end of the month before.
    new: amount(bridge.step(Step::New)),
    /// What customers added to their value.
    expansion: amount(bridge.step(Step::Expansion)),
    /// What customers who still pay took off it, as a positive amount.
    contraction: amount(bridge.step(Step::Contraction)),
    /// The value of customers who no longer pay, as a positive amount.
    churn: amount(bridge.step(Step::Churn)),
    /// The annual value in force on its last day: `opening + new + expansion - contraction - churn`.
    closing: amount(bridge.closing),
    /// The customers behind `churn`.
    customers_lost: bridge.customers_lost,
    /// The closing value of those who had one twelve months earlier, over their value then. Null if nobody had.
    net_retention_12m: bridge.net_retention(),
    /// The same, with each customer capped at their earlier value.
    gross_retention_12m: bridge.gross_retention(),
    /// The customers behind `closing`.
    customers: bridge.customers,
    /// Whether retention rests on the first roster's values for the time before it was seen, which hides earlier changes.
    retention_assumed: bridge.is_retention_assumed,
    /// The day of `closing`.
    last_day: bridge.days.last,
    /// The currency of the annual values.
    currency: &bridge.currency,
});

columns!(ValueChange, |change| {
    /// `YYYY-MM`.
    month: change.month,
    /// As in `consumers`.
    consumer: &change.consumer,
    /// The customer's name.
    name: &change.name,
    /// Today's owner, or the last that they had.
    owner: change.owner.as_ref(),
    /// `new`, `expansion`, `contraction` or `churn`.
    step: change.step,
    /// Their part of that step in `revenue-bridge`.
    amount: amount(change.amount()),
    /// Their annual value at the end of the month before.
    value_before: amount(change.before),
    /// Their annual value at the end of this month.
    value_after: amount(change.after),
});

columns!(Renewal, |renewal| {
    /// As in `consumers`.
    consumer: &renewal.consumer,
    /// The first day after a term. For a customer who left in mid-term, it is the day on which they left.
    renewal_date: renewal.date,
    /// The customer's whole annual value on the day before. Null if it is not known.
    value_before: renewal.before.map(amount),
    /// Their whole annual value after it. For an open renewal, it is null unless the next term has been signed.
    value_after: renewal.after.map(amount),
    /// `open`, `renewed`, `expanded`, `reduced` or `lost`.
    result: renewal.result,
    /// Days from the first open risk in the 180 days before it. Null if there was none.
    warned_days: renewal.warned_days,
    /// Whether a note shows a contact in those 180 days.
    contacted: renewal.was_contacted(),
    /// The customer's name.
    name: &renewal.name,
    /// Today's owner, or the last that they had.
    owner: renewal.owner.as_ref(),
    /// Whether they have an account, and 60 days of the year before were read. If not, a risk could not have been found.
    watched: renewal.is_watched,
    /// The last note that shows a contact, up to the renewal.
    last_contact: renewal.last_contact,
    /// Days with a query of a paid product in the year before it. Null if none of that was read.
    active_days_year: renewal.year.map(|year| year.days),
    /// Queries on those days.
    queries_year: renewal.year.map(|year| year.queries),
    /// The days of that year that were not read. Above 0, the last two are lower bounds.
    unread_days_year: renewal.year.map(|year| year.unread_days),
});
