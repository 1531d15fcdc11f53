//! The list of descriptions, and the recognition of a file by its columns.

use super::spec::{SourceColumn, ViewSpec};
use super::{
    access, apps, billing, consumption, events, plans, rate_sheet, refresh, reshares, revenue, storage, telemetry,
};
use crate::domain::View;
use crate::support::format::same_name;

/// In the order in which a file is tried against them.
const SPECS: [&ViewSpec; View::ALL.len()] = [
    &access::SPEC,
    &refresh::SPEC,
    &storage::SPEC,
    &billing::SPEC,
    &revenue::SPEC,
    &rate_sheet::SPEC,
    &reshares::SPEC,
    &apps::SPEC,
    &telemetry::SPEC,
    &events::SPEC,
    &plans::SPEC,
    &consumption::SPEC,
];

pub(crate) fn spec(view: View) -> &'static ViewSpec {
    // The array has one for each view.
    SPECS[SPECS.iter().position(|spec| spec.view == view).unwrap_or(0)]
}

/// The column of any view that a heading names. Letter case, punctuation and `TO_JSON(…)` do not count.
pub(crate) fn known_column(heading: &str) -> Option<&'static str> {
    let heading = heading.trim();
    let heading =
        heading.get(..7).filter(|start| start.eq_ignore_ascii_case("TO_JSON")).map_or(heading, |_| &heading[7..]);
    let mut names = SPECS.iter().flat_map(|spec| spec.columns).flat_map(SourceColumn::names);
    names.find(|name| same_name(name, heading))
}

/// The view of a file that has these [known columns](known_column).
pub(crate) fn recognise(has: impl Fn(&str) -> bool) -> Option<&'static ViewSpec> {
    SPECS.into_iter().find(|spec| spec.recognised_by.iter().any(|names| names.iter().all(|name| has(name))))
}
