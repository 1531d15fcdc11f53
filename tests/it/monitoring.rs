//! The dashboards and the rules, against a real Prometheus that scrapes the real daemon.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File};
use std::process::Command;

use itertools::Itertools;
use serde_json::{Value, json};

use crate::daemon::{COLLECTED, LISTEN, RARELY};
use crate::support::*;

const DASHBOARDS: [&str; 3] = ["cost", "adoption", "history"];

fn shipped(path: &str) -> String {
    fs::read_to_string(project(path)).unwrap()
}

fn dashboard(name: &str) -> Value {
    serde_json::from_str(&shipped(&format!("dashboards/{name}.json"))).unwrap()
}

fn panel(name: &str, title: &str) -> Value {
    items(&dashboard(name)["panels"]).iter().find(|panel| panel["title"] == title).expect(title).clone()
}

fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

/// The text with each variable as Grafana fills it in for "All", over March 2026.
fn filled(text: &Value) -> String {
    let values = [
        ("region", ".*"),
        ("product", ".*"),
        ("window", "28d"),
        ("__from", "1772323200000"),
        ("__to", "1774915200000"),
    ];
    let fill = |text: String, (name, value): (&str, &str)| {
        text.replace(&format!("${{{name}}}"), value).replace(&format!("${name}"), value)
    };
    values.into_iter().fold(text.as_str().unwrap().to_owned(), fill)
}

struct Prometheus {
    address: String,
    _server: Server,
}

impl Prometheus {
    /// With the shipped config and rules, but for the address, the secret and the intervals.
    fn scraping(daemon: &Running, sandbox: &Sandbox) -> Self {
        let config = fs::read_to_string(project("config/prometheus.yml"))
            .unwrap()
            .replace("127.0.0.1:9850", &daemon.address)
            .replace(": 1m", ": 1s");
        let config =
            sandbox.write("prometheus.yml", format!("{config}\n    authorization:\n      credentials_file: secret\n"));
        fs::copy(project("config/alerts.yml"), sandbox.path("alerts.yml")).unwrap();
        Output::of(Command::new("prometheus").arg("--version")).ok();
        let address = format!("127.0.0.1:{}", free_port());
        let mut command = Command::new("prometheus");
        command.arg("--config.file").arg(config).arg("--storage.tsdb.path").arg(sandbox.path("tsdb"));
        Self { _server: Server::start(command.args(["--log.level=error", "--web.listen-address", &address])), address }
    }

    fn api(&self, route: &str, query: &str) -> Option<Value> {
        let url = url::Url::parse_with_params(&format!("http://{}/api/v1/{route}", self.address), [("query", query)])
            .unwrap();
        http().get(url).send().ok()?.json::<Value>().ok().map(|answer| answer["data"].clone())
    }

    fn values(&self, query: &str) -> Vec<f64> {
        let data = self.api("query", query).unwrap_or_default();
        items(&data["result"]).iter().map(|series| series["value"][1].as_str().unwrap().parse().unwrap()).collect()
    }
}

