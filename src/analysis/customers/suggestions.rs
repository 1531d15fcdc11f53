//! Whose each unlinked account may be. A wrong link is worse than none, so these only suggest, and few are sure.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use itertools::Itertools;
use rayon::prelude::*;

use super::company_name::CompanyName;
use super::name_index::NameIndex;
use crate::analysis::consumers::list::Consumers;
use crate::analysis::usage::accounts::{AccountUse, Mapping};
use crate::domain::{AccountId, organization_of};
use crate::roster::{Customer, EditKind, Roster};

/// An account has at most so many.
const MOST: usize = 3;

#[derive(Clone, Debug, PartialEq)]
pub struct Suggestion {
    pub account: String,
    pub account_name: Option<String>,
    /// What Snowflake calls the account's company.
    pub company: Option<String>,
    pub customer: String,
    pub customer_name: String,
    /// The strongest first.
    pub reasons: Vec<SuggestionReason>,
    /// Whether all the evidence points to this customer, and none to another.
    pub is_sure: bool,
    score: f64,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum SuggestionReason {
    /// With the name of the customer's account that is in the same organization.
    SharesOrganization(String),
    /// The roster gives its organization to several customers, of whom this is one.
    ListedOrganization,
    /// With the roster's account that has its locator in another region.
    SameLocator(String),
    SameCompanyName,
    SameOrganizationName,
    SimilarCompanyName,
    SimilarOrganizationName,
    /// The account's own name, after that of its organization, is the customer's.
    SameAccountName,
}

/// An account with the names that Snowflake gives it.
struct NamedAccount<'a> {
    account: &'a AccountUse,
    organization: Option<String>,
    company: Option<CompanyName>,
}

impl<'a> NamedAccount<'a> {
    fn of(account: &'a AccountUse) -> Self {
        let organization = account.account_name.as_deref().and_then(organization_of).map(str::to_uppercase);
        Self { account, organization, company: account.company().map(CompanyName::parse) }
    }
}

struct Matcher<'a> {
    roster: &'a Roster,
    /// In the order of the index's names.
    customers: Vec<(&'a String, &'a Customer)>,
    index: NameIndex,
    /// The linked accounts that Snowflake has shown, by organization.
    linked: HashMap<String, Vec<NamedAccount<'a>>>,
    /// The customers who have such an account.
    in_use: HashSet<&'a str>,
    /// The roster's accounts that were never seen, by the account that has their locator.
    misplaced: HashMap<&'a str, &'a AccountUse>,
    /// Each an account and a customer whom a person has said are not to be linked.
    rejected: HashSet<(&'a str, &'a str)>,
}

/// The sure ones first, and then by how much speaks for them.
pub fn suggestions(consumers: &Consumers, roster: &Roster) -> Vec<Suggestion> {
    let unlinked = consumers.accounts().filter(|account| account.mapping == Mapping::Unmapped).collect_vec();
    if unlinked.is_empty() || roster.customers.is_empty() {
        return Vec::new();
    }
    let matcher = Matcher::new(consumers, roster);
    let mut all: Vec<Suggestion> =
        unlinked.into_par_iter().flat_map_iter(|account| matcher.of_account(&NamedAccount::of(account))).collect();

    // Two organizations that answer to one name are two companies, and at most one of them is the customer.
    let is_by_name = |one: &Suggestion| {
        matches!(one.reasons[0], SuggestionReason::SameCompanyName | SuggestionReason::SameOrganizationName)
    };
    let claimant =
        |one: &Suggestion| one.account_name.as_deref().and_then(organization_of).unwrap_or(&one.account).to_uppercase();
    let claims: BTreeSet<_> =
        all.iter().filter(|one| is_by_name(one)).map(|one| (one.customer.clone(), claimant(one))).collect();
    let claims = claims.into_iter().counts_by(|(customer, _)| customer);
    all.iter_mut().filter(|one| is_by_name(one)).for_each(|one| one.is_sure &= claims[&one.customer] == 1);

    all.sort_by(|one, other| other.is_sure.cmp(&one.is_sure).then(other.score.total_cmp(&one.score)));
    all
}

