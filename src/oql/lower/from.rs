//! `FROM`: classes, patterns, addresses and subqueries become the rows of a scope.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use datafusion::arrow::array::RecordBatch;
use datafusion::common::{Column, DataFusionError, JoinType};
use datafusion::datasource::{MemTable, provider_as_source};
use datafusion::logical_expr::{Expr, LogicalPlanBuilder, ident, lit};
use foldhash::HashMap;

use super::grouping::fenced;
use super::query::Relation;
use super::scope::{Scanned, Scope, Subject};
use super::typed::Type;
use super::{Context, Result, at};
use crate::heap::{Address, ClassId, ClassSet, Facet, source_name};
use crate::oql::functions::{Reading, steps};
use crate::oql::pattern;
use crate::oql::problem::Place;
use crate::oql::subjects::{self, Subjects};
use crate::oql::syntax::ast::{self, FromClause, Kind, Source};
use crate::sql::reference::{reference_array, references};
use crate::sql::scan::{HeapTable, Role};
use crate::sql::{Parameter, class_names};

const TABLE: &str = "instances";

type Rows = (LogicalPlanBuilder, Subject);

impl<'a> Context<'a> {
    pub(super) fn scope(&'a self, query: &'a ast::Query, outer_aliases: &[&'a str]) -> Result<Scope<'a>> {
        let from = &query.select.from;
        let (input, subject) = match &from.source {
            Source::Query(inner) => self.subquery_rows(self.query(inner, outer_aliases)?, query)?,
            Source::Class(name) => match name.strip_prefix('$').and_then(|name| self.parameters.get(name)) {
                Some(Parameter::Address(address)) => self.addressed_rows(&[*address], query)?,
                Some(Parameter::Text(name)) => self.class_rows(self.classes_named(name, from)?, query)?,
                _ => self.class_rows(self.classes_named(name, from)?, query)?,
            },
            Source::Pattern(pattern) => self.class_rows(self.classes_matching(pattern, from)?, query)?,
            Source::Addresses(addresses) => self.addressed_rows(addresses, query)?,
        };
        let (alias, outer_aliases) = (from.alias.as_deref(), outer_aliases.to_vec());
        Ok(Scope {
            context: self,
            number: self.fresh_scope(),
            input,
            guards: Vec::new(),
            subject,
            alias,
            outer_aliases,
            grouped: None,
            is_listing: false,
        })
    }

    fn class_name(&self, written: &str, place: Place) -> Result<&'a str> {
        let name = if written.starts_with('[') { source_name(written) } else { written.into() };
        Ok(class_names::resolve(self.heap, &name).map_err(at(place))?)
    }

    fn classes_named(&self, written: &str, from: &FromClause) -> Result<Vec<ClassId>> {
        Ok(self.heap.classes_named(self.class_name(written, from.place)?).to_vec())
    }

    /// The whole name of a class whose subtypes are asked for.
    pub(super) fn supertype(&self, written: &str, place: Place) -> Result<&'a str> {
        let name = self.class_name(written, place)?;
        self.require_subtypes(self.heap.classes_named(name), place)?;
        Ok(name)
    }

    /// A heap dump does not record what implements an interface, so nothing would be found.
    fn require_subtypes(&self, classes: &[ClassId], place: Place) -> Result<()> {
        self.heap.require(Facet::Superclasses)?;
        let may_be_interface = |&class: &ClassId| {
            let elements = self.heap.classes_named(self.heap.class(class).name.trim_end_matches("[]"));
            !elements.is_empty() && elements.iter().all(|&element| self.heap.may_be_interface(element))
        };
        let Some(&first) = classes.first().filter(|_| classes.iter().all(may_be_interface)) else { return Ok(()) };
        let name = &self.heap.class(first).name;
        let message =
            format!("{name} may be an interface, and this snapshot does not record which classes implement one");
        Err(place.problem(message).hint("name a superclass, or the classes with a pattern such as \".*Map\"").into())
    }

