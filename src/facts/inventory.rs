//! What stands behind the listings, as one inventory saw it: shares, their objects, and what those read.
//!
//! Snowflake answers a role that may not see something with silence as often as with an error. So
//! each part is either seen or a [`Gap`], and never merely missing. The store keeps this as JSON, so
//! a field may be added only with a default. It holds no comment and no definition.

use std::collections::{BTreeMap, BTreeSet};

use chrono::{DateTime, NaiveDate, Utc};
use serde::{Deserialize, Serialize};

use crate::domain::{ObjectName, RefreshSchedule, Region, UNKNOWN, literal, quoted};

pub type Observed<T> = Result<T, Gap>;

/// Why something was not seen.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Gap {
    pub why: String,
    /// The SQL that would let the role see it, if a privilege may be what is missing.
    pub grant: Option<String>,
}

impl Gap {
    pub fn new(why: impl Into<String>) -> Self {
        Self { why: why.into(), grant: None }
    }

    #[must_use]
    pub fn needs(self, grant: String) -> Self {
        Self { grant: Some(grant), ..self }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Inventory {
    /// The date of the collection.
    pub day: NaiveDate,
    /// By Snowflake's clock.
    pub at: DateTime<Utc>,
    /// As SQL.
    pub role: String,
    pub home: Region,
    pub listings: Observed<Vec<Listing>>,
    pub shares: BTreeMap<String, Share>,
    /// All that the shares hold, and all that those read.
    pub objects: BTreeMap<ObjectName, Object>,
    pub memory: Memory,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Listing {
    pub global_name: String,
    /// What SQL calls it.
    pub name: String,
    pub title: String,
    pub is_draft: bool,
    pub is_organizational: bool,
    pub terms: Observed<Terms>,
    pub refreshes: Observed<Vec<Refreshes>>,
}

/// What DESCRIBE LISTING adds.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Terms {
    /// `None` for an application.
    pub share: Option<String>,
    /// In upper case: `ORGANIZATION.ACCOUNT`, `ORGANIZATION.*` for all of one, or an account's locator or name alone.
    pub targets: BTreeSet<String>,
    /// Whether it is offered to whole regions, and not to named accounts.
    pub is_public: bool,
    /// Where it is available. Empty if it names none, or all.
    pub regions: BTreeSet<Region>,
    pub schedule: Option<String>,
    /// Whether auto-fulfillment is set up, with a schedule or without.
    pub is_fulfilled: bool,
    /// Whether its manifest names targets as `external_targets`, as ALTER LISTING then must.
    #[serde(default)]
    pub has_v2_manifest: bool,
    /// Whether it is offered to readers outside Snowflake. It is not known whether access history has their reads.
    #[serde(default)]
    pub has_external_readers: bool,
    /// Whether its manifest has a target in a form that we cannot read.
    #[serde(default)]
    pub has_unknown_targets: bool,
    /// The groups other than PUBLIC for which its refreshes were asked, each with whether they were seen.
    #[serde(default)]
    pub region_groups: BTreeMap<String, Observed<()>>,
}

/// The region's group, if it is a government or VPS one.
pub(crate) fn private_group(region: &Region) -> Option<&str> {
    region.name().split_once('.').map(|(group, _)| group)
}

/// One region's refreshes of the last 14 days.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Refreshes {
    pub region: Region,
    /// False if Snowflake put them under another listing on the same database.
    pub is_own: bool,
    pub first_started_at: Option<DateTime<Utc>>,
    pub completed_at: Option<DateTime<Utc>>,
    /// The moment that the last completed refresh copied.
    pub data_at: Option<DateTime<Utc>>,
    pub failure: Option<(DateTime<Utc>, String)>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Share {
    pub grants: BTreeMap<ObjectName, Grant>,
    /// With any of these, the share may hold more.
    pub gaps: Vec<Gap>,
    /// Whether every statement about it gave rows, if only of its database, so that what is absent has gone.
    pub is_whole: bool,
    /// Its semantic views, agents and objects of unknown kinds, each with its kind. They may need its tables
    /// without access history naming those.
    #[serde(default)]
    pub indirect_readers: BTreeSet<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Grant {
    pub since: Option<DateTime<Utc>>,
    /// `SHARE S` or `DATABASE ROLE D.R`.
    pub grantee: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Object {
    pub kind: ObjectKind,
    pub reads: Observed<BTreeSet<ObjectName>>,
    pub settings: Observed<Settings>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum ObjectKind {
    Table,
    View,
    Dynamic(Box<Observed<DynamicTable>>),
    /// A function, a stage, an external table or a materialized view. Only what it reads is checked.
    Other,
    /// The role cannot see it, and Snowflake's grants may call any of these a table.
    Hidden,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Settings {
    pub created_at: Option<DateTime<Utc>>,
    pub has_change_tracking: Option<bool>,
    pub retention_days: Option<u32>,
    pub is_iceberg: bool,
}

/// A field is empty where SHOW DYNAMIC TABLES left it so.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct DynamicTable {
    pub state: Option<String>,
    pub target_lag: Option<String>,
    pub mode: Option<String>,
    pub data_at: Option<DateTime<Utc>>,
    /// The state and the message of its last finished refresh.
    pub last_refresh: Observed<(String, String)>,
}

/// What earlier inventories saw, and a later one may not.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Memory {
    /// For each listing: when it was last seen, its title and its SQL name.
    pub names: BTreeMap<String, (NaiveDate, String, String)>,
    /// When the first view that we saw under each name was created.
    pub views: BTreeMap<ObjectName, DateTime<Utc>>,
    /// When each share was last seen to hold each object, and to what that was granted.
    pub shared: BTreeMap<String, BTreeMap<ObjectName, (DateTime<Utc>, String)>>,
    /// The listings whose refreshes the role has been seen to see.
    pub refreshed: BTreeSet<String>,
    /// What GRANT calls each table that is no ordinary one.
    #[serde(default)]
    pub table_kinds: BTreeMap<ObjectName, String>,
}

impl Inventory {
    /// Those that can have consumers. Unpublishing a listing takes it from nobody who has it.
    pub fn live_listings(&self) -> impl Iterator<Item = &Listing> {
        self.listings.iter().flatten().filter(|listing| !listing.is_draft)
    }

    /// Of the listings that were `queried` lately or that an inventory has shown since that day, those that this one did not.
    pub fn hidden_listings<'a>(
        &'a self,
        queried: impl Iterator<Item = &'a String>,
        since: NaiveDate,
    ) -> BTreeSet<&'a String> {
        let remembered = self.memory.names.iter().filter(|(_, (day, ..))| *day >= since).map(|(name, _)| name);
        let is_shown = |name: &String| self.listings.iter().flatten().any(|listing| listing.global_name == *name);
        queried.chain(remembered).filter(|name| *name != UNKNOWN && !is_shown(name)).collect()
    }

    pub fn share_of(&self, listing: &Listing) -> Option<(&String, &Share)> {
        self.shares.get_key_value(listing.terms.as_ref().ok()?.share.as_ref()?)
    }

    /// An object and all that it reads, each with whether every way to it leads through a dynamic table.
    pub fn behind<'a>(&'a self, root: &'a ObjectName) -> BTreeMap<&'a ObjectName, bool> {
        let mut found = BTreeMap::new();
        let mut waiting = vec![(root, false)];
        while let Some((name, is_upstream)) = waiting.pop() {
            if found.get(name).is_none_or(|&was_upstream: &bool| was_upstream && !is_upstream) {
                found.insert(name, is_upstream);
                let Some(object) = self.objects.get(name) else { continue };
                let is_upstream = is_upstream || matches!(object.kind, ObjectKind::Dynamic(_));
                waiting.extend(object.reads.iter().flatten().map(|read| (read, is_upstream)));
            }
        }
        found
    }

    /// Adds what this inventory saw to what the last one remembered.
    #[must_use]
    pub fn after(mut self, earlier: Option<Self>) -> Self {
        self.memory = earlier.map(|earlier| earlier.memory).unwrap_or_default();
        for listing in self.listings.iter().flatten() {
            if listing.refreshes.as_ref().is_ok_and(|refreshes| !refreshes.is_empty()) {
                self.memory.refreshed.insert(listing.global_name.clone());
            }
            self.memory
                .names
                .insert(listing.global_name.clone(), (self.day, listing.title.clone(), listing.name.clone()));
        }
        for (name, object) in self.objects.iter().filter(|(_, object)| object.kind == ObjectKind::View) {
            if let Ok(Settings { created_at: Some(created_at), .. }) = object.settings {
                self.memory.views.entry(name.clone()).or_insert(created_at);
            }
        }
        let special = self.objects.iter().filter_map(|(name, object)| Some((name, object.kind_in_sql()?)));
        let special =
            special.filter(|(_, kind)| kind.contains(' ')).map(|(name, kind)| (name.clone(), kind.to_owned()));
        self.memory.table_kinds.extend(special);
        for (name, share) in &self.shares {
            self.memory
                .shared
                .entry(name.clone())
                .or_default()
                .extend(share.grants.iter().map(|(object, grant)| (object.clone(), (self.at, grant.grantee.clone()))));
        }
        self
    }

    /// The SQL that lets the role see a listing. Without a name, it is for a person to fill in.
    pub fn listing_grant(role: &str, name: Option<&str>) -> String {
        format!(
            "GRANT USAGE ON DATA EXCHANGE LISTING {} TO ROLE {role};",
            name.map_or_else(|| "YOUR_LISTING".to_owned(), quoted)
        )
    }

    /// The SQL that lets the role see an object's settings, and none of its rows.
    pub fn object_grant(role: &str, name: &ObjectName, privilege: &str) -> String {
        format!(
            "GRANT USAGE ON DATABASE {} TO ROLE {role};\nGRANT USAGE ON SCHEMA {} TO ROLE {role};\nGRANT {privilege} {name} TO ROLE {role};",
            quoted(&name.database),
            name.place()
        )
    }
}

impl Object {
    /// What GRANT calls it, for the kinds whose reads access history names.
    pub(crate) fn kind_in_sql(&self) -> Option<&'static str> {
        match self.kind {
            ObjectKind::Table if self.settings.as_ref().is_ok_and(|settings| settings.is_iceberg) => {
                Some("ICEBERG TABLE")
            }
            ObjectKind::Table | ObjectKind::Hidden => Some("TABLE"),
            ObjectKind::View => Some("VIEW"),
            ObjectKind::Dynamic(_) => Some("DYNAMIC TABLE"),
            ObjectKind::Other => None,
        }
    }
}

impl Listing {
    /// Whether it may have readers whom access history does not show.
    pub fn may_have_unseen_readers(&self) -> bool {
        self.terms.as_ref().is_ok_and(|terms| terms.has_external_readers || terms.has_unknown_targets)
    }

    /// The arguments of LISTING_REFRESH_HISTORY, which shows only the group PUBLIC unless it is given another.
    pub(crate) fn refresh_history_arguments(&self, group: Option<&str>) -> String {
        let group = group.map(|group| format!(", REGION_GROUP => {}", literal(group))).unwrap_or_default();
        format!("LISTING_NAME => {}{group}", literal(&quoted(&self.name)))
    }

    pub fn schedule(&self) -> Option<RefreshSchedule> {
        RefreshSchedule::parse(self.terms.as_ref().ok()?.schedule.as_ref()?)
    }
}
