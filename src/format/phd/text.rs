//! The classic text heap dump, which ends with totals that it is checked against.

use foldhash::HashMap;

use super::transcript::{ClassRecord, Kind, Row, Transcriber};
use crate::error::{Result, SnapshotError};
use crate::heap::{Address, UNKNOWN_LENGTH, ValueType, modified_utf8, source_name};

/// More than any array can take.
const MAX_SIZE: u64 = 1 << 36;

/// `0xADDRESS [size] OBJ name`, or `CLS` for a class.
struct Heading<'a> {
    address: Address,
    size: u64,
    is_class: bool,
    name: &'a [u8],
    offset: usize,
}

/// In the order of the dump's breakdown.
enum Category {
    Class,
    Instance,
    ObjectArray,
    PrimitiveArray,
}

#[derive(Default)]
struct Counts {
    /// By category.
    records: [u64; 4],
    references: u64,
}

pub(super) fn transcribe(bytes: &[u8], out: &mut Transcriber) -> Result<()> {
    let mut reader = Reader { out, kinds: HashMap::default(), counts: Counts::default(), references: Vec::new() };
    reader.out.notes.id_size = 8;
    let (mut heading, mut offset) = (None, 0);
    for raw_line in bytes.split_inclusive(|&byte| byte == b'\n') {
        let (line, start) = (raw_line.trim_ascii(), offset);
        offset += raw_line.len();
        let malformed = || SnapshotError::damaged("a line is neither a record nor a list of references", start);
        if line.starts_with(b"//") {
            reader.finish_record(heading.take())?;
            reader.check_totals(line, start)?;
        } else if !raw_line.ends_with(b"\n") {
            // A last line that is cut off could hold half an address.
            break;
        } else if raw_line.first().is_some_and(u8::is_ascii_whitespace) {
            for word in line.split(u8::is_ascii_whitespace).filter(|word| !word.is_empty()) {
                reader.references.extend(Address::new(hex(word).ok_or_else(malformed)?));
            }
        } else {
            reader.finish_record(heading.replace(Heading::parse(line, start).ok_or_else(malformed)?))?;
            reader.out.notes.id_size = if line.get("0x".len() + 8) == Some(&b' ') { 4 } else { 8 };
        }
    }
    reader.finish_record(heading)
}

fn hex(word: &[u8]) -> Option<u64> {
    u64::from_str_radix(str::from_utf8(word).ok()?.strip_prefix("0x")?, 16).ok()
}

impl<'a> Heading<'a> {
    fn parse(line: &'a [u8], offset: usize) -> Option<Self> {
        let mut words = line.splitn(4, |&byte| byte == b' ');
        let address = Address::new(hex(words.next()?)?)?;
        let size = str::from_utf8(words.next()?).ok()?.strip_prefix('[')?.strip_suffix(']')?.parse().ok()?;
        let is_class = match words.next()? {
            b"CLS" => true,
            b"OBJ" => false,
            _ => return None,
        };
        (size <= MAX_SIZE).then_some(Self { address, size, is_class, name: words.next()?, offset })
    }
}

struct Reader<'a, 'b> {
    out: &'a mut Transcriber<'b>,
    kinds: HashMap<&'a [u8], u32>,
    counts: Counts,
    references: Vec<Address>,
}

impl<'a> Reader<'a, '_> {
    fn finish_record(&mut self, heading: Option<Heading<'a>>) -> Result<()> {
        let Some(Heading { address, size, is_class, name, offset }) = heading else { return Ok(()) };
        let java_name = || source_name(&modified_utf8(name));
        let leaf = &name[name.iter().take_while(|&&byte| byte == b'[').count()..];
        let category = match leaf {
            _ if is_class => Category::Class,
            _ if leaf.len() == name.len() => Category::Instance,
            &[letter] if ValueType::from_descriptor(letter).is_some() => Category::PrimitiveArray,
            _ => Category::ObjectArray,
        };
        self.counts.records[category as usize] += 1;
        self.counts.references += self.references.len() as u64;
        if is_class {
            let (name, references) = (java_name(), self.references.clone());
            let class = ClassRecord {
                address,
                offset,
                name,
                super_class: None,
                instance_size: None,
                object_size: Some(size),
                references,
            };
            self.out.notes.classes.push(class);
        } else {
            let kind = match self.kinds.get(name) {
                Some(&kind) => kind,
                None => *self.kinds.entry(name).or_insert(self.out.kind_number(Kind::Named(java_name()), offset)?),
            };
            self.out.object(
                Row { address, size: Some(size), kind, length: UNKNOWN_LENGTH },
                &self.references,
                offset,
            )?;
        }
        self.references.clear();
        Ok(())
    }

    fn check_totals(&mut self, comment: &[u8], offset: usize) -> Result<()> {
        let numbers =
            comment.split(|byte| !byte.is_ascii_digit()).filter_map(|digits| str::from_utf8(digits).ok()?.parse().ok());
        let Counts { records, references } = self.counts;
        let (stated, found) = match numbers.collect::<Vec<u64>>()[..] {
            [classes, instances, arrays, primitive] if comment.starts_with(b"// Breakdown") => {
                (vec![classes, instances, arrays, primitive], records.to_vec())
            }
            [all_records, all_references, nulls] if comment.starts_with(b"// EOF") => {
                self.out.notes.is_finished = true;
                (vec![all_records, all_references.wrapping_sub(nulls)], vec![records.iter().sum(), references])
            }
            _ => return Ok(()),
        };
        if stated == found {
            return Ok(());
        }
        Err(SnapshotError::damaged(
            format!("the dump's own totals are {stated:?}, but its records come to {found:?}"),
            offset,
        ))
    }
}
