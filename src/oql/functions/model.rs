//! The attributes and tests that MAT's model has for objects, arrays, classes and loaders.

use datafusion::arrow::array::ArrayRef;
use datafusion::common::{Result, exec_err};
use foldhash::HashMap;

use crate::diagnostic::{Diagnostic, Hint};
use crate::heap::{Address, Class, ClassId, Heap, Object, Shape, ValueType};
use crate::snapshot::Part;
use crate::sql::class_names::name_array;
use crate::sql::field_values::PerClass;
use crate::sql::functions::{Call, Function, Parameter, Returns};
use crate::sql::reference::{REFERENCE, reference_array, references};
use crate::sql::types::{SqlType, boolean_array, integer_array, list_array, list_of};

const LOADER_CLASS: &str = "java.lang.ClassLoader";

const INTEGER: Function = Function { returns: Returns::Always(SqlType::Integer), ..Function::OF_REFERENCE };
const BOOLEAN: Function = Function { returns: Returns::Always(SqlType::Boolean), ..Function::OF_REFERENCE };
const CLASSES: Function = Function {
    returns: Returns::Computed(|_, _| Ok(list_of(REFERENCE))),
    parts: &[Part::Addresses, Part::View],
    ..Function::OF_REFERENCE
};

/// NULL for an object that the snapshot lacks.
pub(in crate::oql) const PRESENT: Function = Function {
    name: "present",
    evaluate: |call| {
        let (lookup, given) = (call.heap.lookup()?, call.array(0)?);
        let addresses = || references(&given).map(|reference| Some(reference?.address));
        let is_present = |address: &Address| lookup.index_of(*address).is_some();
        // Counting does not wait for one look-up before it starts the next, and mostly nothing is missing.
        if addresses().flatten().filter(is_present).count() == given.len() - given.null_count() {
            return Ok(given);
        }
        Ok(reference_array(call.id, addresses().map(|address| address.filter(is_present))))
    },
    ..Function::OF_REFERENCE
};

/// Fails for a number that is neither 0 nor the address of an object in view.
pub(in crate::oql) const OBJECT_AT: Function = Function {
    name: "objectAt",
    parameters: &[Parameter::Integer],
    parts: &[Part::Addresses, Part::View],
    evaluate: |call| {
        let (lookup, numbers) = (call.heap.lookup()?, call.integers(0)?);
        let addresses = || numbers.iter().map(|number| Address::new(number? as u64));
        let view = call.snapshot.view()?;
        for address in addresses().flatten() {
            match lookup.index_of(address) {
                Some(object) if view.has_numbered(object) => {}
                Some(_) => {
                    let garbage = Diagnostic::failed(format!("the object at {address} is garbage"));
                    return Err(garbage.with_hint(Hint::AllObjects).into());
                }
                None => return exec_err!("a long stands for an address here, and there is no object at {address}"),
            }
        }
        Ok(reference_array(call.id, addresses()))
    },
    ..Function::OF_REFERENCE
};

pub(in crate::oql) const CLASS_OF: Function = Function {
    name: "classof",
    evaluate: |call| {
        Ok(reference_array(call.id, call.objects(0)?.iter().map(|object| call.heap.class((*object)?.class).address)))
    },
    ..Function::OF_REFERENCE
};

/// Whether the object is a string, a box or the like, whose address says nothing about it.
pub(in crate::oql) const IS_VALUE: Function = Function {
    name: "isValue",
    evaluate: |call| {
        Ok(boolean_array(call.objects(0)?.iter().map(|object| Some(call.heap.is_value((*object)?.class)))))
    },
    ..BOOLEAN
};

pub(in crate::oql) const LENGTH: Function = Function {
    name: "length",
    evaluate: |call| {
        let objects = of_kind(call, "an array", Interface::IArray)?;
        Ok(integer_array(objects.iter().map(|array| Some((*array)?.length()?.into()))))
    },
    ..INTEGER
};

