//! Cores that are cut short, lack pages, are overwritten, or come without their JDK.

use std::fs::File;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

use object::LittleEndian as LE;
use object::elf::{FileHeader64, PT_LOAD, ProgramHeader64};
use object::read::elf::{FileHeader, ProgramHeader};

use super::capture::{CORE, LINKS, depot, take_core};
use crate::support::jvm::Jdk;
use crate::support::{Outcome, Sandbox};

pub struct Core {
    file: File,
    /// Each with its own place in the file.
    segments: Vec<(u64, ProgramHeader64<LE>)>,
}

impl Core {
    pub fn open(sandbox: &Sandbox) -> Self {
        let file = File::options().read(true).write(true).open(sandbox.path(CORE)).unwrap();
        let mut start = vec![0; 1 << 16];
        file.read_exact_at(&mut start, 0).unwrap();
        let header = FileHeader64::<LE>::parse(&start[..]).unwrap();
        let places = (header.e_phoff(LE)..).step_by(size_of::<ProgramHeader64<LE>>());
        let segments = places.zip(header.program_headers(LE, &start[..]).unwrap().iter().copied());
        Self { file, segments: segments.filter(|(_, segment)| segment.p_type(LE) == PT_LOAD).collect() }
    }

    fn segment_at(&self, address: u64) -> (u64, ProgramHeader64<LE>) {
        *self.segments.iter().rfind(|(_, segment)| segment.p_vaddr(LE) <= address).unwrap()
    }

    pub fn offset_of(&self, address: u64) -> u64 {
        let (_, segment) = self.segment_at(address);
        segment.p_offset(LE) + address - segment.p_vaddr(LE)
    }

    /// Leaves out the pages from `address` to the end of their segment.
    pub fn drop_pages(&self, address: u64) {
        let (place, mut segment) = self.segment_at(address);
        segment.p_filesz.set(LE, (address - segment.p_vaddr(LE)) & !0xfff);
        self.file.write_all_at(object::bytes_of(&segment), place).unwrap();
    }

    /// Runs `check` while other bytes are at `offset`.
    pub fn with_bytes(&self, offset: u64, bytes: &[u8], check: impl FnOnce()) {
        let mut original = vec![0; bytes.len()];
        self.file.read_exact_at(&mut original, offset).unwrap();
        self.file.write_all_at(bytes, offset).unwrap();
        check();
        self.file.write_all_at(&original, offset).unwrap();
    }
}

fn links(sandbox: &Sandbox, flags: &[&str]) -> Outcome {
    sandbox.query(&[&[CORE, "--no-cache"], flags].concat(), LINKS)
}

#[test]
fn a_damaged_core_gives_what_can_be_read() {
    let sandbox = Sandbox::new();
    take_core(&depot(Jdk(17), &sandbox, &["-XX:+UseSerialGC"]), &sandbox);
    let core = Core::open(&sandbox);
    let middle = sandbox.rows(CORE, "select address_of(this) from \"Depot$Link\" order by 1 limit 1 offset 50000");
    let middle: u64 = middle[0].parse().unwrap();

    core.with_bytes(core.offset_of(middle), &[0xab; 16], || {
        assert_eq!(links(&sandbox, &[]).assert_warns("16 bytes in 1 places").rows(), ["99999"]);
    });

    let mut random = fastrand::Rng::with_seed(7);
    let small: Vec<_> =
        core.segments.iter().filter(|(_, segment)| (1..16 << 20).contains(&segment.p_filesz(LE))).collect();
    for _ in 0..20 {
        let (_, segment) = random.choice(&small).unwrap();
        let noise: Vec<u8> = (0..segment.p_filesz(LE) / 8).map(|_| random.u8(..) & random.u8(..)).collect();
        core.with_bytes(segment.p_offset(LE) + random.u64(..=segment.p_filesz(LE) / 2), &noise, || {
            let outcome = links(&sandbox, &[]);
            assert!(matches!(outcome.code, Some(0 | 3)), "{outcome:?}");
        });
    }

    // gcore writes the list of files and the registers last.
    let (_, last) = core.segments.last().unwrap();
    core.file.set_len(last.p_offset(LE)).unwrap();
    assert_eq!(links(&sandbox, &[]).assert_warns("cut short").rows(), ["100000"]);

    core.drop_pages(middle);
    let left: u32 =
        links(&sandbox, &[]).assert_warns("bytes of the heap are not in the snapshot").rows()[0].parse().unwrap();
    assert!((49_000..=50_000).contains(&left), "{left}");

    core.file.set_len(1 << 20).unwrap();
    links(&sandbox, &[]).assert_fails(3, "cut short");
}

