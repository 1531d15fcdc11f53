//! Revenue and margin, in words.

use super::amounts::causes;
use super::tone::Tone;
use crate::analysis::{Basis, Margin};
use crate::support::format;

/// What a page that shows a margin says of it.
pub const BASIS: &str = "Revenue is what contracts earn by the day, or Snowflake’s gross charges where those are larger. \
    Margin is revenue less the estimated cost of fulfillment. It is not an accounting margin: it leaves out Snowflake’s fees, taxes, your own compute and your staff.";

/// `charges`, `annual_value`, or both.
pub fn revenue_basis(margin: &Margin) -> Option<String> {
    let names = margin.bases.iter().map(|basis| match basis {
        Basis::Charges => "charges",
        Basis::AnnualValue => "annual_value",
    });
    margin.has_revenue().then(|| format::list(names, 2))
}

/// The answer to whether it pays for itself.
pub fn verdict(margin: &Margin) -> (&'static str, Tone) {
    match margin.pays_for_itself() {
        _ if margin.whole_spend().amount().exact_value() == Some(0.0) => ("No cost", Tone::Plain),
        Ok(true) => ("Yes", Tone::Good),
        Ok(false) => ("No", Tone::Bad),
        Err(_) => ("Not known", Tone::Plain),
    }
}

/// Why it is not known whether it pays for itself.
pub fn why_not_known(margin: &Margin) -> Option<String> {
    causes(margin.pays_for_itself().err()?)
}

/// Such as `1200.00 USD`, with each figure as `number` writes it.
pub fn other_revenue(margin: &Margin, number: impl Fn(f64) -> String) -> Option<String> {
    let amounts = margin.other_revenue.iter().map(|(currency, amount)| format!("{} {currency}", number(*amount)));
    (!margin.other_revenue.is_empty()).then(|| format::list(amounts, usize::MAX))
}

/// What a total leaves out, and what it is.
pub fn caveats(total: &Margin) -> Vec<String> {
    let mut caveats = Vec::new();
    if total.without_revenue > 0 {
        let consumers = format::counted(total.without_revenue, "consumer");
        caveats.push(format!("No revenue is known for {consumers} with a cost, so the sums lack it."));
    }
    if let Some(amounts) = other_revenue(total, format::exact) {
        let currency = &total.currency;
        caveats.push(format!(
            "Revenue of {amounts} is not in {currency}, so it is not added to the rest and has no margin."
        ));
    }
    if let Some(causes) = causes(total.whole_spend().amount().gaps()) {
        caveats.push(format!("Not all of the cost is known, as {causes}."));
    }
    caveats.push(BASIS.to_owned());
    caveats
}
