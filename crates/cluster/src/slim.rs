//! Objects without the bulk of `managedFields`, which is often half of what a watch delivers.

use std::fmt;

use loadline_engine::Name;
use loadline_yaml::{Entry, Node, Span, Value};
use serde::{
    Deserialize, Deserializer,
    de::{DeserializeSeed, IgnoredAny, MapAccess, SeqAccess, Visitor},
};

/// An object in which each manager's `fieldsV1` only says which top-level fields it owns any of.
pub(crate) struct Slim(pub Node);

impl<'de> Deserialize<'de> for Slim {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        CutBelow(&["metadata", "managedFields", "fieldsV1"]).deserialize(deserializer).map(Self)
    }
}

/// Empties the values of the map that these keys lead to, through any lists on the way.
#[derive(Clone, Copy)]
struct CutBelow(&'static [&'static str]);

impl<'de> DeserializeSeed<'de> for CutBelow {
    type Value = Node;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<Node, D::Error> {
        deserializer.deserialize_any(self).map(Node::from)
    }
}

impl<'de> Visitor<'de> for CutBelow {
    type Value = Value;

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("an object")
    }

    fn visit_unit<E>(self) -> Result<Value, E> {
        Ok(Value::Null)
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<Value, A::Error> {
        std::iter::from_fn(|| list.next_element_seed(self).transpose()).collect::<Result<_, _>>().map(Value::List)
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Value, A::Error> {
        let mut entries = Vec::with_capacity(8);
        while let Some(key) = map.next_key::<Name>()? {
            let node = match self.0.split_first() {
                Some((next, rest)) if key == *next => map.next_value_seed(Self(rest))?,
                Some(_) => map.next_value()?,
                None => map.next_value().map(|IgnoredAny| Value::Map(Vec::new()).into())?,
            };
            entries.push(Entry { key, key_span: Span::default(), node });
        }
        Ok(Value::Map(entries))
    }
}

#[test]
fn only_the_detail_of_managed_fields_is_lost() {
    use serde_json::json;
    let object = |owned| {
        let managers = json!([{"manager": "a", "fieldsV1": {"f:status": owned}}, {"fieldsV1": null}]);
        json!({"metadata": {"name": "web", "managedFields": managers}, "spec": {"fieldsV1": {"kept": [1]}}})
    };
    let Slim(slim) = serde_json::from_str(&object(json!({"f:replicas": {}})).to_string()).unwrap();
    assert_eq!(slim.to_json(), object(json!({})));
}
