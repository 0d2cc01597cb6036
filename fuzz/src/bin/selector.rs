//! A label selector on the first line, and `key=value` labels on the others.

#![no_main]

use loadline_engine::{Labels, Selector};

loadline_fuzz::target!(properties);

fn properties(input: &[u8]) {
    let text = String::from_utf8_lossy(input);
    let (query, rest) = text.split_once('\n').unwrap_or((&text, ""));
    let selector: Selector = match query.parse() {
        Ok(selector) => selector,
        Err(error) => return loadline_fuzz::assert_inert(&error.to_string()),
    };
    let printed = selector.to_string();
    assert!(printed.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_./,=!<>() ".contains(&byte)), "{printed:?}");
    assert_eq!(printed.parse().as_ref(), Ok(&selector));
    assert_eq!(serde_json::from_value::<Selector>(serde_json::json!(selector)).unwrap(), selector);

    let labels: Labels = rest.lines().filter_map(|line| line.split_once('=')).collect();
    let mut terms = selector.requirements().iter().map(|term| term.to_string().parse::<Selector>().unwrap());
    assert_eq!(selector.matches(&labels), terms.all(|term| term.matches(&labels)));
    // An index that looks pods up by these must miss none.
    let is_indexed = selector.required_labels().all(|(key, value)| labels.get(key) == Some(value));
    assert!(is_indexed || !selector.matches(&labels));
    assert!(Selector::from(&labels).matches(&labels));
}
