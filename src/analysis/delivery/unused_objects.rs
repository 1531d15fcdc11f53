//! Shared objects that nobody reads. The remedy is a REVOKE, so any doubt leaves an object unchecked.

use std::collections::BTreeMap;

use itertools::Itertools;

use super::context::CheckContext;
use super::draft::{CheckResult, Draft};
use super::evidence::{CheckEvidence, Doubt, ShareEvidence};
use crate::analysis::context::data_window::RECENT_DAYS;
use crate::domain::{Check, ObjectName, Window};
use crate::facts::inventory::{Grant, Listing};

/// One listing's copy of an object. Regional copies are one object, which is in use if any of them is.
struct SharedCopy<'a> {
    listing: &'a Listing,
    name: &'a ObjectName,
    grant: &'a Grant,
    /// What GRANT calls it.
    kind: &'static str,
}

pub(super) fn check(context: &CheckContext<'_>) -> Vec<Draft> {
    let mut objects: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for listing in context.inventory.live_listings() {
        let product = context.entities.product_name(&listing.global_name);
        for (name, grant) in context.inventory.share_of(listing).into_iter().flat_map(|(_, share)| &share.grants) {
            if let Some(kind) = kind_of(context, name) {
                objects.entry((product, name.short())).or_default().push(SharedCopy { listing, name, grant, kind });
            }
        }
    }
    let drafts = objects.into_iter().map(|((product, object), copies)| {
        Draft::new(Check::UnusedObject, format!("{object} in {product}"), unused(context, product, &object, &copies))
            .on(copies.iter().map(|copy| &copy.listing.global_name))
    });
    drafts.collect()
}

fn kind_of(context: &CheckContext<'_>, name: &ObjectName) -> Option<&'static str> {
    context.inventory.objects.get(name)?.kind_in_sql()
}

fn unused(context: &CheckContext<'_>, product: &str, object: &str, copies: &[SharedCopy<'_>]) -> CheckResult {
    // A share or a database role may serve another product's listing too, which a REVOKE would cut off.
    let has_same_grant = |listing: &&Listing| {
        let grants = context.inventory.share_of(listing).map(|(_, share)| &share.grants);
        copies.iter().any(|copy| {
            grants.and_then(|grants| grants.get(copy.name)).is_some_and(|other| other.grantee == copy.grant.grantee)
        })
    };
    let served = context.inventory.live_listings().filter(has_same_grant).collect_vec();
    let is_concerned = |name: &&String| {
        context.entities.product_name(name) == product || served.iter().any(|listing| listing.global_name == **name)
    };
    let queried = context.readers.listings.keys().filter(is_concerned).collect_vec();
    let reads = queried.iter().flat_map(|listing| context.readers.of_object(listing, object));
    let last_read = reads.map(|(_, days)| days.last).max();
    let object = object.to_owned();
    if let Some(last_read) = last_read {
        return CheckResult::pass(CheckEvidence::Share(ShareEvidence::Read { object, last_read }));
    }
    if let Some(doubt) =
        why_it_may_be_needed(context, &served).or_else(|| why_reads_may_be_missed(context, copies, &queried))
    {
        return CheckResult::unchecked(CheckEvidence::Share(ShareEvidence::MayBeUsed { object, doubt }));
    }
    let revoke = |SharedCopy { name, grant, kind, .. }: &SharedCopy<'_>| {
        format!("REVOKE SELECT ON {kind} {name} FROM {};", grant.grantee)
    };
    let evidence = CheckEvidence::Share(ShareEvidence::Unused { object, product: product.to_owned() });
    CheckResult::fail(evidence, copies.iter().map(revoke).unique().join("\n"))
}

/// Who, or what else in these listings' shares, may read the object, without access history naming it.
fn why_it_may_be_needed(context: &CheckContext<'_>, listings: &[&Listing]) -> Option<Doubt> {
    if let Some(listing) = listings.iter().find(|listing| listing.may_have_unseen_readers()) {
        return Some(Doubt::ReadersOutsideSnowflake(listing.name.clone()));
    }
    let mut shares = listings.iter().filter_map(|listing| context.inventory.share_of(listing));
    shares.find_map(|(name, share)| match share.indirect_readers.first() {
        Some(reader) => Some(Doubt::IndirectReader { reader: reader.clone(), share: name.clone() }),
        None => (!share.gaps.is_empty()).then(|| Doubt::HiddenPartOfShare(name.clone())),
    })
}

/// Why the access history of the `queried` listings does not prove that nobody read the object.
fn why_reads_may_be_missed(
    context: &CheckContext<'_>,
    copies: &[SharedCopy<'_>],
    queried: &[&String],
) -> Option<Doubt> {
    let Some(usage) = &context.usage.data_window else { return Some(Doubt::UsageNeverRead) };
    let window = Window::ending(usage.settled, RECENT_DAYS);
    if usage.unread(window) > 0 {
        return Some(Doubt::UnreadDays(usage.unread(window)));
    }
    if copies.iter().all(|copy| copy.grant.since.is_some_and(|since| since.date_naive() > window.first)) {
        return Some(Doubt::GrantedLately);
    }
    let mut days = queried.iter().filter_map(|listing| context.readers.days.get(*listing));
    if days.any(|days| 10 * days.naming_objects.len() < 9 * days.all.len()) {
        return Some(Doubt::QueriesNameNoObjects);
    }
    if context.hidden_listings().next().is_some() {
        return Some(Doubt::HiddenListing);
    }
    let is_dynamic = |name: &ObjectName| kind_of(context, name) == Some("DYNAMIC TABLE");
    let is_ever_named =
        |name: &ObjectName| context.readers.objects.values().any(|objects| objects.contains_key(&name.short()));
    let names_dynamic_tables = || context.routes.keys().any(|name| is_dynamic(name) && is_ever_named(name));
    (copies.iter().any(|copy| is_dynamic(copy.name)) && !names_dynamic_tables())
        .then_some(Doubt::DynamicTablesNeverNamed)
}

#[cfg(test)]
mod tests {
    use crate::analysis::delivery::finding::CheckOutcome::{NotChecked, Pass};
    use crate::analysis::test_provider::{TestShare, ago, name};
    use crate::domain::Check;
    use crate::facts::inventory::Gap;

    fn with_unread_view() -> TestShare {
        let mut share = TestShare::new();
        share.add_view("DB.PUB.OLD", "DB.RAW.T");
        share
    }

    #[test]
    fn an_object_that_nobody_read_in_120_days_can_be_revoked() {
        assert_eq!(TestShare::new().worst(Check::UnusedObject), Pass);
        assert_eq!(with_unread_view().remedy(Check::UnusedObject), "REVOKE SELECT ON VIEW DB.PUB.OLD FROM SHARE S;");
    }

    #[test]
    fn any_doubt_leaves_it_unchecked() {
        let doubts: [fn(&mut TestShare); 3] = [
            |share| share.share().grants.get_mut(&name("DB.PUB.OLD")).unwrap().since = Some(ago(100 * 1440)),
            |share| share.share().indirect_readers = ["semantic view DB.PUB.S".to_owned()].into(),
            |share| share.share().gaps.push(Gap::new("denied")),
        ];
        for doubt in doubts {
            let mut share = with_unread_view();
            doubt(&mut share);
            assert_eq!(share.worst(Check::UnusedObject), NotChecked);
        }
    }
}
