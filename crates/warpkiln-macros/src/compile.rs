//! Has the builder work on the crate that rustc is compiling. Only here is it known which that is: a build script is
//! the same for all of a package's programs and tests, and does not run again when a dependency's features change.

use proc_macro2::{Span, TokenStream};
use std::{
    env,
    io::Write,
    process::{Command, Stdio},
};
use syn::{Error, LitStr, Result, parse::Parser};
use warpkiln_abi::instance::{IN_BUILDER_VARIABLE, REQUEST_VARIABLE};

pub fn expand(arguments: TokenStream) -> Result<TokenStream> {
    let (program, request, otherwise) = Parser::parse2(
        |input: syn::parse::ParseStream| {
            let (program, request, otherwise);
            (program, _) = (input.parse::<LitStr>()?, syn::bracketed!(request in input));
            syn::braced!(otherwise in input);
            Ok((
                program.value(),
                request.parse::<TokenStream>()?,
                otherwise.parse::<TokenStream>()?,
            ))
        },
        arguments,
    )?;
    let arguments = crate::rustc::arguments();
    let makes_code = |argument: &String| {
        argument
            .strip_prefix("--emit=")
            .is_some_and(|kinds| kinds.split(',').any(|kind| kind == "link"))
    };
    if !arguments.iter().any(makes_code) || env::var_os(IN_BUILDER_VARIABLE).is_some() {
        return Ok(otherwise);
    }
    let run = || {
        let mut builder = Command::new(&program)
            .env(REQUEST_VARIABLE, request.to_string())
            .env("RUSTC", env::current_exe()?)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            // cargo would show it again after every build.
            .stderr(Stdio::piped())
            .spawn()?;
        builder.stdin.take().expect("it is piped").write_all(arguments.join("\0").as_bytes())?;
        builder.wait_with_output()
    };
    let fail = |reason| Error::new(Span::call_site(), reason);
    let output = run().map_err(|error| {
        fail(format!("cannot run Warpkiln's builder, {program}: {error}\nhelp: run `cargo clean`, and build again"))
    })?;
    match String::from_utf8_lossy(&output.stdout) {
        _ if !output.status.success() => Err(fail(format!(
            "Warpkiln's builder failed ({})\n{}",
            output.status,
            String::from_utf8_lossy(&output.stderr)
        ))),
        code if code.is_empty() => Ok(otherwise),
        code => Ok(code.parse()?),
    }
}
