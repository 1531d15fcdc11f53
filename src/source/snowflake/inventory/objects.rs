//! The shared objects and all that they read, asked for a schema at a time.

use std::collections::BTreeMap;

use super::client::{InventoryClient, with_name};
use crate::domain::{ObjectName, literal, quoted};
use crate::facts::inventory::{DynamicTable, Gap, Inventory, Object, ObjectKind, Observed, Settings};
use crate::snowflake::Row;
use crate::support::error::Result;
use crate::support::format;

pub(super) const DEPENDENCIES: &str = include_str!("../sql/dependencies.sql");
pub(super) const TABLES: &str = "SHOW TABLES IN SCHEMA {name} LIMIT 10000";
pub(super) const VIEWS: &str = "SHOW VIEWS IN SCHEMA {name} LIMIT 10000";
pub(super) const DYNAMIC_TABLES: &str = "SHOW DYNAMIC TABLES IN SCHEMA {name} LIMIT 10000";
pub(super) const REFRESHES: &str = include_str!("../sql/table_refreshes.sql");

const MONITOR: &str = "MONITOR ON DYNAMIC TABLE";

/// An object, and what Snowflake calls its kind.
type NameAndKind = (ObjectName, String);

/// What the role sees of one schema, by name.
struct ShownSchema {
    /// Each with whether it is dynamic.
    tables: Observed<BTreeMap<String, (Settings, bool)>>,
    /// Each with whether it is materialized.
    views: Observed<BTreeMap<String, (Settings, bool)>>,
    dynamic: Observed<BTreeMap<String, DynamicTable>>,
}

