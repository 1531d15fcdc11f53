//! The dynamic tables behind a share: suspended, failing, late, or refreshing in full.

use chrono::TimeDelta;

use super::context::CheckContext;
use super::draft::{CheckResult, Checked, Draft};
use super::evidence::{CheckEvidence, ObjectEvidence, Property};
use crate::domain::{Check, ObjectName, literal, quoted};
use crate::facts::inventory::{DynamicTable, Inventory, ObjectKind};

/// Snowflake aims at a target lag, and may pass it by a little: this, or a tenth if that is more.
const LEAST_GRACE: TimeDelta = TimeDelta::minutes(5);

/// A DOWNSTREAM table that nothing reads never refreshes. By this age, that is the likely reason.
const UNASKED_FOR: TimeDelta = TimeDelta::days(2);

pub(super) fn check(context: &CheckContext<'_>) -> Vec<Draft> {
    let mut drafts = Vec::new();
    for (name, object) in context.objects() {
        let ObjectKind::Dynamic(seen) = &object.kind else { continue };
        let table = (**seen)
            .as_ref()
            .map(|table| DynamicTableCheck { name, table, inventory: context.inventory })
            .map_err(CheckResult::from);
        let checks = [Check::TableSuspended, Check::TableFailing, Check::TableLag, Check::FullRefresh];
        for (check, judge) in checks.into_iter().zip([
            DynamicTableCheck::suspended,
            DynamicTableCheck::failing,
            DynamicTableCheck::late,
            DynamicTableCheck::in_full,
        ]) {
            drafts.push(context.about(check, name, CheckResult::of(table.clone().and_then(judge))));
        }
    }
    drafts
}

/// Its own target, or for DOWNSTREAM the tightest of the tables that read it.
pub(super) fn target_lag(inventory: &Inventory, name: &ObjectName) -> Option<TimeDelta> {
    let written = |name: &ObjectName| match &inventory.objects.get(name)?.kind {
        ObjectKind::Dynamic(table) => (**table).as_ref().ok()?.target_lag.as_deref(),
        _ => None,
    };
    let parsed =
        |text: &str| TimeDelta::from_std(humantime::parse_duration(&text.to_lowercase().replace(' ', "")).ok()?).ok();
    match written(name)? {
        "DOWNSTREAM" => {
            let timed = inventory.objects.keys().filter_map(|other| Some((other, parsed(written(other)?)?)));
            timed.filter(|(other, _)| inventory.behind(other).contains_key(name)).map(|(_, lag)| lag).min()
        }
        text => parsed(text),
    }
}

#[derive(Clone, Copy)]
struct DynamicTableCheck<'a> {
    name: &'a ObjectName,
    table: &'a DynamicTable,
    inventory: &'a Inventory,
}

