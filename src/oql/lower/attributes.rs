//! `@attributes`: the properties that MAT's model has for objects and other values.

use datafusion::functions::core::expr_fn::get_field;
use datafusion::logical_expr::{Expr, ident, lit};

use super::scope::Scope;
use super::typed::{Nulls, Type, Typed};
use super::{ATTRIBUTE_NAMES, Result};
use crate::heap::Facet;
use crate::oql::functions::{ENTRY_KEY, ENTRY_VALUE, Reading, checked, model, names, strings};
use crate::oql::problem::Place;
use crate::oql::subjects;
use crate::oql::syntax::SNAPSHOT_HINT;
use crate::sql::error::suggestion;
use crate::sql::functions::Function;

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::EnumString, strum::VariantNames)]
#[strum(serialize_all = "camelCase")]
pub(super) enum Attribute {
    Object,
    ObjectAddress,
    ObjectId,
    UsedHeapSize,
    RetainedHeapSize,
    DisplayName,
    TechnicalName,
    ClassSpecificName,
    Clazz,
    Length,
    ValueArray,
    ReferenceArray,
    Name,
    SuperClass,
    Subclasses,
    AllSubclasses,
    NumberOfObjects,
    HeapSizePerInstance,
    ArrayType,
    ClassLoaderAddress,
    ClassLoaderId,
    DefinedClasses,
}

impl Attribute {
    fn needs(self) -> Option<Facet> {
        match self {
            Self::Length => Some(Facet::ArrayLengths),
            Self::SuperClass | Self::Subclasses | Self::AllSubclasses => Some(Facet::Superclasses),
            Self::ClassLoaderAddress | Self::ClassLoaderId | Self::DefinedClasses => Some(Facet::Loaders),
            Self::DisplayName | Self::ClassSpecificName => Some(Facet::FieldValues),
            _ => None,
        }
    }
}

