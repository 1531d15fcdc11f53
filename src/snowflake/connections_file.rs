//! Named connections, from the files that Snowflake's own tools read.

use std::env;
use std::path::PathBuf;

use etcetera::BaseStrategy;
use etcetera::base_strategy::Xdg;

use crate::config::{anchored, line_of};
use crate::support::error::{Error, Result};
use crate::support::{files, format};

/// One connection's settings. It has no `Debug`, as its values include secrets.
#[derive(Default)]
pub(super) struct NamedConnection {
    name: String,
    folder: PathBuf,
    keys: toml::Table,
}

impl NamedConnection {
    pub fn load(name: &str) -> Result<Self> {
        let folder = config_folder();
        let own = folder.join("connections.toml");
        let shared = folder.join("config.toml");
        let path = if own.exists() || !shared.exists() { &own } else { &shared };
        let text = files::read_text(path)
            .map_err(|error| error.as_usage().hint("set SNOWFLAKE_HOME to the folder that holds connections.toml"))?;
        let mut all: toml::Table = toml::from_str(&text).map_err(|error| {
            Error::usage(format!("{} line {}: this is not valid TOML", path.display(), line_of(&text, &error)))
        })?;
        if let Some(toml::Value::Table(nested)) = all.remove("connections") {
            all.extend(nested);
        }
        match all.remove(name) {
            Some(toml::Value::Table(keys)) => Ok(Self { name: name.to_owned(), folder, keys }),
            _ => {
                let names = format::list(all.iter().filter(|(_, keys)| keys.is_table()).map(|(name, _)| name), 10);
                let hint =
                    if names.is_empty() { "it has no connections".to_owned() } else { format!("it has {names}") };
                Err(Error::usage(format!("{} has no connection {name:?}", path.display())).hint(hint))
            }
        }
    }

    /// The first of the keys that is set, with the precedence that Snowflake's CLI gives the environment.
    pub fn get(&self, keys: &[&str]) -> Option<String> {
        if self.name.is_empty() {
            return None;
        }
        let variable = |name: String| env::var(name.to_uppercase()).ok();
        let own = keys.iter().find_map(|key| variable(format!("SNOWFLAKE_CONNECTIONS_{}_{key}", self.name)));
        let written = || {
            keys.iter().find_map(|key| match self.keys.get(*key)? {
                toml::Value::String(text) => Some(text.clone()),
                other => Some(other.to_string()),
            })
        };
        let general = || keys.iter().find_map(|key| variable(format!("SNOWFLAKE_{key}")));
        own.or_else(written).or_else(general).filter(|value| !value.is_empty())
    }

    pub fn path(&self, keys: &[&str]) -> Option<PathBuf> {
        self.get(keys).map(|path| anchored(path.as_ref(), &self.folder))
    }
}

fn config_folder() -> PathBuf {
    let variable = |name| env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from);
    let home = env::home_dir().unwrap_or_default();
    match variable("SNOWFLAKE_HOME") {
        Some(folder) => anchored(&folder, "".as_ref()),
        None if home.join(".snowflake").exists() => home.join(".snowflake"),
        None if cfg!(target_os = "macos") => home.join("Library/Application Support/snowflake"),
        None if cfg!(windows) => home.join("AppData/Local/snowflake"),
        None => Xdg::new().map(|folders| folders.config_dir()).unwrap_or_default().join("snowflake"),
    }
}