#[test]
fn every_panel_returns_data_and_the_headlines_equal_export() {
    let helio = helio::Helio::new("");
    helio.install();
    let standin = &helio.standin;
    standin.load(ACCESS, &example("access_history.csv"));
    standin.load(STORAGE, &crate::cost::storage_csv("GCP_US_CENTRAL1", "2026-02-01", "2026-03-14", 1, "GZT1Z0A1"));
    standin.load(
        BILLING,
        &crate::cost::bill_csv(&[["GCP_US_CENTRAL1", "2026-03-01", "REPLICATION", "6", "USD", "HL00001"]]),
    );
    // The example's eastern groups are too new to forecast, and here they are not.
    let earlier = ["G1", "G2"].map(|group| format!("PUBLIC,AWS_US_EAST_1,2026-02-02,{group},0,1,[],[]\n")).concat();
    standin.load(REFRESH, &(example("refresh_daily.csv").trim_end().to_owned() + "\n" + &earlier).replace('\r', ""));
    let cost =
        "storage_per_tb_month = 23\n[cost]\ncheck = true\nbudget = 100\nregion_budgets = { gcp_us_central1 = 9 }";
    let sandbox = standin
        .sandbox(&format!("{LISTEN}secret_file = 'secret'\n{RARELY}{PRICING}{cost}\n[metrics]\nper_consumer = true\n[delivery]\ncheck = true\n[roster]\nfile = 'roster.csv'"));
    let customer = "CUSTOMER_ID,CONSUMER_ACCOUNT,CONSUMER_REGION,START,ARR,RENEWAL\nidle,ZZ9,AWS_US_EAST_1,2025-01-05,5000,2026-04-01";
    sandbox.write("roster.csv", customer);
    sandbox.write("secret", "scrape-me");
    let daemon = Running::start(&sandbox, &["run"]);
    let get = |path: &str| {
        daemon.request(path).bearer_auth("scrape-me").send().unwrap().error_for_status().unwrap().text().unwrap()
    };
    let prometheus = Prometheus::scraping(&daemon, &sandbox);
    eventually("a scrape after the collection", || {
        (prometheus.values(&format!("sharepulse_{COLLECTED}")) == [1.0]).then_some(())
    });
    standin.reset();

    let mut shown = BTreeMap::new();
    for name in DASHBOARDS {
        let dashboard = dashboard(name);
        for variable in items(&dashboard["templating"]["list"]).iter().filter(|variable| variable["type"] == "query") {
            let query = variable["query"].get("query").unwrap_or(&variable["query"]).as_str().unwrap();
            let (metric, label) =
                query.trim_start_matches("label_values(").trim_end_matches(')').split_once(", ").unwrap();
            assert!(!prometheus.values(&format!("{metric}{{{label}!=\"\"}}")).is_empty(), "{name}: {query}");
        }
        for panel in items(&dashboard["panels"]) {
            let title = format!("{name}: {}", panel["title"].as_str().unwrap());
            for target in items(&panel["targets"]) {
                if target["expr"].is_string() {
                    let values = prometheus.values(&filled(&target["expr"]));
                    assert!(!values.is_empty() && values.iter().all(|value| value.is_finite()), "{title}: {values:?}");
                    shown.insert(title.clone(), values);
                    continue;
                }
                let filters = items(&target["url_options"]["params"])
                    .iter()
                    .map(|pair| format!("&{}={}", filled(&pair["key"]), filled(&pair["value"])));
                let rows: Vec<Value> =
                    serde_json::from_str(&get(&format!("{}{}", filled(&target["url"]), filters.format("")))).unwrap();
                assert!(!rows.is_empty() && !items(&target["columns"]).is_empty(), "{title}");
                for column in items(&target["columns"]) {
                    // The first week has none before it to be compared with.
                    let mut cells = rows.iter().map(|row| &row[column["selector"].as_str().unwrap()]);
                    let cell = cells.find(|cell| !cell.is_null()).unwrap_or(&Value::Null);
                    assert!(
                        if column["type"] == "number" { cell.is_number() } else { cell.is_string() },
                        "{title}: {column}"
                    );
                }
            }
        }
    }

    let (regions, consumers) = (sandbox.table("regions"), sandbox.table("consumers"));
    let sum = |column: &str| regions.iter().map(|row| row[column].as_f64().unwrap()).sum::<f64>();
    let count = |rows: &[Value], test: &dyn Fn(&Value) -> bool| rows.iter().filter(|row| test(row)).count() as f64;
    for (title, exported) in [
        ("cost: Cost, 28 days", sum("cost_28d")),
        ("cost: Cost, month to date", sum("cost_mtd")),
        ("cost: Forecast for the month", sandbox.table("budgets")[0]["forecast"].as_f64().unwrap()),
        ("cost: Credits, 28 days", sum("credits_28d")),
        ("cost: Transferred, 28 days", sum("bytes_28d")),
        ("cost: Idle regions", count(&regions, &|row| row["idle"] == true)),
        ("adoption: Active consumers, 7 days", count(&consumers, &|row| row["queries_7d"] != 0)),
        ("adoption: Active consumers, 28 days", count(&consumers, &|row| row["queries_28d"] != 0)),
        ("adoption: Dormant", count(&consumers, &|row| row["status"] == "dormant")),
        ("adoption: Declining", count(&consumers, &|row| row["status"] == "declining")),
        ("adoption: Annual value at risk", 5000.0),
        ("adoption: Of that, renewing in 90 days", 5000.0),
        ("adoption: Consumers at risk", count(&consumers, &|row| row["risk"].is_string())),
        ("adoption: Renewals at risk, 90 days", 1.0),
        ("adoption: Settled day", 1_773_360_000_000.0),
    ] {
        assert!(
            shown[title].len() == 1 && (shown[title][0] - exported).abs() < 1e-9,
            "{title}: {:?}, not {exported}",
            shown[title]
        );
    }

    // A status that nobody has on a product is a 0 in the chart, and not a hole.
    assert!(shown["adoption: Status by product"].contains(&0.0));

    let rules = eventually("the rules to be evaluated", || {
        let rules = items(&prometheus.api("rules", "")?["groups"][0]["rules"]).to_vec();
        pick(&rules, &["name", "state"]).contains(&"SharepulseIdleRegion pending".to_owned()).then_some(rules)
    });
    assert!(rules.iter().all(|rule| rule["health"] == "ok"), "{rules:?}");
    assert!(pick(&rules, &["name", "state"]).contains(&"SharepulseCollectorStale inactive".to_owned()));

    let exposition = File::open(sandbox.write("metrics.txt", get("/metrics"))).unwrap();
    Output::of(Command::new("promtool").args(["check", "metrics"]).stdin(exposition)).ok();
    assert!(standin.logins().is_empty() && standin.statements().is_empty());
}

