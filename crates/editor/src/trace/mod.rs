//! The Trace tab: the timeline, the summary and the transfer times of the last run, and of the one before.

mod timeline;

use std::sync::Arc;

use egui::{Align, Grid, Layout, RichText, ScrollArea, TextEdit, Ui, vec2};
use egui_plot::{Bar, BarChart, Legend};
use gedae_engine::text::{self, Table};
use gedae_engine::trace::{Format, Rows, Trace};
use timeline::{Filter, KINDS, Row, Timeline, shade};

use crate::chooser::Purpose;
use crate::probe::plot;
use crate::request::{Request, Requests};
use crate::run::Timing;
use crate::theme;

const BINS_PER_DECADE: f64 = 24.0;

#[derive(Clone, Copy, PartialEq)]
enum Page {
    Timeline,
    Summary,
    Transfers,
}

pub struct TraceView {
    page: Page,
    filter: Filter,
    compares: bool,
    timeline: Timeline,
    index: Option<Index>,
}

/// The runs that are shown, sorted for drawing.
struct Index {
    traces: Vec<Arc<Trace>>,
    filter: Filter,
    rows: Vec<Row>,
    /// For each run and kind of transfer: its name, and how many took a time in each bin.
    histograms: Vec<(String, Vec<u32>)>,
}

impl Default for TraceView {
    fn default() -> Self {
        let filter = Filter { rows: Rows::Spes, kinds: [true; 4], name: String::new() };
        Self { page: Page::Timeline, filter, compares: false, timeline: Timeline::default(), index: None }
    }
}

impl Index {
    fn new(runs: &[&Timing], filter: &Filter) -> Self {
        let (mut rows, mut histograms) = (Vec::new(), Vec::new());
        for (run, prefix) in runs.iter().zip(["", "previous: "]) {
            let shown = Row::all(&run.trace, filter, prefix);
            for kind in ["get", "put"] {
                let mut counts = Vec::new();
                for event in
                    shown.iter().flat_map(|row| &row.events).filter(|event| run.trace.step(event).kind.name() == kind)
                {
                    let bin = (((event.end_ns - event.start_ns) as f64).log10() * BINS_PER_DECADE) as usize;
                    counts.resize(counts.len().max(bin + 1), 0);
                    counts[bin] += 1;
                }
                histograms.push((format!("{prefix}{kind}"), counts));
            }
            rows.extend(shown);
        }
        Self { traces: runs.iter().map(|run| run.trace.clone()).collect(), filter: filter.clone(), rows, histograms }
    }

    fn is_of(&self, runs: &[&Timing], filter: &Filter) -> bool {
        self.filter == *filter && self.traces.iter().map(Arc::as_ptr).eq(runs.iter().map(|run| Arc::as_ptr(&run.trace)))
    }
}

impl TraceView {
    pub fn show(
        &mut self,
        ui: &mut Ui,
        latest: Option<&Timing>,
        previous: Option<&Timing>,
        meaning: u64,
        out: &mut Requests,
    ) {
        let Some(latest) = latest else {
            ui.weak("Run the graph to see where its time goes.");
            return;
        };
        ui.horizontal(|ui| self.controls(ui, previous.is_some(), out));
        let runs: Vec<&Timing> = std::iter::once(latest).chain(previous.filter(|_| self.compares)).collect();
        if self.page == Page::Summary {
            ScrollArea::both().auto_shrink(false).show(ui, |ui| summaries(ui, &runs, meaning));
            return;
        }
        ui.horizontal(|ui| {
            theme::stale_tag(ui, latest.meaning != meaning);
            ui.add(
                egui::Label::new(RichText::new(format!("{}. {}", caption(latest), latest.summary.limit)).weak())
                    .truncate(),
            );
        });
        let index = self.index.take().filter(|index| index.is_of(&runs, &self.filter));
        let index = self.index.insert(index.unwrap_or_else(|| Index::new(&runs, &self.filter)));
        match self.page {
            Page::Transfers => histogram(ui, &index.histograms),
            _ => out.extend(self.timeline.show(ui, &index.rows).map(Request::Reveal)),
        }
    }

