//! Whether each product is paid, a trial or free, where the config does not say.

use std::collections::{BTreeMap, HashSet};

use itertools::Itertools;

use super::dealings::{ConsumerDealings, Dealings};
use crate::analysis::context::entities::EntityIndex;
use crate::analysis::context::keys::ProductKey;
use crate::analysis::context::segments::{AccessBasis, ProductAccess};
use crate::domain::Access;

/// Fewer organizations than this outside the roster may be customers whom it lacks, or the provider's own teams.
const FEWEST_OUTSIDERS: usize = 4;

/// Those who have queried or installed one product. The provider's own teams are left out.
#[derive(Default)]
struct ProductUsers {
    all: u64,
    /// Those on the roster, and those who pay through the Marketplace.
    customers: u64,
    customers_without_trial: u64,
    trials: u64,
    has_purchases: bool,
    /// The organizations of the others, or their accounts if that is not known.
    outsiders: HashSet<String>,
}

pub(in crate::analysis) fn of_products(
    dealings: &Dealings<'_>,
    entities: &EntityIndex<'_>,
) -> BTreeMap<String, ProductAccess> {
    let config = &entities.inputs.config.products;
    let listings = entities.inputs.all_inventories().flat_map(|inventory| inventory.listings.iter().flatten());
    let organizational: HashSet<&str> = listings
        .filter(|listing| listing.is_organizational)
        .map(|listing| entities.product_name(&listing.global_name))
        .collect();
    let users = users(dealings, entities);
    // While most customers are unlinked, their accounts look like outsiders'.
    let active = entities.inputs.roster.customers.values().filter(|customer| customer.is_active);
    let is_linked = 2 * active.clone().filter(|customer| customer.has_account).count() >= active.count();
    let is_any_for_customers = is_linked && users.values().any(|users| 2 * users.customers > users.all);

    let mut all = BTreeMap::new();
    for (&product, users) in &users {
        let name = entities.products[product].as_str();
        let (access, basis) = match users {
            ProductUsers { has_purchases: true, .. } => (Access::Paid, AccessBasis::Purchases),
            // A trial listing may have the title of the private one that customers get.
            ProductUsers { trials: trials @ 1.., .. } if 2 * users.customers_without_trial <= users.all => {
                (Access::Trial, AccessBasis::OnlyTrials(*trials))
            }
            _ if is_any_for_customers
                && 3 * users.customers <= users.all
                && users.outsiders.len() >= FEWEST_OUTSIDERS =>
            {
                (Access::Free, AccessBasis::FewCustomers { customers: users.customers, users: users.all })
            }
            _ => (Access::Paid, AccessBasis::Assumed),
        };
        all.insert(name.to_owned(), ProductAccess { access, basis });
    }
    let for_own_teams = ProductAccess { access: Access::Paid, basis: AccessBasis::Organizational };
    let organizational = organizational.into_iter().chain(config.names().filter(|name| config.is_organizational(name)));
    all.extend(organizational.map(|name| (name.to_owned(), for_own_teams)));
    let contracts = entities.inputs.roster.contracts.by_customer.values().flatten().filter(|one| one.annual_cents > 0);
    let contracted =
        contracts.filter_map(|one| one.product.as_deref()).unique().filter_map(|one| entities.product_written_as(one));
    let under_contract = ProductAccess { access: Access::Paid, basis: AccessBasis::Contracts };
    all.extend(contracted.map(|name| (name.to_owned(), under_contract)));
    let charged = ProductAccess { access: Access::Paid, basis: AccessBasis::Charges };
    all.extend(dealings.charged_products.iter().map(|name| (name.clone(), charged)));
    all.extend(
        config
            .access()
            .iter()
            .map(|(name, &access)| (name.clone(), ProductAccess { access, basis: AccessBasis::Configured })),
    );
    all
}

fn users(dealings: &Dealings<'_>, entities: &EntityIndex<'_>) -> BTreeMap<ProductKey, ProductUsers> {
    let organization =
        |own: &ConsumerDealings<'_>| entities.accounts_of(own.consumer).find_map(|(_, account)| account.organization());
    let is_customer =
        |own: &ConsumerDealings<'_>| entities.customer(own.consumer).is_some() || own.first_payment.is_some();
    let of_customers: HashSet<String> =
        dealings.consumers.iter().filter(|own| is_customer(own)).filter_map(organization).collect();

    let mut users = BTreeMap::<_, ProductUsers>::new();
    for own in dealings
        .consumers
        .iter()
        .filter(|own| entities.customer(own.consumer).is_none_or(|customer| !customer.is_internal))
    {
        let outsider = organization(own).unwrap_or_else(|| entities.consumers[own.consumer].clone());
        let outsider = Some(outsider).filter(|outsider| !is_customer(own) && !of_customers.contains(outsider));
        let logged =
            own.events.iter().filter(|event| event.is_trial() || event.shows_purchase()).map(|event| event.product);
        for product in own.first_uses.keys().map(|(_, product)| *product).chain(logged).unique() {
            let events = || own.events.iter().filter(|event| event.product == product);
            let has_tried = events().any(|event| event.is_trial());
            let users = users.entry(product).or_default();
            users.all += 1;
            users.customers += u64::from(is_customer(own));
            users.customers_without_trial += u64::from(is_customer(own) && !has_tried);
            users.trials += u64::from(has_tried);
            users.has_purchases |= events().any(|event| event.shows_purchase());
            users.outsiders.extend(outsider.clone());
        }
    }
    users
}
