//! What consumers' own streams and dynamic tables need of a share.

use std::collections::BTreeSet;

use chrono::TimeDelta;
use itertools::Itertools;

use super::context::CheckContext;
use super::draft::{CheckResult, Checked, Draft};
use super::dynamic_tables;
use super::evidence::{CheckEvidence, ObjectEvidence, Property, TrackingNeed};
use crate::domain::{Check, ObjectName, Window, literal, shifted};
use crate::facts::inventory::{Object, ObjectKind};

/// How long a replaced view, or an object that left its share, is reported.
pub(super) const REPORTED_FOR: TimeDelta = TimeDelta::days(14);

pub(super) fn check(context: &CheckContext<'_>) -> Vec<Draft> {
    let mut drafts = Vec::new();
    for (name, object) in context.objects() {
        let mut add = |check, result| drafts.push(context.about(check, name, CheckResult::of(result)));
        let Some(kind) = object.kind_in_sql() else { continue };
        if object.kind == ObjectKind::Hidden || (object.kind == ObjectKind::View && !context.is_shared(name)) {
            continue;
        }
        add(Check::ChangeTracking, change_tracking(context, name, object, kind));
        if object.kind == ObjectKind::View {
            add(Check::RefreshBoundary, boundary(context, name));
            let draft = context.about(Check::ViewReplaced, name, CheckResult::of(replaced(context, name, object)));
            drafts.push(Draft { stopped: stopped_at_creation(context, name, object), ..draft });
        } else {
            add(Check::Retention, retention(name, object, kind));
        }
    }
    drafts
}

fn seen(name: &ObjectName, evidence: ObjectEvidence) -> CheckEvidence {
    CheckEvidence::Object(name.clone(), evidence)
}

fn not_shown(name: &ObjectName, property: Property) -> CheckResult {
    CheckResult::unchecked(seen(name, ObjectEvidence::NotShown(property)))
}

fn change_tracking(context: &CheckContext<'_>, name: &ObjectName, object: &Object, kind: &str) -> Checked {
    if object.settings.as_ref()?.has_change_tracking.ok_or_else(|| not_shown(name, Property::ChangeTracking))? {
        return Ok(CheckResult::pass(seen(name, ObjectEvidence::ChangeTrackingOn)));
    }
    let turn_on = format!("ALTER {kind} {name} SET CHANGE_TRACKING = TRUE;");
    let (need, remedy) = match object.kind {
        ObjectKind::Dynamic(_) => (TrackingNeed::Dynamic, dynamic_tables::show_statement(name)),
        _ if context.routes[name].iter().all(|route| route.is_upstream) => (TrackingNeed::Upstream, turn_on),
        _ => (TrackingNeed::Shared, turn_on),
    };
    Ok(CheckResult::fail(seen(name, ObjectEvidence::ChangeTrackingOff(need)), remedy))
}

fn retention(name: &ObjectName, object: &Object, kind: &str) -> Checked {
    let days = object.settings.as_ref()?.retention_days.ok_or_else(|| not_shown(name, Property::Retention))?;
    let evidence = seen(name, ObjectEvidence::RetentionDays(days.into()));
    Ok(match days {
        0 => CheckResult::fail(evidence, format!("ALTER {kind} {name} SET DATA_RETENTION_TIME_IN_DAYS = 1;")),
        _ => CheckResult::pass(evidence),
    })
}

fn boundary(context: &CheckContext<'_>, name: &ObjectName) -> Checked {
    let behind = context.inventory.behind(name).into_iter().filter(|(_, is_upstream)| !is_upstream);
    let behind = behind.filter_map(|(name, _)| context.inventory.objects.get_key_value(name)).collect_vec();
    let dynamic = behind.iter().filter(|(_, object)| matches!(object.kind, ObjectKind::Dynamic(_)));
    let dynamic = dynamic.map(|(name, _)| name.short()).collect_vec();
    if dynamic.is_empty() {
        for (_, object) in behind {
            object.reads.as_ref()?;
            if object.kind == ObjectKind::Hidden {
                object.settings.as_ref()?;
            }
        }
        return Ok(CheckResult::pass(seen(name, ObjectEvidence::DependsOn(dynamic))));
    }
    let remedy = format!(
        "CREATE DYNAMIC TABLE YOUR_TABLE TARGET_LAG = '1 hour' WAREHOUSE = YOUR_WAREHOUSE AS SELECT * FROM DYNAMIC_TABLE_REFRESH_BOUNDARY({});",
        name.at_the_consumer()
    );
    Ok(CheckResult::fail(seen(name, ObjectEvidence::DependsOn(dynamic)), remedy))
}

