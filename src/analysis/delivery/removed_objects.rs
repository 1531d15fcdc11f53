//! Objects that were read and are shared no longer.
//!
//! CREATE OR REPLACE without COPY GRANTS takes an object out of its share, where no other check would look.

use std::collections::BTreeSet;

use super::context::CheckContext;
use super::draft::{CheckResult, Draft};
use super::evidence::{CheckEvidence, ShareEvidence};
use super::streams::REPORTED_FOR;
use crate::domain::{Check, ObjectName, Period};
use crate::facts::inventory::{Listing, Share};

pub(super) fn check(context: &CheckContext<'_>) -> Vec<Draft> {
    let shares = context.inventory.live_listings().filter_map(|listing| {
        let (share_name, share) = context.inventory.share_of(listing)?;
        Some(ListedShare { context, listing, share_name, share })
    });
    shares.flat_map(|share| share.results()).collect()
}

/// One listing, with its share.
struct ListedShare<'a> {
    context: &'a CheckContext<'a>,
    listing: &'a Listing,
    share_name: &'a str,
    share: &'a Share,
}

impl ListedShare<'_> {
    fn results(&self) -> Vec<Draft> {
        let mut drafts = Vec::new();
        if self.share.is_whole {
            drafts.extend(self.seen_to_leave());
            drafts.extend(self.read_but_never_seen());
        }
        if drafts.is_empty() && self.share.gaps.is_empty() {
            let evidence = CheckEvidence::Share(ShareEvidence::NothingLeft { share: self.share_name.to_owned() });
            drafts.push(self.draft(self.listing.name.clone(), CheckResult::pass(evidence)));
        }
        drafts
    }

    fn draft(&self, subject: String, result: CheckResult) -> Draft {
        Draft::new(Check::ObjectRemoved, subject, result).on([&self.listing.global_name])
    }

    /// The objects that a recent inventory showed in the share, and that somebody read.
    fn seen_to_leave(&self) -> Vec<Draft> {
        let Self { context, listing, share_name, share } = *self;
        let memory = &context.inventory.memory;
        let mut drafts = Vec::new();
        for (name, (seen_at, grantee)) in memory.shared.get(share_name).into_iter().flatten() {
            let is_shared = share.grants.keys().any(|shared| shared.short() == name.short());
            if is_shared || context.inventory.at - *seen_at > REPORTED_FOR {
                continue;
            }
            let reads = context.readers.of_object(&listing.global_name, &name.short());
            let consumers = context.consumers(reads.map(|(account, _)| *account));
            if consumers.is_empty() {
                continue;
            }
            let evidence = CheckEvidence::Share(ShareEvidence::Left {
                name: name.clone(),
                share: share_name.to_owned(),
                seen_at: *seen_at,
                readers: consumers.len(),
            });
            let table_kind = memory.table_kinds.get(name).map_or("TABLE", String::as_str);
            let kind = if memory.views.contains_key(name) { "VIEW" } else { table_kind };
            let result = CheckResult::fail(evidence, format!("GRANT SELECT ON {kind} {name} TO {grantee};"));
            drafts.push(self.draft(format!("{name} in {}", listing.name), result).affecting(|| consumers));
        }
        drafts
    }

    /// The objects that were read lately, and that no inventory has shown. One may have left before the first
    /// inventory, or access history may name what a shared view reads, so these are no failures.
    fn read_but_never_seen(&self) -> Vec<Draft> {
        let Self { context, listing, share_name, .. } = *self;
        let remembered = context.inventory.memory.shared.get(share_name).into_iter().flat_map(|shared| shared.keys());
        let reached = context
            .objects()
            .map(|(name, _)| name)
            .filter(|name| context.routes[name].iter().any(|route| route.listing.global_name == listing.global_name));
        let known: BTreeSet<String> = remembered.chain(reached).map(ObjectName::short).collect();
        let since = context.usage.data_window.as_ref().map(|usage| usage.window(Period::FourWeeks).first);
        let read = context.readers.objects.get(&listing.global_name).into_iter().flatten();
        let drafts = read.filter(|(object, _)| !known.contains(*object)).filter_map(|(object, reads)| {
            let last = reads.values().map(|days| days.last).max().filter(|last| Some(*last) >= since)?;
            let evidence = CheckEvidence::Share(ShareEvidence::ReadButNotShared {
                object: object.clone(),
                listing: listing.name.clone(),
                share: share_name.to_owned(),
                last_read: last,
            });
            Some(self.draft(format!("{object} in {}", listing.name), CheckResult::unchecked(evidence)))
        });
        drafts.collect()
    }
}

#[cfg(test)]
mod tests {
    use super::Check;
    use crate::analysis::delivery::finding::CheckOutcome::{NotChecked, Pass};
    use crate::analysis::test_provider::{TestShare, ago};
    use crate::facts::inventory::Inventory;

    /// The view was last seen in the share so many days ago.
    fn removed(days_ago: Option<i64>) -> TestShare {
        let mut share = TestShare::new();
        if let Some(days) = days_ago {
            let earlier = Inventory { at: ago(days * 1440), ..share.inventory.clone() };
            share.inventory.memory = earlier.after(None).memory;
        }
        share.share().grants.clear();
        share
    }

    #[test]
    fn an_object_that_was_read_and_left_its_share_is_reported_for_two_weeks() {
        assert_eq!(removed(Some(14)).remedy(Check::ObjectRemoved), "GRANT SELECT ON VIEW DB.PUB.V TO SHARE S;");
        assert_eq!(removed(Some(15)).worst(Check::ObjectRemoved), Pass);
    }

    #[test]
    fn one_that_no_inventory_showed_is_no_failure() {
        assert_eq!(removed(None).worst(Check::ObjectRemoved), NotChecked);
    }
}
