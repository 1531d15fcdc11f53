//! A folder with its own config, state and home, in which the binary runs.

use std::collections::BTreeMap;
use std::fs;
use std::path::PathBuf;
use std::process::Command;

use serde_json::Value;

use super::AS_OF;

pub struct Sandbox {
    folder: tempfile::TempDir,
    pub as_of: String,
}

#[derive(Debug)]
pub struct Output {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Sandbox {
    pub fn new(config: &str) -> Self {
        let sandbox = Self { folder: tempfile::tempdir().unwrap(), as_of: AS_OF.to_owned() };
        sandbox.write("sharepulse.toml", config);
        sandbox
    }

    /// With these files imported as one read.
    pub fn importing(config: &str, files: &[&str]) -> Self {
        let sandbox = Self::new(config);
        sandbox.import(files).ok();
        sandbox
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) -> PathBuf {
        let path = self.path(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, contents).unwrap();
        path
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    pub fn command(&self, args: &[&str]) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_sharepulse"));
        command
            .env_clear()
            .env("HOME", self.path("home"))
            .env("SHAREPULSE_STATE_DIR", "state")
            .current_dir(self.folder.path());
        if !self.as_of.is_empty() && !args.contains(&"--as-of") {
            command.args(["--as-of", &self.as_of]);
        }
        command.args(args);
        command
    }

    pub fn run(&self, args: &[&str]) -> Output {
        Output::of(&mut self.command(args))
    }

    pub fn import(&self, files: &[&str]) -> Output {
        self.import_with(files, &["--assume-quiet"])
    }

    pub fn import_with(&self, files: &[&str], flags: &[&str]) -> Output {
        fs::remove_dir_all(self.path("in")).ok();
        for (index, contents) in files.iter().enumerate() {
            self.write(&format!("in/{index}.csv"), contents);
        }
        self.run(&[&["import", "in"], flags].concat())
    }

    pub fn on(&mut self, day: &str) -> &mut Self {
        day.clone_into(&mut self.as_of);
        self
    }

    pub fn table(&self, name: &str) -> Vec<Value> {
        serde_json::from_str(&self.run(&["export", name, "--format", "json"]).ok().stdout).unwrap()
    }

    pub fn columns(&self, table: &str, columns: &[&str]) -> Vec<String> {
        super::pick(&self.table(table), columns)
    }

    pub fn every_table(&self) -> BTreeMap<String, Vec<Value>> {
        let page = fs::read_to_string(super::project("docs/tables.md")).unwrap();
        let names = page.lines().filter_map(|line| line.strip_prefix("## `")?.strip_suffix('`'));
        let tables: BTreeMap<_, _> = names.map(|name| (name.to_owned(), self.table(name))).collect();
        assert!(tables.contains_key("consumers"));
        tables
    }

    /// The names of the stored files, which hold their checksums.
    pub fn stored_files(&self) -> Vec<String> {
        let files = fs::read_dir(self.path("state/facts")).into_iter().flatten();
        let mut names: Vec<String> = files.map(|file| file.unwrap().file_name().into_string().unwrap()).collect();
        names.sort();
        names
    }
}

impl Output {
    pub fn of(command: &mut Command) -> Self {
        let output = command.output().unwrap_or_else(|error| panic!("cannot run {command:?}: {error}; run tests/run"));
        let text = |bytes: Vec<u8>| String::from_utf8_lossy(&bytes).into_owned();
        Self { code: output.status.code(), stdout: text(output.stdout), stderr: text(output.stderr) }
    }

    #[track_caller]
    pub fn ok(self) -> Self {
        self.exits(0)
    }

    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, Some(code), "{}{}", self.stderr, self.stdout);
        self
    }

    #[track_caller]
    pub fn says(self, text: &str) -> Self {
        assert!(
            self.stderr.contains(text) || self.stdout.contains(text),
            "no {text:?} in:\n{}{}",
            self.stderr,
            self.stdout
        );
        self
    }

    #[track_caller]
    pub fn never_says(self, text: &str) -> Self {
        assert!(
            !self.stderr.contains(text) && !self.stdout.contains(text),
            "{text:?} in:\n{}{}",
            self.stderr,
            self.stdout
        );
        self
    }
}
