//! Files as people have them. Each gives the clean file's figures, or an error that names the cause.

use std::io::Write;

use serde_json::{Map, Value};

use crate::example;
use crate::support::*;

type Sheet = Vec<Vec<String>>;
type Form = fn(&Sheet) -> Vec<u8>;

fn sheet(name: &str) -> Sheet {
    sheet_of(&example(name))
}

pub fn sheet_of(text: &str) -> Sheet {
    let records = csv::ReaderBuilder::new().has_headers(false).from_reader(text.as_bytes()).into_records();
    records.map(|record| record.unwrap().iter().map(str::to_owned).collect()).collect()
}

fn written(sheet: &Sheet, delimiter: u8) -> String {
    let mut file = csv::WriterBuilder::new().delimiter(delimiter).from_writer(Vec::new());
    sheet.iter().for_each(|row| file.write_record(row).unwrap());
    String::from_utf8(file.into_inner().unwrap()).unwrap()
}

fn with_cells(sheet: &Sheet, change: impl Fn(&str, &str) -> String) -> Sheet {
    let row = |row: &Vec<String>| row.iter().zip(&sheet[0]).map(|(cell, column)| change(column, cell)).collect();
    [sheet[0].clone()].into_iter().chain(sheet[1..].iter().map(row)).collect()
}

fn with_dates(sheet: &Sheet, format: &str) -> Sheet {
    with_cells(sheet, |_, cell| {
        cell.parse::<chrono::NaiveDate>().map_or_else(|_| cell.to_owned(), |day| day.format(format).to_string())
    })
}

pub fn gzip(text: &str) -> Vec<u8> {
    let mut packed = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    packed.write_all(text.as_bytes()).unwrap();
    packed.finish().unwrap()
}

pub fn copy_into(rows: &[Vec<String>]) -> String {
    let cell = |cell: &String| {
        if cell.is_empty() {
            "\\N".to_owned()
        } else {
            cell.replace('\\', "\\\\").replace(',', "\\,").replace('\n', "\\\n")
        }
    };
    rows.iter().map(|row| row.iter().map(cell).collect::<Vec<_>>().join(",") + "\n").collect()
}

/// With `nested`, as OBJECT_CONSTRUCT writes them: arrays as arrays, and no NULLs.
fn objects(sheet: &Sheet, nested: bool) -> Vec<Value> {
    let member = |(column, cell): (&String, &String)| match cell.chars().next() {
        None => (!nested).then(|| (column.clone(), Value::Null)),
        Some('[') if nested => Some((column.clone(), serde_json::from_str(cell).unwrap())),
        Some(_) => Some((column.clone(), cell.as_str().into())),
    };
    sheet[1..].iter().map(|row| sheet[0].iter().zip(row).filter_map(member).collect::<Map<_, _>>().into()).collect()
}

