//! Makes up for the fields of `java.lang.Class` that a heap dump omits.
//!
//! Their values are in the dump, and some have classes that serve no other purpose. Where such a value names its
//! class, the class holds it again. Otherwise it becomes a root.

use foldhash::{HashMap, HashSet};
use serde::{Deserialize, Serialize};
use strum::VariantArray;

use super::{Graph, RetentionRule};
use crate::error::Result;
use crate::heap::{Address, ClassId, ClassSet, Lookup, Object, Shape};

/// A reference of a class object that is neither a static nor a constant.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, strum::IntoStaticStr, VariantArray)]
#[strum(serialize_all = "camelCase")]
pub(crate) enum ClassField {
    Signers,
    ProtectionDomain,
    ClassValueMap,
    ReflectionData,
    AnnotationData,
    AnnotationType,
    GenericInfo,
}

impl ClassField {
    /// The class that only this field's values have, and the ways that may lead from a value to its holder.
    /// Where a way meets an array, it takes the first element.
    fn clues(self) -> Option<(&'static str, &'static [&'static str])> {
        const MEMBERS: &[&str] = &[
            "declaredFields.clazz",
            "declaredMethods.clazz",
            "declaredConstructors.clazz",
            "declaredPublicFields.clazz",
            "declaredPublicMethods.clazz",
            "publicConstructors.clazz",
        ];
        Some(match self {
            // The snapshot records these two.
            Self::Signers | Self::ProtectionDomain => return None,
            // Only Java 8 has the field `type`.
            Self::ClassValueMap => ("java.lang.ClassValue$ClassValueMap", &["type"]),
            Self::ReflectionData => ("java.lang.Class$ReflectionData", MEMBERS),
            Self::AnnotationData => ("java.lang.Class$AnnotationData", &[]),
            Self::AnnotationType => ("sun.reflect.annotation.AnnotationType", &[]),
            Self::GenericInfo => ("sun.reflect.generics.repository.ClassRepository", &["factory.scope.recvr"]),
        })
    }
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub(super) struct OmittedField {
    pub field: ClassField,
    pub value: Address,
    /// The class that has the field, or `None` if the value does not tell.
    pub holder: Option<ClassId>,
}

impl Graph<'_> {
    pub(super) fn omitted_fields(&self) -> Result<Vec<OmittedField>> {
        let with_class = |field: ClassField| Some(self.instances_of(field.clues()?.0).map(move |class| (class, field)));
        let fields: HashMap<ClassId, ClassField> =
            ClassField::VARIANTS.iter().copied().filter_map(with_class).flatten().collect();
        if self.rule() == RetentionRule::Mat || fields.is_empty() || self.records_class_fields() {
            return Ok(Vec::new());
        }
        self.store().record("mirrors", || self.find_omitted(&fields))
    }

    /// The classes of this name that have instances.
    fn instances_of(&self, name: &str) -> impl Iterator<Item = ClassId> {
        self.heap().classes_named(name).iter().copied().filter(|&class| self.heap().class(class).instances.count > 0)
    }

    /// A snapshot that has the JVM's memory lists these fields among the statics.
    fn records_class_fields(&self) -> bool {
        self.heap().classes().any(|(_, class)| class.static_value("<reflectionData>").is_some())
    }

    fn find_omitted(&self, fields: &HashMap<ClassId, ClassField>) -> Result<Vec<OmittedField>> {
        const PHASE: &str = "Finding what classes hold";
        let lookup = self.lookup;
        let statics = lookup.heap().classes().flat_map(|(_, class)| &class.statics);
        let in_statics: HashSet<Address> = statics.filter_map(|field| field.value.address()).collect();
        let found = lookup.heap().par_scan(PHASE, &fields.keys().copied().collect(), |values| {
            let values = values.iter().filter(|value| !in_statics.contains(&value.address));
            let omitted = |value: &Object| {
                let field = *fields.get(&value.class)?;
                let holder = field.clues()?.1.iter().find_map(|way| class_at(&lookup, value, way));
                Some(OmittedField { field, value: value.address, holder })
            };
            values.filter_map(omitted).collect::<Vec<_>>()
        })?;
        let (softly_held, mut omitted): (Vec<_>, Vec<_>) =
            found.into_iter().flatten().partition(|found| found.field == ClassField::ReflectionData);
        let by_referent: HashMap<Address, OmittedField> =
            softly_held.into_iter().map(|found| (found.value, found)).collect();
        let soft: ClassSet = self.instances_of("java.lang.ref.SoftReference").collect();
        let references = lookup.heap().par_scan(PHASE, &soft, |references| {
            let omitted = |reference: &Object| {
                let found = by_referent.get(&lookup.heap().get(reference, "referent")?.address()?)?;
                Some(OmittedField { value: reference.address, ..*found })
            };
            references.iter().filter_map(omitted).collect::<Vec<_>>()
        })?;
        omitted.extend(references.into_iter().flatten());
        Ok(omitted)
    }
}

/// The class whose class object is at the end of these fields.
fn class_at<'a>(lookup: &Lookup<'a>, start: &Object<'a>, way: &str) -> Option<ClassId> {
    let step = |object: Object<'a>, field| match lookup.follow(&object, field)? {
        array if array.length().is_some() => lookup.object(lookup.heap().element(&array, 0)?.address()?),
        other => Some(other),
    };
    match way.split('.').try_fold(*start, step)?.shape {
        Shape::Class(class) => Some(class),
        _ => None,
    }
}
