//! Each test takes one consumer's episodes through some days.

use Decision::{Alert, Recover, Remind, Wait};
use SuppressionReason::{AlreadyTold, CoveredBy, Held, JustRecovered, NoRecipient, Recovering, Snoozed};

use super::*;
use crate::analysis::test_provider::{inputs, snapshot_on};
use crate::analysis::{Cancellation, Evidence, Recovery, Subject, VolumeChange};
use crate::domain::{OutageScope, Snooze, View};
use crate::facts::test_history::{EAST, TestHistory, day};
use crate::store::Incident;

const ID: &str = "PUBLIC.AWS_US_EAST_1.A";

#[derive(Default)]
struct Watch {
    episodes: Vec<Episode>,
    config: &'static str,
    snooze: Option<Snooze>,
    incidents: Vec<Incident>,
    is_unheard: bool,
}

impl Watch {
    fn on(&mut self, today: &str, consumer: &ConsumerState) -> Vec<Decision> {
        let circumstances = Circumstances {
            today: day(today),
            config: &inputs(self.config).config,
            exemption: None,
            is_baseline: false,
            snooze: self.snooze.as_ref(),
            has_recipient: !self.is_unheard,
            actions: &[],
            incidents: &self.incidents,
        };
        advance(&mut self.episodes, consumer, &circumstances).into_iter().map(|decided| decided.decision).collect()
    }

    /// With the state that the analysis finds from these runs of daily queries.
    fn with_queries(&mut self, today: &str, runs: &[&str]) -> Vec<Decision> {
        self.on(today, &state(today, runs))
    }
}

fn state(today: &str, runs: &[&str]) -> ConsumerState {
    let history = TestHistory::default().read(View::Access, &format!("2025-09-01..{today}"));
    let history = runs.iter().fold(history, |history, days| history.queried(EAST, "A", &["L1"], days));
    snapshot_on(&history, "", today).alert_input.consumers[0].clone()
}

fn active_with(signals: Vec<Signal>) -> ConsumerState {
    ConsumerState { signals, ..state("2026-03-01", &["2025-09-01..2026-03-01"]) }
}

fn subject(product: &str) -> Subject {
    Subject { consumer: ID.to_owned(), product: Some(product.to_owned()) }
}

fn cancelled(product: &str, on: &str) -> ConsumerState {
    let evidence = Evidence::Cancelled(Cancellation { on: day(on), another_account_pays: false, last_query: None });
    active_with(vec![Signal::new(subject(product), Some(day(on)), evidence)])
}

fn purchased_again() -> ConsumerState {
    let evidence = RecoveryEvidence::PurchasedAgain(day("2026-03-05"));
    let recovery = Recovery { kind: SignalKind::Cancelled, subject: subject("P"), since: day("2026-03-01"), evidence };
    ConsumerState { recoveries: vec![recovery], ..active_with(Vec::new()) }
}

fn snooze(set_on: &str, until: &str) -> Option<Snooze> {
    Some(Snooze {
        consumer: ID.to_owned(),
        until: day(until),
        reason: String::new(),
        set_on: Some(day(set_on)),
        owner: None,
    })
}

const UNTIL_MARCH: &str = "2025-09-01..2026-03-01";

#[test]
fn a_silence_is_told_once_and_ends_only_with_regular_use() {
    let mut watch = Watch::default();
    assert_eq!(watch.with_queries("2026-03-10", &[UNTIL_MARCH]), [Alert]);
    assert_eq!(watch.with_queries("2026-03-11", &[UNTIL_MARCH]), [Wait(AlreadyTold(day("2026-03-10")))]);
    assert_eq!(watch.with_queries("2026-03-13", &[UNTIL_MARCH, "2026-03-12"]), [Wait(Recovering)]);
    let back = [UNTIL_MARCH, "2026-03-12..2026-03-14"];
    assert_eq!(watch.with_queries("2026-03-15", &back), [Recover(RecoveryEvidence::RegularAgain)]);
    assert_eq!(watch.with_queries("2026-03-16", &back), []);
}

#[test]
fn the_end_of_what_was_never_told_is_not_told() {
    let mut watch = Watch { is_unheard: true, ..Watch::default() };
    assert_eq!(watch.on("2026-03-03", &cancelled("P", "2026-03-01")), [Wait(NoRecipient)]);
    watch.is_unheard = false;
    assert_eq!(watch.on("2026-03-07", &purchased_again()), []);
    assert_eq!(watch.episodes, []);
}