impl Scope<'_> {
    pub fn attribute(&mut self, receiver: Typed, name: &str, place: Place) -> Result<Typed> {
        let is_of_entry = [ENTRY_KEY, ENTRY_VALUE].contains(&name);
        let receiver = match &receiver.of {
            Type::Open(readings) if is_of_entry && readings.contains(&Reading::Entry) => {
                receiver.read_as(Reading::Entry)
            }
            Type::Open(_) => receiver.read_as(Reading::Object),
            Type::Entry if !is_of_entry => receiver.entry_as_object(),
            Type::Address => self.pasted(receiver, place)?,
            _ => self.settle(receiver)?,
        };
        match (&receiver.of, name.parse()) {
            (Type::Null, _) => Ok(receiver),
            (Type::Object, Ok(attribute)) => self.object_attribute(receiver, attribute),
            (Type::Entry, _) if is_of_entry => {
                Ok(Typed::new(get_field(receiver.expr, name), Type::Object, Nulls::Fail))
            }
            (Type::List(_), Ok(Attribute::Length)) => self.list_size(receiver),
            (Type::Text, Ok(Attribute::Length)) => {
                Ok(Typed::new(self.context.call(&strings::LENGTH, [receiver.expr]), Type::Int, receiver.nulls))
            }
            (Type::Text, _) if name == "empty" => {
                Ok(Typed::new(receiver.expr.eq(lit("")), Type::Boolean, receiver.nulls))
            }
            (of, _) => {
                let known = ATTRIBUTE_NAMES.iter().filter(|_| *of == Type::Object);
                let close = suggestion(name, known.copied());
                let problem =
                    place.problem(format!("this is {}, which has no attribute @{name}{close}", of.in_words()));
                Err(problem.hint(hint_for(name)).into())
            }
        }
    }

    pub fn list_size(&self, list: Typed) -> Result<Typed> {
        let size = Typed::new(self.context.call_sql("array_length", [list.expr])?, Type::Int, list.nulls);
        Ok(Typed { expr: size.held_as(&Type::Int), ..size })
    }

    pub fn object_attribute(&self, object: Typed, attribute: Attribute) -> Result<Typed> {
        use Attribute::*;
        attribute.needs().map(|facet| self.context.heap.require(facet)).transpose()?;
        if let Some(column) = self.attribute_column(&object, attribute) {
            return Ok(column);
        }
        let (context, nulls, is_class) = (self.context, object.nulls, self.is_class(&object));
        let link = || object.clone().into_link();
        let own = |function: &'static Function, of| Typed::new(context.call(function, [link()]), of, nulls);
        let sql = |function, argument| Ok(Typed::new(context.call_sql(function, [argument])?, Type::Long, nulls));
        let fallible = |value: Typed| Typed { expr: checked(value.expr), ..value };
        let of_class = |function, of| if is_class { own(function, of) } else { fallible(own(function, of)) };
        let at_least = |least: Nulls, value: Typed| Typed { nulls: value.nulls.max(least), ..value };
        let whole = || self.subscript(object.clone(), vec![lit(0i64), lit(-1i64)]);

        Ok(match attribute {
            Object => own(&model::PRESENT, Type::Object),
            ObjectId => Typed { of: Type::Id, ..object },
            ObjectAddress => return sql("address_of", object.expr),
            UsedHeapSize => return sql("shallow_size", link()),
            RetainedHeapSize => at_least(Nulls::Pass, sql("retained_size", link())?),
            DisplayName => own(&names::DISPLAY_NAME, Type::Text),
            TechnicalName => own(&names::TECHNICAL_NAME, Type::Text),
            ClassSpecificName => at_least(Nulls::Fail, own(&names::SPECIFIC_NAME, Type::Text)),
            Clazz => own(&model::CLASS_OF, Type::Object),
            Length => fallible(own(&model::LENGTH, Type::Int)),
            ValueArray => whole(),
            ReferenceArray => whole().read_as(Reading::Address),
            Name => match &object.expr {
                Expr::ScalarFunction(call) if call.name() == model::CLASS_OF.name => {
                    Typed::new(context.call_sql("class_name", call.args.clone())?, Type::Text, nulls)
                }
                _ => of_class(&model::NAME, Type::Text),
            },
            SuperClass => at_least(Nulls::Fail, of_class(&model::SUPER_CLASS, Type::Object)),
            Subclasses => of_class(&model::SUBCLASSES, Type::list_of(Type::Object)),
            AllSubclasses => of_class(&model::ALL_SUBCLASSES, Type::list_of(Type::Object)),
            NumberOfObjects => of_class(&model::INSTANCE_COUNT, Type::Int),
            HeapSizePerInstance => at_least(Nulls::Pass, of_class(&model::INSTANCE_SIZE, Type::Long)),
            ArrayType => of_class(&model::IS_ARRAY_TYPE, Type::Boolean),
            ClassLoaderAddress => of_class(&model::LOADER_ADDRESS, Type::Long),
            ClassLoaderId => at_least(Nulls::Pass, of_class(&model::LOADER, Type::Id)),
            DefinedClasses => fallible(own(&model::DEFINED_CLASSES, Type::list_of(Type::Object))),
        })
    }

    /// The scan's own column for an attribute, which needs no look-up and whose filters are pushed down.
    fn attribute_column(&self, object: &Typed, attribute: Attribute) -> Option<Typed> {
        let heap = self.context.heap;
        let is_scanned = self.scanned(object).is_some();

        let (name, of) = match attribute {
            Attribute::UsedHeapSize if is_scanned => (subjects::SIZE, Type::Long),
            Attribute::RetainedHeapSize if is_scanned => {
                return Some(Typed::new(ident(subjects::RETAINED_SIZE), Type::Long, Nulls::Pass));
            }
            Attribute::Clazz if is_scanned => (subjects::CLASS, Type::Object),
            Attribute::Name if object.expr == ident(subjects::CLASS) => (subjects::CLASS_NAME, Type::Text),
            Attribute::Length if self.is_always(object, |class| heap.class(class).element.is_some()) => {
                (subjects::LENGTH, Type::Int)
            }
            _ => return None,
        };
        Some(Typed::never_null(ident(name), of))
    }
}

fn hint_for(unknown: &str) -> &'static str {
    match unknown {
        "GCRootInfo" => "SQL's table gc_roots lists the roots",
        "outboundReferences" => "outbounds(x) gives the objects, and SQL's table refs the fields too",
        "fields" | "staticFields" | "fieldDescriptors" => {
            "read_object(x) shows all fields, as do SQL's tables fields and static_fields"
        }
        "objectIds" => "FROM (SELECT …) gives the instances of the classes that a subquery selects",
        "class" => "classof(x) gives the class of an object",
        "snapshot" => SNAPSHOT_HINT,
        _ => "a field of a heap object is written without @",
    }
}
