//! What needs no GitHub. The rest runs against a loopback one, in `tests/e2e`.

#[cfg(feature = "github")]
mod comment;
mod scan;
#[cfg(feature = "github")]
mod setup;
