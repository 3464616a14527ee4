//! Flow modules: reading them, checking them without running anything, and running them against a [`Host`].
//!
//! Nothing here knows about revisions, journals or agents. `docs/flow-scripts.md` describes the language.

mod check;
mod contain;
mod diagnostic;
mod options;
mod program;
mod run;
mod schema;
mod source;

pub use check::check;
pub use diagnostic::{Diagnostic, Report, Severity};
pub use program::{CallSite, Cli, Meta, NodeId, Program};
pub use run::{Ended, Host, Limits, Request, Stop, run};
pub use schema::{compiles, validate};
pub use source::{MAX_SOURCE_BYTES, Unfit, read_source};

/// The names under which a module may import the API.
const API_MODULES: [&str; 2] = ["wave-flow", "git-foreman"];

/// How deep the JSON that a module hands over may nest. Journal lines wrap it, and serde_json stops at 128.
const MAX_JSON_DEPTH: usize = 100;

/// ECMAScript's globals, which are all that a script has.
const GLOBALS: &str = "globalThis Infinity NaN undefined eval isFinite isNaN parseFloat parseInt decodeURI \
    decodeURIComponent encodeURI encodeURIComponent escape unescape AggregateError Array ArrayBuffer \
    AsyncDisposableStack Atomics BigInt BigInt64Array BigUint64Array Boolean DataView Date DisposableStack Error \
    EvalError FinalizationRegistry Float16Array Float32Array Float64Array Function Int8Array Int16Array Int32Array \
    Iterator JSON Map Math Number Object Promise Proxy RangeError ReferenceError Reflect RegExp Set \
    SharedArrayBuffer String SuppressedError Symbol SyntaxError TypeError Uint8Array Uint8ClampedArray Uint16Array \
    Uint32Array URIError WeakMap WeakRef WeakSet";

fn is_global(name: &str) -> bool {
    GLOBALS.split(' ').any(|global| global == name)
}
