//! Notices when a walk comes to a node for the second time.

use foldhash::HashSet;

use crate::heap::Address;

pub(super) enum Visited {
    /// Takes no memory, but notices late: it remembers one node each time the steps double.
    Sampled {
        steps: usize,
        max_steps: usize,
        marked: Option<Address>,
        has_looped: bool,
    },
    Exact(HashSet<Address>),
}

impl Visited {
    /// `max_steps` is the number of objects in the heap.
    pub fn sampled(max_steps: usize) -> Self {
        Self::Sampled { steps: 0, max_steps, marked: None, has_looped: false }
    }

    pub fn exact() -> Self {
        Self::Exact(HashSet::default())
    }

    /// Whether the walk may go on to this node.
    #[inline]
    pub fn enter(&mut self, node: Address) -> bool {
        match self {
            Self::Exact(nodes) => nodes.insert(node),
            Self::Sampled { steps, max_steps, marked, has_looped } => {
                *steps += 1;
                *has_looped |= *marked == Some(node) || steps > max_steps;
                if steps.is_power_of_two() {
                    *marked = Some(node);
                }
                !*has_looped
            }
        }
    }

    /// Whether the walk may have met nodes twice, and must be repeated with `exact`.
    pub fn noticed_late(&self) -> bool {
        matches!(self, Self::Sampled { has_looped: true, .. })
    }
}
