//! The words that could go on from what is typed.

use std::collections::BTreeSet;

use datafusion::execution::FunctionRegistry;

use crate::cli::console::{Console, DOT_COMMANDS, INSTANCEOF};
use crate::cli::lexer::{Kind, Token, tokens};
use crate::heap::Heap;
use crate::oql;
use crate::output::{Format, escape};
use crate::queries::{Language, Library};
use crate::sql::tables::{FIXED_TABLES, FixedTable};
use crate::sql::{Snapshots, class_names};

pub(super) const KEYWORDS: &str = "all and as asc between by case cast copy create cross desc describe distinct \
    else end except exists explain false filter from full group having ilike implements in inner instanceof \
    intersect is join left like limit not null objects offset on or order over partition recursive retained right \
    select set show table then true union unnest using view when where with";
const THIS: &str = "this";
const BEFORE_TABLE: [&str; 4] = ["from", "join", "describe", "instanceof"];
/// Alone, SQL reads these as something other than a column.
const SQL_VALUES: [&str; 9] = [
    "array",
    "current_date",
    "current_time",
    "current_timestamp",
    "current_user",
    "interval",
    "localtime",
    "top",
    "user",
];

pub(super) struct Vocabulary {
    snapshots: Snapshots,
    library: Library,
    functions: Vec<String>,
    language: Option<Language>,
}

pub(super) fn wants_file(typed: &str) -> bool {
    [".read ", ".open ", ".output "].iter().any(|command| typed.trim_start().starts_with(command))
}

impl Vocabulary {
    pub fn of(console: &Console) -> Self {
        let session = console.runner().session;
        let functions = session.sql().context();
        let names = functions.udfs().into_iter().chain(functions.udafs());
        Self {
            snapshots: session.snapshots().clone(),
            library: console.library.clone(),
            functions: names.filter(|name| !name.starts_with("__")).map(|name| name + "(").collect(),
            language: console.language,
        }
    }

    /// Where the word at the cursor starts, and what could replace it.
    pub fn complete(&self, line: &str, cursor: usize) -> (usize, BTreeSet<String>) {
        let typed: Vec<Token> = tokens(&line[..cursor]).collect();
        let (word, before) = match typed.split_last() {
            Some((last, before)) if matches!(last.kind, Kind::Word | Kind::Open | Kind::DotCommand) => (*last, before),
            Some((last, _)) if last.kind == Kind::Comment => return (cursor, BTreeSet::new()),
            _ => (Token { kind: Kind::Word, start: cursor, text: "" }, &typed[..]),
        };
        let previous: Vec<&Token> = before.iter().rev().filter(|token| token.is_significant()).take(2).collect();
        let is =
            |back: usize, word: &str| previous.get(back).is_some_and(|token| token.text.eq_ignore_ascii_case(word));
        let follows_from = previous.first().is_some_and(|token| introduces_table(token));
        let is_oql = self.language.map_or_else(|| oql::looks_like_oql(line), |language| language == Language::Oql);
        let (stem, mut words) = match word.kind {
            Kind::DotCommand => self.in_dot_command(word.text),
            Kind::Open if word.text.starts_with('/') => ("", BTreeSet::new()),
            Kind::Open => {
                let (quote, stem) = word.text.split_at(1);
                let closing = if line[cursor..].starts_with(quote) { "" } else { quote };
                (stem, self.classes(stem).map(|name| format!("{name}{closing}")).collect())
            }
            _ if is(0, "instanceof") => (word.text, self.classes(word.text).collect()),
            _ if is_oql && (follows_from || is(0, "objects") && is(1, "from")) => self.oql_sources(word.text),
            _ if follows_from => self.tables(word.text),
            _ => self.in_expression(word.text, line, if is_oql { Language::Oql } else { Language::Sql }),
        };
        words.retain(|word| escape::for_terminal(word) == word.as_str());
        (cursor - stem.len(), words)
    }

    fn heap(&self) -> &Heap {
        self.snapshots.main().heap()
    }

    /// By the start of the full name, or failing that, of the name without its package.
    fn classes(&self, stem: &str) -> impl Iterator<Item = String> {
        let names = || self.heap().classes().map(|(_, class)| class.name.as_str());
        let mut found: Vec<&str> = names().filter(|name| name.starts_with(stem)).collect();
        if found.is_empty() {
            found.extend(
                names().filter(|name| name.rsplit(['.', '$']).next().is_some_and(|last| last.starts_with(stem))),
            );
        }
        found.into_iter().map(String::from)
    }

