//! Checks that an instance's parameters mean the same on both sides, and takes its closures apart.

use super::{debug_info::Node, pairing::Pair};
use std::{collections::HashSet, fs};
use warpkiln_abi::instance::{CLOSURE, Kind, LENDERS, MOST_PARAMS, Piece};
use warpkiln_backend::{
    Diagnostic,
    diagnostic::{Level, Place, Position},
};

const UPLOAD: &str =
    "copy its contents to the GPU with `device.upload`, and use the buffer in the closure";

/// The pieces of each closure among the parameters.
pub fn of(pair: &Pair) -> Result<Vec<Vec<Piece>>, Box<Diagnostic>> {
    let (on_host, on_gpu) = (pair.host.parameters(), pair.gpu.parameters());
    let whole = Capture { closure: None, variable: None, kernel: &pair.name };
    let (mut closures, mut seen) = (Vec::new(), HashSet::new());
    // A parameter that is no closure comes to at most six.
    let mut room = MOST_PARAMS
        .saturating_sub(on_host.iter().map(|param| param.bytes("size").div_ceil(8).min(6)).sum());
    for (&host, &gpu) in on_host.iter().zip(&on_gpu) {
        if host.path() == CLOSURE {
            let mut walk = Walk { pieces: Vec::new(), room: &mut room };
            walk.value(host, (0, 0), whole)?;
            closures.push(walk.pieces);
        }
        compare(host, gpu, whole, &mut seen)?;
    }
    Ok(closures)
}

/// The variable that a type is a part of.
#[derive(Clone, Copy)]
struct Capture<'a> {
    closure: Option<Node<'a>>,
    /// A member of that.
    variable: Option<Node<'a>>,
    kernel: &'a str,
}

impl<'a> Capture<'a> {
    fn entering(self, outer: Node<'a>, member: Node<'a>) -> Self {
        match outer.is_closure() {
            true => Self { closure: Some(outer), variable: Some(member), ..self },
            false => self,
        }
    }

    fn error(self, fault: &str, help: &str) -> Box<Diagnostic> {
        let Some((closure, variable)) = self.closure.zip(self.variable) else {
            let message = format!("a parameter of the kernel `{}` {fault}", self.kernel);
            return Diagnostic::new(Level::Error, message).with_help(help).into();
        };
        let name = variable.name().trim_start_matches("_ref__").replace("__", ".");
        let mut error =
            Diagnostic::new(Level::Error, format!("the closure captures `{name}`, which {fault}"))
                .with_help(help);
        if let Some((file, start)) = closure.place_of_closure() {
            let (source, word) = (
                fs::read_to_string(&file).unwrap_or_default(),
                name.split('.').next().unwrap_or_default(),
            );
            let found =
                source.lines().zip(1..).skip(start.saturating_sub(1)).find_map(|(text, line)| {
                    let from = text.find('|').filter(|_| line == start).unwrap_or(0);
                    let is_edge = |next: Option<char>| {
                        next.is_none_or(|letter| !letter.is_alphanumeric() && letter != '_')
                    };
                    let is_whole = |&at: &usize| {
                        at >= from
                            && is_edge(text[..at].chars().next_back())
                            && is_edge(text[at + word.len()..].chars().next())
                    };
                    let at = text.match_indices(word).map(|(at, _)| at).find(is_whole)?;
                    Some((line, text[..at].chars().count() + 1, word.chars().count()))
                });
            let (line, column, length) = found.unwrap_or((start.max(1), 1, 1));
            error.places.push(Place { length, ..Place::at(Position { file, line, column }) });
        }
        error.into()
    }
}

fn lender(ty: Node) -> Option<Kind> {
    let path = ty.path();
    LENDERS.iter().find(|(own, _)| *own == path).map(|&(_, kind)| kind)
}

struct Walk<'a> {
    pieces: Vec<Piece>,
    /// For PTX parameters.
    room: &'a mut usize,
}

