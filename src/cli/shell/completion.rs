//! The words that could go on from what is typed.

use std::collections::BTreeSet;

use datafusion::execution::FunctionRegistry;

use crate::cli::console::{Console, DOT_COMMANDS};
use crate::cli::lexer::{Kind, Token, tokens};
use crate::heap::Heap;
use crate::output::{Format, escape};
use crate::queries::Library;
use crate::sql::tables::{FIXED_TABLES, FixedTable};
use crate::sql::{Snapshots, class_names};

pub(super) const KEYWORDS: &str = "all and as asc between by case cast copy create cross desc describe distinct \
    else end except exists explain false filter from full group having ilike implements in inner instanceof \
    intersect is join left like limit not null objects offset on or order over partition recursive retained right \
    select set show table then true union unnest using view when where with";
const BEFORE_TABLE: [&str; 4] = ["from", "join", "describe", "instanceof"];
const INSTANCEOF: &str = "instanceof.";

pub(super) struct Vocabulary {
    snapshots: Snapshots,
    library: Library,
    functions: Vec<String>,
}

pub(super) fn wants_file(typed: &str) -> bool {
    [".read ", ".open ", ".output "].iter().any(|command| typed.trim_start().starts_with(command))
}

impl Vocabulary {
    pub fn of(console: &Console) -> Self {
        let session = console.runner().session;
        let names = session.context().udfs().into_iter().chain(session.context().udafs());
        Self {
            snapshots: session.snapshots().clone(),
            library: console.library.clone(),
            functions: names.filter(|name| !name.starts_with("__")).map(|name| name + "(").collect(),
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
        let follows_from = before.iter().rfind(|token| token.is_significant()).is_some_and(introduces_table);
        let (stem, mut words) = match word.kind {
            Kind::DotCommand => self.in_dot_command(word.text),
            Kind::Open if word.text.starts_with('/') => ("", BTreeSet::new()),
            Kind::Open => {
                let (quote, stem) = word.text.split_at(1);
                let closing = if line[cursor..].starts_with(quote) { "" } else { quote };
                (stem, self.classes(stem).map(|name| format!("{name}{closing}")).collect())
            }
            _ if follows_from => self.tables(word.text),
            _ => self.in_expression(word.text, line),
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
            return (stem, self.classes(stem).filter(|name| !name.ends_with(']')).collect());
        }
        let mut words = starting(stem, FIXED_TABLES.iter().map(|table| table.name).chain([INSTANCEOF, "instances("]));
        if words.is_empty() || stem.contains(char::is_uppercase) {
            // An array class needs quotes.
            words.extend(self.classes(stem).filter(|name| !name.ends_with(']')));
        }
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
            [".schema", _] => return self.tables(stem),
            [".classes", _] => self.classes(stem).collect(),
            [".format", _] => starting(stem, Format::names()),
            [".timer", _] => starting(stem, ["on", "off"]),
            _ => BTreeSet::new(),
        };
        (stem, found)
    }

    fn in_expression<'t>(&self, word: &'t str, line: &str) -> (&'t str, BTreeSet<String>) {
        let sources = sources(line);
        if let Some((qualifier, stem)) = word.rsplit_once('.') {
            // A snapshot does not tell what class a field refers to, so any field may follow one.
            let fields = self.heap().classes().flat_map(|(_, class)| &class.fields).map(|field| &field.name);
            return match sources.iter().find(|(_, alias)| alias.eq_ignore_ascii_case(qualifier)) {
                Some((table, _)) => (stem, starting(stem, self.columns(table))),
                None => (stem, starting(stem, fields)),
            };
        }
        let mut tables: Vec<&str> = sources.iter().map(|&(table, _)| table).collect();
        if tables.is_empty() {
            tables.extend(FIXED_TABLES.iter().map(|table| table.name));
        }
        let is_shouted = word.contains(char::is_uppercase) && !word.contains(char::is_lowercase);
        let keywords = KEYWORDS.split(' ').map(|word| if is_shouted { word.to_uppercase() } else { word.to_owned() });
        let columns = tables.into_iter().flat_map(|table| self.columns(table));
        (word, starting(word, keywords.chain(columns).chain(self.functions.iter().cloned())))
    }

    fn columns(&self, table: &str) -> Vec<String> {
        if let Some(table) = FixedTable::named(&table.to_lowercase()) {
            return table.open(&self.snapshots).columns.iter().map(|column| column.name.clone()).collect();
        }
        let heap = self.heap();
        let classes = class_names::resolve(heap, table).map_or(&[][..], |name| heap.classes_named(name));
        let fields = classes.iter().flat_map(|&class| heap.fields_of(class)).map(|&slot| heap.field(slot).name.clone());
        fields.chain(["this".to_owned()]).collect()
    }
}

fn introduces_table(token: &Token) -> bool {
    BEFORE_TABLE.iter().any(|keyword| keyword.eq_ignore_ascii_case(token.text))
}

/// The tables that the text reads, each with the word after it, which may be its alias.
fn sources(line: &str) -> Vec<(&str, &str)> {
    let is_filler = |token: &Token| ["as", INSTANCEOF].iter().any(|filler| filler.eq_ignore_ascii_case(token.text));
    let words: Vec<Token> = tokens(line).filter(|token| token.is_significant() && !is_filler(token)).collect();
    let source = |at: usize| {
        let table = words.get(at + 1)?.text.trim_start_matches(INSTANCEOF).trim_matches('"');
        Some((table, words.get(at + 2).map_or("", |alias| alias.text)))
    };
    (0..words.len()).filter(|&at| introduces_table(&words[at])).filter_map(source).collect()
}

fn starting(stem: &str, words: impl IntoIterator<Item = impl AsRef<str>>) -> BTreeSet<String> {
    let starts = |word: &str| word.get(..stem.len()).is_some_and(|start| start.eq_ignore_ascii_case(stem));
    words.into_iter().filter(|word| starts(word.as_ref())).map(|word| word.as_ref().to_owned()).collect()
}