impl DynamicTableCheck<'_> {
    fn seen(self, evidence: ObjectEvidence) -> CheckEvidence {
        CheckEvidence::Object(self.name.clone(), evidence)
    }

    fn lacks(self, property: Property) -> CheckResult {
        let grant = Inventory::object_grant(&self.inventory.role, self.name, "MONITOR ON DYNAMIC TABLE");
        CheckResult::unchecked(self.seen(ObjectEvidence::NotShown(property))).needs(grant)
    }

    fn history(self) -> String {
        format!(
            "SELECT state, state_message, data_timestamp FROM TABLE({}.INFORMATION_SCHEMA.DYNAMIC_TABLE_REFRESH_HISTORY(NAME => {})) \
             ORDER BY data_timestamp DESC;",
            quoted(&self.name.database),
            literal(&self.name.to_string())
        )
    }

    fn suspended(self) -> Checked {
        Ok(match self.table.state.as_deref().ok_or_else(|| self.lacks(Property::SchedulingState))? {
            "RUNNING" | "ACTIVE" => CheckResult::pass(self.seen(ObjectEvidence::Scheduled)),
            "SUSPENDED" => CheckResult::fail(
                self.seen(ObjectEvidence::Suspended { data_at: self.table.data_at }),
                format!("ALTER DYNAMIC TABLE {} RESUME;", self.name),
            ),
            other => CheckResult::unchecked(self.seen(ObjectEvidence::UnknownState(other.to_owned()))),
        })
    }

    fn failing(self) -> Checked {
        let (state, message) = self.table.last_refresh.clone()?;
        Ok(match state.as_str() {
            "SUCCEEDED" => CheckResult::pass(self.seen(ObjectEvidence::RefreshSucceeded)),
            "UPSTREAM_FAILED" => CheckResult::fail(self.seen(ObjectEvidence::UpstreamFailed(message)), self.history()),
            _ => CheckResult::fail(self.seen(ObjectEvidence::RefreshFailed(message)), self.history()),
        })
    }

    fn late(self) -> Checked {
        let name = self.name;
        let age = self.inventory.at - self.table.data_at.ok_or_else(|| self.lacks(Property::DataTimestamp))?;
        Ok(match target_lag(self.inventory, name) {
            Some(target) if age > target + LEAST_GRACE.max(target / 10) => CheckResult::fail(
                self.seen(ObjectEvidence::Lag { age, target }),
                format!("ALTER DYNAMIC TABLE {name} REFRESH;\n{}", self.history()),
            ),
            Some(target) => CheckResult::pass(self.seen(ObjectEvidence::Lag { age, target })),
            None if self.table.target_lag.as_deref() == Some("DOWNSTREAM") && age > UNASKED_FOR => CheckResult::fail(
                self.seen(ObjectEvidence::NeverAskedFor { age }),
                format!("ALTER DYNAMIC TABLE {name} SET TARGET_LAG = '1 hour';"),
            ),
            None => CheckResult::unchecked(self.seen(ObjectEvidence::NoTargetLag)),
        })
    }

    fn in_full(self) -> Checked {
        Ok(match self.table.mode.as_deref().ok_or_else(|| self.lacks(Property::RefreshMode))? {
            "FULL" => CheckResult::fail(self.seen(ObjectEvidence::FullRefresh), show_statement(self.name)),
            "INCREMENTAL" | "ADAPTIVE" | "CUSTOM_INCREMENTAL" => {
                CheckResult::pass(self.seen(ObjectEvidence::IncrementalRefresh))
            }
            other => CheckResult::unchecked(self.seen(ObjectEvidence::UnknownMode(other.to_owned()))),
        })
    }
}

/// It shows why a dynamic table refreshes as it does.
pub(super) fn show_statement(name: &ObjectName) -> String {
    format!("SHOW DYNAMIC TABLES LIKE {} IN SCHEMA {};", literal(&name.name), name.place())
}

#[cfg(test)]
mod tests {
    use super::Check;
    use crate::analysis::delivery::finding::CheckOutcome::{Fail, NotChecked, Pass};
    use crate::analysis::test_provider::{TestShare, ago};

    #[test]
    fn a_table_may_pass_its_lag_by_five_minutes_or_a_tenth() {
        let lag = |target: &str, age| {
            let mut share = TestShare::new();
            share.dynamic_table().target_lag = Some(target.to_owned());
            share.dynamic_table().data_at = Some(ago(age));
            share.worst(Check::TableLag)
        };
        assert_eq!([lag("10 MINUTES", 15), lag("10 MINUTES", 16)], [Pass, Fail]);
        assert_eq!([lag("2 hours", 132), lag("2 hours", 133)], [Pass, Fail]);
        assert_eq!([lag("DOWNSTREAM", 2880), lag("DOWNSTREAM", 2881)], [NotChecked, Fail]);
    }

    #[test]
    fn a_suspended_table_cuts_off_the_readers_of_the_view_over_it() {
        let mut share = TestShare::new();
        share.dynamic_table().state = Some("SUSPENDED".to_owned());
        assert_eq!(share.remedy(Check::TableSuspended), "ALTER DYNAMIC TABLE DB.PREP.D RESUME;");
        assert_eq!(Vec::from_iter(&share.findings(Check::TableSuspended)[0].cut_off), ["PUBLIC.AWS_US_EAST_1.AA1"]);
        share.dynamic_table().state = Some("NEW_STATE".to_owned());
        assert_eq!(share.worst(Check::TableSuspended), NotChecked);
    }
}
