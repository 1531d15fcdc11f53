//! A daemon under test.

use std::fs::{self, File};
use std::path::PathBuf;
use std::process::{Child, Command};

use super::{Output, Sandbox, eventually, http};

pub struct Running {
    child: Child,
    log: PathBuf,
    /// Its host and port.
    pub address: String,
}

impl Running {
    /// The config must have it listen on port 0.
    pub fn start(sandbox: &Sandbox, args: &[&str]) -> Self {
        let log = sandbox.path("daemon.log");
        let file = File::create(&log).unwrap();
        let child = sandbox.command(args).stdout(file.try_clone().unwrap()).stderr(file).spawn().unwrap();
        let mut running = Self { child, log, address: String::new() };
        running.address = eventually("the daemon to listen", || {
            assert!(running.child.try_wait().unwrap().is_none(), "{}", running.log());
            Some(
                running
                    .log()
                    .split_once("serving on http://")?
                    .1
                    .split_once(['\n', '"'])?
                    .0
                    .replace("0.0.0.0", "127.0.0.1"),
            )
        });
        running
    }

    /// Once it has figures to serve.
    pub fn ready(self) -> Self {
        eventually("the daemon to be ready", || (self.status("/readyz") == 200).then_some(()));
        self
    }

    pub fn request(&self, path: &str) -> reqwest::blocking::RequestBuilder {
        http().get(format!("http://{}{path}", self.address))
    }

    pub fn status(&self, path: &str) -> u16 {
        self.request(path).send().unwrap().status().as_u16()
    }

    #[track_caller]
    pub fn get(&self, path: &str) -> String {
        self.request(path).send().unwrap().error_for_status().unwrap().text().unwrap()
    }

    /// The value of one series, written as it is in the exposition but without `sharepulse_`.
    pub fn metric(&self, series: &str) -> Option<f64> {
        let text = self.request("/metrics").send().unwrap().text().unwrap();
        text.lines()
            .find_map(|line| line.strip_prefix("sharepulse_")?.strip_prefix(series)?.strip_prefix(' ')?.parse().ok())
    }

    #[track_caller]
    pub fn wait_for(&self, series: &str, value: Option<f64>) {
        eventually(&format!("{series} to be {value:?}"), || (self.metric(series) == value).then_some(()));
    }

    pub fn open_files(&self) -> usize {
        fs::read_dir(format!("/proc/{}/fd", self.child.id())).unwrap().count()
    }

    pub fn log(&self) -> String {
        fs::read_to_string(&self.log).unwrap()
    }

    pub fn signal(&self, name: &str) {
        Output::of(Command::new("sh").args(["-c", &format!("kill -{name} {}", self.child.id())])).ok();
    }

    /// Sends SIGTERM, and expects a clean exit.
    pub fn stop(mut self) {
        self.signal("TERM");
        let status = eventually("the daemon to stop", || self.child.try_wait().unwrap());
        assert_eq!(status.code(), Some(0), "{}", self.log());
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        self.child.kill().ok();
        self.child.wait().ok();
    }
}
