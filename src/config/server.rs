//! `[server]` and `[metrics]`: what the daemon serves, and to whom.

use std::net::{IpAddr, Ipv4Addr, SocketAddr};
use std::path::{Path, PathBuf};

use axum::http::HeaderName;
use ipnet::IpNet;
use secrecy::{ExposeSecret, SecretString};
use serde::Deserialize;
use url::Url;

use super::values::read_secret;
use crate::support::error::{Error, Result};

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ServerSettings {
    listen: Option<ListenAddress>,
    pub secret_file: Option<PathBuf>,
    /// Serves beyond loopback without a secret, for those who guard the port by other means.
    pub allow_unauthenticated: bool,
    /// A second secret, which can only read.
    pub read_token_file: Option<PathBuf>,
    /// Where people open the console, for links in messages.
    pub(super) public_url: Option<PublicUrl>,
    /// The header in which a sign-in proxy names the person.
    pub(super) identity_header: Option<IdentityHeader>,
    /// The peers from which that header is believed.
    pub(super) trusted_proxies: Vec<TrustedProxy>,
}

/// Its path ends with a slash.
#[derive(Clone, Debug, Deserialize)]
#[serde(try_from = "String")]
pub(super) struct PublicUrl(pub Url);

impl TryFrom<String> for PublicUrl {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        let url = Url::parse(&format!("{}/", text.trim().trim_end_matches('/'))).ok();
        let is_plain = |url: &Url| {
            ["http", "https"].contains(&url.scheme())
                && url.username().is_empty()
                && url.password().is_none()
                && url.query().or(url.fragment()).is_none()
        };
        url.filter(is_plain)
            .map(Self)
            .ok_or("expected a URL such as \"https://pulse.example.com\", with no user name or query")
    }
}

#[derive(Clone, Debug, Deserialize)]
#[serde(try_from = "String")]
pub(super) struct IdentityHeader(pub HeaderName);

impl TryFrom<String> for IdentityHeader {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        text.parse().map(Self).map_err(|_| "expected the name of a header, such as \"X-Forwarded-Email\"")
    }
}

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(try_from = "String")]
pub(super) struct TrustedProxy(pub IpNet);

impl TryFrom<String> for TrustedProxy {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        let network = text.parse().or_else(|_| text.parse::<IpAddr>().map(IpNet::from));
        network.map(Self).map_err(|_| "expected an IP address or a network, such as \"127.0.0.1\" or \"10.0.0.0/24\"")
    }
}

impl ServerSettings {
    /// It ends with a slash.
    pub(crate) fn public_url(&self) -> Option<&Url> {
        self.public_url.as_ref().map(|url| &url.0)
    }

    pub fn listen_on(&mut self, address: SocketAddr) {
        self.listen = Some(ListenAddress(address));
    }

    pub fn listen(&self) -> SocketAddr {
        self.listen.map_or((Ipv4Addr::LOCALHOST, 9850).into(), |address| address.0)
    }
}

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(try_from = "String")]
struct ListenAddress(SocketAddr);

impl TryFrom<String> for ListenAddress {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        let text = text.replace("localhost:", "127.0.0.1:");
        text.parse().map(Self).map_err(|_| "expected an IP address and a port, such as \"127.0.0.1:9850\"")
    }
}

#[derive(Clone, Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct MetricsSettings {
    /// Whether each consumer gets series of its own.
    pub per_consumer: bool,
    pub max_consumers: usize,
}

impl Default for MetricsSettings {
    fn default() -> Self {
        Self { per_consumer: false, max_consumers: 200 }
    }
}

/// Who may see the pages, which name customers, and who may act on them.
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
