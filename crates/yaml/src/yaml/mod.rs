//! YAML to a tree. This is the only module that knows the parser.

mod anchors;
mod builder;
mod mend;
mod quick;
mod strings;

use std::borrow::Cow;

use granit_parser::{ErrorKind as Scan, ScanError};

use crate::error::Fault;
use crate::{ErrorKind, node::Document};
use builder::{Builder, Stop};

/// Each mend costs another reading, so there are at most this many, and fewer in a large document.
const MENDS: usize = 200;
const REREAD_BYTES: usize = 32 << 20;

/// Reads the single document `source`, whose spans start at `base`.
pub(crate) fn read(source: &str, base: u32) -> Result<Document, Fault> {
    if let Some(at) = unprintable(source) {
        return Err(Fault::syntax("control characters are not allowed", base + at as u32));
    }
    quick::read(source, base).map_or_else(|| read_in_full(source, base), Ok)
}

fn read_in_full(source: &str, base: u32) -> Result<Document, Fault> {
    let mut mended = Cow::Borrowed(source);
    let mut mends_left = MENDS.min(REREAD_BYTES / source.len().max(1));
    loop {
        let (patch, fault) = match Builder::new(source, &mended, base).document() {
            Ok(document) => return Ok(document),
            Err(Stop::Fault(fault)) => return Err(fault),
            Err(Stop::ColonInWord(at)) => {
                (Some(mend::letter(at)), Fault::syntax("a space must follow this colon", base + at as u32))
            }
            Err(Stop::Scan(error)) => {
                let at = error.marker().byte_offset().unwrap_or(0);
                (mend::after(error.kind(), &mended, at), Fault { kind: describe(&error), offset: base + at as u32 })
            }
        };
        let (at, patch) = patch.filter(|_| mends_left > 0).ok_or(fault)?;
        mended.to_mut().replace_range(at..at + patch.len(), &patch);
        mends_left -= 1;
    }
}

fn unprintable(source: &str) -> Option<usize> {
    let suspect = |byte: u8| !matches!(byte, b' '..=b'~' | b'\n' | b'\r' | b'\t');
    let allowed = |character: char| matches!(character, '\t' | '\n' | '\r' | ' '..='~' | '\u{85}' | '\u{a0}'..='\u{fffd}' | '\u{10000}'..);
    // A fold has no early exit, which lets the compiler check many bytes at once.
    source.bytes().fold(false, |any, byte| any | suspect(byte)).then(|| source.find(|character| !allowed(character)))?
}

fn describe(error: &ScanError) -> ErrorKind {
    ErrorKind::Syntax(match error.kind() {
        Scan::RecursionLimitExceeded => return ErrorKind::TooDeep,
        Scan::UnexpectedCharacter { .. } => "a value cannot start with this character unless it is quoted".into(),
        _ => error.info(),
    })
}
