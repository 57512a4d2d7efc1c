//! `oopsql export --redact`

use crate::support::builder::Value::{self, Char, Int, Ref};
use crate::support::builder::{ClassSpec, HeapBuilder, Id, NULL};
use crate::support::{DEMO, Sandbox};

fn redact(sandbox: &Sandbox, snapshot: &str) -> Vec<u8> {
    assert_eq!(sandbox.run(&["export", snapshot, "out.hprof", "--redact"]).assert_quiet().code, Some(0));
    sandbox.read("out.hprof")
}

#[test]
fn a_real_heap_keeps_its_objects_and_says_that_it_has_no_values() {
    let sandbox = Sandbox::new();
    redact(&sandbox, DEMO);
    for query in [
        "select address, class_name, length, shallow_size from objects order by address_of(address)",
        "select count(*) from objects where reachable and class_name like 'Library%'",
        "select address_of(thread), depth, class_name, method, line from stack_frames order by 1, 2",
        "select class_name, name, type from class_fields order by address_of(class_address), name",
    ] {
        assert!(
            sandbox.query(&["out.hprof"], query).assert_warns("redacted").rows() == sandbox.rows(DEMO, query),
            "{query}"
        );
    }
    for table in ["fields", "array_elements", "static_fields"] {
        let query = format!("select count(long_value) + count(double_value) + count(boolean_value) from {table}");
        assert_eq!(sandbox.rows("out.hprof", &query), ["0"]);
    }
}

/// A heap in which each way to keep a secret has the first or the second of two values.
fn heap_with_secret(secret: usize) -> Vec<u8> {
    let mut heap = HeapBuilder::new();
    let with_statics = |heap: &mut HeapBuilder, name, statics: &[(&str, Value)]| {
        heap.define(name, ClassSpec { statics, ..ClassSpec::default() })
    };
    let character = heap.class("java/lang/Character", &[("value", Char(0))]);
    let boxes = [1, 2].map(|value| heap.instance(character, &[Char(value)]));
    let cache = heap.array(&boxes.map(Ref));
    let pin = heap.array(&[Ref(boxes[secret])]);
    with_statics(&mut heap, "Early", &[("pin", Ref(pin)), ("initial", Ref(boxes[secret]))]);
    with_statics(&mut heap, "java/lang/Character$CharacterCache", &[("cache", Ref(cache))]);

    let (base, loader) = (heap.class("java/lang/Enum", &[("name", NULL), ("ordinal", Int(0))]), heap.reserve());
    let (plans, names) = ([heap.reserve(), heap.reserve()], ["FREE", "PAID"].map(|name| heap.string(name)));
    let values = heap.array(&plans.map(Ref));
    let statics =
        [("usual", Ref(plans[secret])), ("FREE", Ref(plans[0])), ("PAID", Ref(plans[1])), ("$VALUES", Ref(values))];
    let plan = heap.define("Plan", ClassSpec { parent: base, loader, statics: &statics, ..ClassSpec::default() });
    (0..2).for_each(|nth| heap.instance_at(plans[nth], plan, &[Ref(names[nth]), Int(nth as i32)]));

    let literals = ["gold", "iron"].map(|text| heap.string(text));
    let resolved = heap.array(&literals.map(Ref));
    let level = heap.class("Level", &[]);
    let levels = [(); 2].map(|()| heap.instance(level, &[]));
    let statics = [
        ("<resolved_references>", Ref(resolved)),
        ("GOLD", Ref(literals[0])),
        ("current", Ref(literals[secret])),
        ("LOW", Ref(levels[0])),
        ("HIGH", Ref(levels[1])),
    ];
    with_statics(&mut heap, "Constants", &statics);

    let (map, entry) = (heap.class("java/util/EnumMap", &[("vals", NULL)]), heap.instance(heap.object_class, &[]));
    let vals = heap.array(&[0, 1].map(|nth| if nth == secret { Ref(entry) } else { NULL }));
    heap.instance(map, &[Ref(vals)]);
    for (class, field, width) in [("SetN", "elements", 1), ("MapN", "table", 2)] {
        let class = heap.class(&format!("java/util/ImmutableCollections${class}"), &[(field, NULL)]);
        let slots = Vec::from_iter((0..2 * width).map(|at| if at / width == secret { Ref(entry) } else { NULL }));
        let table = heap.array(&slots);
        heap.instance(class, &[Ref(table)]);
    }
    let text = heap.string(["left", "rite"][secret]);

    let held: [Id; 5] = [boxes, plans, names, literals, levels].map(|pair| pair[secret]);
    let fields = [("a", NULL), ("b", NULL), ("c", NULL), ("d", NULL), ("e", NULL), ("text", NULL), ("n", Int(0))];
    let class = heap.define(
        "Account",
        ClassSpec { fields: &fields, statics: &[("N", Int(secret as i32))], ..ClassSpec::default() },
    );
    let account = heap.instance(class, &[&held.map(Ref)[..], &[Ref(text), Int(secret as i32)]].concat());
    heap.array(&held.map(Ref));
    heap.root(account);
    let thread = heap.thread(account, &[]);
    heap.heap_record(0x03, &[Ref(boxes[secret]), thread, Int(0)]);
    heap.finish()
}

#[test]
fn heaps_that_differ_only_in_their_values_give_the_same_file() {
    let [(first, sandbox), (second, _)] = [0, 1].map(|secret| {
        let sandbox = Sandbox::new();
        (redact(&sandbox, sandbox.write("dump", heap_with_secret(secret))), sandbox)
    });
    assert!(heap_with_secret(0) != heap_with_secret(1) && first == second);
    let kept = "select class_name(a.text), a.b = c.address from Account a, classes c where c.name = 'Plan'";
    assert_eq!(sandbox.rows("out.hprof", kept), ["java.lang.String|true"]);
}
