//! ROOT and SELECT: which samples of which archive.
