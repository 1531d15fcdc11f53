mod accounts;
mod daemon;
pub mod helio;
mod inbox;
mod rows;
mod sandbox;
mod servers;
mod standin;

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

pub use accounts::*;
pub use daemon::Running;
pub use inbox::{Hook, Inbox};
pub use rows::*;
pub use sandbox::{Output, Sandbox};
pub use servers::*;
pub use standin::Standin;

pub const AS_OF: &str = "2026-03-16";
pub const ACCESS: &str = "LISTING_ACCESS_HISTORY";
pub const REFRESH: &str = "LISTING_AUTO_FULFILLMENT_REFRESH_DAILY";
pub const EVENTS: &str = "LISTING_EVENTS_DAILY";
pub const CONSUMPTION: &str = "LISTING_CONSUMPTION_DAILY";
pub const STORAGE: &str = "LISTING_AUTO_FULFILLMENT_DATABASE_STORAGE_DAILY";
pub const BILLING: &str = "LISTING_AUTO_FULFILLMENT_USAGE_HISTORY";
pub const REVENUE: &str = "MONETIZED_USAGE_DAILY";
pub const TELEMETRY: &str = "LISTING_TELEMETRY_DAILY";
pub const RATE_SHEET: &str = "RATE_SHEET_DAILY";
pub const PRICING: &str = "[pricing]\ncredit = 3\ntransfer_per_tb = 20\n";

pub fn project(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

pub fn example(name: &str) -> String {
    std::fs::read_to_string(project("tests/example").join(name)).unwrap()
}

/// Polls until `probe` gives a value. The limit is far above any real wait; it only ends a hang.
#[track_caller]
pub fn eventually<T>(what: &str, mut probe: impl FnMut() -> Option<T>) -> T {
    let start = Instant::now();
    loop {
        if let Some(value) = probe() {
            return value;
        }
        assert!(start.elapsed() < Duration::from_secs(180), "gave up waiting for {what}");
        std::thread::sleep(Duration::from_millis(100));
    }
}

pub fn http() -> reqwest::blocking::Client {
    rustls::crypto::aws_lc_rs::default_provider().install_default().ok();
    reqwest::blocking::Client::builder().no_proxy().timeout(Duration::from_secs(120)).build().unwrap()
}

/// Some columns of each row, as one line of text.
pub fn pick(rows: &[serde_json::Value], columns: &[&str]) -> Vec<String> {
    let cell = |value: &serde_json::Value| value.as_str().map_or_else(|| value.to_string(), str::to_owned);
    let line = |row: &serde_json::Value| {
        columns.iter().map(|column| cell(row.get(column).expect(column))).collect::<Vec<_>>().join(" ")
    };
    rows.iter().map(line).collect()
}
