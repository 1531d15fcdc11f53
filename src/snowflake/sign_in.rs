//! Works out whom to sign in as, from the config and the named connection. Secrets are read here,
//! afresh for each sign-in, so a rotated key or token needs no restart.

use std::time::Duration;

use pkcs8::{EncryptedPrivateKeyInfo, SecretDocument};
use secrecy::{ExposeSecret, SecretString};
use snowflake_connector_rs::{AuthConfig, ClientConfig, EndpointConfig, KeyPairConfig, QueryConfig, SessionConfig};

use super::connections_file::NamedConnection;
use crate::config::{Endpoint, SnowflakeSettings, read_secret};
use crate::domain;
use crate::support::error::{Error, Result};

#[derive(Debug)]
pub struct SignIn {
    pub account: String,
    pub user: String,
    pub role: Option<String>,
    pub warehouse: Option<String>,
    pub(super) timeout: Duration,
    url: Option<Endpoint>,
    credential: Credential,
    settings: SnowflakeSettings,
}

#[derive(Debug)]
enum Credential {
    KeyPair {
        pem: SecretString,
        passphrase: Option<SecretString>,
    },
    /// Snowflake takes a programmatic access token in place of a password.
    AccessToken(SecretString),
    OAuth(SecretString),
}

impl SignIn {
    pub fn resolve(settings: &SnowflakeSettings) -> Result<Self> {
        let named = named_connection(settings)?;
        let section = settings.section();
        let setting = |own: &Option<String>, keys: &[&str]| {
            own.clone().or_else(|| named.get(keys)).filter(|text| !text.is_empty())
        };
        let required = |own: &Option<String>, keys: &[&str]| {
            setting(own, keys).ok_or_else(|| {
                Error::usage(format!("`{section}.{}` is not set", keys[0]))
                    .hint(format!("set it, or set `{section}.connection` to a connection that has it"))
            })
        };
        let url = match (&settings.url, named.get(&["host"])) {
            (None, Some(host)) => {
                let protocol = named.get(&["protocol"]).unwrap_or_else(|| "https".to_owned());
                let port = named.get(&["port"]).map(|port| format!(":{port}")).unwrap_or_default();
                let url = Endpoint::try_from(format!("{protocol}://{host}{port}"));
                Some(url.map_err(|why| Error::usage(format!("the connection's `host` cannot be used: {why}")))?)
            }
            (url, _) => url.clone(),
        };
        let account = account_identifier(&required(&settings.account, &["account", "accountname"])?);
        let account = account.ok_or_else(|| {
            Error::usage(format!("`{section}.account` is not an account identifier"))
                .hint("it looks like \"myorg-myaccount\" or \"xy12345.us-east-1\"")
        })?;
        Ok(Self {
            account: in_region(account, named.get(&["region"]).filter(|_| settings.account.is_none()))?,
            user: required(&settings.user, &["user", "username"])?,
            role: setting(&settings.role, &["role", "rolename"]),
            warehouse: setting(&settings.warehouse, &["warehouse", "warehousename"]),
            timeout: settings.timeout(),
            url,
            credential: Credential::resolve(settings, &named)?,
            settings: settings.clone(),
        })
    }

    /// A token may have been replaced since the run began.
    pub(super) fn read_secret_again(&mut self) -> Result<()> {
        self.credential = Credential::resolve(&self.settings, &named_connection(&self.settings)?)?;
        Ok(())
    }

