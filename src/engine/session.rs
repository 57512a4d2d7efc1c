//! A session: snapshots, and the views and settings that its statements have made.

use std::sync::Arc;

use super::{Context, Engine, Run, read_only};
use crate::diagnostic::Diagnostic;
use crate::sql::{self, SessionOptions, Snapshots};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Access {
    #[default]
    Full,
    /// No statement reads or writes a file, or changes a setting.
    ReadOnly,
}

#[derive(Debug)]
pub(crate) struct Session {
    pub(super) engine: Engine,
    pub(super) access: Access,
    sql: sql::Session,
}

impl Engine {
    pub fn session(
        &self,
        snapshots: Snapshots,
        options: SessionOptions,
        access: Access,
    ) -> Result<Session, Diagnostic> {
        let sql = sql::Session::with_options(snapshots, options)?;
        if access == Access::ReadOnly {
            read_only::unmount_files(&sql)?;
        }
        Ok(Session { engine: self.clone(), access, sql })
    }
}

impl Session {
    /// The session as one statement sees it. Any number may run at once.
    pub fn run(&self, context: &Arc<Context>) -> Run<'_> {
        Run::new(self, self.sql.for_query(context.monitor().clone()), context.clone())
    }

    /// For names and other facts that take no work. Work belongs in a `Run`, where it can be cancelled.
    pub fn snapshots(&self) -> &Snapshots {
        self.sql.snapshots()
    }

    pub fn sql(&self) -> &sql::Session {
        &self.sql
    }
}
