//! The listings: their titles, targets, schedules and refreshes.

use std::collections::BTreeSet;

use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::Value;

use super::client::{InventoryClient, with_name};
use super::region_groups::RegionGroups;
use super::targets::ExternalTargets;
use crate::domain::{Region, name_parts, quoted};
use crate::facts::inventory::{Gap, Inventory, Listing, Observed, Refreshes, Terms, private_group};
use crate::snowflake::Row;
use crate::support::error::{Error, Result};
use crate::support::format;

pub(super) const SHOW: &str = "SHOW LISTINGS LIMIT 10000";
pub(super) const DESCRIBE: &str = "DESCRIBE LISTING {name}";
pub(super) const REFRESHES: &str = include_str!("../sql/listing_refreshes.sql");

impl InventoryClient<'_> {
    pub(super) fn listings(&mut self, groups: &RegionGroups) -> Observed<Vec<Listing>> {
        let grant = Inventory::listing_grant(&self.role, None);
        let mut listings = self.show("the listings", &grant, SHOW, |row| {
            let is = |column, value: &str| row.optional(column).is_some_and(|text| text.eq_ignore_ascii_case(value));
            Ok(Listing {
                global_name: row.text("global_name")?.trim().to_uppercase(),
                name: row.text("name")?.to_owned(),
                title: row.text("title")?.trim().to_owned(),
                is_draft: is("state", "DRAFT"),
                is_organizational: is("distribution", "ORGANIZATION"),
                terms: Ok(Terms { is_public: row.flag("is_targeted") == Some(false), ..Terms::default() }),
                refreshes: Ok(Vec::new()),
            })
        })?;
        if listings.is_empty() {
            return Err(Gap::new("The role sees no listing.").needs(grant));
        }
        for listing in listings.iter_mut().filter(|listing| !listing.is_draft) {
            let is_public = listing.terms.as_ref().is_ok_and(|terms| terms.is_public);
            listing.terms = self.terms(&listing.name, is_public);
            listing.refreshes = match &listing.terms {
                Ok(terms) if terms.is_fulfilled => self.refreshes(listing, None),
                // Snowflake documents the refresh history only for auto-fulfilled listings.
                terms => terms.as_ref().map(|_| Vec::new()).map_err(Gap::clone),
            };
            self.add_private_groups(listing, groups);
        }
        Ok(listings)
    }

    /// Adds the refreshes of each group other than PUBLIC in which the listing has consumers or is offered.
    fn add_private_groups(&mut self, listing: &mut Listing, groups: &RegionGroups) {
        let (Ok(terms @ Terms { is_fulfilled: true, .. }), Ok(_)) = (&listing.terms, &listing.refreshes) else {
            return;
        };
        let offered = terms.regions.iter().filter_map(private_group);
        let wanted: BTreeSet<String> =
            groups.of_listing(&listing.global_name).chain(offered).map(str::to_owned).collect();
        for group in wanted {
            let found = self.refreshes(listing, Some(&group));
            if let (Ok(terms), Ok(refreshes)) = (&mut listing.terms, &mut listing.refreshes) {
                terms.region_groups.insert(group, found.map(|found| refreshes.extend(found)));
            }
        }
    }

    fn terms(&mut self, name: &str, is_public: bool) -> Observed<Terms> {
        let (sql, grant) = (with_name(DESCRIBE, &quoted(name)), Inventory::listing_grant(&self.role, Some(name)));
        let subject = format!("listing {}", quoted(name));
        let mut rows = self.ask(&subject, &grant, &sql, &[], |row| terms(row, is_public))?;
        rows.pop().ok_or_else(|| Gap::new(format!("Snowflake gave no description of {subject}.")).needs(grant))
    }

    fn refreshes(&mut self, listing: &Listing, group: Option<&str>) -> Observed<Vec<Refreshes>> {
        let name = &listing.name;
        let sql = REFRESHES.replace("{arguments}", &listing.refresh_history_arguments(group));
        let grant = Inventory::listing_grant(&self.role, Some(name));
        self.ask(&format!("the refreshes of listing {}", quoted(name)), &grant, &sql, &[], |row| {
            let message = format::one_line(row.text("FAILURE")?, 300);
            Ok(Refreshes {
                region: Region::new(row.text("REGION_GROUP")?, row.text("SNOWFLAKE_REGION")?),
                is_own: row.text("LISTING_NAME")?.trim_matches('"').eq_ignore_ascii_case(name),
                first_started_at: row.instant("FIRST_STARTED_AT")?,
                completed_at: row.instant("COMPLETED_AT")?,
                data_at: row.instant("DATA_AT")?,
                failure: row.instant("FAILED_AT")?.map(|at| (at, message)),
            })
        })
    }
}

