//! Holds the code to the layout in `docs/architecture.md`, whose tables are this test's source.

use std::{
    collections::{BTreeMap, BTreeSet},
    fs,
    path::{Path, PathBuf},
};

use itertools::Itertools;
use proc_macro2::{Delimiter, TokenStream, TokenTree};

const ARCHITECTURE: &str = include_str!("../../docs/architecture.md");

/// Modules that rank above `web`, but have refusals of their own and know nothing of HTTP.
const WITHOUT_WEB: &[&str] = &[
    "ledger",
    "bids::bid",
    "bids::gate::rules",
    "bids::settler",
    "listings::listing",
    "listings::terms",
    "loans::rules",
];

/// A module or an item, such as `["bids", "gate", "Lane"]`.
type ItemPath = Vec<String>;

/// What one file of `src/` refers to, outside its unit tests.
#[derive(Default)]
struct Source {
    imports: Vec<ItemPath>,
    reexports: Vec<ItemPath>,
    strings: Vec<String>,
}

impl Source {
    fn scan(&mut self, module: &[String], tokens: TokenStream) {
        let tokens = tokens.into_iter().collect_vec();
        let (mut rest, mut is_public) = (&tokens[..], false);
        while let [first, after @ ..] = rest {
            rest = match (first, after) {
                (TokenTree::Ident(word), [TokenTree::Ident(name), _, after @ ..])
                    if word == "mod" && name == "tests" =>
                {
                    after
                }
                (TokenTree::Ident(word), [_, ..]) if word == "use" || starts_path(word, after) => {
                    let (paths, after) = read_paths(if word == "use" { after } else { rest });
                    let list = if is_public && word == "use" {
                        &mut self.reexports
                    } else {
                        &mut self.imports
                    };
                    list.extend(paths.iter().map(|path| absolute(module, path)));
                    after
                }
                (TokenTree::Ident(word), [_, ..]) if word == "doc" => &[],
                (TokenTree::Group(group), _) => {
                    self.scan(module, group.stream());
                    after
                }
                (TokenTree::Literal(text), _) => {
                    self.strings.push(text.to_string());
                    after
                }
                _ => after,
            };
            // The group of `pub(super)` stands between `pub` and `use`.
            is_public = matches!(first, TokenTree::Ident(word) if word == "pub")
                || is_public && matches!(first, TokenTree::Group(_));
        }
    }
}

fn starts_path(word: &proc_macro2::Ident, after: &[TokenTree]) -> bool {
    (word == "crate" || word == "super") && after[0].to_string() == ":"
}

/// Reads `a::{b, c::d}` as `a::b` and `a::c::d`, and returns the tokens that follow.
fn read_paths(tokens: &[TokenTree]) -> (Vec<ItemPath>, &[TokenTree]) {
    match tokens {
        [TokenTree::Ident(name), TokenTree::Punct(colon), _, after @ ..]
            if colon.as_char() == ':' =>
        {
            let (tails, after) = read_paths(after);
            (tails.into_iter().map(|tail| [vec![name.to_string()], tail].concat()).collect(), after)
        }
        [TokenTree::Ident(name), after @ ..] => (vec![vec![name.to_string()]], after),
        [TokenTree::Group(list), after @ ..] if list.delimiter() == Delimiter::Brace => {
            let list = list.stream().into_iter().collect_vec();
            let items =
                list.split(|token| token.to_string() == ",").filter(|item| !item.is_empty());
            (items.flat_map(|item| read_paths(item).0).collect(), after)
        }
        _ => (vec![Vec::new()], tokens),
    }
}

/// Another crate's path comes out as an item of `module` itself, which breaks no rule.
fn absolute(module: &[String], path: &[String]) -> ItemPath {
    let mut absolute = module.to_vec();
    for name in path {
        match name.as_str() {
            "crate" => absolute.clear(),
            "super" => drop(absolute.pop()),
            "self" => {}
            _ => absolute.push(name.clone()),
        }
    }
    absolute
}

fn files_in(folder: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    entries.flat_map(|path| if path.is_dir() { files_in(&path) } else { vec![path] }).collect()
}

/// By module. An SQL file counts as a module with one string.
fn sources() -> BTreeMap<ItemPath, Source> {
    let src = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let mut sources = BTreeMap::<_, Source>::new();
    for file in files_in(&src) {
        let name = file.strip_prefix(&src).unwrap().to_str().unwrap();
        let module = name.trim_end_matches(".rs").trim_end_matches("/mod");
        let module = module.split('/').map(str::to_owned).collect_vec();
        let text = || fs::read_to_string(&file).unwrap();
        if name.ends_with(".sql") {
            sources.entry(module).or_default().strings.push(text());
        } else if name.ends_with(".rs") && !["lib.rs", "main.rs"].contains(&name) {
            sources.entry(module.clone()).or_default().scan(&module, text().parse().unwrap());
        }
    }
    sources
}

/// The module whose file defines `item`, following re-exports.
fn defining_module<'a>(sources: &'a BTreeMap<ItemPath, Source>, item: &[String]) -> &'a ItemPath {
    let found = (1..=item.len()).rev().find_map(|length| sources.get_key_value(&item[..length]));
    let (module, source) = found.unwrap_or_else(|| panic!("no file defines {item:?}"));
    let name = item.get(module.len());
    match source.reexports.iter().find(|path| path.last() == name && *path != item) {
        Some(original) => defining_module(sources, original),
        None => module,
    }
}

