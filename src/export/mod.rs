//! Turning samples into answers: tables, coverage and plots.
