//! A stand-in for LabJack's LJM library, with one device behind it. The tests build it with rustc.
//!
//! It has the habits of LJM 1.20.0. A read ends only with a whole packet. Its settings are the
//! worst that its settings file could hold. It listens on a port, resets every signal handler after
//! Ctrl-Z, makes a stop or an exit wait for a silent device, and leaks a file with each stream.
//!
//! Its device was left streaming by an earlier program. It adds each call to the file `calls`, and
//! a sample is `run * 1e6 + scan + input / 100`, so that a lost or shifted one shows. The file
//! `first_scan` has the true time of the latest run's first scan.
//!
//! - `STAND_IN_MODEL`: LJM's word for the model, 7 by default. `STAND_IN_PRODUCT` is the device's.
//! - `STAND_IN_FAULTS`: as in `open#2=1227 read#5=1263 start#*=203`, the codes that those calls
//!   return. A call still acts if its code is a warning. The code `hang` makes it wait for ever.
//! - `STAND_IN_SERIAL`: by default, a number that is the same only within one folder.
//! - `STAND_IN_TOP_RATE`: above it, the third read fails with 2942.
//! - `STAND_IN_VOLTS`: if set, a sample is that, plus a millivolt in every other scan.
//! - `STAND_IN_SKIP`: as in `98-103`, the scans of each run that are -9999.
//! - `STAND_IN_SILENT`: the first run falls silent after so many scans.
//! - `STAND_IN_PACKET_BYTES`: 1040 by default, as over Ethernet.

#![allow(non_snake_case)]

use std::collections::BTreeMap;
use std::ffi::{CStr, c_char};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::Write;
use std::net::TcpListener;
use std::str::FromStr;
use std::sync::Mutex;
use std::thread::sleep;
use std::time::{Duration, Instant, SystemTime};

const INVALID_CONFIG_NAME: i32 = 1299;
const NO_SCANS_RETURNED: i32 = 1309;
const SCANS_OVERLAP: i32 = 2942;
const STREAM_IS_ACTIVE: i32 = 2605;
const STREAM_NOT_RUNNING: i32 = 2620;
const SIGINT: i32 = 2;
const SIGTERM: i32 = 15;
const SIGSTOP: i32 = 19;
const SIGTSTP: i32 = 20;
const SIG_DFL: usize = 0;

unsafe extern "C" {
    safe fn atexit(handler: extern "C" fn()) -> i32;
    safe fn raise(number: i32) -> i32;
    /// glibc's `struct sigaction` has 152 bytes, and begins with the handler.
    safe fn sigaction(number: i32, new: usize, old: &mut [usize; 19]) -> i32;
    fn signal(number: i32, handler: usize) -> usize;
}

struct Stream {
    inputs: Vec<i32>,
    scans_per_read: usize,
    rate: f64,
    began: Instant,
    scans: usize,
    silent_after: usize,
}

impl Stream {
    /// Whether the packet that holds the last sample of the next read has been fetched. With a
    /// `sleep_factor` above 1, fetching falls behind the device.
    fn has_next_read(&self, sleep_factor: f64) -> bool {
        let inputs = self.inputs.len();
        let packet = (self.scans_per_read * inputs).min((packet_bytes() - 16) / 2);
        let samples = ((self.scans + self.scans_per_read) * inputs).next_multiple_of(packet);
        let taken =
            (self.began.elapsed().as_secs_f64() * self.rate / sleep_factor.max(1.0)) as usize;
        samples.div_ceil(inputs) <= taken.min(self.silent_after)
    }

    fn is_silent(&self) -> bool {
        self.began.elapsed().as_secs_f64() * self.rate > self.silent_after as f64
    }
}

struct Ljm {
    calls: BTreeMap<&'static str, u32>,
    gives_counts: bool,
    reads_wait: bool,
    has_service: bool,
    service: Option<TcpListener>,
    time_out: Duration,
    sleep_factor: f64,
    streaming: bool,
    runs: u32,
    stream: Option<Stream>,
}

static LJM: Mutex<Ljm> = Mutex::new(Ljm {
    calls: BTreeMap::new(),
    gives_counts: true,
    reads_wait: true,
    has_service: true,
    service: None,
    time_out: Duration::from_secs(3600),
    sleep_factor: 2.0,
    streaming: true,
    runs: 0,
    stream: None,
});

fn variable<T: FromStr>(name: &str) -> Option<T> {
    std::env::var(name).ok()?.parse().ok()
}

