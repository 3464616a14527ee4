//! Reads a module's file, which must be plain text and lie in the repository.

use std::{
    fmt, fs,
    io::Read,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result};

use crate::{repo::resolved, text};

pub const MAX_SOURCE_BYTES: usize = 200_000;

/// The file exists but is not acceptable as a module. It exits as a failed check, unlike other errors.
#[derive(Debug)]
pub struct Unfit {
    pub file: PathBuf,
    pub reason: String,
}

impl fmt::Display for Unfit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:1:1: {}", self.file.display(), self.reason)
    }
}

impl std::error::Error for Unfit {}

pub(super) fn too_large() -> String {
    format!("the source is too large: the limit is {MAX_SOURCE_BYTES} bytes; pass long data as arguments")
}

/// The text of `file`, which is relative to the current directory, in the work tree at `root`.
pub fn read_source(root: &Path, file: &Path) -> Result<String> {
    let unfit = |reason: &str| Err(Unfit { file: file.to_owned(), reason: reason.to_owned() }.into());
    let cannot_read = || format!("cannot read {}", file.display());
    let (root, full) = (resolved(root), std::path::absolute(file).with_context(cannot_read)?);
    let metadata = fs::symlink_metadata(&full).with_context(cannot_read)?;

    if let Some(link) = full.ancestors().find(|path| path.is_symlink() && !leads_to(path, &root)) {
        let name = link.file_name().unwrap_or_default().display();
        return unfit(&format!("{name} is a symlink; name the module by its real path in the repository"));
    }
    let in_git_dir = |path: &Path| path.iter().any(|part| part.eq_ignore_ascii_case(".git"));
    if resolved(&full).strip_prefix(&root).ok().is_none_or(in_git_dir) {
        return unfit("the file is outside the repository's work tree; move it inside the repository");
    }
    if !metadata.is_file() {
        return unfit("this is not a regular file; name a .ts file");
    }
    if !full.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("ts")) {
        return unfit("a module is TypeScript, and its name must end in .ts");
    }

    let mut bytes = Vec::new();
    fs::File::open(&full)
        .and_then(|opened| opened.take(MAX_SOURCE_BYTES as u64 + 1).read_to_end(&mut bytes))
        .with_context(cannot_read)?;
    if bytes.len() > MAX_SOURCE_BYTES {
        return unfit(&too_large());
    }
    if str::from_utf8(&bytes).is_err() || bytes.contains(&0) {
        return unfit("the file is not UTF-8 text; save it as UTF-8");
    }
    Ok(text::decode(&bytes).into_owned())
}

/// Whether `link` is only part of the way to the repository, as `/tmp` is on macOS.
fn leads_to(link: &Path, root: &Path) -> bool {
    root.starts_with(resolved(link)) && !link.parent().is_some_and(|dir| resolved(dir).starts_with(root))
}
