//! `publish --setup`: what a person applies, in SQL and in Terraform.

use askama::Template;

use super::tables::{self, Dataset, PublishedTable};
use crate::config::{Config, SchemaName};
use crate::domain::{Provider, identifier, is_plain, quoted};
use crate::snowflake::SignIn;
use crate::support::error::Result;

const SHARE: &str = "SHAREPULSE_RESULTS";

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum SetupPart {
    /// The SQL, with the Terraform in a comment at its end
    All,
    /// The role, the grants, the tables, the share and a weekly dynamic table
    Sql,
    /// The steps for Observe by Snowflake
    Terraform,
}

/// Each name is a SQL identifier.
#[derive(Template)]
#[template(path = "publish/setup.sql", escape = "none")]
struct Sql<'a> {
    schema: &'a SchemaName,
    database: String,
    role: String,
    /// Whether the config does not name that role yet.
    is_role_new: bool,
    user: String,
    warehouse: String,
}

#[derive(Template)]
#[template(path = "publish/observe.tf", escape = "none")]
struct Terraform<'a> {
    schema: &'a str,
    /// `ORGANIZATION.ACCOUNT`, once a collection has shown it.
    provider: Option<String>,
}

fn shared() -> impl Iterator<Item = &'static PublishedTable> {
    tables::ALL.into_iter().filter(|table| table.dataset != Dataset::None)
}

/// It reaches nothing, and needs no secret to be in place.
pub(crate) fn instructions(config: &Config, provider: Option<&Provider>, part: SetupPart) -> Result<String> {
    let (settings, snowflake) = (&config.publish, config.publishing_account().cloned().unwrap_or_default());
    let schema = settings.schema()?;
    let resolved = SignIn::resolve(&snowflake).ok();
    let user = snowflake.user.filter(|user| !user.is_empty()).or(resolved.as_ref().map(|sign_in| sign_in.user.clone()));
    let warehouse = settings
        .warehouse
        .clone()
        .map(|name| name.0)
        .or(snowflake.warehouse.filter(|warehouse| !warehouse.is_empty()))
        .or(resolved.and_then(|sign_in| sign_in.warehouse));
    let sql = Sql {
        schema,
        database: quoted(&schema.database),
        role: identifier(settings.role.as_ref().map_or("SHAREPULSE_PUBLISHER", |role| &role.0)),
        is_role_new: settings.role.is_none(),
        user: identifier(user.as_deref().unwrap_or("SHAREPULSE")),
        warehouse: identifier(warehouse.as_deref().unwrap_or("SHAREPULSE_WH")),
    };
    let provider = provider.map(|provider| provider.name.clone());
    let terraform =
        Terraform { schema: &schema.schema, provider: provider.filter(|name| name.split('.').all(is_plain)) };
    Ok(match part {
        SetupPart::Sql => sql.render()?,
        SetupPart::Terraform => terraform.render()?,
        SetupPart::All => format!(
            "{}\n\n-- 5. Optional: Observe. `sharepulse publish --setup terraform` prints this part alone.\n/*\n{}\n*/",
            sql.render()?,
            terraform.render()?
        ),
    })
}
