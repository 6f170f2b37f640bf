//! A LabJack, through its maker's LJM library.

use std::path::PathBuf;

use ljmrs::{ConnectionType, DeviceType, LJMError, LJMErrorCode, LJMLibrary};

use super::background::Background;
use super::{Device, DeviceError, LONGEST_READ, Model, POLL, ScanPlan};

/// What LJM puts in place of the scans that the device had no room for.
const SKIPPED: f64 = -9999.0;

/// Which LabJack to use. With nothing set, the first that LJM finds.
#[derive(Debug, Clone)]
pub struct LabJackOptions {
    /// The LJM library, if it is not where its installer puts it.
    pub library: Option<PathBuf>,
    pub address: Option<String>,
    pub serial: Option<u32>,
    pub model: Option<Model>,
    /// The input range in volts, if not the widest.
    pub range: Option<f64>,
}

pub struct LabJack {
    options: LabJackOptions,
    /// The model that was asked for, else the one that answered last.
    model: Option<Model>,
    loaded: bool,
    handle: Option<i32>,
    is_slow: bool,
    /// The slow read that has not come yet.
    reading: Option<Background<Result<Vec<f64>, LJMError>>>,
    /// A stop that such a read has held up.
    stopping: Option<Background<()>>,
}

impl LabJack {
    pub fn new(options: LabJackOptions) -> Self {
        let model = options.model;
        Self {
            options,
            model,
            loaded: false,
            handle: None,
            is_slow: false,
            reading: None,
            stopping: None,
        }
    }

    fn load_library(&mut self) -> Result<(), DeviceError> {
        if self.loaded {
            return Ok(());
        }
        let chosen = self.options.library.as_ref().map(|path| path.display().to_string());
        let path = chosen.unwrap_or_else(LJMLibrary::get_library_path);
        // SAFETY: loading runs the library's own code, and the user vouches that it is LJM.
        #[allow(unsafe_code)]
        let loaded = unsafe { LJMLibrary::init(Some(path.clone())) };
        loaded.map_err(|error| {
            DeviceError::Unsupported(format!(
                "cannot load the LJM library from {path}: {}; install LJM from labjack.com, name \
                 its libLabJackM.so in $LJM_PATH, or try --device sim",
                describe(&error)
            ))
        })?;
        self.loaded = true;
        Ok(())
    }

    fn open(&self) -> Result<i32, DeviceError> {
        let LabJackOptions { address, serial, model, .. } = &self.options;
        let identifier = address.clone().or(serial.map(|serial| serial.to_string()));
        // Asked for by model too, the wrong device at an address would only be "not found".
        let kind = match model.filter(|_| identifier.is_none()) {
            Some(Model::T4) => DeviceType::T4,
            Some(Model::T7) => DeviceType::T7,
            Some(Model::T8) => DeviceType::T8,
            None => DeviceType::ANY,
        };
        LJMLibrary::open_jack(kind, ConnectionType::ANY, identifier.as_deref().unwrap_or("ANY"))
            .map_err(|error| self.failure("open", &error))
    }

    /// Makes sure that the device is the one that was asked for.
    fn identify(&self, handle: i32) -> Result<Model, DeviceError> {
        let info =
            LJMLibrary::get_handle_info(handle).map_err(|error| self.failure("query", &error))?;
        let wrong = |how| Err(DeviceError::Fault(format!("{} {how}", self.name())));
        let found = match info.device_type {
            DeviceType::T4 => Model::T4,
            DeviceType::T7 => Model::T7,
            DeviceType::T8 => Model::T8,
            other => return wrong(format!("is not a T4, T7 or T8 (LJM calls it {other:?})")),
        };
        let serial = info.serial_number.cast_unsigned();
        match (self.options.model, self.options.serial) {
            (Some(model), _) if model != found => {
                wrong(format!("is a {found}, not a {model}; check --model and --address"))
            }
            (_, Some(wanted)) if wanted != serial => wrong(format!(
                "has the serial number {serial}, not {wanted}; check --serial and --address"
            )),
            _ => Ok(found),
        }
    }

    /// LJM's read blocks until its scans have come, which at a low rate takes minutes.
    fn next_read(&mut self) -> Result<Option<Vec<f64>>, LJMError> {
        let handle = self.handle.ok_or(LJMError::StreamNotStarted)?;
        let read = move || LJMLibrary::stream_read(handle);
        if !self.is_slow {
            return read().map(Some);
        }
        let reading = self.reading.take().unwrap_or_else(|| Background::start(read));
        match reading.wait(POLL) {
            Ok(values) => values.map(Some),
            Err(reading) => {
                self.reading = Some(reading);
                Ok(None)
            }
        }
    }

