//! The columns that any object gives without being read. Filters on them are applied in the scan.

use datafusion::arrow::array::ArrayRef;
use datafusion::arrow::datatypes::DataType;
use datafusion::common::{Result, internal_err};

use crate::heap::{ClassId, Heap, Object, Shape};
use crate::sql::SnapshotId;
use crate::sql::class_names::name_array;
use crate::sql::reference::reference_array;
use crate::sql::types::{SqlType, integer_array, shared_text_array};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Fact {
    /// The name of the snapshot. `HeapTable` adds this column where there are several.
    Snapshot,
    Address,
    ClassName,
    ClassAddress,
    Kind,
    Length,
    ShallowSize,
}

impl Fact {
    pub fn data_type(self) -> DataType {
        match self {
            Self::Address | Self::ClassAddress => SqlType::Reference.arrow(),
            Self::Snapshot | Self::ClassName | Self::Kind => SqlType::Text.arrow(),
            Self::Length | Self::ShallowSize => SqlType::Integer.arrow(),
        }
    }

    /// Whether it is the same for all instances of a class.
    pub fn is_of_class(self) -> bool {
        matches!(self, Self::ClassName | Self::ClassAddress)
    }

    pub fn of_classes(self, id: SnapshotId, heap: &Heap, classes: impl Iterator<Item = ClassId>) -> Result<ArrayRef> {
        match self {
            Self::Snapshot => internal_err!("only a table knows the names of its snapshots"),
            Self::ClassName => name_array(heap, classes.map(Some)),
            _ => Ok(reference_array(id, classes.map(|class| heap.class(class).address))),
        }
    }

    pub fn of_objects(self, id: SnapshotId, heap: &Heap, objects: &[&Object]) -> Result<ArrayRef> {
        let objects = objects.iter();
        Ok(match self {
            Self::Snapshot | Self::ClassName | Self::ClassAddress => {
                self.of_classes(id, heap, objects.map(|object| object.class))?
            }
            Self::Address => reference_array(id, objects.map(|object| Some(object.address))),
            Self::Kind => {
                let kinds = objects.map(|object| match object.shape {
                    Shape::Instance => 0,
                    Shape::Array { .. } => 1,
                    Shape::Class(_) => 2,
                });
                shared_text_array(&["instance", "array", "class"], (kinds.collect(), None))?
            }
            Self::Length => integer_array(objects.map(|object| object.length().map(i64::from))),
            Self::ShallowSize => integer_array(objects.map(|object| Some(object.size as i64))),
        })
    }
}