/// The parts of a manifest that we read. The rest, which may name people, is never kept.
#[derive(Default, Deserialize)]
#[serde(default)]
struct ListingManifest {
    targets: Option<Targets>,
    external_targets: Option<Value>,
    open_sharing: Option<IgnoredAny>,
    locations: Option<Locations>,
    auto_fulfillment: Option<Fulfillment>,
}

#[derive(Deserialize)]
struct Locations {
    access_regions: Option<Vec<Location>>,
}

#[derive(Deserialize)]
struct Location {
    name: String,
}

#[derive(Default, Deserialize)]
struct Targets {
    accounts: Option<Vec<String>>,
    regions: Option<Vec<String>>,
}

#[derive(Deserialize)]
struct Fulfillment {
    refresh_schedule: Option<String>,
}

/// The columns and the manifest each say some of it, and either may be empty.
fn terms(row: &Row<'_>, is_public: bool) -> Result<Terms> {
    let manifest = row.optional("manifest_yaml").map(serde_saphyr::from_str::<ListingManifest>).transpose();
    // The parser's own message would quote the manifest.
    let manifest = manifest.map_err(|_| Error::new("its manifest is not in a known form"))?.unwrap_or_default();
    let listed = |column| {
        let items = row.optional(column).unwrap_or_default().split(',');
        items.map(|item| item.trim().trim_matches(['[', ']', '"', ' ', '\n']).to_owned())
    };
    let has_v2_manifest = manifest.external_targets.is_some() || manifest.locations.is_some();
    let locations = manifest.locations.and_then(|locations| locations.access_regions).into_iter().flatten();
    let Targets { accounts, regions } = manifest.targets.unwrap_or_default();
    let external = manifest.external_targets.as_ref().map(ExternalTargets::parse).unwrap_or_default();
    let has_external_readers = external.has_external_readers || manifest.open_sharing.is_some();
    let targets = listed("target_accounts").chain(accounts.into_iter().flatten()).chain(external.accounts);
    let targets: Vec<String> =
        targets.map(|target| target.replace('"', "").to_uppercase()).filter(|target| !target.is_empty()).collect();

    let names_nobody = targets.is_empty() && !has_external_readers && !external.has_unknown_form;
    let is_public = (is_public && names_nobody) || external.is_public || regions.iter().flatten().next().is_some();
    let regions: Vec<String> = listed("regions")
        .chain(regions.into_iter().flatten())
        .chain(locations.map(|location| location.name))
        .filter(|region| !region.is_empty())
        .collect();
    let is_everywhere = regions.iter().any(|region| region.eq_ignore_ascii_case("ALL"));
    Ok(Terms {
        share: row.get("share")?.filter(|share| !share.is_empty()).and_then(|share| name_parts(share).pop()),
        targets: targets.into_iter().collect(),
        regions: regions.iter().filter(|_| !is_everywhere).map(|region| Region::parse(region)).collect(),
        is_fulfilled: manifest.auto_fulfillment.is_some()
            || row.optional("refresh_type").or(row.optional("refresh_schedule")).is_some(),
        schedule: manifest
            .auto_fulfillment
            .and_then(|fulfillment| fulfillment.refresh_schedule)
            .or_else(|| row.optional("refresh_schedule").map(str::to_owned)),
        is_public,
        has_v2_manifest,
        has_external_readers,
        has_unknown_targets: external.has_unknown_form,
        region_groups: Default::default(),
    })
}
