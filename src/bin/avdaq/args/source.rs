//! SOURCE: which device on which box, and how it is sampled.
