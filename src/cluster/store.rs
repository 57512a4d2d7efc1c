//! The file system as DataFusion's own scans and `COPY` see it on an executor.

use std::fmt;
use std::path::PathBuf;

use async_trait::async_trait;
use datafusion::object_store::local::LocalFileSystem;
use datafusion::object_store::path::Path;
use datafusion::object_store::{
    CopyOptions, Error, GetOptions, GetResult, ListResult, MultipartUpload, ObjectMeta, ObjectStore,
    PutMultipartOptions, PutOptions, PutPayload, PutResult, Result,
};
use futures::StreamExt;
use futures::stream::{self, BoxStream};

use super::Root;
use crate::diagnostic::Diagnostic;
use crate::files::TemporaryDirectory;

/// Reads and writes files below the root. The client has listed them already, so nothing else is needed.
#[derive(Debug)]
pub(super) struct ConfinedStore {
    root: Root,
    files: LocalFileSystem,
}

impl ConfinedStore {
    pub fn new(root: Root) -> Self {
        Self { root, files: LocalFileSystem::new() }
    }

    fn admit_reading(&self, location: &Path) -> Result<()> {
        let path = self.files.path_to_filesystem(location)?;
        self.root.admit(&path).map_err(|error| refusal(&format!("cannot read {}: {error}", path.display())))
    }

    /// Only the client gives a file its name, once the query has gone well. When it gives up, it removes the draft.
    pub fn admit_writing(&self, location: &Path) -> Result<PathBuf> {
        let path = self.files.path_to_filesystem(location)?;
        let place =
            TemporaryDirectory::place_of(&path).ok_or_else(|| refusal("the client has no draft to write to"))?;
        self.root.admit(&path).map_err(|error| refusal(&format!("cannot write in {}: {error}", place.display())))?;
        Ok(path)
    }
}

fn refusal(message: &str) -> Error {
    Error::Generic { store: "root", source: Diagnostic::failed(message).into() }
}

fn only_files<T>() -> Result<T> {
    Err(refusal("an executor does not list, copy or delete files"))
}

impl fmt::Display for ConfinedStore {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("ConfinedStore")
    }
}

#[async_trait]
impl ObjectStore for ConfinedStore {
    async fn get_opts(&self, location: &Path, options: GetOptions) -> Result<GetResult> {
        self.admit_reading(location)?;
        self.files.get_opts(location, options).await
    }

    async fn put_opts(&self, location: &Path, payload: PutPayload, options: PutOptions) -> Result<PutResult> {
        self.admit_writing(location)?;
        self.files.put_opts(location, payload, options).await
    }

    async fn put_multipart_opts(
        &self,
        location: &Path,
        options: PutMultipartOptions,
    ) -> Result<Box<dyn MultipartUpload>> {
        self.admit_writing(location)?;
        self.files.put_multipart_opts(location, options).await
    }

    fn delete_stream(&self, _: BoxStream<'static, Result<Path>>) -> BoxStream<'static, Result<Path>> {
        stream::iter([only_files()]).boxed()
    }

    fn list(&self, _: Option<&Path>) -> BoxStream<'static, Result<ObjectMeta>> {
        stream::iter([only_files()]).boxed()
    }

    async fn list_with_delimiter(&self, _: Option<&Path>) -> Result<ListResult> {
        only_files()
    }

    async fn copy_opts(&self, _: &Path, _: &Path, _: CopyOptions) -> Result<()> {
        only_files()
    }
}
