//! The parser's events to nodes with exact spans.

use std::collections::HashSet;

use granit_parser::{Event, Parser, ScalarStyle, ScanError, StrInput, StructureStyle, Tag};

use super::anchors::Anchors;
use super::mend;
use crate::error::Fault;
use crate::lines::{next_indicator, skip_comments};
use crate::{Entry, ErrorKind, Node, Repeat, Span, Value, limits, node::Document, scalar};

const STANDARD_TAGS: &str = "tag:yaml.org,2002:";

pub(super) enum Stop {
    Scan(Box<ScanError>),
    /// The colon at this offset, as in `[a:, b]`, is part of the word to kubectl.
    ColonInWord(usize),
    Fault(Fault),
}

fn invalid(message: &str, span: Span) -> Stop {
    Stop::Fault(Fault::syntax(message, span.start))
}

fn stop_at(span: Span) -> impl Fn(ErrorKind) -> Stop {
    move |kind| Stop::Fault(Fault { kind, offset: span.start })
}

pub(super) struct Builder<'a> {
    parser: Parser<'a, StrInput<'a>>,
    source: &'a str,
    is_mended: bool,
    base: u32,
    /// The end of the last scalar, bracket, colon or dash. The parser does not say where the last two are.
    done: u32,
    anchors: Anchors,
    // The members of all open collections, so that each closed one is allocated once and at its exact size.
    items: Vec<Node>,
    entries: Vec<Entry>,
    repeats: Vec<Repeat>,
}

impl<'a> Builder<'a> {
    pub fn new(source: &'a str, mended: &'a str, base: u32) -> Self {
        let options = granit_parser::options! {
            emit_comments: false,
            bom_inside_document_as_content: true,
            block_scalar_indent_at_least_one: true,
        };
        Self {
            parser: Parser::new_from_str_with_options(mended, options),
            source,
            is_mended: !std::ptr::eq(source, mended),
            base,
            done: base,
            anchors: Anchors::new(source.len()),
            items: Vec::new(),
            entries: Vec::with_capacity(16),
            repeats: Vec::new(),
        }
    }

    pub fn document(mut self) -> Result<Document, Stop> {
        let mut root = None;
        while let Some((event, span)) = self.next()? {
            if event.is_node() && root.replace(self.value(event, span, 0)?).is_some() {
                return Err(invalid("a second document starts without a `---` line", span));
            }
        }
        let nothing = || Node { value: Value::Null, span: Span { start: self.base, end: self.base } };
        Ok((root.unwrap_or_else(nothing), self.repeats))
    }

    fn next(&mut self) -> Result<Option<(Event<'a>, Span)>, Stop> {
        let next = self.parser.next().transpose().map_err(|error| Stop::Scan(error.into()))?;
        Ok(next.map(|(event, span)| {
            let (range, base) = (span.byte_range().unwrap_or_default(), self.base as usize);
            (event, Span::new(base + range.start, base + range.end))
        }))
    }

