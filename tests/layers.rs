//! Holds the source to the layers that `docs/architecture.md` draws. It reads the source as text, and needs no engine.

use std::fs;
use std::path::{Path, PathBuf};

use regex::Regex;

/// Each top-level module, with those that it stands on. It may import these, and whatever these may import.
const LAYERS: &[(&str, &[&str])] = &[
    ("sys", &[]),
    ("error", &[]),
    ("quotes", &[]),
    ("script_size", &[]),
    ("monitor", &["error"]),
    ("index", &["sys", "monitor"]),
    ("heap", &["index", "quotes"]),
    ("format", &["heap"]),
    ("graph", &["heap"]),
    ("analysis", &["graph"]),
    ("snapshot", &["format", "analysis"]),
    ("files", &["format"]),
    ("diagnostic", &["error"]),
    ("sql", &["snapshot", "files", "diagnostic", "script_size"]),
    ("oql", &["sql"]),
    ("queries", &["sql"]),
    ("output", &["queries"]),
    ("cluster", &["sql"]),
    ("engine", &["oql", "output", "cluster"]),
    ("library", &["engine"]),
    ("ui", &["engine"]),
    ("mcp", &["library"]),
    ("cli", &["library", "mcp", "ui"]),
    ("python", &["cli"]),
];

struct Source {
    path: PathBuf,
    /// The top-level module.
    module: String,
    /// How many modules lie between the file's items and the root of the crate.
    depth: usize,
    /// The text without its comment lines.
    code: String,
}

fn sources() -> Vec<Source> {
    let (mut pending, mut sources) = (vec![PathBuf::from("src")], Vec::new());
    while let Some(path) = pending.pop() {
        if path.is_dir() {
            pending.extend(path.read_dir().unwrap().map(|entry| entry.unwrap().path()));
        } else if path.extension().is_some_and(|end| end == "rs") && !path.ends_with("src/lib.rs") {
            sources.push(Source::new(&path, &fs::read_to_string(&path).unwrap()));
        }
    }
    // A test may use any layer to get at what it tests.
    let is_test = |source: &Source| source.path.with_extension("").iter().any(|name| name == "tests");
    sources.retain(|source| source.module != "main" && !is_test(source));
    assert!(sources.len() > 100);
    sources
}

impl Source {
    fn new(path: &Path, text: &str) -> Self {
        let stem = path.with_extension("");
        let modules: Vec<_> = stem.iter().skip(1).filter(|&name| name != "mod").collect();
        let lines: Vec<_> = text.lines().filter(|line| !line.trim_start().starts_with("//")).collect();
        let module = modules[0].to_str().unwrap().into();
        Self { path: path.into(), module, depth: modules.len(), code: lines.join("\n") }
    }

    /// The first names of the paths that start at the root of the crate.
    fn imports(&self) -> Vec<&str> {
        let climb = "super::".repeat(self.depth);
        let after = |start: &str| -> Vec<&str> { self.code.split(start).skip(1).flat_map(first_names).collect() };
        // In a module of tests within the file, the same climb ends short of the root.
        let climbed = after(&climb).into_iter().filter(|name| stands_on(name).is_some());
        after("crate::").into_iter().chain(climbed).collect()
    }

    fn is_at_or_below(&self, module: &str) -> bool {
        may_import(module, &self.module)
    }
}

/// Gives `a` for `a::b`, and `a` and `c` for `{a::{b}, c}`.
fn first_names(path: &str) -> Vec<&str> {
    fn name(text: &str) -> &str {
        text.trim_start().split(|part: char| !part.is_alphanumeric() && part != '_').next().unwrap()
    }
    let (mut names, mut depth) = (vec![name(path)], 0);
    for (at, character) in path.char_indices() {
        depth += i32::from(character == '{') - i32::from(character == '}');
        match (depth, character) {
            (..=0, _) => break,
            (1, '{' | ',') => names.push(name(&path[at + 1..])),
            _ => {}
        }
    }
    names.retain(|name| !name.is_empty());
    names
}

fn stands_on(module: &str) -> Option<&'static [&'static str]> {
    LAYERS.iter().find(|(name, _)| *name == module).map(|(_, below)| *below)
}

fn may_import(module: &str, other: &str) -> bool {
    let below = stands_on(module).unwrap_or_else(|| panic!("give the module {module} its place in LAYERS"));
    module == other || below.iter().any(|lower| may_import(lower, other))
}

#[track_caller]
fn assert_absent(pattern: &str, is_barred: impl Fn(&Source) -> bool) {
    let (pattern, mut found) = (Regex::new(pattern).unwrap(), String::new());
    for source in sources().iter().filter(|source| is_barred(source)) {
        found.extend(pattern.find_iter(&source.code).map(|it| format!("{}: {}\n", source.path.display(), it.as_str())));
    }
    assert!(found.is_empty(), "\n{found}");
}

#[test]
fn imports_point_downwards() {
    let root = fs::read_to_string("src/lib.rs").unwrap();
    let home = |name: &str| match stands_on(name) {
        Some(_) => name.to_owned(),
        None => {
            let export = Regex::new(&format!(r"pub use (\w+)::[^;]*\b{name}\b")).unwrap();
            export.captures(&root).map_or(name.to_owned(), |found| found[1].to_owned())
        }
    };
    let mut found = String::new();
    for source in sources() {
        assert!(stands_on(&source.module).is_some(), "give the module {} its place in LAYERS", source.module);
        let wrong = source.imports().into_iter().map(home).filter(|other| !may_import(&source.module, other));
        found.extend(wrong.map(|other| format!("{} imports {other}\n", source.path.display())));
    }
    assert!(found.is_empty(), "\n{found}");
}

#[test]
fn every_form_of_import_is_seen() {
    let text = "use crate::cli::main;\n// crate::no\nuse crate::{heap::{A, b},\n sql};\nuse super::super::oql::X;";
    assert_eq!(Source::new(Path::new("src/graph/tree.rs"), text).imports(), ["cli", "heap", "sql", "oql"]);
    assert!(may_import("analysis", "index") && !may_import("graph", "analysis") && !may_import("graph", "format"));
}

#[test]
fn the_lower_layers_need_no_engine() {
    assert_absent(r"\b(datafusion\w*|arrow|tokio|futures|clap)::", |source| source.is_at_or_below("snapshot"));
}

#[test]
fn the_lower_layers_name_no_flag() {
    assert_absent(r#"[ ("]--[a-z][a-z-]+"#, |source| source.is_at_or_below("snapshot"));
}

#[test]
fn only_sys_is_particular_to_an_operating_system() {
    let crates = r"\b(libc|nix|rustix|signal_hook|landlock)::|\bos::(unix|linux|macos|windows|fd)\b|\btokio::signal\b";
    let conditions = r"\btarget_(os|family)\b|\bcfg!?\((not\()?(unix|windows)\b";
    let advice_and_paths = r#"\.(unchecked_)?advise(_range)?\(|"/(proc|sys)\b|"/dev/\w"#;
    assert_absent(&[crates, conditions, advice_and_paths].join("|"), |source| source.module != "sys");
}
