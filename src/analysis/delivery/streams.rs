//! What consumers' own streams and dynamic tables need of a share.

use std::collections::BTreeSet;

use chrono::TimeDelta;
use itertools::Itertools;

use super::context::CheckContext;
use super::finding::{CheckResult, Draft};
use crate::domain::{Check, ObjectName, Window, literal, shifted};
use crate::facts::inventory::{Gap, Object, ObjectKind, Observed};
use crate::support::format::{self, counted, instant};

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

fn not_shown(what: &str, name: &ObjectName) -> Gap {
    Gap::new(format!("Snowflake does not show the {what} of {name}."))
}

fn change_tracking(
    context: &CheckContext<'_>,
    name: &ObjectName,
    object: &Object,
    kind: &str,
) -> Observed<CheckResult> {
    if object.settings.clone()?.has_change_tracking.ok_or_else(|| not_shown("change tracking", name))? {
        return Ok(CheckResult::Pass(format!("Change tracking is on for {name}.")));
    }
    if matches!(object.kind, ObjectKind::Dynamic(_)) {
        return Ok(CheckResult::fail(
            format!(
                "Change tracking is off for {name}. Consumers' streams need it, and a dynamic table has it by refreshing incrementally."
            ),
            format!("SHOW DYNAMIC TABLES LIKE {} IN SCHEMA {};", literal(&name.name), name.place()),
        ));
    }
    let effect = match context.routes[name].iter().all(|route| route.is_upstream) {
        true => "Incremental refresh of the dynamic tables over it needs that, as may consumers' own pipelines",
        false => "Consumers' streams and dynamic tables need it, and they cannot turn it on",
    };
    Ok(CheckResult::fail(
        format!("Change tracking is off for {name}. {effect}."),
        format!("ALTER {kind} {name} SET CHANGE_TRACKING = TRUE;"),
    ))
}

fn retention(name: &ObjectName, object: &Object, kind: &str) -> Observed<CheckResult> {
    Ok(match object.settings.clone()?.retention_days.ok_or_else(|| not_shown("retention", name))? {
        0 => CheckResult::fail(
            format!("{name} has a retention of zero days, so a consumer's stream on it goes stale at once."),
            format!("ALTER {kind} {name} SET DATA_RETENTION_TIME_IN_DAYS = 1;"),
        ),
        days => CheckResult::Pass(format!("{name} keeps {} of changes.", counted(days, "day"))),
    })
}

fn boundary(context: &CheckContext<'_>, name: &ObjectName) -> Observed<CheckResult> {
    let behind = context.inventory.behind(name).into_iter().filter(|(_, is_upstream)| !is_upstream);
    let behind = behind.filter_map(|(name, _)| context.inventory.objects.get_key_value(name)).collect_vec();
    let dynamic =
        behind.iter().filter(|(_, object)| matches!(object.kind, ObjectKind::Dynamic(_))).map(|(name, _)| name.short());
    let dynamic = format::list(dynamic, 3);
    if dynamic.is_empty() {
        for (_, object) in behind {
            object.reads.as_ref().map_err(Gap::clone)?;
            if object.kind == ObjectKind::Hidden {
                object.settings.clone()?;
            }
        }
        return Ok(CheckResult::Pass(format!("{name} depends on no dynamic table.")));
    }
    let theirs = ObjectName { database: "YOUR_DATABASE".to_owned(), ..name.clone() };
    let sql = format!(
        "CREATE DYNAMIC TABLE YOUR_TABLE TARGET_LAG = '1 hour' WAREHOUSE = YOUR_WAREHOUSE AS SELECT * FROM DYNAMIC_TABLE_REFRESH_BOUNDARY({theirs});"
    );
    Ok(CheckResult::Fail {
        evidence: format!(
            "{name} depends on a dynamic table ({dynamic}), so a consumer's dynamic table over it needs DYNAMIC_TABLE_REFRESH_BOUNDARY()."
        ),
        message: Some(format!(
            "Our view {} is built on dynamic tables. If you build a dynamic table on it, Snowflake needs the view wrapped, like this: \
             FROM DYNAMIC_TABLE_REFRESH_BOUNDARY({theirs}). Ordinary queries need no change.",
            name.short()
        )),
        sql,
    })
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
fn replaced(context: &CheckContext<'_>, name: &ObjectName, object: &Object) -> Observed<CheckResult> {
    let created_at = object.settings.clone()?.created_at.ok_or_else(|| not_shown("creation time", name))?;
    if context.inventory.at - created_at > REPORTED_FOR {
        return Ok(CheckResult::Pass(format!("{name} has stood since {}.", instant(created_at))));
    }
    // Access history may count its days in another time zone.
    let before = Window::ending(shifted(created_at.date_naive(), -2), 28);
    let mut reads = context.routes[name]
        .iter()
        .flat_map(|route| context.readers.of_object(&route.listing.global_name, &name.short()));
    let was_there = context.inventory.memory.views.get(name).is_some_and(|first| *first < created_at)
        || reads.any(|(_, days)| days.first <= before.last);
    if !was_there {
        return match context.usage.data_window.as_ref().is_some_and(|usage| usage.unread(before) == 0) {
            true => Ok(CheckResult::Pass(format!(
                "{name} was created on {}, and nobody was seen to read it before.",
                instant(created_at)
            ))),
            false => Err(Gap::new(format!(
                "{name} was created on {}. Too little history shows whether it replaced another.",
                instant(created_at)
            ))),
        };
    }
    Ok(CheckResult::Fail {
        evidence: format!(
            "{name} was replaced on {}, which breaks consumers' streams on it. CREATE OR ALTER VIEW would not have.",
            instant(created_at)
        ),
        sql: format!("SHOW VIEWS LIKE {} IN SCHEMA {};", literal(&name.name), name.place()),
        message: Some(format!(
            "We replaced our view {} on {}. A stream that you made on it before then has gone stale: please create it again, and reload what changed since.",
            name.short(),
            instant(created_at)
        )),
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
