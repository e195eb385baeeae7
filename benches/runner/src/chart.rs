//! The twelve kernels' times as bars, in SVG.

use crate::report::Report;

const LEFT: f64 = 110.0;
const WIDTH: f64 = 480.0;
const TOP: usize = 48;
const ROW: usize = 28;
const SERIES: [(&str, &str); 2] = [("Warpkiln", "#c8501e"), ("Stock rustc", "#8a94a0")];

pub fn draw(report: &Report) -> String {
    let ratios = || report.kernels.iter().map(|row| row.ratios());
    let scale = WIDTH
        / ratios().flat_map(|(ours, stock)| [ours, stock.unwrap_or(ours)]).fold(1.0, f64::max);
    let bottom = TOP + ROW * report.kernels.len();
    let mut parts = vec![
        format!(
            r#"<svg xmlns="http://www.w3.org/2000/svg" width="640" height="{}" font-family="sans-serif" font-size="12">"#,
            bottom + 22
        ),
        r#"<rect width="100%" height="100%" fill="white"/>"#.into(),
        format!(
            r#"<text x="{LEFT}" y="18" font-weight="bold">Time against nvcc's (shorter is faster)</text>"#
        ),
    ];
    for ((name, colour), x) in SERIES.into_iter().zip([LEFT, LEFT + 90.0]) {
        parts.push(format!(r#"<text x="{x}" y="36" fill="{colour}">■ {name}</text>"#));
    }
    for ((row, (ours, stock)), y) in report.kernels.iter().zip(ratios()).zip((TOP..).step_by(ROW)) {
        parts.push(format!(
            r#"<text x="{}" y="{}" text-anchor="end">{}</text>"#,
            LEFT - 8.0,
            y + 12,
            row.name
        ));
        for ((ratio, (_, colour)), y) in
            [ours].into_iter().chain(stock).zip(SERIES).zip([y, y + 12])
        {
            let (length, label) = (ratio * scale, LEFT + ratio.max(1.0) * scale + 4.0);
            parts.push(format!(
                r#"<rect x="{LEFT}" y="{y}" width="{length:.1}" height="11" fill="{colour}"/>"#
            ));
            parts.push(format!(
                r#"<text x="{label:.1}" y="{}" font-size="10">{ratio:.2}</text>"#,
                y + 9
            ));
        }
    }
    let nvcc = LEFT + scale;
    parts.push(format!(
        r#"<path d="M{nvcc:.1} {}V{bottom}" stroke="black" stroke-dasharray="3"/>"#,
        TOP - 4
    ));
    parts.push(format!(
        r#"<text x="{nvcc:.1}" y="{}" text-anchor="middle">nvcc</text>"#,
        bottom + 14
    ));
    parts.join("\n") + "\n</svg>\n"
}
