//! `/delivery`: each failed check with everyone whom it affects, and what could not be checked.

use askama::Template;
use axum::response::Response;

use crate::analysis::{CheckOutcome, Finding};
use crate::present::{Tone, delivery};
use crate::support::format;
use crate::web::page::{Layout, PageRequest, html};
use crate::web::query::Pager;

/// More names than this for one failure are left to the list of consumers, which has pages.
const NAMED: usize = 15;

#[derive(Template)]
#[template(path = "console/delivery.html")]
struct DeliveryPage<'a> {
    layout: Layout,
    is_on: bool,
    checked: Option<String>,
    /// How many failed, were not checked, and passed.
    counts: [usize; 3],
    problems: Vec<Problem<'a>>,
    pager: Pager,
}

/// A check that failed, or could not be made.
struct Problem<'a> {
    finding: &'a Finding,
    evidence: String,
    message: Option<String>,
    tone: Tone,
    label: &'static str,
    /// Each with its address.
    named: Vec<(String, String)>,
    /// How many there are in all, and their list, if not all are named.
    everyone: Option<(usize, String)>,
}

pub(in crate::web) async fn page(request: PageRequest) -> Response {
    request
        .answer(|request| {
            let published = request.published()?;
            let (snapshot, checks) = (&published.snapshot, &published.snapshot.delivery);
            let (findings, pager) = request
                .parameters
                .page_of(checks.findings.iter().filter(|finding| finding.outcome != CheckOutcome::Pass).collect());
            let problems = findings.into_iter().map(|finding: &Finding| {
                let (tone, label) = match (finding.outcome, finding.check.stops_delivery()) {
                    (CheckOutcome::Fail, true) => (Tone::Bad, "Keeps data from consumers"),
                    (CheckOutcome::Fail, false) => (Tone::Warn, "Failed"),
                    _ => (Tone::Plain, "Not checked"),
                };
                let affected = delivery::affected_by_name(finding, &snapshot.consumers).into_iter();
                let affected = affected.filter(|(_, id)| snapshot.consumers.by_id(id).is_some()).take(NAMED);
                Problem {
                    finding,
                    evidence: delivery::evidence(finding),
                    message: delivery::message(finding),
                    named: affected.map(|(name, id)| (name, request.consumer_address(id))).collect(),
                    everyone: (finding.affected.len() > NAMED)
                        .then(|| (finding.affected.len(), request.consumers_address("check", &finding.key()))),
                    tone,
                    label,
                }
            });
            html(&DeliveryPage {
                layout: request.layout("Delivery checks"),
                is_on: published.inputs.config.delivery.check,
                checked: checks.checked_at.map(format::instant),
                counts: CheckOutcome::ALL.map(|outcome| checks.with(outcome).count()),
                problems: problems.collect(),
                pager,
            })
        })
        .await
}
