//! Keeping the latest answers of a server, within a limit of memory.

use std::collections::VecDeque;
use std::sync::{Mutex, MutexGuard, PoisonError};

pub(super) struct Cache<K, V> {
    /// The least recently used first, each with its size.
    entries: Mutex<VecDeque<(K, V, usize)>>,
    max_bytes: usize,
}

impl<K: PartialEq, V: Clone> Cache<K, V> {
    pub fn new(max_bytes: usize) -> Self {
        Self { entries: Mutex::default(), max_bytes }
    }

    /// `fetch` gives the value and its size. It runs without the lock, so others need not wait.
    pub fn get_or_fetch<E>(
        &self,
        key: K,
        fetch: impl FnOnce() -> Result<(V, usize), E>,
    ) -> Result<V, E> {
        let (value, bytes) = self.find(&key).map_or_else(fetch, Ok)?;
        let mut entries = self.entries();
        let mut held: usize = entries.iter().map(|(_, _, bytes)| bytes).sum();
        while held + bytes > self.max_bytes
            && let Some((_, _, freed)) = entries.pop_front()
        {
            held -= freed;
        }
        entries.retain(|(known, ..)| *known != key);
        entries.push_back((key, value.clone(), bytes));
        Ok(value)
    }

    pub fn forget(&self, key: &K) {
        self.entries().retain(|(known, ..)| known != key);
    }

    fn find(&self, key: &K) -> Option<(V, usize)> {
        let entries = self.entries();
        let (_, value, bytes) = entries.iter().rfind(|(known, ..)| known == key)?;
        Some((value.clone(), *bytes))
    }

    fn entries(&self) -> MutexGuard<'_, VecDeque<(K, V, usize)>> {
        self.entries.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
