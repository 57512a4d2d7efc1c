//! Prints a tree as text that parses to the same tree. Column headings and messages use it.

use std::fmt::{self, Display, Formatter};

use super::ast::*;

#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Precedence {
    Or,
    And,
    Not,
    Test,
    Sum,
    Product,
    Sign,
    Step,
}

impl Operator {
    /// Its own, and the least that each operand needs to go without parentheses.
    fn precedences(self) -> [Precedence; 3] {
        use Precedence::*;
        match self {
            Self::Or => [Or, Or, And],
            Self::And => [And, And, Not],
            Self::Plus | Self::Minus => [Sum, Sum, Product],
            Self::Times | Self::Divide | Self::Remainder => [Product, Product, Sign],
            _ => [Test, Sum, Sum],
        }
    }
}

impl Expr {
    fn precedence(&self) -> Precedence {
        match &*self.kind {
            Kind::Binary(_, operator, _) => operator.precedences()[0],
            Kind::Not(_) => Precedence::Not,
            Kind::Like { .. } | Kind::In { .. } | Kind::Implements(..) => Precedence::Test,
            // A dot after a number would become part of it.
            Kind::Negative(_) | Kind::Literal(Literal::Int(_)) => Precedence::Sign,
            _ => Precedence::Step,
        }
    }

    fn at_least(&self, needed: Precedence) -> String {
        if self.precedence() < needed { format!("({self})") } else { self.to_string() }
    }
}

fn joined(items: impl IntoIterator<Item = impl Display>) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(", ")
}

fn word(is_present: bool, word: &str) -> &str {
    if is_present { word } else { "" }
}

fn clause(f: &mut Formatter, keyword: &str, items: impl IntoIterator<Item = impl Display>) -> fmt::Result {
    let items = joined(items);
    if items.is_empty() { Ok(()) } else { write!(f, " {keyword} {items}") }
}

impl Display for Expr {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let receiver = |expr: &Expr| expr.at_least(Precedence::Step);
        let sum = |expr: &Expr| expr.at_least(Precedence::Sum);
        match &*self.kind {
            Kind::Literal(literal) => literal.fmt(f),
            Kind::Parameter(name) => write!(f, "${name}"),
            Kind::Name(name) => f.write_str(name),
            Kind::Field(of, name) => write!(f, "{}.{name}", receiver(of)),
            Kind::Attribute(None, name) => write!(f, "@{name}"),
            Kind::Attribute(Some(of), name) => write!(f, "{}.@{name}", receiver(of)),
            Kind::Method(of, name, arguments) => write!(f, "{}.{name}({})", receiver(of), joined(arguments)),
            Kind::Call(Call { name, distinct, arguments }) => {
                write!(f, "{name}({}{})", word(*distinct, "DISTINCT "), arguments.as_ref().map_or("*".into(), joined))
            }
            Kind::Index(of, index) => write!(f, "{}[{index}]", receiver(of)),
            Kind::Slice(of, first, last) => write!(f, "{}[{first}:{last}]", receiver(of)),
            Kind::Not(operand) => write!(f, "NOT {}", operand.at_least(Precedence::Not)),
            Kind::Negative(operand) => write!(f, "-{}", operand.at_least(Precedence::Sign)),
            Kind::Binary(left, operator, right) => {
                let [_, on_left, on_right] = operator.precedences();
                write!(f, "{} {operator} {}", left.at_least(on_left), right.at_least(on_right))
            }
            Kind::Like { value, negated, pattern } => {
                write!(f, "{} {}LIKE {}", sum(value), word(*negated, "NOT "), sum(pattern))
            }
            Kind::In { value, negated, set } => write!(f, "{} {}IN ({set})", sum(value), word(*negated, "NOT ")),
            Kind::Implements(value, name) => write!(f, "{} IMPLEMENTS {name}", sum(value)),
        }
    }
}

impl Display for Set {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        match self {
            Self::Query(query) => query.fmt(f),
            Self::Values(values) => f.write_str(&joined(values)),
        }
    }
}

impl Display for Literal {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        match self {
            Self::Null => f.write_str("null"),
            Self::Boolean(value) => value.fmt(f),
            Self::Int(value) => value.fmt(f),
            Self::Long(value) => write!(f, "{}L", value.unsigned_abs()),
            Self::Address(value) => write!(f, "{value:#x}"),
            Self::Float(value) => write!(f, "{value:?}f"),
            Self::Double(value) => write!(f, "{value:?}"),
            Self::Char(value) => write!(f, "'{value}'"),
            Self::Text(text) if text.contains('"') => write!(f, "'{text}'"),
            Self::Text(text) => write!(f, "\"{text}\""),
        }
    }
}

impl Display for Item {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        self.expr.fmt(f)?;
        clause(f, "AS", self.name.iter().map(|name| format!("\"{name}\"")))
    }
}

impl Display for FromClause {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        write!(f, "FROM {}{}", word(self.objects, "OBJECTS "), word(self.instanceof, "INSTANCEOF "))?;
        match &self.source {
            Source::Class(name) => f.write_str(name)?,
            Source::Pattern(pattern) => write!(f, "\"{pattern}\"")?,
            Source::Addresses(addresses) => f.write_str(&joined(addresses.iter().copied().map(Literal::Address)))?,
            Source::Query(query) => write!(f, "({query})")?,
        }
        self.alias.iter().try_for_each(|alias| write!(f, " {alias}"))
    }
}

impl Display for Select {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        write!(f, "SELECT {}{}", word(self.distinct, "DISTINCT "), word(self.retained_set, "AS RETAINED SET "))?;
        write!(f, "{}{}", word(self.objects, "OBJECTS "), word(self.items.is_empty(), "*"))?;
        write!(f, "{} {}", joined(&self.items), self.from)?;
        clause(f, "WHERE", &self.filter)?;
        clause(f, "GROUP BY", &self.group_by)?;
        clause(f, "HAVING", &self.having)
    }
}

impl Display for Query {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        self.select.fmt(f)?;
        self.unions.iter().try_for_each(|branch| write!(f, " UNION ({branch})"))?;
        clause(
            f,
            "ORDER BY",
            self.order_by.iter().map(|key| format!("{}{}", key.expr, word(key.descending, " DESC"))),
        )?;
        clause(f, "LIMIT", &self.limit)?;
        clause(f, "OFFSET", &self.offset)
    }
}
