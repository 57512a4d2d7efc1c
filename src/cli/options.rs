//! The flags that all commands share: how to read a snapshot, and with what resources.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use clap::Args;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use strum::VariantNames;

use super::collections::CollectionArguments;
use super::failure::Failure;
use super::knowledge::KnowledgeArguments;
use crate::graph::RetentionRule;

const CACHE_LIMIT_VARIABLE: &str = "OOPSQL_CACHE_LIMIT";

#[derive(Debug, Args)]
#[command(next_help_heading = "Reading the snapshot")]
pub(super) struct OpenArguments {
    /// Which dump of a file or archive that holds several, from 1
    #[arg(long, global = true, value_name = "N")]
    pub dump: Option<NonZeroUsize>,
    /// Show only the objects that GC roots lead to
    #[arg(long, global = true)]
    pub live: bool,
    /// Restore the names that ProGuard or R8 obfuscated; SNAPSHOT=FILE for one of several snapshots
    #[arg(long = "mapping", global = true, value_name = "FILE")]
    pub mappings: Vec<PathBuf>,
    /// What a retained size means: what the collector would free, or Eclipse MAT's figure
    #[arg(long, global = true, value_name = "RULE", value_parser = retention_rule(), default_value = "collector")]
    pub retention: RetentionRule,
    /// Use disk for work that needs more memory than this
    #[arg(long, global = true, value_name = "SIZE", value_parser = parse_size)]
    pub memory_limit: Option<u64>,
    /// Read no index, and leave none behind
    #[arg(long, global = true)]
    pub no_cache: bool,
    /// Delete the oldest indexes beyond this [default: OOPSQL_CACHE_LIMIT, or 20G]
    #[arg(long, global = true, value_name = "SIZE", value_parser = parse_size)]
    cache_limit: Option<u64>,
    /// Threads to work on [default: one a core]
    #[arg(long, global = true, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1024))]
    pub threads: Option<u16>,
    /// Refuse input that unpacks to more than this
    #[arg(long, global = true, value_name = "SIZE", value_parser = parse_size, default_value = "256G")]
    pub max_unpacked: u64,
    /// Override the inferred header: 8 if compact, 12 with compressed class pointers, else 16
    #[arg(long, global = true, value_name = "BYTES", value_parser = one_of(&["8", "12", "16"]))]
    pub header_size: Option<u16>,
    /// Override whether references are inferred to take 4 bytes
    #[arg(long, global = true, value_name = "BOOL")]
    pub compressed_oops: Option<bool>,
    /// Override the inferred object alignment
    #[arg(long, global = true, value_name = "BYTES", value_parser = one_of(&["8", "16", "32", "64", "128", "256"]))]
    pub alignment: Option<u16>,
    #[command(flatten)]
    pub collections: CollectionArguments,
    #[command(flatten)]
    pub knowledge: KnowledgeArguments,
}

impl OpenArguments {
    pub fn cache_limit(&self) -> Result<Option<u64>, Failure> {
        match (self.cache_limit, std::env::var(CACHE_LIMIT_VARIABLE)) {
            (None, Ok(text)) if !text.is_empty() => parse_size(&text)
                .map(Some)
                .map_err(|error| Failure::Usage(format!("{CACHE_LIMIT_VARIABLE} is not a size such as 20G: {error}"))),
            (given, _) => Ok(given),
        }
    }
}

fn one_of(numbers: &'static [&'static str]) -> impl TypedValueParser<Value = u16> {
    PossibleValuesParser::new(numbers).try_map(|number| number.parse::<u16>())
}

fn retention_rule() -> impl TypedValueParser<Value = RetentionRule> {
    PossibleValuesParser::new(RetentionRule::VARIANTS).try_map(|name| name.parse::<RetentionRule>())
}

/// `K`, `M` and `G` are powers of 1024, as in the JVM's own flags.
fn parse_size(text: &str) -> Result<u64, parse_size::Error> {
    parse_size::Config::new().with_binary().parse_size(text)
}
