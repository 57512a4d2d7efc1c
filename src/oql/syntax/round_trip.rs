//! Random trees, printed and parsed again.

use fastrand::Rng;
use strum::VariantArray;

use super::ast::*;
use super::parse;
use crate::diagnostic::ErrorKind::Syntax;
use crate::oql::problem::Place;

struct Trees(Rng);

impl Trees {
    fn pick(&mut self, choices: &[&str]) -> String {
        choices[self.0.usize(..choices.len())].into()
    }

    fn name(&mut self) -> String {
        self.pick(&["s", "this$0", "count", "order", "group", "limit", "selected", "inner", "nullable", "größe", "e1"])
    }

    fn class(&mut self) -> String {
        self.pick(&["java.util.HashMap$Node", "int[][]", "[I", "[Ljava.lang.String;", "in.co.Shop", "$Proxy0", "A"])
    }

    fn text(&mut self) -> String {
        self.pick(&["", "a b", r"java\.util\", "it's", "// /* ;", "((", "日本\n"])
    }

    fn some<T>(&mut self, least: usize, most: usize, mut make: impl FnMut(&mut Self) -> T) -> Vec<T> {
        (0..self.0.usize(least..=most)).map(|_| make(self)).collect()
    }

    fn maybe<T>(&mut self, make: impl FnMut(&mut Self) -> T) -> Option<T> {
        self.some(0, 1, make).pop()
    }

    fn literal(&mut self) -> Literal {
        match self.0.u8(..9) {
            0 => Literal::Null,
            1 => Literal::Boolean(self.0.bool()),
            2 => Literal::Int(self.0.i32(0..)),
            3 => Literal::Long(self.0.i64(0..)),
            4 => Literal::Address(self.0.u64(..)),
            5 => Literal::Float(f32::from_bits(self.0.u32(..f32::INFINITY.to_bits()))),
            6 => Literal::Double(f64::from_bits(self.0.u64(..f64::INFINITY.to_bits()))),
            7 => Literal::Char(self.0.char('('..='\u{3000}')),
            _ => Literal::Text(self.text()),
        }
    }

    fn expr(&mut self, depth: u8) -> Expr {
        let next = |trees: &mut Self| trees.expr(depth - 1);
        let negated = self.0.bool();
        let kind = match self.0.u8(..if depth == 0 { 3 } else { 20 }) {
            0 => Kind::Literal(self.literal()),
            1 => Kind::Parameter(self.name()),
            2 => Kind::Name(self.name()),
            3 => Kind::Field(next(self), self.pick(&["from", "in", "$VALUES", "f", "e2"])),
            4 => Kind::Attribute(self.maybe(next), self.name()),
            5 => Kind::Method(next(self), self.name(), self.some(0, 2, next)),
            6 => {
                let arguments = self.maybe(|trees| trees.some(negated.into(), 2, next));
                Kind::Call(Call { name: self.name(), distinct: negated && arguments.is_some(), arguments })
            }
            7 => Kind::Index(next(self), next(self)),
            8 => Kind::Slice(next(self), next(self), next(self)),
            9 => Kind::Not(next(self)),
            10 => Kind::Negative(next(self)),
            11 => Kind::Like { value: next(self), negated, pattern: next(self) },
            12 => Kind::In { value: next(self), negated, set: Set::Values(self.some(1, 3, next)) },
            13 => Kind::In { value: next(self), negated, set: Set::Query(Box::new(self.query(depth / 2))) },
            14 => Kind::Implements(next(self), "org.eclipse.mat.snapshot.model.IClass".into()),
            _ => Kind::Binary(next(self), Operator::VARIANTS[self.0.usize(..Operator::VARIANTS.len())], next(self)),
        };
        Expr::new(Place::default(), kind)
    }

    fn select(&mut self, depth: u8) -> Select {
        let source = match self.0.u8(..if depth == 0 { 3 } else { 4 }) {
            0 => Source::Class(self.class()),
            1 => Source::Pattern(self.text()),
            2 => Source::Addresses(self.some(1, 3, |trees| trees.0.u64(..))),
            _ => Source::Query(Box::new(self.query(depth / 2))),
        };
        let (objects, instanceof, alias) = (self.0.bool(), self.0.bool(), self.maybe(Self::name));
        let items = self.some(0, 2, |trees| Item { expr: trees.expr(depth), name: trees.maybe(Self::text) });
        Select {
            distinct: self.0.bool(),
            retained_set: self.0.bool(),
            objects: !items.is_empty() && self.0.bool(),
            items,
            from: FromClause { place: Place::default(), objects, instanceof, source, alias },
            filter: self.maybe(|trees| trees.expr(depth)),
            group_by: self.some(0, 2, |trees| trees.expr(depth)),
            having: self.maybe(|trees| trees.expr(depth)),
        }
    }

    fn query(&mut self, depth: u8) -> Query {
        let count = |trees: &mut Self| Expr::new(Place::default(), Kind::Literal(Literal::Int(trees.0.i32(0..))));
        Query {
            place: Place::default(),
            select: self.select(depth),
            unions: self.some(0, usize::from(depth.min(2)), |trees| trees.query(depth / 2)),
            order_by: self.some(0, 2, |trees| SortKey { expr: trees.expr(depth), descending: trees.0.bool() }),
            limit: self.maybe(count),
            offset: self.maybe(count),
        }
    }
}

#[test]
fn a_printed_tree_parses_to_itself() {
    for seed in 0..400 {
        let query = Trees(Rng::with_seed(seed)).query(seed as u8 % 4);
        let text = query.to_string();
        let parsed =
            parse(&text).unwrap_or_else(|problem| panic!("seed {seed}: {}", problem.diagnostic(Syntax, &text)));
        assert_eq!(parsed, [Statement { explain: None, query }], "seed {seed}: {text}");
    }
}

#[test]
fn a_cut_query_parses_or_names_a_place_in_it() {
    for seed in 0..400 {
        let mut trees = Trees(Rng::with_seed(seed));
        let text = trees.query(1).to_string();
        let text = &text[..text.floor_char_boundary(trees.0.usize(..text.len()))];
        if let Err(problem) = parse(text) {
            assert!(problem.diagnostic(Syntax, text).to_string().contains('^'), "seed {seed}: {text}");
        }
    }
}