impl<'a> Matcher<'a> {
    fn new(consumers: &'a Consumers, roster: &'a Roster) -> Self {
        let customers = roster.customers.iter().collect_vec();
        let names = customers.par_iter().map(|(id, customer)| CompanyName::parse(customer.name.as_ref().unwrap_or(id)));
        let accounts = |mapping| {
            consumers.iter().flat_map(|consumer| &consumer.accounts).filter(move |account| account.mapping == mapping)
        };
        let linked = accounts(Mapping::Mapped)
            .filter(|account| account.account_name.is_some())
            .map(NamedAccount::of)
            .filter_map(|named| Some((named.organization.clone()?, named)));
        let rejected = roster.edits.iter().filter(|edit| !edit.has_ended()).filter_map(|edit| match &edit.change {
            EditKind::Reject(account) | EditKind::Unlink(account) => Some((account.as_str(), edit.consumer.as_str())),
            EditKind::Link(_) | EditKind::Assign(_) | EditKind::Customer(..) => None,
        });
        Self {
            index: NameIndex::of(names.collect()),
            linked: linked.into_group_map(),
            in_use: accounts(Mapping::Mapped).map(|account| account.consumer.as_str()).collect(),
            misplaced: accounts(Mapping::Unmatched)
                .filter_map(|listed| Some((listed.seen_as.as_deref()?, listed)))
                .collect(),
            rejected: rejected.collect(),
            customers,
            roster,
        }
    }

    /// Each thing that speaks for a customer, with its weight.
    fn evidence(&self, named: &NamedAccount<'a>) -> Vec<(&'a str, SuggestionReason, f64)> {
        use SuggestionReason::*;
        let mut found = Vec::new();
        let mut by_name =
            |name: &CompanyName, same: SuggestionReason, similar: Option<SuggestionReason>, weight: f64| {
                for (index, likeness) in self.index.like(name) {
                    let form = self.index.names[index].legal_form.zip(name.legal_form);
                    let by_form = form.map_or(0.0, |(one, other)| if one == other { 0.005 } else { -0.005 });
                    let by_form = by_form + if self.index.names[index].letters == name.letters { 0.003 } else { 0.0 };
                    let reason = if likeness >= 1.0 { Some(same.clone()) } else { similar.clone() };
                    found.extend(
                        reason.map(|reason| (self.customers[index].0.as_str(), reason, weight * likeness + by_form)),
                    );
                }
            };
        named.company.iter().for_each(|company| by_name(company, SameCompanyName, Some(SimilarCompanyName), 1.0));
        if let Some((organization, account)) =
            named.account.account_name.as_deref().and_then(|name| name.split_once('.'))
        {
            by_name(&CompanyName::parse(organization), SameOrganizationName, Some(SimilarOrganizationName), 0.9);
            by_name(&CompanyName::parse(account), SameAccountName, None, 0.6);
        }
        for sibling in self.siblings(named).iter().unique_by(|sibling| &sibling.account.consumer).take(2 * MOST) {
            let name = sibling.account.account_name.clone().unwrap_or_default();
            let is_another_company = named
                .company
                .as_ref()
                .zip(sibling.company.as_ref())
                .is_some_and(|(own, theirs)| !own.is_same_as(theirs));
            found.push((
                &sibling.account.consumer,
                SharesOrganization(name),
                if is_another_company { 0.8 } else { 1.1 },
            ));
        }
        let listed = named.organization.as_ref().and_then(|organization| self.roster.organizations.get(organization));
        found.extend(
            listed.into_iter().flatten().take(2 * MOST).map(|own| (own.customer.as_str(), ListedOrganization, 1.0)),
        );
        let misplaced = self.misplaced.get(named.account.account.as_str());
        found.extend(misplaced.map(|listed| {
            (listed.consumer.as_str(), SameLocator(AccountId::stored(&listed.account).region().name().to_owned()), 1.05)
        }));
        found.retain(|(customer, ..)| !self.rejected.contains(&(named.account.account.as_str(), *customer)));
        found
    }

    fn siblings(&self, named: &NamedAccount<'_>) -> &[NamedAccount<'a>] {
        named.organization.as_ref().and_then(|organization| self.linked.get(organization)).map_or(&[], Vec::as_slice)
    }

