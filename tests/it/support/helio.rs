//! Helio's estate on the stand-in, in good order, for a test to break.
//!
//! Three private listings share V_CUSTOMER_EVENTS. At home it reads a table; in the east and the centre it
//! reads DT_EVENTS, which reads DT_CLEAN, which reads a table. FLEET is organizational.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::*;

/// Snowflake's clock: 09:00 UTC on the day of `AS_OF`.
const NOW: i64 = 1_773_651_600;
pub const YEAR: i64 = 365 * 1440;
pub const TOKEN: &str = "observe-token-s3cret";

/// Name, global name, region, and its customers' locators.
const LISTINGS: [(&str, &str, &str, &[&str]); 4] = [
    ("HOME", "GZA1", "AWS_US_WEST_2", &["HH1"]),
    ("EAST", "GZB2", "AWS_US_EAST_1", &["EE1", "EE2"]),
    ("CENTRAL", "GZC3", "GCP_US_CENTRAL1", &["CC1"]),
    ("FLEET", "GZF5", "AWS_US_WEST_2", &["TEAM"]),
];

/// A timestamp so many minutes ago, as the protocol writes it.
pub fn ago(minutes: i64) -> String {
    format!("{}.000000000", NOW - 60 * minutes)
}

pub struct Helio {
    pub standin: Standin,
    pub sandbox: Sandbox,
    /// The rows that answer each SHOW and DESCRIBE.
    pub shown: BTreeMap<String, Vec<Value>>,
    /// A name and a kind, then those of what it reads.
    pub dependencies: Vec<[String; 4]>,
    /// A table, minutes ago, a state and a message.
    pub table_refreshes: Vec<(String, i64, &'static str, &'static str)>,
    /// The listing asked for, the one named, a region, minutes ago and the last phase.
    pub listing_refreshes: Vec<(&'static str, &'static str, &'static str, i64, &'static str)>,
    pub denied: Vec<&'static str>,
}

impl Helio {
    /// Each account has read its view daily since October, but EE2, which stopped on 28 February.
    pub fn new(config: &str) -> Self {
        let standin = Standin::new();
        let sandbox = standin.sandbox(&format!("[roster]\nfile = 'roster.csv'\n{config}\n[delivery]\ncheck = true\n"));
        let (shown, dependencies, table_refreshes, listing_refreshes, denied) = Default::default();
        let mut helio = Self { standin, sandbox, shown, dependencies, table_refreshes, listing_refreshes, denied };
        let mut queries = Vec::new();
        for (name, global, region, locators) in LISTINGS {
            helio.list(name, global, region, locators);
            let objects = json!([{ "objectName": format!("{name}.PUBLISH.V_CUSTOMER_EVENTS"), "columns": [{ "columnName": "ID" }] }]);
            for locator in locators {
                let days = days("2025-10-01", if *locator == "EE2" { "2026-02-28" } else { "2026-03-14" });
                let objects = objects.to_string().replace("ID", if *locator == "EE2" { "DEVICE" } else { "ID" });
                queries.extend(days.map(|day| {
                    [
                        &day.to_string(),
                        &day.to_string(),
                        region,
                        global,
                        locator,
                        &format!("ORG{locator}"),
                        "MAIN",
                        &objects,
                    ]
                    .map(str::to_owned)
                    .to_vec()
                }));
            }
        }
        let header = "QUERY_TOKEN,QUERY_DATE,SNOWFLAKE_REGION,LISTING_GLOBAL_NAME,CONSUMER_ACCOUNT_LOCATOR,CONSUMER_ACCOUNT_ORGANIZATION,CONSUMER_ACCOUNT_NAME,SHARE_OBJECTS_ACCESSED";
        helio.standin.load(ACCESS, &csv_of(header, queries));
        helio.entitle("home,HH1,AWS_US_WEST_2,true\neast1,EE1,AWS_US_EAST_1,true\neast2,EE2,AWS_US_EAST_1,true\ncentral,CC1,GCP_US_CENTRAL1,true");
        helio
    }

    pub fn entitle(&self, rows: &str) {
        self.sandbox.write("roster.csv", format!("CUSTOMER_ID,CONSUMER_ACCOUNT,CONSUMER_REGION,IS_ACTIVE\n{rows}\n"));
    }