#[test]
fn every_form_of_the_example_stores_the_same_facts() {
    let clean = example::imported().stored_files();
    let forms: [(&str, Form); 14] = [
        ("BOM and CRLF", |sheet| format!("\u{feff}{}", written(sheet, b',').replace('\n', "\r\n")).into()),
        ("UTF-16 with tabs", |sheet| {
            format!("\u{feff}{}", written(sheet, b'\t')).encode_utf16().flat_map(u16::to_le_bytes).collect()
        }),
        ("Windows-1252", |sheet| encoding_rs::WINDOWS_1252.encode(&written(sheet, b',')).0.into()),
        ("a German spreadsheet", |sheet| {
            let sheet = with_cells(&with_dates(sheet, "%d.%m.%Y"), |column, cell| {
                if column == "CREDITS_USED" { cell.replace('.', ",") } else { cell.to_owned() }
            });
            format!("sep=;\n{}", written(&sheet, b';')).into()
        }),
        ("American dates", |sheet| written(&with_dates(sheet, "%-m/%-d/%Y"), b',').into()),
        ("timestamps", |sheet| written(&with_dates(sheet, "%F 00:00:00.000 -0800"), b',').into()),
        ("a title and empty rows", |sheet| format!("Usage \"export,,\n\n{},,,\n\n", written(sheet, b',')).into()),
        ("other case and order", |sheet| {
            let mut sheet = sheet.clone();
            sheet[0] = sheet[0]
                .iter()
                .map(|name| name.replace("SHARE_OBJ", "LISTING_OBJ").replace("SNOWFLAKE_", "CLOUD_").to_lowercase())
                .collect();
            sheet.iter_mut().for_each(|row| row.reverse());
            written(&sheet, b',').into()
        }),
        ("SnowSQL", |sheet| {
            format!(
                "* SnowSQL * v1.3.2\nType SQL statements or !help\n{}{} Row(s) produced. Time Elapsed: 1.2s\nGoodbye!\n",
                written(sheet, b','), sheet.len() - 1
            )
            .into()
        }),
        ("parts joined twice", |sheet| written(sheet, b',').repeat(2).into()),
        ("COPY INTO", |sheet| gzip(&copy_into(sheet))),
        ("snow sql JSON", |sheet| serde_json::to_vec_pretty(&objects(sheet, false)).unwrap()),
        ("several statements", |sheet| {
            serde_json::json!([[{ "status": "Statement executed successfully." }], objects(sheet, true)])
                .to_string()
                .into()
        }),
        ("NDJSON", |sheet| gzip(&objects(sheet, true).iter().map(|row| format!("{row}\n")).collect::<String>())),
    ];
    for (name, form) in forms {
        let sandbox = Sandbox::new("");
        sandbox.write("parts/a", form(&sheet("access_history.csv")));
        sandbox.write("parts/deeper/b", form(&sheet("refresh_daily.csv")));
        sandbox.write("parts/_SUCCESS", "done");
        let output = sandbox.run(&["import", "parts"]);
        assert_eq!(sandbox.stored_files(), clean, "{name}: {}", output.stderr);
    }
}

#[test]
fn parquet_with_decimals_timestamps_and_lists_stores_the_same_facts() {
    let clean = example::imported().stored_files();
    let objects = "from_json(SHARE_OBJECTS_ACCESSED, '[{\"objectName\": \"text\", \"columns\": [{\"columnName\": \"text\"}], \"Columns_\": \"text\"}]')";
    let lists = format!(
        "{} AS SHARE_OBJECTS_ACCESSED, QUERY_DATE::TIMESTAMP AS QUERY_DATE",
        objects.replace("(SHARE_OBJECTS_ACCESSED", "(replace(SHARE_OBJECTS_ACCESSED, '\"Columns\"', '\"columns\"')")
    );
    for (access, refresh) in [
        ("QUERY_DATE AS QUERY_DATE", "CREDITS_USED::DECIMAL(38, 9) AS CREDITS_USED"),
        (&lists, "from_json(LISTINGS, '[\"text\"]') AS LISTINGS"),
    ] {
        let sandbox = Sandbox::new("");
        for (file, changes) in [("access_history", access), ("refresh_daily", refresh)] {
            let (from, to) = (project(&format!("tests/example/{file}.csv")), sandbox.path(file));
            let sql = format!(
                "COPY (SELECT * REPLACE ({changes}) FROM '{}') TO '{}' (FORMAT parquet)",
                from.display(),
                to.display()
            );
            Output::of(python("tests/tools/duck.py").arg(sql)).ok();
        }
        sandbox.run(&["import", "access_history", "refresh_daily"]).ok();
        assert_eq!(sandbox.stored_files(), clean, "{access}");

        let whole = std::fs::read(sandbox.path("access_history")).unwrap();
        sandbox.write("cut", &whole[..whole.len() / 2]);
        sandbox.run(&["import", "cut"]).exits(1).says("cannot import cut").says("damaged or cut short");
    }
}

