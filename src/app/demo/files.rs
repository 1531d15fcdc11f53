//! Writes Helio's exports, roster, contracts and config.

use std::fs;
use std::path::{Path, PathBuf};

use chrono::NaiveDate;
use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;

use super::contracts::{self, CONTRACTS_FILE};
use super::customers::{self, CRM_FILE, ROSTER_FILE};
use super::sites::{FRANKFURT, HOME};
use super::{consumers, europe, prospects, refreshes, rows};
use crate::config::{Config, DEFAULT_FILE};
use crate::domain::{RETAINED_DAYS, Window, shifted};
use crate::support::error::{Context, Result};

const EXPORTS: &str = "exports";
const SEED: u64 = 7;

const CONFIG: &str = include_str!("helio.toml");

/// For the files in `folder`.
pub fn config(folder: &Path) -> Result<Config> {
    Config::parse(CONFIG, folder)
}

/// Writes the roster into `folder`, and returns the folder that has each provider's exports. The same day gives the same files.
pub fn write_files(folder: &Path, today: NaiveDate) -> Result<PathBuf> {
    let (cast, mut random) = (consumers::cast(), ChaCha8Rng::seed_from_u64(SEED));
    // The views lag, so the last day has not arrived.
    let year = Window::new(shifted(today, -RETAINED_DAYS), shifted(today, -1));
    let [us, eu] = ["us", "eu"].map(|name| folder.join(EXPORTS).join(name));
    [&us, &eu].into_iter().try_for_each(fs::create_dir_all)?;
    let everyone = [cast.clone(), prospects::cast()].concat();
    rows::write(&us.join("access_history.csv"), &us.join("consumption_daily.csv"), &everyone, year, &mut random)?;
    refreshes::write(&us, HOME, year, &mut random)?;
    customers::write_events(&us.join("events_daily.csv"), &everyone, year)?;
    let buyers = europe::cast(&cast[customers::OF_BOTH]);
    europe::write(&eu, &buyers, year, &mut random)?;
    refreshes::write(&eu, FRANKFURT, year, &mut random)?;
    customers::write_roster(&folder.join(ROSTER_FILE), &cast, &buyers, year)?;
    contracts::write(&folder.join(ROSTER_FILE), &folder.join(CONTRACTS_FILE), &cast, today)?;
    customers::write_crm_export(&folder.join(ROSTER_FILE), &folder.join(CRM_FILE))?;
    Ok(folder.join(EXPORTS))
}

/// Copies what [`write_files`] wrote into a new folder, with a config that keeps its state there.
pub fn keep(from: &Path, to: &Path) -> Result<()> {
    let copy = || -> std::io::Result<()> {
        to.parent().map(fs::create_dir_all).transpose()?;
        fs::create_dir(to)?;
        for entry in walkdir::WalkDir::new(from.join(EXPORTS)) {
            let entry = entry?;
            let copy = to.join(entry.path().strip_prefix(from).unwrap_or(entry.path()));
            if entry.file_type().is_dir() { fs::create_dir(copy)? } else { fs::copy(entry.path(), copy).map(drop)? }
        }
        for file in [ROSTER_FILE, CRM_FILE, CONTRACTS_FILE] {
            fs::copy(from.join(file), to.join(file))?;
        }
        fs::write(to.join(DEFAULT_FILE), format!("state_dir = \"state\"\n\n{CONFIG}"))
    };
    copy().context(|| format!("cannot make the new folder {}", to.display()))
}
