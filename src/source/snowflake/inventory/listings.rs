//! The listings: their titles, targets, schedules and refreshes.

use std::collections::BTreeSet;

use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::Value;

use super::client::{InventoryClient, with_name};
use super::region_groups::RegionGroups;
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
        let sql = with_name(DESCRIBE, &quoted(name));
        let grant = Inventory::listing_grant(&self.role, Some(name));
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

/// Whom a V2 manifest's `external_targets` offer a listing to.
#[derive(Debug, Default, PartialEq)]
struct ExternalTargets {
    /// `ORGANIZATION.ACCOUNT`, `ORGANIZATION.*`, or an account's name alone.
    pub accounts: Vec<String>,
    pub is_public: bool,
    pub has_external_readers: bool,
    pub has_unknown_form: bool,
}

/// Any other key may narrow or widen the entry, so it makes the form an unknown one.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Access {
    all_organizations: Option<bool>,
    organization: Option<String>,
    account: Option<String>,
    accounts: Option<Vec<String>>,
    external_consumers: Option<Vec<Value>>,
    /// They limit who in an account may read, and not which account may.
    #[serde(rename = "roles")]
    _roles: Option<Value>,
}

impl ExternalTargets {
    pub fn parse(section: &Value) -> Self {
        let mut targets = Self::default();
        let Some(keys) = section.as_object() else { return Self { has_unknown_form: true, ..targets } };
        for (key, value) in keys {
            match (key.as_str(), value) {
                ("access", Value::Array(entries)) => entries.iter().for_each(|entry| targets.add(entry)),
                (_, Value::Null) => {}
                _ => targets.has_unknown_form = true,
            }
        }
        targets
    }

    fn add(&mut self, entry: &Value) {
        let Ok(access) = Access::deserialize(entry) else {
            self.has_unknown_form = true;
            return;
        };
        let accounts: Vec<String> = access.accounts.into_iter().flatten().chain(access.account).collect();
        self.is_public |= access.all_organizations == Some(true);
        self.has_external_readers |= access.external_consumers.as_ref().is_some_and(|readers| !readers.is_empty());
        match access.organization {
            Some(organization) if accounts.is_empty() => self.accounts.push(format!("{organization}.*")),
            None if accounts.is_empty() => {
                self.has_unknown_form |= access.all_organizations.is_none() && access.external_consumers.is_none();
            }
            organization => self.accounts.extend(accounts.into_iter().map(|account| match &organization {
                Some(organization) if !account.contains('.') => format!("{organization}.{account}"),
                _ => account,
            })),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::ExternalTargets;

    fn parsed(entry: &str) -> ExternalTargets {
        ExternalTargets::parse(&serde_saphyr::from_str(&format!("access: [{entry}]")).unwrap())
    }

    #[test]
    fn each_private_form_names_its_accounts_and_is_not_public() {
        for (entry, expected) in [
            ("{organization: O, accounts: [A, P.B]}", &["O.A", "P.B"][..]),
            ("{organization: O}", &["O.*"]),
            ("{organization: O, account: A}", &["O.A"]),
            ("{account: O.A, roles: [R]}", &["O.A"]),
            ("{account: A, roles: [R]}", &["A"]),
            ("{all_organizations: false}", &[]),
        ] {
            let accounts = expected.iter().map(|&account| account.to_owned()).collect();
            assert_eq!(parsed(entry), ExternalTargets { accounts, ..Default::default() }, "{entry}");
        }
    }

    #[test]
    fn only_all_organizations_is_public() {
        assert_eq!(parsed("{all_organizations: true}"), ExternalTargets { is_public: true, ..Default::default() });
        assert_eq!(
            parsed("{external_consumers: [N]}"),
            ExternalTargets { has_external_readers: true, ..Default::default() }
        );
        for entry in ["{}", "O.A", "{roles: [R]}", "{groups: [G]}", "{organization: O, except: [A]}", "{accounts: A}"] {
            assert_eq!(parsed(entry), ExternalTargets { has_unknown_form: true, ..Default::default() }, "{entry}");
        }
    }
}