    fn name(&self) -> String {
        match (&self.options.address, self.options.serial) {
            (Some(address), _) => format!("the LabJack at {address}"),
            (None, Some(serial)) => format!("LabJack {serial}"),
            (None, None) => "the LabJack".into(),
        }
    }

    fn failure(&self, action: &str, error: &LJMError) -> DeviceError {
        let message = format!("cannot {action} {}: {}", self.name(), describe(error));
        match error {
            LJMError::LibloadingError(_) => {
                DeviceError::Unsupported(format!("{message}; is $LJM_PATH the LJM library?"))
            }
            _ => DeviceError::Fault(message),
        }
    }
}

impl Device for LabJack {
    fn check(&self, plan: &ScanPlan) -> Result<(), DeviceError> {
        let check = |model: Model| model.check(plan, self.options.range);
        match self.model {
            Some(model) => check(model),
            None if Model::ALL.into_iter().any(|model| check(model).is_ok()) => Ok(()),
            None => check(Model::T7),
        }
    }

    fn start(&mut self, plan: &ScanPlan) -> Result<f64, DeviceError> {
        self.stopping = self.stopping.take().and_then(|stopping| stopping.wait(POLL).err());
        if self.stopping.is_some() {
            return Err(DeviceError::Fault(format!("{} has not stopped yet", self.name())));
        }
        self.load_library()?;
        let handle = self.open()?;
        let model = self.identify(handle).inspect_err(|_| {
            // It is someone else's device, so its stream is not ours to stop.
            let _ = LJMLibrary::close_jack(handle);
        })?;
        self.handle = Some(handle);
        self.model = Some(model);
        self.is_slow = plan.is_slow();
        self.check(plan)?;

        // A device keeps streaming after its host has gone, so it is stopped first. An idle device
        // refuses that, which is no error. If it does not stop, the writes below fail.
        let _ = LJMLibrary::stream_stop(handle);
        for (register, value) in model.registers(plan, self.options.range) {
            match LJMLibrary::write_name(handle, register, value) {
                Ok(()) | Err(LJMError::ErrorCode(LJMErrorCode::LJMWarning(_), _)) => {}
                Err(error) => return Err(self.failure(&format!("set {register} on"), &error)),
            }
        }
        let inputs = plan.channels.iter().map(|channel| format!("AIN{}", channel.0)).collect();
        LJMLibrary::stream_start_addr(handle, plan.scans_per_read as i32, plan.rate_hz, inputs)
            .map_err(|error| self.failure("start", &error))
    }

    fn read(&mut self) -> Result<Option<Vec<f64>>, DeviceError> {
        let mut values = self.next_read().map_err(|error| self.failure("read", &error))?;
        let skipped = values.iter_mut().flatten().filter(|value| **value == SKIPPED);
        for value in skipped {
            *value = f64::NAN;
        }
        Ok(values)
    }

    fn stop(&mut self) {
        let Some(handle) = self.handle.take() else { return };
        let stop = move || {
            // Both fail once the cable is out, and the next start copes with that.
            let _ = LJMLibrary::stream_stop(handle);
            let _ = LJMLibrary::close_jack(handle);
        };
        match self.reading.take() {
            // ljmrs tells the device to stop, and then waits for the read to return.
            Some(_) => self.stopping = Background::start(stop).wait(LONGEST_READ).err(),
            None => stop(),
        }
    }
}

fn describe(error: &LJMError) -> String {
    match error {
        LJMError::ErrorCode(code, padded) => {
            let (code, name) = (i32::from(code), padded.split('\0').next().unwrap_or_default());
            format!("LJM error {code} ({name}){}", advice(code))
        }
        LJMError::StartupError(cause) | LJMError::LibloadingError(cause) => cause.to_string(),
        other => format!("{other:?}"),
    }
}

fn advice(code: i32) -> &'static str {
    match code {
        1227 | 1314 => "; it was not found, so check its power, its cable and --address",
        1230 => "; another program has it open",
        1239 | 1263 | 1264 | 1306 => "; it stopped answering, so check its power and its cable",
        1301 => "; its scans were not collected in time",
        1320 | 2943 => "; it skipped too many scans, so try a lower --rate",
        2605 => "; it is still streaming for another program",
        2607 => "; it cannot stream these --channels",
        2608 | 2942 => "; --rate is too high for these channels and this range",
        _ => "",
    }
}
