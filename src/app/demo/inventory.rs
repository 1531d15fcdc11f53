//! The inventory of Helio's listings, with a few faults for the checks to find.

use std::collections::{BTreeMap, BTreeSet};

use chrono::{DateTime, NaiveDate, NaiveTime, TimeDelta, Utc};

use super::consumers::{self, Consumer};
use super::rows::{BENCHMARKS, FLEET, INSIGHTS, MARKET, SNAPSHOT};
use super::sites::{
    ASIA, BENCHMARKS_LISTING, CENTRAL, EAST, EUROPE, FLEET_LISTING, FRANKFURT, HOME, LONDON, Site, TOKYO,
};
use super::{customers, europe};
use crate::domain::{ObjectName, Region};
use crate::facts::inventory::{
    DynamicTable, Gap, Grant, Inventory, Listing, Memory, Object, ObjectKind, Refreshes, Settings, Share, Terms,
};

const ROLE: &str = "SHAREPULSE";
/// An offboarded customer who was taken off the listing, where the other was forgotten; and a paying one, who was
/// taken off by mistake and so went quiet.
const UNTARGETED: [usize; 2] = [19, 14];

/// Each provider's, by its name.
pub fn inventories(today: NaiveDate) -> [(&'static str, Inventory); 2] {
    [("us", of_us(today)), ("eu", of_eu(today))]
}

fn of_eu(today: NaiveDate) -> Inventory {
    let mut helio = Helio::on(today);
    let buyers = europe::cast(&consumers::cast()[customers::OF_BOTH]);
    helio.add_share(LONDON, "MARKET", MARKET.map(|(view, _)| view).into_iter());
    helio.add_listing(
        LONDON,
        "MARKET",
        buyers.iter().filter(|buyer| buyer.left.is_none()).map(Consumer::account_name).collect(),
    );
    helio.inventory(FRANKFURT)
}

fn of_us(today: NaiveDate) -> Inventory {
    let mut helio = Helio::on(today);
    let cast = consumers::cast();
    for (site, name) in [(HOME, "HOME"), (EAST, "EAST"), (CENTRAL, "CENTRAL"), (EUROPE, "EUROPE"), (ASIA, "ASIA")] {
        let customers = cast.iter().filter(|consumer| {
            consumer.site == site && !consumer.is_internal && !UNTARGETED.contains(&consumer.number)
        });
        let targets = customers.map(Consumer::account_name).chain(customers::targeted_while_waiting(site)).collect();
        let views = INSIGHTS.map(|(view, _)| view).into_iter().chain((site == HOME).then_some("V_LEGACY_EXPORT"));
        let name = format!("INSIGHTS_{name}");
        helio.add_share(site, &name, views);
        helio.add_listing(site, &name, targets);
    }
    let fleet = Site { listing: FLEET_LISTING, ..EAST };
    helio.add_share(fleet, "FLEET", FLEET.map(|(view, _)| view).into_iter());
    helio.add_listing(fleet, "FLEET", BTreeSet::new());
    let subscribers = cast.iter().filter(|consumer| consumer.second_product.is_some()).map(Consumer::account_name);
    let benchmarks = Site { listing: BENCHMARKS_LISTING, ..HOME };
    helio.add_share(benchmarks, "BENCHMARKS", BENCHMARKS.map(|(view, _)| view).into_iter());
    helio.add_listing(benchmarks, "BENCHMARKS", subscribers.collect());
    helio.add_share(TOKYO, "SNAPSHOT", SNAPSHOT.map(|(view, _)| view).into_iter());
    helio.add_listing(TOKYO, "SNAPSHOT", BTreeSet::new());
    helio.inventory(HOME)
}

struct Helio {
    at: DateTime<Utc>,
    listings: Vec<Listing>,
    shares: BTreeMap<String, Share>,
    objects: BTreeMap<ObjectName, Object>,
}

impl Helio {
    fn on(today: NaiveDate) -> Self {
        let at = today.and_time(NaiveTime::MIN).and_utc() + TimeDelta::hours(9);
        Self { at, listings: Vec::new(), shares: BTreeMap::new(), objects: BTreeMap::new() }
    }

    fn inventory(self, home: Site) -> Inventory {
        let Self { at, listings, shares, objects } = self;
        let (role, home) = (ROLE.to_owned(), Region::parse(home.region));
        Inventory {
            day: at.date_naive(),
            at,
            role,
            home,
            listings: Ok(listings),
            shares,
            objects,
            memory: Memory::default(),
        }
    }

    fn ago(&self, minutes: i64) -> Option<DateTime<Utc>> {
        Some(self.at - TimeDelta::minutes(minutes))
    }

    /// Adds the share of the listing `name`, its views, and the tables that they read.
    fn add_share<'a>(&mut self, site: Site, name: &str, views: impl Iterator<Item = &'a str>) {
        let (is_internal, long_ago) = (site.listing == FLEET_LISTING, self.ago(420 * 1440));
        let named = |schema, name: &str| ObjectName::new(&format!("HELIO_{}", site.listing), schema, name);
        let settings = Settings {
            created_at: long_ago,
            has_change_tracking: Some(true),
            retention_days: Some(1),
            is_iceberg: false,
        };
        let object = |kind, reads: &[&ObjectName]| Object {
            kind,
            reads: Ok(reads.iter().copied().cloned().collect()),
            settings: Ok(settings.clone()),
        };
        let (raw, prepared) = (named("RAW", "EVENTS"), named("PREPARE", "CUSTOMER_EVENTS"));
        let mut table = object(ObjectKind::Table, &[]);
        table.settings.iter_mut().for_each(|settings| settings.has_change_tracking = Some(!is_internal));
        self.objects.insert(raw.clone(), table);

        let is_prepared = ![HOME, LONDON, TOKYO].contains(&site) && !is_internal;
        if is_prepared {
            let table = DynamicTable {
                state: Some("ACTIVE".to_owned()),
                target_lag: Some("10 MINUTES".to_owned()),
                mode: Some(if site == EAST { "FULL" } else { "INCREMENTAL" }.to_owned()),
                data_at: self.ago(4),
                last_refresh: match site {
                    ASIA => Err(Gap::new(format!("The role sees no refresh of {prepared} in 7 days."))
                        .needs(Inventory::object_grant(ROLE, &prepared, "MONITOR ON DYNAMIC TABLE"))),
                    _ => Ok(("SUCCEEDED".to_owned(), String::new())),
                },
            };
            self.objects.insert(prepared.clone(), object(ObjectKind::Dynamic(Box::new(Ok(table))), &[&raw]));
        }
        let mut share = Share { is_whole: true, ..Share::default() };
        for view in views {
            let reads = if is_prepared && view == INSIGHTS[0].0 { &prepared } else { &raw };
            self.objects.insert(named("PUBLISH", view), object(ObjectKind::View, &[reads]));
            share
                .grants
                .insert(named("PUBLISH", view), Grant { since: long_ago, grantee: format!("SHARE {name}_SHARE") });
        }
        self.shares.insert(format!("{name}_SHARE"), share);
    }

    fn add_listing(&mut self, site: Site, name: &str, targets: BTreeSet<String>) {
        let is_internal = site.listing == FLEET_LISTING;
        // Europe's refreshes have failed for nine days, and are billed all the same.
        let completed = if site == EUROPE { 9 * 1440 + 35 } else { 20 + 3 * self.listings.len() as i64 };
        let refreshes = Refreshes {
            region: Region::parse(site.region),
            is_own: true,
            first_started_at: self.ago(14 * 1440),
            completed_at: self.ago(completed),
            data_at: self.ago(completed + 6),
            failure: self
                .ago(35)
                .filter(|_| site == EUROPE)
                .map(|at| (at, "A shared view references an object in another database".to_owned())),
        };
        let schedule = (site != HOME).then(|| "60 MINUTE".to_owned());
        self.listings.push(Listing {
            global_name: site.listing.to_owned(),
            name: name.to_owned(),
            title: site.title().to_owned(),
            is_draft: false,
            is_organizational: is_internal,
            refreshes: Ok(schedule.iter().map(|_| refreshes.clone()).collect()),
            terms: Ok(Terms {
                share: Some(format!("{name}_SHARE")),
                targets,
                is_public: site == TOKYO,
                is_fulfilled: site != HOME,
                schedule,
                ..Terms::default()
            }),
        });
    }
}