#[test]
fn an_ambiguous_file_names_the_flag_that_settles_it() {
    let headless = copy_into(&sheet("refresh_daily.csv")[1..]);
    let columns = sheet("refresh_daily.csv")[0].join(",");
    let row = |date, bytes, credits| refresh_csv(&[["R", date, "G", bytes, credits, "[]"]]);
    for (file, flag, value, first_row) in [
        (headless, "--columns", columns.as_str(), "2026-02-01 7.0 1099511627776"),
        (row("03/02/2026", "1", "2"), "--date-order", "dmy", "2026-02-03 2.0 1"),
        (row("2026-03-02", "1", "1,250"), "--decimal-mark", "comma", "2026-03-02 1.25 1"),
        (row("2026-03-02", "5.49756E+11", "2"), "--accept-rounded", "--quiet", "2026-03-02 2.0 549756000000"),
    ] {
        let sandbox = Sandbox::new("");
        sandbox.import(&[&file]).exits(1).says(flag);
        sandbox.import_with(&[&file], &["--assume-quiet", flag, value]).ok();
        assert_eq!(sandbox.columns("daily-cost", &["date", "credits", "bytes"])[0], first_row);
    }
}

#[test]
fn a_bad_file_is_named_with_its_line_and_changes_nothing() {
    let sandbox = example::imported();
    let before = sandbox.stored_files();
    let good = access_csv(&[query("2026-03-12", "NEW")]);
    let after_a_long_row = |bad: Query| access_csv(&[query("2026-03-12", "A").named("two\nlines"), bad]);
    let with_objects =
        |objects: &str| after_a_long_row(Query { objects: objects.to_owned(), ..query("2026-03-12", "A") });
    let costs = |credits: [&str; 2]| refresh_csv(&credits.map(|credits| ["R", "2026-03-12", "G", "1", credits, "[]"]));
    for (file, place, cause) in [
        (after_a_long_row(query("2026-02-30", "A")), "line 4", "\"2026-02-30\" is not a date"),
        (after_a_long_row(query("2026-02-30", "A")).replace('\n', "\r\n"), "line 4", "QUERY_DATE"),
        (format!("{good}\n\nx,,,,,,,"), "line 5", "it is empty"),
        (after_a_long_row(query("0026-03-12", "A")), "line 4", "is not a date"),
        (after_a_long_row(query("2026-03-12", "A").token("1.23457E+17")), "line 4", "rounded by a spreadsheet"),
        (with_objects("[{\"objectName\": \"A"), "line 4", "cut short"),
        (with_objects(&"[".repeat(100_000)), "line 4", "SHARE_OBJECTS_ACCESSED"),
        (format!("{good}t,2026-03-12,SELECT"), "line 3", "the row has 3 cells"),
        (format!("{good}t,2026-03-12,,R,L,B,,\"[]\nu,2026-03-12,,R,L,C,,"), "line 3", "never closed"),
        (format!("{good}t,2026-03-12,,R,L,B,\"Bolt,\nu,2026-03-12,,R,L,C,\"Cy\",\n"), "line 3", "never closed"),
        (costs(["1", "-2"]), "line 3", "negative"),
        (refresh_csv(&[["R", "2026-03-12", "G", "549.755", "1", "[]"]]), "line 2", "not a whole number"),
        (
            format!("{good}2 Row(s) produced. Time Elapsed: 1.2s\n"),
            "line 3",
            "SnowSQL produced 2 rows, and the file has 1",
        ),
        ("CUSTOMER_ID,CONSUMER_ACCOUNT\nc,A\n".to_owned(), "1.csv", "it is a roster"),
        (costs(["inf", "1"]), "line 2", "CREDITS_USED"),
        (good.replace("CONSUMER_ACCOUNT_LOCATOR", "WHO"), "1.csv", "no column CONSUMER_ACCOUNT_LOCATOR"),
        ("a,b\n1,2\n".to_owned(), "1.csv", "no header"),
        ("[\n{\"QUERY_TOKEN\": \"t\", \"QUERY_DATE\": \"2026-03-12\"},\n{\"QUERY_".to_owned(), "line 3", "cut short"),
    ] {
        sandbox.import(&[&good, &file]).exits(1).says("cannot import in/1.csv").says(place).says(cause);
        assert_eq!(sandbox.stored_files(), before, "{cause}");
    }
    let packed = gzip(&example("access_history.csv"));
    sandbox.write("cut.gz", &packed[..packed.len() - 20]);
    sandbox.run(&["import", "cut.gz"]).exits(1).says("cut.gz");
    sandbox.run(&["import", "absent.csv"]).exits(1).says("absent.csv");
    assert_eq!(sandbox.stored_files(), before);
}

