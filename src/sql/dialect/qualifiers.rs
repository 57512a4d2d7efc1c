//! Which names can stand before a column's, in each query of a statement.
//!
//! One visit of the statement adds them, and a later one asks. Both meet the queries in the same order.

use datafusion::sql::sqlparser::ast::Ident;
use foldhash::HashSet;

#[derive(Default)]
pub(super) struct Qualifiers {
    /// The aliases and tables of each query, in lower case.
    by_query: Vec<HashSet<String>>,
    entered: usize,
    /// The queries that the visit is within, the innermost last.
    open: Vec<usize>,
}

impl Qualifiers {
    pub fn enter_query(&mut self) {
        self.open.push(self.entered);
        self.entered += 1;
        self.by_query.resize_with(self.entered.max(self.by_query.len()), HashSet::default);
    }

    pub fn leave_query(&mut self) {
        self.open.pop();
    }

    pub fn start_next_visit(&mut self) {
        self.entered = 0;
    }

    pub fn add(&mut self, name: &Ident) {
        if let Some(&query) = self.open.last() {
            self.by_query[query].insert(name.value.to_lowercase());
        }
    }

    /// A query sees its own, and those of the queries around it.
    pub fn contains(&self, name: &Ident) -> bool {
        let name = name.value.to_lowercase();
        self.open.iter().any(|&query| self.by_query[query].contains(&name))
    }
}
