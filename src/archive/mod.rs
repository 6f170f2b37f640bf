//! The Parquet archive: its folders, its parts, and the one way in and the one way out.
