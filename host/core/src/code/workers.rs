//! The threads that parallel queries run on. They start at the first such query.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{LazyLock, OnceLock};

use rayon_core::{ThreadPool, ThreadPoolBuilder};

use super::{Failure, failure};

/// One thread fewer than there are cores, since the caller works too.
static POOL: LazyLock<Option<ThreadPool>> = LazyLock::new(|| {
    let threads = std::thread::available_parallelism().ok()?.get() - 1;
    let builder = ThreadPoolBuilder::new()
        .num_threads(threads)
        .thread_name(|number| format!("rekindle-work-{number}"))
        .start_handler(|_| {
            failure::host_this_thread();
            #[cfg(feature = "plugins")]
            rekindle_loader::run_retired_destructors();
        });
    let pool = (threads > 0).then(|| builder.build().ok())??;
    #[cfg(feature = "plugins")]
    std::mem::forget(rekindle_loader::on_retire(|| {
        POOL.iter()
            .for_each(|pool| pool.spawn_broadcast(|_| rekindle_loader::run_retired_destructors()));
    }));
    Some(pool)
});

/// Runs each part at most once, and returns when none is running. After a failure no more begin.
pub fn run_parts(
    parts: usize,
    run: &(dyn Fn(usize) -> Result<(), Failure> + Sync),
) -> Result<(), Failure> {
    let (next, failed) = (AtomicUsize::new(0), OnceLock::new());
    let work = || {
        let quiet = failure::set_quiet(true);
        while let part = next.fetch_add(1, Ordering::Relaxed)
            && part < parts
            && failed.get().is_none()
        {
            let _ = run(part).map_err(|failure| failed.set(failure));
        }
        failure::set_quiet(quiet);
    };
    match (parts > 1).then(|| POOL.as_ref()).flatten() {
        Some(pool) => pool.in_place_scope(|scope| {
            (0..pool.current_num_threads().min(parts - 1)).for_each(|_| scope.spawn(|_| work()));
            work();
        }),
        None => work(),
    }
    failed.into_inner().map_or(Ok(()), Err)
}
