//! Helio's invented consumers, and the days on which each of them queries.

use std::ops::RangeInclusive;

use chrono::{Datelike, NaiveDate};
use rand::RngExt;
use rand_chacha::ChaCha8Rng;

use super::sites::{ASIA, CENTRAL, EAST, EUROPE, FLEET_LISTING, HOME, Site};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum UsagePattern {
    DailyJob,
    WeekdayTeam,
    Light,
    Weekly,
    Monthly,
    AdHoc,
}

/// Ages are days before the end of the year.
#[derive(Clone, Debug)]
pub(super) struct Consumer {
    pub number: usize,
    pub name: String,
    pub site: Site,
    pub habit: UsagePattern,
    pub is_internal: bool,
    pub joined: i64,
    pub left: Option<i64>,
    /// From this age on, most of the team has stopped coming.
    faded: Option<i64>,
    /// From this age on, the people have left and only a job goes on.
    deserted: Option<i64>,
    /// Its queries are so many times those of its habit, and from this age on, so many.
    volume: Option<(u32, i64, u32)>,
    /// The ages between which it also uses Benchmarks.
    pub second_product: Option<RangeInclusive<i64>>,
    /// What Snowflake calls the account, if that does not follow from the company's name.
    account: Option<String>,
}

/// The stories that are told by more than queries, by the consumer's number.
pub(super) const VOLUME_FELL: usize = 7;
pub(super) const CANCELLED: usize = 12;
pub(super) const ON_TRIAL: usize = 51;
/// An account that stopped, and the new one that took its place.
pub(super) const MOVED: (usize, usize) = (15, 70);
/// A production account that stopped, and the development account that goes on beside it.
pub(super) const STOPPED: (usize, usize) = (33, 71);

const PLACES: [&str; 27] = [
    "Alderbay",
    "Brightmoor",
    "Cindervale",
    "Dunlow",
    "Elmstrand",
    "Farrowgate",
    "Glenmarsh",
    "Harrowfield",
    "Isenbrook",
    "Juniper Row",
    "Kestrelby",
    "Larkhollow",
    "Marlowick",
    "Northwhistle",
    "Oakhaven",
    "Pellmere",
    "Quillford",
    "Redfernley",
    "Saltmarrow",
    "Tidewick",
    "Umberfell",
    "Veldstone",
    "Wrenfield",
    "Yarrowdale",
    "Zephyrcombe",
    "Ashgarth",
    "Birchwhistle",
];
const TRADES: [&str; 10] =
    ["Freight", "Health", "Retail", "Energy", "Foods", "Robotics", "Transit", "Insurance", "Media", "Labs"];
const TEAMS: [&str; 6] = ["Finance", "Support", "Data Science", "Operations", "Marketing", "Field Service"];
const CUSTOMERS: usize = 2 * PLACES.len();

pub(super) fn cast() -> Vec<Consumer> {
    use UsagePattern::*;
    let habits =
        [DailyJob, WeekdayTeam, Weekly, WeekdayTeam, DailyJob, Light, Monthly, DailyJob, WeekdayTeam, AdHoc, Light];
    let customer = |number: usize| {
        let name = format!("{} {}", PLACES[number * 4 % PLACES.len()], TRADES[number * 3 % TRADES.len()]);
        // Twenty were there from the start, and the others came over the year.
        let joined = if number < 20 { 400 } else { (CUSTOMERS as i64 - number as i64) * 10 - 14 };
        Consumer::new(
            number,
            name,
            [HOME, EAST, HOME, EAST, HOME, EUROPE, HOME][number % 7],
            habits[number % habits.len()],
            joined,
        )
    };
    let team = |(index, team): (usize, &str)| Consumer {
        name: format!("Helio {team}"),
        site: if index == 3 { EAST } else { HOME },
        is_internal: true,
        joined: 400 - 55 * index as i64,
        ..customer(CUSTOMERS + 1 + index)
    };
    let mut cast: Vec<Consumer> = (0..CUSTOMERS).map(customer).chain(TEAMS.into_iter().enumerate().map(team)).collect();

    // Two went quiet this week, and others before them.
    for (number, left) in [(4, 9), (14, 13), (24, 41), (1, 96), (29, 150), (19, 215), (31, 118)] {
        cast[number].left = Some(left);
    }
    // The only customer in one region left, and its refreshes went on.
    (cast[8].site, cast[8].left) = (CENTRAL, Some(61));
    (cast[3].faded, cast[25].faded) = (Some(34), Some(31));
    // A new region is refreshed every day for one customer, who reads it once a month.
    (cast[46].site, cast[46].habit) = (ASIA, UsagePattern::Monthly);
    cast[11].deserted = Some(40);
    (cast[52].joined, cast[53].joined, cast[53].habit) = (7, 5, DailyJob);
    // The largest customer's queries fell by nine tenths, and another's grew sixfold.
    (cast[VOLUME_FELL].volume, cast[23].volume) = (Some((10, 26, 1)), Some((1, 33, 6)));
    // One stopped using Benchmarks, one took it up, and two use it all along.
    for (number, ages) in [(18, 21..=300), (34, 0..=24), (0, 0..=400), (30, 0..=400)] {
        cast[number].second_product = Some(ages);
    }
    (cast[ON_TRIAL].joined, cast[ON_TRIAL].habit) = (24, WeekdayTeam);
    cast[MOVED.0].left = Some(17);
    let old = &cast[MOVED.0];
    cast.push(Consumer {
        number: MOVED.1,
        joined: 16,
        left: None,
        account: Some(old.account_name().replace(".MAIN", ".PROD")),
        ..old.clone()
    });
    let production = &cast[STOPPED.0];
    let development = Consumer {
        number: STOPPED.1,
        habit: WeekdayTeam,
        account: Some(production.account_name().replace(".MAIN", ".DEV")),
        ..production.clone()
    };
    cast.push(development);
    cast[STOPPED.0].left = Some(15);
    cast
}

