//! The loaded classes, from the JVM's `Klass` structures and their class objects.

use foldhash::{HashMap, HashSet};

use super::fields::{self, FieldInfo};
use super::header::{Form, Headers};
use super::methods::Method;
use super::renames::OBJECT_CLASS;
use super::vm::{STATIC, Vm, unreadable};
use crate::error::Result;
use crate::heap::{
    Address, CLASS_CLASS, Class, ClassId, Field, STACK_CHUNK_CLASS, Static, Value, ValueType, class_depths,
    number_repeated_names, source_name,
};

pub(super) struct Classes {
    pub list: Vec<Class>,
    /// How many classes were found but could not be read.
    pub unreadable: usize,
}

/// A class that does not know the numbers of other classes yet.
struct Draft {
    klass: u64,
    class: Class,
    form: Form,
    fields: Vec<FieldInfo>,
}

/// Also teaches `headers` the form of each class's instances.
pub(super) fn read(vm: &Vm, headers: &mut Headers) -> Result<Classes> {
    let klasses: Vec<u64> = discover(vm).into_iter().filter(|&klass| !is_half_loaded(vm, klass)).collect();
    let drafts: Vec<Draft> = klasses.iter().filter_map(|&klass| draft(vm, headers, klass)).collect();
    let ids: HashMap<u64, ClassId> = (0..).zip(&drafts).map(|(id, draft)| (draft.klass, ClassId(id))).collect();
    drafts.iter().for_each(|draft| headers.learn(draft.klass, ids[&draft.klass], draft.form));
    let class_class =
        drafts.iter().find(|draft| draft.class.name == CLASS_CLASS).ok_or_else(|| unreadable("classes"))?;
    let held: Vec<Field> = instance_fields(&class_class.fields, |field| field.value_type == ValueType::Object);
    let complete = |mut draft: Draft| {
        link(vm, &ids, &mut draft);
        read_class_object(vm, headers, &held, &mut draft);
        draft.class.field_declarations =
            draft.fields.into_iter().filter(|field| !field.is_injected).map(|field| field.member).collect();
        draft.class
    };
    let list: Vec<Class> = drafts.into_iter().map(complete).collect();
    class_depths(&list).map_err(|_| unreadable("class hierarchy"))?;
    Ok(Classes { unreadable: klasses.len() - list.len(), list })
}

/// The nodes of the JVM's list of class loaders.
pub(super) fn loader_data(vm: &Vm) -> impl Iterator<Item = u64> {
    vm.list(vm.pointer(STATIC, "ClassLoaderDataGraph::_head"), "ClassLoaderData::_next")
}

/// Follows every link between classes. JDK 8 exports no loader's list, and a missing page cuts any one of them.
fn discover(vm: &Vm) -> Vec<u64> {
    let mut pending: Vec<u64> =
        loader_data(vm).filter_map(|data| vm.pointer(data, "ClassLoaderData::_klasses")).collect();
    pending.extend(vm.pointer(STATIC, OBJECT_CLASS));
    let mut found = HashSet::default();
    while let Some(klass) = pending.pop() {
        if found.insert(klass) {
            let links = ["Klass::_subklass", "Klass::_next_sibling", "Klass::_next_link"];
            pending.extend(links.iter().filter_map(|link| vm.pointer(klass, link)).chain(array_of(vm, klass)));
        }
    }
    let mut found: Vec<u64> = found.into_iter().collect();
    found.sort_unstable();
    found
}

fn is_array(vm: &Vm, klass: u64) -> Option<bool> {
    Some(vm.get::<i32>(klass, "Klass::_layout_helper")? < 0)
}

fn array_of(vm: &Vm, klass: u64) -> Option<u64> {
    vm.pointer(
        klass,
        if is_array(vm, klass)? { "ArrayKlass::_higher_dimension" } else { "InstanceKlass::_array_klasses" },
    )
}

/// Such a class has no instances, and a heap dump leaves it out.
fn is_half_loaded(vm: &Vm, klass: u64) -> bool {
    let state = vm.get::<u8>(klass, "InstanceKlass::_init_state").filter(|_| is_array(vm, klass) == Some(false));
    vm.get::<u64>(klass, "Klass::_java_mirror") == Some(0)
        || state.is_some_and(|state| Some(state.into()) == vm.constant("InstanceKlass::allocated"))
}

