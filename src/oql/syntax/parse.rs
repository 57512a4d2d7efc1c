//! Builds the syntax tree from the grammar's pairs.

use pest::Parser;

use super::ast::*;
use super::{SNAPSHOT_HINT, expected, outline};
use crate::oql::problem::{Place, Problem};

/// Planning recurses over operators and steps, so their chains are limited as well as brackets.
const MAX_DEPTH: usize = 128;
const MAX_QUERIES: usize = 256;
const MAX_VALUES: usize = 20_000;
const MAX_COLUMNS: usize = 1000;

#[derive(pest_derive::Parser)]
#[grammar = "../grammar/oql.pest"]
struct Grammar;

type Pair<'a> = pest::iterators::Pair<'a, Rule>;
type Result<T> = std::result::Result<T, Problem>;

pub(in crate::oql) fn parse(script: &str) -> Result<Vec<Statement>> {
    outline::check(script)?;
    let pairs = Grammar::parse(Rule::script, script).map_err(|error| expected::problem(&error, script))?;
    pairs.flat_map(|script| all(&script, Rule::statement)).map(statement).collect()
}

fn place(pair: &Pair) -> Place {
    Place(pair.as_span().start())
}

fn all<'a>(pair: &Pair<'a>, rule: Rule) -> impl Iterator<Item = Pair<'a>> + use<'a> {
    pair.clone().into_inner().filter(move |child| child.as_rule() == rule)
}

fn optional<'a>(pair: &Pair<'a>, rule: Rule) -> Option<Pair<'a>> {
    all(pair, rule).next()
}

fn has(pair: &Pair, rule: Rule) -> bool {
    optional(pair, rule).is_some()
}

fn required<'a>(pair: &Pair<'a>, rule: Rule) -> Pair<'a> {
    optional(pair, rule).expect("the grammar requires it")
}

fn first<'a>(pair: &Pair<'a>) -> Pair<'a> {
    pair.clone().into_inner().next().expect("the grammar requires a child")
}

fn unquoted(pair: &Pair) -> String {
    pair.as_str()[1..pair.as_str().len() - 1].into()
}

fn statement(pair: Pair) -> Result<Statement> {
    check_count(&pair, &[Rule::query], MAX_QUERIES, "SELECTs")?;
    check_count(&pair, &[Rule::unary], MAX_VALUES, "values")?;
    check_count(&pair, &[Rule::item, Rule::sort_key, Rule::group_key], MAX_COLUMNS, "columns and keys")?;
    let explain = if has(&pair, Rule::kw_analyze) { Explain::Analyze } else { Explain::Plan };
    Ok(Statement { explain: has(&pair, Rule::kw_explain).then_some(explain), query: query_in(&pair, Depth(0))? })
}

fn check_count(statement: &Pair, rules: &[Rule], most: usize, name: &str) -> Result<()> {
    match statement.clone().into_inner().flatten().filter(|part| rules.contains(&part.as_rule())).nth(most) {
        Some(excess) => Err(place(&excess).problem(format!("a statement may have at most {most} {name}"))),
        None => Ok(()),
    }
}

/// The levels of the tree above a node.
#[derive(Clone, Copy)]
struct Depth(usize);

impl Depth {
    fn below(self, levels: usize, pair: &Pair) -> Result<Self> {
        if self.0 + levels <= MAX_DEPTH {
            return Ok(Self(self.0 + levels));
        }
        let message = format!("an expression is nested or chained more than {MAX_DEPTH} deep");
        Err(place(pair).problem(message).hint("for many alternatives, write x IN (a, b, …)"))
    }
}

fn query_in(parent: &Pair, depth: Depth) -> Result<Query> {
    let pair = required(parent, Rule::query);
    let sort_key =
        |key: Pair| Ok(SortKey { expr: expression(first(&key), depth)?, descending: has(&key, Rule::kw_desc) });
    let sort_keys = all(&pair, Rule::order_by).flat_map(|order| all(&order, Rule::sort_key));
    let count = |rule| optional(&pair, rule).map(|clause| primary(first(&required(&clause, Rule::count)), depth));
    Ok(Query {
        place: place(&pair),
        select: select(&first(&pair), depth)?,
        unions: all(&pair, Rule::subquery).map(|branch| query_in(&branch, depth)).collect::<Result<_>>()?,
        order_by: sort_keys.map(sort_key).collect::<Result<_>>()?,
        limit: count(Rule::limit).transpose()?,
        offset: count(Rule::offset).transpose()?,
    })
}

