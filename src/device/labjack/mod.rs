//! A LabJack, through its maker's LJM library.

mod background;
mod claim;
mod ljm;
mod registers;

use std::path::PathBuf;

use background::BackgroundCall;
use claim::Claim;
use ljm::{Handle, Ljm, LjmError, RunningStream};

use super::{Device, DeviceError, LONGEST_READ, Model, POLL, ScanPlan};

/// Where LJM's installer puts it.
const USUAL_LIBRARY: &str = "/usr/local/lib/libLabJackM.so";
/// What LJM puts in place of the scans that the device had no room for.
const SKIPPED: f64 = -9999.0;

/// Which LabJack to use. With nothing set, the first that LJM finds.
#[derive(Debug, Clone, Default)]
pub struct LabJackOptions {
    /// The LJM library, if it is not where its installer puts it.
    pub library: Option<PathBuf>,
    pub address: Option<String>,
    pub serial: Option<u32>,
    pub model: Option<Model>,
}

#[derive(Default)]
pub struct LabJack {
    options: LabJackOptions,
    /// The model that was asked for, else the one that answered last.
    model: Option<Model>,
    ljm: Option<&'static Ljm>,
    /// Kept between runs, so that no other avdaq gets in while this one starts again.
    claim: Option<Claim>,
    handle: Option<Handle>,
    stream: Option<RunningStream>,
    /// That of the last start.
    plan: Option<ScanPlan>,
    /// The slow read that has not come yet.
    reading: Option<BackgroundCall<Result<Vec<f64>, LjmError>>>,
    /// A stop that such a read has held up.
    stopping: Option<BackgroundCall<()>>,
}

impl LabJack {
    pub fn new(options: LabJackOptions) -> Self {
        Self { model: options.model, options, ..Self::default() }
    }

    fn library(&mut self) -> Result<&'static Ljm, DeviceError> {
        if let Some(ljm) = self.ljm {
            return Ok(ljm);
        }
        let path = self.options.library.as_deref().unwrap_or(USUAL_LIBRARY.as_ref());
        let ljm = Ljm::load(path).map_err(|cause| {
            DeviceError::Unsupported(format!(
                "cannot load the LJM library from {}: {cause}; install LJM from labjack.com, name \
                 its libLabJackM.so in $LJM_PATH, or try --device sim",
                path.display()
            ))
        })?;
        Ok(*self.ljm.insert(ljm))
    }

    fn open(&self, ljm: &Ljm) -> Result<Handle, DeviceError> {
        let LabJackOptions { address, serial, model, .. } = &self.options;
        let identifier = address.clone().or(serial.map(|serial| serial.to_string()));
        // Asked for by model too, the wrong device at an address would only be "not found".
        let model = model.filter(|_| identifier.is_none()).map(|model| model.to_string());
        ljm.open(model.as_deref().unwrap_or("ANY"), identifier.as_deref().unwrap_or("ANY"))
            .map_err(|error| self.failure("open", &error))
    }

    /// Makes sure that the device is the one that was asked for, and that it is ours alone.
    fn identify(&mut self, ljm: &Ljm, handle: Handle) -> Result<Model, DeviceError> {
        let (number, serial) = ljm.identify(handle).map_err(|e| self.failure("query", &e))?;
        let wrong = |how| Err(DeviceError::Fault(format!("{} {how}", self.name())));
        let Ok(found) = format!("T{number}").parse::<Model>() else {
            return wrong(format!("is not a T4, T7 or T8 (LJM gives its type as {number})"));
        };
        match (self.options.model, self.options.serial) {
            (Some(model), _) if model != found => {
                wrong(format!("is a {found}, not a {model}; check --model and --address"))
            }
            (_, Some(wanted)) if wanted != serial => wrong(format!(
                "has the serial number {serial}, not {wanted}; check --serial and --address"
            )),
            _ => self.claim(serial).map(|()| found),
        }
    }

    fn claim(&mut self, serial: u32) -> Result<(), DeviceError> {
        if self.claim.as_ref().is_some_and(|claim| claim.serial == serial) {
            return Ok(());
        }
        let failed = |cause| DeviceError::Fault(format!("cannot claim LabJack {serial}: {cause}"));
        self.claim = Some(Claim::take(serial).map_err(failed)?.ok_or(DeviceError::InUse(serial))?);
        Ok(())
    }

    /// LJM's read blocks until its scans have come, which at a low rate takes minutes.
    fn next_read(
        &mut self,
        ljm: &'static Ljm,
        stream: RunningStream,
    ) -> Result<Option<Vec<f64>>, LjmError> {
        let read = move || ljm.read(stream);
        if !self.plan.as_ref().is_some_and(ScanPlan::is_slow) {
            return read().map(Some);
        }
        let reading = self.reading.take().unwrap_or_else(|| BackgroundCall::start(read));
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

    fn failure(&self, action: &str, error: &LjmError) -> DeviceError {
        let message = format!("cannot {action} {}: {error}", self.name());
        let refused = |advice: &str| DeviceError::Refused(format!("{message}; {advice}"));
        let advice = match (error.code, self.model.zip(self.plan.as_ref())) {
            (2608 | 2942, Some((model, plan))) => return refused(&model.ways_to_keep_up(plan)),
            (2607, _) => return refused("it cannot stream these --channels"),
            (1227 | 1314, _) => "; it was not found, so check its power, its cable and --address",
            (1230, _) => "; another program has it open",
            (1239 | 1263 | 1264 | 1306, _) => {
                "; it stopped answering, so check its power and its cable"
            }
            (1301, _) => "; its scans were not collected in time",
            (1320 | 2943, _) => "; it skipped too many scans, so try a lower --rate",
            (2605, _) => "; it is still streaming for another program",
            // The device's own codes. LJM's are lower.
            (2000.., _) if self.stream.is_none() => {
                return refused("it does not take that setting");
            }
            _ => "",
        };
        DeviceError::Fault(format!("{message}{advice}"))
    }
}

