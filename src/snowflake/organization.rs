//! The connection for the organization's views, which every provider of that organization shares.

use tokio_util::sync::CancellationToken;

use super::identity::{Identity, identity};
use super::session::{Session, Usage};
use super::sign_in::SignIn;
use crate::config::{Config, SnowflakeSettings};
use crate::domain::Provider;
use crate::support::error::{Context, Result};

pub struct Organization<'a> {
    settings: Option<&'a SnowflakeSettings>,
    stop: &'a CancellationToken,
    /// It signs in once, when a view first needs it.
    signed_in: Option<Result<(Session, Identity)>>,
}

impl<'a> Organization<'a> {
    pub fn new(config: &'a Config, stop: &'a CancellationToken) -> Self {
        Self { settings: config.organization.as_ref(), stop, signed_in: None }
    }

    /// `None` if the provider must read those views itself: the config has no such connection, or it is to
    /// another organization, whose rates are not the provider's.
    pub fn session_for(&mut self, provider: &Provider) -> Result<Option<&mut Session>> {
        let signed_in = self.signed_in()?;
        let of_provider = signed_in.filter(|(_, identity)| organization(&identity.provider) == organization(provider));
        Ok(of_provider.map(|(session, _)| session))
    }

    pub fn signed_in(&mut self) -> Result<Option<&mut (Session, Identity)>> {
        let Some(settings) = self.settings else { return Ok(None) };
        let sign_in = || {
            let mut session = Session::open(SignIn::resolve(settings)?, self.stop.clone())?;
            identity(&mut session).map(|identity| (session, identity))
        };
        let signed_in = self.signed_in.get_or_insert_with(|| sign_in().context(|| "cannot use [organization]"));
        signed_in.as_mut().map(Some).map_err(|error| error.clone())
    }

    pub fn usage(&self) -> Option<Usage> {
        self.signed_in.iter().flatten().next().map(|(session, _)| session.usage())
    }
}

fn organization(account: &Provider) -> Option<&str> {
    account.name.split('.').next()
}
