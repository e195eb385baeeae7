use super::sample::{format, intact_and_damaged};
use super::{Input, Output, hash};
use chrono::{DateTime, Datelike, Months, Timelike};
use core::hint::black_box;
use nom::character::complete::{char, i64 as integer, one_of};
use nom::{IResult, Parser, branch::alt, multi::fold_many0, sequence::delimited};
use semver::{Version, VersionReq};

/// Evaluates an arithmetic expression by recursive descent.
pub fn nom(x: &Input, out: &mut Output) {
    let [a, b, c, d] = x.map(|word| word as i32);
    for text in intact_and_damaged(&format(format_args!("{a}*({b}-({c}+7)*{d})+{c}")), x) {
        out.put(sum(&text).ok().map(|(rest, value)| (rest.len(), value)));
    }
}

fn sum(text: &str) -> IResult<&str, i64> {
    let (text, first) = product(text)?;
    let step = |sum: i64, (sign, term)| match sign {
        '+' => sum.wrapping_add(term),
        _ => sum.wrapping_sub(term),
    };
    fold_many0((one_of("+-"), product), move || first, step).parse(text)
}

fn product(text: &str) -> IResult<&str, i64> {
    let factor = || alt((integer, delimited(char('('), sum, char(')'))));
    let (text, first) = factor().parse(text)?;
    let step = |product: i64, (_, factor)| product.wrapping_mul(factor);
    fold_many0((char('*'), factor()), move || first, step).parse(text)
}

/// Parses an HTTP request and its headers.
pub fn httparse(x: &Input, out: &mut Output) {
    let [a, b, ..] = x;
    let text = format(format_args!(
        "POST /items/{a:x}?page=2 HTTP/1.1\r\nHost: example.org\r\nContent-Length: {b}\r\n\r\nbody"
    ));
    for text in intact_and_damaged(&text, x) {
        let mut headers = [httparse::EMPTY_HEADER; 4];
        let mut request = httparse::Request::new(&mut headers);
        match request.parse(text.as_bytes()) {
            Ok(httparse::Status::Complete(length)) => {
                out.put((length, request.version));
                out.put(request.path.map(|path| hash(path.as_bytes())));
                for header in request.headers {
                    out.put((hash(header.name.as_bytes()), hash(header.value)));
                }
            }
            Ok(httparse::Status::Partial) => out.put(u64::MAX),
            Err(error) => out.put(error as u8),
        }
    }
}

/// Parses and orders versions, and matches them against a requirement.
pub fn semver(x: &Input, out: &mut Output) {
    let ascending = black_box([
        "1.0.0-alpha",
        "1.0.0-alpha.1",
        "1.0.0-alpha.beta",
        "1.0.0-beta",
        "1.0.0-beta.2",
        "1.0.0-beta.11",
        "1.0.0-rc.1",
        "1.0.0",
    ])
    .map(|text| Version::parse(text).ok());
    out.put(ascending.is_sorted_by(|a, b| a.is_some() && a < b));

    let [a, b, c, d] = *x;
    let requirement = VersionReq::parse(&format(format_args!(">=1.{}, <3", d % 9)));
    for text in intact_and_damaged(&format(format_args!("{}.{}.{c}+{d:x}", a % 4, b % 9)), x) {
        match Version::parse(&text) {
            Ok(version) => {
                out.put((version.patch, hash(version.build.as_bytes())));
                out.put(requirement.as_ref().is_ok_and(|wanted| wanted.matches(&version)));
            }
            Err(error) => out.put(hash(format(format_args!("{error}")).as_bytes())),
        }
    }
}

/// Parses RFC 3339 times, prints dates and does calendar arithmetic.
pub fn chrono(x: &Input, out: &mut Output) {
    let example = DateTime::parse_from_rfc3339(black_box("1996-12-19T16:39:57-08:00"));
    out.put(example.map_or(0, |time| time.timestamp()));

    let Some(time) = DateTime::from_timestamp(x[0] as i64 >> 28, x[1] as u32 % 1_000_000_000)
    else {
        return;
    };
    out.put(((time.year(), time.ordinal()), (time.iso_week().week(), time.hour())));
    out.put(time.weekday().number_from_monday());
    out.put(time.checked_add_months(Months::new(x[1] as u16 as u32)).map(|time| time.timestamp()));
    for text in intact_and_damaged(&format(format_args!("{time:?}")), x) {
        out.put(DateTime::parse_from_rfc3339(&text).ok().map(|time| time.timestamp_micros()));
    }
}
