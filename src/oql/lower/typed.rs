//! An expression of the plan, with the Java type that MAT would give its values.

use std::collections::BTreeSet;
use std::fmt::Display;

use datafusion::arrow::datatypes::DataType;
use datafusion::common::ScalarValue;
use datafusion::common::tree_node::TreeNode;
use datafusion::functions::core::expr_fn::get_field;
use datafusion::logical_expr::{Expr, cast, ident, lit};

use crate::oql::functions::{ENTRY_OBJECT, Reading, model, non_null, steps, unchecked};
use crate::oql::problem::{Place, Problem};
use crate::sql::types::SqlType;

const MAX_REPEATED_PARTS: usize = 500;

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Type {
    Null,
    Object,
    /// MAT's number for an object. A reference stands in for it, so it cannot be shown.
    Id,
    Entry,
    Boolean,
    Char,
    Text,
    /// Held as a long, so arithmetic does not wrap at 32 bits.
    Int,
    Long,
    /// A long that was written in hex. Beside an object, it means its address.
    Address,
    /// Held as a double.
    Float,
    Double,
    List(Box<Type>),
    /// A field or element that may have any of these types.
    Open(BTreeSet<Reading>),
    /// A slice whose elements may have any type.
    OpenList,
    /// It can be shown, and given to SQL's functions.
    Other,
}

/// What becomes of nulls in an ordering or in arithmetic.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Nulls {
    Never,
    /// They pass as in SQL. This is for nulls that MAT does not have.
    Pass,
    Fail,
}

#[derive(Clone, Debug)]
pub(super) struct Typed {
    pub expr: Expr,
    pub of: Type,
    pub nulls: Nulls,
}

impl From<Reading> for Type {
    fn from(reading: Reading) -> Self {
        match reading {
            Reading::Object | Reading::Link => Self::Object,
            Reading::Entry => Self::Entry,
            Reading::Boolean => Self::Boolean,
            Reading::Char => Self::Char,
            Reading::Int => Self::Int,
            Reading::Long | Reading::Address => Self::Long,
            Reading::Float => Self::Float,
            Reading::Double => Self::Double,
            Reading::Text | Reading::Type => Self::Text,
            Reading::Shown => Self::Other,
        }
    }
}

impl Type {
    pub fn list_of(item: Type) -> Self {
        Self::List(Box::new(item))
    }

    pub fn is_integer(&self) -> bool {
        matches!(self, Self::Int | Self::Long | Self::Address)
    }

    pub fn is_fraction(&self) -> bool {
        matches!(self, Self::Float | Self::Double)
    }

    pub fn is_number(&self) -> bool {
        self.is_integer() || self.is_fraction()
    }

    /// The type that holds the values of both, if they can be equal.
    pub fn common(&self, other: &Self) -> Option<Self> {
        match (self, other) {
            (Self::Open(_) | Self::OpenList, _) | (_, Self::Open(_) | Self::OpenList) => None,
            (Self::Null, only) | (only, Self::Null) => Some(only.clone()),
            (Self::Object, Self::Id) | (Self::Id, Self::Object) => Some(Self::Id),
            (Self::Text, Self::Char) | (Self::Char, Self::Text) => Some(Self::Text),
            _ if self == other => Some(self.clone()),
            _ if self.is_integer() && other.is_integer() => Some(Self::Long),
            _ => (self.is_number() && other.is_number()).then_some(Self::Double),
        }
    }

    /// The reading that takes the values that are like this type's.
    pub fn reading(&self) -> Option<Reading> {
        match self {
            Self::Object | Self::Id => Some(Reading::Object),
            Self::Boolean => Some(Reading::Boolean),
            Self::Char => Some(Reading::Char),
            _ if self.is_integer() => Some(Reading::Long),
            _ => self.is_fraction().then_some(Reading::Double),
        }
    }

    pub fn in_words(&self) -> &'static str {
        match self {
            Self::Null => "null",
            Self::Object => "an object",
            Self::Id => "an object id",
            Self::Entry => "a map entry",
            Self::Boolean => "a boolean",
            Self::Char => "a char",
            Self::Text => "text",
            Self::Int | Self::Long | Self::Address | Self::Float | Self::Double => "a number",
            Self::List(_) | Self::OpenList => "a list",
            Self::Open(_) => "of several types",
            Self::Other => "of a type that OQL lacks",
        }
    }

    fn of_arrow(data_type: &DataType) -> Self {
        match (data_type, SqlType::of_arrow(data_type)) {
            (DataType::Null, _) => Self::Null,
            (DataType::List(item) | DataType::LargeList(item), _) => Self::list_of(Self::of_arrow(item.data_type())),
            (_, Some(SqlType::Reference)) => Self::Object,
            (_, Some(SqlType::Text)) => Self::Text,
            (_, Some(SqlType::Integer)) => Self::Long,
            (_, Some(SqlType::Fraction)) => Self::Double,
            (_, Some(SqlType::Boolean)) => Self::Boolean,
            (_, None) => Self::Other,
        }
    }
}

