//! Snowflake's on-demand prices in USD, from its Service Consumption Table of [`LIST_PRICES_OF`].
//!
//! Credits and storage are priced where the copy is, and transfer by the region that it leaves.
//! A region that is not here has no list price; none is guessed.

use serde::Deserialize;

use crate::domain::Region;
use crate::support::format;

pub const LIST_PRICES_OF: &str = "18 Aug 2026";

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(try_from = "String")]
pub(super) enum Edition {
    Standard,
    Enterprise,
    BusinessCritical,
}

impl TryFrom<String> for Edition {
    type Error = &'static str;

    fn try_from(name: String) -> Result<Self, Self::Error> {
        let editions = [
            ("standard", Self::Standard),
            ("enterprise", Self::Enterprise),
            ("business_critical", Self::BusinessCritical),
        ];
        let edition = editions.into_iter().find(|(known, _)| format::same_name(known, &name));
        edition.map(|(_, edition)| edition).ok_or("expected \"standard\", \"enterprise\" or \"business_critical\"")
    }
}

/// The price of a terabyte that leaves a region.
#[derive(Clone, Copy)]
enum Egress {
    /// Within the same cloud, and to another.
    Flat(f64, f64),
    /// From Azure in America or Europe.
    Azure,
    Google,
}

/// Regions, their credit price in each edition, their terabyte-month, and their egress.
const PRICES: [(&[&str], [f64; 3], f64, Egress); 14] = [
    (&["AWS_US_EAST_1", "AWS_US_EAST_2", "AWS_US_WEST_2"], [2.0, 3.0, 4.0], 23.0, Egress::Flat(20.0, 90.0)),
    (&["AWS_EU_WEST_1"], [2.6, 3.9, 5.2], 23.0, Egress::Flat(20.0, 90.0)),
    (&["AWS_EU_CENTRAL_1"], [2.6, 3.9, 5.2], 24.5, Egress::Flat(20.0, 90.0)),
    (&["AWS_EU_WEST_2"], [2.7, 4.0, 5.4], 24.0, Egress::Flat(20.0, 90.0)),
    (&["AWS_AP_SOUTHEAST_1"], [2.5, 3.7, 5.0], 25.0, Egress::Flat(90.0, 120.0)),
    (&["AWS_AP_SOUTHEAST_2"], [2.75, 4.05, 5.5], 25.0, Egress::Flat(140.0, 140.0)),
    (&["AWS_AP_NORTHEAST_1"], [2.85, 4.3, 5.7], 25.0, Egress::Flat(90.0, 114.0)),
    (&["AZURE_EASTUS2", "AZURE_WESTUS2", "AZURE_CENTRALUS"], [2.0, 3.0, 4.0], 23.0, Egress::Azure),
    (&["AZURE_WESTEUROPE", "AZURE_NORTHEUROPE"], [2.6, 3.9, 5.2], 23.0, Egress::Azure),
    (&["AZURE_UKSOUTH"], [2.7, 4.0, 5.4], 24.0, Egress::Azure),
    (&["AZURE_AUSTRALIAEAST"], [2.75, 4.05, 5.5], 25.0, Egress::Flat(80.0, 120.0)),
    (&["GCP_US_CENTRAL1"], [2.0, 3.0, 4.0], 20.0, Egress::Google),
    (&["GCP_US_EAST4"], [2.0, 3.0, 4.0], 23.0, Egress::Google),
    (&["GCP_EUROPE_WEST4"], [2.6, 3.9, 5.2], 20.0, Egress::Google),
];

#[derive(Clone, Copy, PartialEq)]
enum Place {
    NorthAmerica,
    Europe,
    Asia,
    Korea,
    Australia,
    MiddleEast,
    SouthAmerica,
}

/// Each with the beginnings of its regions' names.
const PLACES: [(Place, &[&str]); 7] = [
    (
        Place::NorthAmerica,
        &[
            "AWS_US_",
            "AWS_CA_",
            "GCP_US_",
            "AZURE_EASTUS",
            "AZURE_WESTUS",
            "AZURE_CENTRALUS",
            "AZURE_SOUTHCENTRALUS",
            "AZURE_CANADA",
            "AZURE_MEXICO",
        ],
    ),
    (
        Place::Europe,
        &[
            "AWS_EU_",
            "GCP_EUROPE_",
            "AZURE_WESTEUROPE",
            "AZURE_NORTHEUROPE",
            "AZURE_UKSOUTH",
            "AZURE_SWITZERLAND",
            "AZURE_SWEDEN",
        ],
    ),
    (
        Place::Asia,
        &[
            "AWS_AP_SOUTHEAST_1",
            "AWS_AP_NORTHEAST_1",
            "AWS_AP_SOUTH_1",
            "AZURE_JAPAN",
            "AZURE_SOUTHEASTASIA",
            "AZURE_CENTRALINDIA",
        ],
    ),
    (Place::Korea, &["AWS_AP_NORTHEAST_2", "AZURE_KOREA"]),
    (Place::MiddleEast, &["AZURE_UAE", "GCP_ME_", "AWS_ME_CENTRAL_1"]),
    (Place::SouthAmerica, &["AWS_SA_"]),
    (Place::Australia, &["AWS_AP_SOUTHEAST_2", "AZURE_AUSTRALIA", "GCP_AUSTRALIA_"]),
];

/// What one provider's list prices depend on.
pub(crate) struct ListPrices {
    pub(super) edition: Edition,
    /// The region that its data leaves. Transfer has no list price while that is not known.
    pub home: Option<Region>,
}

impl ListPrices {
    /// For a credit, a terabyte transferred, and a terabyte stored for a month.
    pub(super) fn of(&self, region: &Region) -> [Option<f64>; 3] {
        let prices = |region: &Region| PRICES.iter().find(|(names, ..)| names.contains(&region.name()));
        let transfer = self.home.as_ref().and_then(|home| transfer(prices(home)?.3, home.name(), region.name()));
        [prices(region).map(|prices| prices.1[self.edition as usize]), transfer, prices(region).map(|prices| prices.2)]
    }
}

fn transfer(egress: Egress, from: &str, to: &str) -> Option<f64> {
    let cloud = |name: &str| ["AWS_", "AZURE_", "GCP_"].into_iter().find(|cloud| name.starts_with(cloud));
    let place = |name: &str| {
        PLACES.iter().find(|(_, starts)| starts.iter().any(|start| name.starts_with(start))).map(|(place, _)| *place)
    };
    Some(match (egress, cloud(from)? == cloud(to)?) {
        (Egress::Flat(within, _), true) => within,
        (Egress::Flat(_, beyond), false) => beyond,
        (Egress::Azure, false) => 87.5,
        (Egress::Google, false) => match place(to)? {
            Place::NorthAmerica | Place::Europe | Place::Asia => 120.0,
            Place::MiddleEast => 150.0,
            Place::Korea | Place::Australia | Place::SouthAmerica => 190.0,
        },
        (_, true) if place(from)? == place(to)? => 20.0,
        (Egress::Azure, true) => 50.0,
        (Egress::Google, true) => match place(to)? {
            Place::NorthAmerica | Place::Europe => 50.0,
            Place::Asia | Place::Korea => 80.0,
            Place::MiddleEast => 110.0,
            Place::SouthAmerica => 140.0,
            Place::Australia => 100.0,
        },
    })
}