#[test]
fn promtool_accepts_the_config_and_passes_the_rules_tests() {
    for args in [
        "check config prometheus.yml",
        "check config --syntax-only compose/prometheus.yml",
        "test rules alerts_test.yml",
    ] {
        Output::of(Command::new("promtool").args(args.split(' ')).current_dir(project("config"))).ok();
    }
    Sandbox::new(&fs::read_to_string(project("config/compose/sharepulse.toml")).unwrap())
        .run(&["export", "objects"])
        .ok();
}

#[test]
fn each_dashboard_is_well_formed() {
    for name in DASHBOARDS {
        let dashboard = dashboard(name);
        let panels = items(&dashboard["panels"]);
        assert!(panels.iter().map(|panel| panel["id"].as_u64().unwrap()).all_unique(), "{name}");
        assert!(panels.iter().any(|panel| panel["title"] == "Settled day"), "{name}");
        let mut taken = BTreeSet::new();
        for panel in panels {
            let [x, y, width, height] = ["x", "y", "w", "h"].map(|key| panel["gridPos"][key].as_u64().unwrap());
            assert!(
                x + width <= 24 && (x..x + width).cartesian_product(y..y + height).all(|cell| taken.insert(cell)),
                "{}",
                panel["title"]
            );
            if panel["type"] != "row" {
                let is_one_of = |value: &Value, known: &str| known.split(' ').any(|known| value == known);
                assert!(is_one_of(&panel["type"], "stat bargauge barchart table timeseries"), "{}", panel["title"]);
                assert!(
                    is_one_of(
                        &panel["fieldConfig"]["defaults"]["unit"],
                        "locale percentunit bytes s dtdurations none dateTimeFromNow time:YYYY-MM-DD"
                    ),
                    "{}",
                    panel["title"]
                );
                assert!(is_one_of(&panel["datasource"]["uid"], "${datasource} ${infinity}"), "{}", panel["title"]);
                assert!(
                    panel["description"].as_str().is_some_and(|text| !text.is_empty())
                        && !items(&panel["targets"]).is_empty()
                );
            }
        }
    }
}

