//! A kernel with a variable of each kind, for cuda-gdb to print.

use cuda_std::kernel;

#[derive(Clone, Copy)]
struct Point {
    x: f32,
    y: f32,
}

enum Shape {
    Circle { radius: f32 },
    Corner(Point),
}

fn area(shape: &Shape) -> f32 {
    match *shape {
        Shape::Circle { radius } => radius * radius,
        Shape::Corner(point) => point.x * point.y,
    }
}

/// The line after which every variable has its value.
pub const LAST_LINE: u32 = line!() + 10;

#[kernel]
pub fn inspect(values: &[u32], index: usize, out: &mut u32) {
    let value = values[index];
    let point = Point { x: value as f32, y: 0.5 };
    let table = [value, value + 1, value + 2];
    let shape = if index < 2 { Shape::Circle { radius: 3.0 } } else { Shape::Corner(point) };
    let next = values.get(index - 1).copied();
    let pick = |row: [u32; 3]| row[index % 3];
    *out = area(&shape) as u32 + pick(table) + next.unwrap_or(0);
}
