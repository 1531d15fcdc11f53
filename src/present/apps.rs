//! What may keep a Native App from being used, in plain words.

use itertools::Itertools;

use super::text::short_name;
use crate::analysis::{AppInstall, AppTrouble, Consumer};
use crate::support::format::{self, date};

/// `V2, patch 3`.
pub fn version(app: &AppInstall) -> String {
    let version = if app.version.is_empty() { "Not known".to_owned() } else { short_name(&app.version) };
    app.patch.map_or_else(|| version.clone(), |patch| format!("{version}, patch {patch}"))
}

fn disablement(code: &str) -> String {
    let known = match code {
        "LISTING_PAYMENT_REQUIRED" => "a payment is due",
        "LISTING_TRIAL_TIME_EXCEEDED" => "its trial has run out of time",
        "LISTING_TRIAL_USAGE_EXCEEDED" => "its trial has been used up",
        "LISTING_ACCESS_REVOKED" => "access to its listing was revoked",
        "ACCOUNT_INACTIVE" => "their account is inactive",
        "MANUALLY_DISABLED" => "Snowflake disabled it manually",
        "CMK_ACCESS_DENIED" => "access to their encryption key is denied",
        "PACKAGE_VERSION_IS_MISSING" => "its version is missing from the package",
        "APPLICATION_PACKAGE_NOT_AVAILABLE" => "its package is not available",
        "APPLICATION_PACKAGE_DISABLED" => "its package is disabled",
        "APPLICATION_SUSPENDED" => "it is suspended",
        "APPLICATION_SUSPEND_RESUME_IN_PROGRESS" => "it is being suspended or resumed",
        _ => return format!("of {}", short_name(code)),
    };
    known.to_owned()
}

/// As in "the app …".
pub fn trouble(trouble: &AppTrouble) -> String {
    let quoted = |reason: &str| {
        if reason.is_empty() { String::new() } else { format!(" (“{}”)", format::one_line(reason, 160)) }
    };
    match trouble {
        AppTrouble::Disabled(codes) if codes.is_empty() => "is disabled".to_owned(),
        AppTrouble::Disabled(codes) => {
            format!("is disabled, because {}", codes.iter().take(3).map(|code| disablement(code)).join(" and "))
        }
        AppTrouble::InstallFailed(reason) => format!("failed to install{}", quoted(reason)),
        AppTrouble::UpgradeFailed(reason) => format!("has had a failed upgrade{}", quoted(reason)),
        AppTrouble::Unhealthy => "reports that it is failing".to_owned(),
        AppTrouble::Paused => "reports that it is paused".to_owned(),
    }
}

/// What is wrong with it, or else how far its last upgrade has come.
pub fn state(app: &AppInstall) -> String {
    match (&app.trouble, app.upgrade_state.as_str()) {
        (Some(wrong), _) => format!("It {}.", trouble(wrong)),
        (None, "COMPLETE") => "Running".to_owned(),
        (None, "") => "Not known".to_owned(),
        (None, state) => format::capitalised(&short_name(state).to_lowercase().replace('_', " ")),
    }
}

/// A sentence on each of the first apps of a consumer that are in trouble, of one product or of any.
pub(super) fn causes<'a>(consumer: &'a Consumer, product: Option<&'a str>) -> impl Iterator<Item = String> {
    let own = consumer.apps.iter().filter(move |app| product.is_none_or(|product| app.product == product));
    let sentences = own.filter_map(|app| {
        let account = if app.account_name.is_empty() { app.account.locator() } else { &app.account_name };
        let what = trouble(app.trouble.as_ref()?);
        Some(format!(
            "As of {}, the app {} in {} {what}.",
            date(app.day),
            short_name(&app.product),
            short_name(account)
        ))
    });
    sentences.unique().take(2)
}
