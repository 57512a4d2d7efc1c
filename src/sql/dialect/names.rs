//! Resolves a statement's tables, and learns how their columns are spelt.

use std::ops::ControlFlow;

use datafusion::common::{DataFusionError, Result};
use datafusion::sql::sqlparser::ast::{Ident, ObjectName, Query, Statement, TableFactor, VisitorMut};

use super::flow;
use super::qualifiers::Qualifiers;
use crate::sql::catalog::{Catalog, INSTANCEOF, SCHEMA};
use crate::sql::tables::class_instances::Extent;

pub(super) struct Names<'a> {
    catalog: &'a Catalog,
    /// Of the queries that the visit is within, the innermost last.
    common_tables: Vec<CommonTables>,
    pub qualifiers: Qualifiers,
    /// The columns of the statement's tables, and the names of its class tables.
    spellings: Vec<String>,
}

/// The `WITH` clause of one query.
struct CommonTables {
    names: Vec<String>,
    is_recursive: bool,
    /// How many of the query's subqueries are done. The first ones are the definitions.
    visited: usize,
}

impl CommonTables {
    /// A definition sees the earlier ones, and itself if it may be recursive.
    fn has(&self, name: &String) -> bool {
        self.names.iter().take(self.visited + usize::from(self.is_recursive)).any(|known| known == name)
    }
}

/// The name that DataFusion takes an identifier for.
pub(super) fn folded(ident: &Ident) -> String {
    if ident.quote_style.is_some() { ident.value.clone() } else { ident.value.to_lowercase() }
}

impl<'a> Names<'a> {
    pub fn new(catalog: &'a Catalog) -> Self {
        Self { catalog, common_tables: Vec::new(), qualifiers: Qualifiers::default(), spellings: Vec::new() }
    }

    /// How many of a path's first parts name a table: none, an alias or table, or a snapshot and a table.
    pub fn qualifier_length(&self, path: &[Ident]) -> usize {
        let is_qualifier = |ident: &Ident| self.qualifiers.contains(ident);
        match path {
            [first, _, ..] if is_qualifier(first) => 1,
            [first, second, _, ..] if self.catalog.snapshot_named(&first.value).is_some() && is_qualifier(second) => 2,
            _ => 0,
        }
    }

    /// Quotes a bare name that stands for a column, so that it keeps its capitals. An exact match wins.
    pub fn respell(&self, ident: &mut Ident) {
        if ident.quote_style.is_some() {
            return;
        }
        let lower = ident.value.to_lowercase();
        let exact =
            [&ident.value, &lower].into_iter().find_map(|wanted| self.spellings.iter().find(|known| *known == wanted));
        if let Some(known) = exact.or_else(|| self.spellings.iter().find(|known| known.to_lowercase() == lower)) {
            *ident = Ident::with_quote_and_span('"', ident.span, known.clone());
        }
    }

    /// The column that a name stands for.
    pub fn spelling(&self, ident: &Ident) -> String {
        let mut respelt = ident.clone();
        self.respell(&mut respelt);
        folded(&respelt)
    }

    /// A name that is no table is a class, which needs no quotes.
    fn resolve(&mut self, name: &mut ObjectName) -> Result<()> {
        let parts: Vec<&Ident> = name.0.iter().filter_map(|part| part.as_ident()).collect();
        let path: Vec<String> = parts.iter().map(|part| folded(part)).collect();
        if matches!(&path[..], [only] if self.common_tables.iter().any(|tables| tables.has(only))) {
            return Ok(());
        }
        let is_reserved = |first: &str| [SCHEMA, INSTANCEOF].contains(&first);
        let snapshot = match &parts[..] {
            [first, _, ..] if !is_reserved(&path[0]) => self.catalog.snapshot_named(&first.value),
            _ => None,
        };
        let own_catalog = snapshot.map(|(id, _)| self.catalog.of_snapshot(id)).transpose()?;
        let skipped = usize::from(snapshot.is_some());
        let within =
            self.resolve_in(own_catalog.as_ref().unwrap_or(self.catalog), &parts[skipped..], &path[skipped..])?;
        *name =
            snapshot.map(|(_, name)| Ident::with_quote('"', name)).into_iter().chain(within).collect::<Vec<_>>().into();
        Ok(())
    }

    fn resolve_in(&mut self, catalog: &Catalog, parts: &[&Ident], path: &[String]) -> Result<Vec<Ident>> {
        if let Some(columns) = catalog.columns_of(path) {
            self.spellings.extend(columns);
            return Ok(parts.iter().copied().cloned().collect());
        }
        let (extent, parts) = match path {
            [first, _, ..] if first == INSTANCEOF => (Extent::WithSubclasses, &parts[1..]),
            _ => (Extent::Exact, parts),
        };
        let class = parts.iter().map(|part| part.value.as_str()).collect::<Vec<_>>().join(".");
        let table = catalog.class_table(&class, extent)?;
        self.spellings.extend(table.columns.iter().map(|column| column.name.clone()).chain([class.clone()]));
        let schema = (extent == Extent::WithSubclasses).then(|| Ident::new(INSTANCEOF));
        Ok(schema.into_iter().chain([Ident::with_quote('"', class)]).collect())
    }
}

impl VisitorMut for Names<'_> {
    type Break = DataFusionError;

    fn pre_visit_statement(&mut self, statement: &mut Statement) -> ControlFlow<DataFusionError> {
        match statement {
            Statement::ExplainTable { table_name, .. } => flow(self.resolve(table_name)),
            _ => ControlFlow::Continue(()),
        }
    }

    fn pre_visit_query(&mut self, query: &mut Query) -> ControlFlow<DataFusionError> {
        let common_tables = query.with.as_ref().map_or(&[][..], |with| &with.cte_tables);
        self.common_tables.push(CommonTables {
            names: common_tables.iter().map(|cte| folded(&cte.alias.name)).collect(),
            is_recursive: query.with.as_ref().is_some_and(|with| with.recursive),
            visited: 0,
        });
        self.qualifiers.enter_query();
        self.qualifiers.hide_from_next(common_tables.len());
        ControlFlow::Continue(())
    }

    fn post_visit_query(&mut self, _: &mut Query) -> ControlFlow<DataFusionError> {
        self.qualifiers.leave_query();
        self.common_tables.pop();
        self.common_tables.last_mut().into_iter().for_each(|outer| outer.visited += 1);
        ControlFlow::Continue(())
    }

    fn pre_visit_table_factor(&mut self, table: &mut TableFactor) -> ControlFlow<DataFusionError> {
        if let TableFactor::Table { name, args: None, .. } = table {
            flow(self.resolve(name))?;
        }
        if let TableFactor::Derived { lateral: false, .. } = table {
            self.qualifiers.hide_from_next(1);
        }
        if let Some(alias) = super::rewrite::alias_of(table) {
            self.qualifiers.add(&alias.name);
        } else if let TableFactor::Table { name, .. } = table
            && let Some(name) = name.0.last().and_then(|part| part.as_ident())
        {
            self.qualifiers.add(name);
        }
        ControlFlow::Continue(())
    }
}
