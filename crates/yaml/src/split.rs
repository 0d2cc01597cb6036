//! Cutting a text into documents. Like kubectl, this looks at lines and not at YAML, so a broken document cannot
//! swallow the next.

use std::{iter, sync::LazyLock};

use memchr::memmem::Finder;
use serde::de::IgnoredAny;

use crate::lines::{first_line, line_starts, skip_comments};
use crate::{Span, limits};

/// The spans of the documents that hold more than comments, in order. Each value in a stream of JSON is a document.
pub fn split(text: &str) -> Vec<Span> {
    documents(text).collect()
}

pub(crate) fn documents(text: &str) -> impl Iterator<Item = Span> {
    // An oversized text stays in one piece, for the reader to refuse.
    let oversized = text.len() > limits::INPUT_BYTES;
    let whole = oversized.then(|| Span::new(0, text.len()));
    let text = if oversized { "" } else { text };
    whole.into_iter().chain(sections(text).flat_map(|section| json_values(text, section)))
}

/// A line that ends the document before it.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Marker {
    /// `---`, perhaps with a comment.
    Separator,
    /// `---` with something else after it, which kubectl rejects.
    CrowdedSeparator,
    /// `...`, after which kubectl reads nothing until the next separator.
    End,
}

/// The marker on the first line of `text`.
pub(crate) fn marker(text: &str) -> Option<Marker> {
    if let Some(rest) = text.strip_prefix("---") {
        let rest = first_line(rest).trim();
        Some(if rest.is_empty() || rest.starts_with('#') { Marker::Separator } else { Marker::CrowdedSeparator })
    } else {
        text.strip_prefix("...")?.bytes().next().is_none_or(|next| next.is_ascii_whitespace()).then_some(Marker::End)
    }
}

/// What lies between markers. A marker that makes its section unreadable stays in it.
fn sections(text: &str) -> impl Iterator<Item = Span> {
    let cuts = marked_lines(text).filter(|&start| text.get(start..).and_then(marker).is_some());
    let mut start = 0;
    cuts.chain([text.len()]).filter_map(move |end| {
        let section = without_bom(text.get(std::mem::replace(&mut start, end)..end)?);
        let (kept, content) = match marker(section) {
            Some(Marker::Separator) => {
                let body = without_bom(section.get(line_starts(section).nth(1)?..)?);
                (body, body)
            }
            Some(Marker::End) => (section, section.strip_prefix("...")?),
            Some(Marker::CrowdedSeparator) | None => (section, section),
        };
        (!skip_comments(content).is_empty()).then(|| Span::new(end - kept.len(), end))
    })
}

/// Where lines after the first start with `---` or `...`. To search for those is quicker than to visit every line.
fn marked_lines(text: &str) -> impl Iterator<Item = usize> {
    static MARKS: LazyLock<[Finder<'_>; 2]> = LazyLock::new(|| ["---", "..."].map(Finder::new));
    let bytes = text.as_bytes();
    let [mut dashes, mut dots] = MARKS.each_ref().map(|mark| mark.find_iter(bytes).peekable());
    iter::from_fn(move || dots.next_if(|dot| dashes.peek().is_none_or(|dash| dot < dash)).or_else(|| dashes.next()))
        .filter(|at| matches!(bytes.get(at.wrapping_sub(1)), Some(b'\n' | b'\r')))
}

/// Files that were joined together bring their byte order marks along.
fn without_bom(text: &str) -> &str {
    text.trim_start_matches('\u{feff}')
}

/// Cuts a section between its JSON objects, if it has several.
fn json_values(text: &str, section: Span) -> impl Iterator<Item = Span> {
    let mut rest = section;
    iter::from_fn(move || {
        let source = Some(rest.slice(text)).filter(|source| !source.is_empty())?;
        let start = rest.start;
        rest.start += second_object(source).unwrap_or(source.len()) as u32;
        Some(Span { start, end: rest.start })
    })
}

/// Where a second JSON object starts, in a text that starts with one.
fn second_object(text: &str) -> Option<usize> {
    if !starts_object(text) {
        return None;
    }
    let mut values = serde_json::Deserializer::from_str(text).into_iter::<IgnoredAny>();
    if values.next()?.is_ok() {
        let rest = text.get(values.byte_offset()..)?.trim_ascii_start();
        return starts_object(rest).then(|| text.len() - rest.len());
    }
    // After a broken object, go on at an unindented one that cannot be a part of it.
    line_starts(text).skip(1).find(|&start| {
        text.split_at_checked(start).is_some_and(|(before, after)| {
            after.starts_with('{')
                && starts_object(after)
                && before.trim_ascii_end().ends_with(|last| !matches!(last, '[' | ',' | ':'))
        })
    })
}

fn starts_object(text: &str) -> bool {
    text.trim_ascii_start().strip_prefix('{').is_some_and(|rest| rest.trim_ascii_start().starts_with(['"', '}']))
}
