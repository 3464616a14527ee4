//! Takes the digest of the rules' source. On Linux it also builds the unwinder in, so that no hook waits for a library
//! to be loaded for it.

use std::{env, fs, io, path::Path};

/// The modules of `src/` that decide how a journal is judged.
const RULE_MODULES: [&str; 14] = [
    "agents",
    "judge",
    "layout",
    "lines",
    "model",
    "passages",
    "paths",
    "review",
    "runners",
    "secrets",
    "sensitive_paths",
    "shell",
    "text",
    "words",
];

fn main() -> io::Result<()> {
    let mut digest = 0xcbf2_9ce4_8422_2325;
    for module in RULE_MODULES.map(|name| Path::new("src").join(name)) {
        let module = if module.is_dir() { module } else { module.with_extension("rs") };
        println!("cargo::rerun-if-changed={}", module.display());
        digest = add_source(digest, &module)?;
    }
    println!("cargo::rustc-env=FOREMAN_RULES_DIGEST={digest:016x}");
    println!("cargo::rerun-if-changed=build.rs");
    let is = |variable: &str, value: &str| env::var(variable).is_ok_and(|found| found == value);
    let is_static = env::var("CARGO_CFG_TARGET_FEATURE").is_ok_and(|features| features.contains("crt-static"));
    if is("CARGO_CFG_TARGET_OS", "linux") && is("CARGO_CFG_TARGET_ENV", "gnu") && !is_static {
        println!("cargo::rustc-link-lib=static:-bundle=gcc_eh");
    }
    Ok(())
}

/// Adds the Rust source at or below `path` to an FNV-1a digest. Carriage returns are left out, and files go in the
/// order of their names, so that every checkout gives the same.
fn add_source(digest: u64, path: &Path) -> io::Result<u64> {
    if path.is_dir() {
        let mut entries = fs::read_dir(path)?.map(|entry| Ok(entry?.path())).collect::<io::Result<Vec<_>>>()?;
        entries.retain(|entry| entry.is_dir() || (entry.is_file() && entry.extension() == Some("rs".as_ref())));
        entries.sort();
        return entries.iter().try_fold(digest, |digest, entry| add_source(digest, entry));
    }
    let bytes = fs::read(path)?.into_iter().filter(|&byte| byte != b'\r');
    Ok(bytes.fold(digest, |digest, byte| (digest ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3)))
}
