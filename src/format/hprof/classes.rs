//! Joins class records, names and tallies into the model's classes.

use foldhash::HashMap;

use super::allowance::Allowance;
use super::objects::ClassKey;
use super::outline::Outline;
use super::records::ClassRecord;
use super::survey::Survey;
use super::tally::Tally;
use super::{android, native};
use crate::error::{Result, SnapshotError};
use crate::heap::{
    Address, CLASS_CLASS, Class, ClassId, Field, FieldSlot, Locator, Region, Static, ValueType, class_depths,
    number_repeated_names,
};

/// What wrote a dump. Each lays objects out in its own way.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum Runtime {
    #[default]
    HotSpot,
    Android,
    NativeImage,
}

#[derive(Default)]
pub(super) struct Classes {
    pub runtime: Runtime,
    pub list: Vec<Class>,
    /// For each class, if it has instances.
    pub tallies: Vec<Option<Tally>>,
    /// Superclasses come before their subclasses.
    pub top_down: Vec<ClassId>,
    by_id: HashMap<u64, ClassId>,
}

impl Classes {
    /// Leaves sizes to `sizes`; until then, `object_size` is 0 for each class that has a record.
    pub fn assemble(
        outline: &Outline,
        allowance: &Allowance,
        survey: &mut Survey,
        regions: &[Region],
        warnings: &mut Vec<String>,
    ) -> Result<Self> {
        let mut classes = Self::default();
        let mut records = std::mem::take(&mut survey.classes);
        records.retain(|record| classes.add_record(record, outline, allowance));
        for (index, record) in records.iter().enumerate() {
            classes.list[index].region = Region::name_at(regions, Locator(record.offset as u64)).map(str::to_owned);
            classes.list[index].super_class =
                record.super_class.map(|parent| classes.with_id(parent.get(), outline, allowance));
        }
        allowance.check()?;
        for tally in std::mem::take(&mut survey.tallies).finish() {
            classes.add_tally(tally, outline, allowance)?;
        }
        let unnamed = records.iter().filter(|record| outline.class_name(record.address.get()).is_none()).count();
        if unnamed > 0 {
            warnings.push(format!("the dump lacks the names of {unnamed} classes"));
        }
        if !classes.list.iter().any(|class| class.name == CLASS_CLASS) {
            classes.add(Class { name: CLASS_CLASS.into(), ..Class::default() });
        }
        if outline.has_android_version || (outline.id_size == 4 && android::is_android(&classes.list)) {
            classes.runtime = Runtime::Android;
        } else if native::is_native_image(&records, &survey.addresses) {
            classes.runtime = Runtime::NativeImage;
        }
        classes.sort_top_down(&records)?;
        classes.charge_inherited_fields(allowance)?;
        let unreadable = classes.place_fields(outline);
        if unreadable > 0 {
            warnings.push(format!(
                "{unreadable} objects may have unreadable fields: their class is missing or does not match them"
            ));
        }
        Ok(classes)
    }

    fn add(&mut self, class: Class) -> ClassId {
        let id = ClassId(self.list.len() as u32);
        self.list.push(class);
        self.tallies.push(None);
        id
    }

    /// Returns false for a repeated record.
    fn add_record(&mut self, record: &ClassRecord, outline: &Outline, allowance: &Allowance) -> bool {
        if self.by_id.contains_key(&record.address.get()) {
            return false;
        }
        let name = |id: u64| allowance.name(|| outline.name(id)).unwrap_or_else(|| format!("<unnamed {id:#x}>"));
        let id = self.with_id(record.address.get(), outline, allowance);
        let class = &mut self.list[id.index()];
        class.loader = record.loader;
        class.signers = record.signers;
        class.protection_domain = record.protection_domain;
        class.object_size = Some(0);
        class.stated_size = Some(record.instance_size);
        class.constants.clone_from(&record.constants);
        class.statics = record.statics.iter().map(|&(id, value)| Static { name: name(id), value }).collect();
        class.fields =
            record.fields.iter().map(|&(id, value_type)| Field { name: name(id), value_type, offset: 0 }).collect();
        true
    }

    /// The class with this id, which is added if it is new.
    fn with_id(&mut self, id: u64, outline: &Outline, allowance: &Allowance) -> ClassId {
        if let Some(&class) = self.by_id.get(&id) {
            return class;
        }
        let name = allowance.name(|| outline.class_name(id)).unwrap_or_else(|| format!("<unknown class {id:#x}>"));
        let class = self.add(Class::named(Address::new(id), name));
        self.by_id.insert(id, class);
        class
    }

