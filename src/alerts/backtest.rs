//! Replays stored history through the real alert decision, as a live collector would have seen it.

use std::collections::{BTreeMap, HashMap};

use chrono::NaiveDate;
use serde::Serialize;

use super::changes::{self, Changes};
use super::decide::{Plan, decide_after};
use super::decision::{Decided, Decision};
use super::incidents::IncidentUpdate;
use crate::analysis::{AlertInput, Inputs, Renewal, Replay, TradeOffRow, WarningScore, Warnings};
use crate::domain::{NoteOutcome, Segment, SignalKind, Window, count_outcomes};
use crate::store::AlertState;
use crate::support::progress::Progress;

#[derive(Debug, Default, Serialize)]
pub struct Backtest {
    pub first_day: NaiveDate,
    pub last_day: NaiveDate,
    /// Years of watching, summed over all but the prospects.
    pub consumer_years: f64,
    /// Those in trouble on the first day, who would have been in the baseline summary.
    pub in_baseline: usize,
    pub incidents: usize,
    pub reminders: usize,
    /// What would have been told of prospects, other than a trial's end.
    pub leads: usize,
    /// How many signals came to each outcome, by the notes of these days.
    pub outcomes: BTreeMap<NoteOutcome, u64>,
    pub alerts: Vec<PastAlert>,
    /// Whether risks came before the renewals of these days. `None` if none of them has a result.
    pub renewals: Option<WarningScore>,
    /// That of the annual values.
    pub currency: String,
    pub(crate) trade_off: Vec<TradeOffRow>,
}

#[derive(Debug, Serialize)]
pub struct PastAlert {
    pub date: NaiveDate,
    pub consumer: String,
    pub name: String,
    /// The consumer's status on that day.
    pub status: &'static str,
    pub kind: SignalKind,
    pub product: Option<String>,
    pub silent_days: Option<u64>,
    /// The day on which the recovery notice would have gone out.
    pub came_back: Option<NaiveDate>,
}

/// A backtest while its days are added.
struct Findings {
    result: Backtest,
    /// Each consumer's places among the alerts.
    alerts_of: HashMap<String, Vec<usize>>,
}

impl Findings {
    fn add_day(&mut self, plan: &Plan, alert_input: &AlertInput, replay: &Replay<'_>) {
        self.result.consumer_years +=
            alert_input.consumers.iter().filter(|consumer| consumer.segment != Segment::Prospect).count() as f64
                / 365.25;
        self.result.incidents +=
            plan.updates.iter().filter(|update| matches!(update, IncidentUpdate::Stopped { .. })).count();
        for (id, Decided { kind, product, decision, .. }) in plan.all() {
            let Some(consumer) = alert_input.consumer(id) else { continue };
            match decision {
                Decision::Alert if consumer.segment == Segment::Prospect && *kind != SignalKind::TrialEnding => {
                    self.result.leads += 1
                }
                Decision::Alert if plan.is_baseline_for(id) => self.result.in_baseline += 1,
                Decision::Alert => self.add_alert(PastAlert {
                    date: alert_input.today,
                    consumer: id.to_owned(),
                    name: replay.name(id).to_owned(),
                    status: consumer.status.name(),
                    kind: *kind,
                    product: product.clone(),
                    silent_days: consumer.assessment.map(|assessment| assessment.silent_days),
                    came_back: None,
                }),
                Decision::Remind => self.result.reminders += 1,
                Decision::Recover(_) => self.note_recovery(id, *kind, product.as_ref(), alert_input.today),
                Decision::Wait(_) => {}
            }
        }
    }

    fn add_alert(&mut self, alert: PastAlert) {
        self.alerts_of.entry(alert.consumer.clone()).or_default().push(self.result.alerts.len());
        self.result.alerts.push(alert);
    }

    /// A decline and the dormancy that it turned into end together.
    fn note_recovery(&mut self, consumer: &str, kind: SignalKind, product: Option<&String>, day: NaiveDate) {
        for &place in self.alerts_of.get(consumer).into_iter().flatten() {
            let alert = &mut self.result.alerts[place];
            if alert.product.as_ref() == product && (alert.kind == kind || (alert.kind.is_status() && kind.is_status()))
            {
                alert.came_back.get_or_insert(day);
            }
        }
    }
}

/// `inputs` should hold no snoozes, which were not known then.
pub fn run(replay: &Replay<'_>, mut renewals: Vec<Renewal>, inputs: &Inputs, days: Window) -> Backtest {
    let outcomes = count_outcomes(inputs.notes.iter().filter(|note| note.day >= days.first));
    let result = Backtest { first_day: days.first, last_day: days.last, outcomes, ..Backtest::default() };
    let mut findings = Findings { result, alerts_of: HashMap::new() };
    let (mut state, progress) = (AlertState::default(), Progress::quiet_steps("replaying", days.len()));
    let mut warnings = Warnings::default();
    replay.each_day(days, |alert_input| {
        replay.note_risks(alert_input, &mut warnings);
        let find_changes = |state: &mut AlertState| match state.settings {
            None => changes::adopt(state, inputs, alert_input.today),
            Some(_) => Changes::default(),
        };
        findings.add_day(&decide_after(find_changes, &mut state, alert_input, inputs, &|_| true), alert_input, replay);
        progress.advance(1);
    });

    renewals.retain(|renewal| renewal.date > days.first);
    renewals.iter_mut().for_each(|renewal| renewal.note_warning(&warnings, days.last));
    Backtest {
        currency: inputs.value_currency().to_owned(),
        renewals: WarningScore::of(&renewals),
        trade_off: replay.trade_off(days),
        ..findings.result
    }
}
