//! The heap as a redacted copy has it, without writing that copy.

use super::constants::Constants;
use crate::error::Result;
use crate::heap::{Address, ClassId, Contents, Heap, Model, Object, Root, ThreadFacts, Value, ValueType};

const WARNING: &str = "values are withheld: text and primitives read as NULL, a string or box shows as its address, \
                       and a reference to a literal, a cached box or an enum constant is NULL or the constant's class";

/// Whatever reads the result, and whatever is built from it, has no way to the values.
pub(crate) fn withhold_values(heap: &Heap) -> Result<Heap> {
    let constants = Constants::find(heap)?;
    let hide = |object: &Object, references: &mut [Option<Address>]| constants.hide(object, references);
    let withheld = heap.overlaid("withheld", "Withholding values", |model| redact(model, &constants), hide)?;
    heap.monitor().warn_each_query(WARNING);
    Ok(withheld)
}

fn redact(model: &mut Model, constants: &Constants) {
    model.info.contents = Contents::Blanked;
    for (id, class) in (0..).map(ClassId).zip(&mut model.classes) {
        class.is_blanked = true;
        class.constants = constants.pool(id, class);
        for field in &mut class.statics {
            field.value = match field.value.value_type() {
                ValueType::Object => constants.in_static(id, field),
                primitive => model.encoding.read(primitive, &[0; 8]).unwrap_or(Value::Int(0)),
            };
        }
    }
    model.roots =
        model.roots.iter().filter_map(|root| Some(Root { address: constants.in_root(root)?, ..*root })).collect();
    for thread in &mut model.threads {
        thread.facts =
            thread.facts.take().map(|facts| ThreadFacts { is_virtual: facts.is_virtual, ..Default::default() });
        // A lock may be a constant.
        thread.monitor = None;
    }
}