/// Those whose last read of a view was in the week before it was created. Whoever stopped sooner had another reason.
fn stopped_at_creation(context: &CheckContext<'_>, name: &ObjectName, object: &Object) -> BTreeSet<String> {
    let Some(created_at) = object.settings.as_ref().ok().and_then(|settings| settings.created_at) else {
        return BTreeSet::new();
    };
    let around = Window::ending(shifted(created_at.date_naive(), 1), 9);
    let reads = context.routes[name]
        .iter()
        .flat_map(|route| context.readers.of_object(&route.listing.global_name, &name.short()));
    context.consumers(reads.filter(|(_, days)| around.contains(days.last)).map(|(account, _)| *account))
}

/// CREATE OR REPLACE gives a view a new creation time, and CREATE OR ALTER does not.
fn replaced(context: &CheckContext<'_>, name: &ObjectName, object: &Object) -> Checked {
    let created_at = object.settings.clone()?.created_at.ok_or_else(|| not_shown(name, Property::CreationTime))?;
    if context.inventory.at - created_at > REPORTED_FOR {
        return Ok(CheckResult::pass(seen(name, ObjectEvidence::StandsSince(created_at))));
    }
    // Access history may count its days in another time zone.
    let before = Window::ending(shifted(created_at.date_naive(), -2), 28);
    let mut reads = context.routes[name]
        .iter()
        .flat_map(|route| context.readers.of_object(&route.listing.global_name, &name.short()));
    let was_there = context.inventory.memory.views.get(name).is_some_and(|first| *first < created_at)
        || reads.any(|(_, days)| days.first <= before.last);
    let was_read = context.usage.data_window.as_ref().is_some_and(|usage| usage.unread(before) == 0);
    Ok(match (was_there, was_read) {
        (true, _) => CheckResult::fail(
            seen(name, ObjectEvidence::Replaced(created_at)),
            format!("SHOW VIEWS LIKE {} IN SCHEMA {};", literal(&name.name), name.place()),
        ),
        (false, true) => CheckResult::pass(seen(name, ObjectEvidence::New(created_at))),
        (false, false) => CheckResult::unchecked(seen(name, ObjectEvidence::NewOrReplaced(created_at))),
    })
}

#[cfg(test)]
mod tests {
    use super::Check;
    use crate::analysis::delivery::finding::CheckOutcome::{Fail, Pass};
    use crate::analysis::test_provider::{TestShare, ago};

    #[test]
    fn a_base_table_is_mended_as_the_kind_that_it_is() {
        let mut share = TestShare::new();
        share.settings("DB.RAW.T").retention_days = Some(0);
        assert_eq!(share.remedy(Check::Retention), "ALTER TABLE DB.RAW.T SET DATA_RETENTION_TIME_IN_DAYS = 1;");
        let settings = share.settings("DB.RAW.T");
        (settings.is_iceberg, settings.has_change_tracking) = (true, Some(false));
        assert_eq!(share.remedy(Check::ChangeTracking), "ALTER ICEBERG TABLE DB.RAW.T SET CHANGE_TRACKING = TRUE;");
    }

    #[test]
    fn a_view_that_was_read_before_its_creation_is_reported_for_two_weeks() {
        let results = [14, 15].map(|days| {
            let mut share = TestShare::new();
            share.settings("DB.PUB.V").created_at = Some(ago(days * 1440));
            share.worst(Check::ViewReplaced)
        });
        assert_eq!(results, [Fail, Pass]);
    }

    #[test]
    fn only_a_view_over_a_dynamic_table_needs_a_boundary() {
        let mut share = TestShare::new();
        assert_eq!(share.worst(Check::RefreshBoundary), Fail);
        share.add_view("DB.PUB.V", "DB.RAW.T");
        assert_eq!(share.worst(Check::RefreshBoundary), Pass);
    }
}