    fn text_from(&self, offset: u32) -> &'a str {
        self.source.get(offset.saturating_sub(self.base) as usize..).unwrap_or_default()
    }

    fn text(&self, span: Span) -> &'a str {
        self.text_from(span.start).get(..span.range().len()).unwrap_or_default()
    }

    /// Where the next word that starts with one of `indicators` is.
    fn indicator(&self, indicators: &[char]) -> u32 {
        self.done + next_indicator(self.text_from(self.done), indicators).unwrap_or(0) as u32
    }

    /// A node that is not a key, and so must be something that JSON can hold.
    fn value(&mut self, event: Event<'a>, span: Span, depth: usize) -> Result<Node, Stop> {
        let mut node = self.node(event, span, depth)?;
        if let Value::Float(number) = node.value {
            if !number.is_finite() {
                return Err(invalid("kubectl cannot send an infinite or undefined number; quote it", span));
            }
            node.value = Value::number(number);
        }
        Ok(node)
    }

    fn node(&mut self, event: Event<'a>, span: Span, depth: usize) -> Result<Node, Stop> {
        let anchor = event.anchor_id();
        let node = match event {
            Event::Scalar { value, style, tag, .. } => Node {
                value: self.scalar(&value, style, tag.as_deref(), span)?,
                span: self.scalar_span(style, span, anchor.is_some() || tag.is_some()),
            },
            Event::Alias { anchor_id, .. } => {
                Node { value: self.anchors.copy(anchor_id, depth).map_err(stop_at(span))?, span }
            }
            _ if depth >= limits::NESTING => return Err(stop_at(span)(ErrorKind::TooDeep)),
            Event::SequenceStart { style, .. } => self.list(style, span, depth + 1)?,
            Event::MappingStart { style, .. } => self.map(style, span, depth + 1)?,
            _ => return Err(invalid("a value is missing", span)),
        };
        self.done = node.span.end;
        if let Some(anchor) = anchor {
            self.anchors.define(anchor, &node).map_err(stop_at(span))?;
        }
        Ok(node)
    }

    fn scalar(&self, text: &str, style: ScalarStyle, tag: Option<&Tag>, span: Span) -> Result<Value, Stop> {
        let is_plain = matches!(style, ScalarStyle::Plain { .. });
        let restored;
        let text = match self.is_mended {
            false => text,
            true if is_plain && !self.text(span).contains(['\r', '\n']) => self.text(span),
            true => {
                restored = text.replace(mend::APOSTROPHE, "'");
                &restored
            }
        };
        match tag {
            None if is_plain => Ok(scalar::plain(text)),
            None => Ok(Value::String(text.into())),
            Some(tag) => scalar::tagged(&tag.suffix_in_namespace(STANDARD_TAGS).unwrap_or_default(), text)
                .ok_or_else(|| invalid("the value is not of the type that its tag names", span)),
        }
    }

    fn scalar_span(&self, style: ScalarStyle, span: Span, has_anchor_or_tag: bool) -> Span {
        if matches!(style, ScalarStyle::Literal { .. } | ScalarStyle::Folded { .. }) {
            let start = self.indicator(&['|', '>']);
            Span { start, end: start + self.text(Span { start, ..span }).trim_ascii_end().len() as u32 }
        } else if span.is_empty() && !has_anchor_or_tag {
            Span { start: self.done, end: self.done }
        } else {
            span
        }
    }

    /// The first event of a collection's next member. At the end of a flow collection, `span` takes in the bracket.
    fn member(&mut self, style: StructureStyle, span: &mut Span) -> Result<Option<(Event<'a>, Span)>, Stop> {
        match self.next()? {
            Some((Event::SequenceEnd { .. } | Event::MappingEnd { .. }, close)) => {
                if style == StructureStyle::Flow {
                    span.end = span.end.max(close.end);
                }
                Ok(None)
            }
            next => Ok(next),
        }
    }

    fn list(&mut self, style: StructureStyle, mut span: Span, depth: usize) -> Result<Node, Stop> {
        let outer = self.items.len();
        while let Some((event, item_span)) = self.member(style, &mut span)? {
            if style == StructureStyle::Block {
                let dash = self.indicator(&['-']);
                span.start = span.start.min(dash);
                self.done = dash + 1;
            }
            let item = self.value(event, item_span, depth)?;
            span.end = item.span.end;
            self.items.push(item);
        }
        Ok(Node { value: Value::List(self.items.split_off(outer)), span })
    }

    fn map(&mut self, style: StructureStyle, mut span: Span, depth: usize) -> Result<Node, Stop> {
        let (outer, mut merged) = (self.entries.len(), HashSet::new());
        while let Some((event, key_span)) = self.member(style, &mut span)? {
            let merges = is_merge_key(&event);
            if style == StructureStyle::Flow
                && matches!(event, Event::Scalar { style: ScalarStyle::Plain { .. }, .. })
                && matches!(self.text_from(key_span.end).as_bytes(), [b':', b',' | b']' | b'}', ..])
            {
                return Err(Stop::ColonInWord((key_span.end - self.base) as usize));
            }
            let Node { value: key, span: key_span } = self.node(event, key_span, depth)?;
            let key = scalar::key(key).ok_or_else(|| invalid("a key must be a string, number or boolean", key_span))?;
            let rest = self.text_from(self.done);
            self.done += skip_comments(rest).strip_prefix(':').map_or(0, |after| rest.len() - after.len()) as u32;
            let (event, value_span) = self.next()?.ok_or_else(|| invalid("a value is missing", key_span))?;
            let node = self.value(event, value_span, depth)?;
            span.end = node.span.end;
            if merges {
                let own = self.entries.len();
                self.merge(node)?;
                merged.extend(self.entries.iter().skip(own).map(|entry| entry.key_span));
            } else {
                self.entries.push(Entry { key, key_span, node });
            }
        }
        let mut repeats = Vec::new();
        let value = Value::map(self.entries.split_off(outer), &mut repeats);
        // To replace keys is what a merge is for.
        repeats.retain(|repeat| !merged.contains(&repeat.dropped) && !merged.contains(&repeat.kept));
        self.repeats.append(&mut repeats);
        Ok(Node { value, span })
    }

    /// Unlike the specification, kubectl lets merged keys replace the keys above them.
    fn merge(&mut self, node: Node) -> Result<(), Stop> {
        let sources = match node.value {
            Value::List(items) if !self.text(node.span).starts_with('*') => items,
            _ => vec![node],
        };
        for source in sources.into_iter().rev() {
            let Value::Map(entries) = source.value else {
                return Err(invalid("`<<` takes a map or a list of maps", source.span));
            };
            self.entries.extend(entries);
        }
        Ok(())
    }
}

fn is_merge_key(event: &Event<'_>) -> bool {
    let Some(("<<", style)) = event.scalar() else { return false };
    event.tag().map_or(matches!(style, ScalarStyle::Plain { .. }), |tag| {
        tag.suffix_in_namespace(STANDARD_TAGS).is_some_and(|name| name == "merge")
    })
}
