//! What only a class holds, in fields that a heap dump omits.

use super::{Dump, holder_class, holding, reference_classes};
use crate::support::builder::{ClassSpec, HeapBuilder, Value};

#[test]
fn reflection_data_lives_and_dies_with_its_class() {
    let mut heap = HeapBuilder::new();
    let [soft, ..] = reference_classes(&mut heap);
    let data = holder_class(&mut heap, "java/lang/Class$ReflectionData", &["declaredMethods"]);
    let method = holder_class(&mut heap, "java/lang/reflect/Method", &["clazz"]);
    let loader = holder_class(&mut heap, "Loader", &[]);
    let [live, _] = ["Live", "Dead"].map(|name| {
        let loader = holding(&mut heap, loader, &[]);
        let class = heap.define(name, ClassSpec { loader, ..ClassSpec::default() });
        let method = holding(&mut heap, method, &[class]);
        let methods = heap.array(&[Value::Ref(method)]);
        let data = holding(&mut heap, data, &[methods]);
        holding(&mut heap, soft, &[data]);
        class
    });
    heap.root(live);
    let dump = Dump::new(heap.finish());
    let methods = format!(
        "select reachability, dominated_by(address, object_at({live:#x})), root_path(address)[1]['field'] \
         from objects where class_name = 'java.lang.reflect.Method' order by address"
    );
    assert_eq!(dump.rows(&methods), ["soft|true|reflectionData", "none||"]);
    assert_eq!(dump.ask(&["--retention", "mat"], &methods).rows(), ["none||", "none||"]);
    assert_eq!(dump.rows(r#"select reachable(this) from "Loader" order by this"#), ["true", "false"]);
}

#[test]
fn a_class_value_shares_what_it_holds_but_hides_no_leaked_loader() {
    let mut heap = HeapBuilder::new();
    let map = holder_class(&mut heap, "java/lang/ClassValue$ClassValueMap", &["own", "shared", "key"]);
    let leak = holder_class(&mut heap, "Leak", &["plugin", "shared"]);
    let [own, shared, loader] = [100, 200, 300].map(|length| heap.bytes(&vec![0; length]));
    let class = heap.define("Plugin", ClassSpec { loader, ..ClassSpec::default() });
    let plugin = holding(&mut heap, class, &[]);
    let leak = holding(&mut heap, leak, &[plugin, shared]);
    let map = holding(&mut heap, map, &[own, shared, class]);
    heap.root(leak);
    let dump = Dump::new(heap.finish());

    let arrays = format!(
        "select reachability, root_path(address)[1]['root_kind'], dominated_by(address, object_at({leak:#x})) \
         from objects where kind = 'array' order by length"
    );
    assert_eq!(dump.rows(&arrays), ["strong|inferred|false", "strong|jni_global|false", "strong|jni_global|true"]);
    let freed_with = |holders: &str| {
        dump.rows(&format!(
            "select shallow_size(r) from (select unnest(retained_set(address)) r from objects where address in ({holders})) \
             where class_name(r) = 'byte[]' order by 1"
        ))
    };
    assert_eq!(freed_with(&format!("{leak:#x}")), ["320"]);
    assert_eq!(freed_with(&format!("{leak:#x}, {map:#x}")), ["120", "216", "320"]);
    let inferred = "select address from gc_roots where kind = 'inferred'";
    assert_eq!(dump.rows(inferred), [format!("{map:#x}")]);
    assert!(dump.ask(&["--retention", "mat"], inferred).rows().is_empty());
}