    fn tables<'t>(&self, stem: &'t str) -> (&'t str, BTreeSet<String>) {
        if let Some(stem) = stem.strip_prefix(INSTANCEOF) {
            return (stem, self.classes(stem).map(class_in_sql).collect());
        }
        let mut words = starting(stem, FIXED_TABLES.iter().map(|table| table.name).chain([INSTANCEOF, "instances("]));
        if words.is_empty() || stem.contains(char::is_uppercase) {
            words.extend(self.classes(stem).map(class_in_sql));
        }
        (stem, words)
    }

    fn oql_sources<'t>(&self, stem: &'t str) -> (&'t str, BTreeSet<String>) {
        let mut words = starting(stem, ["objects", "instanceof"].map(|keyword| in_case_of(stem, keyword)));
        words.extend(self.classes(stem));
        (stem, words)
    }

    fn in_dot_command<'t>(&self, typed: &'t str) -> (&'t str, BTreeSet<String>) {
        let words: Vec<&str> = typed.split(' ').collect();
        let stem = words[words.len() - 1];
        let found = match words[..] {
            [_] => starting(stem, DOT_COMMANDS.iter().map(|command| command.name)),
            [".run" | ".queries", _] => starting(stem, self.library.iter().map(|query| &query.name)),
            [".run", name, ..] => {
                let declared = self.library.get(name).into_iter().flat_map(|query| &query.header.parameters);
                starting(stem, declared.map(|parameter| format!("{}=", parameter.name)))
            }
            [".schema", _] => {
                let (stem, mut tables) = self.tables(stem);
                tables.retain(|table| !table.ends_with('('));
                return (stem, tables);
            }
            [".classes" | ".inspect" | ".path" | ".tree", _] => self.classes(stem).collect(),
            [".format", _] => starting(stem, Format::names()),
            [".timer", _] => starting(stem, ["on", "off"]),
            _ => BTreeSet::new(),
        };
        (stem, found)
    }

    fn in_expression<'t>(&self, word: &'t str, line: &str, language: Language) -> (&'t str, BTreeSet<String>) {
        if let Some((_, stem)) = word.rsplit_once('@').filter(|(_, stem)| !stem.contains('.')) {
            return (stem, starting(stem, oql::ATTRIBUTE_NAMES));
        }
        let sources = sources(line);
        let columns = |table, stem| {
            let names = starting(stem, self.columns(table)).into_iter();
            names.filter(move |name| language == Language::Sql || name != THIS)
        };
        let written = |name: String, needs_quotes: fn(&str) -> bool| {
            if language == Language::Sql && needs_quotes(&name) { quoted(&name) } else { name }
        };
        if let Some((qualifier, stem)) = word.rsplit_once('.') {
            // A snapshot does not tell what class a field refers to, so any field may follow one.
            let fields = self.heap().classes().flat_map(|(_, class)| &class.fields).map(|field| &field.name);
            let names = match sources.iter().find(|(_, alias)| alias.eq_ignore_ascii_case(qualifier)) {
                Some(&(table, _)) => columns(table, stem).collect(),
                None => starting(stem, fields),
            };
            return (stem, names.into_iter().map(|name| written(name, |name| !is_plain(name))).collect());
        }
        let mut tables: Vec<&str> = sources.iter().map(|&(table, _)| table).collect();
        if tables.is_empty() && language == Language::Sql {
            tables.extend(FIXED_TABLES.iter().map(|table| table.name));
        }
        let of_oql = oql::FUNCTION_NAMES.iter().filter(|_| self.language != Some(Language::Sql));
        let functions = self.functions.iter().cloned().chain(of_oql.map(|name| format!("{name}(")));
        let mut words = starting(word, KEYWORDS.split(' ').map(|keyword| in_case_of(word, keyword)).chain(functions));
        let names = tables.into_iter().flat_map(|table| columns(table, word));
        words.extend(names.map(|name| written(name, |name| !is_plain(name) || is_keyword(name))));
        (word, words)
    }

    fn columns(&self, table: &str) -> Vec<String> {
        let name = table.trim_matches('"');
        if let Some(table) = FixedTable::named(&if name == table { name.to_lowercase() } else { name.into() }) {
            return table.open(&self.snapshots).columns.iter().map(|column| column.name.clone()).collect();
        }
        let heap = self.heap();
        let classes = class_names::resolve(heap, name).map_or(&[][..], |name| heap.classes_named(name));
        let fields = classes.iter().flat_map(|&class| heap.fields_of(class)).map(|&slot| heap.field(slot).name.clone());
        fields.chain([THIS.to_owned()]).collect()
    }
}

fn in_case_of(typed: &str, keyword: &str) -> String {
    let is_shouted = typed.contains(char::is_uppercase) && !typed.contains(char::is_lowercase);
    if is_shouted { keyword.to_uppercase() } else { keyword.to_owned() }
}

/// Whether SQL takes the name for one word.
fn is_plain(name: &str) -> bool {
    name.starts_with(|first: char| first.is_alphabetic() || first == '_')
        && name.chars().all(|character| character.is_alphanumeric() || matches!(character, '_' | '$'))
}

fn is_keyword(name: &str) -> bool {
    KEYWORDS.split(' ').chain(SQL_VALUES).any(|keyword| keyword.eq_ignore_ascii_case(name))
}

fn quoted(name: &str) -> String {
    format!("\"{}\"", name.replace('"', "\"\""))
}

/// Without quotes, a class named `Threads` would be the table `threads`.
fn class_in_sql(name: String) -> String {
    let is_taken = is_keyword(&name) || FixedTable::named(&name.to_lowercase()).is_some();
    if name.split('.').all(is_plain) && !is_taken { name } else { quoted(&name) }
}

fn introduces_table(token: &Token) -> bool {
    BEFORE_TABLE.iter().any(|keyword| keyword.eq_ignore_ascii_case(token.text))
}

/// The tables that the text reads, each with the word after it, which may be its alias.
fn sources(line: &str) -> Vec<(&str, &str)> {
    let is_filler =
        |token: &Token| ["as", "instanceof", INSTANCEOF].iter().any(|filler| filler.eq_ignore_ascii_case(token.text));
    let words: Vec<Token> = tokens(line).filter(|token| token.is_significant() && !is_filler(token)).collect();
    let source = |at: usize| {
        let table = words.get(at + 1)?.text.trim_start_matches(INSTANCEOF);
        Some((table, words.get(at + 2).map_or("", |alias| alias.text)))
    };
    (0..words.len()).filter(|&at| introduces_table(&words[at])).filter_map(source).collect()
}

fn starting(stem: &str, words: impl IntoIterator<Item = impl AsRef<str>>) -> BTreeSet<String> {
    let starts = |word: &str| word.get(..stem.len()).is_some_and(|start| start.eq_ignore_ascii_case(stem));
    words.into_iter().filter(|word| starts(word.as_ref())).map(|word| word.as_ref().to_owned()).collect()
}
