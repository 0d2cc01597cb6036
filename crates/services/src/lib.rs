//! The long-running services of loadline.

pub mod control;
pub mod http;
pub mod index;
pub mod metrics_api;
pub mod monitor;
pub mod observe;
mod records;
pub mod traffic;

/// Locks a mutex. Its data stays usable even if a task has panicked while holding it.
fn lock<T>(mutex: &std::sync::Mutex<T>) -> std::sync::MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(std::sync::PoisonError::into_inner)
}
