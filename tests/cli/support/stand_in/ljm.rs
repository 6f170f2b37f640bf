//! A stand-in for LabJack's LJM library, with one device behind it. The tests build it with rustc.
//!
//! Its device was left streaming by an earlier program. It adds each call to the file `calls`, and
//! a sample is `run * 1e6 + scan + input / 100`, so that a lost or shifted one shows.
//!
//! - `STAND_IN_MODEL`: 4, 7 or 8.
//! - `STAND_IN_FAULTS`: as in `open#2=1227 read#5=1263`, the codes that those calls return.
//!   A call still acts if its code is a warning. The code `hang` makes it wait for ever.
//! - `STAND_IN_SERIAL`: by default, a number that is the same only within one folder.
//! - `STAND_IN_TOP_RATE`: above it, the third read fails with 2942.
//! - `STAND_IN_VOLTS`: if set, a sample is that, plus a millivolt in every other scan.
//! - `STAND_IN_SKIP`: as in `98-103`, the scans of each run that are -9999.

#![allow(non_snake_case)]

use std::collections::BTreeMap;
use std::ffi::{CStr, c_char};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::Write;
use std::sync::Mutex;
use std::time::{Duration, Instant};

const SCANS_OVERLAP: i32 = 2942;
const STREAM_IS_ACTIVE: i32 = 2605;
const STREAM_NOT_RUNNING: i32 = 2620;

struct Stream {
    inputs: Vec<i32>,
    scans_per_read: usize,
    rate: f64,
    began: Instant,
    scans: usize,
}

struct Device {
    calls: BTreeMap<&'static str, u32>,
    streaming: bool,
    runs: u32,
    stream: Option<Stream>,
}

static DEVICE: Mutex<Device> =
    Mutex::new(Device { calls: BTreeMap::new(), streaming: true, runs: 0, stream: None });

fn setting(name: &str) -> String {
    std::env::var(name).unwrap_or_default()
}

unsafe fn text(pointer: *const c_char) -> String {
    unsafe { CStr::from_ptr(pointer) }.to_string_lossy().into_owned()
}

/// Notes a call, and lets it `act` unless a fault is due.
fn call(name: &'static str, arguments: &str, act: impl FnOnce(&mut Device) -> i32) -> i32 {
    let mut device = DEVICE.lock().unwrap();
    let count = device.calls.entry(name).or_default();
    *count += 1;
    let (due, faults) = (format!("{name}#{count}="), setting("STAND_IN_FAULTS"));
    let fault = faults.split(' ').find_map(|fault| fault.strip_prefix(&due));
    let mut calls = std::fs::File::options().append(true).create(true).open("calls").unwrap();
    calls.write_all(format!("{name}{arguments}\n").as_bytes()).unwrap();
    while fault == Some("hang") {
        std::thread::park();
    }
    match fault.map(|code| code.parse().unwrap()) {
        Some(warning @ 200..=399) => act(&mut device).max(warning),
        Some(error) => error,
        None => act(&mut device),
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn LJM_OpenS(
    model: *const c_char,
    _connection: *const c_char,
    identifier: *const c_char,
    handle: &mut i32,
) -> i32 {
    *handle = 1;
    call("open", &unsafe { format!(" {} {}", text(model), text(identifier)) }, |_| 0)
}

#[unsafe(no_mangle)]
extern "C" fn LJM_GetHandleInfo(_: i32, model: &mut i32, _: &mut i32, serial: &mut i32) -> i32 {
    let mut folder = DefaultHasher::new();
    std::env::current_dir().unwrap().hash(&mut folder);
    *model = setting("STAND_IN_MODEL").parse().unwrap_or(7);
    *serial = setting("STAND_IN_SERIAL").parse().unwrap_or(folder.finish() as i32 & i32::MAX);
    0
}

#[unsafe(no_mangle)]
unsafe extern "C" fn LJM_eWriteName(_: i32, name: *const c_char, value: f64) -> i32 {
    let arguments = format!(" {}={value}", unsafe { text(name) });
    call("write", &arguments, |device| if device.streaming { STREAM_IS_ACTIVE } else { 0 })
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
    call("start", &format!(" {addresses:?} {scans_per_read} {rate}"), |device| {
        // A whole number of 100 ns ticks, reported as a float32.
        *rate = f64::from((1e7 / (1e7 / *rate).floor()) as f32);
        let inputs = addresses.iter().map(|address| address / 2).collect();
        let (scans_per_read, began) = (scans_per_read as usize, Instant::now());
        device.stream = Some(Stream { inputs, scans_per_read, rate: *rate, began, scans: 0 });
        (device.streaming, device.runs) = (true, device.runs + 1);
        0
    })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn LJM_eStreamRead(_: i32, mut data: *mut f64, _: &mut i32, _: &mut i32) -> i32 {
    let skip = setting("STAND_IN_SKIP");
    let skip = skip.split_once('-').map(|(from, to)| from.parse().unwrap()..=to.parse().unwrap());
    let mut left = Duration::ZERO;
    let code = call("read", "", |device| {
        let stream = device.stream.as_mut().unwrap();
        let top_rate = setting("STAND_IN_TOP_RATE").parse().unwrap_or(f64::MAX);
        if stream.rate > top_rate && stream.scans == 2 * stream.scans_per_read {
            return SCANS_OVERLAP;
        }
        let volts = setting("STAND_IN_VOLTS").parse::<f64>().ok();
        for scan in stream.scans..stream.scans + stream.scans_per_read {
            for &input in &stream.inputs {
                let value = f64::from(device.runs) * 1e6 + scan as f64 + f64::from(input) / 100.0;
                let value = volts.map_or(value, |volts| volts + (scan % 2) as f64 / 1e3);
                let skipped = skip.as_ref().is_some_and(|skip| skip.contains(&scan));
                unsafe {
                    *data = if skipped { -9999.0 } else { value };
                    data = data.add(1);
                }
            }
        }
        stream.scans += stream.scans_per_read;
        let due = Duration::from_secs_f64(stream.scans as f64 / stream.rate);
        left = due.saturating_sub(stream.began.elapsed());
        0
    });
    // Other calls get through meanwhile, but a stop does not end the wait.
    std::thread::sleep(left);
    code
}

#[unsafe(no_mangle)]
extern "C" fn LJM_eStreamStop(_: i32) -> i32 {
    let stop = |device: &mut Device| std::mem::take(&mut device.streaming);
    call("stop", "", |device| if stop(device) { 0 } else { STREAM_NOT_RUNNING })
}

#[unsafe(no_mangle)]
extern "C" fn LJM_Close(_: i32) -> i32 {
    call("close", "", |_| 0)
}

#[unsafe(no_mangle)]
extern "C" fn LJM_ErrorToString(_: i32, text: &mut [u8; 256]) {
    text[..13].copy_from_slice(b"LJME_SCRIPTED");
}
