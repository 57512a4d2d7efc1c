//! A query's result: a stream that a thread of the engine feeds, or all of it at once.

use std::fmt;
use std::pin::Pin;
use std::sync::Arc;
use std::task::{self, Poll, ready};

use datafusion::arrow::array::RecordBatch;
use datafusion::arrow::datatypes::SchemaRef;
use futures::{Stream, TryStreamExt};
use tokio::sync::{mpsc, oneshot};

use super::{Query, QueryError, Values};
use crate::diagnostic::Diagnostic;
use crate::engine::{Context, Run, Session, Watch, spawn_with_stack};
use crate::error::IoContext;
use crate::sql::present::Presentation;

type Item = Result<RecordBatch, Diagnostic>;

/// A statement's whole result.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Answer {
    /// The names and types of the columns.
    pub schema: SchemaRef,
    /// The rows.
    pub batches: Vec<RecordBatch>,
    /// What makes the result less than certain, such as a dump that is cut off.
    pub warnings: Vec<String>,
}

/// A statement's result, which is computed as it is read. Dropping it cancels the query.
///
/// It is a [`Stream`] of batches, and ends after its first error. By default a reference comes as
/// `FixedSizeBinary(10)`, whose last eight bytes are its big-endian address; [`Values`] has the other forms.
/// The SQL function `address_of` gives that as an integer, and `to_string` gives the text of a `String` field.
pub struct Rows {
    schema: SchemaRef,
    /// The message `None` marks the end, so that a thread that dies cannot pass for one that has finished.
    batches: Option<mpsc::Receiver<Option<Item>>>,
    watch: Watch,
    context: CancelOnDrop,
}

struct CancelOnDrop(Arc<Context>);

impl Drop for CancelOnDrop {
    fn drop(&mut self) {
        self.0.cancel();
    }
}

impl Rows {
    pub(super) async fn start(session: Arc<Session>, query: Query, context: Arc<Context>) -> Result<Self, Diagnostic> {
        let guard = CancelOnDrop(context.clone());
        let ((begin, begun), (sender, batches)) = (oneshot::channel(), mpsc::channel(1));
        let feed = move || {
            let run = session.run(&context);
            let (schema, mut rows) = match presented(&run, &query) {
                Ok(result) => result,
                Err(error) => return drop(begin.send(Err(error))),
            };
            begin.send(Ok((schema, run.watch()))).ok();
            // Room is reserved before the next batch is computed, so the thread is at most one batch ahead.
            while let Ok(Ok(room)) = run.wait(sender.reserve()) {
                let item = rows.next();
                let is_last = !matches!(item, Some(Ok(_)));
                room.send(item);
                if is_last {
                    break;
                }
            }
        };
        spawn_with_stack(feed).trying_to("start a thread")?;
        let (schema, watch) = begun.await.map_err(|_| crashed())??;
        Ok(Self { schema, batches: Some(batches), watch, context: guard })
    }

    /// The names and types of the columns.
    pub fn schema(&self) -> SchemaRef {
        self.schema.clone()
    }

    /// `None` after the last batch. It fails if the snapshot's file has been overwritten.
    pub async fn next_batch(&mut self) -> Result<Option<RecordBatch>, QueryError> {
        Ok(self.try_next().await?)
    }

    /// What has made this result less than certain since the last call. Some of it shows only with the last batch.
    pub fn take_warnings(&self) -> Vec<String> {
        self.context.0.monitor().take_warnings()
    }
}

impl Stream for Rows {
    type Item = Item;

    fn poll_next(mut self: Pin<&mut Self>, task: &mut task::Context<'_>) -> Poll<Option<Item>> {
        let Some(batches) = &mut self.batches else { return Poll::Ready(None) };
        let item = ready!(batches.poll_recv(task)).unwrap_or_else(|| Some(Err(crashed())));
        // The batch may have waited for long.
        let item = self.watch.check().map_or_else(|error| Some(Err(error)), |()| item);
        if !matches!(item, Some(Ok(_))) {
            self.batches = None;
        }
        Poll::Ready(item)
    }
}

impl fmt::Debug for Rows {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Rows").field(&self.schema).finish()
    }
}

pub(super) fn fetch(session: &Session, query: &Query) -> Result<Answer, Diagnostic> {
    let context = query.control.context();
    let run = session.run(&context);
    let (schema, rows) = presented(&run, query)?;
    Ok(Answer { schema, batches: rows.collect::<Result<_, _>>()?, warnings: context.monitor().take_warnings() })
}

fn presented<'a>(run: &'a Run, query: &Query) -> Result<(SchemaRef, Box<dyn Iterator<Item = Item> + 'a>), Diagnostic> {
    let batches = query.execute(run)?;
    let presentation = match query.values {
        Values::Columns if batches.is_result() => Presentation::Columnar,
        Values::Text if batches.is_result() => Presentation::Textual,
        _ => return Ok((batches.schema(), Box::new(batches))),
    };
    let schema = presentation.batch(&RecordBatch::new_empty(batches.schema()))?.schema();
    Ok((schema, Box::new(batches.map(move |batch| Ok(presentation.batch(&batch?)?)))))
}

fn crashed() -> Diagnostic {
    Diagnostic::failed("the query's thread has panicked")
}
