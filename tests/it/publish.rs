//! `publish`, read back from a server that executes its SQL.

use std::sync::atomic::{AtomicU32, Ordering};

use serde_json::{Value, json};

use crate::support::*;

const TABLES: [&str; 7] =
    ["DAILY_USAGE", "DAILY_COST", "CONSUMER_STATUS", "SIGNALS", "STATUS_CHANGES", "COLLECTION_RUNS", "PUBLISH_STATE"];
const ODD_NAME: &str = "O'Hara \"&\" \\ ?; DROP TABLE x -- é😀";

/// Two accounts and one region, collected. B stopped on 10 March.
struct Provider {
    standin: Standin,
    sandbox: Sandbox,
    schema: String,
    queries: Vec<Query>,
}

impl Provider {
    fn new() -> Self {
        // Tests hand their stand-in on, with its databases.
        static NUMBER: AtomicU32 = AtomicU32::new(0);
        let (standin, schema) = (Standin::new(), format!("PULSE{}.RESULTS", NUMBER.fetch_add(1, Ordering::Relaxed)));
        let sandbox =
            standin.sandbox(&format!("{PRICING}[publish]\nschema = '{}'\nrole = 'writer'\n", schema.to_lowercase()));
        let named = daily("2026-01-20", "2026-03-14", "A").into_iter().map(|query| query.named(ODD_NAME));
        let provider =
            Self { standin, sandbox, schema, queries: named.chain(daily("2026-01-20", "2026-03-10", "B")).collect() };
        provider.collect("0.1");
        provider
    }

    fn collect(&self, credits_on_the_12th: &str) {
        self.standin.load(ACCESS, &access_csv(&self.queries));
        let rows = [
            ["AWS_US_EAST_1", "2026-02-20", "G", "549755813888", "1.5", "[]"],
            ["AWS_US_EAST_1", "2026-03-12", "G", "7", credits_on_the_12th, "[]"],
        ];
        self.standin.load(REFRESH, &refresh_csv(&rows));
        self.sandbox.run(&["collect"]).ok();
        self.standin.reset();
    }

    fn table(&self, name: &str) -> Vec<Value> {
        self.standin.select(&format!("SELECT * FROM {}.{name} ORDER BY 1, 2, 3", self.schema))
    }

    fn everything(&self) -> [Vec<Value>; TABLES.len()] {
        TABLES.map(|name| self.table(name))
    }

    fn changes(&self) -> Vec<String> {
        pick(&self.table("STATUS_CHANGES"), &["settled_day", "previous_status", "status"])
    }

    #[track_caller]
    fn assert_equal_to_exports(&self) {
        assert_eq!(self.table("DAILY_USAGE"), self.sandbox.table("daily-usage"));
        assert_eq!(self.table("DAILY_COST"), self.sandbox.table("daily-cost"));
        let statuses = self.table("CONSUMER_STATUS");
        let columns: Vec<&str> = statuses[0].as_object().unwrap().keys().skip(1).map(String::as_str).collect();
        assert_eq!(pick(&statuses, &columns), self.sandbox.columns("consumers", &columns));
        let columns = ["priority", "consumer", "kind", "product", "since", "reason", "annual_value", "is_risk"];
        assert_eq!(pick(&self.table("SIGNALS"), &columns), self.sandbox.columns("signals", &columns));
    }

    /// A late row for the 11th, a lower cost for the 12th, and a week in which B stays silent.
    fn restate(&mut self) {
        self.queries.push(query("2026-03-11", "A").named(ODD_NAME).token("late"));
        self.queries.extend(daily("2026-03-15", "2026-03-21", "A"));
        self.sandbox.on("2026-03-23");
        self.collect("0.07");
    }
}

