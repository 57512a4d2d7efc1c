//! `inspect`

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::{Tool, at_address};
use crate::diagnostic::{Diagnostic, Hint};
use crate::heap::Facet;
use crate::mcp::call::Call;
use crate::mcp::shelf::Sight;
use crate::mcp::table::{Limits, Table};
use crate::sql::{Parameter, Snapshots};

const MAX_DEPTH: usize = 8;
/// For each part of the result.
const PART_BYTES: usize = 8 << 10;

const OBJECT: &str = "select address, class_name, kind, length, shallow_size, retained_size, reachability, dominator, \
                      path_to_root(address) as path from objects where address = $address";
const REFERENCES: &str = "select kind, name, idx, target, class_name(target) as class_name, \
                          retained_size(target) as retained_size from refs where source = $address \
                          order by retained_size desc, idx, name, address_of(target) limit $limit";
const REFERRERS: &str = "select * from referrer_groups(object_at($address)) limit $limit";
const RETAINS: &str = "select class_name, objects, retained_size, largest, field from \
                       dominator_tree(object_at($address), 1) order by retained_size desc, id limit $limit";

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Inspect {
    /// The object, such as "0x7ff0a8". For a class's statics, pass its address from the table `classes`.
    address: String,
    /// A handle or a path. It can be left out if there is just one snapshot.
    snapshot: Option<String>,
    /// The levels of `content`; 2 by default, and 8 at most.
    depth: Option<usize>,
    /// The most rows of each table; 20 by default.
    limit: Option<usize>,
}

#[derive(Serialize, JsonSchema)]
pub(super) struct Inspected {
    /// Its class, its sizes, its dominator, and the shortest path to it from a GC root.
    object: Map<String, Value>,
    /// Its fields or elements with their values, unless values are withheld. `$cut` marks what is left out.
    #[serde(skip_serializing_if = "Option::is_none")]
    content: Option<Value>,
    /// What it refers to, the largest first.
    references: Table,
    /// What refers to it, by class and field.
    referrers: Table,
    /// What it alone keeps alive, one level down, by class.
    retains: Table,
}

impl Tool for Inspect {
    const NAME: &str = "inspect";
    const DESCRIPTION: &str = "Show one object: its class and sizes, a path from a GC root, its fields, what refers to \
                               it, and what it alone keeps alive.";

    type Output = Inspected;

    fn run(self, call: &Call) -> Result<Inspected, Diagnostic> {
        let (mut values, limits) = (at_address(&self.address)?, Limits::of_rows(self.limit, 20)?);
        // One more row tells whether there are more.
        values.insert("limit".into(), Parameter::Integer(limits.rows as i64 + 1));
        let snapshot = call.snapshot(self.snapshot.as_deref(), Sight::Permitted)?;
        let has_content = !snapshot.withholds_values() && snapshot.heap().offers(Facet::FieldValues);
        let queries = call.on(Snapshots::single(snapshot))?;
        let table = |text| queries.sql(text, &values, Limits { bytes: PART_BYTES, ..limits });
        let object = table(OBJECT)?.records().0.pop().ok_or_else(|| {
            Diagnostic::invalid(format!("there is no object at {}", self.address))
                .with_hint(Hint::Advice("an address holds only in the snapshot whose result had it".into()))
        })?;
        let content = || {
            let (depth, whole) =
                (self.depth.unwrap_or(2).min(MAX_DEPTH), Limits { cell_bytes: limits.bytes, ..limits });
            let text = format!("select read_object(object_at($address), {depth}, {PART_BYTES})");
            let json = queries.sql(&text, &values, whole)?.rows.concat().pop().unwrap_or_default();
            Ok::<_, Diagnostic>(json.as_str().and_then(|json| serde_json::from_str(json).ok()).unwrap_or(json))
        };
        Ok(Inspected {
            object,
            content: has_content.then(content).transpose()?,
            references: table(REFERENCES)?,
            referrers: table(REFERRERS)?,
            retains: table(RETAINS)?,
        })
    }
}
