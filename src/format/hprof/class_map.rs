//! A map from the class that a record names, for the lookups that run once for each object.
//!
//! The first class to claim a slot is found by one multiplication and one load. The rest take a general map, so
//! the common classes should come first, as they do in a scan.

use foldhash::HashMap;

use super::objects::ClassCode;

const SLOTS_LOG: u32 = 11;
const GOLDEN_RATIO: u64 = 0x9E37_79B9_7F4A_7C15;

pub(super) struct ClassMap<V> {
    slots: Box<[(ClassCode, V); 1 << SLOTS_LOG]>,
    others: HashMap<ClassCode, V>,
}

impl<V: Copy + Default> Default for ClassMap<V> {
    fn default() -> Self {
        Self { slots: Box::new([(ClassCode::NONE, V::default()); 1 << SLOTS_LOG]), others: HashMap::default() }
    }
}

#[inline(always)]
fn slot(class: ClassCode) -> usize {
    (class.word().wrapping_mul(GOLDEN_RATIO) >> (u64::BITS - SLOTS_LOG)) as usize
}

impl<V: Copy> ClassMap<V> {
    #[inline(always)]
    pub fn get(&self, class: ClassCode) -> Option<&V> {
        let (owner, value) = &self.slots[slot(class)];
        if *owner == class { Some(value) } else { self.get_other(class) }
    }

    #[inline(never)]
    fn get_other(&self, class: ClassCode) -> Option<&V> {
        self.others.get(&class)
    }

    pub fn insert(&mut self, class: ClassCode, value: V) {
        match &mut self.slots[slot(class)] {
            free if free.0 == ClassCode::NONE || free.0 == class => *free = (class, value),
            _ => drop(self.others.insert(class, value)),
        }
    }
}
