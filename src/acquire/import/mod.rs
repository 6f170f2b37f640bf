//! Reading a CSV recording as loggers and spreadsheets save it.
