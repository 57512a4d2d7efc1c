//! Lets the process survive a mapped file that shrinks, or whose disk fails.
//!
//! Reading a page that the file cannot supply raises `SIGBUS`. If that page is in a watched map, the handler notes the
//! fault and puts zeros in place of the map, and the read goes on. Whoever reads a watched map must therefore ask its
//! [`Faults`] before trusting a result. Any other `SIGBUS` goes to the handler that was installed before this one.

use std::ffi::{c_int, c_void};
use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};
use std::{mem, ptr};

use memmap2::MmapRaw;

/// The handler may take this lock: a fault interrupts only the thread that read the page, and no thread reads a
/// watched map while it holds the lock.
static WATCHED: Mutex<Vec<(Range<usize>, Faults)>> = Mutex::new(Vec::new());
static EARLIER_ACTION: OnceLock<libc::sigaction> = OnceLock::new();

/// Records whether a read has failed in any of a group of maps.
#[derive(Clone, Debug, Default)]
pub(crate) struct Faults(Arc<AtomicBool>);

/// A map is watched for as long as this lives.
pub(crate) struct Watch {
    start: usize,
}

impl Faults {
    pub fn have_occurred(&self) -> bool {
        self.0.load(Ordering::SeqCst)
    }

    /// # Safety
    /// The map must be read-only, and must outlive the result, since a fault replaces whatever is at its addresses.
    pub unsafe fn watch(&self, map: &MmapRaw) -> Watch {
        EARLIER_ACTION.get_or_init(install_handler);
        let start = map.as_ptr().addr();
        watched().push((start..start + map.len(), self.clone()));
        Watch { start }
    }
}

impl Drop for Watch {
    fn drop(&mut self) {
        watched().retain(|(addresses, _)| addresses.start != self.start);
    }
}

fn watched() -> MutexGuard<'static, Vec<(Range<usize>, Faults)>> {
    WATCHED.lock().unwrap_or_else(PoisonError::into_inner)
}

type Handler = extern "C" fn(c_int, *mut libc::siginfo_t, *mut c_void);

/// Returns the action that the handler replaces.
fn install_handler() -> libc::sigaction {
    // SAFETY: zeros are a valid `sigaction`, and the handler has the signature that `SA_SIGINFO` asks for.
    unsafe {
        let (mut action, mut earlier): (libc::sigaction, libc::sigaction) = mem::zeroed();
        action.sa_sigaction = handle as Handler as libc::sighandler_t;
        // Some systems report a stack overflow by this signal, and its handler then needs the alternate stack.
        action.sa_flags = libc::SA_SIGINFO | libc::SA_ONSTACK;
        libc::sigaction(libc::SIGBUS, &action, &mut earlier);
        earlier
    }
}

extern "C" fn handle(signal: c_int, info: *mut libc::siginfo_t, context: *mut c_void) {
    // SAFETY: the system passes a valid `siginfo_t`. Its address is used only if the code says that it has one.
    let (code, address) = unsafe { ((*info).si_code, (*info).si_addr().addr()) };
    if matches!(code, libc::BUS_ADRERR | libc::BUS_OBJERR) && blank_map_at(address) {
        return;
    }
    let earlier = EARLIER_ACTION.get().map_or((libc::SIG_DFL, 0), |action| (action.sa_sigaction, action.sa_flags));
    // SAFETY: the earlier handler was installed for this signal, and its flags tell its signature.
    unsafe {
        match earlier {
            // A fault cannot be ignored, as the read would be tried again for ever.
            (libc::SIG_DFL | libc::SIG_IGN, _) => {
                libc::signal(signal, libc::SIG_DFL);
                libc::raise(signal);
            }
            (handler, flags) if flags & libc::SA_SIGINFO != 0 => {
                mem::transmute::<libc::sighandler_t, Handler>(handler)(signal, info, context);
            }
            (handler, _) => mem::transmute::<libc::sighandler_t, extern "C" fn(c_int)>(handler)(signal),
        }
    }
}

