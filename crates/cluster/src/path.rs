//! Request paths, built so that a name can never be more than a name.

use std::fmt::{self, Write};

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.').remove(b'~');
/// Room for most paths, so that joining their segments needs no further allocation.
const USUAL_LENGTH: usize = 120;

/// A path on the API server, with its query.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Path {
    path: String,
    query: String,
}

impl Path {
    /// A path that is known when the program is written, such as `/version`.
    pub fn fixed(path: &'static str) -> Self {
        Self { path: String::with_capacity(USUAL_LENGTH) + path, query: String::new() }
    }

    /// The root of one version of an API group. The core group is the empty one.
    pub fn api(group: &str, version: &str) -> Self {
        if group.is_empty() { Self::fixed("/api") } else { Self::fixed("/apis").join(group) }.join(version)
    }

    /// Narrows it to a namespace, if one is given.
    pub fn within<'a>(self, namespace: impl Into<Option<&'a str>>) -> Self {
        match namespace.into() {
            Some(namespace) => self.join("namespaces").join(namespace),
            None => self,
        }
    }

    /// Adds one segment, escaped.
    pub fn join(mut self, segment: &str) -> Self {
        let escaped = if matches!(segment, "." | "..") { NON_ALPHANUMERIC } else { ESCAPED };
        self.path.push('/');
        self.path.extend(utf8_percent_encode(segment, escaped));
        self
    }

    /// Adds a query parameter, escaped, unless its value is empty.
    pub fn query(mut self, key: &str, value: impl fmt::Display) -> Self {
        let value = value.to_string();
        if !value.is_empty() {
            self.query = form_urlencoded::Serializer::for_suffix(self.query, 0).append_pair(key, &value).finish();
        }
        self
    }

    /// How Go clients name what was asked for: `pods.metrics.k8s.io`, then the object's name if there is one.
    pub(crate) fn subject(&self) -> Option<String> {
        let decode = |segment| percent_encoding::percent_decode_str(segment).decode_utf8_lossy();
        let segments: Vec<_> = self.path.split('/').skip(1).map(decode).collect();
        let segments: Vec<&str> = segments.iter().map(AsRef::as_ref).collect();
        let (group, rest) = match segments.as_slice() {
            ["api", _, rest @ ..] => (None, rest),
            ["apis", group, _, rest @ ..] => (Some(group), rest),
            _ => return None,
        };
        let (["namespaces", _, resource, rest @ ..] | [resource, rest @ ..]) = rest else { return None };
        let group = group.map(|group| format!(".{group}")).unwrap_or_default();
        let name = rest.first().map(|name| format!(" {name}")).unwrap_or_default();
        Some(format!("{resource}{group}{name}"))
    }
}

impl fmt::Display for Path {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.path)?;
        if !self.query.is_empty() {
            f.write_char('?')?;
        }
        f.write_str(&self.query)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_cannot_leave_its_segment() {
        let path = Path::api("", "v1").within("..").join("pods").join("a/b?c#d %").query("labelSelector", "a=b&c");
        assert_eq!(path.to_string(), "/api/v1/namespaces/%2E%2E/pods/a%2Fb%3Fc%23d%20%25?labelSelector=a%3Db%26c");
    }

    #[test]
    fn the_subject_is_spelt_as_go_clients_spell_it() {
        let pods = |group| Path::api(group, "v1").within("shop").join("pods");
        assert_eq!(pods("").subject().unwrap(), "pods");
        assert_eq!(
            pods("custom.metrics.k8s.io").join("*").join("m").subject().unwrap(),
            "pods.custom.metrics.k8s.io *"
        );
        assert_eq!(Path::fixed("/version").subject(), None);
    }
}
