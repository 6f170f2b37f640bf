//! Where the store is, found the way TesterKit finds it.

use std::path::{Path, PathBuf};
use std::{fmt, fs};

use serde::Deserialize;

use super::Error;
use crate::model::ParseError;

const PROJECT_FILE: &str = "testerkit.yaml";

/// The root, right below which the days are.
#[derive(Clone)]
pub enum Location {
    Folder(PathBuf),
    S3(Bucket),
}

/// `s3://[KEY:SECRET@]NAME[/PREFIX][?OPTIONS]`, as pyarrow reads it for TesterKit.
#[derive(Clone)]
pub struct Bucket {
    pub name: String,
    /// With no slash at either end.
    pub prefix: String,
    pub keys: Option<(String, String)>,
    pub region: Option<String>,
    pub endpoint: Option<String>,
}

/// What decides the location when no flag does.
pub struct Surroundings {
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

    /// An `s3://` URI, a `file://` URI, or a folder, which may be relative to `base`.
    pub fn parse(backend: &str, base: &Path) -> Result<Self, ParseError> {
        match backend.split_once("://") {
            None => Ok(Self::Folder(base.join(backend))),
            Some(("file", path)) if path.starts_with('/') => {
                Ok(Self::Folder(unescape(path)?.into()))
            }
            Some(("s3", rest)) => Bucket::parse(rest).map(Self::S3),
            Some((scheme, _)) => Err(ParseError(format!(
                "this {scheme}:// URI is no back end; give s3://BUCKET/PREFIX, file:///FOLDER \
                 or a folder"
            ))),
        }
    }

    pub fn find(surroundings: &Surroundings) -> Result<Self, Error> {
        let Surroundings { working_dir, backend, testerkit_home } = surroundings;
        if let Some(backend) = backend {
            return Self::parse(backend, working_dir)
                .map_err(|cause| Error::Location(format!("$TESTERKIT_FILES_BACKEND: {cause}")));
        }
        // TesterKit stops short of `/`, and at the nearest file even if that names no store.
        let mut folders = working_dir.ancestors().filter(|folder| folder.parent().is_some());
        if let Some(folder) = folders.find(|folder| folder.join(PROJECT_FILE).exists()) {
            let named = Self::of_project(folder).map_err(|cause| {
                Error::Location(format!("{}: {cause}", folder.join(PROJECT_FILE).display()))
            })?;
            if let Some(location) = named {
                return Ok(location);
            }
        }
        let home = testerkit_home.as_ref();
        let home = home.ok_or_else(|| Error::Location("$HOME is not set".to_owned()))?;
        Ok(Self::in_data_dir(&working_dir.join(home).join("data")))
    }

    fn of_project(folder: &Path) -> Result<Option<Self>, Box<dyn std::error::Error>> {
        let path = folder.join(PROJECT_FILE);
        let project: Option<Project> = serde_yaml_ng::from_slice(&fs::read(&path)?)?;
        let Project { name, data_dir, files } = project.unwrap_or_default();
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
struct Project {
    name: Option<String>,
    data_dir: Option<String>,
    files: Option<Files>,
}

#[derive(Deserialize)]
#[serde(expecting = "a mapping")]
struct Files {
    backend: Option<String>,
}

impl Bucket {
    fn parse(text: &str) -> Result<Self, ParseError> {
        let (path, options) = text.split_once('?').unwrap_or((text, ""));
        let (authority, prefix) = path.split_once('/').unwrap_or((path, ""));
        let (keys, name) = authority.rsplit_once('@').unwrap_or(("", authority));
        if name.is_empty() || !name.chars().all(|c| c.is_ascii_alphanumeric() || "._-".contains(c))
        {
            let rule = "a bucket's name, as in s3://BUCKET/PREFIX, has letters, digits, . _ and -";
            return Err(ParseError(rule.to_owned()));
        }
        let keys = match keys.split_once(':') {
            Some((id, secret)) => Some((unescape(id)?, unescape(secret)?)),
            None => None,
        };
        let (name, prefix) = (name.to_owned(), unescape(prefix.trim_matches('/'))?);
        Self { name, prefix, keys, region: None, endpoint: None }.with_options(options)
    }

    fn with_options(mut self, options: &str) -> Result<Self, ParseError> {
        let mut scheme = "https";
        for option in options.split_terminator('&') {
            match option.split_once('=').unwrap_or((option, "")) {
                ("region", region) => self.region = Some(unescape(region)?),
                ("endpoint_override", endpoint) => self.endpoint = Some(unescape(endpoint)?),
                ("scheme", given) => scheme = given,
                ("allow_bucket_creation" | "allow_bucket_deletion", _) => {}
                (unknown, _) => {
                    return Err(ParseError(format!(
                        "the option {unknown:?} is none of region, endpoint_override and scheme"
                    )));
                }
            }
        }
        if let Some(endpoint) = self.endpoint.as_mut().filter(|endpoint| !endpoint.contains("://"))
        {
            *endpoint = format!("{scheme}://{endpoint}");
        }
        Ok(self)
    }
}

/// Undoes `%XX`. Any other `%` stands for itself.
fn unescape(text: &str) -> Result<String, ParseError> {
    let mut pieces = text.split('%');
    let mut bytes = pieces.next().unwrap_or_default().as_bytes().to_vec();
    for piece in pieces {
        match piece.get(..2).and_then(|digits| hex::decode(digits).ok()) {
            Some(byte) => bytes.extend(byte.into_iter().chain(piece[2..].bytes())),
            None => bytes.extend("%".bytes().chain(piece.bytes())),
        }
    }
    String::from_utf8(bytes).map_err(|_| ParseError("its % escapes are not UTF-8".to_owned()))
}

/// Leaves out the keys.
impl fmt::Display for Bucket {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "s3://{}/{}", self.name, self.prefix)
    }
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Folder(root) => root.display().fmt(f),
            Self::S3(bucket) => bucket.fmt(f),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn shown(backend: &str) -> Result<String, ParseError> {
        Location::parse(backend, Path::new("/base")).map(|location| location.to_string())
    }

    #[test]
    fn a_uri_is_unescaped_and_a_path_is_not() {
        assert_eq!(shown("file:///a%20b/100%").unwrap(), "/a b/100%");
        assert_eq!(shown("a%20b").unwrap(), "/base/a%20b");
        assert_eq!(shown("s3://lab/%C2%B5/x/").unwrap(), "s3://lab/µ/x");
    }

    #[test]
    fn a_bucket_takes_the_options_of_pyarrow() {
        let text = "id:a%2Fb@lab/x?endpoint_override=127.0.0.1%3A9&scheme=http&region=r";
        let bucket = Bucket::parse(text).unwrap();
        assert_eq!(bucket.to_string(), "s3://lab/x");
        assert_eq!(bucket.keys, Some(("id".to_owned(), "a/b".to_owned())));
        assert_eq!(bucket.endpoint.as_deref(), Some("http://127.0.0.1:9"));
        assert_eq!(bucket.region.as_deref(), Some("r"));
    }

    #[test]
    fn what_is_not_understood_is_refused() {
        for backend in ["gcs://lab", "file://relative", "s3://", "s3://a b", "s3://lab?typo=1"] {
            assert!(shown(backend).is_err(), "{backend}");
        }
    }
}
