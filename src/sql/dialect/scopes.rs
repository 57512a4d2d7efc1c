//! The stack of queries that a walk is within, and the names that each can see.

use datafusion::sql::sqlparser::ast::{Ident, Query, Select, TableFactor, TableWithJoins};

use super::{alias_of, folded};
use crate::sql::probes::Scope;
use crate::sql::resolver::UsingColumn;

/// The innermost query is last.
#[derive(Default)]
pub(super) struct Scopes {
    open: Vec<QueryScope>,
    entered: usize,
}

struct QueryScope {
    scope: Scope,
    /// The names of its `WITH` clause, whose definitions are its first subqueries.
    common_tables: Vec<String>,
    is_recursive: bool,
    finished_subqueries: usize,
    /// The aliases and tables of its `FROM` clause, in lower case. They are empty within `WITH`.
    qualifiers: Vec<String>,
    /// The walk is in a subquery that makes one of its tables, and so cannot read from them.
    is_hidden: bool,
    merged_columns: Vec<UsingColumn>,
}

impl Scopes {
    pub fn enter_query(&mut self, query: &Query) {
        let common_tables = query.with.iter().flat_map(|with| &with.cte_tables);
        self.entered += 1;
        self.open.push(QueryScope {
            scope: Scope(self.entered),
            common_tables: common_tables.map(|cte| folded(&cte.alias.name)).collect(),
            is_recursive: query.with.as_ref().is_some_and(|with| with.recursive),
            finished_subqueries: 0,
            qualifiers: Vec::new(),
            is_hidden: false,
            merged_columns: Vec::new(),
        });
    }

    pub fn leave_query(&mut self) {
        self.open.pop();
        if let Some(outer) = self.open.last_mut() {
            (outer.finished_subqueries, outer.is_hidden) = (outer.finished_subqueries + 1, false);
        }
    }

    /// Makes the tables known before the select list is visited. A query has one `SELECT`, as the branches of a set
    /// operation are queries of their own.
    pub fn enter_select(&mut self, select: &mut Select, merged_columns: Vec<UsingColumn>) {
        let Some(query) = self.open.last_mut() else { return };
        (query.qualifiers, query.merged_columns) = (Vec::new(), merged_columns);
        select.from.iter_mut().for_each(|tables| add_qualifiers(tables, &mut query.qualifiers));
    }

    pub fn enter_table(&mut self, table: &TableFactor) {
        if let Some(query) = self.open.last_mut() {
            query.is_hidden = matches!(table, TableFactor::Derived { lateral: false, .. });
        }
    }

    pub fn current(&self) -> Scope {
        self.open.last().map_or(Scope::default(), |query| query.scope)
    }

    /// A definition sees the earlier ones, and itself if it may be recursive.
    pub fn is_common_table(&self, name: &str) -> bool {
        self.open.iter().any(|query| {
            let visible = query.finished_subqueries + usize::from(query.is_recursive);
            query.common_tables.iter().take(visible).any(|known| known == name)
        })
    }

    pub fn is_qualifier(&self, name: &Ident) -> bool {
        let name = name.value.to_lowercase();
        self.open.iter().any(|query| !query.is_hidden && query.qualifiers.contains(&name))
    }

    pub fn merged_column(&self, name: &Ident) -> Option<&UsingColumn> {
        self.open.last()?.merged_columns.iter().find(|column| column.name == folded(name))
    }

    /// From here on, the name means a column of the select list.
    pub fn shadow(&mut self, alias: &Ident) {
        if let Some(query) = self.open.last_mut() {
            query.merged_columns.retain(|column| column.name != folded(alias));
        }
    }
}

fn add_qualifiers(tables: &mut TableWithJoins, qualifiers: &mut Vec<String>) {
    for table in [&mut tables.relation].into_iter().chain(tables.joins.iter_mut().map(|join| &mut join.relation)) {
        let alias = alias_of(table).map(|alias| alias.name.value.to_lowercase());
        match table {
            TableFactor::NestedJoin { table_with_joins, .. } => add_qualifiers(table_with_joins, qualifiers),
            TableFactor::Table { name, .. } if alias.is_none() => {
                qualifiers.extend(name.0.last().and_then(|part| Some(part.as_ident()?.value.to_lowercase())));
            }
            _ => {}
        }
        qualifiers.extend(alias);
    }
}
