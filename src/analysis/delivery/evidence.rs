//! What each check saw, or why it saw nothing. `present::delivery` words it.

use chrono::{DateTime, NaiveDate, TimeDelta, Utc};

use crate::domain::{AccountId, Check, ObjectName, RefreshSchedule, Region};

#[derive(Clone, Debug)]
pub enum CheckEvidence {
    Object(ObjectName, ObjectEvidence),
    /// With the listing's name.
    Refresh(String, RefreshEvidence),
    Share(ShareEvidence),
    Targets(TargetEvidence),
    NotSeen(NotSeen),
}

/// On a dynamic table, a table or a view.
#[derive(Clone, Debug)]
pub enum ObjectEvidence {
    NotShown(Property),
    Scheduled,
    Suspended {
        data_at: Option<DateTime<Utc>>,
    },
    UnknownState(String),
    RefreshSucceeded,
    /// Each with Snowflake's message, which may be empty.
    UpstreamFailed(String),
    RefreshFailed(String),
    Lag {
        age: TimeDelta,
        target: TimeDelta,
    },
    /// Its lag is DOWNSTREAM, and nothing asks for it.
    NeverAskedFor {
        age: TimeDelta,
    },
    NoTargetLag,
    FullRefresh,
    IncrementalRefresh,
    UnknownMode(String),
    ChangeTrackingOn,
    ChangeTrackingOff(TrackingNeed),
    RetentionDays(u64),
    /// A view, with the dynamic tables behind it as `SCHEMA.NAME`.
    DependsOn(Vec<String>),
    /// Each of the rest has the view's creation time.
    StandsSince(DateTime<Utc>),
    New(DateTime<Utc>),
    NewOrReplaced(DateTime<Utc>),
    Replaced(DateTime<Utc>),
}

#[derive(Clone, Copy, Debug)]
pub enum Property {
    SchedulingState,
    DataTimestamp,
    RefreshMode,
    ChangeTracking,
    Retention,
    CreationTime,
}

/// Why an object needs change tracking.
#[derive(Clone, Copy, Debug)]
pub enum TrackingNeed {
    Dynamic,
    /// Only dynamic tables read it.
    Upstream,
    Shared,
}

#[derive(Clone, Debug)]
pub enum RefreshEvidence {
    /// It is no longer refreshed, and has no consumer in another region.
    NotNeeded,
    NeverRefreshed,
    RegionMayBeRemoved(Region),
    GroupNotRead(String),
    NoneToConsumers(Region),
    FirstIsRunning(Region),
    /// `last` is how long ago a refresh to the region last completed, if one has in 14 days.
    Failed {
        region: Region,
        at: DateTime<Utc>,
        message: String,
        last: Option<TimeDelta>,
    },
    NoSchedule {
        region: Region,
        last: Option<TimeDelta>,
    },
    Overdue {
        region: Region,
        schedule: RefreshSchedule,
        last: Option<TimeDelta>,
    },
    OnTime {
        region: Region,
        schedule: RefreshSchedule,
        last: Option<TimeDelta>,
    },
}

/// On what a share holds. An `object` is `SCHEMA.NAME`.
#[derive(Clone, Debug)]
pub enum ShareEvidence {
    NothingLeft { share: String },
    Left { name: ObjectName, share: String, seen_at: DateTime<Utc>, readers: usize },
    ReadButNotShared { object: String, listing: String, share: String, last_read: NaiveDate },
    Read { object: String, last_read: NaiveDate },
    Unused { object: String, product: String },
    MayBeUsed { object: String, doubt: Doubt },
}

/// Why an object whose reads were not seen may still be in use.
#[derive(Clone, Debug)]
pub enum Doubt {
    /// With the listing's name.
    ReadersOutsideSnowflake(String),
    IndirectReader {
        reader: String,
        share: String,
    },
    HiddenPartOfShare(String),
    UsageNeverRead,
    UnreadDays(u64),
    GrantedLately,
    QueriesNameNoObjects,
    HiddenListing,
    DynamicTablesNeverNamed,
}

/// On the roster against the listings' targets.
#[derive(Clone, Debug)]
pub enum TargetEvidence {
    NoRoster,
    /// So many accounts pass this check.
    Agree(Check, usize),
    /// Each of these three has a listing's name.
    HiddenListing(String),
    UnreadableTarget(String),
    OfferedToRegions(String),
    NotTargeted(NamedAccount),
    MayBeTargeted(Vec<String>),
    SeenElsewhere {
        entitled: AccountId,
        seen: NamedAccount,
    },
    NotInItsRegion {
        account: NamedAccount,
        listing: String,
    },
    RegionNotSeen(Vec<String>),
    NotEntitled {
        target: String,
        listings: Vec<String>,
        is_in_roster: bool,
    },
    MayBeEntitled(Vec<String>),
}

#[derive(Clone, Debug)]
pub struct NamedAccount {
    pub id: AccountId,
    /// `ORGANIZATION.ACCOUNT`.
    pub name: Option<String>,
}

#[derive(Clone, Debug)]
pub enum NotSeen {
    /// The cause that the inventory recorded.
    Recorded(String),
    NoInventory,
    OldInventory(NaiveDate),
    /// Each of the rest has a name.
    Provider(String),
    HiddenListing(String),
    ListingWithoutShare(String),
}