#[test]
fn it_holds_what_export_gives_through_a_restatement_and_twice_changes_nothing() {
    let mut provider = Provider::new();
    provider.sandbox.run(&["doctor"]).ok().says("warn  publish: the role sees no database");
    provider.standin.reset();
    provider.sandbox.run(&["publish"]).ok().says("104 rows into DAILY_USAGE");
    provider.assert_equal_to_exports();
    assert_eq!(provider.table("CONSUMER_STATUS")[0]["name"], ODD_NAME);
    // 1.5 credits at 3, and half a terabyte at 20.
    assert_eq!(provider.table("DAILY_COST")[0]["cost"], 14.5);
    assert_eq!(pick(&provider.standin.logins(), &["role"]), ["WRITER"]);
    let mut statements = provider.standin.statements();

    let first = provider.everything();
    provider.standin.reset();
    provider.sandbox.run(&["publish"]).ok().says("is up to date");
    assert_eq!(provider.everything(), first);
    assert!(
        provider
            .standin
            .statements()
            .iter()
            .all(|sql| !["BEGIN", "INSERT", "CREATE"].iter().any(|verb| sql.contains(verb)))
    );

    provider.restate();
    // The 11th; the 14th, which has settled; and seven new days.
    provider.sandbox.run(&["publish"]).ok().says("9 rows into DAILY_USAGE, 1 row into DAILY_COST");
    provider.assert_equal_to_exports();
    assert_eq!(provider.changes(), ["2026-03-13 null active", "2026-03-13 null active", "2026-03-20 active dormant"]);
    assert_eq!(provider.table("STATUS_CHANGES")[..2], first[4]);
    assert_eq!(
        pick(&provider.table("COLLECTION_RUNS"), &["as_of", "outcome"]),
        ["2026-03-16 success", "2026-03-23 success"]
    );

    statements.extend(provider.standin.statements());
    let listed = provider.sandbox.run(&["doctor", "--sql"]).ok().stdout;
    for sql in &statements {
        assert!(listed.contains(sql.trim_end()), "{sql}");
        assert!(!sql.contains("Hara") && !sql.contains("REPLACE") && !sql.contains("DROP"), "{sql}");
        let is_of_events = sql.contains("STATUS_CHANGES") || sql.contains("COLLECTION_RUNS");
        assert!(!(is_of_events && (sql.contains("DELETE") || sql.contains("UPDATE"))), "{sql}");
    }
    assert_eq!(beyond_sqlglot(&provider.sandbox, &statements.join(";\n")), [""; 0]);

    provider.sandbox.run(&["doctor"]).ok().says("has every table");
    provider.sandbox.on("2026-03-22").run(&["publish"]).exits(1).says("publish last ran for 2026-03-23");
}

#[test]
fn readers_never_see_half_a_load_and_the_next_run_completes_it() {
    let mut provider = Provider::new();
    provider.sandbox.run(&["publish"]).ok();
    let before = provider.everything();
    provider.restate();
    for pattern in ["^-- batch", "INSERT INTO .*DAILY_COST", "INSERT INTO .*COLLECTION_RUNS", "^COMMIT"] {
        provider.standin.fault("denied", 1, pattern);
        provider.sandbox.run(&["publish"]).exits(1).says("`sharepulse publish --setup` prints");
        assert_eq!(provider.everything(), before, "{pattern}");
    }

    provider.standin.reset();
    provider.standin.fault("hang", 1, "INSERT INTO .*STATUS_CHANGES");
    let mut publish = provider.sandbox.command(&["publish", "--quiet"]).spawn().unwrap();
    eventually("most of a load", || {
        provider.standin.statements().pop().filter(|sql| sql.starts_with("INSERT") && sql.contains("STATUS_CHANGES"))
    });
    assert_eq!(provider.everything(), before);
    publish.kill().unwrap();
    publish.wait().unwrap();

    // An INSERT that ran though its answer was lost, a session that ends midway, and a COMMIT that ran.
    for (fault, pattern) in [("lost", "^-- batch"), ("expired", "INSERT INTO .*STATUS_CHANGES"), ("lost", "^COMMIT")] {
        provider.standin.fault(fault, 1, pattern);
    }
    provider.sandbox.run(&["publish"]).ok().says("trying again in 6s");
    provider.assert_equal_to_exports();
    assert_eq!((provider.changes().len(), provider.table("COLLECTION_RUNS").len()), (3, 2));
}

