//! Feeds a whole file to a consumer, in whichever syntax it has.

use gnd_core::{Limits, Source};

use crate::Tree;
use crate::event::{Events, Fatal, is_json};
use crate::json::JsonEvents;
use crate::replay::TreeEvents;
use crate::yaml::YamlEvents;

/// Reads a whole document from a stream. Generic, so that each syntax gets its own inner loop.
pub trait Consumer {
    fn consume(&mut self, events: &mut impl Events) -> Result<(), Fatal>;
}

/// Feeds `source` to `consumer`, with aliases and merge keys already resolved.
pub fn stream(source: &Source, limits: &Limits, consumer: &mut impl Consumer) -> Result<(), Fatal> {
    fn whole(mut events: impl Events, consumer: &mut impl Consumer) -> Result<(), Fatal> {
        consumer.consume(&mut events)?;
        events.finish()
    }
    let text = source.text();
    if is_json(source) {
        whole(JsonEvents::new(text, limits), consumer)
    } else if YamlEvents::refers_back(text, limits) {
        whole(TreeEvents::new(Tree::parse(source, limits)?.root()), consumer)
    } else {
        whole(YamlEvents::new(text, limits), consumer)
    }
}
