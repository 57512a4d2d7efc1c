//! What a concurrent collector's load barrier does: turns a stored reference into the object's present address.

mod forwarding;
mod shenandoah;
mod watermark;
mod zgc;

use std::ops::Range;

use super::collector::Collector;
use super::vm::Vm;
use shenandoah::Shenandoah;
pub(super) use watermark::StackColor;
use zgc::Zgc;

/// Stands for a reference that can lead to no object. No object has an odd address.
pub(super) const BROKEN: u64 = 1;

#[derive(Default)]
pub(super) enum Barrier {
    /// Every stored reference is up to date.
    #[default]
    None,
    Shenandoah(Shenandoah),
    Zgc(Zgc),
}

/// Where a collector has its objects. Both lists are ascending and disjoint.
pub(super) struct Pages {
    pub used: Vec<Range<u64>>,
    /// The parts of those that are not handed out yet. They hold what is left of earlier objects.
    pub vacant: Vec<Range<u64>>,
}

impl Barrier {
    pub fn read(vm: &Vm, collector: Collector) -> Option<Self> {
        Some(match collector {
            Collector::G1 | Collector::Parallel | Collector::Serial => Self::None,
            Collector::Shenandoah => Shenandoah::read(vm)?.map_or(Self::None, Self::Shenandoah),
            Collector::Zgc(kind) => Self::Zgc(Zgc::read(vm, kind)?),
        })
    }

    /// `stored` is from a field, an element or a global handle. Null is 0.
    #[inline(always)]
    pub fn load(&self, stored: u64) -> u64 {
        match self {
            Self::None => stored,
            Self::Shenandoah(shenandoah) => shenandoah.load(stored),
            Self::Zgc(zgc) => zgc.load(stored),
        }
    }

    /// The plain form of an address that is up to date.
    pub fn uncolored(&self, address: u64) -> u64 {
        match self {
            Self::Zgc(zgc) => zgc.uncolored(address),
            _ => address,
        }
    }

    /// The addresses that a word from a stack may stand for, filled up with 0.
    pub fn load_local(&self, word: u64, color: Option<u64>) -> [u64; 3] {
        match self {
            Self::Zgc(zgc) => zgc.load_local(word, color),
            _ => [self.load(word), 0, 0],
        }
    }
}

impl Pages {
    /// Only for Shenandoah and ZGC.
    pub fn read(vm: &Vm) -> Option<Self> {
        match &*vm.barrier {
            Barrier::Zgc(zgc) => zgc.pages(vm),
            _ => shenandoah::pages(vm),
        }
    }
}

/// The addresses at which ZGC may have its heap. Only libjvm's own memory is read.
pub(super) fn zgc_addresses(vm: &Vm, collector: Collector) -> Option<Range<u64>> {
    let Collector::Zgc(kind) = collector else { return None };
    zgc::heap_base(vm, kind).map(|base| base..2 * base)
}
