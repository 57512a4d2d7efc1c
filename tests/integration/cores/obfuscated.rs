//! `Depot` as ProGuard obfuscates it, against `Depot` as it was written.

use super::capture::{CORE, LINKS, depot, jdks_directory, take_core};
use super::collectors::{FRAMES, STATICS, VALUES, without_addresses};
use crate::support::Sandbox;
use crate::support::jvm::{Jdk, output_of};

const DUMP: &str = "depot.hprof";
const MAPPING: &str = "mapping.txt";
const KEPT: &str = "class Depot { long CAPACITY; public static void main(java.lang.String[]); } -keepclassmembers class * { *** stack(...); }";
const COUNTS: &str = "select name, instance_count from classes \
    where name like 'Depot%' and name !~ 'Lambda|Ticket' and instance_count > 0 order by 1";
const HOLDER: &str = "select distinct path_to_root(this) like '%Depot%crates%' from \"Depot$Glass\"";

/// A sandbox with the classes of `plain`, obfuscated.
fn obfuscate(plain: &Sandbox, options: &[&str]) -> Sandbox {
    let obfuscated = Sandbox::new();
    Jdk(8).compile(plain, "Depot");
    let mut proguard = Jdk(8).tool("java");
    proguard.current_dir(obfuscated.path("")).args(["-jar", "/usr/share/java/proguard.jar", "-keep", KEPT]);
    proguard.arg("-injars").arg(format!("{}(*.class)", plain.path("").display())).args(["-outjars", "out"]);
    proguard.arg("-libraryjars").arg(jdks_directory().join("8/jre/lib/rt.jar"));
    proguard.args(["-dontshrink", "-dontoptimize", "-keepattributes", "SourceFile,LineNumberTable"]);
    output_of(proguard.args(["-printmapping", MAPPING]).args(options));
    for file in obfuscated.path("out").read_dir().unwrap().map(Result::unwrap) {
        std::fs::rename(file.path(), obfuscated.path(file.file_name())).unwrap();
    }
    obfuscated
}

#[test]
fn a_mapping_restores_classes_fields_and_frames() {
    let plain = Sandbox::new();
    // Fields of different types then share a name. The two JDKs dump fields in opposite orders.
    let obfuscated = obfuscate(&plain, &["-overloadaggressively"]);
    for jdk in [Jdk(8), Jdk(25)] {
        for sandbox in [&plain, &obfuscated] {
            let jvm = depot(jdk, sandbox, &["-XX:+UseSerialGC"]);
            take_core(&jvm, sandbox);
            std::fs::remove_file(sandbox.path(DUMP)).ok();
            jvm.dump(&sandbox.path(DUMP));
        }
        // This also fills the cache with an index under the short names.
        assert_eq!(obfuscated.query(&[DUMP, "--live"], LINKS).rows(), [""; 0]);
        let methods = "select name, parameter_types, return_type from methods where class_name = 'Depot' order by 1, 2";
        let of_both = [COUNTS, VALUES, STATICS, FRAMES].into_iter().flat_map(|query| [(DUMP, query), (CORE, query)]);
        for (snapshot, query) in of_both.chain([(DUMP, HOLDER), (CORE, methods)]) {
            let wanted = without_addresses(&plain.query(&[snapshot, "--live"], query).rows());
            let restored = obfuscated.query(&[snapshot, "--live", "--mapping", MAPPING], query);
            assert_eq!(without_addresses(&restored.assert_quiet().rows()), wanted, "{jdk:?} {snapshot} {query}");
        }
    }

    let other = obfuscate(&plain, &[]);
    let (dump, mapping) = (other.path("other.hprof"), other.path(MAPPING));
    depot(Jdk(25), &other, &["-XX:+UseSerialGC"]).dump(&dump);
    let (dump, mapping) = (dump.to_str().unwrap(), mapping.to_str().unwrap());
    let links = |arguments: &[&str]| obfuscated.query(arguments, LINKS);
    links(&[DUMP, "--mapping", mapping]).assert_fails(3, "the mapping does not fit");
    links(&[dump, "--mapping", MAPPING]).assert_fails(3, "the mapping does not fit");
    links(&[plain.path(DUMP).to_str().unwrap(), "--mapping", MAPPING]).assert_fails(3, "the mapping does not fit");
    links(&["--demo", "--mapping", MAPPING]).assert_fails(3, "none of the classes that it renames");

    let own = format!("other.hprof={mapping}");
    assert_eq!(links(&[DUMP, dump, "--mapping", MAPPING, "--mapping", &own]).rows(), ["100000"; 2]);
    links(&[DUMP, "--mapping", &own]).assert_fails(3, "none of the mappings is given for this file");
    links(&[DUMP, "--mapping", MAPPING, "--mapping", mapping]).assert_fails(2, "a snapshot has one mapping");
    links(&[DUMP, "--mapping", "Depot.class"]).assert_fails(2, "must be the plain text");
}
