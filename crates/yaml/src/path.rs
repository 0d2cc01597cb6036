//! Paths such as `spec.metrics[0].resource` and `metadata.labels["app.kubernetes.io/name"]`.

use std::{borrow::Cow, iter};

/// One step down a tree.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Step<'a> {
    Key(Cow<'a, str>),
    Index(usize),
}

/// The steps of a path, unless it is malformed. The empty path has none.
pub(crate) fn steps(path: &str) -> Option<Vec<Step<'_>>> {
    each_step(path).collect()
}

/// The same one at a time, ending in `None` where the path is malformed.
pub(crate) fn each_step(path: &str) -> impl Iterator<Item = Option<Step<'_>>> {
    let mut rest = path;
    iter::from_fn(move || {
        let next = match rest.as_bytes().first()? {
            b'[' => rest.get(1..).and_then(bracketed),
            b'.' if rest.len() == path.len() => None,
            _ if rest.len() == path.len() => named(rest),
            _ => rest.strip_prefix('.').and_then(named),
        };
        rest = next.as_ref().map_or("", |(_, after)| after);
        Some(next.map(|(step, _)| step))
    })
}

#[inline]
fn named(text: &str) -> Option<(Step<'_>, &str)> {
    let length = text.bytes().position(|byte| matches!(byte, b'.' | b'[')).unwrap_or(text.len());
    text.split_at_checked(length).map(|(key, after)| (Step::Key(key.into()), after))
}

fn bracketed(inside: &str) -> Option<(Step<'_>, &str)> {
    if inside.starts_with('"') {
        let mut strings = serde_json::Deserializer::from_str(inside).into_iter::<String>();
        let key = strings.next()?.ok()?;
        Some((Step::Key(key.into()), inside.get(strings.byte_offset()..)?.strip_prefix(']')?))
    } else {
        let (index, after) = inside.split_once(']')?;
        Some((Step::Index(index.parse().ok()?), after))
    }
}
