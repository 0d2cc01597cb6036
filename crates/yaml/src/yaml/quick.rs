//! A shortcut for the plain YAML that most manifests are, several times faster than the full parser.
//!
//! It knows indented maps and lists, comments, the usual `|` and `>` blocks, and scalars and brackets that fit on a
//! line. On anything else, right or wrong, it gives up and leaves the whole document to the full parser. A test holds
//! the two to the same trees.

use super::strings;
use crate::{Entry, Node, Repeat, Span, Value, limits, node::Document, scalar};

/// YAML allows 1,024 characters between the start of a key and its colon.
const LONGEST_KEY: usize = 1000;

/// For each byte, whether it is sure not to end a plain scalar.
const IS_ORDINARY: [bool; 256] = {
    let (mut table, mut byte) = ([false; 256], 0);
    while byte < table.len() {
        table[byte] = !matches!(byte as u8, b'\r' | b'\n' | b'\t' | b':' | b' ' | b',' | b'[' | b']' | b'{' | b'}');
        byte += 1;
    }
    table
};

/// Reads `source` if it is simple enough. Its spans start at `base`.
pub(super) fn read(source: &str, base: u32) -> Option<Document> {
    let (items, entries) = (Vec::new(), Vec::with_capacity(16));
    let mut cursor = Cursor { source, base: base as usize, at: 0, line: 0, items, entries, repeats: Vec::new() };
    cursor.skip_blank_lines();
    let root = cursor.block(0)?;
    cursor.rest().is_empty().then_some((root, cursor.repeats))
}

struct Cursor<'a> {
    source: &'a str,
    base: usize,
    at: usize,
    /// Where the current line starts.
    line: usize,
    // The members of all open collections, so that each closed one is allocated once and at its exact size.
    items: Vec<Node>,
    entries: Vec<Entry>,
    repeats: Vec<Repeat>,
}

