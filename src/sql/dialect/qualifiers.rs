//! Which names can stand before a column's, in each query of a statement.
//!
//! One visit of the statement adds them, and a later one asks. Both meet the queries in the same order.

use std::iter::successors;

use datafusion::sql::sqlparser::ast::Ident;
use foldhash::HashSet;

#[derive(Default)]
pub(super) struct Qualifiers {
    by_query: Vec<Scope>,
    entered: usize,
    /// The queries that the visit is within, the innermost last.
    open: Vec<usize>,
}

#[derive(Default)]
struct Scope {
    /// The query's aliases and tables, in lower case.
    names: HashSet<String>,
    /// The nearest query around it whose names it sees.
    outer: Option<usize>,
    /// How many of the subqueries that come next do not see its names.
    hidden_from: usize,
}

impl Qualifiers {
    pub fn enter_query(&mut self) {
        if self.entered == self.by_query.len() {
            let outer = self.open.last().copied().and_then(|parent| self.seen_by_next_subquery(parent));
            self.by_query.push(Scope { outer, ..Scope::default() });
        }
        self.open.push(self.entered);
        self.entered += 1;
    }

    fn seen_by_next_subquery(&mut self, parent: usize) -> Option<usize> {
        let scope = &mut self.by_query[parent];
        if scope.hidden_from == 0 {
            return Some(parent);
        }
        scope.hidden_from -= 1;
        scope.outer
    }

    pub fn leave_query(&mut self) {
        self.open.pop();
    }

    pub fn start_next_visit(&mut self) {
        self.entered = 0;
    }

    pub fn add(&mut self, name: &Ident) {
        if let Some(&query) = self.open.last() {
            self.by_query[query].names.insert(name.value.to_lowercase());
        }
    }

    /// For subqueries that make the query's tables, and so cannot read from them.
    pub fn hide_from_next(&mut self, subqueries: usize) {
        if let Some(&query) = self.open.last() {
            self.by_query[query].hidden_from = subqueries;
        }
    }

    pub fn contains(&self, name: &Ident) -> bool {
        let name = name.value.to_lowercase();
        successors(self.open.last().copied(), |&query| self.by_query[query].outer)
            .any(|query| self.by_query[query].names.contains(&name))
    }
}
