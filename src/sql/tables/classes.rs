//! The `classes` table.

use datafusion::common::Result;

use crate::heap::{Class, ClassId, Facet, Heap, Totals, ValueType};
use crate::snapshot::Part;
use crate::sql::scan::{Column, Rows, Scan, Table};
use crate::sql::types::{SqlType, integer_array};

pub(super) struct Classes;

pub(super) struct Row<'a> {
    id: ClassId,
    class: &'a Class,
    parent: Option<&'a Class>,
    totals: Totals,
}

impl Table for Classes {
    type Row<'a> = Row<'a>;

    const ROWS: Rows = Rows::Listed;
    const PARTS: &[Part] = &[Part::View, Part::ViewTotals];

    fn columns(&self) -> Vec<Column<Self>> {
        type C = Column<Classes>;
        vec![
            C::reference("address", "The class object.", |row, _| row.class.address),
            C::text("name", "As in Java source, with `$` kept.", |row, _| Some(row.class.name.as_str().into())),
            C::reference("super", "The superclass.", |row, _| row.parent?.address).needing(Facet::Superclasses),
            C::text("super_name", "The name of the superclass.", |row, _| Some(row.parent?.name.as_str().into()))
                .needing(Facet::Superclasses),
            C::reference("loader", "The class loader; NULL for the boot loader.", |row, _| row.class.loader)
                .needing(Facet::Loaders),
            C::integer("depth", "The number of superclasses.", |row, scan| {
                scan.heap.offers(Facet::Superclasses).then(|| scan.heap.lineage(row.id).count() as i64 - 1)
            })
            .needing(Facet::Superclasses),
            C::boolean("is_array", "Whether its instances are arrays.", |row, _| Some(row.class.element.is_some())),
            C::text("element_type", "The type of an array's elements.", |row, _| {
                Some(row.class.element_name()?.into())
            }),
            C::integer("instance_size", "Bytes in one instance; NULL for arrays.", |row, _| {
                Some(row.class.instance_size? as i64)
            }),
            C::integer("instance_slots", "The same, in slots of a reference's size.", |row, scan| {
                Some((row.class.instance_size? / u64::from(scan.heap.info().layout.reference_size)) as i64)
            }),
            C::integer("reference_slots", "Reference fields, inherited ones too.", |row, scan| {
                row.class.instance_size.map(|_| reference_fields(scan.heap, row.id) as i64)
            }),
            C::integer("instance_count", "Instances of exactly this class.", |row, _| Some(row.totals.count as i64)),
            C::integer("total_shallow_size", "Their bytes.", |row, _| Some(row.totals.bytes as i64)),
            C::new(
                "total_retained_size",
                "The bytes that would be freed if they all went: their `retained_set_size`.",
                SqlType::Integer.arrow(),
                |scan, rows| {
                    let totals = scan.snapshot.graph()?.retained_totals()?;
                    Ok(integer_array(rows.iter().map(|row| Some(totals[row.id.index()] as i64))))
                },
            )
            .using(&[Part::RetainedTotals]),
        ]
    }

    fn rows<'a>(&self, scan: &Scan<'a>, rows: &mut Vec<Row<'a>>) -> Result<()> {
        for (id, class) in scan.heap.classes() {
            if !scan.snapshot.shows_class(id)? {
                continue;
            }
            let parent = class.super_class.map(|parent| scan.heap.class(parent));
            rows.push(Row { id, class, parent, totals: scan.snapshot.totals(id)? });
        }
        Ok(())
    }
}

/// Without field names, it is a lower bound: the most that an instance of the class or a superclass holds.
fn reference_fields(heap: &Heap, class: ClassId) -> usize {
    if !heap.offers(Facet::FieldValues) {
        return heap.lineage(class).filter_map(|class| heap.class(class).seen_references).max().unwrap_or(0) as usize;
    }
    heap.lineage(class)
        .flat_map(|class| &heap.class(class).fields)
        .filter(|field| field.value_type == ValueType::Object)
        .count()
}