#[test]
fn a_core_taken_during_a_collection_says_so() {
    let sandbox = Sandbox::new();
    let jvm = depot(Jdk(21), &sandbox, &["-XX:+UseSerialGC", "-Dmode=collecting"]);
    let is_during_collection = |_| {
        take_core(&jvm, &sandbox);
        let outcome = sandbox.query(&[CORE], "select count(*) from objects where reachable");
        assert_eq!(outcome.code, Some(0), "{outcome:?}");
        outcome.stderr.contains("a garbage collection was under way")
    };
    assert!((0..10).any(is_during_collection));
}

fn libjvm_of(pid: u32) -> PathBuf {
    let maps = std::fs::read_to_string(format!("/proc/{pid}/maps")).unwrap();
    let line = maps.lines().find(|line| line.ends_with("/libjvm.so")).unwrap();
    line[line.find('/').unwrap()..].into()
}

#[test]
fn the_library_stands_in_for_missing_pages_if_it_matches() {
    let (sandbox, other) = (Sandbox::new(), Sandbox::new());
    let jvm = depot(Jdk(21), &sandbox, &["-XX:+UseSerialGC", "-Xshare:off"]);
    std::fs::write(format!("/proc/{}/coredump_filter", jvm.child.id()), "0x33").unwrap();
    take_core(&jvm, &sandbox);
    let (own, foreign) = (libjvm_of(jvm.child.id()), libjvm_of(depot(Jdk(17), &other, &[]).child.id()));
    let home = |library: &Path| library.ancestors().nth(3).unwrap().to_str().unwrap().to_owned();

    assert_eq!(links(&sandbox, &[]).assert_quiet().rows(), ["100000"]);
    assert_eq!(links(&sandbox, &["--java-home", &home(&own)]).rows(), ["100000"]);
    links(&sandbox, &["--java-home", &home(&foreign)]).assert_fails(3, "does not match");
    links(&sandbox, &["--sysroot", "root"]).assert_fails(3, "there is no root/");
    sandbox.write(&format!("root{}", own.display()), std::fs::read(&own).unwrap());
    assert_eq!(links(&sandbox, &["--sysroot", "root"]).rows(), ["100000"]);
}

#[test]
fn a_filter_that_left_the_heap_out_is_named() {
    let sandbox = Sandbox::new();
    let jvm = depot(Jdk(21), &sandbox, &["-XX:+UseSerialGC"]);
    std::fs::write(format!("/proc/{}/coredump_filter", jvm.child.id()), "0x32").unwrap();
    take_core(&jvm, &sandbox);
    links(&sandbox, &[]).assert_fails(3, "coredump_filter");
}

/// Without C2, JDK 25 reserves nothing for prefetching either, so only the two names tell its core from one of 27.
#[test]
fn the_table_entries_that_jdk_27_dropped_are_not_needed() {
    const TOTALS: &str = "select count(*), sum(shallow_size) from objects";
    let sandbox = Sandbox::new();
    take_core(&depot(Jdk(25), &sandbox, &["-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1"]), &sandbox);
    let (core, content, wanted) = (Core::open(&sandbox), sandbox.read(CORE), sandbox.rows(CORE, TOTALS));
    for name in ["_reserve_for_allocation_prefetch\0", "UseCompressedClassPointers\0"] {
        let places = memchr::memmem::find_iter(&content, name);
        assert!(places.map(|at| core.file.write_all_at(b"x", at as u64).unwrap()).count() > 0, "{name}");
    }
    assert_eq!(sandbox.query(&[CORE], TOTALS).assert_quiet().rows(), wanted);
}

/// A later JDK may drop or rename any entry. Without these, a JVM would seem to have no superclasses, loaders or roots.
#[test]
fn a_table_entry_that_is_needed_and_gone_is_named() {
    let sandbox = Sandbox::new();
    take_core(&depot(Jdk(25), &sandbox, &["-XX:+UseSerialGC"]), &sandbox);
    let (core, content) = (Core::open(&sandbox), sandbox.read(CORE));
    let without = |name: &str| {
        let places: Vec<u64> = memchr::memmem::find_iter(&content, &format!("{name}\0")).map(|at| at as u64).collect();
        let write = |first: &[u8]| places.iter().for_each(|&at| core.file.write_all_at(first, at).unwrap());
        write(b"x");
        let outcome = links(&sandbox, &[]);
        write(&name.as_bytes()[..1]);
        outcome
    };
    for entry in ["ClassLoaderData::_class_loader", "JavaThread::_threadObj", "UseCompressedOops", "JVMFlag::numFlags"]
    {
        without(entry.rsplit("::").next().unwrap()).assert_fails(3, &format!("exports lack {entry}"));
    }
    without("UseSerialGC").assert_fails(3, "an unknown collector");
    assert_eq!(without("_scope_decode_offset").assert_warns("lack PcDesc::_scope_decode_offset").rows(), ["100000"]);
}
