//! A function as plain data, and the adapter that makes it one of DataFusion's.

use std::collections::BTreeSet;
use std::hash::{Hash, Hasher};
use std::sync::Arc;

use datafusion::arrow::array::{Array, ArrayRef, AsArray, UInt32Array};
use datafusion::arrow::compute::{cast, interleave, take};
use datafusion::arrow::datatypes::{DataType, Field, FieldRef};
use datafusion::common::{Result, ScalarValue, internal_err, plan_err};
use datafusion::logical_expr::{
    ColumnarValue, Expr, ReturnFieldArgs, ScalarFunctionArgs, ScalarUDF, ScalarUDFImpl, Signature, Volatility,
};

use super::{Call, Members, row_lists};
use crate::heap::Heap;
use crate::snapshot::Part;
use crate::sql::nested::{map_leaf_types, map_leaves};
use crate::sql::reference::{REFERENCE, as_declared, is_reference, references};
use crate::sql::types::{SqlType, type_name};
use crate::sql::{Content, Meaning, SnapshotId, Snapshots};

#[derive(Debug)]
pub(crate) struct Function {
    pub name: &'static str,
    /// The arguments as the manual shows them, such as `r [, depth]`.
    pub usage: &'static str,
    pub description: &'static str,
    pub parameters: &'static [Parameter],
    /// So many of the last parameters may be left out.
    pub optional: usize,
    pub returns: Returns,
    /// A column heading other than `name(arguments)`.
    pub heading: Option<Heading>,
    /// The planner puts it in, and a heading shows only its first argument.
    pub is_conversion: bool,
    pub meaning: Option<Meaning>,
    /// DataFusion makes a literal of a constant call, and spells that out byte by byte whenever it needs a name. A
    /// function with large results is declared volatile to prevent that, though they never differ.
    pub is_foldable: bool,
    /// What of the heap a result holds whole, given the arguments.
    pub content: fn(&[Expr]) -> Option<Content>,
    /// The parts of the index that `evaluate` uses.
    pub parts: &'static [Part],
    /// One more part, given the constant text of the second argument. That is `None` if it is left out or NULL.
    pub chosen_part: fn(Option<&str>) -> Option<Part>,
    pub evaluate: fn(&Call) -> Result<ArrayRef>,
}

type Heading = fn(&[Expr]) -> Option<String>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Parameter {
    Reference,
    Text,
    Integer,
    /// Binary, or text.
    Bytes,
    /// The name of the snapshot, for a function that may get no reference. It comes last.
    Snapshot,
    Any,
}

#[derive(Debug)]
pub(crate) enum Returns {
    Always(SqlType),
    /// Gets each argument that is literal text. It runs often, so it must be cheap.
    Computed(fn(&Heap, &[Option<&str>]) -> Result<DataType>),
    /// A list of structs, which `RowLists` makes. The function can then stand in `FROM` as a table.
    Rows(Members),
    AsFirstArgument,
    /// The first argument, with a result in place of each part of it that is `of` a type. So the function reaches
    /// into lists and structs, and sees one flat array at a time.
    ForEach {
        of: fn(&DataType) -> bool,
        gives: fn(&[Option<&str>]) -> Result<DataType>,
    },
}

impl Function {
    /// The base of other definitions: a function of one reference.
    pub const OF_REFERENCE: Self = Self {
        name: "",
        usage: "r",
        description: "",
        parameters: &[Parameter::Reference],
        optional: 0,
        returns: Returns::Always(SqlType::Reference),
        heading: None,
        is_conversion: false,
        meaning: None,
        is_foldable: true,
        content: |_| None,
        parts: &[Part::Addresses],
        chosen_part: |_| None,
        evaluate: |call| call.array(0),
    };

    pub fn udf(&'static self, snapshots: &Snapshots) -> ScalarUDF {
        let signature =
            Signature::user_defined(if self.is_foldable { Volatility::Immutable } else { Volatility::Volatile });
        ScalarUDF::new_from_impl(HeapUdf {
            function: self,
            snapshots: snapshots.clone(),
            signature,
            is_hidden: self.is_conversion,
        })
    }

