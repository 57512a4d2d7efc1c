//! Finds tables by name: the fixed ones, the user's own, and any class on demand.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use async_trait::async_trait;
use datafusion::catalog::{SchemaProvider, TableProvider};
use datafusion::common::{Result, exec_err, plan_err};

use super::Snapshots;
use super::error::suggestion;
use super::scan::HeapTable;
use super::tables::class_instances::{self, Extent};
use super::tables::{FIXED_TABLES, FixedTable};

pub(super) const CATALOG: &str = "oopsql";
pub(super) const SCHEMA: &str = "public";
pub(super) const INSTANCEOF: &str = "instanceof";

#[derive(Debug)]
pub(super) struct Catalog {
    snapshots: Snapshots,
    created: Mutex<BTreeMap<String, Arc<dyn TableProvider>>>,
}

impl Catalog {
    pub fn new(snapshots: &Snapshots) -> Self {
        Self { snapshots: snapshots.clone(), created: Mutex::default() }
    }

    fn created(&self) -> MutexGuard<'_, BTreeMap<String, Arc<dyn TableProvider>>> {
        self.created.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn listed(&self, name: &str) -> Option<Arc<dyn TableProvider>> {
        match FixedTable::named(name) {
            Some(table) => Some(Arc::new(table.open(&self.snapshots))),
            None => self.created().get(name).cloned(),
        }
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
        FIXED_TABLES.iter().map(|table| table.name.to_owned()).chain(self.created().keys().cloned()).collect()
    }

    /// Table functions and new views are looked up too, so the dialect reports unknown names.
    async fn table(&self, name: &str) -> Result<Option<Arc<dyn TableProvider>>> {
        Ok(self
            .listed(name)
            .or_else(|| Some(Arc::new(class_instances::open(name, Extent::Exact, &self.snapshots).ok()?))))
    }

    fn register_table(&self, name: String, table: Arc<dyn TableProvider>) -> Result<Option<Arc<dyn TableProvider>>> {
        if self.table_exist(&name) {
            return exec_err!("the table {name} exists already");
        }
        Ok(self.created().insert(name, table))
    }

    fn deregister_table(&self, name: &str) -> Result<Option<Arc<dyn TableProvider>>> {
        if FixedTable::named(name).is_some() {
            return exec_err!("the table {name} is part of the snapshot");
        }
        Ok(self.created().remove(name))
    }

    fn table_exist(&self, name: &str) -> bool {
        FixedTable::named(name).is_some() || self.created().contains_key(name)
    }
}

/// The schema `instanceof`.
#[derive(Debug)]
pub(super) struct Subtypes(pub Snapshots);

#[async_trait]
impl SchemaProvider for Subtypes {
    fn table_names(&self) -> Vec<String> {
        Vec::new()
    }

    async fn table(&self, name: &str) -> Result<Option<Arc<dyn TableProvider>>> {
        Ok(Some(Arc::new(class_instances::open(name, Extent::WithSubclasses, &self.0)?)))
    }

    fn table_exist(&self, _: &str) -> bool {
        false
    }
}
