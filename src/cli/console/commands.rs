//! The list of dot commands, and those that change settings or handle files.

use std::mem::ManuallyDrop;
use std::path::PathBuf;

use super::{Console, Script, catalog, inspect, path, tree};
use crate::cli::arguments::parse_parameter;
use crate::cli::failure::Failure;
use crate::cli::library;
use crate::cli::runner::Sink;
use crate::cli::source::SnapshotArguments;
use crate::output::{Destination, Format, OutputError, aligned};
use crate::queries::{self, Header, Language};
use crate::sql::Parameter;
use crate::sql::error::suggestion;

const MAX_NESTING: usize = 16;

type Outcome = Result<(), Failure>;

pub(in crate::cli) struct DotCommand {
    pub name: &'static str,
    pub usage: &'static str,
    pub description: &'static str,
    /// Gets the rest of the line.
    run: fn(&mut Console, &str) -> Outcome,
}

const fn command(
    name: &'static str,
    usage: &'static str,
    description: &'static str,
    run: fn(&mut Console, &str) -> Outcome,
) -> DotCommand {
    DotCommand { name, usage, description, run }
}

pub(in crate::cli) const DOT_COMMANDS: &[DotCommand] = &[
    command(".help", "", "List these commands.", help),
    command(".tables", "", "List the tables.", catalog::tables),
    command(".schema", "[TABLE]", "Show the columns of a table or class, or of all tables.", catalog::schema),
    command(".classes", "[PATTERN]", "List the classes that match a regular expression.", catalog::classes),
    command(".functions", "[TEXT]", "List the heap functions that mention the text.", catalog::functions),
    command(".inspect", "ADDRESS [DEPTH]", "Show an object, or a class by its name, with its referrers.", inspect::run),
    command(".path", "ADDRESS [IGNORED ...]", "Show the path from a GC root, or the next that is left.", path::run),
    command(".tree", "[ADDRESS | ROW ...]", "Show the dominator tree, or open or close its rows.", tree::run),
    command(".queries", "[NAME]", "List the saved queries, or show one.", catalog::queries),
    command(".run", "NAME [PARAMETER=VALUE ...]", "Run a saved query.", run),
    command(".save", "NAME [DESCRIPTION]", "Save the last query under a new name.", save),
    command(".read", "FILE", "Run the statements in a file.", read),
    command(".set", "[NAME=VALUE ...]", "Give parameters their values, or list them.", set),
    command(".format", "[FORMAT]", "Set the format of results, or show it.", format),
    command(".output", "[FILE]", "Send results to a file; without one, complete the file.", output),
    command(".timer", "on|off", "Show how long each query takes.", timer),
    command(".sql", "[QUERY]", "Read all that follows as SQL, or one query.", |console, query| {
        speak(console, Language::Sql, query)
    }),
    command(".oql", "[QUERY]", "Read all that follows as OQL, or one query.", |console, query| {
        speak(console, Language::Oql, query)
    }),
    command(".open", "SNAPSHOT", "Go on with another snapshot.", open),
    command(".quit", "", "Leave. So does Ctrl-D.", |console, _| {
        console.has_quit = true;
        Ok(())
    }),
];

impl Console<'_> {
    pub(super) fn run_dot_command(&mut self, line: &str) -> Outcome {
        if self.has_quit {
            return Ok(());
        }
        let (command, rest) = parse_command(line)?;
        (command.run)(self, rest)
    }
}

/// The command of a line, and what follows it.
pub(super) fn parse_command(line: &str) -> Result<(&'static DotCommand, &str), Failure> {
    let (name, rest) = first_word(line.trim_end().trim_end_matches(';'));
    let Some(command) = DOT_COMMANDS.iter().find(|command| command.name.eq_ignore_ascii_case(name)) else {
        let hint = suggestion(name, DOT_COMMANDS.iter().map(|command| command.name));
        let hint = if hint.is_empty() { "; .help lists them" } else { &hint };
        return Err(Failure::Usage(format!("there is no command {name}{hint}")));
    };
    if rest.is_empty() && command.usage.starts_with(char::is_alphabetic) {
        return Err(Failure::Usage(format!("write {} {}", command.name, command.usage)));
    }
    Ok((command, rest))
}

pub(super) fn first_word(text: &str) -> (&str, &str) {
    text.split_once(char::is_whitespace).map_or((text, ""), |(word, rest)| (word, rest.trim()))
}

pub(super) fn unquoted(text: &str) -> &str {
    crate::quotes::enclosed(text).unwrap_or(text)
}

/// No shell has expanded a `~`.
fn path(written: &str) -> PathBuf {
    let written = unquoted(written);
    let in_home = written.strip_prefix("~/").and_then(|rest| Some(etcetera::home_dir().ok()?.join(rest)));
    in_home.unwrap_or_else(|| written.into())
}

/// Reads `a=1 b='two words'`.
fn assignments(text: &str) -> Result<Vec<(String, Parameter)>, Failure> {
    let mut open_quote = None;
    let words = text.split(|character: char| {
        match open_quote {
            None if matches!(character, '\'' | '"') => open_quote = Some(character),
            Some(quote) if quote == character => open_quote = None,
            _ => {}
        }
        open_quote.is_none() && character.is_whitespace()
    });
    let parse = |word| parse_parameter(word).map_err(|advice| Failure::Usage(format!("{word}: {advice}")));
    words.filter(|word| !word.is_empty()).map(parse).collect()
}

