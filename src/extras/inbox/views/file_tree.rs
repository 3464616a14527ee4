//! Paths as a tree, in the order in which a template writes it.

pub enum Node<'a, T> {
    /// Opens a folder. One that holds only another is joined with it, as in `src/shop`.
    Folder(&'a str),
    File(T),
    /// Closes the last open folder.
    End,
}

/// Folders come before files, and each by name.
pub fn nodes<T: Copy>(mut files: Vec<(&str, T)>) -> Vec<Node<'_, T>> {
    files.sort_by_cached_key(|(path, _)| {
        path.split_inclusive('/').map(|part| (!part.ends_with('/'), part.to_lowercase(), part)).collect::<Vec<_>>()
    });
    let mut nodes = Vec::new();
    add(&mut nodes, &files, 0);
    nodes
}

/// Adds files whose paths are the same up to `start`.
fn add<'a, T: Copy>(nodes: &mut Vec<Node<'a, T>>, files: &[(&'a str, T)], start: usize) {
    let folder = |path: &'a str, start: usize| path[start..].find('/').map(|slash| &path[..=start + slash]);
    for group in files.chunk_by(|a, b| folder(a.0, start) == folder(b.0, start)) {
        let (first, last) = (group[0].0, group[group.len() - 1].0);
        let mut end = start;
        while let Some(shared) = folder(first, end).filter(|shared| last.starts_with(shared)) {
            end = shared.len();
        }
        if end == start {
            nodes.extend(group.iter().map(|file| Node::File(file.1)));
        } else {
            nodes.push(Node::Folder(&first[start..end - 1]));
            add(nodes, group, end);
            nodes.push(Node::End);
        }
    }
}
