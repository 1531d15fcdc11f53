//! Sorts the connector's errors into those worth another try and those that need a person.

use snowflake_connector_rs::ErrorKind as ConnectorErrorKind;

use super::sign_in::SignIn;
use crate::domain::identifier;
use crate::support::error::{Error, ErrorKind};
use crate::support::format;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Retry {
    None,
    TryAgain,
    SignInAgain,
}

pub(super) struct StatementFailure {
    pub error: Error,
    pub remedy: Retry,
}

impl From<Error> for StatementFailure {
    fn from(error: Error) -> Self {
        Self { error, remedy: Retry::None }
    }
}

impl StatementFailure {
    pub fn of(error: &snowflake_connector_rs::Error, sign_in: &SignIn) -> Self {
        let code = error.snowflake_code().unwrap_or_default();
        let text = match error.snowflake_message() {
            Some(message) if !code.is_empty() => format!("Snowflake error {code}: {message}"),
            _ => causes(error),
        };
        let text = tidied(&sign_in.redacted(&text));
        let role = sign_in.role_in_sql();
        let section = sign_in.section();
        let warehouse = sign_in.warehouse.as_deref().map_or_else(|| "<your warehouse>".to_owned(), identifier);
        let status = text.split_once("HTTP ").and_then(|(_, rest)| rest.get(..3)?.parse::<u16>().ok());

        let (remedy, hint) = match (error.kind(), code, status) {
            (ConnectorErrorKind::SessionExpired, ..) | (_, "390111" | "390112" | "390114", _) => {
                (Retry::SignInAgain, None)
            }
            (_, "002003" | "002043" | "003001", _) => return Error::new(text).of_kind(ErrorKind::Denied).into(),
            (_, "000606", _) => {
                let hint =
                    format!("set `{section}.warehouse`, and GRANT USAGE ON WAREHOUSE {warehouse} TO ROLE {role};");
                (Retry::None, Some(hint))
            }
            (_, "000630", _) => return too_slow(text, sign_in),
            // Snowflake's errors about a value, such as one that is too large or cannot be cast.
            _ if code.starts_with("100") => return Error::new(text).of_kind(ErrorKind::BadData).into(),
            (_, "000904", _) => {
                (Retry::None, Some("the view's columns have changed; `sharepulse doctor` names them".to_owned()))
            }
            (_, _, Some(408 | 429 | 500..)) => (Retry::TryAgain, None),
            (ConnectorErrorKind::Auth | ConnectorErrorKind::Config, ..) | (_, _, Some(401 | 403 | 404)) => {
                (Retry::None, Some(sign_in_hint(sign_in)))
            }
            (ConnectorErrorKind::Network | ConnectorErrorKind::Timeout, ..) => {
                (Retry::TryAgain, Some(format!("check `{section}.account` or `{section}.url`, and the network")))
            }
            (ConnectorErrorKind::Protocol, ..) => (Retry::TryAgain, None),
            _ => (Retry::None, None),
        };
        Self { error: hint.into_iter().fold(Error::new(text), Error::hint), remedy }
    }

    /// A part's link expires, and running the statement again gives new links.
    pub fn of_download(error: &snowflake_connector_rs::Error, sign_in: &SignIn) -> Self {
        let error = Error::new(tidied(&sign_in.redacted(&causes(error))))
            .within("the statement finished, but the download of its result failed");
        Self { error: error.hint(BLOCKED_STORAGE), remedy: Retry::TryAgain }
    }
}

pub(super) const BLOCKED_STORAGE: &str = "large results come from cloud storage; let this machine reach the hosts of type \
    STAGE in SELECT SYSTEM$ALLOWLIST(), through the firewall or the proxy that HTTPS_PROXY names";

pub(super) fn too_slow(message: String, sign_in: &SignIn) -> StatementFailure {
    let hint = format!("raise `{}.timeout`, or use a larger warehouse", sign_in.section());
    Error::new(message).hint(hint).of_kind(ErrorKind::TimedOut).into()
}

fn sign_in_hint(sign_in: &SignIn) -> String {
    match sign_in.method() {
        "key pair" => format!(
            "check the account, the user and the key's passphrase, and that DESC USER {} shows this key's fingerprint",
            identifier(&sign_in.user),
        ),
        "programmatic access token" => format!(
            "check the account and the user, and that the token has not expired. A service user's token also needs \
             a network policy that allows this machine: ALTER USER {} SET NETWORK_POLICY = YOUR_POLICY;",
            identifier(&sign_in.user),
        ),
        method => format!("check the account and the user, and that the {method} has not expired"),
    }
}

fn causes(error: &snowflake_connector_rs::Error) -> String {
    let chain = std::iter::successors(Some(error as &dyn std::error::Error), |cause| cause.source());
    let mut text = String::new();
    for cause in chain.map(ToString::to_string) {
        if !text.contains(&cause) {
            text = if text.is_empty() { cause } else { format!("{text}: {cause}") };
        }
    }
    text
}

/// One short line. A URL loses its query, which may be a signature, and a response body is left out,
/// as it may hold a session token.
fn tidied(text: &str) -> String {
    let text = match text.find(['{', '<']) {
        Some(body) if !text.starts_with("Snowflake error") => &text[..body],
        _ => text,
    };
    let words = text.split_whitespace().map(|word| match word.split_once('?') {
        Some((url, _)) if url.contains("://") => url,
        _ => word,
    });
    format::clipped(words.collect::<Vec<_>>().join(" ").trim_end_matches(':'), 400)
}

#[cfg(test)]
mod tests {
    #[test]
    fn signatures_and_bodies_are_left_out() {
        let text = "cannot fetch https://store.example/a?sig=SECRET now\nbody: {\"token\":\"SECRET\"}";
        assert_eq!(super::tidied(text), "cannot fetch https://store.example/a now body");
    }
}
