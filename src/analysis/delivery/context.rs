//! What every check looks at: the inventory, the ways from each object to consumers, and what could not be seen.

use std::collections::{BTreeMap, BTreeSet};

use super::draft::{CheckResult, Draft};
use super::evidence::NotSeen;
use super::readers::RecentReaders;
use crate::analysis::consumers::list::Consumers;
use crate::analysis::context::data_window::RECENT_DAYS;
use crate::analysis::context::entities::EntityIndex;
use crate::analysis::context::keys::AccountKey;
use crate::domain::{Check, ObjectName, shifted};
use crate::facts::inventory::{Inventory, Listing, Object, ObjectKind};

/// The checks that compare the roster with the targets.
pub(super) const ON_THE_ROSTER: [Check; 3] = [Check::NotTargeted, Check::WrongRegion, Check::NotEntitled];
/// The checks that apply to what a shared object reads.
const UPSTREAM: [Check; 6] = [
    Check::TableSuspended,
    Check::TableFailing,
    Check::TableLag,
    Check::FullRefresh,
    Check::ChangeTracking,
    Check::Retention,
];

/// One way in which an object reaches consumers.
pub(super) struct Route<'a> {
    pub listing: &'a Listing,
    /// What the share holds: the object itself, or one that reads it.
    pub shared: &'a ObjectName,
    /// Whether a dynamic table stands between the two.
    pub is_upstream: bool,
}

pub(super) struct CheckContext<'a> {
    pub inventory: &'a Inventory,
    pub entities: &'a EntityIndex<'a>,
    pub usage: &'a Consumers,
    pub readers: RecentReaders,
    pub routes: BTreeMap<&'a ObjectName, Vec<Route<'a>>>,
}

impl<'a> CheckContext<'a> {
    pub fn new(
        inventory: &'a Inventory,
        entities: &'a EntityIndex<'a>,
        usage: &'a Consumers,
        readers: RecentReaders,
    ) -> Self {
        let mut routes: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for listing in inventory.live_listings() {
            for shared in inventory.share_of(listing).into_iter().flat_map(|(_, share)| share.grants.keys()) {
                for (name, is_upstream) in inventory.behind(shared) {
                    routes.entry(name).or_default().push(Route { listing, shared, is_upstream });
                }
            }
        }
        Self { inventory, entities, usage, readers, routes }
    }

    pub fn objects(&self) -> impl Iterator<Item = (&'a ObjectName, &'a Object)> {
        self.routes.keys().filter_map(|name| self.inventory.objects.get_key_value(*name))
    }

    pub fn is_shared(&self, name: &ObjectName) -> bool {
        self.routes[name].iter().any(|route| route.shared == name)
    }

    /// A result for one object, with its listings and whoever reads it through them.
    pub fn about(&self, check: Check, name: &ObjectName, result: CheckResult) -> Draft {
        let routes = &self.routes[name];
        let accounts = routes.iter().flat_map(|Route { listing, shared, .. }| {
            let readers = self.readers.of_object(&listing.global_name, &shared.short()).map(|(account, _)| account);
            readers.chain(self.readers.without_objects.get(&listing.global_name).into_iter().flatten()).copied()
        });
        Draft::new(check, name, result)
            .on(routes.iter().map(|route| &route.listing.global_name))
            .affecting(|| self.consumers(accounts))
    }

    pub fn consumers(&self, accounts: impl Iterator<Item = AccountKey>) -> BTreeSet<String> {
        let consumers = accounts.filter_map(|account| self.entities.accounts[account].consumer);
        consumers.map(|consumer| self.entities.consumers[consumer].clone()).collect()
    }

    /// The listings that were in use or in sight lately, and that SHOW LISTINGS left out.
    pub fn hidden_listings(&self) -> impl Iterator<Item = &String> {
        self.inventory
            .hidden_listings(self.readers.listings.keys(), shifted(self.inventory.day, -RECENT_DAYS))
            .into_iter()
    }

    /// Each gap, as a result of every check that could have failed behind it.
    pub fn unchecked_behind_gaps(&self) -> Vec<Draft> {
        let mut drafts = Vec::new();
        let mut add_unchecked = |listing: &String, subject: &str, gap: &CheckResult, spared: &[Check]| {
            let checks =
                Check::ALL.into_iter().filter(|check| !spared.contains(check) && !ON_THE_ROSTER.contains(check));
            drafts.extend(checks.map(|check| Draft::new(check, subject, gap.clone()).on([listing])));
        };
        for listing in self.hidden_listings() {
            let name = self.inventory.memory.names.get(listing).map(|(_, _, name)| name.as_str());
            let gap = CheckResult::not_seen(NotSeen::HiddenListing(listing.clone()));
            add_unchecked(
                listing,
                name.unwrap_or(listing),
                &gap.needs(Inventory::listing_grant(&self.inventory.role, name)),
                &[],
            );
        }
        for listing in self.inventory.live_listings() {
            let gaps: Vec<CheckResult> = match (&listing.terms, self.inventory.share_of(listing)) {
                (Err(gap), _) => vec![gap.into()],
                (_, Some((_, share))) => share.gaps.iter().map(Into::into).collect(),
                (_, None) => vec![CheckResult::not_seen(NotSeen::ListingWithoutShare(listing.name.clone()))],
            };
            gaps.iter()
                .for_each(|gap| add_unchecked(&listing.global_name, &listing.name, gap, &[Check::ListingRefresh]));
        }
        for (name, object) in self.objects() {
            let is_hidden = object.kind == ObjectKind::Hidden;
            let Some(gap) = object.settings.as_ref().err().filter(|_| is_hidden).or(object.reads.as_ref().err()) else {
                continue;
            };
            let as_a_view =
                [Check::ViewReplaced, Check::RefreshBoundary].into_iter().filter(|_| is_hidden && self.is_shared(name));
            let subject = if is_hidden { name.to_string() } else { format!("what {name} reads") };
            let draft = |check| Draft { subject: subject.clone(), ..self.about(check, name, gap.into()) };
            drafts.extend(UPSTREAM.into_iter().chain(as_a_view).map(draft));
        }
        drafts
    }
}
