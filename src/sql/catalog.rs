//! Finds tables by name: the fixed ones, the user's own, and any class on demand.

use std::collections::BTreeMap;
use std::sync::Arc;

use async_trait::async_trait;
use datafusion::catalog::{
    CatalogProvider, CatalogProviderList, MemoryCatalogProvider, MemoryCatalogProviderList, SchemaProvider,
    TableProvider,
};
use datafusion::common::{Result, exec_err, plan_err};
use datafusion::datasource::ViewTable;
use parking_lot::Mutex;

use super::error::suggestion;
use super::rebinding::rebind;
use super::scan::HeapTable;
use super::tables::class_instances::{self, Extent};
use super::tables::{FIXED_TABLES, FixedTable};
use super::{SnapshotId, Snapshots};
use crate::diagnostic::{Diagnostic, Hint};

pub(super) const CATALOG: &str = "oopsql";
pub(super) const SCHEMA: &str = "public";
pub(super) const INSTANCEOF: &str = "instanceof";

#[derive(Debug)]
pub(super) struct Catalog {
    snapshots: Snapshots,
    created: Arc<Mutex<BTreeMap<String, Arc<dyn TableProvider>>>>,
}

impl Catalog {
    pub fn new(snapshots: &Snapshots) -> Self {
        Self { snapshots: snapshots.clone(), created: Arc::default() }
    }

    pub fn for_query(&self, snapshots: &Snapshots) -> Self {
        Self { snapshots: snapshots.clone(), created: self.created.clone() }
    }

    fn listed(&self, name: &str) -> Option<Arc<dyn TableProvider>> {
        match FixedTable::named(name) {
            Some(table) => Some(Arc::new(table.open(&self.snapshots))),
            None => self.created.lock().get(name).cloned(),
        }
    }

    /// The snapshot that a bare name stands for, in any letter case.
    pub fn snapshot_named(&self, written: &str) -> Option<(SnapshotId, &str)> {
        let find = |test: &dyn Fn(&str) -> bool| self.snapshots.members().find(|&(_, name)| test(name));
        find(&|name| name == written).or_else(|| find(&|name| name.eq_ignore_ascii_case(written)))
    }

    pub fn of_snapshot(&self, id: SnapshotId) -> Result<Self> {
        Ok(Self::new(&self.snapshots.only(id)?))
    }

    /// `None` unless the path names a table that is not a class.
    pub fn columns_of(&self, path: &[String]) -> Option<Vec<String>> {
        let name = match path {
            [schema, _] if schema == "information_schema" => return Some(Vec::new()),
            [schema, name] if schema == SCHEMA => name,
            [name] => name,
            _ => return None,
        };
        Some(self.listed(name)?.schema().fields().iter().map(|field| field.name().clone()).collect())
    }

    pub fn class_table(&self, name: &str, extent: Extent) -> Result<HeapTable> {
        class_instances::open(name, extent, &self.snapshots).or_else(|error| {
            if let Some((snapshot, _)) = name.split_once('.').filter(|(_, table)| FixedTable::named(table).is_some()) {
                let missing = Diagnostic::invalid(format!("there is no snapshot {snapshot}"));
                return Err(missing.with_hint(Hint::NameSnapshot(snapshot.into())).into());
            }
            match suggestion(name, self.table_names().iter().map(String::as_str)) {
                hint if hint.is_empty() || name.contains(char::is_uppercase) => Err(error),
                hint => plan_err!("there is no table {name}{hint}"),
            }
        })
    }
}

#[async_trait]
impl SchemaProvider for Catalog {
    fn table_names(&self) -> Vec<String> {
        FIXED_TABLES.iter().map(|table| table.name.to_owned()).chain(self.created.lock().keys().cloned()).collect()
    }

    /// Table functions and new views are looked up too, so the dialect reports unknown names.
    async fn table(&self, name: &str) -> Result<Option<Arc<dyn TableProvider>>> {
        let Some(table) = self.listed(name) else {
            return Ok(class_instances::open(name, Extent::Exact, &self.snapshots)
                .ok()
                .map(|table| Arc::new(table) as _));
        };
        let Some(view) = table.downcast_ref::<ViewTable>() else { return Ok(Some(table)) };
        let plan = rebind(view.logical_plan().clone(), &self.snapshots)?;
        Ok(Some(Arc::new(ViewTable::new(plan, view.definition().cloned()))))
    }

    fn register_table(&self, name: String, table: Arc<dyn TableProvider>) -> Result<Option<Arc<dyn TableProvider>>> {
        if self.table_exist(&name) {
            return exec_err!("the table {name} exists already");
        }
        Ok(self.created.lock().insert(name, table))
    }

