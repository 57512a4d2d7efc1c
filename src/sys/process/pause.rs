//! Pauses a process in a way that ends by itself when we do.
//!
//! A seized thread that is interrupted gets no signal, and the kernel lets it go when its tracer ends.
//! After SIGSTOP, which `PTRACE_ATTACH` also sends, it would stay stopped.

use std::collections::BTreeSet;
use std::io;
use std::time::{Duration, Instant};

use libc::{c_int, c_void, pid_t};

/// A thread that takes longer is stuck in the kernel, and stops before it runs any code of its own.
const STOP_PATIENCE: Duration = Duration::from_millis(500);
const STOP_POLL: Duration = Duration::from_micros(100);

/// Runs `work` while no thread of the process runs. It gets the `user_regs_struct` of each thread.
pub(crate) fn while_paused<T: Send>(pid: u32, work: impl FnOnce(Vec<Vec<u8>>) -> T + Send) -> io::Result<T> {
    let _no_suspension = IgnoredSignal::new(libc::SIGTSTP);
    // The tracer is a thread of its own, since its end releases even the threads that never stopped.
    let tracer = || {
        let stopped = stop_all(pid_t::try_from(pid).map_err(|_| io::Error::from_raw_os_error(libc::ESRCH))?)?;
        Ok(work(stopped.iter().filter_map(Stopped::registers).collect()))
    };
    std::thread::scope(|scope| scope.spawn(tracer).join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
}

fn stop_all(pid: pid_t) -> io::Result<Vec<Stopped>> {
    let (mut seen, mut stopped) = (BTreeSet::new(), Vec::new());
    loop {
        let mut new = thread_ids(pid)?;
        new.retain(|&thread| seen.insert(thread));
        if new.is_empty() {
            return Ok(stopped);
        }
        let mut interrupted = Vec::new();
        for thread in new {
            match request(libc::PTRACE_SEIZE as _, thread, 0)
                .and_then(|()| request(libc::PTRACE_INTERRUPT as _, thread, 0))
            {
                Ok(()) => interrupted.push(thread),
                Err(error) if thread == pid => return Err(error),
                // It has ended since it was listed.
                Err(_) => {}
            }
        }
        let deadline = Instant::now() + STOP_PATIENCE;
        stopped.extend(interrupted.into_iter().filter_map(|thread| Stopped::wait(thread, deadline)));
    }
}

fn thread_ids(pid: pid_t) -> io::Result<Vec<pid_t>> {
    let entries = std::fs::read_dir(format!("/proc/{pid}/task"))?;
    Ok(entries.filter_map(|entry| entry.ok()?.file_name().to_str()?.parse().ok()).collect())
}

/// A request that takes no pointer.
fn request(kind: c_int, thread: pid_t, data: usize) -> io::Result<()> {
    // SAFETY: these requests neither read nor write our memory.
    let result = unsafe { libc::ptrace(kind as _, thread, std::ptr::null_mut::<c_void>(), data) };
    if result < 0 { Err(io::Error::last_os_error()) } else { Ok(()) }
}

/// A thread that runs on when this is dropped.
struct Stopped {
    thread: pid_t,
    /// The signal that it was about to get, or 0. The JVM needs each of its SIGSEGVs.
    signal: c_int,
}

impl Stopped {
    fn wait(thread: pid_t, deadline: Instant) -> Option<Self> {
        // With WNOWAIT the kernel remembers the signal, and delivers it even if we are killed.
        let options = libc::WSTOPPED | libc::WEXITED | libc::WNOHANG | libc::WNOWAIT | libc::__WALL;
        loop {
            // SAFETY: zeros are a valid `siginfo_t`, and `waitid` fills in the fields that are read.
            let (result, code, status) = unsafe {
                let mut info: libc::siginfo_t = std::mem::zeroed();
                (libc::waitid(libc::P_PID, thread as libc::id_t, &mut info, options), info.si_code, info.si_status())
            };
            match code {
                libc::CLD_TRAPPED => return Some(Self { thread, signal: if status >> 8 == 0 { status } else { 0 } }),
                0 if result == 0 && Instant::now() < deadline => std::thread::sleep(STOP_POLL),
                _ => return None,
            }
        }
    }

    fn registers(&self) -> Option<Vec<u8>> {
        let mut bytes = [0u8; 512];
        let mut buffer = libc::iovec { iov_base: bytes.as_mut_ptr().cast(), iov_len: bytes.len() };
        // SAFETY: the kernel writes at most `iov_len` bytes, to a buffer that outlives the call.
        let result =
            unsafe { libc::ptrace(libc::PTRACE_GETREGSET, self.thread, libc::NT_PRSTATUS as usize, &raw mut buffer) };
        bytes.get(..buffer.iov_len).filter(|_| result == 0).map(Vec::from)
    }
}

impl Drop for Stopped {
    fn drop(&mut self) {
        request(libc::PTRACE_DETACH as _, self.thread, self.signal as usize).ok();
    }
}

/// Ctrl-Z would suspend us, and keep the process paused for as long.
struct IgnoredSignal {
    signal: c_int,
    handler: libc::sighandler_t,
}

impl IgnoredSignal {
    fn new(signal: c_int) -> Self {
        // SAFETY: ignoring a signal runs no code.
        Self { signal, handler: unsafe { libc::signal(signal, libc::SIG_IGN) } }
    }
}

impl Drop for IgnoredSignal {
    fn drop(&mut self) {
        // SAFETY: this is the handler that was in place before.
        unsafe { libc::signal(self.signal, self.handler) };
    }
}
