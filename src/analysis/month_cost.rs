//! One month's cost by region, product, consumer and provider, and its margin. Each is a sum of the same lines of `showback`.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;

use super::amount::Amount;
use super::consumers::list::Consumers;
use super::cost::attribution::Line;
use super::cost::spend::Spend;
use super::revenue::margin::{Breakdown, Entries, Entry};
use super::revenue::months::MarginMonths;
use super::revenue::summary::MarginSummary;
use crate::analysis::cost::events::CostEvent;
use crate::analysis::revenue::margin::EntryKind;
use crate::analysis::usage::histories::Histories;
use crate::domain::{Month, Window};
use crate::support::error::Result;

/// Up to the settled day. Each list has the dearest first.
#[derive(Debug, Default)]
pub(crate) struct MonthCost {
    pub total: Spend,
    pub idle: Option<Spend>,
    pub unattributed: Option<Spend>,
    pub regions: Vec<(String, Spend)>,
    pub products: Vec<(String, Spend)>,
    /// Empty for one provider.
    pub providers: Vec<(String, Spend)>,
    pub margin: Option<MarginSummary>,
    /// Each by their index among all consumers, with their cost and their credits. A server keeps a year of these.
    pub consumers: Box<[(usize, [Amount; 2])]>,
    /// Each region's products.
    pub in_regions: BTreeMap<String, Vec<(String, Spend)>>,
    /// Those whose whole cost was for nobody.
    pub idle_regions: BTreeSet<String>,
    /// Those on any of its days, the newest first.
    pub events: Vec<CostEvent>,
    /// Those of its days that have settled, if any has.
    pub days: Option<Window>,
}

impl MonthCost {
    pub fn of(month: Month, histories: &Histories<'_>, consumers: &Consumers) -> Result<Self> {
        let stored = MarginMonths::load(histories)?;
        let has_several = histories.history.providers().len() > 1;
        let (days, events) = stored.showback.events_of(month).unzip();
        Ok(Self {
            events: events.unwrap_or_default(),
            days: days.filter(|days| !days.is_empty()),
            ..Self::of_entries(&stored.month(month)?, has_several, consumers)
        })
    }

    pub fn of_region(&self, name: &str) -> Option<Spend> {
        self.regions.iter().find(|(region, _)| region == name).map(|(_, spend)| *spend)
    }

    fn of_entries(entries: &Entries, has_providers: bool, consumers: &Consumers) -> Self {
        let costs =
            |by| entries.by(by).into_iter().filter(|(_, sum)| sum.has_cost).map(|(entry, sum)| (entry, sum.spend));
        let named = |by, name: fn(&Entry) -> &String| {
            dearest_first(costs(by).map(|(entry, spend)| (name(entry).clone(), spend)))
        };
        let lines = costs(Breakdown::Consumer).collect_vec();
        let of_kind = |line: Line| lines.iter().filter(move |(entry, _)| entry.line == line);
        let in_regions = costs(Breakdown::ProductAndRegion)
            .map(|(entry, spend)| (entry.region.clone(), (entry.product.clone(), spend)));
        let priced = entries
            .entries
            .iter()
            .filter(|entry| matches!(entry.kind, EntryKind::Cost(_)))
            .into_group_map_by(|entry| &entry.region);
        let idle = priced.into_iter().filter(|(_, own)| own.iter().all(|entry| entry.line == Line::Idle));
        Self {
            in_regions: in_regions
                .into_group_map()
                .into_iter()
                .map(|(region, own)| (region, dearest_first(own.into_iter())))
                .collect(),
            idle_regions: idle.map(|(region, _)| region.clone()).collect(),
            events: Vec::new(),
            days: None,
            total: entries.total().spend,
            idle: of_kind(Line::Idle).map(|(_, spend)| *spend).sum1(),
            unattributed: of_kind(Line::Unattributed).map(|(_, spend)| *spend).sum1(),
            regions: named(Breakdown::Region, |entry| &entry.region),
            products: named(Breakdown::Product, |entry| &entry.product),
            providers: dearest_first(entries.providers.clone().into_iter().filter(|_| has_providers)),
            margin: entries.consumer_margins().map(|consumers| MarginSummary::of(entries, &consumers, has_providers)),
            consumers: of_kind(Line::Consumer)
                .sorted_by(|(_, one), (_, other)| other.by_size(one))
                .filter_map(|(entry, spend)| {
                    Some((consumers.index_of(&entry.consumer)?, [spend.amount(), spend.credits()]))
                })
                .collect(),
        }
    }
}

fn dearest_first(sums: impl Iterator<Item = (String, Spend)>) -> Vec<(String, Spend)> {
    sums.sorted_by(|(_, one), (_, other)| other.by_size(one)).collect()
}
