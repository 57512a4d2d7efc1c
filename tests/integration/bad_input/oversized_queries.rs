//! Queries that are too long, or nested so that parsing or planning them would not end.

use super::run_capped;
use crate::support::builder::{HeapBuilder, NULL, Value};
use crate::support::{Outcome, Sandbox};

fn run(name: &str, script: &str) -> Outcome {
    let (sandbox, mut heap) = (Sandbox::new(), HeapBuilder::new());
    let class = heap.class("Node", &[("n", Value::Int(0)), ("next", NULL)]);
    let node = heap.instance(class, &[Value::Int(7), NULL]);
    heap.root(node);
    (0..500).for_each(|nth| _ = heap.class(&format!("com/example/Class{nth}"), &[]));
    run_capped(&sandbox, &[sandbox.write("dump", heap.finish()), "-f", sandbox.write(name, script)])
}

fn sql(value: impl AsRef<str>) -> Outcome {
    run("q.sql", &format!(r#"select {} from "Node""#, value.as_ref()))
}

fn oql(value: impl AsRef<str>) -> Outcome {
    run("q.oql", &format!("SELECT {} FROM Node", value.as_ref()))
}

/// `form` with itself in place of its `@`, so many times over.
fn nested(form: &str, innermost: &str, levels: usize) -> String {
    (0..levels).fold(innermost.into(), |inner, _| form.replace('@', &inner))
}

#[test]
fn a_long_script_is_refused_and_not_cut() {
    let padded = |length: usize| format!("select 1 as x;\n.timer off\n/*{}*/ select 2 as y", " ".repeat(length));
    assert_eq!(run("q.sql", &padded(1_000_000)).stdout, "x\n1\ny\n2\n");
    for name in ["q.sql", "q.oql"] {
        let outcome = run(name, &padded(9 << 20));
        outcome.assert_fails(2, "longer than 1048576 bytes");
        assert_eq!(outcome.stdout, "");
    }
    run_capped(&Sandbox::new(), &["--demo", "-f", "/dev/zero"]).assert_fails(2, "longer than");
}

#[test]
fn too_many_parts() {
    sql("(".repeat(1_000_000)).assert_fails(1, "more than 20000 tokens");
    sql(format!("1{}", "+1".repeat(9_000))).assert_fails(1, "more than 128 deep");
    run("q.sql", &format!("select 1{}", " union all select 1".repeat(4_000))).assert_fails(1, "more than 256 tables");
    let doubling: String =
        (1..30).map(|n| format!(", t{n} as (select * from t{0} union all select * from t{0})", n - 1)).collect();
    run("q.sql", &format!("with t0 as (select 1){doubling} select * from t29")).assert_fails(1, "more than 256 tables");

    oql(format!("n IN (1{})", ",1".repeat(20_000))).assert_fails(1, "at most 20000 values");
    oql(format!("n{}", ",n".repeat(1_000))).assert_fails(1, "at most 1000 columns");
    run("q.oql", &format!("SELECT n FROM Node{}", " UNION (SELECT n FROM Node)".repeat(256)))
        .assert_fails(1, "at most 256 SELECTs");
}

#[test]
fn deep_brackets_and_paths() {
    sql(nested("(@)", "1", 5_000)).assert_fails(1, "nested too deeply");
    sql(nested("@.next", "this", 130)).assert_fails(1, "deep");
    assert_eq!(sql(nested("@.next", "this", 100) + " is null").rows(), ["true"]);
    oql("(".repeat(1_000_000)).assert_fails(1, "nested more than 32 deep");
}

#[test]
fn a_mistake_deep_within_forms_that_the_parser_tries_twice() {
    for form in ["cast(@ as int)", "ceil(@)", "position(@ in 'a')", "substring(@)", "array[@]", "not (@)", "interval @"]
    {
        sql(nested(form, "1 +", 40)).assert_fails(1, "nested too deeply");
    }
    sql(nested("cast(@ as int)", "1 +", 12)).assert_fails(1, "Expected");
    assert_eq!(sql(nested("cast(@ as int)", "n", 12)).rows(), ["7"]);
    sql(format!("cast(null as {})", nested("array<@>", "int", 5_000))).assert_fails(1, "nested too deeply");
    sql(format!("cast(null as int{})", "[]".repeat(9_000))).assert_fails(1, "nested too deeply");
    run("q.sql", &nested("explain @", "select 1", 19_000)).assert_fails(1, "nested too deeply");
}

#[test]
fn forms_that_double_the_plan_at_each_level() {
    let test = "(n > 1)";
    for form in
        ["coalesce(@, true)", "nvl(@, n > 2)", "(@ between true and true)", "case when @ then n > 2 end", "(select @)"]
    {
        sql(nested(form, test, 40)).assert_fails(1, "more than 100000 parts");
    }
    let columns: Vec<_> = (0..40).map(|nth| format!("n + {nth}")).collect();
    run("q.sql", &format!(r#"select 1 from "Node" group by cube({})"#, columns.join(","))).assert_fails(1, "CUBE");
    oql(nested("coalesce(@, 1)", "nullif(n, 1)", 28)).assert_fails(1, "nested more than");

    assert_eq!(sql(nested("coalesce(nullif(n, 7), @)", "n", 20)).rows(), ["7"]);
    assert_eq!(sql(nested("case when n = 1 then 1 else @ end", "n", 30)).rows(), ["7"]);
}

#[test]
fn a_long_name_is_not_compared_with_every_other() {
    let name = "a".repeat(200_000);
    run("q.sql", &format!("select 1 from {name}")).assert_fails(1, &name);
    run("q.oql", &format!("SELECT 1 FROM {name}")).assert_fails(1, &name);
    run("q.oql", &format!("SELECT 1 FROM \"{}\"", r"\p{".repeat(300_000))).assert_fails(1, "pattern cannot be used");
}
