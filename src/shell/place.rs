//! Turns paths into places, by their text alone. Symbolic links are not followed.

use super::{Context, Place};
use crate::words::entries;

const TEMP_DIRS: &str = "/tmp /var/tmp /private/tmp /private/var/tmp /dev/shm C:/Temp C:/tmp C:/Windows/Temp";

impl Context<'_> {
    /// The place of a bare path, read from `cwd`. Drive paths such as `C:\src` may use either slash.
    pub fn place(&self, path: &str) -> Place {
        resolve(Some(self.cwd), path).map_or(Place::Unknown, |path| self.classify(&path))
    }

    /// The place of a path that `resolve` gave.
    pub(super) fn classify(&self, path: &str) -> Place {
        let root = self.canonical(self.root);
        let path = self.canonical(path);
        if let Some(inner) = below(&path, &root) {
            return Place::Repo(inner.to_owned());
        }
        let home = self.home.filter(|home| home.len() > 1).map(|home| self.canonical(home));
        let in_home = home.as_deref().and_then(|home| below(&path, home));
        let home_is_temp = home.as_deref().is_some_and(|home| below_temp(home).is_some_and(|rest| !rest.is_empty()));
        // A directory that holds the work tree or the home directory is not disposable, wherever it lies.
        let holds_own_files = below(&root, &path).is_some() || (home_is_temp && in_home.is_some());
        match (below_temp(&path), in_home) {
            (Some(inner), _) if !holds_own_files => Place::Temp(inner.to_owned()),
            (_, Some(inner)) => Place::Outside(joined("~", inner)),
            _ => Place::Outside(path),
        }
    }

    /// An absolute path for `place`. A temporary one is taken to lie in the same temporary directory as the work tree.
    pub fn absolute(&self, place: &Place) -> Option<String> {
        match place {
            Place::Repo(inner) => Some(joined(self.root, inner)),
            Place::Temp(inner) => {
                let root = self.canonical(self.root);
                let temp = below_temp(&root).and_then(|rest| self.root.strip_suffix(rest));
                Some(joined(temp.unwrap_or("/tmp"), inner))
            }
            Place::Outside(path) => Some(self.canonical(path)),
            Place::Unknown => None,
        }
    }

    /// One spelling for each directory: no `~`, no Git Bash `/c/`, and none of macOS's `/private`.
    fn canonical(&self, path: &str) -> String {
        if let (Some(inner), Some(home)) = (below(path, "~"), self.home) {
            return normalise(&joined(home, inner));
        }
        match path.as_bytes() {
            [b'/', drive] | [b'/', drive, b'/', ..] if has_drive(self.root) && drive.is_ascii_alphabetic() => {
                normalise(&format!("{}:/{}", *drive as char, &path[2..]))
            }
            _ if below(path, "/private/tmp").or(below(path, "/private/var")).is_some() => normalise(&path[8..]),
            _ => normalise(path),
        }
    }
}

impl Place {
    pub fn path(&self) -> Option<&str> {
        let (Place::Repo(path) | Place::Temp(path) | Place::Outside(path)) = self else { return None };
        Some(path)
    }

    /// Whether `other` is this place, or lies in it.
    pub fn holds(&self, other: &Place) -> bool {
        std::mem::discriminant(self) == std::mem::discriminant(other)
            && self.path().zip(other.path()).is_some_and(|(dir, path)| below(path, dir).is_some())
    }

    /// The place of `path`, read from this directory. With no work tree to compare with, a path that climbs out of
    /// the work tree or a temporary directory is `Unknown`, and an absolute path is never `Repo`.
    pub fn join(&self, path: &str) -> Place {
        if is_absolute(path) {
            return Place::elsewhere(&normalise(path));
        }
        let inside = |base: &str| {
            let path = normalise(&joined(base, path));
            below(&path, "..").is_none().then_some(path)
        };
        match self {
            Place::Repo(base) => inside(base).map_or(Place::Unknown, Place::Repo),
            Place::Temp(base) => inside(base).map_or(Place::Unknown, Place::Temp),
            Place::Outside(base) => Place::elsewhere(&normalise(&joined(base, path))),
            Place::Unknown => Place::Unknown,
        }
    }

    /// The place of a normalised absolute path on a machine that does not have the work tree.
    pub(super) fn elsewhere(path: &str) -> Place {
        below_temp(path).map_or_else(|| Place::Outside(path.to_owned()), |inner| Place::Temp(inner.to_owned()))
    }
}

/// The normalised absolute form of `path`, if it is absolute or `dir` is known.
pub(super) fn resolve(dir: Option<&str>, path: &str) -> Option<String> {
    if is_absolute(path) { Some(normalise(path)) } else { Some(normalise(&joined(dir?, path))) }
}

/// The rest of `path`, if it is `dir` or lies in it. Every path lies in the empty one.
pub(crate) fn below<'a>(path: &'a str, dir: &str) -> Option<&'a str> {
    let (head, rest) = path.split_at_checked(dir.len())?;
    let same = if has_drive(dir) { head.eq_ignore_ascii_case(dir) } else { head == dir };
    let needs_slash = !(rest.is_empty() || dir.is_empty() || dir.ends_with('/'));
    let rest = rest.strip_prefix('/').or((!needs_slash).then_some(rest))?;
    same.then_some(rest)
}

pub(super) fn joined(dir: &str, path: &str) -> String {
    let slash = if dir.is_empty() || path.is_empty() || dir.ends_with('/') { "" } else { "/" };
    [dir, slash, path].concat()
}

fn below_temp(path: &str) -> Option<&str> {
    let after = |names: usize| path.splitn(names + 1, '/').nth(names).unwrap_or("");
    let name = |index: usize| path.split('/').nth(index).unwrap_or("");
    if path.starts_with("/var/folders/") && name(5) == "T" {
        return Some(after(6));
    }
    let profile = if name(0) == "~" { 1 } else { 3 };
    if (profile == 1 || has_drive(path))
        && ["AppData", "Local", "Temp"].iter().zip(profile..).all(|(part, at)| name(at).eq_ignore_ascii_case(part))
    {
        return Some(after(profile + 3));
    }
    entries(TEMP_DIRS).find_map(|dir| below(path, dir))
}

pub(super) fn has_drive(path: &str) -> bool {
    matches!(path.as_bytes(), [drive, b':'] | [drive, b':', b'/' | b'\\', ..] if drive.is_ascii_alphabetic())
}

fn is_absolute(path: &str) -> bool {
    path.starts_with(['/', '~']) || has_drive(path)
}

fn normalise(path: &str) -> String {
    let drive = has_drive(path);
    let (prefix, rest) = match path.strip_prefix('/') {
        _ if drive => (format!("{}/", path[..2].to_ascii_uppercase()), &path[2..]),
        Some(rest) => ("/".to_owned(), rest),
        None => (String::new(), path),
    };
    let mut names: Vec<&str> = Vec::new();
    for name in rest.split(|c| c == '/' || (drive && c == '\\')) {
        match (name, names.last()) {
            ("" | ".", _) => {}
            ("..", Some(&last)) if last != ".." && last != "~" => drop(names.pop()),
            ("..", None) if !prefix.is_empty() => {}
            _ => names.push(name),
        }
    }
    prefix + &names.join("/")
}
