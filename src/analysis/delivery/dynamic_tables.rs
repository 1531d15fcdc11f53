//! The dynamic tables behind a share: suspended, failing, late, or refreshing in full.

use chrono::TimeDelta;

use super::context::CheckContext;
use super::finding::{CheckResult, Draft};
use crate::domain::{Check, ObjectName, literal, quoted};
use crate::facts::inventory::{DynamicTable, Gap, Inventory, ObjectKind, Observed};
use crate::support::format::{duration, instant};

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
            .map_err(Gap::clone);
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
    fn lacks(self, what: &str) -> Gap {
        let grant = Inventory::object_grant(&self.inventory.role, self.name, "MONITOR ON DYNAMIC TABLE");
        Gap::new(format!("Snowflake does not show the {what} of {}.", self.name)).needs(grant)
    }

    fn history(self) -> String {
        format!(
            "SELECT state, state_message, data_timestamp FROM TABLE({}.INFORMATION_SCHEMA.DYNAMIC_TABLE_REFRESH_HISTORY(NAME => {})) \
             ORDER BY data_timestamp DESC;",
            quoted(&self.name.database),
            literal(&self.name.to_string())
        )
    }

    fn suspended(self) -> Observed<CheckResult> {
        let name = self.name;
        match self.table.state.as_deref().ok_or_else(|| self.lacks("scheduling state"))? {
            "RUNNING" | "ACTIVE" => Ok(CheckResult::Pass(format!("{name} is scheduled."))),
            "SUSPENDED" => {
                let since = self.table.data_at.map(|at| format!(", with data of {}", instant(at))).unwrap_or_default();
                Ok(CheckResult::fail(
                    format!("{name} is suspended{since}."),
                    format!("ALTER DYNAMIC TABLE {name} RESUME;"),
                ))
            }
            other => Err(Gap::new(format!("{name} has the scheduling state {other}, which sharepulse does not know."))),
        }
    }

    fn failing(self) -> Observed<CheckResult> {
        let (name, (state, message)) = (self.name, self.table.last_refresh.clone()?);
        let why = Some(message.trim_end_matches('.'))
            .filter(|why| !why.is_empty())
            .map(|why| format!(": {why}"))
            .unwrap_or_default();
        Ok(match state.as_str() {
            "SUCCEEDED" => CheckResult::Pass(format!("The last refresh of {name} succeeded.")),
            "UPSTREAM_FAILED" => CheckResult::fail(
                format!("{name} was not refreshed, as a table that it reads failed{why}."),
                self.history(),
            ),
            _ => CheckResult::fail(format!("The last refresh of {name} failed{why}."), self.history()),
        })
    }

    fn late(self) -> Observed<CheckResult> {
        let name = self.name;
        let age = self.inventory.at - self.table.data_at.ok_or_else(|| self.lacks("data timestamp"))?;
        let target = target_lag(self.inventory, name);
        if target.is_none() && self.table.target_lag.as_deref() == Some("DOWNSTREAM") && age > UNASKED_FOR {
            let evidence = format!(
                "The data of {name} is {} old. Its lag is DOWNSTREAM, and no dynamic table was seen to ask for it.",
                duration(age)
            );
            return Ok(CheckResult::fail(evidence, format!("ALTER DYNAMIC TABLE {name} SET TARGET_LAG = '1 hour';")));
        }
        let target = target.ok_or_else(|| {
            Gap::new(format!("{name} has no target lag of its own, and no table that was seen to read it has one."))
        })?;
        let evidence =
            format!("The data of {name} is {} old, against a target lag of {}.", duration(age), duration(target));
        Ok(match age > target + LEAST_GRACE.max(target / 10) {
            true => CheckResult::fail(evidence, format!("ALTER DYNAMIC TABLE {name} REFRESH;\n{}", self.history())),
            false => CheckResult::Pass(evidence),
        })
    }

    fn in_full(self) -> Observed<CheckResult> {
        let name = self.name;
        match self.table.mode.as_deref().ok_or_else(|| self.lacks("refresh mode"))? {
            "FULL" => Ok(CheckResult::fail(
                format!(
                    "{name} refreshes in FULL mode. Incremental refresh is usually cheaper; its refresh_mode_reason says what prevents it."
                ),
                format!("SHOW DYNAMIC TABLES LIKE {} IN SCHEMA {};", literal(&name.name), name.place()),
            )),
            "INCREMENTAL" | "ADAPTIVE" | "CUSTOM_INCREMENTAL" => {
                Ok(CheckResult::Pass(format!("{name} refreshes incrementally.")))
            }
            other => {
                Err(Gap::new(format!("{name} has the refresh mode {other}, which does not say how it refreshes.")))
            }
        }
    }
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
