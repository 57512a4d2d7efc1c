//! The tables, one a file.

mod array_elements;
mod arrays;
mod class_fields;
pub(crate) mod class_instances;
pub(crate) mod class_totals;
mod classes;
mod collection_elements;
mod collections;
mod fields;
mod findings;
mod gc_roots;
mod holders;
pub(crate) mod instances;
mod lock_waits;
mod map_entries;
mod methods;
mod objects;
mod refs;
mod snapshot_info;
mod stack_frames;
mod static_fields;
mod strings;
mod structures;
mod threads;
mod value_columns;

use super::Snapshots;
use super::container::Container;
use super::scan::{HeapTable, Role};
use crate::heap::ValueType;

/// A table that every snapshot has.
pub(crate) struct FixedTable {
    pub name: &'static str,
    pub description: &'static str,
    open: fn(&str, &Snapshots) -> HeapTable,
}

impl FixedTable {
    pub fn named(name: &str) -> Option<&'static Self> {
        FIXED_TABLES.iter().find(|table| table.name == name)
    }

    pub fn open(&self, snapshots: &Snapshots) -> HeapTable {
        (self.open)(self.name, snapshots)
    }
}

macro_rules! fixed {
    ($name:literal, arrays of $element:ident, $description:literal) => {
        fixed!($name, arrays::Arrays(ValueType::$element), Role::Arrays(ValueType::$element), $description)
    };
    ($name:literal, $table:expr, $description:literal) => {
        fixed!($name, $table, Role::Other, $description)
    };
    ($name:literal, $table:expr, $role:expr, $description:literal) => {
        FixedTable {
            name: $name,
            description: $description,
            open: |name, snapshots| HeapTable::new(name, $table, snapshots).with_role($role),
        }
    };
}

pub(crate) const FIXED_TABLES: &[FixedTable] = &[
    fixed!("snapshot_info", snapshot_info::SnapshotInfo, "One row about the snapshot and its JVM."),
    fixed!("objects", objects::Objects, Role::AllObjects, "Every instance, array and class object."),
    fixed!("classes", classes::Classes, "Every class, with the totals of its instances."),
    fixed!("class_fields", class_fields::ClassFields, "The fields that each class declares."),
    fixed!("boolean_arrays", arrays of Boolean, "Every `boolean[]`."),
    fixed!("char_arrays", arrays of Char, "Every `char[]`."),
    fixed!("byte_arrays", arrays of Byte, "Every `byte[]`."),
    fixed!("short_arrays", arrays of Short, "Every `short[]`."),
    fixed!("int_arrays", arrays of Int, "Every `int[]`."),
    fixed!("long_arrays", arrays of Long, "Every `long[]`."),
    fixed!("float_arrays", arrays of Float, "Every `float[]`."),
    fixed!("double_arrays", arrays of Double, "Every `double[]`."),
    fixed!("object_arrays", arrays of Object, "Every array of references."),
    fixed!("fields", fields::Fields, "Each field of each instance."),
    fixed!("static_fields", static_fields::StaticFields, "Each static field of each class."),
    fixed!(
        "array_elements",
        array_elements::ArrayElements,
        Role::Content(Container::Array),
        "Each element of each array."
    ),
    fixed!("strings", strings::Strings, "Every string, with its text."),
    fixed!("gc_roots", gc_roots::GcRoots, "What keeps objects alive from outside the heap."),
    fixed!("threads", threads::Threads, "Live threads, virtual ones too."),
    fixed!("stack_frames", stack_frames::StackFrames, "The stack of each thread."),
    fixed!(
        "lock_waits",
        lock_waits::LockWaits,
        "The threads that wait for a monitor, or for a lock that has an owner."
    ),
    fixed!("methods", methods::Methods, "The methods of each class, in cores and processes."),
    fixed!("refs", refs::Refs, "Every reference from one object to another."),
    fixed!("collections", collections::Collections, "Every list, set, map and queue of a known class."),
    fixed!("map_entries", map_entries::MapEntries, Role::Content(Container::Map), "Each entry of each map."),
    fixed!(
        "collection_elements",
        collection_elements::CollectionElements,
        Role::Content(Container::Sequence),
        "Each element of each list, set and queue."
    ),
    fixed!("holders", holders::Holders, "The live heap, shared out among the fields that hold at least 0.1% of it."),
    fixed!("findings", findings::Findings, "What leaks, or may: one row for each cause."),
    fixed!("structures", structures::Structures, "The collections, arrays and chains that keep much, by their fields."),
];
