//! The table function `instances('regex')`.

use std::sync::Arc;

use datafusion::catalog::{TableFunctionArgs, TableFunctionImpl, TableProvider};
use datafusion::common::{Result, plan_datafusion_err, plan_err};
use regex::Regex;

use super::class_instances::THIS;
use crate::heap::{ClassSet, Heap, Object};
use crate::sql::Snapshots;
use crate::sql::scan::{Column, Fact, HeapTable, Rows, Scan, Table};

pub(in crate::sql) const NAME: &str = "instances";

#[derive(Debug)]
pub(in crate::sql) struct InstancesFunction(pub Snapshots);

impl TableFunctionImpl for InstancesFunction {
    fn call_with_args(&self, args: TableFunctionArgs) -> Result<Arc<dyn TableProvider>> {
        let pattern = match args.exprs() {
            [pattern] => pattern.as_literal().and_then(|literal| literal.try_as_str()?),
            _ => None,
        };
        let Some(pattern) = pattern else {
            return plan_err!("write {NAME}('regex'), with a regular expression for class names");
        };
        Ok(Arc::new(open(pattern, &self.0)?))
    }
}

pub(crate) fn open(pattern: &str, snapshots: &Snapshots) -> Result<HeapTable> {
    let pattern = Regex::new(pattern).map_err(|error| plan_datafusion_err!("{NAME}: {error}"))?;
    Ok(HeapTable::new(NAME, Instances(pattern), snapshots))
}

pub(crate) struct Instances(pub Regex);

impl Table for Instances {
    type Row<'a> = &'a Object<'a>;

    const ROWS: Rows = Rows::OnePerObject;

    fn columns(&self) -> Vec<Column<Self>> {
        vec![
            Column::<Self>::fact(THIS, "The object.", Fact::Address, |row, _| row),
            Column::<Self>::fact("class_name", "The name of its class.", Fact::ClassName, |row, _| row),
        ]
    }

    fn classes(&self, heap: &Heap) -> Result<ClassSet> {
        Ok(heap.classes_where(|class| self.0.is_match(&class.name)))
    }

    fn rows<'a>(&self, scan: &Scan<'a>, rows: &mut Vec<Self::Row<'a>>) -> Result<()> {
        rows.extend(scan.objects);
        Ok(())
    }
}
