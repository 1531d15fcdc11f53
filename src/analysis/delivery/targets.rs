//! The roster against the listings' targets.
//!
//! The roster names accounts by locator, and listings by name. Usage and installs show both, as does
//! the roster's `ACCOUNT_IDENTIFIER`. Where a name that is not known could settle it, nothing fails.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;

use super::context::{CheckContext, ON_THE_ROSTER};
use super::draft::{CheckResult, Draft};
use super::evidence::{CheckEvidence, NamedAccount, TargetEvidence};
use crate::analysis::context::entities::EntityIndex;
use crate::analysis::context::keys::AccountKey;
use crate::domain::{Access, AccountId, Check, Region, literal, organization_of, quoted};
use crate::facts::inventory::{Inventory, Listing, Terms};
use crate::roster::{Entitlement, LinkedBy, Roster};

/// An account of the roster, or one that was seen.
struct KnownAccount<'a> {
    id: &'a AccountId,
    consumer: &'a str,
    /// `ORGANIZATION.ACCOUNT`.
    name: Option<String>,
    entitlement: Option<&'a Entitlement>,
    /// Our own teams, and those who were seen only on organizational listings, free ones and trials.
    is_exempt: bool,
}

struct TargetComparison<'a> {
    /// One for each provider whose listings were seen.
    contexts: &'a [CheckContext<'a>],
    entities: &'a EntityIndex<'a>,
    roster: &'a Roster,
    accounts: Vec<KnownAccount<'a>>,
    /// Each target, with its listings.
    targets: BTreeMap<String, Vec<(&'a Listing, &'a Terms)>>,
    /// Why there may be targets that we do not know.
    gap: Option<CheckResult>,
}

/// `unseen` says why some provider has no context.
pub(super) fn check(contexts: &[CheckContext<'_>], unseen: Option<CheckResult>) -> Vec<Draft> {
    let Some(entities) = contexts.first().map(|context| context.entities) else { return Vec::new() };
    let is_all_internal = contexts.iter().all(|context| {
        context.inventory.live_listings().all(|listing| listing.is_organizational)
            && context.hidden_listings().next().is_none()
    });
    match &entities.inputs.roster {
        _ if is_all_internal => Vec::new(),
        roster if roster.is_given() => {
            let comparison = TargetComparison::new(contexts, entities, roster, unseen);
            [comparison.not_targeted(), comparison.wrong_region(), comparison.not_entitled()]
                .into_iter()
                .flatten()
                .collect()
        }
        _ => ON_THE_ROSTER.map(|check| Draft::new(check, "the roster", unchecked(TargetEvidence::NoRoster))).into(),
    }
}

impl KnownAccount<'_> {
    fn is_entitled(&self) -> bool {
        self.entitlement.is_some_and(|entitlement| entitlement.is_active)
    }

    /// The targets that would mean this account and no other.
    fn own_targets(&self) -> impl Iterator<Item = &str> {
        self.name.as_deref().into_iter().chain([self.id.locator()])
    }

    fn organization(&self) -> Option<&str> {
        organization_of(self.name.as_ref()?)
    }

    /// Whether the target is this account's name, without an organization.
    fn has_bare_name(&self, target: &str) -> bool {
        self.name.as_ref().and_then(|name| name.split_once('.')).is_some_and(|(_, name)| name == target)
    }

    /// Whether a target of an unknown name may mean this account. Only another organization rules that out.
    fn could_be(&self, target: &str) -> bool {
        self.organization().is_none_or(|own| target.split_once('.').is_none_or(|(other, _)| own == other))
    }

    fn named(&self) -> NamedAccount {
        NamedAccount { id: self.id.clone(), name: self.name.clone() }
    }

    fn failure(&self, check: Check, evidence: TargetEvidence, sql: String) -> Draft {
        let result = CheckResult::fail(CheckEvidence::Targets(evidence), sql);
        Draft::new(check, self.id, result).affecting(|| [self.consumer.to_owned()].into())
    }
}