    fn list(&mut self, name: &'static str, global: &str, region: &'static str, locators: &[&str]) {
        let (is_internal, is_remote) = (name == "FLEET", region != "AWS_US_WEST_2");
        let targets = locators
            .iter()
            .filter(|_| !is_internal)
            .map(|locator| format!("ORG{locator}.MAIN"))
            .collect::<Vec<_>>()
            .join(",");
        let listing = json!({
            "global_name": global, "name": name, "title": if is_internal { "Fleet Intelligence" } else { "Product Insights" },
            "published_on": ago(YEAR), "state": "PUBLISHED", "comment": TOKEN, "regions": null, "target_accounts": targets,
            "is_application": "false", "is_targeted": "true", "distribution": if is_internal { "ORGANIZATION" } else { "EXTERNAL" },
        });
        let schedule = if is_remote {
            "auto_fulfillment:\n  refresh_schedule: 60 MINUTE\n  refresh_type: SUB_DATABASE\n"
        } else {
            ""
        };
        let mut described = listing.clone();
        described["share"] = json!(format!("{name}_SHARE"));
        described["refresh_schedule"] = Value::Null;
        described["manifest_yaml"] = json!(format!("title: T\ndescription: {TOKEN}\n{schedule}"));
        self.add("SHOW LISTINGS", listing);
        self.add(&format!("DESCRIBE LISTING {name}"), described);

        let view = format!("{name}.PUBLISH.V_CUSTOMER_EVENTS");
        for (kind, object) in [("DATABASE", name), ("SCHEMA", &format!("{name}.PUBLISH")), ("TABLE", &view)] {
            self.grant(&format!("SHARE {name}_SHARE"), kind, object);
        }
        self.create(
            "VIEWS",
            &view,
            json!({ "is_secure": "true", "is_materialized": "false", "change_tracking": "ON" }),
        );
        let mut chain = vec![(view, "VIEW")];
        for (table, lag) in [("DT_EVENTS", "10 minutes"), ("DT_CLEAN", "DOWNSTREAM")].into_iter().filter(|_| is_remote)
        {
            let table = format!("{name}.PREPARE.{table}");
            let columns = json!({ "target_lag": lag, "refresh_mode": "INCREMENTAL", "scheduling_state": if name == "EAST" { "RUNNING" } else { "ACTIVE" }, "data_timestamp": ago(7) });
            self.create("DYNAMIC TABLES", &table, columns);
            self.create("TABLES", &table, json!({ "retention_time": "1", "change_tracking": "ON", "is_dynamic": "Y" }));
            self.table_refreshes.extend([
                (table.clone(), 17, "FAILED", "since mended"),
                (table.clone(), 7, "SUCCEEDED", ""),
                (table.clone(), 0, "EXECUTING", ""),
            ]);
            chain.push((table, "DYNAMIC TABLE"));
        }
        chain.push((format!("{name}.RAW.EVENTS"), "TABLE"));
        self.create(
            "TABLES",
            &format!("{name}.RAW.EVENTS"),
            json!({ "retention_time": "1", "change_tracking": "on", "is_dynamic": "N" }),
        );
        self.dependencies
            .extend(chain.windows(2).map(|pair| [&pair[0].0, pair[0].1, &pair[1].0, pair[1].1].map(str::to_owned)));
        if is_remote {
            self.listing_refreshes.extend([(name, name, region, 90, "FAILED"), (name, name, region, 30, "COMPLETED")]);
        }
    }

    pub fn add(&mut self, statement: &str, row: Value) {
        self.shown.entry(statement.to_owned()).or_default().push(row);
    }

    pub fn grant(&mut self, grantee: &str, kind: &str, name: &str) {
        let row = json!({ "created_on": ago(YEAR), "privilege": "SELECT", "granted_on": kind, "name": name, "granted_to": "SHARE", "grantee_name": grantee, "grant_option": "false", "granted_by": "ACCOUNTADMIN" });
        self.add(&format!("SHOW GRANTS TO {grantee}"), row);
    }

