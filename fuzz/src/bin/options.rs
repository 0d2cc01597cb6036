//! `loadline.dev/` annotations, one `KEY VALUE` on each line, and a decision under them.

#![no_main]

use jiff::Timestamp;
use loadline_engine::{History, Input, Kind, Options, Report, Settings, Snapshot, Spec, Status, Subject, decide};

loadline_fuzz::target!(properties);

const SPEC: &str = r#"{"scaleTargetRef": {"kind": "Deployment", "name": "web"}, "minReplicas": 2, "maxReplicas": 9}"#;
const CURRENT: i32 = 4;

fn properties(input: &[u8]) {
    let text = String::from_utf8_lossy(input);
    let annotations: Vec<(&str, &str)> = text.lines().filter_map(|line| line.split_once(' ')).collect();
    let options = Options::parse(annotations.iter().copied());
    assert_eq!(Options::parse(annotations.iter().copied().filter(|(key, _)| Options::concerns(key))), options);
    // The API server allows no control character in a key.
    for fault in options.faults.iter().filter(|fault| fault.annotation.bytes().all(|byte| byte.is_ascii_graphic())) {
        loadline_fuzz::assert_inert(&fault.to_string());
        assert!(fault.to_string().len() < fault.annotation.len() + 600, "{fault}");
    }
    assert_decision_is_safe(&options, &mut loadline_fuzz::choices(input));
}

fn assert_decision_is_safe(options: &Options, random: &mut fastrand::Rng) {
    let (spec, settings): (Spec, _) = (serde_json::from_str(SPEC).unwrap(), Settings::default().for_control(Kind::Hpa));
    let some_time = Timestamp::from_second(random.i64(0..4_000_000_000)).unwrap();
    let now = random.choice([some_time, some_time, Timestamp::MIN, Timestamp::MAX]).unwrap();
    let level = random.choice([None, Some(1), Some(80), Some(500)]).unwrap();
    let mut snapshot = Snapshot::uniform(&spec, &settings, CURRENT, &[level]);
    (snapshot.failing_since, snapshot.is_retraced) = (Some(Timestamp::UNIX_EPOCH), random.bool());

    let (subject, history) = (&Subject { options: options.clone().shared(), ..spec.into() }, Some(&History::default()));
    let decision = decide(Input { subject, settings: &settings, snapshot: &snapshot, history, now });
    assert!((2..=9).contains(&decision.desired), "{decision:?}");
    if options.dry_run || options.pause_at(now).is_some() || options.faults.iter().any(|it| it.holds_the_count()) {
        assert_eq!(decision.desired, CURRENT, "{decision:?}");
    }
    if level.is_none() || !options.faults.is_empty() {
        assert!(decision.desired >= CURRENT, "in doubt, it scaled down: {decision:?}");
    }
    let report = Report {
        namespace: "shop",
        generation: None,
        subject,
        settings: &settings,
        decision: &decision,
        write_error: None,
    };
    report.status(&Status::default(), now).summarize(&decision, now);
}
