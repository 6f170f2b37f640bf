//! What every job gives: Arrow batches, which can be taken one by one or written in any format.

#![warn(missing_docs)]

use std::collections::{BTreeSet, VecDeque};
use std::sync::{Arc, Mutex};
use std::{fmt, io};

use arrow_array::RecordBatch;
use arrow_array::cast::AsArray;
use arrow_schema::SchemaRef;

use super::cells::{Cells, TableRow, check_types};
use super::chunk::{BatchMaker, Chunk, record_batch};
use super::formats;
use super::options::{ExportOptions, TimeStyle};
use super::schema::{PICTURE, TableHead, TableMetadata, UNIT, with_notes, with_row_unit};
use super::sink::{ExportSink, compressing_if};
use super::times::TimeConverter;
use crate::archive::{Error, ErrorKind};
use crate::job::{Notes, Notice, Notices};
use crate::parallel::{self, Task};

/// Rows as Arrow batches, which are made as they are taken. An error ends them.
///
/// Times are UTC timestamps in nanoseconds. A field's metadata has its `unit`. The schema's has the
/// `meanings` of the columns, and the `units`, `names` and `filters` of the channels, each as a JSON
/// object, and any `notes` as an array. So a table that has travelled as Arrow is written as it would have been at home.
pub struct Table<'a> {
    schema: SchemaRef,
    chunks: Box<dyn Iterator<Item = Result<Chunk, Error>> + Send + 'a>,
    maker: BatchMaker,
    /// The batches of samples that come before `chunks`, which other cores are making.
    making: VecDeque<Task<RecordBatch>>,
    /// What follows those, if it needs no making.
    held: Option<Result<Chunk, Error>>,
    notices: Notices,
    is_read_by_one_thread: bool,
}

impl<'a> Table<'a> {
    /// A batch whose columns do not fit `schema` is an error.
    pub fn new(
        schema: SchemaRef,
        batches: impl Iterator<Item = Result<RecordBatch, Error>> + Send + 'a,
    ) -> Self {
        let expected = Arc::clone(&schema);
        let chunks = batches.map(move |batch| {
            let batch = RecordBatch::try_new(Arc::clone(&expected), batch?.into_parts().1);
            let misfit = |cause| format!("a batch does not fit its table: {cause}");
            batch
                .map(Chunk::Batch)
                .map_err(|cause| Error::new(ErrorKind::Unsupported, misfit(cause)))
        });
        Self::of_chunks(schema, chunks)
    }

    pub(super) fn of_chunks(
        schema: SchemaRef,
        chunks: impl Iterator<Item = Result<Chunk, Error>> + Send + 'a,
    ) -> Self {
        let mut rest = Some(chunks);
        let until_error = std::iter::from_fn(move || {
            let chunk = rest.as_mut()?.next();
            rest.take_if(|_| !matches!(chunk, Some(Ok(_))));
            chunk
        });
        Self {
            maker: BatchMaker::new(&schema),
            schema,
            chunks: Box::new(until_error),
            held: None,
            making: VecDeque::new(),
            notices: Notices::default(),
            is_read_by_one_thread: false,
        }
    }

    pub(crate) fn without_rows(metadata: TableMetadata) -> Self {
        Self::new(metadata.schema(Vec::new()), std::iter::empty())
    }

    pub(crate) fn with_notices(self, notices: Notices) -> Self {
        Self { notices, ..self }
    }

    /// Has the schema carry `notes`.
    pub(crate) fn with_notes(self, notes: &Notes) -> Self {
        let notes = notes.all();
        if notes.is_empty() {
            return self;
        }
        let schema = with_notes(&self.schema, &notes);
        let of_batches = Arc::clone(&schema);
        let chunks = self.chunks.map(move |chunk| match chunk? {
            Chunk::Batch(batch) => {
                Ok(Chunk::Batch(record_batch(&of_batches, batch.into_parts().1)))
            }
            samples => Ok(samples),
        });
        let Self { notices, is_read_by_one_thread, .. } = self;
        Self { notices, is_read_by_one_thread, ..Self::of_chunks(schema, chunks) }
    }