fn select(pair: &Pair, depth: Depth) -> Result<Select> {
    let item = |item: Pair| {
        let label = optional(&item, Rule::label).map(|label| label.as_str().into());
        let name = label.or_else(|| optional(&item, Rule::text).as_ref().map(unquoted));
        Ok(Item { expr: expression(first(&item), depth)?, name })
    };
    let condition = |rule| optional(pair, rule).map(|clause| expression(required(&clause, Rule::expr), depth));
    let group_keys = all(pair, Rule::group_by).flat_map(|clause| all(&clause, Rule::group_key));
    Ok(Select {
        distinct: has(pair, Rule::kw_distinct),
        retained_set: has(pair, Rule::retained_set),
        objects: has(pair, Rule::kw_objects),
        items: all(pair, Rule::item).map(item).collect::<Result<_>>()?,
        from: from_clause(&required(pair, Rule::from), depth)?,
        filter: condition(Rule::filter).transpose()?,
        group_by: group_keys.map(|key| expression(first(&key), depth)).collect::<Result<_>>()?,
        having: condition(Rule::having).transpose()?,
    })
}

fn from_clause(pair: &Pair, depth: Depth) -> Result<FromClause> {
    let source = first(&required(pair, Rule::source));
    if let Some(id) = optional(&source, Rule::number) {
        let message = "a decimal number here is an object id, which only MAT's own index knows";
        return Err(place(&id).problem(message).hint("write the object's address, such as 0x7ff0a8"));
    }
    Ok(FromClause {
        place: place(&source),
        objects: has(pair, Rule::kw_objects),
        instanceof: has(pair, Rule::kw_instanceof),
        source: match source.as_rule() {
            Rule::subquery => Source::Query(Box::new(query_in(&source, depth)?)),
            Rule::text => Source::Pattern(unquoted(&source)),
            Rule::addresses => Source::Addresses(all(&source, Rule::hex).map(address).collect::<Result<_>>()?),
            _ => Source::Class(source.as_str().into()),
        },
        alias: optional(pair, Rule::alias).map(|alias| alias.as_str().into()),
    })
}

fn expressions(parent: &Pair, depth: Depth) -> Result<Vec<Expr>> {
    all(parent, Rule::expr).map(|pair| expression(pair, depth)).collect()
}

fn expression(pair: Pair, depth: Depth) -> Result<Expr> {
    let children: Vec<Pair> = pair.clone().into_inner().collect();
    match pair.as_rule() {
        Rule::negation | Rule::unary => prefixed(&children, depth),
        Rule::test if children.len() == 2 => {
            let depth = depth.below(1, &pair)?;
            Ok(Expr::new(place(&children[1]), test(expression(first(&pair), depth)?, &children[1], depth)?))
        }
        _ => {
            let depth = depth.below(children.len() / 2, &pair)?;
            children[1..].chunks(2).try_fold(expression(first(&pair), depth)?, |left, link| {
                let operator = link[0].as_str().parse().expect("the grammar has only these operators");
                Ok(Expr::new(place(&link[0]), Kind::Binary(left, operator, expression(link[1].clone(), depth)?)))
            })
        }
    }
}

fn test(value: Expr, pair: &Pair, depth: Depth) -> Result<Kind> {
    let negated = has(pair, Rule::kw_not);
    let operand = pair.clone().into_inner().next_back().expect("the grammar requires an operand");
    let set = match (pair.as_rule(), operand.as_rule()) {
        (Rule::like, _) => return Ok(Kind::Like { value, negated, pattern: expression(operand, depth)? }),
        (Rule::implements, _) => return Ok(Kind::Implements(value, operand.as_str().into())),
        (Rule::null_test, _) => {
            let operator = if negated { Operator::Unequal } else { Operator::Equal };
            return Ok(Kind::Binary(value, operator, primary(operand, depth)?));
        }
        (_, Rule::subquery) => Set::Query(Box::new(query_in(&operand, depth)?)),
        (_, Rule::list) => Set::Values(expressions(&operand, depth)?),
        _ => Set::Values(vec![expression(operand, depth)?]),
    };
    Ok(Kind::In { value, negated, set })
}

/// Prefix operators, an operand, and the steps taken from it.
fn prefixed(children: &[Pair], depth: Depth) -> Result<Expr> {
    let is_prefix = |pair: &&Pair| matches!(pair.as_rule(), Rule::sign | Rule::kw_not);
    let (prefixes, rest) = children.split_at(children.iter().take_while(is_prefix).count());
    let mut steps = rest[1..].iter().filter(|pair| pair.as_rule() != Rule::dot);
    let depth = depth.below(prefixes.len() + steps.clone().count(), &children[0])?;
    let operand = steps.try_fold(primary(rest[0].clone(), depth)?, |receiver, pair| step(receiver, pair, depth))?;
    Ok(prefixes.iter().rev().fold(operand, |operand, prefix| match prefix.as_str() {
        "+" => operand,
        "-" => Expr::new(place(prefix), Kind::Negative(operand)),
        _ => Expr::new(place(prefix), Kind::Not(operand)),
    }))
}