impl Typed {
    pub fn new(expr: Expr, of: Type, nulls: Nulls) -> Self {
        Self { expr, of, nulls }
    }

    pub fn never_null(expr: Expr, of: Type) -> Self {
        Self::new(expr, of, Nulls::Never)
    }

    pub fn null() -> Self {
        Self::new(lit(ScalarValue::Null), Type::Null, Nulls::Fail)
    }

    /// The result of one of SQL's functions.
    pub fn from_sql(expr: Expr, data_type: &DataType) -> Self {
        let of = Type::of_arrow(data_type);
        let is_widened = of.is_number() && !matches!(data_type, DataType::Int64 | DataType::Float64);
        let result = Self::new(expr, of.clone(), Nulls::Pass);
        if is_widened { Self { expr: result.held_as(&of), ..result } } else { result }
    }

    /// The same values, once a projection has put them in this column.
    pub fn in_column(&self, name: &str) -> Self {
        if self.of == Type::Null { Self::null() } else { Self::new(ident(name), self.of.clone(), self.nulls) }
    }

    /// The values in a type that can be sorted and grouped, which that of a bare NULL cannot.
    pub fn stored(&self) -> Expr {
        if self.of == Type::Null { self.held_as(&Type::Null) } else { self.expr.clone() }
    }

    /// The values in the Arrow type of `wanted`, which must be their own type or a `common` one.
    pub fn held_as(&self, wanted: &Type) -> Expr {
        let sql_type = match wanted {
            Type::Text | Type::Null => Some(SqlType::Text),
            _ => wanted.reading().map(Reading::sql_type),
        };
        sql_type.into_iter().fold(self.expr.clone(), |expr, sql_type| cast(expr, sql_type.arrow()))
    }

    /// Reads a field, an element or a slice in another way.
    pub fn read_as(mut self, reading: Reading) -> Self {
        if let Expr::ScalarFunction(call) = unchecked(&mut self.expr) {
            call.args.pop();
            call.args.push(lit(<&str>::from(reading)));
        }
        let is_slice = matches!(self.of, Type::OpenList | Type::List(_));
        Self { of: if is_slice { Type::list_of(reading.into()) } else { reading.into() }, ..self }
    }

    /// A map's entry is also an object, which is how it is shown and compared.
    pub fn entry_as_object(self) -> Self {
        if self.of == Type::Entry {
            Self::new(get_field(self.expr, ENTRY_OBJECT), Type::Object, self.nulls)
        } else {
            self
        }
    }

    /// Whether it comes straight from a field or a subscript, and so can be `read_as`.
    pub fn is_step(&mut self) -> bool {
        let names = [steps::FIELD.name, steps::ELEMENT.name, steps::SLICE.name];
        matches!(unchecked(&mut self.expr), Expr::ScalarFunction(call) if names.contains(&call.name()))
    }

    /// An object, for a function that looks it up and so finds out by itself whether it is there.
    pub fn into_link(mut self) -> Expr {
        if self.nulls != Nulls::Never && self.is_step() {
            return self.read_as(Reading::Link).expr;
        }
        match self.expr {
            Expr::ScalarFunction(mut call) if call.name() == model::PRESENT.name => call.args.remove(0),
            other => other,
        }
    }

    /// The expression, for a second use. Nested uses would double the plan at each level, so its size is limited.
    pub fn repeated(&self, place: Place) -> Result<Expr, Problem> {
        let mut parts = 0;
        let is_large = self.expr.exists(|_| {
            parts += 1;
            Ok(parts > MAX_REPEATED_PARTS)
        });
        if is_large.unwrap_or(true) {
            Err(place.problem("this expression is too large"))
        } else {
            Ok(self.expr.clone())
        }
    }

    /// Fails on null where MAT does. `written` is the value in the query, and `user` what needs it.
    pub fn required(self, written: &impl Display, user: impl Display) -> Self {
        if self.nulls != Nulls::Fail {
            return self;
        }
        let complaint = format!(
            "{written} is null in some row, and {user} cannot take null\n\
             hint: test it first, as in WHERE {written} != null AND …"
        );
        Self::never_null(non_null(self.expr, complaint), self.of)
    }
}
