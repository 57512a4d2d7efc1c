//! Keeps a session from every file that a statement could name, and from changing its own settings.

use std::ops::ControlFlow;

use datafusion::execution::object_store::ObjectStoreUrl;
use datafusion::sql::parser::Statement;
use datafusion::sql::sqlparser::ast::{self, visit_statements};

use crate::diagnostic::{Diagnostic, ErrorKind};
use crate::sql;

/// It looks at the syntax tree, since planning a statement already looks at the files that it names.
pub(super) fn check(statement: &Statement) -> Result<(), Diagnostic> {
    let refused = match statement {
        Statement::CopyTo(_) => Some("COPY"),
        Statement::CreateExternalTable(_) => Some("CREATE EXTERNAL TABLE"),
        Statement::Reset(_) => Some("RESET"),
        Statement::Explain(explain) => return check(&explain.statement),
        // `PREPARE` and `DESCRIBE` hold other statements.
        Statement::Statement(statement) => visit_statements(statement, |statement| match statement {
            ast::Statement::Copy { .. } => ControlFlow::Break("COPY"),
            ast::Statement::Set(_) => ControlFlow::Break("SET"),
            ast::Statement::Reset(_) => ControlFlow::Break("RESET"),
            _ => ControlFlow::Continue(()),
        })
        .break_value(),
    };
    refused.map_or(Ok(()), |what| {
        Err(Diagnostic::new(ErrorKind::ReadOnly, format!("{what} is not allowed: the session is read-only")))
    })
}

/// DataFusion reaches files only through this store, so no statement that `check` does not know can reach one.
pub(super) fn unmount_files(session: &sql::Session) -> Result<(), Diagnostic> {
    session.context().deregister_object_store(ObjectStoreUrl::local_filesystem().as_ref())?;
    Ok(())
}