#[test]
fn a_new_store_keeps_the_published_past_and_missing_rows_come_back() {
    let provider = Provider::new();
    provider.sandbox.run(&["publish"]).ok();
    let before = provider.everything();
    provider.standin.select(&format!(
        "DELETE FROM {}.DAILY_USAGE WHERE date = '2026-02-01' AND consumer LIKE '%.B'",
        provider.schema
    ));
    provider.standin.select(&format!("DROP TABLE {}.CONSUMER_STATUS", provider.schema));
    provider.sandbox.run(&["publish"]).ok().says("2 rows into DAILY_USAGE and 2 rows into CONSUMER_STATUS");
    assert_eq!(provider.everything()[..6], before[..6]);

    std::fs::remove_dir_all(provider.sandbox.path("state")).unwrap();
    provider.sandbox.run(&["publish"]).exits(1).says("nothing to publish yet");
    provider.sandbox.import(&[&access_csv(&daily("2026-03-11", "2026-03-14", "A"))]).ok();
    provider.sandbox.run(&["publish"]).ok();
    assert_eq!(provider.everything()[..2], before[..2]);
    assert_eq!(provider.table("STATUS_CHANGES"), before[4]);

    // With all of the history, a consumer who is merged into a customer has gone.
    provider.collect("0.1");
    provider.sandbox.write("roster.csv", "CUSTOMER_ID,CONSUMER_ACCOUNT,CONSUMER_REGION\nacme,B,AWS_US_EAST_1");
    provider
        .sandbox
        .write("sharepulse.toml", provider.sandbox.read("sharepulse.toml") + "[roster]\nfile = 'roster.csv'");
    provider.standin.select(&format!(
        "INSERT INTO {}.PUBLISH_STATE VALUES ('PUBLISH', '2026-03-01', 'a second mark')",
        provider.schema
    ));
    provider.sandbox.run(&["publish"]).ok();
    provider.assert_equal_to_exports();
    assert_eq!(provider.changes()[2..], ["2026-03-13 active null", "2026-03-13 null active"]);

    provider.standin.select(&format!("ALTER TABLE {}.DAILY_COST DROP COLUMN COST", provider.schema));
    provider.sandbox.run(&["publish"]).exits(1).says("DAILY_COST exists, but has no column COST");
}

#[test]
fn a_large_table_goes_in_batches() {
    let provider = Provider::new();
    let queries: Vec<Query> = (1..150)
        .map(|account| format!("M{account}"))
        .chain(["A".to_owned()])
        .flat_map(|locator| daily("2026-01-20", "2026-03-14", &locator))
        .collect();
    provider.sandbox.import_with(&[&access_csv(&queries)], &["--replace"]).ok();
    provider.sandbox.run(&["publish"]).ok().says("8,100 rows into DAILY_USAGE");
    // Two for those, and one for each other table.
    assert_eq!(provider.standin.statements().iter().filter(|sql| sql.starts_with("-- batch")).count(), 2 + 5);
    provider.assert_equal_to_exports();
}

#[test]
fn a_cycle_publishes_its_collection_and_the_failed_one_before_it() {
    let provider = Provider::new();
    provider.standin.fault("login", 1, "");
    provider.sandbox.run(&["collect"]).exits(1);
    provider.sandbox.run(&["run", "--once"]).ok();
    provider.assert_equal_to_exports();
    let runs = provider.table("COLLECTION_RUNS");
    assert_eq!(pick(&runs, &["outcome"]), ["success", "failure", "success"]);
    assert!(runs[1]["error"].as_str().unwrap().contains("JWT token is invalid"));
    assert_eq!(pick(&provider.standin.logins(), &["role"]), ["READER", "READER", "WRITER"]);
}

