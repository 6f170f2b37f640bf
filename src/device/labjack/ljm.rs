//! The few calls of LabJack's LJM library that streaming needs, as `LabJackM.h` declares them.
//!
//! A code from 200 to 399 is a warning: the call has worked, and its outputs are valid. Such a code
//! is logged, and is no error.

#![allow(unsafe_code)]

use std::collections::BTreeSet;
use std::ffi::{CStr, CString, c_char, c_int};
use std::ops::RangeInclusive;
use std::path::Path;
use std::sync::Mutex;

use libloading::Library;

const WARNINGS: RangeInclusive<c_int> = 200..=399;
/// `LJM_MAX_NAME_SIZE`
const NAME_BYTES: usize = 256;

type Text = *const c_char;
type IntOut = *mut c_int;

#[derive(Debug, Clone, Copy)]
pub struct Handle(c_int);

#[derive(Debug, thiserror::Error)]
#[error("LJM error {code} ({name})")]
pub struct LjmError {
    pub code: c_int,
    name: String,
}

pub struct Ljm {
    open: unsafe extern "C" fn(Text, Text, Text, IntOut) -> c_int,
    info: unsafe extern "C" fn(c_int, IntOut, IntOut, IntOut, IntOut, IntOut, IntOut) -> c_int,
    write: unsafe extern "C" fn(c_int, Text, f64) -> c_int,
    start: unsafe extern "C" fn(c_int, c_int, c_int, *const c_int, *mut f64) -> c_int,
    read: unsafe extern "C" fn(c_int, *mut f64, IntOut, IntOut) -> c_int,
    stop: unsafe extern "C" fn(c_int) -> c_int,
    close: unsafe extern "C" fn(c_int) -> c_int,
    error_name: unsafe extern "C" fn(c_int, *mut c_char),
    logged_warnings: Mutex<BTreeSet<c_int>>,
}

/// A running stream. Only [`Ljm::start`] makes one, so it knows how much a read writes.
#[derive(Debug, Clone, Copy)]
pub struct RunningStream {
    handle: Handle,
    values_per_read: usize,
    /// As the device reports it.
    pub rate_hz: f64,
}

impl Ljm {
    /// The library is never unloaded, since it has threads of its own.
    pub fn load(path: &Path) -> Result<&'static Self, libloading::Error> {
        // SAFETY: the user vouches that it is LJM, whose header has these signatures.
        let ljm = unsafe {
            let library = Box::leak(Box::new(Library::new(path)?));
            Self {
                open: *library.get(b"LJM_OpenS")?,
                info: *library.get(b"LJM_GetHandleInfo")?,
                write: *library.get(b"LJM_eWriteName")?,
                start: *library.get(b"LJM_eStreamStart")?,
                read: *library.get(b"LJM_eStreamRead")?,
                stop: *library.get(b"LJM_eStreamStop")?,
                close: *library.get(b"LJM_Close")?,
                error_name: *library.get(b"LJM_ErrorToString")?,
                logged_warnings: Mutex::default(),
            }
        };
        Ok(Box::leak(Box::new(ljm)))
    }

    pub fn open(&self, model: &str, identifier: &str) -> Result<Handle, LjmError> {
        let (model, identifier) = (c_text(model), c_text(identifier));
        let mut handle = 0;
        // SAFETY: the texts end in NUL, and outlive the call.
        let code = unsafe {
            (self.open)(model.as_ptr(), c"ANY".as_ptr(), identifier.as_ptr(), &mut handle)
        };
        self.check(code).map(|()| Handle(handle))
    }

    /// The number in the model's name, and the serial number.
    pub fn identify(&self, handle: Handle) -> Result<(c_int, u32), LjmError> {
        let mut outputs = [0; 6];
        let [model, connection, serial, address, port, packet_bytes] = &mut outputs;
        // SAFETY: each output is one int.
        let code = unsafe {
            (self.info)(handle.0, model, connection, serial, address, port, packet_bytes)
        };
        self.check(code).map(|()| (*model, serial.cast_unsigned()))
    }

    pub fn write(&self, handle: Handle, register: &str, value: f64) -> Result<(), LjmError> {
        let register = c_text(register);
        // SAFETY: the text ends in NUL, and outlives the call.
        self.check(unsafe { (self.write)(handle.0, register.as_ptr(), value) })
    }

    pub fn start(
        &self,
        handle: Handle,
        addresses: &[c_int],
        scans_per_read: usize,
        mut rate_hz: f64,
    ) -> Result<RunningStream, LjmError> {
        let (scans, count) = (scans_per_read as c_int, addresses.len() as c_int);
        // SAFETY: it reads `count` addresses.
        self.check(unsafe {
            (self.start)(handle.0, scans, count, addresses.as_ptr(), &mut rate_hz)
        })?;
        Ok(RunningStream { handle, values_per_read: scans_per_read * addresses.len(), rate_hz })
    }

    /// Blocks until the scans of one read have come.
    pub fn read(&self, stream: RunningStream) -> Result<Vec<f64>, LjmError> {
        let mut values = vec![0.0; stream.values_per_read];
        let [on_device, on_host] = &mut [0; 2];
        // SAFETY: it writes the scans of one read, for which `values` has room.
        let code = unsafe { (self.read)(stream.handle.0, values.as_mut_ptr(), on_device, on_host) };
        self.check(code).map(|()| values)
    }

    /// It fails on an idle device and on one whose cable is out, and a start copes with both.
    pub fn stop(&self, handle: Handle) {
        // SAFETY: LJM checks the handle.
        unsafe { (self.stop)(handle.0) };
    }

    pub fn close(&self, handle: Handle) {
        // SAFETY: LJM checks the handle.
        unsafe { (self.close)(handle.0) };
    }

    fn check(&self, code: c_int) -> Result<(), LjmError> {
        if WARNINGS.contains(&code) {
            self.log_once(code);
        } else if code != 0 {
            return Err(LjmError { code, name: self.name_of(code) });
        }
        Ok(())
    }

    fn log_once(&self, code: c_int) {
        if !self.logged_warnings.lock().expect("no holder can panic").insert(code) {
            return;
        }
        let meaning = match code {
            203 => {
                "the device's own calibration could not be read, so its volts are less accurate; \
                 switch it off and on"
            }
            202 | 204 => "LJM cannot write its debug log, which does not affect the samples",
            _ => "look that name up in LabJack's list of error codes",
        };
        tracing::warn!("LJM warning {code} ({}): {meaning}. Sampling goes on", self.name_of(code));
    }

    fn name_of(&self, code: c_int) -> String {
        let mut name = [0_u8; NAME_BYTES];
        // SAFETY: it writes at most `NAME_BYTES`.
        unsafe { (self.error_name)(code, name.as_mut_ptr().cast()) };
        CStr::from_bytes_until_nul(&name).unwrap_or_default().to_string_lossy().into_owned()
    }
}

fn c_text(text: &str) -> CString {
    CString::new(text).expect("no argument or variable can hold a NUL")
}
