//! What the cost figures rest on, in words. The report and the cost alerts both end with it.

use super::summary::Costs;
use crate::config::LIST_PRICES_OF;
use crate::domain::Period;

/// What the money rests on, and what it leaves out.
pub(crate) fn cost_basis(costs: &Costs) -> String {
    let total = costs.totals.periods[Period::FourWeeks as usize];
    let rates = match total.rates().as_deref() {
        None => "No rates are set under [pricing], so there are credits and bytes but no money.".to_owned(),
        Some("configured") => "Costs are estimates at your configured rates.".to_owned(),
        Some("list") => format!("Costs are estimates at Snowflake’s list prices of {LIST_PRICES_OF}."),
        Some(rates) if rates.contains("rate sheet") => {
            let list = rates.contains("list").then(|| format!(", or else at list prices of {LIST_PRICES_OF}"));
            format!(
                "Costs are estimates at the rates of your contract’s rate sheet where you configured none{}.",
                list.unwrap_or_default()
            )
        }
        Some(_) => format!(
            "Costs are estimates at your configured rates, and at list prices of {LIST_PRICES_OF} where you set none."
        ),
    };
    let causes = total.amount().gaps().causes().filter(|_| total.cost().is_some());
    let lacking = causes.map(|causes| format!(" The total of the 28 days is a lower bound, as {causes}."));
    let always = "Never included: work in your own account, such as refreshing dynamic tables; stage storage; and the Egress Cost Optimizer’s cache or savings.";
    format!("{rates}{} {always}", lacking.unwrap_or_default())
}
