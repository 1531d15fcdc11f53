//! The installs of Native Apps, as APPLICATION_STATE last showed them.

use chrono::NaiveDate;
use itertools::izip;

use super::installs::with_same_locator;
use crate::analysis::context::entities::EntityIndex;
use crate::domain::{AccountId, View, Window};
use crate::facts::column::{
    ACCOUNT, ACCOUNT_NAME, DISABLEMENT, HEALTH, LISTINGS, PATCH, TITLE, UPGRADE_FAILURE, UPGRADE_STATE, VERSION,
};
use crate::facts::frames::texts;
use crate::facts::{FactTable, History, ProviderHistory};
use crate::support::error::Result;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct AppInstall {
    /// The day of the read.
    pub day: NaiveDate,
    pub consumer: String,
    pub account: AccountId,
    pub account_name: String,
    pub product: String,
    pub version: String,
    pub patch: Option<i64>,
    pub upgrade_state: String,
    pub trouble: Option<AppTrouble>,
}

/// What may keep an app from being used.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum AppTrouble {
    /// With Snowflake's codes for the reasons.
    Disabled(Vec<String>),
    /// Each with Snowflake's reason, which may be empty.
    InstallFailed(String),
    UpgradeFailed(String),
    Unhealthy,
    Paused,
}

impl AppTrouble {
    fn of(upgrade_state: &str, failure: &str, disablement: &str, health: &str) -> Option<Self> {
        Some(match (upgrade_state, health) {
            _ if upgrade_state == "DISABLED" || !disablement.is_empty() => {
                Self::Disabled(disablement.split_whitespace().map(str::to_owned).collect())
            }
            ("INSTALL_FAILED", _) => Self::InstallFailed(failure.to_owned()),
            ("FAILED", _) => Self::UpgradeFailed(failure.to_owned()),
            (_, "FAILED") => Self::Unhealthy,
            (_, "PAUSED") => Self::Paused,
            _ => return None,
        })
    }
}

/// From each provider's last read up to today.
pub(crate) fn load(history: &dyn History, entities: &EntityIndex<'_>, today: NaiveDate) -> Result<Vec<AppInstall>> {
    let mut installs = Vec::new();
    for provider in ProviderHistory::all(history).into_iter().filter(|provider| !provider.is_retired) {
        let Some(day) = provider.history.coverage(View::Apps).within(Window::through(today)).last() else { continue };
        let rows = provider.history.rows(FactTable::Apps, Window::new(day, day))?;
        let column = |name| texts(&rows, name);
        let states = izip!(column(UPGRADE_STATE)?, column(UPGRADE_FAILURE)?, column(DISABLEMENT)?, column(HEALTH)?);
        let versions = column(VERSION)?.zip(rows.column(PATCH)?.i64()?.iter());
        for (account, name, listing, title, (version, patch), (state, failure, disablement, health)) in
            izip!(column(ACCOUNT)?, column(ACCOUNT_NAME)?, column(LISTINGS)?, column(TITLE)?, versions, states)
        {
            let account = placed(AccountId::stored(account), name, entities);
            // The view has no global name, so the listing's SQL name or its title must find the product.
            let product = entities
                .product_called(listing)
                .or_else(|| entities.product_called(title).filter(|_| !title.is_empty()));
            installs.push(AppInstall {
                day,
                consumer: entities.inputs.roster.consumer_of(&account).to_owned(),
                account,
                account_name: name.to_owned(),
                product: product.unwrap_or(if title.is_empty() { listing } else { title }).to_owned(),
                version: version.to_owned(),
                patch,
                upgrade_state: state.to_owned(),
                trouble: AppTrouble::of(state, failure, disablement, health),
            });
        }
    }
    Ok(installs)
}

/// The view has no region group, so an account in a government region is found by its locator and its name.
fn placed(id: AccountId, name: &str, entities: &EntityIndex<'_>) -> AccountId {
    if entities.find_account(id.as_str()).is_some() {
        return id;
    }
    let alike = with_same_locator(&id, Some(name), entities).map(|account| &entities.accounts[account]);
    alike
        .filter(|alike| alike.account_name().is_none_or(|own| name.is_empty() || own.eq_ignore_ascii_case(name)))
        .map_or(id, |alike| alike.id.clone())
}