impl Walk<'_> {
    fn add(
        &mut self,
        (parent, offset): (usize, usize),
        kind: Kind,
        capture: Capture,
    ) -> Result<(), Box<Diagnostic>> {
        let left = self.room.checked_sub(if let Kind::Value { .. } = kind { 1 } else { 2 });
        *self.room = left.ok_or_else(|| {
            capture.error(
                "is one reference or buffer too many for a launch",
                "write `move` before the closure, or capture fewer buffers",
            )
        })?;
        self.pieces.push(Piece { parent, offset, kind });
        Ok(())
    }

    fn value(
        &mut self,
        ty: Node,
        place: (usize, usize),
        capture: Capture,
    ) -> Result<(), Box<Diagnostic>> {
        self.add(place, Kind::Value { size: ty.bytes("size"), align: alignment(ty) }, capture)?;
        self.within(ty, Some((self.pieces.len() - 1, 0)), capture)
    }

    /// There is no `place` in an enum or a union, where the bytes may be anything else instead.
    fn within(
        &mut self,
        ty: Node,
        place: Option<(usize, usize)>,
        capture: Capture,
    ) -> Result<(), Box<Diagnostic>> {
        let at = |offset| place.map(|(parent, start)| (parent, start + offset));
        let in_enum = || {
            capture.error(
                "has a reference or a buffer inside an enum",
                "match on it before the closure, and capture what is inside",
            )
        };
        if ty.bytes("size") == 0 {
            return Ok(());
        } else if let Some(kind) = lender(ty) {
            if kind == Kind::Buffer && place.is_some_and(|(parent, _)| parent == 0) {
                return Err(capture.error(
                    "is a buffer that every thread would drop",
                    "leave out `move`, or capture a reference to the buffer",
                ));
            }
            return self.add(place.ok_or_else(in_enum)?, kind, capture);
        } else if ty.path() == "core::cell::UnsafeCell" {
            let help = "a kernel would change only its own copy; capture `buffer.atomics()` or `buffer.scatter()`";
            return Err(capture.error("can be changed through a shared reference", help));
        }
        match ty.child("baseType") {
            Some(target) if ty.is("pointer_type") => match ty.name() {
                name if name.starts_with('&') => {
                    self.value(target, place.ok_or_else(in_enum)?, capture)
                }
                name if name.starts_with("fn(") || name.contains(" fn(") => Err(capture.error(
                    "holds the address of a function on the host",
                    "call the function by its name, or make the code generic over it",
                )),
                _ => Err(capture.error("points into the host's memory", UPLOAD)),
            },
            Some(element) if ty.is("array_type") => {
                let (before, size) = (self.pieces.len(), element.bytes("size"));
                for offset in (0..ty.bytes("size")).step_by(size) {
                    self.within(element, at(offset), capture)?;
                    if self.pieces.len() == before {
                        break;
                    }
                }
                Ok(())
            }
            _ => ty.list("elements").into_iter().try_for_each(|member| {
                let place = at(member.bytes("offset")).filter(|_| ty.is("structure_type"));
                self.within(
                    member.child("baseType").unwrap_or(member),
                    place,
                    capture.entering(ty, member),
                )
            }),
        }
    }
}

/// A number's is not stated.
fn alignment(ty: Node) -> usize {
    if ty.bytes("align") > 0 { ty.bytes("align") } else { ty.bytes("size").max(1) }
}

fn compare(
    host: Node,
    gpu: Node,
    capture: Capture,
    seen: &mut HashSet<(usize, usize)>,
) -> Result<(), Box<Diagnostic>> {
    let differs = || {
        let help = "look for a `cfg` that only one side has. If the two have different compilers, give the type a `repr`";
        let fault = match host.name() {
            _ if host.is_closure() => {
                "is a closure that captures other things on the GPU than on the host".into()
            }
            name => format!("is laid out differently on the host and on the GPU, in `{name}`"),
        };
        Err(capture.error(&fault, help))
    };
    if !seen.insert((host.number, gpu.number)) {
        return Ok(());
    }
    let list = if lender(host).is_some() { "templateParams" } else { "elements" };
    let (own, others) = (host.list(list), gpu.list(list));
    let has_same_members = own.len() == others.len()
        && own.iter().zip(&others).all(|(own, other)| own.field("name") == other.field("name"));
    // The parts come first, since they name the variable.
    for (&own, &other) in own.iter().zip(&others).filter(|_| has_same_members) {
        let types = ["baseType", "type"].map(|name| own.child(name).zip(other.child(name)));
        let (inner, other_inner) = types[0].or(types[1]).unwrap_or((own, other));
        compare(inner, other_inner, capture.entering(host, own), seen)?;
    }
    if let Some((own, other)) = host.child("baseType").zip(gpu.child("baseType")) {
        compare(own, other, capture, seen)?;
    }
    let is_alike = |(own, other): (&Node, &Node)| {
        ["offset", "extraData", "value"].iter().all(|name| own.field(name) == other.field(name))
    };
    let tags = host.child("discriminator").zip(gpu.child("discriminator"));
    let is_same = host.bytes("size") == gpu.bytes("size")
        && alignment(host) == alignment(gpu)
        && match has_same_members {
            true => own
                .iter()
                .zip(&others)
                .chain(tags.iter().map(|(own, other)| (own, other)))
                .all(is_alike),
            // Releases of Rust wrap their types differently, and a vector may be in the host's SIMD register.
            false => host.path().starts_with("core::") || is_simd(host),
        };
    if is_same { Ok(()) } else { differs() }
}

fn is_simd(ty: Node) -> bool {
    match ty.list("elements")[..] {
        _ if ty.path().starts_with("core::core_arch::") => true,
        [only] => only.child("baseType").is_some_and(is_simd),
        _ => false,
    }
}
