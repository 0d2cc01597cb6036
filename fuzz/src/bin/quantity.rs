//! Quantities, one on each line.

#![no_main]

use loadline_engine::{Format, Quantity};

loadline_fuzz::target!(properties);

fn properties(input: &[u8]) {
    let text = String::from_utf8_lossy(input);
    let quantities: Vec<Quantity> = text.lines().take(4).filter_map(read).collect();
    for pair in quantities.windows(2) {
        let (a, b) = (pair[0], pair[1]);
        assert_eq!(a + b, b + a);
        assert!(!b.is_positive() || a + b >= a);
        assert!(a > b || a.as_f64() <= b.as_f64());
        assert_survives_printing(a + b);
    }
}

fn read(text: &str) -> Option<Quantity> {
    let quantity: Quantity = text.parse().ok()?;
    assert_survives_printing(quantity);
    let stock = quantity.milli();
    if let Some(exact) = quantity.checked_milli().filter(|_| quantity.is_positive()) {
        assert_eq!(stock, exact);
        assert!(Quantity::from_milli(exact - 1) < quantity && quantity <= Quantity::from_milli(exact));
    }
    // The standard library reads those that have no unit.
    if let Some(float) = text.parse::<f64>().ok().filter(|float| float.abs() < 1e26) {
        assert!((quantity.as_f64() - float).abs() <= 1.01e-9 + float.abs() * 1e-12, "{quantity} is not {float}");
    }
    Some(quantity)
}

fn assert_survives_printing(quantity: Quantity) {
    // Kubernetes, too, caps what has a binary suffix.
    let is_capped = quantity.format() == Format::Binary && quantity.as_f64().abs() >= i64::MAX as f64;
    if !is_capped {
        assert_eq!(quantity.to_string().parse(), Ok(quantity));
        assert_eq!(serde_json::from_value::<Quantity>(serde_json::json!(quantity)).unwrap(), quantity);
    }
}