    fn of_account(&self, named: &NamedAccount<'a>) -> Vec<Suggestion> {
        let mut by_customer = BTreeMap::<&str, Vec<(SuggestionReason, f64)>>::new();
        for (customer, reason, weight) in self.evidence(named).into_iter().sorted_by(|a, b| b.2.total_cmp(&a.2)) {
            by_customer.entry(customer).or_default().push((reason, weight));
        }
        // A company's name that is quite unlike theirs says more than an organization that is a little like it.
        by_customer.retain(|_, evidence| {
            named.company.is_none() || !matches!(evidence[..], [(SuggestionReason::SimilarOrganizationName, _)])
        });
        let suggestion = |(id, evidence): (&str, Vec<(SuggestionReason, f64)>)| {
            let customer = &self.roster.customers[id];
            let further: f64 = evidence[1..].iter().map(|(_, weight)| weight).sum();
            Suggestion {
                account: named.account.account.clone(),
                account_name: named.account.account_name.clone(),
                company: named.account.company().map(str::to_owned),
                customer: id.to_owned(),
                customer_name: customer.name.as_deref().unwrap_or(id).to_owned(),
                score: evidence[0].1 + 0.1 * further - if customer.is_active { 0.0 } else { 0.02 },
                reasons: evidence.into_iter().map(|(reason, _)| reason).collect(),
                is_sure: false,
            }
        };
        let mut all =
            by_customer.into_iter().map(suggestion).sorted_by(|a, b| b.score.total_cmp(&a.score)).collect_vec();
        let is_strong = |one: &Suggestion| {
            one.reasons.iter().any(|reason| {
                !matches!(reason, SuggestionReason::SimilarCompanyName | SuggestionReason::SimilarOrganizationName)
            })
        };
        if let [first, rest @ ..] = &mut all[..] {
            first.is_sure = !rest.iter().any(is_strong) && self.is_sure(first, named);
        }
        // What is far behind the best would only be in the way.
        let bar = all.first().map_or(0.0, |first| if first.is_sure { first.score } else { first.score - 0.25 });
        all.into_iter().filter(|one| one.score >= bar).take(MOST).collect()
    }

    /// Call it only if no other customer has the same name or organization.
    fn is_sure(&self, suggestion: &Suggestion, named: &NamedAccount<'_>) -> bool {
        let Ok(index) = self.customers.binary_search_by_key(&&suggestion.customer, |(id, _)| id) else { return false };
        let (customer, own) = (self.customers[index].1, &self.index.names[index]);
        let has = |reason| suggestion.reasons.contains(&reason);
        let is_alike = |one: &CompanyName, other: &CompanyName| {
            one.is_same_as(other) && one.legal_form.zip(other.legal_form).is_none_or(|(one, other)| one == other)
        };
        // One word, such as Apex, is the name of many companies.
        let is_distinctive = own.words.len() > 1;
        let is_sure = match (&suggestion.reasons[0], &named.company) {
            // A group's subsidiaries, and a consultancy's clients, may share an organization.
            (SuggestionReason::SharesOrganization(_), company) => {
                self.siblings(named).iter().all(|sibling| match (company, &sibling.company) {
                    (Some(company), Some(theirs)) => is_alike(company, theirs),
                    (Some(company), None) => is_alike(company, own),
                    (None, _) => true,
                })
            }
            _ if self.in_use.contains(suggestion.customer.as_str()) => false,
            (SuggestionReason::SameCompanyName, Some(company)) => {
                let has_same_form = company.legal_form.is_some() && own.legal_form.is_some();
                is_alike(company, own)
                    && match is_distinctive {
                        true => has_same_form || (company.words == own.words && company.own_letters == own.own_letters),
                        false => {
                            company.letters == own.letters
                                && (has_same_form || has(SuggestionReason::SameOrganizationName))
                        }
                    }
            }
            (SuggestionReason::SameOrganizationName, None) => is_distinctive,
            _ => false,
        };
        is_sure && customer.is_active && !customer.is_internal
    }
}
