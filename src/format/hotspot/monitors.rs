//! The monitors that threads wait to enter, and who owns them.

use std::ops::Range;

use foldhash::HashMap;

use super::vm::Vm;
use crate::heap::{Address, MonitorWait, Thread};

/// The objects that a thread can have locked without a monitor, from JDK 21.
const LOCK_STACK_PLACES: u64 = 8;

/// A monitor names its owner in one of these ways, depending on the JDK and on how the lock was taken.
#[derive(Default)]
struct Owners {
    by_address_or_id: HashMap<u64, Address>,
    by_lock: HashMap<Address, Address>,
    /// Sorted.
    stacks: Vec<(Range<u64>, Address)>,
}

pub(super) fn add_waits(vm: &Vm, java_threads: &[u64], threads: &mut [Thread]) {
    let (mut owners, mut awaited) = (Owners::default(), HashMap::default());
    for &thread in java_threads {
        let Some(object) = vm.object(thread, "JavaThread::_threadObj") else { continue };
        owners.add(vm, thread, object);
        awaited.extend(awaited_monitor(vm, thread).map(|found| (object, found)));
    }
    owners.stacks.sort_by_key(|(stack, _)| stack.start);
    for thread in threads {
        let found = thread.object.and_then(|object| awaited.get(&object));
        thread.monitor = found.map(|&(monitor, lock)| MonitorWait { lock, owner: owners.of(vm, monitor, lock) });
    }
}

/// The monitor, and its Java object.
fn awaited_monitor(vm: &Vm, thread: u64) -> Option<(u64, Address)> {
    let field = |name| ["JavaThread", "Thread"].iter().find_map(|of| vm.pointer(thread, &format!("{of}::{name}")));
    // A thread that comes back from `wait` has to enter the monitor again.
    let monitor = field("_current_pending_monitor").or_else(|| field("_current_waiting_monitor"))?;
    let held = vm.get(monitor, "ObjectMonitor::_object")?;
    // The JVM does not export this field's type. It became a handle in JDK 16, as did the thread's.
    let stored = if vm.is_oop("JavaThread::_threadObj") { held } else { vm.memory.read(held)? };
    Some((monitor, vm.load(stored)?))
}

impl Owners {
    fn add(&mut self, vm: &Vm, thread: u64, object: Address) {
        self.by_address_or_id.insert(vm.get(thread, "JavaThread::_monitor_owner_id").unwrap_or(thread), object);
        self.stacks.extend(super::threads::stack_bounds(vm, thread).map(|stack| (stack, object)));
        self.by_lock.extend(lock_stack(vm, thread).into_iter().flatten().map(|lock| (lock, object)));
    }

    fn of(&self, vm: &Vm, monitor: u64, lock: Address) -> Option<Address> {
        let owner: u64 = vm.get(monitor, "ObjectMonitor::_owner")?;
        let by_stack = || {
            let place = vm.pointer(monitor, "ObjectMonitor::_stack_locker").unwrap_or(owner);
            let before = self.stacks.partition_point(|(stack, _)| stack.start <= place);
            self.stacks[..before].last().filter(|(stack, _)| stack.contains(&place)).map(|(_, thread)| thread)
        };
        self.by_address_or_id.get(&owner).or_else(|| self.by_lock.get(&lock)).or_else(by_stack).copied()
    }
}

fn lock_stack(vm: &Vm, thread: u64) -> Option<impl Iterator<Item = Address>> {
    let stack = vm.at(thread, "JavaThread::_lock_stack")?;
    // The top is an offset from the start of the thread.
    let (base, top) = (vm.at(stack, "LockStack::_base[0]")?, thread + vm.count(stack, "LockStack::_top")?);
    let count = (top.checked_sub(base)? / size_of::<u64>() as u64).min(LOCK_STACK_PLACES);
    Some(vm.pointers(base, count)?.filter_map(Address::new))
}
