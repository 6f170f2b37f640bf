//! The endings of formats that `export` does not write. CSV must not pass for one of them.

use crate::outcome::usage;

const PICTURES: &[&str] =
    &["bmp", "eps", "gif", "jpeg", "jpg", "pdf", "png", "ps", "svg", "svgz", "tif", "tiff", "webp"];

const OTHER_FORMATS: &[&[&str]] = &[
    // Compression and bundles
    &["7z", "br", "bz2", "gz", "gzip", "lz", "lz4", "lzma", "rar", "snappy", "tar", "tgz", "xz"],
    &["z", "zip", "zstd"],
    // Spreadsheets and documents
    &["doc", "docx", "htm", "html", "numbers", "ods", "odt", "rtf", "xls", "xlsb", "xlsm"],
    // Other text
    &["geojson", "psv", "sql", "tab", "toml", "tsv", "xml", "yaml", "yml"],
    // Arrays and statistics
    &["cdf", "fits", "h4", "h5", "hdf", "hdf4", "hdf5", "he5", "mat", "nc", "nc4", "netcdf"],
    &["dta", "jld2", "npy", "npz", "pickle", "pkl", "rda", "rdata", "rds", "sas7bdat", "sav"],
    &["xpt", "zarr"],
    // Databases and records
    &["accdb", "avro", "bson", "cbor", "db", "dbf", "duckdb", "mdb", "msgpack", "orc", "sqlite"],
    &["sqlite3"],
    // Instruments and sound
    &["edf", "flac", "lvm", "mcap", "mdf", "mf4", "miniseed", "mp3", "mseed", "sac", "segy"],
    &["sgy", "tdm", "tdms", "uff", "unv", "wav"],
];

/// `ending` is in lower case, without its dot.
pub fn refuse_other_format(ending: &str) -> anyhow::Result<()> {
    if PICTURES.contains(&ending) {
        return Err(usage(format!(
            "-o cannot write .{ending} here; a picture is SVG, from `avdaq plot -o x.svg` or `spectrum`"
        )));
    }
    if OTHER_FORMATS.iter().any(|endings| endings.contains(&ending)) {
        let known = ".csv, .jsonl, .arrow, .parquet or .xlsx, and .zst to compress";
        return Err(usage(format!("-o cannot write .{ending}; it takes {known}")));
    }
    Ok(())
}
