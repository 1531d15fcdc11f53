//! Each region's listing refresh, and how fresh its data is from end to end.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use chrono::{DateTime, TimeDelta, Utc};

use super::context::CheckContext;
use super::draft::{CheckResult, Checked, Draft};
use super::dynamic_tables::target_lag;
use super::evidence::{CheckEvidence, RefreshEvidence};
use crate::domain::{AccountId, Check, Period, Region, literal, quoted};
use crate::facts::inventory::{Inventory, Listing, ObjectKind, Refreshes, private_group};

/// A refresh is overdue once it is late by one more interval, within these bounds.
const LEAST_GRACE: TimeDelta = TimeDelta::hours(1);
const MOST_GRACE: TimeDelta = TimeDelta::days(1);

/// How old one listing's data is in one region. Each figure is `None` if it was not seen.
#[derive(Clone, Debug, PartialEq)]
pub struct Freshness {
    pub product: String,
    /// Its global name.
    pub listing: String,
    pub region: String,
    /// The longest of the dynamic tables behind the share.
    pub target_lag_minutes: Option<u64>,
    pub refresh_interval_minutes: Option<u64>,
    /// That of the oldest of those tables' data.
    pub table_age_minutes: Option<u64>,
    /// That of what the region's last completed refresh copied.
    pub copy_age_minutes: Option<u64>,
}

impl Freshness {
    /// How old the data may be when all is well.
    pub fn expected_minutes(&self) -> Option<u64> {
        Some(self.target_lag_minutes? + self.refresh_interval_minutes?)
    }

    /// The data is at least this old.
    pub fn age_minutes(&self) -> Option<u64> {
        Some(self.table_age_minutes?.max(self.copy_age_minutes?))
    }
}

pub(super) fn check(context: &CheckContext<'_>) -> Vec<Draft> {
    let mut drafts = Vec::new();
    for listing in context.inventory.live_listings() {
        let draft = |result| Draft::new(Check::ListingRefresh, &listing.name, result).on([&listing.global_name]);
        if let Err(gap) = &listing.refreshes {
            drafts.push(draft(gap.into()));
            continue;
        }
        let mut copies = regions(context, listing);
        copies.remove(&context.inventory.home);
        if copies.is_empty() && listing.schedule().is_some() {
            drafts.push(draft(without_copies(listing)));
        }
        for (region, copy) in copies {
            let accounts = context.readers.of_listing(&listing.global_name);
            let accounts = accounts.filter(|&account| context.entities.accounts[account].id.region() == region);
            let result = match copy.may_be_removed {
                true => Err(CheckResult::unchecked(seen(listing, RefreshEvidence::RegionMayBeRemoved(region.clone())))),
                false => judge(context.inventory, listing, &region, copy.refreshes),
            };
            let draft = draft(CheckResult::of(result)).affecting(|| context.consumers(accounts));
            drafts.push(Draft { region: Some(region), ..draft });
        }
    }
    drafts
}

fn seen(listing: &Listing, evidence: RefreshEvidence) -> CheckEvidence {
    CheckEvidence::Refresh(listing.name.clone(), evidence)
}

fn without_copies(listing: &Listing) -> CheckResult {
    match listing.refreshes.iter().flatten().any(|refreshes| refreshes.is_own) {
        true => CheckResult::pass(seen(listing, RefreshEvidence::NotNeeded)),
        false => CheckResult::unchecked(seen(listing, RefreshEvidence::NeverRefreshed)),
    }
}

struct RegionalCopy<'a> {
    refreshes: Option<&'a Refreshes>,
    /// Whether its refreshes have stopped, and it is not known whether its earlier readers still have the listing.
    may_be_removed: bool,
}

/// Where the listing has consumers, and where it is still refreshed. A removed region stays in Snowflake's history for
/// 14 days, and is left out.
fn regions<'a>(context: &CheckContext<'_>, listing: &'a Listing) -> BTreeMap<Region, RegionalCopy<'a>> {
    let all = listing.refreshes.as_deref().unwrap_or_default();
    let usage = context.usage.data_window.as_ref();
    let (present, earlier) = consumer_regions(context, listing);
    let refreshed = all.iter().filter(|refreshes| refreshes.is_own).map(|refreshes| &refreshes.region);
    let copy = |region: &Region| {
        // A database is copied once to a region, so another listing's refresh of it is this one's too.
        let refreshes = all.iter().filter(|refreshes| refreshes.region == *region).max_by_key(|each| last_try(each));
        let tried_at = refreshes.and_then(|refreshes| last_try(refreshes).or(refreshes.first_started_at));
        let has_stopped = is_overdue(context.inventory, listing, tried_at) == Some(true);
        let may_be_removed = has_stopped && usage.is_some() && !present.contains(region);
        (!may_be_removed || earlier.contains(region))
            .then(|| (region.clone(), RegionalCopy { refreshes, may_be_removed }))
    };
    present.iter().chain(refreshed).filter_map(copy).collect()
}