    /// Has [`Self::write`] make the rows on a thread of their own.
    pub(super) fn read_by_one_thread(self) -> Self {
        Self { is_read_by_one_thread: true, ..self }
    }

    /// What the job has noticed since the last call. The last notices follow the last batch, and
    /// only they tell whether the rows were all that was asked for.
    pub fn take_notices(&mut self) -> Vec<Notice> {
        self.notices.take()
    }

    /// SVG or text for a terminal, if the job was to draw and there was something to show.
    pub fn picture(&self) -> Option<&str> {
        self.schema.metadata().get(PICTURE).map(String::as_str)
    }

    /// The schema of every batch.
    pub fn schema(&self) -> SchemaRef {
        Arc::clone(&self.schema)
    }

    /// The same rows with their times as Arrow holds `style`: timestamps, whole nanoseconds or
    /// elapsed seconds. [`Self::write`] does not need it, since its options have the style.
    pub fn with_times(self, style: TimeStyle) -> Self {
        let origin = TableMetadata::of(&self.schema).origin;
        let mut times = TimeConverter::new(&self.schema, style, origin);
        if times.schema == self.schema {
            return self;
        }
        let (schema, notices) = (Arc::clone(&times.schema), self.notices.clone());
        Self::new(schema, self.map(move |batch| Ok(times.convert(batch?)))).with_notices(notices)
    }

    /// Reads all the rows into memory. If the column `unit` is the same in each, the fields that
    /// are in that unit, such as a vehicle's `peak`, then have it in their metadata.
    pub fn with_shared_unit(self) -> Result<Table<'static>, Error> {
        let (mut schema, notices) = (self.schema(), self.notices.clone());
        let batches = self.collect::<Result<Vec<_>, _>>()?;
        let columns =
            batches.iter().filter_map(|it| it.column_by_name(UNIT)?.as_string_opt::<i32>());
        let units = BTreeSet::from_iter(columns.flatten());
        if let [Some(unit)] = Vec::from_iter(units)[..] {
            schema = with_row_unit(&schema, unit);
        }
        Ok(Table::new(schema, batches.into_iter().map(Ok)).with_notices(notices))
    }

    /// Writes the rows that are left, with the format, the style of times, the zone and the
    /// compression of `options`. Returns how many they were.
    ///
    /// A column must hold nanosecond timestamps with a zone, 32-bit dates, 64-bit integers, 64-bit
    /// floats, text, or lists of one of the last three. Any other type is an error.
    pub fn write(
        &mut self,
        options: &ExportOptions,
        sink: &mut dyn ExportSink,
    ) -> Result<u64, Error> {
        check_types(&self.schema)?;
        let made = self.making.drain(..).map(|batch| Ok(Chunk::Batch(batch.join())));
        let (schema, chunks) =
            (&self.schema, &mut made.chain(self.held.take()).chain(&mut self.chunks));
        if !self.is_read_by_one_thread {
            return write_chunks(schema, chunks, options, sink);
        }
        std::thread::scope(|scope| {
            let mut chunks = parallel::from_one_thread(scope, in_bundles(chunks)).flatten();
            write_chunks(schema, &mut chunks, options, sink)
        })
    }

    /// No part of the API: gives `take` each row that is left.
    #[doc(hidden)]
    pub fn for_each_row(
        &mut self,
        mut take: impl FnMut(TableRow<'_>) -> io::Result<()>,
    ) -> Result<(), Error> {
        check_types(&self.schema)?;
        self.try_for_each(|batch| {
            let batch = batch?;
            let (fields, columns) = (batch.schema_ref().fields(), Cells::all_of(&batch));
            let mut rows = (0..batch.num_rows()).map(|row| TableRow::new(fields, &columns, row));
            rows.try_for_each(&mut take).map_err(Error::output)
        })
    }
}

