//! Where the store is, found the way TesterKit finds it.

use std::fs;
use std::path::{Path, PathBuf};

use serde::Deserialize;

use super::FileStoreError;
use crate::model::Location;

const PROJECT_FILE: &str = "testerkit.yaml";

/// What decides the location when no flag does.
pub struct LocationDefaults {
    pub working_dir: PathBuf,
    /// `$TESTERKIT_FILES_BACKEND`
    pub backend: Option<String>,
    /// `$TESTERKIT_HOME`, or its default.
    pub testerkit_home: Option<PathBuf>,
}

impl Location {
    pub fn in_data_dir(data_dir: &Path) -> Self {
        Self::Folder(data_dir.join("files"))
    }

    pub fn find(defaults: &LocationDefaults) -> Result<Self, FileStoreError> {
        let LocationDefaults { working_dir, backend, testerkit_home } = defaults;
        if let Some(backend) = backend {
            return Self::parse(backend, working_dir).map_err(|cause| {
                FileStoreError::Location(format!("$TESTERKIT_FILES_BACKEND: {cause}"))
            });
        }
        // TesterKit stops short of `/`, and at the nearest file even if that names no store.
        let mut folders = working_dir.ancestors().filter(|folder| folder.parent().is_some());
        if let Some(folder) = folders.find(|folder| folder.join(PROJECT_FILE).exists()) {
            let named = Self::of_project(folder).map_err(|cause| {
                FileStoreError::Location(format!(
                    "{}: {cause}",
                    folder.join(PROJECT_FILE).display()
                ))
            })?;
            if let Some(location) = named {
                return Ok(location);
            }
        }
        let Some(home) = testerkit_home else {
            return Err(FileStoreError::Location("$HOME is not set".to_owned()));
        };
        Ok(Self::in_data_dir(&working_dir.join(home).join("data")))
    }

    fn of_project(folder: &Path) -> Result<Option<Self>, Box<dyn std::error::Error>> {
        let path = folder.join(PROJECT_FILE);
        let project: Option<ProjectFile> = serde_yaml_ng::from_slice(&fs::read(&path)?)?;
        let ProjectFile { name, data_dir, files } = project.unwrap_or_default();
        let given = |text: Option<String>| text.filter(|text| !text.is_empty());
        let location = match given(files.and_then(|files| files.backend)) {
            Some(backend) => Some(Self::parse(&backend, folder)?),
            None if data_dir.as_ref().is_some_and(|text| text.contains("://")) => {
                return Err("data_dir takes a folder; a URL belongs in files.backend".into());
            }
            None => given(data_dir).map(|data_dir| Self::in_data_dir(&folder.join(data_dir))),
        };
        if location.is_some() && name.is_none() {
            tracing::warn!("TesterKit will ignore {} until it has a `name`", path.display());
        }
        Ok(location)
    }
}

/// The part of `testerkit.yaml` that matters here.
#[derive(Default, Deserialize)]
#[serde(expecting = "a mapping")]
struct ProjectFile {
    name: Option<String>,
    data_dir: Option<String>,
    files: Option<FilesSection>,
}

#[derive(Deserialize)]
#[serde(expecting = "a mapping")]
struct FilesSection {
    backend: Option<String>,
}
