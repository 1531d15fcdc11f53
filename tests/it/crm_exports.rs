//! Rosters as Salesforce, HubSpot and mail clients write them.

use std::io::Write;

use rust_xlsxwriter::{Format, Formula, Workbook, XlsxError};

use crate::support::*;

const HEADER: &str = "CUSTOMER_ID,CONSUMER_ACCOUNT,CONSUMER_REGION";

fn with_roster(roster: &str) -> Sandbox {
    let config = "roster.file = 'roster.csv'\nalerts.default_to = ['pool@example.com']\npricing = { credit = 3, regions.us-east-1.credit = 6 }";
    let usage = access_csv(&[query("2026-03-13", "AA1"), query("2026-03-13", "AA2")]);
    let sandbox =
        Sandbox::importing(config, &[&usage, &refresh_csv(&[["AWS_US_EAST_1", "2026-03-13", "G", "0", "1", "[]"]])]);
    sandbox.write("roster.csv", roster);
    sandbox
}

fn consumers(roster: &str) -> Vec<String> {
    with_roster(roster).columns("consumers", &["consumer", "queries_7d"])
}

fn recipients(roster: &str) -> Vec<String> {
    let shown = with_roster(roster).run(&["notify", "--dry-run"]).ok().stdout;
    shown.lines().filter_map(|line| line.strip_prefix("To: ")).map(str::to_owned).collect()
}

#[test]
fn a_footer_is_skipped_and_a_customer_without_an_account_is_not() {
    for footer in [
        ",,,\nListing customers,,,\nMade on 5/20/2026,,,\n",
        "\n\n\"Grand Totals (2 records)\"\n\n\"Confidential Information - Do Not Distribute\"\n\"Copyright (c) 2000-2026, Inc.\"\n",
        "Total,2,,\n",
    ] {
        let roster = format!("{HEADER},TIER\nc1,AA1;AA2,AWS_US_EAST_1,\nc2,,,\n{footer}");
        assert_eq!(consumers(&roster), ["c1 2", "c2 0"], "{footer}");
    }
}

#[test]
fn a_long_note_is_one_cell_and_an_open_quote_is_still_found() {
    let note = "\"Met Pat, Sam, Lee, and Kim.\nThey want SSO, audit logs, exports, and more.\"";
    assert_eq!(consumers(&format!("{HEADER},NOTES\nc1,\"AA1, AA2\",AWS_US_EAST_1,{note}\n")), ["c1 2"]);
    for rest in ["c2,AA2,AWS_US_EAST_1,\"fine\"\n", ""] {
        let roster = format!("{HEADER},NOTES\nc1,AA1,AWS_US_EAST_1,\"open\n{rest}");
        with_roster(&roster).run(&["report"]).exits(1).says("line 2\n  caused by: a quote is opened and never closed");
    }
}

#[test]
fn several_accounts_pair_with_one_region_or_with_one_each() {
    assert_eq!(consumers(&format!("{HEADER}\nc1,AA1; AA2; BB1,us-east-1;us-east-1;westeurope\n")), ["c1 2"]);
    with_roster(&format!("{HEADER}\nc1,AA1;AA2;BB1,us-east-1;westeurope\n"))
        .run(&["report"])
        .exits(1)
        .says("a row of its own");
}

#[test]
fn every_owner_in_a_cell_or_beside_it_is_told() {
    for (columns, cells, expected) in [
        ("Owner,Owner Email", "Pat Doe,pat@example.com", &["pat@example.com"][..]),
        ("OWNER", "a@example.com; b@example.com", &["a@example.com", "b@example.com"]),
        ("OWNER", "\"Doe, Pat <pat@example.com>; Sam Roe\"", &["pat@example.com", "pool@example.com"]),
    ] {
        assert_eq!(recipients(&format!("{HEADER},{columns}\nc1,ZZ,AWS_US_EAST_1,{cells}\n")), expected);
    }
}

#[test]
fn a_region_as_its_cloud_names_it_is_that_region_and_a_label_is_refused() {
    let sandbox = with_roster(&format!("{HEADER}\nc1,AA1;AA2,us-east-1\n"));
    assert_eq!(sandbox.columns("consumers", &["consumer", "status"]), ["c1 active"]);
    assert_eq!(sandbox.columns("regions", &["compute_cost_28d"]), ["6.0"]);
    with_roster(&format!("{HEADER}\nc1,AA1,US East (Virginia)\n")).run(&["report"]).exits(1).says("AWS_US_EAST_1");
}