#[test]
fn a_row_past_the_limit_is_refused_and_a_large_real_one_is_read() {
    let columns: Vec<Value> =
        (0..20_000).map(|number| serde_json::json!({ "columnName": format!("C{number}") })).collect();
    let objects =
        serde_json::to_string_pretty(&serde_json::json!([{ "objectName": "D.S.WIDE", "columns": columns }])).unwrap();
    let sandbox = Sandbox::importing("", &[&access_csv(&[Query { objects, ..query("2026-03-12", "A") }])]);
    assert_eq!(sandbox.table("columns").len(), 20_000);

    let endless = "x".repeat(33 << 20);
    for start in [
        access_csv(&[]) + "t,2026-03-12,,R,L,A,\"",
        "{\"QUERY_TOKEN\": \"".to_owned(),
        access_csv(&[]) + "t,2026-03-12,\\N,R,L,A,a\\,b,\\N\n",
    ] {
        sandbox.import(&[&(start + &endless)]).exits(1).says("more than 32 MB");
    }
    let nested = "[".repeat(100_000) + &"]".repeat(100_000);
    for (objects, cause) in
        [(nested, "recursion limit"), (format!("[{}0]", "0,".repeat(2_000_000)), "2,000,000 values")]
    {
        let row = format!(r#"{{"QUERY_TOKEN": "t", "QUERY_DATE": "2026-03-12", "SHARE_OBJECTS_ACCESSED": {objects}}}"#);
        sandbox.import(&[&row]).exits(1).says(cause);
    }
}

#[test]
fn parquet_without_names_needs_its_columns_and_a_bad_row_is_numbered() {
    let sandbox = Sandbox::new("");
    let write = |token: &str| {
        let rows = format!(
            "SELECT {token} AS _COL_0, DATE '2026-03-12' AS _COL_1, 'R' AS _COL_2, 'L' AS _COL_3, 'A' AS _COL_4 FROM range(9000) AS r(n) UNION ALL SELECT NULL, NULL, NULL, NULL, NULL"
        );
        let sql =
            format!("COPY ({rows}) TO '{}' (FORMAT parquet, ROW_GROUP_SIZE 2048)", sandbox.path("data").display());
        Output::of(python("tests/tools/duck.py").arg(sql)).ok();
    };
    let named = [
        "import",
        "data",
        "--columns",
        "QUERY_TOKEN,QUERY_DATE,SNOWFLAKE_REGION,LISTING_GLOBAL_NAME,CONSUMER_ACCOUNT_LOCATOR",
    ];
    write("if(n = 7000, '1.23457E+17', md5(n::TEXT))");
    sandbox.run(&["import", "data"]).exits(1).says("--columns");
    sandbox.run(&named).exits(1).says("row 7001").says("rounded by a spreadsheet");
    // Each token is in two row groups, and those of three rows are missing.
    write("if(n % 3000 = 0, NULL, md5((n % 4500)::TEXT))");
    sandbox.run(&named).ok().says("9,000 rows").says("3 rows without a QUERY_TOKEN");
    assert_eq!(sandbox.columns("daily-usage", &["queries"]), ["4501"]);
}

#[test]
fn rows_that_cannot_be_placed_and_dates_far_apart_get_a_warning() {
    let file = access_csv(&[query("2026-03-12", ""), query("2026-03-12", "A").from(""), query("2016-03-26", "A")]);
    let sandbox = Sandbox::new("");
    sandbox
        .import(&[&file])
        .ok()
        .says("no CONSUMER_ACCOUNT_LOCATOR")
        .says("no SNOWFLAKE_REGION")
        .says("no date was misread");
    sandbox.run(&["report"]).ok().says("name no region");
}

#[test]
fn a_name_that_starts_with_a_quote_stays_text_in_an_unquoted_file() {
    let file = access_csv(&[]) + "t,2026-03-12,\\N,R,L,A,Acme\\, Inc,\\N\nu,2026-03-12,\\N,R,L,B,\"Bolt\" Ltd,\\N\n";
    assert_eq!(Sandbox::importing("", &[&file]).columns("consumers", &["name"]), ["Acme, Inc", "\"Bolt\" Ltd"]);
}

#[test]
fn an_old_export_is_not_taken_for_silence() {
    let file = access_csv(&daily("2026-01-01", "2026-02-10", "AA1"));
    let mut sandbox = Sandbox::new("");
    sandbox.import_with(&[&file], &[]).exits(2).says("34 days after").says("--assume-quiet");

    // Without --as-of, the files cover only their own days.
    sandbox.as_of.clear();
    sandbox.import_with(&[&file], &[]).ok();
    assert_eq!(sandbox.columns("consumers", &["status", "silent_days", "queries_7d"]), ["active 0 7"]);
    sandbox.run(&["report"]).ok().says("Usage data is stale");
}

#[test]
fn cost_rows_that_differ_between_two_files_are_a_conflict() {
    let [one, other] = ["1", "2"].map(|credits| refresh_csv(&[["R", "2026-03-12", "G", "1", credits, "[]"]]));
    Sandbox::new("").import(&[&one, &other]).exits(1).says("cannot import in/1.csv").says("two files conflict");
}

#[test]
fn an_export_of_one_group_or_one_type_of_charge_erases_no_other() {
    let refresh = |group| ["AWS_US_EAST_1", "2026-03-10", group, "0", "5", "[]"];
    let charge = |kind| ["2026-03-10", "AWS_US_EAST_1", "A", "L1", kind, "100", "USD"];
    let whole = [refresh_csv(&[refresh("G"), refresh("H")]), charges_csv(&[charge("FIXED"), charge("VARIABLE")])];
    let sandbox = Sandbox::importing("", &[&whole[0], &whole[1]]);
    sandbox.import(&[&refresh_csv(&[refresh("G")]), &charges_csv(&[charge("VARIABLE")])]).ok();
    assert_eq!(sandbox.columns("daily-cost", &["credits"]), ["10.0"]);
    assert!(sandbox.columns("margin", &["revenue"]).contains(&"200.0".to_owned()));
}

#[test]
fn a_month_that_no_file_has_is_not_taken_for_silence() {
    let files = [access_csv(&daily("2026-01-01", "2026-01-31", "A")), access_csv(&daily("2026-03-01", AS_OF, "A"))];
    let sandbox = Sandbox::new("");
    sandbox.import_with(&[&files[0], &files[1]], &[]).ok().says("no file covers 2026-02-01 to 2026-02-28");
    // 14 to 28 February.
    assert_eq!(sandbox.columns("consumers", &["unread_days_28d"]), ["15"]);
    sandbox.import_with(&[&files[0], &files[1]], &["--assume-quiet"]).ok();
    assert_eq!(sandbox.columns("consumers", &["unread_days_28d"]), ["0"]);
}

#[test]
fn a_charge_is_never_taken_for_dollars_beside_another_currency() {
    let charge = |day, currency| [day, "AWS_US_EAST_1", "A", "L1", "FIXED", "100", currency];
    let sandbox = Sandbox::new("");
    sandbox
        .import(&[&charges_csv(&[charge("2026-03-09", "JPY"), charge("2026-03-10", "")])])
        .exits(1)
        .says("CURRENCY is empty");
    sandbox.import(&[&charges_csv(&[charge("2026-03-09", "JPY")]).replace("CURRENCY", "CURRENCY_CODE")]).ok();
    assert_eq!(sandbox.columns("margin", &["other_revenue"]), ["100.00 JPY"]);
}

#[test]
fn months_between_two_files_of_charges_are_not_taken_for_months_without_revenue() {
    let file = |day| charges_csv(&[[day, "AWS_US_EAST_1", "A", "L1", "FIXED", "100", "USD"]]);
    let gap = "no file covers 2026-01-06 to 2026-03-04";
    Sandbox::new("").import_with(&[&file("2026-01-05"), &file("2026-03-05")], &[]).ok().says(gap);
    let monthly = Sandbox::new("").on("2026-02-05").import_with(&[&file("2026-01-05"), &file("2026-02-05")], &[]).ok();
    assert!(!monthly.stderr.contains("no file covers"), "{}", monthly.stderr);
}
