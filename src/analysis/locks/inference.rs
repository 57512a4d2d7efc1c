//! Tells monitors and their holders from the local variables in a heap dump.
//!
//! A `synchronized` block keeps its object in a hidden variable, after all others that are in scope. A `synchronized`
//! method locks `this`, which comes first, or else its class. HotSpot writes a frame's variables in their order.
//! Compiled code keeps only the variables that it still needs, and the hidden one is always among those.

use foldhash::{HashMap, HashSet};

use super::LockWait;
use crate::heap::{Address, Frame, Lookup, RootKind, Thread};

const OBJECT: &str = "java.lang.Object";

/// How sure it is that a frame has locked an object.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Sign {
    /// It is `this`, the method's class, or a variable that is no parameter.
    Possible,
    /// Two variables have it, one of which may be the hidden one.
    Likely,
}

struct Locals<'a> {
    frame: &'a Frame,
    objects: &'a [Address],
    /// The parameters that are references, without `this`.
    parameters: usize,
    has_this: bool,
}

/// Gives the waits that have no lock the likeliest lock and holder. They are sorted by thread.
pub(super) fn fill_in(lookup: Lookup, waits: &mut [LockWait]) {
    if waits.iter().all(|wait| wait.lock.is_some()) {
        return;
    }
    let heap = lookup.heap();
    let mut variables: HashMap<(Option<Address>, Option<u32>), Vec<Address>> = HashMap::default();
    for root in heap.roots().iter().filter(|root| root.kind == RootKind::JavaFrame) {
        variables.entry((root.thread, root.frame_depth)).or_default().push(root.address);
    }
    let stack_of = |thread: &Thread| -> Vec<Locals> {
        let objects = |depth| variables.get(&(thread.object, Some(depth))).map_or(&[][..], Vec::as_slice);
        (0..).zip(heap.frames(thread)).map(|(depth, frame)| Locals::new(lookup, frame, objects(depth))).collect()
    };
    let stacks: Vec<_> = heap.threads().iter().filter_map(|thread| Some((thread.object?, stack_of(thread)))).collect();
    let mut claimants: HashMap<Address, HashSet<Address>> = HashMap::default();
    for (thread, stack) in &stacks {
        for (lock, _) in stack.iter().flat_map(|locals| locals.signs(lookup)) {
            claimants.entry(lock).or_default().insert(*thread);
        }
    }
    let mut holders: HashMap<Address, (Sign, bool, Address)> = HashMap::default();
    for (thread, stack) in &stacks {
        let caller = stack.iter().position(|locals| !locals.is_in_wait());
        let candidates = caller.map(|at| stack[at].innermost_locks(lookup)).unwrap_or_default();
        // A thread in `Object.wait` has let go of the monitor that its caller locked.
        let mut released = candidates.first().copied().filter(|_| caller > Some(0));
        let position = waits.binary_search_by_key(thread, |wait| wait.thread).ok();
        if let Some(wait) = position.map(|at| &mut waits[at]).filter(|wait| wait.lock.is_none()) {
            let is_contested =
                |lock: &&Address| claimants.get(lock).is_some_and(|all| all.iter().any(|it| it != thread));
            released = candidates.iter().find(is_contested).or(candidates.first()).copied();
            (wait.lock, wait.is_inferred) = (released, true);
        }
        for (lock, sign) in stack.iter().flat_map(|locals| locals.signs(lookup)) {
            // Of threads with equal signs, one that is stuck itself explains more.
            let claim = (sign, position.is_some(), *thread);
            if Some(lock) != released {
                holders.entry(lock).and_modify(|best| *best = claim.max(*best)).or_insert(claim);
            }
        }
    }
    for wait in waits.iter_mut().filter(|wait| wait.is_inferred) {
        wait.holder = wait.lock.and_then(|lock| holders.get(&lock)).map(|&(.., thread)| thread);
    }
}

impl<'a> Locals<'a> {
    fn new(lookup: Lookup, frame: &'a Frame, objects: &'a [Address]) -> Self {
        let first = objects.first().and_then(|&first| lookup.object(first));
        let is_own = first.zip(frame.class_name.as_ref());
        let has_this = is_own.is_some_and(|(first, class)| lookup.heap().descends_from(first.class, class));
        let descriptor = frame.signature.as_deref().unwrap_or_default();
        let mut parameters = reference_parameters(descriptor);
        // A plain `Object` can only be a parameter of that type, so compiled code must have dropped another.
        let last = objects.last().and_then(|&last| lookup.object(last));
        if last.is_some_and(|last| lookup.heap().class(last.class).name == OBJECT)
            && !descriptor.contains("lang/Object;")
        {
            parameters = parameters.min(objects.len().saturating_sub(1 + usize::from(has_this)));
        }
        Self { frame, objects, parameters, has_this }
    }

    fn is_in_wait(&self) -> bool {
        self.frame.class_name.as_deref() == Some(OBJECT)
    }

    /// Those that are no parameters. With fewer objects than parameters, that may be any of them.
    fn own_variables(&self) -> &[Address] {
        self.objects.get(self.parameters + usize::from(self.has_this)..).unwrap_or(self.objects)
    }

    /// What the method locks if it is `synchronized`.
    fn method_lock(&self, lookup: Lookup) -> Option<Address> {
        if self.has_this {
            return self.objects.first().copied();
        }
        let [class] = lookup.heap().classes_named(self.frame.class_name.as_ref()?) else { return None };
        lookup.heap().class(*class).address
    }

    /// What the frame may have locked last, or be about to lock; the likeliest first.
    fn innermost_locks(&self, lookup: Lookup) -> Vec<Address> {
        let (last, of_method) = (self.objects.last().copied(), self.method_lock(lookup));
        let candidates = match self.objects.len() > self.parameters + usize::from(self.has_this) {
            true => [last, None],
            false if self.has_this => [of_method, last],
            false => [last, of_method],
        };
        candidates.into_iter().flatten().collect()
    }

    fn signs(&self, lookup: Lookup) -> Vec<(Address, Sign)> {
        let mut counts: HashMap<Address, u32> = HashMap::default();
        self.objects.iter().for_each(|&object| *counts.entry(object).or_default() += 1);
        let sign = |&object: &Address| (object, if counts[&object] > 1 { Sign::Likely } else { Sign::Possible });
        self.own_variables()
            .iter()
            .map(sign)
            .chain(self.method_lock(lookup).map(|lock| (lock, Sign::Possible)))
            .collect()
    }
}

/// Counts the objects and arrays among the parameters of a descriptor such as `(I[JLjava/lang/String;)V`.
fn reference_parameters(descriptor: &str) -> usize {
    let (mut letters, mut count, mut is_array) = (descriptor.bytes().skip(1), 0, false);
    while let Some(letter) = letters.next().filter(|&letter| letter != b')') {
        if letter == b'L' {
            letters.find(|&letter| letter == b';');
        }
        count += usize::from(letter == b'L' || (is_array && letter != b'['));
        is_array = letter == b'[';
    }
    count
}
