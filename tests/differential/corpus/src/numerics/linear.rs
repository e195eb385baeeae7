use super::{Input, Output, bytes};
use core::hint::black_box;
use glam::{DMat4, DQuat, IVec3, Mat3, Mat4, Vec3, Vec4};
use nalgebra::{Matrix3, Matrix4, SMatrix, Vector4};

/// Sixteen whole numbers from -128 to 127.
fn entries(x: &Input) -> [f32; 16] {
    let bytes = bytes::<32>(x);
    core::array::from_fn(|i| f32::from((bytes[i] ^ bytes[31 - i].rotate_left(3)) as i8))
}

fn put_all<T: differential_case::Words + Copy>(out: &mut Output, values: &[T]) {
    values.iter().for_each(|&value| out.put(value));
}

/// Squares a `Matrix3<u8>`, then multiplies rectangular integer matrices and their views.
pub fn nalgebra(x: &Input, out: &mut Output) {
    let m = black_box(Matrix3::<u8>::new(1, 2, 3, 4, 5, 6, 7, 8, 9));
    // Storage is by columns.
    put_all(out, (m * m).transpose().as_slice());

    let a = SMatrix::<i32, 4, 6>::from_iterator(bytes::<24>(x).map(|byte| i32::from(byte as i8)));
    let gram = a * a.transpose();
    put_all(out, gram.as_slice());
    put_all(out, (gram.fixed_view::<2, 4>(1, 0) * a).as_slice());
    out.put((gram.trace(), a.column(x[3] as usize % 6).dot(&a.column(0))));
}

/// Inverts a 4x4 `f64` matrix, and solves with its LU, QR and Cholesky decompositions.
pub fn nalgebra_decompositions(x: &Input, out: &mut Output) {
    let a = Matrix4::from_iterator(entries(x).map(|entry| f64::from(entry) / 7.0));
    let b = Vector4::from(x.map(|word| f64::from(word as i16)));
    out.put((a.determinant(), a.norm()));
    if let Some(inverse) = a.try_inverse() {
        put_all(out, inverse.as_slice());
    }
    let cholesky = (a * a.transpose() + Matrix4::identity()).cholesky();
    for solution in [a.lu().solve(&b), a.qr().solve(&b), cholesky.map(|c| c.solve(&b))] {
        out.put(solution.is_some());
        put_all(out, solution.unwrap_or_default().as_slice());
    }
}

/// Inverts matrices, rotates by a quaternion and transforms vectors.
pub fn glam(x: &Input, out: &mut Output) {
    let entries = entries(x);
    // These types have scalar code on every target.
    let v = Vec3::from_slice(&entries[9..]) / 3.0;
    let m = Mat3::from_cols_slice(&entries) * 0.1;
    put_all(out, &(m.inverse() * v).to_array());
    put_all(out, &v.cross(m.x_axis).normalize_or_zero().to_array());
    let wide = DMat4::from_cols_array(&entries.map(f64::from));
    put_all(out, &wide.inverse().to_cols_array());
    let rotation = DQuat::from_vec4(wide.w_axis).normalize();
    put_all(out, &(rotation * rotation * v.as_dvec3()).to_array());
    put_all(out, &v.as_ivec3().cross(IVec3::new(3, -5, 7)).to_array());

    // These use SIMD on the host. Sums of small whole numbers are the same in any order.
    let m = Mat4::from_cols_array(&entries);
    let v = m * m.transpose() * Vec4::new(1.0, -2.0, 3.0, -4.0);
    put_all(out, &v.as_ivec4().to_array());
    out.put(m.x_axis.dot(m.y_axis) as i32);
}
