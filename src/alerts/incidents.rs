//! One message to the operator when many consumers stop together, in place of many to their owners.

use chrono::NaiveDate;

use crate::analysis::{AlertInput, Outage};
use crate::domain::{LAG_DAYS, OutageScope, shifted};
use crate::store::Incident;

/// Outages whose last days are this close together are one, if they share their consumers.
const SAME_STOP_DAYS: i64 = 10;
/// Longer than an outage stays in the alert input, so that none is announced twice.
const REMEMBERED_DAYS: i64 = 150;

/// What the operator is told.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum IncidentUpdate {
    /// With the last day that was read.
    Stale(NaiveDate),
    Fresh,
    /// One of several providers, with the last day that was read of it, if any was.
    ProviderStale(String, Option<NaiveDate>),
    ProviderFresh(String),
    Stopped {
        outage: Outage,
        hold_until: NaiveDate,
    },
    Resumed {
        scope: OutageScope,
        since: NaiveDate,
    },
}

/// The incidents that affect a consumer whose queries went missing after a day.
pub(super) fn since<'a>(
    incidents: &'a [Incident],
    consumer: &'a str,
    silent_after: Option<NaiveDate>,
) -> impl Iterator<Item = &'a Incident> {
    incidents.iter().filter(move |incident| {
        silent_after.is_some_and(|day| day <= incident.since) && incident.affected.contains(consumer)
    })
}

/// The day on which an affected consumer's alert goes out, if that is after today. Once most are back, each of the rest
/// gets their usual time again, as a weekly or monthly run may have fallen in the outage.
pub(super) fn hold<'a>(
    incidents: impl Iterator<Item = &'a Incident>,
    pause_days: i64,
    today: NaiveDate,
) -> Option<NaiveDate> {
    let until = |incident: &Incident| {
        incident.over_on.map_or(incident.hold_until, |over_on| shifted(over_on, pause_days + LAG_DAYS))
    };
    incidents.map(until).max().filter(|until| today < *until)
}

fn is_the_same(incident: &Incident, outage: &Outage) -> bool {
    let shared = outage.stopped.iter().filter(|consumer| incident.affected.contains(*consumer)).count();
    incident.over_on.is_none()
        && (outage.since - incident.since).num_days().abs() <= SAME_STOP_DAYS
        && 2 * shared > outage.stopped.len()
}

pub(super) fn advance(incidents: &mut Vec<Incident>, alert_input: &AlertInput, hold_days: u16) -> Vec<IncidentUpdate> {
    let today = alert_input.today;
    incidents.retain(|incident| today < shifted(incident.opened_on, REMEMBERED_DAYS).max(incident.hold_until));
    let mut updates = Vec::new();

    for incident in incidents.iter_mut().filter(|incident| incident.over_on.is_none()) {
        let last_days = alert_input.last_days.get(&incident.scope).into_iter().flatten();
        let still_silent =
            last_days.filter(|day| (shifted(incident.since, -SAME_STOP_DAYS)..=incident.since).contains(day)).count();
        let is_back = |consumer: &&String| {
            alert_input
                .consumer(consumer)
                .and_then(|consumer_state| consumer_state.assessment)
                .is_some_and(|assessment| assessment.last_seen > incident.since)
        };
        let half = incident.stopped.len() / 2;
        if still_silent <= half
            && incident.stopped.iter().filter(is_back).count() > half
            && !alert_input.outages.iter().any(|outage| is_the_same(incident, outage))
        {
            incident.over_on = Some(today);
            updates.push(IncidentUpdate::Resumed { scope: incident.scope.clone(), since: incident.since });
        }
    }
    for outage in &alert_input.outages {
        if let Some(known) = incidents.iter_mut().find(|incident| is_the_same(incident, outage)) {
            known.affected.extend(outage.affected.iter().cloned());
            continue;
        }
        let hold_until = shifted(today, hold_days.into());
        incidents.push(Incident {
            scope: outage.scope.clone(),
            since: outage.since,
            opened_on: today,
            hold_until,
            stopped: outage.stopped.iter().cloned().collect(),
            affected: outage.affected.iter().cloned().collect(),
            over_on: None,
        });
        updates.push(IncidentUpdate::Stopped { outage: outage.clone(), hold_until });
    }
    updates
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::analysis::test_provider::{ALWAYS, TODAY, snapshot};
    use crate::domain::View;
    use crate::facts::test_history::{EAST, TestHistory, day};

    const FOUR: [&str; 4] = ["A1", "B2", "C3", "D4"];

    fn outage(since: &str, locators: [&str; 4]) -> Outage {
        let stopped = locators.map(|locator| format!("PUBLIC.{EAST}.{locator}")).to_vec();
        Outage {
            scope: OutageScope::Everyone,
            since: day(since),
            normally_active: 4,
            affected: stopped.clone(),
            stopped,
        }
    }

    fn seeing(outage: Outage) -> AlertInput {
        AlertInput { today: day("2026-03-10"), outages: vec![outage], ..AlertInput::default() }
    }

    /// Four consumers stopped on 1 March, and alerts are held for a week from the 10th.
    fn opened() -> Vec<Incident> {
        let (mut incidents, outage) = (Vec::new(), outage("2026-03-01", FOUR));
        let updates = advance(&mut incidents, &seeing(outage.clone()), 7);
        assert_eq!(updates, [IncidentUpdate::Stopped { outage, hold_until: day("2026-03-17") }]);
        incidents
    }

    #[test]
    fn an_outage_is_the_same_within_ten_days_and_with_most_of_its_consumers() {
        let is_new = |since, locators| !advance(&mut opened(), &seeing(outage(since, locators)), 7).is_empty();
        assert!(!is_new("2026-02-19", FOUR));
        assert!(is_new("2026-02-18", FOUR));
        assert!(!is_new("2026-03-01", ["A1", "B2", "C3", "E5"]));
        assert!(is_new("2026-03-01", ["A1", "B2", "E5", "F6"]));
    }

    #[test]
    fn it_is_over_once_most_are_back_and_the_rest_get_their_usual_time() {
        let with_back = |count| {
            let history = TestHistory::default().read(View::Access, ALWAYS);
            let history =
                FOUR[..count].iter().fold(history, |history, locator| history.queried(EAST, locator, &["L1"], TODAY));
            snapshot(&history, "").alert_input
        };
        let mut incidents = opened();
        assert_eq!(advance(&mut incidents, &with_back(2), 7), []);
        assert_eq!(hold(incidents.iter(), 5, day(TODAY)), Some(day("2026-03-17")));
        let resumed = IncidentUpdate::Resumed { scope: OutageScope::Everyone, since: day("2026-03-01") };
        assert_eq!(advance(&mut incidents, &with_back(3), 7), [resumed]);
        // Their 5 days, and the 3 by which the view lags.
        assert_eq!(hold(incidents.iter(), 5, day(TODAY)), Some(day("2026-03-24")));
        assert_eq!(advance(&mut incidents, &with_back(4), 7), []);
    }

    #[test]
    fn it_is_forgotten_after_150_days() {
        let remembered = ["2026-08-06", "2026-08-07"].map(|today| {
            let mut incidents = opened();
            advance(&mut incidents, &AlertInput { today: day(today), ..AlertInput::default() }, 7);
            incidents.len()
        });
        assert_eq!(remembered, [1, 0]);
    }
}
