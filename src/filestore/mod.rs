//! Artifacts with JSON sidecars, laid out as TesterKit lays them out.