    fn deregister_table(&self, name: &str) -> Result<Option<Arc<dyn TableProvider>>> {
        if FixedTable::named(name).is_some() {
            return exec_err!("the table {name} is part of the snapshot");
        }
        Ok(self.created.lock().remove(name))
    }

    fn table_exist(&self, name: &str) -> bool {
        FixedTable::named(name).is_some() || self.created.lock().contains_key(name)
    }
}

/// The schemas beside the default one: `instanceof`, `NAME` and `NAME.instanceof`.
#[derive(Debug)]
struct Tables {
    snapshots: Snapshots,
    only: Option<SnapshotId>,
    extent: Extent,
}

#[async_trait]
impl SchemaProvider for Tables {
    fn table_names(&self) -> Vec<String> {
        Vec::new()
    }

    async fn table(&self, name: &str) -> Result<Option<Arc<dyn TableProvider>>> {
        let snapshots = self.only.map_or_else(|| Ok(self.snapshots.clone()), |id| self.snapshots.only(id))?;
        match self.extent {
            Extent::Exact => Catalog::new(&snapshots).table(name).await,
            Extent::WithSubclasses => Ok(Some(Arc::new(class_instances::open(name, self.extent, &snapshots)?))),
        }
    }

    fn table_exist(&self, _: &str) -> bool {
        false
    }
}

/// Each snapshot is a schema and a catalog, as DataFusion reads `a.b` as the one and `a.b.c` as the other.
pub(super) fn catalog_list(default: &Arc<Catalog>) -> Result<Arc<dyn CatalogProviderList>> {
    let tables = |only, extent| Arc::new(Tables { snapshots: default.snapshots.clone(), only, extent });
    let (catalogs, schemas) = (MemoryCatalogProviderList::new(), MemoryCatalogProvider::new());
    for (id, name) in default.snapshots.members() {
        schemas.register_schema(name, tables(Some(id), Extent::Exact))?;
        let own = MemoryCatalogProvider::new();
        own.register_schema(INSTANCEOF, tables(Some(id), Extent::WithSubclasses))?;
        catalogs.register_catalog(name.into(), Arc::new(own));
    }
    schemas.register_schema(SCHEMA, default.clone())?;
    schemas.register_schema(INSTANCEOF, tables(None, Extent::WithSubclasses))?;
    catalogs.register_catalog(CATALOG.into(), Arc::new(schemas));
    Ok(Arc::new(catalogs))
}

/// A session's catalogs, or one of them, with tables that belong to one query.
#[derive(Debug)]
pub(super) struct ForQuery<T: ?Sized> {
    pub shared: Arc<T>,
    pub snapshots: Snapshots,
}

impl CatalogProviderList for ForQuery<dyn CatalogProviderList> {
    fn register_catalog(&self, name: String, catalog: Arc<dyn CatalogProvider>) -> Option<Arc<dyn CatalogProvider>> {
        self.shared.register_catalog(name, catalog)
    }

    fn catalog_names(&self) -> Vec<String> {
        self.shared.catalog_names()
    }

    fn catalog(&self, name: &str) -> Option<Arc<dyn CatalogProvider>> {
        let catalog: ForQuery<dyn CatalogProvider> =
            ForQuery { shared: self.shared.catalog(name)?, snapshots: self.snapshots.clone() };
        Some(Arc::new(catalog))
    }
}

impl CatalogProvider for ForQuery<dyn CatalogProvider> {
    fn schema_names(&self) -> Vec<String> {
        self.shared.schema_names()
    }

    fn schema(&self, name: &str) -> Option<Arc<dyn SchemaProvider>> {
        let schema = self.shared.schema(name)?;
        if let Some(catalog) = schema.downcast_ref::<Catalog>() {
            return Some(Arc::new(catalog.for_query(&self.snapshots)));
        }
        let Some(tables) = schema.downcast_ref::<Tables>() else { return Some(schema) };
        Some(Arc::new(Tables { snapshots: self.snapshots.clone(), only: tables.only, extent: tables.extent }))
    }

    fn register_schema(&self, name: &str, schema: Arc<dyn SchemaProvider>) -> Result<Option<Arc<dyn SchemaProvider>>> {
        self.shared.register_schema(name, schema)
    }

    fn deregister_schema(&self, name: &str, cascade: bool) -> Result<Option<Arc<dyn SchemaProvider>>> {
        self.shared.deregister_schema(name, cascade)
    }
}
