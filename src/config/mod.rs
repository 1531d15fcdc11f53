//! The config file, checked once into settings that cannot be invalid.
//!
//! Every section is optional. An error gives the line and the key, and never quotes the file, which
//! may hold a secret that was pasted in the wrong place.

mod alerts;
mod cost;
mod delivery;
mod dormancy;
mod email;
mod file;
mod list_prices;
mod locate;
mod pricing;
mod products;
mod provider_prices;
mod publish;
mod roster;
mod schedule;
mod server;
mod signals;
mod snowflake;
mod values;

pub use alerts::{Topic, Webhook, WebhookFormat};
pub use cost::CostSettings;
pub use dormancy::{DormancySettings, Patience, QuietPeriod};
pub(crate) use email::OAuthSettings;
pub use email::{Address, EmailSettings};
pub use file::{Config, DEFAULT_FILE};
pub use list_prices::LIST_PRICES_OF;
pub(crate) use list_prices::ListPrices;
pub(crate) use locate::line_of;
pub use pricing::{Pricing, Rate, Rates};
pub use products::Products;
pub use publish::SchemaName;
pub use roster::{List, RosterSettings, RowStatus, RowStatuses};
pub(crate) use roster::{RosterColumn, RosterColumns};
pub use schedule::ScheduleSettings;
pub use server::MetricsSettings;
pub(crate) use server::{ServerAccess, WayIn};
pub(crate) use snowflake::ProviderName;
pub use snowflake::{Providers, SnowflakeSettings};
pub use values::Endpoint;
pub(crate) use values::{anchored, is_loopback, private_url, read_secret};
