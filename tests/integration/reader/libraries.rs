//! What real libraries see in their own collections, in `tests/java/Libraries.java`, against what is read from its heap.

use std::path::Path;

use super::round_trip::{HEAP, check_cases};
use crate::support::Sandbox;
use crate::support::jvm::{Jdk, Jvm, conda_file, jar, output_of};

const JARS: &str =
    "guava caffeine clojure fastutil trove4j hppc jctools-core netty-buffer netty-common HikariCP rxjava";

#[test]
fn the_collections_of_libraries_read_as_they_do_in_java() {
    let (sandbox, jdk) = (Sandbox::new(), Jdk(17));
    let others = [conda_file("libexec/kotlin/lib/kotlin-stdlib.jar"), sandbox.path("")];
    let class_path = std::env::join_paths(JARS.split(' ').map(jar).chain(others)).unwrap();
    let sources = ["Kinds.java", "Libraries.java"];
    let mut javac = jdk.tool("javac");
    javac.current_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/java")).args(sources);
    output_of(javac.args(["-nowarn", "-encoding", "UTF-8", "-cp"]).arg(&class_path).arg("-d").arg(sandbox.path("")));
    let mut java = jdk.tool("java");
    java.current_dir(sandbox.path("")).arg("-cp").arg(class_path).arg("Libraries");
    java.args([jar("scala-library"), conda_file("libexec/scala2/lib/scala-library.jar")]);
    Jvm::start(jdk, &mut java).dump(&sandbox.path(HEAP));
    check_cases(&sandbox);

    let [numbers, weights, tails] =
        ["byNumber", "weights", "tails"].map(|it| format!("static_field('Libraries', '{it}')"));
    let query = |query: String| sandbox.query(&[HEAP], &query);
    let entries =
        |map| query(format!("select key, key_long, value, value_double from map_entries where map = {map} order by 2"));
    assert_eq!(entries(&numbers).rows(), ["|0|zero|", "|7|seven|"]);
    assert_eq!(entries(&weights).rows(), ["a|||1.5"]);
    let found = format!("select map_get({numbers}, 0), map_get({numbers}, 7), map_get({numbers}, 8)");
    assert_eq!(query(found).rows(), ["zero|seven|"]);
    query(format!("select map_get({weights}, 'a')")).assert_fails(1, "value_double");
    query(format!("select items({numbers})")).assert_fails(1, "known collection of objects");
    assert_eq!(query(format!("select unnest(items({tails}))")).rows(), ["a", "b"]);
    query(format!("select * from collection_elements where collection = {tails}")).assert_fails(1, "items(r)");
}
