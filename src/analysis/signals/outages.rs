//! Many consumers stopping together, which is more likely our fault than their choice.

use std::collections::{BTreeMap, BTreeSet};

use chrono::NaiveDate;
use itertools::Itertools;

use crate::analysis::context::consumer_windows::ConsumerWindows;
use crate::analysis::context::entities::EntityIndex;
use crate::analysis::context::keys::ConsumerKey;
use crate::analysis::dormancy::assessment::DormancyAssessment;
use crate::analysis::usage::history::UsageHistory;
use crate::analysis::usage::population::{Population, Statuses};
use crate::domain::{OutageScope, Segment, Status, Window, shifted};

/// Two can stop together by chance.
const FEWEST_STOPPED: usize = 3;
/// Those whose limit is within this query at least weekly, often enough for a stop to show.
const WEEKLY_LIMIT: u32 = 16;
/// So many days after it first broke someone's rhythm, a stop is no longer news.
const RECENT_DAYS: i64 = 28;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Outage {
    pub scope: OutageScope,
    /// The last day on which any of those who stopped was seen.
    pub since: NaiveDate,
    pub stopped: Vec<String>,
    pub normally_active: usize,
    /// Everyone in the scope whose present silence may have the same cause, the occasional users too.
    pub affected: Vec<String>,
}

struct ScopeMember {
    consumer: ConsumerKey,
    first_seen: NaiveDate,
    last_seen: NaiveDate,
    stopped_on: Option<NaiveDate>,
    dormant_since: Option<NaiveDate>,
    is_overdue: bool,
    is_regular: bool,
}

/// The groups that can stop together: everyone, each product's consumers and each region's. Prospects are in none.
pub(super) struct Scopes(BTreeMap<OutageScope, Vec<Membership>>);

/// Each has a place among the population's consumers or products.
enum Membership {
    Consumer(usize),
    Product(usize),
    /// One of a consumer's several regions, with their days there.
    Region(usize, Vec<NaiveDate>),
}

impl Scopes {
    pub fn of(population: &Population, entities: &EntityIndex<'_>) -> Self {
        let mut scopes = BTreeMap::<OutageScope, Vec<Membership>>::new();
        let is_peer = |(_, history): &(usize, &UsageHistory)| !entities.segments.is_prospect(history.consumer);
        for (place, history) in population.consumers.iter().enumerate().filter(is_peer) {
            scopes.entry(OutageScope::Everyone).or_default().push(Membership::Consumer(place));
            let accounts = entities.accounts_of(history.consumer);
            let regions = accounts.map(|(_, account)| (account.id.region(), &*account.days)).into_group_map();
            let is_in_one = regions.len() == 1;
            for (region, days) in regions {
                scopes.entry(OutageScope::Region(region.name().to_owned())).or_default().push(match is_in_one {
                    true => Membership::Consumer(place),
                    false => Membership::Region(place, days.into_iter().kmerge().dedup().copied().collect()),
                });
            }
        }
        for (place, history) in population.products.iter().enumerate().filter(is_peer) {
            let product = entities.products[history.product.unwrap_or_default()].clone();
            scopes.entry(OutageScope::Product(product)).or_default().push(Membership::Product(place));
        }
        Self(scopes)
    }
}

/// For each scope, the last day of each of its normally active consumers.
pub type LastDays = BTreeMap<OutageScope, Vec<NaiveDate>>;