#[test]
fn the_set_up_parses_and_meets_observes_rules() {
    let provider = Provider::new();
    let part = |args: &[&str]| {
        provider.sandbox.run(&[&["publish", "--setup"], args].concat()).ok().says("name every customer").stdout
    };
    let (all, terraform) = (part(&[]), part(&["terraform"]));
    assert!(
        all.contains(terraform.trim())
            && all.starts_with(part(&["sql"]).trim())
            && provider.standin.logins().is_empty()
    );
    // It knows grants to roles, and not to shares.
    let to_roles = all.replace("TO SHARE", "TO ROLE").replace("ON DYNAMIC TABLE", "ON TABLE");
    assert_eq!(
        beyond_sqlglot(&provider.sandbox, &to_roles),
        ["ALTER USER", "CREATE ROLE", "CREATE SHARE", "GRANT ROLE"]
    );
    assert!(!all.contains("REPLACE") && !all.contains("FUTURE") && all.contains("GRANT ROLE WRITER TO USER PULSE;"));

    // Its tables are those that `publish` writes, and its weekly query gives the weeks.
    let statements: Vec<&str> = all.split(";\n").map(|sql| &sql[sql.find("CREATE ").unwrap_or(0)..]).collect();
    let creates = statements.iter().filter(|sql| {
        ["CREATE DATABASE", "CREATE SCHEMA", "CREATE TABLE IF"].iter().any(|start| sql.starts_with(start))
    });
    assert_eq!(creates.flat_map(|sql| provider.standin.select(sql)).count(), 11);
    provider.sandbox.run(&["publish"]).ok();
    assert!(provider.standin.statements().iter().all(|sql| !sql.contains("IF NOT EXISTS")));
    let weekly = statements.iter().find_map(|sql| sql.strip_prefix("CREATE DYNAMIC")?.split_once(" AS ")).unwrap().1;
    let last_week = provider
        .standin
        .select(&format!("SELECT active_days FROM ({weekly}) WHERE week_start = '2026-03-09' ORDER BY consumer"));
    assert_eq!(pick(&last_week, &["active_days"]), ["5", "2"]);

    let terraform = parsed(&provider.sandbox, "terraform", &terraform);
    assert_eq!(terraform["variable"][0]["provider_account"]["default"], "HELIO.PRIMARY");
    let tracked = terraform["resource"]
        .as_array()
        .unwrap()
        .iter()
        .filter_map(|resource| resource["observe_inbound_share_table"].as_object()?.values().next());
    let tracked: Vec<Value> = tracked.cloned().collect();
    assert_eq!(
        pick(&tracked, &["table_name", "dataset_kind"]),
        [
            "DAILY_USAGE Table",
            "DAILY_COST Table",
            "CONSUMER_STATUS Table",
            "SIGNALS Table",
            "REVENUE_BRIDGE Table",
            "RENEWALS Table",
            "STATUS_CHANGES Event",
            "COLLECTION_RUNS Event"
        ]
    );
    for table in &tracked {
        let name = format!("{}.{}", provider.schema, table["table_name"].as_str().unwrap());
        assert!(all.contains(&format!("GRANT SELECT ON TABLE {name} TO SHARE")));
        let create =
            statements.iter().find(|sql| sql.starts_with(&format!("CREATE TABLE IF NOT EXISTS {name} "))).unwrap();
        assert!(create.ends_with("CHANGE_TRACKING = TRUE DATA_RETENTION_TIME_IN_DAYS = 1"));
        assert_eq!(
            table["dataset_kind"] == "Event",
            create.contains("EVENT_TIME TIMESTAMP_NTZ") && table["valid_from_field"] == json!("EVENT_TIME")
        );
    }
}

#[test]
fn a_name_that_is_not_plain_is_a_config_error() {
    for (key, value) in [
        ("schema", "A.B; DROP TABLE C"),
        ("schema", "ONLY_ONE"),
        ("schema", "A.B.C"),
        ("role", "X Y"),
        ("warehouse", "\"w\""),
    ] {
        Sandbox::new(&format!("[publish]\n{key} = '{value}'"))
            .run(&["publish"])
            .exits(2)
            .says(&format!("line 2: `publish.{key}`"));
    }
    Sandbox::new("").run(&["publish"]).exits(2).says("`publish.schema` is not set");
}
