//! Work done ahead on other cores and collected in order.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex, mpsc};

type Work<T> = Box<dyn FnOnce() -> T + Send>;

/// A result that a pool thread computes while its owner does something else.
///
/// Whoever gets to the work first does it, so joining never waits for a busy pool and is safe
/// from inside one. Dropping a task that has not begun cancels it.
pub(crate) struct Task<T> {
    unclaimed: Arc<Mutex<Option<Work<T>>>>,
    result: mpsc::Receiver<T>,
}

impl<T: Send + 'static> Task<T> {
    pub fn spawn(work: impl FnOnce() -> T + Send + 'static) -> Self {
        let unclaimed = Arc::new(Mutex::new(Some(Box::new(work) as Work<T>)));
        let (sender, result) = mpsc::sync_channel(1);
        let offered = Arc::downgrade(&unclaimed);
        rayon::spawn(move || {
            if let Some(work) = offered.upgrade().and_then(|slot| claim(&slot)) {
                // The owner may have lost interest meanwhile.
                let _ = sender.send(work());
            }
        });
        Self { unclaimed, result }
    }

    pub fn join(self) -> T {
        match claim(&self.unclaimed) {
            Some(work) => work(),
            None => self.result.recv().expect("a panic in the pool ends the process"),
        }
    }
}

fn claim<T>(slot: &Mutex<Option<Work<T>>>) -> Option<Work<T>> {
    slot.lock().ok()?.take()
}

/// Runs `jobs` on the pool, at most `ahead` at a time, and yields their results in order.
pub(crate) fn in_order<T, F>(jobs: impl Iterator<Item = F>, ahead: usize) -> impl Iterator<Item = T>
where
    T: Send + 'static,
    F: FnOnce() -> T + Send + 'static,
{
    let mut jobs = jobs.fuse();
    let mut running = VecDeque::new();
    std::iter::from_fn(move || {
        running.extend(jobs.by_ref().take(ahead - running.len()).map(Task::spawn));
        running.pop_front().map(Task::join)
    })
}

/// How many cores one job spreads over. Capped, because memory grows with it.
pub(crate) fn cores() -> usize {
    rayon::current_num_threads().min(4)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn results_keep_their_order() {
        let squares: Vec<u64> = in_order((0..1000).map(|n| move || n * n), 4).collect();
        assert_eq!(squares, (0..1000).map(|n| n * n).collect::<Vec<_>>());
    }

    #[test]
    fn joining_inside_a_full_pool_finishes() {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(1).build().unwrap();
        assert_eq!(pool.install(|| Task::spawn(|| 7).join()), 7);
    }
}