pub(super) fn detect(
    scopes: &Scopes,
    population: &Population,
    statuses: &Statuses,
    entities: &EntityIndex<'_>,
    windows: &ConsumerWindows<'_>,
    settled: NaiveDate,
    visible: NaiveDate,
) -> (Vec<Outage>, LastDays) {
    let member = |membership: &Membership| {
        let (history, status_detail) = match *membership {
            Membership::Consumer(place) | Membership::Region(place, _) => population.judged(place, statuses),
            Membership::Product(place) => (&population.products[place], &statuses.products[place]),
        };
        // Those who were offboarded, who uninstalled or who only reshare had their own reason to stop.
        let overall = status_detail.assessment.as_ref().filter(|_| {
            !matches!(status_detail.status, Status::Offboarded | Status::Uninstalled)
                && status_detail.reshares.is_none()
                && entities.segments.on(history.consumer, visible) != Segment::Former
        })?;
        let consumer = history.consumer;
        let Membership::Region(_, days) = membership else {
            return Some(ScopeMember::new(consumer, status_detail.first_seen?, overall));
        };
        let assessment = population.assessment(days, consumer, entities, windows.of(consumer).settled, visible)?;
        Some(ScopeMember::new(consumer, days[0], &assessment))
    };
    let scopes =
        scopes.0.iter().map(|(scope, members)| (scope.clone(), members.iter().filter_map(member).collect_vec()));
    let scopes = scopes.filter(|(_, members)| !members.is_empty()).collect_vec();
    let outages = scopes.iter().filter_map(|(scope, members)| stop_among(scope.clone(), members, entities, settled));
    // The scope that stopped most completely names the outage. A wider one must add a stop of its own.
    let fit = |outage: &Outage| {
        (
            std::cmp::Reverse((10 * outage.stopped.len() / outage.normally_active, outage.stopped.len())),
            outage.scope == OutageScope::Everyone,
        )
    };
    let (mut outages, mut named) = (outages.sorted_by_key(fit).collect_vec(), BTreeSet::new());
    outages.retain(|outage| {
        let is_new = outage.stopped.iter().filter(|consumer| !named.contains(*consumer)).count() >= FEWEST_STOPPED;
        named.extend(outage.stopped.iter().filter(|_| is_new).cloned());
        is_new
    });
    let last_days = |members: Vec<ScopeMember>| {
        members.iter().filter(|member| member.is_regular).map(|member| member.last_seen).collect()
    };
    (outages, scopes.into_iter().map(|(scope, members)| (scope, last_days(members))).collect())
}

impl ScopeMember {
    fn new(consumer: ConsumerKey, first_seen: NaiveDate, assessment: &DormancyAssessment) -> Self {
        let DormancyAssessment { last_seen, stopped_on, is_overdue, rhythm, .. } = *assessment;
        let (dormant_since, is_regular) = (assessment.dormant_since(), rhythm.limit <= WEEKLY_LIMIT);
        Self { consumer, first_seen, last_seen, stopped_on, dormant_since, is_overdue, is_regular }
    }
}

fn stop_among(
    scope: OutageScope,
    members: &[ScopeMember],
    entities: &EntityIndex<'_>,
    settled: NaiveDate,
) -> Option<Outage> {
    let regulars = members.iter().filter(|member| member.is_regular).collect_vec();
    let is_news =
        |member: &&&ScopeMember| member.stopped_on.is_some_and(|since| since > shifted(settled, -RECENT_DAYS));
    let last_days = regulars.iter().filter(is_news).map(|member| member.last_seen).collect::<BTreeSet<_>>();
    let names =
        |members: &[&ScopeMember]| members.iter().map(|member| entities.consumers[member.consumer].clone()).collect();

    // On most days far more go on than have stopped, which these show without a pass over everyone.
    let overdue = regulars.iter().filter(|member| member.is_overdue).map(|member| member.last_seen).collect_vec();
    let earliest = last_days.first().copied()?;
    let established = regulars.iter().filter(|member| member.first_seen <= earliest).map(|member| member.last_seen);
    let established = established.fold(foldhash::HashMap::<_, usize>::default(), |mut counts, day| {
        *counts.entry(day).or_default() += 1;
        counts
    });
    let established_after =
        |day| established.iter().filter(|(last_seen, _)| **last_seen > day).map(|(_, count)| count).sum();
    let stop_around = |day: NaiveDate| {
        // A weekly job's last run may be a week before the stop, and a daily job's a weekend after a team's.
        let around = Window::new(shifted(day, -7), shifted(day, 3));
        if overdue.iter().filter(|last_seen| around.contains(**last_seen)).count() <= established_after(around.last) {
            return None;
        }
        let present =
            regulars.iter().copied().filter(|member| member.first_seen <= day && member.last_seen >= around.first);
        let (stopped, others): (Vec<&ScopeMember>, Vec<_>) =
            present.partition(|member| around.contains(member.last_seen) && member.is_overdue);
        // A weekly job that is not yet due, or a team on holiday, says nothing either way.
        let going_on = others.iter().filter(|member| member.last_seen > around.last).count();
        (stopped.len() >= FEWEST_STOPPED && stopped.len() > going_on).then_some((stopped, going_on))
    };
    let (stopped, going_on) = last_days.into_iter().filter_map(stop_around).max_by_key(|(stopped, _)| stopped.len())?;
    let since = stopped.iter().map(|member| member.last_seen).max()?;
    let is_affected =
        |member: &&ScopeMember| member.last_seen <= since && member.dormant_since.is_none_or(|dormant| dormant > since);
    let affected = members
        .iter()
        .filter(is_affected)
        .chain(stopped.iter().copied())
        .unique_by(|member| member.consumer)
        .collect_vec();
    Some(Outage {
        scope,
        since,
        normally_active: stopped.len() + going_on,
        stopped: names(&stopped),
        affected: names(&affected),
    })
}