/// Returns whether the address was in a watched map, which now reads as zeros.
fn blank_map_at(address: usize) -> bool {
    let watched = watched();
    let Some((addresses, faults)) = watched.iter().find(|(addresses, _)| addresses.contains(&address)) else {
        return false;
    };
    // The fault is noted first, so that any thread that has read one of the zeros will find it.
    faults.0.store(true, Ordering::SeqCst);
    let flags = libc::MAP_FIXED | libc::MAP_PRIVATE | libc::MAP_ANON;
    let start = ptr::without_provenance_mut(addresses.start);
    // SAFETY: the addresses are those of a live, read-only map, whose readers expect that its file may change.
    unsafe { libc::mmap(start, addresses.len(), libc::PROT_READ, flags, -1, 0) != libc::MAP_FAILED }
}

#[cfg(test)]
mod tests {
    use std::fs::File;
    use std::io::Write;
    use std::os::unix::process::ExitStatusExt;
    use std::process::{Command, ExitStatus};

    use super::*;

    const LENGTH: usize = 1 << 18;
    /// Tells a copy of the test binary which handler to start with.
    const EARLIER_HANDLER: &str = "OOPSQL_TEST_EARLIER_HANDLER";

    fn mapped_sevens() -> (File, MmapRaw) {
        let mut file = tempfile::tempfile().unwrap();
        file.write_all(&[7; LENGTH]).unwrap();
        let map = memmap2::MmapOptions::new().map_raw_read_only(&file).unwrap();
        (file, map)
    }

    fn last_byte(map: &MmapRaw) -> u8 {
        // SAFETY: the byte is within the map.
        unsafe { map.as_ptr().add(LENGTH - 1).read_volatile() }
    }

    #[test]
    fn a_shrunken_file_reads_as_zeros_and_only_its_own_group_hears() {
        let ((file, map), (_other_file, other_map)) = (mapped_sevens(), mapped_sevens());
        let (faults, other_faults) = (Faults::default(), Faults::default());
        // SAFETY: the maps are read-only, and are dropped after the watches.
        let _watches = unsafe { [faults.watch(&map), other_faults.watch(&other_map)] };
        assert_eq!((last_byte(&map), faults.have_occurred()), (7, false));
        file.set_len(10).unwrap();
        assert_eq!((last_byte(&map), faults.have_occurred()), (0, true));
        assert_eq!((last_byte(&other_map), other_faults.have_occurred()), (7, false));
    }

    #[test]
    fn a_fault_elsewhere_goes_to_the_earlier_handler() {
        if let Ok(handler) = std::env::var(EARLIER_HANDLER) {
            return fault_in_an_unwatched_map(&handler);
        }
        let run = |handler: &str| -> ExitStatus {
            let mut copy = Command::new(std::env::current_exe().unwrap());
            copy.arg("a_fault_elsewhere_goes_to_the_earlier_handler").env(EARLIER_HANDLER, handler);
            copy.output().unwrap().status
        };
        assert_eq!(run("own").code(), Some(42));
        assert_eq!(run("default").signal(), Some(libc::SIGBUS));
        assert_eq!(run("rust").signal(), Some(libc::SIGBUS));
    }

    fn fault_in_an_unwatched_map(handler: &str) {
        extern "C" fn exit_with_42(_: c_int) {
            // SAFETY: the call is safe in a handler.
            unsafe { libc::_exit(42) }
        }
        let (file, map) = mapped_sevens();
        // SAFETY: the handler only exits, and the map is read-only and outlives the watch.
        unsafe {
            libc::setrlimit(libc::RLIMIT_CORE, &libc::rlimit { rlim_cur: 0, rlim_max: 0 });
            match handler {
                "own" => _ = libc::signal(libc::SIGBUS, exit_with_42 as extern "C" fn(c_int) as libc::sighandler_t),
                "default" => _ = libc::signal(libc::SIGBUS, libc::SIG_DFL),
                _ => {}
            }
            drop(Faults::default().watch(&map));
        }
        file.set_len(0).unwrap();
        last_byte(&map);
    }
}
