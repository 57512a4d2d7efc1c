//! OpenJ9's Portable Heap Dumps, classic text dumps and javacores.

pub mod samples;
mod writer;

use crate::support::Sandbox;
use samples::{NODE, TEXT, javacore, sample, write_classes};
use writer::PhdWriter;

#[test]
fn every_record_kind_version_and_word_size() {
    for (version, word) in [(5, 4), (5, 8), (6, 4), (6, 8)] {
        let sandbox = Sandbox::new();
        let dump = sandbox.write("dump", sample(version, word));
        let rows = |query| sandbox.rows(dump, query);
        assert_eq!(rows("select format, id_size, truncated from snapshot_info"), [format!("phd|{word}|false")]);
        assert_eq!(
            rows("select class_name, length, shallow_size from objects where kind = 'array'"),
            ["app.Node[]|10|56", "char[]|3|24", "long[]|1000|8016", "char[]|9|40", "app.Node[]||24"]
        );
        assert_eq!(
            rows(
                "select name, super_name, depth, instance_size, instance_slots, reference_slots, loader from classes where name like 'app.%'"
            ),
            [
                "app.Node|java.lang.Object|1|24|6|2|0x2010",
                "app.Holder|app.Node|2|24|6|2|0x2010",
                "app.Node[]|java.lang.Object|1||||0x2010"
            ]
        );
        assert_eq!(
            rows("select retained_size from objects where length = 10"),
            [(56 + 24 + 24 + 24 + 8016).to_string()]
        );
        assert_eq!(rows("select count(*) from objects where retained_size is null"), ["0"]);
        let model = sandbox.run(&[dump, "--run", "class-model", "-v", "pattern=Node", "--format", "csv"]);
        assert_eq!(model.rows(), ["app.Node|java.lang.Object|1|24|6|2|2"]);
        assert_eq!(rows("select distinct kind from gc_roots"), ["inferred"]);
        assert_eq!(
            rows(
                "select count(*), count(name), count(idx) from refs where class_name(source) = 'app.Node' and kind <> 'class'"
            ),
            ["3|0|0"]
        );
        assert_eq!(rows("select path_to_root(address) like '%app.Holder%app.Node%' from long_arrays"), ["true"]);
    }
}

#[test]
fn what_the_format_lacks_is_said() {
    let sandbox = Sandbox::new();
    let dump = sandbox.write("dump", sample(6, 8));
    for query in [
        "select * from fields",
        "select * from static_fields",
        "select * from array_elements",
        "select * from collections",
        "select * from map_entries",
        "select value from strings",
        "select elements from char_arrays",
        "select address.next from objects",
        r#"select next from "app.Node""#,
        "select to_string(address) from objects",
        "select read_object(address) from objects",
        "select bytes(address) from objects",
        "select field(address, 'next', 'ref') from objects",
        "select field(this, 'next', 'ref') from instances('absent')",
        "select static_field('app.Holder', 'held')",
        "select 1 from objects where address = 'text'",
        "select 1 from objects where address = 1",
    ] {
        let outcome = sandbox.query(&[dump], query);
        assert!(
            outcome.code == Some(1) && outcome.stderr.contains("does not record field names"),
            "{query}: {outcome:?}"
        );
    }
    sandbox.query(&[dump], "select * from threads").assert_fails(1, "a javacore beside it");
}

#[test]
fn cut_and_damaged() {
    let (sandbox, dump) = (Sandbox::new(), sample(6, 8));
    let classes_at = dump.windows(4).position(|bytes| bytes == b"java").unwrap();
    let cut =
        sandbox.query(&[sandbox.write("cut", &dump[..classes_at])], "select count(*), min(class_name) from objects");
    assert_eq!(cut.assert_warns("cut off").rows(), ["9|<unknown class 0x1200>"]);
    let damaged = [&dump[..dump.len() - 1], &[0x1f, 3]].concat();
    let complaint = format!("offset {}: unknown record kind 0x1f", dump.len() - 1);
    sandbox.query(&[sandbox.write("damaged", damaged)], "select 1").assert_fails(3, &complaint);

    let mut random = fastrand::Rng::with_seed(3);
    for round in 0..60 {
        let mut changed = dump.clone();
        (0..2).for_each(|_| changed[random.usize(20..dump.len())] = random.u8(..));
        let outcome = sandbox.query(&[sandbox.write("changed", changed)], "select max(retained_size) from objects");
        assert!(matches!(outcome.code, Some(0 | 3)), "round {round}: {outcome:?}");
    }
}

