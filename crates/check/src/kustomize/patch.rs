//! Strategic merge patches and JSON patches, on trees that keep their spans.

use loadline_yaml::{Entry, Node, Span, Value, limits};

/// The lists that bear on autoscaling and are merged by name. A patch replaces any other.
const MERGED_BY_NAME: [&str; 2] = ["containers", "initContainers"];

/// What a patch did to an object.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Outcome {
    Changed,
    Deleted,
}

/// What a kustomization says about merging.
#[derive(Clone, Copy)]
pub(super) struct Rules {
    pub may_rename: bool,
    /// Without its schema, a custom resource's lists are replaced whole.
    pub has_schemas: bool,
}

/// `None` if the patch could not be followed in full.
pub(super) fn apply(object: &mut Node, patch: &Node, rules: Rules) -> Option<Outcome> {
    if let Value::List(operations) = &patch.value {
        let failures = operations.iter().filter(|operation| operate(object, operation).is_none() && matters(operation));
        return (failures.count() == 0).then_some(Outcome::Changed);
    }
    if patch.str("$patch") == Some("delete") {
        return Some(Outcome::Deleted);
    }
    // A patch's type and name only choose its object.
    let mut patch = patch.clone();
    for key in ["apiVersion", "kind"] {
        remove(&mut patch, key);
    }
    if let Some(metadata) = child(&mut patch, "metadata") {
        for key in ["name", "namespace"].into_iter().skip(rules.may_rename.into()) {
            remove(metadata, key);
        }
    }
    let is_followed = remove(&mut patch, "$patch").is_none();
    let is_custom = object.str("apiVersion").is_some_and(|version| version.contains('.'));
    merge(object, &patch, if is_custom && !rules.has_schemas { &[] } else { &MERGED_BY_NAME });
    is_followed.then_some(Outcome::Changed)
}

fn merge(base: &mut Node, patch: &Node, by_name: &[&str]) {
    if !matches!(patch.value, Value::Map(_)) {
        return base.clone_from(patch);
    }
    if !matches!(base.value, Value::Map(_)) || patch.str("$patch") == Some("replace") {
        *base = Node { value: Value::Map(Vec::new()), span: patch.span };
    }
    for entry in patch.entries().iter().filter(|entry| !entry.key.starts_with('$')) {
        if entry.node.is_null() || entry.node.str("$patch") == Some("delete") {
            remove(base, &entry.key);
        } else if let Some(slot) = slot(base, &entry.key, entry.key_span) {
            match &mut slot.node.value {
                Value::List(items) if by_name.contains(&entry.key.as_str()) => merge_by_name(items, &entry.node),
                Value::Map(_) => merge(&mut slot.node, &entry.node, by_name),
                _ => {
                    slot.key_span = entry.key_span;
                    merge(&mut slot.node, &entry.node, by_name);
                }
            }
        }
    }
}

/// Like Kustomize, puts the items that the patch names first.
fn merge_by_name(items: &mut Vec<Node>, patch: &Node) {
    let (named, directives): (Vec<&Node>, Vec<&Node>) =
        patch.items().iter().partition(|item| item.get("name").is_some());
    if directives.iter().any(|directive| directive.str("$patch") == Some("replace")) {
        items.clear();
    }
    let mut merged = Vec::new();
    for change in named {
        let position = items.iter().position(|item| item.get("name") == change.get("name"));
        let mut item = position.map(|position| items.remove(position)).unwrap_or_default();
        let name = item.entry("name").cloned();
        merge(&mut item, change, &[]);
        // The container is still the one that the base defines.
        name.into_iter().for_each(|name| put(&mut item, name));
        merged.extend((change.str("$patch") != Some("delete")).then_some(item));
    }
    items.splice(..0, merged);
}

/// Lists such as `env` are not merged as Kustomize merges them, so an operation inside one may fail here alone.
fn matters(operation: &Node) -> bool {
    let path = operation.str("path").unwrap_or_default();
    !["/env", "/volume", "/ports", "/args", "/command"].iter().any(|list| path.contains(list))
}

fn operate(object: &mut Node, operation: &Node) -> Option<()> {
    let (kind, path) = (operation.str("op")?, operation.str("path")?);
    let steps: Vec<String> = path.split('/').skip(1).map(|step| step.replace("~1", "/").replace("~0", "~")).collect();
    let (last, parents) = steps.split_last().filter(|_| steps.len() < limits::NESTING)?;
    let parent = parents.iter().try_fold(object, |node, step| child(node, step))?;
    let value = operation.entry("value").map(|value| Entry { key: last.into(), ..value.clone() });
    match (kind, &mut parent.value) {
        ("test", _) => {}
        ("add", Value::List(items)) => {
            let index =
                if last == "-" { items.len() } else { last.parse().ok().filter(|index| *index <= items.len())? };
            items.insert(index, value?.node);
        }
        ("replace", Value::List(items)) => *items.get_mut(last.parse::<usize>().ok()?)? = value?.node,
        ("remove", Value::List(items)) => _ = items.remove(last.parse().ok().filter(|index| *index < items.len())?),
        ("add" | "replace", Value::Map(_)) => put(parent, value?),
        ("remove", _) => _ = remove(parent, last)?,
        _ => return None,
    }
    Some(())
}

/// The value of a key, or the item with that number.
pub(super) fn child<'a>(node: &'a mut Node, step: &str) -> Option<&'a mut Node> {
    match &mut node.value {
        Value::Map(entries) => entries.iter_mut().find(|entry| entry.key == step).map(|entry| &mut entry.node),
        Value::List(items) => items.get_mut(step.parse::<usize>().ok()?),
        _ => None,
    }
}

/// A map's entry, which is added as null if it is not there. A null becomes a map.
pub(super) fn slot<'a>(map: &'a mut Node, key: &str, key_span: Span) -> Option<&'a mut Entry> {
    if map.is_null() {
        map.value = Value::Map(Vec::new());
    }
    let Value::Map(entries) = &mut map.value else { return None };
    if entries.iter().all(|entry| entry.key != key) {
        entries.push(Entry { key: key.into(), key_span, node: Node::default() });
    }
    entries.iter_mut().find(|entry| entry.key == key)
}

pub(super) fn put(map: &mut Node, entry: Entry) {
    if let Some(slot) = slot(map, &entry.key, entry.key_span) {
        *slot = entry;
    }
}

fn remove(map: &mut Node, key: &str) -> Option<Entry> {
    let Value::Map(entries) = &mut map.value else { return None };
    Some(entries.remove(entries.iter().position(|entry| entry.key == key)?))
}
