//! The commands of the guides print what the guides say.
//!
//! In a `console` block, a line that starts with `$ ` is a command. The lines after it must be among those that it
//! prints, in their order. `...` stands for lines that are left out.

use std::path::Path;

use itertools::Itertools;

use crate::support::*;

const END: &str = "=== end of command";

/// Each command, with the lines that the guide shows.
fn commands(guide: &str) -> Vec<(&str, Vec<&str>)> {
    let blocks = guide.split("```console\n").skip(1).map(|block| block.split("```").next().unwrap());
    let mut commands: Vec<(&str, Vec<&str>)> = Vec::new();
    for line in blocks.flat_map(str::lines).filter(|line| *line != "...") {
        match line.strip_prefix("$ ") {
            Some(command) => commands.push((command, Vec::new())),
            None => commands.last_mut().unwrap().1.push(line),
        }
    }
    commands
}

fn follow(name: &str) {
    let guide = std::fs::read_to_string(project(&format!("docs/guides/{name}.md"))).unwrap();
    let (commands, sandbox) = (commands(&guide), Sandbox::new(""));
    let binaries = Path::new(env!("CARGO_BIN_EXE_sharepulse")).parent().unwrap().display();
    let script = commands.iter().map(|(command, _)| format!("{command}\necho '{END}'")).join("\n");
    let printed = shell(&sandbox, &format!("exec 2>&1\nexport PATH='{binaries}':$PATH HOME=$PWD\n{script}"));
    assert!(commands.iter().any(|(_, shown)| !shown.is_empty()));
    for ((command, shown), printed) in commands.iter().zip_eq(printed.trim_end().strip_suffix(END).unwrap().split(END))
    {
        let mut lines = printed.lines();
        for wanted in shown {
            assert!(
                lines.any(|line| line.trim_end() == *wanted),
                "`{command}` does not print {wanted:?} here:\n{printed}"
            );
        }
    }
}

#[test]
fn first_hour() {
    follow("first-hour");
}

#[test]
fn customer_success() {
    follow("customer-success");
}

#[test]
fn product() {
    follow("product");
}

#[test]
fn finops() {
    follow("finops");
}

#[test]
fn platform() {
    follow("platform");
}

#[test]
fn every_link_of_the_manual_leads_to_a_page_and_a_heading() {
    let link = regex::Regex::new(r"\]\(([^)#:]*)(?:#([^)]*))?\)").unwrap();
    let docs = walkdir::WalkDir::new(project("docs")).into_iter().map(|entry| entry.unwrap().into_path());
    let mut broken = Vec::new();
    for page in
        docs.filter(|path| path.extension().is_some_and(|extension| extension == "md")).chain([project("README.md")])
    {
        for found in link.captures_iter(&std::fs::read_to_string(&page).unwrap()) {
            let target = if found[1].is_empty() { page.clone() } else { page.with_file_name(&found[1]) };
            let anchor = |heading: &str| {
                let kept = heading
                    .to_lowercase()
                    .replace(|letter: char| !letter.is_alphanumeric() && !" -_".contains(letter), "");
                kept.trim().replace(' ', "-")
            };
            let has = |wanted: &str| {
                std::fs::read_to_string(&target)
                    .unwrap()
                    .lines()
                    .any(|line| line.starts_with('#') && anchor(line) == wanted)
            };
            if !target.exists() || found.get(2).is_some_and(|wanted| !has(wanted.as_str())) {
                broken.push(format!("{}: {}", page.display(), &found[0]));
            }
        }
    }
    assert_eq!(broken, [""; 0]);
}
