//! What the targets in `bin` share. Each asserts the properties of one parser, for any input.

mod findings;
mod mutate;

pub use findings::{check, keep_going};
pub use mutate::mutate;

/// Makes a fuzz target of a function that takes bytes.
#[macro_export]
macro_rules! target {
    ($properties:path) => {
        libfuzzer_sys::fuzz_target!(init: $crate::keep_going(), |input: &[u8]| $crate::check(input, $properties));
        libfuzzer_sys::fuzz_mutator!(|data: &mut [u8], size: usize, most: usize, seed: u32| {
            $crate::mutate(data, size, most, seed)
        });
    };
}

/// Choices that are the same whenever the input is, so that a failure repeats. Seeds then stay plain files.
pub fn choices(input: &[u8]) -> fastrand::Rng {
    fastrand::Rng::with_seed(input.iter().fold(0, |sum: u64, byte| sum.wrapping_mul(31).wrapping_add((*byte).into())))
}

/// Asserts that a terminal would show the text and obey none of it.
#[track_caller]
pub fn assert_inert(text: &str) {
    let is_active = |c: char| c != '\n' && (c.is_control() || matches!(c, '\u{202a}'..='\u{202e}'));
    assert!(!text.contains(is_active), "a control character is printed: {text:?}");
}
