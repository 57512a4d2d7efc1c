//! The places in a statement that the resolver must see.
//!
//! Only subscripts reach a custom planner in every clause, and with the types at hand. So the dialect puts a
//! subscript on the expression at each site, with the site's number in it.

use crate::sql::probes::Scope;

/// No name that a user writes starts so.
const MARK: char = '\0';

#[derive(Debug)]
pub(in crate::sql) enum Site {
    /// `r.name`
    Step(String),
    /// A list is expected, and a Java array will do.
    List,
    /// A boolean is expected.
    Condition,
    /// A number is expected.
    Number,
    /// An operator or a call, whose operands are planned.
    Operation,
    UsingColumn(UsingColumn),
    /// An input of a `UNION`, `INTERSECT` or `EXCEPT`. This mark is the alias of a subquery.
    Branch {
        operation: usize,
        is_by_name: bool,
    },
}

/// A bare name that `USING` has merged.
#[derive(Clone, Debug)]
pub(in crate::sql) struct UsingColumn {
    pub name: String,
    /// How many columns were merged.
    pub merged: usize,
    /// A right or full join can leave the first of them NULL.
    pub first_may_be_missing: bool,
}

#[derive(Debug, Default)]
pub(in crate::sql) struct Sites(Vec<(Scope, Site)>);

impl Sites {
    /// Returns the site's mark.
    pub fn add(&mut self, scope: Scope, site: Site) -> String {
        self.0.push((scope, site));
        format!("{MARK}{}", self.0.len() - 1)
    }

    pub(super) fn get(&self, mark: &str) -> Option<(Scope, &Site)> {
        let (scope, site) = self.0.get(mark.strip_prefix(MARK)?.parse::<usize>().ok()?)?;
        Some((*scope, site))
    }
}
