//! The evidence on single objects, and on what a share holds.

use crate::analysis::{Doubt, ObjectEvidence, Property, RECENT_DAYS, ShareEvidence, TrackingNeed};
use crate::domain::ObjectName;
use crate::support::format::{counted, date, duration, instant, list};

pub(super) fn object(name: &ObjectName, evidence: &ObjectEvidence) -> String {
    use ObjectEvidence::*;
    match evidence {
        NotShown(what) => format!("Snowflake does not show the {} of {name}.", property(*what)),
        Scheduled => format!("{name} is scheduled."),
        Suspended { data_at: None } => format!("{name} is suspended."),
        Suspended { data_at: Some(at) } => format!("{name} is suspended, with data of {}.", instant(*at)),
        UnknownState(state) => format!("{name} has the scheduling state {state}, which sharepulse does not know."),
        RefreshSucceeded => format!("The last refresh of {name} succeeded."),
        UpstreamFailed(message) => {
            format!("{name} was not refreshed, as a table that it reads failed{}.", cause(message))
        }
        RefreshFailed(message) => format!("The last refresh of {name} failed{}.", cause(message)),
        Lag { age, target } => {
            format!("The data of {name} is {} old, against a target lag of {}.", duration(*age), duration(*target))
        }
        NeverAskedFor { age } => format!(
            "The data of {name} is {} old. Its lag is DOWNSTREAM, and no dynamic table was seen to ask for it.",
            duration(*age)
        ),
        NoTargetLag => format!("{name} has no target lag of its own, and no table that was seen to read it has one."),
        FullRefresh => format!(
            "{name} refreshes in FULL mode. Incremental refresh is usually cheaper; its refresh_mode_reason says what prevents it."
        ),
        IncrementalRefresh => format!("{name} refreshes incrementally."),
        UnknownMode(mode) => format!("{name} has the refresh mode {mode}, which does not say how it refreshes."),
        ChangeTrackingOn => format!("Change tracking is on for {name}."),
        ChangeTrackingOff(need) => format!("Change tracking is off for {name}. {}.", tracking_need(*need)),
        RetentionDays(0) => {
            format!("{name} has a retention of zero days, so a consumer's stream on it goes stale at once.")
        }
        RetentionDays(days) => format!("{name} keeps {} of changes.", counted(*days, "day")),
        DependsOn(tables) if tables.is_empty() => format!("{name} depends on no dynamic table."),
        DependsOn(tables) => format!(
            "{name} depends on a dynamic table ({}), so a consumer's dynamic table over it needs DYNAMIC_TABLE_REFRESH_BOUNDARY().",
            list(tables, 3)
        ),
        StandsSince(at) => format!("{name} has stood since {}.", instant(*at)),
        New(at) => format!("{name} was created on {}, and nobody was seen to read it before.", instant(*at)),
        NewOrReplaced(at) => {
            format!("{name} was created on {}. Too little history shows whether it replaced another.", instant(*at))
        }
        Replaced(at) => format!(
            "{name} was replaced on {}, which breaks consumers' streams on it. CREATE OR ALTER VIEW would not have.",
            instant(*at)
        ),
    }
}

pub(super) fn message(name: &ObjectName, evidence: &ObjectEvidence) -> Option<String> {
    match evidence {
        ObjectEvidence::DependsOn(_) => Some(format!(
            "Our view {} is built on dynamic tables. If you build a dynamic table on it, Snowflake needs the view wrapped, like this: \
             FROM DYNAMIC_TABLE_REFRESH_BOUNDARY({}). Ordinary queries need no change.",
            name.short(),
            name.at_the_consumer()
        )),
        ObjectEvidence::Replaced(at) => Some(format!(
            "We replaced our view {} on {}. A stream that you made on it before then has gone stale: \
             please create it again, and reload what changed since.",
            name.short(),
            instant(*at)
        )),
        _ => None,
    }
}

/// Snowflake's message after a colon, if there is one.
pub(super) fn cause(message: &str) -> String {
    match message.trim_end_matches('.') {
        "" => String::new(),
        message => format!(": {message}"),
    }
}

fn property(property: Property) -> &'static str {
    match property {
        Property::SchedulingState => "scheduling state",
        Property::DataTimestamp => "data timestamp",
        Property::RefreshMode => "refresh mode",
        Property::ChangeTracking => "change tracking",
        Property::Retention => "retention",
        Property::CreationTime => "creation time",
    }
}

fn tracking_need(need: TrackingNeed) -> &'static str {
    match need {
        TrackingNeed::Dynamic => "Consumers' streams need it, and a dynamic table has it by refreshing incrementally",
        TrackingNeed::Upstream => {
            "Incremental refresh of the dynamic tables over it needs that, as may consumers' own pipelines"
        }
        TrackingNeed::Shared => "Consumers' streams and dynamic tables need it, and they cannot turn it on",
    }
}

pub(super) fn share(evidence: &ShareEvidence) -> String {
    match evidence {
        ShareEvidence::NothingLeft { share } => format!("No object that is read was seen to leave share {share}."),
        ShareEvidence::Left { name, share, seen_at, readers } => format!(
            "{name} was in share {share} on {}, and is no longer. Replacing an object without COPY GRANTS does that. \
             {} read it lately. Grant it again unless that was meant.",
            instant(*seen_at),
            counted(*readers, "consumer")
        ),
        ShareEvidence::ReadButNotShared { object, listing, share, last_read } => format!(
            "{object} was read through listing {listing} until {}, and is not in share {share}. \
             It may have been removed before the checks first ran.",
            date(*last_read)
        ),
        ShareEvidence::Read { object, last_read } => format!("{object} was last read on {}.", date(*last_read)),
        ShareEvidence::Unused { object, product } => {
            format!(
                "Nobody was seen to read {object} in {product} in {RECENT_DAYS} days. If anyone did before, the page Objects shows who."
            )
        }
        ShareEvidence::MayBeUsed { object, doubt: why } => format!("No read of {object} was seen, but {}.", doubt(why)),
    }
}

fn doubt(doubt: &Doubt) -> String {
    match doubt {
        Doubt::ReadersOutsideSnowflake(listing) => {
            format!("listing {listing} may have readers outside Snowflake, whose reads may not show")
        }
        Doubt::IndirectReader { reader, share } => format!("the {reader} in share {share} may need it"),
        Doubt::HiddenPartOfShare(share) => format!("a part of share {share} that the role cannot see may need it"),
        Doubt::UsageNeverRead => "usage was never read".to_owned(),
        Doubt::UnreadDays(days) => format!("{days} of the last {RECENT_DAYS} days were never read"),
        Doubt::GrantedLately => format!("it was granted less than {RECENT_DAYS} days ago"),
        Doubt::QueriesNameNoObjects => "on many days the queries on its listing name no objects".to_owned(),
        Doubt::HiddenListing => "a listing that the role cannot see may hold it too".to_owned(),
        Doubt::DynamicTablesNeverNamed => "access history has not been seen to name any dynamic table".to_owned(),
    }
}