    pub fn call(&'static self, snapshots: &Snapshots, arguments: Vec<Expr>) -> Expr {
        self.udf(snapshots).call(arguments)
    }

    /// The definition behind a function, if it is one of ours.
    pub fn of(udf: &ScalarUDF) -> Option<&'static Self> {
        Some(udf.inner().downcast_ref::<HeapUdf>()?.function)
    }

    /// What the expression needs, if it calls one of our functions.
    pub fn parts_of(expr: &Expr) -> Option<(&Snapshots, Vec<Part>)> {
        let Expr::ScalarFunction(call) = expr else { return None };
        let udf = call.func.inner().downcast_ref::<HeapUdf>()?;
        Some((&udf.snapshots, udf.function.parts_given(call.args.get(1).map(Expr::as_literal))))
    }

    /// `second` is `Some(None)` for a second argument that is not constant.
    fn parts_given(&self, second: Option<Option<&ScalarValue>>) -> Vec<Part> {
        let chosen = match second {
            None => (self.chosen_part)(None),
            Some(constant) => constant.and_then(|constant| (self.chosen_part)(constant.try_as_str().flatten())),
        };
        self.parts.iter().cloned().chain(chosen).collect()
    }

    /// Hands a call of one of our functions to the query, and returns whether it was another's.
    pub fn rebind(expr: &mut Expr, query: &Snapshots) -> bool {
        let Expr::ScalarFunction(call) = expr else { return false };
        let Some(udf) = call.func.inner().downcast_ref::<HeapUdf>() else { return false };
        let Some(snapshots) = udf.snapshots.rebound(query) else { return false };
        call.func = Arc::new(ScalarUDF::new_from_impl(HeapUdf { snapshots, ..udf.clone() }));
        true
    }

    /// A conversion with its own name in its heading. Any other expression stays as it is.
    pub fn revealed(mut expr: Expr) -> Expr {
        if let Expr::ScalarFunction(call) = &mut expr
            && let Some(hidden) = call.func.inner().downcast_ref::<HeapUdf>().filter(|udf| udf.is_hidden)
        {
            call.func = Arc::new(ScalarUDF::new_from_impl(HeapUdf { is_hidden: false, ..hidden.clone() }));
        }
        expr
    }

    /// The arguments, if the expression calls this function.
    pub fn arguments_in<'a>(&self, expr: &'a Expr) -> Option<&'a [Expr]> {
        match expr {
            Expr::ScalarFunction(call) if Self::of(&call.func)?.name == self.name => Some(&call.args),
            _ => None,
        }
    }
}

#[derive(Clone, Debug)]
struct HeapUdf {
    function: &'static Function,
    snapshots: Snapshots,
    signature: Signature,
    is_hidden: bool,
}

impl PartialEq for HeapUdf {
    fn eq(&self, other: &Self) -> bool {
        self.function.name == other.function.name
    }
}

impl Eq for HeapUdf {}

impl Hash for HeapUdf {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.function.name.hash(state);
    }
}

impl Parameter {
    /// Text is left as it is, since a cast would hide a literal from `Returns::Computed`.
    fn coerce(self, given: &DataType) -> Option<DataType> {
        match (self, SqlType::of_arrow(given)) {
            (Self::Any, _)
            | (Self::Text | Self::Snapshot, Some(SqlType::Text))
            | (Self::Reference, Some(SqlType::Reference)) => Some(given.clone()),
            (Self::Integer, Some(SqlType::Integer)) => Some(DataType::Int64),
            (Self::Bytes, Some(SqlType::Text)) => Some(DataType::LargeBinary),
            (Self::Bytes, None) if given.is_binary() => Some(DataType::LargeBinary),
            _ if !given.is_null() => None,
            (Self::Bytes, _) => Some(DataType::LargeBinary),
            (Self::Reference, _) => Some(REFERENCE),
            (Self::Text | Self::Snapshot, _) => Some(DataType::Utf8),
            (Self::Integer, _) => Some(DataType::Int64),
        }
    }
}

