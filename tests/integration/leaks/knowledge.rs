//! The fields that `knowledge/libraries.toml` names, against the libraries that the programs use.

use toml::{Table, Value};

use super::programs::java_with_all_jars;
use crate::support::jvm::output_of;

#[test]
fn the_libraries_have_the_fields_that_are_known_of_them() {
    let known: Table = include_str!("../../../knowledge/libraries.toml").parse().unwrap();
    let texts = |list: &Value| -> Vec<String> { list.clone().try_into().unwrap() };
    let mut fields = Vec::new();
    for entry in ["finished", "bound"].iter().flat_map(|kind| known[*kind].as_array().unwrap()) {
        let Some(first_step) = entry.get("field").and_then(|path| path.as_str()?.split('.').next()) else { continue };
        fields.extend(texts(&entry["classes"]).iter().map(|class| format!("{class}:{first_step}")));
    }
    for field in known["holder"].as_array().unwrap().iter().flat_map(|entry| texts(&entry["fields"])) {
        fields.extend(field.rsplit_once('.').map(|(class, name)| format!("{class}:{name}")));
    }
    let checked = output_of(java_with_all_jars().arg("com.example.FieldCheck").args(fields));
    // Only the generated subclasses of Caffeine's cache have its bound.
    let missing = checked.lines().filter(|line| line.ends_with("false") && !line.contains("BoundedLocalCache"));
    assert_eq!(missing.collect::<Vec<_>>(), [""; 0]);
    assert!(checked.lines().count() >= 25, "{checked}");
}