impl Device for LabJack {
    fn check(&self, plan: &ScanPlan) -> Result<(), DeviceError> {
        self.model.unwrap_or_else(|| Model::likeliest_for(plan)).check(plan)
    }

    fn start(&mut self, plan: &ScanPlan) -> Result<f64, DeviceError> {
        self.stopping = self.stopping.take().and_then(|stopping| stopping.wait(POLL).err());
        if self.stopping.is_some() {
            return Err(DeviceError::Fault(format!("{} has not stopped yet", self.name())));
        }
        let ljm = self.library()?;
        let handle = self.open(ljm)?;
        // If it is someone else's device, its stream is not ours to stop.
        let model = self.identify(ljm, handle).inspect_err(|_| ljm.close(handle))?;
        self.handle = Some(handle);
        self.model = Some(model);
        model.check(plan)?;
        if self.plan.replace(plan.clone()).as_ref() != Some(plan) {
            model.warn_of_doubts(plan);
        }

        // A device keeps streaming after its host has gone. If it does not stop, the writes fail.
        ljm.stop(handle);
        for (register, value) in registers::registers(model, plan) {
            let written = ljm.write(handle, &register, value);
            written.map_err(|error| self.failure(&format!("set {register} on"), &error))?;
        }
        let addresses: Vec<_> = plan.channels().map(registers::address).collect();
        let started = ljm.start(handle, &addresses, plan.scans_per_read, plan.rate_hz);
        let stream = started.map_err(|error| self.failure("start", &error))?;
        Ok(self.stream.insert(stream).rate_hz)
    }

    fn read(&mut self) -> Result<Option<Vec<f64>>, DeviceError> {
        let stopped = || DeviceError::Fault("the LabJack has not been started".into());
        let (ljm, stream) = self.ljm.zip(self.stream).ok_or_else(stopped)?;
        let mut values =
            self.next_read(ljm, stream).map_err(|error| self.failure("read", &error))?;
        let skipped = values.iter_mut().flatten().filter(|value| **value == SKIPPED);
        for value in skipped {
            *value = f64::NAN;
        }
        Ok(values)
    }

    fn stop(&mut self) {
        self.stream = None;
        let Some((ljm, handle)) = self.ljm.zip(self.handle.take()) else { return };
        let Some(reading) = self.reading.take() else {
            ljm.stop(handle);
            return ljm.close(handle);
        };
        let stop = move || {
            ljm.stop(handle);
            // The handle is in use until the read returns.
            drop(reading.wait(std::time::Duration::MAX));
            ljm.close(handle);
        };
        self.stopping = BackgroundCall::start(stop).wait(LONGEST_READ).err();
    }
}