impl Iterator for Table<'_> {
    type Item = Result<RecordBatch, Error>;

    fn next(&mut self) -> Option<Self::Item> {
        while self.making.len() < 2 * parallel::cores() && self.held.is_none() {
            match self.chunks.next() {
                Some(Ok(Chunk::Samples(it))) => {
                    self.making.push_back(Task::spawn(self.maker.of_samples(it)));
                }
                Some(other) => self.held = Some(other),
                None => break,
            }
        }
        match self.making.pop_front() {
            Some(batch) => Some(Ok(batch.join())),
            None => Some(self.held.take()?.map(|chunk| self.maker.batch(chunk))),
        }
    }
}

impl fmt::Debug for Table<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Table").field("schema", &self.schema).finish_non_exhaustive()
    }
}

/// A chunk is short, and handing each to another thread by itself would wake that too often.
fn in_bundles(
    mut chunks: impl Iterator<Item = Result<Chunk, Error>>,
) -> impl Iterator<Item = Vec<Result<Chunk, Error>>> {
    const CELLS: usize = 1 << 16;
    // Where parts interleave, a chunk has one row, and takes the memory of many.
    const LEAST_COUNTED: usize = 128;
    std::iter::from_fn(move || {
        let (mut bundle, mut cells) = (Vec::new(), 0);
        while cells < CELLS
            && let Some(chunk) = chunks.next()
        {
            cells += LEAST_COUNTED.max(match &chunk {
                Ok(samples @ Chunk::Samples(_)) => 2 * samples.len(),
                Ok(Chunk::Batch(batch)) => batch.num_columns() * batch.num_rows(),
                Err(_) => CELLS,
            });
            bundle.push(chunk);
        }
        (!bundle.is_empty()).then_some(bundle)
    })
}

fn write_chunks(
    schema: &SchemaRef,
    chunks: &mut (dyn Iterator<Item = Result<Chunk, Error>> + Send),
    options: &ExportOptions,
    sink: &mut dyn ExportSink,
) -> Result<u64, Error> {
    let failure = Mutex::new(None);
    let lock_failure = || failure.lock().expect("no thread panics while it holds this");
    let keep_failure = |error| *lock_failure() = Some(error);
    let chunks = chunks.map_while(|chunk| chunk.map_err(keep_failure).ok());
    let mut splitter = Splitter { chunks, held: None, rows: 0 };

    let origin = TableMetadata::of(schema).origin;
    let origin = origin.or_else(|| splitter.peek()?.first_time()).unwrap_or(0);
    let head = TableHead { schema, origin };
    let rows_per_output = sink.rows_per_output().map_or(u64::MAX, u64::from);
    loop {
        let output = sink.open().map_err(Error::output)?;
        let write = |out: &mut (dyn io::Write + Send)| {
            formats::write(&mut splitter.up_to(rows_per_output), head, options, out)
        };
        compressing_if(options.zstd, output, write).map_err(Error::output)?;
        let has_more = splitter.peek().is_some();
        if let Some(error) = lock_failure().take() {
            return Err(error);
        }
        sink.close().map_err(Error::output)?;
        if !has_more {
            return Ok(splitter.rows);
        }
    }
}

/// Deals a table's chunks out to outputs of a limited length.
struct Splitter<I> {
    chunks: I,
    held: Option<Chunk>,
    rows: u64,
}

impl<I: Iterator<Item = Chunk>> Splitter<I> {
    fn take(&mut self) -> Option<Chunk> {
        self.held.take().or_else(|| self.chunks.find(|chunk| chunk.len() > 0))
    }

    fn peek(&mut self) -> Option<&Chunk> {
        self.held = self.take();
        self.held.as_ref()
    }

    /// The next chunks, with `room` rows in all unless there are fewer left.
    fn up_to(&mut self, mut room: u64) -> impl Iterator<Item = Chunk> {
        std::iter::from_fn(move || {
            if room == 0 {
                return None;
            }
            let mut chunk = self.take()?;
            if chunk.len() as u64 > room {
                self.held = Some(chunk.split_off(room as usize));
            }
            room -= chunk.len() as u64;
            self.rows += chunk.len() as u64;
            Some(chunk)
        })
    }
}