impl ScalarUDFImpl for HeapUdf {
    fn name(&self) -> &str {
        self.function.name
    }

    fn signature(&self) -> &Signature {
        &self.signature
    }

    fn schema_name(&self, args: &[Expr]) -> Result<String> {
        match self.function.heading.and_then(|heading| heading(args)) {
            _ if self.is_hidden => Ok(args[0].schema_name().to_string()),
            Some(heading) => Ok(heading),
            None => Ok(format!("{}({})", self.name(), args.iter().map(as_written).collect::<Vec<_>>().join(", "))),
        }
    }

    fn coerce_types(&self, given: &[DataType]) -> Result<Vec<DataType>> {
        let Function { name, usage, parameters, optional, .. } = self.function;
        let coerced: Option<Vec<_>> =
            parameters.iter().zip(given).map(|(parameter, given)| parameter.coerce(given)).collect();
        match coerced {
            Some(types) if (parameters.len() - optional..=parameters.len()).contains(&given.len()) => Ok(types),
            _ => {
                let given: Vec<String> = given.iter().map(type_name).collect();
                plan_err!("{MISMATCH}{name}({usage}) cannot take ({}){MISMATCH}", given.join(", "))
            }
        }
    }

    fn return_type(&self, _: &[DataType]) -> Result<DataType> {
        internal_err!("the type of {} comes from its arguments' fields", self.name())
    }

    fn return_field_from_args(&self, args: ReturnFieldArgs) -> Result<FieldRef> {
        let literals: Vec<_> = args.scalar_arguments.iter().map(|argument| (*argument)?.try_as_str()?).collect();
        let data_type = match self.function.returns {
            Returns::Always(sql_type) => sql_type.arrow(),
            Returns::Rows(members) => row_lists::data_type(members),
            Returns::AsFirstArgument => args.arg_fields[0].data_type().clone(),
            Returns::ForEach { of, gives } => map_leaf_types(args.arg_fields[0].data_type(), &of, &gives(&literals)?),
            Returns::Computed(compute) => {
                match self.snapshot_parameter().and_then(|position| *literals.get(position)?) {
                    Some(name) => compute(self.snapshots.get(self.snapshots.id_named(name)?)?.heap(), &literals)?,
                    None => self.snapshots.find(|snapshot| compute(snapshot.heap(), &literals))?,
                }
            }
        };
        Ok(Arc::new(Field::new(self.name(), data_type, true)))
    }

    fn invoke_with_args(&self, args: ScalarFunctionArgs) -> Result<ColumnarValue> {
        let is_constant = args.args.iter().all(|argument| matches!(argument, ColumnarValue::Scalar(_)));
        let (rows, returns) = (if is_constant { 1 } else { args.number_rows }, args.return_field.data_type());
        let result = match self.function.returns {
            Returns::ForEach { of, gives } => self.evaluate_for_each(&args.args, rows, of, gives)?,
            _ => as_declared(self.evaluate(&args.args, rows, returns)?, returns)?,
        };
        Ok(if is_constant {
            ColumnarValue::Scalar(ScalarValue::try_from_array(&result, 0)?)
        } else {
            ColumnarValue::Array(result)
        })
    }
}

/// An argument in a heading: `'a'` and `1`, where DataFusion has `Utf8("a")` and `Int64(1)`.
fn as_written(argument: &Expr) -> String {
    match argument.as_literal() {
        Some(ScalarValue::Utf8(Some(text))) => format!("'{}'", text.replace('\'', "''")),
        Some(ScalarValue::Int64(Some(number))) => number.to_string(),
        _ => argument.schema_name().to_string(),
    }
}

/// DataFusion buries a complaint about arguments in its own; this marks where ours starts and ends.
pub(in crate::sql) const MISMATCH: char = '\u{1f}';

impl HeapUdf {
    fn snapshot_parameter(&self) -> Option<usize> {
        self.function.parameters.iter().position(|&parameter| parameter == Parameter::Snapshot)
    }

