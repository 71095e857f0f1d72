//! Matrices as coloured pictures.

use base64::prelude::{BASE64_STANDARD, Engine};
use html_escape::encode_safe as escape;
use itertools::{Itertools, iproduct};
use rayon::prelude::*;

/// The number of colours in a scale. The palette index after them denotes a missing value.
const COLOUR_COUNT: u8 = 255;
const MISSING_COLOUR: [u8; 3] = [201, 205, 211];
/// The colour stops of a scale: for values of one sign, and from negative through zero to positive.
const SEQUENTIAL_STOPS: [[f64; 3]; 3] =
    [[255.0, 250.0, 222.0], [65.0, 171.0, 178.0], [16.0, 34.0, 98.0]];
const DIVERGING_STOPS: [[f64; 3]; 3] =
    [[33.0, 102.0, 172.0], [247.0, 247.0, 247.0], [178.0, 24.0, 43.0]];
/// The fraction of values clipped at each end of the scale, so that outliers do not reduce the
/// contrast.
const OUTLIER_FRACTION: f64 = 0.005;
/// A long, thin matrix is stretched to at most this ratio of its sides.
const MAX_ASPECT_RATIO: f64 = 3.0;

/// The colour of each value.
pub struct Scale {
    range: [f64; 2],
    stops: [[f64; 3]; 3],
}

fn format_hex_colour(colour: [u8; 3]) -> String {
    format!("#{}", colour.map(|channel| format!("{channel:02x}")).concat())
}

impl Scale {
    pub fn from_values(values: impl Iterator<Item = f64>) -> Self {
        let sorted =
            values.filter(|value| value.is_finite()).sorted_by(f64::total_cmp).collect_vec();
        let skipped = (OUTLIER_FRACTION * sorted.len() as f64) as usize;
        let [low, high] = [sorted.get(skipped), sorted.iter().nth_back(skipped)]
            .map(|end| end.copied().unwrap_or(0.0));
        let largest = high.max(-low);
        if low < 0.0 && high > 0.0 {
            Self { range: [-largest, largest], stops: DIVERGING_STOPS }
        } else {
            Self { range: [low, high], stops: SEQUENTIAL_STOPS }
        }
    }

    fn get_palette_index(&self, value: Option<f64>) -> u8 {
        let normalise = |value: f64| {
            ((value - self.range[0]) / (self.range[1] - self.range[0])).clamp(0.0, 1.0)
        };
        value
            .filter(|value| !value.is_nan())
            .map_or(COLOUR_COUNT, |value| (normalise(value) * f64::from(COLOUR_COUNT - 1)) as u8)
    }

    fn get_colour(&self, index: u8) -> [u8; 3] {
        let position = 2.0 * f64::from(index) / f64::from(COLOUR_COUNT - 1);
        let (stop_index, fraction) =
            if position < 1.0 { (0, position) } else { (1, position - 1.0) };
        let mix = |channel: usize| {
            self.stops[stop_index][channel] * (1.0 - fraction)
                + self.stops[stop_index + 1][channel] * fraction
        };
        if index == COLOUR_COUNT {
            MISSING_COLOUR
        } else {
            [0, 1, 2].map(|channel| mix(channel) as u8)
        }
    }

    /// The colour bar, with the values at its ends and its middle.
    pub fn render_colour_bar(&self) -> String {
        let colours = [0, COLOUR_COUNT / 2, COLOUR_COUNT - 1]
            .map(|index| format_hex_colour(self.get_colour(index)))
            .join(",");
        let [low, high] = self.range;
        let [low, middle, high] =
            [low, low / 2.0 + high / 2.0, high].map(crate::report::fill::format_rounded);
        format!(
            "<div class=\"bar\" role=\"img\" aria-label=\"colour bar\"><div style=\"background:linear-gradient(to right,{colours})\"></div>\
             <p><span>≤ {low}</span><span>{middle}</span><span>≥ {high}</span></p></div>"
        )
    }

    /// A picture with one square for each entry, with a tooltip. `mark` returns the label of an
    /// entry, and whether it has a dot.
    pub fn render_svg(
        &self,
        [rows, columns]: [usize; 2],
        value: impl Fn(usize, usize) -> Option<f64>,
        mark: impl Fn(usize, usize) -> (String, bool),
    ) -> String {
        let square = |(row, column): (usize, usize)| {
            let value = value(row, column);
            let (label, has_dot) = mark(row, column);
            let fill = format_hex_colour(self.get_colour(self.get_palette_index(value)));
            let value = value.map_or("missing".into(), |value| format!("{value:.4e}"));
            let dot = if has_dot {
                format!("<circle cx=\"{column}.5\" cy=\"{row}.5\" r=\".17\"/>")
            } else {
                String::new()
            };
            let title = format!("<title>{}: {value}</title>", escape(&label));
            format!(
                "<rect x=\"{column}\" y=\"{row}\" width=\"1\" height=\"1\" fill=\"{fill}\">{title}</rect>{dot}"
            )
        };
        let squares = iproduct!(0..rows, 0..columns).map(square).join("");
        format!(
            "<svg viewBox=\"0 0 {columns} {rows}\" preserveAspectRatio=\"xMinYMin\" role=\"img\">{squares}</svg>"
        )
    }

    /// A picture with one pixel for each entry.
    pub fn render_png(
        &self,
        [rows, columns]: [usize; 2],
        value: impl Fn(usize, usize) -> Option<f64> + Sync,
    ) -> String {
        let pixel = |cell: usize| self.get_palette_index(value(cell / columns, cell % columns));
        let pixels: Vec<u8> = (0..rows * columns).into_par_iter().map(pixel).collect();
        let mut file = Vec::new();
        let mut encoder = png::Encoder::new(&mut file, columns as u32, rows as u32);
        encoder.set_color(png::ColorType::Indexed);
        encoder
            .set_palette((0..=COLOUR_COUNT).flat_map(|index| self.get_colour(index)).collect_vec());
        let written =
            encoder.write_header().and_then(|mut writer| writer.write_image_data(&pixels));
        written.expect("a picture has one byte for each pixel, and goes to memory");
        let ratio =
            (columns as f64 / rows as f64).clamp(MAX_ASPECT_RATIO.recip(), MAX_ASPECT_RATIO);
        format!(
            "<img alt=\"\" style=\"aspect-ratio:{ratio:.3}\" src=\"data:image/png;base64,{}\">",
            BASE64_STANDARD.encode(file)
        )
    }
}

pub fn render_figure(picture: &str, caption: &str) -> String {
    format!("<figure>{picture}<figcaption>{}</figcaption></figure>", escape(caption))
}