    fn classes_matching(&self, written: &str, from: &FromClause) -> Result<Vec<ClassId>> {
        let pattern = pattern::compile(&pattern::with_class_name_signs(written), from.place)?;
        let classes: Vec<_> = self.heap.classes_where(|class| pattern.is_match(&class.name)).iter().collect();
        if classes.is_empty() {
            let problem = from.place.problem(format!("no class matches \"{written}\""));
            return Err(problem.hint("a pattern is for the whole name, and .* stands for anything").into());
        }
        Ok(classes)
    }

    fn classes_at(&self, addresses: impl Iterator<Item = Address>, from: &FromClause) -> Result<Vec<ClassId>> {
        let classes: HashMap<_, _> = self.heap.classes().filter_map(|(id, class)| Some((class.address?, id))).collect();
        let class = |address| {
            let problem = || from.place.problem(format!("{address} is not a class, so it has no instances"));
            Ok(*classes
                .get(&address)
                .ok_or_else(|| problem().hint("for the objects themselves, write FROM OBJECTS"))?)
        };
        addresses.map(class).collect()
    }

    /// How often each class is among those named, or with `INSTANCEOF` among them and their subtypes.
    fn occurrences(&self, named: &[ClassId], from: &FromClause) -> Result<BTreeMap<ClassId, usize>> {
        let (heap, mut counts) = (self.heap, BTreeMap::new());
        named.iter().for_each(|&class| *counts.entry(class).or_default() += 1);
        if !from.instanceof {
            return Ok(counts);
        }
        self.require_subtypes(named, from.place)?;
        if let (Source::Class(_), Some(&first)) = (&from.source, named.first())
            && heap.class(first).element.is_some()
        {
            return Ok(heap.assignable_to(&heap.class(first).name).iter().map(|class| (class, 1)).collect());
        }
        let supertypes = |class| heap.lineage(class).chain(heap.class(class).interfaces.iter().copied());
        let inherited = |class| supertypes(class).filter_map(|supertype| counts.get(&supertype)).sum();
        Ok(heap.classes().map(|(class, _)| (class, inherited(class))).filter(|&(_, count)| count > 0).collect())
    }

    fn addressed_rows(&self, written: &[u64], query: &ast::Query) -> Result<Rows> {
        let from = &query.select.from;
        let objects = written.iter().map(|&number| self.object_at(number, from.place)).collect::<Result<Vec<_>>>()?;
        let addresses = objects.iter().map(|object| object.address);
        if !from.objects || from.instanceof {
            return self.class_rows(self.classes_at(addresses, from)?, query);
        }
        let (rows, scanned) = self.scan(objects.iter().map(|object| object.class).collect(), query)?;
        Ok((rows.filter(self.is_at(addresses)?)?, Subject::Scanned(scanned)))
    }

    fn is_at(&self, addresses: impl Iterator<Item = Address>) -> Result<Expr> {
        let addresses = addresses.map(|address| lit(address.get() as i64)).collect();
        Ok(self.call_sql("address_of", [ident(subjects::ADDRESS)])?.in_list(addresses, false))
    }

    fn class_rows(&self, named: Vec<ClassId>, query: &ast::Query) -> Result<Rows> {
        let from = &query.select.from;
        let counts = self.occurrences(&named, from)?;
        let address = |class: &ClassId| self.heap.class(*class).address;
        let (mut rows, mut scanned) = match from.objects {
            true => self.scan([self.heap.class_class()].into_iter().filter(|_| !counts.is_empty()).collect(), query)?,
            false => self.scan(counts.keys().copied().collect(), query)?,
        };
        if from.objects && !counts.is_empty() {
            rows = rows.filter(self.is_at(counts.keys().filter_map(address))?)?;
            scanned.only_classes = true;
        } else if !from.objects {
            scanned.named = named;
        }
        // Only a subquery gives a class's rows as often as it gives the class.
        if matches!(from.source, Source::Query(_)) && counts.values().any(|&count| count > 1) {
            let repeats = counts.iter().flat_map(|(class, &count)| std::iter::repeat_n(address(class), count));
            rows = self.repeat(rows, if from.objects { subjects::ADDRESS } else { subjects::CLASS }, repeats)?;
        }
        Ok((rows, Subject::Scanned(scanned)))
    }

