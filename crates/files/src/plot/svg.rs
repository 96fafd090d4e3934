use super::chart::{Anchor, Chart, INK, SIZE, Stroke, Text};

pub(super) fn draw(chart: &Chart) -> String {
    let [width, height] = SIZE;
    let strokes: String = chart.strokes.iter().map(stroke).collect();
    let texts: String = chart.texts.iter().map(text).collect();
    let ink = hex(INK);
    format!(
        r#"<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" viewBox="0 0 {width} {height}">
<rect width="{width}" height="{height}" fill="white"/>
<g fill="none" stroke-linejoin="round" stroke-linecap="round">
{strokes}</g>
<g font-family="Hack, DejaVu Sans Mono, monospace" fill="{ink}">
{texts}</g>
</svg>
"#
    )
}

fn hex([red, green, blue]: [u8; 3]) -> String {
    format!("#{red:02x}{green:02x}{blue:02x}")
}

fn stroke(Stroke { paths, width, colour }: &Stroke) -> String {
    let points = |path: &[[f32; 2]]| path.iter().map(|[x, y]| format!(" {x:.1},{y:.1}")).collect::<String>();
    let data: String = paths.iter().map(|path| format!("M{}", points(path))).collect();
    format!("<path stroke=\"{}\" stroke-width=\"{width}\" d=\"{data}\"/>\n", hex(*colour))
}

fn text(Text { text, at: [x, y], anchor, size }: &Text) -> String {
    let (anchor, turn) = match anchor {
        Anchor::Start => ("start", String::new()),
        Anchor::Middle => ("middle", String::new()),
        Anchor::End => ("end", String::new()),
        Anchor::Upright => ("middle", format!(" transform=\"rotate(-90 {x} {y})\"")),
    };
    let text = text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;");
    format!("<text x=\"{x}\" y=\"{y}\" font-size=\"{size}\" text-anchor=\"{anchor}\"{turn}>{text}</text>\n")
}
