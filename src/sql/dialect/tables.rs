//! Resolves a statement's tables, and learns how their columns are spelt.

use std::ops::ControlFlow;

use datafusion::common::{DataFusionError, Result};
use datafusion::sql::sqlparser::ast::{Ident, ObjectName, Query, Statement, TableFactor, VisitorMut};

use super::scopes::Scopes;
use super::spellings::Spellings;
use super::{flow, folded};
use crate::sql::catalog::{Catalog, INSTANCEOF, SCHEMA};
use crate::sql::tables::class_instances::Extent;

pub(super) struct Tables<'a> {
    pub catalog: &'a Catalog,
    pub scopes: Scopes,
    pub spellings: Spellings,
}

impl Tables<'_> {
    /// A name that is no table is a class, which needs no quotes.
    fn resolve(&mut self, name: &mut ObjectName) -> Result<()> {
        let parts: Vec<&Ident> = name.0.iter().filter_map(|part| part.as_ident()).collect();
        let path: Vec<String> = parts.iter().map(|part| folded(part)).collect();
        if matches!(&path[..], [only] if self.scopes.is_common_table(only)) {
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
            self.spellings.0.extend(columns);
            return Ok(parts.iter().copied().cloned().collect());
        }
        let (extent, parts) = match path {
            [first, _, ..] if first == INSTANCEOF => (Extent::WithSubclasses, &parts[1..]),
            _ => (Extent::Exact, parts),
        };
        let class = parts.iter().map(|part| part.value.as_str()).collect::<Vec<_>>().join(".");
        let table = catalog.class_table(&class, extent)?;
        self.spellings.0.extend(table.columns.iter().map(|column| column.name.clone()).chain([class.clone()]));
        let schema = (extent == Extent::WithSubclasses).then(|| Ident::new(INSTANCEOF));
        Ok(schema.into_iter().chain([Ident::with_quote('"', class)]).collect())
    }
}

impl VisitorMut for Tables<'_> {
    type Break = DataFusionError;

    fn pre_visit_statement(&mut self, statement: &mut Statement) -> ControlFlow<DataFusionError> {
        match statement {
            Statement::ExplainTable { table_name, .. } => flow(self.resolve(table_name)),
            _ => ControlFlow::Continue(()),
        }
    }

    fn pre_visit_query(&mut self, query: &mut Query) -> ControlFlow<DataFusionError> {
        self.scopes.enter_query(query);
        ControlFlow::Continue(())
    }

    fn post_visit_query(&mut self, _: &mut Query) -> ControlFlow<DataFusionError> {
        self.scopes.leave_query();
        ControlFlow::Continue(())
    }

    fn pre_visit_table_factor(&mut self, table: &mut TableFactor) -> ControlFlow<DataFusionError> {
        match table {
            TableFactor::Table { name, args: None, .. } => flow(self.resolve(name)),
            _ => ControlFlow::Continue(()),
        }
    }
}
