//! libnvvm writes the data of DWARF as signed numbers, and ptxas cannot read the least of them. That one is the tag of
//! many an enum, such as `Option<Vec<T>>`.

pub fn respell(ptx: &str) -> String {
    ptx.replace(&format!("\n.b64 {}", i64::MIN), &format!("\n.b64 {}", i64::MIN.unsigned_abs()))
}
