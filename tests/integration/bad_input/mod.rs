//! Input and surroundings that are wrong: each gives the right answer or a clear message, within caps on memory and time.

mod changes;
mod damaged_dumps;
mod editors;
mod forged;
mod huge;
mod oversized_queries;
mod privacy;
mod surroundings;

use std::os::unix::process::CommandExt;
use std::process::Command;

use crate::support::{Outcome, Sandbox};

#[derive(Clone, Copy)]
enum Cap {
    /// Bytes that can be written to, with the stacks of all threads. Mapped files do not count.
    Memory(u64),
    ProcessorSeconds(u64),
    FileSize(u64),
}

fn cap(command: &mut Command, cap: Cap) -> &mut Command {
    let (resource, most) = match cap {
        Cap::Memory(bytes) => (libc::RLIMIT_DATA, bytes),
        Cap::ProcessorSeconds(seconds) => (libc::RLIMIT_CPU, seconds),
        Cap::FileSize(bytes) => (libc::RLIMIT_FSIZE, bytes),
    };
    let limit = libc::rlimit { rlim_cur: most, rlim_max: most };
    // SAFETY: the call is safe between fork and exec, and changes only the child.
    unsafe {
        command.pre_exec(move || match libc::setrlimit(resource, &limit) {
            0 => Ok(()),
            _ => Err(std::io::Error::last_os_error()),
        })
    }
}

/// A command that is killed if it hangs or allocates without bounds. Its results are raw CSV.
fn capped(sandbox: &Sandbox, arguments: &[&str]) -> Command {
    let mut command = sandbox.command(&[arguments, &["--threads", "2", "--format", "csv", "--raw"]].concat());
    cap(cap(&mut command, Cap::Memory(1 << 30)), Cap::ProcessorSeconds(60));
    command
}

fn run_capped(sandbox: &Sandbox, arguments: &[&str]) -> Outcome {
    capped(sandbox, arguments).output().unwrap().into()
}

/// The demo, which is a real JVM's dump.
fn real_dump() -> Vec<u8> {
    zstd::decode_all(PACKED_REAL_DUMP).unwrap()
}

const PACKED_REAL_DUMP: &[u8] = include_bytes!("../../../demo/library.hprof.zst");