#[test]
fn a_javacore_gives_threads_and_stacks() {
    let sandbox = Sandbox::new();
    let dump = sandbox.write("heapdump.20240101.120000.42.0002.phd", sample(6, 8));
    sandbox.write("javacore.20240101.120000.42.0003.txt", javacore());
    sandbox.write("javacore.20240101.120000.43.0002.txt", "");
    assert_eq!(
        sandbox.rows(dump, "select address, id, name, daemon, state, threw_oom from threads"),
        ["0x2010|20|a \"worker\"|true|RUNNABLE|true", "||main||WAITING|false", "||stripped||WAITING|false"]
    );
    assert_eq!(
        sandbox.rows(dump, "select class_name, method, file, line from stack_frames"),
        ["app.Node|grow||", "app.Holder|run|Holder.java|12", "app.Node|wait||"]
    );
}

#[test]
fn a_javacore_is_found_in_an_archive_and_when_packed() {
    let (dump, text) = ("heapdump.20240101.120000.42.0002.phd", "javacore.20240101.120000.42.0003.txt");
    let mut archive = tar::Builder::new(Vec::new());
    for (name, content) in [(text, javacore().into_bytes()), (dump, sample(6, 8))] {
        let mut header = tar::Header::new_gnu();
        header.set_size(content.len() as u64);
        archive.append_data(&mut header, name, &content[..]).unwrap();
    }
    let sandbox = Sandbox::new();
    sandbox.write(&format!("{text}.zst"), zstd::encode_all(javacore().as_bytes(), 1).unwrap());
    for snapshot in [sandbox.write("both.tar", archive.into_inner().unwrap()), sandbox.write(dump, sample(6, 8))] {
        assert_eq!(sandbox.rows(snapshot, "select count(*) from threads"), ["3"]);
    }
}

#[test]
fn the_classic_text_dump() {
    const QUERY: &str = "select class_name, shallow_size, retained_size from objects where kind <> 'class'";
    let sandbox = Sandbox::new();
    for text in [TEXT.to_owned(), TEXT.replace('\n', "\r\n")] {
        assert_eq!(
            sandbox.rows(sandbox.write("dump", text), QUERY),
            ["app.Node|24|64", "char[]|40|40", "app.Node[]|16|80"]
        );
    }
    assert_eq!(
        sandbox.query(&["dump"], "select length from char_arrays").assert_warns("does not record array lengths").rows(),
        [""]
    );
    assert_eq!(
        sandbox.query(&["dump"], "select distinct depth from classes").assert_warns("superclasses").rows(),
        [""]
    );
    sandbox.query(&[sandbox.write("short", TEXT.replace("4,5(2)", "4,6(2)"))], QUERY).assert_fails(3, "own totals");
    let cut =
        sandbox.query(&[sandbox.write("cut", &TEXT[..TEXT.find("OBJ [L").unwrap()])], "select count(*) from objects");
    assert_eq!(cut.assert_warns("cut off").rows(), ["2"]);
}

/// Writes `phd-1000000` and `phd-10000000` for measuring how time and memory grow.
#[test]
#[ignore = "writes benchmark input"]
fn large_dumps() {
    for count in [1_000_000u64, 10_000_000] {
        let mut random = fastrand::Rng::with_seed(4);
        let address = |nth: u64| 0x10_0000 + nth * 24;
        let mut phd = PhdWriter::new(6, 8);
        for nth in 0..count {
            let children = (2 * nth + 1..=2 * nth + 2).filter(|&child| child < count);
            let shared = (nth % 8 == 0).then(|| random.u64(..count));
            phd.object(address(nth), NODE, &children.chain(shared).map(address).collect::<Vec<_>>(), false);
        }
        write_classes(&mut phd, address(0));
        let path = format!("{}/phd-{count}", env!("CARGO_TARGET_TMPDIR"));
        std::fs::write(&path, phd.finish()).unwrap();
        assert_eq!(Sandbox::new().rows(&path, r#"select count(*) from "app.Node""#), [count.to_string()]);
    }
}
