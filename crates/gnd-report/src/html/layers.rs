//! Draws the layers from the top down, and an arrow for each pair of them that offending edges join.

use std::collections::BTreeMap;
use std::io::{self, Write};

use gnd_core::Value;
use gnd_core::words::{counted, grouped};
use gnd_engine::Novelty;
use gnd_rules::LayerDrawing;

use super::markup::{Escaped, label, label_width};
use crate::rows::Row;
use crate::{Judgement, Verdict};

const MAX_ARROWS: usize = 40;
const BOX_HEIGHT: f64 = 36.0;
const SIBLING_GAP: f64 = 6.0;
const LEVEL_GAP: f64 = 26.0;

/// The layers that a row leads from and to. A chain leads from its first node to its last.
fn ends(row: Row<'_>, layers: &LayerDrawing) -> Option<[usize; 2]> {
    let mut chain = layers.chain.clone().map(|column| row.value(column)).filter(|&node| node != Value::NULL);
    let (from, to) = chain.next().zip(chain.next_back()).unwrap_or((row.value(0), row.value(1)));
    Some([*layers.of_node.get(&from)?, *layers.of_node.get(&to)?])
}

pub(super) fn draw(verdict: &Verdict, judgement: &Judgement, out: &mut dyn Write) -> io::Result<()> {
    let Some(layers) = verdict.layers.as_ref().filter(|_| verdict.is_broken()) else { return Ok(()) };
    let mut counts = BTreeMap::<_, usize>::new();
    for row in verdict.rows(judgement).filter(|row| !row.is_link() && row.part.layout.shape.width() == 2) {
        let is_standing = row.novelty == Some(Novelty::Standing);
        ends(row, layers).into_iter().for_each(|ends| *counts.entry((is_standing, ends)).or_default() += 1);
    }
    let mut arrows: Vec<_> = counts.iter().take(MAX_ARROWS).collect();
    // Short arrows run nearest to the boxes, so that fewer cross.
    arrows.sort_by_key(|((_, [from, to]), _)| from.abs_diff(*to));
    let (mut members, mut ports) = (vec![0; layers.names.len()], vec![0.0; layers.names.len()]);
    layers.of_node.values().for_each(|&layer| members[layer] += 1);
    arrows.iter().flat_map(|((_, ends), _)| ends).for_each(|&layer| ports[layer] += 1.0);

    let labels: Vec<String> = layers.names.iter().map(|(_, name)| label(name)).collect();
    let box_width = labels.iter().map(|it| label_width(it)).fold(120.0, f64::max) + 130.0;
    let (mut drawing, mut tops, mut bottom) = (String::new(), Vec::new(), 2.0);
    let height_of = |layer: usize| BOX_HEIGHT.max(ports[layer] * 11.0 + 10.0);
    for (at, (level, _)) in layers.names.iter().enumerate() {
        if at > 0 && layers.names[at - 1].0 == *level {
            bottom += SIBLING_GAP;
        } else if at > 0 {
            let start = format!("{:.0} {:.0}", box_width / 2.0, bottom + 5.0);
            drawing += &format!(r#"<path class="allowed" d="M{start}v{}"/>"#, LEVEL_GAP - 10.0);
            bottom += LEVEL_GAP;
        }
        let (height, name, nodes) =
            (height_of(at), Escaped(&labels[at]), counted(members[at], "node", "nodes"));
        let (middle, right) = (bottom + height / 2.0, box_width - 12.0);
        drawing += &format!(
            r#"<rect class="layer" x="1" y="{bottom:.0}" width="{box_width:.0}" height="{height:.0}" rx="6"/><text x="14" y="{middle:.0}">{name}</text><text class="size" x="{right:.0}" y="{middle:.0}">{nodes}</text>"#
        );
        tops.push(bottom);
        bottom += height;
    }

    let (edge, mut lane, mut used) = (box_width + 2.0, box_width + 10.0, vec![0.0; layers.names.len()]);
    for &(&(is_standing, ends), &count) in &arrows {
        let [start, end] = ends.map(|layer| {
            used[layer] += 1.0;
            tops[layer] + height_of(layer) * used[layer] / (ports[layer] + 1.0)
        });
        let (class, sort) = match (is_standing, verdict.novelty()) {
            (true, _) => ("standing", " known"),
            (false, novelty) => ("added", if novelty.is_some() { " new" } else { "" }),
        };
        let words = format!("{}{sort}", grouped(count));
        let (half, middle) = (label_width(&words) / 2.0 + 8.0, (start + end) / 2.0);
        let (x, [from, to]) = (lane + half + 10.0, ends.map(|layer| Escaped(&layers.names[layer].1)));
        drawing += &format!(
            r#"<g class="edge {class}"><title>{from} → {to}: {words}</title><path d="M{edge:.0} {start:.0}H{x:.0}V{end:.0}H{edge:.0}"/><rect x="{:.0}" y="{:.0}" width="{:.0}" height="20" rx="10"/><text x="{x:.0}" y="{middle:.0}">{words}</text></g>"#,
            x - half,
            middle - 10.0,
            half * 2.0
        );
        lane = x + half;
    }
    let (width, height) = (lane + 4.0, bottom + 2.0);
    let left_out = Some(counts.len() - arrows.len()).filter(|&rest| rest > 0);
    let left_out = left_out.map(|rest| format!(" Arrows not drawn: {rest}.")).unwrap_or_default();
    writeln!(
        out,
        r#"<figure class="layers"><svg role="img" aria-label="The layers, and the edges that break their order" width="{width:.0}" viewBox="0 0 {width:.0} {height:.0}">{drawing}</svg><figcaption>Edges may lead only down. Each arrow on the right counts those that do not.{left_out}</figcaption></figure>"#
    )
}