    pub fn create(&mut self, kinds: &str, qualified: &str, mut row: Value) {
        let (place, name) = qualified.rsplit_once('.').unwrap();
        let (database, schema) = place.split_once('.').unwrap();
        let common = json!({ "created_on": ago(YEAR), "name": name, "database_name": database, "schema_name": schema, "comment": TOKEN });
        row.as_object_mut().unwrap().extend(common.as_object().unwrap().clone());
        self.add(&format!("SHOW {kinds} IN SCHEMA {place}"), row);
    }

    /// Changes one cell of what SHOW says of an object.
    pub fn set(&mut self, kinds: &str, qualified: &str, column: &str, value: impl Into<Value>) {
        let (place, name) = qualified.rsplit_once('.').unwrap();
        let rows = self.shown.get_mut(&format!("SHOW {kinds} IN SCHEMA {place}")).unwrap();
        rows.iter_mut().find(|row| row["name"] == name).unwrap()[column] = value.into();
    }

    pub fn described(&mut self, listing: &str) -> &mut Value {
        &mut self.shown.get_mut(&format!("DESCRIBE LISTING {listing}")).unwrap()[0]
    }

    /// Puts the estate on the stand-in as it now is.
    pub fn install(&self) {
        let standin = &self.standin;
        standin.reset();
        self.denied.iter().for_each(|pattern| standin.fault("denied", 999, pattern));
        standin.answer("^SHOW ", &["name"], json!([]));
        standin.answer("AS now", &["NOW", "TOTAL_ROWS"], json!([[ago(0), "1"]]));
        for (statement, rows) in self.shown.iter().filter(|(_, rows)| !rows.is_empty()) {
            let columns: Vec<&str> = rows[0].as_object().unwrap().keys().map(String::as_str).collect();
            let rows = rows.iter().map(|row| columns.iter().map(|column| row[column].clone()).collect::<Value>());
            standin.answer(&format!("^{}$", regex::escape(statement)), &columns, rows.collect());
        }

        let time = |minutes: i64| chrono::DateTime::from_timestamp(NOW - 60 * minutes, 0).unwrap().to_rfc3339();
        let sides = ["REFERENCING", "REFERENCED"]
            .map(|side| format!("{side}_DATABASE,{side}_SCHEMA,{side}_OBJECT_NAME,{side}_OBJECT_DOMAIN"));
        let edges = self.dependencies.iter().map(|edge| edge.iter().flat_map(|cell| cell.split('.')).collect());
        standin.load("OBJECT_DEPENDENCIES", &csv_of(&sides.join(","), edges));
        let refreshes = self.table_refreshes.iter().map(|(table, minutes, state, message)| {
            vec![table.clone(), time(*minutes), (*state).to_owned(), (*message).to_owned()]
        });
        standin.load(
            "DYNAMIC_TABLE_REFRESH_HISTORY",
            &csv_of("QUALIFIED_NAME,DATA_TIMESTAMP,STATE,STATE_MESSAGE", refreshes),
        );
        // A refresh takes five minutes, and only its first phase has the snapshot's time.
        let phases = self.listing_refreshes.iter().flat_map(|&(asked, name, region, minutes, last)| {
            let error =
                if last == "FAILED" { r#"{"errorCode": "003", "errorMessage": "Dangling reference"}"# } else { "" };
            let (group, region) = region.split_once('.').unwrap_or(("PUBLIC", region));
            let row = |cells: [&str; 5]| {
                [asked, name, &region.to_lowercase(), group, &format!("{name}{minutes}")]
                    .iter()
                    .chain(&cells)
                    .map(|cell| (*cell).to_owned())
                    .collect()
            };
            [
                row(["SECONDARY_DOWNLOADING_DATA", &time(minutes + 4), &time(minutes), &time(minutes + 5), ""]),
                row([last, &time(minutes), "", "", error]),
            ]
        });
        let header = "ASKED_FOR,LISTING_NAME,SNOWFLAKE_REGION,REGION_GROUP,JOB_UUID,PHASE_NAME,START_TIME,END_TIME,PRIMARY_SNAPSHOT_TIMESTAMP,ERROR";
        standin.load("LISTING_REFRESH_HISTORY", &csv_of(header, phases));
    }

    /// Collects, and gives the rows of `delivery-checks`.
    pub fn check(&self) -> Vec<Value> {
        self.install();
        self.sandbox.run(&["collect", "-v"]).ok().never_says(TOKEN);
        self.sandbox.table("delivery-checks")
    }
}
