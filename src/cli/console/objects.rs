//! How dot commands name an object, and how they show one.

use super::Console;
use super::commands::unquoted;
use crate::cli::failure::Failure;
use crate::diagnostic::Diagnostic;
use crate::heap::{Address, Heap, Lookup};
use crate::snapshot::Part;
use crate::sql::{Parameter, Parameters, class_names};

const MAX_LABEL: usize = 100;

impl Console<'_> {
    /// The first snapshot's object at an address, or the object of one of its classes.
    pub(super) fn object_named(&self, written: &str) -> Result<Address, Failure> {
        let heap = self.session.snapshots().main().heap();
        let address = match written.trim_start_matches('@') {
            number if number.starts_with(|first: char| first.is_ascii_digit()) => parse_address(number)
                .ok_or_else(|| Failure::Usage(format!("{written} is no address: write one such as 0x7ff0a8")))?,
            name => class_address(heap, unquoted(name))?,
        };
        let object = self.lookup()?.object(address);
        Ok(object.ok_or_else(|| Diagnostic::invalid(format!("there is no object at {address}")))?.address)
    }

    pub(super) fn lookup(&self) -> Result<Lookup<'_>, Failure> {
        self.runner().with_run(|run| run.build(&[Part::Addresses]))?;
        Ok(self.session.snapshots().main().heap().lookup().map_err(Diagnostic::from)?)
    }

    /// The values for `object_at($address, $snapshot)`, which is NULL without an address.
    pub(super) fn naming(&self, address: Option<Address>) -> Result<Parameters, Failure> {
        let snapshots = self.session.snapshots();
        let snapshot = snapshots.name(snapshots.main_id()).map_err(Diagnostic::from)?;
        Ok(Parameters::from([
            ("address".into(), Parameter::Address(address.map_or(0, Address::get))),
            ("snapshot".into(), Parameter::Text(snapshot.into())),
        ]))
    }
}

/// Hex, or decimal as `address_of` gives it. Logs and other tools pad either with zeros.
pub(super) fn parse_address(text: &str) -> Option<Address> {
    let hex = text.strip_prefix("0x").or_else(|| text.strip_prefix("0X"));
    Address::new(hex.map_or_else(|| text.parse(), |digits| u64::from_str_radix(digits, 16)).ok()?)
}

fn class_address(heap: &Heap, written: &str) -> Result<Address, Diagnostic> {
    let name = class_names::resolve(heap, written)?;
    let addresses: Vec<Address> =
        heap.classes_named(name).iter().filter_map(|&class| heap.class(class).address).collect();
    match addresses[..] {
        [only] => Ok(only),
        [] => Err(Diagnostic::invalid(format!("the snapshot has no object for the class {name}"))),
        _ => Err(Diagnostic::invalid(format!("several loaders define {name}: .classes lists their addresses"))),
    }
}

pub(super) fn describe(lookup: Lookup, address: Address) -> String {
    let mut label = lookup.label(address);
    if let Some((cut, _)) = label.char_indices().nth(MAX_LABEL) {
        label.replace_range(cut.., "…");
    }
    let Some(object) = lookup.object(address) else { return format!("{address} {label}") };
    match (object.length(), lookup.size(&object)) {
        (Some(length), _) => format!("{address} {label}, length {length}"),
        (_, Some(size)) => format!("{address} {label}, size {size}"),
        _ => format!("{address} {label}"),
    }
}
