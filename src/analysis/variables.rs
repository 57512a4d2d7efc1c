//! The names of variables that are objects, such as Clojure's. They are names of code, as those of fields are.

use foldhash::HashMap;

use super::knowledge::Knowledge;
use super::native::subtypes_of_any;
use crate::error::Result;
use crate::heap::{Address, Lookup, Object, Path};

const MAX_NAME: usize = 200;

pub(super) struct Variable {
    pub scope: String,
    pub name: String,
    /// The field that has its value.
    pub field: String,
    pub is_of_library: bool,
}

pub(super) fn find(lookup: Lookup, knowledge: &Knowledge) -> Result<HashMap<Address, Variable>> {
    let mut all = HashMap::default();
    for rule in &knowledge.variable {
        let read = |object: &Object| {
            let text = |path: &Path| {
                let text = lookup.string(&lookup.object(path.reference(lookup, object)??)?)?;
                (text.length() <= MAX_NAME).then(|| text.to_string())
            };
            let (scope, name) = (text(&rule.scope)?, text(&rule.name)?);
            let is_of_library = knowledge.libraries.iter().any(|start| scope.starts_with(start.as_str()));
            Some((object.address, Variable { scope, name, field: rule.field.clone(), is_of_library }))
        };
        let classes = subtypes_of_any(lookup.heap(), &rule.classes);
        let found = lookup
            .heap()
            .par_scan("Reading variables", &classes, |objects| objects.iter().filter_map(read).collect::<Vec<_>>())?;
        all.extend(found.into_iter().flatten());
    }
    Ok(all)
}
