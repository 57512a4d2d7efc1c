//! A set of one snapshot's classes.

use super::ClassId;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct ClassSet(Vec<bool>);

impl ClassSet {
    #[inline]
    pub fn contains(&self, class: ClassId) -> bool {
        self.0.get(class.index()) == Some(&true)
    }

    pub fn insert(&mut self, class: ClassId) {
        if self.0.len() <= class.index() {
            self.0.resize(class.index() + 1, false);
        }
        self.0[class.index()] = true;
    }

    pub fn iter(&self) -> impl Iterator<Item = ClassId> {
        (0..).zip(&self.0).filter(|(_, member)| **member).map(|(id, _)| ClassId(id))
    }
}

impl FromIterator<ClassId> for ClassSet {
    fn from_iter<I: IntoIterator<Item = ClassId>>(classes: I) -> Self {
        let mut set = Self::default();
        classes.into_iter().for_each(|class| set.insert(class));
        set
    }
}