/// The regions with an install or a query in the 28 days, and those with an earlier query. An account that has
/// since dropped the listing, or been offboarded without a later query, counts for neither.
fn consumer_regions(context: &CheckContext<'_>, listing: &Listing) -> (BTreeSet<Region>, BTreeSet<Region>) {
    let (name, installs) = (&listing.global_name, &context.readers.installs);
    let since = context.usage.data_window.as_ref().map(|usage| usage.window(Period::FourWeeks).first);
    let roster = &context.entities.inputs.roster;
    let is_offboarded = |id: &AccountId| roster.accounts.get(id).is_some_and(|row| !row.is_active);
    let holders = installs.holders(name).filter(|id| listing.schedule().is_some() && !is_offboarded(id));
    let (mut present, mut earlier) = (holders.map(AccountId::region).collect::<BTreeSet<_>>(), BTreeSet::new());
    for (&account, days) in context.readers.listings.get(name).into_iter().flatten() {
        let id = &context.entities.accounts[account].id;
        if installs.is_dropped_since(name, id, days.last) {
            continue;
        }
        if Some(days.last) >= since {
            present.insert(id.region());
        } else if !is_offboarded(id) {
            earlier.insert(id.region());
        }
    }
    present.retain(|region| !region.is_unknown());
    (present, earlier)
}

fn last_try(refreshes: &Refreshes) -> Option<DateTime<Utc>> {
    refreshes.completed_at.max(refreshes.failure.as_ref().map(|(at, _)| *at))
}

/// Whether the refresh after the one at `last` is overdue. `None` if the schedule cannot tell.
fn is_overdue(inventory: &Inventory, listing: &Listing, last: Option<DateTime<Utc>>) -> Option<bool> {
    let schedule = listing.schedule()?;
    let grace = schedule.interval(inventory.at)?.clamp(LEAST_GRACE, MOST_GRACE);
    Some(inventory.at > schedule.next_after(last?)? + grace)
}

fn judge(inventory: &Inventory, listing: &Listing, region: &Region, refreshes: Option<&Refreshes>) -> Checked {
    let group = private_group(region);
    let remedy = format!(
        "SELECT snowflake_region, phase_name, start_time, error FROM TABLE(SNOWFLAKE.INFORMATION_SCHEMA.LISTING_REFRESH_HISTORY({})) \
         ORDER BY start_time DESC;\nSELECT SYSTEM$TRIGGER_LISTING_REFRESH('LISTING', {});",
        listing.refresh_history_arguments(group),
        literal(&quoted(&listing.name))
    );
    let unchecked = |evidence| CheckResult::unchecked(seen(listing, evidence));
    let fail = |evidence| CheckResult::fail(seen(listing, evidence), remedy);
    let region = region.clone();
    let Some(refreshes) = refreshes else {
        if let (Some(group), Ok(terms)) = (group, &listing.terms) {
            terms
                .region_groups
                .get(group)
                .ok_or_else(|| unchecked(RefreshEvidence::GroupNotRead(group.to_owned())))?
                .as_ref()?;
        }
        let evidence = RefreshEvidence::NoneToConsumers(region);
        // An empty history proves nothing until the role has been seen to see it.
        return Ok(match inventory.memory.refreshed.contains(&listing.global_name) && listing.schedule().is_some() {
            true => fail(evidence),
            false => unchecked(evidence).needs(Inventory::listing_grant(&inventory.role, Some(&listing.name))),
        });
    };
    let last = refreshes.completed_at.map(|at| inventory.at - at);
    if let Some((at, message)) = refreshes.failure.clone().filter(|(at, _)| Some(*at) > refreshes.completed_at) {
        return Ok(fail(RefreshEvidence::Failed { region, at, message, last }));
    }
    listing.terms.as_ref()?;
    let is_overdue = is_overdue(inventory, listing, refreshes.completed_at.or(refreshes.first_started_at));
    Ok(match listing.schedule().zip(is_overdue) {
        None => unchecked(RefreshEvidence::NoSchedule { region, last }),
        Some((schedule, true)) => fail(RefreshEvidence::Overdue { region, schedule, last }),
        Some((schedule, false)) if last.is_some() => {
            CheckResult::pass(seen(listing, RefreshEvidence::OnTime { region, schedule, last }))
        }
        Some((_, false)) => unchecked(RefreshEvidence::FirstIsRunning(region)),
    })
}