#[test]
fn a_recovery_is_told_once() {
    let mut watch = Watch::default();
    assert_eq!(watch.on("2026-03-03", &cancelled("P", "2026-03-01")), [Alert]);
    assert_eq!(
        watch.on("2026-03-07", &purchased_again()),
        [Recover(RecoveryEvidence::PurchasedAgain(day("2026-03-05")))]
    );
    assert_eq!(watch.on("2026-03-08", &purchased_again()), []);
}

#[test]
fn a_signal_that_reopens_within_110_days_or_under_a_new_name_is_the_same() {
    let after = |today, product| {
        let mut watch = Watch::default();
        watch.on("2026-03-03", &cancelled("P", "2026-03-01"));
        watch.on(today, &cancelled(product, "2026-03-01"))
    };
    assert_eq!(after("2026-06-21", "P"), [Wait(AlreadyTold(day("2026-03-03")))]);
    assert_eq!(after("2026-06-22", "P"), [Alert]);
    assert_eq!(after("2026-03-04", "Renamed"), [Wait(AlreadyTold(day("2026-03-03")))]);
}

#[test]
fn a_risk_that_lasts_gets_one_reminder() {
    let mut watch = Watch { config: "alerts.remind_after_days = 10", ..Watch::default() };
    let decisions = ["2026-03-03", "2026-03-12", "2026-03-13", "2026-04-13"]
        .map(|today| watch.on(today, &cancelled("P", "2026-03-01")));
    assert_eq!(
        decisions.concat(),
        [Alert, Wait(AlreadyTold(day("2026-03-03"))), Remind, Wait(AlreadyTold(day("2026-03-13")))]
    );
}

#[test]
fn a_snooze_holds_a_silence_and_a_known_cancellation_but_no_later_one() {
    let snoozed = || Watch { snooze: snooze("2026-02-20", "2026-03-20"), ..Watch::default() };
    let mut watch = snoozed();
    assert_eq!(watch.with_queries("2026-03-20", &[UNTIL_MARCH]), [Wait(Snoozed(day("2026-03-20")))]);
    assert_eq!(watch.with_queries("2026-03-21", &[UNTIL_MARCH]), [Alert]);
    assert_eq!(snoozed().on("2026-03-03", &cancelled("P", "2026-02-10")), [Wait(Snoozed(day("2026-03-20")))]);
    assert_eq!(snoozed().on("2026-03-03", &cancelled("P", "2026-03-01")), [Alert]);
}

#[test]
fn an_incident_holds_a_silence_and_no_cancellation() {
    let incident = Incident {
        scope: OutageScope::Everyone,
        since: day("2026-03-01"),
        opened_on: day("2026-03-09"),
        hold_until: day("2026-03-16"),
        stopped: [ID.to_owned()].into(),
        affected: [ID.to_owned()].into(),
        over_on: None,
    };
    let mut watch = Watch { incidents: vec![incident], ..Watch::default() };
    assert_eq!(watch.with_queries("2026-03-15", &[UNTIL_MARCH]), [Wait(Held(day("2026-03-16")))]);
    assert_eq!(watch.with_queries("2026-03-16", &[UNTIL_MARCH]), [Alert]);
    watch.episodes.clear();
    assert_eq!(watch.on("2026-03-10", &cancelled("P", "2026-03-01")), [Alert]);
}

#[test]
fn a_fall_in_volume_covers_a_decline() {
    let mut declining = state(
        "2026-03-29",
        &["2025-09-01..2026-02-24", "2026-03-01", "2026-03-06", "2026-03-11", "2026-03-16", "2026-03-21", "2026-03-26"],
    );
    declining.signals.retain(|signal| signal.kind == SignalKind::Declining);
    assert_eq!(Watch::default().on("2026-03-29", &declining), [Alert]);
    let fall = VolumeChange { since: day("2026-02-25"), usual: 7.0, lately: Some(1.0), season: None };
    let whole = Subject { consumer: ID.to_owned(), product: None };
    declining.signals.push(Signal::new(whole, Some(fall.since), Evidence::VolumeDrop(fall)));
    assert_eq!(Watch::default().on("2026-03-29", &declining), [Wait(CoveredBy(SignalKind::VolumeDrop)), Alert]);

    // The same days are no decline for one who has just come back from a silence.
    declining.signals.pop();
    let mut watch = Watch::default();
    watch.with_queries("2026-03-10", &[UNTIL_MARCH]);
    assert_eq!(
        watch.with_queries("2026-03-28", &[UNTIL_MARCH, "2026-03-18..2026-03-28"])[0],
        Recover(RecoveryEvidence::RegularAgain)
    );
    assert_eq!(watch.on("2026-03-29", &declining), [Wait(JustRecovered)]);
}
