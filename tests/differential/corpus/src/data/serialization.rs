//! One derived type through two serde formats.

use super::{Input, Output, hash, sample};
use alloc::{string::String, string::ToString, vec, vec::Vec};
use serde::{Deserialize, Serialize};

#[derive(Serialize, Deserialize, PartialEq)]
struct Drawing {
    id: u64,
    name: String,
    layer: Option<i8>,
    shapes: Vec<Shape>,
}

#[derive(Serialize, Deserialize, PartialEq)]
enum Shape {
    Empty,
    Point(i32, i32),
    Circle { radius: f64 },
}

impl Drawing {
    fn new(x: &Input) -> Self {
        Self {
            id: x[0],
            name: x.iter().map(|&word| char::from(word as u8)).collect(),
            layer: (x[1] & 1 == 1).then_some(x[2] as i8),
            shapes: vec![
                Shape::Empty,
                Shape::Point(x[1] as i32, x[2] as i32),
                // Few digits, which parse alike with and without `float_roundtrip`.
                Shape::Circle { radius: f64::from(x[3] as i16) / 8.0 },
            ],
        }
    }
}

/// Takes a derived type to JSON and back, then parses intact and damaged JSON into a `Value`.
pub fn serde_json(x: &Input, out: &mut Output) {
    let drawing = Drawing::new(x);
    let Ok(json) = serde_json::to_string(&drawing) else { return };
    out.put(serde_json::from_str::<Drawing>(&json).is_ok_and(|back| back == drawing));
    out.put(hash(json.as_bytes()));

    for json in sample::intact_and_damaged(&json, x) {
        match serde_json::from_str::<serde_json::Value>(&json) {
            Ok(value) => {
                out.put(value["id"].as_u64());
                out.put(value["name"].as_str().map(|name| hash(name.as_bytes())));
                out.put(value.pointer("/shapes/1/Point/0").and_then(|number| number.as_i64()));
            }
            Err(error) => out.put(hash(error.to_string().as_bytes())),
        }
    }
}

/// Takes a derived type to COBS-framed varints and back, then decodes a damaged message.
pub fn postcard(x: &Input, out: &mut Output) {
    let drawing = Drawing::new(x);
    let mut buffer = [0; 80];
    let Ok(frame) = postcard::to_slice_cobs(&drawing, &mut buffer) else { return };
    let frame_hash = hash(frame);
    out.put(postcard::from_bytes_cobs::<Drawing>(frame).is_ok_and(|back| back == drawing));
    out.put(frame_hash);

    let Ok(message) = postcard::to_slice(&drawing, &mut buffer) else { return };
    message[x[2] as usize % message.len()] ^= x[3] as u8;
    // Borrowed, so that a damaged length cannot ask for memory.
    match postcard::from_bytes::<(u64, &str, Option<i8>)>(message) {
        Ok((id, name, layer)) => out.put(((id, hash(name.as_bytes())), layer)),
        Err(error) => out.put(hash(sample::format(format_args!("{error}")).as_bytes())),
    }
}
