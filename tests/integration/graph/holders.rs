//! Owners and paths, in a heap whose every reference is known.

use super::{Dump, JAVA_FRAME, holder_class, holding, reference_classes, rooted_class};
use crate::support::builder::{ClassSpec, HeapBuilder, Id, Value};

struct App {
    dump: Dump,
    /// In a `Session`, and in a list that a `Cache` has.
    page: Id,
    /// In two lists that one `Cache` has.
    shared: Id,
    /// Held by a static, and softly by another.
    logo: Id,
    local: Id,
    garbage: Id,
}

fn app() -> App {
    let mut heap = HeapBuilder::new();
    let [soft, ..] = reference_classes(&mut heap);
    let list = holder_class(&mut heap, "java/util/List", &["items"]);
    let session = holder_class(&mut heap, "app/Session", &["page"]);
    let cache = holder_class(&mut heap, "app/Cache", &["sessions", "hot", "all"]);
    let thread = holder_class(&mut heap, "java/lang/Thread", &["name"]);
    let [page, shared, logo, local, garbage] = [(); 5].map(|()| heap.bytes(&[0; 100]));

    let session = holding(&mut heap, session, &[page]);
    let items = heap.array(&[Value::Ref(0), Value::Ref(session)]);
    let lists = [items, shared, shared].map(|items| holding(&mut heap, list, &[items]));
    let cache = holding(&mut heap, cache, &lists);
    let (spare, logos) = (holding(&mut heap, soft, &[logo]), holding(&mut heap, list, &[logo]));
    let statics = [("cache", Value::Ref(cache)), ("spare", Value::Ref(spare)), ("logos", Value::Ref(logos))];
    let main = rooted_class(&mut heap, "app/Main", ClassSpec { statics: &statics, ..ClassSpec::default() });

    let name = heap.string("worker");
    let thread = holding(&mut heap, thread, &[name]);
    let serial = heap.thread(thread, &[(main, "sleep", 3), (main, "run", 42)]);
    heap.heap_record(JAVA_FRAME, &[Value::Ref(local), serial, Value::Int(1)]);
    App { dump: Dump::new(heap.finish()), page, shared, logo, local, garbage }
}

impl App {
    /// `r` stands for the object.
    #[track_caller]
    fn about(&self, object: Id, expressions: &str) -> Vec<String> {
        self.dump.rows(&format!("select {expressions} from (select object_at({object:#x}) r)"))
    }
}

#[test]
fn the_owner_is_the_nearest_dominator_outside_the_jdk() {
    let app = app();
    let owners = r"owner(r), owner(r, 'Session$'), owner(r, 'Session|Cache\.sessions'), owner(r, '^app\.')";
    assert_eq!(app.about(app.page, owners), ["app.Session.page|app.Cache.sessions|app.Main.cache|"]);
    assert_eq!(app.about(app.shared, "owner(r)"), ["app.Cache"]);
    assert_eq!(app.about(app.local, "owner(r) is null"), ["true"]);
    app.dump.ask(&[], "select owner(address, '(') from objects").assert_fails(1, "unclosed group");
}

#[test]
fn a_path_names_each_field() {
    let app = app();
    let steps = format!(
        "select s['class_name'], s['field'], s['idx'], s['root_kind'] from (select unnest(root_path(object_at({:#x}))) s)",
        app.page
    );
    let expected = [
        "app.Main|cache||sticky_class",
        "app.Cache|sessions||",
        "java.util.List|items||",
        "java.lang.Object[]||1|",
        "app.Session|page||",
        "byte[]|||",
    ];
    assert_eq!(app.dump.rows(&steps), expected);
    let signature = "[sticky_class] class app.Main.cache -> app.Cache.sessions -> java.util.List.items \
                     -> java.lang.Object[] -> app.Session.page -> byte[]";
    assert_eq!(app.about(app.page, "path_signature(r)"), [signature]);
    assert_eq!(
        app.about(app.page, "path_to_root(r) like '%-> java.lang.Object[1] @0x% -> app.Session.page @0x%'"),
        ["true"]
    );
}