/// Reads rosters over the same two accounts.
struct Rosters(Sandbox);

impl Rosters {
    fn new() -> Self {
        let usage = [daily("2026-02-01", AS_OF, "AA1"), daily("2026-02-01", AS_OF, "AA2")].concat();
        Self(Sandbox::importing("", &[&access_csv(&usage)]))
    }

    /// `config` follows the key `file` of `[roster]`.
    fn with(&self, config: &str, roster: impl AsRef<[u8]>) -> &Sandbox {
        self.0.write("sharepulse.toml", format!("[roster]\nfile = 'roster'\n{config}"));
        self.0.write("roster", roster);
        &self.0
    }

    fn values(&self, config: &str, roster: impl AsRef<[u8]>) -> Vec<String> {
        self.with(config, roster).columns("consumers", &["consumer", "annual_value"])
    }

    #[track_caller]
    fn refused(&self, config: &str, roster: impl AsRef<[u8]>) -> Output {
        self.with(config, roster).run(&["export", "consumers"]).exits(1)
    }
}

/// Two customers, with these further headings and cells.
fn two(headings: &str, [first, second]: [&str; 2]) -> String {
    format!("{HEADER},{headings}\nc1,AA1,AWS_US_EAST_1,{first}\nc2,AA2,AWS_US_EAST_1,{second}\n")
}

#[test]
fn the_values_of_a_column_settle_its_decimal_mark() {
    let rosters = Rosters::new();
    for (config, cells, expected) in [
        ("", ["960.000", "12000.000"], ["c1 960.0", "c2 12000.0"]),
        ("", ["\"960,000\"", "\"12000,000\""], ["c1 960.0", "c2 12000.0"]),
        ("", ["960.000", "1.200.000"], ["c1 960000.0", "c2 1200000.0"]),
        ("", ["\"960,000\"", "5"], ["c1 960000.0", "c2 5.0"]),
        ("", ["960.000 €", "5"], ["c1 960000.0", "c2 5.0"]),
        ("", ["\"$6,00,000.50\"", " $ -   "], ["c1 600000.5", "c2 0.0"]),
        ("", ["6.000E+05", "600 000"], ["c1 600000.0", "c2 600000.0"]),
        ("decimal_mark = 'point'", ["960.000", "5"], ["c1 960.0", "c2 5.0"]),
    ] {
        assert_eq!(rosters.values(config, two("ANNUAL_VALUE", cells)), expected, "{cells:?}");
    }
    assert_eq!(rosters.values("", two("ARR", ["960.000", "5"]).replace(',', ";")), ["c1 960000.0", "c2 5.0"]);
    for (cell, cause) in [
        ("960.000", "roster.decimal_mark"),
        ("KWD 960.000", "roster.decimal_mark"),
        ("(500)", "negative"),
        ("120K", "not an amount"),
        ("5%", "not an amount"),
    ] {
        rosters.refused("", two("ANNUAL_VALUE", [cell, "5"])).says("line 2").says(cause);
    }
    let twice = two("ANNUAL_VALUE", ["10", "20"]).replace("c2", "c1");
    rosters.refused("", twice).says("line 2 has \"10\" for the same customer");
}

