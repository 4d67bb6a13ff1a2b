//! Paths with `/`, as git has them. The empty path is the top.

/// A path's folder and its name.
pub fn split(path: &str) -> (&str, &str) {
    // Names are too short for a searcher to pay for its setting up.
    path.bytes().rposition(|byte| byte == b'/').map_or(("", path), |at| (&path[..at], &path[at + 1..]))
}

/// `None` if it leads above the top.
pub fn joined(folder: &str, path: &str) -> Option<String> {
    let mut parts = Vec::new();
    for part in folder.split('/').chain(path.split('/')) {
        match part {
            "" | "." => {}
            ".." => _ = parts.pop()?,
            _ => parts.push(part),
        }
    }
    Some(parts.join("/"))
}

pub fn child(folder: &str, name: &str) -> String {
    if folder.is_empty() { name.into() } else { [folder, "/", name].concat() }
}

/// The rest of `path`, if it is `folder` or lies in it.
pub fn below<'p>(folder: &str, path: &'p str) -> Option<&'p str> {
    let rest = path.strip_prefix(folder)?;
    if folder.is_empty() || rest.is_empty() { Some(rest) } else { rest.strip_prefix('/') }
}

/// `path`, then its folder, and so on up to the top.
pub fn ancestors(path: &str) -> impl Iterator<Item = &str> {
    std::iter::successors(Some(path), |path| (!path.is_empty()).then(|| split(path).0))
}

/// `path` as it is reached from the folder that `way` leads down to.
pub fn relative(way: &[String], path: &str) -> String {
    let parts: Vec<&str> = path.split('/').filter(|part| !part.is_empty()).collect();
    let shared = way.iter().zip(&parts).take_while(|(own, part)| own == *part).count();
    [&vec![".."; way.len() - shared][..], &parts[shared..]].concat().join("/")
}

/// What follows the last dot of a file's name.
pub fn extension(path: &str) -> &str {
    split(path).1.rsplit_once('.').unwrap_or_default().1
}
