//! The evidence on listings: their refreshes, their targets, and why they were not seen.

use chrono::TimeDelta;

use super::objects::cause;
use crate::analysis::{NamedAccount, NotSeen, RefreshEvidence, TargetEvidence};
use crate::domain::Check;
use crate::support::format::{counted, date, duration, instant, list};

const NAME_THEM: &str = "A column ACCOUNT_IDENTIFIER in the roster would settle it.";

pub(super) fn refresh(name: &str, evidence: &RefreshEvidence) -> String {
    use RefreshEvidence::*;
    match evidence {
        NotNeeded => format!("Listing {name} is no longer refreshed, and no other region has a consumer."),
        NeverRefreshed => format!(
            "Listing {name} has a schedule, and shows no refresh in 14 days. No other region may have asked for it."
        ),
        RegionMayBeRemoved(region) => format!(
            "Listing {name} is no longer refreshed to {}, where it has had no query in 28 days and shows no install. \
             The region may have been removed.",
            region.name()
        ),
        GroupNotRead(group) => format!("The refreshes of listing {name} to region group {group} were not read."),
        NoneToConsumers(region) => {
            format!("Listing {name} has consumers in {}, and shows no refresh there in 14 days.", region.name())
        }
        FirstIsRunning(region) => format!("The first refresh of listing {name} to {} is still running.", region.name()),
        Failed { region, at, message, last } => {
            format!(
                "The refresh of listing {name} to {} failed on {}{}. {}.",
                region.name(),
                instant(*at),
                cause(message),
                completed(*last)
            )
        }
        NoSchedule { region, last } => format!(
            "Listing {name} has no schedule that sharepulse can read, so it cannot be overdue in {}. {}.",
            region.name(),
            completed(*last)
        ),
        Overdue { region, schedule, last } => {
            format!(
                "The refresh of listing {name} to {} is overdue. {}, and it should run {schedule}.",
                region.name(),
                completed(*last)
            )
        }
        OnTime { region, schedule, last } => {
            format!("Listing {name} is refreshed to {} {schedule}. {}.", region.name(), completed(*last))
        }
    }
}

fn completed(ago: Option<TimeDelta>) -> String {
    match ago {
        Some(ago) => format!("The last to complete was {} ago", duration(ago)),
        None => "None has completed in 14 days".to_owned(),
    }
}

pub(super) fn targets(evidence: &TargetEvidence) -> String {
    use TargetEvidence::*;
    match evidence {
        NoRoster => "There is no roster to compare the targets with.".to_owned(),
        Agree(Check::NotTargeted, accounts) => format!("Entitled and targeted: {}.", counted(*accounts, "account")),
        Agree(Check::WrongRegion, accounts) => {
            format!("Seen where they are entitled: {}.", counted(*accounts, "account"))
        }
        Agree(_, accounts) => format!("Targeted and entitled: {}.", counted(*accounts, "account")),
        HiddenListing(name) => format!("The role cannot see listing {name}, so its targets are not known."),
        UnreadableTarget(name) => format!("Listing {name} has a target in a form that sharepulse cannot read."),
        OfferedToRegions(name) => {
            format!("Listing {name} is offered to whole regions, so an account need not be targeted.")
        }
        NotTargeted(account) => format!("Account {} is entitled, and no listing targets it.", named(account)),
        MayBeTargeted(accounts) => {
            format!("{} may be targeted under a name that has not been seen. {NAME_THEM}", list(accounts, 5))
        }
        SeenElsewhere { entitled, seen } => format!(
            "Account {} is entitled in {}, but {} was seen instead, and may be getting no rows. \
             Make sure that it is theirs before changing the row.",
            entitled.locator(),
            entitled.region().name(),
            named(seen)
        ),
        NotInItsRegion { account, listing } => {
            format!(
                "Account {} is targeted by listing {listing}, which is not available in its region.",
                named(account)
            )
        }
        RegionNotSeen(accounts) => format!("No query or install shows the region of {}.", list(accounts, 5)),
        NotEntitled { target, listings, is_in_roster } => {
            let why = if *is_in_roster {
                "its entitlement is inactive"
            } else {
                "it is linked to no customer. If it is a customer’s new account, link it, as the statement would cut them off"
            };
            format!("{target} is targeted by {}, and {why}.", list(listings, 3))
        }
        MayBeEntitled(targets) => {
            format!(
                "No customer is known for {}, which may be entitled all the same. Link it on the page Links if it has been seen. {NAME_THEM}",
                list(targets, 5)
            )
        }
    }
}

fn named(NamedAccount { id, name }: &NamedAccount) -> String {
    name.as_ref().map_or_else(|| id.to_string(), |name| format!("{id} ({name})"))
}

pub(super) fn not_seen(why: &NotSeen) -> String {
    match why {
        NotSeen::Recorded(cause) => cause.clone(),
        NotSeen::NoInventory => "No collection up to this day has run the checks.".to_owned(),
        NotSeen::OldInventory(day) => format!("The checks last ran on {}, which is too long ago to trust.", date(*day)),
        NotSeen::Provider(name) => format!("The listings of provider {name} were not seen."),
        NotSeen::HiddenListing(name) => {
            format!("Listing {name} was there lately, and the role cannot see it. It may have been dropped.")
        }
        NotSeen::ListingWithoutShare(name) => {
            format!("Listing {name} names no share. An application's objects are not followed.")
        }
    }
}