impl InventoryClient<'_> {
    pub(super) fn objects(&mut self, mut waiting: Vec<NameAndKind>) -> BTreeMap<ObjectName, Object> {
        let mut objects = BTreeMap::new();
        let mut databases = BTreeMap::new();
        let mut schemas = BTreeMap::new();
        while let Some((name, granted_as)) = waiting.pop() {
            if objects.contains_key(&name) {
                continue;
            }
            let edges = databases.entry(name.database.clone()).or_insert_with(|| self.dependencies(&name.database));
            let own = edges.as_ref().map(|edges| edges.get(&name)).map_err(Gap::clone);
            let domain = own.iter().flatten().next().map_or(granted_as, |(domain, _)| domain.clone());
            let (kind, settings) = match domain.as_str() {
                "TABLE" | "VIEW" | "SECURE VIEW" | "DYNAMIC TABLE" | "ICEBERG TABLE" => {
                    let schema = schemas.entry(name.place()).or_insert_with(|| self.schema(&name.place()));
                    self.identify(&name, &domain, schema)
                }
                _ => (ObjectKind::Other, Ok(Settings::default())),
            };
            let reads = match (&kind, own) {
                (ObjectKind::Table, _) | (ObjectKind::Other | ObjectKind::Hidden, Ok(None)) => Ok(Vec::new()),
                (_, Ok(Some((_, reads)))) => Ok(reads.clone()),
                (_, Ok(None)) => Err(Gap::new(format!(
                    "Snowflake lists nothing that {name} reads. Its list lags by up to three hours."
                ))),
                (_, Err(gap)) => Err(gap),
            };
            waiting.extend(reads.iter().flatten().cloned());
            let reads = reads.map(|reads| reads.into_iter().map(|(name, _)| name).collect());
            objects.insert(name, Object { kind, reads, settings });
        }
        objects
    }

    /// For each object of a database that reads others: its own kind, and those others.
    fn dependencies(&mut self, database: &str) -> Observed<BTreeMap<ObjectName, (String, Vec<NameAndKind>)>> {
        let grant = format!("GRANT DATABASE ROLE SNOWFLAKE.OBJECT_VIEWER TO ROLE {};", self.role);
        let named = |row: &Row<'_>, database: &str, side: &str| -> Result<NameAndKind> {
            let cell = |column: &str| row.text(&format!("{side}_{column}"));
            Ok((
                ObjectName::new(database, cell("SCHEMA")?, cell("OBJECT_NAME")?),
                cell("OBJECT_DOMAIN")?.to_uppercase().replace('_', " "),
            ))
        };
        let rows = self.ask("OBJECT_DEPENDENCIES", &grant, DEPENDENCIES, &[database.to_owned()], |row| {
            Ok((named(row, database, "REFERENCING")?, named(row, row.text("REFERENCED_DATABASE")?, "REFERENCED")?))
        })?;
        let mut edges = BTreeMap::new();
        for ((name, domain), read) in rows {
            edges.entry(name).or_insert_with(|| (domain, Vec::new())).1.push(read);
        }
        Ok(edges)
    }

    fn schema(&mut self, place: &str) -> ShownSchema {
        let subject = format!("schema {place}");
        let mut show = |template, flag| {
            let rows = self.show(&subject, "", &with_name(template, place), |row| {
                let settings = Settings {
                    created_at: row.instant("created_on")?,
                    has_change_tracking: row.flag("change_tracking"),
                    is_iceberg: row.flag("is_iceberg") == Some(true),
                    retention_days: row.optional("retention_time").and_then(|days| days.parse().ok()),
                };
                Ok((row.text("name")?.to_owned(), (settings, row.flag(flag) == Some(true))))
            });
            rows.map(BTreeMap::from_iter)
        };
        let tables = show(TABLES, "is_dynamic");
        let views = show(VIEWS, "is_materialized");
        let dynamic = self.show(&subject, "", &with_name(DYNAMIC_TABLES, place), |row| {
            let text = |column| row.optional(column).map(str::to_uppercase);
            let table = DynamicTable {
                state: text("scheduling_state"),
                target_lag: text("target_lag"),
                mode: text("refresh_mode"),
                data_at: row.instant("data_timestamp")?,
                last_refresh: Ok(Default::default()),
            };
            Ok((row.text("name")?.to_owned(), table))
        });
        ShownSchema { tables, views, dynamic: dynamic.map(BTreeMap::from_iter) }
    }

    fn identify(&mut self, name: &ObjectName, domain: &str, schema: &ShownSchema) -> (ObjectKind, Observed<Settings>) {
        let role = self.role.clone();
        let hidden = |privilege| {
            Gap::new(format!("The role cannot see {name}.")).needs(Inventory::object_grant(&role, name, privilege))
        };
        let table = |privilege| find(&schema.tables, name, hidden(privilege));
        let view = find(&schema.views, name, hidden("REFERENCES ON VIEW"));
        let dynamic = find(&schema.dynamic, name, hidden(MONITOR));

        if dynamic.is_ok() || domain == "DYNAMIC TABLE" || table(MONITOR).is_ok_and(|(_, is_dynamic)| is_dynamic) {
            let dynamic = dynamic.map(|table| DynamicTable { last_refresh: self.last_refresh(name), ..table });
            return (ObjectKind::Dynamic(Box::new(dynamic)), table(MONITOR).map(|(settings, _)| settings));
        }
        match (view, table("REFERENCES ON TABLE")) {
            (Ok((settings, is_materialized)), _) => {
                (if is_materialized { ObjectKind::Other } else { ObjectKind::View }, Ok(settings))
            }
            (_, Ok((settings, _))) => (ObjectKind::Table, Ok(settings)),
            (Err(gap), _) if domain.ends_with("VIEW") => (ObjectKind::View, Err(gap)),
            (_, Err(gap)) => (ObjectKind::Hidden, Err(gap)),
        }
    }

    fn last_refresh(&mut self, name: &ObjectName) -> Observed<(String, String)> {
        // Each name is filled into its own half, so that neither can be taken for the other's place.
        let (before, after) = REFRESHES.split_once("{database}").unwrap_or_default();
        let sql = format!("{before}{}{}", quoted(&name.database), with_name(after, &literal(&name.to_string())));
        let grant = Inventory::object_grant(&self.role, name, MONITOR);
        let mut rows = self.ask(&format!("the refreshes of {name}"), &grant, &sql, &[], |row| {
            Ok((row.text("STATE")?.to_owned(), format::one_line(row.text("STATE_MESSAGE")?, 300)))
        })?;
        rows.pop().ok_or_else(|| Gap::new(format!("The role sees no refresh of {name} in 7 days.")).needs(grant))
    }
}

/// Snowflake hides an object by denying its schema, or by leaving it out.
fn find<T: Clone>(shown: &Observed<BTreeMap<String, T>>, name: &ObjectName, hidden: Gap) -> Observed<T> {
    match shown {
        Ok(shown) => shown.get(&name.name).cloned().ok_or(hidden),
        Err(Gap { grant: Some(_), .. }) => Err(hidden),
        Err(failure) => Err(failure.clone()),
    }
}
