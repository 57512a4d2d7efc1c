//! Has the kernel confine file access to one directory.

use std::io;
use std::path::Path;

/// Holds this thread, and all that it starts, to `root` and to the few system files that a server reads.
#[cfg(target_os = "linux")]
pub(crate) fn confine_to(root: &Path) -> io::Result<()> {
    use landlock::{ABI, Access, AccessFs, Ruleset, RulesetAttr, RulesetCreatedAttr, RulesetStatus};

    /// A server reads these to size its memory, and to resolve host names.
    const READABLE: [&str; 6] =
        ["/proc", "/sys", "/etc/hosts", "/etc/resolv.conf", "/etc/nsswitch.conf", "/etc/gai.conf"];
    let (everything, reading) = (AccessFs::from_all(ABI::V3), AccessFs::from_read(ABI::V3));
    let restrict = || {
        Ruleset::default()
            .handle_access(everything)?
            .create()?
            .add_rules(landlock::path_beneath_rules([root], everything))?
            .add_rules(landlock::path_beneath_rules(READABLE, reading))?
            .restrict_self()
    };
    match restrict().map_err(io::Error::other)?.ruleset {
        RulesetStatus::NotEnforced => Err(io::Error::other("the kernel offers no Landlock")),
        _ => Ok(()),
    }
}

#[cfg(not(target_os = "linux"))]
pub(crate) fn confine_to(_root: &Path) -> io::Result<()> {
    Err(io::Error::other("only Linux offers Landlock"))
}
