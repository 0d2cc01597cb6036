use loadline_yaml::edit::{Change, EditError, apply};
use loadline_yaml::parse;
use serde_json::{Value, json};

use crate::tree;

pub fn set(path: &str, value: impl Into<Value>) -> Change {
    Change::Set { path: path.into(), value: value.into() }
}

pub fn remove(path: &str) -> Change {
    Change::Remove { path: path.into() }
}

pub fn carry(from: &str, to: &str) -> Change {
    Change::Move { from: from.into(), to: to.into() }
}

pub fn edited(text: &str, changes: &[Change]) -> Result<String, EditError> {
    let start = tree(text).span.start;
    apply(text, &changes.iter().map(|change| (start, change.clone())).collect::<Vec<_>>())
}

/// Checks the edit with each kind of line end, and without the last.
#[track_caller]
fn check(before: &str, changes: &[Change], after: &str) {
    for end in ["\n", "\r\n", "\r"] {
        assert_eq!(edited(&before.replace('\n', end), changes).unwrap(), after.replace('\n', end));
    }
    assert_eq!(edited(before.trim_end(), changes).unwrap(), after.trim_end());
}

#[test]
fn a_scalar_keeps_its_quotes_and_gains_them_when_needed() {
    check(
        "a: 'x' # c\nb: \"x\"\nc: x\nd: '1'\ne: |\n  x\nf:\ng: {h}\n",
        &[
            set("a", "it's"),
            set("b", "v2"),
            set("c", "on"),
            set("d", 2),
            set("e", "50m"),
            set("f", "1"),
            set("g.h", "a,b"),
        ],
        "a: 'it''s' # c\nb: \"v2\"\nc: \"on\"\nd: 2\ne: 50m\nf: \"1\"\ng: {h: \"a,b\"}\n",
    );
}

#[test]
fn new_keys_follow_the_indentation_of_the_file() {
    check(
        "a:\n    b:\n      - x\n      # - y\n\n# about c\nc: {} # none\nd:\n",
        &[set("a.e.f", 1), set("c.l", json!([{"p": 1, "q": [2]}])), set("d.g", true), set("a.b[1]", "z")],
        "a:\n    b:\n      - x\n      - z\n      # - y\n    e:\n        f: 1\n\n# about c\nc: # none\n    l:\n      - p: 1\n        q:\n          - 2\nd:\n    g: true\n",
    );
}

#[test]
fn removing_takes_only_the_members_own_lines() {
    check(
        "# top\na: 1 # gone\nb:\n- c: 1\n  d: 2\n- x\ne:\n  f: 1\ng: {h: 1, i: [1, 2], j: 3}\n",
        &[remove("a"), remove("b[0].c"), remove("b[1]"), remove("e.f"), remove("g.h"), remove("g.j"), remove("g.i[0]")],
        "# top\nb:\n- d: 2\ne: {}\ng: {i: [2]}\n",
    );
}

#[test]
fn a_rename_stays_in_place() {
    check("'a':  1 # c\nb: 2\n", &[carry("a", "z")], "'z':  1 # c\nb: 2\n");
}

#[test]
fn a_moved_value_takes_its_text_and_comments_deeper() {
    check(
        "m:\n- resource:\n    # why\n    old: 0x50 # percent\n    name: cpu\n",
        &[carry("m[0].resource.old", "m[0].resource.target.new"), set("m[0].resource.target.type", "Utilization")],
        "m:\n- resource:\n    target:\n      # why\n      new: 0x50 # percent\n      type: Utilization\n    name: cpu\n",
    );
    check("a:\n- b: 1\n", &[carry("a[0].b", "a[0].b.c")], "a:\n- b:\n    c: 1\n");
}

#[test]
fn a_block_moves_to_any_depth() {
    let outside = "spec:\n  max: 3\n# slow\nbehavior: # b\n  down:\n\n    note: |\n      # text\n  # up: {}\n";
    let inside =
        "spec:\n  max: 3\n  # slow\n  behavior: # b\n    down:\n\n      note: |\n        # text\n    # up: {}\n";
    check(outside, &[carry("behavior", "spec.behavior")], inside);
    check(inside, &[carry("spec.behavior", "behavior")], outside);
    check("a:\nb:\n- 1\n", &[carry("b", "a.b")], "a:\n  b:\n  - 1\n");
    check("a:\nb: 1\n", &[carry("b", "a")], "a: 1\n");
}

