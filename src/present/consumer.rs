//! All that the team is told of one consumer, on their page and by `explain`.

use chrono::NaiveDate;
use itertools::Itertools;

use super::customer::CustomerView;
use super::tone::Tone;
use super::{reasons, risk, status};
use crate::analysis::{Consumer, ConsumerYear, Consumers, DeliveryChecks, Finding, OpenSignal, Year};
use crate::domain::Status;
use crate::support::format::date;

pub struct TeamView<'a> {
    pub consumer: &'a Consumer,
    /// What the customer may be shown too.
    pub usage: CustomerView<'a>,
    pub year: ConsumerYear<'a>,
    pub standing: (String, Tone),
    pub reason: String,
    pub rhythm: Option<String>,
    /// The dormancy rule as it applies to them, and the day on which it next would.
    pub rule: Vec<String>,
    pub annual_value: Option<String>,
    /// By priority, each with its reason.
    pub signals: Vec<(OpenSignal<'a>, String)>,
    /// How many signals are open among all consumers.
    pub all_signals: usize,
    /// The failed checks that keep data from them, the gravest first.
    pub faults: Vec<&'a Finding>,
    /// The titles of the other checks that affect them.
    pub lesser_findings: String,
}

impl<'a> TeamView<'a> {
    /// `None` if no consumer has this id.
    pub fn of(
        id: &str,
        consumers: &'a Consumers,
        year: &'a Year,
        checks: &'a DeliveryChecks,
        today: NaiveDate,
    ) -> Option<Self> {
        let index = consumers.index_of(id)?;
        let consumer = &consumers[index];
        let lesser =
            checks.findings.iter().filter(|finding| finding.affected.contains(id) && !finding.cut_off.contains(id));
        Some(Self {
            consumer,
            usage: CustomerView::of(id, consumers, year, today)?,
            year: year.of_consumer(index)?,
            standing: status::standing(consumer, &consumer.overall),
            reason: reasons::of_use(consumer, &consumer.overall),
            rhythm: status::rhythm_of(&consumer.overall),
            rule: rule(consumer),
            annual_value: risk::annual_value(consumer, consumers),
            signals: consumer.signals().map(|signal| (signal, reasons::of_signal(signal))).collect(),
            all_signals: consumers.signals().len(),
            faults: checks.faults().filter(|fault| fault.cut_off.contains(id)).take(20).collect(),
            lesser_findings: lesser.map(|finding| finding.check.title().to_lowercase()).unique().join("; "),
        })
    }
}

fn rule(consumer: &Consumer) -> Vec<String> {
    let Some(assessment) = &consumer.judged().detail.assessment else { return Vec::new() };
    let due = assessment
        .due_on
        .filter(|_| matches!(consumer.judged().status(), Status::Active | Status::Declining) && !assessment.is_dormant);
    let due = due.map(|due| format!("Without another query, they are dormant once {} has settled.", date(due)));
    [status::rule(assessment)].into_iter().chain(due).collect()
}