    fn controls(&mut self, ui: &mut Ui, has_previous: bool, out: &mut Requests) {
        for (page, label) in
            [(Page::Timeline, "Timeline"), (Page::Summary, "Summary"), (Page::Transfers, "Transfer times")]
        {
            ui.selectable_value(&mut self.page, page, label);
        }
        ui.separator();
        if self.page == Page::Timeline {
            ui.selectable_value(&mut self.filter.rows, Rows::Spes, "By SPE");
            ui.selectable_value(&mut self.filter.rows, Rows::Boxes, "By box");
            ui.separator();
            for (kind, is_on) in KINDS.into_iter().zip(&mut self.filter.kinds) {
                ui.checkbox(is_on, kind);
                let (swatch, _) = ui.allocate_exact_size(vec2(10.0, 14.0), egui::Sense::hover());
                ui.painter().rect_filled(
                    swatch.translate(vec2(-4.0, 0.0)),
                    2.0,
                    shade(kind, theme::hue(0), theme::colours(ui)),
                );
            }
        }
        if self.page != Page::Summary {
            let field = TextEdit::singleline(&mut self.filter.name).hint_text("Box or stage").desired_width(110.0);
            ui.add(field.margin(vec2(5.0, 4.0))).accessible_name("Trace filter");
        }
        ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
            ui.menu_button("Export", |ui| {
                for (label, format) in [
                    ("CSV…", Format::Csv),
                    ("Perfetto JSON…", Format::Perfetto),
                    ("SVG…", Format::Svg(self.filter.rows)),
                ] {
                    out.extend(ui.button(label).clicked().then_some(Request::Choose(Purpose::Export(format))));
                }
            });
            ui.add_enabled(has_previous, egui::Checkbox::new(&mut self.compares, "Previous run"));
        });
    }
}

fn caption(run: &Timing) -> String {
    let (first, rest) = run.summary.caption.split_at(run.summary.caption.ceil_char_boundary(1));
    format!("{}{rest}{}", first.to_uppercase(), if run.had_probes { ", with the cost of probes" } else { "" })
}

fn summaries(ui: &mut Ui, runs: &[&Timing], meaning: u64) {
    let titles = || runs.iter().zip(["This run", "The previous run"]);
    for (run, title) in titles() {
        ui.horizontal(|ui| {
            ui.heading(title);
            ui.weak(caption(run));
            theme::stale_tag(ui, run.meaning != meaning);
        });
        ui.label(run.summary.headline());
        ui.label(&run.summary.limit);
        grid(ui, (title, "stages"), &run.summary.stage_table());
    }
    for (run, title) in titles() {
        ui.heading(format!("{title}, step by step"));
        grid(ui, (title, "steps"), &run.summary.step_table());
    }
}

fn grid(ui: &mut Ui, id: (&str, &str), table: &Table) {
    Grid::new(id).striped(true).spacing([22.0, 2.0]).min_row_height(18.0).show(ui, |ui| {
        for (index, row) in table.rows().iter().enumerate() {
            row.iter().for_each(|cell| _ = if index == 0 { ui.weak(cell) } else { ui.label(cell) });
            ui.end_row();
        }
    });
    ui.add_space(10.0);
}

fn histogram(ui: &mut Ui, histograms: &[(String, Vec<u32>)]) {
    let time = |decades: f64| text::seconds(10f64.powf(decades) * 1e-9);
    let chart = plot::plot(ui, egui::Id::unique("transfer times")).legend(Legend::default()).y_axis_label("transfers");
    chart
        .x_grid_spacer(egui_plot::log_grid_spacer(10))
        .x_axis_formatter(|mark, _| time(mark.value))
        .show_x(false)
        .show_y(false)
        .allow_drag([true, false])
        .show(ui, |chart| {
            plot::follow_wheel(chart, vec2(1.0, 0.0));
            for ((name, counts), hue) in histograms.iter().zip([0, 1, 4, 5]) {
                let bins = counts.iter().enumerate().filter(|(_, count)| **count > 0);
                let bars = bins.map(|(bin, &count)| {
                    Bar::new((bin as f64 + 0.5) / BINS_PER_DECADE, count.into()).width(1.0 / BINS_PER_DECADE)
                });
                let bars = BarChart::new(name, bars.collect()).color(theme::hue(hue));
                chart.bar_chart(bars.element_formatter(Box::new(move |bar, _| {
                    format!("{} took about {}", bar.value, time(bar.argument))
                })));
            }
        });
}
