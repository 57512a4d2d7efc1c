//! A mapping file. It can list far more classes than a snapshot has, so a class's lines are parsed again on need.

use std::fmt;
use std::ops::Range;

use foldhash::{HashMap, HashSet};
use proguard::{LineMapping, ProguardRecord};

use crate::heap::ValueType;
use crate::index::Identity;

pub(crate) struct Mapping {
    text: String,
    /// The lines of each class, by its short name.
    classes: HashMap<String, Range<usize>>,
    /// By the original names of the classes, where R8 has recorded them.
    source_files: HashMap<String, String>,
    /// The short names that fields were given.
    pub(super) field_names: HashSet<String>,
    /// R8 leaves out the fields that it did not rename.
    pub(super) lists_all_fields: bool,
    pub(super) identity: Identity,
}

#[derive(Debug, thiserror::Error)]
pub(crate) enum MappingError {
    #[error("line {0} is not one of a ProGuard or R8 mapping")]
    Line(usize),
    #[error("two classes have the short name {0}, so it is not the mapping of one build")]
    Repeated(String),
    #[error("it maps no class")]
    Empty,
    #[error("it is compressed or binary, and must be the plain text that ProGuard or R8 writes")]
    NotText,
}

pub(super) struct ClassEntry<'a> {
    pub original: &'a str,
    /// In the order of the class file.
    pub fields: Vec<FieldEntry<'a>>,
    pub methods: Vec<MethodEntry<'a>>,
}

pub(super) struct FieldEntry<'a> {
    pub type_name: &'a str,
    pub original: &'a str,
    pub short: &'a str,
}

pub(super) struct MethodEntry<'a> {
    /// For code that comes from another class.
    pub class: Option<&'a str>,
    pub original: &'a str,
    pub short: &'a str,
    pub parameters: &'a str,
    pub result: &'a str,
    pub lines: Option<LineMapping>,
}

impl Mapping {
    pub fn parse(bytes: &[u8]) -> Result<Self, MappingError> {
        let (text, ..) = encoding_rs::UTF_8.decode(bytes);
        if text.contains('\0') {
            return Err(MappingError::NotText);
        }
        let (mut starts, mut source_files, mut field_names) = (Vec::new(), HashMap::default(), HashSet::default());
        let (mut current, mut is_of_r8, mut end) = (None, false, 0);
        for (number, line) in (1..).zip(text.split_inclusive('\n')) {
            match (record(line), current) {
                (Some(ProguardRecord::Class { original, obfuscated }), _) => {
                    current = Some(original);
                    starts.push((obfuscated, end));
                }
                (Some(ProguardRecord::Field { original, obfuscated, .. }), Some(_)) if original != obfuscated => {
                    field_names.insert(obfuscated);
                }
                (Some(ProguardRecord::Field { .. } | ProguardRecord::Method { .. }), Some(_)) => {}
                (Some(ProguardRecord::R8Header(_)), Some(class)) => {
                    source_files.extend(source_file_in(line).map(|name| (class.to_owned(), name.to_owned())));
                }
                (Some(ProguardRecord::Header { key, .. }), _) => is_of_r8 |= key == "compiler",
                _ if matches!(line.trim_start().chars().next(), None | Some('#')) => {}
                _ => return Err(MappingError::Line(number)),
            }
            end += line.len();
        }
        let mut classes = HashMap::default();
        for &(short, start) in starts.iter().rev() {
            if classes.insert(short.to_owned(), start..std::mem::replace(&mut end, start)).is_some() {
                return Err(MappingError::Repeated(short.escape_debug().to_string()));
            }
        }
        if classes.is_empty() {
            return Err(MappingError::Empty);
        }
        let field_names = field_names.into_iter().map(str::to_owned).collect();
        let identity = Identity::of_content(bytes);
        Ok(Self { text: text.into_owned(), classes, source_files, field_names, lists_all_fields: !is_of_r8, identity })
    }

    pub(super) fn class(&self, short: &str) -> Option<ClassEntry<'_>> {
        let mut entry = ClassEntry { original: self.original(short)?, fields: Vec::new(), methods: Vec::new() };
        for record in self.records(short) {
            match record {
                // R8 puts the class before the name of a field that it has moved.
                ProguardRecord::Field { ty, original, obfuscated } => entry.fields.push(FieldEntry {
                    type_name: ty,
                    original: original.rsplit('.').next().unwrap_or(original),
                    short: obfuscated,
                }),
                ProguardRecord::Method { ty, original, obfuscated, arguments, original_class, line_mapping } => {
                    entry.methods.push(MethodEntry {
                        class: original_class,
                        original,
                        short: obfuscated,
                        parameters: arguments,
                        result: ty,
                        lines: line_mapping,
                    });
                }
                _ => {}
            }
        }
        Some(entry)
    }

    fn records(&self, short: &str) -> impl Iterator<Item = ProguardRecord<'_>> + use<'_> {
        self.classes.get(short).map_or("", |lines| &self.text[lines.clone()]).split('\n').filter_map(record)
    }

    fn original(&self, short: &str) -> Option<&str> {
        let ProguardRecord::Class { original, .. } = self.records(short).next()? else { return None };
        Some(original)
    }

    pub(super) fn source_file(&self, original: &str) -> Option<&str> {
        self.source_files.get(original).map(String::as_str)
    }

    /// The original name of a class, an array class, or the class of a lambda, which the JVM names after its host.
    pub(super) fn type_name(&self, name: &str) -> String {
        let element = name.trim_end_matches("[]");
        let host = element.split_once("$$Lambda").map_or(element, |(host, _)| host);
        let known = [element, host].into_iter().find_map(|short| Some((self.original(short)?, &name[short.len()..])));
        known.map_or_else(|| name.into(), |(original, rest)| format!("{original}{rest}"))
    }

    /// A descriptor of the JVM, with the original names in it.
    pub(super) fn descriptor(&self, short: &str) -> String {
        let restore = |part: &str| match part.strip_suffix(';').and_then(|part| part.split_once('L')) {
            Some((before, name)) => format!("{before}L{};", self.type_name(&name.replace('/', ".")).replace('.', "/")),
            None => part.into(),
        };
        short.split_inclusive(';').map(restore).collect()
    }
}

impl fmt::Debug for Mapping {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Mapping").field(&self.identity).finish()
    }
}

fn record(line: &str) -> Option<ProguardRecord<'_>> {
    ProguardRecord::try_parse(line.trim_end().as_bytes()).ok()
}

/// The crate parses this comment, but does not export the type that holds the result.
fn source_file_in(comment: &str) -> Option<&str> {
    let (_, after) = comment.split_once("\"fileName\"").filter(|_| comment.contains("\"sourceFile\""))?;
    after.split('"').nth(1)
}

/// The descriptor of a type that is named as in Java source.
pub(super) fn descriptor_of(type_name: &str) -> String {
    let element = type_name.trim_end_matches("[]");
    let is_named = |letter: &u8| ValueType::from_descriptor(*letter).is_some_and(|found| found.name() == element);
    let element_descriptor = match b"ZCFDBSIJ".iter().copied().find(is_named) {
        Some(letter) => char::from(letter).into(),
        None if element == "void" => "V".into(),
        None => format!("L{};", element.replace('.', "/")),
    };
    "[".repeat((type_name.len() - element.len()) / 2) + &element_descriptor
}

impl MethodEntry<'_> {
    pub fn descriptor(&self) -> String {
        let parameters = self.parameters.split(',').filter(|name| !name.is_empty());
        format!("({}){}", parameters.map(descriptor_of).collect::<String>(), descriptor_of(self.result))
    }
}