#[test]
fn values_move_into_and_out_of_brackets() {
    check(
        "a: {b: 1}\n# x\nc: '2' # y\nd:\n- e\n",
        &[carry("c", "a.c"), carry("d", "a.d")],
        "a: {b: 1, c: '2', d: [e]}\n# x\n# y\n",
    );
    check("a: {b: [1,2], c: 2}\n", &[carry("a.b", "b"), carry("a.c", "a.d.c")], "a: {d: {c: 2}}\nb: [1,2]\n");
    check("a: {\n  b: 1 # x\n}\n", &[set("a.c", 2)], "a: {\n  b: 1, # x\n  c: 2\n}\n");
}

#[test]
fn json_stays_json_in_its_own_layout() {
    let changes = [carry("a.old", "a.t.new"), set("a.t.k", "v"), carry("l", "a.l")];
    check(
        "{\n\t\"a\": {\n\t\t\"old\": 1.0\n\t},\n\t\"l\": [\n\t\t1\n\t]\n}\n",
        &changes,
        "{\n\t\"a\": {\n\t\t\"t\": {\n\t\t\t\"new\": 1.0,\n\t\t\t\"k\": \"v\"\n\t\t},\n\t\t\"l\": [\n\t\t\t1\n\t\t]\n\t}\n}\n",
    );
    check("{\"a\":{\"old\":1.0},\"l\":[1]}\n", &changes, "{\"a\":{\"t\":{\"new\":1.0,\"k\":\"v\"},\"l\":[1]}}\n");
}

#[test]
fn shared_values_are_refused_and_their_neighbours_are_not() {
    let text = "a: &x {k: 1}\nb: *x\nc:\n  <<: *x\n  own: 1\n";
    for path in ["a.k", "b.k", "c.k", "a.new", "b.new"] {
        assert_eq!(edited(text, &[set(path, 2)]), Err(EditError::Shared(path.into())));
    }
    check(text, &[set("c.own", 2), set("b", 3)], "a: &x {k: 1}\nb: 3\nc:\n  <<: *x\n  own: 2\n");
}

#[test]
fn a_change_that_would_lose_something_is_refused() {
    let text = "a: 1\na: 2\nb: 3\nc: {d: 1}\ne:\n  f: 1 # kept\n  g: 2\n";
    assert_eq!(edited(text, &[remove("a")]), Err(EditError::Unsafe("a".into())));
    assert_eq!(edited(text, &[carry("e", "c.e")]), Err(EditError::Unsafe("e".into())));
    assert_eq!(edited(text, &[carry("b", "a")]), Err(EditError::Occupied("a".into())));
    assert_eq!(edited(text, &[set("b.c", 1)]), Err(EditError::BadPath("b.c".into())));
    assert_eq!(edited(text, &[remove("z")]), Err(EditError::Missing("z".into())));
    assert_eq!(apply(text, &[(1, remove("b"))]), Err(EditError::NoObject(1)));
}

#[test]
fn many_objects_change_at_once_around_a_broken_document() {
    let text = |item: &str, object: &str| format!("items:\n{}---\n[\n{}", item.repeat(500), object.repeat(500));
    let before = text("- a: 1\n", "---\na: 1\n");
    let roots: Vec<_> = parse(&before).flatten().collect();
    let objects = roots[0].list("items").iter().chain(&roots[1..]);
    let changes: Vec<_> =
        objects.flat_map(|object| [carry("a", "b"), set("c", 2)].map(|change| (object.span.start, change))).collect();
    assert_eq!(apply(&before, &changes).unwrap(), text("- b: 1\n  c: 2\n", "---\nb: 1\nc: 2\n"));
}

#[test]
fn an_edit_that_would_cut_a_document_in_two_is_refused() {
    let result = edited("{\"c\":!4ru?\n?0e}", &[set("c", json!({"a": 1}))]);
    assert_eq!(result, Err(EditError::Unsafe("c".into())));
}

#[test]
fn an_edit_that_would_join_two_documents_is_refused() {
    let text = "{\"a\":,t \"\"}\n{\"b\":,t ";
    assert_eq!(apply(text, &[(0, remove("a"))]), Err(EditError::Unsafe("it".into())));
}
