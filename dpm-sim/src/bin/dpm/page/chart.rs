//! What the plots share: their size, colours, axes and legend.

use anyhow::Result;
use dpm_sim::device::Description;
use dpm_traits::State;
use plotters::chart::MeshStyle;
use plotters::coord::Shift;
use plotters::coord::ranged1d::ValueFormatter;
use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};

pub type Area<'a> = DrawingArea<SVGBackend<'a>, Shift>;

/// How every image starts, which shows that dpm drew it.
pub const HEADER: &str = "<!-- Drawn by dpm. -->\n";

const WIDTH: u32 = 940;
const LEGEND_WIDTH: u32 = 200;

pub const GREY: RGBColor = RGBColor(130, 130, 130);

/// Okabe and Ito's colours, which stay apart for colour-blind readers.
pub const PALETTE: [RGBColor; 7] = [
    RGBColor(0, 114, 178),
    RGBColor(213, 94, 0),
    RGBColor(0, 158, 115),
    RGBColor(204, 121, 167),
    RGBColor(230, 159, 0),
    RGBColor(86, 180, 233),
    RGBColor(40, 40, 40),
];

/// A colour that no other `index` has: the palette, then darker and lighter ones, then any hue.
pub fn distinct_colour(index: usize) -> RGBColor {
    const MORE: [RGBColor; 9] = [
        RGBColor(110, 45, 160),
        RGBColor(150, 190, 30),
        RGBColor(140, 80, 30),
        RGBColor(225, 20, 110),
        RGBColor(0, 85, 60),
        RGBColor(175, 160, 240),
        RGBColor(130, 0, 25),
        RGBColor(60, 220, 200),
        RGBColor(25, 25, 150),
    ];
    PALETTE
        .into_iter()
        .chain(MORE)
        .nth(index)
        .unwrap_or_else(|| {
            // Steps of the golden ratio never come back to a hue.
            let (red, green, blue) = HSLColor((index as f64 * 0.618_034).fract(), 0.55, 0.62).rgb();
            RGBColor(red, green, blue)
        })
}

/// A state's name and colour.
pub fn state_style(state: State, description: &Description) -> (String, RGBColor) {
    const SLEEP: [RGBColor; 4] = [
        PALETTE[0],
        PALETTE[5],
        RGBColor(170, 215, 240),
        RGBColor(215, 236, 248),
    ];
    let deepest = description.device.deepest();
    match state {
        State::Busy => ("busy".into(), PALETTE[1]),
        State::Idle => ("idle".into(), RGBColor(245, 205, 115)),
        State::Entering(_) => ("entering".into(), PALETTE[2]),
        State::Waking(_) => ("waking".into(), PALETTE[3]),
        State::Asleep(_) if deepest == 0 => ("asleep".into(), SLEEP[0]),
        State::Asleep(depth) => {
            let name = format!(
                "asleep: {:.16}",
                description.state_names[usize::from(depth)]
            );
            (name, SLEEP[usize::from(deepest - depth)])
        }
    }
}

/// An SVG image with a plot on the left and its legend on the right.
pub fn svg(
    height: u32,
    draw: impl FnOnce(&Area<'_>, &mut Legend<'_>) -> Result<()>,
) -> Result<String> {
    let mut text = String::from(HEADER);
    {
        let root = SVGBackend::with_string(&mut text, (WIDTH, height)).into_drawing_area();
        root.fill(&WHITE)?;
        let (plot, area) = root.split_horizontally(WIDTH - LEGEND_WIDTH);
        draw(&plot, &mut Legend { area, rows: 0 })?;
        root.present()?;
    }
    Ok(text)
}

/// Margins for a plot whose labels on the left take `left` pixels.
pub fn frame<'a, 'b>(area: &'a Area<'b>, left: u32) -> ChartBuilder<'a, 'static, SVGBackend<'b>> {
    let mut builder = ChartBuilder::on(area);
    builder
        .margin(12)
        .margin_right(24)
        .x_label_area_size(46)
        .y_label_area_size(left);
    builder
}

pub fn font() -> TextStyle<'static> {
    ("sans-serif", 16).into_font().color(&RGBColor(50, 50, 50))
}

/// Draws quiet axes with these titles.
pub fn axes<X, Y>(
    mesh: &mut MeshStyle<'_, '_, X, Y, SVGBackend<'_>>,
    x_title: &str,
    y_title: &str,
) -> Result<()>
where
    X: Ranged + ValueFormatter<X::ValueType>,
    Y: Ranged + ValueFormatter<Y::ValueType>,
{
    mesh.max_light_lines(0)
        .light_line_style(TRANSPARENT)
        .bold_line_style(RGBColor(234, 234, 234))
        .axis_style(GREY);
    Ok(mesh
        .label_style(font())
        .axis_desc_style(font())
        .x_desc(x_title)
        .y_desc(y_title)
        .draw()?)
}

/// Writes `text` to the left of a plot, at the height of the pixel `at`.
pub fn row_label(area: &Area<'_>, text: &str, at: (i32, i32)) -> Result<()> {
    Ok(area.draw_text(
        text,
        &font().pos(Pos::new(HPos::Right, VPos::Center)),
        (at.0 - 8, at.1),
    )?)
}

/// A tick's label: its figure without trailing zeros, and its unit.
pub fn tick(text: String) -> String {
    match text.split_once(' ') {
        Some((figure, unit)) if figure.contains('.') && !figure.contains('e') => {
            format!(
                "{} {unit}",
                figure.trim_end_matches('0').trim_end_matches('.')
            )
        }
        _ => text,
    }
}

/// The size in seconds and the name of a unit in which `span_s` makes round ticks.
pub fn time_unit(span_s: f64) -> (f64, &'static str) {
    let units = [
        (86_400.0, "days"),
        (3_600.0, "hours"),
        (60.0, "minutes"),
        (1.0, "seconds"),
    ];
    units
        .into_iter()
        .find(|(size, _)| span_s >= 3.0 * size)
        .unwrap_or((1e-3, "milliseconds"))
}

pub struct Legend<'a> {
    area: Area<'a>,
    rows: i32,
}

impl<'a> Legend<'a> {
    /// Adds a row, and returns the area and the pixel at which to draw its key.
    pub fn row(&mut self, label: &str) -> Result<(&Area<'a>, (i32, i32))> {
        self.rows += 1;
        let y = 2 + 22 * self.rows;
        self.area.draw_text(
            label,
            &font().pos(Pos::new(HPos::Left, VPos::Center)),
            (30, y),
        )?;
        Ok((&self.area, (12, y)))
    }

    pub fn swatch(&mut self, label: &str, colour: RGBColor) -> Result<()> {
        let (area, (x, y)) = self.row(label)?;
        Ok(area.draw(&Rectangle::new(
            [(x - 7, y - 7), (x + 7, y + 7)],
            colour.filled(),
        ))?)
    }

    pub fn line(&mut self, label: &str, style: ShapeStyle) -> Result<()> {
        let (area, (x, y)) = self.row(label)?;
        Ok(area.draw(&PathElement::new([(x - 10, y), (x + 10, y)], style))?)
    }
}