/// The names in backticks in the first two columns of the table under `heading`.
fn rows_under(heading: &str) -> Vec<[Vec<&'static str>; 2]> {
    let section = ARCHITECTURE.split(heading).nth(1).unwrap().split("\n## ").next().unwrap();
    let names = |cell: &'static str| cell.split('`').skip(1).step_by(2).collect();
    let rows = section.lines().filter(|line| line.starts_with("| `"));
    rows.map(|row| [1, 2].map(|column| names(row.split('|').nth(column).unwrap()))).collect()
}

/// 0 for the highest feature.
fn rank(feature: &str) -> usize {
    let mut features = rows_under("## Layout").into_iter().flat_map(|[features, _]| features);
    (features.position(|listed| listed == feature))
        .unwrap_or_else(|| panic!("add `{feature}` to the layout in docs/architecture.md"))
}

/// Each table with the feature that owns it.
fn table_owners() -> BTreeMap<&'static str, &'static str> {
    let rows = rows_under("## Data model");
    rows.iter()
        .flat_map(|[tables, writers]| tables.iter().map(|table| (*table, writers[0])))
        .collect()
}

fn words(sql: &str) -> Vec<&str> {
    let pieces = sql.split(|c: char| c.is_whitespace() || "();\"".contains(c));
    pieces.map(|piece| piece.trim_end_matches(',')).filter(|piece| !piece.is_empty()).collect()
}

/// What follows a keyword such as `FROM`, or the comma in `FROM a x, b y`, unless it names a `WITH` query.
fn tables_in(sql: &str) -> impl Iterator<Item = &str> {
    let named = words(sql).into_iter().tuple_windows().filter_map(move |(before, name)| {
        let is_table = ["FROM", "JOIN", "INTO", "UPDATE", "USING", "TABLE"].contains(&before)
            || sql.contains("FROM ") && sql.contains(&format!("{before}, {name} "));
        is_table.then_some(name)
    });
    named.filter(move |name| !sql.contains(&format!(" {name} AS (")))
}

#[track_caller]
fn assert_none(faults: impl IntoIterator<Item = String>) {
    let faults = faults.into_iter().unique().join("\n");
    assert!(faults.is_empty(), "\n{faults}\n");
}

#[test]
fn no_feature_imports_a_higher_one() {
    assert_none(sources().iter().flat_map(|(module, source)| {
        let own = rank(&module[0]);
        let paths = source.imports.iter().chain(&source.reexports);
        (paths.filter(move |path| rank(&path[0]) < own))
            .map(move |path| format!("{} imports {}", module.join("::"), path.join("::")))
    }));
}

#[test]
fn the_ledger_and_pure_rules_do_not_import_web() {
    let sources = sources();
    assert_none(WITHOUT_WEB.iter().flat_map(|name| {
        let prefix = name.split("::").map(str::to_owned).collect_vec();
        assert!(sources.contains_key(&prefix), "there is no module {name}");
        (sources.iter().filter(move |(module, _)| module.starts_with(&prefix)))
            .filter(|(_, source)| source.imports.iter().any(|path| path[0] == "web"))
            .map(|(module, _)| format!("{} imports web", module.join("::")))
    }));
}

/// A folder's `mod.rs` joins its files together, so its imports of them do not count.
#[test]
fn no_files_import_each_other_in_a_circle() {
    let sources = sources();
    let imported_by = |module: &ItemPath| -> BTreeSet<_> {
        let imported = sources[module].imports.iter().map(|item| defining_module(&sources, item));
        imported.filter(|other| other[0] == module[0] && !other.starts_with(module)).collect()
    };
    assert_none(sources.keys().filter_map(|start| {
        // Breadth first, and each circle only from its first module.
        let (mut routes, mut seen) =
            (std::collections::VecDeque::from([vec![start]]), BTreeSet::new());
        while let Some(route) = routes.pop_front() {
            for next in imported_by(route[route.len() - 1]) {
                let route = [&route[..], &[next]].concat();
                if next == start {
                    return Some(route.iter().map(|module| module.join("::")).join(" → "));
                } else if next > start && seen.insert(next) {
                    routes.push_back(route);
                }
            }
        }
        None
    }));
}

#[test]
fn no_sql_names_a_table_of_a_higher_feature() {
    let owners = &table_owners();
    assert_none(sources().iter().flat_map(|(module, source)| {
        source.strings.iter().flat_map(|sql| tables_in(sql)).filter_map(move |table| {
            // The views in the schema `finance` belong to that feature.
            let owner =
                if table.starts_with("finance.") { "finance" } else { owners.get(table)? };
            (rank(owner) < rank(&module[0]))
                .then(|| format!("{} names {table}, a table of {owner}", module.join("::")))
        })
    }));
}

#[test]
fn the_data_model_lists_exactly_the_tables_of_the_migrations() {
    let mut tables = BTreeSet::new();
    let migrations = files_in(&Path::new(env!("CARGO_MANIFEST_DIR")).join("migrations"));
    for migration in migrations.iter().sorted() {
        let sql = fs::read_to_string(migration).unwrap();
        for statement in sql.lines().map(words) {
            match statement[..] {
                ["CREATE", "TABLE", table, ..] | ["CREATE", "UNLOGGED", "TABLE", table, ..] => {
                    tables.insert(table.to_owned());
                }
                ["DROP", "TABLE", ref dropped @ ..] => {
                    tables.retain(|table| !dropped.contains(&&**table))
                }
                ["ALTER", "TABLE", old, "RENAME", "TO", new, ..] => {
                    tables.remove(old);
                    tables.insert(new.to_owned());
                }
                _ => {}
            }
        }
    }
    let listed = table_owners().into_keys().map(str::to_owned).collect();
    assert_none(
        tables.symmetric_difference(&listed).map(|table| {
            format!("{table} is in only one of the migrations and docs/architecture.md")
        }),
    );
}