    /// The section of the config that it comes from, for hints.
    pub fn section(&self) -> &'static str {
        self.settings.section()
    }

    /// The role, for a GRANT that we suggest.
    pub fn role_in_sql(&self) -> String {
        self.role.as_deref().map_or_else(|| "<your role>".to_owned(), domain::identifier)
    }

    pub fn method(&self) -> &'static str {
        match self.credential {
            Credential::KeyPair { .. } => "key pair",
            Credential::AccessToken(_) => "programmatic access token",
            Credential::OAuth(_) => "OAuth token",
        }
    }

    pub(super) fn client_config(&self) -> ClientConfig {
        let auth = match &self.credential {
            Credential::KeyPair { pem, passphrase: None } => {
                AuthConfig::key_pair(KeyPairConfig::from_pem(pem.expose_secret()))
            }
            Credential::KeyPair { pem, passphrase: Some(phrase) } => {
                AuthConfig::key_pair(KeyPairConfig::from_encrypted_pem(pem.expose_secret(), phrase.expose_secret()))
            }
            Credential::AccessToken(token) => AuthConfig::password(token.expose_secret()),
            Credential::OAuth(token) => AuthConfig::oauth(token.expose_secret()),
        };
        let mut session = SessionConfig::new()
            .with_session_parameter("QUERY_TAG", concat!("sharepulse/", env!("CARGO_PKG_VERSION")).into())
            .with_session_parameter("TIMEZONE", "UTC".into())
            // Our own timeout would leave the statement running, and billing.
            .with_session_parameter("STATEMENT_TIMEOUT_IN_SECONDS", self.timeout.as_secs().max(1).into())
            // An account or a user may have other defaults for these, which would change what a statement means.
            .with_session_parameter("ROWS_PER_RESULTSET", 0.into())
            // In MB, against a default of 160. The connector holds one chunk at a time, in several forms.
            .with_session_parameter("CLIENT_RESULT_CHUNK_SIZE", 48.into())
            .with_session_parameter("DATE_INPUT_FORMAT", "AUTO".into())
            .with_session_parameter("TIMESTAMP_INPUT_FORMAT", "AUTO".into())
            .with_session_parameter("QUOTED_IDENTIFIERS_IGNORE_CASE", false.into())
            .with_session_parameter("MULTI_STATEMENT_COUNT", 1.into())
            .with_session_parameter("AUTOCOMMIT", true.into());
        if let Some(role) = &self.role {
            session = session.with_role(role);
        }
        if let Some(warehouse) = &self.warehouse {
            session = session.with_warehouse(warehouse);
        }
        let query = QueryConfig::new().with_query_response_timeout(self.timeout + Duration::from_secs(60));
        let config = ClientConfig::new(&self.user, &self.account, auth).with_session(session).with_query(query);
        match &self.url {
            Some(Endpoint(url)) => config.with_endpoint(EndpointConfig::custom_base_url(url.clone())),
            None => config,
        }
    }

    /// The text without any of our secrets, for messages that came from elsewhere.
    pub(super) fn redacted(&self, text: &str) -> String {
        match &self.credential {
            Credential::AccessToken(secret) | Credential::OAuth(secret) => {
                text.replace(secret.expose_secret(), "[secret]")
            }
            Credential::KeyPair { .. } => text.to_owned(),
        }
    }
}

fn named_connection(settings: &SnowflakeSettings) -> Result<NamedConnection> {
    Ok(settings.connection.as_deref().map(NamedConnection::load).transpose()?.unwrap_or_default())
}

impl Credential {
    fn resolve(settings: &SnowflakeSettings, named: &NamedConnection) -> Result<Self> {
        let section = settings.section();
        let secret = |path, key| read_secret(path, &format!("{section}.{key}"));
        let authenticator =
            settings.authenticator.clone().or_else(|| named.get(&["authenticator"])).map(|kind| kind.to_uppercase());
        let token = |token: SecretString| {
            let token = SecretString::from(token.expose_secret().trim());
            if authenticator.as_deref() == Some("OAUTH") { Self::OAuth(token) } else { Self::AccessToken(token) }
        };
        let key_pair = |pem: SecretString| {
            let passphrase = match &settings.private_key_passphrase_file {
                Some(path) => Some(secret(path, "private_key_passphrase_file")?),
                None => named
                    .get(&["private_key_file_pwd", "private_key_passphrase"])
                    .or_else(|| std::env::var("PRIVATE_KEY_PASSPHRASE").ok())
                    .map(SecretString::from),
            };
            Self::key_pair(&pem, passphrase, section)
        };
        let supported =
            [None, Some("SNOWFLAKE"), Some("SNOWFLAKE_JWT"), Some("PROGRAMMATIC_ACCESS_TOKEN"), Some("OAUTH")];
        let has_own = settings.private_key_file.is_some() || settings.token_file.is_some();
        if !supported.contains(&authenticator.as_deref()) && (settings.authenticator.is_some() || !has_own) {
            return Err(Error::usage("`authenticator` names a way to sign in that sharepulse does not have").hint(
                "use SNOWFLAKE_JWT, PROGRAMMATIC_ACCESS_TOKEN or OAUTH; an unattended run cannot open a browser",
            ));
        }

        match (&settings.private_key_file, &settings.token_file) {
            (Some(_), Some(_)) => {
                return Err(Error::usage(format!(
                    "`{section}.private_key_file` and `{section}.token_file` are both set"
                ))
                .hint("keep one"));
            }
            (Some(path), None) => return key_pair(secret(path, "private_key_file")?),
            (None, Some(path)) => return Ok(token(secret(path, "token_file")?)),
            (None, None) => {}
        }
        if !matches!(authenticator.as_deref(), Some("OAUTH" | "PROGRAMMATIC_ACCESS_TOKEN")) {
            if let Some(path) = named.path(&["private_key_file", "private_key_path"]) {
                return key_pair(read_secret(&path, "private_key_file")?);
            }
            if let Some(pem) = named.get(&["private_key_raw"]) {
                return key_pair(pem.into());
            }
        }
        match (named.get(&["token"]), named.path(&["token_file_path"]), named.get(&["password"])) {
            (None, Some(path), _) => Ok(token(read_secret(&path, "token_file_path")?)),
            (Some(text), ..) => Ok(token(text.into())),
            (None, None, Some(password)) => Ok(Self::AccessToken(password.into())),
            (None, None, None) => Err(Error::usage("the config gives no way to sign in")
                .hint(format!("set `{section}.private_key_file` or `{section}.token_file`"))),
        }
    }

