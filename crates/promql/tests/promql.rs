//! Reading queries, and that none escapes its namespace.
#![allow(clippy::unwrap_used)]

use loadline_promql::{Confinement, Query};
use proptest::{prelude::*, sample::select, test_runner::RngSeed};

fn confinement() -> Confinement {
    Confinement {
        label: "namespace".into(),
        exempt: vec!["platform".into()],
        shared: ["broker_depth", "ingress_*=exported_namespace"].map(|text| text.parse().unwrap()).into(),
        matchers: Vec::new(),
    }
}

fn confined(text: &str, namespace: &str) -> Result<String, String> {
    let query = Query::parse(text).and_then(|query| confinement().apply(query, namespace));
    query.map(|query| query.to_string()).map_err(|error| error.to_string())
}

#[test]
fn every_selector_gets_the_namespace() {
    for (text, sent) in [
        ("sum(rate(a{job='web'}[2m])) # per second", r#"sum(rate(a{job="web",namespace="shop"}[2m]))"#),
        ("topk(scalar(a), b offset 1m)", r#"topk(scalar(a{namespace="shop"}), b{namespace="shop"} offset 1m)"#),
        ("max_over_time((a / -b)[5m:])", r#"max_over_time((a{namespace="shop"} / -b{namespace="shop"})[5m:])"#),
        (r#"{__name__=~"broker.+",namespace=~".+"}"#, r#"{__name__=~"broker.+",namespace="shop",namespace=~".+"}"#),
        (r#"a{namespace="shop",path=~`/\Q(\E\d+`}"#, r#"a{namespace="shop",path=~"/\\Q(\\E\\d+"}"#),
        ("a{b='`\\'`', c=`'\"`} # it's `\n", r#"a{b="`'`",c="'\"",namespace="shop"}"#),
        (
            "a / ignoring () group_left b",
            r#"a{namespace="shop"} / ignoring (__name__) group_left () b{namespace="shop"}"#,
        ),
        ("holt_winters(a[5m], 0.5, 0.5)", r#"holt_winters(a{namespace="shop"}[5m], 0.5, 0.5)"#),
        ("scalar(a) * 2", r#"vector(scalar(a{namespace="shop"}) * 2)"#),
    ] {
        assert_eq!(confined(text, "shop").as_deref(), Ok(sent));
    }
}

#[test]
fn the_operator_may_share_series_exempt_namespaces_and_add_matchers() {
    let sent = r#"broker_depth + ingress_requests{exported_namespace="shop"} + broker_depth_2{namespace="shop"}"#;
    assert_eq!(confined("broker_depth + ingress_requests + broker_depth_2", "shop").unwrap(), sent);
    assert_eq!(confined(r#"a{namespace="mail"}"#, "platform").unwrap(), r#"a{namespace="mail"}"#);
    let in_eu = Confinement { matchers: Confinement::parse_matchers(r#"cluster="eu""#).unwrap(), ..confinement() };
    assert_eq!(in_eu.apply(Query::parse("a").unwrap(), "platform").unwrap().to_string(), r#"a{cluster="eu"}"#);
    assert!(["", "*", "a b", "a=", "a*b"].iter().all(|text| text.parse::<loadline_promql::SharedSeries>().is_err()));
}

#[test]
fn the_longest_range_includes_the_subqueries_around_it() {
    let minutes = |text| Query::parse(text).unwrap().longest_range().as_secs() / 60;
    let queries = ["a offset 1h", "rate(a[2m]) / rate(b[15m])", "max_over_time(rate(a[5m])[1h:])"];
    assert_eq!(queries.map(minutes), [0, 15, 65]);
}

#[test]
fn what_cannot_be_run_is_refused_with_its_reason() {
    for (text, reason) in [
        (" ", "it is empty"),
        ("sum(rate(a[2m])", "parenthesis"),
        ("rate(a)", "expected type matrix"),
        ("a[2m]", "a range of samples"),
        ("'a'", "a string"),
        ("rate(a[$__interval])", "not valid PromQL"),
        (r#"a{pod=~"*web"}"#, "regular expression"),
        (r#"a{b="1" or c="2"}"#, "`or` can't stand"),
        (r#"sum(a{namespace="mail"}) or vector(0)"#, r#"may only read namespace="shop""#),
        (r#"sum(a{namespace=~"ma.*|sho"}) or vector(0)"#, "may only read"),
        (r#"a{namespace!~"mail|sh.+"}"#, "may only read"),
        (r#"a{namespace!="shop"}"#, "may only read"),
        ("info(a)", "can't be confined"),
        ("a offset -1e300", "no duration"),
        ("a offset NaN", "no duration"),
        (&format!("{}a{}", "(".repeat(2000), ")".repeat(2000)), "over 600"),
    ] {
        let error = confined(text, "shop").unwrap_err();
        assert!(error.contains(reason), "{text:.50}: {error}");
    }
}

#[test]
fn the_deepest_query_and_the_costliest_patterns_are_read() {
    assert!(confined(&format!("{}a", "-".repeat(598)), "shop").is_ok());
    assert!(confined(&format!("{}a{}", "(".repeat(299), ")".repeat(299)), "shop").is_ok());
    assert!(confined(&format!("a{{{}}}", r"b=~`\w{900}`,".repeat(140)), "shop").is_ok());
}

/// Text that would end a string, a selector or a line, were it printed as it is.
fn string() -> impl Strategy<Value = String> {
    let piece =
        select(&["a", "\\\"", "\\\\", "\\n", "} or secret{a=", ") + secret + (", "#", "'", "`", "\\x22", "é"][..]);
    prop::collection::vec(piece, 0..4).prop_map(|pieces| format!("\"{}\"", pieces.concat()))
}

fn selector() -> impl Strategy<Value = String> {
    let label = prop_oneof![select(&["job", "namespace", "__name__"][..]).prop_map(String::from), string()];
    let value = prop_oneof![select(&["'broker_depth'", "`.*`", "'shop'", "''"][..]).prop_map(String::from), string()];
    let matcher = (label, select(&["=", "!=", "=~", "!~"][..]), value).prop_map(|(a, b, c)| format!("{a}{b}{c}"));
    (select(&["secret", "secret", "secret:sum", ""][..]), prop::collection::vec(matcher, 0..3)).prop_map(
        |(name, matchers)| {
            if matchers.is_empty() { "secret".into() } else { format!("{name}{{{}}}", matchers.join(",")) }
        },
    )
}

/// In each form, A and B are expressions, V is a selector and S a string.
fn expression() -> impl Strategy<Value = String> {
    const FORMS: &[&str] = &[
        "A + B",
        "A or B",
        "A unless on (S) B",
        "A / ignoring (a) group_left (S) B",
        "A > bool B",
        "-A",
        "(A)",
        "A # S\n + B",
        "sum by (S) (A)",
        "topk(scalar(A), B)",
        "quantile without (a) (scalar(B), A)",
        "absent(A)",
        "count_values(S, A)",
        "rate(V[1m] offset 1h)",
        "V @ 100",
        "max_over_time((A)[5m:1m] @ end())",
        "label_replace(A, S, S, S, S)",
        "clamp_max(A, scalar(B))",
        "histogram_quantile(scalar(A), B)",
        "info(A)",
    ];
    selector().prop_recursive(4, 16, 2, |inner| {
        (select(FORMS), inner.clone(), inner, selector(), string()).prop_map(|(form, a, b, v, s)| {
            let part = |c| match c {
                'A' => a.clone(),
                'B' => b.clone(),
                'V' => v.clone(),
                'S' => s.clone(),
                other => other.to_string(),
            };
            form.chars().map(part).collect()
        })
    })
}

/// The selectors in a printed query that lack the namespace. It does not use the parser, so it shares no blind spot.
fn escapes(sent: &str) -> Vec<String> {
    let marked = sent.replace(r"\\", "").replace(r#"\""#, "");
    let hide = |(index, part): (usize, &str)| match part {
        _ if index % 2 == 0 => part.to_owned(),
        "shop" | "broker_depth" => format!("<{part}>"),
        _ => "<>".into(),
    };
    let code: String = marked.split('"').enumerate().map(hide).collect();
    let bare = code.split("secret").skip(1).filter(|rest| !rest.trim_start_matches(":sum").starts_with('{'));
    let is_open = |braces: &&str| {
        let matchers: Vec<&str> = braces.split(',').collect();
        let is_shared = matchers.contains(&"__name__=<broker_depth>") && braces.matches("__name__").count() == 1;
        !is_shared && !matchers.contains(&"namespace=<shop>")
    };
    let open = code.split('{').skip(1).filter_map(|rest| rest.split('}').next()).filter(is_open);
    bare.chain(open).chain(code.matches("info(")).map(String::from).collect()
}

#[test]
fn no_query_escapes_its_namespace() {
    let accepted = std::cell::Cell::new(0);
    let config =
        ProptestConfig { cases: 1500, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() };
    let outcome = proptest::test_runner::TestRunner::new(config).run(&expression(), |text| {
        if let Ok(sent) = confined(&text, "shop") {
            accepted.set(accepted.get() + 1);
            prop_assert!(escapes(&sent).is_empty(), "{sent}");
            prop_assert_eq!(confined(&sent, "shop"), Ok(sent));
        }
        Ok(())
    });
    outcome.unwrap();
    assert!(accepted.get() > 400, "only {} queries were valid", accepted.get());
    assert_eq!(escapes(r#"topk(scalar(secret), {job="a"} + secret{namespace="shop"})"#).len(), 2);
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 4000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn no_text_makes_it_panic(words in prop::collection::vec(select(&[
        "a", "a[", "rate(a[", "]", "])", "(", ")", "{", "}", ":", ",", "=~", "=", "-", "+", " offset ", "@", " ", "#", "\n",
        "\"", "'a'", "`", "\\", "é", "0", "0x", "09", "1e300", ".", "Inf", "NaN", "5m", "99999999999999999999y", "sum", "topk(",
        " by ", "exp(", "time()", " bool ", " on ", " fill(", "_",
    ][..]), 0..8)) {
        let _ = confined(&words.concat(), "shop");
    }
}