#[test]
fn a_real_zero_reads_0_and_an_unknown_figure_has_no_value() {
    let unread = |days: u32| {
        let view = "listing_auto_fulfillment_refresh_daily";
        ["28d", "mtd"].map(|window| (format!("unread_dates{{view='{view}', window='{window}'}}"), days)).to_vec()
    };
    let nobody = ["active_consumers", "active_dates", "queries"]
        .map(|figure| (format!("{figure}_overall{{window='28d'}}"), 0_u32))
        .to_vec();
    // Neither its cost nor its use is known.
    let unpriced = [unread(0), vec![("refresh_credits{snowflake_region='A', window='28d'}".to_owned(), 5)]].concat();
    let unjudged = ["Cost, 28 days", "Cost, month to date", "Idle regions"];
    let cost = [
        "Cost, 28 days",
        "Cost, month to date",
        "Credits, 28 days",
        "Transferred, 28 days",
        "Idle regions",
        "Regions priced in part",
        "Credits by region, $window",
        "Transferred by region, $window",
        "Spikes and first fills, 28 days",
    ];
    let adoption = ["Days of use, $window", "Active consumers by product, $window", "Queries by product, $window"];

    let case = |series: Vec<(String, u32)>, name: &str, titles: &[&str], expected: Option<u32>| {
        let input = series
            .iter()
            .map(|(series, value)| json!({ "series": format!("sharepulse_{series}"), "values": value.to_string() }))
            .collect_vec();
        let samples = expected.iter().map(|value| json!({ "labels": "{}", "value": value })).collect_vec();
        let checks = titles
            .iter()
            .map(|title| {
                let query = filled(&panel(name, title)["targets"][0]["expr"]);
                json!({ "expr": format!("sum({query})"), "eval_time": "0m", "exp_samples": samples })
            })
            .collect_vec();
        json!({ "interval": "1m", "input_series": input, "promql_expr_test": checks })
    };
    let cases = [
        case(unread(0), "cost", &cost, Some(0)),
        case(unread(3), "cost", &cost, None),
        case(Vec::new(), "cost", &cost, None),
        case(unpriced.clone(), "cost", &unjudged, None),
        case(unpriced, "cost", &["Credits, 28 days", "Credits by region, $window"], Some(5)),
        case(nobody, "adoption", &adoption, Some(0)),
        case(Vec::new(), "adoption", &adoption, None),
    ];
    let sandbox = Sandbox::new("");
    let file = sandbox.write("zeros.yml", json!({ "tests": cases }).to_string());
    Output::of(Command::new("promtool").args(["test", "rules"]).arg(file)).ok();
}

#[test]
fn bars_start_at_zero_and_ages_are_rounded_down() {
    for name in DASHBOARDS {
        for panel in items(&dashboard(name)["panels"]) {
            let defaults = &panel["fieldConfig"]["defaults"];
            let is_from_zero = match panel["type"].as_str().unwrap() {
                "bargauge" => defaults["min"] == 0,
                "barchart" | "timeseries" => defaults["min"] == 0 || defaults["custom"]["axisSoftMin"] == 0,
                _ => true,
            };
            assert!(is_from_zero, "{}", panel["title"]);
        }
    }
    // A bar gauge cannot grow both ways from 0, and a fixed minimum would cut off what is under it.
    for title in ["Forecast less budget", "Estimate less Snowflake's own figure"] {
        let signed = panel("cost", title);
        let defaults = &signed["fieldConfig"]["defaults"];
        assert!(signed["type"] == "barchart" && defaults["min"].is_null(), "{title}");
        assert_eq!(defaults["custom"]["axisCenteredZero"], true, "{title}");
    }
    // The unit `s` rounds to the nearest, and shows 36 hours as 2 days.
    for title in ["Age of the data, at least", "Since last collection"] {
        assert_eq!(panel("adoption", title)["fieldConfig"]["defaults"]["unit"], "dtdurations", "{title}");
    }
}

#[test]
fn the_provisioned_data_sources_are_our_own_and_the_dashboards_open_on_them() {
    let sources = shipped("config/grafana/datasources/sharepulse.yml");
    let values = |key: &str| sources.lines().filter_map(|line| line.trim().strip_prefix(key)).join(" ");
    assert_eq!(values("- name: "), "sharepulse-metrics sharepulse");
    // `sharepulse-prometheus` may be held under another name, and Grafana would then not start.
    assert_eq!(values("uid: "), "sharepulse-metrics sharepulse-infinity");
    assert!(!sources.contains("deleteDatasources") && !sources.contains("isDefault"));
    for name in DASHBOARDS {
        for variable in items(&dashboard(name)["templating"]["list"]) {
            if variable["type"] == "datasource" {
                let uid = if variable["query"] == "prometheus" { "sharepulse-metrics" } else { "sharepulse-infinity" };
                assert_eq!(variable["current"]["value"], uid, "{name}");
            }
        }
    }
}