#[test]
fn a_path_names_the_thread_and_frame_of_a_local() {
    let app = app();
    let signature = r#"[thread_object "worker"] java.lang.Thread.<java_frame> in app.Main.run:42 -> byte[]"#;
    assert_eq!(
        app.about(app.local, "path_signature(r), class_name(dominator(r))"),
        [format!("{signature}|java.lang.Thread")]
    );
    assert_eq!(
        app.dump.rows("select target, idx from refs where kind = 'java_frame'"),
        [format!("{:#x}|1", app.local)]
    );
}

#[test]
fn avoiding_a_holder_shows_the_next() {
    let app = app();
    let first_fields = r"root_path(r)[1]['field'], root_path(r, 'List\.items')[1]['field'], root_path(r, 'items|Reference\.referent') is null";
    assert_eq!(app.about(app.logo, first_fields), ["logos|spare|true"]);
    assert_eq!(
        app.about(app.logo, r"path_to_root(r, 'Main\.logos') like '%SoftReference.referent @% (soft) -> byte[]%'"),
        ["true"]
    );
    let softly = "[sticky_class] class app.Main.spare -> java.lang.ref.SoftReference.referent (soft) -> byte[]";
    assert_eq!(app.about(app.logo, r"path_signature(r, 'Main\.logos')"), [softly]);
    assert_eq!(
        app.about(app.logo, "path_signature(r) like '%logos%', path_signature(r, 'Main') is null"),
        ["true|true"]
    );
    assert_eq!(app.dump.rows("select name, strength from refs where strength <> 'strong'"), ["referent|soft"]);
}

#[test]
fn a_soft_reference_takes_nothing_from_a_strong_holder() {
    let app = app();
    let query = format!("select owner(r), class_name(dominator(r)) from (select object_at({:#x}) r)", app.logo);
    assert_eq!(app.dump.rows(&query), ["app.Main.logos|java.util.List"]);
    assert_eq!(app.dump.ask(&["--retention", "mat"], &query).rows(), ["app.Main|java.lang.Class"]);
}

#[test]
fn garbage_and_missing_objects_give_null() {
    let app = app();
    let all = "retained_size(r), dominator(r), dominated(r), dominated_by(r, r), owner(r), root_path(r), path_to_root(r), path_signature(r)";
    assert_eq!(app.about(app.garbage, all), ["|||||||"]);
    assert_eq!(app.about(8, &format!("{all}, inbounds(r), outbounds(r)")), ["|||||||||"]);
    let liveness = "reachable(r), known_live(r), reachability(r)";
    assert_eq!(app.about(app.page, liveness), ["true|true|strong"]);
    assert_eq!(app.about(app.garbage, liveness), ["false|false|none"]);
    assert_eq!(app.about(8, liveness), ["||"]);
    assert_eq!(app.about(app.garbage, "retained_set_size(r)"), ["0"]);
    assert_eq!(app.dump.rows("select retained_set_size(address) is null from objects where length = 7"), ["true"]);
    app.dump.ask(&[], "select retained_set_size(1)").assert_fails(1, "retained_set_size(r) cannot take");
}

#[test]
fn live_hides_garbage_from_every_table() {
    let app = app();
    for query in [
        "select count(*) from byte_arrays where length = 100",
        "select count(*) - 1 from byte_arrays",
        "select count(*) - 1 from objects where class_name = 'byte[]'",
        "select instance_count - 1 from classes where name = 'byte[]'",
        &format!("select count(*) + 4 from objects where address = {:#x}", app.garbage),
    ] {
        let counts = [app.dump.rows(query), app.dump.ask(&["--live"], query).rows()];
        assert_eq!(counts, [["5"], ["4"]], "{query}");
    }
}

#[test]
fn a_sum_of_retained_sizes_warns_unless_the_rows_are_siblings() {
    let dump = app().dump;
    dump.ask(&[], "select class_name, sum(retained_size) from objects group by 1").assert_warns("retained_set_size");
    dump.ask(&[], "select sum(retained_size(address)) from byte_arrays").assert_warns("retained_set_size");
    assert_eq!(
        dump.rows("select sum(retained_size) from objects where dominator is null"),
        dump.rows("select sum(shallow_size) from objects where reachable")
    );
}