fn draft(vm: &Vm, headers: &Headers, klass: u64) -> Option<Draft> {
    let mut class = Class {
        name: source_name(&vm.symbol(vm.pointer(klass, "Klass::_name")?)?),
        address: vm.object(klass, "Klass::_java_mirror"),
        ..Class::default()
    };
    let layout_helper: i32 = vm.get(klass, "Klass::_layout_helper")?;
    if layout_helper < 0 {
        let [_, basic_type, start, _] = layout_helper.to_le_bytes();
        let element = element_type(basic_type)?;
        class.element = Some(element);
        let form = Form::Array { start, width: headers.layout.width(element) as u8 };
        return Some(Draft { klass, class, form, fields: Vec::new() });
    }
    // The lowest bit only tells the JVM how to allocate.
    let size = layout_helper as u32 & !1;
    let mut fields = fields::read(vm, klass)?;
    let declared = fields.iter_mut().filter(|field| !field.is_injected).map(|field| &mut field.member);
    let (statics, of_instances): (Vec<_>, Vec<_>) = declared.partition(|member| member.modifiers.is_static());
    number_repeated_names(of_instances.into_iter().chain(statics).map(|member| &mut member.name));
    class.instance_size = Some(size.into());
    class.fields = instance_fields(&fields, |field| !field.is_injected);
    class.methods =
        vm.pointer_array(klass, "InstanceKlass::_methods")?.map(|at| Method(at).member(vm)).collect::<Option<_>>()?;
    let form = match class.name.as_str() {
        CLASS_CLASS => Form::ClassObject { size_offset: vm.get(STATIC, "java_lang_Class::_oop_size_offset")? },
        STACK_CHUNK_CLASS => Form::StackChunk { size, words_offset: field_offset(&class, "size")? },
        _ => Form::Instance { size },
    };
    Some(Draft { klass, class, form, fields })
}

pub(super) fn field_offset(class: &Class, name: &str) -> Option<u32> {
    class.fields.iter().find(|field| field.name == name).map(|field| field.offset)
}

/// HotSpot numbers the primitive types from 4, and then the references.
fn element_type(basic_type: u8) -> Option<ValueType> {
    ValueType::PRIMITIVES.into_iter().chain([ValueType::Object]).nth(basic_type.checked_sub(4)?.into())
}

fn instance_fields(fields: &[FieldInfo], is_wanted: impl Fn(&FieldInfo) -> bool) -> Vec<Field> {
    let wanted = fields.iter().filter(|field| !field.member.modifiers.is_static() && is_wanted(field));
    wanted
        .map(|field| Field { name: field.member.name.clone(), value_type: field.value_type, offset: field.offset })
        .collect()
}

fn link(vm: &Vm, ids: &HashMap<u64, ClassId>, Draft { klass, class, .. }: &mut Draft) {
    let id = |klass: u64| ids.get(&klass).copied();
    // To the JVM, the superclass of `String[]` is `Object[]`; to Java it is `Object`.
    let parent =
        if class.element.is_some() { vm.pointer(STATIC, OBJECT_CLASS) } else { vm.pointer(*klass, "Klass::_super") };
    class.super_class = parent.and_then(id);
    if class.element.is_none() {
        let interfaces = vm.pointer_array(*klass, "InstanceKlass::_transitive_interfaces");
        class.interfaces = interfaces.into_iter().flatten().filter_map(id).collect();
    }
    let defining = match class.element {
        Some(ValueType::Object) => vm.pointer(*klass, "ObjArrayKlass::_bottom_klass"),
        _ => Some(*klass),
    };
    let loader_data = defining
        .filter(|&klass| is_array(vm, klass) == Some(false))
        .and_then(|klass| vm.pointer(klass, "Klass::_class_loader_data"));
    class.loader = loader_data.and_then(|data| vm.object(data, "ClassLoaderData::_class_loader"));
    class.constants.extend(array_of(vm, *klass).and_then(|array| vm.object(array, "Klass::_java_mirror")));
}

/// Reads the statics. The references in the class object's own fields, `held`, become internal statics.
fn read_class_object(vm: &Vm, headers: &Headers, held: &[Field], Draft { klass, class, fields, .. }: &mut Draft) {
    let object = |address: Address| {
        vm.memory.parse(address.get(), |bytes| {
            bytes.get(..headers.decode(bytes).filter(|header| header.is_class_object)?.size)
        })
    };
    let Some(data) = class.address.and_then(object) else { return };
    let read = |value_type, offset| {
        Some(match headers.encoding.read_field(value_type, offset, data)? {
            Value::Object(stored) => Value::Object(stored.and_then(|stored| vm.load(stored.get()))),
            primitive => primitive,
        })
    };
    class.object_size = Some(data.len() as u64);
    for field in fields.iter().filter(|field| field.member.modifiers.is_static()) {
        let value = read(field.value_type, field.offset);
        class.statics.extend(value.map(|value| Static { name: field.member.name.clone(), value }));
    }
    let own =
        held.iter().map(|field| (field.name.as_str(), read(field.value_type, field.offset).and_then(Value::address)));
    let constants = class.element.is_none().then(|| ("resolved_references", resolved_references(vm, *klass)));
    // The loader is an edge of every class already.
    for (name, target) in own.chain(constants).filter(|&(_, target)| target.is_some() && target != class.loader) {
        match name.trim_matches(['<', '>']) {
            "signers" => class.signers = target,
            "protection_domain" | "protectionDomain" => class.protection_domain = target,
            name => class.statics.push(Static { name: format!("<{name}>"), value: Value::Object(target) }),
        }
    }
}

/// The array of the strings, method handles and call sites that the class's code has used.
fn resolved_references(vm: &Vm, klass: u64) -> Option<Address> {
    let pool = vm.pointer(klass, "InstanceKlass::_constants")?;
    vm.object(pool, "ConstantPool::_resolved_references")
        .or_else(|| vm.object(vm.pointer(pool, "ConstantPool::_cache")?, "ConstantPoolCache::_resolved_references"))
}