#[test]
fn a_currency_is_read_wherever_it_is_written() {
    let rosters = Rosters::new();
    let converted = "columns.annual_value = 'Amount in company currency'";
    for (config, headings, cells, a_month) in [
        ("", "ARR (€)", ["96000", "0"], "8000.00 EUR"),
        ("", "ARR (k€)", ["96", "0"], "8000.00 EUR"),
        ("", "ARR_GBP,Currency", ["96000,JPY", "0,USD"], "8000.00 GBP"),
        ("", "ARR,Currency", ["96000,Japanese Yen", "0,JPY - Japanese Yen"], "8000.00 JPY"),
        ("", "ARR,Währung", ["96000,€", "0,Euro"], "8000.00 EUR"),
        ("", "ARR,Currency,ARR Currency", ["96000,EUR,CHF", "0,GBP,CHF"], "8000.00 CHF"),
        ("", "ARR", ["\"AU$96,000\"", "$0"], "8000.00 AUD"),
        ("currency = 'USD'", "ARR", ["¥96000", "0"], "8000.00 JPY"),
        ("currency = 'NOK'", "ARR", ["96 000 kr", "0"], "8000.00 NOK"),
        (
            &format!("currency = 'CAD'\n{converted}"),
            "Currency,Amount in company currency",
            ["JPY,96000", "USD,0"],
            "8000.00 CAD",
        ),
        ("currency = 'CAD'\ncolumns.currency = ''", "ARR,Currency", ["96000,JPY", "0,USD"], "8000.00 CAD"),
    ] {
        rosters.with(config, two(headings, cells)).run(&["export", "margin"]).ok().says(a_month);
    }
    for (config, headings, cells, cause) in [
        ("", "ANNUAL_VALUE,Currency", ["5,Japanese Yen", "5,US Dollar"], "in USD, and line 2 is in JPY"),
        ("", "ANNUAL_VALUE,Currency", ["5,JPY", "5,USD"], "the column \"Currency\" belongs to another amount"),
        ("", "ANNUAL_VALUE,Currency", ["5,Doubloons", "5,USD"], "not a currency"),
        ("", "ANNUAL_VALUE (EUR)", ["£5", "5"], "both in EUR and in GBP"),
        ("", "ANNUAL_VALUE", ["$5", "£5"], "line 2 is in $"),
        ("", "ANNUAL_VALUE", ["5 kr", "5"], "roster.currency"),
        ("currency = 'USD'", "ARR,Currency", ["5,JPY", "5,JPY"], "the column \"Currency\" says JPY"),
    ] {
        rosters.refused(config, two(headings, cells)).says(cause);
    }
}

#[test]
fn totals_are_no_customers() {
    let rosters = Rosters::new();
    let grouped = |first: &str, second: &str, all: &str| {
        format!("{HEADER},ARR\nacme,AA1,AWS_US_EAST_1,1200\n{first}\ndune,AA2,AWS_US_EAST_1,2400\n{second}\n{all}\n")
    };
    for roster in [
        grouped("acme Total,,,1200", "dune Total,,,2400", "Grand Total,,,3600"),
        grouped("acme Ergebnis,,,1200", "dune Ergebnis,,,2400", "Gesamtergebnis,,,3600"),
        grouped("Total acme,,,1200", "Total dune,,,2400", "Total général,,,3600"),
        grouped("acme 集計,,,1200", "dune 集計,,,2400", "総計,,,3600"),
        grouped("acme Count,1,1,1", "dune Count,1,1,1", "Grand Count,2,2,2"),
        grouped("acme,Total,,1200", "dune,AA2 Total,,2400", "Total,,,\"$3,600\""),
        grouped("Subtotal,Sum,,1200\n,Count,1,", "Subtotal,Sum,,2400\n,Count,1,", "Total,Sum,,3600\n,Count,2,"),
        grouped("Owner: Sam (1 record),,,2400", ",,AWS_US_EAST_1 Total,3600", ",,,3600\nAverage,,,1800"),
        grouped("", "", "Total ARR,,,3600"),
    ] {
        assert_eq!(rosters.values("", &roster), ["acme 1200.0", "dune 2400.0"], "{roster}");
    }
    for last in ["Jumlah,,,3600", "Total,,,90000"] {
        rosters.refused("", grouped("", "", last)).says("line 6").says("could be a total, or a customer");
    }
}

#[test]
fn a_customer_may_be_called_total() {
    let rosters = Rosters::new();
    for (row, expected) in [
        ("Total Harbor Logistics,c9,,,90000", "c9 90000.0"),
        ("Total,c9,,,90000", "c9 90000.0"),
        ("Subtotal,88012345,,,90000", "88012345 90000.0"),
        ("Oil,Total,,,90000", "Total 90000.0"),
        (",Total Harbor,,,90000", "Total Harbor 90000.0"),
        ("Grand Total,Grand Total,BB1,AWS_US_EAST_1,90000", "Grand Total 90000.0"),
        (",c9,,,3600", "c9 3600.0"),
    ] {
        let roster =
            format!("NAME,{HEADER},ARR\nAcme,c1,AA1,AWS_US_EAST_1,1200\nDune,c2,AA2,AWS_US_EAST_1,2400\n{row}\n");
        let values = rosters.values("", roster);
        assert!(values.len() == 3 && values.iter().any(|value| value == expected), "{row}: {values:?}");
    }
    let numbered = format!("NAME,{HEADER},ARR\nAcme,1,AA1;AA2,us-east-1,1200\nTotal Acme,2,,,900\nTotal,3,,,50\n");
    assert_eq!(rosters.values("", numbered), ["1 1200.0", "2 900.0", "3 50.0"]);
}

