//! The mappings of a process, and which of them are worth copying.

use std::io;
use std::ops::Range;

use crate::format::hotspot::library::libjvm_path;
use crate::sys;

#[derive(Clone, Debug)]
pub(super) struct Mapping {
    pub range: Range<u64>,
    /// As in `rw-p`.
    permissions: String,
    /// A path, a name in brackets, or nothing.
    name: String,
}

pub(super) fn read(pid: u32) -> io::Result<Vec<Mapping>> {
    let text = sys::process::read_mappings(pid)?;
    Ok(String::from_utf8_lossy(&text).lines().filter_map(Mapping::parse).collect())
}

/// The readable mappings of libjvm's file, and that of its zeroed variables, which follows them.
pub(super) fn of_libjvm(mappings: Vec<Mapping>) -> Vec<Mapping> {
    let mut end = None;
    let belongs = |mapping: &Mapping| {
        end = if mapping.is_libjvm() { Some(mapping.range.end) } else { end };
        mapping.is_libjvm() || (end == Some(mapping.range.start) && mapping.is_anonymous())
    };
    mappings.into_iter().filter(belongs).filter(|mapping| mapping.allows('r')).collect()
}

impl Mapping {
    fn parse(line: &str) -> Option<Self> {
        let mut columns = line.splitn(6, ' ');
        let (start, end) = columns.next()?.split_once('-')?;
        Some(Self {
            range: u64::from_str_radix(start, 16).ok()?..u64::from_str_radix(end, 16).ok()?,
            permissions: columns.next()?.into(),
            name: columns.nth(3).unwrap_or("").trim_start().into(),
        })
    }

    fn allows(&self, permission: char) -> bool {
        self.permissions.contains(permission)
    }

    fn is_libjvm(&self) -> bool {
        libjvm_path(self.name.as_bytes()).is_some()
    }

    /// Such memory is all zeros until it is written.
    pub fn is_anonymous(&self) -> bool {
        !self.name.starts_with('/') && self.allows('p')
    }

    /// Leaves out devices, the code of other libraries, and the files that the program has mapped for itself.
    pub fn may_hold_jvm_data(&self, zgc_heap: Option<&Range<u64>>) -> bool {
        // ZGC's heap is a shared file. Without generations it is mapped thrice, and the first view will do.
        if let Some(heap) = zgc_heap.filter(|_| self.allows('s')) {
            return self.allows('r') && heap.contains(&self.range.start);
        }
        // `-XX:AllocateHeapAt` makes a file without a name, or else one that is called `jvmheap`.
        let inode = self.name.strip_suffix(" (deleted)").and_then(|path| path.rsplit_once("/#"));
        let is_nameless = inode.is_some_and(|(_, number)| number.parse::<u64>().is_ok());
        let is_heap_file = is_nameless || self.name.contains("/jvmheap.") || self.name.starts_with("/SYSV");
        let is_private_data = self.allows('p') && !self.allows('x') && !self.name.starts_with("/dev/");
        let is_kernel_page = self.name.starts_with("[v");
        self.allows('r')
            && !is_kernel_page
            && (self.is_anonymous() || self.is_libjvm() || is_private_data || is_heap_file)
    }
}
