//! Takes a whole inventory: the listings, then their shares, then the objects in those.

use std::collections::BTreeMap;

use chrono::NaiveDate;

use super::client::InventoryClient;
use super::region_groups::RegionGroups;
use super::{listings, objects, shares};
use crate::domain::{AccountId, quoted};
use crate::facts::inventory::Inventory;
use crate::snowflake::{self, Identity, Session};
use crate::support::error::{Error, Result};

/// What taking an inventory may run. Names that Snowflake gave take the place of the braces, quoted.
pub(crate) const STATEMENTS: [&str; 13] = [
    snowflake::CLOCK,
    listings::SHOW,
    listings::DESCRIBE,
    listings::REFRESHES,
    shares::GRANTS,
    shares::ROLE_GRANTS,
    shares::GRANTS_VIEW,
    shares::ROLE_GRANTS_VIEW,
    objects::DEPENDENCIES,
    objects::TABLES,
    objects::VIEWS,
    objects::DYNAMIC_TABLES,
    objects::REFRESHES,
];

pub fn take_inventory(
    session: &mut Session,
    identity: &Identity,
    groups: &RegionGroups,
    day: NaiveDate,
) -> Result<Inventory> {
    let at = snowflake::clock(session)?;
    let mut client = InventoryClient { session, role: quoted(&identity.role), failures: 0 };
    let listings = client.listings(groups);
    let mut shares = BTreeMap::new();
    for terms in listings.iter().flatten().flat_map(|listing| &listing.terms) {
        if let Some(name) = &terms.share {
            shares.entry(name.clone()).or_insert_with(|| client.share(name));
        }
    }
    let objects = client.objects(shares.values().flat_map(|(_, domains)| domains.clone()).collect());
    if client.session.stop().is_cancelled() {
        return Err(Error::stopped());
    }
    Ok(Inventory {
        day,
        at,
        role: client.role,
        home: AccountId::stored(&identity.provider.account).region(),
        shares: shares.into_iter().map(|(name, (share, _))| (name, share)).collect(),
        memory: Default::default(),
        listings,
        objects,
    })
}
