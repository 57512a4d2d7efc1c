//! The syntax tree.

use crate::oql::problem::Place;

#[derive(Clone, Debug, PartialEq)]
pub(in crate::oql) struct Statement {
    pub explain: Option<Explain>,
    pub query: Query,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in crate::oql) enum Explain {
    Plan,
    Analyze,
}

#[derive(Clone, Debug, PartialEq)]
pub(in crate::oql) struct Query {
    pub place: Place,
    pub select: Select,
    pub unions: Vec<Query>,
    pub order_by: Vec<SortKey>,
    pub limit: Option<Expr>,
    pub offset: Option<Expr>,
}

#[derive(Clone, Debug, PartialEq)]
pub(in crate::oql) struct Select {
    pub distinct: bool,
    pub retained_set: bool,
    pub objects: bool,
    /// Empty for `*`.
    pub items: Vec<Item>,
    pub from: FromClause,
    pub filter: Option<Expr>,
    pub group_by: Vec<Expr>,
    pub having: Option<Expr>,
}

#[derive(Clone, Debug, PartialEq)]
pub(in crate::oql) struct Item {
    pub expr: Expr,
    pub name: Option<String>,
}

#[derive(Clone, Debug, PartialEq)]
pub(in crate::oql) struct SortKey {
    pub expr: Expr,
    pub descending: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub(in crate::oql) struct FromClause {
    pub place: Place,
    pub objects: bool,
    pub instanceof: bool,
    pub source: Source,
    pub alias: Option<String>,
}

#[derive(Clone, Debug, PartialEq)]
pub(in crate::oql) enum Source {
    Class(String),
    Pattern(String),
    Addresses(Vec<u64>),
    Query(Box<Query>),
}

#[derive(Clone, Debug, PartialEq)]
pub(in crate::oql) struct Expr {
    pub place: Place,
    pub kind: Box<Kind>,
}

#[derive(Clone, Debug, PartialEq)]
pub(in crate::oql) enum Kind {
    Literal(Literal),
    Parameter(String),
    /// An alias, a column of a subquery, or a field.
    Name(String),
    Field(Expr, String),
    /// Without a receiver, it is of the object that the row is about.
    Attribute(Option<Expr>, String),
    Method(Expr, String, Vec<Expr>),
    Call(Call),
    Index(Expr, Expr),
    Slice(Expr, Expr, Expr),
    Not(Expr),
    Negative(Expr),
    Binary(Expr, Operator, Expr),
    Like {
        value: Expr,
        negated: bool,
        pattern: Expr,
    },
    In {
        value: Expr,
        negated: bool,
        set: Set,
    },
    Implements(Expr, String),
}

#[derive(Clone, Debug, PartialEq)]
pub(in crate::oql) struct Call {
    pub name: String,
    pub distinct: bool,
    /// `None` for `*`.
    pub arguments: Option<Vec<Expr>>,
}

#[derive(Clone, Debug, PartialEq)]
pub(in crate::oql) enum Set {
    Query(Box<Query>),
    Values(Vec<Expr>),
}

#[derive(Clone, Debug, PartialEq)]
pub(in crate::oql) enum Literal {
    Null,
    Boolean(bool),
    Int(i32),
    Long(i64),
    Address(u64),
    Float(f32),
    Double(f64),
    Char(char),
    Text(String),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::EnumString, strum::Display, strum::VariantArray)]
#[strum(ascii_case_insensitive)]
pub(in crate::oql) enum Operator {
    #[strum(to_string = "OR", serialize = "||")]
    Or,
    #[strum(to_string = "AND", serialize = "&&")]
    And,
    #[strum(to_string = "=", serialize = "==")]
    Equal,
    #[strum(to_string = "!=", serialize = "<>")]
    Unequal,
    #[strum(to_string = "<")]
    Less,
    #[strum(to_string = "<=")]
    AtMost,
    #[strum(to_string = ">")]
    Greater,
    #[strum(to_string = ">=")]
    AtLeast,
    #[strum(to_string = "+")]
    Plus,
    #[strum(to_string = "-")]
    Minus,
    #[strum(to_string = "*")]
    Times,
    #[strum(to_string = "/")]
    Divide,
    #[strum(to_string = "%")]
    Remainder,
}

impl Query {
    /// The outermost expressions, apart from those of subqueries.
    pub fn expressions(&self) -> impl Iterator<Item = &Expr> {
        self.select.filter.iter().chain(&self.select.group_by).chain(self.expressions_after_grouping())
    }

    pub fn expressions_after_grouping(&self) -> impl Iterator<Item = &Expr> {
        let items = self.select.items.iter().map(|item| &item.expr);
        items.chain(&self.select.having).chain(self.own_order().iter().map(|key| &key.expr))
    }

    /// The order, unless it is that of a whole union.
    pub fn own_order(&self) -> &[SortKey] {
        if self.unions.is_empty() { &self.order_by } else { &[] }
    }
}

impl Item {
    pub fn heading(&self) -> String {
        self.name.clone().unwrap_or_else(|| self.expr.to_string())
    }
}

impl Expr {
    pub fn new(place: Place, kind: Kind) -> Self {
        Self { place, kind: Box::new(kind) }
    }

    /// Subqueries are not among them.
    pub fn operands(&self) -> Vec<&Expr> {
        match &*self.kind {
            Kind::Literal(_) | Kind::Parameter(_) | Kind::Name(_) => Vec::new(),
            Kind::Attribute(receiver, _) => receiver.iter().collect(),
            Kind::Field(only, _) | Kind::Not(only) | Kind::Negative(only) | Kind::Implements(only, _) => vec![only],
            Kind::In { value, set: Set::Query(_), .. } => vec![value],
            Kind::Method(first, _, rest) | Kind::In { value: first, set: Set::Values(rest), .. } => {
                [first].into_iter().chain(rest).collect()
            }
            Kind::Call(call) => call.arguments.iter().flatten().collect(),
            Kind::Index(left, right) | Kind::Binary(left, _, right) => vec![left, right],
            Kind::Like { value, pattern, .. } => vec![value, pattern],
            Kind::Slice(list, first, last) => vec![list, first, last],
        }
    }

    /// The expression itself, and all that are within it.
    pub fn parts(&self) -> impl Iterator<Item = &Expr> {
        let mut pending = vec![self];
        std::iter::from_fn(move || pending.pop().inspect(|part| pending.extend(part.operands())))
    }
}
