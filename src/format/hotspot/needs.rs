//! The entries of HotSpot's tables that the reader relies on.
//!
//! A null pointer and an entry that is gone both read as `None`, so a JDK that renames one could pass for a JVM with
//! no loaders or no roots. They are all checked before anything is read.

use super::collector::{Collector, ZgcKind};
use super::renames::OBJECT_CLASS;
use super::vm::Vm;
use crate::error::{Result, SnapshotError};

/// The first JDK that has them, and the entries. Where `|` parts several, any one will do.
type Needs = &'static [(u32, &'static str)];

const HEAP: Needs = &[
    (
        8,
        "UseCompressedOops ObjectAlignmentInBytes markWord::hash_mask_in_place|markOopDesc::hash_mask_in_place
        CompressedOops::_base CompressedOops::_shift CompressedKlassPointers::_base CompressedKlassPointers::_shift
        Universe::_collectedHeap CollectedHeap::_is_stw_gc_active
        Thread::_tlab ThreadLocalAllocBuffer::_top ThreadLocalAllocBuffer::_end
        CollectedHeap::_lab_alignment_reserve|ThreadLocalAllocBuffer::_reserve_for_allocation_prefetch
        ClassLoaderDataGraph::_head ClassLoaderData::_next ClassLoaderData::_class_loader
        Klass::_name Klass::_super Klass::_subklass Klass::_next_sibling Klass::_layout_helper Klass::_java_mirror
        Klass::_class_loader_data ArrayKlass::_higher_dimension ObjArrayKlass::_bottom_klass
        InstanceKlass::_array_klasses InstanceKlass::_constants InstanceKlass::_init_state InstanceKlass::allocated
        InstanceKlass::_methods InstanceKlass::_transitive_interfaces java_lang_Class::_oop_size_offset
        InstanceKlass::_fieldinfo_stream|InstanceKlass::_java_fields_count
        Array<int>::_length Array<u1>::_data Array<Klass*>::_data Symbol::_length Symbol::_body Symbol::_vm_symbols[0]
        ConstantPool ConstantPool::_cache ConstantPoolCache::_resolved_references|ConstantPool::_resolved_references
        Method::_constMethod Method::_access_flags
        ConstMethod::_constants ConstMethod::_name_index ConstMethod::_signature_index
        ThreadsSMRSupport::_java_thread_list|Threads::_thread_list ThreadShadow::_pending_exception
        JavaThread::_threadObj JavaThread::_thread_state _thread_in_Java JavaThread::_stack_base JavaThread::_stack_size
        JavaThread::_anchor JavaFrameAnchor::_last_Java_sp JavaThread::_active_handles JNIHandles::_global_handles
        JNIHandleBlock::_handles JNIHandleBlock::_next JNIHandleBlock::_top JNIHandleBlock::block_size_in_oops",
    ),
    (11, "ClassLoaderData::_klasses Klass::_next_link OopStorage"),
    (17, "ThreadsList::_threads ThreadsList::_length"),
    (
        21,
        "JavaThread::_vthread JavaThread::_scopedValueCache
        FieldInfo::FieldFlags::_ff_injected FieldInfo::FieldFlags::_ff_initialized
        FieldInfo::FieldFlags::_ff_generic FieldInfo::FieldFlags::_ff_contended",
    ),
    (24, "UseCompactObjectHeaders markWord::klass_shift"),
];

const G1: Needs = &[(
    8,
    "G1CollectedHeap::_hrm G1HeapRegionManager::_regions G1HeapRegionTable::_base G1HeapRegionTable::_length
    G1HeapRegion::_bottom G1HeapRegion::_top",
)];

const PARALLEL: Needs = &[(
    8,
    "ParallelScavengeHeap::_young_gen ParallelScavengeHeap::_old_gen PSOldGen::_object_space PSYoungGen::_eden_space
    PSYoungGen::_from_space PSYoungGen::_to_space MutableSpace::_bottom MutableSpace::_top",
)];

const SERIAL: Needs = &[(
    8,
    "SerialHeap::_young_gen|GenCollectedHeap::_gens SerialHeap::_old_gen|GenCollectedHeap::_gens
    TenuredGeneration::_the_space DefNewGeneration::_eden_space DefNewGeneration::_from_space
    DefNewGeneration::_to_space ContiguousSpace::_bottom ContiguousSpace::_top",
)];

const SHENANDOAH: Needs = &[(
    17,
    "ShenandoahHeap::_regions ShenandoahHeap::_num_regions ShenandoahHeapRegion::_state ShenandoahHeapRegion::_bottom
    ShenandoahHeapRegion::_top ShenandoahHeapRegion::_regular ShenandoahHeapRegion::_pinned ShenandoahHeapRegion::_cset
    ShenandoahHeapRegion::_pinned_cset ShenandoahHeapRegion::_humongous_start ShenandoahHeapRegion::_humongous_cont
    ShenandoahHeapRegion::_pinned_humongous_start",
)];