#[test]
fn a_group_that_is_named_once_applies_to_all_its_rows() {
    let rosters = Rosters::new();
    for (heading, subtotal) in [("Owner  ↑", "Subtotal"), ("Owner", "Pat Total")] {
        let roster = format!(
            "{heading},{HEADER}\nPat,c1,AA1,us-east-1\n,c2,AA2,us-east-1\n{subtotal},2,,\n,c3,,\nGrand Total,3,,\n"
        );
        assert_eq!(
            rosters.with("", roster).columns("consumers", &["consumer", "owner"]),
            ["c1 Pat", "c2 Pat", "c3 null"]
        );
    }
}

#[test]
fn words_after_an_empty_line_are_a_footer_unless_they_are_a_customer() {
    let rosters = Rosters::new();
    for (tail, customers) in [
        ("\n\"Renewals\"\n\"Internal\"\n", 2),
        (",,,\nRenewals,,,\nExported by,Pat Doe,,\n", 2),
        ("\nc3,,,\n", 3),
        ("Nova Labs,,,\n", 3),
    ] {
        assert_eq!(rosters.values("", two("ARR", ["1", "2"]) + tail).len(), customers, "{tail}");
    }
}

#[test]
fn a_heading_that_only_looks_like_ours_is_not_read() {
    let rosters = Rosters::new();
    for (config, headings, cells) in [
        ("", "ARR %,ARR", ["4,90000", "5,7"]),
        ("", "ARR Δ,ARR 前年,ARR (€),ARR", ["4,4,4,90000", "5,5,5,7"]),
        ("", "ARR,ARR", ["90000,90000", "7,7"]),
        ("columns.annual_value = 'Value ($)'", "Value (%),Value (€),Value ($)", ["4,4,90000", "5,5,7"]),
    ] {
        assert_eq!(rosters.values(config, two(headings, cells)), ["c1 90000.0", "c2 7.0"], "{headings}");
    }
    assert_eq!(rosters.values("", two("ARR %", ["4", "5"])), ["c1 null", "c2 null"]);
    rosters.refused("", two("Active,Active", ["true,true", "false,true"])).says("line 3").says("disagree");

    let first = two("NAME,TIER", ["Acme,Gold", "Dune,Gold"]);
    assert_eq!(rosters.values("", format!("{first}{}", first.replace("CUSTOMER_ID", "Customer Id"))).len(), 2);
    rosters.refused("", format!("{first}{HEADER},TIER,NAME\n")).says("line 4").says("a second header");
}

#[test]
fn yes_and_no_are_read_in_their_ordinary_forms() {
    let rosters = Rosters::new();
    for (heading, cells) in [
        ("Active", ["Active", "Inactive"]),
        ("Active?", ["Ja", "Nein"]),
        ("IS_ACTIVE", ["Sí", "0.000"]),
        ("IS_ACTIVE", ["✔\u{fe0f}", "✗"]),
        ("IS_ACTIVE", ["x", ""]),
        ("Status", ["Active", "Churned"]),
    ] {
        let statuses = rosters.with("", two(heading, cells)).columns("consumers", &["consumer", "status"]);
        assert_eq!(statuses, ["c1 active", "c2 offboarded"], "{cells:?}");
    }
    for word in ["x", "Red", "Completed"] {
        rosters.refused("", two("IS_ACTIVE", ["yes", word])).says("not true or false");
    }
    rosters.refused("", two("INTERNAL", ["Active", "no"])).says("not true or false");
}

