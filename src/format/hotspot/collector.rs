//! Which collector a JVM runs, and whether its memory can be read.

use super::vm::{STATIC, Vm};
use crate::error::{Result, SnapshotError};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Collector {
    G1,
    Parallel,
    Serial,
    Shenandoah,
    Zgc(ZgcKind),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum ZgcKind {
    Generational,
    /// Up to JDK 20.
    Single,
    /// JDK 21 to 23 have both kinds, and the names of this one start with X.
    SingleRenamed,
}

impl ZgcKind {
    /// What this kind calls an entry of the JVM's tables.
    pub fn name(self, entry: &str) -> String {
        if self == Self::SingleRenamed { entry.replace('Z', "X") } else { entry.into() }
    }
}

impl Collector {
    pub fn of(vm: &Vm) -> Result<Self> {
        /// Before it, the two concurrent collectors had other ways to move objects.
        const FIRST_CONCURRENT: u32 = 17;
        let refuse = |what: &str| {
            Err(SnapshotError::unsupported(format!(
                "the JVM uses {what}, whose memory cannot be read; take a heap dump with `jcmd PID GC.heap_dump FILE`"
            )))
        };
        let named = ["ConcMarkSweep", "Epsilon", "Shenandoah", "Z", "G1", "Parallel", "Serial"];
        match named.into_iter().find(|name| vm.is_on(&format!("Use{name}GC"))) {
            Some("ConcMarkSweep") => refuse("the CMS collector"),
            Some("Epsilon") => refuse("the Epsilon collector"),
            Some("Shenandoah") if vm.release < FIRST_CONCURRENT => {
                refuse(&format!("the Shenandoah collector of JDK {}", vm.release))
            }
            Some("Z") if vm.release < FIRST_CONCURRENT => refuse(&format!("the ZGC collector of JDK {}", vm.release)),
            Some("Shenandoah") => Ok(Self::Shenandoah),
            Some("Z") if vm.release < 21 => Ok(Self::Zgc(ZgcKind::Single)),
            Some("Z") if vm.flag::<u8>("ZGenerational") == Some(0) => Ok(Self::Zgc(ZgcKind::SingleRenamed)),
            Some("Z") => Ok(Self::Zgc(ZgcKind::Generational)),
            Some("G1") => Ok(Self::G1),
            Some("Parallel") => Ok(Self::Parallel),
            Some(_) => Ok(Self::Serial),
            // JDK 8 sets no flag when it chooses Serial by itself.
            None if vm.release <= 8 => Ok(Self::Serial),
            None => refuse("an unknown collector"),
        }
    }

    /// Whether the heap has gaps and stale copies between its objects, so that it cannot be walked.
    pub fn is_concurrent(self) -> bool {
        matches!(self, Self::Shenandoah | Self::Zgc(_))
    }

    /// The address of the byte that is not 0 while objects may be half moved. ZGC moves none in its pauses.
    pub fn collecting_flag(self, vm: &Vm) -> Option<u64> {
        let heap = vm.pointer(STATIC, "Universe::_collectedHeap").filter(|_| !matches!(self, Self::Zgc(_)))?;
        vm.at(heap, "CollectedHeap::_is_stw_gc_active")
    }
}
