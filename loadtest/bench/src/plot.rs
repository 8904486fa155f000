//! Line charts for the docs.

use std::path::Path;

use plotters::prelude::*;

const COLOURS: [RGBColor; 5] = [
    RGBColor(37, 99, 235),
    RGBColor(220, 38, 38),
    RGBColor(5, 150, 105),
    RGBColor(217, 119, 6),
    RGBColor(124, 58, 237),
];

pub struct Plot<'a> {
    pub title: &'a str,
    pub x: &'a str,
    pub y: &'a str,
    pub lines: Vec<(&'a str, Vec<(f64, f64)>)>,
}

impl Plot<'_> {
    pub fn write_svg(self, file: &Path) {
        let points = || self.lines.iter().flat_map(|(_, points)| points);
        let (right, top) = points().fold((0.0_f64, 0.0_f64), |(x, y), it| (x.max(it.0), y.max(it.1)));
        let page = SVGBackend::new(file, (820, 400)).into_drawing_area();
        page.fill(&WHITE).unwrap();
        let mut chart = ChartBuilder::on(&page)
            .caption(self.title, ("sans-serif", 20))
            .margin(16)
            .x_label_area_size(40)
            .y_label_area_size(60)
            .build_cartesian_2d(0.0..right, 0.0..1.3 * top)
            .unwrap();
        let font = ("sans-serif", 14);
        chart
            .configure_mesh()
            .max_light_lines(0)
            .label_style(font)
            .x_desc(self.x)
            .y_desc(self.y)
            .draw()
            .unwrap();
        for ((name, points), colour) in self.lines.into_iter().zip(COLOURS) {
            let style = colour.stroke_width(2);
            let line = chart.draw_series(LineSeries::new(points, style)).unwrap();
            line.label(name).legend(move |(x, y)| PathElement::new([(x, y), (x + 20, y)], style));
        }
        let mut legend = chart.configure_series_labels();
        legend
            .position(SeriesLabelPosition::UpperRight)
            .label_font(font)
            .background_style(WHITE)
            .draw()
            .unwrap();
        page.present().unwrap();
    }
}
