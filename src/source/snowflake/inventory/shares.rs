//! What a share holds, directly or through database roles.

use std::collections::{BTreeMap, BTreeSet};

use chrono::{DateTime, Utc};
use itertools::Itertools;

use super::client::{InventoryClient, with_name};
use crate::domain::{ObjectName, name_parts, quoted};
use crate::facts::inventory::{Gap, Grant, Observed, Share};
use crate::snowflake::Row;
use crate::support::error::Result;

pub(super) const GRANTS: &str = "SHOW GRANTS TO SHARE {name}";
pub(super) const ROLE_GRANTS: &str = "SHOW GRANTS TO DATABASE ROLE {name}";
pub(super) const GRANTS_VIEW: &str = include_str!("../sql/share_grants.sql");
pub(super) const ROLE_GRANTS_VIEW: &str = include_str!("../sql/role_grants.sql");

/// Objects of these kinds are read by name, or run with their owner's rights. One of any other kind, such
/// as a semantic view or an agent, may read the share's tables with the consumer's rights.
const PLAIN_KINDS: [&str; 11] = [
    "TABLE",
    "VIEW",
    "SECURE VIEW",
    "DYNAMIC TABLE",
    "ICEBERG TABLE",
    "EXTERNAL TABLE",
    "MATERIALIZED VIEW",
    "FUNCTION",
    "PROCEDURE",
    "STAGE",
    "TAG",
];

enum Grantee {
    Share(String),
    DatabaseRole { database: String, name: String },
}

/// One grant, from SHOW or from the view.
struct Granted {
    /// Such as `DYNAMIC TABLE`.
    kind: String,
    /// The parts of the object's qualified name.
    parts: Vec<String>,
    since: Option<DateTime<Utc>>,
}

impl InventoryClient<'_> {
    /// The share, and what its grants call each object.
    pub(super) fn share(&mut self, name: &str) -> (Share, BTreeMap<ObjectName, String>) {
        let mut share = Share { is_whole: true, ..Share::default() };
        let mut kinds = BTreeMap::new();
        let mut roles = BTreeSet::new();
        let mut waiting = vec![Grantee::Share(name.to_owned())];
        while let Some(grantee) = waiting.pop() {
            let grants = self.grants_to(&grantee);
            share.is_whole &= grants.as_ref().is_ok_and(|grants| !grants.is_empty());
            let mut has_any = false;
            for Granted { kind, parts, since } in grants.iter().flatten() {
                match &parts[..] {
                    [database, .., name] if kind == "DATABASE ROLE" => {
                        let role = Grantee::DatabaseRole { database: database.clone(), name: name.clone() };
                        if roles.insert(role.in_sql()) {
                            waiting.push(role);
                        }
                    }
                    [database, schema, name] if kind != "SCHEMA" && kind != "DATABASE" => {
                        let name = if kind == "FUNCTION" { name.split('(').next().unwrap_or(name) } else { name };
                        let object = ObjectName::new(database, schema, name);
                        share.grants.insert(object.clone(), Grant { since: *since, grantee: grantee.in_sql() });
                        if !PLAIN_KINDS.contains(&kind.as_str()) {
                            share.indirect_readers.insert(format!("{} {object}", kind.to_lowercase()));
                        }
                        kinds.insert(object, kind.clone());
                    }
                    _ => continue,
                }
                has_any = true;
            }
            if let Err(gap) = grants {
                share.gaps.push(gap);
            } else if !has_any {
                let hidden = format!(
                    "The role sees no object in {}. Either it holds none, or they are hidden.",
                    grantee.subject()
                );
                share.gaps.push(Gap::new(hidden).needs(self.security_viewer()));
            }
        }
        (share, kinds)
    }

    /// SHOW is up to date, but answers only the owner, and fails on more than 10,000 grants. The view
    /// lags by up to three hours, and needs no power over the share.
    fn grants_to(&mut self, grantee: &Grantee) -> Observed<Vec<Granted>> {
        let subject = grantee.subject();
        let grant = self.security_viewer();
        let (show, view, values) = match grantee {
            Grantee::Share(name) => (with_name(GRANTS, &quoted(name)), GRANTS_VIEW, vec![name.clone()]),
            Grantee::DatabaseRole { database, name } => (
                with_name(ROLE_GRANTS, &format!("{}.{}", quoted(database), quoted(name))),
                ROLE_GRANTS_VIEW,
                vec![database.clone(), name.clone(), format!("{database}.{name}")],
            ),
        };
        let shown = self.ask(&subject, &grant, &show, &[], |row| Granted::of(row, name_parts(row.text("name")?)));
        if shown.as_ref().is_ok_and(|grants| !grants.is_empty()) {
            return shown;
        }
        self.ask(&subject, &grant, view, &values, |row| {
            let parts = ["OBJECT_DATABASE", "OBJECT_SCHEMA", "OBJECT_NAME"]
                .into_iter()
                .filter_map(|column| row.optional(column));
            Granted::of(row, parts.map(str::to_owned).collect_vec())
        })
    }

    fn security_viewer(&self) -> String {
        format!("GRANT DATABASE ROLE SNOWFLAKE.SECURITY_VIEWER TO ROLE {};", self.role)
    }
}

impl Granted {
    fn of(row: &Row<'_>, parts: Vec<String>) -> Result<Self> {
        Ok(Self {
            kind: row.text("granted_on")?.to_uppercase().replace('_', " "),
            parts,
            since: row.instant("created_on")?,
        })
    }
}

impl Grantee {
    fn kind_and_name(&self) -> (&'static str, String) {
        match self {
            Self::Share(name) => ("SHARE", quoted(name)),
            Self::DatabaseRole { database, name } => {
                ("DATABASE ROLE", format!("{}.{}", quoted(database), quoted(name)))
            }
        }
    }

    fn in_sql(&self) -> String {
        let (kind, name) = self.kind_and_name();
        format!("{kind} {name}")
    }

    fn subject(&self) -> String {
        let (kind, name) = self.kind_and_name();
        format!("the grants of {} {name}", kind.to_lowercase())
    }
}
