//! Saved queries: the files in `queries/`, which are embedded, and the user's own.

mod header;

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use include_dir::{Dir, include_dir};

pub(crate) use header::Header;

use crate::script_size;
use crate::sql::error::suggestion;
use crate::sql::{Parameter, Parameters};

static BUILT_IN: Dir = include_dir!("$CARGO_MANIFEST_DIR/queries");

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::EnumString, strum::Display)]
#[strum(serialize_all = "lowercase", ascii_case_insensitive)]
pub(crate) enum Language {
    Sql,
    Oql,
}

impl Language {
    pub fn of_path(path: &Path) -> Option<Self> {
        path.extension()?.to_str()?.parse().ok()
    }
}

#[derive(Debug, thiserror::Error)]
pub(crate) enum LibraryError {
    #[error("cannot read queries from {name}: {cause}")]
    Unreadable { name: String, cause: io::Error },
    #[error("there is no saved query {name}{suggestion}")]
    Unknown { name: String, suggestion: String },
    #[error("{query} needs a value for its parameter {parameter}")]
    MissingValue { query: String, parameter: String },
    #[error("{query} has no parameter {parameter}; it has {known}")]
    UnknownParameter { query: String, parameter: String, known: String },
}

#[derive(Clone, Debug)]
pub(crate) struct SavedQuery {
    pub name: String,
    pub language: Language,
    /// The whole file.
    pub text: String,
    pub header: Header,
    /// `None` for a built-in query.
    pub path: Option<PathBuf>,
}

impl SavedQuery {
    /// `None` unless the path names a query file.
    fn new(path: &Path, text: &str) -> Option<Self> {
        let text = text.trim_start_matches('\u{feff}');
        Some(Self {
            name: path.file_stem()?.to_str()?.to_owned(),
            language: Language::of_path(path)?,
            text: text.to_owned(),
            header: Header::parse(text),
            path: None,
        })
    }

    /// For showing, without tabs, which would be escaped.
    pub fn lines(&self) -> Vec<String> {
        self.text.lines().map(|line| line.replace('\t', "    ")).collect()
    }

    /// The given values, and the defaults for the rest.
    pub fn bind(&self, given: &Parameters) -> Result<Parameters, LibraryError> {
        let values = self.header.with_defaults(given);
        match self.header.parameters.iter().find(|declared| !values.contains_key(&declared.name)) {
            Some(missing) => {
                Err(LibraryError::MissingValue { query: self.name.clone(), parameter: missing.name.clone() })
            }
            None => Ok(values),
        }
    }

    /// A misspelt parameter would leave the default in force, unnoticed.
    pub fn check_names(&self, given: &[(String, Parameter)]) -> Result<(), LibraryError> {
        let declared: Vec<&str> = self.header.parameters.iter().map(|declared| declared.name.as_str()).collect();
        match given.iter().find(|(name, _)| !declared.contains(&name.as_str()) && !uses_parameter(&self.text, name)) {
            Some((name, _)) => Err(LibraryError::UnknownParameter {
                query: self.name.clone(),
                parameter: name.clone(),
                known: if declared.is_empty() { "none".into() } else { declared.join(", ") },
            }),
            None => Ok(()),
        }
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Library(BTreeMap<String, SavedQuery>);

impl Library {
    pub fn built_in() -> Self {
        let queries = BUILT_IN.files().filter_map(|file| SavedQuery::new(file.path(), file.contents_utf8()?));
        Self(queries.map(|query| (query.name.clone(), query)).collect())
    }

    /// Its queries replace those of the same name. Returns the errors of the files that it left out.
    pub fn add_directory(&mut self, directory: &Path) -> Result<Vec<LibraryError>, LibraryError> {
        let unreadable = |cause| LibraryError::Unreadable { name: directory.display().to_string(), cause };
        let entries = fs::read_dir(directory).map_err(unreadable)?.map(|entry| Ok(entry?.path()));
        let mut paths = entries.collect::<io::Result<Vec<_>>>().map_err(unreadable)?;
        paths.retain(|path| Language::of_path(path).is_some() && path.is_file());
        paths.sort();
        Ok(paths.iter().filter_map(|path| self.add_file(path).err()).collect())
    }

    pub fn add_file(&mut self, path: &Path) -> Result<(), LibraryError> {
        if let Some(query) = SavedQuery::new(path, &read_file(path)?) {
            self.0.insert(query.name.clone(), SavedQuery { path: Some(path.into()), ..query });
        }
        Ok(())
    }

    pub fn get(&self, name: &str) -> Result<&SavedQuery, LibraryError> {
        self.0.get(name).ok_or_else(|| LibraryError::Unknown {
            name: name.into(),
            suggestion: suggestion(name, self.0.keys().map(String::as_str)),
        })
    }

    /// In the order of their names.
    pub fn iter(&self) -> impl Iterator<Item = &SavedQuery> {
        self.0.values()
    }
}

pub(crate) fn uses_parameter(query: &str, name: &str) -> bool {
    let mut after_name = query.split('$').skip(1).filter_map(|rest| rest.strip_prefix(name));
    after_name.any(|rest| !rest.starts_with(|next: char| next.is_alphanumeric() || next == '_'))
}

pub(crate) fn read_file(path: &Path) -> Result<String, LibraryError> {
    crate::files::protect(path);
    read_script(File::open(path), &path.to_string_lossy())
}

pub(crate) fn read_script(source: io::Result<impl Read>, name: &str) -> Result<String, LibraryError> {
    source.and_then(script_text).map_err(|cause| LibraryError::Unreadable { name: name.into(), cause })
}

fn script_text(source: impl Read) -> io::Result<String> {
    let mut bytes = Vec::new();
    source.take(script_size::MAX_BYTES as u64 + 1).read_to_end(&mut bytes)?;
    script_size::check(&bytes).map_err(io::Error::other)?;
    // A comment would not end at a bare carriage return.
    let text = io::read_to_string(&bytes[..])?.replace("\r\n", "\n").replace('\r', "\n");
    Header::parse(&text).check_defaults().map_err(io::Error::other)?;
    Ok(text)
}