#[test]
fn ids_that_look_alike_are_one_customer_and_an_id_keeps_its_only_spelling() {
    let rosters = Rosters::new();
    let with_ids = |first: &str, second: &str| {
        format!("{HEADER},ARR\n{first},AA1,AWS_US_EAST_1,1200\n{second},\u{200e}ＡＡ2,AWS_US_EAST_1\u{200b},1200\n")
    };
    for other in ["café 1\u{200b}", "\u{feff}café\u{a0}1", "cafe\u{301} 1", "ca\u{ad}fé １"] {
        assert_eq!(rosters.values("", with_ids(other, "café 1")), ["café 1 1200.0"]);
        assert_eq!(rosters.values("", with_ids(other, other)), [format!("{other} 1200.0")]);
    }
    // Salesforce's ids differ by letter case.
    assert_eq!(rosters.values("", with_ids("001A", "001a")).len(), 2);
    rosters.refused("", format!("{HEADER}\nc1,\u{410}A1,AWS_US_EAST_1\n")).says("not an account locator");
}

fn workbook(fill: impl FnOnce(&mut Workbook) -> Result<(), XlsxError>) -> Vec<u8> {
    let mut workbook = Workbook::new();
    fill(&mut workbook).unwrap();
    workbook.save_to_buffer().unwrap()
}

#[test]
fn a_workbook_is_read_with_its_types_formats_and_merged_cells() {
    let file = workbook(|workbook| {
        workbook.add_worksheet().write_row(0, 0, ["Region", "Owner"])?;
        workbook.add_worksheet().set_hidden(true).write_row(0, 0, HEADER.split(','))?;
        let sheet = workbook.add_worksheet();
        sheet.write(0, 1, "Customers")?.write_row(1, 1, ["Owner", "Tier"])?;
        sheet.write_row(3, 1, format!("{HEADER},ARR,Active,Renewal,Owner").split(','))?;
        let [euros, date, zeros] =
            ["#,##0.000 [$€-407]", "m/d/yy", "00000"].map(|code| Format::new().set_num_format(code));
        sheet.write(4, 1, 549_755_813_888_u64)?.write_with_format(5, 1, 42, &zeros)?;
        sheet.write_row(4, 2, ["AA1", "AWS_US_EAST_1"])?.write_row(5, 2, ["AA2", "AWS_US_EAST_1"])?;
        sheet.write_with_format(4, 4, 960.125, &euros)?.write(5, 4, Formula::new("=12*100").set_result("1200"))?;
        sheet.write(4, 5, true)?.write(5, 5, true)?.merge_range(4, 7, 5, 7, "Pat", &Format::new())?;
        sheet.write_with_format(4, 6, &"2026-04-03".parse::<chrono::NaiveDate>().unwrap(), &date)?;
        sheet.write(6, 1, "Total")?.write(6, 4, Formula::new("=SUM(E5:E6)").set_result("2160.125"))?;
        sheet.write(1_048_575, 16_383, "a stray cell").map(drop)
    });
    let rosters = Rosters::new();
    let sandbox = rosters.with("", file);
    assert_eq!(
        sandbox.columns("consumers", &["consumer", "annual_value", "owner", "renewal_date"]),
        ["00042 1200.0 Pat null", "549755813888 960.13 Pat 2026-04-03"]
    );
    sandbox.run(&["export", "margin"]).ok().says("100.00 EUR");
}

#[test]
fn a_workbook_that_could_be_misread_is_refused() {
    let rosters = Rosters::new();
    let sheets = workbook(|workbook| {
        for (name, id) in [("2025", 7.0), ("2026", 8.0), ("Long", 1.234_567_890_123_456_8e17)] {
            let sheet = workbook.add_worksheet().set_name(name)?.write_row(0, 0, HEADER.split(','))?;
            sheet.write(1, 0, id)?.write_row(1, 1, ["AA1;AA2", "us-east-1"])?;
        }
        Ok(())
    });
    rosters.refused("", &sheets).says("\"2025\", \"2026\" and \"Long\"").says("roster.sheet");
    assert_eq!(rosters.values("sheet = '2026'", &sheets), ["8 null"]);
    rosters.refused("sheet = 'Long'", &sheets).says("row 2").says("rounded");
    rosters.refused("sheet = '2027'", &sheets).says("no sheet \"2027\"");
    rosters.refused("", &sheets[..sheets.len() / 2]).says("damaged or cut short");

    let script = "import openpyxl, sys; book = openpyxl.Workbook(); book.active.append(sys.argv[2].split(','))\n\
        book.active.append(['c1', 'AA1', 'us-east-1', '=12*100']); book.save(sys.argv[1])";
    let (script, file) = (rosters.0.write("formula.py", script), rosters.0.path("formula.xlsx"));
    Output::of(python(script.to_str().unwrap()).arg(&file).arg(format!("{HEADER},ANNUAL_VALUE"))).ok();
    rosters.refused("", std::fs::read(file).unwrap()).says("row 2").says("a formula whose result");
}

