//! Makes the model's classes, and binds each kind of row to one of them.

use foldhash::HashMap;

use super::sizes::instance_size;
use super::source::Binding;
use super::transcript::{ClassRecord, Kind, KindNotes, Notes};
use crate::error::{Result, SnapshotError};
use crate::heap::{Address, CLASS_CLASS, Class, ClassId, Layout, class_depths};

#[derive(Default)]
struct Classes {
    list: Vec<Class>,
    by_address: HashMap<u64, ClassId>,
    by_name: HashMap<String, Vec<ClassId>>,
}

pub(super) fn assemble(notes: &Notes, layout: &Layout) -> Result<(Vec<Class>, Vec<Binding>)> {
    let mut classes = Classes::default();
    let records: Vec<&ClassRecord> = notes.classes.iter().filter(|record| classes.add_record(record, layout)).collect();
    let class_class = classes.named(CLASS_CLASS);
    let class_size = classes.list[class_class.index()].instance_size.unwrap_or(instance_size(0, layout));
    for (class, record) in classes.list.iter_mut().zip(&records) {
        class.super_class = record.super_class.and_then(|parent| classes.by_address.get(&parent.get()).copied());
        class.object_size = record.object_size.or(Some(class_size));
    }
    if let Err(class) = class_depths(&classes.list) {
        let record = records[class.index()];
        return Err(SnapshotError::damaged(format!("the superclasses of {} form a cycle", record.name), record.offset));
    }
    let bindings = notes.kinds.iter().map(|kind| classes.bind(kind, layout)).collect();
    Ok((classes.list, bindings))
}

impl Classes {
    fn add(&mut self, address: Option<Address>, name: String) -> ClassId {
        let id = ClassId(self.list.len() as u32);
        self.by_address.extend(address.map(|address| (address.get(), id)));
        self.by_name.entry(name.clone()).or_default().push(id);
        self.list.push(Class::named(address, name));
        id
    }

    /// Returns false for a repeated record.
    fn add_record(&mut self, record: &ClassRecord, layout: &Layout) -> bool {
        if self.by_address.contains_key(&record.address.get()) {
            return false;
        }
        let id = self.add(Some(record.address), record.name.clone());
        let class = &mut self.list[id.index()];
        class.constants.clone_from(&record.references);
        // An array class states garbage.
        class.instance_size =
            record.instance_size.filter(|_| class.element.is_none()).map(|size| instance_size(size.into(), layout));
        true
    }

    fn named(&mut self, name: &str) -> ClassId {
        self.by_name.get(name).map(|classes| classes[0]).unwrap_or_else(|| self.add(None, name.into()))
    }

    fn at(&mut self, address: u64) -> ClassId {
        self.by_address
            .get(&address)
            .copied()
            .unwrap_or_else(|| self.add(Address::new(address), format!("<unknown class {address:#x}>")))
    }

    /// Of several with one name, it is the one that refers to its elements' class, or has their loader.
    fn array_of(&mut self, element: ClassId) -> ClassId {
        let element = &self.list[element.index()];
        let name = format!("{}[]", element.name);
        let kinship = |&&array: &&ClassId| {
            let references = &self.list[array.index()].constants;
            (
                element.address.is_some_and(|address| references.contains(&address)),
                references.first() == element.constants.first(),
            )
        };
        let closest = self.by_name.get(&name).and_then(|arrays| arrays.iter().rev().max_by_key(kinship)).copied();
        closest.unwrap_or_else(|| self.add(None, name))
    }

    fn bind(&mut self, kind: &KindNotes, layout: &Layout) -> Binding {
        let id = match &kind.kind {
            Kind::InstanceOf(address) => self.at(*address),
            Kind::PrimitiveArray(element) => self.named(&format!("{}[]", element.name())),
            Kind::Named(name) => self.named(name),
            Kind::ArrayOf(element) => {
                let element = self.at(*element);
                self.array_of(element)
            }
        };
        let class = &mut self.list[id.index()];
        if class.element.is_none() {
            class.instance_size = class.instance_size.or(kind.min_extent.filter(|&size| size <= u32::MAX.into()));
            class.seen_references = Some(kind.max_references);
        }
        Binding {
            class: id,
            element: class.element,
            instance_size: class.instance_size.unwrap_or(instance_size(0, layout)),
        }
    }
}
