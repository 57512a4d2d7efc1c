//! OpenJ9's Portable Heap Dumps, classic text dumps and javacores.

mod writer;

use crate::support::Sandbox;
use writer::{CHAR, LONG, PhdWriter};

const OBJECT: u64 = 0x1000;
const CLASS: u64 = 0x1100;
const LOADER: u64 = 0x1200;
const NODE: u64 = 0x1300;
const HOLDER: u64 = 0x1400;
const BOOT: u64 = 0x2000;
const APP: u64 = 0x2010;

fn write_classes(phd: &mut PhdWriter, held: u64) {
    phd.class(OBJECT, "java/lang/Object", 0, 4, &[BOOT]);
    phd.class(CLASS, "java/lang/Class", OBJECT, 60, &[BOOT]);
    phd.class(LOADER, "java/lang/ClassLoader", OBJECT, 16, &[BOOT]);
    phd.class(NODE, "app/Node", OBJECT, 20, &[APP]);
    phd.class(HOLDER, "app/Holder", NODE, 20, &[APP, held]);
    phd.class(0x1500, "[Lapp/Node;", OBJECT, 551_197_700, &[APP]);
    phd.class(0x1600, "[C", OBJECT, 551_197_700, &[BOOT]);
}

/// `Holder` has an array of two nodes; the first has a `char[]` and a `long[]`. Array headers take 16 bytes.
fn sample(version: u32, word: usize) -> Vec<u8> {
    let far = if word == 8 { 0x7000_0000_0000 } else { 0xf000_0000 };
    let mut phd = PhdWriter::new(version, word);
    phd.object(BOOT, LOADER, &[], false);
    phd.object(APP, LOADER, &[BOOT], false);
    phd.object_array(far, NODE, &[far + 56, far + 80], Some(10), 56);
    phd.object(far + 56, NODE, &[far + 104, far + 128], false);
    phd.object(far + 80, NODE, &[NODE], true);
    phd.primitive_array(far + 104, CHAR, 3, 24, false);
    phd.primitive_array(far + 128, LONG, 1000, 8016, true);
    phd.primitive_array(far + 8144, CHAR, 9, 40, true);
    phd.object_array(far + 8184, NODE, &[far + 8144], None, 24);
    write_classes(&mut phd, far);
    phd.finish()
}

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
    let worker = r#"3XMTHREADINFO      "a "worker"" J9VMThread:0x01, j9thread_t:0x0A, java/lang/Thread:0x0000000000002010, state:R, prio=5"#;
    let javacore = [
        r#"1TISIGINFO     Dump Event "systhrow" (00040000) Detail "java/lang/OutOfMemoryError" "Java heap space" received"#,
        "1XMCURTHDINFO  Current thread",
        worker,
        "4XESTACKTRACE                at app/Node.stale(Node.java:1)",
        "1XMTHDINFO     Thread Details",
        worker,
        "3XMJAVALTHREAD            (java/lang/Thread getId:0x14, isDaemon:true)",
        "4XESTACKTRACE                at app/Node.grow(Native Method)",
        "4XESTACKTRACE                at app/Holder.run(Holder.java:12(Compiled Code))",
        "3XMTHREADINFO      Anonymous native thread",
        r#"3XMTHREADINFO      "main" TID:0x02, j9thread_t:0x0B, state:CW, prio=5"#,
    ];
    sandbox.write("javacore.20240101.120000.42.0003.txt", javacore.join("\r\n"));
    sandbox.write("javacore.20240101.120000.43.0002.txt", "");
    assert_eq!(
        sandbox.rows(dump, "select address, id, name, daemon, state, threw_oom from threads"),
        ["0x2010|20|a \"worker\"|true|RUNNABLE|true", "||main||WAITING|false"]
    );
    assert_eq!(
        sandbox.rows(dump, "select class_name, method, file, line from stack_frames"),
        ["app.Node|grow||", "app.Holder|run|Holder.java|12"]
    );
}

const TEXT: &str = "// Version: JRE 17\n\
    0x00000000FFE00000 [24] OBJ app/Node\n\t0x00000000FFE00018 \n\
    0x00000000FFE00018 [40] OBJ [C\n\t\n\
    0x00000000FFE00040 [16] OBJ [Lapp/Node;\n\t0x00000000FFE00000 \n\
    0x00000000FFF00000 [72] CLS app/Node\n\t0x00000000FFE00040 \n\
    // Breakdown - Classes: 1, Objects: 1, ObjectArrays: 1, PrimitiveArrays: 1\n\
    // EOF:  Total 'Objects',Refs(null) : 4,5(2)\n";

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