pub(in crate::oql) const NAME: Function = Function {
    name: "name",
    returns: Returns::Always(SqlType::Text),
    evaluate: |call| name_array(call.heap, class_ids(call)?.into_iter()),
    ..Function::OF_REFERENCE
};

pub(in crate::oql) const SUPER_CLASS: Function = Function {
    name: "superClass",
    evaluate: |call| {
        Ok(reference_array(call.id, classes(call)?.map(|class| call.heap.class(class?.super_class?).address)))
    },
    ..Function::OF_REFERENCE
};

pub(in crate::oql) const LOADER: Function = Function {
    name: "classLoader",
    evaluate: |call| Ok(reference_array(call.id, classes(call)?.map(|class| class?.loader))),
    ..Function::OF_REFERENCE
};

pub(in crate::oql) const LOADER_ADDRESS: Function = Function {
    name: "classLoaderAddress",
    evaluate: |call| Ok(integer_array(classes(call)?.map(|class| Some(class?.loader.map_or(0, Address::get) as i64)))),
    ..INTEGER
};

pub(in crate::oql) const INSTANCE_SIZE: Function = Function {
    name: "heapSizePerInstance",
    evaluate: |call| Ok(integer_array(classes(call)?.map(|class| Some(class?.instance_size? as i64)))),
    ..INTEGER
};

pub(in crate::oql) const INSTANCE_COUNT: Function = Function {
    name: "numberOfObjects",
    parts: &[Part::Addresses, Part::ViewTotals],
    evaluate: |call| {
        let totals =
            class_ids(call)?.into_iter().map(|class| class.map(|class| call.snapshot.totals(class)).transpose());
        Ok(integer_array(totals.collect::<Result<Vec<_>, _>>()?.into_iter().map(|totals| Some(totals?.count as i64))))
    },
    ..INTEGER
};

pub(in crate::oql) const IS_ARRAY_TYPE: Function = Function {
    name: "arrayType",
    evaluate: |call| Ok(boolean_array(classes(call)?.map(|class| Some(class?.element.is_some())))),
    ..BOOLEAN
};

pub(in crate::oql) const HAS_SUPER_CLASS: Function = Function {
    name: "hasSuperClass",
    evaluate: |call| Ok(boolean_array(classes(call)?.map(|class| Some(class?.super_class.is_some())))),
    ..BOOLEAN
};

pub(in crate::oql) const DOES_EXTEND: Function = Function {
    name: "doesExtend",
    parameters: &[Parameter::Reference, Parameter::Text],
    evaluate: |call| {
        let extends =
            |class: ClassId, name| call.heap.class(class).name != name && call.heap.is_assignable(class, name);
        let names = call.texts(1)?;
        Ok(boolean_array(class_ids(call)?.into_iter().zip(&names).map(|(class, name)| Some(extends(class?, name?)))))
    },
    ..BOOLEAN
};

pub(in crate::oql) const SUBCLASSES: Function =
    Function { name: "subclasses", evaluate: |call| descendants(call, 1), ..CLASSES };

pub(in crate::oql) const ALL_SUBCLASSES: Function =
    Function { name: "allSubclasses", evaluate: |call| descendants(call, usize::MAX), ..CLASSES };

pub(in crate::oql) const DEFINED_CLASSES: Function = Function {
    name: "definedClasses",
    evaluate: |call| {
        of_kind(call, "a class loader", Interface::IClassLoader)?;
        classes_by(call, |class| call.heap.class(class).loader)
    },
    ..CLASSES
};

/// The types of MAT's model that `IMPLEMENTS` can test for.
#[derive(Clone, Copy, Debug, strum::EnumString)]
#[expect(clippy::enum_variant_names, reason = "these are MAT's names")]
pub(in crate::oql) enum Interface {
    IObject,
    IInstance,
    IClass,
    IClassLoader,
    IArray,
    IObjectArray,
    IPrimitiveArray,
}

