#![crate_type = "lib"]

#[no_mangle]
pub fn gather(out: &mut [f32], x: &[f32], at: &[u32]) {
    assert_eq!(out.len(), at.len(), "{} indices are wanted", out.len());
    for i in 0..out.len() {
        out[i] = x[at[i] as usize];
    }
}

// Its panics are invoked, as none may unwind into C.
#[no_mangle]
pub unsafe extern "C" fn share(x: *const i32, n: usize, from: usize, among: i32) -> i32 {
    std::slice::from_raw_parts(x, n)[from..].iter().max().unwrap() / among
}
