//! Spreading a folder's jobs over threads, within a budget of memory, and showing the progress.

use std::num::NonZeroUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU64, AtomicUsize};
use std::sync::{Mutex, MutexGuard};

use rayon::{ThreadPool, ThreadPoolBuildError, Yield};

use super::job_error::JobError;
use crate::model::Progress;

/// The memory for jobs that run side by side.
const JOB_BYTES: usize = 72 << 20;
/// The units of progress in one folder.
const FOLDER_STEPS: u64 = 1 << 16;

pub struct Jobs<'a> {
    most_threads: Option<NonZeroUsize>,
    progress: Progress<'a>,
    steps_done: AtomicU64,
    steps: AtomicU64,
}

impl<'a> Jobs<'a> {
    pub(super) fn new(most_threads: Option<NonZeroUsize>, progress: Progress<'a>) -> Self {
        Self { most_threads, progress, steps_done: AtomicU64::new(0), steps: AtomicU64::new(0) }
    }

    /// The threads in which to go through so many folders.
    pub fn start(&self, folders: usize) -> Result<ThreadPool, ThreadPoolBuildError> {
        self.steps.store(folders as u64 * FOLDER_STEPS, Relaxed);
        // One more than there are cores, which works while another waits for a sync. But only a
        // few, since the allocator keeps what each thread has freed.
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        let threads = self.most_threads.map_or(cores.min(3) + 1, |most| most.get().min(64));
        rayon::ThreadPoolBuilder::new().num_threads(threads).build()
    }

    /// Says how many folders are done. To be called in the pool.
    pub fn finished_folders(&self, done: usize) {
        self.steps_done.store(done as u64 * FOLDER_STEPS, Relaxed);
        self.advance(0);
        // A task that its owner ran stays queued until a thread is idle, which a lone one never is.
        while rayon::yield_now() == Some(Yield::Executed) {}
    }

    /// Does as many `jobs` at once as threads and memory allow. Only a failing disk stops the rest.
    pub fn each<J: Sync>(
        &self,
        jobs: &[J],
        weight: impl Fn(&J) -> usize,
        work: impl Fn(&J) -> Result<(), JobError> + Sync,
    ) -> Result<(), JobError> {
        let heaviest = jobs.iter().map(weight).max().unwrap_or(0).max(1);
        let at_once = (JOB_BYTES / heaviest).clamp(1, rayon::current_num_threads());
        let next = AtomicUsize::new(0);
        let errors = Mutex::new(Vec::new());
        let take_jobs = || {
            while let Some(job) = jobs.get(next.fetch_add(1, Relaxed)) {
                if let Err(error) = work(job) {
                    if matches!(error, JobError::Io(_)) {
                        next.store(jobs.len(), Relaxed);
                    }
                    locked(&errors).push(error);
                }
                self.advance(FOLDER_STEPS / jobs.len() as u64);
            }
        };
        rayon::scope(|scope| {
            for _ in 0..at_once.min(jobs.len()) {
                scope.spawn(|_| take_jobs());
            }
        });
        let worst = locked(&errors).drain(..).reduce(JobError::worst);
        worst.map_or(Ok(()), Err)
    }

    fn advance(&self, steps: u64) {
        let done = self.steps_done.fetch_add(steps, Relaxed) + steps;
        let all = self.steps.load(Relaxed);
        (self.progress)(done.min(all), all);
    }
}

pub fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().expect("a panic in a job ends the run")
}
