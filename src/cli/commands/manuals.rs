//! `oopsql completions`, `oopsql man` and `oopsql reference`

use askama::Template;
use clap::CommandFactory;
use clap::builder::PossibleValuesParser;
use clap_complete::Shell;
use clap_mangen::Man;

use super::print;
use crate::cli::arguments::Arguments;
use crate::cli::failure::Failure;
use crate::cli::open::Environment;
use crate::cli::reference::Reference;
use crate::cli::source::SnapshotArguments;
use crate::queries::Library;

pub(super) fn completions(shell: Shell) -> Result<(), Failure> {
    // The parser wants names that live for ever, and the process is about to end.
    let library: &'static Library = Box::leak(Box::new(Library::built_in()));
    let names = PossibleValuesParser::new(library.iter().map(|query| query.name.as_str()));
    let mut command = Arguments::command().mut_arg("run", |run| run.value_parser(names));
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut command, env!("CARGO_PKG_NAME"), &mut script);
    print(|out| out.write_all(&script))
}

/// One page, with a section for each subcommand.
pub(super) fn man() -> Result<(), Failure> {
    let mut command = Arguments::command().disable_help_subcommand(true);
    command.build();
    print(|out| {
        let page = Man::new(command.clone());
        page.render_title(out)?;
        page.render_name_section(out)?;
        page.render_synopsis_section(out)?;
        page.render_options_section(out)?;
        for subcommand in command.get_subcommands() {
            let own = subcommand.clone().mut_args(|flag| if flag.is_global_set() { flag.hide(true) } else { flag });
            let (page, mut text) = (Man::new(own), Vec::new());
            page.render_synopsis_section(&mut text)?;
            page.render_description_section(&mut text)?;
            page.render_options_section(&mut text)?;
            writeln!(out, ".SH \"OOPSQL {}\"", subcommand.get_name().to_uppercase())?;
            for line in String::from_utf8_lossy(&text).lines() {
                writeln!(out, "{}", if line.starts_with(".SH") { ".PP" } else { line })?;
            }
        }
        page.render_extra_section(out)
    })
}

pub(super) fn reference(environment: &Environment) -> Result<(), Failure> {
    let mut source = SnapshotArguments::default();
    source.demo = true;
    let reference = Reference::new(&environment.open(&source)?);
    print(|out| reference.write_into(out))
}
