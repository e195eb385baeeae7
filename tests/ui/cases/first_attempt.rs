// What a CUDA programmer writes first. One import is enough, and each error says what to write instead.
use cuda_std::all::*;

#[derive(Clone, Copy, DeviceData)]
pub struct Particle {
    pub position: glam::Vec3,
    pub life: f32,
}

#[kernel]
pub fn count(cells: &[u32], counts: &[AtomicU32]) {
    for i in grid::stride(cells.len()) {
        counts[cells[i] as usize].fetch_add(1, Relaxed);
    }
}

#[kernel]
pub fn scatter(from: &[Particle], slots: &[u32], mut to: Output<Particle>) {
    to[slots[0] as usize] = from[0];
}
//@ error: take a `Scatter<T>`

#[kernel]
pub fn tile(x: &[f32]) {
    let mut tile = shared![f32; 256];
    tile[block::thread_rank()] = x[0].sqrt();
}
//@ error: shared memory cannot be indexed
