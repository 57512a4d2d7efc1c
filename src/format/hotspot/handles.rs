//! The objects that native code and the JVM itself hold through handles.

use super::memory::{WORD, words};
use super::vm::{STATIC, Vm};
use crate::heap::Address;

// `OopStorage` exports no field. Each block names its owner, which checks these offsets.
const STORAGE_NAME: u64 = 0;
const STORAGE_BLOCKS: u64 = 8;
const BLOCKS_COUNT: u64 = 8;
const BLOCKS_FIRST: u64 = 24;
const BLOCK_SLOTS: u64 = 64;
const BLOCK_BITMAP: u64 = BLOCK_SLOTS * WORD;
const BLOCK_OWNER: u64 = BLOCK_BITMAP + WORD;

const JNI_GLOBALS: &str = "JNIHandles::_global_handles";

pub(super) fn jni_globals(vm: &Vm) -> Option<Vec<Address>> {
    let handles = vm.pointer(STATIC, JNI_GLOBALS)?;
    if vm.size("OopStorage").is_some() {
        in_storage(vm, handles)
    } else {
        Some(in_blocks(vm, Some(handles)).into_iter().filter_map(Address::new).collect())
    }
}

/// The JNI locals of a thread's current native call, and of those that have called back into Java.
pub(super) fn jni_locals(vm: &Vm, thread: u64, calls: &[u64]) -> Vec<u64> {
    // A `JavaCallWrapper` starts with its thread, and then the handles that it has set aside.
    let calls = calls.iter().filter(|&&call| vm.memory.pointer(call) == Some(thread));
    let blocks =
        calls.map(|call| vm.memory.pointer(call + WORD)).chain([vm.pointer(thread, "JavaThread::_active_handles")]);
    blocks.flat_map(|first| in_blocks(vm, first)).collect()
}

/// What the JVM keeps for itself, such as errors made in advance and objects from a class data archive.
pub(super) fn vm_globals(vm: &Vm) -> Vec<Address> {
    let mut objects: Vec<Address> = vm.static_objects().collect();
    objects.extend(global_storage(vm).and_then(|storage| in_storage(vm, storage)).into_iter().flatten());
    objects.sort_unstable();
    objects
}

/// It is not exported, but one of libjvm's variables is a list of all storages, the exported one among them.
fn global_storage(vm: &Vm) -> Option<u64> {
    const NEIGHBOURS: u64 = 16;
    let known = vm.pointer(STATIC, JNI_GLOBALS)?;
    let mentions = vm.library.data.iter().flat_map(|range| vm.memory.within(range.clone())).flat_map(|segment| {
        let found = memchr::memmem::find_iter(&segment.bytes, &known.to_le_bytes()).collect::<Vec<_>>();
        found.into_iter().map(move |offset| segment.address + offset as u64)
    });
    let near = mentions.filter_map(|at| vm.pointers(at.checked_sub(NEIGHBOURS * WORD)?, 2 * NEIGHBOURS));
    near.flatten().find(|storage| vm.memory.text_at(storage + STORAGE_NAME) == Some("VM Global"))
}

fn in_storage(vm: &Vm, storage: u64) -> Option<Vec<Address>> {
    let memory = vm.memory;
    let blocks = memory.pointer(storage + STORAGE_BLOCKS)?;
    let mut objects = Vec::new();
    for block in vm.pointers(blocks + BLOCKS_FIRST, memory.read(blocks + BLOCKS_COUNT)?)? {
        let used: u64 =
            memory.read(block + BLOCK_BITMAP).filter(|_| memory.pointer(block + BLOCK_OWNER) == Some(storage))?;
        let slots = words(vm.bytes(block, BLOCK_SLOTS * WORD)?).enumerate();
        objects.extend(slots.filter(|(slot, _)| used >> slot & 1 == 1).filter_map(|(_, object)| vm.load(object)));
    }
    Some(objects)
}

/// A chain of `JNIHandleBlock`s. Those behind the first that is not full hold stale handles.
fn in_blocks(vm: &Vm, first: Option<u64>) -> Vec<u64> {
    let capacity = vm.constant("JNIHandleBlock::block_size_in_oops");
    let mut objects = Vec::new();
    for block in vm.list(first, "JNIHandleBlock::_next") {
        let used = vm.count(block, "JNIHandleBlock::_top").unwrap_or(0);
        let slots = vm.at(block, "JNIHandleBlock::_handles").and_then(|slots| vm.pointers(slots, used));
        objects.extend(slots.into_iter().flatten());
        if Some(used as i64) != capacity {
            break;
        }
    }
    objects
}