    fn add_tally(&mut self, mut tally: Tally, outline: &Outline, allowance: &Allowance) -> Result<()> {
        let (id, element) = match tally.key {
            ClassKey::Instance(id) => (self.with_id(id, outline, allowance), None),
            ClassKey::ObjectArray(id) => (self.with_id(id, outline, allowance), Some(ValueType::Object)),
            ClassKey::PrimitiveArray(element) => (self.primitive_array(element), Some(element)),
        };
        allowance.check()?;
        let class = &mut self.list[id.index()];
        // Only a name tells an array class, and a killed JVM may not have written all names.
        let is_unnamed = class.address.is_some_and(|address| outline.class_name(address.get()).is_none());
        if is_unnamed && element.is_some() && class.instances.count == 0 {
            class.name += "[]";
            class.element = element;
        }
        if class.element != element {
            return Err(SnapshotError::damaged(
                format!("an object is not of the kind of its class, {}", class.name),
                tally.offset,
            ));
        }
        class.instances.count = tally.count;
        class.chunks = std::mem::take(&mut tally.chunks);
        self.tallies[id.index()] = Some(tally);
        Ok(())
    }

    fn primitive_array(&mut self, element: ValueType) -> ClassId {
        let find = |test: &dyn Fn(&Class) -> bool| self.list.iter().position(test).map(|at| ClassId(at as u32));
        let super_class = find(&|class| class.name == "java.lang.Object");
        find(&|class| class.element == Some(element))
            .unwrap_or_else(|| self.add(Class { super_class, ..Class::named(None, format!("{}[]", element.name())) }))
    }

    fn sort_top_down(&mut self, records: &[ClassRecord]) -> Result<()> {
        let depths = class_depths(&self.list).map_err(|class| {
            let what = format!("the superclasses of {} form a cycle", self.list[class.index()].name);
            SnapshotError::damaged(what, records.get(class.index()).map_or(0, |record| record.offset))
        })?;
        self.top_down = (0..self.list.len() as u32).map(ClassId).collect();
        self.top_down.sort_by_key(|class| depths[class.index()]);
        Ok(())
    }

    /// Each class gets a table of all its fields, once a query reads them.
    fn charge_inherited_fields(&self, allowance: &Allowance) -> Result<()> {
        let mut counts = vec![0; self.list.len()];
        for &id in &self.top_down {
            let class = &self.list[id.index()];
            counts[id.index()] = class.fields.len() + class.super_class.map_or(0, |parent| counts[parent.index()]);
        }
        allowance.spend(counts.iter().sum::<usize>() * size_of::<FieldSlot>());
        allowance.check()
    }

    /// Gives fields their offsets, Java's order and distinct names. Returns how many objects do not match their class.
    fn place_fields(&mut self, outline: &Outline) -> u64 {
        let is_reversed = self.runtime != Runtime::Android && self.has_reversed_fields();
        let mut lengths = vec![0u32; self.list.len()];
        let mut unreadable = 0;
        for &id in &self.top_down {
            let class = &mut self.list[id.index()];
            let mut length = class.super_class.map_or(0, |parent| lengths[parent.index()]);
            for field in class.fields.iter_mut().rev() {
                length += field.value_type.width(outline.id_size) as u32;
                field.offset = length;
            }
            lengths[id.index()] = length;
            if is_reversed {
                class.fields.reverse();
            }
            number_repeated_names(class.fields.iter_mut().map(|field| &mut field.name));
            let statics = class.statics.iter_mut().filter(|field| !field.is_internal());
            number_repeated_names(statics.map(|field| &mut field.name));
            let tally = self.tallies[id.index()].as_ref().filter(|_| class.element.is_none());
            unreadable += tally
                .filter(|tally| tally.length_sum != tally.count * u64::from(length))
                .map_or(0, |tally| tally.count);
        }
        unreadable
    }

    /// Many JVMs list a class's fields last first. Every `String` declares `value` before `hash`.
    fn has_reversed_fields(&self) -> bool {
        self.list.iter().find(|class| class.name == crate::heap::STRING_CLASS).is_some_and(|string| {
            let position = |name: &str| string.fields.iter().position(|field| field.name == name);
            position("hash").is_some() && position("hash") < position("value")
        })
    }
}
