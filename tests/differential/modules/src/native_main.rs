//! Not a module: the `main` of each scratch crate. It runs every case on the inputs in its arguments.

fn main() {
    let words: Vec<u64> = std::env::args().skip(1).map(|word| word.parse().unwrap()).collect();
    for case in CRATE::ALL {
        let mut line = format!("{}:", case.kernel);
        for (index, input) in words.as_chunks().0.iter().enumerate() {
            differential_case::PLACE.set((index, words.len() / 4));
            let mut output = differential_case::Output::EMPTY;
            let run = std::panic::AssertUnwindSafe(|| (case.native)(input, &mut output));
            assert!(std::panic::catch_unwind(run).err().is_none_or(|cause| cause.is::<differential_case::Stopped>()));
            line.extend(output.written().iter().map(|word| format!("{word} ")));
            line.push(';');
        }
        println!("{line}");
    }
}
