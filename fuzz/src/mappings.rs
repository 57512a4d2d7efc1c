//! The target for mappings, which are applied to the made-up JVM.

use std::sync::LazyLock;

use tempfile::NamedTempFile;

use crate::format::{self, Input, Mapping, Mappings, ReadOptions};
use crate::index::Cache;
use crate::jvm::{self, Collector};
use crate::tour::use_one_thread;

pub const SEED: &str = r#"# compiler: R8
app.Task -> app.a:
# {"id":"sourceFile","fileName":"Task.kt"}
    app.Task next -> a
    java.lang.Object app.Base.owner -> a
    int count -> b
    1:20:void app.Base.step(int):40:59 -> run
    1:20:void work():17 -> run
    21:22:void work():18:19 -> run
"#;

static CORE: LazyLock<NamedTempFile> = LazyLock::new(|| {
    let file = NamedTempFile::new().unwrap();
    std::fs::write(&file, jvm::core(Collector::G1)).unwrap();
    file
});

pub fn mapping(input: &[u8]) {
    apply(input).ok();
}

pub fn apply(input: &[u8]) -> Result<(), Box<dyn std::error::Error>> {
    let mappings = Mappings { common: Some(Mapping::parse(input)?.into()), own: Vec::new() };
    use_one_thread();
    let mut heap = format::open(Input::Path(CORE.path().into()), &ReadOptions::default(), &Cache::default())?;
    mappings.apply(CORE.path(), &mut heap)?;
    for thread in heap.threads() {
        assert_eq!(heap.frames(thread).count(), thread.frames.len(), "a frame is lost");
    }
    Ok(())
}
