//! A small provider for the unit tests of cost and the delivery checks.
//!
//! Today is 16 March 2026. So the settled day is 13 March, and the 28 days begin on 14 February.

use std::collections::{BTreeMap, BTreeSet};

use chrono::{DateTime, TimeDelta, Utc};

use super::context::inputs::Inputs;
use super::delivery::finding::{CheckOutcome, Finding};
use super::parts::Analysis;
use super::snapshot::Snapshot;
use crate::config::Config;
use crate::domain::{Check, ObjectName, Region, View};
use crate::facts::inventory::{
    DynamicTable, Grant, Inventory, Listing, Memory, Object, ObjectKind, Refreshes, Settings, Share, Terms,
};
use crate::facts::test_history::{EAST, TestHistory, day};
use crate::roster::Roster;

pub(crate) const TODAY: &str = "2026-03-16";
pub(crate) const ALWAYS: &str = "2026-01-01..2026-03-16";
pub(crate) const HOME: &str = "AWS_US_WEST_2";
pub(crate) const PRICED: &str = "pricing = { credit = 3, transfer_per_tb = 20, storage_per_tb_month = 23 }\n";

pub(crate) fn inputs(config: &str) -> Inputs {
    Inputs { config: Config::parse(config, "".as_ref()).unwrap(), ..Inputs::default() }
}

/// From lines of comma-separated cells, the first of which names the columns.
pub(crate) fn roster(lines: &[&str]) -> Roster {
    Roster::of_lines(lines).unwrap()
}

/// The refresh view was read [`ALWAYS`].
pub(crate) fn refreshes() -> TestHistory {
    TestHistory::default().read(View::Refresh, ALWAYS)
}

pub(crate) fn snapshot(history: &TestHistory, config: &str) -> Snapshot {
    snapshot_on(history, config, TODAY)
}

pub(crate) fn snapshot_on(history: &TestHistory, config: &str, today: &str) -> Snapshot {
    Snapshot::of(&Analysis::new(history, &inputs(config), day(today))).unwrap()
}

/// So many minutes before the inventory was taken.
pub(crate) fn ago(minutes: i64) -> DateTime<Utc> {
    day(TODAY).and_hms_opt(9, 0, 0).unwrap().and_utc() - TimeDelta::minutes(minutes)
}

pub(crate) fn name(qualified: &str) -> ObjectName {
    ObjectName::parse(qualified).unwrap()
}

/// Listing L1 shares the view DB.PUB.V, over the dynamic table DB.PREP.D, over the table DB.RAW.T.
/// It is refreshed to the east every hour, where account AA1 reads it daily. All is well until a test breaks it.
pub(crate) struct TestShare {
    pub history: TestHistory,
    pub inventory: Inventory,
    pub roster: Option<Roster>,
}

impl TestShare {
    pub fn new() -> Self {
        let table = DynamicTable {
            state: Some("ACTIVE".to_owned()),
            target_lag: Some("10 MINUTES".to_owned()),
            mode: Some("INCREMENTAL".to_owned()),
            data_at: Some(ago(4)),
            last_refresh: Ok(("SUCCEEDED".to_owned(), String::new())),
        };
        let inventory = Inventory {
            day: day(TODAY),
            at: ago(0),
            role: "READER".to_owned(),
            home: Region::parse(HOME),
            listings: Ok(vec![listing()]),
            shares: [("S".to_owned(), Share { is_whole: true, ..Share::default() })].into(),
            objects: BTreeMap::from([
                (name("DB.PREP.D"), object(ObjectKind::Dynamic(Box::new(Ok(table))), &["DB.RAW.T"])),
                (name("DB.RAW.T"), object(ObjectKind::Table, &[])),
            ]),
            memory: Memory::default(),
        };
        let history = TestHistory::default().read(View::Access, "2025-11-01..2026-03-16");
        let mut share = Self { history: history.queried(EAST, "AA1", &["L1"], ALWAYS), inventory, roster: None };
        share.add_view("DB.PUB.V", "DB.PREP.D");
        share
    }

    pub fn add_view(&mut self, view: &str, reads: &str) {
        self.inventory.objects.insert(name(view), object(ObjectKind::View, &[reads]));
        self.share().grants.insert(name(view), Grant { since: None, grantee: "SHARE S".to_owned() });
    }

    pub fn share(&mut self) -> &mut Share {
        self.inventory.shares.get_mut("S").unwrap()
    }

    pub fn listing(&mut self) -> &mut Listing {
        &mut self.inventory.listings.as_mut().unwrap()[0]
    }

    pub fn settings(&mut self, object: &str) -> &mut Settings {
        self.inventory.objects.get_mut(&name(object)).unwrap().settings.as_mut().unwrap()
    }

    pub fn dynamic_table(&mut self) -> &mut DynamicTable {
        match &mut self.inventory.objects.get_mut(&name("DB.PREP.D")).unwrap().kind {
            ObjectKind::Dynamic(table) => (**table).as_mut().unwrap(),
            other => panic!("{other:?}"),
        }
    }

    pub fn inputs(&self) -> Inputs {
        Inputs {
            inventory: Some(self.inventory.clone()),
            roster: self.roster.clone().unwrap_or_default().into(),
            ..inputs("delivery.check = true")
        }
    }

    pub fn snapshot(&self) -> Snapshot {
        Snapshot::of(&Analysis::new(&self.history, &self.inputs(), day(TODAY))).unwrap()
    }

    /// Failures first.
    pub fn findings(&self, check: Check) -> Vec<Finding> {
        self.snapshot().delivery.findings.iter().filter(|finding| finding.check == check).cloned().collect()
    }

    pub fn worst(&self, check: Check) -> CheckOutcome {
        self.findings(check)[0].outcome
    }

    /// The remedy of the check's first failure.
    pub fn remedy(&self, check: Check) -> String {
        let finding = self.findings(check).remove(0);
        assert_eq!(finding.outcome, CheckOutcome::Fail, "{:?}", finding.evidence);
        finding.sql.unwrap()
    }
}

fn object(kind: ObjectKind, reads: &[&str]) -> Object {
    let created_at = Some(ago(400 * 1440));
    let settings = Settings { created_at, has_change_tracking: Some(true), retention_days: Some(1), is_iceberg: false };
    Object { kind, reads: Ok(reads.iter().map(|read| name(read)).collect()), settings: Ok(settings) }
}

fn listing() -> Listing {
    Listing {
        global_name: "L1".to_owned(),
        name: "INSIGHTS".to_owned(),
        title: "Insights".to_owned(),
        is_draft: false,
        is_organizational: false,
        terms: Ok(Terms {
            share: Some("S".to_owned()),
            targets: BTreeSet::from(["ACME.MAIN".to_owned()]),
            schedule: Some("60 MINUTE".to_owned()),
            is_fulfilled: true,
            ..Terms::default()
        }),
        refreshes: Ok(vec![Refreshes {
            region: Region::parse(EAST),
            is_own: true,
            first_started_at: Some(ago(14 * 1440)),
            completed_at: Some(ago(20)),
            data_at: Some(ago(26)),
            failure: None,
        }]),
    }
}