impl<'a> Cursor<'a> {
    fn rest(&self) -> &'a [u8] {
        self.source.as_bytes().get(self.at..).unwrap_or_default()
    }

    /// The cursor's column. At the end of the text there is none, which is less than any.
    fn column(&self) -> Option<usize> {
        (self.at < self.source.len()).then(|| self.at - self.line)
    }

    fn span_from(&self, start: usize) -> Span {
        Span::new(self.base + start, self.base + self.at)
    }

    fn skip_spaces(&mut self) {
        self.at += self.rest().iter().take_while(|&&byte| byte == b' ').count();
    }

    /// Whether the cursor is at `indicator`, with white space after it.
    fn is_at(&self, indicator: u8) -> bool {
        matches!(self.rest(), [first] | [first, b' ' | b'\r' | b'\n', ..] if *first == indicator)
    }

    /// Moves past spaces, comments and line ends.
    fn skip_blank_lines(&mut self) {
        loop {
            let start = self.at;
            self.skip_spaces();
            match self.rest() {
                [b'\r' | b'\n', ..] => (self.at, self.line) = (self.at + 1, self.at + 1),
                rest @ [b'#', ..] if self.at > start || self.at == self.line => {
                    self.at += memchr::memchr2(b'\r', b'\n', rest).unwrap_or(rest.len());
                }
                _ => return,
            }
        }
    }

    /// Moves to the next content, and tells whether that left the line.
    fn advance(&mut self) -> bool {
        let line = self.line;
        self.skip_blank_lines();
        self.line != line || self.rest().is_empty()
    }

    /// A map or list whose members start in the cursor's column. Stops at the content after it.
    fn block(&mut self, depth: usize) -> Option<Node> {
        let column = self.column().filter(|_| depth < limits::NESTING)?;
        let (is_list, mut span) = (self.is_at(b'-'), self.span_from(self.at));
        let outer = (self.items.len(), self.entries.len());
        while self.column() == Some(column) && self.is_at(b'-') == is_list {
            let key = if is_list { None } else { Some(self.key(false)?) };
            self.at += 1;
            let node = self.member(column, is_list, depth + 1)?;
            span.end = node.span.end;
            self.push(key, node);
        }
        (self.column() <= Some(column)).then(|| Node { value: self.close(is_list, outer), span })
    }

    /// What follows a dash or the colon of a key in `column`.
    fn member(&mut self, column: usize, is_item: bool, depth: usize) -> Option<Node> {
        let nothing = Node { value: Value::Null, span: self.span_from(self.at) };
        if self.advance() {
            let is_unindented_list = !is_item && self.column() == Some(column) && self.is_at(b'-');
            return if self.column() > Some(column) || is_unindented_list { self.block(depth) } else { Some(nothing) };
        }
        if is_item && self.is_at(b'-') {
            return self.block(depth);
        }
        let start = self.at;
        if let [b'|' | b'>', ..] = self.rest() {
            let (text, length) = strings::block(self.source.get(start..)?, column)?;
            self.at += self.source.get(start..start + length)?.trim_ascii_end().len();
            let node = Node { value: Value::String(text.into()), span: self.span_from(start) };
            return self.advance().then_some(node);
        }
        let node = self.inline(false, depth)?;
        if is_item && self.is_at(b':') {
            self.at = start;
            return self.block(depth);
        }
        self.advance().then_some(node)
    }

    #[inline(always)]
    fn inline(&mut self, in_flow: bool, depth: usize) -> Option<Node> {
        let start = self.at;
        let value = match self.rest().first()? {
            b'[' => self.flow(b']', depth)?,
            b'{' => self.flow(b'}', depth)?,
            _ => match self.scalar(in_flow)? {
                Value::Float(number) => number.is_finite().then(|| Value::number(number))?,
                value => value,
            },
        };
        Some(Node { value, span: self.span_from(start) })
    }

    /// Reads from an opening bracket to `close`.
    fn flow(&mut self, close: u8, depth: usize) -> Option<Value> {
        let is_list = (depth < limits::NESTING).then_some(close == b']')?;
        let outer = (self.items.len(), self.entries.len());
        self.at += 1;
        self.skip_spaces();
        while *self.rest().first()? != close {
            let key = if is_list { None } else { Some(self.key(true)?) };
            self.at += usize::from(key.is_some());
            self.skip_spaces();
            let node = self.inline(true, depth + 1)?;
            self.push(key, node);
            self.skip_spaces();
            self.at += usize::from(*self.rest().first().filter(|&&next| next == b',' || next == close)? == b',');
            self.skip_spaces();
        }
        self.at += 1;
        Some(self.close(is_list, outer))
    }

    #[inline(always)]
    fn push(&mut self, key: Option<Entry>, node: Node) {
        match key {
            Some(entry) => self.entries.push(Entry { node, ..entry }),
            None => self.items.push(node),
        }
    }

    fn close(&mut self, is_list: bool, (items, entries): (usize, usize)) -> Value {
        match is_list {
            true => Value::List(self.items.split_off(items)),
            false => Value::map(self.entries.split_off(entries), &mut self.repeats),
        }
    }

    /// An entry that has no value yet. Stops at its colon.
    #[inline(always)]
    fn key(&mut self, in_flow: bool) -> Option<Entry> {
        let start = self.at;
        let key = scalar::key(self.scalar(in_flow)?)?;
        let entry = Entry { key, key_span: self.span_from(start), node: Node::default() };
        (self.is_at(b':') && self.at - start <= LONGEST_KEY).then_some(entry)
    }

    #[inline(always)]
    fn scalar(&mut self, in_flow: bool) -> Option<Value> {
        let (start, rest) = (self.at, self.rest());
        match rest {
            [b'"' | b'\'', ..] => {
                let (text, length) = strings::quoted(self.source.get(start..)?)?;
                self.at += length;
                Some(Value::String(text))
            }
            [b'-', b'-', first, ..] | [b'-' | b'.', first, ..] | [first, ..]
                if first.is_ascii_alphanumeric() || matches!(first, b'/' | b'_' | b'$' | b'(' | b'^') =>
            {
                let ends = |(at, byte): (usize, &u8)| match byte {
                    _ if IS_ORDINARY[usize::from(*byte)] => false,
                    b'\r' | b'\n' | b'\t' => true,
                    b':' => rest.get(at + 1).is_none_or(|next| b" \t\r\n,[]{}".contains(next)),
                    b' ' => rest.get(at + 1) == Some(&b'#'),
                    b',' | b'[' | b']' | b'{' | b'}' => in_flow,
                    _ => false,
                };
                let length = rest.iter().enumerate().position(ends).unwrap_or(rest.len());
                let text = self.source.get(start..start + length)?.trim_ascii_end();
                self.at += text.len();
                Some(scalar::plain(text))
            }
            _ => None,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::super::read_in_full;

    const LEADS: &[&str] = &["", "", "", " ", "  ", "  ", "    ", "- ", "- ", "  - ", "-  ", "- - ", "-", "\t"];
    const KEYS: &[&str] = &["", "a: ", "b: ", "c:", "d:", "'e': ", "on:  ", "1.0: ", "f :", "null: ", "<<: ", "g h: "];
    #[rustfmt::skip]
    const WORDS: &[&str] = &[
        "x", "x", "1", "1.0", "no", "-1", "--f", "é", " ", " ", " # c", "#", ":", ": ", ",", ", ", "-", "?", "[", "]", "{",
        "}", "[]", "{}", "[x, 1]", "{k: v}", "{k: ", "'q'", "\"q\"", "'", "\"", "\\", "&x", "*x", "!", "|", "\t", "---",
        "./x", ".5", "(", "^", "''", "'a''b'", "'\\'", "\"\\n\\\"\\\\\"", "\"\\x41\"",
    ];

    #[test]
    fn whatever_the_shortcut_reads_the_full_parser_reads_alike() {
        let mut random = fastrand::Rng::with_seed(1);
        let mut taken = 0;
        for _ in 0..200_000 {
            let mut text = String::new();
            for _ in 0..random.usize(1..6) {
                let words = [WORDS; 4].into_iter().take(random.usize(0..5).min(random.usize(0..5)));
                let parts = [LEADS, KEYS].into_iter().chain(words).chain([&["\n", "\n", "\r\n", "\r", ""][..]]);
                text.extend(parts.map(|choices| choices[random.usize(..choices.len())]));
            }
            taken += compare(&text);
        }
        assert!(taken > 10_000, "only {taken} texts took the shortcut");
    }

    #[test]
    fn the_blocks_that_the_shortcut_reads_the_full_parser_reads_alike() {
        const OPENINGS: &[&str] = &["a: ", "- ", "a:\n  b: ", "a:\n- ", "- b: ", "a:\n  - ", "- - "];
        const HEADERS: &[&str] = &["|", "|", "|-", ">", ">", ">-", "|+", "|2", "| # c"];
        const INDENTS: &[&str] = &["", " ", "  ", "   ", "    ", "    ", "    ", "    ", "      ", "    \t", "\t"];
        const LINES: &[&str] = &["", "", "x", "x", "x y ", "# c", "c: d", "- e", "'", "é"];
        const ENDS: &[&str] = &["\n", "\n", "\n", "\n", "\n", "\r\n", "\r\n", "\r", ""];
        let mut random = fastrand::Rng::with_seed(1);
        let mut taken = 0;
        for _ in 0..60_000 {
            let lines = [[INDENTS, LINES, ENDS]; 4].into_iter().take(random.usize(0..5)).flatten();
            let parts = [OPENINGS, HEADERS, ENDS].into_iter().chain(lines);
            taken += compare(&parts.map(|choices| choices[random.usize(..choices.len())]).collect::<String>());
        }
        assert!(taken > 2_000, "only {taken} texts took the shortcut");
    }

    /// 1 if the text takes the shortcut.
    fn compare(text: &str) -> usize {
        let Some(quick) = super::read(text, 7) else { return 0 };
        // Unlike equality, the debug form shows spans and order.
        assert_eq!(format!("{:?}", read_in_full(text, 7)), format!("Ok({quick:?})"), "{text:?}");
        1
    }
}