#[test]
fn compose_pins_what_it_downloads_mounts_the_files_and_checks_health() {
    let compose = shipped("config/compose.yaml");
    let values = |key: &str| {
        compose.lines().filter_map(|line| line.trim().strip_prefix(key)).map(str::to_owned).collect::<Vec<String>>()
    };
    let pinned = [values("image: "), values("GF_PLUGINS_PREINSTALL_SYNC: ")].concat();
    assert_eq!(pinned.len(), 3);
    for download in &pinned {
        let (_, version) = download.split_once([':', '@']).expect(download);
        let numbers = version.trim_start_matches('v').split('.').filter(|part| part.parse::<u32>().is_ok());
        assert_eq!(numbers.count(), 3, "{download}");
    }

    // The sections that the config offers in comments are valid, and their files are in the mounted folder.
    assert!(compose.contains("- ./compose/secrets/files:/etc/sharepulse/files:ro"));
    let config = shipped("config/compose/sharepulse.toml")
        .lines()
        .map(|line| {
            line.strip_prefix("# ").filter(|rest| rest.starts_with('[') || rest.contains(" = ")).unwrap_or(line)
        })
        .join("\n");
    assert!(config.contains("\nfile = \"files/roster.csv\""));
    for (_, path) in config.lines().filter_map(|line| line.split_once("file = \"")) {
        assert!(path.starts_with("files/") || path.starts_with("/run/secrets/"), "{path}");
    }
    let sandbox = Sandbox::new(&config);
    sandbox.write("files/roster.csv", "CUSTOMER_ID,CONSUMER_ACCOUNT,CONSUMER_REGION\nacme,XY12345,AWS_US_EAST_1\n");
    sandbox.write("files/smtp-password", "password");
    sandbox.write("files/slack-url", "https://hooks.example.com/1");
    sandbox.run(&["export", "objects"]).ok();

    // The image has the daemon's probe, which passes without the secret and before there is any data.
    let checks = values("test: [CMD, ");
    assert_eq!(checks.len(), 3);
    let program = checks[0].split_once(',').unwrap().0;
    let dockerfile = shipped("config/Dockerfile");
    let image = dockerfile.rsplit_once("\nFROM ").unwrap().1;
    assert!(image.lines().any(|line| line.contains("apt-get install") && line.split(' ').any(|word| word == program)));
    let route = checks[0].split_once("127.0.0.1:9850").unwrap().1.trim_end_matches(['"', ']']);
    let empty = Sandbox::new(&format!("{LISTEN}secret_file = 'secret'\n{RARELY}"));
    empty.write("secret", "scrape-me");
    let daemon = Running::start(&empty, &["run"]);
    assert_eq!(daemon.status(route), 200);
}

#[test]
fn the_crontab_line_runs_in_the_reports_hour_whatever_the_hosts_time_zone() {
    let manual = shipped("docs/deployment.md");
    let line = manual.lines().find_map(|line| line.strip_prefix("15 * * * * sharepulse ")).unwrap();
    // cron ends the command at a bare percent sign.
    assert!(!line.replace("\\%", "").contains('%'));
    let command = line.replace("\\%", "%").replace("/usr/local/bin/sharepulse", "ran");
    let sandbox = Sandbox::new("");
    for (zone, expected) in [("UTC0", "10:15"), ("JST-9", "10:15"), ("PST8", "10:15"), ("IST-5:30", "10:45")] {
        let script = format!(
            r#"export TZ={zone}
            date() {{ command date -d "@$now" "$@"; }}
            ran() {{ date -u +%H:%M; }}
            for hour in $(seq 0 23); do now=$(command date -d "2026-03-02 $hour:15" +%s); {command}; done"#
        );
        assert_eq!(shell(&sandbox, &script).trim(), expected, "{zone}");
    }
}