fn help(console: &mut Console, _: &str) -> Outcome {
    let row = |command: &DotCommand| [format!("{} {}", command.name, command.usage), command.description.into()];
    let mut lines = aligned(DOT_COMMANDS.iter().map(row).collect());
    lines.extend(["", "A statement ends with ;. Tab completes names, and Ctrl-C cancels a query."].map(String::from));
    console.print(lines)
}

fn run(console: &mut Console, rest: &str) -> Outcome {
    let (name, values) = first_word(rest);
    console.run_saved(name, &assignments(values)?)
}

fn save(console: &mut Console, rest: &str) -> Outcome {
    let (name, description) = first_word(rest);
    if !name.chars().all(|character| character.is_alphanumeric() || matches!(character, '-' | '_')) {
        return Err(Failure::Usage("a query's name has only letters, digits, - and _".into()));
    }
    if console.library.get(name).is_ok() {
        return Err(Failure::Usage(format!("there is a saved query {name} already")));
    }
    let (query, language) = console.last_query.as_ref().ok_or(Failure::Usage("run a query first".into()))?;
    let directory = library::own_directory().ok_or(Failure::Usage("there is no home directory".into()))?;
    let mut header = if description.is_empty() { String::new() } else { format!("-- {description}\n") };
    let declared = Header::parse(query).parameters;
    for (name, value) in &console.parameters {
        if queries::uses_parameter(query, name) && declared.iter().all(|declared| declared.name != *name) {
            header += &format!("-- @param {name}={}\n", written(value));
        }
    }
    let target = directory.join(format!("{name}.{language}"));
    if target.symlink_metadata().is_ok() {
        return Err(Failure::Usage(format!("there is a file {} already", target.display())));
    }
    crate::sys::create_private_directory(&directory).map_err(Failure::System)?;
    let mut file = Destination::file(&target)?;
    writeln!(file.writer(), "{header}{query}").map_err(OutputError::from)?;
    file.commit()?;
    console.library.add_file(&target)?;
    console.print([format!("Saved as {}", target.display())])
}

/// As `Parameter::parse` reads it back.
fn written(value: &Parameter) -> String {
    match value {
        Parameter::Integer(integer) => integer.to_string(),
        Parameter::Fraction(fraction) => format!("{fraction:?}"),
        Parameter::Boolean(boolean) => boolean.to_string(),
        Parameter::Address(address) => format!("{address:#x}"),
        Parameter::Numeral(written) => written.clone(),
        Parameter::Text(text) if text.contains('\'') => format!("\"{}\"", text.replace('\n', " ")),
        Parameter::Text(text) => format!("'{}'", text.replace('\n', " ")),
    }
}

fn read(console: &mut Console, file: &str) -> Outcome {
    if console.nesting == MAX_NESTING {
        return Err(Failure::Usage(format!("files read each other more than {MAX_NESTING} deep")));
    }
    let file = path(file);
    let script = Script { text: queries::read_file(&file)?, language: Language::of_path(&file) };
    console.nesting += 1;
    let outcome = console.run_script(&script);
    console.nesting -= 1;
    outcome
}

fn set(console: &mut Console, rest: &str) -> Outcome {
    if rest.is_empty() {
        let lines: Vec<_> =
            console.parameters.iter().map(|(name, value)| format!("{name}={}", written(value))).collect();
        return console.print(lines);
    }
    match first_word(rest) {
        (name, value) if !name.contains('=') && !value.is_empty() => {
            let value = value.strip_prefix('=').map_or(value, str::trim_start);
            console.parameters.insert(name.trim_start_matches('$').into(), Parameter::parse(value));
        }
        _ => console.parameters.extend(assignments(rest)?),
    }
    Ok(())
}

fn format(console: &mut Console, name: &str) -> Outcome {
    let all = Format::names().collect::<Vec<_>>().join(", ");
    if name.is_empty() {
        return console.print([format!("{} (of {all})", console.sink.format)]);
    }
    let format: Format = name.parse().map_err(|_| Failure::Usage(format!("the formats are {all}")))?;
    console.sink.set_format(format)
}

fn output(console: &mut Console, file: &str) -> Outcome {
    console.close_output()?;
    if !file.is_empty() {
        let file = path(file);
        let format = Format::of_path(&file).unwrap_or(console.sink.format);
        let sink = Sink::new(Destination::file(&file)?, format, console.sink.raw)?;
        console.set_aside = Some(std::mem::replace(&mut console.sink, sink));
        if console.is_shell {
            console.print([format!("Results go to {}, which is complete after .output or .quit.", file.display())])?;
        }
    }
    Ok(())
}

fn timer(console: &mut Console, state: &str) -> Outcome {
    console.is_timed = match state.to_lowercase().as_str() {
        "on" => true,
        "off" => false,
        _ => return Err(Failure::Usage("write .timer on|off".into())),
    };
    Ok(())
}

fn speak(console: &mut Console, language: Language, query: &str) -> Outcome {
    if query.is_empty() {
        console.language = Some(language);
    }
    console.run_statements(query, Some(language), &Header::default())
}

fn open(console: &mut Console, file: &str) -> Outcome {
    let source = SnapshotArguments::of_path(path(file));
    if source.is_standard_input() {
        return Err(Failure::Usage(".open needs a file".into()));
    }
    console.gate.examine(console.has_rows(), console.session.snapshots(), console.environment)?;
    let session = console.environment.session(&source, console.sink.raw)?;
    drop(ManuallyDrop::into_inner(std::mem::replace(&mut console.session, ManuallyDrop::new(session))));
    console.tree = tree::OpenTree::default();
    if console.is_shell { crate::cli::shell::greet(console) } else { Ok(()) }
}