/// `ORGANIZATION.ACCOUNT`, from a company's name.
pub(super) fn account_name(company: &str) -> String {
    match company.strip_prefix("Helio ") {
        Some(team) => format!("HELIO.{}", team.replace(' ', "_")).to_uppercase(),
        None => format!("{}.MAIN", company.replace(' ', "")).to_uppercase(),
    }
}

impl Consumer {
    /// A customer to whom nothing happens.
    pub fn new(number: usize, name: String, site: Site, habit: UsagePattern, joined: i64) -> Self {
        let (left, faded, deserted, volume, second_product, account) = Default::default();
        Self {
            number,
            name,
            site,
            habit,
            is_internal: false,
            joined,
            left,
            faded,
            deserted,
            volume,
            second_product,
            account,
        }
    }

    pub fn locator(&self) -> String {
        format!("DM{:05}", 10_007 + self.number * 1_237)
    }

    pub fn account_name(&self) -> String {
        self.account.clone().unwrap_or_else(|| account_name(&self.name))
    }

    pub fn listing(&self) -> (&'static str, &'static str) {
        if self.is_internal { (FLEET_LISTING, "Fleet Intelligence") } else { (self.site.listing, self.site.title()) }
    }

    /// Distinct users in the 28 days up to that age.
    pub fn users(&self, age: i64) -> i64 {
        let team = if matches!(self.habit, UsagePattern::DailyJob | UsagePattern::WeekdayTeam) {
            4 + self.number as i64 % 7
        } else {
            1
        };
        let gone_for = self.deserted.map_or(0, |deserted| (deserted - age).clamp(0, 28));
        1 + (team - 1) * (28 - gone_for) / 28
    }

    pub fn queries_on(&self, day: NaiveDate, age: i64, random: &mut ChaCha8Rng) -> u32 {
        if age > self.joined || self.left.is_some_and(|left| age < left) {
            return 0;
        }
        // Helio's customers take the year's end off, and the first full week of August.
        let summer = day.month() == 8 && day.iso_week().week() == 32;
        let is_holiday = (day.month() == 12 && day.day() >= 24) || day.ordinal() == 1 || summer;
        let weekday = day.weekday().num_days_from_monday() as usize;
        let working = |chance| if weekday < 5 && !is_holiday { chance } else { 0.0 };
        let certain = |is_due: bool| f64::from(u8::from(is_due));
        let (chance, most) = match self.habit {
            _ if self.faded.is_some_and(|faded| age < faded) => {
                (working(certain(weekday == 1 || (weekday == 3 && day.day() > 20))), 3)
            }
            UsagePattern::DailyJob => (0.99, 5),
            UsagePattern::WeekdayTeam => (working(0.9), 9),
            UsagePattern::Light => (working(0.3), 3),
            UsagePattern::Weekly => (certain(weekday == self.number % 5), 6),
            UsagePattern::Monthly => (certain((day.day0() as usize).abs_diff(self.number % 26) <= 1), 12),
            UsagePattern::AdHoc => (0.12, 4),
        };
        let is_edge = age == self.joined || self.left == Some(age) && self.habit == UsagePattern::DailyJob;
        let times = self.volume.map_or(1, |(before, changed, after)| if age < changed { after } else { before });
        if random.random_bool(chance) || is_edge { times * random.random_range(1..=most) } else { 0 }
    }
}
