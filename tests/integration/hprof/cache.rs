//! What the cache has of a dump goes when the dump does.

use super::containers::gzip;
use super::{NODES, nodes};
use crate::support::{DEMO, Sandbox};

const SECRET: &str = "correct horse";

fn packed_secret() -> Vec<u8> {
    let mut heap = nodes(3);
    heap.string(SECRET);
    gzip(&heap.finish(), 6)
}

fn has_secret(sandbox: &Sandbox) -> bool {
    let files = glob::glob(sandbox.path("cache/**/*").to_str().unwrap()).unwrap();
    let mut contents = files.filter_map(|file| std::fs::read(file.unwrap()).ok());
    contents.any(|content| memchr::memmem::find(&content, SECRET.as_bytes()).is_some())
}

#[test]
fn the_next_run_deletes_the_copy_of_a_dump_that_is_deleted_or_replaced() {
    let delete = |sandbox: &Sandbox| std::fs::remove_file(sandbox.path("packed")).unwrap();
    let replace = |sandbox: &Sandbox| _ = sandbox.write("packed", "something else");
    for change in [delete, replace] {
        let sandbox = Sandbox::new();
        assert_eq!(sandbox.rows(sandbox.write("packed", packed_secret()), NODES), ["3|6"]);
        sandbox.rows(DEMO, "select 1");
        assert!(has_secret(&sandbox));
        change(&sandbox);
        sandbox.rows(DEMO, "select 1");
        assert_eq!(sandbox.path("cache").read_dir().unwrap().count(), 0);
    }
}

#[test]
fn nothing_of_a_pipe_is_kept() {
    let sandbox = Sandbox::new();
    assert_eq!(sandbox.run_with_input(&["-", "--format", "csv", "-c", NODES], &packed_secret()).rows(), ["3|6"]);
    assert_eq!(sandbox.path("cache").read_dir().unwrap().count(), 0);
}
