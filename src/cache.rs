//! Files that only save work. One that is missing, damaged or unwritable changes no answer.

use std::{
    fs::{self, File},
    io::{Read, Write},
    path::Path,
};

use serde::{Serialize, de::DeserializeOwned};

pub fn read<T: DeserializeOwned>(path: &Path) -> Option<T> {
    serde_json::from_str(str::from_utf8(&load(path)?).ok()?).ok()
}

pub fn write(path: &Path, value: &impl Serialize) {
    store(path, serde_json::to_vec(value).expect("caches are plain data"));
}

/// For a cache with an entry per session, where parsing JSON would be most of a command's time. It holds no names of
/// fields, so none may be skipped or flattened.
pub fn read_compact<T: DeserializeOwned>(path: &Path) -> Option<T> {
    postcard::take_from_bytes(&load(path)?).ok().filter(|(_, rest)| rest.is_empty()).map(|(value, _)| value)
}

pub fn write_compact<T: Serialize + DeserializeOwned>(path: &Path, value: &T) {
    let bytes = postcard::to_allocvec(value).expect("caches are plain data");
    debug_assert!(postcard::take_from_bytes::<T>(&bytes).is_ok_and(|(_, rest)| rest.is_empty()), "a field was skipped");
    store(path, bytes);
}

/// Another version of the program may lay the same cache out otherwise, so it gets another sum.
fn checksum(bytes: &[u8]) -> [u8; 4] {
    let mut sum = crc32fast::Hasher::new();
    sum.update(concat!(env!("CARGO_PKG_VERSION"), env!("FOREMAN_RULES_DIGEST")).as_bytes());
    sum.update(bytes);
    sum.finalize().to_be_bytes()
}

fn load(path: &Path) -> Option<Vec<u8>> {
    let (mut file, mut bytes) = (File::open(path).ok()?, Vec::new());
    file.lock_shared().and_then(|()| file.read_to_end(&mut bytes)).ok()?;
    let sum = bytes.split_off(bytes.len().checked_sub(4)?);
    (sum == checksum(&bytes)).then_some(bytes)
}

/// Overwrites the file, as replacing or emptying one makes ext4 go to the disk. The sum shows a write that broke off.
fn store(path: &Path, mut bytes: Vec<u8>) {
    bytes.extend(checksum(&bytes));
    // Only the last folder is made: the private one above it needs its own permissions.
    path.parent().map(fs::create_dir);
    let write = |mut file: File| {
        file.lock()?;
        file.write_all(&bytes)?;
        file.set_len(bytes.len() as u64)
    };
    File::options().write(true).create(true).truncate(false).open(path).and_then(write).ok();
}

/// Replaces a file in one step, so that no reader and no crash sees half of it.
pub fn replace(path: &Path, bytes: &[u8]) -> std::io::Result<()> {
    let mut file = tempfile::NamedTempFile::new_in(path.parent().unwrap_or(Path::new(".")))?;
    file.write_all(bytes)?;
    file.persist(path)?;
    Ok(())
}