    fn key_pair(pem: &SecretString, passphrase: Option<SecretString>, section: &str) -> Result<Self> {
        let text = pem.expose_secret();
        let pem = SecretString::from(format!("{}\n", text[text.find("-----BEGIN").unwrap_or(0)..].trim()));
        if text.contains("BEGIN PRIVATE KEY") {
            Ok(Self::KeyPair { pem, passphrase: None })
        } else if !text.contains("BEGIN ENCRYPTED PRIVATE KEY") {
            Err(Error::usage("the file that `private_key_file` names is not a PKCS#8 private key in PEM form")
                .hint("convert an RSA key with: openssl pkcs8 -topk8 -in OLD.pem -out key.p8"))
        } else if !has_known_encryption(&pem) {
            Err(Error::usage(
                "the private key is damaged, or encrypted in a way that sharepulse cannot read, as by `-v1`",
            )
            .hint("convert it with: openssl pkcs8 -topk8 -v2 aes256 -in OLD.p8 -out key.p8"))
        } else if passphrase.is_none() {
            Err(Error::usage("the private key is encrypted, and no passphrase is set")
                .hint(format!("set `{section}.private_key_passphrase_file`")))
        } else {
            Ok(Self::KeyPair { pem, passphrase })
        }
    }
}

/// Without this test, a key that cannot be read would look like one with a wrong passphrase.
fn has_known_encryption(pem: &SecretString) -> bool {
    SecretDocument::from_pem(pem.expose_secret()).is_ok_and(|(_, document)| {
        let key = EncryptedPrivateKeyInfo::try_from(document.as_bytes());
        key.is_ok_and(|key| key.encryption_algorithm.pbes2().is_some())
    })
}

/// The account as the host name and the sign-in need it: `org.account` is `org-account`, while a
/// locator keeps its region, as in `xy12345.us-east-1`.
fn account_identifier(written: &str) -> Option<String> {
    let lower = written.trim().to_lowercase();
    let account =
        lower.trim_start_matches("https://").trim_end_matches('/').trim_end_matches(".snowflakecomputing.com");
    if account.is_empty() || !account.chars().all(|letter| letter.is_ascii_alphanumeric() || "-_.".contains(letter)) {
        return None;
    }
    Some(match account.split('.').collect::<Vec<_>>()[..] {
        // Account names have no hyphens, and the regions that stand without a cloud all do.
        [organization, name] | [organization, name, "privatelink"]
            if !name.contains('-') && name != "privatelink" && !organization.contains('-') =>
        {
            account.replacen('.', "-", 1)
        }
        _ => account.to_owned(),
    })
}

/// A connection may give a locator's region as a key of its own. Oregon's is left out of host names.
fn in_region(account: String, region: Option<String>) -> Result<String> {
    match region.filter(|region| !account.contains(['.', '-']) && !region.eq_ignore_ascii_case("us-west-2")) {
        Some(region) => account_identifier(&format!("{account}.{region}"))
            .ok_or_else(|| Error::usage("the connection's `region` is not the name of a region")),
        None => Ok(account),
    }
}

#[cfg(test)]
mod tests {
    use super::{account_identifier, in_region};

    #[test]
    fn a_region_completes_a_bare_locator_only() {
        let host = |account: &str, region: &str| in_region(account.to_owned(), Some(region.to_owned())).unwrap();
        assert_eq!(host("xy12345", "EU-Central-1"), "xy12345.eu-central-1");
        assert_eq!(host("xy12345", "east-us-2.azure"), "xy12345.east-us-2.azure");
        assert_eq!(host("xy12345", "us-west-2"), "xy12345");
        assert_eq!(host("xy12345.us-east-1", "us-east-1"), "xy12345.us-east-1");
        assert_eq!(host("helio-primary", "us-east-1"), "helio-primary");
    }

    #[test]
    fn accounts_take_the_form_that_the_host_name_needs() {
        for (written, expected) in [
            ("Helio.Primary", "helio-primary"),
            ("helio.my_account.privatelink", "helio-my_account.privatelink"),
            ("helio-primary.privatelink", "helio-primary.privatelink"),
            ("xy12345", "xy12345"),
            ("xy12345.us-east-1", "xy12345.us-east-1"),
            ("xy12345.us-central1.gcp", "xy12345.us-central1.gcp"),
            ("xy12345.uksouth.azure", "xy12345.uksouth.azure"),
            ("https://helio-primary.snowflakecomputing.com/", "helio-primary"),
        ] {
            assert_eq!(account_identifier(written).unwrap(), expected);
        }
        assert!(account_identifier("helio.example/x?").is_none());
    }
}
