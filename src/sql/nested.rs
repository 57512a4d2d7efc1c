//! Reaches the leaves of lists, structs and maps, where references may lie too.

use std::sync::Arc;

use datafusion::arrow::array::{Array, ArrayRef, make_array};
use datafusion::arrow::datatypes::{DataType, Field, FieldRef};
use datafusion::common::Result;

fn children(of: &DataType) -> &[FieldRef] {
    match of {
        DataType::List(item)
        | DataType::LargeList(item)
        | DataType::FixedSizeList(item, _)
        | DataType::Map(item, _) => std::slice::from_ref(item),
        DataType::Struct(fields) => fields,
        _ => &[],
    }
}

fn with_children(of: &DataType, types: impl Iterator<Item = DataType>) -> DataType {
    let retyped = |(field, of): (&FieldRef, DataType)| Arc::new(Field::clone(field).with_data_type(of));
    let fields: Vec<FieldRef> = children(of).iter().zip(types).map(retyped).collect();
    match of {
        DataType::List(_) => DataType::List(fields[0].clone()),
        DataType::LargeList(_) => DataType::LargeList(fields[0].clone()),
        DataType::FixedSizeList(_, size) => DataType::FixedSizeList(fields[0].clone(), *size),
        DataType::Map(_, sorted) => DataType::Map(fields[0].clone(), *sorted),
        DataType::Struct(_) => DataType::Struct(fields.into()),
        leaf => leaf.clone(),
    }
}

/// The type itself, if it is not nested.
pub(crate) fn leaf_types(of: &DataType) -> Vec<&DataType> {
    match children(of) {
        [] => vec![of],
        fields => fields.iter().flat_map(|field| leaf_types(field.data_type())).collect(),
    }
}

/// The type with `new` in place of each part that is wanted.
pub(crate) fn map_leaf_types(of: &DataType, is_wanted: &dyn Fn(&DataType) -> bool, new: &DataType) -> DataType {
    if is_wanted(of) {
        return new.clone();
    }
    with_children(of, children(of).iter().map(|field| map_leaf_types(field.data_type(), is_wanted, new)))
}

/// The array with each part that is wanted replaced by one of the same length.
pub(crate) fn map_leaves(
    array: &ArrayRef,
    is_wanted: &dyn Fn(&DataType) -> bool,
    replace: &mut dyn FnMut(&ArrayRef) -> Result<ArrayRef>,
) -> Result<ArrayRef> {
    if is_wanted(array.data_type()) {
        return replace(array);
    }
    if children(array.data_type()).is_empty() {
        return Ok(array.clone());
    }
    let data = array.to_data();
    let mapped = data.child_data().iter().map(|child| map_leaves(&make_array(child.clone()), is_wanted, replace));
    let mapped = mapped.collect::<Result<Vec<_>>>()?;
    let data_type = with_children(array.data_type(), mapped.iter().map(|child| child.data_type().clone()));
    let children = mapped.iter().map(|child| child.to_data()).collect();
    Ok(make_array(data.into_builder().data_type(data_type).child_data(children).build()?))
}
