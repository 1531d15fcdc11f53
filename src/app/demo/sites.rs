//! Helio's regions and listings.

/// A region of Helio's, with the listing that serves its customers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Site {
    pub(crate) region: &'static str,
    pub(crate) listing: &'static str,
}

pub(super) const HOME: Site = Site { region: "AWS_US_WEST_2", listing: "GZT1Z0A1" };

pub(super) const EAST: Site = Site { region: "AWS_US_EAST_1", listing: "GZT1Z0B2" };

pub(super) const CENTRAL: Site = Site { region: "GCP_US_CENTRAL1", listing: "GZT1Z0C3" };

pub(super) const EUROPE: Site = Site { region: "AZURE_WESTEUROPE", listing: "GZT1Z0D4" };

pub(super) const ASIA: Site = Site { region: "AWS_AP_SOUTHEAST_1", listing: "GZT1Z0E6" };

/// The organizational listing, for Helio's own teams.
pub(super) const FLEET_LISTING: &str = "GZT1Z0F5";

/// A second product for customers, which is offered only in the home region.
pub(super) const BENCHMARKS_LISTING: &str = "GZT1Z0G7";

/// A free sample, which anyone may get.
pub(super) const FREE_LISTING: &str = "GZT1Z0S9";
/// Only prospects are there.
pub(super) const TOKYO: Site = Site { region: "AWS_AP_NORTHEAST_1", listing: FREE_LISTING };
/// The second provider account's one listing, which is paid for.
pub(super) const PAID_LISTING: &str = "GZE4K0H8";
pub(super) const PAID_TITLE: &str = "Market Signals";
pub(super) const FRANKFURT: Site = Site { region: "AWS_EU_CENTRAL_1", listing: PAID_LISTING };
pub(super) const LONDON: Site = Site { region: "AWS_EU_WEST_2", listing: PAID_LISTING };

impl Site {
    pub fn title(self) -> &'static str {
        match self.listing {
            FLEET_LISTING => "Fleet Intelligence",
            BENCHMARKS_LISTING => "Benchmarks",
            FREE_LISTING => "Industry Snapshot",
            PAID_LISTING => PAID_TITLE,
            _ => "Product Insights",
        }
    }
}