pub(super) fn freshness(context: &CheckContext<'_>) -> Vec<Freshness> {
    let inventory = context.inventory;
    let minutes = |span: TimeDelta| u64::try_from(span.num_minutes()).unwrap_or(0);
    let age = |at: DateTime<Utc>| minutes(inventory.at - at);
    let mut rows = Vec::new();
    for listing in inventory.live_listings() {
        let tables = nearest_tables(inventory, listing);
        let greatest = |figure: &dyn Fn(&TableFreshness) -> Option<u64>| {
            tables.as_ref()?.iter().try_fold(0, |most, table| Some(figure(table)?.max(most)))
        };
        let (target_lag_minutes, table_age_minutes) =
            (greatest(&|table| table.target_lag.map(minutes)), greatest(&|table| table.data_at.map(age)));
        let mut regions = regions(context, listing);
        if regions.is_empty() {
            regions.insert(inventory.home.clone(), RegionalCopy { refreshes: None, may_be_removed: false });
        }
        for (region, RegionalCopy { refreshes, .. }) in regions {
            let (refresh_interval_minutes, copy_age_minutes) = match region == inventory.home {
                true => (Some(0), Some(0)),
                false => (
                    listing.schedule().and_then(|schedule| schedule.interval(inventory.at)).map(minutes),
                    refreshes.and_then(|refreshes| refreshes.data_at).map(age),
                ),
            };
            rows.push(Freshness {
                product: context.entities.product_name(&listing.global_name).to_owned(),
                listing: listing.global_name.clone(),
                region: region.name().to_owned(),
                target_lag_minutes,
                refresh_interval_minutes,
                table_age_minutes,
                copy_age_minutes,
            });
        }
    }
    rows.sort_by_cached_key(|row| (Reverse(row.age_minutes()), row.listing.clone()));
    rows
}

struct TableFreshness {
    target_lag: Option<TimeDelta>,
    data_at: Option<DateTime<Utc>>,
}

/// The dynamic tables that the share reads directly, as their lag counts from the base tables. Nothing if there may be more.
fn nearest_tables(inventory: &Inventory, listing: &Listing) -> Option<Vec<TableFreshness>> {
    let (_, share) = inventory.share_of(listing).filter(|(_, share)| share.gaps.is_empty())?;
    let mut tables = Vec::new();
    for (name, _) in
        share.grants.keys().flat_map(|shared| inventory.behind(shared)).filter(|(_, is_upstream)| !is_upstream)
    {
        let object = inventory.objects.get(name)?;
        match &object.kind {
            ObjectKind::Dynamic(table) => tables.push(TableFreshness {
                target_lag: target_lag(inventory, name),
                data_at: (**table).as_ref().ok()?.data_at,
            }),
            kind if *kind == ObjectKind::Hidden || object.reads.is_err() => return None,
            _ => {}
        }
    }
    Some(tables)
}

#[cfg(test)]
mod tests {
    use super::Check;
    use crate::analysis::delivery::finding::CheckOutcome::{Fail, Pass};
    use crate::analysis::test_provider::{TestShare, ago};

    #[test]
    fn a_refresh_fails_when_it_is_an_interval_late_or_its_last_try_failed() {
        let result = |completed, failed: Option<i64>| {
            let mut share = TestShare::new();
            let east = &mut share.listing().refreshes.as_mut().unwrap()[0];
            east.completed_at = Some(ago(completed));
            east.failure = failed.map(|minutes| (ago(minutes), "no".to_owned()));
            share.worst(Check::ListingRefresh)
        };
        assert_eq!([result(120, None), result(121, None)], [Pass, Fail]);
        assert_eq!([result(20, Some(21)), result(20, Some(19))], [Pass, Fail]);
    }

    #[test]
    fn freshness_adds_the_lag_to_the_interval_and_takes_the_greater_age() {
        let east = TestShare::new().snapshot().delivery.freshness[0].clone();
        assert_eq!([east.expected_minutes(), east.table_age_minutes, east.age_minutes()], [70, 4, 26].map(Some));
    }
}
