//! Spreads work over the machine's cores.

use rayon::prelude::*;

/// This many source files are read sooner than threads start.
pub const FEW_FILES: usize = 16;

/// The results in the order of the items. Up to a `few` are not worth starting threads for.
pub fn map<T: Sync, R: Send>(items: &[T], few: usize, work: impl Fn(&T) -> R + Sync + Send) -> Vec<R> {
    if items.len() <= few { items.iter().map(work).collect() } else { items.par_iter().map(work).collect() }
}