    /// For each row: that of the first argument if it is a reference, or else the one that is named.
    fn snapshots_of(&self, arguments: &[ColumnarValue], rows: usize) -> Result<Vec<Option<SnapshotId>>> {
        let Function { name, usage, .. } = self.function;
        match (self.snapshot_parameter().map(|position| arguments.get(position)), arguments.first()) {
            (Some(Some(names)), _) => {
                let names = cast(&names.to_array(rows)?, &DataType::Utf8View)?;
                let id = |name: Option<&str>| self.snapshots.id_named(name.unwrap_or("NULL")).map(Some);
                names.as_string_view().iter().map(id).collect()
            }
            _ if !self.snapshots.spans_all() => Ok(Vec::new()),
            (left_out, first) => {
                let first = first.filter(|first| is_reference(&first.data_type())).map(|first| first.to_array(rows));
                let first = first.transpose()?;
                if left_out.is_some() && first.as_ref().is_none_or(|first| first.null_count() > 0) {
                    return plan_err!("there are several snapshots, so name one: {name}({usage})");
                }
                Ok(first
                    .iter()
                    .flat_map(|first| references(first))
                    .map(|reference| Some(reference?.snapshot))
                    .collect())
            }
        }
    }

    /// The arguments after the first must be constant.
    fn evaluate_for_each(
        &self,
        arguments: &[ColumnarValue],
        rows: usize,
        of: fn(&DataType) -> bool,
        gives: fn(&[Option<&str>]) -> Result<DataType>,
    ) -> Result<ArrayRef> {
        let literals = arguments.iter().map(|argument| match argument {
            ColumnarValue::Scalar(constant) => constant.try_as_str()?,
            ColumnarValue::Array(_) => None,
        });
        let returns = gives(&literals.collect::<Vec<_>>())?;
        map_leaves(&arguments[0].to_array(rows)?, &of, &mut |leaf| {
            self.evaluate(&[&[ColumnarValue::Array(leaf.clone())], &arguments[1..]].concat(), leaf.len(), &returns)
        })
    }

    /// Splits the rows by their snapshot, so that a function sees one heap.
    fn evaluate(&self, arguments: &[ColumnarValue], rows: usize, returns: &DataType) -> Result<ArrayRef> {
        let parts = self.function.parts_given(arguments.get(1).map(|second| match second {
            ColumnarValue::Scalar(constant) => Some(constant),
            ColumnarValue::Array(_) => None,
        }));
        let evaluate = |id, arguments: &[ColumnarValue], rows| {
            let snapshot = self.snapshots.prepared(id, &parts)?;
            self.snapshots.monitor().check()?;
            (self.function.evaluate)(&Call {
                id,
                snapshot: &snapshot,
                heap: snapshot.heap(),
                arguments,
                rows,
                is_one_of_many: self.snapshots.spans_all(),
                returns,
            })
        };
        let by_row = self.snapshots_of(arguments, rows)?;
        let ids: Vec<SnapshotId> = by_row.iter().flatten().copied().collect::<BTreeSet<_>>().into_iter().collect();
        if ids.len() <= 1 {
            return evaluate(ids.first().copied().unwrap_or(self.snapshots.main_id()), arguments, rows);
        }
        let mut groups = vec![Vec::new(); ids.len()];
        let mut places = Vec::with_capacity(rows);
        for (row, id) in (0..).zip(by_row) {
            let group = id.and_then(|id| ids.binary_search(&id).ok()).unwrap_or(0);
            places.push((group, groups[group].len()));
            groups[group].push(row);
        }
        let results = ids.into_iter().zip(groups).map(|(id, group): (_, Vec<u32>)| {
            let group = UInt32Array::from(group);
            let part = arguments.iter().map(|argument| match argument {
                ColumnarValue::Array(array) => Ok(ColumnarValue::Array(take(array, &group, None)?)),
                constant => Ok(constant.clone()),
            });
            evaluate(id, &part.collect::<Result<Vec<_>>>()?, group.len())
        });
        let results = results.collect::<Result<Vec<_>>>()?;
        Ok(interleave(&results.iter().map(AsRef::as_ref).collect::<Vec<&dyn Array>>(), &places)?)
    }
}
