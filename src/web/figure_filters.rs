//! The filters that only a figure's link sets: a cohort, a step of the funnel, or the readers of an object.

use std::collections::BTreeSet;

use strum::VariantNames;

use super::days::Days;
use super::list_row::{Row, Test, test};
use super::published::Published;
use super::query::{Parameters, one_of};
use crate::analysis::{FunnelStep, Read};
use crate::domain::{CalendarPeriod, Window};
use crate::support::error::{Error, Result};
use crate::support::format::one_line;

/// The form has no field for these, and keeps them.
pub(super) const NAMES: [&str; 6] = ["cohort", "roster", "step", "object", "column", "query_type"];

/// Says which of them are set, as the page shows them nowhere else.
pub(super) fn in_words(parameters: &Parameters) -> Vec<String> {
    let words = |name, value: &str| match (name, value) {
        ("cohort", "start") => "first seen at the start of history".to_owned(),
        ("cohort", _) => format!("first seen in {value}"),
        ("roster", _) => format!("on the roster as {}", value.replace('_', " ")),
        ("step", _) => format!("at the funnel’s step “{value}”"),
        ("query_type", _) => format!("with a query of the type {value}"),
        _ => format!("reading the {name} {value}"),
    };
    NAMES.into_iter().filter_map(|name| Some(words(name, &one_line(parameters.get(name)?, 120)))).collect()
}

pub(super) fn tests<'a>(
    published: &'a Published,
    parameters: &'a Parameters,
    product: Option<&str>,
    days: &Days,
) -> Result<Vec<Test<'a>>> {
    let is_given = published.inputs.roster.is_given();
    let last = days.window.last;
    let step = one_of(parameters, "step", FunnelStep::VARIANTS.iter().copied())?.and_then(|name| name.parse().ok());
    let is_among = |row: Row<'_>, ids: &BTreeSet<String>| ids.contains(&row.consumer.id);
    let tests = [
        test(cohort(published, parameters)?, move |row, (first_days, opening)| {
            row.usage.detail.first_seen.is_some_and(|day| {
                day <= last && first_days.contains(day) && !opening.is_some_and(|opening| opening.contains(day))
            })
        }),
        test(
            one_of(parameters, "roster", ["customers", "internal", "all_but_internal"])?,
            move |Row { consumer, .. }, wanted| match *wanted {
                "internal" => consumer.customer.is_internal,
                "customers" => is_given && consumer.is_on_roster && !consumer.customer.is_internal,
                _ => !consumer.customer.is_internal,
            },
        ),
        test(step, |Row { usage, .. }, step: &FunnelStep| step.is_reached(&usage.detail, || usage.is_habitual)),
        test(buyers(published, step, product, days)?, is_among),
        test(readers(published, parameters, product, days)?, is_among),
    ];
    Ok(tests.into_iter().flatten().collect())
}

/// The days of the cohort's first queries, and those that belong to the start of history instead.
fn cohort(published: &Published, parameters: &Parameters) -> Result<Option<(Window, Option<Window>)>> {
    let Some((name, usage)) = parameters.get("cohort").zip(published.snapshot.usage.as_ref()) else { return Ok(None) };
    if name == "start" {
        return Ok(Some((usage.opening(), None)));
    }
    let period = CalendarPeriod::parse(name, published.inputs.config.report.fiscal_year_start).map_err(Error::usage)?;
    Ok(Some((period.window(), Some(usage.opening()))))
}

/// In the chosen period, or else in all of history.
fn buyers(
    published: &Published,
    step: Option<FunnelStep>,
    product: Option<&str>,
    days: &Days,
) -> Result<Option<BTreeSet<String>>> {
    let Some(step @ (FunnelStep::Tried | FunnelStep::Purchased)) = step else { return Ok(None) };
    let product = product.ok_or_else(|| Error::usage("this `step` needs a `product`"))?;
    let window = if days.is_chosen() { days.window } else { Window::through(days.window.last) };
    let sales = published.analysis().histories()?.sales(product, window)?;
    Ok(Some(if step == FunnelStep::Tried { sales.tried_by } else { sales.purchased_by }))
}

fn readers(
    published: &Published,
    parameters: &Parameters,
    product: Option<&str>,
    days: &Days,
) -> Result<Option<BTreeSet<String>>> {
    let read = match ["object", "column", "query_type"].map(|name| parameters.get(name)) {
        [None, None, None] => return Ok(None),
        [Some(object), None, None] => Read::Object(object),
        [Some(object), Some(column), None] => Read::Column { object, column },
        [None, None, Some(name)] => Read::QueryType(if name == "none" { "" } else { name }),
        _ => return Err(Error::usage("give an `object`, with or without a `column`, or a `query_type`")),
    };
    published.analysis().histories()?.who_read(read, product, days.window).map(Some)
}