    fn repeat(
        &self,
        rows: LogicalPlanBuilder,
        column: &str,
        keys: impl Iterator<Item = Option<Address>>,
    ) -> Result<LogicalPlanBuilder> {
        let name = self.fresh_name();
        let keys = [(&name, reference_array(self.snapshots.main_id(), keys))];
        let batch = RecordBatch::try_from_iter(keys).map_err(DataFusionError::from)?;
        let table = provider_as_source(Arc::new(MemTable::try_new(batch.schema(), vec![vec![batch]])?));
        let keys = (vec![Column::new_unqualified(column)], vec![Column::new_unqualified(&name)]);
        Ok(rows.join(LogicalPlanBuilder::scan("classes", table, None)?.build()?, JoinType::Inner, keys, None)?)
    }

    fn subquery_rows(&self, inner: Relation, query: &ast::Query) -> Result<Rows> {
        let from = &query.select.from;
        if from.objects && !from.instanceof {
            let Relation { rows, mut columns, is_of_objects } = inner.unrolled()?;
            let subject = if is_of_objects { Subject::Value(columns.remove(0).1) } else { Subject::Row(columns) };
            return Ok((fenced(rows)?, subject));
        }
        let (true, [(_, class)]) = (inner.is_of_objects, &inner.columns[..]) else {
            let problem = from.place.problem("this subquery must select classes, with * or OBJECTS");
            return Err(problem.hint("to read its rows, write FROM OBJECTS (SELECT …)").into());
        };
        let answer = self.probe(self.fresh_scope(), inner.rows.project([class.held_as(&Type::Object)])?.build()?)?;
        let addresses = answer.batches.iter().flat_map(|batch| references(batch.column(0))).flatten();
        self.class_rows(self.classes_at(addresses.map(|reference| reference.address), from)?, query)
    }

    fn scan(&self, wanted: ClassSet, query: &ast::Query) -> Result<(LogicalPlanBuilder, Scanned)> {
        let has_instances = |class: &ClassId| self.heap.class(*class).instances.count > 0;
        let all: Vec<_> = wanted.iter().collect();
        let mut classes = all.clone();
        if classes.iter().any(has_instances) {
            classes.retain(has_instances);
        }
        let is_everything = classes.len() == self.heap.classes().map(|(id, _)| id).filter(has_instances).count();
        let role = if is_everything && classes.iter().all(has_instances) { Role::AllObjects } else { Role::Other };
        let fields = self.field_columns(&classes, query);
        let table =
            HeapTable::new(TABLE, Subjects { classes: wanted, fields: fields.clone() }, self.snapshots).with_role(role);
        let rows = LogicalPlanBuilder::scan(TABLE, provider_as_source(Arc::new(table)), None)?;
        Ok((rows, Scanned { named: all.clone(), wanted: all, classes, fields, only_classes: false }))
    }

    /// The fields that the query names and that have one type in all these classes.
    fn field_columns(&self, classes: &[ClassId], query: &ast::Query) -> Vec<(String, Reading)> {
        // The fields of a class object are its statics, which the scan does not read.
        if classes.contains(&self.heap.class_class()) {
            return Vec::new();
        }
        let names = query.expressions().flat_map(ast::Expr::parts).filter_map(|part| match &*part.kind {
            Kind::Name(name) | Kind::Field(_, name) => Some(name),
            _ => None,
        });
        let has_arrays = classes.iter().any(|&class| self.heap.class(class).element.is_some());
        let names = names.filter(|name| !has_arrays || *name != steps::ARRAY_LENGTH);
        let column = |name: &String| {
            let slots = classes.iter().filter_map(|&class| steps::find_field(self.heap, class, name));
            let mut readings = slots.map(|slot| Reading::from(slot.value_type));
            let first = readings.next()?;
            readings.all(|other| other == first).then(|| (name.clone(), first))
        };
        names.collect::<BTreeSet<_>>().into_iter().filter_map(column).collect()
    }
}
