//! What this process is called where another waits for it.

use std::sync::OnceLock;

static COMMAND: OnceLock<&'static str> = OnceLock::new();

pub fn set_command(command: &'static str) {
    COMMAND.set(command).ok();
}

/// Its arguments are left out, as they may name a consumer.
pub fn name() -> String {
    format!("`sharepulse {}` (process {})", COMMAND.get().unwrap_or(&""), std::process::id())
}