fn packet_bytes() -> usize {
    variable("STAND_IN_PACKET_BYTES").unwrap_or(1040)
}

fn model() -> i32 {
    variable("STAND_IN_MODEL").unwrap_or(7)
}

unsafe fn text(pointer: *const c_char) -> String {
    unsafe { CStr::from_ptr(pointer) }.to_string_lossy().into_owned()
}

/// Notes a call, and lets it `act` unless a fault is due.
fn call(name: &'static str, arguments: &str, act: impl FnOnce(&mut Ljm) -> i32) -> i32 {
    let mut ljm = LJM.lock().unwrap();
    let count = ljm.calls.entry(name).or_default();
    *count += 1;
    let due = [format!("{name}#{count}"), format!("{name}#*")];
    let faults: String = variable("STAND_IN_FAULTS").unwrap_or_default();
    let mut faults = faults.split(' ').filter_map(|fault| fault.split_once('='));
    let fault = faults.find(|(call, _)| due.iter().any(|due| due == call)).map(|(_, code)| code);
    let mut calls = std::fs::File::options().append(true).create(true).open("calls").unwrap();
    calls.write_all(format!("{name}{arguments}\n").as_bytes()).unwrap();
    while fault == Some("hang") {
        std::thread::park();
    }
    match fault.map(|code| code.parse().unwrap()) {
        Some(warning @ 200..=399) => act(&mut ljm).max(warning),
        Some(error) => error,
        None => act(&mut ljm),
    }
}

extern "C" fn wait_for_a_silent_device() {
    let ljm = LJM.lock().unwrap();
    if ljm.stream.as_ref().is_some_and(Stream::is_silent) {
        // The time-out, and then two tries to connect again.
        sleep(ljm.time_out + Duration::from_secs(2));
    }
}

extern "C" fn suspend_and_reset_handlers(_: i32) {
    for number in [SIGINT, SIGTERM, SIGTSTP] {
        unsafe { signal(number, SIG_DFL) };
    }
    raise(SIGSTOP);
}

#[unsafe(no_mangle)]
unsafe extern "C" fn LJM_WriteLibraryConfigS(name: *const c_char, value: f64) -> i32 {
    let mut ljm = LJM.lock().unwrap();
    match unsafe { text(name) }.as_str() {
        "LJM_RPC_ENABLE" => ljm.has_service = value != 0.0,
        "LJM_STREAM_AIN_BINARY" => ljm.gives_counts = value != 0.0,
        "LJM_STREAM_SCANS_RETURN" => ljm.reads_wait = value != 2.0,
        "LJM_STREAM_RECEIVE_TIMEOUT_MS" => ljm.time_out = Duration::from_millis(value as u64),
        "LJM_STREAM_SLEEP_FACTOR" => ljm.sleep_factor = value,
        _ => return INVALID_CONFIG_NAME,
    }
    0
}

#[unsafe(no_mangle)]
unsafe extern "C" fn LJM_OpenS(
    model: *const c_char,
    _connection: *const c_char,
    identifier: *const c_char,
    handle: &mut i32,
) -> i32 {
    *handle = 1;
    let mut on_suspend = [0; 19];
    sigaction(SIGTSTP, 0, &mut on_suspend);
    if on_suspend[0] == SIG_DFL {
        unsafe { signal(SIGTSTP, suspend_and_reset_handlers as *const () as usize) };
    }
    atexit(wait_for_a_silent_device);
    call("open", &unsafe { format!(" {} {}", text(model), text(identifier)) }, |ljm| {
        ljm.service = ljm.has_service.then(|| TcpListener::bind("127.0.0.1:0").unwrap());
        0
    })
}

#[unsafe(no_mangle)]
extern "C" fn LJM_GetHandleInfo(
    _: i32,
    device_type: &mut i32,
    _: &mut i32,
    serial: &mut i32,
    _: &mut i32,
    _: &mut i32,
    most_bytes: &mut i32,
) -> i32 {
    let mut folder = DefaultHasher::new();
    std::env::current_dir().unwrap().hash(&mut folder);
    *device_type = model();
    *serial = variable("STAND_IN_SERIAL").unwrap_or(folder.finish() as i32 & i32::MAX);
    *most_bytes = packet_bytes() as i32;
    0
}

