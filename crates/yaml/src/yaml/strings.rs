//! The usual kinds of quoted and block scalar, for the shortcut. Each gives up on the rarer kinds.

use std::iter;

use compact_str::CompactString;

/// The quoted string at the start of `source` and how many bytes it takes, if it fits on a line.
pub(super) fn quoted(source: &str) -> Option<(CompactString, usize)> {
    let (quote, mut rest) = (*source.as_bytes().first()?, source.get(1..)?);
    let is_special = |byte| byte == quote || matches!(byte, b'\r' | b'\n') || (byte == b'\\' && quote == b'"');
    let mut text = CompactString::default();
    loop {
        let (plain, special) = rest.split_at_checked(rest.bytes().position(is_special)?)?;
        text.push_str(plain);
        text.push(match special.as_bytes() {
            [b'\'', b'\'', ..] => '\'',
            [b'\\', b'n', ..] => '\n',
            [b'\\', b't', ..] => '\t',
            [b'\\', escaped @ (b'"' | b'\\'), ..] => char::from(*escaped),
            [b'\'' | b'"', ..] => return Some((text, source.len() - special.len() + 1)),
            _ => return None,
        });
        rest = special.get(2..)?;
    }
}

/// The `|` or `>` block at the start of `source` and how many bytes it takes. Its key or dash is in `column`.
pub(super) fn block(source: &str, column: usize) -> Option<(String, usize)> {
    let mut lines = source.split_inclusive('\n').peekable();
    let header = lines.next()?;
    let (is_folded, is_stripped) = match without_end(header)? {
        style @ ("|" | "|-" | ">" | ">-") => (style.starts_with('>'), style.ends_with('-')),
        _ => return None,
    };
    let indent = lines.peek().filter(|first| !first.trim_ascii().is_empty()).map(|first| spaces(first));
    let indent = indent.filter(|indent| *indent > column)?;
    let (mut text, mut length, mut breaks) = (String::new(), header.len(), 0);
    while let Some(line) =
        lines.next_if(|line| spaces(line) >= indent || line.trim_start_matches(' ').starts_with(['\t', '\r', '\n']))
    {
        length += line.len();
        let line = without_end(line)?;
        let content = line.get(spaces(line).min(indent)..)?;
        if content.starts_with('\t') || (is_folded && content.starts_with(' ')) {
            return None;
        }
        if !content.is_empty() {
            match std::mem::take(&mut breaks) {
                1 if is_folded => text.push(' '),
                breaks => text.extend(iter::repeat_n('\n', breaks).skip(is_folded.into())),
            }
            text.push_str(content);
        }
        breaks += 1;
    }
    text.extend((!is_stripped).then_some('\n'));
    Some((text, length))
}

fn spaces(line: &str) -> usize {
    line.bytes().take_while(|&byte| byte == b' ').count()
}

/// A line without its LF or CRLF, unless it has none, or a bare CR.
fn without_end(line: &str) -> Option<&str> {
    let line = line.strip_suffix('\n')?;
    Some(line.strip_suffix('\r').unwrap_or(line)).filter(|line| !line.contains('\r'))
}
