//! Recognizes dumps whose values were overwritten for secrecy, so that nobody takes the filler for the JVM's data.
//!
//! Tools differ: some blank only `byte[]` and `char[]`, some all arrays and boxes, some every primitive. They all
//! blank the text of nearly every string, while a JVM has thousands of strings of its own that can be read.

use foldhash::HashMap;
use rayon::prelude::*;

use crate::error::Result;
use crate::heap::{
    Address, ChunkId, Class, ClassId, ClassSet, Contents, Field, Model, Object, STACK_CHUNK_CLASS, STRING_CLASS,
    Source, ValueType,
};
use crate::monitor::Monitor;

const FILLERS: [u8; 3] = [0, b'?', b'*'];
/// So many bytes of a string tell whether it is blank.
const EXAMINED_BYTES: usize = 64;
const MIN_BLANK_STRINGS: usize = 16;
/// Some tools spare the names of threads. The smallest JVM has more strings than this.
const MAX_SPARED_STRINGS: usize = 1000;
/// A healthy dump shows itself within the first batch.
const BATCH_CHUNKS: usize = 8;

/// The values that tools blank together.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Group {
    Text,
    OtherArrays,
    Boxes,
    Fields,
}

impl Group {
    const ALL: [Self; 4] = [Self::Text, Self::OtherArrays, Self::Boxes, Self::Fields];

    fn of(class: &Class) -> Option<Self> {
        const BOXES: [&str; 8] = ["Boolean", "Character", "Float", "Double", "Byte", "Short", "Integer", "Long"];
        match class.element {
            Some(ValueType::Byte | ValueType::Char) => Some(Self::Text),
            Some(ValueType::Object) => None,
            Some(_) => Some(Self::OtherArrays),
            // Redaction keeps the sizes of stacks.
            None if class.name == STACK_CHUNK_CLASS => None,
            None if class.name.strip_prefix("java.lang.").is_some_and(|name| BOXES.contains(&name)) => {
                Some(Self::Boxes)
            }
            None => Some(Self::Fields),
        }
    }
}

/// Sets `contents`, and marks the classes whose values are gone. A redacted copy of ours needs no search.
pub(super) fn mark(model: &mut Model, source: &dyn Source, is_redacted: bool, monitor: &Monitor) -> Result<()> {
    let heap = Probe { model, source, monitor };
    if !is_redacted && !heap.has_blank_strings()? {
        return Ok(());
    }
    let is_blank = |&group: &Group| is_redacted || group == Group::Text || !heap.has_value_in(group);
    let blank: Vec<Group> = Group::ALL.into_iter().filter(is_blank).collect();
    monitor.check()?;
    for class in &mut model.classes {
        class.is_blanked = Group::of(class).is_some_and(|group| blank.contains(&group));
    }
    model.info.contents = if blank.contains(&Group::Fields) { Contents::Blanked } else { Contents::ArraysBlanked };
    model.warnings.extend(model.info.contents.withheld().map(str::to_owned));
    Ok(())
}

struct Probe<'a> {
    model: &'a Model,
    source: &'a dyn Source,
    monitor: &'a Monitor,
}

impl Probe<'_> {
    fn classes(&self, test: impl Fn(&Class) -> bool) -> ClassSet {
        (0..).zip(&self.model.classes).filter(|(_, class)| test(class)).map(|(id, _)| ClassId(id)).collect()
    }

    fn objects(&self, chunk: ChunkId, wanted: &ClassSet) -> Vec<Object<'_>> {
        let mut objects = Vec::new();
        self.source.scan(&self.model.chunks[chunk.0 as usize], wanted, &mut objects);
        objects
    }

    fn has_blank_strings(&self) -> Result<bool> {
        let string = self.model.classes.iter().find(|class| class.name == STRING_CLASS && class.instances.count > 0);
        let value = string.and_then(|string| string.fields.iter().find(|field| field.name == "value"));
        let Some((string, value)) = string.zip(value) else { return Ok(false) };
        let wanted = self.classes(|class| class.address == string.address || Group::of(class) == Some(Group::Text));
        let (mut blank, mut readable) = (0, 0);
        for batch in string.chunks.chunks(BATCH_CHUNKS) {
            self.monitor.check()?;
            let verdicts: Vec<bool> =
                batch.par_iter().flat_map_iter(|&chunk| self.blank_strings(chunk, &wanted, value)).collect();
            let found = verdicts.iter().filter(|&&is_blank| is_blank).count();
            (blank, readable) = (blank + found, readable + verdicts.len() - found);
            if readable > MAX_SPARED_STRINGS || blank <= readable {
                return Ok(false);
            }
        }
        Ok(blank >= MIN_BLANK_STRINGS.max(4 * readable))
    }

    /// For each string whose characters are in the same chunk, as most are, whether they are blank.
    fn blank_strings(&self, chunk: ChunkId, wanted: &ClassSet, value: &Field) -> Vec<bool> {
        let objects = self.objects(chunk, wanted);
        let arrays = objects.iter().filter(|object| object.length().is_some() && !object.data.is_empty());
        let mut arrays: HashMap<Address, &[u8]> = arrays.map(|array| (array.address, array.data)).collect();
        let strings = objects.iter().filter(|object| object.length().is_none());
        let texts = strings.filter_map(|string| {
            arrays.remove(&self.model.encoding.read_field(value.value_type, value.offset, string.data)?.address()?)
        });
        texts.map(|text| text.iter().take(EXAMINED_BYTES).all(|byte| FILLERS.contains(byte))).collect()
    }

    /// Whether any object of the group has a primitive value other than zero.
    fn has_value_in(&self, group: Group) -> bool {
        let wanted = self.classes(|class| Group::of(class) == Some(group));
        let is_set = |bytes: &[u8]| bytes.iter().any(|&byte| byte != 0);
        let has_value = |object: &Object| {
            let class = |id: ClassId| &self.model.classes[id.index()];
            let lineage = std::iter::successors(Some(class(object.class)), |child| child.super_class.map(class));
            let mut primitives =
                lineage.flat_map(|class| &class.fields).filter(|field| field.value_type != ValueType::Object);
            let bytes_of = |field: &Field| {
                let start = object.data.len().checked_sub(field.offset as usize)?;
                object.data.get(start..start + self.model.encoding.width(field.value_type))
            };
            if object.length().is_some() {
                is_set(object.data)
            } else {
                primitives.any(|field| bytes_of(field).is_some_and(is_set))
            }
        };
        (0..self.model.chunks.len() as u32)
            .into_par_iter()
            .any(|chunk| self.monitor.check().is_err() || self.objects(ChunkId(chunk), &wanted).iter().any(has_value))
    }
}
