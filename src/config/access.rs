//! Who may see the pages, which name customers, and who may act on them.

use std::path::Path;

use axum::http::HeaderName;
use ipnet::IpNet;
use secrecy::{ExposeSecret, SecretString};
use url::Url;

use super::server::ServerSettings;
use super::values::read_secret;
use crate::support::error::{Error, Result};

#[derive(Clone, Debug, Default)]
pub struct ServerAccess {
    pub way_in: WayIn,
    pub read_token: Option<SecretString>,
    pub proxy: Option<SignInProxy>,
    pub public_url: Option<Url>,
}

/// For those whom no proxy has signed in.
#[derive(Clone, Debug, Default)]
pub enum WayIn {
    /// Whoever can reach the loopback address, under a loopback name.
    #[default]
    Loopback,
    Secret(SecretString),
    Anyone,
    /// There is none.
    ProxyOnly,
}

#[derive(Clone, Debug)]
pub struct SignInProxy {
    pub header: HeaderName,
    pub peers: Vec<IpNet>,
}

impl ServerAccess {
    pub fn of(settings: &ServerSettings) -> Result<Self> {
        let proxy = match (&settings.identity_header, &settings.trusted_proxies[..]) {
            (None, []) => None,
            (Some(header), peers @ [_, ..]) => {
                Some(SignInProxy { header: header.0.clone(), peers: peers.iter().map(|peer| peer.0).collect() })
            }
            _ => {
                return Err(Error::usage("`server.identity_header` and `server.trusted_proxies` need each other")
                    .hint("anyone can send a header, so it is believed only from the proxies that you list"));
            }
        };
        let way_in = match &settings.secret_file {
            Some(path) => WayIn::Secret(secret(path, "server.secret_file")?),
            None if settings.allow_unauthenticated => WayIn::Anyone,
            None if settings.listen().ip().is_loopback() => WayIn::Loopback,
            None if proxy.is_some() => WayIn::ProxyOnly,
            None => {
                let message = format!(
                    "`server.listen` is {}, beyond loopback, and these pages name customers",
                    settings.listen()
                );
                return Err(Error::usage(message)
                    .hint("set `server.secret_file`, or opt out with `server.allow_unauthenticated = true`"));
            }
        };
        let read_token =
            settings.read_token_file.as_deref().map(|path| secret(path, "server.read_token_file")).transpose()?;
        Ok(Self { way_in, read_token, proxy, public_url: settings.public_url().cloned() })
    }
}

fn secret(path: &Path, key: &str) -> Result<SecretString> {
    match read_secret(path, key)?.expose_secret().trim() {
        "" => Err(Error::usage(format!("the file that `{key}` names is blank"))),
        secret => {
            if !secret.is_ascii() {
                tracing::warn!(
                    "the secret in `{key}` is not ASCII, so it works as a password and not as a bearer token"
                );
            }
            Ok(secret.into())
        }
    }
}