/// A listing's targets. A manifest may give an account's name without its organization. That means the account of
/// that name which the listing also targets in full, or else the only known one.
fn full_names(terms: &Terms, accounts: &[KnownAccount<'_>]) -> BTreeSet<String> {
    let in_full = |target: &String| {
        if target.contains('.') || accounts.iter().any(|account| account.id.locator() == target) {
            return None;
        }
        let targeted = terms.targets.iter().find(|other| other.split_once('.').is_some_and(|(_, name)| name == target));
        let known = accounts.iter().filter(|account| account.has_bare_name(target)).flat_map(|account| &account.name);
        targeted.or(known.unique().exactly_one().ok()).cloned()
    };
    terms.targets.iter().map(|target| in_full(target).unwrap_or_else(|| target.clone())).collect()
}

/// A free listing or a trial is offered to people whom the roster need not have, and delivers nothing that was paid for.
fn is_paid(listing: &str, entities: &EntityIndex<'_>) -> bool {
    entities.segments.access(entities.product_name(listing)).access == Access::Paid
}

fn unchecked(evidence: TargetEvidence) -> CheckResult {
    CheckResult::unchecked(CheckEvidence::Targets(evidence))
}

/// Snowflake takes targets only in the form of the listing's own manifest version.
fn alter(listing: &str, has_v2_manifest: bool, change: &str, target: &str) -> String {
    // JSON is YAML, and its escapes keep a name from ending the constant.
    let text = |name: &str| serde_json::Value::from(name).to_string().replace('$', "\\u0024");
    let targets = match target.split_once('.').unwrap_or(("ORGANIZATION", target)) {
        (organization, account) if has_v2_manifest => {
            format!(
                "external_targets: {{access: [{{organization: {}, accounts: [{}]}}]}}",
                text(organization),
                text(account)
            )
        }
        _ => format!("targets: {{accounts: [{}]}}", text(target)),
    };
    format!("ALTER LISTING {} {change} TARGETS $${targets}$$;", quoted(listing))
}

/// The failures, one result for all that could not be told, and a pass for the rest.
fn results(check: Check, mut drafts: Vec<Draft>, unsure: Option<CheckResult>, agreeing: usize) -> Vec<Draft> {
    drafts.extend(unsure.map(|gap| Draft::new(check, "the roster", gap)));
    if agreeing > 0 {
        let agreed = CheckResult::pass(CheckEvidence::Targets(TargetEvidence::Agree(check, agreeing)));
        drafts.push(Draft::new(check, "the accounts that agree", agreed));
    }
    drafts
}

impl<'a> TargetComparison<'a> {
    fn new(
        contexts: &'a [CheckContext<'a>],
        entities: &'a EntityIndex<'a>,
        roster: &'a Roster,
        unseen: Option<CheckResult>,
    ) -> Self {
        let needs_no_row = |name: &str| {
            let mut listings = contexts.iter().flat_map(|context| context.inventory.listings.iter().flatten());
            listings.any(|listing| listing.global_name == name && listing.is_organizational)
                || entities.inputs.config.products.is_organizational(entities.product_name(name))
                || !is_paid(name, entities)
        };
        let seen_on = |internal| -> BTreeSet<AccountKey> {
            let of_provider = |CheckContext { readers, .. }: &'a CheckContext<'a>| {
                readers
                    .without_objects
                    .keys()
                    .filter(move |name| needs_no_row(name) == internal)
                    .flat_map(|name| readers.of_listing(name))
            };
            contexts.iter().flat_map(of_provider).collect()
        };
        let (inside, outside) = (seen_on(true), seen_on(false));
        let seen = entities.accounts.iter().map(|account| &account.id).filter(|id| !id.is_unknown());
        let account = |id: &'a AccountId| {
            let (entitlement, key) = (roster.accounts.get(id), entities.find_account(id.as_str()));
            let seen_as = key.and_then(|key| entities.accounts[key].account_name()).filter(|name| name.contains('.'));
            KnownAccount {
                consumer: entitlement.map_or(id.as_str(), |entitlement| &entitlement.customer),
                name: entitlement
                    .and_then(|entitlement| entitlement.identifier.clone())
                    .or(seen_as.map(str::to_uppercase)),
                is_exempt: entitlement.is_some_and(|entitlement| roster.customers[&entitlement.customer].is_internal)
                    || key.is_some_and(|key| inside.contains(&key) && !outside.contains(&key)),
                entitlement,
                id,
            }
        };

        let hidden = contexts
            .iter()
            .find_map(|context| Some((context.hidden_listings().find(|name| !needs_no_row(name))?, context.inventory)));
        let mut gap = hidden.map(|(name, inventory)| {
            unchecked(TargetEvidence::HiddenListing(name.clone()))
                .needs(Inventory::listing_grant(&inventory.role, None))
        });
        let accounts = roster.accounts.keys().chain(seen).unique().map(account).collect_vec();
        let mut targets: BTreeMap<String, Vec<_>> = BTreeMap::new();
        for listing in contexts
            .iter()
            .flat_map(|context| context.inventory.live_listings())
            .filter(|listing| !needs_no_row(&listing.global_name))
        {
            match &listing.terms {
                Ok(terms) => {
                    for target in full_names(terms, &accounts) {
                        targets.entry(target).or_default().push((listing, terms));
                    }
                    if terms.has_unknown_targets {
                        gap = Some(unchecked(TargetEvidence::UnreadableTarget(listing.name.clone())));
                    }
                }
                Err(unseen) => gap = Some(unseen.into()),
            }
        }
        Self { contexts, entities, roster, accounts, targets, gap: gap.or(unseen) }
    }

    fn live_listings(&self) -> impl Iterator<Item = &'a Listing> {
        self.contexts
            .iter()
            .flat_map(|context| context.inventory.live_listings())
            .filter(|listing| is_paid(&listing.global_name, self.entities))
    }

    /// Whether a listing without auto-fulfillment can be had in a region: its provider's own, or one where it is read.
    fn reaches(&self, listing: &Listing, region: &Region) -> bool {
        let mut own = self.contexts.iter().filter(|context| context.inventory.live_listings().contains(listing));
        own.any(|CheckContext { inventory, readers, .. }| {
            inventory.home == *region
                || readers
                    .of_listing(&listing.global_name)
                    .any(|reader| self.entities.accounts[reader].id.region() == *region)
        })
    }

    fn listings_of(&self, account: &KnownAccount<'_>) -> Vec<(&'a Listing, &'a Terms)> {
        let whole = account.organization().map(|organization| format!("{organization}.*"));
        account
            .own_targets()
            .chain(whole.as_deref())
            .filter_map(|target| self.targets.get(target))
            .flatten()
            .copied()
            .collect()
    }

    /// A person chooses the listing, so there is a statement for each manifest version that is in use.
    fn add_target(&self, placeholder: &str, account: &KnownAccount<'_>) -> String {
        let target = account.name.as_deref().unwrap_or("ORGANIZATION.ACCOUNT");
        let external = self.live_listings().filter(|listing| !listing.is_organizational);
        match external.flat_map(|listing| &listing.terms).map(|terms| terms.has_v2_manifest).all_equal_value() {
            Ok(has_v2_manifest) => alter(placeholder, has_v2_manifest, "ADD", target),
            Err(_) => [("V1", false), ("V2", true)]
                .map(|(version, is_v2)| alter(&format!("{placeholder}_IF_{version}"), is_v2, "ADD", target))
                .join("\n"),
        }
    }

    fn entitled(&self) -> impl Iterator<Item = &KnownAccount<'a>> {
        self.accounts.iter().filter(|account| account.is_entitled() && !account.is_exempt)
    }

    /// For each entitled account that was never seen: one that was, with its locator or name, in another region.
    fn misplaced(&self) -> BTreeMap<&'a AccountId, &KnownAccount<'a>> {
        // A link by name does not mend the row, by whose locator a secure view may choose what the account sees.
        let unlisted = self.accounts.iter().filter(|account| {
            account.entitlement.is_none_or(|own| own.linked_by != LinkedBy::Locator) && !account.is_exempt
        });
        let unlisted = unlisted.filter(|account| self.entities.find_account(account.id.as_str()).is_some());
        let unlisted: BTreeMap<&str, &KnownAccount<'_>> =
            unlisted.flat_map(|account| account.own_targets().map(move |target| (target, account))).collect();
        let unseen = self.entitled().filter(|account| self.entities.find_account(account.id.as_str()).is_none());
        let alike = unseen
            .filter_map(|account| Some((account, *account.own_targets().find_map(|target| unlisted.get(target))?)));
        // A locator is unique only within its region, so another name means another company.
        let is_same = |(account, seen): &(&KnownAccount<'_>, &KnownAccount<'_>)| {
            account.name.as_ref().zip(seen.name.as_ref()).is_none_or(|(ours, theirs)| ours == theirs)
        };
        alike
            .filter(is_same)
            .filter(|(account, seen)| account.id.region() != seen.id.region())
            .map(|(account, seen)| (account.id, seen))
            .collect()
    }

    /// The targets that are no account we know.
    fn unknown_targets(&self) -> Vec<&str> {
        let known: BTreeSet<&str> = self.accounts.iter().flat_map(KnownAccount::own_targets).collect();
        self.targets.keys().map(String::as_str).filter(|target| !known.contains(target)).collect()
    }

    fn not_targeted(&self) -> Vec<Draft> {
        let (unknown_targets, misplaced) = (self.unknown_targets(), self.misplaced());
        let public = self
            .live_listings()
            .find(|listing| !listing.is_organizational && listing.terms.as_ref().is_ok_and(|terms| terms.is_public));
        let gap = self
            .gap
            .clone()
            .or(public.map(|listing| unchecked(TargetEvidence::OfferedToRegions(listing.name.clone()))));
        let mut failures = Vec::new();
        let mut unsure = Vec::new();
        let mut agreeing = 0;
        for account in self.entitled().filter(|account| !misplaced.contains_key(account.id)) {
            // An account that was seen under a name may have been renamed since.
            let is_named_for_sure = account.entitlement.is_some_and(|entitlement| entitlement.identifier.is_some());
            if !self.listings_of(account).is_empty() {
                agreeing += 1;
            } else if gap.is_some()
                || unknown_targets.iter().any(|target| account.has_bare_name(target))
                || (!is_named_for_sure && unknown_targets.iter().any(|target| account.could_be(target)))
            {
                unsure.push(account.id.to_string());
            } else {
                let sql = self.add_target("YOUR_LISTING", account);
                let evidence = TargetEvidence::NotTargeted(account.named());
                failures.push(account.failure(Check::NotTargeted, evidence, sql));
            }
        }
        let unsure =
            (!unsure.is_empty()).then(|| gap.unwrap_or_else(|| unchecked(TargetEvidence::MayBeTargeted(unsure))));
        results(Check::NotTargeted, failures, unsure, agreeing)
    }

    fn wrong_region(&self) -> Vec<Draft> {
        let misplaced = self.misplaced();
        let mut failures = Vec::new();
        let mut unseen = Vec::new();
        let mut agreeing = 0;
        for account in self.entitled() {
            let (region, listings) = (account.id.region(), self.listings_of(account));
            let key = self.entities.find_account(account.id.as_str());
            let is_elsewhere = |(listing, terms): &(&Listing, &Terms)| match terms.regions.is_empty() {
                false => !terms.regions.contains(&region),
                // Without auto-fulfillment a listing stays at home, unless it is replicated by hand.
                true => {
                    !terms.is_fulfilled
                        && listing.refreshes.as_ref().is_ok_and(Vec::is_empty)
                        && !self.reaches(listing, &region)
                }
            };
            if let Some(seen) = misplaced.get(account.id) {
                let place = seen.id.region();
                let sql = format!(
                    "UPDATE ENTITLEMENTS SET CONSUMER_REGION = {}, CONSUMER_ACCOUNT = {} WHERE CONSUMER_ACCOUNT = {} AND CUSTOMER_ID = {};",
                    literal(place.name()),
                    literal(seen.id.locator()),
                    literal(account.id.locator()),
                    literal(account.consumer)
                );
                let evidence = TargetEvidence::SeenElsewhere { entitled: account.id.clone(), seen: seen.named() };
                let mut failure = account.failure(Check::WrongRegion, evidence, sql);
                failure.consumers.insert(seen.consumer.to_owned());
                failures.push(failure);
            } else if let Some((listing, _)) =
                listings.first().filter(|_| self.gap.is_none() && listings.iter().all(is_elsewhere))
            {
                let evidence =
                    TargetEvidence::NotInItsRegion { account: account.named(), listing: listing.name.clone() };
                let sql = self.add_target("THE_LISTING_FOR_ITS_REGION", account);
                failures.push(account.failure(Check::WrongRegion, evidence, sql).on([&listing.global_name]));
            } else if key.is_some() {
                agreeing += 1;
            } else {
                unseen.push(account.id.to_string());
            }
        }
        let unsure = (!unseen.is_empty()).then(|| unchecked(TargetEvidence::RegionNotSeen(unseen)));
        results(Check::WrongRegion, failures, self.gap.clone().or(unsure), agreeing)
    }

    /// Whether an active row gives this target's name or its organization, though Snowflake has not shown the account.
    fn is_named_by_the_roster(&self, target: &str) -> bool {
        let organization = organization_of(target).and_then(|organization| self.roster.organizations.get(organization));
        self.roster.names.get(target).into_iter().chain(organization).flatten().any(|own| own.is_active)
    }

    /// Whether a target that the roster lacks may only be waiting for its link. Removing it would cut a customer off.
    fn may_be_a_customers(&self, known: &[&KnownAccount<'_>]) -> bool {
        let is_beside_one = |account: &&KnownAccount<'_>| {
            account.organization().is_some_and(|own| self.entitled().any(|other| other.organization() == Some(own)))
        };
        self.roster.customers.values().any(|customer| customer.is_active && !customer.has_account)
            || known.iter().any(is_beside_one)
    }

    fn not_entitled(&self) -> Vec<Draft> {
        let misplaced = self.misplaced();
        let moved: BTreeSet<&AccountId> = misplaced.values().map(|seen| seen.id).collect();
        let accounts = self
            .accounts
            .iter()
            .flat_map(|account| account.own_targets().map(move |target| (target, account)))
            .into_group_map();
        let unmatched = self
            .entitled()
            .filter(|account| !misplaced.contains_key(account.id) && self.listings_of(account).is_empty());
        let unmatched = unmatched
            .filter(|account| account.entitlement.is_some_and(|entitlement| entitlement.identifier.is_none()))
            .collect_vec();
        let may_be_known = |target: &str| {
            unmatched.iter().any(|account| account.could_be(target))
                || self.accounts.iter().any(|account| account.has_bare_name(target))
        };
        let mut failures = Vec::new();
        let mut unsure = Vec::new();
        let mut agreeing = 0;
        for (target, listings) in self.targets.iter().filter(|(target, _)| !target.ends_with(".*")) {
            let known = accounts.get(target.as_str()).map_or(&[][..], Vec::as_slice);
            let is_in_roster = match known.iter().find_map(|account| account.entitlement) {
                _ if known
                    .iter()
                    .any(|account| account.is_entitled() || account.is_exempt || moved.contains(account.id)) =>
                {
                    agreeing += 1;
                    continue;
                }
                None if self.is_named_by_the_roster(target) => {
                    agreeing += 1;
                    continue;
                }
                None if (known.is_empty() && may_be_known(target)) || self.may_be_a_customers(known) => {
                    unsure.push(target.clone());
                    continue;
                }
                entitlement => entitlement.is_some(),
            };
            let names = listings.iter().map(|(listing, _)| listing.name.clone()).collect();
            let evidence = TargetEvidence::NotEntitled { target: target.clone(), listings: names, is_in_roster };
            let sql = listings
                .iter()
                .map(|(listing, terms)| alter(&listing.name, terms.has_v2_manifest, "REMOVE", target))
                .join("\n");
            let draft =
                Draft::new(Check::NotEntitled, target, CheckResult::fail(CheckEvidence::Targets(evidence), sql));
            let consumers = || known.iter().map(|account| account.consumer.to_owned()).collect();
            failures.push(draft.on(listings.iter().map(|(listing, _)| &listing.global_name)).affecting(consumers));
        }
        let unsure = (!unsure.is_empty()).then(|| unchecked(TargetEvidence::MayBeEntitled(unsure)));
        results(Check::NotEntitled, failures, self.gap.clone().or(unsure), agreeing)
    }
}

