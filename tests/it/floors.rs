//! No module imports from a floor above its own, and none imports in a circle. See docs/architecture.md.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;

use syn::visit::Visit;
use syn::{Item, UseTree};

use crate::support::project;

/// From the ground up.
const FLOORS: [&[&str]; 8] = [
    &["snowflake", "config", "roster", "facts", "domain", "support"],
    &["source", "store"],
    &["analysis"],
    &["alerts"],
    &["present"],
    &["report", "export", "metrics", "publish", "notify"],
    &["app"],
    &["cli", "daemon", "web"],
];

type ModulePath = Vec<String>;

/// Every path that a file names, outside its tests.
#[derive(Default)]
struct Paths(Vec<Vec<String>>);

impl Paths {
    fn add_tree(&mut self, prefix: &[String], tree: &UseTree) {
        let with = |name: &syn::Ident| [prefix, &[name.to_string()]].concat();
        match tree {
            UseTree::Path(path) => self.add_tree(&with(&path.ident), &path.tree),
            UseTree::Name(name) => self.0.push(with(&name.ident)),
            UseTree::Rename(rename) => self.0.push(with(&rename.ident)),
            UseTree::Glob(_) => self.0.push(prefix.to_vec()),
            UseTree::Group(group) => group.items.iter().for_each(|tree| self.add_tree(prefix, tree)),
        }
    }
}

impl Visit<'_> for Paths {
    fn visit_item(&mut self, item: &Item) {
        match item {
            Item::Mod(module) if module.ident == "tests" => {}
            Item::Use(import) => self.add_tree(&[], &import.tree),
            _ => syn::visit::visit_item(self, item),
        }
    }

    fn visit_visibility(&mut self, _: &syn::Visibility) {}

    fn visit_path(&mut self, path: &syn::Path) {
        self.0.push(path.segments.iter().map(|segment| segment.ident.to_string()).collect());
        syn::visit::visit_path(self, path);
    }
}

fn sources() -> BTreeMap<ModulePath, String> {
    let root = project("src");
    let files = walkdir::WalkDir::new(&root).min_depth(2).into_iter().map(|entry| entry.unwrap().into_path());
    let source = |file: std::path::PathBuf| {
        let path = file.strip_prefix(&root).unwrap().with_extension("");
        let names = path.iter().map(|name| name.to_str().unwrap().to_owned()).filter(|name| name != "mod");
        (names.collect(), fs::read_to_string(&file).unwrap())
    };
    // A `tests.rs` is a part of the module that it tests.
    let files = files.filter(|file| file.extension().is_some_and(|extension| extension == "rs"));
    files.filter(|file| !file.ends_with("tests.rs")).map(source).collect()
}

/// Each module with each module that it names.
fn imports(sources: &BTreeMap<ModulePath, String>) -> BTreeSet<(ModulePath, ModulePath)> {
    let mut imports = BTreeSet::new();
    for (module, text) in sources {
        let mut paths = Paths::default();
        paths.visit_file(&syn::parse_file(text).unwrap());
        for path in paths.0 {
            let ups = path.iter().take_while(|name| *name == "super").count();
            let mut target = match ups {
                0 if path[0] == "crate" => path[1..].to_vec(),
                0 => continue,
                _ => [&module[..module.len() - ups], &path[ups..]].concat(),
            };
            while !sources.contains_key(&target) && target.pop().is_some() {}
            imports.extend((!target.is_empty() && target != *module).then(|| (module.clone(), target)));
        }
    }
    imports
}

fn faults(sources: &BTreeMap<ModulePath, String>) -> Vec<String> {
    let floor = |module: &ModulePath| {
        let floor = FLOORS.iter().position(|floor| floor.contains(&module[0].as_str()));
        floor.unwrap_or_else(|| panic!("{} stands on no floor", module[0]))
    };
    let (mut faults, mut between_siblings) = (Vec::new(), BTreeSet::new());
    for (from, to) in imports(sources) {
        let shared = from.iter().zip(&to).take_while(|(one, other)| one == other).count();
        if floor(&to) > floor(&from) {
            faults.push(format!("{} imports {} from a floor above", from.join("::"), to.join("::")));
        } else if shared == to.len() {
            faults.push(format!("{} imports from the folder that it is in", from.join("::")));
        } else if shared < from.len() {
            between_siblings.insert((from[..=shared].join("::"), to[..=shared].join("::")));
        }
    }
    // An import is in no circle if its target imports nothing, or if nothing imports its source.
    loop {
        let (sources, targets): (BTreeSet<_>, BTreeSet<_>) = between_siblings.iter().cloned().unzip();
        let before = between_siblings.len();
        between_siblings.retain(|(from, to)| sources.contains(to) && targets.contains(from));
        if between_siblings.len() == before {
            break;
        }
    }
    faults.extend(between_siblings.iter().map(|(from, to)| format!("{from} imports {to} in a circle")));
    faults
}

#[test]
fn no_import_goes_up_or_in_a_circle() {
    let faults = faults(&sources());
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

#[test]
fn every_module_says_what_it_is_for() {
    let bare: Vec<_> =
        sources().into_iter().filter(|(_, text)| !text.starts_with("//! ")).map(|(module, _)| module).collect();
    assert!(bare.is_empty(), "{bare:?}");
}

#[test]
fn the_check_finds_each_kind_of_fault() {
    let sources = [
        ("app", ""),
        ("store", ""),
        ("store::a", "use super::b::B; fn f() { crate::app::run() }"),
        ("store::b", "use crate::store::{a::A, Store};"),
    ];
    let sources = sources.map(|(module, text)| (module.split("::").map(str::to_owned).collect(), text.to_owned()));
    assert_eq!(
        faults(&sources.into()),
        [
            "store::a imports app from a floor above",
            "store::b imports from the folder that it is in",
            "store::a imports store::b in a circle",
            "store::b imports store::a in a circle",
        ]
    );
}
