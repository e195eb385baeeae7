// A name that is unique stays as it is.
pub mod first {
    #[cuda_std::kernel]
    pub fn init() {}

    #[cuda_std::kernel]
    pub fn step() {}
}

pub mod second {
    #[cuda_std::kernel]
    pub fn init() {}
}
//@ has: \.entry namesakes__first__init\(
//@ has: \.entry namesakes__second__init\(
//@ has: \.entry step\(
