//! How the others in a consumer's regions are doing.

use std::collections::BTreeMap;

use itertools::Itertools;

use super::text::short_name;
use crate::analysis::{Consumer, Consumers};
use crate::domain::Segment;
use crate::support::format::count;

/// The consumers of a region who were active this week, and those who ever were. Prospects are nobody's peers.
#[derive(Clone, Copy, Default)]
struct RegionActivity {
    this_week: u64,
    ever: u64,
}

impl RegionActivity {
    fn of(consumer: &Consumer) -> Self {
        let is_peer = consumer.segment != Segment::Prospect;
        Self {
            this_week: (is_peer && consumer.overall.week.now.days > 0).into(),
            ever: (is_peer && consumer.overall.last_seen.is_some()).into(),
        }
    }
}

pub struct Peers<'a> {
    regions: BTreeMap<&'a str, RegionActivity>,
}

impl<'a> Peers<'a> {
    pub fn of(consumers: &'a Consumers) -> Self {
        let mut regions: BTreeMap<&str, RegionActivity> = BTreeMap::new();
        for consumer in consumers.iter() {
            let own = RegionActivity::of(consumer);
            for region in &consumer.regions {
                let all = regions.entry(region).or_default();
                all.this_week += own.this_week;
                all.ever += own.ever;
            }
        }
        Self { regions }
    }

    pub fn sentences(&self, consumer: &Consumer) -> String {
        let own = RegionActivity::of(consumer);
        let in_region = |region: &String| {
            let all = self.regions.get(region.as_str()).copied().unwrap_or(own);
            let region = short_name(region);
            match all.ever - own.ever {
                0 => format!("No other consumer is in {region}."),
                others => format!(
                    "Others in {region} active this week: {} of {}.",
                    count(all.this_week - own.this_week),
                    count(others)
                ),
            }
        };
        consumer.regions.iter().take(3).map(in_region).join(" ")
    }
}