#[unsafe(no_mangle)]
unsafe extern "C" fn LJM_eReadName(_: i32, name: *const c_char, value: &mut f64) -> i32 {
    *value = match unsafe { text(name) }.as_str() {
        "PRODUCT_ID" => variable("STAND_IN_PRODUCT").unwrap_or(model()).into(),
        "FIRMWARE_VERSION" => 1.0299_f32.into(),
        other => panic!("the stand-in has no register {other}"),
    };
    call("ask", "", |_| 0)
}

#[unsafe(no_mangle)]
unsafe extern "C" fn LJM_eWriteName(_: i32, name: *const c_char, value: f64) -> i32 {
    let arguments = format!(" {}={value}", unsafe { text(name) });
    call("write", &arguments, |ljm| if ljm.streaming { STREAM_IS_ACTIVE } else { 0 })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn LJM_eStreamStart(
    _: i32,
    scans_per_read: i32,
    count: i32,
    addresses: *const i32,
    rate: &mut f64,
) -> i32 {
    let addresses = unsafe { std::slice::from_raw_parts(addresses, count as usize) };
    call("start", &format!(" {addresses:?} {scans_per_read} {rate}"), |ljm| {
        // A whole number of 100 ns ticks, reported as a float32.
        *rate = f64::from((1e7 / (1e7 / *rate).floor()) as f32);
        let (began, since_1970) = (Instant::now(), SystemTime::UNIX_EPOCH.elapsed().unwrap());
        let first_scan = since_1970 + Duration::from_secs_f64(1.0 / *rate);
        std::fs::write("first_scan", first_scan.as_nanos().to_string()).unwrap();
        std::mem::forget(std::fs::File::open("first_scan").unwrap());
        let silent_after = variable("STAND_IN_SILENT").filter(|_| ljm.runs == 0);
        ljm.stream = Some(Stream {
            inputs: addresses.iter().map(|address| address / 2).collect(),
            scans_per_read: scans_per_read as usize,
            rate: *rate,
            began,
            scans: 0,
            silent_after: silent_after.unwrap_or(usize::MAX),
        });
        (ljm.streaming, ljm.runs) = (true, ljm.runs + 1);
        0
    })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn LJM_eStreamRead(_: i32, mut data: *mut f64, _: &mut i32, _: &mut i32) -> i32 {
    let sleep_factor = LJM.lock().unwrap().sleep_factor;
    while !LJM.lock().unwrap().stream.as_ref().unwrap().has_next_read(sleep_factor) {
        if !LJM.lock().unwrap().reads_wait {
            return NO_SCANS_RETURNED;
        }
        sleep(Duration::from_millis(1));
    }
    let skip: String = variable("STAND_IN_SKIP").unwrap_or_default();
    let skip = skip.split_once('-').map(|(from, to)| from.parse().unwrap()..=to.parse().unwrap());
    call("read", "", |ljm| {
        let stream = ljm.stream.as_mut().unwrap();
        let top_rate = variable("STAND_IN_TOP_RATE").unwrap_or(f64::MAX);
        if stream.rate > top_rate && stream.scans == 2 * stream.scans_per_read {
            return SCANS_OVERLAP;
        }
        let volts = variable::<f64>("STAND_IN_VOLTS");
        for scan in stream.scans..stream.scans + stream.scans_per_read {
            for &input in &stream.inputs {
                let value = match volts {
                    _ if skip.as_ref().is_some_and(|skip| skip.contains(&scan)) => -9999.0,
                    _ if ljm.gives_counts => 33_520.0,
                    Some(volts) => volts + (scan % 2) as f64 / 1e3,
                    None => f64::from(ljm.runs) * 1e6 + scan as f64 + f64::from(input) / 100.0,
                };
                unsafe {
                    *data = value;
                    data = data.add(1);
                }
            }
        }
        stream.scans += stream.scans_per_read;
        0
    })
}

#[unsafe(no_mangle)]
extern "C" fn LJM_eStreamStop(_: i32) -> i32 {
    wait_for_a_silent_device();
    call("stop", "", |ljm| {
        ljm.stream = None;
        if std::mem::take(&mut ljm.streaming) { 0 } else { STREAM_NOT_RUNNING }
    })
}

#[unsafe(no_mangle)]
extern "C" fn LJM_Close(_: i32) -> i32 {
    call("close", "", |_| 0)
}

#[unsafe(no_mangle)]
extern "C" fn LJM_CloseAll() -> i32 {
    call("close", "", |_| 0)
}

#[unsafe(no_mangle)]
extern "C" fn LJM_ErrorToString(_: i32, text: &mut [u8; 256]) {
    text[..13].copy_from_slice(b"LJME_SCRIPTED");
}
