//! Strict JSON with spans. kubectl, too, tries JSON first and falls back on YAML, which is where errors are reported.

use compact_str::CompactString;

use crate::{Entry, Node, Repeat, Span, Value, limits, node::Document};

/// Reads `source` if it is exactly one JSON object or array. Its spans start at `base`.
pub(crate) fn read(source: &str, base: u32) -> Option<Document> {
    let mut cursor =
        Cursor { source, base: base as usize, at: 0, items: Vec::new(), entries: Vec::new(), repeats: Vec::new() };
    let node = matches!(cursor.peek()?, b'{' | b'[').then(|| cursor.node(0))??;
    cursor.peek().is_none().then_some((node, cursor.repeats))
}

struct Cursor<'a> {
    source: &'a str,
    base: usize,
    at: usize,
    // The members of all open collections, so that each closed one is allocated once and at its exact size.
    items: Vec<Node>,
    entries: Vec<Entry>,
    repeats: Vec<Repeat>,
}

impl Cursor<'_> {
    fn rest(&self) -> &[u8] {
        self.source.as_bytes().get(self.at..).unwrap_or_default()
    }

    /// Skips white space and shows the next byte.
    fn peek(&mut self) -> Option<u8> {
        self.at += self.rest().iter().take_while(|byte| matches!(byte, b' ' | b'\t' | b'\r' | b'\n')).count();
        self.rest().first().copied()
    }

    fn eat(&mut self, byte: u8) -> bool {
        let found = self.peek() == Some(byte);
        self.at += usize::from(found);
        found
    }

    fn span_from(&self, start: usize) -> Span {
        Span::new(self.base + start, self.base + self.at)
    }

    fn node(&mut self, depth: usize) -> Option<Node> {
        let first = self.peek()?;
        let start = self.at;
        let value = match first {
            b'{' | b'[' if depth >= limits::NESTING => return None,
            b'{' => {
                let outer = self.entries.len();
                self.members(b'}', |cursor| cursor.entry(depth + 1).map(|entry| cursor.entries.push(entry)))?;
                Value::map(self.entries.split_off(outer), &mut self.repeats)
            }
            b'[' => {
                let outer = self.items.len();
                self.members(b']', |cursor| cursor.node(depth + 1).map(|item| cursor.items.push(item)))?;
                Value::List(self.items.split_off(outer))
            }
            b'"' => Value::String(self.string()?),
            _ => self.literal()?,
        };
        Some(Node { value, span: self.span_from(start) })
    }

    /// Reads from an opening bracket to `close`.
    fn members(&mut self, close: u8, mut member: impl FnMut(&mut Self) -> Option<()>) -> Option<()> {
        self.at += 1;
        if self.eat(close) {
            return Some(());
        }
        member(self)?;
        while self.eat(b',') {
            member(self)?;
        }
        self.eat(close).then_some(())
    }

    fn entry(&mut self, depth: usize) -> Option<Entry> {
        let start = (self.peek()? == b'"').then_some(self.at)?;
        let key = self.string()?;
        let key_span = self.span_from(start);
        let node = self.eat(b':').then(|| self.node(depth))??;
        Some(Entry { key, key_span, node })
    }

    fn string(&mut self) -> Option<CompactString> {
        let rest = self.source.get(self.at..)?;
        let stop = 1 + rest.bytes().skip(1).position(|byte| matches!(byte, b'"' | b'\\' | ..b' '))?;
        if rest.as_bytes().get(stop) == Some(&b'"') {
            self.at += stop + 1;
            return rest.get(1..stop).map(CompactString::from);
        }
        let mut escaped = serde_json::Deserializer::from_str(rest).into_iter();
        let text = escaped.next()?.ok()?;
        self.at += escaped.byte_offset();
        Some(text)
    }

    /// A number, `true`, `false` or `null`.
    fn literal(&mut self) -> Option<Value> {
        let length =
            self.rest().iter().take_while(|byte| byte.is_ascii_alphanumeric() || b"+-.".contains(byte)).count();
        let word = self.source.get(self.at..self.at + length)?;
        self.at += length;
        Some(match serde_json::from_str::<Node>(word).ok()?.value {
            // The standard library rounds correctly, as Go does; serde_json may be one place off.
            Value::Float(_) => Value::number(word.parse().ok()?),
            Value::Int(_) if word.contains(['.', 'e', 'E']) => Value::number(word.parse().ok()?),
            value => value,
        })
    }
}
