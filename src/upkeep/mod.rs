//! Looking after the archive: one rewrite engine, and the jobs built on it.
