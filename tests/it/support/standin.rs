//! The Snowflake stand-in, which executes the SQL that it is sent.

use std::sync::Mutex;

use serde_json::{Value, json};

use super::{ACCESS, REFRESH, Sandbox, Server, access_csv, example, http, refresh_csv};

/// Starting one takes seconds, so tests hand them on.
static IDLE: Mutex<Vec<(Server, String)>> = Mutex::new(Vec::new());

pub struct Standin {
    server: Option<Server>,
    pub url: String,
    /// Whether it answers as the usual account, and so can be handed on.
    is_usual: bool,
}

impl Standin {
    /// With empty views. It sends results three rows at a time.
    pub fn new() -> Self {
        let idle = IDLE.lock().unwrap().pop();
        let (server, url) = idle.unwrap_or_else(|| Server::python("tests/standin/standin.py", &["--chunk-rows", "3"]));
        Self::emptied(Self { server: Some(server), url, is_usual: true })
    }

    /// The same, answering as HELIO.EUROPE in Frankfurt.
    pub fn second_account() -> Self {
        Self::of_account(["AWS_EU_CENTRAL_1", "HL00002", "EUROPE"])
    }

    /// The same, answering as another account of HELIO.
    pub fn of_account([region, locator, name]: [&str; 3]) -> Self {
        let (server, url) = Server::python("tests/standin/standin.py", &["--provider", region, locator, name]);
        Self::emptied(Self { server: Some(server), url, is_usual: false })
    }

    fn emptied(standin: Self) -> Self {
        standin.reset();
        standin.load(ACCESS, &access_csv(&[]));
        standin.load(REFRESH, &refresh_csv(&[]));
        standin.load(super::RATE_SHEET, "DATE\n");
        [super::STORAGE, super::BILLING, super::REVENUE]
            .into_iter()
            .for_each(|view| standin.load(view, "USAGE_DATE\n"));
        [super::EVENTS, super::CONSUMPTION, super::TELEMETRY, "PAID_LISTING_ACCESS_AND_CHANGE_LOG"]
            .into_iter()
            .for_each(|view| standin.load(view, "EVENT_DATE,LISTING_NAME\n"));
        standin.load("RESHARED_LISTING_CONSUMPTION_DAILY", "EVENT_DATE\n");
        standin.load("APPLICATION_STATE", "PACKAGE_NAME\n");
        ["GRANTS_TO_SHARES", "GRANTS_TO_ROLES"].into_iter().for_each(|view| standin.load(view, "GRANTED_ON\n"));
        standin
    }

    pub fn with_example() -> Self {
        let standin = Self::new();
        standin.load(ACCESS, &example("access_history.csv"));
        standin.load(REFRESH, &example("refresh_daily.csv"));
        standin
    }

    /// A sandbox that signs in here with a token. `config` follows the keys of `[snowflake]`.
    pub fn sandbox(&self, config: &str) -> Sandbox {
        let sandbox = Sandbox::new(&self.config(&format!("token_file = 'token'\n{config}")));
        sandbox.write("token", "s3cret-token\n");
        sandbox
    }

    pub fn config(&self, rest: &str) -> String {
        format!("[snowflake]\naccount = 'helio.primary'\nuser = 'pulse'\nrole = 'READER'\nurl = '{}'\n{rest}", self.url)
    }

    /// An entry of `[[providers]]` that signs in here.
    pub fn as_provider(&self, name: &str) -> String {
        let account = if self.is_usual { "helio.primary" } else { "helio.europe" };
        format!(
            "[[providers]]\nname = '{name}'\naccount = '{account}'\nuser = 'pulse'\ntoken_file = 'token'\nurl = '{}'\n",
            self.url
        )
    }

    pub fn load(&self, view: &str, csv: &str) {
        let file = tempfile::NamedTempFile::with_suffix(".csv").unwrap();
        std::fs::write(file.path(), csv).unwrap();
        self.post("load", json!({ "view": view, "path": file.path() }));
    }

    pub fn fault(&self, kind: &str, times: u32, pattern: &str) {
        self.post("fault", json!({ "kind": kind, "times": times, "match": pattern }));
    }

    /// Remembers the tables as they now are, for the fault `stale`.
    pub fn take_snapshot(&self) {
        self.post("snapshot", json!({}));
    }

    /// Sets the account's own defaults, until the next reset.
    pub fn set_parameters(&self, parameters: Value) {
        self.post("parameters", parameters);
    }

    pub fn answer(&self, pattern: &str, columns: &[&str], rows: Value) {
        self.post("answer", json!({ "match": pattern, "columns": columns, "rows": rows }));
    }

    /// A query's rows as `export` would write them, read in a session of its own.
    pub fn select(&self, sql: &str) -> Vec<Value> {
        let answer: Value = self.post("sql", json!({ "sql": sql })).json().unwrap();
        let cell = |((name, kind), cell): ((&String, &Value), &Value)| {
            let value = match (kind.as_str().unwrap(), cell.as_str()) {
                ("date", Some(days)) => json!(chrono::NaiveDate::from_epoch_days(days.parse().unwrap())),
                ("fixed", Some(number)) => json!(number.parse::<i64>().unwrap()),
                ("real" | "timestamp_ntz", Some(number)) => json!(number.parse::<f64>().unwrap()),
                ("boolean", Some(flag)) => json!(flag == "1"),
                _ => cell.clone(),
            };
            (name.to_lowercase(), value)
        };
        let row =
            |row: &Value| answer["types"].as_object().unwrap().iter().zip(row.as_array().unwrap()).map(cell).collect();
        answer["rows"].as_array().unwrap().iter().map(row).collect()
    }

    /// Forgets faults, answers and the log.
    pub fn reset(&self) {
        self.post("reset", json!({}));
    }

    pub fn logins(&self) -> Vec<Value> {
        self.log("logins")
    }

    pub fn statements(&self) -> Vec<String> {
        super::pick(&self.log("statements"), &["sql"])
    }

    pub fn log(&self, part: &str) -> Vec<Value> {
        let log: Value = http().get(format!("{}/_test/log", self.url)).send().unwrap().json().unwrap();
        log[part].as_array().unwrap().clone()
    }

    fn post(&self, route: &str, body: Value) -> reqwest::blocking::Response {
        http().post(format!("{}/_test/{route}", self.url)).json(&body).send().unwrap().error_for_status().unwrap()
    }
}

impl Drop for Standin {
    fn drop(&mut self) {
        if self.is_usual && !std::thread::panicking() {
            IDLE.lock().unwrap().extend(self.server.take().map(|server| (server, self.url.clone())));
        }
    }
}