pub(in crate::oql) const IMPLEMENTS: Function = Function {
    name: "implements",
    parameters: &[Parameter::Reference, Parameter::Text],
    evaluate: |call| {
        let mut test =
            call.constant_text(1)?.and_then(|name| name.parse().ok()).unwrap_or(Interface::IObject).test(call.heap);
        Ok(boolean_array(call.objects(0)?.iter().map(|object| Some(object.as_ref().is_some_and(&mut test)))))
    },
    ..BOOLEAN
};

impl Interface {
    fn test(self, heap: &Heap) -> impl FnMut(&Object) -> bool {
        let mut loaders = PerClass::new(|class| heap.descends_from(class, LOADER_CLASS));
        move |object| match self {
            Self::IObject => true,
            Self::IInstance => object.shape == Shape::Instance,
            Self::IClass => matches!(object.shape, Shape::Class(_)),
            Self::IClassLoader => loaders.get(object.class),
            Self::IArray => matches!(object.shape, Shape::Array { .. }),
            Self::IObjectArray => heap.class(object.class).element == Some(ValueType::Object),
            Self::IPrimitiveArray => heap.class(object.class).element.is_some_and(|of| of != ValueType::Object),
        }
    }
}

/// The objects of the first argument, which must all be of the kind that has the attribute.
fn of_kind<'a>(call: &Call<'a>, kind: &str, interface: Interface) -> Result<Vec<Option<Object<'a>>>> {
    let (objects, mut test) = (call.objects(0)?, interface.test(call.heap));
    let Some(other) = objects.iter().flatten().find(|object| !test(object)) else { return Ok(objects) };
    exec_err!(
        "the query asks for an attribute of {kind}, and {} @ {} is none\n\
         hint: test the kind first, as in x IMPLEMENTS org.eclipse.mat.snapshot.model.{interface:?} AND …",
        call.heap.class(other.class).name,
        other.address
    )
}

fn class_ids(call: &Call) -> Result<Vec<Option<ClassId>>> {
    let own = |object: Option<Object>| if let Shape::Class(class) = object?.shape { Some(class) } else { None };
    Ok(of_kind(call, "a class", Interface::IClass)?.into_iter().map(own).collect())
}

fn classes<'a>(call: &Call<'a>) -> Result<impl Iterator<Item = Option<&'a Class>> + use<'a>> {
    let heap = call.heap;
    Ok(class_ids(call)?.into_iter().map(move |class| Some(heap.class(class?))))
}

fn descendants(call: &Call, generations: usize) -> Result<ArrayRef> {
    class_ids(call)?;
    let heap = call.heap;
    classes_by(call, |class| heap.lineage(class).skip(1).take(generations).filter_map(|id| heap.class(id).address))
}

/// For each row, the classes in view that have its object among their `owners`.
fn classes_by<I: IntoIterator<Item = Address>>(call: &Call, owners: impl Fn(ClassId) -> I) -> Result<ArrayRef> {
    let addresses = call.addresses(0)?;
    let mut members: HashMap<Address, Vec<Address>> =
        addresses.iter().flatten().map(|&owner| (owner, Vec::new())).collect();
    let mut classes: Vec<Object> = call.heap.classes().filter_map(|(id, _)| call.heap.class_object(id)).collect();
    call.snapshot.retain_in_view(&mut classes)?;
    for class in classes {
        let Shape::Class(id) = class.shape else { continue };
        for owner in owners(id) {
            members.entry(owner).and_modify(|list| list.push(class.address));
        }
    }
    let lists: Vec<_> = addresses.iter().map(|owner| members.get(&(*owner)?)).collect();
    let items = reference_array(call.id, lists.iter().flatten().copied().flatten().copied().map(Some));
    list_array(items, &lists.iter().map(|list| list.map(Vec::len)).collect::<Vec<_>>())
}