fn step(receiver: Expr, pair: &Pair, depth: Depth) -> Result<Expr> {
    let kind = match pair.as_rule() {
        Rule::attribute => Kind::Attribute(Some(receiver), pair.as_str()[1..].into()),
        Rule::subscript => match <[Expr; 2]>::try_from(expressions(pair, depth)?) {
            Ok([first, last]) => Kind::Slice(receiver, first, last),
            Err(mut only) => Kind::Index(receiver, only.remove(0)),
        },
        _ => match call(pair, depth)? {
            None => Kind::Field(receiver, first(pair).as_str().into()),
            Some(Call { name, distinct: false, arguments: Some(arguments) }) => Kind::Method(receiver, name, arguments),
            Some(_) => return Err(place(pair).problem("only aggregates take * or DISTINCT")),
        },
    };
    Ok(Expr::new(place(pair), kind))
}

/// `None` for a name without arguments.
fn call(pair: &Pair, depth: Depth) -> Result<Option<Call>> {
    let Some(arguments) = optional(pair, Rule::arguments) else { return Ok(None) };
    Ok(Some(Call {
        name: first(pair).as_str().into(),
        distinct: has(&arguments, Rule::kw_distinct),
        arguments: Some(expressions(&arguments, depth.below(1, pair)?)?).filter(|_| !has(&arguments, Rule::star)),
    }))
}

fn primary(pair: Pair, depth: Depth) -> Result<Expr> {
    let kind = match pair.as_rule() {
        Rule::test => return expression(pair, depth),
        Rule::group => return expression(required(&pair, Rule::expr), depth),
        Rule::subquery => {
            let problem = place(&pair).problem("a subquery can stand only after FROM, IN or UNION");
            return Err(problem.hint("read its rows with FROM OBJECTS (SELECT …) r"));
        }
        Rule::call => call(&pair, depth)?.map_or_else(|| Kind::Name(first(&pair).as_str().into()), Kind::Call),
        Rule::parameter => Kind::Parameter(pair.as_str()[1..].into()),
        Rule::variable => match first(&pair).as_str() {
            "snapshot" => return Err(place(&pair).problem("there is no object ${snapshot}").hint(SNAPSHOT_HINT)),
            alias => Kind::Name(alias.into()),
        },
        Rule::attribute => Kind::Attribute(None, pair.as_str()[1..].into()),
        _ => Kind::Literal(literal(&pair)?),
    };
    Ok(Expr::new(place(&pair), kind))
}

fn literal(pair: &Pair) -> Result<Literal> {
    Ok(match pair.as_rule() {
        Rule::kw_null => Literal::Null,
        Rule::kw_true => Literal::Boolean(true),
        Rule::kw_false => Literal::Boolean(false),
        Rule::hex => Literal::Address(address(pair.clone())?),
        Rule::number => number(pair.as_str()).ok_or_else(|| place(pair).problem("no Java type holds this number"))?,
        Rule::text => Literal::Text(unquoted(pair)),
        _ => unquoted(pair).parse().map_or_else(|_| Literal::Text(unquoted(pair)), Literal::Char),
    })
}

fn address(pair: Pair) -> Result<u64> {
    let digits = pair.as_str()[2..].trim_end_matches(['l', 'L']);
    u64::from_str_radix(digits, 16).map_err(|_| place(&pair).problem("this number has more than 64 bits"))
}

fn number(written: &str) -> Option<Literal> {
    let digits = written.trim_end_matches(char::is_alphabetic);
    // The smallest long is written as the negative of a number that is one too large.
    let long = || digits.parse().ok().filter(|&value| value <= i64::MIN.unsigned_abs()).map(|value: u64| value as i64);
    match &written[digits.len()..] {
        "l" | "L" => long().map(Literal::Long),
        "f" | "F" => digits.parse().ok().filter(|value: &f32| value.is_finite()).map(Literal::Float),
        "" if digits.bytes().all(|byte| byte.is_ascii_digit()) => {
            digits.parse().map(Literal::Int).ok().or_else(|| long().map(Literal::Long))
        }
        _ => digits.parse().ok().filter(|value: &f64| value.is_finite()).map(Literal::Double),
    }
}
