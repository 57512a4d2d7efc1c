//! The names that HotSpot's fields had in earlier JDKs, so that all other code can use one name.

/// The name in use here, then the others, in the order to try them.
pub(super) const RENAMES: &[(&str, &[&str])] = &[
    ("CollectedHeap::_is_stw_gc_active", &["CollectedHeap::_is_gc_active"]),
    (
        "CompressedKlassPointers::_base",
        &["CompressedKlassPointers::_narrow_klass._base", "Universe::_narrow_klass._base"],
    ),
    (
        "CompressedKlassPointers::_shift",
        &["CompressedKlassPointers::_narrow_klass._shift", "Universe::_narrow_klass._shift"],
    ),
    ("CompressedOops::_base", &["CompressedOops::_narrow_oop._base", "Universe::_narrow_oop._base"]),
    ("CompressedOops::_shift", &["CompressedOops::_narrow_oop._shift", "Universe::_narrow_oop._shift"]),
    ("ConstMethod::_flags", &["ConstMethod::_flags._flags"]),
    ("ContiguousSpace::_bottom", &["Space::_bottom"]),
    ("G1HeapRegion::_bottom", &["HeapRegion::_bottom", "Space::_bottom"]),
    ("G1HeapRegion::_top", &["HeapRegion::_top", "G1ContiguousSpace::_top", "G1OffsetTableContigSpace::_top"]),
    ("G1HeapRegionManager::_regions", &["HeapRegionManager::_regions"]),
    ("GrowableArrayBase::_len", &["GenericGrowableArray::_len"]),
    ("JavaThread::_active_handles", &["Thread::_active_handles"]),
    ("JVMFlag::_addr", &["Flag::_addr"]),
    ("JVMFlag::_name", &["Flag::_name"]),
    ("JVMFlag::flags", &["Flag::flags"]),
    ("JVMFlag::numFlags", &["Flag::numFlags"]),
    ("Klass::_class_loader_data", &["InstanceKlass::_class_loader_data"]),
    ("MutableSpace::_bottom", &["ImmutableSpace::_bottom"]),
    ("nmethod::_method", &["CompiledMethod::_method"]),
    ("SerialHeap::_old_gen", &["GenCollectedHeap::_old_gen"]),
    ("SerialHeap::_young_gen", &["GenCollectedHeap::_young_gen"]),
    ("Symbol::_vm_symbols[0]", &["vmSymbols::_symbols[0]"]),
    ("TenuredGeneration::_the_space", &["OneContigSpaceCardGeneration::_the_space"]),
    (
        "ThreadLocalAllocBuffer::_reserve_for_allocation_prefetch",
        &["Abstract_VM_Version::_reserve_for_allocation_prefetch"],
    ),
    (
        OBJECT_CLASS,
        &[
            "vmClasses::_klasses[static_cast<int>(vmClassID::Object_klass_knum)]",
            "SystemDictionary::_well_known_klasses[SystemDictionary::Object_klass_knum]",
        ],
    ),
];

pub(super) const OBJECT_CLASS: &str = "vmClasses::Object_klass";
