//! Random queries over the table `Part`, in the SQL that oopsql and SQLite share.

use fastrand::Rng;

const TEXTS: [&str; 2] = ["label", "target"];
const INTEGERS: [&str; 3] = ["count", "weight", "id"];
const NUMBERS: [&str; 5] = ["count", "weight", "price", "serial", "id"];
/// The columns that can meet in a comparison or a set operation.
const ALIKE: [&[&str]; 4] = [&TEXTS, &["count", "weight", "price"], &["grade"], &["sold"]];

pub struct Generator(pub Rng);

impl Generator {
    fn one<'a>(&mut self, choices: &[&'a str]) -> &'a str {
        choices[self.0.usize(..choices.len())]
    }

    fn column(&mut self) -> &'static str {
        self.one(&["label", "target", "count", "price", "serial", "sold", "grade", "weight"])
    }

    fn pair(&mut self) -> (&'static str, &'static str) {
        let alike = ALIKE[self.0.usize(..ALIKE.len())];
        (self.one(alike), self.one(alike))
    }

    /// Two columns whose values print alike in both engines.
    fn same_type(&mut self) -> (&'static str, &'static str) {
        let alike: &[&str] = if self.0.bool() { &TEXTS } else { &INTEGERS };
        (self.one(alike), self.one(alike))
    }

    fn text(&mut self, table: &str) -> String {
        let (column, other) = (self.one(&TEXTS), self.one(&TEXTS));
        match self.0.u8(..9) {
            0 => format!("{table}.{column} || {table}.grade"),
            1 => format!("coalesce({table}.{column}, {table}.{other})"),
            2 => format!("coalesce({table}.{column}, 'b1')"),
            3 => format!("substr({table}.{column}, 1, 1)"),
            4 => format!("nullif({table}.{column}, {table}.{other})"),
            5 => format!("case when {table}.sold then {table}.{column} else {table}.{other} end"),
            _ => format!("{table}.{column}"),
        }
    }

    fn number(&mut self, table: &str) -> String {
        let (column, other) = (self.one(&NUMBERS), self.one(&INTEGERS));
        match self.0.u8(..10) {
            0 => format!("{table}.{column} {} {table}.{other}", self.one(&["+", "-"])),
            1 => format!("{table}.{other} / 2"),
            2 => format!("abs(-{table}.{column})"),
            3 => format!("coalesce({table}.{other}, 0)"),
            4 => format!("length({table}.{})", self.one(&TEXTS)),
            _ => format!("{table}.{column}"),
        }
    }

    fn test(&mut self, table: &str) -> String {
        let operator = self.one(&["=", "<>", "<", ">=", "is distinct from", "is not distinct from"]);
        let (not, (outer, inner)) = (self.one(&["", "not "]), self.pair());
        let few = format!("id % {} = 1", self.0.u8(2..90));
        match self.0.u8(..13) {
            0 => format!("{} {operator} {}", self.text(table), self.text(table)),
            1 => format!("{} {operator} '{}'", self.text(table), self.one(&["a1", "b2", "é0"])),
            2 => format!("{} {operator} {}", self.number(table), self.number(table)),
            3 => format!("{} {operator} {}", self.number(table), self.one(&["3", "2.5", "-1", "0"])),
            4 => format!("{table}.count {not}in (1, 2, {})", self.one(&["null", "3", "-2"])),
            5 => format!("{} {not}between 0 and {table}.count", self.number(table)),
            6 => format!("{} {not}like '%1'", self.text(table)),
            7 => format!("{table}.{} is {not}null", self.column()),
            8 => format!("{not}{table}.sold"),
            9 => format!("{table}.{outer} {not}in (select {inner} from Part where {few})"),
            10 => format!("{table}.{outer} {not}in (select {inner} from Part where {few} and {inner} is not null)"),
            11 => format!(
                "{table}.{outer} {not}in (select i.{inner} from Part i where i.weight = {table}.weight and {few})"
            ),
            _ => format!("{not}exists (select 1 from Part i where i.{inner} = {table}.{outer} and {few})"),
        }
    }

    fn condition(&mut self, table: &str, depth: u8) -> String {
        match self.0.u8(..4) {
            _ if depth == 0 => self.test(table),
            0 => format!("not ({})", self.condition(table, depth - 1)),
            1 => format!("{} and ({})", self.condition(table, depth - 1), self.condition(table, depth - 1)),
            2 => format!("{} or {}", self.condition(table, depth - 1), self.condition(table, depth - 1)),
            _ => self.test(table),
        }
    }

    fn measure(&mut self) -> String {
        match self.0.u8(..5) {
            0 => format!("count(distinct p.{})", self.column()),
            1 => format!("{}(p.{})", self.one(&["min", "max"]), self.column()),
            2 => format!("sum({}p.{})", self.one(&["", "distinct "]), self.one(&["count", "price", "weight"])),
            3 => format!("max({}) filter (where p.sold)", self.text("p")),
            _ => format!("count({})", self.number("p")),
        }
    }

    /// The order of its rows is not defined, but which rows it has is.
    pub fn query(&mut self) -> String {
        let (column, second, (left, right)) = (self.column(), self.column(), self.pair());
        let order = format!("{} nulls {}", self.one(&["asc", "desc"]), self.one(&["first", "last"]));
        match self.0.u8(..14) {
            13 => format!(
                "select {column}, {second} b, count(*) from Part group by 1, 2 having count(*) < 9 \
                 order by 1 {order}, 2 nulls last limit 7"
            ),
            0..=2 => format!("select p.id from Part p where {}", self.condition("p", 2)),
            3 => format!("select p.id, p.{column}, {} t, {} n from Part p", self.text("p"), self.number("p")),
            4 => format!("select p.{column}, {} m, {} n from Part p group by 1", self.measure(), self.measure()),
            5 => format!(
                "select {} t, {} m from Part p where {} group by 1",
                self.text("p"),
                self.measure(),
                self.test("p")
            ),
            6 => format!("select distinct {column} a, {second} b from Part"),
            7 => format!("select id, {column} from Part order by {column} {order}, id limit 9 offset 20"),
            8 => format!(
                "select id, {} over (partition by {second} order by {column} {order}) from Part",
                self.one(&["rank()", "dense_rank()", "sum(count)", "min(label)", "count(*)"])
            ),
            9 => format!(
                "select count(*), count(a.id), sum(b.id) from Part a {} join Part b on a.{left} = b.{right} and a.id < b.weight",
                self.one(&["", "left", "full"])
            ),
            10 => format!(
                "select {column}, count(*) from (select * from Part where id < 9) a {} join \
                 (select * from Part where id > 110) b using ({column}) where {column} is not null group by {column}",
                self.one(&["", "left", "right", "full"])
            ),
            11 => {
                let (first, other) = self.same_type();
                let operator = self.one(&["union", "union all", "intersect", "except"]);
                format!(
                    "select {first}, sold from Part where id < 40 {operator} select {other}, sold from Part where id > 90"
                )
            }
            _ => format!(
                "select id from Part p where count > (select avg(i.count) from Part i where i.{left} = p.{right})"
            ),
        }
    }
}
