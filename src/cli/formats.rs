//! The formats of results and reports, as values of `--format`.

use clap::ValueEnum;
use clap::builder::PossibleValue;
use strum::{EnumMessage, VariantArray};

use crate::output::{Format, ReportFormat};

fn possible_value(format: impl EnumMessage + Into<&'static str>) -> PossibleValue {
    let (spellings, help) = (format.get_serializations(), format.get_documentation());
    let name = format.into();
    let value = PossibleValue::new(name).aliases(spellings.iter().copied().filter(|&spelling| spelling != name));
    match help {
        Some(help) => value.help(help),
        None => value,
    }
}

impl ValueEnum for Format {
    fn value_variants<'a>() -> &'a [Self] {
        Self::VARIANTS
    }

    fn to_possible_value(&self) -> Option<PossibleValue> {
        Some(possible_value(*self))
    }
}

impl ValueEnum for ReportFormat {
    fn value_variants<'a>() -> &'a [Self] {
        Self::VARIANTS
    }

    fn to_possible_value(&self) -> Option<PossibleValue> {
        Some(possible_value(*self))
    }
}
