//! Sizes batches by the heap's longest texts and arrays.
//!
//! DataFusion counts a batch in rows, and keeps several outside its memory pool. 8,192 strings of a megabyte each
//! would be far past any limit, and no operator can be told to cut by bytes.

use std::sync::OnceLock;

use datafusion::common::Result;
use datafusion::common::tree_node::{TreeNode, TreeNodeRecursion};
use datafusion::datasource::source_as_provider;
use datafusion::logical_expr::{Expr, LogicalPlan};
use rayon::prelude::*;

use crate::heap::{Facet, Heap, Object};
use crate::snapshot::{Part, Snapshot};
use crate::sql::functions::Function;
use crate::sql::off_workers;
use crate::sql::scan::HeapTable;

/// About so many batches are under way in one partition at a time.
const BATCHES_IN_FLIGHT: usize = 8;
/// A sort that spills holds a few batches of each run while it merges them.
const BATCHES_IN_A_SORT: usize = 128;

/// Content of a heap that a cell can hold whole.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Content {
    Text,
    Array,
}

/// The greatest sizes of each kind of content, in descending order.
#[derive(Debug, Default)]
pub(in crate::sql) struct Widest {
    texts: OnceLock<Vec<usize>>,
    arrays: OnceLock<Vec<usize>>,
}

impl Widest {
    /// At most `rows`, and so few that the widest fit into a partition's share of memory.
    pub fn batch_rows(&self, plan: &LogicalPlan, snapshot: &Snapshot, share: usize, mut rows: usize) -> Result<usize> {
        let (heap, most) = (snapshot.heap(), rows);
        let sorts_all = plan.exists(|node| Ok(matches!(node, LogicalPlan::Sort(sort) if sort.fetch.is_none())))?;
        let batches = if sorts_all { BATCHES_IN_A_SORT } else { BATCHES_IN_FLIGHT };
        for content in contents_of(plan)?.into_iter().filter(|_| heap.offers(Facet::FieldValues)) {
            let known = if content == Content::Text { &self.texts } else { &self.arrays };
            let sizes = match known.get() {
                Some(sizes) => sizes,
                None => {
                    off_workers(|| snapshot.prepare(&[Part::Addresses]))?;
                    let sizes = off_workers(|| heap.store().workers().run(|| greatest_sizes(heap, content, most)))??;
                    known.get_or_init(|| sizes)
                }
            };
            // If all the wide ones fit at once, it does not matter how many batches they are in.
            if sizes.iter().sum::<usize>() > share / 2 {
                let mut room = share / batches;
                let fits = |size: &&usize| room.checked_sub(**size).map(|rest| room = rest).is_some();
                rows = rows.min(1 + sizes.iter().skip(1).take_while(fits).count());
            }
        }
        Ok(rows)
    }
}

fn contents_of(plan: &LogicalPlan) -> Result<Vec<Content>> {
    let mut contents = Vec::new();
    plan.apply_with_subqueries(|node| {
        if let LogicalPlan::TableScan(scan) = node
            && let Some(table) = source_as_provider(&scan.source)?.downcast_ref::<HeapTable>()
        {
            let is_read = |name: &str| scan.projected_schema.has_column_with_unqualified_name(name);
            contents.extend(
                table.columns.iter().filter(|column| is_read(&column.name)).filter_map(|column| column.content),
            );
        }
        node.apply_expressions(|expr| {
            expr.apply(|part| {
                if let Expr::ScalarFunction(call) = part {
                    contents.extend(Function::of(&call.func).and_then(|function| (function.content)(&call.args)));
                }
                Ok(TreeNodeRecursion::Continue)
            })
        })
    })?;
    contents.dedup();
    Ok(contents)
}

fn greatest_sizes(heap: &Heap, content: Content, count: usize) -> Result<Vec<usize>> {
    let lookup = heap.lookup()?;
    let classes = match content {
        Content::Text => heap.classes().map(|(id, _)| id).filter(|&id| heap.has_stored_text(id)).collect(),
        Content::Array => heap.classes_where(|class| class.element.is_some()),
    };
    let greatest = |mut sizes: Vec<usize>| {
        if sizes.len() > count {
            sizes.select_nth_unstable_by(count, |one, other| other.cmp(one));
            sizes.truncate(count);
        }
        sizes
    };
    let in_chunk = |chunk| {
        heap.monitor().check()?;
        let mut objects: Vec<Object> = Vec::new();
        heap.scan(chunk, &classes, &mut objects);
        let size = |object| match content {
            Content::Text => lookup.stored_text(object).map_or(0, |text| text.length()),
            Content::Array => object.data.len(),
        };
        Ok::<_, crate::SnapshotError>(objects.iter().map(size).collect())
    };
    let chunks = heap.chunks_with(&classes).into_par_iter();
    let mut sizes =
        greatest(chunks.map(in_chunk).try_reduce(Vec::new, |one, other| Ok(greatest([one, other].concat())))?);
    sizes.sort_unstable_by(|one, other| other.cmp(one));
    Ok(sizes)
}