const ZGC: Needs = &[(
    17,
    "ZGlobalsForVMStructs::_instance_p ZGlobalsForVMStructs::_ZAddressOffsetMask ZGranuleSizeShift
    ZGlobalsForVMStructs::_ZPointerLoadGoodMask|ZGlobalsForVMStructs::_ZAddressWeakBadMask
    ZCollectedHeap::_heap ZHeap ZHeap::_page_allocator ZHeap::_page_table ZPageTable::_map ZPage::_top
    ZGranuleMapForPageTable::_map ZForwardingTable::_map ZGranuleMapForForwarding::_map ZVirtualMemory::_start
    ZForwarding ZForwarding::_virtual ZForwarding::_object_alignment_shift ZForwarding::_ref_count ZForwarding::_entries
    ZAttachedArrayForForwarding::_length",
)];

/// Without one of these, objects and roots are still right.
const FRAMES: Needs = &[
    (
        8,
        "JavaFrameAnchor::_last_Java_pc JavaFrameAnchor::_last_Java_fp JavaCallWrapper::_anchor
        StubRoutines::_call_stub_return_address frame::entry_frame_call_wrapper_offset
        AbstractInterpreter::_code StubQueue::_stub_buffer StubQueue::_buffer_limit CodeCache::_heaps|CodeCache::_heap
        CodeHeap::_memory CodeHeap::_segmap CodeHeap::_log2_segment_size VirtualSpace::_low VirtualSpace::_high HeapBlock
        CodeBlob::_name CodeBlob::_frame_size CodeBlob::_code_offset|CodeBlob::_code_begin
        nmethod::_method nmethod::_stub_offset nmethod::_orig_pc_offset nmethod::_scopes_pcs_offset
        nmethod::_scopes_data_offset|CompiledMethod::_scopes_data_begin CodeBlob::_mutable_data|nmethod::_metadata_offset
        nmethod::_immutable_data|nmethod::_dependencies_offset PcDesc PcDesc::_pc_offset PcDesc::_scope_decode_offset
        ConstMethod ConstMethod::_code_size ConstMethod::_max_locals ConstMethod::_size_of_parameters
        ConstMethod::_flags ConstMethod::_constMethod_size ConstantPool::_pool_holder
        ConstMethodFlags::_misc_has_linenumber_table|ConstMethod::_has_linenumber_table
        ConstantPool::_source_file_name_index|InstanceKlass::_source_file_name_index",
    ),
    (11, "GrowableArrayBase::_len GrowableArray<int>::_data"),
    (25, "CodeBlob::_relocation_size"),
];

/// Fails, and names the entries, if the heap cannot be read without guessing.
pub(super) fn check(vm: &Vm, collector: Collector) -> Result<()> {
    let of_collector = match collector {
        Collector::G1 => lacking(vm, G1),
        Collector::Parallel => lacking(vm, PARALLEL),
        Collector::Serial => lacking(vm, SERIAL),
        Collector::Shenandoah => lacking(vm, SHENANDOAH),
        Collector::Zgc(kind) => lacking_as(vm, ZGC, kind),
    };
    match in_words(vm, &[lacking(vm, HEAP), lacking(vm, &[(8, OBJECT_CLASS)]), of_collector].concat()) {
        None => Ok(()),
        Some(lack) => Err(SnapshotError::unsupported(format!(
            "{lack}, so its memory cannot be read; take a heap dump with `jcmd PID GC.heap_dump FILE`"
        ))),
    }
}

/// Says what the tables lack of that which stacks are read by, if anything.
pub(super) fn lack_for_frames(vm: &Vm) -> Option<String> {
    in_words(vm, &lacking(vm, FRAMES))
}

fn lacking(vm: &Vm, needs: &[(u32, &str)]) -> Vec<String> {
    lacking_as(vm, needs, ZgcKind::Generational)
}

fn lacking_as(vm: &Vm, needs: &[(u32, &str)], naming: ZgcKind) -> Vec<String> {
    let entries = needs.iter().filter(|(since, _)| *since <= vm.release).flat_map(|(_, all)| all.split_whitespace());
    let lacking = entries.map(|entry| naming.name(entry)).filter(|entry| !entry.split('|').any(|name| vm.lists(name)));
    lacking.map(|entry| entry.replace('|', " or ")).collect()
}

fn in_words(vm: &Vm, lacking: &[String]) -> Option<String> {
    const MAX_NAMED: usize = 8;
    let more = if lacking.len() > MAX_NAMED { " and more" } else { "" };
    let named = lacking[..lacking.len().min(MAX_NAMED)].join(", ");
    (!lacking.is_empty()).then(|| format!("the tables that this JVM (JDK {}) exports lack {named}{more}", vm.release))
}
