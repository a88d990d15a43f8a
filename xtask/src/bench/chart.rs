//! A bar chart of ratios, as SVG: for each series, the worst case beside the mean.

const WIDTH: f64 = 720.0;
const LEFT: f64 = 170.0;
const RIGHT: f64 = 60.0;
const TOP: f64 = 64.0;
const BAR: f64 = 14.0;
const ROW: f64 = 42.0;

/// The name and the colour of each bar of a series.
const BARS: [(&str, &str); 2] = [("geometric mean", "#2b6cb0"), ("worst case", "#dd8a2e")];

pub struct Series {
    pub name: &'static str,
    /// The peer's time over Terrace's, for each case.
    pub ratios: Vec<f64>,
}

impl Series {
    pub fn mean(&self) -> f64 {
        (self.ratios.iter().map(|ratio| ratio.ln()).sum::<f64>() / self.ratios.len() as f64).exp()
    }

    pub fn worst(&self) -> f64 {
        self.ratios.iter().copied().fold(f64::INFINITY, f64::min)
    }
}

fn text(x: f64, y: f64, anchor: &str, content: &str) -> String {
    format!(r#"<text x="{x:.0}" y="{y:.0}" text-anchor="{anchor}">{content}</text>"#)
}

fn bar(x: f64, y: f64, width: f64, colour: &str) -> String {
    format!(r#"<rect x="{x:.0}" y="{y:.0}" width="{width:.0}" height="{BAR}" fill="{colour}"/>"#)
}

/// A dashed line marks the peer.
pub fn draw(title: &str, series: &[Series]) -> String {
    let scale = (WIDTH - LEFT - RIGHT) / series.iter().map(Series::mean).fold(1.0, f64::max);
    let (bottom, peer) = (TOP + ROW * series.len() as f64, LEFT + scale);
    let height = bottom + 24.0;
    let mut parts = vec![
        format!(
            r#"<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{height}" font-family="sans-serif" font-size="13">"#
        ),
        r#"<rect width="100%" height="100%" fill="white"/>"#.to_owned(),
        format!(r#"<text x="12" y="22" font-weight="bold">{title}</text>"#),
        format!(r#"<path d="M{peer:.0} {} V{bottom}" stroke="gray" stroke-dasharray="4 3"/>"#, TOP - 6.0),
        text(peer, bottom + 14.0, "middle", "peer"),
    ];
    for ((name, colour), x) in BARS.into_iter().zip([LEFT, LEFT + 150.0]) {
        parts.extend([bar(x, 34.0, BAR, colour), text(x + BAR + 6.0, 46.0, "start", name)]);
    }
    for (series, row) in series.iter().zip(0..) {
        let top = TOP + ROW * f64::from(row);
        parts.push(text(LEFT - 10.0, top + BAR + 5.0, "end", series.name));
        for ((ratio, y), (_, colour)) in [(series.mean(), top), (series.worst(), top + BAR + 1.0)].into_iter().zip(BARS)
        {
            let label = text(LEFT + ratio.max(1.0) * scale + 6.0, y + BAR - 2.0, "start", &format!("{ratio:.2}"));
            parts.extend([bar(LEFT, y, ratio * scale, colour), label]);
        }
    }
    parts.join("\n") + "\n</svg>\n"
}