#[test]
fn a_roster_past_a_limit_is_refused() {
    let rosters = Rosters::new();
    rosters.refused("", format!("{HEADER}\nc{}\n", ",".repeat(20_000))).says("more than 16,384 columns");
    rosters.refused("", format!("{HEADER}\nc{}\n", "x".repeat(5 << 20))).says("line 2").says("more than 4 MB");

    let mut archive = zip::ZipWriter::new(std::io::Cursor::new(Vec::new()));
    archive.start_file("xl/styles.xml", zip::write::SimpleFileOptions::default()).unwrap();
    archive.write_all(&vec![b' '; 9 << 20]).unwrap();
    rosters.refused("", archive.finish().unwrap().into_inner()).says("more than 8 MB in its part xl/styles.xml");

    std::fs::File::create(rosters.0.path("roster")).unwrap().set_len(129 << 20).unwrap();
    rosters.0.run(&["report"]).exits(1).says("larger than 128 MB");
}

#[test]
fn a_status_a_placeholder_and_a_float_id_give_the_clean_rosters_result() {
    let roster = format!(
        "{HEADER},STATUS,ARR\n17,AA1,AWS_US_EAST_1,Cancelled,900\n17.0,AA2,AWS_US_EAST_1,Cancelled,900\nc2,TBD,,Trial,TBD\nc3,,,Active,N/A\nc4,,,,50\n"
    );
    assert_eq!(
        with_roster(&roster).columns("consumers", &["consumer", "status", "annual_value"]),
        ["17 offboarded 900.0", "c2 never_activated null", "c3 never_activated null", "c4 never_activated 50.0"]
    );
}

#[test]
fn a_title_or_a_column_of_another_name_gives_the_unit() {
    // One of March's 31 days has earned.
    for (roster, revenue) in [
        (format!("All amounts in EUR thousands\n\n{HEADER},ARR\nc1,AA1,AWS_US_EAST_1,120\n"), "322.58 EUR"),
        (format!("Top 50k accounts (in €)\n{HEADER},ARR\nc1,AA1,AWS_US_EAST_1,120\n"), "0.32 EUR"),
        (format!("{HEADER},ARR,Billing Currency\nc1,AA1,AWS_US_EAST_1,120,JPY\n"), "0.32 JPY"),
        (format!("{HEADER},ARR,Currency (ISO)\nc1,AA1,AWS_US_EAST_1,120,JPY\n"), "0.32 JPY"),
        (format!("{HEADER},ARR,Credit,Credit Currency\nc1,AA1,AWS_US_EAST_1,120,5,JPY\n"), "null"),
    ] {
        let margins = with_roster(&roster).columns("margin", &["consumer", "other_revenue"]);
        assert!(margins.contains(&format!("c1 {revenue}")), "{roster}{margins:?}");
    }
}

#[test]
fn the_total_of_one_customer_or_above_all_is_no_customer() {
    let rows = |first: &str, second: &str| {
        format!("{HEADER},ARR\nc1,AA1,AWS_US_EAST_1,100\n{first}c2,AA2,AWS_US_EAST_1,200\n{second}")
    };
    assert_eq!(consumers(&rows("EMEA Subtotal,,,100\n", "APAC Subtotal,,,200\n")), ["c1 1", "c2 1"]);
    assert_eq!(consumers(&rows("", "Total ARR,,,350\n")), ["c1 1", "c2 1"]);
    for roster in [rows("Total EMEA,,,100\n", ""), rows("", "").replacen("c1", "All customers,,,300\nc1", 1)] {
        with_roster(&roster).run(&["report"]).exits(1).says("could be a total");
    }
}
