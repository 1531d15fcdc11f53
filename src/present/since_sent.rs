//! How a period's money has changed since its report was sent, in words.

use super::contracts::{difference, money};
use super::text::short_name;
use crate::analysis::{CostCause, RevenueCause, SinceSent};
use crate::support::format::{self, counted, date};

const LISTED: usize = 10;

/// The totals, and then the customers whose revenue differs most.
pub fn sentences(since: &SinceSent, currency: &str) -> Vec<String> {
    let ([then, now], sent_on) = (since.revenue, date(since.sent_on));
    let mut sentences = vec![match now - then {
        0 => format!("Revenue is {}, as in the report of {sent_on}.", money(now, currency)),
        change => format!(
            "Revenue was {} in the report of {sent_on}, and is {} now: {}.",
            money(then, currency),
            money(now, currency),
            difference(change, currency)
        ),
    }];
    sentences.truncate(usize::from(!since.customers.is_empty()));
    for customer in since.customers.iter().take(LISTED) {
        let cause = match customer.cause {
            RevenueCause::Charges => "Snowflake’s charges have changed",
            RevenueCause::Contracts => "their contracts have changed",
            RevenueCause::Restated => "the roster was restated",
            RevenueCause::Start => "what stands for their start or their contracts has changed",
        };
        let change = difference(customer.revenue[1] - customer.revenue[0], currency);
        sentences.push(format!("{}: {change}, as {cause}.", short_name(&customer.name)));
    }
    if let Some(rest) = since.customers.get(LISTED..).filter(|rest| !rest.is_empty()) {
        let change = rest.iter().map(|customer| customer.revenue[1] - customer.revenue[0]).sum();
        sentences.push(format!("{}: {}.", counted(rest.len(), "other customer"), difference(change, currency)));
    }
    if let Some((costs, cause)) = since.cost {
        let [then, now] = costs.map(|cost| {
            cost.map_or("not known".to_owned(), |cost| format::with_currency(&format::decimal(cost, 2), currency))
        });
        let cause = match cause {
            CostCause::Refreshes => "refreshes were reported late or corrected",
            CostCause::RatesOrStorage => "a rate, or the bytes that it prices, has changed",
        };
        sentences
            .push(format!("The estimated cost was {then} in the report of {sent_on}, and is {now} now, as {cause}."));
    }
    sentences
}