#[cfg(test)]
mod tests {
    use super::{Check, alter};
    use crate::analysis::delivery::finding::CheckOutcome::{NotChecked, Pass};
    use crate::analysis::test_provider::{TestShare, roster};

    /// The listing targets ACME.MAIN alone.
    fn with_roster(rows: &[&str]) -> TestShare {
        let lines = [&["CUSTOMER_ID,ACCOUNT,REGION,IS_ACTIVE,ACCOUNT_IDENTIFIER"], rows].concat();
        TestShare { roster: Some(roster(&lines)), ..TestShare::new() }
    }

    #[test]
    fn a_missing_target_fails_only_if_no_unknown_name_could_be_it() {
        assert_eq!(with_roster(&["acme,AA1,AWS_US_EAST_1,true,ACME.MAIN"]).worst(Check::NotTargeted), Pass);
        assert_eq!(with_roster(&["acme,AA1,AWS_US_EAST_1,true,"]).worst(Check::NotTargeted), NotChecked);
        assert_eq!(
            with_roster(&["acme,AA1,AWS_US_EAST_1,true,ACME.OTHER"]).remedy(Check::NotTargeted),
            r#"ALTER LISTING YOUR_LISTING ADD TARGETS $$targets: {accounts: ["ACME.OTHER"]}$$;"#
        );
    }

    #[test]
    fn an_offboarded_account_should_not_be_targeted() {
        assert_eq!(
            with_roster(&["acme,AA1,AWS_US_EAST_1,false,ACME.MAIN"]).remedy(Check::NotEntitled),
            r#"ALTER LISTING INSIGHTS REMOVE TARGETS $$targets: {accounts: ["ACME.MAIN"]}$$;"#
        );
    }

    #[test]
    fn a_locator_that_was_seen_in_another_region_is_a_wrong_row() {
        let remedy = with_roster(&["acme,AA1,AWS_US_WEST_2,true,"]).remedy(Check::WrongRegion);
        assert!(remedy.starts_with("UPDATE ENTITLEMENTS SET CONSUMER_REGION = 'AWS_US_EAST_1'"), "{remedy}");
    }

    #[test]
    fn a_name_cannot_end_the_constant_that_holds_it() {
        assert_eq!(
            alter("L", true, "ADD", "ORG.A$$"),
            r#"ALTER LISTING L ADD TARGETS $$external_targets: {access: [{organization: "ORG", accounts: ["A\u0024\u0024"]}]}$$;"#
        );
    }
}
