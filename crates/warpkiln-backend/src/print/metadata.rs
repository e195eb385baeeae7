//! The module's numbered metadata nodes.

use std::collections::HashMap;

#[derive(Default)]
pub struct Metadata {
    nodes: Vec<String>,
    ids: HashMap<String, usize>,
    named: String,
}

impl Metadata {
    /// The number of the node with this text.
    pub fn node(&mut self, text: String) -> usize {
        *self.ids.entry(text).or_insert_with_key(|text| {
            self.nodes.push(text.clone());
            self.nodes.len() - 1
        })
    }

    /// A number for a node that others must name before its text is known.
    pub fn reserve(&mut self) -> usize {
        self.nodes.push(String::new());
        self.nodes.len() - 1
    }

    pub fn define(&mut self, reserved: usize, text: String) {
        self.nodes[reserved] = text;
    }

    /// A new node that holds itself and `other`, as a loop's does.
    pub fn self_referring(&mut self, other: usize) -> usize {
        self.node(format!("distinct !{{!{}, !{other}}}", self.nodes.len()))
    }

    pub fn name(&mut self, name: &str, nodes: impl IntoIterator<Item = usize>) {
        let nodes = super::list(nodes.into_iter().map(|id| format!("!{id}")));
        self.named += &format!("!{name} = !{{{nodes}}}\n");
    }

    pub fn finish(mut self) -> String {
        let version = self.node("!{i32 2, i32 0, i32 3, i32 1}".into());
        self.name("nvvmir.version", [version]);
        let numbered = self.nodes.iter().enumerate().map(|(id, node)| format!("!{id} = {node}\n"));
        self.named.clone() + &numbered.collect::<String>()
    }
}
